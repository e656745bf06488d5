/* The writer's images: their levels, how materials use them, and how densely meshes do. */
#include <assert.h>

#include "base/hash.h"
#include "base/vec3.h"
#include "drft/image_levels.h"
#include "drft/writer.h"
#include "drft/writer_state.h"
#include "geometry/pbr.h"

/* A mesh goes by the scale that this share of its area is within. The largest of all would be that of some sliver. */
static const double typical_share = 0.75;
/* A mesh that shows only a speck of its image, as of a palette, would ask for the original from any distance. It counts
 * as spanning at least this much of it. */
static const double least_uv_extent = 1 / 32.0;

static struct pending_chunk image_chunk(const char code[4], const struct drft_new_image *image)
{
    struct pending_chunk chunk = {.code = {code[0], code[1], code[2], code[3]}};
    const uint32_t head[] = {image->codec, image->width, image->height, (uint32_t)image->length};
    payload_put(&chunk.payload, head, sizeof head);
    payload_put(&chunk.payload, image->bytes, image->length);
    payload_pad(&chunk.payload);
    return chunk;
}

wc_id drft_writer_add_image(struct drft_writer *writer, const char *name, uint32_t codec, uint32_t width,
                            uint32_t height, const void *bytes, size_t length)
{
    struct pending_image image = {
        .chunk = image_chunk("TEXS", &(struct drft_new_image){codec, width, height, bytes, length})};
    image.name_offset = image.chunk.payload.count;
    payload_put_string(&image.chunk.payload, name);
    VECTOR_PUSH(&writer->images, image);
    return writer->images.count;
}

struct drft_used_image *drft_writer_list_images(const struct drft_writer *writer, size_t *count)
{
    *count = writer->images.count;
    struct drft_used_image *list = memory_new(*count, sizeof *list);
    for (size_t i = 0; i < *count; i++) {
        const uint8_t *bytes = writer->images.items[i].chunk.payload.items;
        uint32_t head[4];
        memcpy(head, bytes, sizeof head);
        list[i].image = (struct drft_new_image){head[0], head[1], head[2], bytes + sizeof head, head[3]};
    }
    VECTOR_EACH (mesh, &writer->meshes) {
        const wc_material *material = &mesh->material;
        if (material->emissive_map)
            list[material->emissive_map - 1].is_color = true;
        if (material->normal_map)
            list[material->normal_map - 1].is_normals = true;
        if (material->orm_map)
            list[material->orm_map - 1].is_orm = true;
        if (!material->albedo_map)
            continue;
        struct drft_used_image *albedo = &list[material->albedo_map - 1];
        albedo->is_color = true;
        albedo->is_blended |= material_is_blended(material);
        if (material->cutout > 0 && material->opacity > 0)
            albedo->cutout = fmaxf(albedo->cutout, material->cutout / material->opacity);
    }
    return list;
}

void drft_writer_add_image_level(struct drft_writer *writer, uint32_t index, const struct drft_new_image *level,
                                 float error_uv)
{
    struct pending_image *image = &writer->images.items[index];
    assert(index < writer->images.count && image->levels.count + 1 < DRFT_MAX_IMAGE_LEVELS);
    struct pending_image_level added = {image_chunk("WCIL", level), error_uv};
    const drft_payload *whole = &image->chunk.payload;
    payload_put(&added.chunk.payload, whole->items + image->name_offset, whole->count - image->name_offset);
    VECTOR_PUSH(&image->levels, added);
}

/* ---- Density ---- */

float writer_measure_uv_m(const struct mesh_arrays *mesh, const struct box *box)
{
    const float *positions = mesh->attributes[WC_POSITIONS], *uvs = mesh->attributes[WC_UVS];
    double most_m = dvec3_length(dvec3_sub(dvec3_of(box->max), dvec3_of(box->min))) / least_uv_extent;
    double areas[UINT8_MAX + 1] = {0}, total = 0;
    for (size_t i = 0; uvs && i + 2 < mesh->index_count; i += 3) {
        size_t a = mesh->indices[i], b = mesh->indices[i + 1], c = mesh->indices[i + 2];
        if (max_u64(a, max_u64(b, c)) >= mesh->vertex_count)
            continue;
        dvec3 corner = dvec3_of_floats(positions + 3 * a);
        double area = dvec3_length(dvec3_cross(dvec3_sub(dvec3_of_floats(positions + 3 * b), corner),
                                               dvec3_sub(dvec3_of_floats(positions + 3 * c), corner)));
        double uv_area = fabs(((double)uvs[2 * b] - uvs[2 * a]) * ((double)uvs[2 * c + 1] - uvs[2 * a + 1]) -
                              ((double)uvs[2 * c] - uvs[2 * a]) * ((double)uvs[2 * b + 1] - uvs[2 * a + 1]));
        areas[drft_uv_scale_encode(uv_area > 0 ? fmin(sqrt(area / uv_area), most_m) : most_m)] += area;
        total += area;
    }
    double within = 0;
    for (unsigned code = 0; code <= UINT8_MAX && total > 0; code++)
        if ((within += areas[code]) >= typical_share * total)
            return drft_uv_scale_decode((uint8_t)code);
    return 0;
}

