/* The window, and its loop. See common.h for memory and threads. */
#ifndef VIEW_WINDOW_H
#define VIEW_WINDOW_H

#include "start.h"

/* Until the user quits. Returns an exit code. */
int window_run(wc_client *client, const struct options *options, const struct start *start);

#endif
