/* Gives a region's objects to the writer: as meshes, as copies of pieces, and as props. */
#include "bake/import/region.h"

static uint32_t write_mesh(const struct region_draft *draft, const struct region_object *const *objects, size_t count)
{
    const struct model_part *part = objects[0]->placement->part;
    struct import_surface merged = {0};
    for (size_t i = 0; i < count; i++)
        surface_append(&merged, &objects[i]->lod->surface, NULL);
    const char *name = objects[count - 1]->placement->part == part ? part->name : part->material->name;
    uint32_t mesh = surface_write(&merged, name, &part->material->values, draft->writer, draft->write_flags);
    surface_free(&merged);
    return mesh;
}

/* An assembly can carry uvs only together with tangents. */
static uint32_t copied_attributes(const struct import_surface *surface)
{
    return surface->attributes | (surface->attributes & 1 << WC_UVS ? 1 << WC_TANGENTS : 0);
}

static uint32_t piece_of(const struct region_draft *draft, const struct region_object *object)
{
    struct lod *lod = object->lod;
    if (!lod->piece) {
        struct import_surface piece = {0};
        surface_append(&piece, &lod->surface, NULL);
        if (copied_attributes(&piece) != piece.attributes)
            surface_make_tangents(&piece);
        const struct model_part *part = object->placement->part;
        lod->piece = 1 + surface_write(&piece, part->name, &part->material->values, draft->writer,
                                       draft->write_flags | DRFT_WRITE_PIECE);
        surface_free(&piece);
    }
    return lod->piece - 1;
}

static uint32_t write_assembly(const struct region_draft *draft, const struct region_object *const *objects,
                               size_t count)
{
    const struct model_part *part = objects[0]->placement->part;
    const wc_material *material = &part->material->values;
    wc_surface surface = {
        .emissive = material->emissive, .specular = material->specular, .roughness = material->roughness};
    for (int k = 0; k < 3; k++) {
        surface.color[k] = part->geometry->mean_color[k] * material->color[k];
        surface.emissive_color[k] = material->emissive_color[k];
    }
    uint32_t attributes = copied_attributes(&objects[0]->lod->surface) | surface_painted_attributes(material);
    wc_copy *copies = memory_new(count, sizeof *copies);
    for (size_t i = 0; i < count; i++) {
        copies[i] = (wc_copy){.piece = piece_of(draft, objects[i]), .u_stretch = {1, 1, 1}, .v_stretch = {1, 1, 1}};
        transform_store(objects[i]->transform, copies[i].matrix, 3);
    }
    uint32_t mesh = drft_writer_add_assembly(draft->writer, attributes, &surface, 1, copies, count);
    free(copies);
    drft_writer_set_material(draft->writer, mesh, part->name, material);
    return mesh;
}

/* The finest level keeps each of the model's meshes apart, under its name. Coarser ones save draws. */
static bool share_a_mesh(const struct region_object *a, const struct region_object *b, bool is_finest)
{
    if (a->transform || is_finest)
        return a->placement->part == b->placement->part;
    return a->placement->part->material == b->placement->part->material;
}

static void name_material(struct region_draft *draft, uint32_t mesh, const struct placement_role *role)
{
    VECTOR_PUSH(&draft->finest_meshes,
                (struct drft_new_mesh_material){mesh, role->is_solid ? 0 : DRFT_MESH_NOT_SOLID, role->material});
}

struct drft_new_level level_write(struct region_draft *draft, bool is_finest)
{
    VECTOR(uint32_t) meshes = {0};
    const struct region_object **chosen = memory_new(draft->objects.count, sizeof(const struct region_object *));
    for (int as_copies = 0; as_copies < 2; as_copies++) {
        size_t count = 0;
        VECTOR_EACH (object, &draft->objects)
            if (object->lod && !object->transform == !as_copies &&
                !(is_finest && object->placement->storage == STORED_AS_PROP))
                chosen[count++] = object;
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && share_a_mesh(chosen[first], chosen[end], is_finest))
                end++;
            uint32_t mesh = (as_copies ? write_assembly : write_mesh)(draft, chosen + first, end - first);
            VECTOR_PUSH(&meshes, mesh);
            if (is_finest)
                name_material(draft, mesh, chosen[first]->role);
        }
    }
    free(chosen);
    return (struct drft_new_level){.meshes = meshes.items, .mesh_count = meshes.count};
}

/* Mirrored placements get a mirrored mesh, as the format does not promise that a renderer turns a prop's winding. */
static const struct transform mirror = {.x = {-1, 0, 0}, .y = {0, 1, 0}, .z = {0, 0, 1}};

static uint32_t prop_of(const struct region_draft *draft, struct model_part *part, bool mirrored)
{
    if (!part->props[mirrored]) {
        struct import_surface prop = {0};
        surface_append(&prop, &part->geometry->lods.finest.surface, mirrored ? &mirror : NULL);
        part->props[mirrored] =
            1 + surface_write(&prop, part->name, &part->material->values, draft->writer, draft->write_flags);
        surface_free(&prop);
    }
    return part->props[mirrored] - 1;
}

struct drft_new_group *level_write_props(struct region_draft *draft, size_t *count)
{
    VECTOR(struct drft_new_group) groups = {0};
    for (int mirrored = 0; mirrored < 2; mirrored++) {
        VECTOR(float) matrices = {0};
        VECTOR_EACH (object, &draft->objects) {
            if (object->placement->storage != STORED_AS_PROP ||
                (transform_determinant(object->transform) < 0) != mirrored)
                continue;
            uint32_t mesh = prop_of(draft, object->placement->part, mirrored);
            if (!groups.count || groups.items[groups.count - 1].mesh != mesh) {
                VECTOR_PUSH(&groups, (struct drft_new_group){.mesh = mesh});
                name_material(draft, mesh, object->role);
                memset(&matrices, 0, sizeof matrices);
            }
            struct transform transform = mirrored ? transform_join(object->transform, &mirror) : *object->transform;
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
