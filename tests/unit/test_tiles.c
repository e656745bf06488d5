#include <math.h>

#include "support/structure.h"
#include "support/unit.h"

static const wc_tile cube = {.shape = WC_TILE_CUBE};

static struct tile_box one_at(int32_t x, int32_t y, int32_t z)
{
    return (struct tile_box){{x, y, z}, {x + 1, y + 1, z + 1}};
}

static size_t count_and_free(triangle_soup soup)
{
    free(soup.items);
    return soup.count / 3;
}

static void cross(const double a[3], const double b[3], double out[3])
{
    for (int k = 0; k < 3; k++)
        out[k] = a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3];
}

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Its first corner, and the edges from there, in metres. */
static void sides_of(const struct tile_point *points, double sides[3][3])
{
    for (int k = 0; k < 3; k++) {
        sides[0][k] = (double)points[0].at[k] / TILE_UNITS;
        sides[1][k] = (double)(points[1].at[k] - points[0].at[k]) / TILE_UNITS;
        sides[2][k] = (double)(points[2].at[k] - points[0].at[k]) / TILE_UNITS;
    }
}

static double volume_of(const triangle_soup *soup)
{
    double sixths = 0;
    for (size_t i = 0; i < soup->count; i += 3) {
        double sides[3][3], normal[3];
        sides_of(soup->items + i, sides);
        cross(sides[1], sides[2], normal);
        assert_true(dot(normal, normal) > 0);
        sixths += dot(sides[0], normal);
    }
    return sixths / 6;
}

/* Only faces that look toward the ray count. */
static double soup_hit(const triangle_soup *soup, const double from[3], const double direction[3])
{
    double nearest = INFINITY;
    for (size_t i = 0; i < soup->count; i += 3) {
        double sides[3][3], p[3], q[3];
        sides_of(soup->items + i, sides);
        double offset[3] = {from[0] - sides[0][0], from[1] - sides[0][1], from[2] - sides[0][2]};
        cross(direction, sides[2], p);
        cross(offset, sides[1], q);
        double facing = dot(sides[1], p), u = dot(offset, p), v = dot(direction, q);
        if (facing > 0 && u >= 0 && v >= 0 && u + v <= facing)
            nearest = fmin(nearest, dot(sides[2], q) / facing);
    }
    return nearest;
}

static uint64_t point_key(const struct tile_point *point)
{
    return hash_bytes(0, point, sizeof *point);
}

/* No corner lies within an edge of a triangle that has no corner there. Edges inside a polygon have nothing on them. */
static void assert_no_t_junction(const triangle_soup *soup)
{
    struct map corners = {0};
    VECTOR_EACH (point, soup)
        map_put_number(&corners, point_key(point), 1);
    struct map edges = {0};
    for (size_t i = 0; i < soup->count; i++)
        map_put_number(&edges,
                       hash_number(point_key(&soup->items[i]), point_key(&soup->items[i / 3 * 3 + (i + 1) % 3])), 1);
    for (size_t i = 0; i < soup->count; i++) {
        struct tile_point from = soup->items[i], to = soup->items[i / 3 * 3 + (i + 1) % 3];
        if (map_get_number(&edges, hash_number(point_key(&to), point_key(&from))))
            continue;
        int32_t length = 0;
        for (int k = 0; k < 3; k++)
            length = abs(to.at[k] - from.at[k]) > length ? abs(to.at[k] - from.at[k]) : length;
        for (int32_t along = 1; along < length; along++) {
            struct tile_point point;
            for (int k = 0; k < 3; k++)
                point.at[k] = from.at[k] + (to.at[k] - from.at[k]) * along / length;
            assert_false(map_get_number(&corners, point_key(&point)));
        }
    }
    map_free(&corners);
    map_free(&edges);
}

TEST(the_48_orientations_are_a_group_that_agrees_with_matrices)
{
    const struct tile_tables *tables = tile_tables();
    for (unsigned outer = 0; outer < TILE_ORIENTATIONS; outer++) {
        uint64_t reached = 0;
        for (unsigned inner = 0; inner < TILE_ORIENTATIONS; inner++) {
            int a[3][3], b[3][3], both[3][3];
            orientation_matrix(outer, a);
            orientation_matrix(inner, b);
            orientation_matrix(tables->compose[outer][inner], both);
            assert_int_equal(memcmp(a, b, sizeof a) == 0, outer == inner);
            for (int i = 0; i < 9; i++)
                assert_int_equal(both[i / 3][i % 3],
                                 a[i / 3][0] * b[0][i % 3] + a[i / 3][1] * b[1][i % 3] + a[i / 3][2] * b[2][i % 3]);
            reached |= (uint64_t)1 << tables->compose[outer][inner];
        }
        assert_int_equal(reached, ((uint64_t)1 << TILE_ORIENTATIONS) - 1);
        assert_int_equal(tables->compose[0][outer], outer);
    }
}

