/* How soon an edit to tiles is meshed again, in a small world and a large one, and what culling and merging save. It
 * does what the daemon does for an edit, on one thread: packs the chunk, finds the parts that changed, and meshes them.
 */
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/hash.h"
#include "support/structure.h"

enum {
    ROUNDS = 41,
    TOWN_ROUNDS = 9,
    VERTEX_LIMIT = 65535,
};

struct bench {
    struct structure structure;
    struct map meshed; /* the hashes of chunks and parts */
    uint64_t triangles;
};

static bool is_new(struct bench *bench, uint64_t number, uint64_t hash)
{
    bool was_known = map_get_number(&bench->meshed, hash_number(number, hash));
    map_put_number(&bench->meshed, hash_number(number, hash), 1);
    return !was_known;
}

static void write_out(struct bench *bench, struct tile_meshes meshes)
{
    static _Alignas(ARRAY_ALIGNMENT) char block[8 << 20];
    VECTOR_EACH (mesh, &meshes.meshes) {
        struct mesh_arrays arrays = mesh_block_start(block, mesh->vertex_count, mesh->index_count, TILE_ATTRIBUTES);
        tile_mesh_write(&meshes, mesh, &(struct tile_placing){.scale = 1}, &arrays, (float[6]){0});
        bench->triangles += mesh->index_count / 3;
    }
    tile_meshes_free(&meshes);
}

static void mesh_chunk(struct bench *bench, uint64_t number)
{
    const struct tile_chunk *around[CHUNK_AROUND];
    octree_around(&bench->structure.tree, number, around);
    if (!around[CHUNK_ITSELF] || !is_new(bench, number, hash_around(around)))
        return;
    struct tile_grid *grid = grid_new(around, &bench->structure.palette);
    tile_parts parts = grid_parts(grid);
    VECTOR_EACH (part, &parts)
        if (is_new(bench, number, part->hash))
            write_out(bench, mesh_part(grid, part, VERTEX_LIMIT));
    VECTOR_FREE(&parts);
    free(grid);
}

