#include "query/traverse.h"

#define KERNEL static inline
#include "query/descend.h"

KERNEL void slabs_set(struct slabs *slabs, const struct search *search)
{
    double local[3];
    double direction[3];
    double half[3];
    vec_store(search->local, local);
    vec_store(search->direction, direction);
    vec_store(search->half, half);
    for (size_t k = 0; k < 3; k++) {
        float speed = (float)direction[k];
        float centre = (float)local[k];
        float scale = copysignf(fabsf(speed) > 1 / STEEPEST ? 1 / speed : STEEPEST, speed);
        float margin = copysignf(SLABS_MARGIN(fabsf(centre), (float)half[k], (float)search->touch_m), speed);
        slabs->scale[k] = scale;
        slabs->near[k] = (centre + margin) * scale;
        slabs->far[k] = (centre - margin) * scale;
        slabs_set_rows(slabs, k, scale < 0);
    }
}

KERNEL unsigned node_test(const struct node_record *node, const struct slabs *slabs, float limit_m,
                          uint32_t distances[NODE_WIDTH])
{
    unsigned mask = 0;
    for (int slot = 0; slot < NODE_WIDTH; slot++) {
        float in_m = 0;
        float out_m = limit_m;
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            float near_m = node_row(node, slabs->near_rows[k])[slot] * slabs->scale[k] - slabs->near[k];
            float far_m = node_row(node, slabs->far_rows[k])[slot] * slabs->scale[k] - slabs->far[k];
            in_m = near_m > in_m ? near_m : in_m;
            out_m = far_m < out_m ? far_m : out_m;
        }
        memcpy(&distances[slot], &in_m, sizeof in_m);
        mask |= (unsigned)(in_m <= out_m) << slot;
    }
    return mask;
}

KERNEL void leaf_test(struct search *search, enum part_type type, uint32_t child)
{
    search_leaf(search, type, child);
}

void traverse_scalar(struct search *search, const struct frame *frame)
{
    walk_scene(search, frame);
}
