#include "ctl/dump.h"

#include "ctl/numbers.h"
#include "ctl/output.h"
#include "drft/chunks.h"
#include "drft/region.h"

static const char *const attribute_names[] = {
    [WC_POSITIONS] = "positions",
    [WC_NORMALS] = "normals",
    [WC_COLORS] = "colors",
    [WC_EMISSIVE] = "emissive",
    [WC_SPECULAR] = "specular",
    [WC_UVS] = "uvs",
    [WC_EMISSIVE_COLOR] = "emissive_color",
    [WC_ROUGHNESS] = "roughness",
    [WC_GRAIN] = "grain",
    [WC_RELIEF] = "relief",
    [WC_TANGENTS] = "tangents",
    [WC_JOINTS] = "joints",
    [WC_WEIGHTS] = "weights",
    [WC_LAYERS] = "layers",
    [WC_CHANNEL] = "channel",
    [WC_JOINTS2] = "joints2",
    [WC_WEIGHTS2] = "weights2",
};

static void print_separator(size_t index)
{
    fputs(index > 0 ? ",\n" : "", stdout);
}

/* The numbers of `count` items, flat, with no brackets. */
static void print_items(const wc_array *array, size_t count)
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
                fwrite(buffer, 1, (size_t)(end - buffer), stdout);
                end = buffer;
            }
        }
    }
    fwrite(buffer, 1, (size_t)(end - buffer), stdout);
}

/* Here and below, `before` is the JSON that leads up to the value. */
static void print_array(const char *before, const wc_array *array, size_t count)
{
    printf("%s[", before);
    print_items(array, count);
    putchar(']');
}

static void print_floats(const char *before, const float *numbers, size_t count)
{
    print_array(before, &(wc_array){numbers, WC_FORMAT_F32, 1, sizeof *numbers}, count);
}

static void print_wholes(const char *before, const uint32_t *numbers, size_t count)
{
    print_array(before, &(wc_array){numbers, WC_FORMAT_U32, 1, sizeof *numbers}, count);
}

static void print_float(const char *before, float number)
{
    char text[NUMBER_BYTES];
    printf("%s%.*s", before, (int)(number_float(text, number) - text), text);
}

static void print_text(const char *before, const char *utf8)
{
    json_t *string = json_string(utf8 ? utf8 : "");
    fputs(before, stdout);
    json_dumpf(string, stdout, JSON_ENCODE_ANY);
    json_decref(string);
}

static void print_name(const char *before, struct drft_text name)
{
    char *clean = drft_text_clean(name);
    print_text(before, clean);
    free(clean);
}

static void print_groups(const struct drft_groups *groups)
{
    const struct drft_group *group = groups->first;
    for (uint32_t i = 0; i < groups->count; i++, group = drft_group_next(group)) {
        printf("%s{\"mesh\":%u", i ? "," : "", group->mesh);
        print_floats(",\"transforms\":", group->matrices, (size_t)16 * group->matrix_count);
        putchar('}');
    }
}

struct bytes {
    const void *start;
    uint32_t length;
};

static struct bytes chunk_in(const wc_frame *frame)
{
    const wc_chunk *chunk = wc_list_at(&frame->chunks, 0);
    return chunk ? (struct bytes){wc_frame_at(frame, chunk->bytes), (uint32_t)chunk->byte_count} : (struct bytes){0};
}

bool dump_head(struct ctl *ctl, const wc_frame *frame, UNUSED uint32_t index, UNUSED void *file)
{
    struct bytes chunk = chunk_in(frame);
    struct drft_head head;
    if (!drft_head_read(&head, chunk.start, chunk.length, &ctl->error))
        return FAIL_AT(&ctl->error, "HEAD");
    print_name("{\"name\":", head.name);
    print_name(",\"generator\":", head.generator);
    print_float(",\"unit_scale\":", head.unit_scale);
    print_floats(",\"bounds\":", head.bounds, 6);
    putchar('}');
    return true;
}

bool dump_kit(struct ctl *ctl, const wc_frame *frame, UNUSED uint32_t index, UNUSED void *file)
{
    struct bytes chunk = chunk_in(frame);
    const uint32_t *words = chunk.start;
    if (chunk.length < 4 || words[0] >= chunk.length / 4)
        return FAIL(&ctl->error, "KITS: it is shorter than its count");
    print_items(&(wc_array){words + 1, WC_FORMAT_U32, 1, sizeof *words}, words[0]);
    return true;
}

bool dump_mesh(struct ctl *ctl, const wc_frame *frame, uint32_t index, UNUSED void *file)
{
    const wc_draw *draw = wc_list_at(&frame->draws, 0);
    if (!draw)
        return FAIL(&ctl->error, "the daemon's frame for mesh %u has no draw", index);
    wc_mesh mesh;
    wc_frame_mesh(frame, draw, &mesh, sizeof mesh);
    print_separator(index);
    putchar('{');
    for (size_t i = 0; i < COUNT_OF(attribute_names); i++) {
        if (!mesh.attributes[i].data)
            continue;
        printf("\"%s\":", attribute_names[i]);
        print_array("", &mesh.attributes[i], mesh.vertex_count);
        putchar(',');
    }
    print_array("\"indices\":", &mesh.indices, mesh.index_count);
    putchar('}');
    return !ferror(stdout) || output_flush(ctl);
}

