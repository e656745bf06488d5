/* Why a view is late: what it waits for, how many bytes are left, and about how long they will take.
 *
 * The bytes come from the blocks that the view lacks, whose sources know what those have yet to read. The rates are
 * measured: of the link and the disk for each world, while some view waits for them, and of the workers for each
 * source. Reading and building overlap, so the slowest of the three is both the cause and the time.
 *
 * What is left is only what is known so far. A mesh that arrives may name images, or the pieces that it is made of. */
#include "base/clock.h"
#include "stream/state.h"

/* Between estimates. */
#define LEAST_GAP_NS (100 * NS_PER_MS)
#define MOST_GAP_NS (400 * NS_PER_MS)
/* After this long with no byte, nobody can tell when the next will come. */
#define SILENCE_NS (3 * NS_PER_S)
/* Until they have been measured. */
#define USUAL_DISK_BYTES_PER_S 2e8
#define USUAL_BUILT_BYTES_PER_S 5e8

enum {
    RESTS_PER_ESTIMATE = 20,
    /* Where more claims than this are lacking, a sample stands for them all. */
    MOST_CLAIMS = 1024,
};

typedef VECTOR(struct unbuilt) unbuilt_list;

/* What is left of some claims. */
struct work_left {
    uint64_t stamp;
    unbuilt_list *unbuilt; /* by member: those that may have something to read */
    struct reads reads;
    uint64_t memory_bytes;
    double building_s;
    uint32_t counts[WORK_STAGES];
    bool is_denied, is_unavailable;
};

/* ---- Rates ---- */

static double time_at(struct rate rate, double usual_bytes_per_s, uint64_t bytes)
{
    if (!bytes)
        return 0;
    if (rate.bytes > 0)
        return (double)bytes * rate.seconds / rate.bytes;
    return usual_bytes_per_s > 0 ? (double)bytes / usual_bytes_per_s : INFINITY;
}

/* No count is kept of what one world reads from the disk cache, so that shows only in how what is left falls. */
static void measure_rates(struct view *view, struct reads left, uint64_t fetched_bytes, uint64_t now_ns)
{
    struct stream_world *world = view->world;
    struct delay_sample last = view->delay_sample;
    double seconds = (double)(now_ns - last.at_ns) / NS_PER_S;
    uint64_t gained_bytes = less_or_zero(fetched_bytes, last.fetched_bytes);
    bool has_moved = last.move_count != view->interest.move_count;
    if (last.left.link_bytes)
        rate_add(&world->link_rate, (double)gained_bytes, seconds);
    else if (last.left.disk_bytes && !has_moved)
        rate_add(&world->disk_rate, (double)max_u64(gained_bytes, less_or_zero(last.left.disk_bytes, left.disk_bytes)),
                 seconds);
    view->delay_sample = (struct delay_sample){now_ns, gained_bytes || !last.left.link_bytes ? now_ns : last.heard_ns,
                                               fetched_bytes, left, view->interest.move_count};
}

/* ---- What is left ---- */

static void add_block(struct work_left *left, struct block *block, uint32_t member, bool is_slow)
{
    if (block->presence == BLOCK_WHOLE || block->error >= BLOCK_ERROR_PERMANENT || block->stamp == left->stamp)
        return;
    block->stamp = left->stamp;
    struct source *source = block->table->source;
    uint64_t bytes = block->planned ? block->bytes : source->ops->estimate(source, block->key).bytes;
    left->memory_bytes += min_u64(bytes, (uint64_t)1 << 42);
    left->building_s += time_at(block->table->build_rates[is_slow], USUAL_BUILT_BYTES_PER_S, bytes);
    left->is_unavailable |= block->error == BLOCK_ERROR_UNAVAILABLE;
    const struct task *task;
    enum work_stage stage = scheduler_stage(block, &task);
    left->counts[stage]++;
    if (stage <= WORK_READING || block->presence == BLOCK_GROWING)
        VECTOR_PUSH(&left->unbuilt[member], (struct unbuilt){block->key, task, block->planned});
    VECTOR_EACH (need, &block->needs)
        add_block(left, need->block, member, is_slow);
}

