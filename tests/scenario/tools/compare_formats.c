/* compare_formats WORLD DETAIL X Y Z REACH MASK, or WORLD MESH_NUMBER: takes one frame in floats and one that is
 * compact, pairs their triangles, and prints as JSON how far the compact ones stray. It shades the floats by the rules
 * at wc_material, and the others by glTF's, and shares no code with the daemon. */
#include <math.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/vector.h"
#include "worldcache.h"

enum measure {
    NORMAL_DEG,
    TANGENT_DEG,
    COLOR, /* over the brightest of the compact draw */
    ALPHA,
    CHANNEL,
    WEIGHT,
    ROUGHNESS,
    EMISSION, /* in sqrt(e / (1 + e)) */
    MEASURES,
};

struct shaded_corner {
    float normal[4], tangent[4], color[4], channel[4], weights[4];
};

struct shaded_triangle {
    uint64_t key; /* of all that must be exactly the same */
    struct shaded_corner corners[3];
    float roughness, emission[3], brightest;
    bool is_opaque, is_paired;
    bool passes; /* it is a cut-out, and no vertex is cut */
};

struct shaded_frame {
    VECTOR(struct shaded_triangle) triangles;
    uint32_t draws, largest_mesh, widest_vertex, with_colors, with_tangents, with_channel, instanced;
    uint32_t cell_kinds; /* a mask of those that have draws */
    uint64_t ids;        /* their sum */
};

struct drawn {
    const wc_frame *frame;
    const wc_draw *draw;
    const wc_material *material;
    const wc_pbr *pbr;
    wc_mesh mesh;
};

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n", what);
    exit(1);
}

static float number_at(const wc_array *array, size_t item, size_t k)
{
    const void *at = (const char *)array->data + item * array->stride;
    switch (array->format) {
    case WC_FORMAT_F32:
        return ((const float *)at)[k];
    case WC_FORMAT_U32:
        return (float)((const uint32_t *)at)[k];
    case WC_FORMAT_U16:
        return ((const uint16_t *)at)[k];
    case WC_FORMAT_UNORM16:
        return (float)((const uint16_t *)at)[k] / 65535;
    case WC_FORMAT_UNORM8:
        return (float)((const uint8_t *)at)[k] / 255;
    default:
        return (float)((const int8_t *)at)[k] / 127;
    }
}

/* Leaves `values` as they are where the mesh lacks the attribute. */
static float *fetch(const struct drawn *drawn, int attribute, uint32_t vertex, float *values)
{
    const wc_array *array = &drawn->mesh.attributes[attribute];
    for (size_t k = 0; array->data && k < array->width; k++)
        values[k] = number_at(array, vertex, k);
    return values;
}

static wc_id layer_image(const struct drawn *drawn, uint32_t vertex)
{
    float layer = *fetch(drawn, WC_LAYERS, vertex, (float[]){-1});
    for (uint32_t i = 0; i < drawn->frame->images.count; i++) {
        const wc_image *image = wc_list_at(&drawn->frame->images, i);
        if (image->source == drawn->draw->source && (float)image->index == layer)
            return image->id;
    }
    return 0;
}

