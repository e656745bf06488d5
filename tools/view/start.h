/* Where the camera starts, when the command line does not say all of it. See common.h for memory and threads. */
#ifndef VIEW_START_H
#define VIEW_START_H

#include <worldcache.h>

#include "options.h"

struct start {
    struct camera camera;
    struct settings settings; /* these two suit the world's size */
    double fly_m_per_s;
    double deadline_s; /* when --timeout runs out */
};

/* Checks that the world is there, and waits for it to open if need be. Returns an exit code. */
int start_find(wc_client *client, const struct options *options, struct start *start);

/* What is left of --timeout. */
int32_t start_timeout_ms(const struct start *start);

/* Complains, and gives the exit code for a result. */
int give_up(wc_result result, const wc_error *error);

#endif
