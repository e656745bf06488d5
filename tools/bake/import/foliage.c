#include "bake/import/foliage.h"

#include <meshoptimizer.h>

#include "bake/import/distance.h"

enum {
    BLOB_TRIANGLES = 8
};

/* Of a leaf that stands for others: in tolerances, and as a factor. */
static const double most_growth = 0.75, most_scale = 16;
/* In units of its allowed error. No blob fits a wider one. */
static const double widest_clump = 4;

struct foliage_leaf {
    uint32_t first, count; /* of its triangles in `all` */
    struct box box;
    struct look_mean look; /* weighted by its cover: the area that it hides, on average over all sides */
    double error;
    bool is_blob;
    double key; /* to sort by */
};

void foliage_add(struct foliage *foliage, const struct painted_surface *leaf, bool is_open)
{
    struct foliage_leaf added = {.first = (uint32_t)foliage->all.triangles.count,
                                 .count = (uint32_t)leaf->triangles.count,
                                 .box = surface_box(&leaf->surface, NULL),
                                 .error = painted_error(leaf),
                                 .is_blob = leaf->triangles.items->flags & TRIANGLE_BLOB};
    /* By Cauchy's formula, a convex solid's mean shadow is a quarter of its area. A sheet has two sides. */
    for (size_t i = 0; i < leaf->triangles.count; i++) {
        const struct look *look = &leaf->triangles.items[i].look;
        double area = dvec3_length(surface_triangle_area(&leaf->surface, i));
        look_mean_add(&added.look, look, area * look->alpha / (is_open ? 2 : 4));
    }
    VECTOR_PUSH(&foliage->leaves, added);
    painted_append(&foliage->all, leaf, NULL);
}

void foliage_free(struct foliage *foliage)
{
    painted_free(&foliage->all);
    VECTOR_FREE(&foliage->leaves);
}

static struct painted_surface surface_of(const struct foliage *foliage, const struct foliage_leaf *leaves, size_t count)
{
    VECTOR(uint32_t) numbers = {0};
    for (const struct foliage_leaf *leaf = leaves; leaf < leaves + count; leaf++)
        for (uint32_t i = 0; i < leaf->count; i++)
            VECTOR_PUSH(&numbers, leaf->first + i);
    struct painted_surface painted = painted_select(&foliage->all, numbers.items, numbers.count);
    VECTOR_FREE(&numbers);
    painted.error = 0;
    return painted;
}

static int compare_leaves(const void *left, const void *right)
{
    const struct foliage_leaf *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->first, b->first);
}

static double distance_from_leaves(const struct painted_surface *leaves, const struct painted_surface *made,
                                   double least, double limit)
{
    struct distance_index index = {0};
    distance_index_add(&index, &leaves->surface, NULL);
    double error = distance_between(&leaves->surface, &index, &made->surface, least, limit);
    distance_index_free(&index);
    return error;
}

/* ---- Thinning ---- */

static uint32_t group_of(const struct foliage *foliage, const struct foliage_leaf *leaf)
{
    return foliage->all.triangles.items[leaf->first].group;
}

/* By group, and then along a space-filling curve. */
static void sort_by_place(struct foliage *foliage)
{
    size_t count = foliage->leaves.count;
    float(*middles)[3] = memory_new(count, sizeof *middles);
    uint32_t *places = memory_new(count, sizeof *places);
    for (size_t i = 0; i < count; i++)
        dvec3_store_floats(box_middle(&foliage->leaves.items[i].box), middles[i]);
    meshopt_spatialSortRemap(places, *middles, count, sizeof *middles);
    for (size_t i = 0; i < count; i++)
        foliage->leaves.items[i].key = (double)group_of(foliage, &foliage->leaves.items[i]) * (double)count + places[i];
    VECTOR_SORT(&foliage->leaves, compare_leaves);
    free(middles);
    free(places);
}

static void add_scaled(const struct foliage *foliage, const struct foliage_leaf *leaf, double scale,
                       struct painted_surface *thinned, struct distance_index *index)
{
    const struct transform growth = {
        {scale, 0, 0}, {0, scale, 0}, {0, 0, scale}, dvec3_scale(box_middle(&leaf->box), 1 - scale)};
    struct painted_surface painted = surface_of(foliage, leaf, 1);
    painted_append(thinned, &painted, &growth);
    distance_index_add(index, &painted.surface, &growth);
    painted_free(&painted);
}

