#include "bake/import/atlas.h"

#include <meshoptimizer.h>
#include <stb_rect_pack.h>

#include "base/vec3.h"
#include "base/vector.h"

enum {
    /* A picture of a few texels needs far more, for its edges to fall in the right places at another angle. */
    LEAST_SIDE = 128,
    LONGEST_SIDE = 8192,
    /* Around each island, so that the first few mip levels do not mix neighbours. */
    GUTTER = 4,
};

/* Unwrapping tools leave a few overlaps and slivers, which do not show. */
static const double most_wrong_share = 0.005;

void atlas_free(struct texture_atlas *atlas)
{
    free(atlas->texels);
    *atlas = (struct texture_atlas){0};
}

void atlas_texel_uv(const struct atlas_texel *texel, const uint32_t *indices, const float *uvs, double uv[2])
{
    const uint32_t *corners = indices + 3 * (size_t)(texel->triangle - 1);
    const float *a = uvs + 2 * (size_t)corners[0], *b = uvs + 2 * (size_t)corners[1], *c = uvs + 2 * (size_t)corners[2];
    for (int k = 0; k < 2; k++)
        uv[k] = a[k] + texel->weights[0] * ((double)b[k] - a[k]) + texel->weights[1] * ((double)c[k] - a[k]);
}

static double triangle_area(const uint32_t *corners, const float *uvs)
{
    const float *a = uvs + 2 * (size_t)corners[0], *b = uvs + 2 * (size_t)corners[1], *c = uvs + 2 * (size_t)corners[2];
    return fabs(((double)b[0] - a[0]) * ((double)c[1] - a[1]) - ((double)c[0] - a[0]) * ((double)b[1] - a[1])) / 2;
}

static double mesh_area(const struct source_mesh *mesh, const float *uvs)
{
    double area = 0;
    for (size_t i = 0; i < mesh->index_count; i += 3)
        area += triangle_area(mesh->indices + i, uvs);
    return area;
}

/* How many texels a unit square of `uvs` needs for no layer to lose detail. Infinite where they squash a part of the
 * mesh that has detail in some layer, as uvs that pick colours from a palette do. */
static double texels_per_area(const struct atlas_request *request, const float *uvs)
{
    const struct source_mesh *mesh = request->mesh;
    double area = mesh_area(mesh, uvs), most = 0;
    for (const struct atlas_layer *layer = request->layers; layer < request->layers + request->layer_count; layer++) {
        double own = mesh_area(mesh, layer->uvs), squashed = 0;
        for (size_t i = 0; i < mesh->index_count; i += 3) {
            double part = triangle_area(mesh->indices + i, layer->uvs);
            squashed += 64 * triangle_area(mesh->indices + i, uvs) * own < part * area ? part : 0;
        }
        if (!(area > 0) || squashed > 4 * most_wrong_share * own)
            return INFINITY;
        const struct encoded_picture *picture = &layer->texture->image->picture;
        most = greater(most, own / area * picture->width * picture->height);
    }
    return most;
}

static bool look_alike(const struct atlas_request *request, const struct atlas_texel *first,
                       const struct atlas_texel *second)
{
    for (const struct atlas_layer *layer = request->layers; layer < request->layers + request->layer_count; layer++) {
        double a[2], b[2];
        atlas_texel_uv(first, request->mesh->indices, layer->uvs, a);
        atlas_texel_uv(second, request->mesh->indices, layer->uvs, b);
        const struct encoded_picture *picture = &layer->texture->image->picture;
        for (int k = 0; k < 2; k++) {
            double apart = a[k] - b[k] - (layer->texture->wrap[k] == WRAP_REPEAT ? round(a[k] - b[k]) : 0);
            if (fabs(apart) * (k ? picture->height : picture->width) > 0.25)
                return false;
        }
    }
    return true;
}

struct atlas_drawing {
    struct texture_atlas *atlas;
    const struct atlas_request *request;
    uint64_t covered, overlapped;
};