bool dump_region(struct ctl *ctl, const wc_frame *frame, uint32_t index, UNUSED void *file)
{
    struct bytes chunk = chunk_in(frame);
    struct drft_region region;
    if (drft_region_read(&region, DRFT_STAGE_COLLISION, chunk.start, chunk.length, chunk.length, &ctl->error) !=
        DRFT_DONE)
        return FAIL_AT(&ctl->error, "REGN %u", index);
    print_separator(index);
    printf("{\"id\":%u", region.id);
    print_floats(",\"bounds\":", region.bounds, 6);
    fputs(",\"levels\":[", stdout);
    const struct drft_level *level = region.levels;
    for (uint32_t i = 0; i < region.level_count; i++, level = drft_level_next(level)) {
        print_float(i ? ",{\"error\":" : "{\"error\":", level->error_m);
        print_wholes(",\"meshes\":", level->meshes, level->mesh_count);
        putchar('}');
    }
    fputs("],\"instances\":[", stdout);
    print_groups(&region.props);
    print_floats("],\"occluders\":", region.occluders, (size_t)6 * region.occluder_count);
    if (region.vertex_count == 0) {
        fputs(",\"collision\":null}", stdout);
        return true;
    }
    print_floats(",\"collision\":{\"positions\":", region.positions, (size_t)3 * region.vertex_count);
    print_wholes(",\"indices\":", region.indices, region.index_count);
    fputs("}}", stdout);
    return true;
}

bool dump_instances(struct ctl *ctl, const wc_frame *frame, UNUSED uint32_t index, UNUSED void *file)
{
    struct bytes chunk = chunk_in(frame);
    struct drft_groups groups;
    if (!drft_instances_read(&groups, chunk.start, chunk.length, &ctl->error))
        return FAIL_AT(&ctl->error, "INST");
    print_groups(&groups);
    return true;
}

static void print_material(const struct drft_material *material)
{
    const wc_material *values = &material->values;
    print_name("{\"name\":", material->name);
    print_floats(",\"color\":", values->color, 3);
    print_float(",\"specular\":", values->specular);
    print_float(",\"roughness\":", values->roughness);
    print_float(",\"emissive\":", values->emissive);
    print_floats(",\"emissive_color\":", values->emissive_color, 3);
    print_float(",\"opacity\":", values->opacity);
    print_float(",\"reflectivity\":", values->reflectivity);
    printf(",\"albedo\":%d,\"normal_map\":%d,\"orm_map\":%d,\"emissive_map\":%d", material->albedo,
           material->normal_map, material->orm_map, material->emissive_map);
    print_float(",\"roughness_scale\":", values->roughness_scale);
    print_float(",\"metallic_scale\":", values->metallic_scale);
    print_float(",\"occlusion_strength\":", values->occlusion_strength);
    print_float(",\"cutout\":", values->cutout);
    printf(",\"blend\":%s,\"double_sided\":%s", values->flags & WC_MATERIAL_BLEND ? "true" : "false",
           values->flags & WC_MATERIAL_DOUBLE_SIDED ? "true" : "false");
    print_float(",\"transmission\":", values->transmission);
    print_float(",\"frost\":", values->frost);
    print_floats(",\"tint\":", values->tint, 3);
    putchar('}');
}

bool dump_materials(struct ctl *ctl, const wc_frame *frame, UNUSED uint32_t index, void *file)
{
    const wc_file *counts = file;
    struct bytes chunk = chunk_in(frame);
    struct drft_materials materials;
    if (!drft_materials_read(&materials, chunk.start, chunk.length, counts->mesh_count, counts->image_count,
                             &ctl->error))
        return FAIL_AT(&ctl->error, "MATL");
    for (uint32_t i = 0; i < materials.count; i++) {
        struct drft_material material = drft_material_of(&materials, i);
        print_separator(i);
        print_material(&material);
    }
    drft_materials_free(&materials);
    return true;
}

bool dump_texture(struct ctl *ctl, const wc_frame *frame, uint32_t index, UNUSED void *file)
{
    const wc_image *image = wc_list_at(&frame->images, 0);
    if (!image)
        return FAIL(&ctl->error, "the daemon's frame for image %u has no image", index);
    print_separator(index);
    print_text("{\"name\":", wc_frame_at(frame, image->name));
    printf(",\"codec\":%u,\"width\":%u,\"height\":%u,\"bytes_hex\":\"", image->codec, image->width, image->height);
    const uint8_t *bytes = wc_frame_at(frame, image->bytes);
    for (uint64_t i = 0; i < image->byte_count; i++) {
        putchar_unlocked("0123456789abcdef"[bytes[i] >> 4]);
        putchar_unlocked("0123456789abcdef"[bytes[i] & 15]);
    }
    fputs("\"}", stdout);
    return true;
}

bool dump_hulls(struct ctl *ctl, const wc_frame *frame, UNUSED uint32_t index, UNUSED void *file)
{
    struct bytes chunk = chunk_in(frame);
    struct drft_hulls hulls;
    if (!drft_hulls_read(&hulls, chunk.start, chunk.length, &ctl->error))
        return FAIL_AT(&ctl->error, "COLL");
    for (uint32_t i = 0; i < hulls.count; i++)
        print_floats(i ? ",\n" : "", hulls.points + (size_t)3 * hulls.starts[i],
                     (size_t)3 * (hulls.starts[i + 1] - hulls.starts[i]));
    return true;
}