void foliage_thin(struct foliage *foliage, double tolerance, struct painted_surface *coarse)
{
    if (!foliage->leaves.count)
        return;
    sort_by_place(foliage);
    struct painted_surface thinned = {0};
    struct distance_index index = {0};
    bool *is_kept = memory_new(foliage->leaves.count, sizeof *is_kept);
    /* A leaf is kept once those before it have left out as much cover as it can make up for by growing. */
    double owed = 0;
    for (size_t i = 0; i < foliage->leaves.count; i++) {
        const struct foliage_leaf *leaf = &foliage->leaves.items[i];
        owed = leaf->look.weight + (i && group_of(foliage, leaf) == group_of(foliage, leaf - 1) ? owed : 0);
        double scale = lesser(1 + 2 * most_growth * tolerance / dvec3_length(box_size(&leaf->box)), most_scale);
        is_kept[i] = leaf->look.weight > 0 && owed >= scale * scale * leaf->look.weight;
        if (is_kept[i]) {
            owed -= scale * scale * leaf->look.weight;
            add_scaled(foliage, leaf, scale, &thinned, &index);
        }
    }
    /* Those that would leave a gap stay as they are. */
    for (size_t i = 0; i < foliage->leaves.count; i++) {
        struct painted_surface leaf = surface_of(foliage, &foliage->leaves.items[i], 1);
        if (!is_kept[i] && distance_from(&index, &leaf.surface, 0.9 * tolerance, 0.9 * tolerance) > tolerance)
            add_scaled(foliage, &foliage->leaves.items[i], 1, &thinned, &index);
        painted_free(&leaf);
    }
    free(is_kept);
    distance_index_free(&index);
    bool gains = 4 * thinned.triangles.count <= 3 * foliage->all.triangles.count;
    if (gains)
        thinned.error = foliage->all.error + distance_from_leaves(&foliage->all, &thinned, tolerance / 2, INFINITY);
    painted_append(coarse, gains ? &thinned : &foliage->all, NULL);
    painted_free(&thinned);
}

/* ---- Merging ---- */

struct blob {
    dvec3 middle, radii;
    struct box box; /* of its leaves, which it stays within */
    struct look look;
};

static dvec3 squared(dvec3 v)
{
    return (dvec3){v.x * v.x, v.y * v.y, v.z * v.z};
}

/* The clump is taken as an ellipsoid of the same variance. Leaves that are strewn at random through it leave a share of
 * exp(-cover / outline) open, and the blob is as large as hides the rest. */
static struct blob fit_blob(const struct foliage_leaf *leaves, size_t count)
{
    struct look_mean mean = {0};
    struct box box = box_empty();
    dvec3 middle = {0}, variance = {0};
    for (size_t i = 0; i < count; i++) {
        box_add(&box, &leaves[i].box);
        look_mean_add(&mean, &leaves[i].look.look, leaves[i].look.weight);
        double share = mean.weight > 0 ? leaves[i].look.weight / mean.weight : 1;
        middle = dvec3_along(middle, dvec3_sub(box_middle(&leaves[i].box), middle), share);
    }
    for (size_t i = 0; i < count && mean.weight > 0; i++) {
        dvec3 own = dvec3_along(squared(dvec3_sub(box_middle(&leaves[i].box), middle)),
                                squared(box_size(&leaves[i].box)), leaves[i].look.look.alpha / 36);
        variance = dvec3_along(variance, own, leaves[i].look.weight / mean.weight);
    }
    double least = dvec3_largest(variance) / 16;
    dvec3 axes = {sqrt(5 * greater(variance.x, least)), sqrt(5 * greater(variance.y, least)),
                  sqrt(5 * greater(variance.z, least))};
    dvec3 sections = {axes.x * axes.y, axes.y * axes.z, axes.z * axes.x};
    double outline = M_PI * (sections.x + sections.y + sections.z) / 3;
    double scale = outline > 0 ? sqrt(outline * -expm1(-mean.weight / outline) / dvec3_length(sections)) : 0;
    mean.look.alpha = 1;
    return (struct blob){middle, dvec3_scale(axes, scale), box, mean.look};
}

