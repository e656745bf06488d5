#include "bake/import/image.h"

#include <png.h>

#include "bake/import/files.h"
#include "bake/import/picture.h"
#include "bake/load.h"
#include "base/hash.h"
#include "base/vector.h"

struct source_image {
    char *name;
    uint64_t hash;
    struct encoded_picture picture;
};

struct image_set {
    const char *model_path;
    struct drft_writer *writer;
    struct map *ids_by_hash;
    struct progress *progress;
    struct map by_hash;      /* of their bytes. It owns them */
    struct map by_reference; /* the set itself stands for one that is left out */
};

struct image_set *image_set_new(const char *model_path, struct drft_writer *writer, struct map *ids_by_hash,
                                struct progress *progress)
{
    struct image_set *set = NEW(struct image_set);
    *set = (struct image_set){model_path, writer, ids_by_hash, progress};
    return set;
}

void image_set_free(struct image_set *set)
{
    MAP_EACH (slot, &set->by_hash) {
        struct source_image *image = slot->pointer;
        free(image->name);
        free(image->picture.bytes);
        free(image);
    }
    map_free(&set->by_hash);
    map_free(&set->by_reference);
    free(set);
}

/* Takes the picture over. */
static struct source_image *keep(struct image_set *set, const char *name, struct encoded_picture picture)
{
    uint64_t hash = hash_bytes(0, picture.bytes, picture.length);
    struct source_image *image = map_get(&set->by_hash, hash);
    if (image) {
        free(picture.bytes);
        return image;
    }
    image = NEW(struct source_image);
    *image = (struct source_image){text_copy(files_last_name(name)), hash, picture};
    map_put(&set->by_hash, hash, image);
    return image;
}

static struct source_image *leave_out(struct image_set *set, const char *name, const char *cause)
{
    progress_warn(set->progress, "picture \"%s\" is left out: %s", name, cause);
    return NULL;
}

static struct source_image *from_bytes(struct image_set *set, const char *reference, const char *name,
                                       const void *bytes, size_t length)
{
    struct encoded_picture picture;
    struct error error;
    return picture_from_file(&picture, bytes, length, &error) ? keep(set, name, picture)
                                                              : leave_out(set, reference, error.text);
}

struct source_image *image_from_bytes(struct image_set *set, const char *name, const void *bytes, size_t length)
{
    return from_bytes(set, name, name, bytes, length);
}

struct source_image *image_from_bgra(struct image_set *set, const char *name, const void *pixels, uint32_t width,
                                     uint32_t height)
{
    struct encoded_picture picture;
    struct error error;
    return picture_from_pixels(&picture, pixels, width, height, PNG_FORMAT_BGRA, &error)
               ? keep(set, name, picture)
               : leave_out(set, name, error.text);
}

static struct source_image *load(struct image_set *set, const char *reference)
{
    char *path = files_find(set->model_path, reference);
    if (!path)
        return leave_out(set, reference, "it is not in the model, beside it, or in a folder \"textures\" there");
    size_t length;
    struct error error;
    uint8_t *bytes = load_whole(path, &length, &error);
    struct source_image *image =
        bytes ? from_bytes(set, reference, path, bytes, length) : leave_out(set, reference, error.text);
    free(bytes);
    free(path);
    return image;
}

struct source_image *image_from_file(struct image_set *set, const char *reference)
{
    uint64_t key = hash_bytes(0, reference, strlen(reference));
    void *known = map_get(&set->by_reference, key);
    if (!known) {
        known = load(set, reference);
        map_put(&set->by_reference, key, known ? known : set);
    }
    return known == set ? NULL : known;
}

const char *image_name(const struct source_image *image)
{
    return image->name;
}

wc_id image_write(struct image_set *set, const struct source_image *image)
{
    const struct encoded_picture *picture = &image->picture;
    if (!map_get_number(set->ids_by_hash, image->hash))
        map_put_number(set->ids_by_hash, image->hash,
                       drft_writer_add_image(set->writer, image->name, picture->codec, picture->width, picture->height,
                                             picture->bytes, picture->length));
    return map_get_number(set->ids_by_hash, image->hash);
}
