/* What the patterns put on the ground: the map square says what grows, and the pattern says where. Pure; the caller
 * owns the results. */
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

/* What follows from some sites. All but the first run from 0 to 1. */
struct growth {
    lanes altitude_m;  /* as plants feel it: the lines where they stop are ragged, and lower in the cold */
    lanes stone, snow; /* how much of the ground is bare stone, and how much is under snow */
    lanes fertility;
    lanes trees; /* the share of the tree pattern's entries that stand there */
};

struct growth growth_at(const struct site_lanes *sites);

/* Cells of a pattern's grid along x, with the sites at their corners. Those are the same at every level of detail, and
 * so is what stands there. */
struct cell_row {
    enum grid grid;
    int64_t i, j, i_step; /* the first cell, and from one to the next */
    size_t count;
    const struct site *sites; /* at the first's least x and z */
    size_t across, down;      /* from there to its other corners; `across` also leads to the next cell's */
};

void growth_add(const struct land *land, const struct cell_row *row, standing_list *list);

#endif
