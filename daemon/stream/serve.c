/* Serving one view after granting: asking for its blocks, deciding whether to publish, and saying how it stands. */
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "stream/priority.h"
#include "stream/state.h"

/* How long work may wait for memory before stand-ins make way for it. */
#define STAND_IN_TIMEOUT_NS (100 * NS_PER_MS)
/* How long the stand-ins of edited cells leave the workers to the cells themselves. */
#define PUT_OFF_NS (50 * NS_PER_MS)

enum {
    /* A large view asks for this many blocks of each tier at a time, the most valuable first, to keep the queue short.
     */
    LARGE_VIEW_REQUESTS = 1024
};

static bool is_image(const struct view *view, const struct claim *claim)
{
    return view->selection.entries.items[claim->entry].layer == LAYER_IMAGES && !view->request.asset_kind;
}

static uint32_t gave_up_flag(const struct view *view, const struct claim *claim)
{
    if (is_image(view, claim))
        return WC_STATE_GAVE_UP_IMAGES;
    return claim->is_detail ? WC_STATE_GAVE_UP_DETAIL : WC_STATE_GAVE_UP_REACH;
}

/* Whether its cell divides, so that it would only stand in for the children. */
static bool is_stand_in(const struct view *view, const struct claim *claim)
{
    const struct entry *entries = view->selection.entries.items, *entry = &entries[claim->entry];
    return entry->divides && view->selection.claims.items[entries[entry->first_child].first_claim].verdict == GRANTED;
}

/* Far away, such a one is of use only once the view has moved off. Within reach, its children are required. */
static bool is_spare(const struct view *view, const struct claim *claim)
{
    return priority_tier(claim->priority) == TIER_FAR_DETAIL && view->selection.entries.items[claim->entry].is_within &&
           is_stand_in(view, claim);
}

/* The cells that a frame is waiting for after an edit go ahead of the coarser ones that would only stand in for them.
 */
static uint32_t priority_now(const struct view *view, const struct claim *claim)
{
    if (is_spare(view, claim))
        return priority_of(TIER_AHEAD, view->selection.entries.items[claim->entry].distance_m);
    if (!view->edited_since_ns || !claim->block->table->source->takes_edits)
        return claim->priority;
    const struct entry *entry = &view->selection.entries.items[claim->entry];
    uint32_t sooner = priority_of(TIER_UNDERFOOT, entry->distance_m);
    bool is_awaited = claim->required && !entry->divides && box_meets(&entry->cell.box, &view->edited);
    return is_awaited && sooner < claim->priority ? sooner : claim->priority;
}

/* Those coarser ones do not take up the workers at all, unless the frame is long in coming. */
static bool is_put_off(const struct view *view, const struct claim *claim)
{
    return view->edited_since_ns && claim->block->table->source->takes_edits &&
           view->world->stream->now_ns <= view->edited_since_ns + PUT_OFF_NS && is_stand_in(view, claim);
}

/* Edits wait for the cells that a frame shows, so those do come. Nothing waits for a view that has no frames. */
static bool is_restless(const struct view *view, const struct claim *claim)
{
    const struct entry *entry = &view->selection.entries.items[claim->entry];
    return view->selection.has_restless && entry_is_restless(entry) &&
           (view->request.flags & OPEN_FRAMELESS || !claim->required || claim->level > entry->level ||
            is_stand_in(view, claim));
}

static void note_outlook(struct view *view, const struct claim *claim, unsigned tier, struct outlook outlook)
{
    struct prospects *prospects = &view->prospects;
    prospects->pending += outlook.pending;
    prospects->pending_now += outlook.pending && tier != TIER_AHEAD;
    prospects->pending_nearby += outlook.pending && tier <= TIER_IMAGES;
    prospects->is_retrying |= outlook.failed && outlook.failed->backoff.retries;
    bool is_overlooked = !outlook.failed && is_restless(view, claim);
    prospects->restless += outlook.pending && is_overlooked;
    if (!claim->required || is_overlooked || is_spare(view, claim))
        return;
    prospects->lacks_required = true;
    if (!outlook.failed)
        return;
    prospects->failed = block_worse(prospects->failed, outlook.failed);
    prospects->fails_beyond_images |= !is_image(view, claim);
    if (!claim->is_detail && !is_image(view, claim))
        prospects->failed_essential = block_worse(prospects->failed_essential, outlook.failed);
}

