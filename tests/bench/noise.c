/* Vector noise beside the scalar fallback, and what one chunk costs to make. One core, by its processor time. */
#include <stdio.h>
#include <time.h>

#include "land/terrain.h"

enum {
    PLACES = 4096,
    ROUNDS = 7,
    CHUNKS = 16,
};

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Of the fastest round, for one octave at one place. */
static double noise_ns(const struct noise *noise, enum simd simd)
{
    static uint32_t x[PLACES], z[PLACES];
    static float values[PLACES];
    for (uint32_t i = 0; i < PLACES; i++) {
        x[i] = i % CHUNK_QUADS * NOISE_STEPS;
        z[i] = i / CHUNK_QUADS * NOISE_STEPS;
    }
    double best_s = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start_s = cpu_seconds();
        for (int repeat = 0; repeat < 100; repeat++)
            noise_fill(noise, simd, x, z, PLACES, values);
        best_s = fmin(best_s, (cpu_seconds() - start_s) / 100);
    }
    return best_s * 1e9 / PLACES / noise->count;
}

/* Drawn chunks of a level, or for -1 obstacle maps, along a line from the lowlands into the mountains. */
static double chunk_ms(const struct land *land, const struct library *library, int level)
{
    uint32_t most_vertices = CHUNK_VERTICES + CHUNK_SIDES * CHUNK_POINTS;
    void *storage = memory_new(1, mesh_block_bytes(most_vertices, 6 * most_vertices, GROUND_ATTRIBUTES));
    double start_s = cpu_seconds();
    for (int32_t n = 0; n < CHUNKS; n++) {
        if (level < 0) {
            obstacles_free(obstacles_survey(land, library, -1, -8 * n));
            continue;
        }
        struct chunk *chunk = chunk_survey(land, library, (struct chunk_place){-1, -(8 * n >> level), (unsigned)level});
        struct mesh_arrays mesh = mesh_block_start(storage, chunk->vertex_count, chunk->index_count, GROUND_ATTRIBUTES);
        chunk_ground_mesh(chunk, land, library, &mesh, (struct ground_range[TEXTURES_IN_SET]){{0}}, (float[6]){0});
        chunk_free(chunk);
    }
    free(storage);
    return (cpu_seconds() - start_s) * 1e3 / CHUNKS;
}

int main(void)
{
    struct error error;
    struct land_settings *settings = land_settings_new();
    struct terrain *terrain = terrain_new(settings, NULL, &error);
    struct library *library = terrain->library;
    struct land land = terrain->land;
    const struct noise *noises[] = {&land.ground.rolling, &land.ground.peaks};
    for (size_t n = 0; n < COUNT_OF(noises); n++) {
        double scalar_ns = noise_ns(noises[n], SIMD_SCALAR), vector_ns = noise_ns(noises[n], land.simd);
        printf("%s noise, an octave at a place: scalar %.2f ns, %s %.2f ns: %.1f times (target 4: %s)\n",
               n ? "ridged" : "rolling", scalar_ns, simd_name(land.simd), vector_ns, scalar_ns / vector_ns,
               scalar_ns >= 4 * vector_ns ? "met" : "MISSED");
    }
    printf("a chunk: %.2f ms at level 0, %.2f ms at level 3, %.2f ms for its obstacle map alone\n",
           chunk_ms(&land, library, 0), chunk_ms(&land, library, 3), chunk_ms(&land, library, -1));
    terrain_release(terrain);
    land_settings_release(settings);
    return 0;
}
