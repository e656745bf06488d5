/* Hashes what is drawn of each region, and of the model, at all their levels. A reader needs that as soon as it shows
 * one level, when it may have none of the pages of the others' props, kit pieces and images. */
#include "base/hash.h"
#include "drftz/cut.h"
#include "geometry/bounds.h"

struct cell_hasher {
    const struct drftz_cut *cut;
    uint64_t *images; /* by ordinal */
};

static uint64_t with_chunk(uint64_t hash, const struct drftz_cut *cut, const struct drft_chunk *chunk)
{
    return hash_number(hash, chunk ? cut->content_ids[chunk - cut->table.chunks] : 0);
}

static uint64_t with_meshes(uint64_t hash, const struct cell_hasher *hasher, const uint32_t *ordinals, size_t count)
{
    const struct drftz_cut *cut = hasher->cut;
    for (size_t i = 0; i < count; i++) {
        struct drft_material material = drft_material_of(&cut->catalog.materials, ordinals[i]);
        const int32_t maps[] = {material.albedo, material.emissive_map, material.normal_map, material.orm_map};
        for (size_t k = 0; k < COUNT_OF(maps); k++)
            hash = hash_number(hash, maps[k] < 0 ? 0 : hasher->images[maps[k]]);
        hash = hash_bytes(with_chunk(hash, cut, cut->table.meshes.items[ordinals[i]]), &material.values,
                          sizeof material.values);
        hash = hash_bytes(hash, material.name.bytes, material.name.length);
    }
    return hash;
}

static uint64_t hash_model(const struct cell_hasher *hasher)
{
    const struct drftz_cut *cut = hasher->cut;
    uint64_t hash = with_chunk(with_chunk(0, cut, cut->table.instances), cut, cut->table.lights);
    const struct drft_group *group = cut->catalog.instances.first;
    for (uint32_t i = 0; i < cut->catalog.instances.count; i++, group = drft_group_next(group))
        hash = with_meshes(hash, hasher, &group->mesh, 1);
    for (uint32_t i = 0; i < cut->table.meshes.count; i++)
        hash = with_meshes(hash, hasher, &i, cut->catalog.claims[i].role == DRFT_UNCLAIMED);
    for (uint32_t i = 0; i < cut->table.outlines.count; i++)
        hash = with_chunk(hash, cut, cut->table.outlines.items[i]);
    return hash;
}

/* Equal images share an id, so one that a material names stands for its twins too. */
static void name_twins(struct drftz_cut *cut, const uint64_t *images)
{
    struct drft_image_use *uses = cut->catalog.image_uses;
    struct map named = {0};
    for (uint32_t i = 0; i < cut->table.textures.count; i++)
        if (!bounds_are_empty(uses[i].bounds))
            map_put(&named, images[i], &uses[i]);
    for (uint32_t i = 0; i < cut->table.textures.count; i++)
        if (bounds_are_empty(uses[i].bounds) && map_get(&named, images[i]))
            memcpy(&uses[i], map_get(&named, images[i]), sizeof uses[i]);
    map_free(&named);
}

void drftz_hash_cells(struct drftz_cut *cut)
{
    const struct drft_table *table = &cut->table;
    struct cell_hasher hasher = {cut, memory_new(table->textures.count, sizeof *hasher.images)};
    for (uint32_t i = 0; i < table->textures.count; i++) {
        struct drft_image_levels levels = drft_image_levels(&cut->catalog.images, table, i);
        for (uint32_t level = 0; level < levels.count; level++)
            hasher.images[i] = with_chunk(hasher.images[i], cut, levels.chunks[level]);
    }
    name_twins(cut, hasher.images);
    cut->region_hashes = memory_new(table->regions.count, sizeof *cut->region_hashes);
    for (uint32_t i = 0; i < table->regions.count; i++) {
        const struct drft_region_head *head = &cut->catalog.regions[i];
        struct drftz_references props = drftz_cut_references(cut, (uint32_t)(table->regions.items[i] - table->chunks));
        uint64_t hash = with_meshes(with_chunk(0, cut, table->regions.items[i]), &hasher, props.ordinals, props.count);
        cut->region_hashes[i] = with_meshes(hash, &hasher, head->meshes, head->starts[head->level_count]) | 1;
    }
    cut->model_hash = hash_model(&hasher) | 1;
    free(hasher.images);
}
