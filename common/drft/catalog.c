#include "drft/catalog.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "drft/cursor.h"
#include "geometry/bounds.h"
#include "geometry/pbr.h"

enum {
    ROLE_TEXT_BYTES = 48
};

bool drft_catalog_start(struct drft_catalog *catalog, const struct drft_table *table, struct error *error)
{
    *catalog = (struct drft_catalog){
        .table = table,
        .claims = calloc((size_t)table->meshes.count + 1, sizeof *catalog->claims),
        .regions = calloc((size_t)table->regions.count + 1, sizeof *catalog->regions),
    };
    return (catalog->claims && catalog->regions) ||
           FAIL_TRANSIENT(error, "table: out of memory for %u meshes and %u regions", table->meshes.count,
                          table->regions.count);
}

void drft_catalog_free(struct drft_catalog *catalog)
{
    if (catalog->is_borrowed)
        *catalog = (struct drft_catalog){0};
    for (uint32_t i = 0; catalog->regions && i < catalog->table->regions.count; i++)
        free(catalog->regions[i].errors_m);
    free(catalog->regions);
    free(catalog->claims);
    free(catalog->image_uses);
    free(catalog->instance_bytes);
    free(catalog->material_bytes);
    drft_materials_free(&catalog->materials);
    drft_image_index_free(&catalog->images);
    map_free(&catalog->region_ids);
    *catalog = (struct drft_catalog){0};
}

static const char *role_text(char out[ROLE_TEXT_BYTES], const struct drft_catalog *catalog, struct drft_claim claim)
{
    if (claim.role == DRFT_PIECE)
        return "a piece in KITS";
    if (claim.role == DRFT_PROTOTYPE)
        return "instanced by INST";
    if (claim.role == DRFT_PROP)
        snprintf(out, ROLE_TEXT_BYTES, "a prop of region %u", catalog->regions[claim.region].id);
    else
        snprintf(out, ROLE_TEXT_BYTES, "in level %u of region %u", claim.level, catalog->regions[claim.region].id);
    return out;
}

/* A mesh has one role, and only a prop or a prototype may be named for it again. */
static bool check_claim(const struct drft_catalog *catalog, uint32_t mesh, struct drft_claim claim, struct error *error)
{
    char first[ROLE_TEXT_BYTES], second[ROLE_TEXT_BYTES];
    if (mesh >= catalog->table->meshes.count)
        return FAIL(error, "mesh %u, which is %s, is out of range: the file has %u", mesh,
                    role_text(first, catalog, claim), catalog->table->meshes.count);
    struct drft_claim held = catalog->claims[mesh];
    if (held.role == DRFT_UNCLAIMED ||
        (held.role == claim.role && (held.role == DRFT_PROP || held.role == DRFT_PROTOTYPE)))
        return true;
    return FAIL(error, "mesh %u is %s, so it cannot also be %s", mesh, role_text(first, catalog, held),
                role_text(second, catalog, claim));
}

static bool add_claim(struct drft_catalog *catalog, uint32_t mesh, struct drft_claim claim, struct error *error)
{
    if (!check_claim(catalog, mesh, claim, error))
        return false;
    if (catalog->claims[mesh].role == DRFT_UNCLAIMED)
        catalog->claims[mesh] = claim;
    return true;
}

static bool add_group_claims(struct drft_catalog *catalog, struct drft_groups groups, struct drft_claim claim,
                             struct error *error)
{
    const struct drft_group *group = groups.first;
    for (uint32_t i = 0; i < groups.count; i++, group = drft_group_next(group))
        if (!add_claim(catalog, group->mesh, claim, error))
            return false;
    return true;
}

static bool add_kit(struct drft_catalog *catalog, const void *bytes, size_t length, struct error *error)
{
    struct cursor cursor = cursor_over(bytes, length, error);
    uint32_t count;
    if (!cursor_u32(&cursor, &count, "count"))
        return false;
    const uint32_t *pieces = cursor_take(&cursor, count, sizeof *pieces, "pieces");
    if (!pieces)
        return false;
    uint64_t stored_bytes = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i && pieces[i] <= pieces[i - 1])
            return FAIL(error, "its pieces are not in ascending order: %u follows %u", pieces[i], pieces[i - 1]);
        if (!add_claim(catalog, pieces[i], (struct drft_claim){.role = DRFT_PIECE}, error))
            return false;
        const struct drft_chunk *chunk = catalog->table->meshes.items[pieces[i]];
        if (chunk->code == DRFT_MSHC)
            return FAIL(error, "mesh %u is an MSHC, so it cannot be a piece", pieces[i]);
        stored_bytes += chunk->length;
    }
    uint32_t file_bytes = catalog->table->header.total_bytes;
    return stored_bytes <= (uint64_t)file_bytes + DRFT_MAX_SHARED_PIECE_BYTES ||
           FAIL(error, "its pieces overlap: they claim %" PRIu64 " bytes of a file of %u", stored_bytes, file_bytes);
}

