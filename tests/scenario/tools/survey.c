/* The scripted client's calls about the land in a frame. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "scenario/tools/describe.h"

enum {
    MOST_NUMBERS = 64,
    NUMBERS_A_HOLLOW = 7,
};

static json_t *real(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *id_text(wc_id id)
{
    return json_sprintf("%016llx", (unsigned long long)id);
}

/* The height of a triangle over a point, or NaN. */
static double height_in(const float *a, const float *b, const float *c, double x, double z)
{
    double area = (b[0] - a[0]) * (c[2] - a[2]) - (c[0] - a[0]) * (b[2] - a[2]);
    double u = ((x - a[0]) * (c[2] - a[2]) - (c[0] - a[0]) * (z - a[2])) / area;
    double v = ((b[0] - a[0]) * (z - a[2]) - (x - a[0]) * (b[2] - a[2])) / area;
    return u >= 0 && v >= 0 && u + v <= 1 ? a[1] + u * (b[1] - a[1]) + v * (c[1] - a[1]) : NAN;
}

/* Of the triangles that a renderer would draw for the ground. */
static double drawn_height(const wc_frame *frame, double x, double z)
{
    for (uint32_t d = 0; d < frame->draws.count; d++) {
        const wc_draw *draw = wc_list_at(&frame->draws, d);
        double u = x - draw->origin[0], v = z - draw->origin[2];
        if (draw->instances || u < 0 || v < 0 || u > draw->bounds[3] || v > draw->bounds[5] ||
            strcmp(wc_frame_material_name(frame, draw), "water") == 0)
            continue;
        wc_mesh mesh;
        wc_frame_mesh(frame, draw, &mesh, sizeof mesh);
        const float(*points)[3] = mesh.attributes[WC_POSITIONS].data;
        const uint32_t *indices = (const uint32_t *)mesh.indices.data + draw->first_index;
        for (uint32_t i = 0; i < draw->index_count; i += 3) {
            double height = height_in(points[indices[i]], points[indices[i + 1]], points[indices[i + 2]], u, v);
            if (!isnan(height))
                return draw->origin[1] + height;
        }
    }
    return NAN;
}

/* x and z. */
static json_t *survey_ground(const wc_frame *frame, const double *at, UNUSED size_t count)
{
    double height = NAN;
    float normal[3] = {0};
    uint32_t code;
    wc_hit hit = {0};
    wc_answer answer = wc_terrain_height(frame, at[0], at[1], &height, normal);
    wc_answer blocked = wc_obstacle_at(frame, at[0], at[1], &code);
    wc_ground(frame, (double[]){at[0], 5000, at[1]}, INFINITY, WC_KIND_TERRAIN, &hit);
    double depth_m = NAN;
    wc_answer wet = wc_water_depth(frame, at[0], at[1], &depth_m);
    return json_pack("{si so si so sf si si sf sf so}", "wet", wet, "depth", real(depth_m), "answer", answer, "height",
                     real(height), "up", normal[1], "blocked", blocked, "code", (int)code, "ray_height", hit.point[1],
                     "ray_up", hit.normal[1], "drawn_height", real(drawn_height(frame, at[0], at[1])));
}

/* x, z, a radius and a capacity. */
static json_t *survey_solids(const wc_frame *frame, const double *numbers, UNUSED size_t count)
{
    uint32_t capacity = (uint32_t)numbers[3], found;
    wc_solid *solids = memory_new(capacity, sizeof *solids);
    wc_answer answer = wc_solids_near(frame, numbers[0], numbers[1], numbers[2], solids, capacity, &found);
    json_t *list = json_array();
    for (const wc_solid *solid = solids; solid < solids + found; solid++)
        json_array_append_new(list, json_pack("{so sf so sf}", "id", id_text(solid->id), "radius", solid->radius_m,
                                              "height", real(solid->height_m), "distance", solid->distance_m));
    free(solids);
    return json_pack("{si si so}", "answer", answer, "count", (int)found, "solids", list);
}

