/* The collider's long runs. Each gives a JSON object of counts, whose "error" is null unless something was wrong. */
#ifndef TESTS_TRIALS_H
#define TESTS_TRIALS_H

#include <jansson.h>

#include "base/vec3.h"
#include "worldcache.h"

enum {
    PATIENCE_MS = 100000,
};

/* Random rays, sweeps and overlaps against brute force, from up to `spread_m` around `centre`. The frame reaches 40 m
 * farther. */
json_t *trial_agree(const wc_frame *frame, dvec3 centre, double spread_m, int rounds);

/* Walks, runs and jumps at random from `feet`, no farther than `half_m` from the origin along x and z, with the view
 * in tow. Brute force checks every step. */
json_t *trial_roam(wc_view *view, dvec3 feet, double half_m, int steps);

/* Threads repeat queries on one frame, while this one moves the view about and takes others. */
json_t *trial_crowd(wc_view *view, const wc_frame *frame, dvec3 centre, double spread_m);

#endif
