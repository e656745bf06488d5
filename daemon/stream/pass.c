/* The pass, and when it runs.
 *
 * A pass runs when a view, a block, a world or the config has changed, and on a timer only while something waits for
 * memory, a release or a retry. While workers are busy, blocks finish far more often than frames are worth making, so
 * the loop rests between passes. A move does not wait for that.
 *
 * A full pass goes through every claim, which for heavy views takes many milliseconds. Beside those, the others get
 * partial passes, which only add to what the last full one granted, and keep up the work that it asked for. */
#include "base/clock.h"
#include "stream/priority.h"
#include "stream/state.h"

/* While blocks keep finishing, frames for them are this far apart at least. */
#define LOADING_GAP_NS (4 * NS_PER_MS)
/* A pass looks for moves this often. */
#define MOVE_GAP_NS (NS_PER_MS / 2)
#define FIRST_POLL_NS (2 * NS_PER_MS)
#define LAST_POLL_NS (256 * NS_PER_MS)
/* However long passes take, collision at a player's feet waits no longer than this for one. */
#define UNDERFOOT_REST_NS (8 * NS_PER_MS)
/* Between the steps of evicting, forgetting and trimming. Workers yield to the loop, so it must not be busy all the
 * time. */
#define CLEANUP_GAP_NS (NS_PER_MS / 2)
#define TIDY_DELAY_NS (2 * NS_PER_S)
/* Punching this much takes a fraction of a millisecond. */
#define TRIM_STEP_BYTES (2 * MIB)

enum {
    IDLE_TICKS = 4,
    /* While workers are busy, the loop rests this many times as long as a pass takes: longer where nobody is close to
     * what has changed. */
    RESTS_PER_PASS = 6,
    FAR_RESTS_PER_PASS = 20,
    /* Between full passes, while a heavy view has a move to be answered or no work left. */
    EAGER_RESTS_PER_PASS = 2,
};

void stream_pass_within(struct stream *stream, uint64_t delay_ns)
{
    timer_start_within(stream->loop, &stream->pass_timer, delay_ns);
}

static void pass_after_rest(struct stream *stream, uint64_t rest_ns)
{
    stream->poll_ns = FIRST_POLL_NS;
    stream_pass_within(stream, less_or_zero(stream->pass_ended_ns + rest_ns, clock_now_ns()));
}

static uint64_t loading_rest_ns(const struct stream *stream, unsigned rests_per_pass)
{
    return max_u64(LOADING_GAP_NS, rests_per_pass * stream->pass_took_ns);
}

static bool waits_for_memory(const struct stream *stream)
{
    return stream->awaits_release || stream->scheduler.starved || stream->stuck_frames_cost;
}

/* A pass follows in any case, to mark what the views want now. */
static void answer_moves(struct timer *timer)
{
    struct stream *stream = CONTAINER_OF(timer, struct stream, move_timer);
    stream->now_ns = clock_now_ns();
    stream->turn++;
    bool can_wait = answer_early(stream) && !waits_for_memory(stream);
    /* The loop's timers count in milliseconds, so a short rest would be a long one. */
    uint64_t short_rest_ns = stream->pass_took_ns > 2 * NS_PER_MS ? stream->pass_took_ns / 2 : 0;
    pass_after_rest(stream, can_wait ? loading_rest_ns(stream, RESTS_PER_PASS) : short_rest_ns);
}

void stream_wake(struct stream *stream)
{
    timer_start(stream->loop, &stream->move_timer, 0);
}

static void block_changed(struct scheduler *scheduler, const struct block *block)
{
    struct stream *stream = CONTAINER_OF(scheduler, struct stream, scheduler);
    struct stream_world *world = block ? block->table->world : NULL;
    if (world && block->error)
        stream_world_note_error(world, block);
    bool is_far = block && priority_tier(block->priority) >= TIER_FAR_DETAIL;
    uint64_t rest_ns = loading_rest_ns(stream, is_far ? FAR_RESTS_PER_PASS : RESTS_PER_PASS);
    /* Waiting would only leave the workers idle, or keep an edit from being seen. */
    if (block ? world && priority_tier(block->priority) <= TIER_UNDERFOOT && stream_world_lag_ns(world)
              : !scheduler->running)
        rest_ns = less_or_zero(2 * stream->pass_took_ns, NS_PER_MS / 2);
    /* A block may be finished by the pass itself, whose rest has yet to begin. */
    else if (is_far && stream->is_in_pass)
        rest_ns += clock_now_ns() - stream->pass_ended_ns;
    pass_after_rest(stream, block && block->is_urgent ? min_u64(rest_ns, UNDERFOOT_REST_NS) : rest_ns);
}

