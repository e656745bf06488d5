/* Taking and releasing frames: a few atomics, and a copy of one fixed header. */
#include "view.h"

enum {
    /* A game may take many frames for each step of a walker, who has to be lifted out of what a new file has brought.
     */
    NEW_FILES_TAKES = 256
};

void lease_drop(struct lease *lease)
{
    if (lease && atomic_fetch_sub(&lease->references, 1) == 1)
        atomic_fetch_or(&lease->link->page->released, 1u << (lease - lease->link->leases));
}

/* Makes the frame in the mailbox, if there is one, the view's newest. */
static bool take_mail(wc_view *view)
{
    struct link *link = view->live;
    uint64_t mail = link && atomic_load(&link->page->mailbox) ? atomic_exchange(&link->page->mailbox, 0) : 0;
    if (!mail)
        return false;
    uint64_t slot = mail % FRAME_SLOTS;
    struct lease *lease = &link->leases[slot];
    lease->record = (const void *)(link->mapping->bytes + (mail - slot));
    atomic_store(&lease->references, 1);
    if (view->newest && lease->record->files_hash != view->files_hash)
        view->new_files_takes = NEW_FILES_TAKES;
    view->files_hash = lease->record->files_hash;
    lease_drop(view->newest);
    view->newest = lease;
    return true;
}

static wc_list list_of(const struct lease *lease, enum frame_list which)
{
    const struct list_record *list = &lease->record->lists[which];
    return (wc_list){lease->link->mapping->bytes + list->items, list->count, list->stride};
}

static void claim_nothing(wc_frame *shown)
{
    shown->state &= WC_STATE_FAILED;
    shown->holes = shown->missing_collision = 1;
    shown->whole_reach_m = 0;
}

/* The daemon may leave a frame with a view that has moved on, where the next would have a hole underfoot. */
static void declare_gaps(wc_frame *shown, wc_view *view)
{
    if (!shown->moves_behind || !view->live || !atomic_load(&view->live->page->is_outrun))
        return;
    view_read_report(view);
    const struct gaps *gaps = &view->report.outrun;
    if (!gaps->holes && !gaps->missing_collision)
        return;
    shown->state &= ~(uint32_t)(WC_STATE_PLAYABLE | WC_STATE_SETTLED | WC_STATE_COMPLETE);
    shown->holes = gaps->holes;
    shown->missing_collision = gaps->missing_collision;
    shown->whole_reach_m = gaps->whole_reach_m;
}

static void show(struct frame *frame, wc_view *view, bool is_new)
{
    struct lease *lease = view->newest;
    const struct frame_record *record = lease->record;
    atomic_fetch_add(&lease->references, 1);
    frame->lease = lease;
    frame->arena = lease->link->mapping->bytes;
    frame->scene = record->scene;
    frame->obstacle_index = list_of(lease, FRAME_OBSTACLE_INDEX);
    frame->traversal = view->client->traversal;
    frame->shown = (wc_frame){
        .flags = (is_new ? WC_FRAME_NEW | (record->flags & WC_FRAME_RESET) : 0) |
                 (lease->link == view->live ? 0 : WC_FRAME_STALE),
        .state = record->state,
        .holes = record->holes,
        .missing_collision = record->missing_collision,
        .whole_reach_m = record->whole_reach_m,
        .moves_behind = view->interest.move_count - record->move_count,
        .revision = record->revision,
        .draws = list_of(lease, FRAME_DRAWS),
        .cells = list_of(lease, FRAME_CELLS),
        .images = list_of(lease, FRAME_IMAGES),
        .occluders = list_of(lease, FRAME_OCCLUDERS),
        .lights = list_of(lease, FRAME_LIGHTS),
        .shapes = list_of(lease, FRAME_SHAPES),
        .chunks = list_of(lease, FRAME_CHUNKS),
        .obstacle_maps = list_of(lease, FRAME_OBSTACLE_MAPS),
    };
    declare_gaps(&frame->shown, view);
    /* It lacks nothing only because nothing had been asked for. */
    if (record->flags & FRAME_HAS_NO_FOCUS && view->interest.focus_count)
        claim_nothing(&frame->shown);
    if (view->skipped) {
        frame->shown.flags |= WC_FRAME_RESET;
    } else if (is_new) {
        frame->shown.came = list_of(lease, FRAME_CAME);
        frame->shown.went = list_of(lease, FRAME_WENT);
        frame->shown.grown = list_of(lease, FRAME_GROWN);
    }
}

static void show_nothing(struct frame *frame, const wc_view *view)
{
    frame->lease = NULL;
    frame->arena = NULL;
    frame->scene = 0;
    frame->obstacle_index = (wc_list){0};
    frame->shown = (wc_frame){
        .state = view->open_result == WC_OK ? 0 : WC_STATE_FAILED,
        .moves_behind = view->interest.move_count,
    };
    claim_nothing(&frame->shown);
}

void view_skip_to_newest(wc_view *view)
{
    view->skipped |= take_mail(view);
}

wc_result wc_view_take(wc_view *view, const wc_frame **taken)
{
    if (taken)
        *taken = NULL;
    if (!view || !taken)
        return WC_ERROR_INVALID;
    for (struct frame *frame = view->frames; frame < view->frames + WC_MAX_HELD_FRAMES; frame++) {
        if (atomic_load(&frame->held))
            continue;
        bool is_new = take_mail(view) || view->skipped;
        if (view->newest)
            show(frame, view, is_new);
        else
            show_nothing(frame, view);
        view->skipped = false;
        frame->has_new_files = view->new_files_takes > 0;
        view->new_files_takes -= frame->has_new_files && !frame->shown.missing_collision;
        atomic_store(&frame->held, true);
        *taken = &frame->shown;
        return WC_OK;
    }
    return WC_ERROR_LIMIT;
}

void wc_frame_release(const wc_frame *shown)
{
    struct frame *frame = (struct frame *)frame_of(shown);
    if (!frame || !atomic_load(&frame->held))
        return;
    lease_drop(frame->lease);
    /* Last, since the client's thread may then reuse the frame, or free the link and the view. */
    atomic_store(&frame->held, false);
}
