/* The ground is a height at each whole metre, joined into triangles as private/land.h has it. Every level of chunk,
 * the collision and every query take their heights from here, which is why they agree. */
#ifndef LAND_GROUND_H
#define LAND_GROUND_H

#include "land/traits.h"

/* Places are x then z, and may lie a little beyond LAND_REACH_M. */
void ground_heights(const struct land *land, const int32_t (*places)[2], size_t count, float *heights);

/* The finest mesh at one place. */
struct surface {
    double height;
    float slopes[2]; /* its triangle's rise in a metre, along x and z */
};

void ground_surfaces(const struct land *land, const double (*places)[2], size_t count, struct surface *surfaces);

/* All that decides what grows at a place, and how it looks. */
struct site {
    float height;
    float normal[3];
    float above_water_m; /* infinite on land that has no water */
    float cover;         /* from 0, where nothing may grow, to 1 */
    float groves;        /* from 0 in the open to 1 in the thick of a wood */
    float outcrop, tar;  /* from 0 to 1 */
    struct life_traits life;
};

void ground_sites(const struct land *land, const double (*places)[2], size_t count, struct site *sites);
/* The same for a square of whole metres, row by row, in a third of the time. */
void ground_sites_by_metre(const struct land *land, const int32_t first[2], int points, struct site *sites);

/* Some sites, each in a lane. */
struct site_lanes {
    lanes slope, above_water_m, cover, groves, outcrop, tar;
    lanes biomes[BIOME_COUNT], vegetation;
};

/* They are `step` apart. With fewer than LANES, the last is repeated. */
static inline void site_lanes_fill(struct site_lanes *out, const struct site *sites, size_t step, size_t count)
{
    const struct site *a = sites, *b = a + step * (count > 1), *c = b + step * (count > 2), *d = c + step * (count > 3);
#define EACH(member) ((lanes){a->member, b->member, c->member, d->member})
    out->slope = 1 - EACH(normal[1]);
    out->above_water_m = EACH(above_water_m);
    out->cover = EACH(cover);
    out->groves = EACH(groves);
    out->outcrop = EACH(outcrop);
    out->tar = EACH(tar);
    out->vegetation = EACH(life.vegetation);
    for (int biome = 0; biome < BIOME_COUNT; biome++)
        out->biomes[biome] = EACH(life.biomes[biome]);
#undef EACH
}

static inline float site_slope(const struct site *site)
{
    return 1 - site->normal[1];
}

/* 1 at the water's edge and below, and 0 from 6 m above it. */
static inline lanes wetness(lanes above_water_m)
{
    return lanes_clamp_unit(1 - above_water_m / 6);
}

static inline float site_wet(const struct site *site)
{
    return wetness(lanes_all(site->above_water_m))[0];
}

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
