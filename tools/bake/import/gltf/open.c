/* Opens a glTF file: its container, its JSON, its version and the extensions that it asks for. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "bake/import/files.h"
#include "bake/import/gltf/document.h"
#include "bake/load.h"
#include "base/text.h"

enum {
    GLB_HEADER_BYTES = 12,
    GLB_CHUNK_HEADER_BYTES = 8,
};

/* ---- Extensions ---- */

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!strcmp(name, names[i]))
            return true;
    return false;
}

/* Those that are read, that have warnings of their own, or that say nothing of how the scene looks. */
static bool is_handled(const char *name)
{
    static const char *const names[] = {"EXT_mesh_gpu_instancing",
                                        "EXT_meshopt_compression",
                                        "EXT_texture_avif",
                                        "EXT_texture_webp",
                                        "KHR_animation_pointer",
                                        "KHR_draco_mesh_compression",
                                        "KHR_lights_punctual",
                                        "KHR_materials_emissive_strength",
                                        "KHR_materials_pbrSpecularGlossiness",
                                        "KHR_materials_transmission",
                                        "KHR_materials_unlit",
                                        "KHR_mesh_quantization",
                                        "KHR_meshopt_compression",
                                        "KHR_node_visibility",
                                        "KHR_texture_basisu",
                                        "KHR_texture_transform",
                                        "KHR_xmp",
                                        "KHR_xmp_json_ld",
                                        "MSFT_texture_dds"};
    return is_among(name, names, COUNT_OF(names));
}

/* Those that are known to refine a material that stands without them. */
static bool is_refinement(const char *name)
{
    static const char *const names[] = {
        "KHR_materials_anisotropy", "KHR_materials_clearcoat", "KHR_materials_diffuse_transmission",
        "KHR_materials_dispersion", "KHR_materials_ior",       "KHR_materials_iridescence",
        "KHR_materials_sheen",      "KHR_materials_specular",  "KHR_materials_variants",
        "KHR_materials_volume"};
    return is_among(name, names, COUNT_OF(names));
}

bool gltf_requires(const struct gltf_document *document, const char *extension)
{
    const json_t *list = json_object_get(document->root, "extensionsRequired");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (text_equal(json_string_value(json_array_get(list, i)), extension))
            return true;
    return false;
}

static bool check_extensions(struct gltf_document *document, const char *key, bool are_required)
{
    const json_t *list = gltf_array(document, document->root, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (!name)
            return gltf_fail(document, "item %zu of \"%s\" is not a string", i, key);
        if (is_handled(name))
            continue;
        if (is_refinement(name))
            progress_warn(document->builder->progress, "%s is left out: the format's materials have no place for it",
                          name);
        else if (are_required)
            return gltf_fail(document, "it requires the extension %s, which is not supported; export it without that",
                             name);
        else
            progress_warn(document->builder->progress, "the extension %s is not supported, and is left out", name);
    }
    return !document->has_error;
}

/* ---- The file ---- */

static uint32_t u32_at(const uint8_t *bytes, size_t offset)
{
    uint32_t number;
    memcpy(&number, bytes + offset, sizeof number);
    return number;
}

static bool is_glb(const uint8_t *bytes, size_t length)
{
    return length >= 4 && !memcmp(bytes, "glTF", 4);
}

static bool is_named_as_gltf(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && (!strcasecmp(dot, ".gltf") || !strcasecmp(dot, ".glb"));
}

/* So that a large file of another format is not loaded twice. */
static bool may_be_gltf(const char *path)
{
    uint8_t head[64];
    FILE *file = fopen(path, "rbe");
    size_t length = file ? fread(head, 1, sizeof head, file) : 0, first = 0;
    if (file)
        fclose(file);
    /* Past white space, a byte-order mark and the zeroes of UTF-16. */
    while (first < length && (isspace(head[first]) || !head[first] || head[first] > 127))
        first++;
    return is_glb(head, length) || (first < length && head[first] == '{') || is_named_as_gltf(path);
}

