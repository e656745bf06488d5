/* A world's `tiles:`. config.h says who owns what is read, and which threads may use it. */
#ifndef CONFIG_TILES_H
#define CONFIG_TILES_H

#include "settings/setting.h"
#include "tiles/style.h"

/* Sealed, and held once. `map` may be NULL. */
struct tile_style *config_read_tiles(struct setting *map);

#endif
