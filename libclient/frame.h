/* What the library keeps behind a public frame. It does not change while the frame is held. */
#ifndef LIBCLIENT_FRAME_H
#define LIBCLIENT_FRAME_H

#include <stdatomic.h>

#include "worldcache.h"

struct frame;
struct search;

/* Shows a query's search the elements near its path, and then the missing space. The frame has a scene. */
typedef void traversal(struct search *search, const struct frame *frame);

/* The best that this processor has, or the scalar one under WORLDCACHE_SIMD=scalar. It is slow: ask once. */
traversal *traversal_choose(void);

struct frame {
    wc_frame shown;             /* first, so that the public pointer is the struct's */
    const unsigned char *arena; /* what a wc_ref counts from */
    wc_ref scene;               /* the top of its collision, or 0 when none of the world's is known */
    traversal *traverse;        /* its client's */
    wc_list obstacle_index;     /* uint32_t: see private/land.h */
    struct lease *lease;        /* its hold on the daemon's frame; NULL for an empty frame */
    atomic_bool held;
};

static inline const struct frame *frame_of(const wc_frame *shown)
{
    return (const struct frame *)shown;
}

#endif
