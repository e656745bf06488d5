/* .drft: triangles sorted into regions, each with one level and the same triangles as its collision. */
#include "ctl/export.h"

#include "base/hash.h"
#include "base/map.h"
#include "drft/writer.h"

#define REGION_M 64.0

struct gathered {
    VECTOR(float) positions, normals, colors;
    VECTOR(uint32_t) indices;
};

struct new_region {
    struct gathered mesh; /* of the draw that is being added */
    struct map numbers;   /* of that draw's vertices in it, plus 1 */
    struct gathered collision;
    VECTOR(uint32_t) meshes;
};

struct drft_model {
    struct drft_writer *writer;
    struct map by_place;
    VECTOR(struct new_region *) regions, touched;
};

static struct new_region *region_at(struct drft_model *state, const struct vertex corners[3])
{
    uint64_t key = 0;
    for (int k = 0; k < 3; k++)
        key = hash_number(
            key,
            (uint64_t)(int64_t)floor(fmin(
                fmax((corners[0].position[k] + corners[1].position[k] + corners[2].position[k]) / 3 / REGION_M, -1e15),
                1e15)));
    struct new_region *region = map_get(&state->by_place, key);
    if (!region) {
        region = NEW(struct new_region);
        map_put(&state->by_place, key, region);
        VECTOR_PUSH(&state->regions, region);
    }
    if (!region->mesh.indices.count)
        VECTOR_PUSH(&state->touched, region);
    return region;
}

static void add_corner(struct new_region *region, uint64_t index, const struct vertex *vertex)
{
    if (!map_get_number(&region->numbers, index)) {
        map_put_number(&region->numbers, index, region->numbers.count + 1);
        for (int k = 0; k < 3; k++) {
            VECTOR_PUSH(&region->mesh.positions, (float)vertex->position[k]);
            VECTOR_PUSH(&region->mesh.normals, vertex->normal[k]);
            VECTOR_PUSH(&region->mesh.colors, vertex->color[k]);
        }
    }
    VECTOR_PUSH(&region->mesh.indices, (uint32_t)map_get_number(&region->numbers, index) - 1);
}

static struct mesh_arrays arrays_of(const struct gathered *gathered)
{
    return (struct mesh_arrays){
        .vertex_count = (uint32_t)(gathered->positions.count / 3),
        .index_count = (uint32_t)gathered->indices.count,
        .attributes = {[WC_POSITIONS] = gathered->positions.items,
                       [WC_NORMALS] = gathered->normals.items,
                       [WC_COLORS] = gathered->colors.items},
        .indices = gathered->indices.items,
    };
}

static void gathered_free(struct gathered *gathered)
{
    VECTOR_FREE(&gathered->positions);
    VECTOR_FREE(&gathered->normals);
    VECTOR_FREE(&gathered->colors);
    VECTOR_FREE(&gathered->indices);
}

static void finish_mesh(struct drft_writer *writer, struct new_region *region, const struct triangles *triangles)
{
    struct mesh_arrays arrays = arrays_of(&region->mesh);
    uint32_t handle = drft_writer_add_mesh(writer, &arrays, 0);
    wc_material material = *triangles->material;
    material.albedo_map = material.emissive_map = material.normal_map = material.orm_map = 0;
    material.flags &= ~(uint32_t)WC_MATERIAL_DEFAULT;
    drft_writer_set_material(writer, handle, triangles->material_name, &material);
    VECTOR_PUSH(&region->meshes, handle);
    VECTOR_EACH (index, &region->mesh.indices)
        VECTOR_PUSH(&region->collision.indices, *index + (uint32_t)(region->collision.positions.count / 3));
    VECTOR_EACH (number, &region->mesh.positions)
        VECTOR_PUSH(&region->collision.positions, *number);
    gathered_free(&region->mesh);
    map_free(&region->numbers);
}

static bool add_to_drft(struct model *model, UNUSED const char *name, const struct triangles *triangles,
                        struct error *error)
{
    struct drft_model *state = model->state = model->state ? model->state : NEW(struct drft_model);
    if (!state->writer)
        state->writer = drft_writer_new("export", "worldcachectl " PACKAGE_VERSION);
    for (uint64_t i = 0; i < triangles->triangle_count; i++) {
        uint64_t indices[3];
        struct vertex corners[3];
        triangles_corners(triangles, i, indices);
        for (int k = 0; k < 3; k++)
            corners[k] = triangles_vertex(triangles, indices[k]);
        struct new_region *region = region_at(state, corners);
        for (int k = 0; k < 3; k++)
            add_corner(region, indices[k], &corners[k]);
    }
    VECTOR_EACH (region, &state->touched)
        finish_mesh(state->writer, *region, triangles);
    state->touched.count = 0;
    return drft_writer_bytes(state->writer) < 3 * GIB ||
           FAIL(error, "a .drft file holds less than 4 GiB: export a smaller box");
}

static void *whole_file(struct model *model, size_t *length, struct error *error)
{
    struct drft_model *state = model->state;
    if (!state) {
        error_set(error, "the box holds nothing, and a .drft file cannot be empty");
        return NULL;
    }
    for (uint32_t i = 0; i < state->regions.count; i++) {
        const struct new_region *region = state->regions.items[i];
        struct drft_new_level level = {0, region->meshes.items, region->meshes.count};
        drft_writer_add_region(state->writer, &(struct drft_new_region){.id = i,
                                                                        .levels = &level,
                                                                        .level_count = 1,
                                                                        .collision = arrays_of(&region->collision)});
    }
    return drft_writer_finish(state->writer, length, error);
}

static void end(struct model *model)
{
    struct drft_model *state = model->state;
    if (!state)
        return;
    VECTOR_EACH (region, &state->regions) {
        gathered_free(&(*region)->collision);
        VECTOR_FREE(&(*region)->meshes);
        free(*region);
    }
    VECTOR_FREE(&state->regions);
    VECTOR_FREE(&state->touched);
    map_free(&state->by_place);
    drft_writer_free(state->writer);
    free(state);
}

const struct model_format drft_format = {.extension = ".drft", .add = add_to_drft, .head = whole_file, .end = end};
