/* Gives a drafted region to the writer: as meshes, as copies of pieces, as props, and as collision. */
#include "bake/import/region_draft.h"
#include "bake/import/snap.h"
#include "base/sort.h"
#include "drft/writer_optional.h"

typedef VECTOR(uint32_t) handle_list;

struct region_writing {
    struct region_draft *draft;
    struct drft_writer *writer;
    VECTOR(struct drft_new_mesh_material) finest_meshes; /* with the props */
};

/* It may round `surface`, and frees it. */
static uint32_t write_surface(const struct region_writing *writing, struct import_surface *surface, const char *name,
                              const wc_material *material, uint32_t flags)
{
    const struct import_options *options = writing->draft->source->options;
    if (!options->exact)
        snap_attributes(surface);
    uint32_t mesh = surface_write(surface, name, material, writing->writer,
                                  flags | surface_write_flags(options->quantise || !options->exact));
    surface_free(surface);
    return mesh;
}

/* An assembly can carry uvs only together with tangents. */
static uint32_t copied_attributes(const struct import_surface *surface)
{
    return surface->attributes | (surface->attributes & 1 << WC_UVS ? 1 << WC_TANGENTS : 0);
}

static uint32_t piece_of(const struct region_writing *writing, const struct model_part *part, struct lod *lod)
{
    if (!lod->handle) {
        struct import_surface piece = {0};
        surface_append(&piece, &lod->surface, NULL);
        if (copied_attributes(&piece) != piece.attributes)
            surface_make_tangents(&piece);
        lod->handle = 1 + write_surface(writing, &piece, part->name, &part->material->values, DRFT_WRITE_PIECE);
    }
    return lod->handle - 1;
}

static uint32_t write_assembly(const struct region_writing *writing, const struct model_part *part,
                               const wc_copy *copies, size_t count)
{
    const wc_material *material = &part->material->values;
    wc_surface surface = {
        .emissive = material->emissive, .specular = material->specular, .roughness = material->roughness};
    for (int k = 0; k < 3; k++) {
        surface.color[k] = part->geometry->mean_color[k] * material->color[k];
        surface.emissive_color[k] = material->emissive_color[k];
    }
    uint32_t attributes =
        copied_attributes(&part->geometry->lods.finest.surface) | surface_painted_attributes(material);
    uint32_t mesh = drft_writer_add_assembly(writing->writer, attributes, &surface, 1, copies, count);
    drft_writer_set_material(writing->writer, mesh, part->name, material);
    return mesh;
}

static void name_material(struct region_writing *writing, uint32_t mesh, const struct placement_role *role)
{
    VECTOR_PUSH(&writing->finest_meshes,
                (struct drft_new_mesh_material){mesh, role->is_solid ? 0 : DRFT_MESH_NOT_SOLID, role->material});
}

/* Whether the next object is of another part, or there is none. */
static bool ends_part(const struct region_draft *draft, size_t index)
{
    const struct region_object *object = &draft->objects.items[index];
    return index + 1 == draft->objects.count || object[1].placement->part != object->placement->part;
}

/* One assembly for each part. `level` is NULL for the finest, which leaves props out. */
static void write_copies(struct region_writing *writing, const struct level_draft *level, handle_list *meshes)
{
    VECTOR(wc_copy) copies = {0};
    for (size_t i = 0; i < writing->draft->objects.count; i++) {
        const struct region_object *object = &writing->draft->objects.items[i];
        const struct model_placement *placement = object->placement;
        if (level ? level->lods[i] != NULL : placement->storage == STORED_AS_COPY) {
            wc_copy copy = {.piece = piece_of(writing, placement->part, level ? level->lods[i] : &object->lods->finest),
                            .u_stretch = {1, 1, 1},
                            .v_stretch = {1, 1, 1}};
            transform_store(&placement->transform, copy.matrix, 3);
            VECTOR_PUSH(&copies, copy);
        }
        if (!copies.count || !ends_part(writing->draft, i))
            continue;
        VECTOR_PUSH(meshes, write_assembly(writing, placement->part, copies.items, copies.count));
        if (!level)
            name_material(writing, meshes->items[meshes->count - 1], object->role);
        copies.count = 0;
    }
    VECTOR_FREE(&copies);
}

