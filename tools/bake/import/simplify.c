#include "bake/import/simplify.h"

#include <meshoptimizer.h>

#include "bake/import/distance.h"

enum {
    FEWEST_TRIANGLES = 4, /* that meshoptimizer is asked for, which would else leave a thin shape none */
    FEW_TRIANGLES = 16,
    MOST_TRIED_COPIES = 8, /* of a vertex, when its uvs are chosen */
};

/* From the best looking to the least hindered. */
enum simplify_method {
    KEEP_SEAMS,   /* a surface that is creased all over does not shrink */
    NEW_NORMALS,  /* keeps the seams of images and colours */
    ACROSS_SEAMS, /* keeps only those between groups */
    CLUSTER,      /* merges whatever is near, whether it is connected or not */
};

/* A surface whose vertices are one wherever a method does not tell them apart. */
struct welded_surface {
    uint32_t *places;    /* of each of the surface's vertices */
    uint32_t *vertices;  /* one of the surface's for each place */
    uint32_t *triangles; /* one that uses each place */
    uint32_t *indices;
    float (*positions)[3];
    size_t count;
};

struct simplification {
    const struct painted_surface *fine;
    const struct simplify_rules *rules;
    struct distance_index index; /* of `fine` */
    struct painted_surface best;
    size_t fewest;
};

static struct welded_surface weld(const struct painted_surface *painted, enum simplify_method method)
{
    const struct import_surface *surface = &painted->surface;
    size_t count = surface->vertices.count;
    uint32_t *groups = memory_new(count, sizeof *groups);
    for (size_t i = 0; i < surface->indices.count; i++)
        groups[surface->indices.items[i]] = painted->triangles.items[i / 3].group;
    size_t key_bytes = method == KEEP_SEAMS ? WELD_EQUALS : method == NEW_NORMALS ? WELD_CREASES : WELD_POSITIONS;
    const struct meshopt_Stream keys[] = {{surface->vertices.items, key_bytes, sizeof(struct surface_vertex)},
                                          {groups, sizeof *groups, sizeof *groups}};
    struct welded_surface welded = {.places = memory_new(count, sizeof(uint32_t))};
    welded.count = meshopt_generateVertexRemapMulti(welded.places, surface->indices.items, surface->indices.count,
                                                    count, keys, COUNT_OF(keys));
    free(groups);
    welded.vertices = memory_new(welded.count, sizeof(uint32_t));
    welded.triangles = memory_new(welded.count, sizeof(uint32_t));
    welded.indices = memory_new(surface->indices.count, sizeof(uint32_t));
    welded.positions = memory_new(welded.count, sizeof *welded.positions);
    for (size_t i = 0; i < surface->indices.count; i++) {
        uint32_t vertex = surface->indices.items[i], place = welded.indices[i] = welded.places[vertex];
        welded.vertices[place] = vertex;
        welded.triangles[place] = (uint32_t)(i / 3);
        memcpy(welded.positions[place], surface->vertices.items[vertex].position, sizeof *welded.positions);
    }
    return welded;
}

static void welded_free(struct welded_surface *welded)
{
    free(welded->places);
    free(welded->vertices);
    free(welded->triangles);
    free(welded->indices);
    free(welded->positions);
}

/* Returns how many indices it has put in `kept`. */
static size_t collapse(const struct welded_surface *welded, size_t count, enum simplify_method method,
                       bool keeps_border, double aim, uint32_t *kept)
{
    const float *positions = *welded->positions;
    size_t stride = sizeof *welded->positions, least = 3 * (size_t)FEWEST_TRIANGLES;
    float share = (float)fmin(1, aim / meshopt_simplifyScale(positions, welded->count, stride));
    if (method != CLUSTER)
        return meshopt_simplify(kept, welded->indices, count, positions, welded->count, stride, least, share,
                                keeps_border ? meshopt_SimplifyLockBorder : 0, NULL);
#if MESHOPTIMIZER_VERSION >= 250
    return meshopt_simplifySloppy(kept, welded->indices, count, positions, welded->count, stride, NULL, 0, share, NULL);
#else
    return meshopt_simplifySloppy(kept, welded->indices, count, positions, welded->count, stride, 0, share, NULL);
#endif
}

/* A chart is a part of a surface that no seam divides. */
struct chart_lookup {
    const struct surface_vertex *vertices;
    uint32_t *charts;       /* by vertex */
    uint32_t *first, *next; /* lists of the vertices at each place, which end in UINT32_MAX */
};

static struct chart_lookup find_charts(const struct painted_surface *fine, const struct welded_surface *welded)
{
    size_t count = fine->surface.vertices.count;
    struct chart_lookup lookup = {fine->surface.vertices.items, memory_new(count, sizeof(uint32_t)),
                                  memory_new(welded->count, sizeof(uint32_t)), memory_new(count, sizeof(uint32_t))};
    struct welded_surface seamed = weld(fine, NEW_NORMALS);
    uint32_t *charts = connected_parts(seamed.indices, fine->surface.indices.count, seamed.count);
    memset(lookup.first, 0xff, welded->count * sizeof(uint32_t));
    for (size_t place = 0; place < seamed.count; place++) {
        uint32_t vertex = seamed.vertices[place];
        lookup.charts[vertex] = charts[place];
        lookup.next[vertex] = lookup.first[welded->places[vertex]];
        lookup.first[welded->places[vertex]] = vertex;
    }
    free(charts);
    welded_free(&seamed);
    return lookup;
}

