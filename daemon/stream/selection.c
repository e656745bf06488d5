#include "stream/selection.h"

#include "base/hash.h"
#include "base/sort.h"
#include "stream/priority.h"
#include "stream/reach.h"

#define HYSTERESIS 0.15f
/* What a view has is worth this much more than what it has not, so that swaying moves nothing in or out. */
#define STICKINESS ((1 + HYSTERESIS) / (1 - HYSTERESIS))
#define UNDERFOOT_M 16.0f
#define NEARBY_M 150.0f
/* A value is the distance out to which the claim is wanted, over the distance that it is at. These have no error to
 * take that from. */
#define IMAGE_WORTH_M 20000.0f
#define MOST_WORTH_M 1e9f
/* Opening a file takes a few round trips before its first cell can be asked for. So it starts this much sooner than
 * look-ahead does, and this much farther out, which also covers a game that gives no velocity. */
#define OPENING_S 3.0
#define OPENING_SCALE 1.25
#define OPENING_MARGIN_M 32.0

enum {
    MAX_ENTRIES = 1 << 17,
    MAX_EFFORT = 1 << 22,
    EFFORT_PER_ENTRY = 30,
    MAX_HALVINGS = 40,
};

struct selector {
    struct visitor visitor;
    struct selection *selection;
    struct selection *last;
    /* A selection is mostly like the last, so these follow it through that, and save most look-ups. */
    size_t last_entry, last_claim;
    const struct selection_input *input;
    struct reach reach;
    struct form form;
    float metres_per_error; /* a level is good enough from its error times this */
    uint32_t source_index;
    struct source *source;
    enum layer layer;
    uint64_t image_bytes;
};

/* What the view's last selection made of a cell. */
struct history {
    bool is_known, divided;
    uint8_t level;
    uint8_t granted_level; /* the finest, or NO_LEVEL */
    bool children_granted;
};

static struct entry *entry_at(const struct selector *selector, uint32_t index)
{
    return &selector->selection->entries.items[index];
}

static bool overflows(const struct selector *selector)
{
    const struct selection *selection = selector->selection;
    return selection->entries.count + selection->unknown.count > MAX_ENTRIES || selector->reach.effort > MAX_EFFORT;
}

