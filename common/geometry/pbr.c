#include "geometry/pbr.h"

#include <math.h>

#include "base/hash.h"
#include "geometry/attribute.h"

/* Of a colour or an emission. Sums of many stay finite. */
#define BRIGHTEST 1e9f
/* Finishes that are this close share a draw. */
#define SAME_FINISH (1.0f / 32)
/* Clear glass still mirrors about a tenth of the light, and with only an alpha it would vanish. */
#define MOST_TRANSMITTED 0.9f

const float default_channel[4] = {0, 1, 1, 1};

/* ---- One vertex ---- */

void surface_color(const float stored[3], const wc_material *material, float color[3])
{
    bool is_white = stored[0] == 1 && stored[1] == 1 && stored[2] == 1;
    const float *chosen = is_white && !(material->flags & WC_MATERIAL_DEFAULT) ? material->color : stored;
    for (int k = 0; k < 3; k++)
        color[k] = clamp_up_to(chosen[k], BRIGHTEST);
}

struct finish surface_finish(const wc_surface *surface, uint32_t attributes, const struct mesh_material *material)
{
    const wc_material *values = &material->values;
    struct finish finish = {.base_color_map = values->albedo_map};
    if (!values->albedo_map && has_attribute(attributes, WC_LAYERS) && material->layer_image)
        finish.base_color_map = material->layer_image(material->context, surface->layer);

    float roughness = has_attribute(attributes, WC_ROUGHNESS) ? surface->roughness : values->roughness;
    finish.values[FINISH_ROUGHNESS] = clamp_up_to(values->orm_map ? values->roughness_scale : roughness, 1);
    /* The format's specular s mirrors 0.04 s (1 + 4 s) head on, and glTF's factor f mirrors 0.04 f. */
    float specular = has_attribute(attributes, WC_SPECULAR) ? surface->specular : values->specular;
    specular = clamp_up_to(fmaxf(specular, values->reflectivity), 1);
    finish.values[FINISH_SPECULAR] = clamp_up_to(specular * (1 + 4 * specular), 1);

    float strength = surface->emissive > 0 ? surface->emissive : values->emissive;
    if (!(strength > 0))
        return finish;
    float own[3];
    const float *color =
        has_attribute(attributes, WC_EMISSIVE_COLOR) ? surface->emissive_color : values->emissive_color;
    if (color[0] < 0) {
        surface_color(surface->color, values, own);
        color = own;
        finish.glows_with_map = finish.base_color_map && !values->emissive_map;
    }
    for (int k = 0; k < 3; k++)
        finish.values[FINISH_EMISSION + k] = clamp_up_to(strength * color[k], BRIGHTEST);
    return finish;
}

/* ---- Merging finishes ---- */

/* A finish, in a space where equal steps are about equally visible. */
struct finish_point {
    const struct finish *finish;
    float at[FINISH_VALUES];
};

struct finish_cluster {
    struct finish_point *points;
    size_t count;
    int widest; /* axis */
    float low, width;
};

static int compare_maps(const struct finish *a, const struct finish *b)
{
    if (a->base_color_map != b->base_color_map)
        return a->base_color_map < b->base_color_map ? -1 : 1;
    return (int)a->glows_with_map - (int)b->glows_with_map;
}

static int compare_points(const void *a, const void *b)
{
    const struct finish *left = ((const struct finish_point *)a)->finish;
    const struct finish *right = ((const struct finish_point *)b)->finish;
    int order = compare_maps(left, right);
    return order ? order : (left > right) - (left < right);
}

static struct finish_cluster cluster_of(struct finish_point *points, size_t count)
{
    struct finish_cluster cluster = {points, count};
    for (int axis = 0; axis < FINISH_VALUES; axis++) {
        float low = INFINITY, high = -INFINITY;
        for (size_t i = 0; i < count; i++) {
            low = points[i].at[axis] < low ? points[i].at[axis] : low;
            high = points[i].at[axis] > high ? points[i].at[axis] : high;
        }
        if (high - low > cluster.width)
            cluster = (struct finish_cluster){points, count, axis, low, high - low};
    }
    return cluster;
}

