/* The settings by which terrain, scatter and kinds of object name a file, and a mesh in it. config.h says who owns what
 * is read, and which threads may use it. */
#ifndef CONFIG_LAND_FILE_H
#define CONFIG_LAND_FILE_H

#include "land/settings.h"
#include "settings/setting.h"

/* Adds a URL or path to the list, unless it is there, and returns its index; or NO_FILE. */
int config_land_file(location_list *files, struct setting *setting);
/* A mesh of a file. Digits alone are an ordinal, and {material: NAME} is for a name that looks like one. */
struct replacement config_read_replacement(struct setting *setting);

#endif
