#include "bake/import/gltf/mesh.h"

#include <float.h>
#include <stdio.h>

#include "bake/import/crash_guard.h"
#include "bake/import/gltf/accessor.h"
#include "bake/import/gltf/buffer.h"
#include "bake/import/gltf/draco.h"
#include "bake/import/gltf/material.h"
#include "base/hash.h"

enum {
    MODE_TRIANGLES = 4,
    MODE_STRIP = 5,
    MODE_FAN = 6,
    /* For gltf_spend(): a part costs about as much as this many vertices, however small it is. */
    ELEMENTS_PER_PRIMITIVE = 16,
};

/* One primitive, while it is read. */
struct gltf_primitive {
    struct gltf_document *document;
    const json_t *attributes, *targets, *weights;
    const json_t *draco_attributes;
    struct draco_mesh *draco;
    size_t stored_count; /* of vertices in each accessor */
    VECTOR(uint32_t) indices;
    /* The vertices that the triangles use. Many primitives may each take a few from the same large accessors. */
    VECTOR(uint32_t) used;
};

static void decode_draco(struct gltf_primitive *primitive, const json_t *extension)
{
    struct gltf_document *document = primitive->document;
    primitive->draco_attributes = gltf_object(document, extension, "attributes");
    const struct gltf_view *view = gltf_view(document, gltf_required_size(document, extension, "bufferView"));
    uint64_t elements = 0;
    char cause[128];
    if (view && !draco_measure(view->bytes.at, view->bytes.length, &elements))
        gltf_fail(document, "its Draco data is not a mesh in bitstream 2.2");
    if (!view || !gltf_spend(document, elements))
        return;
    crash_guard_begin("Draco", document->builder->path);
    primitive->draco = draco_decode(view->bytes.at, view->bytes.length, cause, sizeof cause);
    crash_guard_end();
    if (!primitive->draco) {
        gltf_fail(document, "its Draco data is damaged: %s", cause);
        return;
    }
    /* The data outranks the accessors, whose index type may be too small for it. */
    primitive->stored_count = draco_vertex_count(primitive->draco);
    primitive->indices.count = 3 * draco_triangle_count(primitive->draco);
    VECTOR_RESERVE(&primitive->indices, primitive->indices.count + 1);
    draco_copy_indices(primitive->draco, primitive->indices.items);
}

static uint32_t index_at(const struct gltf_accessor *indices, size_t place)
{
    double index = (double)(uint32_t)place;
    if (indices)
        gltf_accessor_get(indices, place, &index);
    return (uint32_t)index;
}

static void read_triangles(struct gltf_primitive *primitive, const json_t *item, size_t mode)
{
    struct gltf_document *document = primitive->document;
    const struct gltf_accessor *positions =
        gltf_accessor(document, gltf_required_size(document, primitive->attributes, "POSITION"), 3, 3);
    const struct gltf_accessor *indices =
        gltf_accessor(document, gltf_size(document, item, "indices", GLTF_ABSENT), 1, 1);
    if (indices && !gltf_accessor_is_unsigned(indices))
        gltf_fail(document, "its indices are not unsigned integers");
    if (!positions || document->has_error)
        return;
    primitive->stored_count = positions->count;
    size_t count = indices ? indices->count : positions->count;
    size_t triangle_count = mode == MODE_TRIANGLES ? count / 3 : less_or_zero(count, 2);
    if (mode == MODE_TRIANGLES ? count % 3 : count < 3)
        progress_warn(document->builder->progress, "indices that make no whole triangle are left out");
    if (!gltf_spend(document, triangle_count + (positions->bytes ? 0 : positions->count)))
        return;
    for (size_t i = 0; i < triangle_count; i++) {
        const size_t list[] = {3 * i, 3 * i + 1, 3 * i + 2}, strip[] = {i, i + 1 + i % 2, i + 2 - i % 2},
                     fan[] = {i + 1, i + 2, 0};
        const size_t *places = mode == MODE_STRIP ? strip : mode == MODE_FAN ? fan : list;
        uint32_t a = index_at(indices, places[0]), b = index_at(indices, places[1]), c = index_at(indices, places[2]);
        /* Strips are joined by triangles that repeat a vertex. */
        if (mode == MODE_STRIP && (a == b || b == c || c == a))
            continue;
        VECTOR_PUSH(&primitive->indices, a);
        VECTOR_PUSH(&primitive->indices, b);
        VECTOR_PUSH(&primitive->indices, c);
    }
}