/* Returns whether work on it is on its way. */
static bool request_claim(struct view *view, const struct claim *claim, uint32_t priority)
{
    struct block_request request = {priority, view->owner, view->interest.options.flags & WC_VIEW_PROGRESSIVE,
                                    view->owner->is_modest, view_is_heavy(view)};
    /* An edit may have changed which block the cell is. */
    bool is_outdated = !view_is_current(view) && claim->block->table->source->takes_edits;
    struct outlook outlook = is_outdated || is_put_off(view, claim)
                                 ? (struct outlook){.pending = true}
                                 : scheduler_request(&view->world->stream->scheduler, claim->block, request);
    note_outlook(view, claim, priority_tier(claim->priority), outlook);
    return outlook.pending;
}

static bool is_lacking(const struct claim *claim)
{
    return claim->verdict == GRANTED && claim->block->presence != BLOCK_WHOLE;
}

static void request_first_claims(struct view *view)
{
    uint32_t requested[TIER_SPAWN] = {0};
    for (size_t place = 0; place < view->selection.order.count; place++) {
        const struct claim *group = selection_claim(&view->selection, place);
        place_prefetch(&view->selection, place);
        for (const struct claim *claim = group; claim < group + group->group_size; claim++) {
            if (!is_lacking(claim))
                continue;
            uint32_t priority = priority_now(view, claim);
            uint32_t *count = &requested[priority_tier(priority) % TIER_SPAWN];
            if (*count < LARGE_VIEW_REQUESTS)
                *count += request_claim(view, claim, priority);
            else
                note_outlook(view, claim, priority_tier(claim->priority), (struct outlook){.pending = true});
        }
    }
}

void view_request(struct view *view)
{
    const struct selection *selection = &view->selection;
    struct prospects *prospects = &view->prospects;
    *prospects = (struct prospects){.gave_up = (selection->halvings ? WC_STATE_GAVE_UP_REACH : 0) |
                                               (selection->detail_m < INFINITY ? WC_STATE_GAVE_UP_DETAIL : 0)};
    bool is_large = selection_is_large(selection);
    VECTOR_EACH (claim, &selection->claims) {
        prospects->wanted += claim->verdict == GRANTED;
        if (!is_large && is_lacking(claim))
            request_claim(view, claim, priority_now(view, claim));
        if (claim->verdict == GRANTED && claim->has_unclaimed_images && !is_lacking(claim)) {
            note_outlook(view, claim, priority_tier(claim->priority), (struct outlook){.pending = true});
            stream_pass_within(view->world->stream, 0);
        }
        if (claim->verdict == DENIED && claim->required)
            prospects->gave_up |= gave_up_flag(view, claim);
    }
    if (is_large)
        request_first_claims(view);
    VECTOR_EACH (probe, &view->probes) {
        prospects->wanted++;
        request_claim(view, *probe, priority_now(view, *probe));
    }
}

void view_request_probes(struct view *view)
{
    struct prospects counted = view->prospects;
    VECTOR_EACH (probe, &view->probes)
        request_claim(view, *probe, priority_now(view, *probe));
    view->prospects = counted;
}

static struct absences absences_of(const struct view *view)
{
    struct absences absences = {.nearest_m = INFINITY};
    uint32_t opening[LAYER_COUNT] = {0};
    VECTOR_EACH (absent, &view->selection.absent) {
        const char *error = view->world->members.items[absent->index].error;
        absences.in_layer[absent->layer]++;
        opening[absent->layer] += !error;
        absences.opening = (uint32_t)max_u64(absences.opening, opening[absent->layer]);
        absences.error = absences.error ? absences.error : error;
        absences.nearest_m = fminf(absences.nearest_m, absent->distance_m);
    }
    return absences;
}

static void explain(struct report *report, uint32_t unreachable, wc_result result, const char *message)
{
    if (!report->message[0] || (unreachable && !report->unreachable)) {
        report->result = result;
        snprintf(report->message, sizeof report->message, "%s", message);
    }
    report->unreachable |= unreachable;
}

static void explain_error(struct report *report, const struct block *failed, uint32_t unreachable)
{
    /* Its source may have called source_retry() since the pass. */
    if (!failed || !failed->why)
        return;
    if (!block_has_failed(failed)) {
        explain(report, 0, WC_OK, failed->why);
        return;
    }
    report->progress.state |= WC_STATE_FAILED;
    explain(report, failed->error < BLOCK_ERROR_PERMANENT ? 0 : unreachable,
            failed->error == BLOCK_ERROR_NOT_FOUND ? WC_ERROR_NOT_FOUND : WC_ERROR_FAILED, failed->why);
}

