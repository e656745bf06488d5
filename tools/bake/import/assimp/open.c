/* Has Assimp read the file, and passes on what it would only log. */
#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <stdio.h>
#include <strings.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bake/import/assimp/reading.h"
#include "bake/import/crash_guard.h"
#include "bake/import/files.h"

enum {
    MOST_LOGGED_ERRORS = 10,
    /* What Assimp may take: so much, and so much more for each byte of the file, which may be compressed. */
    MOST_MEMORY_MIB = 512,
    MOST_MEMORY_A_BYTE = 1024,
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

/* Assimp allocates for whatever counts a file claims, and expands nested instances without end. Under this limit it
 * gets bad_alloc instead of all the machine's memory. Returns the limit to go back to. */
static struct rlimit limit_memory(const char *path)
{
    struct rlimit earlier;
    struct stat status;
    char statm[256] = "";
    getrlimit(RLIMIT_DATA, &earlier);
    FILE *file = fopen("/proc/self/statm", "re");
    if (file && fgets(statm, sizeof statm, file) && !stat(path, &status)) {
        uint64_t data_pages = 0;
        char *at = statm;
        for (int field = 0; field < 6; field++)
            data_pages = strtoull(at, &at, 10);
        uint64_t most = data_pages * (uint64_t)getpagesize() + MOST_MEMORY_MIB * MIB +
                        (uint64_t)status.st_size * MOST_MEMORY_A_BYTE;
        setrlimit(RLIMIT_DATA, &(struct rlimit){min_u64(most, earlier.rlim_cur), earlier.rlim_max});
    }
    if (file)
        fclose(file);
    return earlier;
}

const struct aiScene *assimp_open(const char *path, bool by_names, struct bake_progress *progress, struct error *error)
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
    struct rlimit earlier = limit_memory(path);
    crash_guard_begin("Assimp", path);
    const struct aiScene *scene = collada ? aiImportFileFromMemoryWithProperties(collada, (unsigned)strlen(collada),
                                                                                 aiProcess_GenUVCoords, "dae", settings)
                                          : aiImportFileExWithProperties(path, aiProcess_GenUVCoords, NULL, settings);
    crash_guard_end();
    setrlimit(RLIMIT_DATA, &earlier);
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
        if (strstr(cause, "bad_alloc"))
            error_set(error,
                      "reading it takes more memory than there is, or than the limit of %d MiB and %d times its size; "
                      "its counts are likely to be damaged",
                      MOST_MEMORY_MIB, MOST_MEMORY_A_BYTE);
        else
            error_set(error, "cannot read it as a model: %.*s", (int)strcspn(cause, "\n"), cause);
    }
    return scene;
}
