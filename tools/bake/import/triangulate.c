/* Ear clipping, in the polygon's own plane. An ear is a convex corner whose triangle holds no other corner. Only a
 * corner that is not convex can be the first to intrude, so only those are searched, by a range of x or of y. Cutting
 * an ear off changes only whether its two neighbours are ears, so a queue of candidates takes each corner a few times.
 */
#include "bake/import/triangulate.h"

#include "base/vector.h"

/* As a sine. Files hold about seven digits, so a corner this close to a line was meant to be on it. Missing that is
 * what makes an L overlap itself. */
#define ON_LINE 1e-6

enum {
    /* Keeps time in step with the input. Only a polygon with thousands of corners can use it up. */
    MOST_TESTS_A_CORNER = 8192,
};

struct ring_corner {
    double at[2];
    uint32_t previous, next;
    bool is_cut, is_queued;
};

struct sorted_corner {
    double key;
    uint32_t index;
};

struct ear_clipper {
    struct ring_corner *corners;
    uint32_t count, left, start;
    VECTOR(struct sorted_corner) intruders[2]; /* those that were not convex at first, by x and by y */
    uint32_t *queue, queue_first, queue_count; /* circular, of `count` */
    uint32_t *out;
    int64_t tests_left;
};

dvec3 polygon_normal(const dvec3 *corners, size_t count)
{
    dvec3 sum = {0};
    for (size_t i = 2; i < count; i++)
        sum = dvec3_add(sum, dvec3_cross(dvec3_sub(corners[i - 1], corners[0]), dvec3_sub(corners[i], corners[0])));
    return sum;
}

/* 1 where `c` is left of the line from `a` to `b`, -1 where it is right of it, and 0 on it. */
static int side(const double a[2], const double b[2], const double c[2])
{
    double ux = b[0] - a[0], uy = b[1] - a[1], vx = c[0] - b[0], vy = c[1] - b[1], cross = ux * vy - uy * vx;
    if (cross * cross <= ON_LINE * ON_LINE * (ux * ux + uy * uy) * (vx * vx + vy * vy))
        return 0;
    return cross > 0 ? 1 : -1;
}

static int turn_at(const struct ear_clipper *clipper, uint32_t index)
{
    const struct ring_corner *corner = &clipper->corners[index];
    return side(clipper->corners[corner->previous].at, corner->at, clipper->corners[corner->next].at);
}

static bool coincide(const double a[2], const double b[2])
{
    return a[0] == b[0] && a[1] == b[1];
}

