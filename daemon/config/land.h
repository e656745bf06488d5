/* A world's `terrain:` and `scatter:`. */
#ifndef CONFIG_LAND_H
#define CONFIG_LAND_H

#include "land/settings.h"
#include "settings/setting.h"

/* Asks the map `world` for both keys. NULL when it has no terrain; otherwise for land_settings_free(), also after a
 * fault. */
struct land_settings *config_read_land(struct setting *world);
/* A mesh of a file. Digits alone are an ordinal, and {material: NAME} is for a name that looks like one. */
struct replacement config_read_replacement(struct setting *setting);

#endif
