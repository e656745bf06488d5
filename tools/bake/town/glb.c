#include "bake/town/glb.h"

#include <math.h>

#include "base/whole_file.h"
#include "worldcache.h"

enum {
    GLTF_U16 = 5123,
    GLTF_FLOAT = 5126,
};

int town_glb_add(struct town_glb *glb, const char *list, json_t *item)
{
    if (!json_object_get(glb->document, list))
        json_object_set_new(glb->document, list, json_array());
    json_t *items = json_object_get(glb->document, list);
    json_array_append_new(items, item);
    return (int)json_array_size(items) - 1;
}

static int add_view(struct town_glb *glb, const void *bytes, size_t length)
{
    size_t offset = glb->buffer.count, padded = round_up(length, 4);
    VECTOR_RESERVE(&glb->buffer, offset + padded);
    memset(mempcpy(glb->buffer.items + offset, bytes, length), 0, padded - length);
    glb->buffer.count += padded;
    return town_glb_add(
        glb, "bufferViews",
        json_pack("{si sI sI}", "buffer", 0, "byteOffset", (json_int_t)offset, "byteLength", (json_int_t)length));
}

json_t *town_glb_texture(struct town_glb *glb, const char *name, const struct encoded_picture *picture)
{
    int image =
        town_glb_add(glb, "images",
                     json_pack("{ss si ss}", "name", name, "bufferView", add_view(glb, picture->bytes, picture->length),
                               "mimeType", picture->codec == WC_CODEC_PNG ? "image/png" : "image/jpeg"));
    return json_pack("{si}", "index", town_glb_add(glb, "textures", json_pack("{si}", "source", image)));
}

static int add_floats(struct town_glb *glb, const float *numbers, size_t count, size_t width)
{
    json_t *least = json_array(), *most = json_array();
    for (size_t k = 0; k < width; k++) {
        float low = INFINITY, high = -INFINITY;
        for (size_t i = k; i < count; i += width) {
            low = fminf(low, numbers[i]);
            high = fmaxf(high, numbers[i]);
        }
        json_array_append_new(least, json_real(low));
        json_array_append_new(most, json_real(high));
    }
    return town_glb_add(glb, "accessors",
                        json_pack("{si si si ss so so}", "bufferView", add_view(glb, numbers, count * sizeof *numbers),
                                  "componentType", GLTF_FLOAT, "count", (int)(count / width), "type",
                                  width == 2 ? "VEC2" : "VEC3", "min", least, "max", most));
}

json_t *town_glb_primitive(struct town_glb *glb, struct town_shape shape, int material)
{
    int positions = add_floats(glb, shape.positions.items, shape.positions.count, 3);
    int normals = add_floats(glb, shape.normals.items, shape.normals.count, 3);
    int uvs = add_floats(glb, shape.uvs.items, shape.uvs.count, 2);
    int view = add_view(glb, shape.indices.items, shape.indices.count * sizeof *shape.indices.items);
    int indices = town_glb_add(glb, "accessors",
                               json_pack("{si si si ss}", "bufferView", view, "componentType", GLTF_U16, "count",
                                         (int)shape.indices.count, "type", "SCALAR"));
    VECTOR_FREE(&shape.positions);
    VECTOR_FREE(&shape.normals);
    VECTOR_FREE(&shape.uvs);
    VECTOR_FREE(&shape.indices);
    return json_pack("{s{si si si} si si}", "attributes", "POSITION", positions, "NORMAL", normals, "TEXCOORD_0", uvs,
                     "indices", indices, "material", material);
}

static bool print(FILE *out, void *context, struct error *error)
{
    const struct town_glb *glb = context;
    char *text = json_dumps(glb->document, JSON_COMPACT);
    if (!text)
        return FAIL_TRANSIENT(error, "out of memory");
    uint64_t text_bytes = round_up(strlen(text), 4), total_bytes = 28 + text_bytes + glb->buffer.count;
    if (total_bytes <= UINT32_MAX) {
        fputs("glTF", out);
        fwrite((const uint32_t[]){2, (uint32_t)total_bytes, (uint32_t)text_bytes}, sizeof(uint32_t), 3, out);
        fprintf(out, "JSON%-*s", (int)text_bytes, text);
        fwrite(&(uint32_t){(uint32_t)glb->buffer.count}, sizeof(uint32_t), 1, out);
        fwrite("BIN", 4, 1, out);
        fwrite(glb->buffer.items, 1, glb->buffer.count, out);
    }
    free(text);
    return total_bytes <= UINT32_MAX || FAIL(error, "it passes the 4 GiB that a GLB can hold");
}

bool town_glb_write(struct town_glb *glb, const char *path, struct error *error)
{
    json_t *nodes = json_array();
    for (size_t i = 0; i < json_array_size(json_object_get(glb->document, "nodes")); i++)
        json_array_append_new(nodes, json_integer((json_int_t)i));
    town_glb_add(glb, "scenes", json_pack("{so}", "nodes", nodes));
    town_glb_add(glb, "buffers", json_pack("{sI}", "byteLength", (json_int_t)glb->buffer.count));
    json_object_set_new(glb->document, "scene", json_integer(0));
    json_object_set_new(glb->document, "asset", json_pack("{ss}", "version", "2.0"));
    return whole_file_print(path, print, glb, error);
}

void town_glb_free(struct town_glb *glb)
{
    json_decref(glb->document);
    VECTOR_FREE(&glb->buffer);
}
