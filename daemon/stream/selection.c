/* Selection: from a view's foci to the blocks that it claims.
 *
 * 1. Walk. Each source offers its cells, layer by layer, and the walk enters only the boxes that lie within reach of a
 *    focus or of the path that its velocity predicts. Collision that is passed over is noted as unknown, so that a
 *    query there says "not resident" and does not miss.
 * 2. Claim. A cell claims its coarsest LOD, which is essential, and then one step for each finer LOD down to the first
 *    whose error is within the view's tolerance on screen. Where even its finest is too coarse, it claims its children,
 *    as one group, and they are treated in the same way. Steps, and not just the target, let granting stop anywhere.
 *    A group of cells that would be too coarse even to play on claims nothing, and its children are essential instead.
 *    So the essentials of a hierarchy are a cut through it, whose size follows the screen and not the world.
 * 3. Rank. A claim's value says how much its absence would show, and orders granting. Its priority says how soon it is
 *    needed, and orders fetching and building.
 *
 * A view may ask for the whole of an endless world. An attempt is given up once it has too many cells, or once they are
 * sure not to fit. The next has a shorter range for detail or a shorter reach, whichever was to blame. That can take
 * far longer than a turn of the loop should, so a selector pauses after a cell, and later finds its place again by
 * walking only toward that cell's box. */
#include "stream/selection.h"

#include "base/hash.h"
#include "base/sort.h"
#include "stream/priority.h"
#include "stream/reach.h"

/* A group that is too near to play on still stands in for children that are late, down to this share of the distance
 * from which it would do. */
#define STAND_IN_SHARE 0.25f
/* Opening a file takes a few round trips before its first cell can be asked for. So it starts this much sooner than
 * look-ahead does, and this much farther out, which also covers a game that gives no velocity. */
#define OPENING_S 3.0
#define OPENING_SCALE 1.25
#define OPENING_MARGIN_M 32.0

enum {
    MAX_EFFORT = 1 << 22, /* of one attempt's distances */
    MAX_HALVINGS = 40,
    /* A view whose reach is cut is never playable, so it keeps only LARGE_ENTRIES cells, and these for each focus. */
    CUT_ENTRIES_PER_FOCUS = 16,
};

/* What the view's last selection made of a cell. */
struct history {
    bool is_known, divided;
    uint8_t level;
    uint8_t granted_level; /* the finest, or NO_LEVEL */
    bool children_granted;
    uint8_t edits;
    const struct block *first_block; /* or NULL */
};

/* A cell that has its first claim, and not yet those on finer levels and children. */
struct unrefined {
    uint32_t entry;
    struct nearness nearness;
    struct history history;
};

/* What an attempt has found so far. */
struct attempt {
    enum layer layer;
    uint32_t source_index;
    bool has_begun_layer;
    enum {
        WALKING,
        PAUSED,
        SEEKING /* for `last_visited` */
    } mode;
    struct cell last_visited;
    uint64_t image_bytes;
    uint64_t least_bytes[2]; /* of required claims, by `is_detail`; counted only once `keys` are put off */
    size_t detail_entries;
    float farthest_m, farthest_detail_m;
    size_t looked_up, indexed; /* of `keys`, and of entries */
};

struct selector {
    struct visitor visitor;
    struct selection *selection;
    struct selection *last;
    /* A selection is mostly like the last, so these follow it through that, and save most look-ups. */
    size_t last_entry, last_claim;
    struct selection_input input;
    struct form form;
    float metres_per_error; /* a level is good enough from its error times this */
    size_t most_entries;

    struct attempt attempt;
    struct source *source;
    struct reach reach;
    VECTOR(struct unrefined) unrefined; /* a stack */
    /* Of the last claims. An attempt that may yet be given up makes no block records: they are looked up at its end. */
    VECTOR(struct block_key) keys;
    uint64_t pause_at_effort;
};

static struct entry *entry_at(const struct selector *selector, uint32_t index)
{
    return &selector->selection->entries.items[index];
}

static bool has_too_many_cells(const struct selector *selector)
{
    const struct selection *selection = selector->selection;
    return selection->entries.count > selector->most_entries ||
           selection->entries.count + selection->unknown.count > MAX_ENTRIES || selector->reach.effort > MAX_EFFORT;
}

