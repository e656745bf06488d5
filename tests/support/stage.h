/* A frame of collision that is built in memory, with no daemon. */
#ifndef SUPPORT_STAGE_H
#define SUPPORT_STAGE_H

#include "base/vector.h"
#include "collision/cell_bvh.h"
#include "collision/scene.h"
#include "frame.h"
#include "support/chance.h"

struct stage {
    unsigned char *arena;
    uint64_t used_bytes;
    VECTOR(struct scene_entry) entries;
    VECTOR(wc_shape) shapes;
    struct frame best, scalar;
};

struct stage *stage_new(void);
void stage_free(struct stage *stage);

/* One cell. A shape without an id is given the next, from 1, and one without a kind is WC_KIND_STATIC. False where the
 * builder refuses it. */
bool stage_try(struct stage *stage, dvec3 origin, const struct shape_input *shapes, size_t count, struct error *error);
/* These are one cell each, and abort if it is refused. */
void stage_add(struct stage *stage, dvec3 origin, struct shape_input shape);
/* Nine numbers a triangle. */
void stage_add_triangles(struct stage *stage, dvec3 origin, const float *points, uint32_t triangle_count);
/* A box as WC_SHAPE_TRIANGLES or WC_SHAPE_HULL. */
void stage_add_box(struct stage *stage, uint32_t type, dvec3 min, dvec3 max);

void stage_add_missing(struct stage *stage, dvec3 min, dvec3 max);

/* Four cells that hold every type of shape, at random within 20 m of `centre`. */
void stage_add_clutter(struct stage *stage, dvec3 centre, uint64_t *seed);

/* All that has been added, under this machine's best traversal. `stage->scalar` is then the same under the other. */
const wc_frame *stage_frame(struct stage *stage);

#define assert_near(value, expected, within)                                        \
    do {                                                                            \
        double value_ = (value);                                                    \
        if (!(fabs(value_ - (expected)) <= (within)))                               \
            fail_msg("%s is %.12g, not %.12g", #value, value_, (double)(expected)); \
    } while (0)

#define assert_xyz(values, x, y, z)        \
    do {                                   \
        assert_near((values)[0], x, 1e-6); \
        assert_near((values)[1], y, 1e-6); \
        assert_near((values)[2], z, 1e-6); \
    } while (0)

#endif
