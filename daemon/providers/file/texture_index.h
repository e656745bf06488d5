/* Offers a file's images as cells. Those that have a place of their own are found by it, one by one. Those that are
 * wanted everywhere go in batches, so that their number adds nothing to the cost of a move. */
#ifndef PROVIDERS_FILE_TEXTURE_INDEX_H
#define PROVIDERS_FILE_TEXTURE_INDEX_H

#include "providers/file/box_tree.h"

struct drft_file;

struct image_batch {
    uint32_t first, count; /* in `batched` */
    uint64_t bytes;        /* an estimate */
};

/* All zeroes is an empty one. */
struct gallery {
    struct box_tree placed;
    VECTOR(uint32_t) batched; /* every image's index */
    VECTOR(struct image_batch) batches;
    size_t unplaced_batches; /* the rest are of the placed images, for a file that turns out to have layers */
};

/* Once the images' boxes are known. */
void gallery_build(struct drft_file *file);
void gallery_free(struct gallery *gallery);

void gallery_walk(struct drft_file *file, struct visitor *visitor);
struct block_key gallery_key(const struct drft_file *file, const struct cell *cell);

#endif