static void collect_releases(struct stream *stream)
{
    VECTOR_EACH (view, &stream->views)
        if (outbox_collect(&(*view)->outbox))
            stream->poll_ns = FIRST_POLL_NS;
}

/* So that a long pass keeps no move waiting for all of it. */
static void make_way_for_moves(struct stream *stream)
{
    uint64_t started_ns = clock_now_ns();
    if (started_ns < stream->answered_early_ns + MOVE_GAP_NS)
        return;
    answer_early(stream);
    stream->pass_paused_ns += stream->answered_early_ns - started_ns;
}

static bool is_left_out(const struct view *view)
{
    return view->world->stream->is_pass_partial && view_is_heavy(view);
}

static void request_and_serve(struct view *view)
{
    struct stream *stream = view->world->stream;
    make_way_for_moves(stream);
    view->served_pass = stream->blocks.pass;
    if (!view->is_granted || !view->is_stale || is_left_out(view))
        return;
    view_request(view);
    if (view_is_current(view))
        view_serve_or_defer(view);
}

/* Somebody is waiting for each view that has moved, so those go first. Frames go out before work is started, so that
 * the loop is not made to wait for a core by its own workers. */
static void serve_views(struct stream *stream)
{
    VECTOR_EACH (view, &stream->views)
        if (!is_left_out(*view))
            view_note_verdicts(*view);
    VECTOR_EACH (view, &stream->views)
        if ((*view)->has_moved)
            request_and_serve(*view);
    VECTOR_EACH (view, &stream->views)
        if ((*view)->served_pass != stream->blocks.pass)
            request_and_serve(*view);
    make_way_for_moves(stream);
    scheduler_commit(&stream->scheduler);
}

/* When the next full pass is due, or 0 where there is no call for partial ones. */
static uint64_t full_pass_due_ns(const struct stream *stream)
{
    unsigned rests = 0;
    bool has_light = false;
    VECTOR_EACH (each, &stream->views) {
        const struct view *view = *each;
        if (view_is_overdue(view))
            return 0;
        if (!view_is_heavy(view)) {
            has_light |= !view->owner->rank;
            continue;
        }
        bool is_eager = !view->is_granted || view->is_withheld || (view->is_stale && !stream->scheduler.running);
        unsigned own = is_eager ? EAGER_RESTS_PER_PASS : view->is_stale ? RESTS_PER_PASS : FAR_RESTS_PER_PASS;
        rests = rests && rests < own ? rests : own;
    }
    if (!rests || !has_light)
        return 0;
    /* It does not follow right on a step of the backlog, unless those keep coming. */
    uint64_t due_ns = stream->full_pass_ended_ns + rests * stream->full_pass_took_ns;
    return max_u64(due_ns, min_u64(stream->next_backlog_ns, due_ns + EAGER_RESTS_PER_PASS * stream->full_pass_took_ns));
}

/* An edit may have changed which block a cell is. */
static bool is_still_needed(const struct block *block)
{
    const struct stream_world *world = block->table->world;
    return block_is_wanted(block) && world &&
           (!block->table->source->takes_edits || world->granted_generation == world->generation);
}

/* False if a full pass has to do it. */
static bool begin_partial_pass(struct stream *stream)
{
    VECTOR_EACH (view, &stream->views)
        if (!view_is_heavy(*view))
            view_select_images(*view);
    block_queue kept = scheduler_begin_partial(&stream->scheduler);
    size_t count = 0;
    VECTOR_EACH (block, &kept)
        if (is_still_needed(*block))
            kept.items[count++] = *block;
    kept.count = count;
    bool is_granted = grant_more(stream, &kept);
    if (is_granted) {
        VECTOR_EACH (block, &kept)
            scheduler_request_again(&stream->scheduler, *block);
        VECTOR_EACH (view, &stream->views)
            if (view_is_heavy(*view))
                view_request_probes(*view);
    }
    VECTOR_FREE(&kept);
    return is_granted;
}

static void begin_full_pass(struct stream *stream)
{
    VECTOR_EACH (view, &stream->views)
        view_select_images(*view);
    make_way_for_moves(stream);
    grant(stream);
    scheduler_begin(&stream->scheduler);
    LIST_EACH (world, &stream->worlds, struct stream_world, link)
        world->granted_generation = world->generation;
}