static void assert_rays_agree(const struct structure *structure, const struct tile_box *box, int rays, uint64_t *seed)
{
    solid_blocks solids = structure_solids(structure);
    triangle_soup live = structure_live(structure, 200);
    for (int i = 0; i < rays; i++) {
        double from[3], direction[3];
        for (int k = 0; k < 3; k++) {
            direction[k] = random_between(seed, 0.1, 1) * (random_below(seed, 2) ? 1 : -1);
            from[k] = random_between(seed, box->low[k], box->high[k]) - 100 * direction[k];
        }
        double expected = solids_hit(&solids, from, direction), found = soup_hit(&live, from, direction);
        assert_true(expected == found || fabs(expected - found) < 1e-9);
    }
    VECTOR_FREE(&live);
    VECTOR_FREE(&solids);
}

TEST(every_shape_faces_outward_in_every_orientation_mirrors_included)
{
    const double volumes[TILE_SHAPES] = {0, 1, 1 / 2.0, 1 / 6.0, 5 / 6.0, 1 / 2.0};
    uint64_t seed = 1;
    for (int i = TILE_ORIENTATIONS; i < TILE_SHAPES * TILE_ORIENTATIONS; i++) {
        struct structure structure = {0};
        struct tile_box box = one_at(-3, 5, 16);
        structure_fill(&structure, box, (wc_tile){(uint16_t)(i / TILE_ORIENTATIONS), i % TILE_ORIENTATIONS, 0});
        triangle_soup soup = structure_live(&structure, 65535);
        assert_true(fabs(volume_of(&soup) - volumes[i / TILE_ORIENTATIONS]) < 1e-12);
        assert_rays_agree(&structure, &box, 20, &seed);
        VECTOR_FREE(&soup);
        structure_free(&structure);
    }
}

TEST(random_structures_export_their_volume_and_are_hit_where_their_solids_are)
{
    const struct tile_box box = {{-2, 14, -2}, {2, 17, 1}};
    for (uint64_t round = 0; round < 12; round++) {
        uint64_t seed = round << 32;
        struct structure structure = {0};
        structure_randomise(&structure, box, round < 2 ? 16 : 1u << round % 4, 1, &seed);
        solid_blocks solids = structure_solids(&structure);
        double volume = 0;
        VECTOR_EACH (solid, &solids)
            volume += solid->volume;
        triangle_soup exported = structure_exported(&structure), live = structure_live(&structure, 65535);
        assert_true(fabs(volume_of(&exported) - volume) < 1e-9);
        assert_no_t_junction(&exported);
        assert_no_t_junction(&live);
        assert_rays_agree(&structure, &box, 100, &seed);
        VECTOR_FREE(&exported);
        VECTOR_FREE(&live);
        VECTOR_FREE(&solids);
        structure_free(&structure);
    }
}

TEST(a_surface_exported_in_pieces_has_its_volume_and_no_crack_between_them)
{
    const struct tile_box box = {{-3, 14, -2}, {2, 17, 1}};
    for (uint64_t round = 0; round < 6; round++) {
        uint64_t seed = round << 32;
        struct structure structure = {0};
        structure_randomise(&structure, box, 1u << round % 3, 1, &seed);
        structure_fill(&structure, (struct tile_box){{-20, 13, -3}, {20, 14, 3}}, (wc_tile){WC_TILE_CUBE, 0, 0});
        solid_blocks solids = structure_solids(&structure);
        double volume = 0;
        VECTOR_EACH (solid, &solids)
            volume += solid->volume;
        triangle_soup exported = structure_exported_by(&structure, (size_t)2 << round);
        assert_true(fabs(volume_of(&exported) - volume) < 1e-9);
        assert_no_t_junction(&exported);
        assert_true(count_and_free(exported) > count_and_free(structure_exported(&structure)));
        VECTOR_FREE(&solids);
        structure_free(&structure);
    }
}