/* Returns the JSON chunk. */
static struct gltf_bytes split_glb(struct gltf_document *document, const uint8_t *bytes, size_t length)
{
    struct gltf_bytes json = {0};
    size_t end = length < GLB_HEADER_BYTES ? GLB_HEADER_BYTES : u32_at(bytes, 8);
    if (end > length)
        gltf_fail(document, "it is cut short: it has %zu of its %zu bytes", length, end);
    else if (u32_at(bytes, 4) != 2)
        gltf_fail(document, "it is a GLB of version %" PRIu32 ", and only 1 and 2 are known", u32_at(bytes, 4));
    for (size_t at = GLB_HEADER_BYTES; !document->has_error && at + GLB_CHUNK_HEADER_BYTES <= end;) {
        struct gltf_bytes chunk = {bytes + at + GLB_CHUNK_HEADER_BYTES, u32_at(bytes, at)};
        if (chunk.length > end - at - GLB_CHUNK_HEADER_BYTES)
            gltf_fail(document, "the chunk at byte %zu runs past the file's end", at);
        else if (!json.at && !memcmp(bytes + at + 4, "JSON", 4))
            json = chunk;
        else if (!document->binary.at && !memcmp(bytes + at + 4, "BIN", 4))
            document->binary = chunk;
        at += GLB_CHUNK_HEADER_BYTES + chunk.length;
    }
    if (!json.at)
        gltf_fail(document, "it has no JSON chunk");
    return json;
}

/* Exporters pad with zeroes, write names in Latin-1, and put integers of any size in extras. */
static json_t *parse(struct gltf_bytes text, json_error_t *cause)
{
    while (text.length && !text.at[text.length - 1])
        text.length--;
    json_t *root = json_loadb((const char *)text.at, text.length, JSON_ALLOW_NUL, cause);
    if (root ||
        (json_error_code(cause) != json_error_invalid_utf8 && json_error_code(cause) != json_error_numeric_overflow))
        return root;
    char *valid = memory_new(3 * text.length + 1, 1);
    size_t length = text_to_utf8(valid, 3 * text.length + 1, text.at, text.length);
    root = json_loadb(valid, length, JSON_ALLOW_NUL, cause);
    if (!root)
        root = json_loadb(valid, length, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, cause);
    free(valid);
    return root;
}

/* False, with no error, for what Assimp is to read. */
static bool is_version_2(struct gltf_document *document, const json_t *root)
{
    const json_t *asset = json_object_get(root, "asset"), *version = json_object_get(asset, "version");
    double number = json_is_string(version) ? strtod(json_string_value(version), NULL) : json_number_value(version);
    const char *least = gltf_text(document, asset, "minVersion", "2.0");
    if (number >= 3 || strtod(least, NULL) > 2)
        return gltf_fail(document, "it needs glTF %.1f, and 2.0 is the latest that is supported",
                         fmax(number, strtod(least, NULL)));
    return number >= 2 || json_is_array(json_object_get(root, "accessors"));
}

bool gltf_open(struct gltf_document *document, struct model_builder *builder, struct error *error)
{
    *document = (struct gltf_document){.builder = builder, .error = error};
    if (!may_be_gltf(builder->path))
        return true;
    size_t length;
    uint8_t *bytes = load_whole(builder->path, &length, error);
    if (!bytes)
        return FAIL_AT(error, "cannot read it");
    bool is_binary = is_glb(bytes, length);
    bytes = gltf_keep(document, is_binary ? bytes : (uint8_t *)files_to_utf8((char *)bytes, &length));
    document->input_bytes = length;
    if (is_binary && length >= GLB_HEADER_BYTES && u32_at(bytes, 4) == 1)
        return true;
    struct gltf_bytes text = is_binary ? split_glb(document, bytes, length) : (struct gltf_bytes){bytes, length};
    if (document->has_error)
        return false;
    if (!is_binary && length > 40 && !memcmp(bytes, "version https://git-lfs", 23))
        return gltf_fail(document, "it is a Git LFS pointer, not the model; run `git lfs pull`");
    json_error_t cause;
    json_t *root = parse(text, &cause);
    if (!root && (is_binary || is_named_as_gltf(builder->path)))
        return gltf_fail(document, "its JSON is damaged at line %d, column %d: %s", cause.line, cause.column,
                         cause.text);
    if (!is_version_2(document, root)) {
        json_decref(root);
        return !document->has_error;
    }
    document->root = root;
    return check_extensions(document, "extensionsRequired", true) &&
           check_extensions(document, "extensionsUsed", false);
}

void gltf_close(struct gltf_document *document)
{
    VECTOR_EACH (allocation, &document->allocations)
        free(*allocation);
    VECTOR_FREE(&document->allocations);
    VECTOR_FREE(&document->vertex_places);
    struct map *maps[] = {&document->buffers,   &document->views,  &document->accessors, &document->images,
                          &document->materials, &document->meshes, &document->files};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    json_decref(document->root);
}
