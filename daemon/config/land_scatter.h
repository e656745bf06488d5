/* A world's `scatter:`. config.h says who owns what is read, and which threads may use it. */
#ifndef CONFIG_LAND_SCATTER_H
#define CONFIG_LAND_SCATTER_H

#include "land/settings.h"
#include "settings/setting.h"

void config_read_scatter(struct land_settings *settings, struct setting *scatter);

#endif
