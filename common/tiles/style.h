/* What a world's config says of tiles. It never changes once it is sealed, and any thread may then hold and read it. */
#ifndef TILES_STYLE_H
#define TILES_STYLE_H

#include <stdatomic.h>

#include "base/vector.h"
#include "tiles/palette.h"

struct named_composite {
    char *name;
    uint16_t shape;
    struct composite *composite;
};

struct tile_style {
    atomic_uint references;
    uint64_t hash; /* of all of it */
    uint32_t vertex_limit;
    wc_tile_material materials[TILE_MATERIALS];
    VECTOR(struct named_composite) composites;
};

/* With the defaults, and held once. */
struct tile_style *tile_style_new(void);
void tile_style_seal(struct tile_style *style);
/* Both take NULL. */
struct tile_style *tile_style_hold(struct tile_style *style);
void tile_style_release(struct tile_style *style);

const struct named_composite *tile_style_composite(const struct tile_style *style, uint32_t shape);

enum {
    TILE_MATERIAL_NAME_BYTES = 16
};

/* As a draw has it, with its name. */
wc_material tile_material_drawn(const wc_tile_material *material, unsigned number, char name[TILE_MATERIAL_NAME_BYTES]);

#endif
