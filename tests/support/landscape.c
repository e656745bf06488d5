#include "support/landscape.h"
#include "config/read.h"

struct landscape landscape_open(const char *world)
{
    struct error error;
    char *text = text_format("worlds: {w: {%s}}", world);
    struct landscape landscape = {.config = config_parse("/srv/worldcache.yaml", text, strlen(text), &error)};
    free(text);
    struct land_settings *settings = landscape.config ? landscape.config->worlds.items[0].land : NULL;
    if (settings)
        settings->heightmap.file = NO_FILE;
    if (!settings || !(landscape.terrain = terrain_new(settings, NULL, &error))) {
        fail_msg("%s", error.text);
        abort();
    }
    landscape.library = landscape.terrain->library;
    landscape.land = landscape.terrain->land;
    return landscape;
}

void landscape_close(struct landscape *landscape)
{
    terrain_release(landscape->terrain);
    config_free(landscape->config);
}

float height_at(const struct land *land, int64_t x, int64_t z)
{
    float height;
    ground_heights(land, (const int32_t[][2]){{(int32_t)x, (int32_t)z}}, 1, &height);
    return height;
}

struct surface surface_at(const struct land *land, double x, double z)
{
    struct surface surface;
    ground_surfaces(land, (const double[][2]){{x, z}}, 1, &surface);
    return surface;
}

struct site site_at(const struct land *land, double x, double z)
{
    struct site site;
    ground_sites(land, (const double[][2]){{x, z}}, 1, &site);
    return site;
}

void find_square(const struct land *land, int elevation, int biome, double centre[2])
{
    centre[0] = centre[1] = 0;
    for (uint64_t seed = 0; seed < 100000;) {
        int32_t i = (int32_t)random_below(&seed, land->settings->squares[0]);
        int32_t j = (int32_t)random_below(&seed, land->settings->squares[1]);
        struct square square = square_at(land, i, j);
        if ((elevation < 0 ? square.elevation != WC_ELEVATION_SEA : square.elevation == elevation) &&
            (biome < 0 || square.biome == biome)) {
            struct rect rect = square_rect(land, i, j);
            centre[0] = (rect.min[0] + rect.max[0]) / 2;
            centre[1] = (rect.min[1] + rect.max[1]) / 2;
            return;
        }
    }
    fail_msg("the map has no square of elevation %d and biome %d", elevation, biome);
}

struct chunk_place chunk_over(double x, double z, unsigned level)
{
    return (struct chunk_place){(int32_t)floor(x / (64 << level)), (int32_t)floor(z / (64 << level)), level};
}

struct meshed meshed_new(const struct landscape *landscape, struct chunk_place place)
{
    struct meshed meshed = {.chunk = chunk_survey(&landscape->land, landscape->library, place)};
    meshed.bytes = mesh_block_bytes(meshed.chunk->vertex_count, meshed.chunk->index_count, GROUND_ATTRIBUTES);
    meshed.storage = memory_new(1, meshed.bytes);
    meshed.mesh =
        mesh_block_start(meshed.storage, meshed.chunk->vertex_count, meshed.chunk->index_count, GROUND_ATTRIBUTES);
    chunk_ground_mesh(meshed.chunk, &landscape->land, landscape->library, &meshed.mesh, meshed.ranges, meshed.bounds);
    return meshed;
}

void meshed_free(struct meshed *meshed)
{
    chunk_free(meshed->chunk);
    free(meshed->storage);
}
