/* Chooses a file's reader. */
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bake/import/assimp/assimp.h"
#include "bake/import/gltf/gltf.h"
#include "bake/import/obj/obj.h"
#include "bake/import/ply/ply.h"

static bool check_file(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) || access(path, R_OK))
        return FAIL_ERRNO(error, "cannot read it");
    if (S_ISREG(status.st_mode))
        return status.st_size || FAIL(error, "it is empty");
    return FAIL(error, "it is %s", S_ISDIR(status.st_mode) ? "a folder" : "not a plain file");
}

static bool read_by_format(struct model_builder *builder, struct error *error)
{
    const char *ending = strrchr(builder->path, '.');
    if (ending && !strcasecmp(ending, ".obj"))
        return obj_read(builder, error);
    if (ending && !strcasecmp(ending, ".ply"))
        return ply_read(builder, error);
    enum gltf_result result = gltf_read(builder, error);
    return result == GLTF_OTHER_FORMAT ? assimp_read(builder, error) : result == GLTF_READ;
}

bool model_read(struct imported_model *model, const char *path, const struct import_options *options,
                struct drft_writer *writer, struct bake_progress *progress, struct error *error)
{
    progress_show(progress, "reading the model", 0, 0);
    struct model_builder builder = builder_start(model, path, options, writer, progress);
    bool is_read = check_file(path, error) && read_by_format(&builder, error) && builder_finish(&builder, error);
    builder_free(&builder);
    return is_read;
}

void model_free(struct imported_model *model)
{
    VECTOR_EACH (geometry, &model->geometries) {
        lod_chain_free(&(*geometry)->lods);
        free(*geometry);
    }
    VECTOR_EACH (material, &model->materials) {
        free((*material)->name);
        free((*material)->extras);
        free(*material);
    }
    VECTOR_EACH (part, &model->parts) {
        free((*part)->name);
        free(*part);
    }
    VECTOR_EACH (node, &model->nodes) {
        free((*node)->name);
        free((*node)->extras);
        free(*node);
    }
    VECTOR_FREE(&model->geometries);
    VECTOR_FREE(&model->materials);
    VECTOR_FREE(&model->parts);
    VECTOR_FREE(&model->nodes);
    VECTOR_FREE(&model->lights);
    VECTOR_FREE(&model->placements);
    map_free(&model->geometries_by_hash);
    map_free(&model->materials_by_hash);
    map_free(&model->image_ids_by_hash);
}
