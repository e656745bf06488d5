/* Streets, squares and gardens. They add to the caller's block. One thread. */
#ifndef BAKE_CITY_STREETS_H
#define BAKE_CITY_STREETS_H

#include "bake/city/block.h"

/* The ground, and all that stands in the street. */
void block_add_streets(struct city_block *block);
void block_add_square(struct city_block *block, bool has_rotunda);
/* A lawn with trees. */
void block_add_garden(struct city_block *block, struct ground_frame frame, float width_m, int tree_count);

#endif
