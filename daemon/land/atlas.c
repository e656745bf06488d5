#include "land/atlas.h"

#include "land/maths.h"
#include "land/palette.h"

/* A picture has no sun of its own, so its colours are raised to look lit. */
#define EXPOSURE 1.5f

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
        .groves = 0.44f,
        .life = traits_of(square).life,
    };
    paint_ground(&site, colour);
    float light = square->elevation == WC_ELEVATION_HILLS ? 0.8f - 0.25f * square->relief : 1;
    for (int k = 0; k < 3; k++)
        colour[k] *= light;
}

static void paint_site(const struct site *site, float colour[3])
{
    if (site->above_water_m < 0) {
        paint_water(colour, ease(0, -90, site->above_water_m));
        return;
    }
    paint_ground(site, colour);
    float light = 0.25f + max_f32(0.75f * site->normal[1] - 0.8f * (site->normal[0] + site->normal[2]), 0);
    for (int k = 0; k < 3; k++)
        colour[k] *= light;
}

void atlas_paint(const struct land *land, const double corner[2], double pixel_m, uint32_t columns, uint32_t count,
                 uint8_t (*pixels)[3])
{
    double(*places)[2] = memory_new(count, sizeof *places);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t column = i % columns, row = i / columns;
        places[i][0] = corner[0] + (column + 0.5) * pixel_m;
        places[i][1] = corner[1] + (row + 0.5) * pixel_m;
    }
    struct site *sites = NULL;
    if (land->heightmap || pixel_m < land->settings->square_m / 40) {
        sites = memory_new(count, sizeof *sites);
        ground_sites(land, (const double(*)[2])places, count, sites);
    }
    for (uint32_t i = 0; i < count; i++) {
        float colour[3];
        if (sites) {
            paint_site(&sites[i], colour);
        } else {
            struct square square = square_at(land, (int32_t)floor_whole(square_place(land, 0, places[i][0])),
                                             (int32_t)floor_whole(square_place(land, 1, places[i][1])));
            paint_square(&square, colour);
        }
        for (int k = 0; k < 3; k++)
            pixels[i][k] = srgb_byte(EXPOSURE * colour[k]);
    }
    free(sites);
    free(places);
}
