#include "providers/file/source.h"

#include "base/hash.h"
#include "private/markers.h"
#include "providers/file/cell_ids.h"
#include "providers/file/hierarchy.h"
#include "providers/file/ids.h"
#include "providers/file/pages.h"
#include "providers/file/placed_shapes.h"
#include "providers/file/reads_left.h"
#include "providers/file/succession.h"
#include "providers/file/task.h"
#include "providers/file/texture_index.h"

static struct drft_file *file_of(struct source *source)
{
    return CONTAINER_OF(source, struct drft_file, source);
}

/* ---- Cells ---- */

static void visit_drawn(void *context, struct visitor *visitor, const struct boxed *leaf)
{
    struct cell cell = hierarchy_cell(context, leaf->item);
    visitor->visit(visitor, &cell);
}

static void visit_region_collision(void *context, struct visitor *visitor, const struct boxed *leaf)
{
    const struct drft_region_head *head = &((const struct drft_file *)context)->catalog.regions[leaf->item];
    visitor->visit(
        visitor,
        &(struct cell){
            .number = head->id, .box = leaf->box, .kind = WC_CELL_REGION, .level_count = 1, .slot = leaf->item});
}

static void visit_model(struct drft_file *file, enum layer layer, struct visitor *visitor)
{
    bool has_meshes = file->loose_meshes.count || file->catalog.instances.count;
    bool exists = layer == LAYER_DRAWING ? has_meshes || file->table.lights
                                         : file->table.hulls || (has_meshes && file->visible_collision);
    uint32_t outlines = layer == LAYER_DRAWING ? drft_outline_count(file) : 0;
    if (!exists || file->source.is_partial)
        return;
    struct cell cell = {.box = file->model_box,
                        .kind = WC_CELL_MODEL,
                        .level_count = (uint8_t)(1 + outlines),
                        .flags = outlines ? CELL_OUTLINED : 0};
    visitor->visit(visitor, &cell);
}

static void walk(struct source *source, enum layer layer, struct visitor *visitor)
{
    struct drft_file *file = file_of(source);
    if (layer != LAYER_IMAGES) {
        bool has_groups = layer == LAYER_DRAWING && file->groups.count && !visitor->wants_finest;
        box_bvh_walk(has_groups ? &file->groups.tops : &file->regions, visitor,
                     layer == LAYER_DRAWING ? visit_drawn : visit_region_collision, file);
        visit_model(file, layer, visitor);
    } else {
        texture_index_walk(file, visitor);
    }
}

static size_t children(struct source *source, const struct cell *cell, struct cell found[CELL_MAX_CHILDREN])
{
    return hierarchy_children(file_of(source), cell, found);
}

/* ---- Keys ---- */

static struct block_key level_key(struct source *source, enum layer layer, const struct cell *cell, unsigned level,
                                  const struct form *form)
{
    if (layer == LAYER_IMAGES)
        return texture_index_key(file_of(source), cell, level, form);
    bool is_region = cell->kind == WC_CELL_REGION;
    uint32_t attributes = attributes_in_format(form->attributes, form->geometry_format);
    uint8_t delivery = attributes & MESH_COMPACT ? WC_DELIVERY_EXPANDED : (uint8_t)form->delivery;
    struct drft_key key = {.which = cell->slot};
    if (layer == LAYER_COLLISION) {
        key.kind = is_region ? DRFT_BLOCK_COLLISION : DRFT_BLOCK_MODEL_COLLISION;
        if (is_region && form->places_shapes && placed_shapes_chunk(file_of(source), cell->slot))
            key.delivery = WC_DELIVERY_PLACEMENTS;
    } else if (cell->kind == WC_CELL_GROUP) {
        key.kind = DRFT_BLOCK_GROUP;
        key.attributes = attributes;
    } else if (is_region || level == 0) {
        if (form->image_format != WC_IMAGES_STORED && file_of(source)->textures.has_data_twins)
            attributes |= DRFT_DATA_TWIN;
        key = (struct drft_key){is_region ? DRFT_BLOCK_LEVEL : DRFT_BLOCK_MODEL, (uint8_t)level, delivery, attributes,
                                cell->slot};
    } else {
        key = (struct drft_key){
            .kind = DRFT_BLOCK_OUTLINE, .attributes = attributes, .which = drft_outline_count(file_of(source)) - level};
    }
    return drft_key_pack(key);
}

