/* WCIX: the smaller levels of a file's images, and how densely each mesh uses its images. A level is a WCIL chunk,
 * which drft_texture_read() reads as it does a TEXS. The index copies what it keeps. Once read, any thread may use it.
 */
#ifndef DRFT_IMAGE_LEVELS_H
#define DRFT_IMAGE_LEVELS_H

#include "drft/drft.h"

/* As in the file, one for each WCIL. */
struct drft_stored_image_level {
    uint32_t image;
    float error_uv;
};

/* All zeroes is that of a file without a WCIX. */
struct drft_image_index {
    /* Image i's levels are those from starts[i] up to starts[i + 1], finest first. The first is its TEXS. */
    uint32_t *starts;
    const struct drft_chunk **chunks;
    float *errors_uv;
    uint8_t *uv_scales; /* by mesh ordinal */
};

struct drft_image_levels {
    uint32_t count; /* at least 1 */
    const struct drft_chunk *const *chunks;
    const float *errors_uv; /* the size of the finest detail that each keeps, in uv; NULL for a single 0 */
};

/* `bytes` are all of table->image_index. The table must outlive the index. After an error there is nothing to free. */
bool drft_image_index_read(struct drft_image_index *index, const struct drft_table *table, const void *bytes,
                           struct error *error);
void drft_image_index_free(struct drft_image_index *index);

struct drft_image_levels drft_image_levels(const struct drft_image_index *index, const struct drft_table *table,
                                           uint32_t image);

/* The metres that one unit of uv spans on a mesh, wherever it is placed; 0 where that is not known. */
float drft_mesh_uv_m(const struct drft_image_index *index, uint32_t mesh);

/* That length as the file stores it, rounded up, and back. */
uint8_t drft_uv_scale_encode(double uv_m);
float drft_uv_scale_decode(uint8_t code);

#endif
