/* All the worlds of the config. world.h says who owns them, and which thread may call them. */
#ifndef WORLD_WORLDS_H
#define WORLD_WORLDS_H

#include "world/world.h"

struct worlds {
    struct context context;
    VECTOR(struct world *) list; /* in the config's order */
};

/* Opens, changes and closes worlds to match. The config lasts until the next call; NULL closes them all. */
void worlds_configure(struct worlds *worlds, const struct config *config);

/* NULL, with the names that there are in `error`, for one that there is not. */
struct world *worlds_find(const struct worlds *worlds, const char *name, struct error *error);
/* False where the config would move the ground under a world's saved edits. */
bool worlds_allow(const struct worlds *worlds, const struct config *config, struct error *error);

#endif
