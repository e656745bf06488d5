/* Has Assimp read the file, and catches what it would get wrong or pass over in silence. */
#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "bake/import/assimp/reading.h"
#include "bake/import/files.h"
#include "base/text.h"

enum {
    GLTF_FLOAT = 5126
};

/* Sets `gltf` to NULL for anything but glTF's JSON, alone or in a GLB. */
static bool load_gltf(const char *bytes, size_t length, json_t **gltf, struct error *error)
{
    uint32_t head[5];
    size_t start = length >= sizeof head && !memcmp(bytes, "glTF", 4) ? sizeof head : 0;
    memcpy(head, bytes, start);
    if (start && head[2] > length)
        return FAIL(error, "it is cut short: it has %zu of its %u bytes", length, head[2]);
    *gltf = json_loadb(bytes + start, length - start, JSON_DISABLE_EOF_CHECK, NULL);
    return true;
}

/* Assimp reads on past these, and gives the wrong triangles or too few. */
static bool check_extensions(const json_t *gltf, struct error *error)
{
    static const struct {
        const char *list, *name;
    } unread[] = {{"extensionsUsed", "KHR_mesh_quantization"},
                  {"extensionsUsed", "EXT_mesh_gpu_instancing"},
                  {"extensionsRequired", "EXT_meshopt_compression"},
                  {"extensionsRequired", "KHR_meshopt_compression"}};
    for (size_t i = 0; i < COUNT_OF(unread); i++) {
        const json_t *list = json_object_get(gltf, unread[i].list);
        for (size_t j = 0; j < json_array_size(list); j++) {
            const char *name = json_string_value(json_array_get(list, j));
            if (name && !strcmp(name, unread[i].name))
                return FAIL(error, "it uses %s, which Assimp does not read; export it without that extension", name);
        }
    }
    return true;
}

/* Assimp takes texture coordinates for floats, whatever they are. */
static bool check_coordinates(const json_t *gltf, struct error *error)
{
    const json_t *meshes = json_object_get(gltf, "meshes"), *accessors = json_object_get(gltf, "accessors");
    for (size_t i = 0; i < json_array_size(meshes); i++) {
        const json_t *primitives = json_object_get(json_array_get(meshes, i), "primitives");
        for (size_t j = 0; j < json_array_size(primitives); j++) {
            const json_t *index =
                json_object_get(json_object_get(json_array_get(primitives, j), "attributes"), "TEXCOORD_0");
            const json_t *type =
                json_object_get(json_array_get(accessors, (size_t)json_integer_value(index)), "componentType");
            if (index && type && json_integer_value(type) != GLTF_FLOAT)
                return FAIL(
                    error, "mesh %zu has texture coordinates as integers, which Assimp misreads; export them as floats",
                    i);
        }
    }
    return true;
}

static void warn_of_textures(const json_t *gltf, struct progress *progress)
{
    const json_t *textures = json_object_get(gltf, "textures");
    for (size_t i = 0; i < json_array_size(textures); i++) {
        const json_t *texture = json_array_get(textures, i);
        const char *extension = json_object_iter_key(json_object_iter(json_object_get(texture, "extensions")));
        if (extension && !json_object_get(texture, "source"))
            progress_warn(progress, "pictures that need %s are left out; export them as PNG or JPEG", extension);
    }
}

static bool check_file(struct assimp_reading *reading, struct error *error)
{
    size_t length;
    char *bytes = files_read(reading->path, &length, error);
    json_t *gltf = NULL;
    bool is_sound = bytes && load_gltf(bytes, length, &gltf, error) && check_extensions(gltf, error) &&
                    check_coordinates(gltf, error);
    free(bytes);
    reading->is_gltf = json_object_get(gltf, "asset");
    warn_of_textures(gltf, reading->progress);
    json_decref(gltf);
    return is_sound;
}

struct listener {
    struct progress *progress;
    bool lost_faces;
};

/* Lines look like "Error, T0: what happened\n". */
static void hear(const char *line, char *context)
{
    struct listener *listener = (void *)context;
    const char *text = strstr(line, ": ");
    if (strstr(line, "out-of-range indices"))
        listener->lost_faces = true;
    else if (text && strstr(text, "Unable to locate material file"))
        progress_warn(listener->progress, "%.*s", (int)strcspn(text + 2, "\n"), text + 2);
}

static char crash_message[4096];

static void report_crash(UNUSED int number)
{
    UNUSED ssize_t written = write(STDERR_FILENO, crash_message, strlen(crash_message));
    _exit(1);
}

/* Some damaged files crash Assimp, or run it out of stack. Nothing has been written yet, so ending with a message is
 * all that is needed. */
static const struct aiScene *import_guarded(const char *path)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    static char spare_stack[64 * KIB];
    char printable[2048];
    snprintf(crash_message, sizeof crash_message,
             "worldcache-bake: %s: Assimp crashed while reading it; the file is likely to be damaged\n",
             text_printable(printable, sizeof printable, path));
    stack_t earlier_stack;
    struct sigaction earlier[COUNT_OF(crashes)];
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, &earlier_stack);
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = report_crash, .sa_flags = SA_ONSTACK}, &earlier[i]);
    const struct aiScene *scene = aiImportFile(path, aiProcess_Triangulate | aiProcess_GenUVCoords);
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i], &earlier[i], NULL);
    sigaltstack(&earlier_stack, NULL);
    return scene;
}

const struct aiScene *reading_open(struct assimp_reading *reading, struct error *error)
{
    if (!check_file(reading, error))
        return NULL;
    struct listener listener = {reading->progress, false};
    aiAttachLogStream(&(struct aiLogStream){hear, (char *)&listener});
    const struct aiScene *scene = import_guarded(reading->path);
    aiDetachAllLogStreams();
    if (!scene) {
        const char *cause = aiGetErrorString();
        error_set(error, "cannot read it as a model: %.*s", (int)strcspn(cause, "\n"), cause);
    } else if (listener.lost_faces) {
        error_set(error, "it has triangles that name vertices which it lacks");
        aiReleaseImport(scene);
        return NULL;
    }
    return scene;
}
