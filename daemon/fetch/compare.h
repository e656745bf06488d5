/* For a file that has no hashes and no validator worth the name, only its bytes can show a change. So a check that
 * finds its size and head the same goes on to fetch bytes that the disk cache has, spread over the file, and compares
 * them. A difference disproves the version, and the next probe takes the file for a new one.
 *
 * The remote origin owns its comparison. Only the loop's thread may call it. */
#ifndef FETCH_COMPARE_H
#define FETCH_COMPARE_H

#include "fetch/origin.h"

/* A probe has found `version`, and is about to end the check. If a comparison is due, that answers those who asked. */
void comparison_start_if_due(struct origin *origin, struct version *version);
/* Harmless where there is none. */
void comparison_cancel(struct origin *origin);
/* A step of the fetcher's turn. */
void comparisons_continue(struct fetcher *fetcher);

#endif
