/* What queries should answer, by trying every raw shape of a frame in doubles. It reads only the public API, and uses
 * other methods than the library does. Each check returns what is wrong with an answer, or NULL. */
#ifndef SUPPORT_BRUTE_H
#define SUPPORT_BRUTE_H

#include <stdbool.h>

#include "base/vec3.h"
#include "worldcache.h"

struct brute;

/* Copies the frame's shapes of those kinds. */
struct brute *brute_new(const wc_frame *frame, uint32_t kinds);
/* Takes NULL. */
void brute_free(struct brute *brute);

/* Forgets what lies more than `reach_m` to any side of `centre`. */
void brute_keep_near(struct brute *brute, dvec3 centre, double reach_m);

/* The distance to the first hit, or infinity. `direction` is of unit length, here and below. */
double brute_ray(const struct brute *brute, dvec3 from, dvec3 direction);

/* The least gap around a capsule while it moves by `motion`: below 0 for an overlap, and at most 1 mm. */
double brute_clearance(const struct brute *brute, const wc_capsule *capsule, dvec3 motion);

/* These ask the frame, and leave its answer in `hit`. No missing space may be in the way. */
const char *brute_check_ray(const struct brute *brute, dvec3 from, dvec3 direction, double max_m, wc_hit *hit);
const char *brute_check_sweep(const struct brute *brute, const wc_capsule *capsule, dvec3 direction, double max_m,
                              wc_hit *hit);
const char *brute_check_overlap(const struct brute *brute, const wc_capsule *capsule, uint32_t *count);

#endif
