#include "bake/import/painted.h"

#include "bake/import/appearance.h"
#include "bake/import/parallel.h"
#include "bake/import/picture.h"
#include "base/srgb.h"

enum {
    THUMBNAIL_SIDE = 64,
    MOST_SAMPLES = 32, /* in a triangle */
};

/* Vertices cannot say that they are metal. It mirrors the sky and scatters no sunlight, and so looks about this much as
 * bright as paint of its colour. */
static const float metal_brightness = 0.3f;

/* Linear, with alpha not multiplied in. */
struct thumbnail {
    wc_id image;
    bool is_srgb;
    float mean[4];
    uint32_t width, height; /* 0 for an image that cannot be decoded */
    float (*texels)[4];
};

struct thumbnail_jobs {
    VECTOR(struct thumbnail *) thumbnails;
    struct drft_used_image *images;
};

static void want(struct thumbnails *thumbnails, wc_id image, bool is_srgb)
{
    if (!image || map_get(&thumbnails->by_image, 2 * image + is_srgb))
        return;
    struct thumbnail wanted = {.image = image, .is_srgb = is_srgb, .mean = {0.5f, 0.5f, 0.5f, 1}};
    map_put(&thumbnails->by_image, 2 * image + is_srgb, memory_copy(&wanted, sizeof wanted));
}

void thumbnails_want(struct thumbnails *thumbnails, const wc_material *material)
{
    want(thumbnails, material->albedo_map, true);
    want(thumbnails, material->emissive_map, true);
    want(thumbnails, material->orm_map, false);
}

/* Colours are weighted by alpha, as those of clear texels are often junk. `sum` is colour, alpha, weight and count. */
static void add_texel(double sum[6], const float texel[4], bool uses_alpha)
{
    double weight = uses_alpha ? texel[3] + 1e-4 : 1;
    for (int k = 0; k < 3; k++)
        sum[k] += weight * texel[k];
    sum[3] += texel[3];
    sum[4] += weight;
    sum[5]++;
}

static void finish_texel(const double sum[6], float texel[4])
{
    for (int k = 0; k < 4; k++)
        texel[k] = (float)(sum[k] / sum[k < 3 ? 4 : 5]);
}

static void shrink(struct thumbnail *thumbnail, const uint8_t *pixels, size_t width, size_t height)
{
    float values[256];
    for (int i = 0; i < 256; i++)
        values[i] = thumbnail->is_srgb ? srgb_to_linear((float)i / 255) : (float)i / 255;
    size_t columns = thumbnail->width = (uint32_t)min_u64(width, THUMBNAIL_SIDE);
    size_t rows = thumbnail->height = (uint32_t)min_u64(height, THUMBNAIL_SIDE);
    thumbnail->texels = memory_new(columns * rows, sizeof *thumbnail->texels);
    double whole[6] = {0};
    for (size_t i = 0; i < columns * rows; i++) {
        size_t row = i / columns, column = i % columns;
        size_t left = column * width / columns, right = (column + 1) * width / columns;
        double sum[6] = {0};
        for (size_t y = row * height / rows; y < (row + 1) * height / rows; y++)
            for (const uint8_t *p = pixels + 4 * (y * width + left); p < pixels + 4 * (y * width + right); p += 4)
                add_texel(sum, (const float[]){values[p[0]], values[p[1]], values[p[2]], (float)p[3] / 255}, true);
        finish_texel(sum, thumbnail->texels[i]);
        add_texel(whole, thumbnail->texels[i], true);
    }
    finish_texel(whole, thumbnail->mean);
}

static void *make_thumbnail(void *context, size_t index)
{
    const struct thumbnail_jobs *jobs = context;
    struct thumbnail *thumbnail = jobs->thumbnails.items[index];
    struct drft_new_image image = jobs->images[thumbnail->image - 1].image;
    const struct encoded_picture picture = {image.codec, image.width, image.height, (uint8_t *)image.bytes,
                                            image.length};
    uint8_t *pixels = picture_decode(&picture);
    if (pixels)
        shrink(thumbnail, pixels, image.width, image.height);
    free(pixels);
    return NULL;
}

void thumbnails_make(struct thumbnails *thumbnails, const struct drft_writer *writer)
{
    size_t image_count;
    struct thumbnail_jobs jobs = {.images = drft_writer_list_images(writer, &image_count)};
    MAP_EACH (slot, &thumbnails->by_image)
        VECTOR_PUSH(&jobs.thumbnails, slot->pointer);
    parallel_run(jobs.thumbnails.count, make_thumbnail, NULL, &jobs);
    VECTOR_FREE(&jobs.thumbnails);
    free(jobs.images);
}

void thumbnails_free(struct thumbnails *thumbnails)
{
    MAP_EACH (slot, &thumbnails->by_image) {
        free(((struct thumbnail *)slot->pointer)->texels);
        free(slot->pointer);
    }
    map_free(&thumbnails->by_image);
}

static size_t texel_at(double coordinate, uint32_t count)
{
    return min_u64(count - 1, (size_t)((coordinate - floor(coordinate)) * count));
}

