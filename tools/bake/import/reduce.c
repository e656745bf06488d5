#include "bake/import/reduce.h"

#include "bake/import/distance.h"
#include "bake/import/foliage.h"
#include "bake/import/islands.h"
#include "bake/import/simplify.h"

enum {
    BOX_TRIANGLES = 12
};

/* In tolerances. */
static const double least_missed_size = 0.75; /* of a detail at full contrast */
/* Of the height and the girth of something that stands on the ground. It is missed whatever its colour, as a building
 * or a tree and not as a part of one, so it stays until it is about a pixel across in the first playable frame. */
static const double least_standing_size = 0.25;
static const double largest_card = 6, thickest_decal = 0.5, decal_lift = 1.0 / 16;
/* A detail in the colour of what it lies on still shows by its shading. */
static const double least_contrast = 0.15;
/* A triangle takes on dropped details of this many times its own area. Past that it is a twig among leaves. */
static const double most_load = 4;

/* A triangle of the result that details may lie on. */
struct support {
    uint32_t triangle;
    float load;
    bool is_ground;
};

struct reduction {
    const struct reduce_rules *rules;
    struct painted_surface *coarse;
    struct distance_index index;
    VECTOR(struct support) supports; /* as in `index` */
    struct foliage foliage;
};

/* An island as it shows against the triangle that it lies on. */
struct detail {
    struct support *support;
    dvec3 up; /* the support's normal */
    double support_area;
    bool has_two_sides;    /* the support has */
    struct look_mean face; /* weighted by the area that it covers */
    double shown_area;
    double missed_size; /* the width of a detail at full contrast that would be missed as much */
    double thickness;
};

static struct detail measure_detail(struct reduction *reduction, const struct island *island,
                                    const struct painted_surface *painted)
{
    struct box box = surface_box(&painted->surface, NULL);
    distance_to(&reduction->index, box_middle(&box), 0, INFINITY);
    struct detail detail = {.support = &reduction->supports.items[reduction->index.nearest]};
    const struct painted_triangle *under = &reduction->coarse->triangles.items[detail.support->triangle];
    dvec3 area = surface_triangle_area(&reduction->coarse->surface, detail.support->triangle);
    dvec3 origin = surface_corner(&reduction->coarse->surface, 3 * (size_t)detail.support->triangle);
    detail.up = dvec3_unit_or(area, (dvec3){0, 1, 0});
    detail.support_area = dvec3_length(area);
    detail.has_two_sides = (under->flags | island->flags) & TRIANGLE_DOUBLE_SIDED;
    for (size_t i = 0; i < painted->triangles.count; i++) {
        const struct look *look = &painted->triangles.items[i].look;
        dvec3 own = surface_triangle_area(&painted->surface, i);
        double covered = dvec3_dot(own, detail.up), whole = dvec3_length(own);
        /* A closed island's back is hidden. */
        if (covered < -whole / 2 && !island->is_open)
            continue;
        look_mean_add(&detail.face, look, fabs(covered) * look->alpha);
        detail.shown_area += whole;
        detail.missed_size += whole * greater(least_contrast, look_contrast(look, &under->look)) / island->size;
    }
    VECTOR_EACH (vertex, &painted->surface.vertices)
        detail.thickness =
            greater(detail.thickness, fabs(dvec3_dot(dvec3_sub(dvec3_of_floats(vertex->position), origin), detail.up)));
    return detail;
}

static void absorb(struct reduction *reduction, const struct detail *detail)
{
    struct look *look = &reduction->coarse->triangles.items[detail->support->triangle].look;
    struct look_mean mean = {*look, detail->support_area};
    look_mean_add(&mean, &detail->face.look, detail->face.weight);
    mean.look.alpha = look->alpha;
    *look = mean.look;
    detail->support->load += (float)detail->shown_area;
}

/* Of something flat, such as a pane or a sign, the face is enough. Where positions will be rounded it is lifted, so
 * that it stays in front. Returns whether it has one. */
static bool keep_face(struct reduction *reduction, const struct detail *detail, const struct painted_surface *painted)
{
    uint32_t *numbers = memory_new(painted->triangles.count, sizeof *numbers), count = 0;
    for (uint32_t i = 0; i < painted->triangles.count; i++) {
        double facing = dvec3_dot(dvec3_unit_or(surface_triangle_area(&painted->surface, i), (dvec3){0}), detail->up);
        if (facing > 0.3 || (facing < -0.3 && detail->has_two_sides))
            numbers[count++] = i;
    }
    struct painted_surface face = painted_select(painted, numbers, count);
    free(numbers);
    const struct reduce_rules *rules = reduction->rules;
    simplify(&face, &(struct simplify_rules){rules->tolerance / 4, !rules->is_proxy, false});
    double lift = rules->is_proxy || rules->is_rounded ? decal_lift * rules->tolerance : 0;
    VECTOR_EACH (vertex, &face.surface.vertices) {
        double side = dvec3_dot(dvec3_of_floats(vertex->normal), detail->up) < 0 ? -lift : lift;
        dvec3_store_floats(dvec3_along(dvec3_of_floats(vertex->position), detail->up, side), vertex->position);
    }
    VECTOR_EACH (triangle, &face.triangles)
        triangle->flags |= TRIANGLE_FACE;
    face.error += lift;
    painted_append(reduction->coarse, &face, NULL);
    painted_free(&face);
    return count;
}

