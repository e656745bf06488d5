/* Granting: which claims fit in the budget.
 *
 * Every full pass decides all claims afresh, so the result depends on what views want now and not on who came first.
 * Mostly everything fits, which an upper bound shows cheaply. Otherwise claims are charged to a ledger one group at a
 * time:
 *
 * - Ranks go one after another: all clients, and then each spawn point.
 * - Within a rank, essentials (collision and coarsest LODs) go before detail, and only essentials may use the reserve.
 *   So however much detail others hold, a newcomer gets a whole, coarse world.
 * - Frames cannot be taken back, so a client that is stopped keeps all that it was given. Half of the reserve is
 *   therefore only for the essentials of modest clients, and each of those leaves as much of it as it takes.
 * - Within a class, the owner that has been charged least goes next, with its most valuable claim. That is max-min
 *   fairness in bytes. A block that another has paid for costs nothing.
 * - After a view's first misfit, only its blocks that are resident already may stay. Otherwise small, cheap claims
 *   would take the room that the valuable one is waiting for.
 *
 * If the frames that clients have not released no longer fit beside the grant, it is narrowed in a second round with
 * those charged first.
 *
 * A block's cost is an estimate until its task has planned it. "Too large" is said only of known costs, so denied
 * claims are probed: planned, and not built. */
#include "base/clock.h"
#include "base/hash.h"
#include "stream/state.h"

/* A client that still holds a frame this long after the next was offered is not about to release it. */
#define STUCK_NS (500 * NS_PER_MS)

enum {
    FRAMES_IN_USE = 4, /* one being read, the newest taken, one on offer, and the next */
    MOST_PROBES = 32,
    /* Finding whose turn it is takes a look at every view, so among more than a few, a turn lasts for a part of the
     * budget. */
    FEW_VIEWS = 8,
    TURNS_PER_BUDGET = 2048,
};

static uint64_t frame_headroom(const struct stream *stream)
{
    uint64_t bytes = 0;
    VECTOR_EACH (view, &stream->views)
        bytes += FRAMES_IN_USE * ((*view)->outbox.frame_bytes + (*view)->outbox.shared_bytes);
    /* In coarse steps, so that the limit does not flutter with the size of frames. */
    uint64_t step = max_u64(stream->options.reserve_bytes / 8, stream->options.budget_bytes / 64);
    uint64_t in_use = stream->blocks.arena->used_bytes - stream->blocks.all_bytes;
    return min_u64((max_u64(bytes, in_use + bytes / 4) / step + 1) * step, stream->options.budget_bytes / 2);
}

static bool is_modest(const struct view *view, uint64_t essential_bytes, uint64_t all_bytes)
{
    const struct stream *stream = view->world->stream;
    uint64_t own_bytes = essential_bytes + view->owner->stuck_bytes;
    return !view->owner->rank && own_bytes <= stream->blocks.last_reserve_bytes / 2 &&
           all_bytes + own_bytes <= stream->blocks.limits.all_bytes;
}

static struct limits limits_of(const struct view *view, struct limits limits)
{
    uint64_t most_bytes = view->interest.options.max_bytes;
    return (struct limits){most_bytes ? min_u64(most_bytes, limits.all_bytes) : limits.all_bytes, limits.detail_bytes};
}

/* ---- One round ---- */

static bool group_is(const struct claim *group, bool (*test)(const struct block *))
{
    for (unsigned i = 0; i < group->group_size; i++)
        if (!test(group[i].block))
            return false;
    return true;
}

static bool is_present(const struct block *block)
{
    return block->presence != BLOCK_ABSENT;
}

static bool is_known(const struct block *block)
{
    if (block->error || block->presence == BLOCK_WHOLE)
        return true;
    VECTOR_EACH (need, &block->needs)
        if (!is_known(need->block))
            return false;
    return block->planned;
}