static void shade_float(const struct drawn *drawn, uint32_t vertex, struct shaded_triangle *triangle,
                        struct shaded_corner *corner)
{
    const wc_material *material = drawn->material;
    float *color = fetch(drawn, WC_COLORS, vertex, corner->color);
    if (color[0] == 1 && color[1] == 1 && color[2] == 1 && !(material->flags & WC_MATERIAL_DEFAULT))
        memcpy(color, material->color, sizeof material->color);
    bool is_cut = material->cutout > 0 && !(material->flags & WC_MATERIAL_BLEND);
    color[3] = material->opacity * corner->channel[2];
    color[3] *= is_cut ? 1 : 1 - 0.9f * material->transmission * (1 - material->frost / 2);
    triangle->passes &= is_cut && color[3] >= material->cutout;
    float strength = *fetch(drawn, WC_EMISSIVE, vertex, (float[]){0}), glow[3];
    fetch(drawn, WC_EMISSIVE_COLOR, vertex, memcpy(glow, material->emissive_color, sizeof glow));
    for (int k = 0; k < 3; k++)
        triangle->emission[k] += (strength > 0 ? strength : material->emissive) * (glow[0] < 0 ? color : glow)[k] / 3;
    float roughness = *fetch(drawn, WC_ROUGHNESS, vertex, (float[]){material->roughness});
    triangle->roughness += (material->orm_map ? material->roughness_scale : roughness) / 3;
    triangle->is_opaque = !(material->flags & WC_MATERIAL_BLEND) && material->opacity == 1 && !material->cutout &&
                          !material->transmission;
    if (!material->normal_map)
        memset(corner->tangent, 0, sizeof corner->tangent);
}

static void shade_compact(const struct drawn *drawn, uint32_t vertex, struct shaded_triangle *triangle,
                          struct shaded_corner *corner)
{
    const wc_pbr *pbr = drawn->pbr;
    fetch(drawn, WC_COLORS, vertex, corner->color);
    for (int k = 0; k < 4; k++)
        corner->color[k] *= pbr->base_color[k];
    if (!drawn->mesh.attributes[WC_CHANNEL].data)
        memcpy(corner->channel, pbr->channel, sizeof pbr->channel);
    memcpy(triangle->emission, pbr->emissive, sizeof pbr->emissive);
    triangle->roughness = pbr->roughness;
    triangle->is_opaque = pbr->alpha_mode == WC_ALPHA_OPAQUE;
    require(!drawn->mesh.attributes[WC_NORMALS].data ||
                hypotf(hypotf(corner->normal[0], corner->normal[1]), corner->normal[2]) > 0.99f,
            "a normal is not of unit length");
}

static uint64_t hash_placing(const struct drawn *drawn)
{
    wc_instances instances;
    wc_frame_instances(drawn->frame, drawn->draw, &instances, sizeof instances);
    require(!drawn->pbr || instances.format == (drawn->draw->instance_count ? WC_INSTANCES_SCATTER : 0),
            "a compact draw has another instance layout");
    uint64_t hash = hash_bytes(drawn->draw->flags, drawn->draw->origin, sizeof drawn->draw->origin);
    for (uint32_t i = 0; i < instances.items.count; i++) {
        const float *item = wc_list_at(&instances.items, i);
        wc_scattered instance = {.tint = 1};
        for (size_t k = 0; k < 12; k++)
            instance.matrix[k] = item[k + k / 3];
        hash = hash_bytes(hash, instances.format == WC_INSTANCES_SCATTER ? (const void *)item : &instance, 64);
    }
    const wc_material *material = drawn->material;
    const wc_pbr *pbr = drawn->pbr;
    hash = hash_number(hash, pbr ? pbr->normal_map ^ pbr->orm_map * 3 : material->normal_map ^ material->orm_map * 3);
    hash = hash_number(hash, pbr ? pbr->double_sided : (material->flags & WC_MATERIAL_DOUBLE_SIDED) != 0);
    return hash_text(hash, wc_frame_material_name(drawn->frame, drawn->draw));
}