static void explain_size(struct report *report, const struct view *view)
{
    const struct stream *stream = view->world->stream;
    uint64_t most_bytes = view->interest.options.max_bytes;
    char sizes[2][TEXT_SIZE_BYTES];
    struct error error;
    if (view->selection.has_too_many_cells)
        error_set(&error, "it does not fit: there are too many cells within reach");
    else if (most_bytes && most_bytes < stream->options.budget_bytes)
        error_set(&error, "it does not fit in the view's max_bytes of %s", text_size(sizes[0], most_bytes));
    else
        error_set(&error,
                  "it does not fit in the memory budget of %s, of which %s is for detail: ask for less, or raise "
                  "cache.memory",
                  text_size(sizes[0], stream->options.budget_bytes),
                  text_size(sizes[1], stream->options.budget_bytes - stream->options.reserve_bytes));
    report->progress.state |= WC_STATE_TOO_LARGE;
    explain(report, WC_STATE_COMPLETE | (view->essentials_too_large ? WC_STATE_PLAYABLE : 0), WC_ERROR_TOO_LARGE,
            error.text);
}

static struct report assess(const struct view *view, const struct frame_draft *draft, const struct absences *absences)
{
    const struct prospects *prospects = &view->prospects;
    uint32_t wants = view->interest.options.wants;
    bool is_refused = view->result != WC_OK;
    bool unknown = view->selection.absent.count || is_refused;
    struct report report = {.move_count = view->interest.move_count};
    struct progress *progress = &report.progress;
    *progress = (struct progress){
        .state = WC_STATE_ANSWERED | prospects->gave_up,
        .holes = draft->holes + absences->in_layer[LAYER_DRAWING] + (is_refused && (wants & WC_WANT_DRAWING)),
        .missing_collision = draft->missing_collision + absences->in_layer[LAYER_COLLISION] +
                             (is_refused && (wants & WC_WANT_COLLISION)),
        .pending = prospects->pending - prospects->restless + absences->opening,
        .wanted = prospects->wanted + absences->opening,
        .whole_reach_m = is_refused ? 0 : fminf(draft->whole_reach_m, absences->nearest_m),
    };
    bool is_playable = !progress->holes && !progress->missing_collision && !view->selection.halvings;
    bool is_complete = is_playable && !unknown && !prospects->lacks_required && !prospects->gave_up;
    progress->state |= (is_playable ? WC_STATE_PLAYABLE : 0) | (progress->pending ? 0 : WC_STATE_SETTLED) |
                       (is_complete ? WC_STATE_COMPLETE : 0);

    if (view->result != WC_OK || absences->error) {
        progress->state |= WC_STATE_FAILED;
        explain(&report, WC_STATE_PLAYABLE | WC_STATE_COMPLETE, view->result ? view->result : WC_ERROR_FAILED,
                view->result ? view->error.text : absences->error);
    }
    explain_error(&report, prospects->failed_essential, WC_STATE_PLAYABLE | WC_STATE_COMPLETE);
    explain_error(&report, prospects->failed, WC_STATE_COMPLETE);
    report.fails_only_images = progress->state & WC_STATE_FAILED && !unknown && !prospects->fails_beyond_images;
    if (view->is_too_large)
        explain_size(&report, view);
    if (absences->opening)
        explain(&report, 0, WC_OK, "the world is still opening");
    if (prospects->gave_up && !progress->pending)
        explain(&report, 0, WC_OK, "other views, or frames that have not been released, hold the memory");
    report.wants_release = prospects->gave_up && view->world->stream->stuck_frames_cost;
    return report;
}

static uint64_t files_hash(const struct stream_world *world)
{
    uint64_t hash = 0;
    VECTOR_EACH (member, &world->members)
        if (member->source && !member->source->takes_edits)
            hash = hash_number(hash, member->source->identity);
    return hash;
}

static bool publish(struct view *view, struct frame_draft *draft, const struct report *report)
{
    struct stream *stream = view->world->stream;
    struct frame_record head = {
        .flags = view->foci.count ? 0 : FRAME_HAS_NO_FOCUS,
        .move_count = report->move_count,
        .state = report->progress.state,
        .holes = report->progress.holes,
        .missing_collision = report->progress.missing_collision,
        .whole_reach_m = report->progress.whole_reach_m,
        .revision = view->world->revision,
        .files_hash = files_hash(view->world),
    };
    bool has_scene =
        (view->interest.options.wants & WC_WANT_COLLISION) && !view->request.asset_kind && view->result == WC_OK;
    const struct published *before = view->outbox.latest;
    view_measure_coverage(view, draft, &report->progress);
    if (!outbox_publish(&view->outbox, draft, head, has_scene))
        return false;
    stream->frames_published += view->outbox.latest != before;
    draft_commit(draft, &view->selection);
    if (view->edited_since_ns)
        stream_pass_within(stream, NS_PER_MS);
    view->withheld_since_ns = view->playable_since_ns = view->outrun_since_ns = view->edited_since_ns = 0;
    view->coverage.count = 0;
    VECTOR_EACH (coverage, &draft->coverage)
        VECTOR_PUSH(&view->coverage, *coverage);
    view->covered_move_count = report->move_count;
    view->published_epoch = view->world->epoch;
    return true;
}

