/* query: answers collision queries from a held frame. It only reads the arena and keeps all its state on the caller's
 * stack, so any number of threads may be in it at once.
 *
 * Every query is a search: a box that moves along a line, where a ray's box has no size and an overlap's does not
 * move. Floats only pick which elements to look at. Answers are worked out in doubles, relative to a tree's origin. */
#ifndef QUERY_SEARCH_H
#define QUERY_SEARCH_H

#include <stdbool.h>

#include "frame.h"
#include "private/collision.h"
#include "query/vec.h"

#define MAX_PLACE_M 1e9
/* Longer than any way from a place to a tree, and shorter than the way to where boxes are cut off. */
#define MAX_PATH_M 5e11

/* One convex thing, relative to its tree's origin. */
struct element {
    enum {
        ELEMENT_TRIANGLE,
        ELEMENT_HULL,
        ELEMENT_CYLINDER,
        ELEMENT_MISSING, /* a box, in world space */
    } type;
    uint32_t number; /* within its tree; of a hull, that of its first face */
    union {
        vec corners[3];
        const struct shape_record *hull;
        const wc_cylinder *cylinder;
        const double *box;
    };
};

/* Where a search met an element. */
struct find {
    double distance_m, depth_m;
    vec point;                      /* relative to the tree's origin; rays leave it out */
    vec normal;                     /* of any length */
    const struct tree_record *tree; /* NULL for missing space */
    uint32_t number;
};

struct search {
    vec from;       /* the box's centre */
    vec direction;  /* of unit length, or 0 */
    vec half;       /* of the box's size */
    double limit_m; /* it falls to the distance of what is found */
    double touch_m; /* what is this near counts as touching, which absorbs all rounding */
    uint32_t kinds;
    bool is_ray;    /* it is the start of a struct ray, and a traversal may test triangles for it */
    bool takes_any; /* the first element that is found ends the walk through the trees */
    wc_answer answer;
    void (*meet)(struct search *search, const struct element *element);

    /* The traversal keeps these: the tree that it is in, or NULL, and `from` relative to that. */
    const struct tree_record *tree;
    vec local;

    struct find found; /* unless the answer is a miss */
};

static inline bool place_is_valid(const double place[3])
{
    return place && fabs(place[0]) <= MAX_PLACE_M && fabs(place[1]) <= MAX_PLACE_M && fabs(place[2]) <= MAX_PLACE_M;
}

/* Starts a search that has no size and does not move. */
static inline void search_start(struct search *search, vec from, uint32_t kinds,
                                void (*meet)(struct search *, const struct element *))
{
    search->from = from;
    search->direction = search->half = (vec){0};
    search->limit_m = 0;
    search->touch_m = 0x1p-28 + 0x1p-49 * vec_largest(vec_abs(from));
    search->kinds = kinds;
    search->is_ray = search->takes_any = false;
    search->answer = WC_MISS;
    search->meet = meet;
}

/* Gives it a path, or returns false for a bad one. */
static inline bool search_aim(struct search *search, const double direction[3], double max_m)
{
    if (!direction || !(max_m >= 0))
        return false;
    vec along = vec_of(direction);
    double square = vec_dot(along, along);
    if (__builtin_expect(!(square > 1e-200 && square < 1e200), 0)) {
        double largest = vec_largest(vec_abs(along));
        along = (vec){along.x / largest, along.y / largest, along.z / largest};
        square = vec_dot(along, along);
        if (isnan(square))
            return false;
    }
    search->direction = vec_scale(along, 1 / sqrt(square));
    search->limit_m = lesser(max_m, MAX_PATH_M);
    return true;
}

static inline void search_run(struct search *search, const wc_frame *shown)
{
    const struct frame *frame = frame_of(shown);
    if (frame->arena && frame->scene) {
        frame->traverse(search, frame);
    } else {
        search->answer = WC_NOT_RESIDENT;
        search->limit_m = 0;
        search->found = (struct find){.point = search->from, .normal = vec_scale(search->direction, -1)};
    }
}

/* Whether `a` is the better answer: nearer, or else deeper, or else first in an order that no traversal affects. */
static inline bool find_precedes(const struct find *a, const struct find *b)
{
    if (a->distance_m != b->distance_m)
        return a->distance_m < b->distance_m;
    if (a->depth_m != b->depth_m)
        return a->depth_m > b->depth_m;
    if (a->tree == b->tree)
        return a->number < b->number;
    return tree_shapes(a->tree)->id < tree_shapes(b->tree)->id;
}

/* Keeps a find if it is the best so far. A hit wins over missing space that starts at the same place. */
static inline void search_offer(struct search *search, const struct find *find)
{
    if (search->answer != WC_MISS) {
        double lead_m = search->answer == WC_HIT ? 2 * search->touch_m : 0;
        if (find->tree ? !find_precedes(find, &search->found) : find->distance_m >= search->found.distance_m - lead_m)
            return;
    }
    search->answer = find->tree ? WC_HIT : WC_NOT_RESIDENT;
    search->limit_m = lesser(find->distance_m, search->limit_m);
    search->found = *find;
}

/* Shows the search each element of a leaf of the tree that it is in. */
void search_leaf(struct search *search, enum part_type type, uint32_t child);

/* Fills all of `hit`. `point` is in world space. */
static inline void hit_describe(wc_hit *hit, const struct find *find, double distance_m, vec point)
{
    vec normal = vec_unit_or(find->normal, (vec){0, 1, 0});
    *hit = (wc_hit){
        .distance_m = distance_m,
        .point = {point.x, point.y, point.z},
        /* Adding 0 turns -0 into 0. */
        .normal = {(float)normal.x + 0.0F, (float)normal.y + 0.0F, (float)normal.z + 0.0F},
        .depth_m = (float)find->depth_m,
    };
    if (!find->tree)
        return;
    const struct shape_record *shape = shape_of_number(find->tree, find->number, &hit->triangle);
    hit->shape_id = shape->id;
    hit->owner_id = shape->owner_id;
    hit->kind = shape->kind;
    if (shape->type == WC_SHAPE_CYLINDERS) {
        const wc_cylinder *cylinder = (const wc_cylinder *)shape_array(shape) + hit->triangle;
        hit->owner_id = cylinder->owner_id ? cylinder->owner_id : shape->owner_id;
    }
}

/* For an answer that has no place. */
static inline wc_answer hit_clear(wc_hit *hit, wc_answer answer)
{
    if (hit)
        *hit = (wc_hit){0};
    return answer;
}

#endif
