/* The source of a land's drawn chunks: a tree of levels under each root. */
#include "providers/land/source.h"

#define LARGEST_PATTERN_SCALE 1.7f

enum {
    /* For the instances of a chunk in a wood, and the materials. */
    INSTANCES_BYTES = 48 << 10,
};

/* About a seventh of each level's spacing. At the default tolerance, a chunk then divides within 1.2 to 1.5 times its
 * own width, which keeps level 0 for nearly 200 m and the whole view under 300 chunks. */
static const float errors_m[CHUNK_TOP_LEVEL + 1] = {0, 0.31f, 0.52f, 1, 2, 4.4f, 9.5f, 19};

static struct cell cell_of_level(unsigned level)
{
    return (struct cell){.errors_m = &errors_m[level],
                         .reach_m = LAND_HORIZON_M,
                         .kind = WC_CELL_TERRAIN,
                         .level_count = 1,
                         .flags = level > 0 ? CELL_DIVIDES : 0,
                         .slot = level};
}

static void walk(struct source *source, enum layer layer, struct visitor *visitor)
{
    if (layer == LAYER_DRAWING)
        land_source_walk(land_source_of(source), cell_of_level(CHUNK_TOP_LEVEL), visitor);
}

static size_t children(struct source *source, const struct cell *cell, struct cell cells[CELL_MAX_CHILDREN])
{
    struct land_key parent = land_key_of_cell(cell, 0, 0);
    unsigned level = cell->slot - 1;
    for (int k = 0; k < 4; k++)
        cells[k] = land_source_cell(land_source_of(source), cell_of_level(level), 2 * parent.i + k % 2,
                                    2 * parent.j + k / 2, CHUNK_QUADS << level);
    return 4;
}

/* A finest chunk on a root's border has a skirt that meets the next root, whose vertices are two chunks apart. */
static uint64_t far_vertices_hash(const struct save_state *state, const struct rect *rect)
{
    uint64_t hash = 0;
    for (int side = 0; side < CHUNK_SIDES; side++) {
        int along = side % 2;
        double place[2];
        place[1 - along] = (side < 2 ? rect->min : rect->max)[1 - along];
        place[along] = (int64_t)rect->min[along] % (2 * (int64_t)CHUNK_QUADS) ? rect->min[along] - CHUNK_QUADS
                                                                              : rect->max[along] + CHUNK_QUADS;
        if ((int64_t)place[1 - along] % ROOT_M == 0)
            hash += save_state_ground_hash(state, (struct rect){{place[0], place[1]}, {place[0], place[1]}});
    }
    return hash;
}

static struct block_edits edits_of(const struct land_source *source, struct land_key key, struct rect square)
{
    const struct save_state *state = editor_state(source->generated.editor);
    /* A vertex's normal comes from the next metre on. */
    return (struct block_edits){.land_hash = save_state_ground_hash(state, rect_widened(square, 1)) +
                                             save_state_things_hash(state, GRID_SHELTERS, GRID_SHELTERS, square) +
                                             save_state_things_hash(state, GRID_TREES, GRID_TUFTS, square) +
                                             (key.level == 0 ? far_vertices_hash(state, &square) : 0)};
}

static struct block_key level_key(struct source *source, UNUSED enum layer layer, const struct cell *cell,
                                  UNUSED unsigned level, const struct form *form)
{
    uint32_t attributes = attributes_in_format(
        form->attributes & (land_source_of(source)->models.attributes | GROUND_ATTRIBUTES), form->geometry_format);
    return land_key_stamped(land_source_of(source), land_key_of_cell(cell, cell->slot, attributes));
}