/* The vertex at a place that is in the same chart as `anchor`, and nearest to it there; or UINT32_MAX. */
static uint32_t match_in_chart(const struct chart_lookup *lookup, uint32_t anchor, uint32_t place)
{
    const float *uv = lookup->vertices[anchor].uv;
    uint32_t best = UINT32_MAX, vertex = lookup->first[place];
    float nearest = INFINITY;
    for (int tried = 0; tried < MOST_TRIED_COPIES && vertex != UINT32_MAX; tried++, vertex = lookup->next[vertex]) {
        float gap = hypotf(lookup->vertices[vertex].uv[0] - uv[0], lookup->vertices[vertex].uv[1] - uv[1]);
        if (lookup->charts[vertex] == lookup->charts[anchor] && gap < nearest) {
            nearest = gap;
            best = vertex;
        }
    }
    return best;
}

/* Uvs from different charts would draw all that lies between them in the image. So a triangle takes the chart that most
 * of its corners are in, and the other corners repeat a uv from there. */
static void choose_uvs(const struct chart_lookup *lookup, const uint32_t places[3], struct surface_vertex corners[3])
{
    int most = 0;
    for (int start = 0; start < 3 && most < 3; start++) {
        uint32_t anchor = lookup->first[places[start]];
        for (int tried = 0; tried < MOST_TRIED_COPIES && anchor != UINT32_MAX; tried++, anchor = lookup->next[anchor]) {
            uint32_t matches[3];
            int count = 0;
            for (int k = 0; k < 3; k++)
                count += (matches[k] = match_in_chart(lookup, anchor, places[k])) != UINT32_MAX;
            for (int k = 0; k < 3 && count > most; k++)
                memcpy(corners[k].uv, lookup->vertices[matches[k] == UINT32_MAX ? anchor : matches[k]].uv,
                       sizeof corners[k].uv);
            most = count > most ? count : most;
        }
    }
}

static void mend_attributes(struct import_surface *coarse, const uint32_t *places, const struct simplification *job,
                            const struct welded_surface *welded, enum simplify_method method)
{
    if (method >= ACROSS_SEAMS && job->rules->keeps_uvs && coarse->attributes & 1 << WC_UVS) {
        struct chart_lookup lookup = find_charts(job->fine, welded);
        surface_unweld(coarse);
        for (size_t i = 0; i < coarse->indices.count; i += 3)
            choose_uvs(&lookup, places + i, coarse->vertices.items + i);
        free(lookup.charts);
        free(lookup.first);
        free(lookup.next);
    }
    if (method == KEEP_SEAMS)
        return;
    VECTOR_EACH (vertex, &coarse->vertices)
        memset(vertex->tangent, 0, sizeof vertex->tangent);
    surface_make_normals(coarse, true);
    if (job->rules->keeps_uvs && coarse->attributes & 1 << WC_TANGENTS)
        surface_make_tangents(coarse);
}

/* Making normals welds equal vertices, whatever their groups. */
static void part_groups(struct painted_surface *painted)
{
    struct import_surface *surface = &painted->surface;
    surface_unweld(surface);
    struct welded_surface welded = weld(painted, KEEP_SEAMS);
    for (size_t i = 0; i < surface->indices.count; i++)
        welded.indices[i] = welded.vertices[welded.indices[i]];
    struct import_surface parted = surface_select(surface, welded.indices, surface->indices.count);
    welded_free(&welded);
    surface_free(surface);
    *surface = parted;
}

/* meshoptimizer's error is an estimate, and often well short. So measure, and aim lower until the result fits. */
static void try_method(struct simplification *job, enum simplify_method method, bool keeps_border)
{
    static const double aims[] = {0.6, 0.35, 0.2, 0.1, 0.05};
    const struct painted_surface *fine = job->fine;
    double tolerance = job->rules->tolerance;
    /* A method that looks worse has to gain more. */
    size_t to_beat = job->best.triangles.count || method != KEEP_SEAMS ? job->fewest * 3 / 4 : job->fewest;
    struct welded_surface welded = weld(fine, method);
    uint32_t *places = memory_new(fine->surface.indices.count, sizeof *places);
    uint32_t *vertices = memory_new(fine->surface.indices.count, sizeof *vertices);
    for (size_t aim = 0; aim < COUNT_OF(aims); aim++) {
        size_t count =
            collapse(&welded, fine->surface.indices.count, method, keeps_border, aims[aim] * tolerance, places);
        if (count / 3 >= to_beat)
            break;
        for (size_t i = 0; i < count; i++)
            vertices[i] = welded.vertices[places[i]];
        struct painted_surface coarse = {.surface = surface_select(&fine->surface, vertices, count)};
        double error = distance_between(&fine->surface, &job->index, &coarse.surface, tolerance / 4, tolerance);
        if (error > tolerance) {
            painted_free(&coarse);
            continue;
        }
        for (size_t i = 0; i < count; i += 3)
            VECTOR_PUSH(&coarse.triangles, fine->triangles.items[welded.triangles[places[i]]]);
        mend_attributes(&coarse.surface, places, job, &welded, method);
        painted_free(&job->best);
        job->best = coarse;
        job->fewest = count / 3;
        job->best.error = fine->error + error;
        break;
    }
    free(places);
    free(vertices);
    welded_free(&welded);
}

