/* Finds the image that a material refers to: inside the model, or in a file near it. */
#include <ctype.h>
#include <dirent.h>
#include <png.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

#include "bake/import/picture.h"
#include "bake/import/reading.h"
#include "bake/load.h"
#include "base/hash.h"

static const char *last_name(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++)
        name = *at == '/' || *at == '\\' ? at + 1 : name;
    return name;
}

/* A reference is "*" and a number, or the name that the image had before it went in. */
static const struct aiTexture *find_embedded(const struct aiScene *scene, const char *reference)
{
    if (*reference == '*') {
        unsigned long index = strtoul(reference + 1, NULL, 10);
        return index < scene->mNumTextures ? scene->mTextures[index] : NULL;
    }
    const struct aiTexture *namesake = NULL;
    for (unsigned i = 0; i < scene->mNumTextures; i++) {
        const char *name = scene->mTextures[i]->mFilename.data;
        if (!strcmp(name, reference))
            return scene->mTextures[i];
        if (!namesake && !strcmp(last_name(name), last_name(reference)))
            namesake = scene->mTextures[i];
    }
    return namesake;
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
        found = keep_if_found(text_format("%stextures/%s", folder, last_name(reference)));
    free(folder);
    return found;
}

/* glTF's references are URIs. */
static void decode_percents(char *text)
{
    char *out = text;
    for (; *text; text++) {
        bool is_code = *text == '%' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2]);
        *out++ = is_code ? (char)strtol((const char[]){text[1], text[2], '\0'}, NULL, 16) : *text;
        text += is_code ? 2 : 0;
    }
    *out = '\0';
}

static bool read_adjacent(const char *model_path, const char *reference, struct picture *picture, struct error *error)
{
    char *spelling = text_copy(reference);
    for (char *at = spelling; (at = strchr(at, '\\'));)
        *at = '/';
    char *path = search(model_path, spelling);
    decode_percents(spelling);
    if (!path && *spelling)
        path = search(model_path, spelling);
    free(spelling);
    if (!path)
        return FAIL(error, "it is not in the model, beside it, or in a folder \"textures\" there");
    size_t length;
    uint8_t *bytes = load_whole(path, &length, error);
    bool read = bytes && picture_from_file(picture, bytes, length, error);
    free(bytes);
    free(path);
    return read;
}

static bool read_embedded(const struct aiTexture *texture, struct picture *picture, struct error *error)
{
    if (texture->mHeight)
        return picture_from_pixels(picture, texture->pcData, texture->mWidth, texture->mHeight, PNG_FORMAT_BGRA, error);
    return picture_from_file(picture, (const uint8_t *)texture->pcData, texture->mWidth, error);
}

static wc_id add_image(struct reading *reading, const char *reference)
{
    const struct aiTexture *embedded = find_embedded(reading->scene, reference);
    struct picture picture;
    struct error error;
    if (!(embedded ? read_embedded(embedded, &picture, &error)
                   : read_adjacent(reading->path, reference, &picture, &error))) {
        progress_warn(reading->progress, "picture \"%s\" is left out: %s", reference, error.text);
        return 0;
    }
    uint64_t key = hash_bytes(1, picture.bytes, picture.length);
    if (!map_get_number(&reading->images, key)) {
        const char *given = last_name(embedded ? embedded->mFilename.data : reference);
        char *name = *given ? text_copy(given) : text_format("image %s", reference + 1);
        if (reading->is_gltf && !embedded)
            decode_percents(name);
        map_put_number(&reading->images, key,
                       1 + drft_writer_add_image(reading->writer, name, picture.codec, picture.width, picture.height,
                                                 picture.bytes, picture.length));
        free(name);
    }
    free(picture.bytes);
    return map_get_number(&reading->images, key) - 1;
}

wc_id reading_image(struct reading *reading, const char *reference)
{
    uint64_t key = hash_bytes(0, reference, strlen(reference));
    if (!map_get_number(&reading->images, key))
        map_put_number(&reading->images, key, 1 + add_image(reading, reference));
    return map_get_number(&reading->images, key) - 1;
}
