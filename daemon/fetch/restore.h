/* Fetches again what the disk cache has lost of a version. Whoever read those bytes has made use of them and will not
 * ask again, so without this a world that plays well could not be opened offline. The fetcher owns the reads. Only the
 * loop's thread may call it. */
#ifndef FETCH_RESTORE_H
#define FETCH_RESTORE_H

#include "fetch/context.h"

/* A step of the fetcher's turn. */
void restores_start(struct fetcher *fetcher);
void restores_cancel(struct fetcher *fetcher);

#endif