static struct shaded_triangle shade(const struct drawn *drawn, size_t first, uint64_t placing)
{
    struct shaded_triangle triangle = {.key = placing, .passes = true};
    uint32_t vertex = 0;
    for (size_t n = 0; n < 3; n++) {
        vertex = (uint32_t)number_at(&drawn->mesh.indices, first + n, 0);
        require(vertex < drawn->draw->vertex_count, "an index is out of range");
        float exact[9] = {0};
        fetch(drawn, WC_POSITIONS, vertex, exact);
        fetch(drawn, WC_UVS, vertex, exact + 3);
        fetch(drawn, WC_JOINTS, vertex, exact + 5);
        triangle.key = hash_bytes(triangle.key, exact, sizeof exact);
        for (int k = 0; k < 3 && !drawn->draw->instance_count; k++)
            require(exact[k] >= drawn->draw->bounds[k] && exact[k] <= drawn->draw->bounds[k + 3],
                    "it is out of bounds");
        struct shaded_corner *corner = &triangle.corners[n];
        *corner = (struct shaded_corner){.color = {1, 1, 1, 1}, .channel = {0, 1, 1, 1}};
        fetch(drawn, WC_NORMALS, vertex, corner->normal);
        fetch(drawn, WC_TANGENTS, vertex, corner->tangent);
        fetch(drawn, WC_CHANNEL, vertex, corner->channel);
        fetch(drawn, WC_WEIGHTS, vertex, corner->weights);
        (drawn->pbr ? shade_compact : shade_float)(drawn, vertex, &triangle, corner);
    }
    wc_id map = drawn->pbr ? drawn->pbr->base_color_map : drawn->material->albedo_map;
    map = map || drawn->pbr ? map : layer_image(drawn, vertex);
    triangle.key = hash_number(triangle.key, map);
    triangle.passes &= !map;
    return triangle;
}

static void check_compact(const struct drawn *drawn, struct shaded_frame *shaded)
{
    static const uint16_t formats[WC_ATTRIBUTE_SLOTS] = {
        [WC_POSITIONS] = WC_FORMAT_F32,   [WC_NORMALS] = WC_FORMAT_SNORM8,  [WC_UVS] = WC_FORMAT_F32,
        [WC_COLORS] = WC_FORMAT_UNORM8,   [WC_TANGENTS] = WC_FORMAT_SNORM8, [WC_CHANNEL] = WC_FORMAT_UNORM8,
        [WC_JOINTS] = WC_FORMAT_U16,      [WC_JOINTS2] = WC_FORMAT_U16,     [WC_WEIGHTS] = WC_FORMAT_UNORM16,
        [WC_WEIGHTS2] = WC_FORMAT_UNORM16};
    const wc_mesh *mesh = &drawn->mesh;
    const wc_draw *draw = drawn->draw;
    const char *start = mesh->bytes, *end = start + mesh->byte_count;
    require(mesh->indices.format == WC_FORMAT_U16 && mesh->vertex_count <= 65535, "the indices are too wide");
    require(!draw->first_index && draw->index_count && draw->index_count == mesh->index_count &&
                draw->vertex_count == mesh->vertex_count,
            "a draw is not all of its mesh");
    require((const char *)mesh->indices.data + sizeof(uint16_t) * mesh->index_count <= end, "indices are outside");
    uint32_t vertex_bytes = 0;
    for (int i = 0; i < WC_ATTRIBUTE_SLOTS; i++) {
        const wc_array *array = &mesh->attributes[i];
        const char *data = array->data;
        require(!data || (array->format == formats[i] && (uintptr_t)data % 64 == 0 && data >= start &&
                          data + (size_t)array->stride * mesh->vertex_count <= end),
                "an array is not as the header says");
        vertex_bytes += data ? array->stride : 0;
    }
    shaded->widest_vertex = (uint32_t)max_u64(shaded->widest_vertex, vertex_bytes);
    shaded->largest_mesh = (uint32_t)max_u64(shaded->largest_mesh, mesh->vertex_count);
    shaded->with_colors += mesh->attributes[WC_COLORS].data != NULL;
    shaded->with_tangents += mesh->attributes[WC_TANGENTS].data != NULL;
    shaded->with_channel += mesh->attributes[WC_CHANNEL].data != NULL;
    shaded->instanced += draw->instance_count > 0;
    const wc_cell *cell = wc_list_at(&drawn->frame->cells, draw->cell);
    shaded->cell_kinds |= cell ? 1u << cell->kind : 0;
}

static int compare_keys(const void *a, const void *b)
{
    uint64_t left = ((const struct shaded_triangle *)a)->key, right = ((const struct shaded_triangle *)b)->key;
    return (left > right) - (left < right);
}

