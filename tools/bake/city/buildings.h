/* Houses, towers and domes. They add to the caller's block. One thread. */
#ifndef BAKE_CITY_BUILDINGS_H
#define BAKE_CITY_BUILDINGS_H

#include "bake/city/block.h"

struct lot {
    struct ground_frame frame;
    float width_m, depth_m;
    int storeys;
    /* By quarter turns from the front: how many storeys a neighbour hides, or -1 on a street. */
    int hidden_storeys[4];
};

void block_add_house(struct city_block *block, const struct lot *lot);
void block_add_tower(struct city_block *block, const struct lot *lot);
/* A ring of columns under a dome. */
void block_add_dome(struct city_block *block, struct ground_frame frame, float y, float width_m);

#endif
