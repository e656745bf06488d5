/* The parts that every world uses. Whoever fills it in owns them, and keeps them until the last world is gone. Only the
 * loop's thread may use them. */
#ifndef PROVIDERS_CONTEXT_H
#define PROVIDERS_CONTEXT_H

#include "providers/inputs.h"
#include "stream/stream.h"

struct context {
    struct loop *loop;
    struct pool *pool;       /* builds blocks */
    struct pool *background; /* for all other slow work, such as saves; no job waits for another */
    char *state_dir;
    struct fetcher *fetcher;
    struct stream *stream;
    struct input_cache inputs;
};

#endif
