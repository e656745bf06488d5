/* A spawn point: a standing view with no client behind it, and its bytes kept in the disk cache. */
#ifndef WORLD_SPAWN_H
#define WORLD_SPAWN_H

#include "world/world.h"

struct spawn_status {
    const struct config_spawn_point *config;
    uint32_t state; /* WC_SPAWN_* */
    uint32_t wanted, pending;
    bool is_on_disk;
    const char *error; /* why it is not ready, or NULL; lasts until the loop turns */
};

/* `whole` is the config that `point` is a part of, and ranks it. */
struct spawn *spawn_open(struct world *world, const struct config *whole, const struct config_spawn_point *point);
void spawn_close(struct spawn *spawn);
struct spawn_status spawn_status(const struct spawn *spawn);

#endif
