/* The images of one model file. An image goes to the writer only once a material uses it, and equal ones go once.
 * The set owns its images, and copies what it is given. One thread. */
#ifndef BAKE_IMPORT_IMAGE_H
#define BAKE_IMPORT_IMAGE_H

#include "bake/progress.h"
#include "base/map.h"
#include "drft/writer.h"

struct image_set;
struct source_image;

/* `ids_by_hash` says what the writer has already, and outlives the set. */
struct image_set *image_set_new(const char *model_path, struct drft_writer *writer, struct map *ids_by_hash,
                                struct progress *progress);
void image_set_free(struct image_set *set);

/* Each of these three returns NULL, with a warning, for an image that cannot be used. */

/* From the file that the model names, found as files_find() does. Asking again costs nothing. */
struct source_image *image_from_file(struct image_set *set, const char *reference);
/* From an image file's bytes inside the model. */
struct source_image *image_from_bytes(struct image_set *set, const char *name, const void *bytes, size_t length);
/* From rows of blue, green, red and alpha, top first. */
struct source_image *image_from_bgra(struct image_set *set, const char *name, const void *pixels, uint32_t width,
                                     uint32_t height);

const char *image_name(const struct source_image *image);
/* The writer's id for it as it is. */
wc_id image_write(struct image_set *set, const struct source_image *image);

#endif