static void edit(struct bench *bench, struct tile_box box, wc_tile tile)
{
    structure_fill(&bench->structure, box, tile);
    struct tile_box grown = tile_box_grown(box), chunks = chunks_of_box(&grown);
    TILE_BOX_EACH (place, &chunks)
        mesh_chunk(bench, chunk_number_of(place));
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Each round puts a tile there that has not been there before. */
static double median_ms(struct bench *bench, const int32_t at[3], uint16_t shape)
{
    double times_ms[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t started_ns = clock_now_ns();
        edit(bench, (struct tile_box){{at[0], at[1], at[2]}, {at[0] + 1, at[1] + 1, at[2] + 1}},
             (wc_tile){shape, (uint8_t)(round + 1), 1});
        times_ms[round] = 1e3 * clock_seconds_since(started_ns);
    }
    qsort(times_ms, ROUNDS, sizeof *times_ms, ascending);
    return times_ms[ROUNDS / 2];
}

enum pattern {
    ARCH,         /* a block with a round arch through it, and a second material for its lining */
    CHECKERBOARD, /* of cubes, so that no face inside is hidden or merges */
    NOISE,        /* every shape and orientation at random */
    PATTERNS
};

static uint16_t define_composite(struct structure *structure, enum pattern pattern)
{
    wc_tile blocks[CHUNK_TILES];
    TILE_BOX_EACH (at, &whole_chunk) {
        size_t index = tile_box_index(&whole_chunk, at[0], at[1], at[2]);
        double radius = hypot(at[0] - 7.5, fmax(at[1] - 6.5, 0));
        uint64_t dice = hash_number(1, index);
        const wc_tile choices[PATTERNS] = {[ARCH] = {radius > 5, 0, radius < 7},
                                           [CHECKERBOARD] = {(at[0] + at[1] + at[2]) % 2, 0, 0},
                                           [NOISE] = {dice % TILE_SHAPES, dice / 8 % 48, 0}};
        blocks[index] = choices[pattern];
    }
    return structure_define(structure, CHUNK_SIDE, blocks);
}

static double composite_ms(struct bench *bench, int32_t x, int32_t y, enum pattern pattern)
{
    wc_tile tile = {.shape = define_composite(&bench->structure, pattern)};
    for (int k = 0; k < 3; k++) {
        struct tile_box slice = {{x - 1, y - 1, 3}, {x + 2, y + 2, 6}};
        slice.low[k]++;
        slice.high[k]--;
        edit(bench, slice, tile);
    }
    return median_ms(bench, (const int32_t[]){x, y, 4}, tile.shape);
}

/* False where a target is missed. */
static bool time_edits(int32_t side)
{
    struct bench bench = {0};
    structure_fill(&bench.structure, (struct tile_box){{0, 10 - side, 0}, {side, 10, side}},
                   (wc_tile){.shape = WC_TILE_CUBE});
    unsigned long long tiles = bench.structure.tree.root->tile_count;
    double tile_ms = median_ms(&bench, (const int32_t[]){0, 9, 0}, WC_TILE_WEDGE);
    printf("%8llu tiles: one tile %.2f ms (target 2: %s); a 16^3 composite among 18 (target 5):", tiles, tile_ms,
           tile_ms <= 2 ? "met" : "MISSED");
    bool is_met = tile_ms <= 2;
    const char *const names[PATTERNS] = {"an arch", "a checkerboard", "random shapes"};
    for (int pattern = 0; pattern < PATTERNS; pattern++) {
        double ms = composite_ms(&bench, 4, 11 + 9 * pattern, pattern);
        printf(" %s %.2f ms (%s)%c", names[pattern], ms, ms <= 5 ? "met" : "MISSED",
               pattern + 1 < PATTERNS ? ',' : '\n');
        is_met &= ms <= 5;
    }
    map_free(&bench.meshed);
    structure_free(&bench.structure);
    return is_met;
}

/* The town has only cubes, of 12 triangles, and wedges, of 8. */
static uint64_t triangles_of_every_face(const struct structure *town)
{
    return 8 * town->tree.root->tile_count + 4 * town->tree.root->cube_count;
}

/* Hollow towers of 12 x 12 m, with floors, windows and a cornice of wedges, on a slab of ground. */
static void time_town(void)
{
    struct bench bench = {0};
    struct structure *town = &bench.structure;
    structure_fill(town, (struct tile_box){{0, -4, 0}, {200, 0, 200}}, (wc_tile){.shape = WC_TILE_CUBE});
    for (int32_t i = 0; i < 100; i++) {
        int32_t x = i % 10 * 20, z = i / 10 * 20, top = 4 * (2 + i * 7 % 9);
        structure_fill(town, (struct tile_box){{x, 0, z}, {x + 12, top, z + 12}},
                       (wc_tile){WC_TILE_CUBE, 0, 1 + i % 3});
        structure_fill(town, (struct tile_box){{x, top, z}, {x + 12, top + 1, z + 1}}, (wc_tile){WC_TILE_WEDGE, 0, 4});
        for (int32_t y = 0; y < top; y += 4) {
            structure_fill(town, (struct tile_box){{x + 1, y, z + 1}, {x + 11, y + 3, z + 11}}, (wc_tile){0});
            structure_fill(town, (struct tile_box){{x + 4, y + 1, z}, {x + 8, y + 3, z + 12}}, (wc_tile){0});
        }
    }
    double times_s[TOWN_ROUNDS];
    for (int round = 0; round < TOWN_ROUNDS; round++) {
        map_clear(&bench.meshed);
        bench.triangles = 0;
        uint64_t started_ns = clock_now_ns();
        STRUCTURE_EACH (number, town)
            mesh_chunk(&bench, number);
        times_s[round] = clock_seconds_since(started_ns);
    }
    qsort(times_s, TOWN_ROUNDS, sizeof *times_s, ascending);
    double seconds = times_s[TOWN_ROUNDS / 2], every = (double)triangles_of_every_face(town);
    triangle_soup exported = structure_exported(town);
    printf("a town of %llu tiles: %.1f M tiles/s; every face is %.0f triangles, live %llu (%.1f%%), exported %zu "
           "(%.1f%%)\n",
           (unsigned long long)town->tree.root->tile_count, (double)town->tree.root->tile_count / seconds / 1e6, every,
           (unsigned long long)bench.triangles, 100 * (double)bench.triangles / every, exported.count / 3,
           100 * (double)exported.count / 3 / every);
    VECTOR_FREE(&exported);
    map_free(&bench.meshed);
    structure_free(town);
}

int main(void)
{
    memory_tune_heap();
    bool is_met = time_edits(10);
    is_met &= time_edits(216);
    time_town();
    return is_met ? 0 : 1;
}
