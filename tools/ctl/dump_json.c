#include "ctl/dump.h"

#include "ctl/numbers.h"
#include "drft/chunks.h"
#include "drft/region.h"
#include "geometry/attribute.h"

static void print_separator(FILE *out, size_t index)
{
    fputs(index > 0 ? ",\n" : "", out);
}

/* The numbers of `count` items, flat, with no brackets. */
static void print_items(FILE *out, const wc_array *array, size_t count)
{
    char buffer[4096];
    char *end = buffer;
    for (size_t i = 0; i < count; i++) {
        const void *item = (const char *)array->data + i * array->stride;
        for (size_t k = 0; k < array->width; k++) {
            if (i + k > 0)
                *end++ = ',';
            end = array->format == WC_FORMAT_F32 ? number_float(end, ((const float *)item)[k])
                                                 : number_whole(end, ((const uint32_t *)item)[k]);
            if (end + 1 + NUMBER_BYTES > buffer + sizeof buffer) {
                fwrite(buffer, 1, (size_t)(end - buffer), out);
                end = buffer;
            }
        }
    }
    fwrite(buffer, 1, (size_t)(end - buffer), out);
}

/* Here and below, `before` is the JSON that leads up to the value. */
static void print_array(FILE *out, const char *before, const wc_array *array, size_t count)
{
    fprintf(out, "%s[", before);
    print_items(out, array, count);
    fputc(']', out);
}

static void print_floats(FILE *out, const char *before, const float *numbers, size_t count)
{
    print_array(out, before, &(wc_array){numbers, WC_FORMAT_F32, 1, sizeof *numbers}, count);
}

static void print_wholes(FILE *out, const char *before, const uint32_t *numbers, size_t count)
{
    print_array(out, before, &(wc_array){numbers, WC_FORMAT_U32, 1, sizeof *numbers}, count);
}

static void print_float(FILE *out, const char *before, float number)
{
    char text[NUMBER_BYTES];
    fprintf(out, "%s%.*s", before, (int)(number_float(text, number) - text), text);
}

static void print_text(FILE *out, const char *before, const char *utf8)
{
    json_t *string = json_string(utf8 ? utf8 : "");
    fputs(before, out);
    json_dumpf(string, out, JSON_ENCODE_ANY);
    json_decref(string);
}

static void print_name(FILE *out, const char *before, struct drft_text name)
{
    char *clean = drft_text_clean(name);
    print_text(out, before, clean);
    free(clean);
}

static void print_groups(FILE *out, const struct drft_groups *groups)
{
    const struct drft_group *group = groups->first;
    for (uint32_t i = 0; i < groups->count; i++, group = drft_group_next(group)) {
        fprintf(out, "%s{\"mesh\":%u", i ? "," : "", group->mesh);
        print_floats(out, ",\"transforms\":", group->matrices, (size_t)16 * group->matrix_count);
        fputc('}', out);
    }
}

struct chunk_bytes {
    const void *start;
    uint32_t length;
};

static struct chunk_bytes chunk_in(const wc_frame *frame)
{
    const wc_chunk *chunk = wc_list_at(&frame->chunks, 0);
    return chunk ? (struct chunk_bytes){wc_frame_at(frame, chunk->bytes), (uint32_t)chunk->byte_count}
                 : (struct chunk_bytes){0};
}

bool dump_head(struct ctl *ctl, const wc_frame *frame, UNUSED uint32_t index, void *context)
{
    FILE *out = ((struct dump *)context)->out;
    struct chunk_bytes chunk = chunk_in(frame);
    struct drft_head head;
    if (!drft_head_read(&head, chunk.start, chunk.length, &ctl->error))
        return FAIL_AT(&ctl->error, "HEAD");
    print_name(out, "{\"name\":", head.name);
    print_name(out, ",\"generator\":", head.generator);
    print_float(out, ",\"unit_scale\":", head.unit_scale);
    print_floats(out, ",\"bounds\":", head.bounds, 6);
    fputc('}', out);
    return true;
}

bool dump_kit(struct ctl *ctl, const wc_frame *frame, UNUSED uint32_t index, void *context)
{
    FILE *out = ((struct dump *)context)->out;
    struct chunk_bytes chunk = chunk_in(frame);
    const uint32_t *words = chunk.start;
    if (chunk.length < 4 || words[0] >= chunk.length / 4)
        return FAIL(&ctl->error, "KITS: it is shorter than its count");
    print_items(out, &(wc_array){words + 1, WC_FORMAT_U32, 1, sizeof *words}, words[0]);
    return true;
}

bool dump_mesh(struct ctl *ctl, const wc_frame *frame, uint32_t index, void *context)
{
    FILE *out = ((struct dump *)context)->out;
    const wc_draw *draw = wc_list_at(&frame->draws, 0);
    if (!draw)
        return FAIL(&ctl->error, "the daemon's frame for mesh %u has no draw", index);
    wc_mesh mesh;
    wc_frame_mesh(frame, draw, &mesh, sizeof mesh);
    print_separator(out, index);
    fputc('{', out);
    for (int i = 0; i < ATTRIBUTE_COUNT; i++) {
        if (!mesh.attributes[i].data)
            continue;
        fprintf(out, "\"%s\":", attribute_name(i));
        print_array(out, "", &mesh.attributes[i], mesh.vertex_count);
        fputc(',', out);
    }
    print_array(out, "\"indices\":", &mesh.indices, mesh.index_count);
    fputc('}', out);
    return true;
}