static bool keep(void **kept, const void *bytes, size_t length, struct error *error)
{
    *kept = malloc(length + 1);
    if (!*kept)
        return FAIL_TRANSIENT(error, "out of memory for its %zu bytes", length);
    if (length)
        memcpy(*kept, bytes, length);
    return true;
}

static bool add_instances(struct drft_catalog *catalog, const void *bytes, size_t length, struct error *error)
{
    return keep(&catalog->instance_bytes, bytes, length, error) &&
           drft_instances_read(&catalog->instances, catalog->instance_bytes, length, error) &&
           add_group_claims(catalog, catalog->instances, (struct drft_claim){.role = DRFT_PROTOTYPE}, error);
}

static bool add_materials(struct drft_catalog *catalog, const void *bytes, size_t length, struct error *error)
{
    return keep(&catalog->material_bytes, bytes, length, error) &&
           drft_materials_read(&catalog->materials, catalog->material_bytes, length, catalog->table->meshes.count,
                               catalog->table->textures.count, error);
}

bool drft_catalog_add(struct drft_catalog *catalog, const struct drft_chunk *chunk, const void *bytes,
                      struct error *error)
{
    if (chunk->code == DRFT_KITS)
        return add_kit(catalog, bytes, chunk->length, error) || drft_blame(chunk, error);
    if (chunk->code == DRFT_INST)
        return add_instances(catalog, bytes, chunk->length, error) || drft_blame(chunk, error);
    if (chunk->code == DRFT_WCIX)
        return drft_image_index_read(&catalog->images, catalog->table, bytes, error) || drft_blame(chunk, error);
    assert(chunk->code == DRFT_MATL);
    return add_materials(catalog, bytes, chunk->length, error) || drft_blame(chunk, error);
}

/* The head's three arrays share one allocation, which `errors_m` leads. */
static bool keep_levels(struct drft_region_head *head, const struct drft_region *region, uint32_t mesh_count,
                        struct error *error)
{
    size_t words = (size_t)region->level_count + 1 + mesh_count;
    head->errors_m = malloc(region->level_count * sizeof(float) + words * sizeof(uint32_t));
    if (!head->errors_m)
        return FAIL_TRANSIENT(error, "out of memory for a list of %u meshes", mesh_count);
    head->level_count = region->level_count;
    head->starts = (void *)(head->errors_m + head->level_count);
    head->meshes = head->starts + head->level_count + 1;
    head->starts[0] = 0;
    const struct drft_level *level = region->levels;
    for (uint32_t i = 0; i < head->level_count; i++, level = drft_level_next(level)) {
        head->errors_m[i] = level->error_m;
        head->starts[i + 1] = head->starts[i] + level->mesh_count;
        memcpy(head->meshes + head->starts[i], level->meshes, level->mesh_count * sizeof(uint32_t));
    }
    return true;
}

static bool add_head(struct drft_catalog *catalog, uint32_t ordinal, const struct drft_region *region,
                     struct error *error)
{
    uintptr_t twin = map_get_number(&catalog->region_ids, region->id);
    char name[DRFT_CHUNK_NAME_BYTES];
    if (twin)
        return FAIL(error, "region id %u is used twice: the %s has it too", region->id,
                    drft_chunk_name(name, catalog->table->regions.items[twin - 1]));
    map_put_number(&catalog->region_ids, region->id, (uintptr_t)ordinal + 1);

    struct drft_region_head *head = &catalog->regions[ordinal];
    head->id = region->id;
    memcpy(head->bounds, region->bounds, sizeof head->bounds);
    uint32_t mesh_count = 0;
    const struct drft_level *level = region->levels;
    for (uint32_t i = 0; i < region->level_count; i++, level = drft_level_next(level))
        for (uint32_t k = 0; k < level->mesh_count; k++, mesh_count++)
            if (!add_claim(catalog, level->meshes[k], (struct drft_claim){ordinal, DRFT_LEVEL, (uint8_t)i}, error))
                return false;
    return keep_levels(head, region, mesh_count, error);
}

bool drft_catalog_add_region(struct drft_catalog *catalog, uint32_t ordinal, const struct drft_region *region,
                             struct error *error)
{
    return add_head(catalog, ordinal, region, error) || drft_blame(catalog->table->regions.items[ordinal], error);
}

bool drft_catalog_check_props(const struct drft_catalog *catalog, uint32_t ordinal, const struct drft_region *region,
                              struct error *error)
{
    struct map seen = {0};
    bool sound = true;
    const struct drft_group *group = region->props.first;
    for (uint32_t i = 0; sound && i < region->props.count; i++, group = drft_group_next(group)) {
        if (map_get_number(&seen, group->mesh))
            sound = FAIL(error, "mesh %u is in two groups of region %u", group->mesh, region->id);
        else
            sound = check_claim(catalog, group->mesh, (struct drft_claim){.region = ordinal, .role = DRFT_PROP}, error);
        map_put_number(&seen, group->mesh, 1);
    }
    map_free(&seen);
    return sound || drft_blame(catalog->table->regions.items[ordinal], error);
}