static void try_group(struct ledger *ledger, struct limits limits, struct view *view, struct claim *group)
{
    struct claim *after = group->after == NO_INDEX ? NULL : &view->selection.claims.items[group->after];
    /* Past a misfit only what is there already may stay: less valuable work must not take the room that is left. */
    if (!group->eligible || (after && after->verdict == DENIED) || (view->has_misfit && !group_is(group, is_present)))
        return;
    struct limits before = {ledger->all_bytes, ledger->detail_bytes};
    for (unsigned i = 0; i < group->group_size; i++)
        ledger_charge(ledger, group[i].block, group->is_detail);
    uint64_t cost_bytes = ledger->all_bytes - before.all_bytes;
    bool replaces = after && group->replaces;
    if (replaces)
        ledger_refund(ledger, after->block);

    struct limits allowed = {max_u64(limits.all_bytes, before.all_bytes),
                             max_u64(limits.detail_bytes, before.detail_bytes)};
    /* A lower limit is the view's own max_bytes. */
    bool may_use_reserve = !group->is_detail && limits.all_bytes == view->world->stream->common.all_bytes;
    if (ledger_is_within(ledger, allowed) ||
        (may_use_reserve && is_modest(view, view->owner->charged_bytes + cost_bytes, ledger->all_bytes))) {
        for (unsigned i = 0; i < group->group_size; i++)
            group[i].verdict = GRANTED;
        if (replaces)
            after->verdict = REPLACED;
        view->owner->charged_bytes += less_or_zero(ledger->all_bytes, before.all_bytes);
        return;
    }
    if (replaces)
        ledger_charge(ledger, after->block, after->is_detail);
    for (unsigned i = 0; i < group->group_size; i++)
        ledger_refund(ledger, group[i].block);
    /* A view that is too large anyway has nothing to learn, unless an estimate leaves much of the memory idle. */
    uint64_t idle_bytes = min_u64(allowed.all_bytes - before.all_bytes, allowed.detail_bytes - before.detail_bytes);
    bool is_worth_knowing = (group->required || view->selection.entries.items[group->entry].is_within) &&
                            (!view->is_too_large || idle_bytes > limits.detail_bytes / 8);
    if (!view->probes.count && is_worth_knowing && !group_is(group, is_known))
        for (unsigned i = 0; i < group->group_size; i++)
            VECTOR_PUSH(&view->probes, &group[i]);
    view->has_misfit |= cost_bytes <= (group->is_detail ? limits.detail_bytes : limits.all_bytes);
}

static struct claim *next_claim(const struct view *view, bool is_detail)
{
    if (view->cursor == view->selection.order.count)
        return NULL;
    struct claim *claim = selection_claim(&view->selection, view->cursor);
    return claim->is_detail == is_detail ? claim : NULL;
}

static struct view *next_view(struct view **views, size_t count, bool is_detail)
{
    struct view *best = NULL;
    float best_value = 0;
    for (size_t i = 0; i < count; i++) {
        const struct claim *claim = next_claim(views[i], is_detail);
        if (!claim)
            continue;
        if (!best || (views[i]->owner == best->owner ? claim->value > best_value
                                                     : views[i]->owner->charged_bytes < best->owner->charged_bytes)) {
            best = views[i];
            best_value = claim->value;
        }
    }
    return best;
}

static void share_class(struct ledger *ledger, struct limits limits, struct view **views, size_t count, bool is_detail)
{
    for (size_t i = 0; i < count; i++) {
        views[i]->owner->charged_bytes = 0;
        views[i]->has_misfit = false;
    }
    uint64_t turn_bytes = count > FEW_VIEWS ? limits.all_bytes / TURNS_PER_BUDGET : 0;
    for (struct view *view; (view = next_view(views, count, is_detail));) {
        /* What others have paid for already changes nobody's turn. */
        uint64_t bytes_before = ledger->all_bytes;
        for (struct claim *claim;
             ledger->all_bytes - bytes_before <= turn_bytes && (claim = next_claim(view, is_detail));) {
            place_prefetch(&view->selection, view->cursor++);
            try_group(ledger, limits, view, claim);
        }
    }
}

/* Only claims that are not denied yet take part, so each round narrows the one before. */
static void share(struct ledger *ledger, struct limits limits, struct view **views, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        views[i]->cursor = 0;
        VECTOR_EACH (claim, &views[i]->selection.claims) {
            claim->eligible = claim->verdict != DENIED;
            claim->verdict = DENIED;
        }
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && views[end]->owner->rank == views[first]->owner->rank)
            end++;
        share_class(ledger, limits, views + first, end - first, false);
        for (size_t i = first; i < end; i++)
            views[i]->owner->is_modest = is_modest(views[i], views[i]->owner->charged_bytes, 0);
        share_class(ledger, limits, views + first, end - first, true);
    }
}

