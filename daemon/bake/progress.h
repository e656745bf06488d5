/* Tells a person on standard error how long work is going: as a line that rewrites itself on a terminal, and else as
 * a line every few seconds. Quick work shows nothing. One thread at a time. */
#ifndef BAKE_PROGRESS_H
#define BAKE_PROGRESS_H

#include "base/base.h"

struct progress {
    uint64_t next_ns;
    bool quiet, on_terminal, line_is_open;
};

struct progress progress_start(bool quiet);
/* `total` is 0 where it is not known. */
void progress_show(struct progress *progress, const char *stage, uint64_t done, uint64_t total);
/* Clears the line, ahead of other output. */
void progress_clear(struct progress *progress);

#endif