/* A source that cannot say has only the inputs of the tasks that are waiting now. */
static struct reads reads_of(const struct member *member, const unbuilt_list *unbuilt)
{
    struct source *source = member->source;
    if (source->ops->reads_left)
        return source->ops->reads_left(source, unbuilt->items, unbuilt->count);
    uint64_t bytes = 0;
    VECTOR_EACH (each, unbuilt)
        bytes += each->task ? source->ops->estimate(source, each->key).input_bytes : 0;
    return member->is_remote ? (struct reads){.link_bytes = bytes} : (struct reads){.disk_bytes = bytes};
}

static bool is_essential(const struct claim *claim)
{
    return claim->required && !claim->is_detail;
}

/* Playable takes the essentials, granted or not, and whatever goes ahead of the last of them. */
static bool is_awaited(const struct claim *claim, bool until_playable, uint32_t last_priority)
{
    bool is_coming = claim->verdict == GRANTED && claim->priority <= last_priority;
    return (is_coming || (until_playable && is_essential(claim))) && claim->block->presence != BLOCK_WHOLE;
}

static struct work_left work_left_of(const struct view *view, bool until_playable)
{
    const struct selection *selection = &view->selection;
    const struct stream_world *world = view->world;
    struct work_left left = {.stamp = ++world->stream->blocks.last_stamp,
                             .unbuilt = memory_new(world->members.count, sizeof *left.unbuilt)};
    uint32_t last_priority = until_playable ? 0 : UINT32_MAX;
    size_t stride = 1 + max_u64(view->prospects.pending, view->has_all ? 0 : selection->claims.count / 8) / MOST_CLAIMS;
    const struct claim *claims = selection->claims.items;
    for (size_t i = 0; until_playable && i < selection->claims.count; i++) {
        left.is_denied |= is_essential(&claims[i]) && claims[i].verdict == DENIED;
        if (i % stride == 0 && is_essential(&claims[i]) && claims[i].block->presence != BLOCK_WHOLE)
            last_priority = (uint32_t)max_u64(last_priority, claims[i].priority);
    }
    for (size_t first = 0; first < selection->claims.count; first += stride) {
        /* A cell has a claim for each level, so a steady stride could meet the same level of every cell. */
        size_t i = first + hash_number(0, first) % stride;
        if (i >= selection->claims.count || !is_awaited(&claims[i], until_playable, last_priority))
            continue;
        const struct entry *entry = &selection->entries.items[claims[i].entry];
        add_block(&left, claims[i].block, entry->source,
                  entry->layer == LAYER_IMAGES && view->interest.options.image_format != WC_IMAGES_STORED);
    }
    for (size_t i = 0; i < world->members.count; i++) {
        struct reads reads =
            left.unbuilt[i].count ? reads_of(&world->members.items[i], &left.unbuilt[i]) : (struct reads){0};
        left.reads.link_bytes += stride * reads.link_bytes;
        left.reads.disk_bytes += stride * reads.disk_bytes;
        VECTOR_FREE(&left.unbuilt[i]);
    }
    free(left.unbuilt);
    left.memory_bytes *= stride;
    left.building_s *= (double)stride;
    return left;
}

/* ---- The cause ---- */

/* The workers are shared fairly among the clients that wait for them. */
static double workers_of(const struct view *view)
{
    const struct stream *stream = view->world->stream;
    const struct owner *last = NULL;
    unsigned sharers = 1;
    VECTOR_EACH (other, &stream->views) {
        const struct owner *owner = (*other)->owner;
        if (owner == view->owner || owner == last || owner->rank ||
            (*other)->report.until_settled.cause != WC_CAUSE_WORKERS)
            continue;
        last = owner;
        sharers++;
    }
    return (double)pool_workers(stream->scheduler.pool) / sharers;
}

/* A member that it needs and that is still opening, or NULL. Nothing is known yet of what it holds. */
static const struct member *opening_member(const struct view *view)
{
    VECTOR_EACH (absent, &view->selection.absent)
        if (!view->world->members.items[absent->index].error)
            return &view->world->members.items[absent->index];
    return NULL;
}

