/* The block of an image, for every kind of content: as it is stored, or decoded into mips. Any thread; nothing here
 * owns memory.
 *
 * A decoded image that has no stored levels gets some by shrinking. They have to be offered before its size is known,
 * so a key names a size and not a number of halvings: each of its levels is half as wide as the last, from the largest
 * image that there may be. */
#ifndef PROVIDERS_IMAGES_H
#define PROVIDERS_IMAGES_H

#include "image/chain.h"
#include "land/library.h"
#include "stream/source.h"

/* For estimates: between what PNG and JPEG reach. */
#define USUAL_TEXELS_PER_BYTE 2

struct image_block {
    wc_image image; /* as it is stored, without its refs */
    const void *bytes;
    const char *name;
    struct image_usage usage;
    uint32_t image_format; /* WC_IMAGES_* */
    uint32_t shrunk_level; /* of its key, for one that is shrunk; else 0 */

    /* image_block_prepare() sets these, for one that is decoded. */
    struct mip_chain chain;
    uint32_t stored_texels, halvings;
};

struct image_usage image_usage_of(const struct drft_image_use *use);

/* Reads the header of one that is to be decoded. Call it before the next two. */
bool image_block_prepare(struct image_block *block, struct error *error);
void image_block_plan(const struct image_block *block, struct task *task, struct plan *plan);
bool image_block_fill(const struct image_block *block, struct fill *fill, struct error *error);

/* About what so many texels take, with their mips. */
uint64_t decoded_image_bytes(uint64_t texels, uint32_t image_format);

/* The cell of an image that is shrunk, and the level of the key for one of that cell's. `texels` is 0 while unknown. */
struct cell shrunk_image_cell(uint64_t index, uint64_t texels);
uint8_t shrunk_image_level(const struct cell *cell, unsigned level);
uint64_t shrunk_image_texels(uint64_t texels, unsigned key_level);

/* ---- The images of a library, for the source_ops of a source with `lends_images`. A key is one number. ---- */

/* Offers a cell like `pattern` for each image, unless the view finds them by its draws. */
void library_images_walk(const struct library *library, struct cell pattern, struct visitor *visitor);
bool library_image_find(const struct library *library, wc_id id, struct cell *cell);
uint64_t library_image_key(const struct cell *cell, unsigned level, const struct form *form);
struct estimate library_image_estimate(const struct library *library, uint64_t key);
bool library_image_plan(const struct library *library, uint64_t key, struct task *task, struct plan *plan,
                        struct error *error);
bool library_image_fill(const struct library *library, uint64_t key, struct fill *fill, struct error *error);
/* Chains onto `seed` all that their blocks depend on. */
uint64_t library_images_hash(uint64_t seed, const struct library *library);

#endif
