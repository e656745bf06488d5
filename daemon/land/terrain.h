/* One version of a world's terrain and scatter, ready to build from: its settings, what its files hold, and its models.
 * It is immutable and reference counted, so any thread may read, hold and release one. */
#ifndef LAND_TERRAIN_H
#define LAND_TERRAIN_H

#include "land/obstacles.h"

struct terrain {
    atomic_uint references;
    struct land land; /* without edits */
    struct land_settings *settings;
    struct library *library;
    struct overhang overhang; /* of its solids */
    float lowest_m, highest_m;

    /* Hashes of all that the ground, the drawn chunks, the solids and each pack depend on. */
    wc_id ground_id, chunks_id, solids_id, pack_ids[LAND_MAX_PACKS];
    wc_id heightmap_id; /* of that file alone */
    uint64_t hash;      /* of all of it */

    struct heightmap heightmap;
    void *heightmap_bytes;
};

/* Held once. It holds the settings, and `files` are as those list them. It takes over the height map's bytes, and
 * leaves NULL in their place. It fails only for a file that the shape of the ground or of shelters depends on: any
 * other leaves an absence in its library. */
struct terrain *terrain_new(struct land_settings *settings, struct land_file *files, struct error *error);
/* Both take NULL. */
struct terrain *terrain_hold(struct terrain *terrain);
void terrain_release(struct terrain *terrain);

#endif