static bool overflows(const struct selector *selector)
{
    /* Detail counts half, so that what is left of it after a cut can still fill the budget. */
    const uint64_t *least_bytes = selector->attempt.least_bytes;
    return has_too_many_cells(selector) || (selection_is_large(selector->selection) &&
                                            least_bytes[false] + least_bytes[true] / 2 > selector->input.budget_bytes);
}

static uint64_t effort_so_far(const struct selector *selector)
{
    return selector->selection->effort + selector->reach.effort;
}

static bool should_pause(const struct selector *selector)
{
    return effort_so_far(selector) >= selector->pause_at_effort;
}

static struct history history_of(const struct selection *last, const struct entry *before)
{
    struct history history = {.granted_level = NO_LEVEL};
    if (!before)
        return history;
    if (entry_is_passed_over(before))
        return (struct history){before->is_shown, true, 0, NO_LEVEL, true};
    const struct claim *claims = last->claims.items;
    history = (struct history){before->is_shown,
                               before->divides,
                               before->level,
                               NO_LEVEL,
                               false,
                               before->edits,
                               claims[before->first_claim].block};
    if (claims[before->first_claim].verdict != DENIED)
        history.granted_level = claims[before->first_claim].level;
    for (uint32_t i = before->first_step; i < before->first_step + before->step_count; i++)
        if (claims[i].verdict != DENIED)
            history.granted_level = claims[i].level;
    if (before->child_count)
        history.children_granted = claims[last->entries.items[before->first_child].first_claim].verdict != DENIED;
    return history;
}

/* NULL for a cell that the last selection did not have. */
static const struct entry *entry_before(struct selector *selector, wc_id id)
{
    struct selection *last = selector->last;
    size_t place = selector->last_entry + 1;
    if (place > last->entries.count || last->entries.items[place - 1].id != id) {
        if (!last->index.count)
            for (size_t i = 0; i < last->entries.count; i++)
                map_put_number(&last->index, last->entries.items[i].id, i + 1);
        place = map_get_number(&last->index, id);
    }
    if (!place)
        return NULL;
    selector->last_entry = place;
    selector->last_claim = last->entries.items[place - 1].first_claim;
    return &last->entries.items[place - 1];
}

static uint32_t add_entry(struct selector *selector, const struct cell *cell, struct nearness nearness,
                          struct history *history)
{
    struct selection *selection = selector->selection;
    wc_id id = cell_id(0, selector->attempt.source_index, selector->attempt.layer, cell);
    const struct entry *before = entry_before(selector, id);
    *history = history_of(selector->last, before);
    selection->effort += EFFORT_PER_ENTRY;
    VECTOR_PUSH(&selection->entries, (struct entry){
                                         .cell = *cell,
                                         .id = id,
                                         .distance_m = nearness.distance_m,
                                         .source = selector->attempt.source_index,
                                         .first_claim = NO_INDEX,
                                         .layer = (uint8_t)selector->attempt.layer,
                                         .is_within = nearness.is_within,
                                         .is_shown = nearness.is_near,
                                         .shown_level = before ? before->shown_level : 0,
                                         .shown_block = before ? before->shown_block : NULL,
                                     });
    return (uint32_t)selection->entries.count - 1;
}

/* ---- Levels ---- */

/* The distance from which a level is good enough. */
static float good_from_m(const struct selector *selector, const struct cell *cell, unsigned level)
{
    float error_m = cell->errors_m ? cell->errors_m[level] : 0;
    if (cell->flags & CELL_OUTLINED)
        return MOST_WORTH_M;
    return cell->flags & CELL_BY_DISTANCE ? error_m : error_m * selector->metres_per_error;
}

static float playable_per_error(const struct selector *selector)
{
    return playable_metres_per_error(selector->input.options, selector->source->is_packed);
}

/* The distance from which a cell is enough to play on. */
static float playable_from_m(const struct selector *selector, const struct cell *cell)
{
    return cell->flags & CELL_GROUP ? cell->errors_m[0] * playable_per_error(selector) : 0;
}

/* `bias` moves the boundary away from the side that the view is on. */
static bool is_good_enough(const struct selector *selector, const struct cell *cell, unsigned level, float distance_m,
                           float bias)
{
    const wc_view_options *options = selector->input.options;
    float finest_m = options->finest_m;
    if (options->detail == WC_DETAIL_FINEST || (finest_m > 0 && distance_m <= finest_m * (bias > 1 ? bias : 1)))
        return false;
    if (options->detail == WC_DETAIL_COARSEST)
        return distance_m >= GROUP_OVERLAP * playable_from_m(selector, cell);
    return distance_m >= good_from_m(selector, cell, level) * bias;
}

