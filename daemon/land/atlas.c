#include "land/atlas.h"

#include "land/chunk.h"
#include "land/maths.h"
#include "land/palette.h"
#include "land/pattern.h"

/* A picture has no sun of its own, so its colours are raised to look lit. */
#define EXPOSURE 1.5f
/* Plants, rocks and shelters show in pixels up to this wide. */
#define STANDINGS_PIXEL_M 2.0
#define WIDEST_STANDING_M 6.0
#define USUAL_GROVES 0.44f

static void paint_ground(const struct site *site, float colour[3])
{
    struct ground_look look;
    palette_ground(palette_set(BIOME_GRASSLAND), site, (const float[LANES]){0.5f}, 1, &look);
    memcpy(colour, look.colour, sizeof look.colour);
}

static void paint_water(float colour[3], float depth_share)
{
    static const float shallow[3] = {0.06f, 0.2f, 0.3f};
    for (int k = 0; k < 3; k++)
        colour[k] = mix(shallow[k], 0.6f * palette_water[k], depth_share);
}

static void paint_square(const struct square *square, float colour[3])
{
    if (square->elevation == WC_ELEVATION_SEA) {
        paint_water(colour, 0.2f + 0.8f * square->relief);
        return;
    }
    /* A site that is typical of it. */
    bool mountains = square->elevation == WC_ELEVATION_MOUNTAINS;
    struct site site = {
        .normal = {0, square->elevation == WC_ELEVATION_CANYON ? 0.78f : 1, 0},
        .above_water_m = square->elevation == WC_ELEVATION_COAST ? 0.7f
                         : mountains                             ? 930 + 330 * square->relief
                                                                 : 30,
        .cover = 1,
        .groves = USUAL_GROVES,
        .life = traits_of(square).life,
    };
    paint_ground(&site, colour);
    float light = square->elevation == WC_ELEVATION_HILLS ? 0.8f - 0.25f * square->relief : 1;
    for (int k = 0; k < 3; k++)
        colour[k] *= light;
}

struct atlas_sheet {
    const struct land *land;
    const double *corner;
    double pixel_m;
    uint32_t columns, rows;
    float (*colours)[3];
};

static double centre_of(const struct atlas_sheet *sheet, int axis, int64_t pixel)
{
    return sheet->corner[axis] + ((double)pixel + 0.5) * sheet->pixel_m;
}

static void paint_squares(const struct atlas_sheet *sheet)
{
    const struct land *land = sheet->land;
    for (uint32_t i = 0; i < sheet->columns * sheet->rows; i++) {
        double x = centre_of(sheet, 0, i % sheet->columns), z = centre_of(sheet, 1, i / sheet->columns);
        struct square square = square_at(land, (int32_t)floor_whole(square_place(land, 0, x)),
                                         (int32_t)floor_whole(square_place(land, 1, z)));
        paint_square(&square, sheet->colours[i]);
    }
}

/* The sun is to the top left. */
static void shade(float colour[3], const float slopes[2])
{
    float normal[3];
    normal_of_slopes(normal, slopes);
    float light = 0.25f + max_f32(0.7f * normal[1] - 0.55f * (normal[0] + normal[2]), 0);
    for (int k = 0; k < 3; k++)
        colour[k] *= light;
}

/* Slopes are from one pixel to the next, since those of single triangles would be noise from afar. Over a longer way
 * they are gentler, so they are steepened. Groves fade into their mean for the same reason. */
static void paint_sites(const struct atlas_sheet *sheet)
{
    size_t stride = sheet->columns + 1, count = stride * (sheet->rows + 1);
    double(*places)[2] = memory_new(count, sizeof *places);
    for (size_t i = 0; i < count; i++) {
        places[i][0] = fmin(centre_of(sheet, 0, (int64_t)(i % stride)), LAND_REACH_M);
        places[i][1] = fmin(centre_of(sheet, 1, (int64_t)(i / stride)), LAND_REACH_M);
    }
    struct site *sites = memory_new(count, sizeof *sites);
    ground_sites(sheet->land, (const double(*)[2])places, count, sites);
    float pixel_m = (float)sheet->pixel_m, gain = (1.5f + sqrtf(pixel_m / 60)) / pixel_m;
    for (uint32_t i = 0; i < sheet->columns * sheet->rows; i++) {
        const struct site *own = &sites[i + i / sheet->columns];
        struct site site = *own;
        if (site.above_water_m < 0) {
            paint_water(sheet->colours[i], sqrtf(clamp_unit(site.above_water_m / -90)));
            continue;
        }
        site.groves = mix(site.groves, USUAL_GROVES, ease(60, 500, pixel_m));
        paint_ground(&site, sheet->colours[i]);
        float slopes[2] = {gain * (own[1].height - site.height), gain * (own[stride].height - site.height)};
        /* Heights are floats, which cannot tell such near places apart. */
        for (size_t k = 0; k < 2 && pixel_m < 0.05f; k++)
            slopes[k] = -gain * pixel_m * site.normal[2 * k] / site.normal[1];
        shade(sheet->colours[i], slopes);
    }
    free(sites);
    free(places);
}

