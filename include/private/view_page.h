/* The memory that one view shares with the daemon, and the frames that it leads to.
 *
 * The client can write all of the page, so the daemon trusts none of it: it copies, checks the copy, and keeps its own
 * record of the frames that it has handed over. Atomics are sequentially consistent unless they say otherwise. The
 * daemon owns the page, and touches it on its loop. A client does on its own thread, but may set `released` on any. */
#ifndef PRIVATE_VIEW_PAGE_H
#define PRIVATE_VIEW_PAGE_H

#include <stdatomic.h>
#include <stdbool.h>

#include "worldcache.h"

enum {
    /* Those that a client may hold, its newest, the one in the mailbox, the next, and room for late releases. */
    FRAME_SLOTS = 16,
};

/* What a view asks for, apart from its foci. */
struct interest {
    uint32_t move_count; /* frames and reports repeat the one that they answer */
    uint32_t focus_count;
    wc_view_options options;
};

/* The start of a wc_progress. */
struct progress {
    uint32_t state, holes, missing_collision, pending, wanted;
    float whole_reach_m;
    uint64_t view_bytes, used_bytes, budget_bytes, fetched_bytes, revision;
};

_Static_assert(sizeof(struct progress) == offsetof(wc_progress, until_playable), "the delays follow it");

/* What a frame that is kept lacks of what is within reach now. */
struct gaps {
    uint32_t holes, missing_collision;
    float whole_reach_m;
};

/* It grows only at its end, so that a library and a daemon of different releases agree on the rest. */
struct report {
    uint32_t move_count;
    uint32_t unreachable;   /* WC_STATE_* flags that are not worth waiting for, */
    wc_result result;       /* and why */
    uint32_t wants_release; /* it could have more if the client moved on to the newest frame */
    struct progress progress;
    char message[WC_MESSAGE_BYTES]; /* that cause; or what the view is waiting for; or empty */
    wc_delay until_playable, until_settled;
    struct gaps outrun;         /* of the client's frame, where that is still the best there is; else zeroes */
    uint32_t fails_only_images; /* WC_STATE_FAILED is for nothing else */
};

struct view_page {
    /* A frame's ref, which is on a page boundary, plus its slot; 0 when empty. The client takes it by exchange, and
     * the daemon replaces it by compare-and-swap, so exactly one of them comes to own it. */
    _Atomic uint64_t mailbox;
    /* A bit for each slot. The client sets it after its last read of that frame; the daemon clears them by exchange. */
    _Atomic uint32_t released;
    /* The daemon sets it before it reads `interest`. A client that then moves clears it and writes the eventfd. */
    _Atomic uint32_t daemon_sleeps;
    /* The client sets it before it reads `report`. A daemon that then reports clears it and sends a NUDGE. */
    _Atomic uint32_t client_waits;
    /* Each is odd while its writer is at work. A reader keeps its copy only if it saw one even value on both sides. */
    _Atomic uint32_t interest_sequence, report_sequence;
    /* The report's `outrun` has gaps. It saves a take from reading the report. */
    _Atomic uint32_t is_outrun;

    _Alignas(1024) struct report report;
    _Alignas(1024) struct interest interest;
    _Alignas(1024) wc_focus foci[WC_MAX_FOCI];
};

static inline void sequence_begin_write(_Atomic uint32_t *sequence)
{
    atomic_fetch_or(sequence, 1);
}

static inline void sequence_end_write(_Atomic uint32_t *sequence)
{
    atomic_fetch_add(sequence, 1);
}

/* Whether what was copied since loading `before` is whole. A write that changes nothing keeps the copy's loads ahead of
 * it, as a fence would, and ThreadSanitizer understands it. */
static inline bool sequence_held(_Atomic uint32_t *sequence, uint32_t before)
{
    return before % 2 == 0 && atomic_fetch_add(sequence, 0) == before;
}

static inline bool number_within(double value, double low, double high)
{
    return value >= low && value <= high;
}

static inline bool focus_is_valid(const wc_focus *focus)
{
    for (int k = 0; k < 3; k++)
        if (!number_within(focus->position[k], -1e9, 1e9) || !number_within(focus->velocity[k], -1e6, 1e6))
            return false;
    return number_within(focus->reach_m, 0, 1e9);
}

