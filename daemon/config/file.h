/* One file of a world and how to fetch it, for world.c. Its settings come in layers: `network`, the world, the file.
 * config.h says who owns what is read, and which threads may use it. */
#ifndef CONFIG_FILE_H
#define CONFIG_FILE_H

#include "config/config.h"
#include "settings/setting.h"

/* Lays `proxy` and `ca_file` from `map` over what `file` has. */
void config_file_read_route(struct config_file *file, struct setting *map);
/* The same, with `at` and `headers`. */
void config_file_read_options(struct config_file *file, struct setting *map);

/* All but the URL. */
struct config_file config_file_copy_options(const struct config_file *file);
void config_file_free(struct config_file *file);

#endif
