/* Reads the daemon's config file. The caller owns the result. It looks at the environment and the group database, and
 * may block. Any thread. */
#ifndef CONFIG_READ_H
#define CONFIG_READ_H

#include "config/config.h"

/* NULL, with the file, line and cause in `error`, unless all of it is good. */
struct config *config_read(const char *path, struct error *error);
/* The same from memory. `path` is for messages, and for where relative paths start. */
struct config *config_parse(const char *path, const void *bytes, size_t length, struct error *error);
/* Takes NULL. */
void config_free(struct config *config);

#endif