static uint64_t view_bytes(struct view *view, const struct frame_draft *draft, bool is_published)
{
    struct stream *stream = view->world->stream;
    if (view->measured_signature == draft->signature)
        return view->report.progress.view_bytes;
    view->measured_signature = draft->signature;
    if (is_published)
        return view->outbox.used_bytes;
    ledger_start(&stream->ledger, &stream->blocks, COST_KNOWN);
    VECTOR_EACH (shown, &draft->shown)
        ledger_charge(&stream->ledger, shown->block, false);
    return stream->ledger.all_bytes;
}

static void send_report(struct view *view)
{
    struct view_page *page = view->page;
    const struct report *report = &view->report;
    sequence_begin_write(&page->report_sequence);
    page->report = *report;
    sequence_end_write(&page->report_sequence);
    atomic_store(&page->is_outrun, report->outrun.holes || report->outrun.missing_collision);
    if (atomic_exchange(&page->client_waits, 0) && view->owner->nudge)
        view->owner->nudge(view->owner);
}

void view_delivery_ended(struct outbox *outbox, bool is_handed_over)
{
    struct view *view = CONTAINER_OF(outbox, struct view, outbox);
    view->report.progress.view_bytes = outbox->used_bytes;
    if (is_handed_over)
        send_report(view);
    view->is_stale |= !is_handed_over;
    if (view->is_stale)
        stream_pass_within(view->world->stream, less_or_zero(view->next_serve_ns, clock_now_ns()));
}

void view_serve(struct view *view)
{
    assert(view->is_granted && view_is_current(view));
    if (view->outbox.delivery)
        return;
    const struct prospects *prospects = &view->prospects;
    struct stream_world *world = view->world;
    struct stream *stream = world->stream;
    struct frame_draft *draft = &stream->draft;
    bool is_starved = stream->starved_since_ns && stream->now_ns - stream->starved_since_ns > STAND_IN_TIMEOUT_NS;
    bool has_frames = !(view->request.flags & OPEN_FRAMELESS);
    draft_compose(draft, &view->selection, &stream->blocks,
                  (struct draft_options){.is_progressive = view->interest.options.flags & WC_VIEW_PROGRESSIVE,
                                         .keeps_stand_ins = !is_starved,
                                         .overlooks_restless = !has_frames,
                                         .edited = view->edited_since_ns ? &view->edited : NULL});
    struct absences absences = absences_of(view);
    struct report report = assess(view, draft, &absences);

    view->is_withheld = has_frames && view_should_withhold(view, draft, &absences, &report);
    bool is_answered = !has_frames || (!view->is_withheld && publish(view, draft, &report));
    report.progress.view_bytes = view_bytes(view, draft, has_frames && is_answered);
    if (!is_answered) {
        report.progress.state &= ~(uint32_t)(WC_STATE_ANSWERED | WC_STATE_PLAYABLE | WC_STATE_COMPLETE);
        report.progress.state &= report.progress.state & WC_STATE_FAILED ? UINT32_MAX : ~(uint32_t)WC_STATE_SETTLED;
        report.wants_release |= !view->is_withheld;
        stream->awaits_release = true;
    }
    report.progress.revision = !has_frames ? world->revision : view->outbox.latest ? view->outbox.latest->revision : 0;
    report.progress.used_bytes = stream->blocks.arena->used_bytes;
    report.progress.budget_bytes = stream->options.budget_bytes;
    report.progress.fetched_bytes = world->listener ? world->listener->fetched_bytes(world->listener) : 0;
    view->has_moved = view->awaits_serving = false;
    view->restarts = 0;
    view->moved_ns = 0;
    view->is_stale = !is_answered || prospects->pending || prospects->failed || prospects->is_retrying;
    view_explain_delay(view, &report, !is_answered && !view->is_withheld);
    view->report = report;
    if (!view->outbox.delivery)
        send_report(view);
}