bool drft_catalog_add_props(struct drft_catalog *catalog, uint32_t ordinal, const struct drft_region *region,
                            struct error *error)
{
    return drft_catalog_check_props(catalog, ordinal, region, error) &&
           add_group_claims(catalog, region->props, (struct drft_claim){.region = ordinal, .role = DRFT_PROP}, error);
}

void drft_image_use_add(struct drft_image_use *use, const wc_material *material, uint32_t map)
{
    use->flags |= map;
    if (map != DRFT_IMAGE_ALBEDO)
        return;
    if (material_is_blended(material) || (material->cutout > 0 && material->coverage > 0))
        use->flags |= DRFT_IMAGE_BLENDED;
    if (material->cutout > 0 && material->opacity > 0)
        use->cutout = fmaxf(use->cutout, material->cutout / material->opacity);
}

static void add_uses(struct drft_catalog *catalog, const struct drft_material *material, struct drft_claim claim)
{
    static const float anywhere[6] = {-INFINITY, -INFINITY, -INFINITY, INFINITY, INFINITY, INFINITY};
    const float *bounds = claim.role == DRFT_LEVEL ? catalog->regions[claim.region].bounds : anywhere;
    const int32_t maps[] = {material->albedo, material->emissive_map, material->normal_map, material->orm_map};
    for (unsigned i = 0; i < COUNT_OF(maps); i++) {
        if (maps[i] < 0)
            continue;
        struct drft_image_use *use = &catalog->image_uses[maps[i]];
        drft_image_use_add(use, &material->values, 1u << i);
        if (claim.role != DRFT_PIECE) {
            bounds_add_point(use->bounds, bounds);
            bounds_add_point(use->bounds, bounds + 3);
        }
    }
}

/* Only a mesh's vertices say whether it has layers, and which. But an imported file has none. */
void drft_catalog_find_uses(struct drft_catalog *catalog)
{
    uint32_t count = catalog->table->textures.count;
    free(catalog->image_uses);
    catalog->image_uses = memory_new(count, sizeof *catalog->image_uses);
    for (uint32_t i = 0; i < count; i++)
        bounds_clear(catalog->image_uses[i].bounds);
    bool shows_layers_alpha = false;
    for (uint32_t mesh = 0; mesh < catalog->materials.count; mesh++) {
        struct drft_material material = drft_material_of(&catalog->materials, mesh);
        add_uses(catalog, &material, catalog->claims[mesh]);
        shows_layers_alpha |=
            material.albedo < 0 && (material.values.cutout > 0 || material_is_blended(&material.values));
    }
    for (uint32_t i = 0; i < count && shows_layers_alpha && !catalog->table->image_index; i++)
        if (catalog->image_uses[i].flags & DRFT_IMAGE_COLOUR)
            catalog->image_uses[i].flags |= DRFT_IMAGE_LAYER;
}

bool drft_catalog_read(struct drft_catalog *catalog, const struct drft_table *table, const void *file,
                       struct error *error)
{
    if (!drft_catalog_start(catalog, table, error))
        return false;
    const struct drft_chunk *singles[] = {table->kit, table->instances, table->materials, table->image_index};
    for (size_t i = 0; i < COUNT_OF(singles); i++)
        if (singles[i] && !drft_catalog_add(catalog, singles[i], (const char *)file + singles[i]->offset, error))
            return false;
    for (uint32_t i = 0; i < table->regions.count; i++) {
        const struct drft_chunk *chunk = table->regions.items[i];
        struct drft_region region;
        if (drft_region_read(&region, DRFT_STAGE_PROPS, (const char *)file + chunk->offset, chunk->length,
                             chunk->length, error) != DRFT_DONE)
            return drft_blame(chunk, error);
        if (!drft_catalog_add_region(catalog, i, &region, error) || !drft_catalog_add_props(catalog, i, &region, error))
            return false;
    }
    drft_catalog_find_uses(catalog);
    return true;
}

bool drft_catalog_check_assembly(const struct drft_catalog *catalog, uint32_t ordinal, const struct assembly *assembly,
                                 struct error *error)
{
    const struct drft_chunks *meshes = &catalog->table->meshes;
    for (uint32_t i = 0; i < assembly->copy_count; i++) {
        uint32_t piece = assembly->copies[i].piece;
        if (piece >= meshes->count || catalog->claims[piece].role != DRFT_PIECE)
            error_set(error, "copy %u names mesh %u, which is not a piece in KITS", i, piece);
        else if (piece >= ordinal)
            error_set(error, "copy %u names piece %u, which comes after the assembly and must come before", i, piece);
        else
            continue;
        return drft_blame(meshes->items[ordinal], error);
    }
    return true;
}
