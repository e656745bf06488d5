/* Random structures of tiles, and the same as real solids: worked out with matrices and half-spaces from what
 * worldcache.h says, and not from the mesher's tables. */
#ifndef SUPPORT_STRUCTURE_H
#define SUPPORT_STRUCTURE_H

#include "tiles/whole.h"

struct structure {
    struct octree tree;
    struct tile_palette palette;
};

/* Rows of an orientation's matrix. */
void orientation_matrix(unsigned orientation, int matrix[3][3]);

/* The number of its first chunk after that one, or 0. */
uint64_t structure_next(const struct structure *structure, uint64_t after);
#define STRUCTURE_EACH(number, structure) for (uint64_t number = 0; (number = structure_next(structure, number));)

void structure_fill(struct structure *structure, struct tile_box box, wc_tile tile);
/* Returns its shape number. */
uint16_t structure_define(struct structure *structure, uint32_t size, const wc_tile *blocks);
/* Fills the box with all shapes and composites of up to `most_size`, in that many materials. */
void structure_randomise(struct structure *structure, struct tile_box box, uint32_t most_size, unsigned materials,
                         uint64_t *seed);
void structure_free(struct structure *structure);

/* A convex solid: where normal . point <= offset for each of its planes. */
struct solid_block {
    double planes[7][4];
    double volume;
};

typedef VECTOR(struct solid_block) solid_blocks;

solid_blocks structure_solids(const struct structure *structure);
/* How far along a ray the first of them starts; infinite for none. */
double solids_hit(const solid_blocks *solids, const double from[3], const double direction[3]);

/* Triangles, in TILE_UNITS from the world's origin. */
typedef VECTOR(struct tile_point) triangle_soup;

/* As the daemon meshes it, part by part. */
triangle_soup structure_live(const struct structure *structure, uint32_t vertex_limit);
triangle_soup structure_exported(const struct structure *structure);
/* In pieces of about that many patches. */
triangle_soup structure_exported_by(const struct structure *structure, size_t most_patches);

#endif