static inline wc_view_options view_default_options(void)
{
    return (wc_view_options){
        .wants = WC_WANT_DRAWING | WC_WANT_IMAGES | WC_WANT_COLLISION,
        .attributes = UINT32_MAX,
        .height_px = 1080,
        .fov_y_rad = 1.04719755f, /* 60 degrees */
        .tolerance_px = 1.5f,
        .collision_m = 150,
        .lookahead_s = 2,
    };
}

/* What wc_view_gpu_defaults(), `format: gpu` and `--format gpu` all name. */
static inline wc_view_options view_gpu_options(void)
{
    wc_view_options options = view_default_options();
    options.flags = WC_VIEW_IMAGES_BY_SCREEN;
    options.geometry_format = WC_GEOMETRY_COMPACT;
    options.image_format = WC_IMAGES_BLOCK_COMPRESSED;
    return options;
}

/* What is wrong with the options, or NULL. Unknown bits in masks are not: a newer peer may have set them. */
static inline const char *view_options_error(const wc_view_options *options)
{
    if (options->detail > WC_DETAIL_FINEST)
        return "detail is not a WC_DETAIL_ value";
    if (options->delivery > WC_DELIVERY_PLACEMENTS)
        return "delivery is not a WC_DELIVERY_ value";
    if (options->geometry_format > WC_GEOMETRY_COMPACT)
        return "geometry_format is not a WC_GEOMETRY_ value";
    if (options->image_format > WC_IMAGES_BLOCK_COMPRESSED)
        return "image_format is not a WC_IMAGES_ value";
    if (!number_within(options->height_px, 1, 1e6))
        return "height_px must be from 1 to 1e6";
    if (!number_within(options->fov_y_rad, 1e-4, 3.14))
        return "fov_y_rad must be from 0.0001 to 3.14";
    if (!number_within(options->tolerance_px, 1e-3, 1e6))
        return "tolerance_px must be from 0.001 to 1e6";
    if (!number_within(options->finest_m, 0, 1e9) || !number_within(options->collision_m, 0, 1e9))
        return "finest_m and collision_m must be from 0 to 1e9";
    if (!number_within(options->lookahead_s, 0, 600))
        return "lookahead_s must be from 0 to 600";
    return NULL;
}

/* As status spells it. */
static inline const char *delay_cause_name(uint32_t cause)
{
    static const char *const names[] = {[WC_CAUSE_LINK] = "link",
                                        [WC_CAUSE_DISK] = "disk",
                                        [WC_CAUSE_WORKERS] = "workers",
                                        [WC_CAUSE_MEMORY] = "memory"};
    return cause >= WC_CAUSE_LINK && cause <= WC_CAUSE_MEMORY ? names[cause] : NULL;
}

/* A view that draws wants collision only this near, however far it sees. */
static inline double view_collision_limit_m(const wc_view_options *options)
{
    return options->wants & WC_WANT_DRAWING ? options->collision_m : 1e9;
}

enum frame_list {
    FRAME_DRAWS,
    FRAME_CELLS,
    FRAME_IMAGES,
    FRAME_OCCLUDERS,
    FRAME_LIGHTS,
    FRAME_SHAPES,
    FRAME_CHUNKS,
    FRAME_CAME,
    FRAME_WENT,
    FRAME_GROWN,
    FRAME_OBSTACLE_MAPS,
    FRAME_OBSTACLE_INDEX,  /* see private/land.h */
    FRAME_COVERAGE,        /* struct coverage, one for each focus */
    FRAME_LIST_SLOTS = 24, /* the rest are empty */
};

struct list_record {
    wc_ref items;
    uint32_t count, stride;
};

enum {
    FRAME_HAS_NO_FOCUS = 1 << 30
};

/* The start of a frame's block in the arena. */
struct frame_record {
    uint32_t flags; /* WC_FRAME_RESET and FRAME_HAS_NO_FOCUS */
    uint32_t move_count;
    uint32_t state, holes, missing_collision;
    float whole_reach_m;
    uint64_t revision;
    wc_ref scene;
    struct list_record lists[FRAME_LIST_SLOTS];
    uint64_t files_hash; /* of the sources that take no edits: it changes when a file joins or gets a new version */
};

#endif
