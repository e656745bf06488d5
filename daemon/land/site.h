/* What the ground is like at one place, as plain data. Pure. */
#ifndef LAND_SITE_H
#define LAND_SITE_H

#include "land/traits.h"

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

#endif
