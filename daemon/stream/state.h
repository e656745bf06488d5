/* The structs and steps that the parts of a pass share. Nothing outside stream/ and its tests includes it. The stream
 * owns its worlds and all that they point to, but for owners and pages. The loop's thread only. */
#ifndef STREAM_STATE_H
#define STREAM_STATE_H

#include "stream/ledger.h"
#include "stream/outbox.h"
#include "stream/scheduler.h"
#include "stream/stream.h"

struct stream {
    struct loop *loop;
    struct stream_options options;
    struct blocks blocks;
    struct scheduler scheduler;
    struct ledger ledger;
    struct limits common;  /* for all but the essentials of modest clients */
    struct limits granted; /* what the blocks that are wanted will take, at most */
    struct deliveries deliveries;
    struct frame_draft draft;
    struct list worlds;
    VECTOR(struct view *) views; /* by rank */
    struct list backlog;         /* views that have work left over from a pass: see backlog.c */

    struct timer move_timer, pass_timer, backlog_timer, idle_timer, evict_timer, trim_timer, forget_timer, tidy_timer;
    uint64_t next_backlog_ns;
    uint64_t turn;   /* counts the turns of the loop in which views were worked on */
    bool is_untidy;  /* a large view has left records and long lists behind */
    uint64_t now_ns; /* of the pass */
    uint64_t pass_ended_ns, pass_took_ns;
    uint64_t full_pass_ended_ns, full_pass_took_ns;
    bool is_in_pass;
    bool is_pass_partial;    /* or was: it leaves the heavy views out */
    uint64_t pass_paused_ns; /* for early answers */
    uint64_t answered_early_ns;
    uint64_t starved_since_ns;
    uint64_t poll_ns;       /* until the next look at releases, which come with no system call */
    bool awaits_release;    /* something in this pass does */
    bool stuck_frames_cost; /* claims were denied for the sake of frames that clients have not released */
    uint64_t frames_published;
    uint64_t held_bytes, next_held_ns; /* for stream_status(), where that is slow to work out */
    uint64_t built_at_tick;
    bool was_busy; /* blocks were built between the last two idle ticks */
};

struct stream_world {
    struct stream *stream;
    struct list link;
    char *name;
    struct world_listener *listener; /* NULL once closed */
    VECTOR(struct member) members;   /* it owns the errors' text */
    uint64_t revision;
    uint64_t epoch;              /* rises with the revision, but for edits */
    uint64_t generation;         /* rises with any change that views must select again for */
    uint64_t granted_generation; /* as it was in the last full pass */
    size_t view_count;
    struct rate link_rate, disk_rate;
    struct list watches;
    enum block_error told_error; /* the worst that the listener has heard of, since the last epoch or healing */
    struct map wanted_members;   /* the indices + 1 of deferred members that the listener has yet to hear of */
    struct timer wanted_timer;
};

/* What one view's claims are waiting for. */
struct prospects {
    uint32_t wanted, pending, pending_now, pending_nearby;
    uint32_t restless; /* of `pending` */
    uint32_t gave_up;  /* WC_STATE_GAVE_UP_* */
    bool lacks_required, is_retrying;
    bool fails_beyond_images;
    const struct block *failed, *failed_essential; /* as in struct outlook, of required claims */
};

/* The members that a view needs and that cannot serve it yet. */
struct absences {
    uint32_t in_layer[LAYER_COUNT];
    uint32_t opening; /* in the layer that has most */
    float nearest_m;
    const char *error; /* of one that cannot open */
};

/* How a view stood at its last estimate. */
struct delay_sample {
    uint64_t at_ns, heard_ns; /* the second is when it last got a byte over the link, or needed none */
    uint64_t fetched_bytes;
    struct reads left;
    uint32_t move_count;
};

typedef VECTOR(wc_focus) focus_list;

struct view {
    struct stream_world *world;
    struct owner *owner;
    struct open_view request;
    struct view_page *page;
    struct list backlog_link;

    /* What it is served by, and the checked copy of its page that that was made from. */
    struct selection selection;
    struct interest interest;
    focus_list foci;
    wc_result result; /* of checking that, or of finding the asset that it names */
    struct error error;
    uint64_t selected_generation, selected_epoch, selected_ns;
    bool has_moved; /* it was selected again, and not served since */

    /* What will replace those. */
    struct selector *selector;
    struct selection next_selection;
    struct interest next_interest;
    focus_list next_foci;
    uint32_t interest_sequence;
    uint64_t started_generation, started_epoch, started_revision;
    unsigned restarts;          /* selections that a change of the world has wasted, since it was last served */
    bool has_new_interest;      /* that no selection has been started for */
    uint64_t moved_ns;          /* when a move that has not been served was first seen; or 0 */
    uint64_t next_selection_ns; /* a view that is slow to select may not hog the loop */

    /* From granting. */
    bool is_granted;     /* its claims have their verdicts */
    bool has_all;        /* none is denied */
    bool regains_detail; /* it lacked memory, has got that back, and is still loading */
    size_t cursor;
    bool has_misfit;
    uint64_t verdicts; /* a hash of them */
    bool is_too_large, essentials_too_large;
    VECTOR(const struct claim *) probes; /* denied claims whose true cost is worth learning */

