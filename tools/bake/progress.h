/* Tells a person on standard error how long work is going: as a line that rewrites itself on a terminal, and else as
 * a line every few seconds. Quick work shows nothing. A thread of its own does the showing, so the line goes on
 * through a long call into a library. One other thread makes these calls. */
#ifndef BAKE_PROGRESS_H
#define BAKE_PROGRESS_H

#include "base/base.h"

struct bake_progress;

/* A quiet one shows only warnings. */
struct bake_progress *progress_start(bool quiet);
/* Clears the line, and frees it. */
void progress_stop(struct bake_progress *progress);

/* `stage` must outlive it, as a literal does. `total` is 0 where it is not known. */
void progress_show(struct bake_progress *progress, const char *stage, uint64_t done, uint64_t total);
/* Prints one line, with control characters escaped, unless it has printed the same before. */
void progress_warn(struct bake_progress *progress, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
