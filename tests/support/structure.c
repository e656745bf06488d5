#include "support/structure.h"

#include <math.h>

#include "support/unit.h"

static void turn_about(int matrix[3][3], int axis, int quarters)
{
    int cosine = (int)lround(cos(quarters * M_PI / 2)), sine = (int)lround(sin(quarters * M_PI / 2));
    int a = (axis + 1) % 3, b = (axis + 2) % 3;
    for (int column = 0; column < 3; column++) {
        int along_a = matrix[a][column], along_b = matrix[b][column];
        matrix[a][column] = cosine * along_a - sine * along_b;
        matrix[b][column] = sine * along_a + cosine * along_b;
    }
}

void orientation_matrix(unsigned orientation, int matrix[3][3])
{
    memset(matrix, 0, 9 * sizeof(int));
    matrix[0][0] = orientation < 24 ? 1 : -1;
    matrix[1][1] = matrix[2][2] = 1;
    turn_about(matrix, 1, (int)orientation % 4);
    const int tilts[6][2] = {{0, 0}, {0, 2}, {2, -1}, {2, 1}, {0, 1}, {0, -1}};
    turn_about(matrix, tilts[orientation % 24 / 4][0], tilts[orientation % 24 / 4][1]);
}

uint64_t structure_next(const struct structure *structure, uint64_t after)
{
    chunk_numbers numbers = octree_list(&structure->tree, NULL, after, 1);
    uint64_t next = numbers.count ? numbers.items[0] : 0;
    VECTOR_FREE(&numbers);
    return next;
}

void structure_fill(struct structure *structure, struct tile_box box, wc_tile tile)
{
    struct tile_box chunks = chunks_of_box(&box);
    TILE_BOX_EACH (place, &chunks) {
        uint64_t number = chunk_number_of(place);
        struct tile_box whole;
        wc_tile tiles[CHUNK_TILES] = {0};
        chunk_box_of(number, &whole);
        octree_read(&structure->tree, &whole, tiles);
        struct tile_box overlap = tile_box_overlap(box, &whole);
        TILE_BOX_EACH (at, &overlap)
            tiles[tile_box_index(&whole, at[0], at[1], at[2])] = tile_plain(tile);
        octree_set(&structure->tree, number, chunk_pack(tiles));
    }
}

uint16_t structure_define(struct structure *structure, uint32_t size, const wc_tile *blocks)
{
    struct error error;
    uint16_t shape = (uint16_t)(WC_TILE_FIRST_COMPOSITE + structure->palette.composites.count);
    map_put(&structure->palette.composites, shape, composite_new(size, blocks, &error));
    return shape;
}

static wc_tile random_block(uint64_t *seed, unsigned materials)
{
    uint16_t shape = (uint16_t)(random_below(seed, 3) ? random_below(seed, TILE_SHAPES) : WC_TILE_CUBE);
    return (wc_tile){shape, (uint8_t)random_below(seed, 48), (uint8_t)random_below(seed, materials)};
}

void structure_randomise(struct structure *structure, struct tile_box box, uint32_t most_size, unsigned materials,
                         uint64_t *seed)
{
    wc_tile blocks[CHUNK_TILES];
    for (uint32_t size = 2; size <= most_size; size *= 2) {
        for (int is_dense = 0; is_dense < 2; is_dense++) {
            for (uint32_t i = 0; i < size * size * size; i++)
                blocks[i] = random_below(seed, size > 4 ? 20 : 2) ? (wc_tile){.shape = (uint16_t)is_dense}
                                                                  : random_block(seed, materials);
            structure_define(structure, size, blocks);
        }
    }
    TILE_BOX_EACH (at, &box) {
        wc_tile tile = random_block(seed, materials);
        if (structure->palette.composites.count && !random_below(seed, 3))
            tile.shape = (uint16_t)(WC_TILE_FIRST_COMPOSITE + random_below(seed, structure->palette.composites.count));
        structure_fill(structure, (struct tile_box){{at[0], at[1], at[2]}, {at[0] + 1, at[1] + 1, at[2] + 1}}, tile);
    }
}

void structure_free(struct structure *structure)
{
    MAP_EACH (slot, &structure->palette.composites)
        free(slot->pointer);
    map_free(&structure->palette.composites);
    octree_free(&structure->tree);
}

/* ---- As solids ---- */

static void multiply(int matrix[3][3], double vector[3])
{
    double was[3] = {vector[0], vector[1], vector[2]};
    for (int row = 0; row < 3; row++)
        vector[row] = matrix[row][0] * was[0] + matrix[row][1] * was[1] + matrix[row][2] * was[2];
}

