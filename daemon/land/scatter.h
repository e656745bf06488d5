/* Scatter packs: a grid with at most one instance a cell, decided by hashes of the cell and by the ground. Pure; the
 * caller owns the results. */
#ifndef LAND_SCATTER_H
#define LAND_SCATTER_H

#include "land/ground.h"

/* How a row's model meets the ground, at a scale of 1. */
struct foot {
    float radius_m; /* from its anchor to the farthest point of its foot */
    float lean;     /* min(1, foot width / height) */
};

struct scattered {
    struct scatter_item item;
    float basis[9]; /* three columns, with its scale, yaw and tilt */
};

typedef VECTOR(struct scattered) scattered_list;

/* Adds each instance of settings->packs.items[pack] whose point is in the rectangle, by j and then i. `feet` has one
 * for each row. */
void scatter_in(const struct land *land, size_t pack, const struct foot *feet, const struct rect *rect,
                bool solids_only, scattered_list *list);

/* The radius of a pack's widest solid; 0 when it has none. */
float scatter_widest_solid_m(const struct scatter_pack *pack);

#endif