static wc_delay delay_of(const struct view *view, const struct work_left *left, bool lacks_frame_room)
{
    const struct stream_world *world = view->world;
    const uint32_t *counts = left->counts;
    bool is_silent = left->is_unavailable || view->delay_sample.at_ns - view->delay_sample.heard_ns > SILENCE_NS;
    double link_s = time_at(is_silent ? (struct rate){0} : world->link_rate, 0, left->reads.link_bytes);
    double disk_s = time_at(world->disk_rate, USUAL_DISK_BYTES_PER_S, left->reads.disk_bytes);
    double reading_s = fmax(link_s, disk_s), building_s = left->building_s / workers_of(view);
    wc_delay delay = {link_s > disk_s ? WC_CAUSE_LINK : WC_CAUSE_DISK, (float)fmax(reading_s, building_s),
                      left->reads.link_bytes, left->reads.disk_bytes, left->memory_bytes};
    /* Slow workers hold reading back, so the two times come out alike. The queue then tells which is to blame. */
    double weight = counts[WORK_BUILDING] > counts[WORK_READING] ? 4 : counts[WORK_BUILDING] ? 1 : 0;
    if (weight * building_s >= reading_s)
        delay.cause = WC_CAUSE_WORKERS;
    const struct member *opening = opening_member(view);
    bool lacks_memory =
        left->is_denied || lacks_frame_room || counts[WORK_STARVED] > counts[WORK_READING] + counts[WORK_BUILDING];
    if (lacks_memory || opening) {
        delay.cause = lacks_memory ? WC_CAUSE_MEMORY : opening->is_remote ? WC_CAUSE_LINK : WC_CAUSE_DISK;
        delay.time_s = INFINITY;
    }
    return delay;
}

/* Keeps an estimate up to date until the next. */
static wc_delay less_fetched(wc_delay delay, uint64_t gained_bytes)
{
    if (gained_bytes >= delay.link_bytes)
        return delay;
    if (delay.cause == WC_CAUSE_LINK)
        delay.time_s *= 1 - (float)gained_bytes / (float)delay.link_bytes;
    delay.link_bytes -= gained_bytes;
    return delay;
}

void view_explain_delay(struct view *view, struct report *report, bool lacks_frame_room)
{
    const struct report *last = &view->report;
    uint32_t state = report->progress.state;
    /* An error that lasts is no delay. A view that is too large waits for memory, as a reload may bring more. */
    bool is_failing = report->unreachable & WC_STATE_PLAYABLE && !view->essentials_too_large;
    bool awaits_playable = !(state & WC_STATE_PLAYABLE) && !is_failing, awaits_settled = !(state & WC_STATE_SETTLED);
    if (!awaits_playable && !awaits_settled) {
        view->delay_sample = (struct delay_sample){0};
        return;
    }
    uint64_t now_ns = clock_now_ns();
    if (now_ns < view->next_estimate_ns && (!awaits_playable || last->until_playable.cause) &&
        (!awaits_settled || last->until_settled.cause) && state == last->progress.state) {
        uint64_t gained_bytes = less_or_zero(report->progress.fetched_bytes, last->progress.fetched_bytes);
        report->until_playable = awaits_playable ? less_fetched(last->until_playable, gained_bytes) : (wc_delay){0};
        report->until_settled = awaits_settled ? less_fetched(last->until_settled, gained_bytes) : (wc_delay){0};
        view->is_stale = true;
        stream_pass_within(view->world->stream, view->next_estimate_ns - now_ns);
        return;
    }
    struct work_left all = work_left_of(view, false);
    measure_rates(view, awaits_settled ? all.reads : (struct reads){0}, report->progress.fetched_bytes, now_ns);
    if (awaits_settled)
        report->until_settled = delay_of(view, &all, lacks_frame_room);
    if (awaits_playable) {
        /* A frame that is held back for a swap waits for its detail too. */
        struct work_left left = view->is_withheld ? all : work_left_of(view, true);
        left.is_denied |= view->selection.halvings != 0;
        report->until_playable = delay_of(view, &left, lacks_frame_room);
    }
    uint64_t ended_ns = clock_now_ns(),
             rest_ns = min_u64(max_u64(LEAST_GAP_NS, RESTS_PER_ESTIMATE * (ended_ns - now_ns)), MOST_GAP_NS);
    view->next_estimate_ns = ended_ns + rest_ns;
    /* A link that has gone silent changes no block, and so brings no pass. */
    if (view->prospects.pending)
        stream_pass_within(view->world->stream, MOST_GAP_NS);
}
