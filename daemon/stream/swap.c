/* When a view's next frame is held back, and for how long.
 *
 * A frame never mixes revisions. So after a new version, a reconnect or an edit, the client keeps the frame that it has
 * until the new one is about as good, and the player sees one clean swap. But a frame that is kept does not follow the
 * player. Each frame therefore records what it covers, and once the player has outrun that, the view soon gets the best
 * frame that there is, with its holes declared. That is still the kept frame if only it has the ground underfoot. It
 * cannot be written to, so the report then declares its holes, and the library shows them in the frame. */
#include "base/clock.h"
#include "stream/priority.h"
#include "stream/reach.h"
#include "stream/state.h"

/* How long a frame that is playable waits for its detail, within NEARBY_M and beyond. */
#define NEARBY_TIMEOUT_NS (10 * NS_PER_S)
#define FAR_TIMEOUT_NS (1 * NS_PER_S)
/* How long a frame is kept once the player has outrun it. It leaves time to select and publish within a second. */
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

static double range_m(const struct coverage *coverage, enum layer layer)
{
    return layer == LAYER_COLLISION ? coverage->collision_m : coverage->drawing_m;
}

/* How far around one focus it has all its cells of a layer, counting none beyond `most_m` of where they were chosen.
 * It is negative past the edge. It looks no further once that is `enough_m`. */
static double kept_around_m(const struct view *view, size_t focus, enum layer layer, double most_m, double enough_m)
{
    struct box at = box_of_point(view->foci.items[focus].position);
    double best_m = -INFINITY;
    /* Foci mostly keep their order. */
    for (size_t k = 0; k < view->coverage.count && best_m < enough_m; k++) {
        const struct coverage *coverage = &view->coverage.items[(focus + k) % view->coverage.count];
        best_m =
            fmax(best_m, fmin(range_m(coverage, layer), most_m) - sqrt(box_distance_squared(&at, coverage->position)));
    }
    return best_m;
}

/* How far around every focus it has all that the view wants, at a fitting LOD: up to UNDERFOOT_M. */
static double kept_whole_m(const struct view *view)
{
    uint32_t wants = view->interest.options.wants;
    double least_m = UNDERFOOT_M;
    for (size_t i = 0; i < view->foci.count; i++) {
        if (wants & WC_WANT_COLLISION)
            least_m = fmin(least_m, kept_around_m(view, i, LAYER_COLLISION, NEARBY_M, least_m));
        if (wants & WC_WANT_DRAWING)
            least_m = fmin(least_m, kept_around_m(view, i, LAYER_DRAWING, NEARBY_M, least_m));
    }
    return least_m;
}

static bool covers(const struct coverage *coverage, const struct entry *entry)
{
    double reach_m = range_m(coverage, entry->layer);
    return reach_m > 0 && box_distance_squared(&entry->cell.box, coverage->position) < reach_m * reach_m;
}

/* The essential cells within reach that it lacks. With `is_first_enough` it stops at one. */
static struct gaps kept_gaps(const struct view *view, bool is_first_enough)
{
    struct gaps gaps = {.whole_reach_m = INFINITY};
    size_t at = 0; /* the next cell is mostly near the same focus */
    uint64_t effort = 0;
    VECTOR_EACH (entry, &view->selection.entries) {
        if (!entry->is_within || entry->layer == LAYER_IMAGES || entry_is_passed_over(entry) ||
            view->selection.claims.items[entry->first_claim].is_detail)
            continue;
        size_t tried = 0;
        for (; tried < view->coverage.count && !covers(&view->coverage.items[at], entry); tried++)
            at = (at + 1) % view->coverage.count;
        if (tried < view->coverage.count)
            continue;
        ++*(entry->layer == LAYER_COLLISION ? &gaps.missing_collision : &gaps.holes);
        gaps.whole_reach_m = fminf(gaps.whole_reach_m, entry->distance_m);
        /* Each gap has cost a look at every focus. The rest may lie anywhere. */
        if ((effort += tried) > TURN_EFFORT || is_first_enough)
            return (struct gaps){gaps.holes, gaps.missing_collision, 0};
    }
    return gaps;
}

/* A member that is not open has no cells to go by, so all that is known is how far the frame reached. */
static void add_absent_gaps(const struct view *view, const struct absences *absences, struct gaps *gaps)
{
    for (enum layer layer = LAYER_COLLISION; layer <= LAYER_DRAWING; layer++) {
        for (size_t i = 0; i < view->foci.count && absences->in_layer[layer]; i++) {
            const wc_focus *focus = &view->foci.items[i];
            double limit_m = layer == LAYER_COLLISION ? view_collision_limit_m(&view->interest.options) : INFINITY;
            double wanted_m = fmin(focus->reach_m, limit_m);
            double whole_m = kept_around_m(view, i, layer, INFINITY, wanted_m);
            if (whole_m >= wanted_m)
                continue;
            ++*(layer == LAYER_COLLISION ? &gaps->missing_collision : &gaps->holes);
            gaps->whole_reach_m = fminf(gaps->whole_reach_m, fmaxf((float)whole_m, absences->nearest_m));
        }
    }
}

static bool has_gaps(struct gaps gaps)
{
    return gaps.holes || gaps.missing_collision;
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

/* After an edit it waits only for the cells that the edit may have changed. A view that is regaining its detail has
 * stand-ins there already, so it does not wait to be rid of those. */
static bool awaits_edits(const struct view *view, const struct frame_draft *draft)
{
    uint64_t waited_ns = less_or_zero(view->world->stream->now_ns, view->edited_since_ns);
    return (draft->edited_gaps && waited_ns < NEARBY_TIMEOUT_NS) ||
           (draft->edited_stand_ins && !view->regains_detail && waited_ns < FAR_TIMEOUT_NS);
}

bool view_should_withhold(struct view *view, const struct frame_draft *draft, const struct absences *absences,
                          struct report *report)
{
    struct stream *stream = view->world->stream;
    const struct progress *progress = &report->progress;
    bool is_swapping =
        view->outbox.latest ? view->published_epoch != view->world->epoch : view->request.flags & OPEN_RESUMED;
    view->regains_detail &= view->prospects.pending_now != 0;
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
    struct gaps absent = {.whole_reach_m = INFINITY};
    if (has_moved)
        add_absent_gaps(view, absences, &absent);
    if (!view->outrun_since_ns &&
        (gives_up || (has_moved && (kept_m <= 0 || has_gaps(absent) || has_gaps(kept_gaps(view, true))))))
        view->outrun_since_ns = view->moved_ns ? view->moved_ns : stream->now_ns;
    if (!view->outrun_since_ns)
        return true;
    uint64_t left_ns = less_or_zero(view->outrun_since_ns + OUTRUN_TIMEOUT_NS, stream->now_ns);
    if (left_ns) {
        stream_pass_within(stream, left_ns);
        return true;
    }
    /* A frame with a hole underfoot is not the best that there is, while the kept one still has the ground there. */
    if (kept_m <= progress->whole_reach_m)
        return false;
    if (has_moved) {
        report->outrun = kept_gaps(view, false);
        add_absent_gaps(view, absences, &report->outrun);
    }
    return true;
}
