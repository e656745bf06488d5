/* Has Assimp read the file, and passes on what it would only log. */
#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <strings.h>

#include "bake/import/assimp/reading.h"
#include "bake/import/crash_guard.h"
#include "bake/import/files.h"

enum {
    MOST_LOGGED_ERRORS = 10
};

/* What Assimp logs as an error and then reads past, such as a layer of normals of the wrong length. */
struct assimp_log {
    VECTOR(char *) errors;
};

/* Lines look like "Error, T0: what happened\n". */
static void on_log_line(const char *line, char *context)
{
    struct assimp_log *log = (void *)context;
    const char *text = strstr(line, ": ");
    bool is_harmless = strstr(line, "no material assigned") || strstr(line, "ignoring additional");
    if (text && !strncmp(line, "Error", strlen("Error")) && !is_harmless && log->errors.count < MOST_LOGGED_ERRORS)
        VECTOR_PUSH(&log->errors, text_format("%.*s", (int)strcspn(text + 2, "\n"), text + 2));
}

const struct aiScene *assimp_open(const char *path, bool by_names, struct progress *progress, struct error *error)
{
    /* XML may be in UTF-16, which Assimp does not read. */
    const char *ending = strrchr(path, '.');
    char *collada = NULL;
    if (ending && !strcasecmp(ending, ".dae") && !(collada = files_read_text(path, error)))
        return NULL;
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    /* Or else Assimp makes up a mesh of the nodes of a file that has none. */
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, by_names);
    struct assimp_log log = {0};
    aiAttachLogStream(&(struct aiLogStream){on_log_line, (char *)&log});
    crash_guard_begin("Assimp", path);
    const struct aiScene *scene = collada ? aiImportFileFromMemoryWithProperties(collada, (unsigned)strlen(collada),
                                                                                 aiProcess_GenUVCoords, "dae", settings)
                                          : aiImportFileExWithProperties(path, aiProcess_GenUVCoords, NULL, settings);
    crash_guard_end();
    free(collada);
    aiDetachAllLogStreams();
    aiReleasePropertyStore(settings);
    VECTOR_EACH (text, &log.errors) {
        if (scene)
            progress_warn(progress, "Assimp passed over a part of it: %s", *text);
        free(*text);
    }
    VECTOR_FREE(&log.errors);
    if (!scene) {
        const char *cause = aiGetErrorString();
        error_set(error, "cannot read it as a model: %.*s", (int)strcspn(cause, "\n"), cause);
    }
    return scene;
}