/* A sphere's centre and radius, a direction and a distance. */
static json_t *survey_sweep(const wc_frame *frame, const double *n, UNUSED size_t count)
{
    wc_hit hit = {0};
    wc_answer answer =
        wc_sweep(frame, &(wc_capsule){{n[0], n[1], n[2]}, {n[0], n[1], n[2]}, n[3]}, n + 4, n[7], WC_KIND_ALL, &hit);
    return json_pack("{si sf si so}", "answer", answer, "distance", hit.distance_m, "kind", (int)hit.kind, "id",
                     id_text(hit.owner_id));
}

/* Every scattered draw, less what lies in the hollows. An eye comes first, then each hollow's centre, half sides and
 * turn about y. */
static json_t *survey_instances(const wc_frame *frame, const double *numbers, size_t count)
{
    wc_hollow hollows[MOST_NUMBERS / NUMBERS_A_HOLLOW];
    uint32_t hollow_count = 0;
    for (const double *n = numbers + 3; n + NUMBERS_A_HOLLOW <= numbers + count; n += NUMBERS_A_HOLLOW)
        hollows[hollow_count++] = (wc_hollow){{n[0], n[1], n[2]},
                                              {{(float)(n[3] * cos(n[6])), 0, (float)(n[3] * sin(n[6]))},
                                               {0, (float)n[4], 0},
                                               {(float)(-n[5] * sin(n[6])), 0, (float)(n[5] * cos(n[6]))}},
                                              0};
    json_t *draws = json_array();
    for (uint32_t d = 0; d < frame->draws.count; d++) {
        const wc_draw *draw = wc_list_at(&frame->draws, d);
        const wc_material *material = wc_frame_material(frame, draw);
        wc_instances instances;
        wc_frame_instances(frame, draw, &instances, sizeof instances);
        if (instances.format != WC_INSTANCES_SCATTER)
            continue;
        uint32_t *kept = memory_new(draw->instance_count, sizeof *kept);
        uint32_t left = wc_hollow_out(frame, draw, numbers, hollows, hollow_count, kept);
        json_t *items = json_array();
        for (uint32_t i = 0; i < left; i++) {
            const wc_scattered *item = wc_list_at(&instances.items, left < draw->instance_count ? kept[i] : i);
            json_array_append_new(items,
                                  json_pack("{so sf sf sf sf}", "id", id_text(item->id), "x",
                                            draw->origin[0] + item->matrix[9], "y", draw->origin[1] + item->matrix[10],
                                            "z", draw->origin[2] + item->matrix[11], "tint", item->tint));
        }
        free(kept);
        const wc_cell *cell = wc_list_at(&frame->cells, draw->cell);
        json_array_append_new(draws, json_pack("{ss sf so sf sf sf si so}", "name", wc_frame_material_name(frame, draw),
                                               "distance", cell->distance_m, "shadow", real(material->shadow_m), "leaf",
                                               material->leaf, "cutout", material->cutout, "coverage",
                                               material->coverage, "flags", (int)material->flags, "instances", items));
    }
    return draws;
}

json_t *survey(const wc_frame *frame, const char *what, const json_t *list)
{
    static const struct {
        const char *name;
        json_t *(*run)(const wc_frame *frame, const double *numbers, size_t count);
    } surveys[] = {
        {"ground", survey_ground}, {"instances", survey_instances}, {"solids", survey_solids}, {"sweep", survey_sweep}};
    double numbers[MOST_NUMBERS] = {0};
    size_t count = min_u64(json_array_size(list), MOST_NUMBERS);
    for (size_t i = 0; i < count; i++)
        numbers[i] = json_number_value(json_array_get(list, i));
    for (size_t i = 0; i < COUNT_OF(surveys); i++)
        if (strcmp(surveys[i].name, what) == 0)
            return surveys[i].run(frame, numbers, count);
    return NULL;
}
