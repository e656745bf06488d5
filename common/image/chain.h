/* Makes a stored image into a full mip chain that a GPU reads as it is. Its size is known from the image's header, so
 * room can be found before anything is decoded. See decode.h for ownership and threads. */
#ifndef IMAGE_CHAIN_H
#define IMAGE_CHAIN_H

#include "image/decode.h"
#include "image/mipmap.h"

/* What materials use an image for. All zeroes is one that none names. */
struct image_usage {
    bool is_colour, is_normals, is_orm;
    bool is_blended;   /* or its renderer fills it out by `coverage`: either wants the plain mean of alpha */
    float cutout;      /* the highest alpha below which one of them leaves it out; or 0 */
    bool may_be_layer; /* of a mesh that shows its alpha */
};

/* One that is used in several ways is filtered as colour, or else as data. One with no use is colour, with alpha. */
struct mipmap_filter image_usage_filter(const struct image_usage *usage);
/* Chains onto `seed` all that the usage does to the image's mips. */
uint64_t image_usage_hash(uint64_t seed, const struct image_usage *usage);

struct mip_chain {
    struct stored_image stored; /* less the mips that are too large */
    struct mipmap_filter filter;
    uint32_t format; /* WC_TEXELS_* */
    uint32_t width, height, mip_count;
    uint64_t bytes;
    bool is_copied; /* it is stored just so */
};

/* For a measured image, less its first `halvings` mips. */
struct mip_chain mip_chain_plan(const struct stored_image *stored, const struct image_usage *usage, uint32_t halvings,
                                bool is_compressed);
/* Its `bytes` are an offset into the chain's. */
wc_mip mip_chain_mip(const struct mip_chain *chain, uint32_t index);
/* The most that writing it takes: 4 bytes a texel, or up to 12 for a progressive JPEG or a WebP, and 3 MiB. */
uint64_t mip_chain_heap_bytes(const struct mip_chain *chain);
bool mip_chain_write(const struct mip_chain *chain, uint8_t *out, struct error *error);

#endif
