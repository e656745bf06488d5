/* Makes a region's coarser levels. The nearer ones keep the model's materials and images. The farther ones, like the
 * hierarchy, come from one proxy of the whole region. */
#include "bake/import/distance.h"
#include "bake/import/reduce.h"
#include "bake/import/region_draft.h"
#include "base/hash.h"

enum {
    HEAVIEST_MERGED_REPEAT = 256,   /* in triangles. A heavier one is reduced once, and not at every copy */
    MOST_PROXY_TRIANGLES = 1 << 21, /* before it is reduced. A region with more gets no proxy */
};

/* A level must be this much lighter than the one before, to be worth its bytes. */
static const double most_kept_share = 0.6;
/* Tolerances, as shares of the region's size. */
static const double coarsest_share = 1.0 / 16, proxy_share = 1.0 / 64;

void level_draft_free(struct level_draft *level)
{
    free(level->lods);
    painted_free(&level->merged);
    proxy_meshes_free(&level->proxy);
}

static struct lod *lod_of(const struct region_draft *draft, const struct region_object *object, enum lod_kind kind,
                          double tolerance_m)
{
    /* Nothing changes much past a tolerance of its own size, so all such share one version. */
    double tolerance = lesser(tolerance_m, box_diagonal(&object->box)) / object_stretch(object);
    /* A proxy's versions are not stored, so it can afford four times as many. */
    tolerance = kind == LOD_PROXY ? sqrt(sqrt(power_of_two_below(pow(tolerance, 4)))) : power_of_two_below(tolerance);
    /* A piece takes its colours from the copy, so one version does for every material. */
    const wc_material *material =
        kind == LOD_PROXY ? &object->placement->part->material->values : object->lods->first_material;
    return lod_chain_get(object->lods, (struct lod_request){kind, tolerance, material}, &draft->source->thumbnails);
}

static bool is_tiny(const struct region_object *object, double tolerance_m)
{
    return object->lods && box_diagonal(&object->box) < tolerance_m;
}

/* Leaves out the tiny repeats that lie near to what stays, such as a door's handle. Returns how far they lie. */
static double drop_tiny_repeats(const struct region_draft *draft, struct level_draft *level, double tolerance_m)
{
    const struct region_object *objects = draft->objects.items;
    bool has_tiny = false;
    uint64_t staying_vertices = 0;
    for (size_t i = 0; i < draft->objects.count; i++) {
        has_tiny |= is_tiny(&objects[i], tolerance_m);
        if (objects[i].lods && !is_tiny(&objects[i], tolerance_m))
            staying_vertices += level->lods[i]->surface.vertices.count;
    }
    if (!has_tiny || staying_vertices > MOST_COPIED_VERTICES)
        return 0;
    struct distance_index staying = {0};
    distance_index_add(&staying, &level->merged.surface, NULL);
    for (size_t i = 0; i < draft->objects.count; i++)
        if (objects[i].lods && !is_tiny(&objects[i], tolerance_m))
            distance_index_add(&staying, &level->lods[i]->surface, &objects[i].placement->transform);
    double error_m = 0;
    for (size_t i = 0; i < draft->objects.count; i++) {
        if (!is_tiny(&objects[i], tolerance_m))
            continue;
        double size_m = box_diagonal(&objects[i].box);
        double distance_m = distance_to(&staying, box_middle(&objects[i].box), 0, tolerance_m) + size_m / 2;
        if (distance_m <= tolerance_m) {
            level->lods[i] = NULL;
            error_m = greater(error_m, greater(distance_m, size_m));
        }
    }
    distance_index_free(&staying);
    return error_m;
}

/* Returns its triangles, or UINT64_MAX where its copies would expand too far. */
static uint64_t make_textured(struct region_draft *draft, double tolerance_m, struct level_draft *level)
{
    const struct region_object *objects = draft->objects.items;
    struct reduce_rules rules = {tolerance_m, wide_mesh_m(draft->source->options), false};
    level->merged = reduce(&draft->unrepeated, &rules);
    /* Even a level that lies right on the surface has lost normals and colours, which show from near. */
    double error_m = greater(level->merged.error, tolerance_m / 4);
    level->lods = memory_new(draft->objects.count, sizeof(struct lod *));
    for (size_t i = 0; i < draft->objects.count; i++)
        level->lods[i] = objects[i].lods ? lod_of(draft, &objects[i], LOD_TEXTURED, tolerance_m) : NULL;
    error_m = greater(error_m, drop_tiny_repeats(draft, level, tolerance_m));
    uint64_t triangles = level->merged.triangles.count, copied_vertices = 0;
    struct box box = surface_box(&level->merged.surface, NULL);
    for (size_t i = 0; i < draft->objects.count; i++) {
        if (!level->lods[i])
            continue;
        triangles += surface_triangles(&level->lods[i]->surface);
        copied_vertices += level->lods[i]->surface.vertices.count;
        double own_m = level->lods[i]->error * object_stretch(&objects[i]);
        error_m = greater(error_m, own_m);
        for (int side = -1; side <= 1; side += 2)
            box_add_point(&box, dvec3_add(dvec3_of(side < 0 ? objects[i].box.min : objects[i].box.max),
                                          dvec3_scale((dvec3){own_m, own_m, own_m}, side)));
    }
    box_add(&draft->box, &box);
    level->error_m = nextafterf((float)error_m, INFINITY);
    return copied_vertices > MOST_COPIED_VERTICES ? UINT64_MAX : triangles;
}

