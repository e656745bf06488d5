#include "bake/import/import.h"

#include "bake/import/asset.h"
#include "bake/import/image_levels.h"
#include "bake/import/region.h"

/* From here on, one float is 1.6 cm from the next. */
static const double farthest_exact_m = 1 << 17;

static bool read_models(struct imported_model *model, char *const *paths, size_t count,
                        const struct import_options *options, struct drft_writer *writer,
                        struct bake_progress *progress, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        size_t placements_before = model->placements.count;
        if (!model_read(model, paths[i], options, writer, progress, error))
            return FAIL_AT(error, "%s", paths[i]);
        if (count > 1 && model->placements.count == placements_before)
            progress_warn(progress, "%s: its scene has no triangles", paths[i]);
    }
    return true;
}

/* Moves the middle of the model to within half a metre of the origin, and returns where that was. Whole metres are
 * exact as doubles and as text, so the config's `at` undoes it exactly. Vertices are still local to their placements
 * here, and have lost nothing to floats. */
static dvec3 recentre(struct imported_model *model)
{
    struct box whole = box_empty();
    VECTOR_EACH (placement, &model->placements)
        box_add(&whole, &placement->box);
    dvec3 middle = box_middle(&whole);
    /* Adding 0 turns -0 into 0. */
    const double shift[] = {round(middle.x) + 0.0, round(middle.y) + 0.0, round(middle.z) + 0.0};
    VECTOR_EACH (placement, &model->placements) {
        placement->transform.at = dvec3_sub(placement->transform.at, dvec3_of(shift));
        for (int k = 0; k < 3; k++) {
            placement->box.min[k] -= shift[k];
            placement->box.max[k] -= shift[k];
        }
    }
    VECTOR_EACH (node, &model->nodes)
        (*node)->transform.at = dvec3_sub((*node)->transform.at, dvec3_of(shift));
    VECTOR_EACH (light, &model->lights)
        dvec3_store(dvec3_sub(dvec3_of(light->values.position), dvec3_of(shift)), light->values.position);
    return dvec3_of(shift);
}

static void warn_if_far(const struct imported_model *model, bool is_recentred, struct bake_progress *progress)
{
    VECTOR_EACH (placement, &model->placements) {
        if (dvec3_length(box_middle(&placement->box)) > farthest_exact_m) {
            progress_warn(progress,
                          "it reaches so far from the origin that positions are rounded by centimetres or more; %s",
                          is_recentred ? "import it in parts, each with --recentre"
                                       : "import it with --recentre, and place it with `at` in the config");
            return;
        }
    }
}

/* A node with neither a name nor extras says nothing that a game could use. */
static void write_markers(const struct imported_model *model, struct drft_writer *writer,
                          struct bake_progress *progress)
{
    VECTOR_EACH (each, &model->nodes) {
        const struct model_node *node = *each;
        if (!node->is_empty || (!*node->name && !node->extras))
            continue;
        float matrix[12];
        transform_store(&node->transform, matrix, 3);
        bool is_finite = true;
        for (size_t k = 0; k < COUNT_OF(matrix); k++)
            is_finite &= isfinite(matrix[k]) != 0;
        double position[3];
        dvec3_store(node->transform.at, position);
        if (is_finite)
            drft_writer_add_marker(writer, node->name, position, matrix, node->extras ? node->extras : "");
        else
            progress_warn(progress, "marker \"%s\" is left out: its transform is not finite", node->name);
    }
}

static bool write_model(struct imported_model *model, const struct placement_role *roles,
                        const struct import_options *options, struct drft_writer *writer,
                        struct bake_progress *progress, struct error *error)
{
    warn_if_far(model, options->recentre, progress);
    write_markers(model, writer, progress);
    VECTOR_EACH (light, &model->lights)
        drft_writer_add_light(writer, light->node->name, &light->values);
    bool has_drawn = false;
    for (size_t i = 0; i < model->placements.count; i++)
        has_drawn |= roles[i].is_drawn;
    /* The format asks for at least one mesh, even of a file that is all collision. */
    if (!has_drawn)
        drft_writer_add_mesh(writer, &(struct mesh_arrays){0}, 0);
    if (!options->as_asset)
        return regions_write(model, roles, options, writer, progress, error);
    asset_write(model, roles, options->collides, surface_write_flags(options->quantise), writer, progress);
    return true;
}

bool import_models(char *const *paths, size_t count, const struct import_options *options, struct drft_writer *writer,
                   double at[3], struct bake_progress *progress, struct error *error)
{
    struct imported_model model = {0};
    if (!read_models(&model, paths, count, options, writer, progress, error)) {
        model_free(&model);
        return false;
    }
    progress_show(progress, "making collision shapes", 0, 0);
    struct placement_role *roles = roles_assign(&model, options, progress);
    dvec3 shift = options->recentre && model.placements.count ? recentre(&model) : (dvec3){0};
    dvec3_store(shift, at);
    struct import_options shifted = *options;
    if (options->has_spawn)
        dvec3_store(dvec3_sub(dvec3_of(options->spawn), shift), shifted.spawn);
    bool imported = model.placements.count ? write_model(&model, roles, &shifted, writer, progress, error)
                                           : FAIL(error, "its scene has no triangles");
    if (!imported)
        error_prefix(error, "%s%s", paths[0], count > 1 ? " and the rest" : "");
    free(roles);
    model_free(&model);
    if (imported)
        image_levels_write(writer, progress);
    return imported;
}