TEST(a_solid_box_across_chunk_borders_exports_as_12_triangles_whatever_its_resolutions)
{
    struct structure structure = {0};
    structure_fill(&structure, (struct tile_box){{-7, -9, 3}, {25, 23, 35}}, cube);
    assert_int_equal(count_and_free(structure_exported(&structure)), 12);
    wc_tile blocks[CHUNK_TILES];
    for (size_t i = 0; i < CHUNK_TILES; i++)
        blocks[i] = cube;
    for (int32_t size = 2; size <= 16; size *= 2)
        structure_fill(&structure, one_at(size - 9, 22, 3),
                       (wc_tile){structure_define(&structure, size, blocks), 29, 0});
    assert_int_equal(count_and_free(structure_exported(&structure)), 12);
    structure_free(&structure);
}

TEST(a_ramp_of_wedges_and_cubes_exports_as_one_wedge)
{
    struct structure structure = {0};
    for (int32_t y = 0; y < 20; y++) {
        structure_fill(&structure, (struct tile_box){{0, y, 0}, {20, y + 1, 19 - y}}, cube);
        structure_fill(&structure, (struct tile_box){{0, y, 19 - y}, {20, y + 1, 20 - y}},
                       (wc_tile){.shape = WC_TILE_WEDGE});
    }
    assert_int_equal(count_and_free(structure_exported(&structure)), 8);
    structure_free(&structure);
}

/* Of the live triangles that lie in the plane x = 0 and look that way. */
static double area_facing(const struct structure *structure, double way)
{
    triangle_soup soup = structure_live(structure, 65535);
    double area = 0;
    for (size_t i = 0; i < soup.count; i += 3) {
        double sides[3][3], normal[3];
        sides_of(soup.items + i, sides);
        cross(sides[1], sides[2], normal);
        area += sides[0][0] == 0 && !normal[1] && !normal[2] ? fmax(way * normal[0], 0) / 2 : 0;
    }
    VECTOR_FREE(&soup);
    return area;
}

TEST(one_face_hides_64_and_64_hide_one_but_63_do_not)
{
    wc_tile fine[CHUNK_TILES];
    for (size_t i = 0; i < CHUNK_TILES; i++)
        fine[i] = cube;
    for (int is_holed = 0; is_holed < 2; is_holed++) {
        struct structure structure = {0};
        fine[0].shape = !is_holed;
        structure_fill(&structure, one_at(-1, 0, 0), (wc_tile){.shape = structure_define(&structure, 2, fine + 1)});
        structure_fill(&structure, one_at(0, 0, 0), (wc_tile){.shape = structure_define(&structure, 16, fine)});
        assert_true(area_facing(&structure, -1) == 0 && area_facing(&structure, 1) == is_holed / 4.0);
        structure_free(&structure);
    }
}

TEST(a_clear_material_hides_only_itself)
{
    struct structure structure = {.palette.is_clear = {[1] = true, [2] = true}};
    const struct {
        uint8_t left, right;
        double left_shows, right_shows;
    } pairs[] = {{0, 3, 0, 0}, {0, 1, 1, 0}, {1, 1, 0, 0}, {1, 2, 1, 1}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        structure_fill(&structure, one_at(-1, 0, 0), (wc_tile){WC_TILE_CUBE, 0, pairs[i].left});
        structure_fill(&structure, one_at(0, 0, 0), (wc_tile){WC_TILE_CUBE, 0, pairs[i].right});
        assert_true(area_facing(&structure, 1) == pairs[i].left_shows);
        assert_true(area_facing(&structure, -1) == pairs[i].right_shows);
    }
    structure_free(&structure);
}

