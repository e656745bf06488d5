#include "drft/writer.h"

#include <assert.h>

#include "base/hash.h"
#include "drft/writer_state.h"

static_assert(sizeof(wc_copy) == 88 && sizeof(wc_surface) == 48, "copies and surfaces are written as they are");

struct drft_writer *drft_writer_new(const char *name, const char *generator)
{
    struct drft_writer *writer = NEW(struct drft_writer);
    writer->name = text_copy(name);
    writer->generator = text_copy(generator);
    writer->unit_scale = 1;
    writer->placed_box = box_empty();
    return writer;
}

void pending_chunk_free(struct pending_chunk *chunk)
{
    VECTOR_FREE(&chunk->payload);
    VECTOR_FREE(&chunk->mentions);
}

static uint32_t string_index(struct string_table *table, const char *text)
{
    uint64_t hash = hash_bytes(0, text, strlen(text));
    if (!map_get_number(&table->indices, hash)) {
        map_put_number(&table->indices, hash, table->indices.count + 1);
        payload_put_string(&table->payload, text);
    }
    return (uint32_t)map_get_number(&table->indices, hash) - 1;
}

static void string_table_free(struct string_table *table)
{
    VECTOR_FREE(&table->payload);
    map_free(&table->indices);
}

void drft_writer_free(struct drft_writer *writer)
{
    if (!writer)
        return;
    VECTOR_EACH (mesh, &writer->meshes) {
        pending_chunk_free(&mesh->chunk);
        VECTOR_FREE(&mesh->positions);
        free(mesh->material_name);
    }
    VECTOR_EACH (region, &writer->regions) {
        pending_chunk_free(&region->chunk);
        pending_chunk_free(&region->material_names);
    }
    VECTOR_EACH (chunk, &writer->others)
        pending_chunk_free(chunk);
    writer_free_images(writer);
    VECTOR_FREE(&writer->meshes);
    VECTOR_FREE(&writer->regions);
    VECTOR_FREE(&writer->others);
    VECTOR_FREE(&writer->markers);
    string_table_free(&writer->light_names);
    VECTOR_FREE(&writer->lights);
    VECTOR_FREE(&writer->hull_ends);
    VECTOR_FREE(&writer->hull_points);
    free(writer->name);
    free(writer->generator);
    free(writer);
}

void drft_writer_set_unit_scale(struct drft_writer *writer, float unit_scale)
{
    writer->unit_scale = unit_scale;
}

static struct pending_chunk start_chunk(const char code[4])
{
    return (struct pending_chunk){.code = {code[0], code[1], code[2], code[3]}};
}

static struct pending_mesh *mesh_of(const struct drft_writer *writer, uint32_t handle)
{
    assert(handle < writer->meshes.count);
    return &writer->meshes.items[handle];
}

static void put_handle(struct pending_chunk *chunk, uint32_t handle)
{
    VECTOR_PUSH(&chunk->mentions, (struct mesh_mention){chunk->payload.count, handle});
    payload_put_u32(&chunk->payload, handle);
}

static void box_add_points(struct box *box, const float *points, size_t count)
{
    for (const float *p = points; count--; p += 3)
        box_add(box, &(struct box){{p[0], p[1], p[2]}, {p[0], p[1], p[2]}});
}