static struct history history_of(const struct selection *last, const struct entry *before)
{
    struct history history = {.granted_level = NO_LEVEL};
    if (!before || before->first_claim == NO_INDEX)
        return history;
    const struct claim *claims = last->claims.items;
    history = (struct history){before->is_shown, before->divides, before->level, NO_LEVEL, false};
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
    uint64_t sort = (uint64_t)selector->source_index << 16 | (uint64_t)selector->layer << 8 | cell->kind;
    wc_id id = hash_number(hash_number(selector->source->identity, sort), cell->number) | 1;
    const struct entry *before = entry_before(selector, id);
    *history = history_of(selector->last, before);
    VECTOR_PUSH(&selection->entries, (struct entry){
                                         .cell = *cell,
                                         .id = id,
                                         .distance_m = nearness.distance_m,
                                         .source = selector->source_index,
                                         .first_claim = NO_INDEX,
                                         .layer = (uint8_t)selector->layer,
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

/* `bias` moves the boundary away from the side that the view is on. */
static bool is_good_enough(const struct selector *selector, const struct cell *cell, unsigned level, float distance_m,
                           float bias)
{
    const wc_view_options *options = selector->input->options;
    float finest_m = ldexpf(options->finest_m, -(int)selector->selection->halvings);
    if (options->detail == WC_DETAIL_FINEST || (finest_m > 0 && distance_m <= finest_m * (bias > 1 ? bias : 1)))
        return false;
    return options->detail == WC_DETAIL_COARSEST || distance_m >= good_from_m(selector, cell, level) * bias;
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

static float value_of(float worth_m, float distance_m, bool is_held)
{
    return ((worth_m < MOST_WORTH_M ? worth_m : MOST_WORTH_M) + 1) / (distance_m + 1) * (is_held ? STICKINESS : 1);
}

static uint32_t priority_for(const struct selector *selector, const struct entry *entry, struct nearness nearness,
                             bool is_detail, bool is_needed_now)
{
    bool nearby = nearness.distance_m <= NEARBY_M && nearness.is_within;
    /* Roots are few, and a late one is a very wide hole. */
    bool is_root = !is_detail && entry->cell.flags & CELL_DIVIDES;
    unsigned tier = is_detail ? TIER_FAR_DETAIL : TIER_FAR_ESSENTIAL;
    if (entry->layer == LAYER_COLLISION && selector->input->is_urgent)
        tier = TIER_URGENT;
    else if (entry->layer == LAYER_COLLISION && nearness.distance_m <= UNDERFOOT_M)
        tier = TIER_UNDERFOOT;
    else if (is_root || (entry->layer == LAYER_COLLISION && (nearby || nearness.ahead_m <= UNDERFOOT_M)))
        tier = TIER_NEAR_ESSENTIAL;
    else if (!is_needed_now)
        tier = is_detail || !nearness.is_near ? TIER_AHEAD : tier;
    else if (nearby && entry->layer == LAYER_IMAGES)
        tier = TIER_IMAGES;
    else if (nearby)
        tier = is_detail ? TIER_NEAR_DETAIL : TIER_NEAR_ESSENTIAL;
    return priority_of(selector->input->first_tier + tier, nearness.distance_m);
}

static uint32_t add_claim(struct selector *selector, struct claim claim)
{
    struct source *source = selector->source;
    const struct cell *cell = &entry_at(selector, claim.entry)->cell;
    struct block_key key = source->ops->level_key(source, selector->layer, cell, claim.level, &selector->form);
    const struct selection *last = selector->last;
    struct block *likely =
        selector->last_claim < last->claims.count ? last->claims.items[selector->last_claim++].block : NULL;
    claim.block = block_of_likely(source->table, key, likely);
    VECTOR_PUSH(&selector->selection->claims, claim);
    return (uint32_t)selector->selection->claims.count - 1;
}

static float first_worth_m(struct selector *selector, const struct entry *entry, struct block *block)
{
    if (entry->layer == LAYER_IMAGES) {
        selector->image_bytes += selector->source->ops->estimate(selector->source, block->key).bytes;
        return selector->image_bytes > selector->input->image_bytes ? 0 : IMAGE_WORTH_M;
    }
    if (entry->cell.flags & CELL_OPTIONAL)
        return entry->cell.reach_m > 0 ? entry->cell.reach_m : NEARBY_M;
    return entry->layer == LAYER_COLLISION ? 3 : 0;
}

/* Dressing starts at the level that it needs. Anything else starts at its coarsest, which stands in for the rest. */
static void claim_first(struct selector *selector, uint32_t index, struct nearness nearness,
                        const struct history *history)
{
    struct entry *entry = entry_at(selector, index);
    bool is_optional = entry->cell.flags & CELL_OPTIONAL;
    bool is_detail = is_optional || entry->layer == LAYER_IMAGES;
    entry->level = level_at(selector, &entry->cell, nearness.distance_m, history);
    entry->first_claim =
        add_claim(selector, (struct claim){
                                .entry = index,
                                .after = NO_INDEX,
                                .priority = priority_for(selector, entry, nearness, is_detail, entry->is_within),
                                .level = is_optional ? entry->level : entry->cell.level_count - 1,
                                .group_size = 1,
                                .is_detail = is_detail,
                                .required = entry->is_within,
                            });
    struct claim *claim = &selector->selection->claims.items[entry->first_claim];
    claim->value =
        value_of(first_worth_m(selector, entry, claim->block), nearness.distance_m, history->granted_level != NO_LEVEL);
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
        float worth_m = good_from_m(selector, &entry->cell, coarser.level) + selector->input->options->finest_m;
        float value = value_of(worth_m, nearness.distance_m, history->granted_level <= level);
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

static void refine(struct selector *selector, uint32_t index, struct nearness nearness, const struct history *history);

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
    shared.priority = priority_for(selector, &parent, nearness, true, shared.required);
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
    }
    for (uint32_t i = 0; i < count; i++)
        if (nearnesses[i].is_ahead)
            refine(selector, first + i, nearnesses[i], &histories[i]);
}

static void refine(struct selector *selector, uint32_t index, struct nearness nearness, const struct history *history)
{
    uint32_t last = claim_steps(selector, index, nearness, history);
    struct entry *entry = entry_at(selector, index);
    const struct claim *finest = &selector->selection->claims.items[last];
    float bias = bias_of(history->is_known, history->divided);
    if (!(entry->cell.flags & CELL_DIVIDES) || finest->level > 0 || overflows(selector) ||
        is_good_enough(selector, &entry->cell, 0, nearness.ahead_m, bias))
        return;
    entry->divides =
        entry->is_shown && entry->level == 0 && !is_good_enough(selector, &entry->cell, 0, nearness.distance_m, bias);
    float worth_m = good_from_m(selector, &entry->cell, 0) + selector->input->options->finest_m;
    float value = value_of(worth_m, nearness.distance_m, history->children_granted);
    claim_children(selector, index, nearness,
                   (struct claim){
                       .after = last,
                       .value = finest->is_detail && finest->value < value ? finest->value : value,
                       .is_detail = true,
                       .required = entry->divides && entry->is_within,
                   });
}

/* ---- The walk ---- */

static bool enter(struct visitor *visitor, const struct box *box)
{
    struct selector *selector = CONTAINER_OF(visitor, struct selector, visitor);
    bool enters = !overflows(selector) && reach_enter(&selector->reach, box, visitor->reach_m);
    if (!enters && selector->layer == LAYER_COLLISION)
        VECTOR_PUSH(&selector->selection->unknown, *box);
    return enters;
}

static void visit(struct visitor *visitor, const struct cell *cell)
{
    struct selector *selector = CONTAINER_OF(visitor, struct selector, visitor);
    struct nearness nearness = reach_measure(&selector->reach, &cell->box, cell->reach_m);
    if (!nearness.is_ahead) {
        if (selector->layer == LAYER_COLLISION)
            VECTOR_PUSH(&selector->selection->unknown, cell->box);
        return;
    }
    struct history history;
    uint32_t index = add_entry(selector, cell, nearness, &history);
    claim_first(selector, index, nearness, &history);
    if (selector->layer == LAYER_DRAWING)
        refine(selector, index, nearness, &history);
}

static void note_absent(struct selector *selector, const struct member *member)
{
    struct selection *selection = selector->selection;
    struct box box = member->has_box ? member->box : box_everywhere();
    if (box.min[0] > box.max[0])
        return;
    if (selector->layer == LAYER_COLLISION)
        VECTOR_PUSH(&selection->unknown, box);
    struct nearness nearness =
        member->has_box ? reach_measure(&selector->reach, &box, 0) : (struct nearness){.is_within = true};
    if (nearness.is_within)
        VECTOR_PUSH(&selection->absent,
                    (struct absent_member){selector->source_index, (uint8_t)selector->layer, nearness.distance_m});
}

static void find_approached(struct selector *selector)
{
    const struct selection_input *input = selector->input;
    struct reach_options reach = {
        .scale = ldexp(input->has_margin ? OPENING_SCALE : 1, -(int)selector->selection->halvings),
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

static void walk_layer(struct selector *selector, enum layer layer)
{
    static const uint32_t wants[LAYER_COUNT] = {
        [LAYER_COLLISION] = WC_WANT_COLLISION, [LAYER_DRAWING] = WC_WANT_DRAWING, [LAYER_IMAGES] = WC_WANT_IMAGES};
    const struct selection_input *input = selector->input;
    const wc_view_options *options = input->options;
    if (!(options->wants & wants[layer]))
        return;
    struct reach_options reach = {
        .scale = ldexp(1, -(int)selector->selection->halvings),
        .most_m = layer == LAYER_COLLISION && (options->wants & WC_WANT_DRAWING) ? options->collision_m : INFINITY,
        .lookahead_s = options->lookahead_s,
        .has_margin = input->has_margin,
    };
    selector->layer = layer;
    reach_start(&selector->reach, input->foci, input->focus_count, &reach);
    for (selector->source_index = 0; selector->source_index < input->member_count; selector->source_index++) {
        const struct member *member = &input->members[selector->source_index];
        selector->source = member->source;
        selector->visitor.reach_m = 0;
        if (member->source)
            member->source->ops->walk(member->source, layer, &selector->visitor);
        if (!member->source || member->source->is_partial)
            note_absent(selector, member);
    }
}

static void put_in_order(struct selection *selection)
{
    for (uint32_t i = 0; i < selection->claims.count; i++) {
        const struct claim *claim = &selection->claims.items[i];
        uint32_t bits;
        memcpy(&bits, &claim->value, sizeof bits);
        if (claim->group_size)
            VECTOR_PUSH(&selection->order, (uint64_t)claim->is_detail << 63 | (uint64_t)(~bits & INT32_MAX) << 32 | i);
    }
    sort_by_high_half(selection->order.items, selection->order.count);
}

void selection_clear(struct selection *selection)
{
    selection->entries.count = selection->claims.count = selection->order.count = selection->unknown.count = 0;
    selection->absent.count = selection->approached.count = 0;
    selection->whole_reach_m = INFINITY;
    selection->effort = 0;
    map_clear(&selection->index);
}

void select_cells(struct selection *selection, struct selection *last, const struct selection_input *input)
{
    const wc_view_options *options = input->options;
    struct selector selector = {
        .visitor = {.enter = enter, .visit = visit},
        .selection = selection,
        .last = last,
        .input = input,
        .form = {options->delivery, options->attributes},
        .metres_per_error = options->height_px / (2 * tanf(options->fov_y_rad / 2)) / options->tolerance_px,
    };
    /* The whole reach is always tried, since the view may never move again. After that, what served last time. */
    unsigned likely = last->halvings - (last->halvings && last->entries.count < MAX_ENTRIES / 16);
    uint64_t effort = 0;
    for (selection->halvings = 0;; selection->halvings = (unsigned)max_u64(selection->halvings + 2, likely)) {
        selection_clear(selection);
        selector.reach.effort = selector.image_bytes = 0;
        for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
            walk_layer(&selector, layer);
        effort += selector.reach.effort + EFFORT_PER_ENTRY * selection->entries.count;
        if (!overflows(&selector) || selection->halvings >= MAX_HALVINGS)
            break;
    }
    for (size_t i = 0; i < input->focus_count && selection->halvings; i++)
        selection->whole_reach_m =
            fminf(selection->whole_reach_m, (float)ldexp(input->foci[i].reach_m, -(int)selection->halvings));
    find_approached(&selector);
    selection->effort = effort;
    reach_free(&selector.reach);
    put_in_order(selection);
}

bool select_asset(struct selection *selection, const struct open_view *request, const struct member *member,
                  struct error *error)
{
    selection_clear(selection);
    struct source *source = member->source;
    if (member->is_deferred)
        VECTOR_PUSH(&selection->approached, request->asset_source);
    if (!source || source->is_partial) {
        VECTOR_PUSH(&selection->absent, (struct absent_member){request->asset_source, LAYER_IMAGES, 0});
        return true;
    }
    struct asset_request asset = {request->asset_kind, request->asset_index, request->asset_attributes,
                                  request->asset_name};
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
    put_in_order(selection);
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
    map_free(&selection->index);
}
