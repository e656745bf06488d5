/* Rules that several kinds of chunk share. drft.h says who owns the bytes. Any thread. */
#ifndef DRFT_RULES_H
#define DRFT_RULES_H

#include "drft/drft.h"

/* That each of `count` items of `width` floats is finite. The error calls an item `what`, and counts from `first`. */
bool check_finite(const float *items, uint32_t count, uint32_t width, const char *what, uint32_t first,
                  struct error *error);

/* That a mesh's counts are within the limits, and make whole triangles. */
bool check_counts(uint32_t vertex_count, uint32_t index_count, struct error *error);

/* That each index names a vertex. The error counts them from `first`. */
bool check_indices(const uint32_t *indices, uint32_t count, uint32_t first, uint32_t vertex_count, struct error *error);

/* That a texture-array layer is whole and at least 0. The error gives it to `what` number `owner`. */
bool check_layer(float layer, const char *what, uint32_t owner, struct error *error);

/* Turns a file's attribute bits into a mask of 1 << WC_POSITIONS and the rest. Refuses bits outside `allowed_bits`,
 * and an attribute without one that it needs. */
bool read_attribute_bits(uint32_t bits, uint32_t allowed_bits, uint32_t *attributes, struct error *error);

#endif
