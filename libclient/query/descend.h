/* The walk that every traversal shares. A traversal's file defines TARGET as the attributes of its functions,
 * includes this, and then defines those that are only declared here. Threads and memory are as in search.h. */
#ifndef QUERY_DESCEND_H
#define QUERY_DESCEND_H

#include <string.h>

#include "query/ray.h"

#define KERNEL TARGET INLINE
/* A whole walk. Each has a function to itself, since it needs all the registers. */
#define ENTRY TARGET __attribute__((noinline, aligned(64))) static

/* Stands for 1 / 0. Times any place or bound it is still finite. */
#define STEEPEST 1e20F

/* Enough for any `touch_m`. */
#define LEAST_MARGIN_M 2e-5F

/* A search's path in floats, relative to one origin. Along each axis it comes to a box's min after
 * `min * scale + low` metres and to its max after `max * scale + high`, which allow for its size and for rounding. */
struct slabs {
    _Alignas(16) float scale[4], low[4], high[4]; /* the last of each is spare */
    /* For quads_test(): where it starts, and the share of the rounding that is due to that. */
    float start[4], error_m;
};

/* A child that has yet to be entered: the bits of its distance, which sort as the float does, above the child. */
typedef uint64_t pending;

enum {
    MAX_PENDING = NODE_MAX_DEPTH * (NODE_WIDTH - 1) + NODE_WIDTH,
    PREFETCH_BYTES = 320,       /* a node, or most of a leaf */
    HASTY_PREFETCH_BYTES = 192, /* where any hit will do, since the child may never be entered */
};

/* Known when a walk is compiled. */
enum purpose {
    FOR_VOLUME,
    FOR_NEAREST,
    FOR_ANY,
    FOR_WHETHER, /* as FOR_ANY, when nobody asks what was hit */
};

/* `half` is NULL for a ray. */
KERNEL void slabs_set(struct slabs *slabs, const struct query_search *search, const double half[3],
                      const double origin[3]);

/* Returns a bit for each child that the path meets within `limit_m`, and sets the distances of those, from 0 up. */
KERNEL unsigned node_test(const struct node_record *node, const struct slabs *slabs, float limit_m,
                          uint32_t distances[NODE_WIDTH]);

/* Returns a bit for each triangle that could be the ray's nearest hit, by its slot. Where it is certain of some hit
 * within `trusted_m`, it leaves out what lies behind, and lowers `*certain_m` to a distance that the hit does not
 * exceed. */
KERNEL unsigned quads_test(const struct ray *ray, const struct slabs *slabs, struct quads quads, float trusted_m,
                           float *certain_m);

/* Returns a bit for each quad whose box the path may meet within `limit_m`. */
KERNEL unsigned quads_near(const struct slabs *slabs, struct quads quads, float limit_m);

/* slabs_set() in plain C. */
KERNEL void slabs_set_by_axis(struct slabs *slabs, const struct query_search *search, const double half[3],
                              const double origin[3])
{
    slabs->error_m = LEAST_MARGIN_M;
    for (size_t k = 0; k < 3; k++) {
        double speed = greater(fabs(search->heading[k]), search->heading_length / STEEPEST);
        float scale = (float)copysign(search->heading_length / speed, search->heading[k]);
        float start = (float)(search->from[k] - origin[k]);
        float reach_m = half ? (float)half[k] : 0;
        float margin_m = reach_m + (fabsf(start) + reach_m) * NODE_SLACK + LEAST_MARGIN_M;
        slabs->scale[k] = scale;
        slabs->low[k] = (-margin_m - start) * scale;
        slabs->high[k] = (margin_m - start) * scale;
        slabs->start[k] = start;
        slabs->error_m += fabsf(start) * NODE_SLACK;
    }
}

KERNEL unsigned quads_all(struct quads quads)
{
    return ((1U << quads.count) - 1) * (1 + (1U << LEAF_MAX_QUADS));
}

/* A walk down one hierarchy. */
struct descent {
    const char *base; /* what its children count from */
    pending *bottom, *top;
    bool is_bvh, nearest_first;
};

KERNEL void prefetch(const void *start, size_t bytes)
{
#pragma GCC unroll 8
    for (size_t at = 0; at < bytes; at += 64)
        __builtin_prefetch((const char *)start + at);
}

KERNEL uint32_t child_in(const struct descent *descent, const struct node_record *node, size_t slot)
{
    uint32_t child = node->children[slot];
    if (descent->is_bvh)
        prefetch(descent->base + child, descent->nearest_first ? PREFETCH_BYTES : HASTY_PREFETCH_BYTES);
    return child;
}

KERNEL pending take_lowest(const struct descent *descent, unsigned *mask, const struct node_record *node,
                           const uint32_t *distances)
{
    size_t slot = (unsigned)__builtin_ctz(*mask);
    *mask &= *mask - 1;
    return (pending)distances[slot] << 32 | child_in(descent, node, slot);
}

