#include "bake/import/proxy.h"

#include <meshoptimizer.h>

#include "bake/import/islands.h"
#include "bake/import/reduce.h"
#include "base/hash.h"
#include "base/sort.h"
#include "geometry/attribute.h"

/* Proxies are most of what a far view fetches, so everything is rounded as far as it can be without showing. A
 * tolerance is about a pixel once a view has settled, and five at most in its first playable frame. */
static const double position_step = 1.0 / 16; /* in tolerances */
static const double brightness_step = 1.0 / 96, finish_step = 1.0 / 32, same_finish = 0.25;
static const double most_reused_contrast = 0.1;

enum {
    NORMAL_BITS = 6,
    THIN_NORMAL_BITS = 3,
    RECENT_COLORS = 16,
};

struct proxy_vertex {
    float position[3], normal[3], color[3], glow[3], roughness, specular, channel[4];
};

/* One of a proxy's meshes, while its islands are added. */
struct proxy_baking {
    enum drft_proxy kind;
    double tolerance_m;
    struct box box;
    struct look_mean mean;
    struct look recent[RECENT_COLORS]; /* a ring */
    size_t recent_count;

    VECTOR(struct proxy_vertex) vertices;
    VECTOR(uint32_t) indices;
    double moved_m; /* the farthest that rounding took a vertex */
};

struct proxy proxy_reduce(const struct proxy *fine, double tolerance_m, double wide_m)
{
    return (struct proxy){reduce(&fine->painted, &(struct reduce_rules){tolerance_m, wide_m, true}), tolerance_m};
}

static float round_brightness(float linear)
{
    float seen = snap_number(sqrtf(fmaxf(linear, 0)), brightness_step);
    return seen * seen;
}

/* To the nearest step that lies within `low` and `high`, if any does, so that a proxy is no larger than its region. */
static float round_within(float number, double step, double low, double high)
{
    double least = ceil(low / step) * step + 0.0, most = floor(high / step) * step;
    return (float)(least <= most ? clamped(snap_number(number, step), least, most) : number);
}

/* What is near the mean takes the mean, so that most proxies store one value for all their vertices. */
static float round_finish(float own, float mean)
{
    return snap_number(fabsf(own - mean) < same_finish ? mean : own, finish_step);
}

/* The width of a pattern at full contrast that would be missed as much as one look in place of another. */
static double missed_m(const struct look *look, const struct look *instead, double area)
{
    return look_contrast(look, instead) * sqrt(area) / 2;
}

/* A colour that came up a moment ago packs into almost nothing. `area` is that of the patch that it is for. */
static const struct look *round_colors(struct proxy_baking *baking, const struct look *look, double area)
{
    for (size_t age = 1; age <= min_u64(baking->recent_count, RECENT_COLORS); age++) {
        const struct look *recent = &baking->recent[(baking->recent_count - age) % RECENT_COLORS];
        if (look_contrast(look, recent) <= most_reused_contrast &&
            missed_m(look, recent, area) <= baking->tolerance_m / 4)
            return recent;
    }
    struct look *rounded = &baking->recent[baking->recent_count++ % RECENT_COLORS];
    for (int k = 0; k < 3; k++) {
        rounded->color[k] = round_brightness(look->color[k]);
        rounded->glow[k] = round_brightness(look->glow[k]);
    }
    return rounded;
}

/* What the triangles around a vertex say of it. */
struct vertex_survey {
    struct look_mean own;
    struct look_mean patch; /* in the vertex that stands for it. A patch is a part that no hard edge divides */
    dvec3 normal;
    bool is_pinned;
    uint32_t number; /* in the mesh, plus 1 */
};