static float bias_of(bool is_known, bool was_finer)
{
    if (!is_known)
        return 1;
    return was_finer ? 1 + HYSTERESIS : 1 - HYSTERESIS;
}

static uint8_t level_at(const struct selector *selector, const struct cell *cell, float distance_m,
                        const struct history *history)
{
    uint8_t level = cell->level_count - 1;
    while (level > 0 &&
           !is_good_enough(selector, cell, level, distance_m, bias_of(history->is_known, history->level < level)))
        level--;
    return level;
}

/* ---- Claims ---- */

static uint32_t priority_for(const struct selector *selector, const struct entry *entry, struct nearness nearness,
                             bool is_detail, bool is_needed_now)
{
    bool nearby = nearness.distance_m <= NEARBY_M && nearness.is_within;
    /* The essentials of a hierarchy are few, and a late one is a very wide hole. */
    bool is_root = !is_detail && (entry->cell.flags & CELL_DIVIDES || entry->is_child);
    unsigned tier = is_detail ? TIER_FAR_DETAIL : TIER_FAR_ESSENTIAL;
    if (entry->layer == LAYER_COLLISION && selector->input.is_urgent)
        tier = TIER_URGENT;
    else if (entry->layer == LAYER_COLLISION && nearness.distance_m <= UNDERFOOT_M)
        tier = TIER_UNDERFOOT;
    else if (is_root || (entry->layer == LAYER_COLLISION && nearness.ahead_m <= NEARBY_M + HEAD_START_M))
        tier = TIER_NEAR_ESSENTIAL;
    else if (!is_needed_now)
        tier = is_detail || !nearness.is_near ? TIER_AHEAD : tier;
    else if (nearby && entry->layer == LAYER_IMAGES)
        tier = selector->form.image_format == WC_IMAGES_STORED ? TIER_IMAGES : TIER_FAR_DETAIL; /* decoding is slow */
    else if (nearby)
        tier = is_detail ? TIER_NEAR_DETAIL : TIER_NEAR_ESSENTIAL;
    return priority_of(selector->input.first_tier + tier, nearness.distance_m);
}

static struct block_key key_of(struct selector *selector, const struct claim *claim)
{
    const struct cell *cell = &entry_at(selector, claim->entry)->cell;
    return selector->source->ops->level_key(selector->source, selector->attempt.layer, cell, claim->level,
                                            &selector->form);
}

/* For a cell that has just got its first claim. While the view stands still, only an edit gives that another key. */
static void count_edits(struct selector *selector, struct entry *entry, const struct history *history)
{
    if (!selector->input.counts_edits || !selector->source->takes_edits || !history->first_block)
        return;
    struct block_key key = key_of(selector, &selector->selection->claims.items[entry->first_claim]);
    bool is_changed = key.what != history->first_block->key.what || key.which != history->first_block->key.which;
    entry->edits = history->edits + (is_changed && history->edits < RESTLESS_EDITS);
    selector->selection->has_restless |= entry_is_restless(entry);
}

static uint32_t add_claim(struct selector *selector, struct claim claim)
{
    struct source *source = selector->source;
    struct selection *selection = selector->selection;
    struct block_key key = key_of(selector, &claim);
    if (selection_is_large(selection) || selection_is_cut(selection)) {
        VECTOR_PUSH(&selector->keys, key);
        if (claim.required && source->ops->least_bytes)
            selector->attempt.least_bytes[claim.is_detail] += source->ops->least_bytes(source, key);
    } else {
        const struct selection *last = selector->last;
        struct block *likely =
            selector->last_claim < last->claims.count ? last->claims.items[selector->last_claim++].block : NULL;
        claim.block = block_of_likely(source->table, key, likely);
    }
    VECTOR_PUSH(&selection->claims, claim);
    return (uint32_t)selection->claims.count - 1;
}

static float first_worth_m(struct selector *selector, const struct entry *entry, const struct claim *claim)
{
    /* Textures past half the room for detail are worth less than any geometry. */
    if (entry->layer == LAYER_IMAGES) {
        selector->attempt.image_bytes +=
            selector->source->ops->estimate(selector->source, key_of(selector, claim)).bytes;
        return selector->attempt.image_bytes > selector->input.detail_bytes / 2 ? 0 : IMAGE_WORTH_M;
    }
    if (entry->cell.flags & CELL_OPTIONAL)
        return entry->cell.reach_m > 0 ? entry->cell.reach_m : NEARBY_M;
    return entry->layer == LAYER_COLLISION ? 3 : 0;
}

