/* Between land.c and land_scatter.c. */
#ifndef CONFIG_LAND_SCATTER_H
#define CONFIG_LAND_SCATTER_H

#include "config/land.h"

void config_read_scatter(struct land_settings *settings, struct setting *scatter);

/* Adds a URL or path to the settings' files, and returns its index; or NO_FILE. */
int config_land_file(struct land_settings *settings, struct setting *setting);

#endif
