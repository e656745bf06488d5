#include "drft/validate.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "drft/catalog.h"
#include "drft/hierarchy.h"
#include "drft/markers.h"
#include "drft/material_names.h"
#include "drft/mesh.h"
#include "drft/placed_collision.h"

struct validation {
    const uint8_t *file;
    struct drft_table table;
    struct drft_catalog catalog;
    struct piece *meshes;      /* by ordinal: each mesh's counts, attributes and bounds, and none of its arrays */
    struct map pieces;         /* into `meshes` */
    struct map material_names; /* a set of hashes */
    uint32_t proxy_count, shape_count;
    struct drft_summary *summary;
    struct error *error;
};

static const void *bytes_of(const struct validation *validation, const struct drft_chunk *chunk)
{
    return validation->file + chunk->offset;
}

static bool read_region(const struct validation *validation, uint32_t ordinal, enum drft_stage stage,
                        struct drft_region *region)
{
    const struct drft_chunk *chunk = validation->table.regions.items[ordinal];
    return drft_region_read(region, stage, bytes_of(validation, chunk), chunk->length, chunk->length,
                            validation->error) == DRFT_DONE ||
           drft_blame(chunk, validation->error);
}

static bool fill_catalog(struct validation *validation)
{
    const struct drft_table *table = &validation->table;
    if (!drft_catalog_read(&validation->catalog, table, validation->file, validation->error))
        return false;
    for (uint32_t i = 0; i < table->regions.count; i++) {
        struct drft_region region;
        if (!read_region(validation, i, DRFT_STAGE_COLLISION, &region))
            return false;
        validation->summary->levels += region.level_count;
        validation->summary->occluders += region.occluder_count;
        validation->summary->collision_triangles += region.collision.index_count / 3;
    }
    return true;
}

static bool check_stored_mesh(const struct validation *validation, const struct drft_chunk *chunk, struct piece *found)
{
    const void *bytes = bytes_of(validation, chunk);
    struct drft_mesh mesh;
    if (!drft_mesh_read(&mesh, chunk, bytes, validation->error) ||
        !drft_mesh_decode(&mesh, bytes, &(struct mesh_arrays){0}, found->bounds, validation->error))
        return drft_blame(chunk, validation->error);
    found->vertex_count = mesh.vertex_count;
    found->index_count = mesh.index_count;
    found->attributes = mesh.attributes;
    return true;
}

static bool check_assembly(struct validation *validation, const struct drft_chunk *chunk, struct piece *found)
{
    struct assembly assembly;
    struct assembly_size size;
    if (!drft_assembly_read(&assembly, bytes_of(validation, chunk), chunk->length, validation->error))
        return drft_blame(chunk, validation->error);
    if (!drft_catalog_check_assembly(&validation->catalog, chunk->ordinal, &assembly, validation->error))
        return false;
    if (!assembly_measure(&assembly, &validation->pieces, &size, validation->error) ||
        !assembly_bounds(&assembly, &validation->pieces, found->bounds, validation->error))
        return drft_blame(chunk, validation->error);
    found->vertex_count = size.vertex_count;
    found->index_count = size.index_count;
    found->attributes = assembly.attributes;
    validation->summary->assemblies++;
    validation->summary->copies += assembly.copy_count;
    return true;
}

static bool check_mesh(struct validation *validation, const struct drft_chunk *chunk)
{
    struct drft_summary *summary = validation->summary;
    struct piece *mesh = &validation->meshes[chunk->ordinal];
    if (chunk->code == DRFT_MSHC ? !check_assembly(validation, chunk, mesh)
                                 : !check_stored_mesh(validation, chunk, mesh))
        return false;
    if (validation->catalog.claims[chunk->ordinal].role == DRFT_PIECE) {
        map_put(&validation->pieces, chunk->ordinal, mesh);
        summary->pieces++;
        return drft_piece_check(chunk, mesh->vertex_count, mesh->index_count, validation->error) ||
               drft_blame(chunk, validation->error);
    }
    summary->vertices += mesh->vertex_count;
    summary->triangles += mesh->index_count / 3;
    summary->expanded_bytes += mesh_block_bytes(mesh->vertex_count, mesh->index_count, mesh->attributes);
    return true;
}

static bool check_meshes(struct validation *validation)
{
    const struct drft_table *table = &validation->table;
    validation->meshes = calloc((size_t)table->meshes.count + 1, sizeof *validation->meshes);
    if (!validation->meshes)
        return FAIL_TRANSIENT(validation->error, "table: out of memory for %u meshes", table->meshes.count);
    for (uint32_t i = 0; i < table->meshes.count; i++)
        if (!check_mesh(validation, table->meshes.items[i]))
            return false;
    for (uint32_t i = 0; i < table->outlines.count; i++)
        if (!check_stored_mesh(validation, table->outlines.items[i], &(struct piece){0}))
            return false;
    return true;
}

/* Adds the number of matrices to `count`. */
static bool check_groups(const struct validation *validation, const struct drft_chunk *chunk, struct drft_groups groups,
                         uint64_t *count)
{
    const struct drft_group *group = groups.first;
    for (uint32_t i = 0; i < groups.count; i++, group = drft_group_next(group)) {
        float bounds[6];
        bounds_clear(bounds);
        for (size_t k = 0; k < group->matrix_count; k++) {
            if (!bounds_add_placed(bounds, validation->meshes[group->mesh].bounds, group->matrices + 16 * k,
                                   MATRIX_4X4)) {
                error_set(validation->error, "group %u: matrix %zu puts mesh %u at positions that are not finite", i, k,
                          group->mesh);
                return drft_blame(chunk, validation->error);
            }
        }
        *count += group->matrix_count;
    }
    return true;
}