/* Fills `used`, and makes the indices count in it. The document's `vertex_places` is all zeroes before and after. */
static bool find_used(struct gltf_primitive *primitive)
{
    struct gltf_document *document = primitive->document;
    if (primitive->stored_count > MOST_MESH_VERTICES)
        return gltf_fail(document, "it has %zu vertices, and the limit is %zu; split it", primitive->stored_count,
                         (size_t)MOST_MESH_VERTICES);
    VECTOR_EACH (index, &primitive->indices)
        if (*index >= primitive->stored_count)
            return gltf_fail(document, "its triangles name vertices which it lacks: %u of %zu", *index,
                             primitive->stored_count);
    while (document->vertex_places.count < primitive->stored_count)
        VECTOR_PUSH(&document->vertex_places, 0);
    uint32_t *places = document->vertex_places.items;
    VECTOR_EACH (index, &primitive->indices) {
        if (!places[*index]) {
            VECTOR_PUSH(&primitive->used, *index);
            places[*index] = (uint32_t)primitive->used.count;
        }
        *index = places[*index] - 1;
    }
    VECTOR_EACH (index, &primitive->used)
        places[*index] = 0;
    return gltf_spend(document, primitive->used.count);
}

/* Adds a multiple of the accessor's elements to `numbers`, which has `width` of them for each used vertex. */
static void add_elements(struct gltf_primitive *primitive, const char *name, const struct gltf_accessor *accessor,
                         double weight, double *numbers, size_t width)
{
    if (accessor->count < primitive->stored_count) {
        gltf_fail(primitive->document, "its %s has %zu elements for %zu vertices", name, accessor->count,
                  primitive->stored_count);
        return;
    }
    for (size_t i = 0; i < primitive->used.count; i++) {
        double element[4];
        gltf_accessor_get(accessor, primitive->used.items[i], element);
        for (size_t k = 0; k < accessor->width; k++)
            numbers[i * width + k] += weight * element[k];
    }
}

/* Returns how many numbers of each vertex it has given. */
static size_t add_base(struct gltf_primitive *primitive, const char *name, size_t least_width, double *numbers,
                       size_t width)
{
    struct gltf_document *document = primitive->document;
    size_t index = gltf_size(document, primitive->attributes, name, GLTF_ABSENT);
    size_t id = gltf_size(document, primitive->draco_attributes, name, GLTF_ABSENT);
    if (id == GLTF_ABSENT) {
        const struct gltf_accessor *accessor = gltf_accessor(document, index, least_width, width);
        if (accessor)
            add_elements(primitive, name, accessor, 1, numbers, width);
        return accessor ? accessor->width : 0;
    }
    struct gltf_accessor type;
    if (!gltf_accessor_type(document, index, least_width, width, &type))
        return 0;
    float *decoded = memory_new(primitive->stored_count, type.width * sizeof *decoded);
    struct gltf_accessor accessor = {(const uint8_t *)decoded, primitive->stored_count, type.width * sizeof *decoded,
                                     type.width, GLTF_F32};
    if (draco_copy_attribute(primitive->draco, id, type.width, type.is_normalised, decoded))
        add_elements(primitive, name, &accessor, 1, numbers, width);
    else
        gltf_fail(document, "its Draco data has no attribute %zu of %zu numbers for %s", id, type.width, name);
    free(decoded);
    return type.width;
}

/* An attribute of the used vertices with the morph targets applied, for free(); or NULL where there is none. Numbers
 * that its elements lack, as a colour may its alpha, are 1. */