/* `offset` is from the tile's centre, before the tile is turned. */
static void add_solid(solid_blocks *solids, wc_tile block, double size, const double offset[3], unsigned orientation,
                      const int32_t at[3])
{
    /* What is cut from a unit cube about the origin, and the volume that is left. */
    static const double cuts[TILE_SHAPES][5] = {
        [WC_TILE_CUBE] = {0, 1, 0, 0.5, 1},
        [WC_TILE_WEDGE] = {0, 1, 1, 0, 1 / 2.0},
        [WC_TILE_OUTER_CORNER] = {1, 1, 1, -0.5, 1 / 6.0},
        [WC_TILE_INNER_CORNER] = {1, 1, 1, 0.5, 5 / 6.0},
        [WC_TILE_SLAB] = {0, 1, 0, 0, 1 / 2.0},
    };
    if (!block.shape)
        return;
    int own[3][3], outer[3][3];
    orientation_matrix(block.orientation, own);
    orientation_matrix(orientation, outer);
    double centre[3] = {offset[0], offset[1], offset[2]};
    multiply(outer, centre);
    struct solid_block solid = {.volume = cuts[block.shape][4] * size * size * size};
    for (int i = 0; i < 6; i++) {
        solid.planes[i][i / 2] = i % 2 ? 1 : -1;
        solid.planes[i][3] = 0.5;
    }
    memcpy(solid.planes[6], cuts[block.shape], sizeof solid.planes[6]);
    multiply(own, solid.planes[6]);
    multiply(outer, solid.planes[6]);
    for (int i = 0; i < 7; i++) {
        solid.planes[i][3] *= size;
        for (int k = 0; k < 3; k++)
            solid.planes[i][3] += solid.planes[i][k] * (at[k] + 0.5 + centre[k]);
    }
    VECTOR_PUSH(solids, solid);
}

solid_blocks structure_solids(const struct structure *structure)
{
    solid_blocks solids = {0};
    STRUCTURE_EACH (number, structure) {
        struct tile_box box;
        wc_tile tiles[CHUNK_TILES] = {0};
        chunk_box_of(number, &box);
        octree_read(&structure->tree, &box, tiles);
        TILE_BOX_EACH (at, &box) {
            wc_tile tile = tiles[tile_box_index(&box, at[0], at[1], at[2])];
            const struct composite *composite = palette_composite(&structure->palette, tile);
            int32_t side = composite ? 1 << composite->level : 0;
            struct tile_box all = {{0, 0, 0}, {side, side, side}};
            TILE_BOX_EACH (sub, &all)
                add_solid(
                    &solids, composite->blocks[tile_box_index(&all, sub[0], sub[1], sub[2])], 1.0 / side,
                    (double[]){(sub[0] + 0.5) / side - 0.5, (sub[1] + 0.5) / side - 0.5, (sub[2] + 0.5) / side - 0.5},
                    tile.orientation, at);
            if (!composite)
                add_solid(&solids, tile, 1, (double[]){0, 0, 0}, 0, at);
        }
    }
    return solids;
}

double solids_hit(const solid_blocks *solids, const double from[3], const double direction[3])
{
    double nearest = INFINITY;
    VECTOR_EACH (solid, solids) {
        double enters = 0, leaves = nearest;
        for (int i = 0; i < 7 && enters < leaves; i++) {
            const double *plane = solid->planes[i];
            double toward = plane[0] * direction[0] + plane[1] * direction[1] + plane[2] * direction[2];
            double along = (plane[3] - plane[0] * from[0] - plane[1] * from[1] - plane[2] * from[2]) / toward;
            enters = toward < 0 && along > enters ? along : enters;
            leaves = toward > 0 && along < leaves ? along : leaves;
        }
        nearest = enters < leaves ? enters : nearest;
    }
    return nearest;
}

/* ---- As meshes ---- */

static void pour(triangle_soup *soup, struct tile_meshes meshes, const int32_t origin[3], uint32_t vertex_limit)
{
    VECTOR_EACH (mesh, &meshes.meshes) {
        assert_in_range(mesh->vertex_count, 3, vertex_limit);
        for (size_t i = 0; i < mesh->index_count; i++) {
            uint32_t index = meshes.indices.items[mesh->first_index + i];
            assert_true(index < mesh->vertex_count);
            struct tile_point point = meshes.vertices.items[mesh->first_vertex + index].point;
            for (int k = 0; k < 3; k++)
                point.at[k] += origin[k] * TILE_UNITS;
            VECTOR_PUSH(soup, point);
        }
    }
    tile_meshes_free(&meshes);
}

triangle_soup structure_live(const struct structure *structure, uint32_t vertex_limit)
{
    triangle_soup soup = {0};
    STRUCTURE_EACH (number, structure) {
        const struct tile_chunk *around[CHUNK_AROUND];
        octree_around(&structure->tree, number, around);
        struct tile_grid *grid = grid_new(around, &structure->palette);
        struct tile_box box;
        chunk_box_of(number, &box);
        tile_parts parts = grid_parts(grid);
        VECTOR_EACH (part, &parts)
            pour(&soup, mesh_part(grid, part, vertex_limit), box.low, vertex_limit);
        VECTOR_FREE(&parts);
        free(grid);
    }
    return soup;
}

triangle_soup structure_exported_by(const struct structure *structure, size_t most_patches)
{
    triangle_soup soup = {0};
    struct whole_mesher mesher = {.file = tmpfile(), .most_patches = most_patches};
    STRUCTURE_EACH (number, structure) {
        const struct tile_chunk *around[CHUNK_AROUND];
        octree_around(&structure->tree, number, around);
        whole_add(&mesher, number, around, &structure->palette);
    }
    for (size_t i = 0, count = whole_finish(&mesher); i < count; i++)
        pour(&soup, whole_mesh_piece(&mesher, i, 65535), (const int32_t[]){0, 0, 0}, 65535);
    whole_free(&mesher);
    fclose(mesher.file);
    return soup;
}

triangle_soup structure_exported(const struct structure *structure)
{
    return structure_exported_by(structure, SIZE_MAX);
}
