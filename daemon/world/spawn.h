/* What a world keeps ready with no client asking: its spawn points, each a standing view whose bytes also stay in the
 * disk cache, and all of its files under `keep: all`. They belong to the world, and to the loop's thread. */
#ifndef WORLD_SPAWN_H
#define WORLD_SPAWN_H

#include "world/world.h"

struct spawn_status {
    const struct config_spawn_point *config;
    const double *at; /* NULL until its marker has been found */
    uint32_t state;   /* WC_SPAWN_* */
    uint32_t wanted, pending;
    bool is_on_disk;
    wc_delay until_playable, until_settled; /* of one that is held in memory */
    const char *error;                      /* why it is not ready, or NULL; lasts until the loop turns */
};

/* `whole` is the config that the world's is a part of, and ranks its spawn points among all others. */
void spawns_open(struct world *world, const struct config *whole);
/* Before the world is closed or configured again. */
void spawns_close(struct world *world);

struct spawn_status spawn_status(const struct spawn *spawn);
/* world_status() as clients see it: the world is opening until it is known where its spawn points lie, and what stops
 * those or `keep: all` is an error of the world's. */
struct provider_status spawns_world_status(const struct world *world);

#endif
