/* The structs that the parts of a pass share. */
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
    struct frame_draft draft;
    struct list worlds;
    VECTOR(struct view *) views; /* by rank */

    struct timer move_timer, pass_timer, idle_timer, trim_timer, forget_timer;
    uint64_t now_ns; /* of the pass */
    uint64_t pass_ended_ns, pass_took_ns;
    bool is_in_pass;
    uint64_t pass_paused_ns; /* for early answers */
    uint64_t answered_early_ns;
    uint64_t starved_since_ns;
    uint64_t poll_ns;       /* until the next look at releases, which come with no system call */
    bool awaits_release;    /* something in this pass does */
    bool stuck_frames_cost; /* claims were denied for the sake of frames that clients have not released */
    uint64_t frames_published;
    uint64_t built_at_tick;
};

struct stream_world {
    struct stream *stream;
    struct list link;
    char *name;
    struct world_listener *listener; /* NULL once closed */
    VECTOR(struct member) members;   /* it owns the failures' text */
    uint64_t revision;
    bool is_reserved, owes_revision;
    uint64_t epoch;   /* rises with the revision, but for edits */
    uint64_t edition; /* rises with any change that views must select again for */
    size_t view_count;
    struct list watches;
    struct map wanted_members; /* the indices + 1 of deferred members that the listener has yet to hear of */
    struct timer wanted_timer;
};

struct view {
    struct stream_world *world;
    struct owner *owner;
    struct open_view request;
    struct view_page *page;

    /* The checked copy of its page. */
    uint32_t interest_sequence;
    struct interest interest;
    VECTOR(wc_focus) foci;
    wc_result result; /* of that, or of the asset that it names */
    struct error error;

    struct selection selection, spare;
    bool has_moved; /* it was selected again, and not served since */
    uint64_t selected_edition, selected_revision, selected_epoch;
    uint64_t next_selection_ns; /* a view that is slow to select may not hog the loop */

    /* From granting. */
    bool is_granted; /* its claims have their verdicts */
    bool has_all;    /* none is denied */
    size_t cursor;
    bool has_misfit;
    uint64_t verdicts; /* a hash of them */
    bool is_too_large, essentials_too_large;
    const struct claim *probe; /* a denied group whose true cost is worth learning */

    /* From serving. */
    bool is_stale; /* its frame and report are, or may be */
    uint64_t served_pass;
    bool is_withheld;
    uint64_t playable_since_ns; /* while withheld */
    uint64_t published_epoch;
    uint64_t edited_since_ns; /* of the first edit that its frame lacks, or 0 */
    struct box edited;        /* takes in the effect of all of those */
    uint64_t measured_signature;
    struct outbox outbox;
    struct report report;
};

/* Asks for a pass, at most `delay_ns` from now. */
void stream_pass_within(struct stream *stream, uint64_t delay_ns);

/* Copies the view's page, and selects again if that or its world has changed, or if `forced`. */
void view_select(struct view *view, bool forced);

/* Gives every claim of every view its verdict, and marks the blocks that are wanted. */
void grant(struct stream *stream);
/* Grants all of one view's claims if their blocks are whole. They are marked as wanted only by the next grant(). */
bool grant_resident(struct view *view);
/* After either, finds out whether it is too large, and whether its verdicts have changed. */
void view_note_verdicts(struct view *view);

/* What one view's claims are waiting for. */
struct prospects {
    uint32_t wanted, pending, pending_now, pending_nearby;
    uint32_t gave_up; /* WC_STATE_GAVE_UP_* */
    bool lacks_required;
    const struct block *failed, *failed_essential;
};

struct prospects view_request(struct view *view);
/* Publishes a frame if there is a new one to be had, and then a report. */
void view_serve(struct view *view, const struct prospects *prospects);

/* Serves the moves that need no pass: between passes, or between the steps of one. False if others are waiting. */
bool answer_early(struct stream *stream);

/* Has the listener told, soon, that a deferred member is wanted. */
void stream_world_want_member(struct stream_world *world, uint32_t index);
/* Frees a world that is closed and has no view. */
void stream_world_tidy(struct stream_world *world);

#endif