static struct proxy_vertex round_vertex(struct proxy_baking *baking, const float position[3],
                                        const struct vertex_survey *survey, const struct look_mean *patch,
                                        int normal_bits)
{
    const struct look *look = &survey->own.look, *mean = &baking->mean.look;
    look = missed_m(look, &patch->look, patch->weight) <= baking->tolerance_m ? &patch->look : look;
    struct proxy_vertex rounded = {
        .roughness = round_finish(look->roughness, mean->roughness),
        .specular = round_finish(look->specular, mean->specular),
        .channel = {0, 1, baking->kind == DRFT_PROXY_BLENDED ? snap_number(look->alpha, brightness_step) : 1, 1}};
    look = round_colors(baking, look, patch->weight);
    memcpy(rounded.color, look->color, sizeof rounded.color);
    memcpy(rounded.glow, look->glow, sizeof rounded.glow);
    double step_m = position_step * baking->tolerance_m;
    for (int k = 0; k < 3; k++)
        rounded.position[k] =
            survey->is_pinned ? position[k] : round_within(position[k], step_m, baking->box.min[k], baking->box.max[k]);
    baking->moved_m =
        greater(baking->moved_m, dvec3_length(dvec3_sub(dvec3_of_floats(rounded.position), dvec3_of_floats(position))));
    dvec3_store_floats(dvec3_unit_or(survey->normal, (dvec3){0, 1, 0}), rounded.normal);
    snap_direction(rounded.normal, normal_bits);
    return rounded;
}

/* A vertex looks like the triangles around it. Hard edges take three vertices for each corner, so an island that is too
 * thin to show them is shaded as if it were round, and one as thin as a wire as if it all faced up. */
static void add_island(struct proxy_baking *baking, const struct painted_surface *painted, const struct island *island)
{
    const struct import_surface *surface = &painted->surface;
    const size_t count = surface->indices.count;
    bool is_thin = !(island->flags & TRIANGLE_PINNED) && island_girth(island) < baking->tolerance_m;
    bool is_wire = is_thin && island_girth(island) < baking->tolerance_m / 4;
    uint32_t *indices = memory_copy(surface->indices.items, count * sizeof *indices);
    if (is_thin)
        meshopt_generateShadowIndexBuffer(indices, indices, count, surface->vertices.items, surface->vertices.count,
                                          WELD_POSITIONS, sizeof(struct surface_vertex));
    uint32_t *patches = connected_parts(indices, count, surface->vertices.count);
    struct vertex_survey *surveys = memory_new(surface->vertices.count, sizeof *surveys);
    for (size_t i = 0; i < count; i += 3) {
        const struct painted_triangle *triangle = &painted->triangles.items[i / 3];
        double area = dvec3_length(surface_triangle_area(surface, i / 3));
        look_mean_add(&surveys[patches[indices[i]]].patch, &triangle->look, area);
        for (size_t k = i; k < i + 3; k++) {
            struct vertex_survey *survey = &surveys[indices[k]];
            const float *normal = surface->vertices.items[surface->indices.items[k]].normal;
            look_mean_add(&survey->own, &triangle->look, area);
            survey->normal = dvec3_along(survey->normal, dvec3_of_floats(normal), is_wire ? 0 : area);
            survey->is_pinned |= (triangle->flags & TRIANGLE_PINNED) != 0;
        }
    }
    for (size_t i = 0; i < count; i++) {
        struct vertex_survey *survey = &surveys[indices[i]];
        if (!survey->number) {
            VECTOR_PUSH(&baking->vertices,
                        round_vertex(baking, surface->vertices.items[indices[i]].position, survey,
                                     &surveys[patches[indices[i]]].patch, is_thin ? THIN_NORMAL_BITS : NORMAL_BITS));
            survey->number = (uint32_t)baking->vertices.count;
        }
        VECTOR_PUSH(&baking->indices, survey->number - 1);
    }
    free(indices);
    free(patches);
    free(surveys);
}

/* Rounding flattens small triangles to lines and points. One of those goes where another triangle has that edge or that
 * corner, so that the surface as a set of points stays the same, and with it the error. */
