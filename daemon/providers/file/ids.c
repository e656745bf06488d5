#include "providers/file/ids.h"

#include "base/hash.h"
#include "drftz/drftz.h"
#include "geometry/bounds.h"

uint64_t drft_chunk_hash(const struct drft_file *file, const struct drft_chunk *chunk)
{
    const struct drftz_index *index = input_reader_index(&file->reader);
    return index && chunk ? drftz_content_id(index, chunk) : 0;
}

wc_id drft_mesh_id(const struct mesh_arrays *arrays)
{
    uint64_t hash = hash_bytes(WC_ID_MESH, arrays->indices, sizeof(uint32_t) * arrays->index_count);
    for (unsigned i = 0; i < ATTRIBUTE_COUNT; i++)
        if (arrays->attributes[i])
            hash = hash_bytes(hash_number(hash, i), arrays->attributes[i],
                              sizeof(float) * attribute_widths[i] * arrays->vertex_count);
    return hash | 1;
}

uint64_t drft_hash_copies(uint64_t seed, const wc_copy *copies, size_t count)
{
    for (size_t i = 0; i < count; i++)
        seed = hash_bytes(seed, &copies[i].surface, sizeof *copies - offsetof(wc_copy, surface));
    return seed;
}

/* ---- Ids that are needed before the bytes ---- */

wc_id drft_early_id(const struct drft_file *file, const struct drft_chunk *chunk)
{
    uint64_t hash = drft_chunk_hash(file, chunk);
    if (!hash)
        hash = hash_number(version_identity(file->reader.version), (uint64_t)(chunk - file->table.chunks));
    return hash_number(hash, chunk->length) | 1;
}

static uint64_t size_key(const struct drft_chunk *chunk)
{
    return (uint64_t)chunk->code << 32 | chunk->length;
}

bool drft_may_inherit_id(const struct drft_file *file, const struct drft_chunk *chunk)
{
    return map_get_number(&file->ids.inherited_sizes, size_key(chunk));
}

wc_id drft_inherited_id(const struct drft_file *file, uint64_t hash, wc_id otherwise)
{
    wc_id id = map_get_number(&file->ids.inherited, hash);
    return id ? id : otherwise;
}

void drft_note_id(struct drft_file *file, const struct drft_chunk *chunk, uint64_t hash, wc_id id)
{
    if (input_reader_index(&file->reader))
        return;
    map_put_number(&file->ids.noted, hash, id);
    map_put_number(&file->ids.noted_sizes, size_key(chunk), 1);
}

void drft_inherit_ids(struct drft_file *file, const struct drft_file *last)
{
    if (input_reader_index(&file->reader))
        return;
    if (!file->ids.images)
        file->ids.images = memory_new(file->table.textures.count, sizeof *file->ids.images);
    MAP_EACH (slot, &last->ids.noted)
        map_put_number(&file->ids.inherited, slot->key, slot->number);
    MAP_EACH (slot, &last->ids.noted_sizes)
        map_put_number(&file->ids.inherited_sizes, slot->key, 1);
}

void drft_ids_free(struct file_ids *ids)
{
    free(ids->pieces);
    free(ids->images);
    map_free(&ids->noted);
    map_free(&ids->noted_sizes);
    map_free(&ids->inherited);
    map_free(&ids->inherited_sizes);
}

/* ---- Images ---- */

/* In a file without materials an image is used by its index, as a vertex's layer, so that is part of what it is. So is
 * what materials use it for, which decides how its mips are filtered. */
static uint64_t image_seed(const struct drft_file *file, uint32_t index)
{
    uint64_t seed = hash_number(WC_ID_IMAGE, file->catalog.materials.count ? UINT64_MAX : index);
    return image_usage_hash(seed, &file->textures.facts[index].usage);
}

wc_id drft_image_id(const struct drft_file *file, uint32_t index)
{
    if (file->ids.images && file->ids.images[index])
        return file->ids.images[index];
    struct drft_image_levels levels = drft_image_levels(&file->catalog.images, &file->table, index);
    uint64_t hash = image_seed(file, index);
    for (uint32_t level = 0; level < levels.count; level++)
        hash = hash_number(hash, drft_early_id(file, levels.chunks[level]));
    return hash | 1;
}

bool drft_has_data_twin(const struct drft_file *file, uint32_t index)
{
    const struct image_usage *usage = &file->textures.facts[index].usage;
    return usage->is_colour && (usage->is_normals || usage->is_orm);
}

struct image_usage drft_data_usage(const struct drft_file *file, uint32_t index)
{
    struct image_usage usage = file->textures.facts[index].usage;
    usage.is_colour &= !drft_has_data_twin(file, index);
    return usage;
}

wc_id drft_data_image_id(const struct drft_file *file, uint32_t index)
{
    struct image_usage usage = drft_data_usage(file, index);
    wc_id id = drft_image_id(file, index);
    return drft_has_data_twin(file, index) ? image_usage_hash(id, &usage) | 1 : id;
}

void drft_list_image(const struct drft_file *file, uint32_t index, struct map *indices)
{
    map_put_number(indices, drft_image_id(file, index), (uintptr_t)index + 1);
    if (drft_has_data_twin(file, index))
        map_put_number(indices, drft_data_image_id(file, index), (uintptr_t)index + 1);
}

