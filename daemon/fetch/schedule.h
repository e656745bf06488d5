/* When requests go out. Each host has a window of bytes in flight, just enough to keep the link full. A request counts
 * only against those that are as urgent or less, so urgent work goes out at once, and shares the link with at most one
 * window of other work. The fetcher owns the requests. Only the loop's thread may call it. */
#ifndef FETCH_SCHEDULE_H
#define FETCH_SCHEDULE_H

#include "fetch/context.h"

/* A step of the fetcher's turn: starts the checks and reads that may go now. */
void schedule_requests(struct fetcher *fetcher);

#endif
