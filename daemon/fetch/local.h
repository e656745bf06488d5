/* Files on this machine. A version holds its file open, so it outlives being replaced by a rename. One that is written
 * over in place is noticed after every read, and serves no more.
 *
 * A new size or mtime means new bytes. A new ctime alone may come from chmod, chown or a link, but also from a writer
 * that has put the old mtime back, and only the bytes can tell. So a version remembers a hash of each block that it has
 * served, and stays the same version if they all still hold: then nothing is mixed, whatever happened to the rest.
 *
 * Jobs hold what they work on. Only the loop's thread may call it. */
#ifndef FETCH_LOCAL_H
#define FETCH_LOCAL_H

#include "fetch/origin.h"

struct origin *local_open(struct fetcher *fetcher, const struct origin_options *options);
void local_check(struct origin *origin);
bool local_may_read(const struct fetcher *fetcher);
/* Starts to read what is most urgent in its queue. */
void local_read(struct version *version);
/* Ends the reads that wait to be tried again. */
void local_cancel_retries(struct fetcher *fetcher);

#endif