/* A corner, and the edges from it. */
struct uv_triangle {
    double a[2], ab[2], ac[2];
};

/* How many times the image would fit. */
static double tiles_in(const struct uv_triangle *uvs)
{
    return fabs(uvs->ab[0] * uvs->ac[1] - uvs->ab[1] * uvs->ac[0]) / 2;
}

/* The mean of an image over a triangle, or white without one. */
static void mean_over(const struct thumbnail *thumbnail, const struct uv_triangle *uvs, bool uses_alpha, float mean[4])
{
    memcpy(mean, thumbnail ? thumbnail->mean : (const float[]){1, 1, 1, 1}, sizeof(float[4]));
    double tiles = tiles_in(uvs);
    if (!thumbnail || !thumbnail->width || !(tiles < 1))
        return;
    int count = (int)clamped(tiles * thumbnail->width * thumbnail->height, 1, MOST_SAMPLES);
    double sum[6] = {0}, s = 1.0 / 3, t = 1.0 / 3;
    for (int i = 0; i < count; i++) {
        /* The R2 sequence, which no regular pattern in an image falls in step with, folded into the triangle. */
        double along_b = s + t > 1 ? 1 - s : s, along_c = s + t > 1 ? 1 - t : t;
        size_t x = texel_at(uvs->a[0] + along_b * uvs->ab[0] + along_c * uvs->ac[0], thumbnail->width);
        size_t y = texel_at(uvs->a[1] + along_b * uvs->ab[1] + along_c * uvs->ac[1], thumbnail->height);
        add_texel(sum, thumbnail->texels[y * thumbnail->width + x], uses_alpha);
        s += s < 0.245122 ? 0.754878 : -0.245122;
        t += t < 0.430160 ? 0.569840 : -0.430160;
    }
    finish_texel(sum, mean);
}

/* Where the image repeats, half a tile speaks for the rest. */
static double blur_over(const struct thumbnail *albedo, const struct uv_triangle *uvs, const float tint[3], double area)
{
    /* Where each quarter starts, along the two edges, and how long its own are. */
    static const double cuts[4][3] = {{0, 0, 0.5}, {0.5, 0, 0.5}, {0, 0.5, 0.5}, {0.5, 0.5, -0.5}};
    double scale = lesser(1, sqrt(0.5 / tiles_in(uvs)));
    struct look_mean quarters[4] = {0}, whole = {0};
    for (int i = 0; i < 4; i++) {
        struct uv_triangle quarter;
        for (int k = 0; k < 2; k++) {
            quarter.a[k] = uvs->a[k] + scale * (cuts[i][0] * uvs->ab[k] + cuts[i][1] * uvs->ac[k]);
            quarter.ab[k] = scale * cuts[i][2] * uvs->ab[k];
            quarter.ac[k] = scale * cuts[i][2] * uvs->ac[k];
        }
        float mean[4];
        mean_over(albedo, &quarter, false, mean);
        for (int k = 0; k < 3; k++)
            quarters[i].look.color[k] = mean[k] * tint[k];
        quarters[i].weight = scale * scale * area / 4;
        look_mean_add(&whole, &quarters[i].look, 1);
    }
    return look_blur(quarters, &whole.look);
}

struct material_maps {
    const struct thumbnail *albedo, *glow, *orm;
};

/* As worldcache.h says that a material is drawn. It raises `blur` to the triangle's. */
static struct painted_triangle paint(const struct import_surface *surface, size_t first_index,
                                     const wc_material *material, const struct material_maps *maps, double *blur)
{
    const struct surface_vertex *corners[3];
    float tint[4] = {0}, albedo[4], glow[4], orm[4];
    for (size_t i = 0; i < 3; i++) {
        corners[i] = &surface->vertices.items[surface->indices.items[first_index + i]];
        for (int k = 0; k < 4; k++)
            tint[k] += corners[i]->color[k] / 3;
    }
    struct uv_triangle uvs;
    for (int k = 0; k < 2; k++) {
        uvs.a[k] = corners[0]->uv[k];
        uvs.ab[k] = corners[1]->uv[k] - uvs.a[k];
        uvs.ac[k] = corners[2]->uv[k] - uvs.a[k];
    }
    double area = dvec3_length(surface_triangle_area(surface, first_index / 3));
    if (maps->albedo && sqrt(area / 4) > *blur)
        *blur = greater(*blur, blur_over(maps->albedo, &uvs, material->color, area));
    bool uses_alpha = material->cutout > 0 || material->flags & WC_MATERIAL_BLEND;
    mean_over(maps->albedo, &uvs, uses_alpha, albedo);
    mean_over(maps->glow, &uvs, false, glow);
    mean_over(maps->orm, &uvs, false, orm);
    struct look look = {.roughness = maps->orm ? orm[1] * material->roughness_scale : material->roughness,
                        .specular = fmaxf(material->specular, material->reflectivity),
                        .alpha =
                            material->opacity * (1 - material->transmission) * (uses_alpha ? albedo[3] * tint[3] : 1)};
    float metal = maps->orm ? (float)clamped(orm[2] * material->metallic_scale, 0, 1) : 0;
    for (int k = 0; k < 3; k++) {
        look.color[k] = tint[k] * material->color[k] * albedo[k];
        look.glow[k] = material->emissive * glow[k] *
                       (material->emissive_color[0] < 0 ? look.color[k] : material->emissive_color[k]) *
                       (surface->attributes & 1 << WC_EMISSIVE_COLOR ? tint[k] : 1);
        look.color[k] *= 1 - metal * (1 - metal_brightness);
    }
    bool is_card = uses_alpha && maps->albedo && maps->albedo->mean[3] < 0.99f;
    return (struct painted_triangle){.look = look,
                                     .flags = (material->flags & WC_MATERIAL_DOUBLE_SIDED ? TRIANGLE_DOUBLE_SIDED : 0) |
                                              (look.alpha < 0.9f ? TRIANGLE_SEE_THROUGH : 0) |
                                              (is_card ? TRIANGLE_CARD : 0) | (maps->albedo ? TRIANGLE_MAPPED : 0)};
}

