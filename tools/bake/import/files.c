#include "bake/import/files.h"

#include <ctype.h>
#include <dirent.h>
#include <iconv.h>
#include <limits.h>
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
    for (const char *tail = reference; !found && tail && *tail; tail = strchr(tail + 1, '/'))
        found = keep_if_found(text_format("%s%s", folder, tail + (*tail == '/')));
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
    if (strlen(reference) >= PATH_MAX)
        return NULL;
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

char *files_read(const char *path, size_t *length, struct error *error)
{
    struct stat status;
    if (!stat(path, &status) && (uint64_t)status.st_size >= 4 * GIB) {
        error_set(error, "it has 4 GiB or more, which is the limit; split it");
        return NULL;
    }
    uint8_t *bytes = load_whole(path, length, error);
    char *ended = bytes ? memory_resize(bytes, *length + 1, 1) : NULL;
    if (ended)
        ended[*length] = '\0';
    return ended;
}

char *files_to_utf8(char *bytes, size_t *length)
{
    /* No UTF-8 has a byte this high, and UTF-16 starts with one: iconv reads the byte order from that mark. */
    if (*length && (uint8_t)*bytes >= 0xFE) {
        iconv_t converter = iconv_open("UTF-8", "UTF-16");
        size_t left = *length, room = 2 * left;
        char *text = memory_new(room + 1, 1), *in = bytes, *out = text;
        bool is_whole = iconv(converter, &in, &left, &out, &room) != (size_t)-1;
        iconv_close(converter);
        *length = is_whole ? (size_t)(out - text) : *length;
        free(is_whole ? bytes : text);
        return is_whole ? text : bytes;
    }
    return *length >= 3 && !memcmp(bytes, "\xEF\xBB\xBF", 3) ? memmove(bytes, bytes + 3, *length -= 3) : bytes;
}

char *files_read_text(const char *path, struct error *error)
{
    size_t length;
    char *text = files_read(path, &length, error);
    if (!text)
        return NULL;
    text = files_to_utf8(text, &length);
    /* Some programs end a file with a NUL, or with the end-of-file character of DOS. */
    while (length && (text[length - 1] == '\0' || text[length - 1] == '\x1A'))
        length--;
    text[length] = '\0';
    if (strlen(text) == length)
        return text;
    error_set(error, "it is not text: byte %zu is 0; save it as UTF-8", strlen(text));
    free(text);
    return NULL;
}