/* ---- The rounds of a pass ---- */

static void charge_required(struct ledger *ledger, const struct view *view, bool is_detail)
{
    VECTOR_EACH (claim, &view->selection.claims) {
        if (!claim->required || claim->is_detail != is_detail)
            continue;
        claim_prefetch(&view->selection, claim);
        ledger_charge(ledger, claim->block, is_detail);
    }
}

/* By costs that are known, so it is never said too soon. */
static void weigh_alone(struct stream *stream, struct view *view)
{
    struct limits limits = limits_of(view, stream->common);
    struct ledger *ledger = &stream->ledger;
    ledger_start(ledger, &stream->blocks, COST_KNOWN);
    charge_required(ledger, view, false);
    view->essentials_too_large = !ledger_is_within(ledger, limits) || view->selection.halvings;
    charge_required(ledger, view, true);
    view->is_too_large = !ledger_is_within(ledger, limits) || selection_is_cut(&view->selection);
}

/* Beside other views, the first misfit comes long before the view would fill the budget alone, so its cost does not
 * tell whether the view is too large. Follows weigh_alone(), and probes about as much as would settle that. */
static void probe_past_misfit(struct stream *stream, struct view *view)
{
    struct limits limits = limits_of(view, stream->common);
    struct limits sum = {stream->ledger.all_bytes, stream->ledger.detail_bytes};
    VECTOR_EACH (claim, &view->selection.claims) {
        if (!claim->required || claim->verdict != DENIED || is_known(claim->block))
            continue;
        VECTOR_PUSH(&view->probes, claim);
        struct source *source = claim->block->table->source;
        uint64_t bytes = min_u64(source->ops->estimate(source, claim->block->key).bytes, limits.all_bytes);
        sum.all_bytes += bytes;
        sum.detail_bytes += claim->is_detail ? bytes : 0;
        if (view->probes.count == MOST_PROBES || sum.all_bytes > limits.all_bytes ||
            sum.detail_bytes > limits.detail_bytes)
            return;
    }
}

static bool lacks_required(const struct view *view)
{
    VECTOR_EACH (claim, &view->selection.claims)
        if (claim->required && claim->verdict == DENIED)
            return true;
    return false;
}

static void enter_claims(struct stream *stream, struct view *view)
{
    /* A spawn point that can never be ready should not keep memory from those that can. */
    bool takes_detail = !(view->owner->rank && view->is_too_large);
    VECTOR_EACH (claim, &view->selection.claims)
        claim->verdict = takes_detail || !claim->is_detail ? GRANTED : DENIED;
    view->probes.count = 0;
    view->is_granted = true;
    view->owner->charged_bytes = view->owner->stuck_bytes = 0;
    if (view->interest.options.max_bytes) {
        ledger_start(&stream->ledger, &stream->blocks, COST_ESTIMATED);
        share(&stream->ledger, limits_of(view, stream->common), &view, 1);
    }
}

static void charge_stuck_frames(struct stream *stream)
{
    VECTOR_EACH (view, &stream->views)
        (*view)->owner->stuck_bytes = 0;
    VECTOR_EACH (view, &stream->views) {
        uint64_t bytes_before = stream->ledger.all_bytes;
        for (int slot = 0; slot < FRAME_SLOTS; slot++) {
            const struct published *frame = (*view)->outbox.slots[slot];
            if (!frame ||
                !(frame->superseded_ns ? frame->superseded_ns + STUCK_NS <= stream->now_ns : (*view)->is_withheld))
                continue;
            VECTOR_EACH (block, &frame->blocks)
                ledger_charge(&stream->ledger, *block, (*block)->is_detail);
        }
        (*view)->owner->stuck_bytes += stream->ledger.all_bytes - bytes_before;
    }
}

