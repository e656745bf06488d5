/* Filling in a wc_hit. Pure. */
#ifndef QUERY_HIT_H
#define QUERY_HIT_H

#include "query/search.h"

/* Field by field, since compilers clear a struct of this size with a string instruction that is slow to start. */
INLINE void hit_place(wc_hit *hit, double distance_m, dvec3 point, dvec3 normal, double depth_m)
{
    hit->distance_m = distance_m;
    dvec3_store(point, hit->point);
    /* Adding 0 turns -0 into 0. */
    hit->normal[0] = (float)normal.x + 0.0F;
    hit->normal[1] = (float)normal.y + 0.0F;
    hit->normal[2] = (float)normal.z + 0.0F;
    hit->depth_m = (float)depth_m;
    hit->shape_id = hit->owner_id = hit->reserved[0] = hit->reserved[1] = 0;
    hit->kind = hit->triangle = 0;
}

/* Says which element it is of. */
INLINE void hit_name(wc_hit *hit, const struct cell_bvh_record *bvh, uint32_t number)
{
    const struct shape_record *shape = shape_of_number(bvh, number, &hit->triangle);
    hit->shape_id = shape->id;
    hit->owner_id = shape->owner_id;
    hit->kind = shape->kind;
    if (shape->type == WC_SHAPE_CYLINDERS) {
        const wc_cylinder *cylinder = (const wc_cylinder *)shape_array(shape) + hit->triangle;
        hit->owner_id = cylinder->owner_id ? cylinder->owner_id : shape->owner_id;
    }
}

/* For an answer that has no place. Takes NULL. */
INLINE wc_answer hit_clear(wc_hit *hit, wc_answer answer)
{
    if (hit)
        hit_place(hit, 0, (dvec3){0}, (dvec3){0}, 0);
    return answer;
}

/* The answer from a frame without a scene. Takes NULL. */
static inline wc_answer hit_all_missing(wc_hit *hit, const struct query_search *search)
{
    if (hit)
        hit_place(hit, 0, dvec3_of(search->from), dvec3_scale(search_direction(search), -1), 0);
    return WC_NOT_RESIDENT;
}

#endif
