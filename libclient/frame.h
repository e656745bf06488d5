/* What the library keeps behind a public frame. It does not change while the frame is held, so any thread may read it
 * then. Its view owns it. */
#ifndef LIBCLIENT_FRAME_H
#define LIBCLIENT_FRAME_H

#include <stdatomic.h>
#include <stdbool.h>

#include "worldcache.h"

struct frame;
struct volume;

typedef wc_answer ray_query(const struct frame *frame, const double from[3], const double direction[3], double max_m,
                            uint32_t kinds, wc_hit *hit);

/* The queries' code for one instruction set. Each needs a frame that has a scene. */
struct traversal {
    ray_query *cast_nearest, *cast_any;
    void (*search)(const struct frame *frame, struct volume *volume);
};

/* The best that this processor has, or the scalar one under WORLDCACHE_SIMD=scalar. It is slow: ask once. */
struct traversal traversal_choose(void);

struct frame {
    wc_frame shown;             /* first, so that the public pointer is the struct's */
    const unsigned char *arena; /* what a wc_ref counts from */
    wc_ref scene;               /* the top of its collision, or 0 when none of the world's is known */
    wc_list obstacle_index;     /* uint32_t: see private/land.h */
    struct traversal traversal; /* its client's, where it has a scene */
    struct lease *lease;        /* its hold on the daemon's frame; NULL for an empty frame */
    bool has_new_files; /* a file has got a new version or has joined, within the view's last few hundred takes */
    atomic_bool held;
};

static inline const struct frame *frame_of(const wc_frame *shown)
{
    return (const struct frame *)shown;
}

#endif
