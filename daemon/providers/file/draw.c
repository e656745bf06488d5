#include "providers/file/draw.h"

#include <stdatomic.h>

#include "base/hash.h"
#include "providers/file/ids.h"

enum {
    LAYOUT_READ_BYTES = 256
};

bool assembly_input_read(struct assembly_input *input, const struct drft_file *file, const void *bytes,
                         struct error *error)
{
    if (!drft_assembly_read(&input->assembly, bytes, input->chunk->length, error))
        return drft_blame(input->chunk, error);
    if (!drft_catalog_check_assembly(&file->catalog, input->chunk->ordinal, &input->assembly, error))
        return false;
    struct map seen = {0};
    const wc_copy *copies = input->assembly.copies;
    for (uint32_t i = 0; i < input->assembly.copy_count; i++) {
        if ((i && copies[i].piece == copies[i - 1].piece) || map_get_number(&seen, copies[i].piece))
            continue;
        map_put_number(&seen, copies[i].piece, 1);
        VECTOR_PUSH(&input->ordinals, copies[i].piece);
    }
    map_free(&seen);
    input->is_read = true;
    return true;
}

bool assembly_input_gather(struct assembly_input *input, struct drft_task *task, bool with_pieces, struct error *error)
{
    const void *bytes = inputs_chunk(&task->inputs, input->chunk);
    if (!bytes)
        return true;
    if (!input->is_read && !assembly_input_read(input, task->file, bytes, error))
        return false;
    drft_note_attributes(task->file, input->assembly.attributes);
    for (size_t i = 0; with_pieces && i < input->ordinals.count; i++)
        inputs_chunk(&task->inputs, task->file->table.meshes.items[input->ordinals.items[i]]);
    return true;
}

bool assembly_input_decode(struct assembly_input *input, const struct drft_task *task, struct assembly_size *size,
                           struct error *error)
{
    VECTOR_EACH (ordinal, &input->ordinals) {
        const struct piece *piece = inputs_piece(&task->inputs, task->file->table.meshes.items[*ordinal], error);
        if (!piece)
            return false;
        map_put(&input->pieces, *ordinal, (void *)piece);
    }
    return assembly_measure(&input->assembly, &input->pieces, size, error) || drft_blame(input->chunk, error);
}

void assembly_input_free(struct assembly_input *input)
{
    VECTOR_FREE(&input->ordinals);
    map_free(&input->pieces);
}

struct drft_chunk drft_chunk_as_mesh(const struct drft_chunk *chunk)
{
    struct drft_chunk readable = *chunk;
    readable.code = chunk->code == DRFT_WCPX ? DRFT_MSHQ : chunk->code;
    return readable;
}

bool drft_gather_layout(struct drft_task *task, const struct drft_chunk *chunk, struct drft_mesh *mesh,
                        struct error *error)
{
    while (mesh->wanted.length) {
        struct drft_range range = mesh->wanted;
        range.length = (uint32_t)min_u64(max_u64(range.length, LAYOUT_READ_BYTES), chunk->length - range.offset);
        const void *bytes = inputs_get(&task->inputs, chunk->offset + range.offset, range.length);
        if (!bytes)
            return true;
        if (!drft_mesh_feed(mesh, bytes, range, error))
            return drft_blame(chunk, error);
    }
    return true;
}

static struct drft_material material_of(const struct drft_file *file, struct drft_key key)
{
    static const struct drft_materials none;
    bool is_listed = key.kind != DRFT_BLOCK_OUTLINE && key.kind != DRFT_BLOCK_PROXY;
    struct drft_material material = drft_material_of(is_listed ? &file->catalog.materials : &none, (uint32_t)key.which);
    if (key.kind == DRFT_BLOCK_PROXY)
        material.values =
            drft_proxy_material(&file->groups.nodes[key.which / DRFT_PROXY_KINDS], key.which % DRFT_PROXY_KINDS);
    return material;
}

uint64_t drft_material_bytes(const struct drft_task *task)
{
    char *name = drft_text_clean(material_of(task->file, task->key).name);
    uint64_t bytes = material_block_bytes(name);
    free(name);
    return bytes;
}

