#include "bake/import/builder.h"

#include <float.h>
#include <inttypes.h>

#include "bake/import/texturing.h"
#include "base/hash.h"

enum {
    LONGEST_EXTRAS_BYTES = 1 << 20,
    /* Past this many vertices in all its placements, a geometry is measured by its box's corners. */
    MOST_MEASURED_VERTICES = 1 << 24,
};

/* From here on, one float is 2 mm from the next in a model in metres. */
static const double far_units = 1 << 14;

struct model_builder builder_start(struct imported_model *model, const char *path, const struct import_options *options,
                                   struct drft_writer *writer, struct bake_progress *progress)
{
    struct model_builder builder = {.path = path,
                                    .progress = progress,
                                    .images = image_set_new(path, writer, &model->image_ids_by_hash, progress),
                                    .options = options,
                                    .model = model,
                                    .writer = writer,
                                    .first_placement = model->placements.count};
    builder_set_space(&builder, &TRANSFORM_NONE, 1);
    return builder;
}

void builder_free(struct model_builder *builder)
{
    image_set_free(builder->images);
}

void builder_set_space(struct model_builder *builder, const struct transform *axes, double unit_m)
{
    const struct import_options *options = builder->options;
    struct transform turn = options->up == IMPORT_UP_OWN ? *axes : TRANSFORM_NONE;
    if (options->up == IMPORT_UP_Z)
        turn = (struct transform){.x = {1, 0, 0}, .y = {0, 0, -1}, .z = {0, 1, 0}};
    unit_m = options->unit_m > 0 ? options->unit_m : unit_m;
    drft_writer_set_unit_scale(builder->writer, (float)unit_m);
    builder->to_world = (struct transform){
        .x = dvec3_scale(turn.x, unit_m), .y = dvec3_scale(turn.y, unit_m), .z = dvec3_scale(turn.z, unit_m)};
}

struct source_material source_material_default(void)
{
    struct source_material material = {.values = material_default(), .normal_scale = 1};
    material.values.flags = 0;
    material.values.metallic_scale = 0;
    return material;
}

static char *copy_extras(struct model_builder *builder, const char *name, const char *extras)
{
    if (!extras || strnlen(extras, LONGEST_EXTRAS_BYTES + 1) <= LONGEST_EXTRAS_BYTES)
        return extras ? text_copy(extras) : NULL;
    progress_warn(builder->progress, "the extras of \"%s\" are left out: they pass 1 MiB", name);
    return NULL;
}

static const struct model_material *find_material(struct model_builder *builder, const struct source_material *source,
                                                  const wc_material *values)
{
    struct imported_model *model = builder->model;
    const char *name = source->name ? source->name : "";
    uint64_t key = hash_text(hash_text(hash_bytes(0, values, sizeof *values), name), source->extras);
    struct model_material *material = map_get(&model->materials_by_hash, key);
    if (!material) {
        material = NEW(struct model_material);
        *material = (struct model_material){text_copy(name), *values, copy_extras(builder, name, source->extras),
                                            model->materials.count};
        map_put(&model->materials_by_hash, key, material);
        VECTOR_PUSH(&model->materials, material);
    }
    return material;
}

static bool are_equal(const struct import_surface *a, const struct import_surface *b)
{
    return a->attributes == b->attributes && a->vertices.count == b->vertices.count &&
           a->indices.count == b->indices.count &&
           !memcmp((const void *)a->vertices.items, (const void *)b->vertices.items,
                   a->vertices.count * sizeof(struct surface_vertex)) &&
           !memcmp(a->indices.items, b->indices.items, a->indices.count * sizeof(uint32_t));
}

/* Takes the surface over. */
static struct model_geometry *find_geometry(struct imported_model *model, struct import_surface *surface)
{
    uint64_t key = hash_bytes(surface->attributes, surface->vertices.items,
                              surface->vertices.count * sizeof(struct surface_vertex));
    key = hash_bytes(key, surface->indices.items, surface->indices.count * sizeof(uint32_t));
    struct model_geometry *geometry = map_get(&model->geometries_by_hash, key);
    if (geometry && are_equal(&geometry->lods.finest.surface, surface)) {
        surface_free(surface);
        return geometry;
    }
    geometry = NEW(struct model_geometry);
    geometry->lods.finest.surface = *surface;
    geometry->box = surface_box(surface, NULL);
    for (int k = 0; k < 3; k++) {
        double sum = 0;
        VECTOR_EACH (vertex, &surface->vertices) {
            sum += vertex->color[k];
            geometry->colors_vary |= vertex->color[k] != surface->vertices.items->color[k];
        }
        geometry->mean_color[k] = (float)(sum / (double)surface->vertices.count);
    }
    map_put(&model->geometries_by_hash, key, geometry);
    VECTOR_PUSH(&model->geometries, geometry);
    return geometry;
}

