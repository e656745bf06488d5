/* Brings what a place needs of one file, or all of it, into the disk cache, without building anything. It goes on
 * by itself after a transient error. The caller owns it, and only the loop's thread may call it. */
#ifndef PROVIDERS_FILE_PREFETCH_H
#define PROVIDERS_FILE_PREFETCH_H

#include "config/config.h"
#include "providers/file/file.h"

struct prefetch;

struct prefetch_options {
    bool is_whole; /* otherwise the next three say how much */
    double at[3], radius_m;
    enum config_need need;
    bool keeps; /* it is not evicted afterwards */
    unsigned tier;
};

struct prefetch_status {
    bool is_done;
    uint64_t done_bytes, total_bytes; /* the total grows as assemblies name their pieces */
    const char *error;                /* why it has stopped, or NULL */
    bool is_stalled;                  /* it goes on when the origin is back */
};

/* The file is open, and outlives it. */
struct prefetch *prefetch_new(struct loop *loop, const struct drft_file *file, const struct prefetch_options *options);
struct prefetch_status prefetch_status(const struct prefetch *prefetch);
/* These two take NULL. */
void prefetch_resume(struct prefetch *prefetch);
void prefetch_free(struct prefetch *prefetch);

#endif