static struct estimate estimate(struct source *source, struct block_key written)
{
    struct land_key key = land_key_read(written);
    if (key.is_models)
        return (struct estimate){models_bytes(&land_source_of(source)->models, key.attributes), 0};
    uint64_t bytes =
        mesh_block_bytes(CHUNK_VERTICES + CHUNK_SIDES * CHUNK_POINTS, 6 * CHUNK_QUADS * (CHUNK_QUADS + CHUNK_SIDES),
                         key.attributes & (GROUND_ATTRIBUTES | MESH_COMPACT));
    return (struct estimate){bytes + INSTANCES_BYTES, sizeof(struct chunk)};
}

static uint64_t least_bytes(UNUSED struct source *source, struct block_key written)
{
    struct land_key key = land_key_read(written);
    /* A compact mesh that is all of one colour has no array for it. */
    uint32_t sure =
        key.attributes & MESH_COMPACT ? (GROUND_ATTRIBUTES & ~(1u << WC_COLORS)) | MESH_COMPACT : GROUND_ATTRIBUTES;
    return key.is_models ? 0 : mesh_block_bytes(CHUNK_VERTICES, 6 * CHUNK_QUADS * CHUNK_QUADS, key.attributes & sure);
}

static void add_compact(struct land_task *task, struct mesh_arrays mesh, struct ground_range range,
                        const struct named_material *material)
{
    struct rect rect = chunk_rect(task->chunk->place);
    mesh.indices += range.first_index;
    mesh.index_count = range.index_count;
    compact_add(&task->generated.compact, &(struct compact_input){mesh, .wanted = task->key.attributes,
                                                                  .material = {material->values, material->name},
                                                                  .pattern.origin = {rect.min[0], 0, rect.min[1]}});
}

static uint64_t plan_compact(struct land_task *task)
{
    const struct library *library = task->source->terrain->library;
    const struct chunk *chunk = task->chunk;
    struct ground_range ranges[TEXTURES_IN_SET];
    struct mesh_arrays mesh = mesh_arrays_new(chunk->vertex_count, chunk->index_count, GROUND_ATTRIBUTES);
    chunk_ground_mesh(chunk, &task->land, library, &mesh, ranges, (float[6]){0});
    for (int n = 0; n < TEXTURES_IN_SET; n++)
        add_compact(task, mesh, ranges[n], &library->ground_textures[chunk->ground_textures[n]]);
    mesh_arrays_free(&mesh);
    if (chunk->water_index_count) {
        mesh = mesh_arrays_new(chunk->water_vertex_count, chunk->water_index_count, GROUND_ATTRIBUTES);
        chunk_water_mesh(chunk, &task->land, &mesh, (float[6]){0});
        add_compact(task, mesh, (struct ground_range){0, mesh.index_count}, &library->water);
        mesh_arrays_free(&mesh);
    }
    return task->generated.compact.bytes;
}

static uint64_t float_bytes(const struct land_task *task)
{
    const struct library *library = task->source->terrain->library;
    const struct chunk *chunk = task->chunk;
    uint32_t attributes = task->key.attributes & GROUND_ATTRIBUTES;
    uint64_t bytes = mesh_block_bytes(chunk->vertex_count, chunk->index_count, attributes);
    for (int n = 0; n < TEXTURES_IN_SET; n++)
        bytes += material_block_bytes(library->ground_textures[chunk->ground_textures[n]].name);
    if (chunk->water_index_count)
        bytes += mesh_block_bytes(chunk->water_vertex_count, chunk->water_index_count, attributes) +
                 material_block_bytes(library->water.name);
    return bytes;
}

static bool plan(struct task *planned, struct plan *plan, UNUSED struct error *error)
{
    struct land_task *task = land_task_of(planned);
    const struct terrain *terrain = task->source->terrain;
    if (task->key.is_models) {
        models_plan(&task->source->models, task->key.attributes, &task->generated.compact, plan);
        return true;
    }
    task->chunk =
        chunk_survey(&task->land, terrain->library, (struct chunk_place){task->key.i, task->key.j, task->key.level});
    plan->bytes = task->key.attributes & MESH_COMPACT ? plan_compact(task) : float_bytes(task);
    land_task_plan_batches(task, &task->chunk->batches, plan);
    return true;
}