/* The finest level keeps each of the model's meshes apart, under its name. */
static void write_finest(struct region_writing *writing, handle_list *meshes)
{
    struct import_surface merged = {0};
    for (size_t i = 0; i < writing->draft->objects.count; i++) {
        const struct region_object *object = &writing->draft->objects.items[i];
        const struct model_part *part = object->placement->part;
        surface_append(&merged, &object->surface, NULL);
        if (!merged.indices.count || !ends_part(writing->draft, i))
            continue;
        VECTOR_PUSH(meshes, write_surface(writing, &merged, part->name, &part->material->values, 0));
        name_material(writing, meshes->items[meshes->count - 1], object->role);
        merged.attributes = 0;
    }
    write_copies(writing, NULL, meshes);
}

/* Coarser levels save draws, with one mesh for each material. */
static void write_merged(const struct region_writing *writing, const struct painted_surface *merged,
                         handle_list *meshes)
{
    size_t count = merged->triangles.count;
    uint64_t *order = memory_new(count, sizeof *order);
    uint32_t *indices = memory_new(count, sizeof(uint32_t[3]));
    for (size_t i = 0; i < count; i++)
        order[i] = (uint64_t)merged->triangles.items[i].group << 32 | i;
    sort_by_high_half(order, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && order[end] >> 32 == order[first] >> 32; end++)
            memcpy(indices + 3 * (end - first), merged->surface.indices.items + 3 * (order[end] & UINT32_MAX),
                   sizeof(uint32_t[3]));
        struct import_surface surface = surface_select(&merged->surface, indices, 3 * (end - first));
        const struct model_material *material = writing->draft->source->model->materials.items[order[first] >> 32];
        const char *name = NULL;
        surface.attributes = 0;
        VECTOR_EACH (object, &writing->draft->objects) {
            const struct model_part *part = object->placement->part;
            if (part->material == material && !object->lods) {
                surface.attributes |= object->surface.attributes;
                name = !name || name == part->name ? part->name : material->name;
            }
        }
        const wc_material *values = &material->values;
        if (!values->albedo_map && !values->emissive_map && !values->normal_map && !values->orm_map)
            surface.attributes &= ~(1u << WC_UVS | 1u << WC_TANGENTS);
        VECTOR_PUSH(meshes, write_surface(writing, &surface, name, &material->values, 0));
    }
    free(order);
    free(indices);
}

static void write_coarser(struct region_writing *writing, const struct level_draft *level, handle_list *meshes)
{
    if (level->lods) {
        write_merged(writing, &level->merged, meshes);
        write_copies(writing, level, meshes);
    }
    for (int kind = 0; kind < DRFT_PROXY_KINDS; kind++) {
        if (!level->proxy.meshes[kind].index_count)
            continue;
        uint32_t mesh = drft_writer_add_mesh(writing->writer, &level->proxy.meshes[kind], surface_write_flags(true));
        wc_material material = drft_proxy_material(&(struct drft_node){.flags = level->proxy.flags}, kind);
        drft_writer_set_material(writing->writer, mesh, "", &material);
        VECTOR_PUSH(meshes, mesh);
    }
}

/* Mirrored placements get a mirrored mesh, as the format does not promise that a renderer turns a prop's winding. */
static const struct transform mirror = {.x = {-1, 0, 0}, .y = {0, 1, 0}, .z = {0, 0, 1}};

static uint32_t prop_of(const struct region_writing *writing, struct model_part *part, bool mirrored)
{
    if (!part->props[mirrored]) {
        struct import_surface prop = {0};
        surface_append(&prop, &part->geometry->lods.finest.surface, mirrored ? &mirror : NULL);
        part->props[mirrored] = 1 + write_surface(writing, &prop, part->name, &part->material->values, 0);
    }
    return part->props[mirrored] - 1;
}