static struct atlas_texel *texel_at(const struct texture_atlas *atlas, int64_t x, int64_t y)
{
    int64_t width = atlas->size[0], height = atlas->size[1];
    return &atlas->texels[(y % height + height) % height * width + (x % width + width) % width];
}

/* Takes the texels whose centres it covers, with those on its top and left edges but not the others. */
static void draw_triangle(struct atlas_drawing *drawing, uint32_t triangle, double points[3][2])
{
    const double *a = points[0], *b = points[1], *c = points[2];
    double area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]);
    int64_t top = (int64_t)ceil(lesser(a[1], lesser(b[1], c[1])) - 0.5),
            bottom = (int64_t)ceil(greater(a[1], greater(b[1], c[1])) - 0.5);
    for (int64_t row = top; row < bottom && fabs(area) > 1e-9; row++) {
        double y = (double)row + 0.5, left = INFINITY, right = -INFINITY;
        for (int k = 0; k < 3; k++) {
            const double *from = points[k], *to = points[(k + 1) % 3];
            if ((from[1] <= y) == (to[1] <= y))
                continue;
            double x = from[0] + (y - from[1]) / (to[1] - from[1]) * (to[0] - from[0]);
            left = lesser(left, x);
            right = greater(right, x);
        }
        for (int64_t column = left < right ? (int64_t)ceil(left - 0.5) : INT64_MAX; (double)column + 0.5 < right;
             column++) {
            double dx = (double)column + 0.5 - a[0], dy = y - a[1];
            struct atlas_texel drawn = {triangle + 1,
                                        {(float)((dx * (c[1] - a[1]) - dy * (c[0] - a[0])) / area),
                                         (float)((dy * (b[0] - a[0]) - dx * (b[1] - a[1])) / area)}};
            struct atlas_texel *texel = texel_at(drawing->atlas, column, row);
            drawing->covered++;
            if (!texel->triangle)
                *texel = drawn;
            else
                drawing->overlapped += !look_alike(drawing->request, texel, &drawn);
        }
    }
}

/* Outwards from what is covered, one ring at a time. */
static void fill_gaps(struct texture_atlas *atlas)
{
    size_t width = atlas->size[0], total = width * atlas->size[1], count = 0;
    uint32_t *queue = memory_new(total, sizeof *queue);
    for (size_t i = 0; i < total; i++)
        if (atlas->texels[i].triangle)
            queue[count++] = (uint32_t)i;
    for (size_t next = 0; next < count && count < total; next++) {
        size_t at = queue[next], x = at % width;
        const size_t neighbours[] = {x ? at - 1 : at, x + 1 < width ? at + 1 : at, at >= width ? at - width : at,
                                     at + width < total ? at + width : at};
        for (size_t k = 0; k < COUNT_OF(neighbours); k++) {
            if (!atlas->texels[neighbours[k]].triangle) {
                atlas->texels[neighbours[k]] = atlas->texels[at];
                queue[count++] = (uint32_t)neighbours[k];
            }
        }
    }
    free(queue);
}

static void find_points(const struct texture_atlas *atlas, const uint32_t *corners, const float *uvs,
                        double points[3][2])
{
    for (int k = 0; k < 6; k++)
        points[k / 2][k % 2] = (double)uvs[2 * (size_t)corners[k / 2] + k % 2] * atlas->size[k % 2];
}