static void drop_flattened(struct proxy_baking *baking)
{
    struct map seen = {0};
    uint32_t *indices = baking->indices.items;
    size_t count = baking->indices.count;
    bool *is_kept = memory_new(count / 3, sizeof *is_kept);
    for (int distinct = 3; distinct > 0; distinct--) {
        for (size_t i = 0; i < count; i += 3) {
            uint64_t corners[3];
            for (size_t k = 0; k < 3; k++)
                corners[k] = hash_bytes(0, baking->vertices.items[indices[i + k]].position, sizeof(float[3]));
            if (1 + (corners[1] != corners[0]) + (corners[2] != corners[0] && corners[2] != corners[1]) != distinct)
                continue;
            is_kept[i / 3] = distinct == 3;
            for (size_t k = 0; k < 6; k++) {
                uint64_t key = corners[k / 2] + corners[(k + 1) / 2 % 3];
                is_kept[i / 3] |= !map_get_number(&seen, key);
                map_put_number(&seen, key, 1);
            }
        }
    }
    baking->indices.count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_kept[i / 3])
            indices[baking->indices.count++] = indices[i];
    free(is_kept);
    map_free(&seen);
}

static void take_column(struct mesh_arrays *mesh, int attribute, const struct proxy_vertex *vertices, size_t offset)
{
    size_t width = attribute_widths[attribute];
    mesh->attributes[attribute] = memory_new(mesh->vertex_count, width * sizeof(float));
    for (size_t i = 0; i < mesh->vertex_count; i++)
        memcpy(mesh->attributes[attribute] + i * width, (const char *)&vertices[i] + offset, width * sizeof(float));
}

/* Takes `indices` over. */
static struct mesh_arrays make_mesh(struct proxy_vertex *vertices, size_t vertex_count, uint32_t *indices,
                                    size_t index_count, enum drft_proxy kind)
{
    /* Before welding: this takes time as the square of a vertex's triangles, and copies may lie on one another. */
    meshopt_optimizeVertexCacheStrip(indices, indices, index_count, vertex_count);
    meshopt_generateShadowIndexBuffer(indices, indices, index_count, vertices, vertex_count, sizeof *vertices,
                                      sizeof *vertices);
    vertex_count =
        meshopt_optimizeVertexFetch(vertices, indices, index_count, vertices, vertex_count, sizeof *vertices);
    struct mesh_arrays mesh = {(uint32_t)vertex_count, (uint32_t)index_count, {NULL}, indices};
    take_column(&mesh, WC_POSITIONS, vertices, offsetof(struct proxy_vertex, position));
    take_column(&mesh, WC_NORMALS, vertices, offsetof(struct proxy_vertex, normal));
    take_column(&mesh, WC_COLORS, vertices, offsetof(struct proxy_vertex, color));
    take_column(&mesh, WC_ROUGHNESS, vertices, offsetof(struct proxy_vertex, roughness));
    take_column(&mesh, WC_SPECULAR, vertices, offsetof(struct proxy_vertex, specular));
    if (kind == DRFT_PROXY_BLENDED)
        take_column(&mesh, WC_CHANNEL, vertices, offsetof(struct proxy_vertex, channel));
    bool glows = false;
    for (size_t i = 0; i < vertex_count; i++)
        glows |= vertices[i].glow[0] + vertices[i].glow[1] + vertices[i].glow[2] > 0;
    if (glows) {
        take_column(&mesh, WC_EMISSIVE_COLOR, vertices, offsetof(struct proxy_vertex, glow));
        mesh.attributes[WC_EMISSIVE] = memory_new(vertex_count, sizeof(float));
        for (size_t i = 0; i < vertex_count; i++)
            mesh.attributes[WC_EMISSIVE][i] = 1;
    }
    return mesh;
}

/* Islands of as many triangles tend to be alike, and neighbours have near positions, so in this order they pack best.
 */
