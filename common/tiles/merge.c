#include "tiles/merge.h"

#include "base/hash.h"
#include "base/sort.h"

#define NO_PATCH UINT32_MAX

static bool same_plane(const struct patch *a, const struct patch *b)
{
    return a->plane == b->plane && a->normal == b->normal && a->material == b->material;
}

enum {
    SORT_KEYS = 5
};

/* From the least significant. */
static inline void sort_keys(const struct patch *patch, int64_t keys[SORT_KEYS])
{
    keys[0] = (int64_t)patch->outline.left[0] + patch->outline.left[1];
    keys[1] = patch->outline.top - patch->outline.bottom;
    keys[2] = patch->outline.bottom;
    keys[3] = patch->plane;
    keys[4] = patch->material * 32 + patch->normal;
}

/* Of one key: the bits in which it varies, once the least is taken off. */
struct key_span {
    int64_t least;
    unsigned first_bit, bit_count;
};

static void find_spans(const patch_list *patches, struct key_span spans[SORT_KEYS])
{
    int64_t first[SORT_KEYS], least[SORT_KEYS], most[SORT_KEYS], differing[SORT_KEYS] = {0};
    sort_keys(patches->items, first);
    sort_keys(patches->items, least);
    sort_keys(patches->items, most);
    VECTOR_EACH (patch, patches) {
        int64_t keys[SORT_KEYS];
        sort_keys(patch, keys);
#pragma GCC unroll 5
        for (int k = 0; k < SORT_KEYS; k++) {
            least[k] = keys[k] < least[k] ? keys[k] : least[k];
            most[k] = keys[k] > most[k] ? keys[k] : most[k];
            differing[k] |= keys[k] ^ first[k];
        }
    }
    for (int k = 0; k < SORT_KEYS; k++) {
        spans[k] = (struct key_span){.least = least[k]};
        if (differing[k]) {
            spans[k].first_bit = (unsigned)__builtin_ctzll((uint64_t)differing[k]);
            spans[k].bit_count = 64 - (unsigned)__builtin_clzll((uint64_t)(most[k] - least[k])) - spans[k].first_bit;
        }
    }
}

/* The patches' indices, in the low halves. As many keys as fit in a high half are sorted at once, which is most often
 * all of them. */
static uint64_t *sorted_order(const patch_list *patches)
{
    struct key_span spans[SORT_KEYS];
    find_spans(patches, spans);
    uint64_t *order = memory_resize(NULL, patches->count, sizeof *order);
    for (size_t i = 0; i < patches->count; i++)
        order[i] = i;
    for (int next = 0; next < SORT_KEYS;) {
        uint64_t worths[SORT_KEYS] = {0};
        for (unsigned used = 0; next < SORT_KEYS && (!used || used + spans[next].bit_count <= 32); next++) {
            worths[next] = (uint64_t)1 << used;
            used += spans[next].bit_count;
        }
        for (size_t i = 0; i < patches->count; i++) {
            int64_t keys[SORT_KEYS];
            sort_keys(&patches->items[(uint32_t)order[i]], keys);
            uint64_t packed = 0;
#pragma GCC unroll 5
            for (int k = 0; k < SORT_KEYS; k++)
                packed += ((uint64_t)(keys[k] - spans[k].least) >> spans[k].first_bit) * worths[k];
            order[i] = packed << 32 | (uint32_t)order[i];
        }
        sort_by_high_half(order, patches->count);
    }
    return order;
}

void join_rows(patch_list *patches)
{
    if (!patches->count)
        return;
    uint64_t *order = sorted_order(patches);
    struct patch *rows = memory_resize(NULL, patches->count, sizeof *rows);
    size_t kept = 0;
    for (size_t i = 0; i < patches->count; i++) {
        const struct patch *patch = &patches->items[(uint32_t)order[i]];
        struct patch *last = kept ? &rows[kept - 1] : NULL;
        const struct trapezoid *next = &patch->outline;
        if (last && same_plane(last, patch) && last->outline.bottom == next->bottom && last->outline.top == next->top &&
            memcmp(last->outline.right, next->left, sizeof next->left) == 0)
            memcpy(last->outline.right, next->right, sizeof next->right);
        else
            rows[kept++] = *patch;
    }
    free(order);
    free(patches->items);
    *patches = (patch_list){rows, kept, patches->count};
}

static int32_t slope_of(const int32_t side[2])
{
    return COMPARE(side[1], side[0]);
}

static uint64_t height_key(const struct patch *patch, int32_t v)
{
    return hash_number((uint64_t)(uint32_t)patch->plane << 16 | patch->material << 8 | patch->normal, (uint32_t)v);
}

/* Cuts each patch at every height at which another of its plane starts or ends. None is over a tile high. */
static void cut_rows(patch_list *patches)
{
    struct map heights = {0};
    VECTOR_EACH (patch, patches) {
        if (patch->outline.bottom % TILE_UNITS)
            map_put_number(&heights, height_key(patch, patch->outline.bottom), 1);
        if (patch->outline.top % TILE_UNITS)
            map_put_number(&heights, height_key(patch, patch->outline.top), 1);
    }
    for (size_t i = 0, count = heights.count ? patches->count : 0; i < count; i++) {
        for (int32_t v = patches->items[i].outline.top - 1; v > patches->items[i].outline.bottom; v--) {
            struct patch upper = patches->items[i];
            struct trapezoid *lower = &patches->items[i].outline;
            if (!map_get_number(&heights, height_key(&upper, v)))
                continue;
            upper.outline.left[0] = lower->left[1] = lower->left[0] + slope_of(lower->left) * (v - lower->bottom);
            upper.outline.right[0] = lower->right[1] = lower->right[0] + slope_of(lower->right) * (v - lower->bottom);
            upper.outline.bottom = lower->top = v;
            VECTOR_PUSH(patches, upper);
        }
    }
    map_free(&heights);
}

