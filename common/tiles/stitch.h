/* Mends T-junctions, where one polygon has a corner on another's edge and a renderer would show a crack. Pure. */
#ifndef TILES_STITCH_H
#define TILES_STITCH_H

#include "tiles/merge.h"

/* Gives each edge a point at every corner that lies on it.
 *
 * The surface is of the tiles in `box`, a cube, and meets others whose corners are unknown. On the box's
 * border each edge then gets every point at which a tile that touches it could have a corner, as it does from the other
 * side.
 */
void stitch(struct tile_surface *surface, const struct tile_grid *grid, const struct tile_box *box);
/* The same for a surface that meets others whose corners are known. It adds its own to that list. */
void stitch_beside(struct tile_surface *surface, tile_vertices *corners);

/* Writes three indices for each of a polygon's count - 2 triangles, where its first point is `first_index`. None is
 * without area. */
void triangulate(const struct tile_vertex *points, uint32_t count, uint32_t first_index, uint32_t *indices);

#endif