static bool draw(struct texture_atlas *atlas, const struct atlas_request *request, const float *uvs)
{
    const struct source_mesh *mesh = request->mesh;
    double texels = (double)atlas->size[0] * atlas->size[1], work = texels * (1 + mesh_area(mesh, uvs)), points[3][2];
    for (size_t i = 0; i < mesh->index_count; i += 3) {
        find_points(atlas, mesh->indices + i, uvs, points);
        work += fabs(points[0][1] - points[1][1]) + fabs(points[1][1] - points[2][1]) +
                fabs(points[0][0] - points[1][0]) + fabs(points[1][0] - points[2][0]);
        work += fabs(points[0][0]) + fabs(points[0][1]) < 1e12 ? 0 : INFINITY;
    }
    if (work > 16 * texels + 16 * (double)mesh->index_count ||
        !image_set_spend(request->layers->texture->image->set, (uint64_t)work, request->is_essential))
        return false;
    atlas->texels = memory_new(atlas->size[0], atlas->size[1] * sizeof *atlas->texels);
    struct atlas_drawing drawing = {atlas, request, 0, 0};
    for (size_t i = 0; i < mesh->index_count; i += 3) {
        find_points(atlas, mesh->indices + i, uvs, points);
        draw_triangle(&drawing, (uint32_t)(i / 3), points);
    }
    if ((double)drawing.overlapped > most_wrong_share * (double)drawing.covered) {
        atlas_free(atlas);
        return false;
    }
    /* A triangle that slips between the texels' centres still gets the one under its middle. */
    for (size_t i = 0; i < mesh->index_count; i += 3) {
        find_points(atlas, mesh->indices + i, uvs, points);
        struct atlas_texel *texel = texel_at(atlas, (int64_t)floor((points[0][0] + points[1][0] + points[2][0]) / 3),
                                             (int64_t)floor((points[0][1] + points[1][1] + points[2][1]) / 3));
        if (!texel->triangle)
            *texel = (struct atlas_texel){(uint32_t)(i / 3) + 1, {1 / 3.0f, 1 / 3.0f}};
    }
    fill_gaps(atlas);
    return true;
}

bool atlas_in_place(struct texture_atlas *atlas, const struct atlas_request *request, const float *uvs)
{
    double wanted = sqrt(texels_per_area(request, uvs)), most = floor(sqrt((double)request->most_texels));
    if (wanted > (request->is_essential ? most : 2 * most))
        return false;
    uint32_t side = (uint32_t)clamped(ceil(wanted - 1e-3), LEAST_SIDE, most);
    *atlas = (struct texture_atlas){{side, side}, NULL};
    return draw(atlas, request, uvs);
}

static uint32_t find_root(uint32_t *parents, uint32_t vertex)
{
    while (parents[vertex] != vertex)
        vertex = parents[vertex] = parents[parents[vertex]];
    return vertex;
}

/* A forest over the vertices, for free(), with a tree for each island: the triangles that are joined by vertices which
 * are equal in position and in every layer. */
static uint32_t *find_islands(const struct atlas_request *request)
{
    const struct source_mesh *mesh = request->mesh;
    struct meshopt_Stream streams[1 + TEXTURE_ROLES] = {{mesh->positions, sizeof(double[3]), sizeof(double[3])}};
    for (size_t i = 0; i < request->layer_count; i++)
        streams[1 + i] = (struct meshopt_Stream){request->layers[i].uvs, sizeof(float[2]), sizeof(float[2])};
    uint32_t *welded = memory_new(mesh->index_count, sizeof *welded),
             *parents = memory_new(mesh->vertex_count, sizeof *parents);
    meshopt_generateShadowIndexBufferMulti(welded, mesh->indices, mesh->index_count, mesh->vertex_count, streams,
                                           1 + request->layer_count);
    for (uint32_t i = 0; i < mesh->vertex_count; i++)
        parents[i] = i;
    for (size_t i = 0; i < mesh->index_count; i++) {
        uint32_t root = find_root(parents, welded[i - i % 3]);
        parents[find_root(parents, welded[i])] = root;
        parents[find_root(parents, mesh->indices[i])] = root;
    }
    free(welded);
    return parents;
}

/* In texels. */
struct island_box {
    double min[2], max[2];
};

