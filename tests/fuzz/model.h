/* What the fuzzers of the importer's readers share. Each includes it once. */
#ifndef FUZZ_MODEL_H
#define FUZZ_MODEL_H

#include <stdio.h>
#include <unistd.h>

#include "bake/import/builder.h"
#include "fuzz/fuzz.h"

/* Alone in its folder, so that no name finds a file beside it. */
static char folder[] = "/tmp/worldcache-fuzz-XXXXXX", path[64];

static void remove_files(void)
{
    unlink(path);
    rmdir(folder);
}

static void save(const char *name, const uint8_t *bytes, size_t length)
{
    if (!*path) {
        snprintf(path, sizeof path, "%s/%s", mkdtemp(folder), name);
        atexit(remove_files);
    }
    FILE *file = fopen(path, "wbe");
    if (!file || fwrite(bytes, 1, length, file) != length || fclose(file))
        abort();
}

static void check_geometry(const struct import_surface *surface)
{
    assert(surface->indices.count && surface->indices.count % 3 == 0);
    VECTOR_EACH (index, &surface->indices)
        assert(*index < surface->vertices.count);
    VECTOR_EACH (vertex, &surface->vertices)
        assert(isfinite(dvec3_length(dvec3_of_floats(vertex->position)) +
                        dvec3_length(dvec3_of_floats(vertex->normal)) + dvec3_length(dvec3_of_floats(vertex->color))) &&
               isfinite(vertex->uv[0]) && isfinite(vertex->uv[1]));
}

/* Saves the bytes under `name`, and has `read` give them to a builder. Whatever model comes of it must be sound. */
static void fuzz_model(const char *name, const uint8_t *bytes, size_t length,
                       bool (*read)(struct model_builder *builder, struct error *error))
{
    save(name, bytes, length);
    struct imported_model model = {0};
    struct import_options options = import_options_default();
    struct drft_writer *writer = drft_writer_new("", "");
    struct bake_progress *progress = progress_start(true);
    struct model_builder builder = builder_start(&model, path, &options, writer, progress);
    struct error error = {0};
    if (read(&builder, &error) && builder_finish(&builder, &error))
        VECTOR_EACH (geometry, &model.geometries)
            check_geometry(&(*geometry)->lods.finest.surface);
    builder_free(&builder);
    model_free(&model);
    progress_stop(progress);
    drft_writer_free(writer);
}

#endif
