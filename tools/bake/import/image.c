#include "bake/import/image.h"

#include <png.h>
#include <sys/stat.h>

#include "bake/import/files.h"
#include "bake/load.h"
#include "base/hash.h"
#include "base/vec3.h"
#include "base/vector.h"

enum {
    FREE_TEXELS = 1 << 25,
    ESSENTIAL_TEXELS_PER_BYTE = 256,
    OTHER_TEXELS_PER_BYTE = 16,
    MOST_KEPT_TEXELS = 1 << 25,
};

struct image_set {
    const char *model_path;
    struct drft_writer *writer;
    struct map *ids_by_hash;
    struct bake_progress *progress;
    struct map by_hash;      /* of their bytes. It owns them */
    struct map by_reference; /* the set itself stands for one that is left out */
    VECTOR(struct source_image *) decoded;
    uint64_t input_bytes, decoded_texels, spent_texels[2];
};

struct image_set *image_set_new(const char *model_path, struct drft_writer *writer, struct map *ids_by_hash,
                                struct bake_progress *progress)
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
        free(image->pixels);
        free(image);
    }
    map_free(&set->by_hash);
    map_free(&set->by_reference);
    VECTOR_FREE(&set->decoded);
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
    *image = (struct source_image){text_copy(files_last_name(name)), hash, picture, set};
    set->input_bytes += picture.length;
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
    struct stat status;
    /* By its size, before it is opened: some files of /proc never end. */
    bool has_bytes = stat(path, &status) || status.st_size || FAIL(&error, "it is empty");
    uint8_t *bytes = has_bytes ? load_whole(path, &length, &error) : NULL;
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

bool image_set_spend(struct image_set *set, uint64_t texels, bool is_essential)
{
    uint64_t limit =
        FREE_TEXELS + set->input_bytes * (is_essential ? ESSENTIAL_TEXELS_PER_BYTE : OTHER_TEXELS_PER_BYTE);
    if (texels > limit - set->spent_texels[is_essential])
        return false;
    set->spent_texels[is_essential] += texels;
    return true;
}

bool image_decode(struct source_image *image)
{
    struct image_set *set = image->set;
    uint64_t texels = (uint64_t)image->picture.width * image->picture.height;
    if (!image->pixels && !image->is_damaged && picture_can_remake(&image->picture) &&
        image_set_spend(set, texels, true)) {
        image->is_damaged = !(image->pixels = picture_decode(&image->picture));
        set->decoded_texels += texels;
        VECTOR_PUSH(&set->decoded, image);
    }
    return image->pixels;
}

void image_set_trim(struct image_set *set)
{
    if (set->decoded_texels <= MOST_KEPT_TEXELS)
        return;
    VECTOR_EACH (image, &set->decoded) {
        free((*image)->pixels);
        (*image)->pixels = NULL;
    }
    set->decoded.count = set->decoded_texels = 0;
}

bool image_has_alpha(struct source_image *image)
{
    const struct encoded_picture *picture = &image->picture;
    if (!image->knows_alpha && picture->codec != WC_CODEC_JPEG) {
        /* Blocks are not decoded here. Who gives them as an opacity map means their alpha. */
        image->has_alpha = !image_decode(image);
        for (size_t i = 0; !image->has_alpha && i < (size_t)picture->width * picture->height; i++)
            image->has_alpha = image->pixels[4 * i + 3] < 255;
    }
    image->knows_alpha = true;
    return image->has_alpha;
}

static size_t wrap_texel(int64_t place, int64_t count, enum wrap_mode wrap)
{
    if (place >= 0 && place < count)
        return (size_t)place;
    if (wrap == WRAP_CLAMP)
        return place < 0 ? 0 : (size_t)count - 1;
    int64_t period = wrap == WRAP_MIRROR ? 2 * count : count;
    place = (place % period + period) % period;
    return (size_t)(place < count ? place : period - 1 - place);
}

void texture_sample(const struct source_texture *texture, const double uv[2], float rgba[4])
{
    const struct source_image *image = texture->image;
    const uint32_t size[2] = {image->picture.width, image->picture.height};
    size_t texels[2][2];
    float shares[2];
    for (int axis = 0; axis < 2; axis++) {
        double place = clamped(uv[axis] * size[axis], -1e15, 1e15) - (texture->is_pixelated ? 0 : 0.5),
               below = floor(place);
        shares[axis] = texture->is_pixelated ? 0 : (float)(place - below);
        for (int k = 0; k < 2; k++)
            texels[axis][k] = wrap_texel((int64_t)below + k, size[axis], texture->wrap[axis]);
    }
    const uint8_t *upper = image->pixels + 4 * texels[1][0] * size[0],
                  *lower = image->pixels + 4 * texels[1][1] * size[0];
    for (size_t k = 0; k < 4; k++) {
        size_t left = 4 * texels[0][0] + k, right = 4 * texels[0][1] + k;
        float top = (float)upper[left] + shares[0] * (float)(upper[right] - upper[left]);
        float bottom = (float)lower[left] + shares[0] * (float)(lower[right] - lower[left]);
        rgba[k] = (top + shares[1] * (bottom - top)) * (1 / 255.0f);
    }
}

static wc_id write_picture(struct image_set *set, const char *name, uint64_t hash,
                           const struct encoded_picture *picture)
{
    if (!map_get_number(set->ids_by_hash, hash))
        map_put_number(set->ids_by_hash, hash,
                       drft_writer_add_image(set->writer, name, picture->codec, picture->width, picture->height,
                                             picture->bytes, picture->length));
    return map_get_number(set->ids_by_hash, hash);
}

wc_id image_write(const struct source_image *image)
{
    return write_picture(image->set, image->name, image->hash, &image->picture);
}

wc_id image_write_made(struct image_set *set, uint64_t recipe, const char *name, uint8_t *pixels,
                       const uint32_t size[2], bool may_be_lossy)
{
    struct encoded_picture picture;
    struct error error;
    if (!picture_from_rgba(&picture, pixels, size[0], size[1], may_be_lossy, &error)) {
        leave_out(set, name, error.text);
        return 0;
    }
    wc_id id = write_picture(set, name, hash_bytes(0, picture.bytes, picture.length), &picture);
    if (recipe)
        map_put_number(set->ids_by_hash, recipe, id);
    free(picture.bytes);
    return id;
}

wc_id image_find_made(const struct image_set *set, uint64_t recipe)
{
    return recipe ? map_get_number(set->ids_by_hash, recipe) : 0;
}
