/* The ground is a height at each whole metre, joined into triangles as private/land.h has it. Every level of chunk,
 * the collision and every query take their heights from here, which is why they agree. Pure. */
#ifndef LAND_GROUND_H
#define LAND_GROUND_H

#include "land/site.h"

/* Places are x then z, and may lie a little beyond LAND_REACH_M. */
void ground_heights(const struct land *land, const int32_t (*places)[2], size_t count, float *heights);

/* The finest mesh at one place. */
struct surface {
    double height;
    float slopes[2]; /* its triangle's rise in a metre, along x and z */
};

void ground_surfaces(const struct land *land, const double (*places)[2], size_t count, struct surface *surfaces);

void ground_sites(const struct land *land, const double (*places)[2], size_t count, struct site *sites);
/* The same for a square of whole metres, row by row, in a third of the time. */
void ground_sites_by_metre(const struct land *land, const int32_t first[2], int points, struct site *sites);

/* The part of a site's cover that the config and edits paint. */
float ground_painted_cover(const struct land *land, double x, double z);

/* No unedited ground in the rectangle is higher. Its cost grows with the number of map squares there, so NULL stands
 * for the whole land. */
float ground_highest_m(const struct land *land, const struct rect *rect);
/* No unedited ground anywhere is lower. */
float ground_lowest_m(const struct land *land);
/* How far the ground along a side of the rectangle can dip below a line between two of its points, `apart_m` apart, of
 * which none is above `top_m`. */
float ground_deepest_dip_m(const struct land *land, const struct rect *rect, float apart_m, float top_m);

#endif
