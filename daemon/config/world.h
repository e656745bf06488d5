/* The `worlds` part of the config, for read.c. config.h says who owns what is read, and which threads may use it. */
#ifndef CONFIG_WORLD_H
#define CONFIG_WORLD_H

#include "config/config.h"
#include "settings/setting.h"

/* Fills `config->worlds`, once `config->cache` is read. `network` gives the proxy and CA file of last resort. */
void worlds_read(struct config *config, struct setting *worlds, struct setting *network);
void worlds_free(struct config *config);

#endif
