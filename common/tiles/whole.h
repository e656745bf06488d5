/* For export: meshes any number of chunks as one closed surface, with hidden parts clipped away and faces merged across
 * chunks, in bounded memory. A surface with too many faces to merge at once is merged a piece at a time, and the pieces
 * wait in a temporary file. They meet with no T-junction. The caller owns the results. One thread at a time. */
#ifndef TILES_WHOLE_H
#define TILES_WHOLE_H

#include <stdio.h>

#include "tiles/mesh.h"

struct whole_piece {
    off_t offset; /* of its chunks' numbers, its points and its polygons */
    size_t chunk_count, point_count, polygon_count;
    struct tile_box bounds; /* of its points, in TILE_UNITS, with `high` included */
};

/* The caller sets the first two, and the rest to 0. */
struct whole_mesher {
    FILE *file;          /* an error in writing or reading shows in its flag */
    size_t most_patches; /* that are merged at once. Each takes about 500 bytes by the time that it is meshed */
    patch_list patches;
    chunk_numbers chunks; /* that those are from */
    VECTOR(struct whole_piece) pieces;
};

/* Adds each chunk once. They merge best in the order of their numbers. */
void whole_add(struct whole_mesher *mesher, uint64_t number, const struct tile_chunk *const around[CHUNK_AROUND],
               const struct tile_palette *palette);
/* Ends the adding, and returns the number of pieces. */
size_t whole_finish(struct whole_mesher *mesher);
/* From the world's origin. */
struct tile_meshes whole_mesh_piece(const struct whole_mesher *mesher, size_t index, uint32_t vertex_limit);
/* Leaves the file open. */
void whole_free(struct whole_mesher *mesher);

#endif
