/* Reading a world's tiles, for `tiles list`, `map` and `export`. One thread. */
#ifndef CTL_TILES_H
#define CTL_TILES_H

#include "ctl/ctl.h"
#include "tiles/chunk.h"

/* Calls `visit` with each chunk whose tiles' bounds overlap `box`, in the world that is the command's first operand.
 * `tiles` is an array of all of `chunk`, and lasts for the call. */
bool tiles_each_chunk(struct ctl *ctl, const struct tile_box *box,
                      void (*visit)(uint64_t number, const struct tile_box *chunk, const wc_tile *tiles, void *context),
                      void *context);

#endif
