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

wc_id library_add_texture(struct library *library, wc_image image, const void *bytes, const char *name)
{
    image.id = hash_bytes(hash_place(image.codec, image.width, image.height), bytes, image.byte_count) | 1;
    VECTOR_EACH (texture, &library->textures)
        if (texture->image.id == image.id)
            return image.id;
    image.index = (uint32_t)library->textures.count;
    VECTOR_PUSH(&library->textures,
                (struct library_image){image, memory_copy(bytes, image.byte_count), text_copy(name)});
    return image.id;
}

const struct error *library_add_absence(struct library *library, const struct error *absence)
{
    struct error *copy = memory_copy(absence, sizeof *absence);
    VECTOR_PUSH(&library->absences, copy);
    return copy;
}

void library_seal(struct library *library)
{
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
    VECTOR_EACH (texture, &library->textures) {
        free(texture->bytes);
        free(texture->name);
    }
    for (int texture = 0; texture < TEXTURE_COUNT; texture++)
        free(library->ground_textures[texture].name);
    VECTOR_EACH (absence, &library->absences)
        free(*absence);
    VECTOR_FREE(&library->absences);
    free(library->water.name);
    VECTOR_FREE(&library->parts);
    VECTOR_FREE(&library->textures);
    free(library->packs);
    free(library);
}
