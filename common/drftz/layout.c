#include "drftz/layout.h"

#include "base/hash.h"
#include "drft/hierarchy.h"
#include "drft/material_names.h"
#include "drft/mesh.h"
#include "drft/placed_collision.h"

enum {
    HIERARCHY_HEAD_BYTES = 8
};

/* Steps through a chunk. */
struct chunk_walk {
    drftz_runs *runs;
    const uint8_t *bytes;
    uint32_t at, length;
    uint8_t lane;
};

static uint32_t offset_of(const struct chunk_walk *walk, const void *pointer)
{
    return (uint32_t)((const uint8_t *)pointer - walk->bytes);
}

static void add_run(struct chunk_walk *walk, struct drftz_run run)
{
    run.lane = walk->lane;
    walk->at += run.rows * drftz_row_bytes(run);
    if (run.rows)
        VECTOR_PUSH(walk->runs, run);
}

static void add_bytes_to(struct chunk_walk *walk, uint32_t end)
{
    assert(walk->at <= end && end <= walk->length);
    add_run(walk, (struct drftz_run){.rows = end - walk->at, .word_bytes = 1, .columns = 1});
}

static void add_records(struct chunk_walk *walk, uint32_t offset, uint32_t rows, uint32_t word_bytes, size_t columns)
{
    add_bytes_to(walk, offset);
    add_run(walk, (struct drftz_run){.rows = rows, .word_bytes = (uint8_t)word_bytes, .columns = (uint8_t)columns});
}

/* Records of 32-bit words, the first of which is the ordinal of a mesh or, in WCPC, of a shape. */
static void add_named_records(struct chunk_walk *walk, const void *first, uint32_t rows, size_t row_bytes)
{
    add_bytes_to(walk, offset_of(walk, first));
    add_run(walk, (struct drftz_run){
                      .rows = rows, .word_bytes = 4, .columns = (uint8_t)(row_bytes / 4), .has_ordinals = true});
}

static void lay_out_mesh(struct chunk_walk *walk, uint32_t code)
{
    struct drft_mesh mesh;
    struct error ignored;
    if (!drft_mesh_read(&mesh, &(struct drft_chunk){.code = code, .length = walk->length}, walk->bytes, &ignored))
        return;
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++) {
        const struct drft_array *array = &mesh.arrays[attribute];
        if (mesh.attributes >> attribute & 1 && array->encoding != DRFT_CONSTANT)
            add_records(walk, array->offset, mesh.vertex_count, array->encoding == DRFT_RAW ? 4 : 2,
                        array->encoding >= DRFT_OCTAHEDRAL ? 2 : attribute_widths[attribute]);
    }
    add_records(walk, mesh.indices_offset, mesh.index_count, mesh.index_bytes, 1);
}

static void lay_out_assembly(struct chunk_walk *walk)
{
    struct assembly assembly;
    struct error ignored;
    if (drft_assembly_read(&assembly, walk->bytes, walk->length, &ignored))
        add_named_records(walk, assembly.copies, assembly.copy_count, sizeof(wc_copy));
}

static void add_triangles(struct chunk_walk *walk, struct drft_triangles triangles)
{
    if (!triangles.positions)
        return;
    add_records(walk, offset_of(walk, triangles.positions), triangles.vertex_count, 4, 3);
    add_records(walk, offset_of(walk, triangles.indices), triangles.index_count, 4, 1);
}

static void lay_out_shape(struct chunk_walk *walk)
{
    struct drft_triangles shape;
    struct error ignored;
    if (drft_shape_read(&shape, walk->bytes, walk->length, &ignored))
        add_triangles(walk, shape);
}

static void lay_out_placed_collision(struct chunk_walk *walk)
{
    struct drft_placed_collision collision;
    struct error ignored;
    if (!drft_placed_collision_read(&collision, walk->bytes, walk->length, UINT32_MAX, &ignored) ||
        !collision.is_usable)
        return;
    add_named_records(walk, collision.placements, collision.placement_count, sizeof *collision.placements);
    add_triangles(walk, collision.unplaced);
}