    /* From serving. */
    bool is_stale; /* its frame and report are, or may be */
    uint64_t served_pass;
    struct prospects prospects;
    bool awaits_serving;    /* in the backlog, with those */
    uint64_t next_serve_ns; /* for a large view that has not moved */
    uint64_t published_epoch;
    uint64_t edited_since_ns; /* of the first edit that its frame lacks, or 0 */
    struct box edited;        /* takes in the effect of all of those */
    uint64_t measured_signature;
    struct outbox outbox;
    struct report report;
    struct delay_sample delay_sample;
    uint64_t next_estimate_ns;

    /* Holding its next frame back: see swap.c. */
    bool is_withheld;
    uint64_t withheld_since_ns, playable_since_ns, outrun_since_ns;
    VECTOR(struct coverage) coverage; /* of the frame that the client has meanwhile */
    uint32_t covered_move_count;
};

/* Whether its selection is of the world as that is now. */
static inline bool view_is_current(const struct view *view)
{
    return view->selected_generation == view->world->generation;
}

/* In a world that changes faster than the backlog gets through a view, it would never have a frame. So then it is
 * selected and served in one pass, however long that takes. */
static inline bool view_is_overdue(const struct view *view)
{
    return view->restarts > 4;
}

/* Whether it is one of those that make a pass long. An owner's cells count together, in one view or in many. */
static inline bool view_is_heavy(const struct view *view)
{
    return view->owner->entry_count > LARGE_ENTRIES && view->selection.entries.count > LIGHT_ENTRIES;
}

/* ---- pass.c ---- */

/* Asks for a pass, at most `delay_ns` from now. */
void stream_pass_within(struct stream *stream, uint64_t delay_ns);
/* Has what a large view has left behind given back, soon. */
void stream_tidy_later(struct stream *stream);

/* ---- view.c ---- */

/* Copies the view's page, and selects again if that or its world has changed. What it cannot finish goes to the
 * backlog. */
void view_select(struct view *view);
/* The next step of that, for a view that has been taken from the backlog. */
void view_select_more(struct view *view);

/* Blocks may have been built since it was selected, and their draws may use more images. A grant has to follow. */
void view_select_images(struct view *view);

/* ---- grant.c ---- */

/* Gives every claim of every view its verdict, and marks the blocks that are wanted. */
void grant(struct stream *stream);
/* For a partial pass: grants all the claims of the views that are not heavy, and the needs of `kept`, on top of what is
 * wanted already. False if it takes a grant() to decide them. */
bool grant_more(struct stream *stream, const block_queue *kept);
/* Grants all of one view's claims if their blocks are whole. They are marked as wanted only by the next grant(). */
bool grant_resident(struct view *view);
/* After any of those, finds out whether it is too large, and whether its verdicts have changed. */
void view_note_verdicts(struct view *view);

/* ---- serve.c ---- */

/* Asks for the granted blocks that are absent, and sets its prospects. */
void view_request(struct view *view);
/* Of those, only the blocks whose cost it wants to learn. */
void view_request_probes(struct view *view);
/* Publishes a frame if there is a new one to be had, and then a report. */
void view_serve(struct view *view);
/* For struct deliveries. */
void view_delivery_ended(struct outbox *outbox, bool is_handed_over);

/* ---- delay.c ---- */

/* Fills in the delays of a report that is otherwise finished, and that has yet to replace the view's. */
void view_explain_delay(struct view *view, struct report *report, bool lacks_frame_room);

/* ---- swap.c ---- */

/* Whether the client is better off with the frame that it has than with the draft, for now. Once the player has
 * outrun that frame, it sets the report's `outrun`. */
bool view_should_withhold(struct view *view, const struct frame_draft *draft, const struct absences *absences,
                          struct report *report);
/* Says in the draft what its frame will cover. */
void view_measure_coverage(const struct view *view, struct frame_draft *draft, const struct progress *progress);

/* ---- backlog.c ---- */

enum {
    /* What one owner's views may cost in a turn of the loop: about 2 ms. */
    TURN_EFFORT = LARGE_ENTRIES * (EFFORT_PER_ENTRY + 6)
};

/* What the view's owner has spent in this turn, to be added to. */
uint64_t *view_turn_effort(const struct view *view);
void backlog_add(struct view *view);
void backlog_step(struct timer *timer);
/* Leaves the loop to other clients for a while, after a step that took that long. */
void backlog_rest(struct stream *stream, uint64_t took_ns);
/* Serves it now, or from the backlog if that would take long. */
void view_serve_or_defer(struct view *view);
/* Serves the moves that need no pass: between passes, or between the steps of one. False if others are waiting. */
bool answer_early(struct stream *stream);

/* ---- world.c ---- */

/* Has the listener told, soon, that a deferred member is wanted. */
void stream_world_want_member(struct stream_world *world, uint32_t index);
/* Tells the listener of the block's error, if that is news. */
void stream_world_note_error(struct stream_world *world, const struct block *block);
/* After a pass, tells the listeners of the worlds whose transient errors are over. */
void stream_note_healing(struct stream *stream);
/* Frees a world that is closed and has no view. */
void stream_world_tidy(struct stream_world *world);

/* ---- validate.c ---- */

/* Asserts the invariants of the arena, the blocks, the frames and the scheduler. Only at the end of a pass. */
void stream_validate(struct stream *stream);

#endif