void painted_free(struct painted_surface *painted)
{
    surface_free(&painted->surface);
    VECTOR_FREE(&painted->triangles);
}

double painted_error(const struct painted_surface *painted)
{
    double error = painted->error;
    VECTOR_EACH (triangle, &painted->triangles)
        error = greater(error, triangle->blob_error);
    return error;
}

void painted_add(struct painted_surface *painted, const struct import_surface *surface, const wc_material *material,
                 uint32_t group, const struct thumbnails *thumbnails)
{
    struct material_maps maps = {0};
    if (material)
        maps = (struct material_maps){map_get(&thumbnails->by_image, 2 * material->albedo_map + 1),
                                      map_get(&thumbnails->by_image, 2 * material->emissive_map + 1),
                                      map_get(&thumbnails->by_image, 2 * material->orm_map)};
    if (maps.albedo && !maps.albedo->width)
        painted->blur = INFINITY;
    surface_append(&painted->surface, surface, NULL);
    for (size_t i = 0; i < surface->indices.count; i += 3) {
        struct painted_triangle triangle =
            material ? paint(surface, i, material, &maps, &painted->blur) : (struct painted_triangle){0};
        triangle.group = group;
        VECTOR_PUSH(&painted->triangles, triangle);
    }
}

void painted_append(struct painted_surface *painted, const struct painted_surface *other,
                    const struct transform *transform)
{
    surface_append(&painted->surface, &other->surface, transform);
    double stretch = transform ? transform_stretch(transform) : 1;
    painted->error = greater(painted->error, other->error * stretch);
    painted->blur = greater(painted->blur, other->blur * stretch);
    VECTOR_EACH (triangle, &other->triangles) {
        VECTOR_PUSH(&painted->triangles, *triangle);
        painted->triangles.items[painted->triangles.count - 1].blob_error *= (float)stretch;
    }
}

struct painted_surface painted_select(const struct painted_surface *painted, const uint32_t *numbers, size_t count)
{
    struct painted_surface selected = {.error = painted->error};
    uint32_t *indices = memory_new(count, sizeof(uint32_t[3]));
    for (size_t i = 0; i < count; i++) {
        memcpy(indices + 3 * i, painted->surface.indices.items + 3 * (size_t)numbers[i], sizeof(uint32_t[3]));
        VECTOR_PUSH(&selected.triangles, painted->triangles.items[numbers[i]]);
    }
    selected.surface = surface_select(&painted->surface, indices, 3 * count);
    free(indices);
    return selected;
}

void look_mean_add(struct look_mean *mean, const struct look *look, double weight)
{
    mean->weight += weight;
    float share = mean->weight > 0 ? (float)(weight / mean->weight) : 1;
    for (int k = 0; k < 3; k++) {
        mean->look.color[k] += share * (look->color[k] - mean->look.color[k]);
        mean->look.glow[k] += share * (look->glow[k] - mean->look.glow[k]);
    }
    mean->look.roughness += share * (look->roughness - mean->look.roughness);
    mean->look.specular += share * (look->specular - mean->look.specular);
    mean->look.alpha += share * (look->alpha - mean->look.alpha);
}

double look_contrast(const struct look *a, const struct look *b)
{
    /* Square roots are near enough to how bright a colour seems. */
    double most = 0;
    for (int k = 0; k < 3; k++)
        most = greater(most, fabsf(sqrtf(fabsf(a->color[k] + a->glow[k])) - sqrtf(fabsf(b->color[k] + b->glow[k]))));
    return lesser(1, most / 0.2);
}

double look_blur(const struct look_mean quarters[4], const struct look *whole)
{
    /* A fainter contrast is not missed however wide it is, and may be only the noise of sampling. */
    const double least_contrast = 0.15;
    double blur = 0;
    for (int i = 0; i < 4; i++)
        blur = fmax(blur, (look_contrast(&quarters[i].look, whole) - least_contrast) * sqrt(quarters[i].weight));
    return blur;
}