/* Keeps the lower half of its widest axis, and returns the upper. */
static struct finish_cluster halve(struct finish_cluster *cluster)
{
    struct finish_point *points = cluster->points;
    size_t lower = 0, count = cluster->count;
    for (size_t i = 0; i < count; i++) {
        struct finish_point point = points[i];
        if (point.at[cluster->widest] < cluster->low + cluster->width / 2) {
            points[i] = points[lower];
            points[lower++] = point;
        }
    }
    *cluster = cluster_of(points, lower);
    return cluster_of(points + lower, count - lower);
}

/* Halves the widest cluster until all are narrow, or there are too many. Halving by width, and not by count, keeps a
 * few lit windows apart from a wall of dark ones. Returns their number. */
static size_t find_clusters(struct finish_point *points, size_t count,
                            struct finish_cluster clusters[MAX_FINISHES_PER_MAP])
{
    size_t found = 1;
    for (clusters[0] = cluster_of(points, count); found < MAX_FINISHES_PER_MAP; found++) {
        struct finish_cluster *widest = clusters;
        for (size_t i = 1; i < found; i++)
            widest = clusters[i].width > widest->width ? &clusters[i] : widest;
        if (widest->width <= SAME_FINISH)
            break;
        clusters[found] = halve(widest);
    }
    return found;
}

static void add_group(finish_list *groups, const struct finish_cluster *cluster, const struct finish *finishes,
                      const uint32_t *weights, uint32_t *group_of)
{
    double sums[FINISH_VALUES] = {0}, total = 0;
    for (size_t i = 0; i < cluster->count; i++) {
        size_t index = (size_t)(cluster->points[i].finish - finishes);
        for (int k = 0; k < FINISH_VALUES; k++)
            sums[k] += (double)weights[index] * finishes[index].values[k];
        total += weights[index];
        group_of[index] = (uint32_t)groups->count;
    }
    struct finish mean = *cluster->points[0].finish;
    for (int k = 0; k < FINISH_VALUES; k++)
        mean.values[k] = (float)(sums[k] / total);
    VECTOR_PUSH(groups, mean);
}

finish_list finishes_merge(const finish_list *finishes, const uint32_t *weights, uint32_t *group_of)
{
    VECTOR(struct finish_point) points = {0};
    for (size_t i = 0; i < finishes->count; i++) {
        struct finish_point point = {&finishes->items[i]};
        for (int k = 0; k < FINISH_VALUES; k++) {
            float value = point.finish->values[k];
            point.at[k] = k < FINISH_EMISSION ? value : sqrtf(value / (1 + value));
        }
        if (weights[i])
            VECTOR_PUSH(&points, point);
    }
    VECTOR_SORT(&points, compare_points);
    finish_list groups = {0};
    for (size_t first = 0, end = 0; first < points.count; first = end) {
        while (end < points.count && !compare_maps(points.items[first].finish, points.items[end].finish))
            end++;
        struct finish_cluster clusters[MAX_FINISHES_PER_MAP];
        for (size_t i = 0, count = find_clusters(points.items + first, end - first, clusters); i < count; i++)
            add_group(&groups, &clusters[i], finishes->items, weights, group_of);
    }
    VECTOR_FREE(&points);
    return groups;
}

/* ---- One mesh ---- */

struct vertex_spread spread_of_nothing(void)
{
    return (struct vertex_spread){.color_low = {INFINITY, INFINITY, INFINITY}, .channel_low = {1, 1, 1, 1}};
}

static void widen(float *low, float *high, float value)
{
    *low = value < *low ? value : *low;
    *high = value > *high ? value : *high;
}

void spread_add_color(struct vertex_spread *spread, const float color[3])
{
    for (int k = 0; k < 3; k++)
        widen(&spread->color_low[k], &spread->color_high[k], color[k]);
}

void spread_add_channel(struct vertex_spread *spread, const float channel[4])
{
    for (int k = 0; k < 4; k++)
        widen(&spread->channel_low[k], &spread->channel_high[k], clamp_up_to(channel[k], 1));
}

bool material_is_blended(const wc_material *material)
{
    return material->flags & WC_MATERIAL_BLEND ||
           (!(material->cutout > 0) && (!(material->opacity >= 1) || material->transmission > 0));
}