float writer_placed_uv_m(const struct pending_mesh *mesh, const float *matrix, size_t rows)
{
    double longest = 0;
    for (size_t column = 0; column < 3 && mesh->uv_m > 0; column++)
        longest = fmax(longest, dvec3_length(dvec3_of_floats(matrix + column * rows)));
    return (float)(mesh->uv_m * longest);
}

static uint64_t maps_key(const struct pending_mesh *mesh)
{
    const wc_material *material = &mesh->material;
    const wc_id maps[] = {material->albedo_map, material->emissive_map, material->normal_map, material->orm_map};
    return hash_bytes(0, maps, sizeof maps);
}

static void note_finest(struct map *scales, const struct pending_mesh *mesh, float uv_m)
{
    uintptr_t scale = max_u64(drft_uv_scale_encode(uv_m), map_get_number(scales, maps_key(mesh)));
    if (scale)
        map_put_number(scales, maps_key(mesh), scale);
}

void writer_limit_coarse_uv_m(struct drft_writer *writer, const struct drft_new_region *region)
{
    struct pending_mesh *meshes = writer->meshes.items;
    struct map scales = {0};
    for (size_t n = 0; n < region->prop_count; n++) {
        const struct pending_mesh *prop = &meshes[region->props[n].mesh];
        for (size_t i = 0; i < region->props[n].matrix_count; i++)
            note_finest(&scales, prop, writer_placed_uv_m(prop, region->props[n].matrices + 16 * i, 4));
    }
    for (size_t level = 0; level < region->level_count; level++) {
        for (size_t i = 0; i < region->levels[level].mesh_count; i++) {
            struct pending_mesh *mesh = &meshes[region->levels[level].meshes[i]];
            uint8_t finest = (uint8_t)map_get_number(&scales, maps_key(mesh));
            if (level == 0)
                note_finest(&scales, mesh, mesh->uv_m);
            else if (finest)
                mesh->uv_m = fminf(mesh->uv_m, drft_uv_scale_decode(finest));
        }
    }
    map_free(&scales);
}

/* ---- Laying them out ---- */

/* A view asks for the coarsest level of many images at once, and then for the next of fewer. So the levels lie tier by
 * tier, and each such group takes few ranges. */
void writer_add_image_chunks(struct drft_writer *writer, const uint32_t *handles)
{
    drft_payload levels = {0};
    for (size_t tier = 0; tier < DRFT_MAX_IMAGE_LEVELS; tier++) {
        VECTOR_EACH (image, &writer->images) {
            if (!image->levels.count)
                continue;
            const struct pending_image_level *level = &image->levels.items[--image->levels.count];
            payload_put_u32(&levels, (uint32_t)(image - writer->images.items));
            payload_put_floats(&levels, &level->error_uv, 1);
            VECTOR_PUSH(&writer->others, level->chunk);
        }
    }
    VECTOR_EACH (image, &writer->images) {
        VECTOR_PUSH(&writer->others, image->chunk);
        image->chunk = (struct pending_chunk){0};
    }
    if (!levels.count)
        return;

    struct pending_chunk index = {.code = {'W', 'C', 'I', 'X'}};
    payload_put_u32(&index.payload, DRFT_IMAGE_INDEX_VERSION);
    payload_put_u32(&index.payload, (uint32_t)(levels.count / sizeof(struct drft_stored_image_level)));
    payload_put_u32(&index.payload, (uint32_t)writer->meshes.count);
    payload_put(&index.payload, levels.items, levels.count);
    for (size_t i = 0; i < writer->meshes.count; i++) {
        const struct pending_mesh *mesh = &writer->meshes.items[handles[i]];
        VECTOR_PUSH(&index.payload, drft_uv_scale_encode(mesh->is_instanced ? mesh->placed_uv_m : mesh->uv_m));
    }
    VECTOR_PUSH(&writer->others, index);
    VECTOR_FREE(&levels);
}

void writer_free_images(struct drft_writer *writer)
{
    VECTOR_EACH (image, &writer->images) {
        pending_chunk_free(&image->chunk);
        VECTOR_EACH (level, &image->levels)
            pending_chunk_free(&level->chunk);
        VECTOR_FREE(&image->levels);
    }
    VECTOR_FREE(&writer->images);
}
