/* Selection: from a view's foci to the blocks that it claims.
 *
 * Each source offers its cells, layer by layer, and the walk enters only the boxes that lie within reach of a
 * focus or of the path that its velocity predicts. Collision that is passed over is noted as unknown, so that a
 * query there says "not resident" and does not miss. claims.c decides what each cell that is found claims.
 *
 * A view may ask for the whole of an endless world. An attempt is given up once it has too many cells, or once they are
 * sure not to fit. The next has a shorter range for detail or a shorter reach, whichever was to blame. That can take
 * far longer than a turn of the loop should, so a selector pauses after a cell, and later finds its place again by
 * walking only toward that cell's box. */
#include "stream/selector.h"

#include "stream/claims.h"
#include "stream/priority.h"

/* Opening a file takes a few round trips before its first cell can be asked for. So it starts this much sooner than
 * look-ahead does, and this much farther out, which also covers a game that gives no velocity. */
#define OPENING_S 3.0
#define OPENING_SCALE 1.25
#define OPENING_MARGIN_M 32.0

enum {
    MAX_HALVINGS = 40,
    /* A view whose reach is cut is never playable, so it keeps only LARGE_ENTRIES cells, and these for each focus. */
    CUT_ENTRIES_PER_FOCUS = 16,
};

/* ---- The walk ---- */

static bool enter(struct visitor *visitor, const struct box *box)
{
    struct selector *selector = CONTAINER_OF(visitor, struct selector, visitor);
    const struct attempt *attempt = &selector->attempt;
    if (attempt->mode != WALKING)
        return attempt->mode == SEEKING && box_meets(box, &attempt->last_visited.box);
    if (selector_overflows(selector))
        return false;
    bool enters = reach_enter(&selector->reach, box, visitor->reach_m);
    if (!enters && attempt->layer == LAYER_COLLISION)
        VECTOR_PUSH(&selector->selection->unknown, *box);
    return enters;
}

static void visit(struct visitor *visitor, const struct cell *cell)
{
    struct selector *selector = CONTAINER_OF(visitor, struct selector, visitor);
    struct attempt *attempt = &selector->attempt;
    if (attempt->mode == SEEKING && cell->number == attempt->last_visited.number &&
        cell->kind == attempt->last_visited.kind) {
        attempt->mode = WALKING;
        return;
    }
    if (attempt->mode != WALKING || selector_overflows(selector))
        return;
    claim_cell(selector, cell);
    if (claim_unrefined(selector) && !selector_should_pause(selector))
        return;
    attempt->mode = PAUSED;
    attempt->last_visited = *cell;
}

static void note_absent(struct selector *selector, const struct member *member)
{
    struct selection *selection = selector->selection;
    struct box box = member->has_box ? member->box : box_everywhere();
    if (box.min[0] > box.max[0])
        return;
    if (selector->attempt.layer == LAYER_COLLISION)
        VECTOR_PUSH(&selection->unknown, box);
    struct nearness nearness =
        member->has_box ? reach_measure(&selector->reach, &box, 0) : (struct nearness){.is_within = true};
    if (nearness.is_within)
        VECTOR_PUSH(&selection->absent, (struct absent_member){selector->attempt.source_index,
                                                               (uint8_t)selector->attempt.layer, nearness.distance_m});
}

static void find_approached(struct selector *selector)
{
    const struct selection_input *input = &selector->input;
    struct reach_options reach = {
        .scale = input->has_margin ? OPENING_SCALE : 1,
        .cut_m = selector->selection->whole_reach_m,
        .most_m = INFINITY,
        .lookahead_s = input->options->lookahead_s + OPENING_S,
        .has_margin = input->has_margin,
        .extra_margin_m = OPENING_MARGIN_M,
    };
    bool has_started = false;
    for (uint32_t i = 0; i < input->member_count; i++) {
        const struct member *member = &input->members[i];
        if (!member->is_deferred)
            continue;
        if (!has_started)
            reach_start(&selector->reach, input->foci, input->focus_count, &reach);
        has_started = true;
        if (!member->has_box || reach_measure(&selector->reach, &member->box, 0).is_ahead)
            VECTOR_PUSH(&selector->selection->approached, i);
    }
}