/* An optional cell starts at the level that it needs. Anything else starts at the coarsest that is enough to play on,
 * which stands in for the rest. */
static void claim_first(struct selector *selector, uint32_t index, struct nearness nearness,
                        const struct history *history)
{
    struct entry *entry = entry_at(selector, index);
    bool is_optional = entry->cell.flags & CELL_OPTIONAL;
    bool is_detail = is_optional || entry->layer == LAYER_IMAGES;
    uint8_t level = entry->is_child
                        ? cell_playable_level(&entry->cell, nearness.distance_m, playable_per_error(selector))
                        : entry->cell.level_count - 1;
    entry->level = (uint8_t)min_u64(level, level_at(selector, &entry->cell, nearness.distance_m, history));
    entry->first_claim =
        add_claim(selector, (struct claim){
                                .entry = index,
                                .after = NO_INDEX,
                                .priority = priority_for(selector, entry, nearness, is_detail, entry->is_within),
                                .level = is_optional ? entry->level : level,
                                .group_size = 1,
                                .is_detail = is_detail,
                                .required = entry->is_within,
                            });
    count_edits(selector, entry, history);
    struct claim *claim = &selector->selection->claims.items[entry->first_claim];
    claim->value =
        claim_value(first_worth_m(selector, entry, claim), nearness.distance_m, history->granted_level != NO_LEVEL);
}

/* Finer levels, one step at a time, so that a cell which cannot have its finest still gets the best that fits.
 * Returns the last claim. */
static uint32_t claim_steps(struct selector *selector, uint32_t index, struct nearness nearness,
                            const struct history *history)
{
    struct entry *entry = entry_at(selector, index);
    uint8_t level_ahead = level_at(selector, &entry->cell, nearness.ahead_m, history);
    uint32_t last = entry->first_claim;
    entry->first_step = (uint32_t)selector->selection->claims.count;
    for (struct claim coarser; (coarser = selector->selection->claims.items[last]).level > level_ahead;) {
        uint8_t level = coarser.level - 1;
        bool is_needed_now = level >= entry->level && entry->is_shown;
        float worth_m = good_from_m(selector, &entry->cell, coarser.level) + selector->input.options->finest_m;
        float value = claim_value(worth_m, nearness.distance_m, history->granted_level <= level);
        last = add_claim(
            selector, (struct claim){
                          .entry = index,
                          .after = last,
                          .priority = priority_for(selector, entry, nearness, true, is_needed_now && entry->is_within),
                          .value = coarser.is_detail && coarser.value < value ? coarser.value : value,
                          .level = level,
                          .group_size = 1,
                          .is_detail = true,
                          .replaces = last != entry->first_claim && !(entry->cell.flags & CELL_OUTLINED) &&
                                      (is_needed_now || coarser.level != entry->level),
                          .required = level == entry->level && entry->is_within,
                      });
        entry->step_count++;
    }
    return last;
}

static void note_detail(struct selector *selector, float distance_m, size_t entry_count)
{
    struct attempt *attempt = &selector->attempt;
    attempt->detail_entries += entry_count;
    attempt->farthest_detail_m = distance_m > attempt->farthest_detail_m ? distance_m : attempt->farthest_detail_m;
}

static void claim_children(struct selector *selector, uint32_t index, struct nearness nearness, struct claim shared)
{
    struct entry parent = *entry_at(selector, index);
    struct cell cells[CELL_MAX_CHILDREN];
    struct nearness nearnesses[CELL_MAX_CHILDREN];
    struct history histories[CELL_MAX_CHILDREN];
    size_t count = selector->source->ops->children(selector->source, &parent.cell, cells);
    uint32_t first = (uint32_t)selector->selection->entries.count;
    entry_at(selector, index)->first_child = first;
    entry_at(selector, index)->child_count = (uint8_t)count;
    bool is_soon_essential = nearness.ahead_m < playable_from_m(selector, &parent.cell);
    shared.priority = priority_for(selector, &parent, nearness, !is_soon_essential, shared.required);
    reach_enter(&selector->reach, &parent.cell.box, 0);
    for (size_t i = 0; i < count; i++) {
        nearnesses[i] = reach_measure(&selector->reach, &cells[i].box, cells[i].reach_m);
        shared.entry = add_entry(selector, &cells[i], nearnesses[i], &histories[i]);
        shared.level = cells[i].level_count - 1;
        shared.group_size = i == 0 ? (uint8_t)count : 0;
        struct entry *child = entry_at(selector, shared.entry);
        child->is_child = true;
        child->is_within &= shared.required;
        child->is_shown &= parent.divides;
        child->level =
            nearnesses[i].is_near ? level_at(selector, &cells[i], child->distance_m, &histories[i]) : shared.level;
        child->first_claim = add_claim(selector, shared);
        count_edits(selector, child, &histories[i]);
    }
    note_detail(selector, nearness.distance_m, count);
    for (uint32_t i = (uint32_t)count; i-- > 0;)
        if (nearnesses[i].is_ahead)
            VECTOR_PUSH(&selector->unrefined, (struct unrefined){first + i, nearnesses[i], histories[i]});
}