/* The quarter of a triangle that a point lies over: that at one of its corners, or 3 for the middle one. */
static int quarter_at(const struct import_surface *surface, size_t triangle, dvec3 point)
{
    dvec3 area = surface_triangle_area(surface, triangle);
    for (int k = 0; k < 3; k++) {
        dvec3 b = dvec3_sub(surface_corner(surface, 3 * triangle + (size_t)(k + 1) % 3), point);
        dvec3 c = dvec3_sub(surface_corner(surface, 3 * triangle + (size_t)(k + 2) % 3), point);
        if (dvec3_dot(dvec3_cross(b, c), area) > dvec3_dot(area, area))
            return k;
    }
    return 3;
}

/* Each fine triangle counts towards the nearest coarse one, by the area that it shows from that side. */
static void repaint(struct painted_surface *coarse, const struct painted_surface *fine)
{
    struct distance_index index = {0};
    distance_index_add(&index, &coarse->surface, NULL);
    struct look_mean(*quarters)[4] = memory_new(coarse->triangles.count, sizeof *quarters);
    for (size_t i = 0; i < fine->triangles.count; i++) {
        dvec3 middle = surface_triangle_middle(&fine->surface, i);
        distance_to(&index, middle, 0, INFINITY);
        dvec3 facing = dvec3_unit_or(surface_triangle_area(&coarse->surface, index.nearest), (dvec3){0});
        double weight = dvec3_dot(surface_triangle_area(&fine->surface, i), facing);
        if (weight > 0)
            look_mean_add(&quarters[index.nearest][quarter_at(&coarse->surface, index.nearest, middle)],
                          &fine->triangles.items[i].look, weight);
    }
    for (size_t i = 0; i < coarse->triangles.count; i++) {
        struct painted_triangle *triangle = &coarse->triangles.items[i];
        struct look_mean whole = {triangle->look, 0};
        for (int k = 0; k < 4; k++)
            if (quarters[i][k].weight > 0)
                look_mean_add(&whole, &quarters[i][k].look, quarters[i][k].weight);
        triangle->look = whole.look;
        /* An image keeps its pattern wherever it is drawn, but the vertices' colours are gone for good. */
        double blur = look_blur(quarters[i], &whole.look);
        coarse->blur = greater(coarse->blur, blur);
        coarse->error = greater(coarse->error, triangle->flags & TRIANGLE_MAPPED ? 0 : blur);
    }
    free(quarters);
    distance_index_free(&index);
}

void simplify(struct painted_surface *painted, const struct simplify_rules *rules)
{
    size_t before = painted->triangles.count;
    if (before <= FEWEST_TRIANGLES || !(rules->tolerance > 0))
        return;
    struct simplification job = {.fine = painted, .rules = rules, .fewest = before};
    distance_index_add(&job.index, &painted->surface, NULL);
    /* Triangles twice as long as the tolerance can follow nearly any shape. */
    double plenty = surface_area(&painted->surface) / (2 * rules->tolerance * rules->tolerance);
    plenty = greater(FEW_TRIANGLES, lesser(plenty, (double)before / 3));
    /* Uvs that were chosen across seams pass only on something that is small on the screen. */
    struct box box = surface_box(&painted->surface, NULL);
    bool may_cross_seams = !rules->keeps_uvs || !(painted->surface.attributes & 1 << WC_UVS) ||
                           dvec3_length(box_size(&box)) <= 64 * rules->tolerance;
    enum simplify_method first = rules->keeps_uvs ? KEEP_SEAMS : ACROSS_SEAMS;
    enum simplify_method last = may_cross_seams ? ACROSS_SEAMS : NEW_NORMALS;

    /* Even a border that need not stay may meet another mesh's, so it is given up last. */
    for (enum simplify_method method = first; method <= last; method++)
        if (method == first || (double)job.fewest > plenty)
            try_method(&job, method, true);
    if (!rules->keeps_border && (double)job.fewest > plenty)
        try_method(&job, last, false);
    if (!rules->keeps_border && (double)job.fewest > plenty && may_cross_seams)
        try_method(&job, CLUSTER, false);
    distance_index_free(&job.index);
    if (job.fewest < before) {
        part_groups(&job.best);
        repaint(&job.best, painted);
        painted_free(painted);
        *painted = job.best;
    }
}
