#include "geometry/compact.h"

#include <assert.h>

#include "base/hash.h"
#include "base/map.h"
#include "base/vec3.h"
#include "geometry/attribute.h"
#include "geometry/bounds.h"

/* ---- Splitting by size ---- */

void splitter_take(struct mesh_splitter *splitter, const uint32_t *indices, size_t count)
{
    assert(count && count % 3 == 0);
    splitter->earlier += (uint32_t)splitter->vertices.count;
    VECTOR_RESERVE(&splitter->vertices, min_u64(count, COMPACT_MAX_VERTICES));
    VECTOR_RESERVE(&splitter->indices, count);
    uint32_t *numbers = splitter->numbers, earlier = splitter->earlier, taken = 0;
    size_t i = 0;
    for (; i < count; i++) {
        if (taken > COMPACT_MAX_VERTICES - 3 && i % 3 == 0) {
            uint32_t added = 0;
            for (size_t k = 0; k < 3; k++)
                added += numbers[indices[i + k]] <= earlier;
            if (taken + added > COMPACT_MAX_VERTICES)
                break;
        }
        if (numbers[indices[i]] <= earlier) {
            splitter->vertices.items[taken++] = indices[i];
            numbers[indices[i]] = earlier + taken;
        }
        splitter->indices.items[i] = (uint16_t)(numbers[indices[i]] - earlier - 1);
    }
    splitter->vertices.count = taken;
    splitter->indices.count = i;
}

void splitter_free(struct mesh_splitter *splitter)
{
    free(splitter->numbers);
    VECTOR_FREE(&splitter->vertices);
    VECTOR_FREE(&splitter->indices);
}

/* ---- Directions ---- */

/* 0 for one that is zero or not finite. */
static uint32_t pack_direction(dvec3 v)
{
    double square = dvec3_dot(v, v);
    if (!(square > 0 && square < INFINITY))
        return 0;
    v = dvec3_scale(v, 127 / sqrt(square));
    return pack_snorm8((float)v.x) | pack_snorm8((float)v.y) << 8 | pack_snorm8((float)v.z) << 16;
}

void compact_mend_normals(const struct compact_arrays *mesh)
{
    uint32_t *normals = mesh->attributes[WC_NORMALS];
    const float *positions = mesh->attributes[WC_POSITIONS];
    for (const uint16_t *corners = mesh->indices; corners < mesh->indices + mesh->index_count; corners += 3) {
        if (normals[corners[0]] && normals[corners[1]] && normals[corners[2]])
            continue;
        dvec3 points[3];
        for (int k = 0; k < 3; k++)
            points[k] = dvec3_of_floats(positions + (size_t)3 * corners[k]);
        uint32_t face = pack_direction(dvec3_cross(dvec3_sub(points[1], points[0]), dvec3_sub(points[2], points[0])));
        for (int k = 0; k < 3; k++)
            normals[corners[k]] = normals[corners[k]] ? normals[corners[k]] : face;
    }
    for (uint32_t i = 0; i < mesh->vertex_count; i++)
        normals[i] = normals[i] ? normals[i] : pack_direction((dvec3){0, 1, 0});
}

/* ---- Writing one part ---- */

struct conversion {
    const struct compact_input *input;
    uint32_t attributes;                  /* that the input has */
    const float *arrays[ATTRIBUTE_COUNT]; /* the input's, or a default */
    size_t strides[ATTRIBUTE_COUNT];      /* in floats; 0 for a constant */
    struct mesh_splitter splitter;
    struct compact_meshes *meshes;
};

static inline const float *value_at(const struct conversion *conversion, int attribute, uint32_t vertex)
{
    return conversion->arrays[attribute] + vertex * conversion->strides[attribute];
}

static struct vertex_spread spread_of_part(const struct conversion *conversion)
{
    struct vertex_spread spread = spread_of_nothing();
    const uint32_t *vertices = conversion->splitter.vertices.items;
    size_t count = conversion->splitter.vertices.count;
    for (size_t i = 0; i < (conversion->strides[WC_COLORS] ? count : 1); i++) {
        float color[3];
        surface_color(value_at(conversion, WC_COLORS, vertices[i]), &conversion->input->material.values, color);
        spread_add_color(&spread, color);
    }
    for (size_t i = 0; i < (conversion->strides[WC_CHANNEL] ? count : 1); i++)
        spread_add_channel(&spread, value_at(conversion, WC_CHANNEL, vertices[i]));
    return spread;
}

static uint32_t color_at(const struct conversion *conversion, const struct compact_shading *shading, uint32_t vertex)
{
    float color[3], alpha = shading->has_alpha ? value_at(conversion, WC_CHANNEL, vertex)[CHANNEL_OPACITY] : 1;
    surface_color(value_at(conversion, WC_COLORS, vertex), &conversion->input->material.values, color);
    return pack_color(color, shading->color_scale) | pack_unorm8(alpha) << 24;
}