/* `matrix` is four columns, `rows` floats apart. */
static void box_add_placed(struct box *box, const struct pending_mesh *mesh, const float *matrix, size_t rows)
{
    float corners[8 * 3];
    const float *points = mesh->positions.items;
    size_t count = mesh->positions.count;
    if (!count && mesh->box.min[0] <= mesh->box.max[0]) {
        for (size_t i = 0; i < COUNT_OF(corners); i++)
            corners[i] = (float)((i / 3) >> (i % 3) & 1 ? mesh->box.max[i % 3] : mesh->box.min[i % 3]);
        points = corners;
        count = COUNT_OF(corners);
    }
    for (size_t k = 0; k < 3; k++) {
        double x = matrix[k], y = matrix[rows + k], z = matrix[2 * rows + k], shift = matrix[3 * rows + k];
        double low = box->min[k], high = box->max[k];
        for (size_t i = 0; i < count; i += 3) {
            double value = x * points[i] + y * points[i + 1] + z * points[i + 2] + shift;
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
        box->min[k] = low;
        box->max[k] = high;
    }
}

void payload_put_box(drft_payload *payload, const struct box *box)
{
    float bounds[6] = {0};
    for (int k = 0; k < 3 && box->min[k] <= box->max[k]; k++) {
        float low = (float)box->min[k], high = (float)box->max[k];
        bounds[k] = low > box->min[k] ? nextafterf(low, -INFINITY) : low;
        bounds[k + 3] = high < box->max[k] ? nextafterf(high, INFINITY) : high;
    }
    payload_put_floats(payload, bounds, 6);
}

void drft_writer_spill_to(struct drft_writer *writer, FILE *file)
{
    writer->spill = file;
}

static void spill(const struct drft_writer *writer, struct pending_chunk *chunk)
{
    if (!writer->spill)
        return;
    size_t length = chunk->payload.count;
    chunk->spilled_at = ftello(writer->spill);
    fwrite(chunk->payload.items, 1, length, writer->spill);
    VECTOR_FREE(&chunk->payload);
    chunk->payload.count = length;
}

static uint32_t keep_mesh(struct drft_writer *writer, struct pending_mesh *mesh)
{
    spill(writer, &mesh->chunk);
    if (writer->spill)
        VECTOR_FREE(&mesh->positions);
    writer->geometry_bytes += mesh->chunk.payload.count;
    VECTOR_PUSH(&writer->meshes, *mesh);
    return (uint32_t)writer->meshes.count - 1;
}

uint32_t drft_writer_add_mesh(struct drft_writer *writer, const struct mesh_arrays *mesh, uint32_t flags)
{
    struct pending_mesh added = {.chunk = start_chunk(flags & DRFT_WRITE_QUANTISED ? "MSHQ" : "MESH"),
                                 .box = box_empty(),
                                 .is_piece = flags & DRFT_WRITE_PIECE};
    if (flags & DRFT_WRITE_QUANTISED)
        payload_put_quantised_mesh(&added.chunk.payload, mesh,
                                   flags & DRFT_WRITE_EXACT_POSITIONS ? 1 << WC_POSITIONS : 0);
    else
        payload_put_mesh(&added.chunk.payload, mesh);
    added.positions.count = added.positions.capacity = 3 * (size_t)mesh->vertex_count;
    added.positions.items = memory_copy(mesh->attributes[WC_POSITIONS], added.positions.count * sizeof(float));
    box_add_points(&added.box, added.positions.items, mesh->vertex_count);
    added.uv_m = writer_measure_uv_m(mesh, &added.box);
    return keep_mesh(writer, &added);
}

uint32_t drft_writer_add_assembly(struct drft_writer *writer, uint32_t attributes, const wc_surface *surfaces,
                                  size_t surface_count, const wc_copy *copies, size_t copy_count)
{
    struct pending_mesh added = {.chunk = start_chunk("MSHC"), .box = box_empty()};
    drft_payload *payload = &added.chunk.payload;
    VECTOR_RESERVE(payload, 3 * sizeof(uint32_t) + surface_count * sizeof *surfaces + copy_count * sizeof *copies);
    payload_put_u32(payload, payload_attribute_bits(attributes));
    payload_put_u32(payload, (uint32_t)surface_count);
    payload_put(payload, surfaces, surface_count * sizeof *surfaces);
    payload_put_u32(payload, (uint32_t)copy_count);
    for (size_t i = 0; i < copy_count; i++) {
        const struct pending_mesh *piece = mesh_of(writer, copies[i].piece);
        assert(piece->is_piece);
        VECTOR_PUSH(&added.chunk.mentions, (struct mesh_mention){payload->count, copies[i].piece});
        payload_put(payload, &copies[i], sizeof *copies);
        box_add_placed(&added.box, piece, copies[i].matrix, 3);
        added.uv_m = fmaxf(added.uv_m, writer_placed_uv_m(piece, copies[i].matrix, 3));
    }
    return keep_mesh(writer, &added);
}

void drft_writer_set_material(struct drft_writer *writer, uint32_t mesh, const char *name, const wc_material *material)
{
    struct pending_mesh *owner = mesh_of(writer, mesh);
    free(owner->material_name);
    owner->material_name = text_copy(name);
    owner->material = *material;
}

static void put_group(struct drft_writer *writer, struct pending_chunk *chunk, const struct drft_new_group *group,
                      struct box *box)
{
    struct pending_mesh *mesh = mesh_of(writer, group->mesh);
    mesh->is_instanced = true;
    put_handle(chunk, group->mesh);
    payload_put_u32(&chunk->payload, (uint32_t)group->matrix_count);
    payload_put_floats(&chunk->payload, group->matrices, 16 * group->matrix_count);
    for (size_t i = 0; i < group->matrix_count; i++) {
        box_add_placed(box, mesh, group->matrices + 16 * i, 4);
        mesh->placed_uv_m = fmaxf(mesh->placed_uv_m, writer_placed_uv_m(mesh, group->matrices + 16 * i, 4));
    }
}

static void put_level(struct drft_writer *writer, struct pending_chunk *chunk, const struct drft_new_level *level,
                      struct box *box)
{
    payload_put_floats(&chunk->payload, &level->error_m, 1);
    payload_put_u32(&chunk->payload, (uint32_t)level->mesh_count);
    for (size_t i = 0; i < level->mesh_count; i++) {
        put_handle(chunk, level->meshes[i]);
        box_add(box, &mesh_of(writer, level->meshes[i])->box);
    }
}

static void put_collision(drft_payload *payload, const struct mesh_arrays *collision, struct box *box)
{
    payload_put_triangles(payload, collision);
    box_add_points(box, collision->attributes[WC_POSITIONS], collision->vertex_count);
}

static struct pending_chunk material_names_chunk(const char code[4], const struct drft_new_material_names *names)
{
    struct pending_chunk chunk = start_chunk(code);
    if (!names->run_count && !names->mesh_count)
        return chunk;
    struct string_table strings = {0};
    for (size_t i = 0; i < names->run_count; i++)
        string_index(&strings, names->runs[i].material);
    for (size_t i = 0; i < names->mesh_count; i++)
        string_index(&strings, names->meshes[i].material);
    const uint32_t head[] = {DRFT_MATERIAL_NAMES_VERSION, (uint32_t)strings.indices.count, (uint32_t)names->run_count,
                             (uint32_t)names->mesh_count};
    payload_put(&chunk.payload, head, sizeof head);
    payload_put(&chunk.payload, strings.payload.items, strings.payload.count);
    for (size_t i = 0; i < names->run_count; i++) {
        payload_put_u32(&chunk.payload, names->runs[i].first);
        payload_put_u32(&chunk.payload, string_index(&strings, names->runs[i].material));
    }
    for (size_t i = 0; i < names->mesh_count; i++) {
        put_handle(&chunk, names->meshes[i].mesh);
        payload_put_u32(&chunk.payload, string_index(&strings, names->meshes[i].material));
        payload_put_u32(&chunk.payload, names->meshes[i].flags);
    }
    string_table_free(&strings);
    return chunk;
}

void drft_writer_add_region(struct drft_writer *writer, const struct drft_new_region *region)
{
    struct pending_chunk chunk = start_chunk("REGN");
    drft_payload *payload = &chunk.payload;
    struct box box = box_empty();
    payload_put_u32(payload, region->id);
    size_t bounds_offset = payload->count;
    payload_put_box(payload, &box);

    payload_put_u32(payload, (uint32_t)region->level_count);
    for (size_t i = 0; i < region->level_count; i++)
        put_level(writer, &chunk, &region->levels[i], &box);
    payload_put_u32(payload, (uint32_t)region->prop_count);
    for (size_t i = 0; i < region->prop_count; i++)
        put_group(writer, &chunk, &region->props[i], &box);
    payload_put_u32(payload, (uint32_t)region->occluder_count);
    payload_put_floats(payload, region->occluders, 6 * region->occluder_count);
    put_collision(payload, &region->collision, &box);

    size_t length = payload->count;
    payload->count = bounds_offset;
    if (region->bounds)
        payload_put_floats(payload, region->bounds, 6);
    else
        payload_put_box(payload, &box);
    payload->count = length;
    box_add(&writer->placed_box, &box);
    writer_limit_coarse_uv_m(writer, region);
    writer->geometry_bytes += length;
    spill(writer, &chunk);
    VECTOR_PUSH(&writer->regions,
                (struct pending_region){chunk, material_names_chunk("WCRM", &region->material_names)});
}

void drft_writer_set_material_names(struct drft_writer *writer, const struct drft_new_material_names *names)
{
    struct pending_chunk chunk = material_names_chunk("WCFM", names);
    if (chunk.payload.count)
        VECTOR_PUSH(&writer->others, chunk);
}

void drft_writer_add_marker(struct drft_writer *writer, const char *name, const double position[3], const float axes[9],
                            const char *extras)
{
    writer->marker_count++;
    payload_put(&writer->markers, position, sizeof(double[3]));
    payload_put_floats(&writer->markers, axes, 9);
    payload_put_string(&writer->markers, name);
    payload_put_string(&writer->markers, extras);
}

void drft_writer_add_hull(struct drft_writer *writer, const float *points, size_t point_count)
{
    payload_put_floats(&writer->hull_points, points, 3 * point_count);
    VECTOR_PUSH(&writer->hull_ends, (uint32_t)(writer->hull_points.count / (3 * sizeof(float))));
}

void drft_writer_add_light(struct drft_writer *writer, const char *name, const wc_light *light)
{
    const float position[] = {(float)light->position[0], (float)light->position[1], (float)light->position[2]};
    const float rest[] = {light->intensity, light->range_m, light->inner_cone_rad, light->outer_cone_rad, 0};
    payload_put_u32(&writer->lights, light->kind);
    payload_put_u32(&writer->lights, string_index(&writer->light_names, name));
    payload_put_floats(&writer->lights, position, 3);
    payload_put_floats(&writer->lights, light->direction, 3);
    payload_put_floats(&writer->lights, light->color, 3);
    payload_put_floats(&writer->lights, rest, COUNT_OF(rest));
}

void drft_writer_add_chunk(struct drft_writer *writer, const char code[4], const void *bytes, size_t length)
{
    struct pending_chunk chunk = start_chunk(code);
    payload_put(&chunk.payload, bytes, length);
    VECTOR_PUSH(&writer->others, chunk);
}

uint64_t drft_writer_bytes(const struct drft_writer *writer)
{
    return writer->geometry_bytes;
}
