/* A generated city: a grid of blocks between streets, one region each. The same rules give the same file. */
#ifndef BAKE_CITY_CITY_H
#define BAKE_CITY_CITY_H

#include "bake/city/shape.h"
#include "bake/progress.h"
#include "drft/writer.h"

enum {
    CITY_MAX_SIDE = 128,
    CITY_MAX_LOTS = 6,
    CITY_MAX_PAINTS = 64,
};

/* Both ends included. */
struct span {
    int low, high;
};

/* conf/city-rules.yaml says what each means. */
struct city_rules {
    int side;
    uint64_t seed;
    struct span lots, storeys, downtown_storeys;
    float storey_m, bay_m;
    float downtown_x, downtown_z, downtown_radius_m;
    float arcade_share, dome_share, square_share, lit_share;
    vec3 paints[CITY_MAX_PAINTS]; /* linear */
    size_t paint_count;
};

struct city_rules city_rules_default(void);
/* Changes those rules that the YAML file names. */
bool city_rules_read(struct city_rules *rules, const char *path, struct error *error);

/* Linear, from sRGB as 0xRRGGBB. */
vec3 color_from_hex(uint32_t hex);

bool city_build(const struct city_rules *rules, struct drft_writer *writer, struct progress *progress,
                struct error *error);

#endif