/* False if the view does not want the layer. */
static bool begin_layer(struct selector *selector)
{
    static const uint32_t wants[LAYER_COUNT] = {
        [LAYER_COLLISION] = WC_WANT_COLLISION, [LAYER_DRAWING] = WC_WANT_DRAWING, [LAYER_IMAGES] = WC_WANT_IMAGES};
    const struct selection_input *input = &selector->input;
    const wc_view_options *options = input->options;
    struct attempt *attempt = &selector->attempt;
    if (attempt->has_begun_layer || !(options->wants & wants[attempt->layer]))
        return attempt->has_begun_layer;
    struct reach_options reach = {
        .scale = 1,
        .cut_m = selector->selection->whole_reach_m,
        .most_m = attempt->layer == LAYER_COLLISION ? view_collision_limit_m(options) : INFINITY,
        .lookahead_s = options->lookahead_s,
        .has_margin = input->has_margin,
        .has_head_start = attempt->layer == LAYER_COLLISION && options->wants & WC_WANT_DRAWING,
    };
    reach_start(&selector->reach, input->foci, input->focus_count, &reach);
    attempt->has_begun_layer = true;
    return true;
}

/* False if it has paused, or has not found its place again. */
static bool walk_member(struct selector *selector, const struct member *member)
{
    struct attempt *attempt = &selector->attempt;
    selector->source = member->source;
    selector->visitor.reach_m = 0;
    if (attempt->mode == PAUSED) {
        if (!claim_unrefined(selector))
            return false;
        attempt->mode = SEEKING;
    }
    if (member->source)
        member->source->ops->walk(member->source, attempt->layer, &selector->visitor);
    if (attempt->mode == PAUSED)
        return false;
    if (attempt->mode == SEEKING)
        return false;
    if (!member->source || member->source->is_partial)
        note_absent(selector, member);
    return true;
}

/* False if it has paused. */
static bool walk(struct selector *selector)
{
    struct attempt *attempt = &selector->attempt;
    for (; attempt->layer < LAYER_COUNT; attempt->layer++) {
        if (!begin_layer(selector))
            continue;
        for (; attempt->source_index < selector->input.member_count; attempt->source_index++)
            if (!walk_member(selector, &selector->input.members[attempt->source_index]))
                return false;
        attempt->source_index = 0;
        attempt->has_begun_layer = false;
    }
    return true;
}

/* ---- Attempts ---- */

static void begin_attempt(struct selector *selector)
{
    const struct selection_input *input = &selector->input;
    selection_empty(selector->selection);
    selector->attempt = (struct attempt){0};
    selector->unrefined.count = selector->keys.count = selector->last_entry = selector->last_claim = 0;
    selector->most_entries =
        selector->selection->halvings
            ? min_u64(input->most_entries, LARGE_ENTRIES + CUT_ENTRIES_PER_FOCUS * input->focus_count)
            : input->most_entries;
}

/* After an overflow. All that it found lies within `farthest_m`, so no range that long is worth another attempt. */
static void cut(struct selector *selector)
{
    struct selection *selection = selector->selection;
    const struct attempt *attempt = &selector->attempt;
    bool is_for_cells = selector_has_too_many_cells(selector);
    bool is_for_detail = is_for_cells ? 2 * attempt->detail_entries > selection->entries.count
                                      : attempt->least_bytes[false] <= selector->input.budget_bytes;
    if (!selection_is_cut(selection))
        selection->has_too_many_cells = is_for_cells;
    if (is_for_detail && selection->detail_m >= 0) {
        selection->detail_m = attempt->farthest_detail_m < 1 ? -1 : attempt->farthest_detail_m / 2;
        return;
    }
    double reach_m = 0;
    for (size_t i = 0; i < selector->input.focus_count; i++)
        reach_m = fmax(reach_m, fmin(selector->input.foci[i].reach_m, selection->whole_reach_m));
    if (!is_for_cells || selection->entries.count > selector->most_entries)
        reach_m = fmin(reach_m, attempt->farthest_m);
    selection->whole_reach_m = (float)reach_m / 2;
    selection->halvings++;
}

/* Looks up the blocks that were put off, and builds the index that the next selection would otherwise build in one go.
 * False if it has paused. */
static bool look_up_blocks(struct selector *selector)
{
    struct selection *selection = selector->selection;
    struct attempt *attempt = &selector->attempt;
    for (; attempt->looked_up < selector->keys.count && !selector_should_pause(selector); attempt->looked_up++) {
        struct claim *claim =
            &selection->claims.items[selection->claims.count - selector->keys.count + attempt->looked_up];
        struct source *source = selector->input.members[selector_entry(selector, claim->entry)->source].source;
        claim->block = block_of(source->table, selector->keys.items[attempt->looked_up]);
        selection->effort += EFFORT_PER_ENTRY;
    }
    size_t to_index = selection_is_large(selection) ? selection->entries.count : 0;
    for (; attempt->indexed < to_index && !selector_should_pause(selector); attempt->indexed++) {
        map_put_number(&selection->index, selection->entries.items[attempt->indexed].id, attempt->indexed + 1);
        selection->effort += EFFORT_PER_ENTRY / 4;
    }
    return attempt->looked_up == selector->keys.count && attempt->indexed == to_index;
}

