/* The parts that every world uses. Whoever fills it in owns them, and keeps them until the last world is gone. */
#ifndef PROVIDERS_CONTEXT_H
#define PROVIDERS_CONTEXT_H

#include "providers/inputs.h"
#include "stream/stream.h"

struct context {
    struct loop *loop;
    struct pool *pool;
    struct pool *chores; /* for slow work that builds no block; no job waits for another */
    struct pool *saves;  /* for what edits wait for */
    struct pool *copies; /* for reading whole saves; it has one worker */
    char *state_dir;
    struct fetcher *fetcher;
    struct stream *stream;
    struct input_cache inputs;
};

#endif
