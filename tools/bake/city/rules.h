/* What a user may choose about a generated city. Plain data, for any thread. */
#ifndef BAKE_CITY_RULES_H
#define BAKE_CITY_RULES_H

#include "base/error.h"
#include "base/vec3.h"

enum {
    CITY_MAX_SIDE = 128,
    CITY_MAX_LOTS = 6,
    CITY_MAX_PAINTS = 64,
};

/* Both ends included. */
struct int_range {
    int low, high;
};

/* conf/city-rules.yaml says what each means. */
struct city_rules {
    int side;
    uint64_t seed;
    struct int_range lots, storeys, downtown_storeys;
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

#endif
