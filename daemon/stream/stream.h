/* stream: turns views into wanted cells, cells into work, and finished blocks into frames. It knows no source by name.
 *
 * It happens in a pass (pass.c), which runs when a view has moved or a block has changed:
 *
 *     select   the cells and LODs that each view would like, as claims      selector.c, claims.c
 *     grant    the claims that fit in the budget                            grant.c
 *     request  the granted blocks that are absent                           serve.c, scheduler.c
 *     compose  the granted blocks that are there into a frame               draft.c
 *     publish  it, unless the client's old frame is still better            swap.c, outbox.c
 *
 * backlog.c keeps one view from waiting for the others, delay.c says why one is late, and validate.c lists the
 * invariants.
 *
 * Only the loop's thread may call it. A stream owns its worlds' sources; callers close the views that they open. */
#ifndef STREAM_STREAM_H
#define STREAM_STREAM_H

#include "arena/arena.h"
#include "base/pool.h"
#include "private/protocol.h"
#include "private/view_page.h"
#include "stream/source.h"

struct stream;
struct stream_world;
struct view;

struct stream_options {
    uint64_t budget_bytes; /* at most arena_max_budget() */
    uint64_t reserve_bytes;
    uint64_t inputs_bytes;
    uint64_t idle_ms; /* 0 for never */
};

struct stream_status {
    uint64_t used_bytes; /* by blocks and frames */
    uint64_t held_bytes; /* the part that views want or frames hold */
    uint64_t resident_bytes;
    uint64_t blocks_built, blocks_evicted, block_hits, frames_published;
    bool is_loading; /* a view has yet to be served, or has blocks on their way */
};

/* The pool is for the stream alone. */
struct stream *stream_new(struct loop *loop, struct pool *pool, struct arena *arena,
                          const struct stream_options *options);
/* Gives the tasks that are `is_slow` a pool of their own, so that collision never queues behind one. */
void stream_use_slow_pool(struct stream *stream, struct pool *pool);
/* The same for the scenes of large frames, with a pool where no job waits for another. It may be shared. */
void stream_use_background_pool(struct stream *stream, struct pool *pool);
/* Close every view and world first. */
void stream_free(struct stream *stream);
void stream_configure(struct stream *stream, const struct stream_options *options);
struct stream_status stream_status(struct stream *stream);
/* Some view's page may have changed. */
void stream_wake(struct stream *stream);

/* ---- Worlds ---- */

/* All but the first two may be NULL. */
struct world_listener {
    /* Asked for every report, so it must be cheap. */
    uint64_t (*fetched_bytes)(struct world_listener *listener);
    /* A block cannot be built. A transient error is told once, and not at each retry. */
    void (*block_failed)(struct world_listener *listener, const char *why);
    /* The errors that were told are over: the transient ones have healed or are of blocks that nobody wants any more,
     * or a source has been replaced. */
    void (*healed)(struct world_listener *listener);
    /* A view is getting near a deferred member, or asks for an asset of it. Called from the loop, outside any pass, so
     * it may set the members. It is repeated for as long as the member stays deferred and views keep moving. */
    void (*member_wanted)(struct world_listener *listener, size_t index);
    /* The revision has risen, and no frame has carried the new number yet. It must not call the stream. */
    void (*revised)(struct world_listener *listener, uint64_t revision);
};

/* It has no source yet. Views that outlived an earlier world of this name move to it. */
struct stream_world *stream_world_open(struct stream *stream, const char *name, struct world_listener *listener);
/* Its views fail, and keep their last frames. */
void stream_world_close(struct stream_world *world);
uint64_t stream_world_revision(const struct stream_world *world);

/* Raises the revision to at least that, as when a world goes on from where it was before a restart. */
void stream_world_start_at(struct stream_world *world, uint64_t revision);

/* Has its views select again. With `new_revision`, each keeps its frame until all of the new one is about as good. */
void stream_world_touch(struct stream_world *world, bool new_revision);

/* Edits have brought it to at least that revision. Each view keeps its frame until the cells that they may have
 * changed, which meet `effect`, are as good again. That may be NULL. */
void stream_world_revise(struct stream_world *world, uint64_t revision, const struct box *effect);
/* The longest that any view has now been keeping its frame for edits. */
uint64_t stream_world_lag_ns(const struct stream_world *world);

/* Takes over the sources that are new, and lets go of those that are no longer listed. Losing a source, or moving one
 * to another index, raises the revision; gaining one does not. Takes time in step with `count`. */
void stream_world_set(struct stream_world *world, const struct member *members, size_t count);
/* The same for one member, in constant time. Its source is new, or the one that it had. */
void stream_world_set_member(struct stream_world *world, size_t index, const struct member *member);

/* Is told where a world's content changes, so that a reader can tell whether frames of several revisions agree.
 * list_remove() its link to end it. A world that closes reports a change everywhere, and takes its watches off. */
struct change_watch {
    /* `member` is the index of the source that was replaced, added or removed; SIZE_MAX for an edit. */
    void (*changed)(struct change_watch *watch, const struct box *where, size_t member);
    uint64_t pauses_edits_until_ns; /* by clock_now_ns() */
    struct list link;
};

void stream_world_watch(struct stream_world *world, struct change_watch *watch);
/* Whether some watch asks that no edit be committed now. */
bool stream_world_edits_paused(const struct stream_world *world);

/* For the caller to free. */
struct residents {
    VECTOR(wc_focus) foci;    /* of every view and spawn point */
    VECTOR(struct box) boxes; /* of cells that are in memory; one may come more than once */
};

struct residents stream_world_residents(struct stream_world *world);
/* Only the foci, and only of clients' views. */
struct residents stream_world_clients(struct stream_world *world);

/* A client's view that is not playable or not settled. Its pointers last until the loop turns. */
struct late_view {
    int process;
    const double *position; /* of its first focus, or NULL */
    const struct report *report;
};

/* Returns how many there are, which may be more than `capacity`. */
size_t stream_world_late_views(const struct stream_world *world, struct late_view *late, size_t capacity);

/* ---- Views ---- */

/* Views with one owner share one fair part of the memory, the workers and the loop's time. All zeroes will do for a
 * client's. */
struct owner {
    /* A view has a new report, and its page's `client_waits` was set. May be NULL. */
    void (*nudge)(struct owner *owner);
    uint32_t rank;       /* 0 for a client. Any other gets only what lower ranks leave */
    unsigned first_tier; /* added to the tiers of its work */
    int process;         /* a client's id, for status; 0 where that is not known */

    /* The stream's. */
    uint64_t charged_bytes;       /* in the round of granting that is under way */
    uint64_t stuck_bytes;         /* of the frames that it has not released, in that round */
    bool is_modest;               /* its essentials and those frames are so few that it may use all of the reserve */
    size_t entry_count;           /* of all its views' selections */
    const struct view *selecting; /* the one view whose selection may be unfinished */
    uint64_t turn, turn_effort;   /* what its views have cost in that turn of the loop */
};

/* `page` starts as zeroes, and lasts until the view is closed. Nothing in it is trusted. NULL for an unknown world. */
struct view *view_open(struct stream *stream, const struct open_view *request, struct owner *owner,
                       struct view_page *page);
/* For a view that is OPEN_RESUMED. `coverage` is copied, and need not be aligned. */
void view_set_stale_frame(struct view *view, struct stale_frame frame, const void *coverage);
/* Frees all its frames, held or not. */
void view_close(struct view *view);

#endif
