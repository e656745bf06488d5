/* town: generates a model with the traits of the worlds that artists export, to try `import` and streaming on.
 *
 * Every building is unique, hard-edged and cut by uv seams. Trees are cards on a trunk, and repeat. Districts have
 * their own photograph-like textures, and hand-sized props carry 2K maps. Blocks are 100 m wide, around the origin.
 *
 *     town.c      the meshes, and where they stand
 *     textures.h  the images
 *     glb.h       the file
 *
 * One thread calls it. */
#ifndef BAKE_TOWN_TOWN_H
#define BAKE_TOWN_TOWN_H

#include "bake/progress.h"
#include "base/error.h"

enum {
    TOWN_DEFAULT_SIDE = 4,
    TOWN_MAX_SIDE = 64,
};

/* Writes a GLB of `side` x `side` blocks. The same arguments give the same bytes. */
bool town_write(const char *path, int side, uint64_t seed, struct bake_progress *progress, struct error *error);

#endif
