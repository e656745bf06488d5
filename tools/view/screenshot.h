/* One picture, with no display. */
#ifndef VIEW_SCREENSHOT_H
#define VIEW_SCREENSHOT_H

#include "start.h"

/* Returns an exit code. */
int screenshot_run(wc_client *client, const struct options *options, const struct start *start);

#endif