static struct shaded_frame shade_frame(const wc_frame *frame, bool is_compact)
{
    struct shaded_frame shaded = {.draws = frame->draws.count};
    for (uint32_t i = 0; i < frame->draws.count; i++) {
        const wc_draw *draw = wc_list_at(&frame->draws, i);
        struct drawn drawn = {frame, draw, wc_frame_material(frame, draw), wc_frame_pbr(frame, draw)};
        wc_frame_mesh(frame, draw, &drawn.mesh, sizeof drawn.mesh);
        require(is_compact == (drawn.pbr != NULL), "only compact draws have a glTF material");
        if (is_compact)
            check_compact(&drawn, &shaded);
        shaded.ids += draw->id;
        size_t first = shaded.triangles.count;
        uint64_t placing = hash_placing(&drawn);
        float brightest = 1e-9f;
        for (size_t at = 0; at < draw->index_count; at += 3) {
            struct shaded_triangle triangle = shade(&drawn, draw->first_index + at, placing);
            for (int k = 0; k < 9; k++)
                brightest = fmaxf(brightest, triangle.corners[k / 3].color[k % 3]);
            VECTOR_PUSH(&shaded.triangles, triangle);
        }
        for (; first < shaded.triangles.count; first++)
            shaded.triangles.items[first].brightest = brightest;
    }
    VECTOR_SORT(&shaded.triangles, compare_keys);
    return shaded;
}

/* 0 where the first, the reference, has no direction. */
static double degrees_between(const float a[4], const float b[4])
{
    double along = 0, a_square = 0, b_square = 0;
    for (int k = 0; k < 3; k++) {
        along += (double)a[k] * b[k];
        a_square += (double)a[k] * a[k];
        b_square += (double)b[k] * b[k];
    }
    if (a_square == 0)
        return 0;
    return b_square == 0 || (a[3] < 0) != (b[3] < 0) ? 180
                                                     : acos(fmin(along / sqrt(a_square * b_square), 1)) * 180 / M_PI;
}

static void raise_to(double *most, double value)
{
    *most = value <= *most ? *most : value;
}

/* Raises each of `errors`, and returns their sum. */
static double measure(const struct shaded_triangle *wanted, const struct shaded_triangle *got, double errors[MEASURES])
{
    for (int n = 0; n < 3; n++) {
        const struct shaded_corner *a = &wanted->corners[n], *b = &got->corners[n];
        raise_to(&errors[NORMAL_DEG], degrees_between(a->normal, b->normal));
        raise_to(&errors[TANGENT_DEG], degrees_between(a->tangent, b->tangent));
        if (!(wanted->passes && got->is_opaque))
            raise_to(&errors[ALPHA], wanted->is_opaque ? !got->is_opaque : fabsf(a->color[3] - b->color[3]));
        raise_to(&errors[ALPHA], got->is_opaque && b->color[3] != 1);
        for (int k = 0; k < 4; k++) {
            raise_to(&errors[COLOR], k < 3 ? fabsf(a->color[k] - b->color[k]) / got->brightest : 0);
            raise_to(&errors[CHANNEL], k != 2 ? fabsf(fminf(fmaxf(a->channel[k], 0), 1) - b->channel[k]) : 0);
            raise_to(&errors[WEIGHT], fabsf(a->weights[k] - b->weights[k]));
        }
        float from = wanted->emission[n], to = got->emission[n];
        raise_to(&errors[EMISSION], fabsf(sqrtf(from / (1 + from)) - sqrtf(to / (1 + to))));
    }
    raise_to(&errors[ROUGHNESS], fabsf(wanted->roughness - got->roughness));
    double sum = 0;
    for (int i = 0; i < MEASURES; i++)
        sum += errors[i];
    return sum;
}