static void lay_out_groups(struct chunk_walk *walk, struct drft_groups groups)
{
    const struct drft_group *group = groups.first;
    for (uint32_t i = 0; i < groups.count; i++, group = drft_group_next(group)) {
        add_named_records(walk, group, 1, sizeof group->mesh);
        add_records(walk, offset_of(walk, group->matrices), group->matrix_count, 4, 16);
    }
}

/* Each stage is laid out if it can be read, so that an error in a late one is found when the daemon gets there, just as
 * in a plain file. */
static void lay_out_region(struct chunk_walk *walk)
{
    struct drft_region region;
    struct error ignored;
    walk->lane = DRFTZ_RESIDENT;
    if (drft_region_read(&region, DRFT_STAGE_HEAD, walk->bytes, walk->length, walk->length, &ignored) != DRFT_DONE)
        return;
    const struct drft_level *level = region.levels;
    for (uint32_t i = 0; i < region.level_count; i++, level = drft_level_next(level))
        add_named_records(walk, level->meshes, level->mesh_count, sizeof *level->meshes);

    walk->lane = DRFTZ_FAR;
    if (drft_region_read(&region, DRFT_STAGE_PROPS, walk->bytes, walk->length, walk->length, &ignored) != DRFT_DONE)
        return;
    lay_out_groups(walk, region.props);
    add_records(walk, offset_of(walk, region.occluders), region.occluder_count, 4, 6);

    walk->lane = DRFTZ_NEAR;
    if (drft_region_read(&region, DRFT_STAGE_COLLISION, walk->bytes, walk->length, walk->length, &ignored) != DRFT_DONE)
        return;
    add_triangles(walk, region.collision);
}

/* Its size and name are resident, so that an image is found and priced without a request. */
static void lay_out_image(struct chunk_walk *walk)
{
    struct drft_texture texture;
    struct error ignored;
    if (!drft_texture_read(&texture, walk->bytes, walk->length, &ignored))
        return;
    walk->lane = DRFTZ_RESIDENT;
    add_bytes_to(walk, DRFT_TEXTURE_HEAD_BYTES);
    walk->lane = DRFTZ_NEAR;
    if (texture.tail_bytes && texture.tail_bytes <= KIB) {
        add_bytes_to(walk, texture.tail_offset);
        walk->lane = DRFTZ_RESIDENT;
    }
}

static void lay_out_image_index(struct chunk_walk *walk)
{
    uint32_t head[3]; /* the version, and the numbers of levels and meshes */
    if (walk->length < sizeof head)
        return;
    memcpy(head, walk->bytes, sizeof head);
    if (head[1] <= (walk->length - sizeof head) / sizeof(struct drft_stored_image_level))
        add_records(walk, sizeof head, head[1], 4, sizeof(struct drft_stored_image_level) / 4);
}

static void lay_out_material_names(struct chunk_walk *walk)
{
    struct drft_material_names names;
    struct error ignored;
    if (!drft_material_names_read(&names, walk->bytes, walk->length, &ignored))
        return;
    if (names.runs) {
        add_records(walk, offset_of(walk, names.runs), names.run_count, 4, sizeof *names.runs / 4);
        add_named_records(walk, names.meshes, names.mesh_count, sizeof *names.meshes);
    }
    drft_material_names_free(&names);
}