static bool chunk_key(const struct drft_file *file, const struct asset_request *request, struct drft_key *key,
                      struct error *error)
{
    const struct drft_chunk *chunk =
        strlen(request->name) == 4 ? drft_table_find(&file->table, request->name, request->index) : NULL;
    if (!chunk)
        return FAIL(error, "%s has no chunk %u with the code \"%s\"", file->name, request->index, request->name);
    *key = (struct drft_key){.kind = DRFT_BLOCK_CHUNK, .which = (uint64_t)(chunk - file->table.chunks)};
    return true;
}

static bool listed_key(const struct drft_file *file, const struct asset_request *request, struct drft_key *key,
                       struct error *error)
{
    uint32_t attributes = attributes_in_format(request->attributes, request->geometry_format);
    const struct {
        const char *noun;
        uint8_t kind;
        uint32_t count, attributes;
    } lists[] = {
        [WC_ASSET_MESH] = {"mesh", DRFT_BLOCK_MESH, file->table.meshes.count, attributes},
        [WC_ASSET_OUTLINE] = {"outline", DRFT_BLOCK_OUTLINE, file->table.outlines.count, attributes},
        [WC_ASSET_IMAGE] = {"image", DRFT_BLOCK_IMAGE, file->table.textures.count, 0},
    };
    if (request->kind >= COUNT_OF(lists) || !lists[request->kind].noun)
        return FAIL(error, "this daemon does not know assets of kind %u", request->kind);
    if (request->index >= lists[request->kind].count)
        return FAIL(error, "%s has no %s %u: it has %u", file->name, lists[request->kind].noun, request->index,
                    lists[request->kind].count);
    *key = (struct drft_key){
        .kind = lists[request->kind].kind, .attributes = lists[request->kind].attributes, .which = request->index};
    return true;
}

static bool asset_key(struct source *source, const struct asset_request *request, struct block_key *packed,
                      struct error *error)
{
    struct drft_key key = {.kind = DRFT_BLOCK_NAMED_IMAGE, .which = drft_name_hash(request->name)};
    if (request->kind == ASSET_MARKERS)
        key = (struct drft_key){.kind = DRFT_BLOCK_MARKERS};
    bool found = request->kind == ASSET_MARKERS || (request->kind == WC_ASSET_IMAGE && request->name[0]) ||
                 (request->kind == WC_ASSET_CHUNK ? chunk_key : listed_key)(file_of(source), request, &key, error);
    if (request->kind == WC_ASSET_IMAGE)
        key.delivery = (uint8_t)request->image_format;
    *packed = drft_key_pack(key);
    return found;
}

/* ---- Its life ---- */

static void destroy(struct source *source)
{
    struct drft_file *file = file_of(source);
    inputs_free(&file->markers.inputs);
    input_reader_close(&file->reader);
    drft_catalog_free(&file->catalog);
    drft_table_free(&file->table);
    box_bvh_free(&file->regions);
    texture_index_free(&file->textures);
    drft_ids_free(&file->ids);
    drft_cell_ids_free(&file->ids.cell_notes);
    hierarchy_free(&file->groups);
    free((void *)file->placed_collision.items);
    free((void *)file->shapes.items);
    VECTOR_FREE(&file->openings);
    VECTOR_FREE(&file->loose_meshes);
    free(file->image_boxes);
    free(file->image_name_hashes);
    free(file->name);
    free(file);
}

struct drft_file *drft_file_new(struct input_cache *inputs, struct version *version, const struct drft_placing *placing)
{
    static const struct source_ops ops = {
        .walk = walk,
        .children = children,
        .cell_identity = drft_cell_id,
        .level_key = level_key,
        .find_image = texture_index_find,
        .find_decoded_image = texture_index_find_decoded,
        .asset_key = asset_key,
        .estimate = drft_task_estimate,
        .reads_left = drft_reads_left,
        .start = drft_task_start,
        .gather = drft_gather_with_pages,
        .plan = drft_task_plan,
        .fill = drft_task_fill,
        .end = drft_task_end,
        .succeed = drft_succeed,
        .destroy = destroy,
    };
    struct drft_file *file = NEW(struct drft_file);
    uint64_t content = hash_number(version_identity(version), placing->visible_collision);
    file->source = (struct source){.ops = &ops,
                                   .identity = hash_bytes(content, placing->origin, sizeof placing->origin),
                                   .box = box_empty(),
                                   .is_partial = true};
    input_reader_open(&file->reader, inputs, version);
    file->name = text_copy(placing->name);
    memcpy(file->origin, placing->origin, sizeof file->origin);
    file->visible_collision = placing->visible_collision;
    file->simd = cpu_simd();
    file->least_stray_layer = UINT32_MAX;
    return file;
}