/* As a dome. */
static void paint_standing(const struct atlas_sheet *sheet, const struct standing *standing)
{
    static const struct {
        float radius_m, colour[3];
    } looks[] = {
        [GRID_TREES] = {2.2f, {0.035f, 0.11f, 0.025f}},     [GRID_ROCKS] = {0.9f, {0.25f, 0.24f, 0.22f}},
        [GRID_BERRY_BUSHES] = {0.7f, {0.1f, 0.05f, 0.09f}}, [GRID_FRUIT_TREES] = {1.8f, {0.1f, 0.18f, 0.02f}},
        [GRID_SHELTERS] = {4, {0.3f, 0.1f, 0.05f}},
    };
    double radius_m = fmin(looks[standing->grid].radius_m * standing->scale, WIDEST_STANDING_M);
    int64_t first[2], end[2];
    for (int k = 0; k < 2; k++) {
        double from_corner_m = (k ? standing->z : standing->x) - sheet->corner[k],
               last = k ? sheet->rows : sheet->columns;
        first[k] = (int64_t)fmin(fmax((from_corner_m - radius_m) / sheet->pixel_m, 0), last);
        end[k] = (int64_t)fmin(fmax((from_corner_m + radius_m) / sheet->pixel_m + 1, 0), last);
    }
    for (int64_t row = first[1]; row < end[1]; row++) {
        for (int64_t column = first[0]; column < end[0]; column++) {
            float across = (float)((centre_of(sheet, 0, column) - standing->x) / radius_m);
            float down = (float)((centre_of(sheet, 1, row) - standing->z) / radius_m);
            float *colour = sheet->colours[row * sheet->columns + column];
            if (across * across + down * down >= 1)
                continue;
            memcpy(colour, looks[standing->grid].colour, sizeof *sheet->colours);
            shade(colour, (float[]){-across, -down});
        }
    }
}

static void paint_standings(const struct atlas_sheet *sheet)
{
    enum {
        POINTS = CHUNK_QUADS / PATTERN_CELL_M + 1,
        GRIDS = 1 << GRID_TREES | 1 << GRID_ROCKS | 1 << GRID_BERRY_BUSHES | 1 << GRID_FRUIT_TREES | 1 << GRID_SHELTERS,
    };
    int64_t first[2], last[2];
    for (int k = 0; k < 2; k++) {
        first[k] = floor_whole((sheet->corner[k] - WIDEST_STANDING_M) / CHUNK_QUADS);
        last[k] =
            floor_whole((centre_of(sheet, k, k ? sheet->rows : sheet->columns) + WIDEST_STANDING_M) / CHUNK_QUADS);
    }
    for (int64_t j = first[1]; j <= last[1]; j++) {
        for (int64_t i = first[0]; i <= last[0]; i++) {
            struct rect rect = rect_of_cell(i, j, CHUNK_QUADS);
            struct site sites[POINTS * POINTS];
            standing_list list = {0};
            chunk_sites(sheet->land, &rect, PATTERN_CELL_M, sites);
            chunk_standings(sheet->land, &rect, sites, PATTERN_CELL_M, GRIDS, &list);
            VECTOR_EACH (standing, &list)
                paint_standing(sheet, standing);
            VECTOR_FREE(&list);
        }
    }
}

void atlas_paint(const struct land *land, const double corner[2], double pixel_m, uint32_t columns, uint32_t count,
                 uint8_t (*pixels)[3])
{
    if (!count)
        return;
    struct atlas_sheet sheet = {land, corner, pixel_m, columns, count / columns, memory_new(count, sizeof(float[3]))};
    if (land->heightmap || land->settings->flat || pixel_m < 0.49 * land->settings->square_m)
        paint_sites(&sheet);
    else
        paint_squares(&sheet);
    if (pixel_m <= STANDINGS_PIXEL_M)
        paint_standings(&sheet);
    for (uint32_t i = 0; i < count; i++)
        for (int k = 0; k < 3; k++)
            pixels[i][k] = srgb_byte(EXPOSURE * sheet.colours[i][k]);
    free(sheet.colours);
}
