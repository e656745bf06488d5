#include "query/traverse.h"

#define TARGET
#include "query/descend.h"

KERNEL void slabs_set(struct slabs *slabs, const struct query_search *search, const double half[3],
                      const double origin[3])
{
    slabs_set_by_axis(slabs, search, half, origin);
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
            float low_m = node->bounds[k][slot] * slabs->scale[k] + slabs->low[k];
            float high_m = node->bounds[k + 3][slot] * slabs->scale[k] + slabs->high[k];
            float near_m = low_m < high_m ? low_m : high_m;
            float far_m = low_m > high_m ? low_m : high_m;
            in_m = near_m > in_m ? near_m : in_m;
            out_m = far_m < out_m ? far_m : out_m;
        }
        memcpy(&distances[slot], &in_m, sizeof in_m);
        mask |= (unsigned)(in_m <= out_m) << slot;
    }
    return mask;
}

KERNEL unsigned quads_test(const struct ray *ray, const struct slabs *slabs, struct quads quads, float trusted_m,
                           float *certain_m)
{
    (void)ray;
    (void)slabs;
    (void)trusted_m;
    (void)certain_m;
    return quads_all(quads);
}

KERNEL unsigned quads_near(const struct slabs *slabs, struct quads quads, float limit_m)
{
    (void)slabs;
    (void)limit_m;
    return (1U << quads.count) - 1;
}

struct traversal traversal_scalar(void)
{
    return (struct traversal){cast_nearest, cast_any, search_volume};
}