/* From each part's hash to that of its mesh. Fails where one hash has had two meshes. */
static void note_parts(const struct structure *structure, struct map *meshes_by_hash)
{
    STRUCTURE_EACH (number, structure) {
        const struct tile_chunk *around[CHUNK_AROUND];
        octree_around(&structure->tree, number, around);
        struct tile_grid *grid = grid_new(around, &structure->palette);
        tile_parts parts = grid_parts(grid);
        uint64_t all = 1;
        VECTOR_EACH (part, &parts) {
            struct tile_meshes meshes = mesh_part(grid, part, 65535);
            uint64_t mesh =
                hash_bytes(0, meshes.vertices.items, meshes.vertices.count * sizeof(struct tile_vertex)) | 1;
            uint64_t known = map_get_number(meshes_by_hash, part->hash);
            assert_true(!known || known == mesh);
            map_put_number(meshes_by_hash, part->hash, mesh);
            all = hash_number(all, part->hash) | 1;
            tile_meshes_free(&meshes);
        }
        uint64_t known = map_get_number(meshes_by_hash, hash_around(around));
        assert_true(!known || known == all);
        map_put_number(meshes_by_hash, hash_around(around), all);
        VECTOR_FREE(&parts);
        free(grid);
    }
}

TEST(hashes_change_with_all_that_a_mesh_depends_on_and_not_with_a_far_tile)
{
    struct structure structure = {0};
    struct map meshes_by_hash = {0};
    uint64_t seed = 7;
    structure_randomise(&structure, (struct tile_box){{-2, -2, -2}, {2, 2, 2}}, 4, 2, &seed);
    for (int i = 0; i < 150; i++) {
        structure_randomise(&structure,
                            one_at((int32_t)random_below(&seed, 4) - 2, (int32_t)random_below(&seed, 4) - 2,
                                   (int32_t)random_below(&seed, 4) - 2),
                            1, 2, &seed);
        note_parts(&structure, &meshes_by_hash);
    }
    size_t known = meshes_by_hash.count;
    structure_fill(&structure, one_at(8, 8, 8), cube);
    note_parts(&structure, &meshes_by_hash);
    assert_int_equal(meshes_by_hash.count, known + 2);
    map_free(&meshes_by_hash);
    structure_free(&structure);
}

static uint16_t define_intricate(struct structure *structure, unsigned shapes, uint64_t *seed)
{
    wc_tile blocks[CHUNK_TILES];
    for (size_t i = 0; i < CHUNK_TILES; i++)
        blocks[i] = (wc_tile){(uint16_t)random_below(seed, shapes), (uint8_t)random_below(seed, 48), 0};
    return structure_define(structure, CHUNK_SIDE, blocks);
}

TEST(an_intricate_composite_keeps_its_core_whatever_is_put_beside_it_and_shows_no_crack)
{
    const struct tile_box box = {{15, 0, 0}, {17, 2, 1}};
    struct structure structure = {0};
    struct map meshes_by_hash = {0}, cores = {0};
    uint64_t seed = 5;
    structure_fill(&structure, one_at(15, 0, 0), (wc_tile){define_intricate(&structure, 2, &seed), 31, 0});
    const wc_tile others[] = {{0}, {WC_TILE_SLAB, 9, 0}, {define_intricate(&structure, TILE_SHAPES, &seed), 7, 0}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        structure_fill(&structure, one_at(16, 0, 0), others[i]);
        structure_fill(&structure, one_at(16, 1, 0), others[i % 2]);
        note_parts(&structure, &meshes_by_hash);
        const struct tile_chunk *around[CHUNK_AROUND];
        octree_around(&structure.tree, chunk_number_of((const int32_t[]){0, 0, 0}), around);
        struct tile_grid *grid = grid_new(around, &structure.palette);
        tile_parts parts = grid_parts(grid);
        assert_int_equal(parts.count, 2);
        map_put_number(&cores, parts.items[parts.items[1].portion == PORTION_CORE].hash, 1);
        triangle_soup live = structure_live(&structure, 65535);
        assert_no_t_junction(&live);
        VECTOR_FREE(&live);
        VECTOR_FREE(&parts);
        free(grid);
    }
    assert_int_equal(cores.count, 1);
    assert_rays_agree(&structure, &box, 100, &seed);
    map_free(&cores);
    map_free(&meshes_by_hash);
    structure_free(&structure);
}

TEST(a_polygon_with_more_points_than_the_vertex_limit_is_shared_out_whole)
{
    struct structure structure = {0};
    structure_fill(&structure, whole_chunk, cube);
    for (uint32_t limit = 3; limit < 70; limit += 11) {
        triangle_soup soup = structure_live(&structure, limit);
        assert_true(fabs(volume_of(&soup) - CHUNK_TILES) < 1e-9);
        assert_int_equal(count_and_free(soup), 6 * (4 * CHUNK_SIDE - 2));
    }
    structure_free(&structure);
}