bool dump_region(struct ctl *ctl, const wc_frame *frame, uint32_t index, void *context)
{
    FILE *out = ((struct dump *)context)->out;
    struct chunk_bytes chunk = chunk_in(frame);
    struct drft_region region;
    if (drft_region_read(&region, DRFT_STAGE_COLLISION, chunk.start, chunk.length, chunk.length, &ctl->error) !=
        DRFT_DONE)
        return FAIL_AT(&ctl->error, "REGN %u", index);
    print_separator(out, index);
    fprintf(out, "{\"id\":%u", region.id);
    print_floats(out, ",\"bounds\":", region.bounds, 6);
    fputs(",\"levels\":[", out);
    const struct drft_level *level = region.levels;
    for (uint32_t i = 0; i < region.level_count; i++, level = drft_level_next(level)) {
        print_float(out, i ? ",{\"error\":" : "{\"error\":", level->error_m);
        print_wholes(out, ",\"meshes\":", level->meshes, level->mesh_count);
        fputc('}', out);
    }
    fputs("],\"instances\":[", out);
    print_groups(out, &region.props);
    print_floats(out, "],\"occluders\":", region.occluders, (size_t)6 * region.occluder_count);
    if (region.collision.vertex_count == 0) {
        fputs(",\"collision\":null}", out);
        return true;
    }
    print_floats(out, ",\"collision\":{\"positions\":", region.collision.positions,
                 (size_t)3 * region.collision.vertex_count);
    print_wholes(out, ",\"indices\":", region.collision.indices, region.collision.index_count);
    fputs("}}", out);
    return true;
}

bool dump_instances(struct ctl *ctl, const wc_frame *frame, UNUSED uint32_t index, void *context)
{
    FILE *out = ((struct dump *)context)->out;
    struct chunk_bytes chunk = chunk_in(frame);
    struct drft_groups groups;
    if (!drft_instances_read(&groups, chunk.start, chunk.length, &ctl->error))
        return FAIL_AT(&ctl->error, "INST");
    print_groups(out, &groups);
    return true;
}

static void print_material(FILE *out, const struct drft_material *material)
{
    const wc_material *values = &material->values;
    print_name(out, "{\"name\":", material->name);
    print_floats(out, ",\"color\":", values->color, 3);
    print_float(out, ",\"specular\":", values->specular);
    print_float(out, ",\"roughness\":", values->roughness);
    print_float(out, ",\"emissive\":", values->emissive);
    print_floats(out, ",\"emissive_color\":", values->emissive_color, 3);
    print_float(out, ",\"opacity\":", values->opacity);
    print_float(out, ",\"reflectivity\":", values->reflectivity);
    fprintf(out, ",\"albedo\":%d,\"normal_map\":%d,\"orm_map\":%d,\"emissive_map\":%d", material->albedo,
            material->normal_map, material->orm_map, material->emissive_map);
    print_float(out, ",\"roughness_scale\":", values->roughness_scale);
    print_float(out, ",\"metallic_scale\":", values->metallic_scale);
    print_float(out, ",\"occlusion_strength\":", values->occlusion_strength);
    print_float(out, ",\"cutout\":", values->cutout);
    fprintf(out, ",\"blend\":%s,\"double_sided\":%s", values->flags & WC_MATERIAL_BLEND ? "true" : "false",
            values->flags & WC_MATERIAL_DOUBLE_SIDED ? "true" : "false");
    print_float(out, ",\"transmission\":", values->transmission);
    print_float(out, ",\"frost\":", values->frost);
    print_floats(out, ",\"tint\":", values->tint, 3);
    fputc('}', out);
}

bool dump_materials(struct ctl *ctl, const wc_frame *frame, UNUSED uint32_t index, void *context)
{
    FILE *out = ((struct dump *)context)->out;
    const wc_file *counts = ((struct dump *)context)->file;
    struct chunk_bytes chunk = chunk_in(frame);
    struct drft_materials materials;
    if (!drft_materials_read(&materials, chunk.start, chunk.length, counts->mesh_count, counts->image_count,
                             &ctl->error))
        return FAIL_AT(&ctl->error, "MATL");
    for (uint32_t i = 0; i < materials.count; i++) {
        struct drft_material material = drft_material_of(&materials, i);
        print_separator(out, i);
        print_material(out, &material);
    }
    drft_materials_free(&materials);
    return true;
}

bool dump_texture(struct ctl *ctl, const wc_frame *frame, uint32_t index, void *context)
{
    FILE *out = ((struct dump *)context)->out;
    const wc_image *image = wc_list_at(&frame->images, 0);
    if (!image)
        return FAIL(&ctl->error, "the daemon's frame for image %u has no image", index);
    print_separator(out, index);
    print_text(out, "{\"name\":", wc_frame_at(frame, image->name));
    fprintf(out, ",\"codec\":%u,\"width\":%u,\"height\":%u,\"bytes_hex\":\"", image->codec, image->width,
            image->height);
    const uint8_t *bytes = wc_frame_at(frame, image->bytes);
    for (uint64_t i = 0; i < image->byte_count; i++) {
        fputc_unlocked("0123456789abcdef"[bytes[i] >> 4], out);
        fputc_unlocked("0123456789abcdef"[bytes[i] & 15], out);
    }
    fputs("\"}", out);
    return true;
}

bool dump_hulls(struct ctl *ctl, const wc_frame *frame, UNUSED uint32_t index, void *context)
{
    FILE *out = ((struct dump *)context)->out;
    struct chunk_bytes chunk = chunk_in(frame);
    struct drft_hulls hulls;
    if (!drft_hulls_read(&hulls, chunk.start, chunk.length, &ctl->error))
        return FAIL_AT(&ctl->error, "COLL");
    for (uint32_t i = 0; i < hulls.count; i++)
        print_floats(out, i ? ",\n" : "", hulls.points + (size_t)3 * hulls.starts[i],
                     (size_t)3 * (hulls.starts[i + 1] - hulls.starts[i]));
    return true;
}