/* Starts a mesh at `*offset`, which moves on, and a draw of all of it. */
static struct mesh_arrays start_mesh(const struct land_task *task, uint32_t vertex_count, uint32_t index_count,
                                     struct fill *fill, uint64_t *offset, wc_draw *draw)
{
    uint32_t attributes = task->key.attributes & GROUND_ATTRIBUTES;
    struct rect rect = chunk_rect(task->chunk->place);
    *draw = (wc_draw){.mesh_id = hash_number(task->id, *offset) | 1,
                      .origin = {rect.min[0], 0, rect.min[1]},
                      .index_count = index_count,
                      .vertex_count = vertex_count,
                      .mesh = fill->ref + *offset};
    void *at = (char *)fill->bytes + *offset;
    *offset += mesh_block_bytes(vertex_count, index_count, attributes);
    return mesh_block_start(at, vertex_count, index_count, attributes);
}

static void add_draw(const struct named_material *material, struct fill *fill, uint64_t *offset, wc_draw draw)
{
    named_material_write(material, fill, offset, &draw);
    draw.id = draw_id(&draw);
    if (draw.index_count)
        VECTOR_PUSH(&fill->contents->draws, draw);
}

/* Returns the bytes that it has written. */
static uint64_t fill_floats(const struct land_task *task, struct fill *fill)
{
    const struct terrain *terrain = task->source->terrain;
    const struct chunk *chunk = task->chunk;
    uint64_t offset = 0;
    wc_draw draw;
    struct ground_range ranges[TEXTURES_IN_SET];
    struct mesh_arrays mesh = start_mesh(task, chunk->vertex_count, chunk->index_count, fill, &offset, &draw);
    chunk_ground_mesh(chunk, &task->land, terrain->library, &mesh, ranges, draw.bounds);
    for (int n = 0; n < TEXTURES_IN_SET; n++) {
        draw.first_index = ranges[n].first_index;
        draw.index_count = ranges[n].index_count;
        add_draw(&terrain->library->ground_textures[chunk->ground_textures[n]], fill, &offset, draw);
    }
    if (chunk->water_index_count) {
        mesh = start_mesh(task, chunk->water_vertex_count, chunk->water_index_count, fill, &offset, &draw);
        chunk_water_mesh(chunk, &task->land, &mesh, draw.bounds);
        add_draw(&terrain->library->water, fill, &offset, draw);
    }
    return offset;
}

static bool fill(struct task *filled, struct fill *fill, UNUSED struct error *error)
{
    const struct land_task *task = land_task_of(filled);
    const struct compact_meshes *compact = &task->generated.compact;
    if (task->key.is_models) {
        models_fill(&task->source->models, task->key.attributes, compact, fill);
        return true;
    }
    fill_compact_meshes(fill, compact);
    uint64_t offset = task->key.attributes & MESH_COMPACT ? compact->bytes : fill_floats(task, fill);
    struct rect rect = chunk_rect(task->chunk->place);
    batches_fill(&task->source->models, &task->chunk->batches, &rect, offset, fill);
    return true;
}

struct land_source land_chunks(struct terrain *terrain)
{
    static const struct source_ops ops = {
        .walk = walk,
        .children = children,
        .level_key = level_key,
        .estimate = estimate,
        .least_bytes = least_bytes,
        .plan = plan,
        .fill = fill,
        LAND_SOURCE_OPS,
    };
    struct land_source source = {
        .generated.source = {.ops = &ops, .identity = terrain->chunks_id},
        .terrain = terrain,
        .edits_of = edits_of,
        .absence = terrain->library->props_absence,
        .models = model_set_of(terrain->library, terrain->library->prop_parts, terrain->settings->hollows),
        .divides = true,
        .side_m = ROOT_M,
    };
    source.overhang.upward_m = source.models.top_m * LARGEST_PATTERN_SCALE;
    return source;
}
