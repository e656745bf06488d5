#include "bake/import/islands.h"

#include <meshoptimizer.h>

#include "base/hash.h"
#include "base/sort.h"

static int compare_islands(const void *left, const void *right)
{
    const struct island *a = left, *b = right;
    return a->area != b->area ? COMPARE(b->area, a->area) : COMPARE(a->first, b->first);
}

/* `places` are the surface's indices with equal positions made one. An island is closed where every edge is used as
 * often one way as the other, and then numbers made from its edges cancel out. */
static struct island measure_island(const struct painted_surface *painted, const uint32_t *places,
                                    const uint32_t *triangles, struct island island)
{
    struct box box = box_empty();
    uint64_t balance = 0;
    for (uint32_t i = island.first; i < island.first + island.count; i++) {
        size_t corner = 3 * (size_t)triangles[i];
        island.flags |= painted->triangles.items[triangles[i]].flags;
        island.area += dvec3_length(surface_triangle_area(&painted->surface, triangles[i]));
        for (size_t k = 0; k < 3; k++) {
            uint32_t from = places[corner + k], to = places[corner + (k + 1) % 3];
            balance += hash_number(from, to) - hash_number(to, from);
            box_add_point(&box, surface_corner(&painted->surface, corner + k));
        }
    }
    island.is_open = balance != 0;
    island.size = dvec3_length(box_size(&box));
    return island;
}

island_list islands_find(const struct painted_surface *painted, uint32_t *triangles)
{
    const struct import_surface *surface = &painted->surface;
    size_t count = painted->triangles.count;
    uint32_t *places = memory_new(surface->indices.count, sizeof *places);
    meshopt_generateShadowIndexBuffer(places, surface->indices.items, surface->indices.count, surface->vertices.items,
                                      surface->vertices.count, WELD_POSITIONS, sizeof(struct surface_vertex));
    uint32_t *parts = connected_parts(places, surface->indices.count, surface->vertices.count);
    uint64_t *sorted = memory_new(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (uint64_t)parts[places[3 * i]] << 32 | i;
    sort_by_high_half(sorted, count);
    island_list islands = {0};
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && sorted[end] >> 32 == sorted[first] >> 32; end++)
            triangles[end] = (uint32_t)sorted[end];
        VECTOR_PUSH(&islands,
                    measure_island(painted, places, triangles, (struct island){.first = first, .count = end - first}));
    }
    VECTOR_SORT(&islands, compare_islands);
    free(places);
    free(parts);
    free(sorted);
    return islands;
}