/* Triangles may coincide, so each takes the most alike of those with its key that are left. */
static void pair_up(const struct shaded_frame *floats, struct shaded_frame *compact, double errors[MEASURES])
{
    size_t count = floats->triangles.count;
    require(count == compact->triangles.count, "the formats have different numbers of triangles");
    struct shaded_triangle *first = compact->triangles.items;
    VECTOR_EACH (wanted, &floats->triangles) {
        struct shaded_triangle *best = NULL;
        double least = INFINITY;
        while (first->is_paired)
            first++;
        for (struct shaded_triangle *got = first; got < compact->triangles.items + count && got->key == wanted->key;
             got++) {
            double sum = got->is_paired ? INFINITY : measure(wanted, got, (double[MEASURES]){0});
            best = sum < least ? got : best;
            least = fmin(sum, least);
        }
        require(best, "a triangle's positions, uvs, instances, maps or name differ");
        best->is_paired = true;
        measure(wanted, best, errors);
    }
}

static const wc_frame *take(wc_client *client, int count, char **words, uint32_t format)
{
    wc_view *view;
    wc_error error;
    if (count == 3) {
        wc_asset_options asset;
        wc_asset_defaults(&asset, sizeof asset);
        asset.index = (uint32_t)strtoul(words[2], NULL, 10);
        asset.geometry_format = format;
        require(!wc_view_open_asset(client, words[1], &asset, &view, &error), error.message);
    } else {
        wc_view_options options;
        wc_view_defaults(&options, sizeof options);
        options.wants = WC_WANT_DRAWING | WC_WANT_IMAGES;
        options.detail = (uint32_t)strtoul(words[2], NULL, 10);
        options.attributes = (uint32_t)strtoul(words[7], NULL, 10);
        options.geometry_format = format;
        options.delivery = format == WC_GEOMETRY_COMPACT ? WC_DELIVERY_PLACEMENTS : WC_DELIVERY_EXPANDED;
        require(!wc_view_open(client, words[1], &options, &view, &error), error.message);
        const double at[] = {strtod(words[3], NULL), strtod(words[4], NULL), strtod(words[5], NULL)};
        wc_view_move(view, at, NULL, strtod(words[6], NULL));
    }
    require(!wc_view_wait(view, WC_STATE_COMPLETE | WC_STATE_SETTLED, 120000, &error), error.message);
    const wc_frame *frame;
    require(!wc_view_take(view, &frame), "there is no frame");
    return frame;
}

int main(int count, char **words)
{
    wc_client *client;
    wc_error error;
    require(count == 3 || count == 8, "see the top of compare_formats.c");
    require(!wc_connect(NULL, &client, &error), error.message);
    struct shaded_frame floats = shade_frame(take(client, count, words, WC_GEOMETRY_FLOAT), false);
    struct shaded_frame compact = shade_frame(take(client, count, words, WC_GEOMETRY_COMPACT), true);
    double errors[MEASURES] = {0};
    pair_up(&floats, &compact, errors);
    printf("{\"triangles\": %zu, \"float_draws\": %u, \"draws\": %u, \"largest_mesh\": %u, \"widest_vertex\": %u, "
           "\"with_colors\": %u, \"with_tangents\": %u, \"with_channel\": %u, \"instanced\": %u, \"cell_kinds\": %u, "
           "\"float_ids\": %llu, \"ids\": %llu",
           floats.triangles.count, floats.draws, compact.draws, compact.largest_mesh, compact.widest_vertex,
           compact.with_colors, compact.with_tangents, compact.with_channel, compact.instanced, compact.cell_kinds,
           (unsigned long long)floats.ids, (unsigned long long)compact.ids);
    const char *const names[] = {"normal_deg", "tangent_deg", "color",     "alpha",
                                 "channel",    "weight",      "roughness", "emission"};
    for (int i = 0; i < MEASURES; i++)
        printf(", \"%s\": %.9g", names[i], errors[i]);
    puts("}");
    VECTOR_FREE(&floats.triangles);
    VECTOR_FREE(&compact.triangles);
    wc_disconnect(client);
    return 0;
}