static void write_array(const struct conversion *conversion, const struct compact_shading *shading, int attribute,
                        void *out)
{
    uint32_t *words = out;
    uint16_t *shorts = out;
    for (size_t i = 0, count = conversion->splitter.vertices.count; i < count; i++) {
        uint32_t vertex = conversion->splitter.vertices.items[i];
        const float *value = value_at(conversion, attribute, vertex);
        switch (attribute) {
        case WC_POSITIONS:
            memcpy(words + 3 * i, value, sizeof(float[3]));
            break;
        case WC_UVS:
            memcpy(words + 2 * i, value, sizeof(float[2]));
            break;
        case WC_NORMALS:
            words[i] = pack_direction(dvec3_of_floats(value));
            break;
        case WC_TANGENTS:
            words[i] = pack_direction(dvec3_of_floats(value)) | (value[3] < 0 ? LEFT_HANDED : 0u + RIGHT_HANDED) << 24;
            break;
        case WC_COLORS:
            words[i] = color_at(conversion, shading, vertex);
            break;
        case WC_CHANNEL:
            words[i] = pack_channel(value);
            break;
        default:
            for (size_t k = 0; k < 4; k++) {
                float scale = attribute == WC_WEIGHTS || attribute == WC_WEIGHTS2 ? UINT16_MAX : 1;
                shorts[4 * i + k] = (uint16_t)(clamp_up_to(value[k] * scale, UINT16_MAX) + 0.5f);
            }
        }
    }
}

static void add_part(struct conversion *conversion, const struct finish *finish)
{
    const struct compact_input *input = conversion->input;
    struct vertex_spread spread = spread_of_part(conversion);
    struct compact_shading shading =
        shading_resolve(&input->material.values, finish, &spread, conversion->attributes & input->wanted);
    wc_draw draw = input->pattern;
    draw.vertex_count = (uint32_t)conversion->splitter.vertices.count;
    draw.index_count = (uint32_t)conversion->splitter.indices.count;
    draw.material = 0;
    draw.mesh = pbr_block_bytes(input->material.name);
    uint64_t mesh_bytes = mesh_block_bytes(draw.vertex_count, draw.index_count, shading.attributes);
    char *bytes = memory_new(1, draw.mesh + mesh_bytes);

    struct compact_arrays out =
        compact_block_start(bytes + draw.mesh, draw.vertex_count, draw.index_count, shading.attributes);
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        if (out.attributes[attribute])
            write_array(conversion, &shading, attribute, out.attributes[attribute]);
    memcpy(out.indices, conversion->splitter.indices.items, draw.index_count * sizeof *out.indices);
    if (out.attributes[WC_NORMALS])
        compact_mend_normals(&out);

    bounds_clear(draw.bounds);
    bounds_add_points(draw.bounds, out.attributes[WC_POSITIONS], draw.vertex_count);
    draw.material_id = pbr_block_write(bytes, &input->material, &shading.pbr);
    draw.mesh_id = hash_bytes(WC_ID_MESH, bytes + draw.mesh, mesh_bytes) | 1;
    draw.id = draw_id(&draw);
    VECTOR_PUSH(&conversion->meshes->list, (struct compact_mesh){bytes, draw.mesh + mesh_bytes, draw});
    conversion->meshes->bytes += draw.mesh + mesh_bytes;
}

static void add_parts(struct conversion *conversion, const struct finish *finish, const uint32_t *indices, size_t count)
{
    for (size_t done = 0; done < count; done += conversion->splitter.indices.count) {
        splitter_take(&conversion->splitter, indices + done, count - done);
        add_part(conversion, finish);
    }
}

/* ---- Splitting by material ---- */

static struct finish vertex_finish(const struct conversion *conversion, uint32_t vertex)
{
    wc_surface surface = {.emissive = *value_at(conversion, WC_EMISSIVE, vertex),
                          .specular = *value_at(conversion, WC_SPECULAR, vertex),
                          .roughness = *value_at(conversion, WC_ROUGHNESS, vertex),
                          .layer = *value_at(conversion, WC_LAYERS, vertex)};
    memcpy(surface.color, value_at(conversion, WC_COLORS, vertex), sizeof surface.color);
    memcpy(surface.emissive_color, value_at(conversion, WC_EMISSIVE_COLOR, vertex), sizeof surface.emissive_color);
    return surface_finish(&surface, conversion->attributes, &conversion->input->material);
}

static struct finish triangle_finish(const struct conversion *conversion, const uint32_t corners[3])
{
    struct finish a = vertex_finish(conversion, corners[0]), b = vertex_finish(conversion, corners[1]);
    struct finish mean = vertex_finish(conversion, corners[2]);
    mean.glows_with_map = mean.base_color_map && (mean.glows_with_map | a.glows_with_map | b.glows_with_map);
    for (int k = 0; k < FINISH_VALUES; k++)
        mean.values[k] = (float)(((double)mean.values[k] + a.values[k] + b.values[k]) / 3);
    return mean;
}