/* Leaves the nearer in `near`. */
KERNEL void order(const struct descent *descent, pending *near, pending *far)
{
    pending a = *near;
    pending b = *far;
    if (descent->nearest_first) {
        *near = a < b ? a : b;
        *far = a < b ? b : a;
    }
}

/* Returns the first of the children in `mask`, which is not 0, and pushes the rest. */
KERNEL uint32_t push_children(struct descent *descent, unsigned mask, const struct node_record *node,
                              const uint32_t *distances)
{
    if (!(mask & (mask - 1)))
        return child_in(descent, node, (unsigned)__builtin_ctz(mask));
    pending first = take_lowest(descent, &mask, node, distances);
    pending second = take_lowest(descent, &mask, node, distances);
    order(descent, &first, &second);
    pending *siblings = descent->top;
    *descent->top++ = second;
    while (mask) {
        pending next = take_lowest(descent, &mask, node, distances);
        for (pending *at = siblings; at < descent->top; at++)
            order(descent, &next, at);
        order(descent, &first, &next);
        *descent->top++ = next;
    }
    return (uint32_t)first;
}

/* Returns the next leaf on the path, or 0. It starts from `node` unless that is NULL. */
KERNEL uint32_t next_leaf(struct descent *descent, const struct node_record *node, const struct slabs *slabs,
                          float limit_m)
{
    uint32_t limit_bits;
    memcpy(&limit_bits, &limit_m, sizeof limit_bits);
    for (;;) {
        _Alignas(32) uint32_t distances[NODE_WIDTH];
        unsigned mask = node ? node_test(node, slabs, limit_m, distances) : 0;
        uint32_t child;
        if (mask) {
            child = push_children(descent, mask, node, distances);
        } else {
            do {
                if (descent->top == descent->bottom)
                    return 0;
            } while (*--descent->top >> 32 > limit_bits);
            child = (uint32_t)*descent->top;
        }
        if (child & CHILD_COUNT_MASK)
            return child;
        node = (const void *)(descent->base + child);
    }
}

KERNEL float limit_of(const struct query_search *search)
{
    return (float)search->limit_m;
}

KERNEL bool has_enough(const struct query_search *search, enum purpose purpose)
{
    return (purpose == FOR_VOLUME ? ((const struct volume *)search)->takes_any : purpose != FOR_NEAREST) &&
           search->answer == WC_HIT;
}

KERNEL const double *half_of(const struct query_search *search, enum purpose purpose)
{
    return purpose == FOR_VOLUME ? ((const struct volume *)search)->half : NULL;
}

/* Walks the geometry of a placed shape, in its own space. */
ENTRY void walk_placed(struct query_search *search, const double half[3], uint32_t child)
{
    struct placed_path path;
    placed_path_start(&path, search, half, child);
    const struct cell_bvh_record *geometry = placement_geometry(path.placement);
    struct slabs slabs;
    slabs_set_by_axis(&slabs, &path.search, path.half, geometry->origin);
    pending stack[MAX_PENDING];
    struct descent descent = {(const char *)geometry, stack, stack, true, true};
    const struct node_record *root = &geometry->parts->root;
    for (uint32_t leaf; (leaf = next_leaf(&descent, root, &slabs, limit_of(search))); root = NULL)
        search_placed_leaf(search, &path, leaf);
}

KERNEL void meet_leaf(struct query_search *search, const struct slabs *slabs, const struct part_record *part,
                      uint32_t leaf, enum purpose purpose)
{
    if (RARELY(part->type != PART_TRIANGLES)) {
        if (part->type == PART_PLACED)
            walk_placed(search, half_of(search, purpose), leaf);
        else
            search_piece(search, leaf);
        return;
    }
    struct quads quads = quads_of(search->bvh, leaf);
    bool sifts = search_sifts(search, part);
    if (purpose == FOR_VOLUME) {
        search_quads(search, quads, quads_near(slabs, quads, limit_of(search)), sifts);
        return;
    }
    struct ray *ray = (struct ray *)search;
    float certain_m = INFINITY;
    unsigned mask = quads_test(ray, slabs, quads, sifts ? 0 : limit_of(search), &certain_m);
    if (purpose == FOR_WHETHER && certain_m < INFINITY && search_takes(search, certain_m, 0, 0))
        return;
    for (; mask; mask &= mask - 1) {
        unsigned slot = (unsigned)__builtin_ctz(mask);
        if (sifts && !search_wants_quad(search, quads, slot % LEAF_MAX_QUADS))
            continue;
        ray_meet_quad(ray, leaf, slot);
        if (has_enough(search, purpose))
            return;
    }
}

KERNEL void walk_part(struct query_search *search, const struct part_record *part, const struct slabs *slabs,
                      enum purpose purpose)
{
    pending stack[MAX_PENDING];
    struct descent descent = {(const char *)search->bvh, stack, stack, true,
                              purpose == FOR_VOLUME || purpose == FOR_NEAREST};
    const struct node_record *root = &part->root;
    for (uint32_t leaf; (leaf = next_leaf(&descent, root, slabs, limit_of(search))); root = NULL) {
        meet_leaf(search, slabs, part, leaf, purpose);
        if (has_enough(search, purpose))
            return;
    }
}

