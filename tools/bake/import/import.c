#include "bake/import/import.h"

#include "bake/import/region.h"

enum {
    /* Copies of a heavier mesh would take far more memory, once expanded, than one more draw is worth. */
    HEAVIEST_REPEATED_PIECE = 1024, /* vertices */
};

/* From here on, one float is 1.6 cm from the next. */
static const double farthest_exact_m = 1 << 17;
/* Ten times the least that the format allows a copy. */
static const double least_determinant = 1e-11;

/* A piece takes its colour from the copy, and a prop has one name and one material. */
static enum storage choose_storage(const struct model_placement *placement)
{
    const struct model_part *part = placement->part;
    const struct import_surface *surface = &part->geometry->ladder.finest.surface;
    if (part->geometry->placement_count < 2 || fabs(transform_determinant(&placement->transform)) < least_determinant)
        return STORED_AS_VERTICES;
    bool can_be_piece =
        !part->geometry->colors_vary &&
        max_u64(surface->vertices.count, surface_triangles(surface)) * part->placement_count <= MOST_COPIED_VERTICES;
    if (part->placement_count < 2)
        return can_be_piece ? STORED_AS_COPY : STORED_AS_VERTICES;
    return can_be_piece && surface->vertices.count <= HEAVIEST_REPEATED_PIECE ? STORED_AS_COPY : STORED_AS_PROP;
}

static bool write_regions(struct imported_model *model, const struct import_options *options,
                          struct drft_writer *writer, struct progress *progress, struct error *error)
{
    progress_show(progress, "cutting it into regions", 0, 0);
    VECTOR_EACH (placement, &model->placements) {
        placement->storage = choose_storage(placement);
        /* Repeated tiles of ground must keep meeting. */
        if (dvec3_length(box_size(&placement->box)) > options->region_m / 4)
            placement->part->geometry->ladder.keeps_border = true;
    }
    struct cut cut = cut_model(model, options);
    size_t done = 0;
    for (size_t i = 0; i < cut.cells.count && drft_writer_bytes(writer) <= UINT32_MAX; i++) {
        progress_show(progress, "making levels and collision", done, cut.scraps.count);
        region_write(model, &cut.cells.items[i], options, writer);
        done += cut.cells.items[i].scrap_count;
    }
    bool is_whole = done == cut.scraps.count;
    cut_free(&cut);
    return is_whole ||
           FAIL(error, "it passes the format's 4 GiB; try --quantise and --collision, or import it in parts");
}

/* The vertices that lie farthest towards a cube's faces, edges and corners. */
static void write_hull(const struct import_surface *surface, struct drft_writer *writer)
{
    float points[26][3];
    size_t count = 0;
    for (int way = 0; way < 27; way++) {
        const int steps[] = {way % 3 - 1, way / 3 % 3 - 1, way / 9 - 1};
        dvec3 towards = {steps[0], steps[1], steps[2]};
        if (dvec3_dot(towards, towards) == 0)
            continue;
        double farthest = -INFINITY;
        VECTOR_EACH (vertex, &surface->vertices) {
            double reach = dvec3_dot(dvec3_of_floats(vertex->position), towards);
            if (reach > farthest)
                memcpy(points[count], vertex->position, sizeof *points);
            farthest = fmax(farthest, reach);
        }
        size_t twin = 0;
        while (twin < count &&
               dvec3_length(dvec3_sub(dvec3_of_floats(points[twin]), dvec3_of_floats(points[count]))) > 0)
            twin++;
        count += twin == count;
    }
    drft_writer_add_hull(writer, (const float *)points, count);
}

static void write_asset(const struct imported_model *model, const struct import_options *options,
                        struct drft_writer *writer)
{
    struct import_surface all = {0};
    VECTOR_EACH (placement, &model->placements) {
        const struct model_part *part = placement->part;
        struct import_surface placed = {0};
        surface_append(&placed, &part->geometry->ladder.finest.surface, &placement->transform);
        surface_write(&placed, part->name, &part->material->values, writer,
                      options->quantise ? DRFT_WRITE_QUANTISED : 0);
        surface_append(&all, &placed, NULL);
        surface_free(&placed);
    }
    if (options->collides)
        write_hull(&all, writer);
    surface_free(&all);
}

bool import_model(const char *path, const struct import_options *options, struct drft_writer *writer,
                  struct progress *progress, struct error *error)
{
    struct imported_model model = {0};
    bool imported = model_read(&model, path, options, writer, progress, error);
    VECTOR_EACH (light, &model.lights)
        drft_writer_add_light(writer, light->node->name, &light->values);
    VECTOR_EACH (placement, &model.placements)
        if (dvec3_length(box_middle(&placement->box)) > farthest_exact_m)
            progress_warn(progress,
                          "it reaches so far from the origin that positions are rounded by centimetres or more; "
                          "move it nearer, and place it with `at` in the config");
    if (imported && !model.placements.count)
        imported = FAIL(error, "its scene has no triangles");
    if (imported && options->as_asset)
        write_asset(&model, options, writer);
    else if (imported)
        imported = write_regions(&model, options, writer, progress, error);
    model_free(&model);
    return imported;
}