static bool check_instances_and_props(const struct validation *validation)
{
    const struct drft_table *table = &validation->table;
    for (uint32_t i = 0; i < table->regions.count; i++) {
        struct drft_region region;
        if (!read_region(validation, i, DRFT_STAGE_PROPS, &region) ||
            !check_groups(validation, table->regions.items[i], region.props, &validation->summary->props))
            return false;
    }
    return check_groups(validation, table->instances, validation->catalog.instances, &validation->summary->instances);
}

static bool check_material_names(struct validation *validation, const struct drft_chunk *chunk)
{
    struct drft_material_names found;
    if (!drft_material_names_read(&found, bytes_of(validation, chunk), chunk->length, validation->error))
        return false;
    for (uint32_t i = 0; i < found.name_count; i++)
        if (found.names[i].length)
            map_put_number(&validation->material_names, hash_bytes(0, found.names[i].bytes, found.names[i].length), 1);
    validation->summary->collision_materials = (uint32_t)validation->material_names.count;
    drft_material_names_free(&found);
    return true;
}

static bool check_proxy(const struct drft_chunk *chunk, const void *bytes, struct error *error)
{
    struct drft_mesh mesh;
    float bounds[6];
    return drft_mesh_read(&mesh, &(struct drft_chunk){.code = DRFT_MSHQ, .length = chunk->length}, bytes, error) &&
           drft_mesh_decode(&mesh, bytes, &(struct mesh_arrays){0}, bounds, error);
}

/* Those that other chunks have no bearing on, but for their number. */
static bool check_lone_chunk(struct validation *validation, const struct drft_chunk *chunk)
{
    const void *bytes = bytes_of(validation, chunk);
    struct drft_summary *summary = validation->summary;
    struct error *error = validation->error;
    struct drft_markers markers = {0};
    struct drft_hulls hulls = {0};
    struct drft_lights lights = {0};
    struct drft_texture texture = {0};
    bool sound = true;
    if (chunk->code == DRFT_HEAD)
        sound = drft_head_read(&summary->head, bytes, chunk->length, error);
    else if (chunk->code == DRFT_COLL)
        sound = drft_hulls_read(&hulls, bytes, chunk->length, error);
    else if (chunk->code == DRFT_LITE)
        sound = drft_lights_read(&lights, bytes, chunk->length, error);
    else if (chunk->code == DRFT_TEXS)
        sound = drft_texture_read(&texture, bytes, chunk->length, error);
    else if (chunk->code == DRFT_WCIL)
        sound = drft_texture_read(&(struct drft_texture){0}, bytes, chunk->length, error);
    else if (chunk->code == DRFT_WCMK)
        sound = drft_markers_read(&markers, bytes, chunk->length, error);
    else if (chunk->code == DRFT_WCRM || chunk->code == DRFT_WCFM)
        sound = check_material_names(validation, chunk);
    else if (chunk->code == DRFT_WCHI)
        sound = drft_hierarchy_read(&(struct drft_hierarchy){0}, bytes, chunk->length, validation->table.regions.count,
                                    validation->proxy_count, error);
    else if (chunk->code == DRFT_WCPX)
        sound = check_proxy(chunk, bytes, error);
    else if (chunk->code == DRFT_WCCS)
        sound = drft_shape_read(&(struct drft_triangles){0}, bytes, chunk->length, error);
    else if (chunk->code == DRFT_WCPC)
        sound = drft_placed_collision_read(&(struct drft_placed_collision){0}, bytes, chunk->length,
                                           validation->shape_count, error);
    summary->markers += markers.count;
    summary->hulls += hulls.count;
    summary->lights += lights.count;
    summary->image_bytes += texture.image_bytes;
    drft_lights_free(&lights);
    return sound || drft_blame(chunk, error);
}

static bool check_chunks(struct validation *validation)
{
    const struct drft_table *table = &validation->table;
    struct drft_summary *summary = validation->summary;
    for (uint32_t i = 0; i < table->header.chunk_count; i++) {
        validation->proxy_count += table->chunks[i].code == DRFT_WCPX;
        validation->shape_count += table->chunks[i].code == DRFT_WCCS;
    }
    for (uint32_t i = 0; i < table->header.chunk_count; i++)
        if (!check_lone_chunk(validation, &table->chunks[i]))
            return false;
    if (!fill_catalog(validation) || !check_meshes(validation) || !check_instances_and_props(validation))
        return false;
    summary->header = table->header;
    summary->meshes = table->meshes.count;
    summary->outlines = table->outlines.count;
    summary->regions = table->regions.count;
    summary->textures = table->textures.count;
    summary->materials = validation->catalog.materials.count;
    return true;
}

bool drft_validate(const void *bytes, size_t length, struct drft_summary *summary, struct error *error)
{
    struct validation validation = {.file = bytes, .summary = summary, .error = error};
    *summary = (struct drft_summary){0};
    bool sound = drft_table_read(&validation.table, bytes, length, length, error) && check_chunks(&validation);
    map_free(&validation.pieces);
    map_free(&validation.material_names);
    free(validation.meshes);
    drft_catalog_free(&validation.catalog);
    drft_table_free(&validation.table);
    return sound;
}