/* For a cell that nothing else stands in for. */
static void claim_or_pass_over(struct selector *selector, uint32_t index, struct nearness nearness,
                               const struct history *history)
{
    struct entry *entry = entry_at(selector, index);
    float from_m = playable_from_m(selector, &entry->cell);
    selector->attempt.farthest_m = fmaxf(selector->attempt.farthest_m, nearness.distance_m);
    if (nearness.distance_m >= from_m) {
        claim_first(selector, index, nearness, history);
        return;
    }
    entry->divides = true;
    if (nearness.distance_m < from_m * STAND_IN_SHARE)
        entry->shown_block = NULL;
}

static void pass_to_children(struct selector *selector, uint32_t index)
{
    struct cell parent = entry_at(selector, index)->cell, cells[CELL_MAX_CHILDREN];
    size_t count = overflows(selector) ? 0 : selector->source->ops->children(selector->source, &parent, cells);
    entry_at(selector, index)->first_child = (uint32_t)selector->selection->entries.count;
    reach_enter(&selector->reach, &parent.box, 0);
    for (size_t i = 0; i < count; i++) {
        struct unrefined child = {.nearness = reach_measure(&selector->reach, &cells[i].box, cells[i].reach_m)};
        if (!child.nearness.is_ahead)
            continue;
        child.entry = add_entry(selector, &cells[i], child.nearness, &child.history);
        entry_at(selector, child.entry)->is_child = true;
        entry_at(selector, index)->child_count++;
        claim_or_pass_over(selector, child.entry, child.nearness, &child.history);
        VECTOR_PUSH(&selector->unrefined, child);
    }
}

static void refine(struct selector *selector, uint32_t index, struct nearness nearness, const struct history *history)
{
    if (entry_is_passed_over(entry_at(selector, index))) {
        pass_to_children(selector, index);
        return;
    }
    uint32_t last = claim_steps(selector, index, nearness, history);
    struct entry *entry = entry_at(selector, index);
    const struct claim *finest = &selector->selection->claims.items[last];
    float bias = bias_of(history->is_known, history->divided);
    if (!(entry->cell.flags & CELL_DIVIDES) || finest->level > 0 ||
        nearness.distance_m > selector->selection->detail_m || overflows(selector) ||
        is_good_enough(selector, &entry->cell, 0, nearness.ahead_m, bias))
        return;
    entry->divides =
        entry->is_shown && entry->level == 0 && !is_good_enough(selector, &entry->cell, 0, nearness.distance_m, bias);
    float worth_m = good_from_m(selector, &entry->cell, 0) + selector->input.options->finest_m;
    float value = claim_value(worth_m, nearness.distance_m, history->children_granted);
    claim_children(selector, index, nearness,
                   (struct claim){
                       .after = last,
                       .value = finest->is_detail && finest->value < value ? finest->value : value,
                       .is_detail = true,
                       .required = entry->divides && entry->is_within,
                   });
}

/* False if it has to pause first. */
static bool refine_children(struct selector *selector)
{
    while (selector->unrefined.count && !should_pause(selector)) {
        struct unrefined next = selector->unrefined.items[--selector->unrefined.count];
        refine(selector, next.entry, next.nearness, &next.history);
    }
    return !selector->unrefined.count;
}

/* ---- The walk ---- */

