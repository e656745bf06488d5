/* Finds the image that a material refers to: inside the model, or in a file near it. */
#include <png.h>

#include "bake/import/files.h"
#include "bake/import/picture.h"
#include "bake/import/reading.h"
#include "bake/load.h"
#include "base/hash.h"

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
        if (!namesake && !strcmp(files_last_name(name), files_last_name(reference)))
            namesake = scene->mTextures[i];
    }
    return namesake;
}

static bool read_adjacent(const char *model_path, const char *reference, struct picture *picture, struct error *error)
{
    char *path = files_find(model_path, reference);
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
        const char *given = files_last_name(embedded ? embedded->mFilename.data : reference);
        char *name = *given ? text_copy(given) : text_format("image %s", reference + 1);
        if (reading->is_gltf && !embedded)
            files_decode_percents(name);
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