/* Returns the mesh's materials, and sets each triangle's place among them. */
static finish_list group_triangles(const struct conversion *conversion, uint32_t *groups)
{
    const struct mesh_arrays *mesh = &conversion->input->mesh;
    finish_list finishes = {0};
    struct map places = {0};
    for (size_t i = 0; i < mesh->index_count / 3; i++) {
        struct finish finish = triangle_finish(conversion, mesh->indices + 3 * i);
        uint64_t hash = hash_bytes(0, &finish, sizeof finish);
        size_t place = map_get_number(&places, hash);
        if (!place) {
            VECTOR_PUSH(&finishes, finish);
            map_put_number(&places, hash, place = finishes.count);
        }
        groups[i] = (uint32_t)place - 1;
    }
    uint32_t *weights = memory_new(finishes.count, 2 * sizeof *weights), *group_of = weights + finishes.count;
    for (size_t i = 0; i < mesh->index_count / 3; i++)
        weights[groups[i]]++;
    finish_list merged = finishes_merge(&finishes, weights, group_of);
    for (size_t i = 0; i < mesh->index_count / 3; i++)
        groups[i] = group_of[groups[i]];
    free(weights);
    map_free(&places);
    VECTOR_FREE(&finishes);
    return merged;
}

static void add_groups(struct conversion *conversion)
{
    const struct mesh_arrays *mesh = &conversion->input->mesh;
    size_t triangle_count = mesh->index_count / 3;
    uint32_t *groups = memory_new(triangle_count, sizeof *groups);
    finish_list finishes = group_triangles(conversion, groups);

    /* A counting sort. ends[n] goes from where group n starts to where it ends. */
    size_t *ends = memory_new(finishes.count + 1, sizeof *ends);
    uint32_t *sorted = memory_new(mesh->index_count, sizeof *sorted);
    for (size_t i = 0; i < triangle_count; i++)
        ends[groups[i] + 1] += 3;
    for (size_t n = 1; n < finishes.count; n++)
        ends[n] += ends[n - 1];
    for (size_t i = 0; i < triangle_count; ends[groups[i++]] += 3)
        memcpy(sorted + ends[groups[i]], mesh->indices + 3 * i, sizeof(uint32_t[3]));
    for (size_t n = 0, first = 0; n < finishes.count; first = ends[n++])
        add_parts(conversion, &finishes.items[n], sorted + first, ends[n] - first);
    free(sorted);
    free(ends);
    free(groups);
    VECTOR_FREE(&finishes);
}

/* Most meshes repeat one surface at every vertex, and then need no look at each triangle. */
static void find_constants(struct conversion *conversion)
{
    const struct mesh_arrays *mesh = &conversion->input->mesh;
    uint32_t first = UINT32_MAX, last = 0;
    for (uint32_t i = 0; i < mesh->index_count; i++) {
        first = mesh->indices[i] < first ? mesh->indices[i] : first;
        last = mesh->indices[i] > last ? mesh->indices[i] : last;
    }
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++) {
        const float *values = value_at(conversion, attribute, first);
        size_t stride = conversion->strides[attribute];
        if (has_attribute(SURFACE_ATTRIBUTES, attribute) &&
            !memcmp(values, values + stride, (last - first) * stride * sizeof *values)) {
            conversion->arrays[attribute] = values;
            conversion->strides[attribute] = 0;
        }
    }
}

static bool has_one_finish(const struct conversion *conversion)
{
    const size_t *strides = conversion->strides;
    if (strides[WC_EMISSIVE] || strides[WC_SPECULAR] || strides[WC_EMISSIVE_COLOR] || strides[WC_ROUGHNESS] ||
        strides[WC_LAYERS])
        return false;
    bool glows = *conversion->arrays[WC_EMISSIVE] > 0 || conversion->input->material.values.emissive > 0;
    return !glows || !strides[WC_COLORS];
}

void compact_add(struct compact_meshes *meshes, const struct compact_input *input)
{
    static const float zeroes[4], white[3] = {1, 1, 1};
    const struct mesh_arrays *mesh = &input->mesh;
    if (!mesh->index_count)
        return;
    struct conversion conversion = {.input = input, .attributes = attributes_of(mesh), .meshes = meshes};
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++) {
        const float *otherwise = attribute == WC_COLORS ? white : attribute == WC_CHANNEL ? default_channel : zeroes;
        conversion.arrays[attribute] = mesh->attributes[attribute] ? mesh->attributes[attribute] : otherwise;
        if (has_attribute(conversion.attributes & ~input->constants, attribute))
            conversion.strides[attribute] = attribute_widths[attribute];
    }
    find_constants(&conversion);
    conversion.splitter.numbers = memory_new(mesh->vertex_count, sizeof(uint32_t));
    if (has_one_finish(&conversion)) {
        struct finish finish = vertex_finish(&conversion, mesh->indices[0]);
        add_parts(&conversion, &finish, mesh->indices, mesh->index_count);
    } else {
        add_groups(&conversion);
    }
    splitter_free(&conversion.splitter);
}

void compact_free(struct compact_meshes *meshes)
{
    VECTOR_EACH (mesh, &meshes->list)
        free(mesh->bytes);
    VECTOR_FREE(&meshes->list);
    meshes->bytes = 0;
}