static wc_id image_id(const struct drft_file *file, int32_t index, bool is_data_twin)
{
    return index < 0 ? 0 : (is_data_twin ? drft_data_image_id : drft_image_id)(file, (uint32_t)index);
}

static struct drft_material material_with_maps(const struct drft_file *file, struct drft_key key)
{
    struct drft_material material = material_of(file, key);
    material.values.albedo_map = image_id(file, material.albedo, false);
    material.values.emissive_map = image_id(file, material.emissive_map, false);
    material.values.normal_map = image_id(file, material.normal_map, key.attributes & DRFT_DATA_TWIN);
    material.values.orm_map = image_id(file, material.orm_map, key.attributes & DRFT_DATA_TWIN);
    return material;
}

static float uv_m_of(const struct drft_file *file, struct drft_key key)
{
    bool is_listed = key.kind == DRFT_BLOCK_MESH || key.kind == DRFT_BLOCK_COPIES;
    return is_listed && file->catalog.materials.count ? drft_mesh_uv_m(&file->catalog.images, (uint32_t)key.which) : 0;
}

void drft_gather_material(struct drft_task *task)
{
    if (!task->file->ids.inherited.count)
        return;
    struct drft_material material = material_of(task->file, task->key);
    const int32_t maps[] = {material.albedo, material.emissive_map, material.normal_map, material.orm_map};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        if (maps[i] >= 0)
            drft_gather_image_id(task, (uint32_t)maps[i]);
}

static bool names_image(const struct drft_file *file, float layer)
{
    return (double)layer < file->table.textures.count;
}

void drft_gather_layer(struct drft_task *task, float layer)
{
    if (names_image(task->file, layer))
        drft_gather_image_id(task, (uint32_t)layer);
}

void drft_note_stray_layer(struct drft_file *file, uint32_t layer)
{
    uint32_t least = file->least_stray_layer;
    while (layer < least && !atomic_compare_exchange_weak(&file->least_stray_layer, &least, layer))
        continue;
}

static wc_id layer_image(const void *file, float layer)
{
    if (names_image(file, layer))
        return drft_image_id(file, (uint32_t)layer);
    if ((double)layer < UINT32_MAX)
        drft_note_stray_layer((struct drft_file *)file, (uint32_t)layer);
    return 0;
}

char *drft_mesh_material(const struct drft_task *task, struct mesh_material *material)
{
    struct drft_material stored = material_with_maps(task->file, task->key);
    char *name = drft_text_clean(stored.name);
    *material = (struct mesh_material){stored.values, name, layer_image, task->file};
    return name;
}

uint64_t drft_material_hash(const struct drft_file *file, struct drft_key key)
{
    struct drft_material material = material_with_maps(file, key);
    float uv_m = uv_m_of(file, key);
    uint64_t hash = hash_bytes(hash_bytes(0, &uv_m, sizeof uv_m), &material.values, sizeof material.values);
    return hash_bytes(hash, material.name.bytes, material.name.length);
}

wc_draw drft_draw_pattern(const struct drft_task *task)
{
    wc_draw draw = {.flags = task->key.kind == DRFT_BLOCK_OUTLINE ? WC_DRAW_OUTLINE : 0};
    memcpy(draw.origin, task->file->origin, sizeof draw.origin);
    draw_set_uv_m(&draw, uv_m_of(task->file, task->key));
    return draw;
}

wc_draw drft_draw_start(const struct drft_task *task, const struct fill *fill)
{
    struct mesh_material material;
    char *name = drft_mesh_material(task, &material);
    wc_draw draw = drft_draw_pattern(task);
    draw.material_id = material_block_write(fill->bytes, &material.values, name);
    draw.material = fill->ref;
    free(name);
    return draw;
}

void drft_draw_finish(wc_draw draw, const float bounds[6], struct contents *contents)
{
    for (int k = 0; k < 6; k++)
        draw.bounds[k] = bounds_are_empty(bounds) ? 0 : bounds[k];
    draw.id = draw_id(&draw);
    VECTOR_PUSH(&contents->draws, draw);
}

void drft_note_attributes(struct drft_file *file, uint32_t attributes)
{
    if (file->has_layers || !(attributes & 1 << WC_LAYERS))
        return;
    file->has_layers = true;
    file->source.has_drawn_images = false;
    source_touch(&file->source, false);
}
