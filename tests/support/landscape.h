/* A land for a test, from the text of a world's config. */
#ifndef SUPPORT_LANDSCAPE_H
#define SUPPORT_LANDSCAPE_H

#include "support/unit.h"

#include "config/config.h"
#include "land/terrain.h"

#define assert_near(value, expected, tolerance)                                                            \
    do {                                                                                                   \
        double value_ = (value), expected_ = (expected), tolerance_ = (tolerance);                         \
        if (!(fabs(value_ - expected_) <= tolerance_))                                                     \
            fail_msg("%s is %.9g, which is not within %g of %.9g", #value, value_, tolerance_, expected_); \
    } while (0)

struct landscape {
    struct config *config;
    struct terrain *terrain;
    struct library *library; /* the terrain's */
    struct land land;
};

/* `world` is what stands between the braces of a world. It names no file but a heightmap, which is not read. */
struct landscape landscape_open(const char *world);
void landscape_close(struct landscape *landscape);

float height_at(const struct land *land, int64_t x, int64_t z);
struct surface surface_at(const struct land *land, double x, double z);
struct site site_at(const struct land *land, double x, double z);

/* The centre of the first square, in a seeded order, that has an elevation class and a biome. -1 stands for any. */
void find_square(const struct land *land, int elevation, int biome, double centre[2]);

/* A chunk with its ground's mesh. */
struct meshed {
    struct chunk *chunk;
    void *storage;
    size_t bytes;
    struct mesh_arrays mesh;
    struct ground_range ranges[TEXTURES_IN_SET];
    float bounds[6];
};

struct chunk_place chunk_over(double x, double z, unsigned level);
struct meshed meshed_new(const struct landscape *landscape, struct chunk_place place);
void meshed_free(struct meshed *meshed);

#endif
