#include "bake/import/import.h"

#include "bake/import/asset.h"
#include "bake/import/image_levels.h"
#include "bake/import/region.h"

enum {
    /* Copies of a heavier mesh would take far more memory, once expanded, than one more draw is worth. */
    HEAVIEST_REPEATED_PIECE = 1024, /* vertices */
};

/* From here on, one float is 1.6 cm from the next. */
static const double farthest_exact_m = 1 << 17;

/* A piece takes its colour from the copy, and a prop has one name and one material. */
static enum storage choose_storage(const struct model_placement *placement)
{
    const struct model_part *part = placement->part;
    const struct import_surface *surface = &part->geometry->lods.finest.surface;
    if (part->geometry->placement_count < 2 ||
        fabs(transform_determinant(&placement->transform)) < LEAST_COPY_DETERMINANT)
        return STORED_AS_VERTICES;
    bool can_be_piece =
        !part->geometry->colors_vary &&
        max_u64(surface->vertices.count, surface_triangles(surface)) * part->placement_count <= MOST_COPIED_VERTICES;
    if (part->placement_count < 2)
        return can_be_piece ? STORED_AS_COPY : STORED_AS_VERTICES;
    return can_be_piece && surface->vertices.count <= HEAVIEST_REPEATED_PIECE ? STORED_AS_COPY : STORED_AS_PROP;
}

static bool write_regions(struct imported_model *model, const struct placement_role *roles,
                          const struct import_options *options, uint32_t write_flags, struct drft_writer *writer,
                          struct bake_progress *progress, struct error *error)
{
    progress_show(progress, "cutting it into regions", 0, 0);
    VECTOR_EACH (placement, &model->placements) {
        bool is_drawn = roles[placement - model->placements.items].is_drawn;
        placement->storage = is_drawn ? choose_storage(placement) : STORED_AS_VERTICES;
        /* Repeated tiles of ground must keep meeting. */
        if (dvec3_length(box_size(&placement->box)) > options->region_m / 4)
            placement->part->geometry->lods.keeps_border = true;
    }
    struct model_cut cut = cut_model(model, options);
    if (options->collides && !region_check_collision(model, roles, &cut, options, error)) {
        cut_free(&cut);
        return false;
    }
    size_t done = 0;
    for (size_t i = 0; i < cut.cells.count && drft_writer_bytes(writer) <= UINT32_MAX; i++) {
        progress_show(progress, "making levels and collision", done, cut.items.count);
        region_write(model, roles, &cut.cells.items[i], options, write_flags, writer);
        done += cut.cells.items[i].item_count;
    }
    bool is_whole = done == cut.items.count;
    cut_free(&cut);
    return is_whole ||
           FAIL(error, "it passes the format's 4 GiB; try --quantise and --collision, or import it in parts");
}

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
    /* Each mesh would round positions to a grid of its own. That parts meshes wherever they meet: at shared corners,
     * along T-junctions, between copies of a tile and between the two sides of a cut. */
    uint32_t write_flags = options->quantise ? DRFT_WRITE_QUANTISED | DRFT_WRITE_EXACT_POSITIONS : 0;
    if (!options->as_asset)
        return write_regions(model, roles, options, write_flags, writer, progress, error);
    asset_write(model, roles, options->collides, write_flags, writer, progress);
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