/* Returns whether it lies on what is there, and was dropped or cut down to its face. */
static bool take_as_detail(struct reduction *reduction, const struct island *island,
                           const struct painted_surface *painted)
{
    double tolerance = reduction->rules->tolerance;
    /* Every leaf of a small tree is near to its trunk. */
    double limit = island->flags & TRIANGLE_CARD ? tolerance / 4 : tolerance;
    if (island->flags & TRIANGLE_BLOB)
        limit = lesser(limit, FOLIAGE_MOST_BLOB_ERROR * tolerance - painted_error(painted));
    if (!(limit > 0))
        return false;
    double distance = distance_from(&reduction->index, &painted->surface, limit / 4, limit);
    if (distance > limit)
        return false;
    struct detail detail = measure_detail(reduction, island, painted);
    double *error = &reduction->coarse->error;
    bool stands =
        detail.support->is_ground && lesser(detail.thickness, island_girth(island)) > least_standing_size * tolerance;
    if (!stands && !(detail.missed_size > least_missed_size * tolerance) &&
        detail.support->load + detail.shown_area <= most_load * detail.support_area) {
        absorb(reduction, &detail);
        *error = greater(greater(*error, detail.missed_size), painted_error(painted) + distance);
        return true;
    }
    if (island->flags & TRIANGLE_BLOB || detail.thickness > lesser(thickest_decal * tolerance, island->size / 8) ||
        !keep_face(reduction, &detail, painted))
        return false;
    *error = greater(*error, painted->error + distance);
    return true;
}

static void keep(struct reduction *reduction, const struct island *island, struct painted_surface *painted,
                 bool keeps_border)
{
    const struct reduce_rules *rules = reduction->rules;
    /* A box has nothing to spare, unless it is too thin to see. A tolerance near to its size leaves anything no shape.
     */
    bool is_thin = rules->is_proxy && island->area / island->size < rules->tolerance;
    if (island->count > BOX_TRIANGLES || island->is_open || is_thin) {
        double tolerance = lesser(rules->tolerance, island->size / (rules->is_proxy ? 4 : 8));
        simplify(painted, &(struct simplify_rules){tolerance, !rules->is_proxy, keeps_border});
    }
    bool is_ground = island->size >= 2 * rules->wide;
    uint32_t number = (uint32_t)reduction->coarse->triangles.count;
    VECTOR_EACH (triangle, &painted->triangles) {
        triangle->flags |= (island->flags & TRIANGLE_SHARED) | (keeps_border ? TRIANGLE_PINNED : 0);
        VECTOR_PUSH(&reduction->supports, (struct support){.triangle = number++, .is_ground = is_ground});
    }
    painted_append(reduction->coarse, painted, NULL);
    distance_index_add(&reduction->index, &painted->surface, NULL);
}

static void take_island(struct reduction *reduction, const struct island *island, struct painted_surface *painted)
{
    const struct reduce_rules *rules = reduction->rules;
    bool is_leaf = island->flags & TRIANGLE_BLOB ||
                   island->size <= rules->tolerance * (island->flags & TRIANGLE_CARD ? largest_card : 1);
    bool is_joined = island->flags & TRIANGLE_SHARED && !is_leaf;
    bool keeps_border =
        is_joined || (island->is_open && island->size >= rules->wide && !is_leaf && !(island->flags & TRIANGLE_FACE));
    if (!keeps_border && take_as_detail(reduction, island, painted))
        return;
    if (is_leaf)
        foliage_add(&reduction->foliage, painted, island->is_open);
    else
        keep(reduction, island, painted, keeps_border);
}

struct painted_surface reduce(const struct painted_surface *fine, const struct reduce_rules *rules)
{
    struct painted_surface coarse = {.error = fine->error, .blur = fine->blur};
    if (!fine->triangles.count)
        return coarse;
    struct reduction reduction = {.rules = rules, .coarse = &coarse};
    uint32_t *triangles = memory_new(fine->triangles.count, sizeof *triangles);
    island_list islands = islands_find(fine, triangles);
    VECTOR_EACH (island, &islands) {
        struct painted_surface painted = painted_select(fine, triangles + island->first, island->count);
        painted.error = island->flags & TRIANGLE_BLOB ? 0 : painted.error;
        take_island(&reduction, island, &painted);
        painted_free(&painted);
    }
    (rules->is_proxy ? foliage_merge : foliage_thin)(&reduction.foliage, rules->tolerance, &coarse);
    free(triangles);
    VECTOR_FREE(&islands);
    VECTOR_FREE(&reduction.supports);
    distance_index_free(&reduction.index);
    foliage_free(&reduction.foliage);
    return coarse;
}