static bool image_is_known(const struct drft_file *file, uint32_t index)
{
    struct drft_image_levels levels = drft_image_levels(&file->catalog.images, &file->table, index);
    for (uint32_t level = 0; level < levels.count; level++)
        if (!drft_chunk_is_known(levels.chunks[level]))
            return false;
    return true;
}

/* An index knows which images are named before it has their ids, or the materials that name them. */
static bool name_indexed_image(struct drft_file *file, uint32_t index)
{
    bool is_named = drft_image_is_named(file, index);
    if (is_named && image_is_known(file, index))
        drft_list_image(file, index, &file->textures.named);
    return is_named;
}

bool drft_name_images(struct drft_file *file)
{
    if (file->catalog.is_borrowed) {
        bool has_any = false;
        for (uint32_t i = 0; i < file->table.textures.count; i++)
            has_any |= name_indexed_image(file, i);
        return has_any;
    }
    for (uint32_t mesh = 0; mesh < file->catalog.materials.count; mesh++) {
        struct drft_material material = drft_material_of(&file->catalog.materials, mesh);
        const int32_t maps[] = {material.albedo, material.emissive_map, material.normal_map, material.orm_map};
        for (size_t i = 0; i < COUNT_OF(maps) && file->catalog.claims[mesh].role != DRFT_PIECE; i++)
            if (maps[i] >= 0)
                drft_list_image(file, (uint32_t)maps[i], &file->textures.named);
    }
    return file->textures.named.count;
}

bool drft_image_is_named(const struct drft_file *file, uint32_t index)
{
    return file->catalog.is_borrowed ? !bounds_are_empty(file->catalog.image_uses[index].bounds)
                                     : map_get_number(&file->textures.named, drft_image_id(file, index)) != 0;
}

/* An image with smaller levels is more than its chunk, and no file that has them is written without hashes. */
static bool is_one_chunk(const struct drft_file *file, uint32_t index)
{
    return drft_image_levels(&file->catalog.images, &file->table, index).count == 1;
}

/* Twice, so that equal images keep an id each for as long as they keep their indices. */
void drft_note_image(struct drft_file *file, uint32_t index, uint64_t hash)
{
    if (!is_one_chunk(file, index))
        return;
    const struct drft_chunk *chunk = file->table.textures.items[index];
    drft_note_id(file, chunk, hash_number(hash_number(hash, image_seed(file, index)), index),
                 drft_image_id(file, index));
    drft_note_id(file, chunk, hash_number(hash, image_seed(file, index)), drft_image_id(file, index));
}

void drft_gather_image_id(struct drft_task *task, uint32_t index)
{
    struct drft_file *file = task->file;
    const struct drft_chunk *chunk = file->table.textures.items[index];
    if (file->catalog.is_borrowed) {
        struct drft_image_levels levels = drft_image_levels(&file->catalog.images, &file->table, index);
        for (uint32_t level = 0; level < levels.count; level++)
            inputs_know(&task->inputs, levels.chunks[level]);
        name_indexed_image(file, index);
    }
    if (!drft_may_inherit_id(file, chunk) || file->ids.images[index] || !is_one_chunk(file, index))
        return;
    const void *bytes = inputs_chunk(&task->inputs, chunk);
    if (!bytes)
        return;
    uint64_t hash = hash_bytes(0, bytes, chunk->length);
    wc_id own = drft_image_id(file, index);
    wc_id moved = drft_inherited_id(file, hash_number(hash, image_seed(file, index)), own);
    file->ids.images[index] =
        drft_inherited_id(file, hash_number(hash_number(hash, image_seed(file, index)), index), moved);
    if (map_get_number(&file->textures.named, own))
        drft_list_image(file, index, &file->textures.named);
    drft_note_image(file, index, hash);
}

/* ---- Shapes ---- */

static uint64_t hash_shape(const double origin[3], const struct shape_input *shape)
{
    uint64_t hash =
        hash_bytes(hash_number(WC_ID_SHAPE, (uint64_t)shape->type << 32 | shape->kind), origin, sizeof(double[3]));
    hash = hash_bytes(hash, shape->points, sizeof(float[3]) * shape->point_count);
    hash = hash_bytes(hash, shape->indices, sizeof(uint32_t) * shape->index_count);
    hash = hash_text(hash_bytes(hash, shape->matrix, shape->matrix ? sizeof(float[12]) : 0), shape->material);
    for (uint32_t i = 0; i < shape->material_run_count; i++)
        hash = hash_text(hash_number(hash, shape->material_runs[i].first), shape->material_runs[i].name);
    return hash;
}

void drft_name_shapes(const double origin[3], struct shape_input *shapes, size_t count)
{
    struct map twins = {0}; /* equal shapes are counted, so that each has an id of its own */
    for (struct shape_input *shape = shapes; shape < shapes + count; shape++) {
        uint64_t hash = hash_shape(origin, shape);
        uintptr_t earlier = map_get_number(&twins, hash);
        map_put_number(&twins, hash, earlier + 1);
        shape->id = hash_number(hash, earlier) | 1;
        shape->owner_id = shape->kind == WC_KIND_PROP ? hash_number(shape->id, WC_KIND_PROP) | 1 : 0;
    }
    map_free(&twins);
}