static bool continues(const struct trapezoid *lower, const struct trapezoid *upper)
{
    return lower->top == upper->bottom && lower->left[1] == upper->left[0] && lower->right[1] == upper->right[0] &&
           upper->left[0] < upper->right[0] && slope_of(upper->left) >= slope_of(lower->left) &&
           slope_of(upper->right) <= slope_of(lower->right);
}

struct stacking {
    uint32_t below, above;
    uint32_t earlier; /* the next in its bucket */
};

static size_t bucket_of(int32_t u, int32_t v, unsigned bits)
{
    return ((uint64_t)(uint32_t)u << 32 | (uint32_t)v) * 0x9E3779B97F4A7C15u >> (64 - bits);
}

/* Patches are in order of plane and then of height, so the one below is always met first. Buckets list them by their
 * top left corners, the latest first, so a search ends at the first that is of another plane or too low. */
static struct stacking *stack_rows(const patch_list *patches)
{
    const struct patch *rows = patches->items;
    struct stacking *stackings = memory_resize(NULL, patches->count, sizeof *stackings);
    unsigned bits = 64 - (unsigned)__builtin_clzll(patches->count / 4 + 512);
    uint32_t *buckets = memset(memory_resize(NULL, (size_t)1 << bits, sizeof *buckets), 0xFF, sizeof *buckets << bits);
    for (uint32_t i = 0, first = 0; i < patches->count; i++) {
        const struct trapezoid *outline = &rows[i].outline;
        first = same_plane(&rows[first], &rows[i]) ? first : i;
        stackings[i] = (struct stacking){NO_PATCH, NO_PATCH, NO_PATCH};
        for (uint32_t below = buckets[bucket_of(outline->left[0], outline->bottom, bits)];
             below - first < i - first && rows[below].outline.bottom >= outline->bottom - TILE_UNITS;
             below = stackings[below].earlier) {
            if (continues(&rows[below].outline, outline)) {
                stackings[i].below = below;
                stackings[below].above = i;
                break;
            }
        }
        uint32_t *bucket = &buckets[bucket_of(outline->left[1], outline->top, bits)];
        stackings[i].earlier = *bucket;
        *bucket = i;
    }
    free(buckets);
    return stackings;
}

/* The points have room. */
static inline void add_corner(struct tile_surface *surface, const struct normal *normal, const struct patch *patch,
                              int32_t u, int32_t v)
{
    int32_t w = (patch->plane - normal->direction[normal->u] * u - normal->direction[normal->v] * v) *
                normal->direction[normal->w];
    struct tile_vertex *vertex = &surface->points.items[surface->points.count++];
    vertex->point.at[normal->u] = u;
    vertex->point.at[normal->v] = v;
    vertex->point.at[normal->w] = w;
    vertex->normal = patch->normal;
}

/* Up the right side of a stack and down its left, with a corner wherever a side turns. */
static void add_polygon(struct tile_surface *surface, const struct normal *normals, const struct patch *patches,
                        const struct stacking *stackings, uint32_t lowest)
{
    const struct patch *patch = &patches[lowest];
    const struct normal *normal = &normals[patch->normal];
    size_t first = surface->points.count;
    add_corner(surface, normal, patch, patch->outline.right[0], patch->outline.bottom);
    uint32_t highest = lowest;
    for (uint32_t i = lowest; i != NO_PATCH; highest = i, i = stackings[i].above) {
        const struct trapezoid *outline = &patches[i].outline;
        uint32_t above = stackings[i].above;
        if (above == NO_PATCH || slope_of(patches[above].outline.right) != slope_of(outline->right))
            add_corner(surface, normal, patch, outline->right[1], outline->top);
    }
    for (uint32_t i = highest; i != NO_PATCH; i = stackings[i].below) {
        const struct trapezoid *outline = &patches[i].outline;
        if (i == highest ? outline->left[1] < outline->right[1]
                         : slope_of(patches[stackings[i].above].outline.left) != slope_of(outline->left))
            add_corner(surface, normal, patch, outline->left[1], outline->top);
    }
    if (patch->outline.left[0] < patch->outline.right[0])
        add_corner(surface, normal, patch, patch->outline.left[0], patch->outline.bottom);

    struct tile_vertex *points = surface->points.items;
    for (size_t a = first, b = surface->points.count - 1; a < b && normal->direction[normal->w] < 0; a++, b--) {
        struct tile_vertex kept = points[a];
        points[a] = points[b];
        points[b] = kept;
    }
    VECTOR_PUSH(&surface->polygons,
                (struct tile_polygon){(uint32_t)first, (uint32_t)(surface->points.count - first), patch->material});
}

struct tile_surface merge(patch_list *patches, bool across_sizes)
{
    join_rows(patches);
    if (across_sizes) {
        cut_rows(patches);
        join_rows(patches);
    }
    struct tile_surface surface = {0};
    VECTOR_RESERVE(&surface.points, 4 * patches->count);
    VECTOR_RESERVE(&surface.polygons, patches->count);
    struct stacking *stackings = stack_rows(patches);
    const struct normal *normals = tile_tables()->normals;
    for (uint32_t i = 0; i < patches->count; i++)
        if (stackings[i].below == NO_PATCH)
            add_polygon(&surface, normals, patches->items, stackings, i);
    free(stackings);
    VECTOR_FREE(patches);
    return surface;
}
