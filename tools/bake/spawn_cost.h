/* What it costs a player with a cold cache to arrive at a place in a file, for `inspect --at`. The caller owns a cost,
 * which copies what it keeps. One thread at a time. */
#ifndef BAKE_SPAWN_COST_H
#define BAKE_SPAWN_COST_H

#include <jansson.h>

#include "bake/spawn_needs.h"
#include "drftz/drftz.h"

struct spawn_options {
    bool has_place;
    double at[3], radius_m;
    double link_mbit_per_s, round_trip_ms;
};

/* All the meshes, or all the images, of one name. */
struct named_cost {
    char *name;
    enum need_kind kind;
    uint32_t ordinal; /* of the first */
    uint64_t bytes[SPAWN_STAGES];
};

/* Bytes are as the file stores them, and those of a stage include the earlier ones'. */
struct spawn_cost {
    struct spawn_options options;
    uint64_t bytes[NEED_KINDS][SPAWN_STAGES];
    VECTOR(struct named_cost) named; /* the costliest first */
};

/* `plain` has passed drft_validate(). `index` is that of the file as it is served, or all zeroes. Free the cost whether
 * this fails or not. */
bool spawn_cost_measure(struct spawn_cost *cost, const struct spawn_options *options, const uint8_t *plain,
                        size_t length, const struct drftz_index *index, struct error *error);
void spawn_cost_free(struct spawn_cost *cost);

/* On standard output. */
void spawn_cost_print(const struct spawn_cost *cost);
json_t *spawn_cost_json(const struct spawn_cost *cost);

#endif
