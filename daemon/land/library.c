#include "land/library.h"

#include "geometry/bounds.h"

wc_material library_plain_material(void)
{
    wc_material material = material_default();
    material.flags = 0;
    material.roughness = 0.9f;
    for (int k = 0; k < 3; k++)
        material.color[k] = 1;
    return material;
}

struct library_part *library_add_part(struct library *library, uint32_t vertex_count, uint32_t index_count,
                                      uint32_t attributes, struct named_material material)
{
    struct library_part part = {.attributes = attributes, .material = material};
    part.storage = memory_new(1, mesh_block_bytes(vertex_count, index_count, attributes));
    part.mesh = mesh_block_start(part.storage, vertex_count, index_count, attributes);
    VECTOR_PUSH(&library->parts, part);
    return &library->parts.items[library->parts.count - 1];
}

wc_id library_add_original(struct library *library, wc_image image, const void *bytes, const char *name)
{
    image.id = hash_bytes(hash_place(image.codec, image.width, image.height), bytes, image.byte_count) | 1;
    VECTOR_EACH (original, &library->originals)
        if (original->image.id == image.id)
            return image.id;
    VECTOR_PUSH(&library->originals,
                (struct library_image){image, memory_copy(bytes, image.byte_count), text_copy(name)});
    return image.id;
}

/* What materials make of one original: as colour, or as data. */
struct original_use {
    struct drft_image_use use;
    VECTOR(wc_id *) maps;
};

static void note_maps(wc_material *material, const struct map *uses_by_id)
{
    wc_id *maps[] = {&material->albedo_map, &material->emissive_map, &material->normal_map, &material->orm_map};
    for (unsigned i = 0; i < COUNT_OF(maps); i++) {
        struct original_use *pair = map_get(uses_by_id, *maps[i]);
        if (!pair)
            continue;
        struct original_use *used = &pair[1u << i & DRFT_IMAGE_DATA ? 1 : 0];
        drft_image_use_add(&used->use, material, 1u << i);
        VECTOR_PUSH(&used->maps, maps[i]);
    }
}

static void add_texture(struct library *library, struct library_image texture, const struct original_use *used)
{
    texture.use = used->use;
    texture.image.id = hash_bytes(texture.image.id, &texture.use, sizeof texture.use) | 1;
    texture.image.index = (uint32_t)library->textures.count;
    VECTOR_EACH (map, &used->maps)
        **map = texture.image.id;
    VECTOR_EACH (other, &library->textures)
        if (other->image.id == texture.image.id)
            return;
    VECTOR_PUSH(&library->textures, texture);
}

void library_make_textures(struct library *library)
{
    size_t count = library->originals.count;
    struct original_use *uses = memory_new(2 * count, sizeof *uses);
    struct map uses_by_id = {0};
    for (size_t i = 0; i < count; i++)
        map_put(&uses_by_id, library->originals.items[i].image.id, &uses[2 * i]);
    VECTOR_EACH (part, &library->parts)
        note_maps(&part->material.values, &uses_by_id);
    for (int texture = 0; texture < TEXTURE_COUNT; texture++)
        note_maps(&library->ground_textures[texture].values, &uses_by_id);
    for (size_t i = 0; i < 2 * count; i++) {
        if (uses[i].maps.count)
            add_texture(library, library->originals.items[i / 2], &uses[i]);
        VECTOR_FREE(&uses[i].maps);
    }
    map_free(&uses_by_id);
    free(uses);
}

const struct error *library_add_absence(struct library *library, const struct error *absence)
{
    struct error *copy = memory_copy(absence, sizeof *absence);
    VECTOR_PUSH(&library->absences, copy);
    return copy;
}

void library_seal(struct library *library)
{
    library_make_textures(library);
    VECTOR_EACH (part, &library->parts) {
        const struct mesh_arrays *mesh = &part->mesh;
        bounds_clear(part->bounds);
        for (size_t i = 0; i < mesh->vertex_count; i++)
            bounds_add_point(part->bounds, mesh->attributes[WC_POSITIONS] + 3 * i);
        uint64_t bytes = mesh_block_bytes(mesh->vertex_count, mesh->index_count, part->attributes);
        part->id = hash_bytes(WC_ID_MESH, part->storage, bytes) | 1;
    }
}

struct box library_model_box(const struct library *library, const struct library_model *model)
{
    struct box box = box_empty();
    for (uint32_t n = 0; n < model->part_count; n++) {
        struct box part = box_from_bounds(library->parts.items[model->first_part + n].bounds, (double[]){0, 0, 0});
        box_add(&box, &part);
    }
    return box;
}

void library_free(struct library *library)
{
    if (!library)
        return;
    VECTOR_EACH (part, &library->parts) {
        free(part->storage);
        free(part->material.name);
    }
    VECTOR_EACH (original, &library->originals) {
        free(original->bytes);
        free(original->name);
    }
    for (int texture = 0; texture < TEXTURE_COUNT; texture++)
        free(library->ground_textures[texture].name);
    VECTOR_EACH (absence, &library->absences)
        free(*absence);
    VECTOR_FREE(&library->absences);
    free(library->water.name);
    VECTOR_FREE(&library->parts);
    VECTOR_FREE(&library->originals);
    VECTOR_FREE(&library->textures);
    free(library->packs);
    free(library);
}