/* `slabs` are the scene's. */
KERNEL void walk_bvh(struct query_search *search, const struct frame *frame, wc_ref ref, const struct slabs *slabs,
                     enum purpose purpose)
{
    const struct cell_bvh_record *bvh = (const void *)(frame->arena + (ref & ~(wc_ref)CELL_BVH_HAS_OWN_ORIGIN));
    prefetch(bvh, sizeof *bvh + sizeof *bvh->parts);
    if (purpose == FOR_NEAREST)
        __builtin_prefetch((const char *)bvh - 1); /* its last shape, which a hit may name */
    search->bvh = bvh;
    struct slabs own;
    if (ref & CELL_BVH_HAS_OWN_ORIGIN) {
        slabs_set(&own, search, half_of(search, purpose), bvh->origin);
        slabs = &own;
    }
    const struct part_record *part = bvh->parts;
    do {
        if (part->kinds & search->kinds)
            walk_part(search, part, slabs, purpose);
    } while (!has_enough(search, purpose) && ++part < bvh->parts + bvh->part_count);
}

KERNEL void meet_missing(struct query_search *search, const struct scene_record *scene, uint32_t index,
                         enum purpose purpose)
{
    const double *box = (const double *)(const void *)((const char *)scene + scene->missing_offset) + (size_t)6 * index;
    search->bvh = NULL;
    if (purpose == FOR_VOLUME)
        search->meet(search, &(struct element){ELEMENT_MISSING, 0, .box = box});
    else
        ray_meet_missing((struct ray *)search, box);
}

/* Returns false if it passed over cell BVHs for the sake of a hit that then proved to lie beyond missing space. */
KERNEL bool walk_scene(struct query_search *search, const struct frame *frame, enum purpose purpose)
{
    const struct scene_record *scene = (const void *)(frame->arena + frame->scene);
    struct slabs slabs;
    slabs_set(&slabs, search, half_of(search, purpose), scene->origin);
    if (purpose != FOR_VOLUME)
        ray_set_shear((struct ray *)search); /* after the slabs, which are needed sooner */
    pending stack[MAX_PENDING];
    struct descent descent = {(const char *)scene, stack, stack, false, true};
    const struct node_record *root = &scene->root;
    bool had_enough = false;
    for (uint32_t leaf; (leaf = next_leaf(&descent, root, &slabs, limit_of(search))); root = NULL) {
        uint32_t number = leaf >> CHILD_COUNT_BITS;
        if (number >= scene->bvh_count)
            meet_missing(search, scene, number - scene->bvh_count, purpose);
        else if (!had_enough)
            walk_bvh(search, frame, scene->bvhs[number], &slabs, purpose);
        had_enough |= has_enough(search, purpose);
        if (had_enough && scene->missing_count == 0)
            break;
    }
    return !had_enough || search->answer == WC_HIT;
}

ENTRY wc_answer cast_nearest(const struct frame *frame, const double from[3], const double direction[3], double max_m,
                             uint32_t kinds, wc_hit *hit)
{
    struct ray ray;
    if (!ray_start(&ray, from, direction, max_m, kinds))
        return hit_clear(hit, WC_BAD_QUERY);
    walk_scene(&ray.search, frame, FOR_NEAREST);
    return ray_finish(&ray, hit);
}

/* For FOR_ANY or FOR_WHETHER. */
KERNEL wc_answer cast_for(enum purpose purpose, const struct frame *frame, const double from[3],
                          const double direction[3], double max_m, uint32_t kinds, wc_hit *hit)
{
    struct ray ray;
    if (!ray_start(&ray, from, direction, max_m, kinds))
        return hit_clear(hit, WC_BAD_QUERY);
    if (!walk_scene(&ray.search, frame, purpose))
        return cast_nearest(frame, from, direction, max_m, kinds, hit);
    return ray_finish(&ray, hit);
}

ENTRY wc_answer cast_whether(const struct frame *frame, const double from[3], const double direction[3], double max_m,
                             uint32_t kinds)
{
    return cast_for(FOR_WHETHER, frame, from, direction, max_m, kinds, NULL);
}

ENTRY wc_answer cast_which(const struct frame *frame, const double from[3], const double direction[3], double max_m,
                           uint32_t kinds, wc_hit *hit)
{
    return cast_for(FOR_ANY, frame, from, direction, max_m, kinds, hit);
}

TARGET static wc_answer cast_any(const struct frame *frame, const double from[3], const double direction[3],
                                 double max_m, uint32_t kinds, wc_hit *hit)
{
    return hit ? cast_which(frame, from, direction, max_m, kinds, hit)
               : cast_whether(frame, from, direction, max_m, kinds);
}

TARGET static void search_volume(const struct frame *frame, struct volume *volume)
{
    walk_scene(&volume->search, frame, FOR_VOLUME);
}

#endif