static void keep_records(const struct selection *selection, uint64_t pass)
{
    VECTOR_EACH (claim, &selection->claims)
        if (claim->block)
            claim->block->seen_pass = pass;
    VECTOR_EACH (entry, &selection->entries)
        if (entry->shown_block)
            entry->shown_block->seen_pass = pass;
}

static void start_forgetting(struct stream *stream)
{
    VECTOR_EACH (view, &stream->views) {
        keep_records(&(*view)->selection, stream->blocks.pass);
        if ((*view)->owner->selecting == *view)
            keep_records(&(*view)->next_selection, stream->blocks.pass);
    }
    blocks_start_forgetting(&stream->blocks);
    timer_start(stream->loop, &stream->forget_timer, 0);
}

static void set_timers(struct stream *stream)
{
    if (!stream->scheduler.starved)
        stream->starved_since_ns = 0;
    else if (!stream->starved_since_ns)
        stream->starved_since_ns = stream->now_ns;
    if (waits_for_memory(stream)) {
        stream_pass_within(stream, stream->poll_ns);
        stream->poll_ns = min_u64(2 * stream->poll_ns, LAST_POLL_NS);
    }
    if (stream->scheduler.next_retry_ns)
        stream_pass_within(stream, less_or_zero(stream->scheduler.next_retry_ns, clock_now_ns()));
    if (stream->options.idle_ms && !timer_is_running(&stream->idle_timer))
        timer_start(stream->loop, &stream->idle_timer, stream->options.idle_ms * NS_PER_MS / (IDLE_TICKS - 1));
}

/* `due_ns` is when the full pass was due. */
static void end_pass(struct stream *stream, uint64_t due_ns)
{
    stream->is_in_pass = false;
    stream->pass_ended_ns = clock_now_ns();
    uint64_t took_ns = stream->pass_ended_ns - stream->now_ns - stream->pass_paused_ns;
    /* Rests follow the passes that a light view can expect. */
    if (!due_ns || stream->now_ns < due_ns)
        stream->pass_took_ns = took_ns;
    if (stream->is_pass_partial) {
        stream_pass_within(stream, less_or_zero(due_ns, stream->pass_ended_ns));
        return;
    }
    stream->full_pass_ended_ns = stream->pass_ended_ns;
    stream->full_pass_took_ns = took_ns;
    if (due_ns)
        backlog_rest(stream, took_ns);
}

static void pass(struct timer *timer)
{
    struct stream *stream = CONTAINER_OF(timer, struct stream, pass_timer);
    stream->now_ns = clock_now_ns();
    stream->is_in_pass = true;
    stream->pass_paused_ns = 0;
    stream->awaits_release = false;
    stream->blocks.pass++;
    stream->turn++;
    collect_releases(stream);
    answer_early(stream);
    VECTOR_EACH (view, &stream->views)
        view_select(*view);
    make_way_for_moves(stream);
    uint64_t due_ns = full_pass_due_ns(stream);
    stream->is_pass_partial = stream->now_ns < due_ns && begin_partial_pass(stream);
    if (!stream->is_pass_partial)
        begin_full_pass(stream);
    serve_views(stream);
    if (!stream->is_pass_partial)
        stream_note_healing(stream);
    if (blocks_drain_old_tables(&stream->blocks))
        stream->poll_ns = FIRST_POLL_NS;
    stream->awaits_release |= blocks_have_old_tables(&stream->blocks);
    /* The budget may have been lowered. */
    if (arena_resident_bytes(stream->blocks.arena) > stream->options.budget_bytes) {
        blocks_shrink(&stream->blocks);
        timer_start(stream->loop, &stream->trim_timer, 0);
        stream->awaits_release = true;
    }
    if (!stream->is_pass_partial &&
        (blocks_should_forget(&stream->blocks) || (stream->is_untidy && !stream->blocks.forgetting_pass)))
        start_forgetting(stream);
    if (VALIDATING)
        stream_validate(stream);
    set_timers(stream);
    end_pass(stream, due_ns);
}

static void forget(struct timer *timer)
{
    struct stream *stream = CONTAINER_OF(timer, struct stream, forget_timer);
    if (blocks_forget_some(&stream->blocks)) {
        timer_start(stream->loop, timer, CLEANUP_GAP_NS);
    } else if (stream->is_untidy) {
        stream->is_untidy = false;
        draft_free(&stream->draft);
        ledger_shrink(&stream->ledger);
        memory_trim_heap();
    }
}

