/* The tiles of the edition in service, as meshing wants them: an octree and a palette. It follows the editions by
 * what differs between them, so an edit costs the same in a world of any size. */
#ifndef PROVIDERS_TILES_MIRROR_H
#define PROVIDERS_TILES_MIRROR_H

#include "save/edition.h"
#include "tiles/octree.h"
#include "tiles/style.h"

/* Tasks hold one while the mirror moves on. */
struct held_palette {
    struct palette palette;
    uint64_t hash;
    unsigned holds;
};

struct tiles_mirror {
    struct tile_style *style;
    struct index *chunks, *composites; /* the layers that it has caught up with */
    struct octree tree;
    struct held_palette *palette;
    struct map loaded; /* every composite that a palette has had from the save, by its record's hash */
};

void mirror_init(struct tiles_mirror *mirror, struct tile_style *style);
void mirror_follow(struct tiles_mirror *mirror, const struct edition *edition);
void mirror_free(struct tiles_mirror *mirror);

/* Takes NULL. */
void palette_release(struct held_palette *palette);

#endif