/* Its normals are a ball's, which shade as the leaves that face the eye do. */
static struct painted_surface blob_surface(const struct blob *blob, uint32_t group)
{
    struct painted_surface painted = {0};
    double radii[3];
    dvec3_store(blob->radii, radii);
    for (int tip = 0; tip < 6; tip++) {
        struct surface_vertex vertex = {.color = {1, 1, 1, 1}};
        vertex.normal[tip / 2] = tip % 2 ? -1 : 1;
        dvec3 at = dvec3_along(blob->middle, dvec3_of_floats(vertex.normal), radii[tip / 2]);
        dvec3_store_floats(dvec3_min(dvec3_max(at, dvec3_of(blob->box.min)), dvec3_of(blob->box.max)), vertex.position);
        VECTOR_PUSH(&painted.surface.vertices, vertex);
    }
    for (uint32_t face = 0; face < BLOB_TRIANGLES; face++) {
        const uint32_t tips[] = {face & 1, 2 + (face >> 1 & 1), 4 + (face >> 2)};
        bool is_mirrored = (tips[0] + tips[1] + tips[2]) % 2;
        for (int k = 0; k < 3; k++)
            VECTOR_PUSH(&painted.surface.indices, tips[is_mirrored ? 2 - k : k]);
        VECTOR_PUSH(&painted.triangles, (struct painted_triangle){.look = blob->look, .group = group});
    }
    return painted;
}

/* Sorts them along the longest side of `box`, and returns how many come before a wide gap near the middle, so that
 * plants stay whole. */
static size_t split_clump(struct foliage_leaf *leaves, size_t count, const struct box *box)
{
    dvec3 size = box_size(box);
    int axis = size.x >= size.y && size.x >= size.z ? 0 : size.z >= size.y ? 2 : 1;
    for (size_t i = 0; i < count; i++)
        leaves[i].key = (leaves[i].box.min[axis] + leaves[i].box.max[axis]) / 2;
    qsort(leaves, count, sizeof *leaves, compare_leaves);
    size_t best = count / 2;
    double best_score = 0;
    for (size_t i = 1 + count / 16; i < count - count / 16; i++) {
        double gap = leaves[i].key - leaves[i - 1].key + dvec3_largest(size) / 8;
        double score = gap * (leaves[i].key - box->min[axis]) * (box->max[axis] - leaves[i - 1].key);
        if (score > best_score) {
            best_score = score;
            best = i;
        }
    }
    return best;
}

/* Frees `blob`. */
static void add_blob(struct painted_surface *coarse, struct painted_surface *blob, double error)
{
    VECTOR_EACH (triangle, &blob->triangles) {
        triangle->flags |= TRIANGLE_BLOB;
        triangle->blob_error = (float)error;
    }
    painted_append(coarse, blob, NULL);
    painted_free(blob);
}

/* Returns whether one blob is near enough to them all. */
static bool merge_whole(const struct foliage *foliage, const struct foliage_leaf *leaves, size_t count,
                        double tolerance, const struct box *middles, struct painted_surface *coarse)
{
    double allowed = FOLIAGE_MOST_BLOB_ERROR * tolerance, before = 0;
    for (const struct foliage_leaf *leaf = leaves; leaf < leaves + count; leaf++) {
        /* A card's corners stand out of any blob, however small the clump. */
        allowed = greater(allowed, leaf->is_blob ? 0 : 0.75 * box_diagonal(&leaf->box));
        before = greater(before, leaf->error);
    }
    if (dvec3_largest(box_size(middles)) > widest_clump * (allowed - before))
        return false;
    struct blob blob = fit_blob(leaves, count);
    struct painted_surface fine = surface_of(foliage, leaves, count),
                           made = blob_surface(&blob, group_of(foliage, leaves));
    double error = before + distance_from_leaves(&fine, &made, tolerance / 2, allowed - before);
    painted_free(&fine);
    if (error < INFINITY)
        add_blob(coarse, &made, error);
    painted_free(&made);
    return error < INFINITY;
}

static void merge_clump(const struct foliage *foliage, struct foliage_leaf *leaves, size_t count, double tolerance,
                        struct painted_surface *coarse)
{
    struct box middles = box_empty();
    size_t triangles = 0;
    for (size_t i = 0; i < count; i++) {
        box_add_point(&middles, box_middle(&leaves[i].box));
        triangles += leaves[i].count;
    }
    if ((count > 1 || triangles > 3 * BLOB_TRIANGLES / 2) &&
        merge_whole(foliage, leaves, count, tolerance, &middles, coarse))
        return;
    if (count == 1) {
        struct painted_surface leaf = surface_of(foliage, leaves, 1);
        add_blob(coarse, &leaf, leaves->error);
        return;
    }
    size_t front = split_clump(leaves, count, &middles);
    merge_clump(foliage, leaves, front, tolerance, coarse);
    merge_clump(foliage, leaves + front, count - front, tolerance, coarse);
}

void foliage_merge(struct foliage *foliage, double tolerance, struct painted_surface *coarse)
{
    if (foliage->leaves.count)
        merge_clump(foliage, foliage->leaves.items, foliage->leaves.count, tolerance, coarse);
}
