/* Takes a surface apart into islands, which are its connected parts. Pure. */
#ifndef BAKE_IMPORT_ISLANDS_H
#define BAKE_IMPORT_ISLANDS_H

#include "bake/import/painted.h"

struct island {
    uint32_t first, count; /* in the list of triangles by island */
    uint32_t flags;        /* those that any of its triangles has */
    bool is_open;          /* it has a border */
    double area, size;
};

typedef VECTOR(struct island) island_list;

/* Largest first, for VECTOR_FREE(). Fills `triangles` with the numbers of all the surface's, island by island. */
island_list islands_find(const struct painted_surface *painted, uint32_t *triangles);

/* About how wide it looks: a cube's side, or a pole's thickness. */
static inline double island_girth(const struct island *island)
{
    return island->size > 0 ? island->area / island->size / 3.5 : 0;
}

#endif