static double *read_attribute(struct gltf_primitive *primitive, const char *name, size_t least_width, size_t width)
{
    struct gltf_document *document = primitive->document;
    if (gltf_size(document, primitive->attributes, name, GLTF_ABSENT) == GLTF_ABSENT ||
        !gltf_spend(document, json_array_size(primitive->targets) / 16))
        return NULL;
    double *numbers = memory_new(primitive->used.count, width * sizeof *numbers);
    for (size_t k = add_base(primitive, name, least_width, numbers, width); k < width; k++)
        for (size_t i = 0; i < primitive->used.count; i++)
            numbers[i * width + k] = 1;
    for (size_t i = 0; i < json_array_size(primitive->targets); i++) {
        double weight = json_number_value(json_array_get(primitive->weights, i));
        size_t index =
            weight != 0 ? gltf_size(document, json_array_get(primitive->targets, i), name, GLTF_ABSENT) : GLTF_ABSENT;
        const struct gltf_accessor *target = gltf_accessor(document, index, min_u64(width, 3), width);
        if (target && gltf_spend(document, primitive->used.count / 16))
            add_elements(primitive, name, target, weight, numbers, width);
    }
    return numbers;
}

static void add_weighted(struct transform *sum, const struct transform *joint, double weight)
{
    *sum = (struct transform){dvec3_along(sum->x, joint->x, weight), dvec3_along(sum->y, joint->y, weight),
                              dvec3_along(sum->z, joint->z, weight), dvec3_along(sum->at, joint->at, weight)};
}

/* Each used vertex's blend of its joints, for free(). One with no weights follows the first joint. */
static struct transform *blend_joints(struct gltf_primitive *primitive, const struct gltf_skin *skin)
{
    struct gltf_document *document = primitive->document;
    size_t count = primitive->used.count;
    struct transform *blends = memory_new(count, sizeof *blends);
    double *totals = memory_new(count, sizeof *totals);
    bool has_more = true;
    for (unsigned set = 0; has_more; set++) {
        char joints_name[32], weights_name[32];
        snprintf(joints_name, sizeof joints_name, "JOINTS_%u", set);
        snprintf(weights_name, sizeof weights_name, "WEIGHTS_%u", set);
        double *joints = read_attribute(primitive, joints_name, 4, 4),
               *weights = read_attribute(primitive, weights_name, 4, 4);
        has_more = joints && weights && gltf_spend(document, count / 4);
        for (size_t i = 0; has_more && i < 4 * count; i++) {
            if (!(weights[i] > 0))
                continue;
            has_more = (joints[i] >= 0 && joints[i] < (double)skin->joint_count) ||
                       gltf_fail(document, "a vertex names joint %g of %zu", joints[i], skin->joint_count);
            add_weighted(&blends[i / 4], &skin->joints[has_more ? (size_t)joints[i] : 0], weights[i]);
            totals[i / 4] += weights[i];
        }
        free(joints);
        free(weights);
    }
    /* Weights that miss a sum of 1 by their rounding would pull a vertex towards the origin. */
    for (size_t i = 0; i < count; i++) {
        struct transform scaled = {0};
        add_weighted(&scaled, totals[i] > 0 ? &blends[i] : skin->joints, totals[i] > 0 ? 1 / totals[i] : 1);
        blends[i] = scaled;
    }
    free(totals);
    return blends;
}

static void apply_skin(struct gltf_primitive *primitive, const struct gltf_skin *skin, double *positions,
                       double *normals, double *tangents)
{
    struct transform *blends = blend_joints(primitive, skin);
    for (size_t i = 0; i < primitive->used.count; i++) {
        dvec3_store(transform_point(&blends[i], dvec3_of(positions + 3 * i)), positions + 3 * i);
        if (normals)
            dvec3_store(transform_normal(&blends[i], dvec3_of(normals + 3 * i)), normals + 3 * i);
        if (tangents) {
            dvec3_store(transform_direction(&blends[i], dvec3_of(tangents + 4 * i)), tangents + 4 * i);
            tangents[4 * i + 3] *= transform_determinant(&blends[i]) < 0 ? -1 : 1;
        }
    }
    /* As under a node that mirrors, triangles keep facing out. */
    for (uint32_t *corners = primitive->indices.items; corners < primitive->indices.items + primitive->indices.count;
         corners += 3) {
        uint32_t second = corners[1];
        if (transform_determinant(&blends[corners[0]]) < 0) {
            corners[1] = corners[2];
            corners[2] = second;
        }
    }
    free(blends);
}

