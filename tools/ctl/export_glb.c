/* Binary glTF 2.0: positions, normals and colours, in one node for each draw. */
#include "ctl/export.h"

#include <float.h>

/* Past this a float is coarser than a millimetre. */
#define FLOAT_REACH_M 16384.0

enum {
    GLB_MAGIC = 0x46546C67,
    GLB_JSON = 0x4E4F534A,
    GLB_BINARY = 0x004E4942,
    GLB_HEADER_BYTES = 12,
    GLB_CHUNK_HEADER_BYTES = 8,

    GLTF_UNSIGNED_INT = 5125,
    GLTF_FLOAT = 5126,
    GLTF_VERTICES = 34962,
    GLTF_INDICES = 34963,
};

struct stored_vertex {
    float position[3], normal[3], color[3];
};

static bool too_large(struct error *error)
{
    return FAIL(error, "a .glb file holds less than 4 GiB: export a smaller box, or to .obj");
}

static json_t *description_of(struct model *model)
{
    if (!model->description)
        model->description = json_pack("{s{ss ss} si s[{}]}", "asset", "version", "2.0", "generator", "worldcachectl",
                                       "scene", 0, "scenes");
    return model->description;
}

/* glTF allows no empty list, so each is made by its first item. Returns the item's index. */
static json_int_t append(json_t *object, const char *list, json_t *item)
{
    if (!json_object_get(object, list))
        json_object_set_new(object, list, json_array());
    json_array_append_new(json_object_get(object, list), item);
    return (json_int_t)json_array_size(json_object_get(object, list)) - 1;
}

/* Describes what has been written to the spool since `start`. */
static json_t *buffer_view(const struct model *model, off_t start, int target)
{
    return json_pack("{si sI sI si}", "buffer", 0, "byteOffset", (json_int_t)start, "byteLength",
                     (json_int_t)(ftello(model->spool) - start), "target", target);
}

static json_t *accessor(json_int_t view, size_t offset, int component, const char *type, uint64_t count)
{
    return json_pack("{sI sI si ss sI}", "bufferView", view, "byteOffset", (json_int_t)offset, "componentType",
                     component, "type", type, "count", (json_int_t)count);
}

static json_t *triple(const double numbers[3])
{
    return json_pack("[fff]", numbers[0], numbers[1], numbers[2]);
}

/* Gives the primitive's attributes. */
static json_t *write_vertices(struct model *model, const struct triangles *triangles, const double origin[3])
{
    off_t start = ftello(model->spool);
    struct box box = box_empty();
    for (uint64_t i = 0; i < triangles->vertex_count; i++) {
        struct vertex vertex = triangles_vertex(triangles, i);
        struct stored_vertex stored;
        for (int k = 0; k < 3; k++) {
            stored.position[k] = (float)fmin(fmax(vertex.position[k] - origin[k], -FLT_MAX), FLT_MAX);
            stored.normal[k] = vertex.normal[k];
            stored.color[k] = vertex.color[k];
            box.min[k] = fmin(box.min[k], stored.position[k]);
            box.max[k] = fmax(box.max[k], stored.position[k]);
        }
        fwrite_unlocked(&stored, sizeof stored, 1, model->spool);
    }

    json_t *gltf = description_of(model), *interleaved = buffer_view(model, start, GLTF_VERTICES);
    json_object_set_new(interleaved, "byteStride", json_integer(sizeof(struct stored_vertex)));
    json_int_t view = append(gltf, "bufferViews", interleaved);
    static const char *const names[] = {"POSITION", "NORMAL", "COLOR_0"};
    json_t *attributes = json_object();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_t *item = accessor(view, i * sizeof(float[3]), GLTF_FLOAT, "VEC3", triangles->vertex_count);
        if (i == 0) {
            json_object_set_new(item, "min", triple(box.min));
            json_object_set_new(item, "max", triple(box.max));
        }
        json_object_set_new(attributes, names[i], json_integer(append(gltf, "accessors", item)));
    }
    return attributes;
}

/* Gives their accessor. */
static json_int_t write_indices(struct model *model, const struct triangles *triangles)
{
    off_t start = ftello(model->spool);
    for (uint64_t i = 0; i < triangles->triangle_count; i++) {
        uint64_t corners[3];
        triangles_corners(triangles, i, corners);
        uint32_t stored[3] = {(uint32_t)corners[0], (uint32_t)corners[1], (uint32_t)corners[2]};
        fwrite_unlocked(stored, sizeof stored, 1, model->spool);
    }
    json_t *gltf = description_of(model);
    json_int_t view = append(gltf, "bufferViews", buffer_view(model, start, GLTF_INDICES));
    return append(gltf, "accessors", accessor(view, 0, GLTF_UNSIGNED_INT, "SCALAR", 3 * triangles->triangle_count));
}

static bool add_to_glb(struct model *model, const char *name, const struct triangles *triangles, struct error *error)
{
    uint64_t bytes = triangles->vertex_count * sizeof(struct stored_vertex) + triangles->triangle_count * 12;
    if ((uint64_t)ftello(model->spool) + bytes > UINT32_MAX)
        return too_large(error);
    double origin[3];
    for (int k = 0; k < 3; k++) {
        double middle = (model->box.min[k] + model->box.max[k]) / 2;
        origin[k] = fabs(middle) > FLOAT_REACH_M ? round(middle) : 0;
    }

    json_t *gltf = description_of(model), *attributes = write_vertices(model, triangles, origin);
    /* glTF's default material is all metal. */
    if (!json_object_get(gltf, "materials"))
        append(gltf, "materials", json_pack("{s{si}}", "pbrMetallicRoughness", "metallicFactor", 0));
    json_t *mesh = json_pack("{s[{so sI si}]}", "primitives", "attributes", attributes, "indices",
                             write_indices(model, triangles), "material", 0);
    json_t *node = json_pack("{ss sI}", "name", name, "mesh", append(gltf, "meshes", mesh));
    if (origin[0] != 0 || origin[1] != 0 || origin[2] != 0)
        json_object_set_new(node, "translation", triple(origin));
    append(json_array_get(json_object_get(gltf, "scenes"), 0), "nodes", json_integer(append(gltf, "nodes", node)));
    return true;
}

static void *head_of_glb(struct model *model, size_t *length, struct error *error)
{
    json_t *gltf = description_of(model);
    uint64_t binary_bytes = (uint64_t)ftello(model->spool);
    if (binary_bytes > 0)
        append(gltf, "buffers", json_pack("{sI}", "byteLength", (json_int_t)binary_bytes));
    uint64_t json_bytes = round_up(json_dumpb(gltf, NULL, 0, JSON_COMPACT), 4);
    *length = GLB_HEADER_BYTES + GLB_CHUNK_HEADER_BYTES + json_bytes + (binary_bytes ? GLB_CHUNK_HEADER_BYTES : 0);
    if (*length + binary_bytes > UINT32_MAX) {
        too_large(error);
        return NULL;
    }

    char *head = memory_new(*length, 1);
    const uint32_t before[] = {GLB_MAGIC, 2, (uint32_t)(*length + binary_bytes), (uint32_t)json_bytes, GLB_JSON};
    char *json = mempcpy(head, before, sizeof before);
    memset(json, ' ', json_bytes);
    json_dumpb(gltf, json, json_bytes, JSON_COMPACT);
    if (binary_bytes > 0)
        memcpy(json + json_bytes, (const uint32_t[]){(uint32_t)binary_bytes, GLB_BINARY}, GLB_CHUNK_HEADER_BYTES);
    return head;
}

const struct model_format glb_format = {.extension = ".glb", .add = add_to_glb, .head = head_of_glb};
