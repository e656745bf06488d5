/* What the patterns put on the ground: the map square says what grows, and the pattern says where. */
#ifndef LAND_GROWTH_H
#define LAND_GROWTH_H

#include "land/ground.h"

/* A plant, rock or shelter, before it is stood on a mesh. */
struct standing {
    wc_id id;
    double x, z;
    enum prop prop;
    enum grid grid;
    uint32_t variant; /* any number: take it modulo as many as there are */
    float scale, yaw_turns, tint;
};

typedef VECTOR(struct standing) standing_list;

/* The share of the tree pattern's entries that stand at a site. */
float growth_tree_density(const struct site *site);
/* From 0 to 1: how much of the ground at a site is bare stone, and how much is under snow. */
float growth_stone(const struct site *site);
float growth_snow(const struct site *site);

/* Adds what stands in one cell of a pattern's grid. `corners` are the sites at the corners of that cell, its least x
 * and z first: the same at every level of detail, and so is the result. */
void growth_add(const struct land *land, enum grid grid, int64_t i, int64_t j, const struct site *const corners[4],
                standing_list *list);

#endif