void drftz_layout(uint32_t code, const void *bytes, uint32_t length, drftz_runs *runs)
{
    struct chunk_walk walk = {.runs = runs, .bytes = bytes, .length = length, .lane = DRFTZ_NEAR};
    struct drft_groups groups;
    struct error ignored;
    switch (code) {
    case DRFT_HEAD:
    case DRFT_MATL:
    case DRFT_COLL:
        walk.lane = DRFTZ_RESIDENT;
        break;
    case DRFT_WCIX:
        walk.lane = DRFTZ_RESIDENT;
        lay_out_image_index(&walk);
        break;
    case DRFT_KITS:
        walk.lane = DRFTZ_RESIDENT;
        add_records(&walk, 0, length / 4, 4, 1);
        break;
    case DRFT_INST:
        walk.lane = DRFTZ_RESIDENT;
        if (drft_instances_read(&groups, bytes, length, &ignored))
            lay_out_groups(&walk, groups);
        break;
    case DRFT_WCHI:
        walk.lane = DRFTZ_RESIDENT;
        if (length >= HIERARCHY_HEAD_BYTES)
            add_records(&walk, HIERARCHY_HEAD_BYTES, (length - HIERARCHY_HEAD_BYTES) / sizeof(struct drft_node), 4,
                        sizeof(struct drft_node) / 4);
        break;
    case DRFT_WCCS:
        lay_out_shape(&walk);
        break;
    case DRFT_WCPC:
        lay_out_placed_collision(&walk);
        break;
    case DRFT_LODM:
    case DRFT_WCPX:
        walk.lane = DRFTZ_FAR;
        lay_out_mesh(&walk, code == DRFT_WCPX ? DRFT_MSHQ : code);
        break;
    case DRFT_MESH:
    case DRFT_MSHQ:
        lay_out_mesh(&walk, code);
        break;
    case DRFT_MSHC:
        lay_out_assembly(&walk);
        break;
    case DRFT_REGN:
        lay_out_region(&walk);
        break;
    case DRFT_TEXS:
    case DRFT_WCIL:
        lay_out_image(&walk);
        break;
    case DRFT_WCRM:
    case DRFT_WCFM:
        lay_out_material_names(&walk);
        break;
    case DRFTZ_CHUNK:
        walk.lane = DRFTZ_UNUSED;
        break;
    default:
        break;
    }
    add_bytes_to(&walk, length);
}

void drftz_find_references(const void *bytes, const struct drftz_run *runs, size_t run_count, drftz_words *ordinals,
                           struct map *places)
{
    const uint8_t *at = bytes;
    map_free(places);
    for (const struct drftz_run *run = runs; run_count--; at += (size_t)run->rows * drftz_row_bytes(*run), run++) {
        /* A region's levels are in its head, which is resident and so needs no references. */
        for (size_t i = 0; run->has_ordinals && run->lane != DRFTZ_RESIDENT && i < run->rows; i++) {
            uint32_t ordinal;
            memcpy(&ordinal, at + i * drftz_row_bytes(*run), sizeof ordinal);
            if (map_get_number(places, ordinal))
                continue;
            map_put_number(places, ordinal, places->count + 1);
            VECTOR_PUSH(ordinals, ordinal);
        }
    }
}

/* Each ordinal counts as the place of its first mention. */
static uint64_t hash_named_records(uint64_t hash, const uint8_t *bytes, struct drftz_run run, struct map *places)
{
    size_t row_bytes = drftz_row_bytes(run);
    for (uint32_t i = 0; i < run.rows; i++, bytes += row_bytes) {
        uint32_t ordinal;
        memcpy(&ordinal, bytes, sizeof ordinal);
        if (!map_get_number(places, ordinal))
            map_put_number(places, ordinal, places->count + 1);
        hash = hash_bytes(hash_number(hash, map_get_number(places, ordinal)), bytes + sizeof ordinal,
                          row_bytes - sizeof ordinal);
    }
    return hash;
}

uint64_t drftz_content_hash(uint32_t code, const void *bytes, uint32_t length)
{
    /* The index cannot hold a hash of itself. */
    if (code == DRFTZ_CHUNK)
        return code;
    drftz_runs runs = {0};
    struct map places = {0};
    drftz_layout(code, bytes, length, &runs);
    uint64_t hash = code;
    const uint8_t *unhashed = bytes, *at = bytes;
    VECTOR_EACH (run, &runs) {
        if (run->has_ordinals)
            hash = hash_named_records(hash_bytes(hash, unhashed, (size_t)(at - unhashed)), at, *run, &places);
        at += (size_t)run->rows * drftz_row_bytes(*run);
        unhashed = run->has_ordinals ? at : unhashed;
    }
    hash = hash_bytes(hash, unhashed, (size_t)(at - unhashed));
    VECTOR_FREE(&runs);
    map_free(&places);
    return hash;
}