static void tidy(struct timer *timer)
{
    struct stream *stream = CONTAINER_OF(timer, struct stream, tidy_timer);
    VECTOR_EACH (view, &stream->views)
        if (selection_is_large(&(*view)->selection))
            return;
    stream->is_untidy = true;
    stream_pass_within(stream, 0);
}

void stream_tidy_later(struct stream *stream)
{
    if (!timer_is_running(&stream->tidy_timer))
        timer_start(stream->loop, &stream->tidy_timer, TIDY_DELAY_NS);
}

static void trim(struct timer *timer)
{
    struct stream *stream = CONTAINER_OF(timer, struct stream, trim_timer);
    arena_trim(stream->blocks.arena, TRIM_STEP_BYTES);
    if (stream->blocks.arena->touched.bytes)
        timer_start(stream->loop, timer, CLEANUP_GAP_NS);
}

static void evict_idle(struct timer *timer)
{
    struct stream *stream = CONTAINER_OF(timer, struct stream, evict_timer);
    if (blocks_evict_idle(&stream->blocks, IDLE_TICKS)) {
        timer_start(stream->loop, timer, CLEANUP_GAP_NS);
        stream_tidy_later(stream);
    } else if (!stream->was_busy) {
        /* Free pages are worth keeping while blocks are being built: fresh ones cost more than filling them does. */
        trim(&stream->trim_timer);
        memory_trim_heap();
    }
}

static void idle_tick(struct timer *timer)
{
    struct stream *stream = CONTAINER_OF(timer, struct stream, idle_timer);
    uint64_t tick_ns = stream->options.idle_ms * NS_PER_MS / (IDLE_TICKS - 1);
    if (!tick_ns)
        return;
    collect_releases(stream);
    stream->was_busy = stream->blocks.built != stream->built_at_tick;
    stream->built_at_tick = stream->blocks.built;
    if (blocks_age(&stream->blocks, IDLE_TICKS) || stream->was_busy)
        timer_start(stream->loop, timer, tick_ns);
    evict_idle(&stream->evict_timer);
}

void stream_configure(struct stream *stream, const struct stream_options *options)
{
    stream->options = *options;
    stream->blocks.arena->budget_bytes = options->budget_bytes;
    stream->scheduler.window_bytes = max_u64(options->inputs_bytes / 3, 1);
    stream->scheduler.most_slow_bytes = options->inputs_bytes;
    timer_stop(&stream->idle_timer);
    LIST_EACH (world, &stream->worlds, struct stream_world, link)
        stream_world_touch(world, false);
}

struct stream *stream_new(struct loop *loop, struct pool *pool, struct arena *arena,
                          const struct stream_options *options)
{
    struct stream *stream = NEW(struct stream);
    *stream = (struct stream){
        .loop = loop,
        .scheduler =
            {.blocks = &stream->blocks, .loop = loop, .pool = pool, .slow_pool = pool, .changed = block_changed},
        .deliveries = {.loop = loop, .pool = pool, .ended = view_delivery_ended},
        .move_timer.fire = answer_moves,
        .pass_timer.fire = pass,
        .backlog_timer.fire = backlog_step,
        .tidy_timer.fire = tidy,
        .evict_timer.fire = evict_idle,
        .idle_timer.fire = idle_tick,
        .trim_timer.fire = trim,
        .forget_timer.fire = forget,
        .poll_ns = FIRST_POLL_NS,
    };
    list_init(&stream->worlds);
    list_init(&stream->backlog);
    blocks_init(&stream->blocks, arena);
    scheduler_init(&stream->scheduler);
    stream_configure(stream, options);
    return stream;
}

void stream_use_slow_pool(struct stream *stream, struct pool *pool)
{
    stream->scheduler.slow_pool = pool;
}

void stream_use_background_pool(struct stream *stream, struct pool *pool)
{
    stream->deliveries.pool = pool;
}

void stream_free(struct stream *stream)
{
    if (!stream)
        return;
    if (stream->deliveries.count)
        pool_drain(stream->deliveries.pool);
    ledger_free(&stream->ledger);
    scheduler_stop(&stream->scheduler);
    while (blocks_drain_old_tables(&stream->blocks))
        continue;
    timer_stop(&stream->backlog_timer);
    timer_stop(&stream->tidy_timer);
    timer_stop(&stream->evict_timer);
    timer_stop(&stream->move_timer);
    timer_stop(&stream->pass_timer);
    timer_stop(&stream->idle_timer);
    timer_stop(&stream->trim_timer);
    timer_stop(&stream->forget_timer);
    VECTOR_FREE(&stream->views);
    draft_free(&stream->draft);
    free(stream);
}