static uint64_t *order_islands(const struct painted_surface *painted, const uint32_t *triangles,
                               const island_list *islands)
{
    float(*middles)[3] = memory_new(islands->count, sizeof *middles);
    uint32_t *places = memory_new(islands->count, sizeof *places);
    for (size_t i = 0; i < islands->count; i++) {
        dvec3_store_floats(surface_corner(&painted->surface, 3 * (size_t)triangles[islands->items[i].first]),
                           middles[i]);
        middles[i][1] = 0;
    }
    meshopt_spatialSortRemap(places, *middles, islands->count, sizeof *middles);
    uint64_t *order = memory_new(islands->count, sizeof *order);
    for (size_t i = 0; i < islands->count; i++) {
        uint64_t size_class = (uint64_t)clamped(log2(islands->items[i].size) / 2 + 32, 0, 63);
        order[places[i]] = ((uint64_t)min_u64(islands->items[i].count, 16) << 6 | size_class) << 32 | i;
    }
    sort_by_high_half(order, islands->count);
    free(middles);
    free(places);
    return order;
}

static struct mesh_arrays bake(struct proxy_baking *baking, const struct painted_surface *whole)
{
    uint32_t *triangles = memory_new(whole->triangles.count, sizeof *triangles), count = 0;
    for (uint32_t i = 0; i < whole->triangles.count; i++) {
        const struct painted_triangle *triangle = &whole->triangles.items[i];
        if (!(triangle->flags & TRIANGLE_SEE_THROUGH) != (baking->kind == DRFT_PROXY_OPAQUE))
            continue;
        look_mean_add(&baking->mean, &triangle->look, dvec3_length(surface_triangle_area(&whole->surface, i)));
        triangles[count++] = i;
    }
    if (!count) {
        free(triangles);
        return (struct mesh_arrays){0};
    }
    struct painted_surface painted = painted_select(whole, triangles, count);
    island_list islands = islands_find(&painted, triangles);
    uint64_t *order = order_islands(&painted, triangles, &islands);
    for (size_t i = 0; i < islands.count; i++) {
        const struct island *island = &islands.items[(uint32_t)order[i]];
        struct painted_surface part = painted_select(&painted, triangles + island->first, island->count);
        add_island(baking, &part, island);
        painted_free(&part);
    }
    drop_flattened(baking);
    struct mesh_arrays mesh = make_mesh(baking->vertices.items, baking->vertices.count, baking->indices.items,
                                        baking->indices.count, baking->kind);
    VECTOR_FREE(&baking->vertices);
    VECTOR_FREE(&islands);
    painted_free(&painted);
    free(order);
    free(triangles);
    return mesh;
}

struct proxy_meshes proxy_make_meshes(const struct proxy *proxy)
{
    struct proxy_meshes made = {.box = surface_box(&proxy->painted.surface, NULL)};
    double moved_m = 0;
    for (int kind = 0; kind < DRFT_PROXY_KINDS; kind++) {
        struct proxy_baking baking = {.kind = kind, .tolerance_m = proxy->tolerance_m, .box = made.box};
        made.meshes[kind] = bake(&baking, &proxy->painted);
        moved_m = greater(moved_m, baking.moved_m);
    }
    /* Even a proxy that lies right on the surface has lost its images, which shows from near. */
    double error_m =
        greater(painted_error(&proxy->painted) + moved_m, greater(proxy->painted.blur, proxy->tolerance_m));
    made.error_m = nextafterf((float)error_m, INFINITY);
    VECTOR_EACH (triangle, &proxy->painted.triangles)
        if ((triangle->flags & (TRIANGLE_DOUBLE_SIDED | TRIANGLE_SEE_THROUGH)) == TRIANGLE_DOUBLE_SIDED)
            made.flags = DRFT_NODE_DOUBLE_SIDED;
    return made;
}

void proxy_meshes_free(struct proxy_meshes *meshes)
{
    for (int kind = 0; kind < DRFT_PROXY_KINDS; kind++) {
        for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
            free(meshes->meshes[kind].attributes[attribute]);
        free(meshes->meshes[kind].indices);
    }
}