static bool check_mesh(const struct source_mesh *mesh, struct error *error)
{
    assert(mesh->index_count % 3 == 0);
    if (mesh->vertex_count > MOST_MESH_VERTICES || mesh->index_count / 3 > MOST_MESH_TRIANGLES)
        return FAIL(error, "it has %zu vertices and %zu triangles, and the limit is %" PRIu64 " of each; split it",
                    mesh->vertex_count, mesh->index_count / 3, MOST_MESH_VERTICES);
    for (size_t i = 0; i < mesh->index_count; i++) {
        size_t index = mesh->indices[i];
        if (index >= mesh->vertex_count)
            return FAIL(error, "a triangle names vertex %zu of %zu", index, mesh->vertex_count);
        const double *at = mesh->positions + 3 * index;
        if (!(fabs(at[0]) + fabs(at[1]) + fabs(at[2]) < FLT_MAX))
            return FAIL(error, "the position of vertex %zu is not finite", index);
    }
    return true;
}

/* A mesh in map coordinates would lose its centimetres as floats. All the far meshes of a file share one origin, so
 * that a vertex which two of them have is rounded alike in both. */
static dvec3 choose_origin(struct model_builder *builder, const struct source_mesh *mesh)
{
    dvec3 first = dvec3_of(mesh->positions + 3 * (size_t)mesh->indices[0]);
    bool fits_floats = true;
    for (size_t i = 0; fits_floats && i < 3 * mesh->index_count; i++) {
        double number = mesh->positions[3 * (size_t)mesh->indices[i / 3] + i % 3];
        fits_floats = (float)number == number;
    }
    if (fits_floats || dvec3_length(first) < far_units)
        return (dvec3){0};
    if (dvec3_length(builder->far_origin) == 0)
        builder->far_origin = (dvec3){round(first.x), round(first.y), round(first.z)};
    return dvec3_length(dvec3_sub(first, builder->far_origin)) < dvec3_length(first) ? builder->far_origin : (dvec3){0};
}

struct model_part *builder_add_mesh(struct model_builder *builder, const struct source_mesh *mesh, struct error *error)
{
    struct imported_model *model = builder->model;
    const char *name = mesh->name ? mesh->name : "";
    if (!check_mesh(mesh, error)) {
        error_prefix(error, "mesh \"%s\"", name);
        return NULL;
    }
    struct model_part *part = NEW(struct model_part);
    *part = (struct model_part){.name = text_copy(name), .index = model->parts.count};
    VECTOR_PUSH(&model->parts, part);
    if (mesh->index_count) {
        wc_material values;
        part->origin = choose_origin(builder, mesh);
        struct import_surface surface =
            texturing_make_surface(builder->images, mesh, part->origin, &values, builder->progress);
        part->material = find_material(builder, mesh->material, &values);
        part->geometry = find_geometry(model, &surface);
    }
    return part;
}

struct model_node *builder_add_node(struct model_builder *builder, struct model_node *parent, const char *name,
                                    const char *extras, const struct transform *local, struct error *error)
{
    struct imported_model *model = builder->model;
    if (model->nodes.count >= MOST_NODES) {
        error_set(error, "it has more than %" PRIu64 " nodes, which is the limit", MOST_NODES);
        return NULL;
    }
    struct model_node *node = NEW(struct model_node);
    *node = (struct model_node){
        .name = text_copy(name ? name : ""),
        .extras = copy_extras(builder, name ? name : "", extras),
        .parent = parent,
        .transform = transform_join(parent ? &parent->transform : &builder->to_world, local ? local : &TRANSFORM_NONE),
        .index = model->nodes.count,
        .is_empty = true};
    if (parent)
        parent->child_count++;
    VECTOR_PUSH(&model->nodes, node);
    return node;
}

/* Scaling to 0 is a common way to hide something. */
static bool leaves_no_area(const struct transform *transform)
{
    return dvec3_length(dvec3_cross(transform->x, transform->y)) +
               dvec3_length(dvec3_cross(transform->y, transform->z)) +
               dvec3_length(dvec3_cross(transform->z, transform->x)) ==
           0;
}