TEST(a_chunk_takes_at_most_six_bytes_a_tile_and_refuses_damage)
{
    struct structure structure = {0};
    uint64_t seed = 3;
    structure_randomise(&structure, (struct tile_box){{0, 0, 0}, {16, 2, 16}}, 1, 256, &seed);
    uint64_t number = chunk_number_of((const int32_t[]){0, 0, 0});
    const struct tile_chunk *chunk = octree_chunk(&structure.tree, number);
    size_t length = chunk->run_count * sizeof *chunk->runs;
    assert_true(length <= 6 * (size_t)chunk->tile_count);
    struct error error;
    struct tile_chunk *loaded = chunk_load(chunk->runs, length, &error);
    assert_memory_equal(loaded->hashes, chunk->hashes, sizeof chunk->hashes);
    free(loaded);
    const struct tile_run bad[][2] = {{{5, cube}, {5, cube}},
                                      {{0, cube}, {15 | 1 << 12, cube}},
                                      {{0, cube}, {1, {TILE_SHAPES, 0, 0}}},
                                      {{0, cube}, {1, {WC_TILE_CUBE, 48, 0}}}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_null(chunk_load(bad[i], sizeof bad[i], &error));
    assert_null(chunk_load(chunk->runs, length - 1, &error));
    structure_free(&structure);
}

/* Four chunks along each axis, around the origin. */
static const struct tile_box yard = {{-32, -32, -32}, {32, 32, 32}};

static struct tile_box random_box(uint64_t *seed)
{
    struct tile_box box;
    for (int k = 0; k < 3; k++) {
        box.low[k] = yard.low[k] + (int32_t)random_below(seed, 64);
        box.high[k] = box.low[k] + 1 + (int32_t)random_below(seed, (uint64_t)(yard.high[k] - box.low[k]));
    }
    return box;
}

static void assert_lists_its_chunks(const struct octree *tree, const struct tile_box *box, size_t page)
{
    chunk_numbers expected = {0};
    for (int32_t n = 0; n < 64; n++) {
        const int32_t place[3] = {n / 16 - 2, n / 4 % 4 - 2, n % 4 - 2};
        const struct tile_chunk *chunk = octree_chunk(tree, chunk_number_of(place));
        struct tile_box met = chunk ? tile_box_overlap(tile_box_moved(chunk->used, place, CHUNK_SIDE), box) : *box;
        if (chunk && tile_box_volume(&met))
            VECTOR_PUSH(&expected, chunk_number_of(place));
    }
    for (size_t done = 0; done <= expected.count; done += page) {
        chunk_numbers found = octree_list(tree, box, done ? expected.items[done - 1] : 0, page);
        assert_int_equal(found.count, min_u64(page, expected.count - done));
        for (size_t i = 0; i < found.count; i++)
            assert_int_equal(found.items[i], expected.items[done + i]);
        VECTOR_FREE(&found);
    }
    VECTOR_FREE(&expected);
}

static void assert_cursor_finds_neighbours(const struct octree *tree, uint64_t *seed)
{
    struct octree_cursor cursor;
    octree_cursor_start(&cursor, tree);
    for (int round = 0; round < 20; round++) {
        int32_t place[3];
        for (int k = 0; k < 3; k++)
            place[k] = (int32_t)random_below(seed, 6) - 3;
        const int32_t even[3] = {2 * place[0], 2 * place[1], 2 * place[2]};
        if (round % 3 == 0)
            octree_cursor_nodes(&cursor, (struct octree_place){chunk_number_of(even), 1});
        const struct octree_node *const *nodes =
            octree_cursor_nodes(&cursor, (struct octree_place){chunk_number_of(place), 0});
        for (int i = 0; i < CHUNK_AROUND; i++) {
            const int32_t beside[3] = {place[0] + i % 3 - 1, place[1] + i / 3 % 3 - 1, place[2] + i / 9 - 1};
            assert_ptr_equal(nodes[i] ? nodes[i]->chunk : NULL, octree_chunk(tree, chunk_number_of(beside)));
        }
    }
}

TEST(an_octree_holds_what_an_array_does_and_a_copy_keeps_what_it_had)
{
    size_t bytes = tile_box_volume(&yard) * sizeof(wc_tile);
    wc_tile *array = memory_new(1, bytes), *read = memory_new(1, bytes);
    struct structure structure = {0};
    uint64_t seed = 11;
    for (int round = 0; round < 12; round++) {
        struct tile_box box = random_box(&seed), asked = random_box(&seed);
        wc_tile tile = tile_plain((wc_tile){(uint16_t)random_below(&seed, 3), 0, (uint8_t)random_below(&seed, 2)});
        struct octree before = octree_copy(&structure.tree);
        structure_fill(&structure, box, tile);
        octree_read(&before, &yard, memset(read, 0, bytes));
        assert_memory_equal(read, array, bytes);
        octree_free(&before);
        TILE_BOX_EACH (at, &box)
            array[tile_box_index(&yard, at[0], at[1], at[2])] = tile;
        assert_lists_its_chunks(&structure.tree, &asked, 1 + random_below(&seed, 5));
        assert_cursor_finds_neighbours(&structure.tree, &seed);
    }
    structure_fill(&structure, yard, (wc_tile){0});
    assert_null(structure.tree.root);
    free(array);
    free(read);
}

static void count_nodes(const struct octree_node *node, struct map *seen)
{
    if (!node || map_get_number(seen, (uintptr_t)node))
        return;
    map_put_number(seen, (uintptr_t)node, 1);
    for (int i = 0; i < 8; i++)
        count_nodes(node->children[i], seen);
}

TEST(a_fill_is_stored_as_one_node_a_level_and_only_its_inside_is_buried)
{
    const struct tile_box box = {{0, 0, 0}, {128, 128, 128}};
    struct structure structure = {0};
    struct map seen = {0};
    structure_fill(&structure, box, (wc_tile){WC_TILE_CUBE, 0, 7});
    count_nodes(structure.tree.root, &seen);
    assert_int_equal(seen.count, OCTREE_ROOT_LEVEL + 1);
    assert_in_range(structure.tree.root->bytes, seen.count * sizeof(struct octree_node), 8 * KIB);
    uint8_t material;
    assert_true(octree_is_solid_box(structure.tree.root, &structure.palette, &material));
    assert_int_equal(material, 7);
    assert_memory_equal(&structure.tree.root->used, &box, sizeof box);

    /* A pane of glass shows the faces round it, so its chunk and the six beside that come to light. */
    structure.palette.is_clear[15] = true;
    for (size_t expected = 216; expected >= 209; expected -= 7) {
        struct octree_cursor cursor;
        size_t buried = 0;
        octree_cursor_start(&cursor, &structure.tree);
        STRUCTURE_EACH (number, &structure)
            buried +=
                octree_is_buried(octree_cursor_nodes(&cursor, (struct octree_place){number, 0}), &structure.palette);
        assert_int_equal(buried, expected);
        structure_fill(&structure, one_at(64, 64, 64), (wc_tile){WC_TILE_CUBE, 0, 15});
    }
    assert_false(octree_is_solid_box(structure.tree.root, &structure.palette, &material));
    map_free(&seen);
    structure_free(&structure);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_48_orientations_are_a_group_that_agrees_with_matrices),
        cmocka_unit_test(every_shape_faces_outward_in_every_orientation_mirrors_included),
        cmocka_unit_test(random_structures_export_their_volume_and_are_hit_where_their_solids_are),
        cmocka_unit_test(a_surface_exported_in_pieces_has_its_volume_and_no_crack_between_them),
        cmocka_unit_test(a_solid_box_across_chunk_borders_exports_as_12_triangles_whatever_its_resolutions),
        cmocka_unit_test(a_ramp_of_wedges_and_cubes_exports_as_one_wedge),
        cmocka_unit_test(one_face_hides_64_and_64_hide_one_but_63_do_not),
        cmocka_unit_test(a_clear_material_hides_only_itself),
        cmocka_unit_test(hashes_change_with_all_that_a_mesh_depends_on_and_not_with_a_far_tile),
        cmocka_unit_test(an_intricate_composite_keeps_its_core_whatever_is_put_beside_it_and_shows_no_crack),
        cmocka_unit_test(a_polygon_with_more_points_than_the_vertex_limit_is_shared_out_whole),
        cmocka_unit_test(a_chunk_takes_at_most_six_bytes_a_tile_and_refuses_damage),
        cmocka_unit_test(an_octree_holds_what_an_array_does_and_a_copy_keeps_what_it_had),
        cmocka_unit_test(a_fill_is_stored_as_one_node_a_level_and_only_its_inside_is_buried),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