/* Takes `numbers` over, which may be NULL. NaN becomes 0. */
static float *to_floats(double *numbers, size_t count, double low, double high)
{
    float *floats = numbers ? memory_new(count, sizeof *floats) : NULL;
    for (size_t i = 0; numbers && i < count; i++)
        floats[i] = isnan(numbers[i]) ? 0 : (float)clamped(numbers[i], low, high);
    free(numbers);
    return floats;
}

static bool uses_uv_set(const struct source_material *material, unsigned set)
{
    for (int role = 0; role < TEXTURE_ROLES; role++)
        if (material->textures[role].image && material->textures[role].uv_set == set)
            return true;
    return set == 0;
}

/* Quantised positions run to many thousands, and their nodes scale them down so far that the format would take a copy's
 * matrix for a flat one. Returns what they are divided by to undo that: a power of two, which rounds nothing. */
static double shrink_quantised(struct gltf_primitive *primitive, double *positions)
{
    struct gltf_accessor type;
    size_t index = gltf_size(primitive->document, primitive->attributes, "POSITION", GLTF_ABSENT);
    if (!gltf_accessor_type(primitive->document, index, 3, 3, &type) || type.is_normalised ||
        type.component == GLTF_F32)
        return 1;
    double scale = gltf_component_bytes(type.component) == 1 ? 1 << 7 : 1 << 14;
    for (size_t i = 0; i < 3 * primitive->used.count; i++)
        positions[i] /= scale;
    return scale;
}

static struct gltf_part add_part(struct gltf_primitive *primitive, const char *name,
                                 const struct source_material *material, const struct gltf_skin *skin)
{
    struct gltf_document *document = primitive->document;
    size_t count = primitive->used.count;
    double *positions = read_attribute(primitive, "POSITION", 3, 3),
           *normals = read_attribute(primitive, "NORMAL", 3, 3);
    double *tangents =
        normals && material->textures[TEXTURE_NORMAL].image ? read_attribute(primitive, "TANGENT", 4, 4) : NULL;
    if (skin && !document->has_error)
        apply_skin(primitive, skin, positions, normals, tangents);
    double scale = skin ? 1 : shrink_quantised(primitive, positions);
    /* The builder reads a material's text again for each part. */
    gltf_spend(document, (strlen(material->name) + (material->extras ? strlen(material->extras) : 0)) / 256);
    /* Flat normals triple the vertices, and an unlit mesh, as scans are, would not show them. */
    struct source_mesh mesh = {.name = name,
                               .material = material,
                               .vertex_count = count,
                               .index_count = primitive->indices.count,
                               .indices = primitive->indices.items,
                               .positions = positions,
                               .is_flat = !normals && !material->is_unlit};
    mesh.normals = to_floats(normals, 3 * count, -FLT_MAX, FLT_MAX);
    mesh.tangents = to_floats(tangents, 4 * count, -FLT_MAX, FLT_MAX);
    mesh.colors = to_floats(read_attribute(primitive, "COLOR_0", 3, 4), 4 * count, 0, 1);
    for (unsigned set = 0; set < SOURCE_UV_SETS; set++) {
        char attribute[32];
        snprintf(attribute, sizeof attribute, "TEXCOORD_%u", set);
        if (uses_uv_set(material, set))
            mesh.uvs[set] = to_floats(read_attribute(primitive, attribute, 2, 2), 2 * count, -FLT_MAX, FLT_MAX);
    }
    struct model_part *part = document->has_error ? NULL : builder_add_mesh(document->builder, &mesh, document->error);
    document->has_error = !part;
    for (unsigned set = 0; set < SOURCE_UV_SETS; set++)
        free((void *)mesh.uvs[set]);
    free((void *)mesh.normals);
    free((void *)mesh.tangents);
    free((void *)mesh.colors);
    free(positions);
    return (struct gltf_part){part, scale};
}

