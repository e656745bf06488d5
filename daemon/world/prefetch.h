/* Brings a place, or all of a world, into the disk cache: a prefetch of each of its files, which follows them from
 * version to version. The caller owns it, and only the loop's thread may call it. */
#ifndef WORLD_PREFETCH_H
#define WORLD_PREFETCH_H

#include "providers/file/prefetch.h"
#include "world/world.h"

struct world_prefetch;

/* Free it before the world is closed or configured again. */
struct world_prefetch *world_prefetch_new(struct world *world, const struct prefetch_options *options);
/* Takes NULL. */
void world_prefetch_free(struct world_prefetch *prefetch);
struct prefetch_status world_prefetch_status(const struct world_prefetch *prefetch);

/* Starts all of a world's prefetches again, as after the disk cache has been cleared. */
void world_prefetch_restart_all(struct world *world);

#endif
