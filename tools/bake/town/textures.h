/* The town's images. Each is a function of its seed, and tiles. The caller frees their bytes. Any thread. */
#ifndef BAKE_TOWN_TEXTURES_H
#define BAKE_TOWN_TEXTURES_H

#include "bake/import/picture.h"

/* Courses of stone. `side` is a power of two, and `normals` may be NULL. A picture that cannot be made has no bytes. */
void town_masonry(uint64_t seed, uint32_t side, bool as_png, struct encoded_picture *color,
                  struct encoded_picture *normals);
/* A ragged clump, with alpha. */
struct encoded_picture town_leaves(uint64_t seed);

#endif