static bool enter(struct visitor *visitor, const struct box *box)
{
    struct selector *selector = CONTAINER_OF(visitor, struct selector, visitor);
    const struct attempt *attempt = &selector->attempt;
    if (attempt->mode != WALKING)
        return attempt->mode == SEEKING && box_meets(box, &attempt->last_visited.box);
    if (overflows(selector))
        return false;
    bool enters = reach_enter(&selector->reach, box, visitor->reach_m);
    if (!enters && attempt->layer == LAYER_COLLISION)
        VECTOR_PUSH(&selector->selection->unknown, *box);
    return enters;
}

static void add_cell(struct selector *selector, const struct cell *cell)
{
    struct attempt *attempt = &selector->attempt;
    struct nearness nearness = reach_measure(&selector->reach, &cell->box, cell->reach_m);
    bool is_optional = cell->flags & CELL_OPTIONAL;
    if (!nearness.is_ahead || (is_optional && nearness.distance_m > selector->selection->detail_m)) {
        if (attempt->layer == LAYER_COLLISION)
            VECTOR_PUSH(&selector->selection->unknown, cell->box);
        return;
    }
    if (is_optional)
        note_detail(selector, nearness.distance_m, 1);
    struct history history;
    uint32_t index = add_entry(selector, cell, nearness, &history);
    claim_or_pass_over(selector, index, nearness, &history);
    if (attempt->layer == LAYER_DRAWING)
        refine(selector, index, nearness, &history);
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
    if (attempt->mode != WALKING || overflows(selector))
        return;
    add_cell(selector, cell);
    if (refine_children(selector) && !should_pause(selector))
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
        if (!refine_children(selector))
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

static void empty(struct selection *selection)
{
    selection->entries.count = selection->claims.count = selection->order.count = selection->unknown.count = 0;
    selection->absent.count = selection->approached.count = 0;
    selection->image_uses.count = selection->drawn_image_entries = selection->drawn_image_claims = 0;
    selection->has_restless = false;
    map_clear(&selection->index);
}

void selection_clear(struct selection *selection)
{
    empty(selection);
    selection->whole_reach_m = selection->detail_m = INFINITY;
    selection->halvings = 0;
    selection->has_too_many_cells = false;
    selection->effort = 0;
}

static void begin_attempt(struct selector *selector)
{
    const struct selection_input *input = &selector->input;
    empty(selector->selection);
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
    bool is_for_cells = has_too_many_cells(selector);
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
    for (; attempt->looked_up < selector->keys.count && !should_pause(selector); attempt->looked_up++) {
        struct claim *claim =
            &selection->claims.items[selection->claims.count - selector->keys.count + attempt->looked_up];
        struct source *source = selector->input.members[entry_at(selector, claim->entry)->source].source;
        claim->block = block_of(source->table, selector->keys.items[attempt->looked_up]);
        selection->effort += EFFORT_PER_ENTRY;
    }
    size_t to_index = selection_is_large(selection) ? selection->entries.count : 0;
    for (; attempt->indexed < to_index && !should_pause(selector); attempt->indexed++) {
        map_put_number(&selection->index, selection->entries.items[attempt->indexed].id, attempt->indexed + 1);
        selection->effort += EFFORT_PER_ENTRY / 4;
    }
    return attempt->looked_up == selector->keys.count && attempt->indexed == to_index;
}

void selection_put_in_order(struct selection *selection)
{
    selection->order.count = 0;
    for (uint32_t i = 0; i < selection->claims.count; i++) {
        const struct claim *claim = &selection->claims.items[i];
        uint32_t bits;
        memcpy(&bits, &claim->value, sizeof bits);
        if (claim->group_size)
            VECTOR_PUSH(&selection->order, (uint64_t)claim->is_detail << 63 | (uint64_t)(~bits & INT32_MAX) << 32 | i);
    }
    sort_by_high_half(selection->order.items, selection->order.count);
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
    if (overflows(selector) && (selector->input.options->wants & WC_WANT_COLLISION))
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
        if (!overflows(selector) || selector->selection->halvings == MAX_HALVINGS)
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
    uint64_t before = effort_so_far(selector);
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
    *effort = effort_so_far(selector) - before;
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

void selection_free(struct selection *selection)
{
    VECTOR_FREE(&selection->entries);
    VECTOR_FREE(&selection->claims);
    VECTOR_FREE(&selection->order);
    VECTOR_FREE(&selection->unknown);
    VECTOR_FREE(&selection->absent);
    VECTOR_FREE(&selection->approached);
    VECTOR_FREE(&selection->image_uses);
    map_free(&selection->index);
}
