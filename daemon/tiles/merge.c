#include "tiles/merge.h"

#include "base/hash.h"
#include "base/sort.h"

#define NO_PATCH UINT32_MAX

static bool same_plane(const struct patch *a, const struct patch *b)
{
    return a->plane == b->plane && a->normal == b->normal && a->material == b->material;
}

/* From the least significant. Each counts from the least that there is, so that its high bytes cost nothing. */
static int64_t sort_key(const struct patch *patch, int which)
{
    const struct trapezoid *outline = &patch->outline;
    const int64_t keys[] = {(int64_t)outline->left[0] + outline->left[1], outline->top - outline->bottom,
                            outline->bottom, patch->plane, patch->material * 256 + patch->normal};
    return keys[which];
}

static void sort_patches(patch_list *patches)
{
    size_t count = patches->count;
    uint64_t *order = memory_new(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    for (int which = 0; which < 5; which++) {
        int64_t least = INT64_MAX;
        VECTOR_EACH (patch, patches)
            least = sort_key(patch, which) < least ? sort_key(patch, which) : least;
        for (size_t i = 0; i < count; i++)
            order[i] =
                (uint64_t)(sort_key(&patches->items[(uint32_t)order[i]], which) - least) << 32 | (uint32_t)order[i];
        sort_by_high_half(order, count);
    }
    struct patch *sorted = memory_resize(NULL, count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = patches->items[(uint32_t)order[i]];
    free(patches->items);
    free(order);
    *patches = (patch_list){sorted, count, count};
}

void join_rows(patch_list *patches)
{
    sort_patches(patches);
    size_t kept = 0;
    VECTOR_EACH (patch, patches) {
        struct patch *last = kept ? &patches->items[kept - 1] : NULL;
        const struct trapezoid *next = &patch->outline;
        if (last && same_plane(last, patch) && last->outline.bottom == next->bottom && last->outline.top == next->top &&
            memcmp(last->outline.right, next->left, sizeof next->left) == 0)
            memcpy(last->outline.right, next->right, sizeof next->right);
        else
            patches->items[kept++] = *patch;
    }
    patches->count = kept;
}

static int32_t slope_of(const int32_t side[2])
{
    return (side[1] > side[0]) - (side[1] < side[0]);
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
};

static uint64_t corner_key(int32_t u, int32_t v)
{
    return (uint64_t)(uint32_t)u << 32 | (uint32_t)v;
}

/* Patches are in order of plane and then of height, so the one below is always met first. */
static struct stacking *stack_rows(const patch_list *patches)
{
    struct stacking *stackings = memory_resize(NULL, patches->count, sizeof *stackings);
    struct map tops = {0};
    for (uint32_t i = 0, first = 0; i < patches->count; i++) {
        const struct trapezoid *outline = &patches->items[i].outline;
        if (!same_plane(&patches->items[first], &patches->items[i])) {
            first = i;
            /* Emptying a table costs its whole size, and most planes are small. */
            (tops.capacity > 256 ? map_free : map_clear)(&tops);
        }
        uint32_t below = (uint32_t)map_get_number(&tops, corner_key(outline->left[0], outline->bottom)) - 1;
        bool joins = below != NO_PATCH && continues(&patches->items[below].outline, outline);
        stackings[i] = (struct stacking){joins ? below : NO_PATCH, NO_PATCH};
        if (joins)
            stackings[below].above = i;
        if (outline->left[1] < outline->right[1])
            map_put_number(&tops, corner_key(outline->left[1], outline->top), i + 1);
    }
    map_free(&tops);
    return stackings;
}

static void add_corner(struct tile_surface *surface, const struct normal *normal, int32_t plane, int32_t u, int32_t v)
{
    struct tile_point point;
    point.at[normal->u] = u;
    point.at[normal->v] = v;
    point.at[normal->w] =
        (plane - normal->direction[normal->u] * u - normal->direction[normal->v] * v) * normal->direction[normal->w];
    VECTOR_PUSH(&surface->points, point);
}

/* Up the right side of a stack and down its left, with a corner wherever a side turns. */
static void add_polygon(struct tile_surface *surface, const struct normal *normals, const struct patch *patches,
                        const struct stacking *stackings, uint32_t lowest)
{
    const struct patch *patch = &patches[lowest];
    const struct normal *normal = &normals[patch->normal];
    size_t first = surface->points.count;
    add_corner(surface, normal, patch->plane, patch->outline.right[0], patch->outline.bottom);
    uint32_t highest = lowest;
    for (uint32_t i = lowest; i != NO_PATCH; highest = i, i = stackings[i].above) {
        const struct trapezoid *outline = &patches[i].outline;
        uint32_t above = stackings[i].above;
        if (above == NO_PATCH || slope_of(patches[above].outline.right) != slope_of(outline->right))
            add_corner(surface, normal, patch->plane, outline->right[1], outline->top);
    }
    for (uint32_t i = highest; i != NO_PATCH; i = stackings[i].below) {
        const struct trapezoid *outline = &patches[i].outline;
        if (i == highest ? outline->left[1] < outline->right[1]
                         : slope_of(patches[stackings[i].above].outline.left) != slope_of(outline->left))
            add_corner(surface, normal, patch->plane, outline->left[1], outline->top);
    }
    if (patch->outline.left[0] < patch->outline.right[0])
        add_corner(surface, normal, patch->plane, patch->outline.left[0], patch->outline.bottom);

    struct tile_point *points = surface->points.items;
    for (size_t a = first, b = surface->points.count - 1; a < b && normal->direction[normal->w] < 0; a++, b--) {
        struct tile_point kept = points[a];
        points[a] = points[b];
        points[b] = kept;
    }
    VECTOR_PUSH(&surface->polygons, (struct tile_polygon){(uint32_t)first, (uint32_t)(surface->points.count - first),
                                                          patch->normal, patch->material});
}

struct tile_surface merge(patch_list *patches, bool across_sizes)
{
    join_rows(patches);
    if (across_sizes) {
        cut_rows(patches);
        join_rows(patches);
    }
    struct tile_surface surface = {0};
    struct stacking *stackings = stack_rows(patches);
    const struct normal *normals = tile_tables()->normals;
    for (uint32_t i = 0; i < patches->count; i++)
        if (stackings[i].below == NO_PATCH)
            add_polygon(&surface, normals, patches->items, stackings, i);
    free(stackings);
    VECTOR_FREE(patches);
    return surface;
}

void tile_surface_free(struct tile_surface *surface)
{
    VECTOR_FREE(&surface->points);
    VECTOR_FREE(&surface->polygons);
}
