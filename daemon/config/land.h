/* A world's `terrain:` and `scatter:`. config.h says who owns what is read, and which threads may use it. */
#ifndef CONFIG_LAND_H
#define CONFIG_LAND_H

#include "land/settings.h"
#include "settings/setting.h"

/* Asks the map `world` for both keys. NULL when it has no terrain; otherwise for land_settings_release(), also after
 * an error. */
struct land_settings *config_read_land(struct setting *world);

#endif
