/* query: answers collision queries from a held frame. It only reads the arena and keeps all its state on the caller's
 * stack, so any number of threads may be in it at once.
 *
 * Every query is a search: a box that moves along a line, where a ray's box has no size and an overlap's does not
 * move. Floats only pick which elements to look at. Answers are worked out in doubles, relative to a cell BVH's origin.
 */
#ifndef QUERY_SEARCH_H
#define QUERY_SEARCH_H

#include <stdbool.h>
#include <string.h>

#include "base/vec3.h"
#include "frame.h"
#include "private/collision.h"

/* For what lies on the path of every ray. */
#define INLINE __attribute__((always_inline)) static inline
#define RARELY(condition) __builtin_expect(!!(condition), 0)

#define MAX_PLACE_M 1e9
/* Longer than any way from a place to a cell BVH, and shorter than the way to where boxes are cut off. */
#define MAX_PATH_M 5e11

/* One convex thing, relative to its cell BVH's origin. */
struct element {
    enum {
        ELEMENT_TRIANGLE,
        ELEMENT_HULL,
        ELEMENT_CYLINDER,
        ELEMENT_MISSING, /* a box, in world space */
    } type;
    uint32_t number; /* within its cell BVH; of a hull, that of its first face */
    union {
        dvec3 corners[3];
        const struct shape_record *hull;
        const wc_cylinder *cylinder;
        const double *box;
    };
};

/* Where a search met an element. */
struct find {
    double distance_m, depth_m;
    const struct cell_bvh_record *bvh; /* NULL for missing space */
    uint32_t number;
    dvec3 normal; /* of any length */
};

struct query_search {
    const double *from;    /* the box's centre */
    const double *heading; /* neither very long nor very short */
    double heading_length;
    double limit_m; /* it falls to the distance of what is found */
    double touch_m; /* what is this near counts as touching, which absorbs all rounding */
    uint32_t kinds;
    wc_answer answer;
    void (*meet)(struct query_search *search, const struct element *element);
    const struct cell_bvh_record *bvh; /* that the traversal is in; NULL for missing space */
    struct find found;                 /* unless the answer is a miss */
    double scaled_heading[3];          /* stands in for one of an extreme length */
};

/* A search whose box has a size. */
struct volume {
    struct query_search search;
    double half[3];
    bool takes_any; /* after one hit, it looks only for missing space */
};

/* The bits of a number without its sign. They sort as magnitudes do, with NaN last. */
INLINE uint64_t magnitude_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits << 1;
}

INLINE uint64_t largest_bits(const double v[3])
{
    uint64_t x = magnitude_bits(v[0]);
    uint64_t y = magnitude_bits(v[1]);
    uint64_t z = magnitude_bits(v[2]);
    x = x > y ? x : y;
    return x > z ? x : z;
}

/* NaN where any is. */
INLINE double largest_magnitude(const double v[3])
{
    uint64_t bits = largest_bits(v) >> 1;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

INLINE bool place_is_valid(const double place[3])
{
    return place && largest_bits(place) <= magnitude_bits(MAX_PLACE_M);
}

/* The search keeps `from` and `heading` as pointers. Returns false for bad input. */
INLINE bool search_start(struct query_search *search, const double from[3], const double heading[3], double max_m,
                         uint32_t kinds, void (*meet)(struct query_search *, const struct element *))
{
    if (RARELY(!place_is_valid(from) || !heading || !(max_m >= 0)))
        return false;
    if (RARELY(largest_bits(heading) - magnitude_bits(1e-5) > magnitude_bits(1e5) - magnitude_bits(1e-5))) {
        double largest = largest_magnitude(heading);
        if (!(largest > 0 && largest < INFINITY))
            return false;
        for (int k = 0; k < 3; k++)
            search->scaled_heading[k] = heading[k] / largest;
        heading = search->scaled_heading;
    }
    search->from = from;
    search->heading = heading;
    search->heading_length = dvec3_length(dvec3_of(heading));
    search->limit_m = lesser(fabs(max_m), MAX_PATH_M);
    search->touch_m = 0x1p-28 + 0x1p-49 * largest_magnitude(from);
    search->kinds = kinds;
    search->answer = WC_MISS;
    search->meet = meet;
    return true;
}

INLINE dvec3 search_direction(const struct query_search *search)
{
    return dvec3_scale(dvec3_of(search->heading), 1 / search->heading_length);
}

/* Where it starts, relative to the cell BVH that it is in. */
INLINE dvec3 search_local(const struct query_search *search)
{
    return search->bvh ? dvec3_sub(dvec3_of(search->from), dvec3_of(search->bvh->origin)) : dvec3_of(search->from);
}

INLINE bool has_scene(const struct frame *frame)
{
    return frame->arena && frame->scene;
}

/* Whether an element of the present cell BVH is a better answer than the one found: nearer, or else deeper, or else
 * first in an order that no traversal affects. A hit wins over missing space that starts at the same place. */
INLINE bool search_prefers(const struct query_search *search, double distance_m, double depth_m, uint32_t number)
{
    const struct find *best = &search->found;
    if (RARELY(!search->bvh || !best->bvh))
        return distance_m + search->touch_m * (!search->bvh - !best->bvh) < best->distance_m;
    if (distance_m != best->distance_m)
        return distance_m < best->distance_m;
    if (depth_m != best->depth_m)
        return depth_m > best->depth_m;
    if (search->bvh == best->bvh)
        return number < best->number;
    return cell_bvh_shapes(search->bvh)->id < cell_bvh_shapes(best->bvh)->id;
}

/* Keeps the element if it is the best so far. The caller then sets the normal. */
INLINE bool search_takes(struct query_search *search, double distance_m, double depth_m, uint32_t number)
{
    if (search->answer != WC_MISS && !search_prefers(search, distance_m, depth_m, number))
        return false;
    search->answer = search->bvh ? WC_HIT : WC_NOT_RESIDENT;
    search->limit_m = lesser(distance_m, search->limit_m);
    search->found.distance_m = distance_m;
    search->found.depth_m = depth_m;
    search->found.bvh = search->bvh;
    search->found.number = number;
    return true;
}

/* Whether the part has kinds that the search must pass over. */
INLINE bool search_sifts(const struct query_search *search, const struct part_record *part)
{
    return RARELY(part->kinds & ~search->kinds);
}

/* Shows the search each element in a leaf of PART_PIECES, of the cell BVH that it is in. */
void search_piece(struct query_search *search, uint32_t child);

/* A search's path in the space of a placed shape's geometry, where it only picks leaves. Distances stay the search's.
 */
struct placed_path {
    struct query_search search; /* only `from`, `heading` and `heading_length` */
    double from[3], heading[3], half[3];
    const struct placement_record *placement;
    uint32_t first_number;
};

/* `child` is a leaf of PART_PLACED, and `half` is NULL for a ray. */
void placed_path_start(struct placed_path *path, const struct query_search *search, const double half[3],
                       uint32_t child);
/* Shows the search each triangle in a leaf of the geometry, where it is placed. */
void search_placed_leaf(struct query_search *search, const struct placed_path *path, uint32_t child);

#endif
