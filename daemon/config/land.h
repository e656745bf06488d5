/* A world's `terrain:` and `scatter:`. */
#ifndef CONFIG_LAND_H
#define CONFIG_LAND_H

#include "land/settings.h"
#include "settings/setting.h"

/* Asks the map `world` for both keys. NULL when it has no terrain; otherwise for land_settings_release(), also after
 * an error. */
struct land_settings *config_read_land(struct setting *world);

#endif