static bool charge_all(struct ledger *ledger, struct view *view, bool is_detail, uint64_t most_bytes)
{
    VECTOR_EACH (claim, &view->selection.claims) {
        if (claim->verdict != GRANTED || claim->is_detail != is_detail)
            continue;
        claim_prefetch(&view->selection, claim);
        ledger_charge(ledger, claim->block, is_detail);
        view->owner->charged_bytes += is_detail ? 0 : claim->block->charged_bytes;
        if (ledger->all_bytes > most_bytes)
            return false;
    }
    return true;
}

static void mark_replaced(struct view *view)
{
    struct claim *claims = view->selection.claims.items;
    VECTOR_EACH (claim, &view->selection.claims)
        if (claim->replaces && claim->verdict != DENIED)
            claims[claim->after].verdict = REPLACED;
}

/* Where everything fits in the room for detail alone, neither turns nor classes can change a verdict. */
static bool grant_all(struct stream *stream, struct limits limits)
{
    struct ledger *ledger = &stream->ledger;
    ledger_start(ledger, &stream->blocks, COST_AT_MOST);
    VECTOR_EACH (view, &stream->views) {
        mark_replaced(*view);
        if (!charge_all(ledger, *view, false, limits.detail_bytes))
            return false;
    }
    VECTOR_EACH (view, &stream->views)
        if (!charge_all(ledger, *view, true, limits.detail_bytes))
            return false;
    charge_stuck_frames(stream);
    VECTOR_EACH (view, &stream->views)
        (*view)->owner->is_modest = is_modest(*view, (*view)->owner->charged_bytes, 0);
    return ledger->all_bytes <= limits.detail_bytes;
}

/* Headroom for frames that have grown comes off the limit, which may then lie below what is stuck. Modest clients get
 * their room from that headroom. */
static void keep_reserve_above_stuck(struct stream *stream)
{
    struct blocks *blocks = &stream->blocks;
    uint64_t frame_bytes = blocks->arena->used_bytes - blocks->all_bytes + blocks->last_reserve_bytes / 8;
    uint64_t most_bytes = less_or_zero(stream->options.budget_bytes, frame_bytes);
    blocks->limits.all_bytes = max_u64(blocks->limits.all_bytes,
                                       min_u64(stream->ledger.all_bytes + blocks->last_reserve_bytes / 2, most_bytes));
}

/* Returns whether frames that clients have not released cost anyone a claim. */
static bool grant_in_turn(struct stream *stream, struct limits limits)
{
    struct blocks *blocks = &stream->blocks;
    struct ledger *ledger = &stream->ledger;
    VECTOR_EACH (view, &stream->views)
        (*view)->owner->stuck_bytes = 0;
    ledger_start(ledger, blocks, COST_ESTIMATED);
    share(ledger, limits, stream->views.items, stream->views.count);
    struct limits common = stream->common;
    struct limits allowed = {max_u64(common.all_bytes, ledger->all_bytes), common.detail_bytes};
    charge_stuck_frames(stream);
    if (ledger_is_within(ledger, allowed))
        return false;
    /* Their holders gain nothing by it, since no claim is granted that the fair round denied. */
    ledger_start(ledger, blocks, COST_ESTIMATED);
    charge_stuck_frames(stream);
    keep_reserve_above_stuck(stream);
    share(ledger, common, stream->views.items, stream->views.count);
    return true;
}

void view_note_verdicts(struct view *view)
{
    struct stream *stream = view->world->stream;
    bool was_too_large = view->is_too_large;
    view->is_too_large = selection_is_cut(&view->selection);
    view->essentials_too_large = view->selection.halvings;
    if (lacks_required(view)) {
        weigh_alone(stream, view);
        if (!view->is_too_large && !view->probes.count && !view->owner->rank)
            probe_past_misfit(stream, view);
    }
    /* This pass shared the memory out by what was known before. */
    if (view->owner->rank && view->is_too_large != was_too_large)
        stream_pass_within(stream, 0);
    uint64_t verdicts = view->is_too_large + 2u * stream->stuck_frames_cost;
    bool was_short = !view->has_all && view->outbox.latest;
    view->has_all = true;
    VECTOR_EACH (claim, &view->selection.claims) {
        verdicts = verdicts * 0x9E3779B97F4A7C15u + claim->verdict;
        view->has_all &= claim->verdict != DENIED;
    }
    view->regains_detail = view->has_all && (was_short || view->regains_detail);
    view->is_stale |= verdicts != view->verdicts || view->probes.count;
    view->verdicts = verdicts;
}

