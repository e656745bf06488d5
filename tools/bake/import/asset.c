#include "bake/import/asset.h"

#include "bake/import/convex.h"

struct asset_hull {
    point_list points;
    const char *material;
};

struct asset_collision {
    VECTOR(struct asset_hull) hulls; /* of the meshes that are there only to collide */
    const char *material;            /* of the one that is being added */
    struct import_surface hidden;    /* all of those meshes */
    struct import_surface drawn;     /* the other solid ones, which get one hull between them */
    const char *drawn_material;      /* that of the largest */
    double largest_m;
};

static void add_island(void *context, const struct import_surface *island)
{
    struct asset_collision *collision = context;
    VECTOR_PUSH(&collision->hulls,
                (struct asset_hull){convex_corners(island, DRFT_MAX_HULL_POINTS), collision->material});
}

static void add_solid(struct asset_collision *collision, const struct model_placement *placement,
                      const struct placement_role *role, const struct import_surface *placed)
{
    surface_append(role->is_drawn ? &collision->drawn : &collision->hidden, placed, NULL);
    double size_m = dvec3_length(box_size(&placement->box));
    if (!role->is_drawn) {
        collision->material = role->material;
        convex_each_island(placed, add_island, collision);
    } else if (size_m >= collision->largest_m) {
        collision->largest_m = size_m;
        collision->drawn_material = role->material;
    }
}

/* Returns how many there are, each with its run. */
static size_t write_hulls(struct asset_collision *collision, struct drft_new_run runs[DRFT_MAX_HULLS],
                          struct drft_writer *writer, struct bake_progress *progress)
{
    size_t room = DRFT_MAX_HULLS - (collision->drawn.indices.count != 0);
    if (collision->hulls.count > room) {
        progress_warn(progress, "its %zu collision shapes become one hull: an asset can have %d",
                      collision->hulls.count, DRFT_MAX_HULLS);
        VECTOR_EACH (hull, &collision->hulls)
            VECTOR_FREE(&hull->points);
        collision->hulls.count = 0;
        add_island(collision, &collision->hidden);
    }
    if (collision->drawn.indices.count)
        VECTOR_PUSH(&collision->hulls,
                    (struct asset_hull){convex_extremes(&collision->drawn), collision->drawn_material});
    uint32_t count = 0;
    VECTOR_EACH (hull, &collision->hulls) {
        drft_writer_add_hull(writer, &hull->points.items->x, hull->points.count);
        runs[count] = (struct drft_new_run){count, hull->material};
        count++;
        VECTOR_FREE(&hull->points);
    }
    return count;
}

void asset_write(const struct imported_model *model, const struct placement_role *roles, bool collides,
                 uint32_t write_flags, struct drft_writer *writer, struct bake_progress *progress)
{
    struct asset_collision collision = {0};
    VECTOR(struct drft_new_mesh_material) meshes = {0};
    VECTOR_EACH (placement, &model->placements) {
        const struct placement_role *role = &roles[placement - model->placements.items];
        const struct model_part *part = placement->part;
        struct import_surface placed = {0};
        surface_append(&placed, &part->geometry->lods.finest.surface, &placement->transform);
        if (role->is_drawn) {
            uint32_t mesh = surface_write(&placed, part->name, &part->material->values, writer, write_flags);
            uint32_t flags = (role->is_solid ? 0 : DRFT_MESH_NOT_SOLID) | (part->is_numbered ? DRFT_MESH_NUMBERED : 0);
            VECTOR_PUSH(&meshes, (struct drft_new_mesh_material){mesh, flags, role->material});
        } else if (!role->is_convex) {
            progress_warn(progress, "the collision of \"%s\" is made convex, as an asset has only hulls", part->name);
        }
        if (role->is_solid && collides)
            add_solid(&collision, placement, role, &placed);
        surface_free(&placed);
    }
    struct drft_new_run runs[DRFT_MAX_HULLS];
    size_t run_count = write_hulls(&collision, runs, writer, progress);
    drft_writer_set_material_names(writer,
                                   &(struct drft_new_material_names){runs, run_count, meshes.items, meshes.count});
    VECTOR_FREE(&meshes);
    VECTOR_FREE(&collision.hulls);
    surface_free(&collision.hidden);
    surface_free(&collision.drawn);
}
