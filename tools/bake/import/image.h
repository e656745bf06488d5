/* The images of one model file. An image goes to the writer only once a material uses it, and equal ones go once.
 * The set owns its images, and copies what it is given. One thread. */
#ifndef BAKE_IMPORT_IMAGE_H
#define BAKE_IMPORT_IMAGE_H

#include "bake/import/picture.h"
#include "bake/import/source.h"
#include "bake/progress.h"
#include "base/map.h"
#include "drft/writer.h"

struct image_set;

struct source_image {
    char *name;
    uint64_t hash;
    struct encoded_picture picture;

    struct image_set *set;
    uint8_t *pixels; /* while it is decoded */
    bool is_damaged, knows_alpha, has_alpha;
};

/* `ids_by_hash` says what the writer has already, and outlives the set. */
struct image_set *image_set_new(const char *model_path, struct drft_writer *writer, struct map *ids_by_hash,
                                struct bake_progress *progress);
void image_set_free(struct image_set *set);

/* Each of these three returns NULL, with a warning, for an image that cannot be used. */

/* From the file that the model names, found as files_find() does. Asking again costs nothing. */
struct source_image *image_from_file(struct image_set *set, const char *reference);
/* From an image file's bytes inside the model. */
struct source_image *image_from_bytes(struct image_set *set, const char *name, const void *bytes, size_t length);
/* From rows of blue, green, red and alpha, top first. */
struct source_image *image_from_bgra(struct image_set *set, const char *name, const void *pixels, uint32_t width,
                                     uint32_t height);

/* Whether any of its pixels is less than opaque. */
bool image_has_alpha(struct source_image *image);

/* Makes it ready for texture_sample(), until image_set_trim(). False where it is block-compressed, too large, damaged
 * or past what image_set_spend() allows. */
bool image_decode(struct source_image *image);
/* Frees decoded pixels, if they take much memory. */
void image_set_trim(struct image_set *set);
/* Red, green, blue and alpha from 0 to 1 as they are stored, at a place on the image, with its wrapping and filter. */
void texture_sample(const struct source_texture *texture, const double uv[2], float rgba[4]);

/* Counts texels that are about to be decoded or made, and says whether they may be. One image can be asked for in any
 * number of forms, so they are limited in step with the images' bytes; more tightly for work that is not essential. */
bool image_set_spend(struct image_set *set, uint64_t texels, bool is_essential);

/* The writer's id for it as it is. */
wc_id image_write(const struct source_image *image);
/* The id of a picture that is made from others, or 0 with a warning. It may change the pixels, which are as
 * picture_from_rgba() takes them. `recipe` is a hash of all that it is made from, for image_find_made(); or 0. */
wc_id image_write_made(struct image_set *set, uint64_t recipe, const char *name, uint8_t *pixels,
                       const uint32_t size[2], bool may_be_lossy);
wc_id image_find_made(const struct image_set *set, uint64_t recipe);

#endif
