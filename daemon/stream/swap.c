/* When a view's next frame is held back, and for how long.
 *
 * A frame never mixes revisions. So after a new version, a reconnect or an edit, the client keeps the frame that it has
 * until the new one is about as good, and the player sees one clean swap. But a frame that is kept does not follow the
 * player. Each frame therefore records what it covers, and once the player has outrun that, the view soon gets the best
 * frame that there is, with its holes declared. */
#include "base/clock.h"
#include "stream/priority.h"
#include "stream/reach.h"
#include "stream/state.h"

/* How long a frame that is playable waits for its detail, within NEARBY_M and beyond. */
#define NEARBY_TIMEOUT_NS (10 * NS_PER_S)
#define FAR_TIMEOUT_NS (1 * NS_PER_S)
/* How long a frame is kept once the player has outrun it. With a selection's rest, this stays under a second. */
#define OUTRUN_TIMEOUT_NS (700 * NS_PER_MS)

static float covered_m(bool is_wanted, double reach_m, uint32_t gaps, float whole_reach_m)
{
    return !is_wanted ? -1 : (float)fmin(reach_with_margin_m(reach_m), gaps ? whole_reach_m : INFINITY);
}

void view_measure_coverage(const struct view *view, struct frame_draft *draft, const struct progress *progress)
{
    const wc_view_options *options = &view->interest.options;
    draft->coverage.count = 0;
    VECTOR_EACH (focus, &view->foci) {
        double reach_m = fmin(focus->reach_m, view->selection.whole_reach_m);
        struct coverage coverage = {
            .drawing_m = covered_m(options->wants & WC_WANT_DRAWING, reach_m, progress->holes, progress->whole_reach_m),
            .collision_m = covered_m(options->wants & WC_WANT_COLLISION, fmin(reach_m, view_collision_limit_m(options)),
                                     progress->missing_collision, progress->whole_reach_m),
        };
        memcpy(coverage.position, focus->position, sizeof coverage.position);
        VECTOR_PUSH(&draft->coverage, coverage);
    }
}

/* ---- What the frame that the client has is still good for ---- */

/* How far around every focus it has all its cells, at a fitting LOD: up to UNDERFOOT_M, and negative past its edge. */
static double kept_whole_m(const struct view *view)
{
    double least_m = UNDERFOOT_M;
    for (size_t i = 0; i < view->foci.count; i++) {
        struct box focus = box_of_point(view->foci.items[i].position);
        double best_m = -INFINITY;
        /* Foci mostly keep their order. */
        for (size_t k = 0; k < view->coverage.count && best_m < least_m; k++) {
            const struct coverage *coverage = &view->coverage.items[(i + k) % view->coverage.count];
            double range_m = fmin(coverage->drawing_m < 0 ? NEARBY_M : coverage->drawing_m,
                                  coverage->collision_m < 0 ? NEARBY_M : coverage->collision_m);
            best_m = fmax(best_m, fmin(range_m, NEARBY_M) - sqrt(box_distance_squared(&focus, coverage->position)));
        }
        least_m = fmin(least_m, best_m);
    }
    return least_m;
}

static bool covers(const struct coverage *coverage, const struct entry *entry)
{
    double range_m = entry->layer == LAYER_COLLISION ? coverage->collision_m : coverage->drawing_m;
    return range_m > 0 && box_distance_squared(&entry->cell.box, coverage->position) < range_m * range_m;
}

/* Whether it lacks an essential cell that is within reach now. */
static bool lacks_cells(const struct view *view)
{
    size_t at = 0; /* the next cell is mostly near the same focus */
    VECTOR_EACH (entry, &view->selection.entries) {
        if (!entry->is_within || entry->layer == LAYER_IMAGES || entry_is_passed_over(entry) ||
            view->selection.claims.items[entry->first_claim].is_detail)
            continue;
        size_t tried = 0;
        for (; tried < view->coverage.count && !covers(&view->coverage.items[at], entry); tried++)
            at = (at + 1) % view->coverage.count;
        if (tried == view->coverage.count)
            return true;
    }
    return false;
}