static bool place(struct model_builder *builder, struct model_node *node, struct model_part *part,
                  const struct transform *outer, const struct transform *local, struct error *error)
{
    struct imported_model *model = builder->model;
    node->is_empty = false;
    struct model_placement placement = {
        .part = part, .transform = local ? transform_join(outer, local) : *outer, .node = node};
    if (!part->geometry || leaves_no_area(&placement.transform))
        return true;
    if (model->placements.count >= MOST_PLACEMENTS)
        return FAIL(error, "it places meshes more than %" PRIu64 " times, which is the limit", MOST_PLACEMENTS);
    size_t triangles = surface_triangles(&part->geometry->lods.finest.surface);
    if ((model->placed_triangles += triangles) > MOST_PLACED_TRIANGLES)
        return FAIL(error, "with every instance counted it has more than %" PRIu64 " triangles, which is the limit",
                    MOST_PLACED_TRIANGLES);
    bool cannot_share =
        builder->options->as_asset || fabs(transform_determinant(&placement.transform)) < LEAST_COPY_DETERMINANT;
    if (part->placement_count && cannot_share && (model->copied_triangles += triangles) > MOST_COPIED_TRIANGLES)
        return FAIL(
            error,
            "instances that are in an asset or scaled flat, and so cannot share their mesh, have more than %" PRIu64
            " triangles, which is the limit",
            MOST_COPIED_TRIANGLES);
    if (!*part->name && *node->name) {
        free(part->name);
        part->name = text_copy(node->name);
    }
    placement.transform.at = transform_point(&placement.transform, part->origin);
    part->placement_count++;
    part->geometry->placement_count++;
    VECTOR_PUSH(&model->placements, placement);
    return true;
}

bool builder_place(struct model_builder *builder, struct model_node *node, struct model_part *part,
                   const struct transform *local, struct error *error)
{
    return place(builder, node, part, &node->transform, local, error);
}

bool builder_place_in_file(struct model_builder *builder, struct model_node *node, struct model_part *part,
                           const struct transform *local, struct error *error)
{
    return place(builder, node, part, &builder->to_world, local, error);
}

void builder_add_light(struct model_builder *builder, struct model_node *node, const wc_light *light)
{
    struct model_light placed = {node, *light};
    dvec3 at = transform_point(&node->transform, dvec3_of(light->position));
    dvec3 direction = transform_direction(&node->transform, dvec3_of_floats(light->direction));
    node->is_empty = false;
    if (!(dvec3_length(at) + dvec3_length(dvec3_of_floats(light->color)) + light->intensity < FLT_MAX)) {
        progress_warn(builder->progress, "light \"%s\" is left out: its place or its strength is not finite",
                      node->name);
        return;
    }
    dvec3_store(at, placed.values.position);
    dvec3_store_floats(dvec3_unit_or(direction, (dvec3){0, -1, 0}), placed.values.direction);
    VECTOR_PUSH(&builder->model->lights, placed);
}

static struct box move_box(const struct box *box, const struct transform *transform)
{
    struct box moved = box_empty();
    for (int corner = 0; corner < 8; corner++)
        box_add_point(&moved, transform_point(transform, (dvec3){(corner & 1 ? box->max : box->min)[0],
                                                                 (corner & 2 ? box->max : box->min)[1],
                                                                 (corner & 4 ? box->max : box->min)[2]}));
    return moved;
}

bool builder_finish(struct model_builder *builder, struct error *error)
{
    struct imported_model *model = builder->model;
    for (size_t i = builder->first_placement; i < model->placements.count; i++) {
        struct model_placement *placement = &model->placements.items[i];
        const struct transform *transform = &placement->transform;
        const struct model_geometry *geometry = placement->part->geometry;
        const struct import_surface *surface = &geometry->lods.finest.surface;
        bool is_heavy = geometry->placement_count > 1 &&
                        geometry->placement_count * surface->vertices.count > MOST_MEASURED_VERTICES;
        placement->box = is_heavy ? move_box(&geometry->box, transform) : surface_box(surface, transform);
        /* Squares of distances have to fit in a float. */
        if (!(dvec3_length(box_middle(&placement->box)) + dvec3_length(box_size(&placement->box)) < 1e18) ||
            !(dvec3_length(transform->x) + dvec3_length(transform->y) + dvec3_length(transform->z) < FLT_MAX))
            return FAIL(error, "node \"%s\" puts mesh \"%s\" at a place that is too far or not finite",
                        placement->node->name, placement->part->name);
    }
    return true;
}