bool grant_resident(struct view *view)
{
    if (view->interest.options.max_bytes)
        return false;
    VECTOR_EACH (claim, &view->selection.claims)
        claim->verdict = GRANTED;
    mark_replaced(view);
    VECTOR_EACH (claim, &view->selection.claims) {
        claim_prefetch(&view->selection, claim);
        if (claim->verdict == GRANTED && claim->block->presence != BLOCK_WHOLE)
            return false;
    }
    view->is_granted = true;
    return true;
}

/* A view that had all that it claimed can do without turns, for as long as it gets all again. */
static bool may_add(const struct view *view)
{
    return !view_is_heavy(view) && view->has_all;
}

bool grant_more(struct stream *stream, const block_queue *kept)
{
    struct blocks *blocks = &stream->blocks;
    struct ledger *ledger = &stream->ledger;
    VECTOR_EACH (view, &stream->views) {
        if (may_add(*view))
            enter_claims(stream, *view);
        else if (!view_is_heavy(*view) && ((*view)->is_stale || !(*view)->is_granted))
            return false;
    }
    ledger_start(ledger, blocks, COST_ADDED);
    VECTOR_EACH (block, kept)
        ledger_charge(ledger, *block, (*block)->is_detail);
    for (int is_detail = 0; is_detail < 2; is_detail++) {
        VECTOR_EACH (view, &stream->views) {
            if (!may_add(*view))
                continue;
            mark_replaced(*view);
            charge_all(ledger, *view, is_detail, UINT64_MAX);
        }
    }
    /* A large view may have left nothing of the common room, so a little of the rest is lent until the next grant(). */
    struct limits room = {stream->common.all_bytes + stream->blocks.last_reserve_bytes / 4,
                          blocks->limits.detail_bytes};
    if (!ledger_is_within(ledger, (struct limits){less_or_zero(room.all_bytes, stream->granted.all_bytes),
                                                  less_or_zero(room.detail_bytes, stream->granted.detail_bytes)}))
        return false;
    ledger_commit_more(ledger);
    stream->granted.all_bytes += ledger->all_bytes;
    stream->granted.detail_bytes += ledger->detail_bytes;
    blocks->common_bytes = min_u64(max_u64(blocks->common_bytes, stream->granted.all_bytes), blocks->limits.all_bytes);
    return true;
}

void grant(struct stream *stream)
{
    struct blocks *blocks = &stream->blocks;
    blocks->limits.all_bytes = stream->options.budget_bytes - frame_headroom(stream);
    blocks->limits.detail_bytes =
        min_u64(stream->options.budget_bytes - stream->options.reserve_bytes, blocks->limits.all_bytes);
    blocks->last_reserve_bytes = min_u64(stream->options.reserve_bytes, blocks->limits.all_bytes) / 2;
    uint64_t common_bytes = blocks->limits.all_bytes - blocks->last_reserve_bytes;
    struct limits limits = stream->common =
        (struct limits){common_bytes, min_u64(blocks->limits.detail_bytes, common_bytes)};
    bool wants_it_all = false, was_short = false;
    VECTOR_EACH (view, &stream->views) {
        was_short |= !(*view)->has_all && !(*view)->interest.options.max_bytes;
        enter_claims(stream, *view);
        wants_it_all |= (*view)->is_too_large && !(*view)->essentials_too_large && !(*view)->owner->rank &&
                        !(*view)->interest.options.max_bytes && !(*view)->request.asset_kind;
    }
    /* A view that wants more than there is keeps exchanging detail, and the new has to be built while frames still hold
     * the old. So a part of the room stays free. */
    limits.detail_bytes -= wants_it_all ? limits.detail_bytes / 16 : 0;

    bool fits = !was_short && grant_all(stream, limits);
    stream->stuck_frames_cost = !fits && grant_in_turn(stream, limits);
    stream->granted =
        (struct limits){stream->ledger.all_bytes, fits ? stream->ledger.all_bytes : stream->ledger.detail_bytes};
    ledger_commit(&stream->ledger);
    blocks->common_bytes = min_u64(max_u64(limits.all_bytes, stream->ledger.all_bytes), blocks->limits.all_bytes);
}
