#include "bake/import/files.h"

#include <ctype.h>
#include <dirent.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "bake/load.h"
#include "base/memory.h"

const char *files_last_name(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++)
        name = *at == '/' || *at == '\\' ? at + 1 : name;
    return name;
}

/* Respells the last name in `path`, which follows `slash`, as its folder has it. Windows and macOS ignore case. */
static void match_case(char *path, char *slash)
{
    struct stat status;
    if (!stat(path, &status))
        return;
    *slash = '\0';
    DIR *folder = opendir(path);
    *slash = '/';
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (!strcasecmp(entry->d_name, slash + 1))
            memcpy(slash + 1, entry->d_name, strlen(slash + 1));
    if (folder)
        closedir(folder);
}

/* Takes `path` over. Returns it if it leads to a plain file, in any case of letters. */
static char *keep_if_found(char *path)
{
    for (char *slash = strchr(path, '/'), *next; slash; slash = next) {
        if ((next = strchr(slash + 1, '/')))
            *next = '\0';
        match_case(path, slash);
        if (next)
            *next = '/';
    }
    struct stat status;
    if (!stat(path, &status) && S_ISREG(status.st_mode))
        return path;
    free(path);
    return NULL;
}

/* Models often hold a path from the machine that made them, so each tail of it is tried beside the model. */
static char *search(const char *model_path, const char *reference)
{
    int folder_length = (int)(basename(model_path) - model_path);
    char *folder = folder_length ? text_format("%.*s", folder_length, model_path) : text_copy("./");
    char *found = *reference == '/' ? keep_if_found(text_copy(reference)) : NULL;
    for (const char *tail = reference; !found && tail; tail = strchr(tail + 1, '/'))
        found = keep_if_found(text_format("%s%s", folder, tail));
    if (!found)
        found = keep_if_found(text_format("%stextures/%s", folder, files_last_name(reference)));
    free(folder);
    return found;
}

void files_decode_percents(char *text)
{
    char *out = text;
    for (; *text; text++) {
        bool is_code = *text == '%' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2]);
        *out++ = is_code ? (char)strtol((const char[]){text[1], text[2], '\0'}, NULL, 16) : *text;
        text += is_code ? 2 : 0;
    }
    *out = '\0';
}

char *files_find(const char *model_path, const char *reference)
{
    char *spelling = text_copy(reference);
    for (char *at = spelling; (at = strchr(at, '\\'));)
        *at = '/';
    char *path = search(model_path, spelling);
    files_decode_percents(spelling);
    if (!path && *spelling)
        path = search(model_path, spelling);
    free(spelling);
    return path;
}

struct opened {
    struct aiFile calls;
    FILE *stream;
    size_t length;
    char *text; /* what the stream reads, for a text file */
};

static struct opened *opened_of(struct aiFile *file)
{
    return CONTAINER_OF(file, struct opened, calls);
}

static size_t read_file(struct aiFile *file, char *out, size_t size, size_t count)
{
    return fread(out, size, count, opened_of(file)->stream);
}

static size_t tell_file(struct aiFile *file)
{
    return (size_t)ftello(opened_of(file)->stream);
}

static size_t measure_file(struct aiFile *file)
{
    return opened_of(file)->length;
}

static enum aiReturn seek_file(struct aiFile *file, size_t offset, enum aiOrigin origin)
{
    int whence = origin == aiOrigin_SET ? SEEK_SET : origin == aiOrigin_CUR ? SEEK_CUR : SEEK_END;
    return fseeko(opened_of(file)->stream, (off_t)offset, whence) ? aiReturn_FAILURE : aiReturn_SUCCESS;
}

/* Takes `bytes` over. Assimp would take a byte-order mark for a part of the first line, and lose what that says. */
static char *to_plain_utf8(char *bytes, size_t *length)
{
    if (*length >= 3 && !memcmp(bytes, "\xEF\xBB\xBF", 3))
        return memmove(bytes, bytes + 3, *length -= 3);
    if (*length < 2 || (memcmp(bytes, "\xFF\xFE", 2) != 0 && memcmp(bytes, "\xFE\xFF", 2) != 0))
        return bytes;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return bytes;
    size_t left = *length, room = 2 * left;
    char *text = memory_new(room, 1), *in = bytes, *out = text;
    bool is_whole = iconv(converter, &in, &left, &out, &room) != (size_t)-1;
    iconv_close(converter);
    *length = is_whole ? (size_t)(out - text) : *length;
    free(is_whole ? bytes : text);
    return is_whole ? text : bytes;
}

/* Assimp skips an OBJ's indented lines, and fails at a comment after a face. Returns the new length. */
static size_t tidy_obj(char *text, size_t length)
{
    size_t kept = 0, line = 0;
    bool in_comment = false;
    for (size_t i = 0; i < length; i++) {
        char letter = text[i];
        if (letter == '\n' || letter == '\r') {
            in_comment = false;
            line = kept + 1;
        } else if (kept == line ? isblank((uint8_t)letter) : (in_comment |= letter == '#' && text[line] == 'f')) {
            continue;
        }
        text[kept++] = letter;
    }
    return kept;
}

static bool ends_with(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot && !strcasecmp(dot, ending);
}

/* NULL for a file that Assimp can have as it is. */
static char *read_text(const char *path, size_t *length)
{
    struct error ignored;
    bool is_obj = ends_with(path, ".obj");
    char *text = is_obj || ends_with(path, ".mtl") || ends_with(path, ".gltf")
                     ? (char *)load_whole(path, length, &ignored)
                     : NULL;
    text = text ? to_plain_utf8(text, length) : NULL;
    if (text && is_obj)
        *length = tidy_obj(text, *length);
    return text;
}

static struct aiFile *open_file(UNUSED struct aiFileIO *files, const char *given, UNUSED const char *mode)
{
    char *path = keep_if_found(text_format("%s%s", *given == '/' ? "" : "./", given));
    struct stat status;
    struct opened opened = {
        .calls = {.ReadProc = read_file, .TellProc = tell_file, .FileSizeProc = measure_file, .SeekProc = seek_file}};
    if (path && !stat(path, &status)) {
        opened.text = read_text(path, &opened.length);
        opened.length = opened.text ? opened.length : (size_t)status.st_size;
        opened.stream = opened.text ? fmemopen(opened.text, opened.length, "rb") : fopen(path, "rbe");
    }
    free(path);
    if (opened.stream)
        return &((struct opened *)memory_copy(&opened, sizeof opened))->calls;
    free(opened.text);
    return NULL;
}

static void close_file(UNUSED struct aiFileIO *files, struct aiFile *file)
{
    struct opened *opened = opened_of(file);
    fclose(opened->stream);
    free(opened->text);
    free(opened);
}

struct aiFileIO files_for_assimp(void)
{
    return (struct aiFileIO){open_file, close_file, NULL};
}
