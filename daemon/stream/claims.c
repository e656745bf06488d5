/* What a cell claims.
 *
 * A cell claims its coarsest LOD, which is essential, and then one step for each finer LOD down to the first whose
 * error is within the view's tolerance on screen. Where even its finest is too coarse, it claims its children, as one
 * group, and they are treated in the same way. Steps, and not just the target, let granting stop anywhere.
 *
 * A group of cells that would be too coarse even to play on claims nothing, and its children are essential instead. So
 * the essentials of a hierarchy are a cut through it, whose size follows the screen and not the world.
 *
 * A claim's value says how much its absence would show, and orders granting. Its priority says how soon it is needed,
 * and orders fetching and building. */
#include "stream/claims.h"

#include "stream/priority.h"

/* A group that is too near to play on still stands in for children that are late, down to this share of the distance
 * from which it would do. */
#define STAND_IN_SHARE 0.25f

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
                                         .shown_id = before ? before->shown_id : 0,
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
    if (!(cell->flags & CELL_GROUP))
        return 0;
    return group_playable_from_m(cell->errors_m[0], selector->input.options, selector->source->is_packed);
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
    const struct cell *cell = &selector_entry(selector, claim->entry)->cell;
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
    struct entry *entry = selector_entry(selector, index);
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
    struct entry *entry = selector_entry(selector, index);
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
    struct entry parent = *selector_entry(selector, index);
    struct cell cells[CELL_MAX_CHILDREN];
    struct nearness nearnesses[CELL_MAX_CHILDREN];
    struct history histories[CELL_MAX_CHILDREN];
    size_t count = selector->source->ops->children(selector->source, &parent.cell, cells);
    uint32_t first = (uint32_t)selector->selection->entries.count;
    selector_entry(selector, index)->first_child = first;
    selector_entry(selector, index)->child_count = (uint8_t)count;
    bool is_soon_essential = nearness.ahead_m < playable_from_m(selector, &parent.cell);
    shared.priority = priority_for(selector, &parent, nearness, !is_soon_essential, shared.required);
    reach_enter(&selector->reach, &parent.cell.box, 0);
    for (size_t i = 0; i < count; i++) {
        nearnesses[i] = reach_measure(&selector->reach, &cells[i].box, cells[i].reach_m);
        shared.entry = add_entry(selector, &cells[i], nearnesses[i], &histories[i]);
        shared.level = cells[i].level_count - 1;
        shared.group_size = i == 0 ? (uint8_t)count : 0;
        struct entry *child = selector_entry(selector, shared.entry);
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
    struct entry *entry = selector_entry(selector, index);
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
    struct cell parent = selector_entry(selector, index)->cell, cells[CELL_MAX_CHILDREN];
    size_t count = selector_overflows(selector) ? 0 : selector->source->ops->children(selector->source, &parent, cells);
    selector_entry(selector, index)->first_child = (uint32_t)selector->selection->entries.count;
    reach_enter(&selector->reach, &parent.box, 0);
    for (size_t i = 0; i < count; i++) {
        struct unrefined child = {.nearness = reach_measure(&selector->reach, &cells[i].box, cells[i].reach_m)};
        if (!child.nearness.is_ahead)
            continue;
        child.entry = add_entry(selector, &cells[i], child.nearness, &child.history);
        selector_entry(selector, child.entry)->is_child = true;
        selector_entry(selector, index)->child_count++;
        claim_or_pass_over(selector, child.entry, child.nearness, &child.history);
        VECTOR_PUSH(&selector->unrefined, child);
    }
}

static void refine(struct selector *selector, uint32_t index, struct nearness nearness, const struct history *history)
{
    if (entry_is_passed_over(selector_entry(selector, index))) {
        pass_to_children(selector, index);
        return;
    }
    uint32_t last = claim_steps(selector, index, nearness, history);
    struct entry *entry = selector_entry(selector, index);
    const struct claim *finest = &selector->selection->claims.items[last];
    float bias = bias_of(history->is_known, history->divided);
    if (!(entry->cell.flags & CELL_DIVIDES) || finest->level > 0 ||
        nearness.distance_m > selector->selection->detail_m || selector_overflows(selector) ||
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

bool claim_unrefined(struct selector *selector)
{
    while (selector->unrefined.count && !selector_should_pause(selector)) {
        struct unrefined next = selector->unrefined.items[--selector->unrefined.count];
        refine(selector, next.entry, next.nearness, &next.history);
    }
    return !selector->unrefined.count;
}

void claim_cell(struct selector *selector, const struct cell *cell)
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