/* An attempt that was given up leaves its lists far longer than they need be. */
#define SHRINK(vector)                                                                              \
    if ((vector)->capacity > 4 * (vector)->count + 2 * (size_t)LARGE_ENTRIES) {                     \
        (vector)->capacity = (vector)->count;                                                       \
        (vector)->items = memory_resize((vector)->items, (vector)->count, sizeof *(vector)->items); \
    }

static void finish(struct selector *selector)
{
    struct selection *selection = selector->selection;
    /* Foci so many and so far apart that no cut has helped. */
    if (selector_overflows(selector) && (selector->input.options->wants & WC_WANT_COLLISION))
        VECTOR_PUSH(&selection->unknown, box_everywhere());
    find_approached(selector);
    selection_put_in_order(selection);
    SHRINK(&selection->entries)
    SHRINK(&selection->claims)
    SHRINK(&selection->unknown)
    VECTOR_FREE(&selector->keys);
}

static bool go_on(struct selector *selector)
{
    while (walk(selector)) {
        if (!selector_overflows(selector) || selector->selection->halvings == MAX_HALVINGS)
            return look_up_blocks(selector);
        cut(selector);
        begin_attempt(selector);
        selector->selection->effort += selector->reach.effort;
        selector->reach.effort = 0;
    }
    return false;
}

struct selector *selector_new(void)
{
    struct selector *selector = NEW(struct selector);
    selector->visitor = (struct visitor){.enter = enter, .visit = visit, .form = &selector->form};
    return selector;
}

void selector_free(struct selector *selector)
{
    reach_free(&selector->reach);
    VECTOR_FREE(&selector->unrefined);
    VECTOR_FREE(&selector->keys);
    free(selector);
}

void selector_start(struct selector *selector, struct selection *selection, struct selection *last,
                    const struct selection_input *input, bool keeps_cuts)
{
    const wc_view_options *options = input->options;
    selector->selection = selection;
    selector->last = last;
    selector->input = *input;
    selector->form = form_of(options);
    selector->visitor.wants_finest = options->detail == WC_DETAIL_FINEST;
    selector->metres_per_error = metres_per_error(options);
    selector->visitor.draws = options->wants & WC_WANT_DRAWING;
    selector->reach.effort = 0;
    /* The whole reach is always tried first, since the view may never move again. */
    if (!keeps_cuts)
        selection_clear(selection);
    begin_attempt(selector);
}

bool selector_run(struct selector *selector, uint64_t *effort)
{
    uint64_t before = selector_effort(selector);
    selector->pause_at_effort = before + *effort;
    bool is_finished = go_on(selector);
    /* The source no longer has the cell, so it cannot be walked in steps. */
    if (selector->attempt.mode == SEEKING) {
        begin_attempt(selector);
        selector->pause_at_effort = UINT64_MAX;
        is_finished = go_on(selector);
    }
    if (is_finished)
        finish(selector);
    *effort = selector_effort(selector) - before;
    selector->selection->effort += is_finished ? selector->reach.effort : 0;
    return is_finished;
}

bool select_asset(struct selection *selection, const struct open_view *request, const wc_view_options *options,
                  const struct member *member, struct error *error)
{
    selection_clear(selection);
    struct source *source = member->source;
    if (member->is_deferred)
        VECTOR_PUSH(&selection->approached, request->asset_source);
    if (!source || source->is_partial) {
        VECTOR_PUSH(&selection->absent, (struct absent_member){request->asset_source, LAYER_IMAGES, 0});
        return true;
    }
    struct asset_request asset = {request->asset_kind, request->asset_index,     request->asset_attributes,
                                  request->asset_name, options->geometry_format, options->image_format};
    struct block_key key;
    if (!source->ops->asset_key)
        return FAIL(error, "source %u is generated, and has no assets", request->asset_source);
    if (!source->ops->asset_key(source, &asset, &key, error))
        return false;
    VECTOR_PUSH(
        &selection->entries,
        (struct entry){.source = request->asset_source, .layer = LAYER_IMAGES, .is_within = true, .is_shown = true});
    VECTOR_PUSH(&selection->claims, (struct claim){.block = block_of(source->table, key),
                                                   .after = NO_INDEX,
                                                   .priority = priority_of(TIER_NEAR_DETAIL, 0),
                                                   .value = INFINITY,
                                                   .group_size = 1,
                                                   .is_detail = true,
                                                   .required = true});
    selection_put_in_order(selection);
    return true;
}
