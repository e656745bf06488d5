/* Finds the image that a material refers to: inside the model, or in a file near it. */
#include "bake/import/assimp/reading.h"
#include "bake/import/files.h"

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

struct source_image *reading_image(struct assimp_reading *reading, const char *reference)
{
    struct image_set *images = reading->builder->images;
    const struct aiTexture *texture = find_embedded(reading->scene, reference);
    if (!texture)
        return image_from_file(images, reference);
    struct source_image **image = reading->embedded;
    while (reading->scene->mTextures[image - reading->embedded] != texture)
        image++;
    char *name = *texture->mFilename.data ? text_copy(texture->mFilename.data) : text_format("image %s", reference + 1);
    if (!*image)
        *image = texture->mHeight ? image_from_bgra(images, name, texture->pcData, texture->mWidth, texture->mHeight)
                                  : image_from_bytes(images, name, texture->pcData, texture->mWidth);
    free(name);
    return *image;
}