/* Returns groups for free(), as are their matrices. */
static struct drft_new_group *write_props(struct region_writing *writing, size_t *count)
{
    VECTOR(struct drft_new_group) groups = {0};
    for (int mirrored = 0; mirrored < 2; mirrored++) {
        VECTOR(float) matrices = {0};
        VECTOR_EACH (object, &writing->draft->objects) {
            const struct transform *placed = &object->placement->transform;
            if (object->placement->storage != STORED_AS_PROP || (transform_determinant(placed) < 0) != mirrored)
                continue;
            uint32_t mesh = prop_of(writing, object->placement->part, mirrored);
            if (!groups.count || groups.items[groups.count - 1].mesh != mesh) {
                VECTOR_PUSH(&groups, (struct drft_new_group){.mesh = mesh});
                name_material(writing, mesh, object->role);
                memset(&matrices, 0, sizeof matrices);
            }
            struct transform transform = mirrored ? transform_join(placed, &mirror) : *placed;
            float matrix[16] = {[15] = 1};
            transform_store(&transform, matrix, 4);
            for (int k = 0; k < 16; k++)
                VECTOR_PUSH(&matrices, matrix[k]);
            groups.items[groups.count - 1] = (struct drft_new_group){mesh, matrices.items, matrices.count / 16};
        }
    }
    *count = groups.count;
    return groups.items;
}

/* Its positions are for free(). */
static struct mesh_arrays collision_arrays(const struct import_surface *surface)
{
    return (struct mesh_arrays){(uint32_t)surface->vertices.count,
                                (uint32_t)surface->indices.count,
                                {surface_positions(surface)},
                                surface->indices.items};
}

/* Once one region has placed collision, all must have a chunk for it. */
static void catch_up_placed(struct region_output *output)
{
    for (; output->placed_count < output->region_count; output->placed_count++)
        drft_writer_add_placed_collision(output->writer, NULL, 0, NULL);
}

static void write_placed(struct collision_draft *collision, struct mesh_arrays plain, struct region_output *output)
{
    for (size_t i = 0; i < collision->placements.count; i++) {
        struct lod *shape = collision->shapes.items[i];
        if (!shape->handle) {
            struct mesh_arrays arrays = collision_arrays(&shape->surface);
            drft_writer_add_shape(output->writer, &arrays);
            free(arrays.attributes[WC_POSITIONS]);
            shape->handle = ++output->shape_count;
        }
        collision->placements.items[i].shape = shape->handle - 1;
    }
    catch_up_placed(output);
    plain.vertex_count = (uint32_t)collision->unplaced_vertices;
    plain.index_count = (uint32_t)collision->unplaced_indices;
    drft_writer_add_placed_collision(output->writer, collision->placements.items, collision->placements.count, &plain);
    output->placed_count++;
}

void region_write(struct region_draft *draft, uint32_t id, struct region_output *output)
{
    struct region_writing writing = {draft, output->writer, {0}};
    struct drft_new_level levels[IMPORT_MAX_LEVELS];
    struct drft_new_region region = {.id = id, .levels = levels, .level_count = 1 + draft->coarser.count};
    for (size_t i = 0; i < region.level_count; i++) {
        handle_list meshes = {0};
        if (i)
            write_coarser(&writing, &draft->coarser.items[i - 1], &meshes);
        else
            write_finest(&writing, &meshes);
        levels[i] = (struct drft_new_level){i ? draft->coarser.items[i - 1].error_m : 0, meshes.items, meshes.count};
    }
    struct drft_new_group *props = write_props(&writing, &region.prop_count);
    region.props = props;
    region.collision = collision_arrays(&draft->collision.plain);
    /* `collision: visible` uses the meshes only of a region that has no triangles of its own. */
    region.material_names = (struct drft_new_material_names){
        draft->collision.runs.items, draft->collision.runs.count, writing.finest_meshes.items,
        region.collision.index_count ? 0 : writing.finest_meshes.count};
    drft_writer_add_region(output->writer, &region);
    if (draft->collision.placements.count)
        write_placed(&draft->collision, region.collision, output);
    output->region_count++;

    free(region.collision.attributes[WC_POSITIONS]);
    for (size_t i = 0; i < region.prop_count; i++)
        free((void *)props[i].matrices);
    free(props);
    for (size_t i = 0; i < region.level_count; i++)
        free((void *)levels[i].meshes);
    VECTOR_FREE(&writing.finest_meshes);
}

void region_output_finish(struct region_output *output)
{
    if (output->placed_count)
        catch_up_placed(output);
}
