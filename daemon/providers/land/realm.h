/* One version of a world's land, ready to build from: its settings, what its files hold, and its library. Its sources
 * share it. It is made on a worker; after that only the loop's thread holds, releases or measures it, and any thread
 * may read the rest. */
#ifndef PROVIDERS_LAND_REALM_H
#define PROVIDERS_LAND_REALM_H

#include "base/box.h"
#include "land/obstacles.h"

enum {
    REALM_REMEMBERED_ROOTS = 4096
};

struct realm {
    struct land land;
    struct library *library;
    struct overhang overhang;
    /* Hashes of all that the ground, the drawn chunks, the solids and each pack depend on. */
    wc_id ground_id, chunks_id, solids_id, objects_id, pack_ids[LAND_MAX_PACKS];

    wc_id heightmap_id; /* of that file alone */

    struct land_settings *settings;
    struct heightmap heightmap;
    void *heightmap_bytes;
    float lowest_m, highest_m;
    struct {
        bool known;
        int32_t i, j;
        float highest_m;
    } roots[REALM_REMEMBERED_ROOTS];
    unsigned holds;
};

/* Takes `settings`, and the bytes of `files`, which are as in the settings and come from malloc(). It is held once. */
struct realm *realm_new(struct land_settings *settings, struct land_file *files, struct error *error);
/* Returns `realm`. */
struct realm *realm_hold(struct realm *realm);
/* Takes NULL. */
void realm_release(struct realm *realm);

/* A box that holds the ground of a square, which is a chunk's or a power of two times as wide, and what overhangs it.
 * It always takes in a height of 0, and whatever is under the ground. */
struct box realm_column(struct realm *realm, const struct rect *square, struct overhang overhang);

#endif
