/* A world's `editable:`, and the keys that go with it. */
#ifndef CONFIG_EDITING_H
#define CONFIG_EDITING_H

#include "config/config.h"
#include "settings/setting.h"

/* Call it once the world has its files and land. A world that has a save always gets land settings, for its kinds. */
void config_read_editing(struct config_world *world, struct setting *map);

#endif