/* Its part is NULL where it has no triangles, and on an error. */
static struct gltf_part read_primitive(struct gltf_document *document, const json_t *item, const char *name,
                                       const json_t *weights, const struct gltf_skin *skin)
{
    struct bake_progress *progress = document->builder->progress;
    struct gltf_primitive primitive = {
        .document = document, .attributes = gltf_object(document, item, "attributes"), .weights = weights};
    primitive.targets = gltf_array(document, item, "targets");
    size_t mode = gltf_size(document, item, "mode", MODE_TRIANGLES);
    const json_t *draco = gltf_extension(document, item, "KHR_draco_mesh_compression");
    if (skin || primitive.targets)
        progress_warn(progress, "skins and morph targets are left out: meshes keep their rest pose");
    if (mode > MODE_FAN)
        gltf_fail(document, "\"mode\" %zu is not one of glTF's", mode);
    else if (mode < MODE_TRIANGLES)
        progress_warn(progress, "points and lines are left out");
    else if (gltf_size(document, primitive.attributes, "POSITION", GLTF_ABSENT) == GLTF_ABSENT)
        progress_warn(progress, "primitives that have no positions are left out");
    else if (draco)
        decode_draco(&primitive, draco);
    else
        read_triangles(&primitive, item, mode);
    struct gltf_part part = {0};
    if (!document->has_error && primitive.indices.count && find_used(&primitive)) {
        const struct source_material *material =
            gltf_material(document, gltf_size(document, item, "material", GLTF_ABSENT));
        part = material ? add_part(&primitive, name, material, skin) : part;
    }
    draco_free(primitive.draco);
    VECTOR_FREE(&primitive.indices);
    VECTOR_FREE(&primitive.used);
    return part;
}

static uint64_t hash_pose(struct gltf_document *document, size_t index, const json_t *weights,
                          const struct gltf_skin *skin)
{
    uint64_t key = hash_number(skin ? skin->hash : 0, index);
    for (size_t i = 0; i < json_array_size(weights); i++) {
        double weight = json_number_value(json_array_get(weights, i));
        if (!json_is_number(json_array_get(weights, i)))
            gltf_fail(document, "\"weights\" is not all numbers");
        key = hash_bytes(key, &weight, sizeof weight);
    }
    return key;
}

const struct gltf_mesh *gltf_mesh(struct gltf_document *document, size_t index, const json_t *weights,
                                  const struct gltf_skin *skin)
{
    const json_t *item = gltf_item(document, "meshes", index);
    uint64_t key = hash_pose(document, index, weights, skin);
    struct gltf_mesh *mesh = map_get(&document->meshes, key);
    if (document->has_error || mesh)
        return document->has_error ? NULL : mesh;
    const json_t *primitives = gltf_array(document, item, "primitives");
    const char *own_name = gltf_text(document, item, "name", "");
    size_t count = json_array_size(primitives);
    weights = weights ? weights : gltf_array(document, item, "weights");
    mesh = gltf_keep(document, memory_new(1, sizeof *mesh + count * sizeof *mesh->parts));
    for (size_t i = 0; i < count && gltf_spend(document, ELEMENTS_PER_PRIMITIVE + strlen(own_name) / 16); i++) {
        bool is_numbered = count > 1 && *own_name;
        char *name = is_numbered ? text_format("%s-%zu", own_name, i) : text_copy(own_name);
        struct gltf_part part = read_primitive(document, json_array_get(primitives, i), name, weights, skin);
        free(name);
        if (part.part) {
            part.part->is_numbered = is_numbered;
            mesh->parts[mesh->part_count++] = part;
        }
    }
    map_put(&document->meshes, key, mesh);
    return gltf_check(document, "mesh", index) ? mesh : NULL;
}