/* Sets the atlas's size, and each box's place in it. */
static bool pack_islands(struct texture_atlas *atlas, const struct island_box *boxes, size_t count,
                         uint64_t most_texels, stbrp_rect *places)
{
    double area = 0, widest = 0;
    for (size_t i = 0; i < count; i++) {
        double width = boxes[i].max[0] - boxes[i].min[0], height = boxes[i].max[1] - boxes[i].min[1];
        if (width > LONGEST_SIDE || height > LONGEST_SIDE)
            return false;
        places[i] = (stbrp_rect){.w = (stbrp_coord)width, .h = (stbrp_coord)height};
        area += width * height;
        widest = greater(widest, width);
    }
    if (area > (double)most_texels)
        return false;
    int width = (int)clamped(ceil(sqrt(area)), widest, LONGEST_SIDE);
    stbrp_context context;
    stbrp_node *nodes = memory_new((size_t)width, sizeof *nodes);
    stbrp_init_target(&context, width, LONGEST_SIDE, nodes, width);
    bool fits = stbrp_pack_rects(&context, places, (int)count);
    free(nodes);
    *atlas = (struct texture_atlas){0};
    for (size_t i = 0; fits && i < count; i++) {
        atlas->size[0] = (uint32_t)max_u64(atlas->size[0], (uint64_t)places[i].x + (uint64_t)places[i].w);
        atlas->size[1] = (uint32_t)max_u64(atlas->size[1], (uint64_t)places[i].y + (uint64_t)places[i].h);
    }
    return fits && (uint64_t)atlas->size[0] * atlas->size[1] <= most_texels;
}

bool atlas_of_islands(struct texture_atlas *atlas, const struct atlas_request *request, const struct atlas_layer *base,
                      float *uvs)
{
    const struct source_mesh *mesh = request->mesh;
    const struct encoded_picture *picture = &base->texture->image->picture;
    double wanted = greater(texels_per_area(request, base->uvs), LEAST_SIDE * LEAST_SIDE / mesh_area(mesh, base->uvs));
    /* Islands move by whole texels, so at a factor of 1 the base's are copied exactly. */
    double factor = greater(1, sqrt(wanted / picture->width / picture->height) - 1e-3);
    const double scale[2] = {factor * picture->width, factor * picture->height};
    if (!(factor < 1e9))
        return false;
    uint32_t *parents = find_islands(request), *islands = memory_new(mesh->vertex_count, sizeof *islands);
    VECTOR(struct island_box) boxes = {0};
    for (size_t i = 0; i < mesh->index_count; i++) {
        uint32_t vertex = mesh->indices[i], *island = &islands[find_root(parents, vertex)];
        if (!*island) {
            VECTOR_PUSH(&boxes, (struct island_box){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}});
            *island = (uint32_t)boxes.count;
        }
        struct island_box *box = &boxes.items[*island - 1];
        for (int k = 0; k < 2; k++) {
            box->min[k] = lesser(box->min[k], floor(base->uvs[2 * (size_t)vertex + k] * scale[k]) - GUTTER);
            box->max[k] = greater(box->max[k], ceil(base->uvs[2 * (size_t)vertex + k] * scale[k]) + GUTTER);
        }
    }
    stbrp_rect *places = memory_new(boxes.count, sizeof *places);
    bool fits =
        pack_islands(atlas, boxes.items, boxes.count, request->most_texels, places) && atlas->size[0] && atlas->size[1];
    for (size_t i = 0; fits && i < mesh->index_count; i++) {
        size_t vertex = mesh->indices[i], island = islands[find_root(parents, mesh->indices[i])] - 1;
        const double corner[2] = {places[island].x, places[island].y};
        for (int k = 0; k < 2; k++)
            uvs[2 * vertex + k] =
                (float)((base->uvs[2 * vertex + k] * scale[k] - boxes.items[island].min[k] + corner[k]) /
                        atlas->size[k]);
    }
    free(places);
    VECTOR_FREE(&boxes);
    free(islands);
    free(parents);
    return fits && draw(atlas, request, uvs);
}