/* ---- What the next frame waits for ---- */

enum swap_state {
    SWAP_READY,
    SWAP_COMING,
    SWAP_STALLED, /* nothing that is on its way will finish it */
};

static enum swap_state state_of_revision(struct view *view, const struct absences *absences,
                                         const struct progress *progress)
{
    const struct prospects *prospects = &view->prospects;
    const struct block *failed = prospects->failed_essential;
    if ((absences->error && !view->selection.entries.count) ||
        (failed && block_has_failed(failed) && failed->error < BLOCK_ERROR_PERMANENT))
        return SWAP_STALLED;
    if (absences->opening || (prospects->pending_now && !(progress->state & WC_STATE_PLAYABLE)))
        return SWAP_COMING;
    if (!prospects->pending_now)
        return SWAP_READY;
    uint64_t now_ns = view->world->stream->now_ns;
    view->playable_since_ns = view->playable_since_ns ? view->playable_since_ns : now_ns;
    uint64_t timeout_ns = prospects->pending_nearby ? NEARBY_TIMEOUT_NS : FAR_TIMEOUT_NS;
    return now_ns - view->playable_since_ns < timeout_ns ? SWAP_COMING : SWAP_READY;
}

/* After an edit it waits only for the cells that the edit may have changed. */
static bool awaits_edits(const struct view *view, const struct frame_draft *draft)
{
    uint64_t waited_ns = less_or_zero(view->world->stream->now_ns, view->edited_since_ns);
    return (draft->edited_gaps && waited_ns < NEARBY_TIMEOUT_NS) ||
           (draft->edited_stand_ins && waited_ns < FAR_TIMEOUT_NS);
}

bool view_should_withhold(struct view *view, const struct frame_draft *draft, const struct absences *absences,
                          const struct progress *progress)
{
    struct stream *stream = view->world->stream;
    bool is_swapping =
        view->outbox.latest ? view->published_epoch != view->world->epoch : view->request.flags & OPEN_RESUMED;
    /* Its world has gone, so there will be no better frame. */
    if (is_swapping && view->result != WC_OK)
        return true;
    enum swap_state state = is_swapping ? state_of_revision(view, absences, progress) : SWAP_READY;
    if (state == SWAP_READY && !awaits_edits(view, draft))
        return false;
    if (view->request.asset_kind)
        return true;

    view->withheld_since_ns = view->withheld_since_ns ? view->withheld_since_ns : stream->now_ns;
    /* A stale frame that does not say what it covers is taken to cover where the view is now. */
    if (!view->outbox.latest && !view->coverage.count) {
        struct frame_draft here = {0};
        view_measure_coverage(view, &here, &(struct progress){0});
        view_set_stale_frame(view, (struct stale_frame){view->interest.move_count, (uint32_t)here.coverage.count},
                             here.coverage.items);
        draft_free(&here);
    }
    bool has_moved = view->interest.move_count != view->covered_move_count;
    double kept_m = kept_whole_m(view);
    bool is_long = stream->now_ns - view->withheld_since_ns > NEARBY_TIMEOUT_NS;
    bool gives_up = state == SWAP_STALLED ? has_moved || is_long : is_long && absences->opening;
    if (!view->outrun_since_ns && (gives_up || (has_moved && (kept_m <= 0 || lacks_cells(view)))))
        view->outrun_since_ns = stream->now_ns;
    if (!view->outrun_since_ns)
        return true;
    uint64_t left_ns = less_or_zero(view->outrun_since_ns + OUTRUN_TIMEOUT_NS, stream->now_ns);
    if (left_ns)
        stream_pass_within(stream, left_ns);
    /* A frame with a hole underfoot is not the best that there is, while the kept one still has the ground there. */
    return left_ns || kept_m > progress->whole_reach_m;
}