static void resolve_alpha(struct compact_shading *shading, const wc_material *material,
                          const struct vertex_spread *spread)
{
    wc_pbr *pbr = &shading->pbr;
    float transmitted = clamp_up_to(material->transmission * (1 - clamp_up_to(material->frost, 1) / 2), 1);
    float alpha = clamp_up_to(material->opacity, 1), cutoff = clamp_up_to(material->cutout, BRIGHTEST);
    float lowest = spread->channel_low[CHANNEL_OPACITY];
    if (material_is_blended(material)) {
        pbr->alpha_mode = WC_ALPHA_BLEND;
        alpha *= 1 - MOST_TRANSMITTED * transmitted;
    } else if (cutoff && (pbr->base_color_map || alpha * lowest < cutoff)) {
        pbr->alpha_mode = WC_ALPHA_MASK;
        pbr->alpha_cutoff = cutoff;
    } else {
        pbr->base_color[3] = 1;
        return;
    }
    shading->has_alpha = lowest != spread->channel_high[CHANNEL_OPACITY];
    pbr->base_color[3] = shading->has_alpha ? alpha : alpha * lowest;
}

/* Bytes are scaled by a power of two. That spends their range on dark meshes too, and still lets most share a material.
 */
static void resolve_color(struct compact_shading *shading, const struct vertex_spread *spread)
{
    bool varies = shading->has_alpha;
    float brightest = 0x1p-20f;
    for (int k = 0; k < 3; k++) {
        varies |= spread->color_low[k] != spread->color_high[k];
        brightest = fmaxf(brightest, spread->color_high[k]);
    }
    int exponent;
    float factor = frexpf(brightest, &exponent) == 0.5f ? brightest : ldexpf(1, exponent);
    for (int k = 0; k < 3; k++)
        shading->pbr.base_color[k] = varies ? factor : spread->color_low[k];
    shading->color_scale = 1 / factor;
    shading->attributes |= varies ? 1 << WC_COLORS : 0;
}

struct compact_shading shading_resolve(const wc_material *material, const struct finish *finish,
                                       const struct vertex_spread *spread, uint32_t attributes)
{
    const float *emission = &finish->values[FINISH_EMISSION];
    struct compact_shading shading = {
        .pbr = {.base_color_map = finish->base_color_map,
                .emissive_map = finish->glows_with_map ? finish->base_color_map : material->emissive_map,
                .normal_map = material->normal_map,
                .orm_map = material->orm_map,
                .emissive = {emission[0], emission[1], emission[2]},
                .metallic = material->orm_map ? clamp_up_to(material->metallic_scale, 1) : 0,
                .roughness = finish->values[FINISH_ROUGHNESS],
                .occlusion_strength = material->orm_map ? clamp_up_to(material->occlusion_strength, 1) : 0,
                .double_sided = (material->flags & WC_MATERIAL_DOUBLE_SIDED) != 0,
                .specular = finish->values[FINISH_SPECULAR]},
        .attributes = (attributes & COMPACT_ARRAYS & ~(1u << WC_COLORS | 1u << WC_CHANNEL)) | MESH_COMPACT,
    };
    if (!material->normal_map)
        shading.attributes &= ~(1u << WC_TANGENTS);
    resolve_alpha(&shading, material, spread);
    resolve_color(&shading, spread);
    for (int k = 0; k < 4; k++) {
        bool varies = k != CHANNEL_OPACITY && spread->channel_low[k] != spread->channel_high[k];
        shading.pbr.channel[k] = varies || k == CHANNEL_OPACITY ? default_channel[k] : spread->channel_low[k];
        shading.attributes |= varies ? attributes & 1 << WC_CHANNEL : 0;
    }
    return shading;
}

uint64_t pbr_block_bytes(const char *name)
{
    return round_up(sizeof(struct pbr_record) + strlen(name) + 1, ARRAY_ALIGNMENT);
}

wc_id pbr_block_write(void *at, const struct mesh_material *material, const wc_pbr *pbr)
{
    _Static_assert(sizeof *pbr == offsetof(wc_pbr, channel) + sizeof pbr->channel, "padding would be hashed");
    struct pbr_record *record = at;
    size_t name_bytes = strlen(material->name) + 1;
    *record = (struct pbr_record){{sizeof *record, material->values}, *pbr};
    record->stored.material.albedo_map = pbr->base_color_map;
    record->stored.material.emissive_map = pbr->emissive_map;
    memcpy(record + 1, material->name, name_bytes);
    return hash_bytes(WC_ID_MATERIAL, record, sizeof *record + name_bytes) | 1;
}
