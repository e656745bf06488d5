/* One picture, with no display. See common.h for memory and threads. */
#ifndef VIEW_SCREENSHOT_H
#define VIEW_SCREENSHOT_H

#include "start.h"

/* Returns an exit code. */
int screenshot_run(wc_client *client, const struct options *options, const struct start *start);

#endif