static size_t count_below(const struct sorted_corner *sorted, size_t count, double key)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (sorted[middle].key < key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static bool holds_a_corner(struct ear_clipper *clipper, const double a[2], const double b[2], const double c[2])
{
    size_t first[2], end[2];
    for (int k = 0; k < 2; k++) {
        double low = fmin(a[k], fmin(b[k], c[k])), high = fmax(a[k], fmax(b[k], c[k]));
        double slack = ON_LINE * (high - low);
        first[k] = count_below(clipper->intruders[k].items, clipper->intruders[k].count, low - slack);
        end[k] =
            count_below(clipper->intruders[k].items, clipper->intruders[k].count, nextafter(high + slack, INFINITY));
    }
    int axis = end[1] - first[1] < end[0] - first[0];
    for (size_t i = first[axis]; i < end[axis]; i++) {
        const struct ring_corner *other = &clipper->corners[clipper->intruders[axis].items[i].index];
        const double *at = other->at;
        clipper->tests_left--;
        /* Where the outline touches itself, the twin of one of the triangle's own corners is no intruder. */
        if (!other->is_cut && side(c, a, at) >= 0 && side(a, b, at) >= 0 && side(b, c, at) >= 0 && !coincide(at, a) &&
            !coincide(at, b) && !coincide(at, c))
            return true;
    }
    return false;
}

static bool is_ear(struct ear_clipper *clipper, uint32_t index)
{
    const struct ring_corner *corner = &clipper->corners[index];
    const double *a = clipper->corners[corner->previous].at, *b = corner->at, *c = clipper->corners[corner->next].at;
    int turn = side(a, b, c);
    /* A repeated corner or a spike has no area to lose. One in the middle of a straight edge stays, since a
     * neighbouring polygon may have a corner there too. */
    if (turn == 0)
        return (b[0] - a[0]) * (c[0] - b[0]) + (b[1] - a[1]) * (c[1] - b[1]) <= 0;
    return turn > 0 && !holds_a_corner(clipper, a, b, c);
}

static void enqueue(struct ear_clipper *clipper, uint32_t index)
{
    if (!clipper->corners[index].is_queued)
        clipper->queue[((uint64_t)clipper->queue_first + clipper->queue_count++) % clipper->count] = index;
    clipper->corners[index].is_queued = true;
}

static uint32_t dequeue(struct ear_clipper *clipper)
{
    uint32_t index = clipper->queue[clipper->queue_first];
    clipper->queue_first = (clipper->queue_first + 1) % clipper->count;
    clipper->queue_count--;
    clipper->corners[index].is_queued = false;
    return index;
}

static void cut_off(struct ear_clipper *clipper, uint32_t index)
{
    struct ring_corner *corner = &clipper->corners[index];
    *clipper->out++ = corner->previous;
    *clipper->out++ = index;
    *clipper->out++ = corner->next;
    clipper->corners[corner->previous].next = corner->next;
    clipper->corners[corner->next].previous = corner->previous;
    corner->is_cut = true;
    clipper->left--;
    clipper->start = corner->next;
}

/* Cuts a corner that has no area, and then any more that this leaves: a strip of no width must not be taken for the
 * inside of the polygon. */
static void cut_with_spikes(struct ear_clipper *clipper, uint32_t index)
{
    while (index != UINT32_MAX && clipper->left > 2) {
        cut_off(clipper, index);
        const uint32_t neighbours[] = {clipper->corners[index].previous, clipper->corners[index].next};
        index = UINT32_MAX;
        for (int k = 0; k < 2; k++) {
            enqueue(clipper, neighbours[k]);
            if (turn_at(clipper, neighbours[k]) == 0 && is_ear(clipper, neighbours[k]))
                index = neighbours[k];
        }
    }
}

/* Cuts ears until there are no more. Each lap takes every other corner first, which gives small triangles along the
 * outline and large ones inside, rather than a fan of slivers. */
static void cut_ears(struct ear_clipper *clipper)
{
    for (uint32_t before = 0; before != clipper->left && clipper->left > 2 && clipper->tests_left > 0;) {
        before = clipper->left;
        clipper->tests_left -= before;
        for (uint32_t parity = 0; parity < 2; parity++)
            for (uint32_t i = 0, index = clipper->start; i < before; i++, index = clipper->corners[index].next)
                if (i % 2 == parity)
                    enqueue(clipper, index);
        while (clipper->queue_count && clipper->left > 2 && clipper->tests_left > 0) {
            uint32_t index = dequeue(clipper);
            if (!clipper->corners[index].is_cut && is_ear(clipper, index))
                cut_with_spikes(clipper, index);
        }
    }
}

static int compare_keys(const void *first, const void *second)
{
    const struct sorted_corner *a = first, *b = second;
    return COMPARE(a->key, b->key);
}

/* Drops the normal's longest axis, in the order that keeps the polygon counter-clockwise. */
static void project(struct ear_clipper *clipper, const dvec3 *corners, dvec3 normal)
{
    double along[3], at[3];
    dvec3_store(normal, along);
    int axis = fabs(along[0]) > fabs(along[1]) ? 0 : 1;
    axis = fabs(along[axis]) > fabs(along[2]) ? axis : 2;
    int across = (axis + (along[axis] > 0 ? 1 : 2)) % 3, up = 3 - axis - across;
    for (uint32_t i = 0, count = clipper->count; i < count; i++) {
        dvec3_store(dvec3_sub(corners[i], corners[0]), at);
        clipper->corners[i] = (struct ring_corner){{at[across], at[up]}, i ? i - 1 : count - 1, (i + 1) % count};
    }
    for (uint32_t i = 0; i < clipper->count; i++)
        for (int k = 0; k < 2 && turn_at(clipper, i) <= 0; k++)
            VECTOR_PUSH(&clipper->intruders[k], (struct sorted_corner){clipper->corners[i].at[k], i});
    for (int k = 0; k < 2; k++)
        VECTOR_SORT(&clipper->intruders[k], compare_keys);
}

static enum triangulation clip(const dvec3 *corners, uint32_t count, dvec3 normal, uint32_t *triangles)
{
    struct ear_clipper clipper = {.corners = memory_new(count, sizeof *clipper.corners),
                                  .count = count,
                                  .left = count,
                                  .start = 1,
                                  .queue = memory_new(count, sizeof *clipper.queue),
                                  .tests_left = (int64_t)count * MOST_TESTS_A_CORNER};
    clipper.out = triangles;
    project(&clipper, corners, normal);
    for (uint32_t i = 0; i < count; i++)
        if (!clipper.corners[i].is_cut && turn_at(&clipper, i) == 0 && is_ear(&clipper, i))
            cut_with_spikes(&clipper, i);
    cut_ears(&clipper);
    enum triangulation result =
        clipper.left > 2 && clipper.tests_left <= 0 ? TRIANGULATION_INTRICATE : TRIANGULATION_EXACT;
    /* What is left has no ear: it is a line, or it is inside out. A speck of that is only the file's rounding. */
    while (result != TRIANGULATION_INTRICATE && clipper.left > 2) {
        const uint32_t *last = clipper.out;
        cut_off(&clipper, clipper.start);
        dvec3 left_over = polygon_normal((const dvec3[]){corners[last[0]], corners[last[1]], corners[last[2]]}, 3);
        result = dvec3_length(left_over) > 1e-3 * dvec3_length(normal) ? TRIANGULATION_CROSSED : result;
    }
    free(clipper.corners);
    free(clipper.queue);
    for (int k = 0; k < 2; k++)
        VECTOR_FREE(&clipper.intruders[k]);
    return result;
}

/* Whether the triangles from one corner of a quad both face as the quad does. */
static bool splits_at(const dvec3 *corners, uint32_t first, dvec3 normal)
{
    dvec3 from = corners[first], diagonal = dvec3_sub(corners[first + 2], from);
    double least = ON_LINE * dvec3_dot(normal, normal);
    return dvec3_dot(dvec3_cross(dvec3_sub(corners[first + 1], from), diagonal), normal) > least &&
           dvec3_dot(dvec3_cross(diagonal, dvec3_sub(corners[(first + 3) % 4], from)), normal) > least;
}

enum triangulation triangulate(const dvec3 *corners, uint32_t count, uint32_t *triangles)
{
    assert(count >= 3);
    dvec3 normal = polygon_normal(corners, count);
    /* A bent quad is split from its first corner, as modelling programs draw it. */
    bool is_fan = count == 3 || !isfinite(dvec3_length(normal)) || (count == 4 && splits_at(corners, 0, normal));
    uint32_t hub = !is_fan && count == 4 && splits_at(corners, 1, normal);
    if (!is_fan && !hub)
        return clip(corners, count, normal, triangles);
    for (uint32_t i = 1; i + 1 < count; i++, triangles += 3)
        memcpy(triangles, (const uint32_t[]){hub, hub + i, (hub + i + 1) % count}, sizeof(uint32_t[3]));
    return TRIANGULATION_EXACT;
}
