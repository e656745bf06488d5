/* A prefetch over all of a world's files, which follows them from version to version. */
#ifndef WORLD_PREFETCH_H
#define WORLD_PREFETCH_H

#include "world/world.h"

struct stocking;

/* Free it before the world is closed or configured again. */
struct stocking *stocking_new(struct world *world, const struct prefetch_options *options);
/* Takes NULL. */
void stocking_free(struct stocking *stocking);
struct prefetch_status stocking_status(const struct stocking *stocking);

/* The world's files have changed. */
void stockings_follow(struct world *world);
/* The disk cache has been cleared. */
void stockings_restart(struct world *world);

#endif