/* Its positions are rounded, so that tiles which were placed edge to edge become one surface. */
static void add_repeat(struct proxy *proxy, const struct region_object *object, const struct lod *lod, double step_m)
{
    struct painted_surface *painted = &proxy->painted;
    size_t first_triangle = painted->triangles.count, first_vertex = painted->surface.vertices.count;
    painted_append(painted, &lod->painted, &object->placement->transform);
    for (size_t i = first_triangle; i < painted->triangles.count; i++) {
        painted->triangles.items[i].group = (uint32_t)object->placement->part->material->index;
        painted->triangles.items[i].blob_error += (float)step_m;
    }
    for (size_t i = 3 * first_vertex; i < 3 * painted->surface.vertices.count; i++) {
        float *number = &painted->surface.vertices.items[i / 3].position[i % 3];
        *number = snap_number(*number, step_m);
    }
    painted->error = greater(painted->error, lod->painted.error * object_stretch(object) + step_m);
}

/* Errors add up, so a repeat that has used most of the tolerance by itself is not reduced again with the rest. */
static void make_proxy(struct region_draft *draft, double tolerance_m)
{
    struct proxy fine = {0}, reduced = {0};
    painted_append(&fine.painted, &draft->unrepeated, NULL);
    struct map placed = {0};
    bool fits = true;
    for (size_t i = 0; i < draft->objects.count && fits; i++) {
        const struct region_object *object = &draft->objects.items[i];
        /* Copies that lie right on one another would weld into a surface that takes very long to simplify. */
        uint64_t key =
            hash_bytes(object->placement->part->index, &object->placement->transform, sizeof(struct transform));
        if (!object->lods || map_get_number(&placed, key))
            continue;
        map_put_number(&placed, key, 1);
        bool is_heavy = surface_triangles(&object->lods->finest.surface) > HEAVIEST_MERGED_REPEAT;
        const struct lod *lod = lod_of(draft, object, LOD_PROXY, is_heavy ? tolerance_m : 0);
        add_repeat(lod->error * object_stretch(object) > tolerance_m / 4 ? &reduced : &fine, object, lod,
                   tolerance_m / 1024);
        fits = fine.painted.triangles.count + reduced.painted.triangles.count <= MOST_PROXY_TRIANGLES;
    }
    if (fits && fine.painted.blur + reduced.painted.blur < INFINITY) {
        draft->proxy = proxy_reduce(&fine, tolerance_m, wide_mesh_m(draft->source->options));
        painted_append(&draft->proxy.painted, &reduced.painted, NULL);
    }
    map_free(&placed);
    painted_free(&fine.painted);
    painted_free(&reduced.painted);
}

static uint64_t make_from_proxy(struct region_draft *draft, double tolerance_m, struct level_draft *level)
{
    struct proxy coarse = {0};
    if (tolerance_m > draft->proxy.tolerance_m)
        coarse = proxy_reduce(&draft->proxy, tolerance_m, wide_mesh_m(draft->source->options));
    const struct proxy *proxy = coarse.tolerance_m > 0 ? &coarse : &draft->proxy;
    uint64_t triangles = proxy->painted.triangles.count;
    level->proxy = proxy_make_meshes(proxy);
    level->error_m = level->proxy.error_m;
    box_add(&draft->box, &level->proxy.box);
    painted_free(&coarse.painted);
    return triangles;
}

/* Tolerances grow by fours. */
void region_draft_lods(struct region_draft *draft)
{
    struct box box = box_empty();
    uint64_t triangles = 0;
    VECTOR_EACH (object, &draft->objects) {
        box_add(&box, &object->box);
        triangles += surface_triangles(object->lods ? &object->lods->finest.surface : &object->surface);
    }
    double size_m = triangles ? power_of_two_below(box_diagonal(&box)) : 0;
    if (size_m == 0 || draft->source->options->levels == 1)
        return;
    make_proxy(draft, size_m * proxy_share);
    for (int step = (int)draft->source->options->levels - 2; step >= 0; step--) {
        double tolerance_m = ldexp(size_m * coarsest_share, -2 * step);
        /* Images stay for as long as they hold patterns that are much larger than the tolerance. */
        bool is_proxy = draft->proxy.tolerance_m > 0 && tolerance_m >= draft->proxy.tolerance_m &&
                        draft->proxy.painted.blur <= 2 * tolerance_m;
        struct level_draft level = {0};
        uint64_t left = (is_proxy ? make_from_proxy : make_textured)(draft, tolerance_m, &level);
        if ((double)left > most_kept_share * (double)triangles) {
            level_draft_free(&level);
            continue;
        }
        triangles = left;
        if (draft->coarser.count)
            level.error_m = fmaxf(level.error_m, draft->coarser.items[draft->coarser.count - 1].error_m);
        VECTOR_PUSH(&draft->coarser, level);
    }
}
