#include "stream/scheduler.h"

#include "base/clock.h"
#include "base/sort.h"
#include "stream/priority.h"

/* While the workers have all the jobs that they may, the rest of the queue is gone through this often at most. */
#define SWEEP_GAP_NS (5 * NS_PER_MS)
/* Tasks are started and stepped on the loop for about this long at a time, so that no move waits for all of them. */
#define TURN_NS (NS_PER_MS / 2)
/* Each worker is given jobs for about this long: enough to outlast a pass, and so little that new work is soon reached.
 */
#define BACKLOG_NS (4 * NS_PER_MS)
/* Retries are rounded up to this, so that many share one pass. */
#define RETRY_GRAIN_NS ((uint64_t)1 << 23)

enum {
    /* A requester with more urgent blocks than this has none, while others are waiting too. */
    MOST_URGENT_BLOCKS = 64,
    WINDOW_TASKS = 1024,
    LEAST_JOBS_PER_WORKER = 3,
    MOST_JOBS_PER_WORKER = 32,
    RESTS_PER_SWEEP = 40,
    /* Priorities that differ only below this bit, by a quarter of their rank at most, are not worth passing on. */
    PRIORITY_GRAIN_BITS = 14,
};

enum step {
    STEP_GATHER,
    STEP_WAIT, /* for task_wake() */
    STEP_PLAN,
    STEP_FILL,
};

struct work {
    struct job job;
    struct list link;
    struct block *block;
    struct task *task;
    enum step step;
    bool succeeded;
    bool has_memory, lacks_pages;
    uint32_t gathered_priority;
    uint64_t input_bytes;
    uint64_t step_took_ns;

    struct plan plan;
    struct allotment allotment;
    struct fill fill;
    struct contents contents;
    struct error error;
};

static struct scheduler *scheduler_of(const struct block *block)
{
    return block->table->scheduler;
}

static const struct source_ops *ops_of(const struct block *block)
{
    return block->table->source->ops;
}

static void announce(const struct block *block)
{
    struct scheduler *scheduler = scheduler_of(block);
    scheduler->has_news = true;
    scheduler->changed(scheduler, block);
}

static void advance_soon(struct scheduler *scheduler)
{
    timer_start(scheduler->loop, &scheduler->timer, 0);
}

/* ---- One block's work ---- */

static void work_end(struct work *work)
{
    assert(!work->block->is_on_worker);
    ops_of(work->block)->end(work->task);
    work->block->work = NULL;
    list_remove(&work->link);
    VECTOR_FREE(&work->plan.needs);
    free((void *)work->fill.needs);
    free(work);
}

/* A block that has begun to grow keeps its task for as long as its memory: frames may show what it has written. */
static void work_pause(struct work *work)
{
    if (work && !work->block->is_on_worker && !work->has_memory)
        work_end(work);
}

static void work_fail(struct work *work, enum block_error error)
{
    struct block *block = work->block;
    if (error == BLOCK_ERROR_PERMANENT && work->error.is_transient) {
        error = BLOCK_ERROR_TRANSIENT;
        block->table->retrying_pass = block->table->blocks->pass;
        block->retry_at_ns = round_up(clock_now_ns() + backoff_next_ns(&block->backoff), RETRY_GRAIN_NS);
    } else {
        block->backoff = (struct backoff){0};
    }
    block_set_error(block, error, work->error.text);
    work->error.is_transient = false;
    work->step = STEP_GATHER;
    if (error >= BLOCK_ERROR_PERMANENT)
        work_end(work);
    else if (work->has_memory && block->presence == BLOCK_ABSENT)
        block_discard(block);
    else
        work_pause(work);
    announce(block);
}

static void work_start(struct block *block, uint64_t input_bytes)
{
    struct work *work = block->work = NEW(struct work);
    work->block = block;
    work->input_bytes = input_bytes;
    work->task = ops_of(block)->start(block->table->source, block->key);
    work->task->block = block;
    list_push_back(&scheduler_of(block)->works, &work->link);
}

static void gather(struct work *work)
{
    const struct block *block = work->block;
    scheduler_of(block)->steps_taken++;
    work->gathered_priority = block->priority;
    work->task->watched = block->watched;
    enum gathering gathering =
        ops_of(block)->gather ? ops_of(block)->gather(work->task, block->priority, &work->error) : GATHER_DONE;
    work->step = STEP_GATHER;
    if (gathering == GATHER_DONE)
        work->step = work->has_memory ? STEP_FILL : STEP_PLAN;
    else if (gathering == GATHER_WAITING)
        work->step = STEP_WAIT;
    else if (gathering == GATHER_UNAVAILABLE)
        work_fail(work, BLOCK_ERROR_UNAVAILABLE);
    else
        work_fail(work, gathering == GATHER_NOT_FOUND ? BLOCK_ERROR_NOT_FOUND : BLOCK_ERROR_PERMANENT);
}

static void run_step(struct job *job)
{
    struct work *work = CONTAINER_OF(job, struct work, job);
    const struct block *block = work->block;
    uint64_t started_ns = clock_now_ns();
    if (work->step == STEP_PLAN)
        work->succeeded = ops_of(block)->plan(work->task, &work->plan, &work->error);
    else if (arena_prepare(block->table->blocks->arena, &work->allotment))
        work->succeeded = ops_of(block)->fill(work->task, &work->fill, &work->error);
    else
        work->lacks_pages = true;
    work->step_took_ns = clock_now_ns() - started_ns;
}

static void take_contents(struct work *work)
{
    struct block *block = work->block;
    contents_free(&block->contents);
    block->contents = work->contents;
    work->contents = (struct contents){0};
    /* So that a frame takes one step for the block, however many it shows. Parts of collision are shown each by
     * itself instead, so that a frame after an edit compares only the shapes of the part that changed. */
    VECTOR_EACH (need, &block->needs)
        if (need->shown && !need->block->contents.bvh)
            contents_append(&block->contents, &need->block->contents);
    contents_trim(&block->contents);
    block->generation++;
    block->backoff = (struct backoff){0};
    block->presence = work->fill.more ? BLOCK_GROWING : BLOCK_WHOLE;
    work->step = STEP_GATHER;
    if (block->presence == BLOCK_WHOLE) {
        block->table->blocks->built += block->bytes != 0;
        work_end(work);
    }
}

static void finish_step(struct work *work)
{
    struct block *block = work->block;
    arena_settle(block->table->blocks->arena, &work->allotment);
    if (work->lacks_pages) {
        block_pages_refused(block);
        announce(block);
        return;
    }
    if (!work->succeeded) {
        contents_free(&work->contents);
        work_fail(work, BLOCK_ERROR_PERMANENT);
        return;
    }
    rate_add(&block->table->build_rates[work->task->is_slow],
             work->step == STEP_FILL && !work->fill.more ? (double)block->bytes : 0,
             (double)work->step_took_ns / NS_PER_S);
    if (work->step == STEP_PLAN) {
        block_take_plan(block, &work->plan);
        work->step = STEP_FILL;
        if (!block_is_wanted(block)) {
            block->backoff = (struct backoff){0};
            work_end(work);
        }
    } else {
        take_contents(work);
    }
    announce(block);
}

/* For a work whose job is about to start, or has not been finished yet. */
static bool is_slow(const struct work *work)
{
    return work->step == STEP_FILL && work->task->is_slow;
}

static void job_done(struct job *job)
{
    struct work *work = CONTAINER_OF(job, struct work, job);
    struct scheduler *scheduler = scheduler_of(work->block);
    work->block->is_on_worker = false;
    scheduler->running_slow -= is_slow(work);
    scheduler->slow_bytes -= is_slow(work) ? work->task->heap_bytes : 0;
    scheduler->running -= !is_slow(work);
    scheduler->running_urgent -= job->urgent;
    if (!is_slow(work))
        scheduler->usual_job_ns = (15 * scheduler->usual_job_ns + work->step_took_ns) / 16;
    finish_step(work);
    advance_soon(scheduler);
}

static bool needs_are_whole(const struct block *block)
{
    VECTOR_EACH (need, &block->needs)
        if (need->block->presence != BLOCK_WHOLE)
            return false;
    return true;
}

static bool find_memory(struct work *work)
{
    struct block *block = work->block;
    if (!block_allot(block, &work->allotment))
        return false;
    unsigned char *arena = block->table->blocks->arena->bytes;
    struct built *needs = memory_new(block->needs.count, sizeof *needs);
    for (size_t i = 0; i < block->needs.count; i++) {
        const struct block *need = block->needs.items[i].block;
        needs[i] = (struct built){need->run.bytes ? arena + need->run.offset : NULL, &need->contents};
    }
    work->fill = (struct fill){
        .bytes = block->run.bytes ? arena + block->run.offset : NULL,
        .ref = block->run.offset,
        .needs = needs,
        .need_count = block->needs.count,
        .contents = &work->contents,
    };
    work->has_memory = true;
    return true;
}

/* ---- The queue ---- */

/* Once a block finds no room, later ones of its class must not take what comes free. */
struct shortage {
    bool modest, essential, detail;
    bool heap; /* for slow jobs */
};

static bool may_fill(struct work *work, struct shortage *shortage)
{
    const struct block *block = work->block;
    if (work->has_memory)
        return true;
    bool *is_short = block->is_detail         ? &shortage->detail
                     : block->may_use_reserve ? &shortage->modest
                                              : &shortage->essential;
    if (!block_is_wanted(block) || !needs_are_whole(block) || (*is_short && block->bytes))
        return false;
    bool found = find_memory(work);
    *is_short |= !found;
    return found;
}

static bool has_room_for_job(const struct scheduler *scheduler, const struct block *block)
{
    uint64_t each =
        max_u64(LEAST_JOBS_PER_WORKER, min_u64(BACKLOG_NS / (scheduler->usual_job_ns + 1), MOST_JOBS_PER_WORKER));
    return (block->is_urgent ? scheduler->running_urgent : scheduler->running) < each * pool_workers(scheduler->pool);
}

static bool has_room_for_slow_job(const struct scheduler *scheduler, const struct task *task, struct shortage *shortage)
{
    shortage->heap |= scheduler->running_slow && scheduler->slow_bytes + task->heap_bytes > scheduler->most_slow_bytes;
    return !shortage->heap && scheduler->running_slow < pool_workers(scheduler->slow_pool);
}

/* Runs the block's next step or hands it to a worker. True when it ran here, so that another may follow. */
static bool take_step(struct scheduler *scheduler, struct work *work, struct shortage *shortage)
{
    bool quick = work->step == STEP_PLAN ? work->task->quick_plan : work->task->quick_fill;
    bool slow = is_slow(work);
    bool has_room =
        slow ? has_room_for_slow_job(scheduler, work->task, shortage) : has_room_for_job(scheduler, work->block);
    if ((!quick && !has_room) || (work->step == STEP_FILL && !may_fill(work, shortage)))
        return false;
    work->fill.more = false;
    if (quick) {
        scheduler->steps_taken++;
        run_step(&work->job);
        finish_step(work);
        return true;
    }
    work->job = (struct job){.run = run_step, .done = job_done, .urgent = work->block->is_urgent && !slow};
    work->block->is_on_worker = true;
    scheduler->running_slow += slow;
    scheduler->slow_bytes += slow ? work->task->heap_bytes : 0;
    scheduler->running += !slow;
    scheduler->running_urgent += work->job.urgent;
    pool_submit(slow ? scheduler->slow_pool : scheduler->pool, &work->job);
    return false;
}

static void advance_work(struct scheduler *scheduler, struct block *block, struct shortage *shortage)
{
    struct work *work = block->work;
    if (work->step == STEP_WAIT && (work->gathered_priority ^ block->priority) >> PRIORITY_GRAIN_BITS)
        work->step = STEP_GATHER;
    while (block->work && !block->is_on_worker && !block->error) {
        if (block->work->step == STEP_GATHER)
            gather(block->work);
        else if (block->work->step == STEP_WAIT || !take_step(scheduler, block->work, shortage))
            return;
    }
}

/* A source's window is a third of cache.inputs, which bounds what its tasks fetch ahead and hold on the heap.
 * Tasks start within it, and end once more urgent ones have pushed them as far again past it. */
static void advance_block(struct scheduler *scheduler, struct block *block, struct shortage *shortage)
{
    struct block_table *table = block->table;
    uint64_t windows = max_u64(table->window_bytes / scheduler->window_bytes, table->window_tasks / WINDOW_TASKS);
    if (windows >= 2)
        work_pause(block->work);
    if (!block->work && windows == 0 && (!block->planned || needs_are_whole(block)))
        work_start(block, ops_of(block)->estimate(table->source, block->key).input_bytes);
    if (block->work)
        advance_work(scheduler, block, shortage);
    if (block->work) {
        table->window_bytes += block->work->input_bytes;
        table->window_tasks++;
    }
}

static bool is_finished(const struct block *block)
{
    return block->presence == BLOCK_WHOLE || block->error || (block->planned && !block_is_wanted(block));
}

/* Drops what is finished before `end`, and leaves the rest of the queue where it lies. */
static void close_up(struct scheduler *scheduler, size_t end)
{
    struct block **queue = scheduler->queue.items;
    size_t first = end;
    for (size_t i = end; i-- > scheduler->first;)
        if (!is_finished(queue[i]))
            queue[--first] = queue[i];
    scheduler->first = first;
}

static void advance(struct timer *timer)
{
    struct scheduler *scheduler = CONTAINER_OF(timer, struct scheduler, timer);
    LIST_EACH (table, &scheduler->blocks->tables, struct block_table, link)
        table->window_bytes = table->window_tasks = 0;
    uint64_t now_ns = clock_now_ns();
    struct shortage shortage = {0};
    size_t end = scheduler->first;
    bool is_cut_short = false;
    uint64_t turn_ends_ns = 0; /* from its first step, since the next turn has to pass the same waiting blocks again */
    for (; end < scheduler->queue.count && !is_cut_short; end++) {
        struct block *block = scheduler->queue.items[end];
        if (now_ns < scheduler->next_sweep_ns && !has_room_for_job(scheduler, block))
            break;
        uint64_t steps_before = scheduler->steps_taken;
        if (!is_finished(block))
            advance_block(scheduler, block, &shortage);
        if (scheduler->steps_taken == steps_before)
            continue;
        uint64_t stepped_ns = clock_now_ns();
        turn_ends_ns = turn_ends_ns ? turn_ends_ns : stepped_ns + TURN_NS;
        is_cut_short = stepped_ns > turn_ends_ns;
    }
    close_up(scheduler, end);
    bool was_starved = scheduler->starved;
    is_cut_short &= end < scheduler->queue.count;
    if (end == scheduler->queue.count) {
        scheduler->next_sweep_ns = now_ns + max_u64(SWEEP_GAP_NS, RESTS_PER_SWEEP * (clock_now_ns() - now_ns));
        scheduler->starved = false;
    } else if (is_cut_short) {
        advance_soon(scheduler);
    } else if (!timer_is_running(timer)) {
        timer_start(scheduler->loop, timer, scheduler->next_sweep_ns - now_ns);
    }
    scheduler->starved |= shortage.modest || shortage.essential || shortage.detail;
    if ((scheduler->starved && !was_starved) || (scheduler->has_news && !scheduler->running && !is_cut_short))
        scheduler->changed(scheduler, NULL);
}

void scheduler_init(struct scheduler *scheduler)
{
    list_init(&scheduler->works);
    scheduler->blocks->end_work = work_end;
    scheduler->usual_job_ns = BACKLOG_NS / LEAST_JOBS_PER_WORKER;
    scheduler->timer = (struct timer){.fire = advance};
}

void scheduler_stop(struct scheduler *scheduler)
{
    scheduler_begin(scheduler);
    pool_drain(scheduler->pool);
    pool_drain(scheduler->slow_pool);
    LIST_EACH (work, &scheduler->works, struct work, link)
        work_end(work);
    timer_stop(&scheduler->timer);
    VECTOR_FREE(&scheduler->queue);
}

void scheduler_begin(struct scheduler *scheduler)
{
    scheduler->queue.count = scheduler->first = 0;
    scheduler->has_news = false;
    scheduler->next_retry_ns = 0;
}

block_queue scheduler_begin_partial(struct scheduler *scheduler)
{
    block_queue kept = {0};
    for (size_t i = scheduler->first; i < scheduler->queue.count; i++) {
        struct block *block = scheduler->queue.items[i];
        if (block->is_kept && !is_finished(block))
            VECTOR_PUSH(&kept, block);
    }
    scheduler_begin(scheduler);
    return kept;
}

void scheduler_request_again(struct scheduler *scheduler, struct block *block)
{
    scheduler_request(
        scheduler, block,
        (struct block_request){block->priority, block->requester, block->watched, block->may_use_reserve, true});
}

static void retry_if_due(struct scheduler *scheduler, struct block *block)
{
    block->table->retrying_pass = scheduler->blocks->pass;
    if (block->error != BLOCK_ERROR_TRANSIENT)
        return;
    if (clock_now_ns() >= block->retry_at_ns)
        block->error = BLOCK_OK;
    else if (!scheduler->next_retry_ns || block->retry_at_ns < scheduler->next_retry_ns)
        scheduler->next_retry_ns = block->retry_at_ns;
}

static void enqueue(struct scheduler *scheduler, struct block *block, struct block_request request)
{
    bool is_new = block->requested_pass != scheduler->blocks->pass;
    if (is_new) {
        block->requested_pass = scheduler->blocks->pass;
        block->watched = block->may_use_reserve = block->is_kept = false;
        VECTOR_PUSH(&scheduler->queue, block);
    }
    if (is_new || request.priority < block->priority) {
        block->priority = request.priority;
        block->requester = request.requester;
    }
    block->watched |= request.watched;
    block->may_use_reserve |= request.may_use_reserve;
    block->is_kept |= request.is_kept;
}

struct outlook scheduler_request(struct scheduler *scheduler, struct block *block, struct block_request request)
{
    if (block->presence == BLOCK_WHOLE)
        return (struct outlook){0};
    struct outlook own = {.pending = true};
    if (block->backoff.retries)
        retry_if_due(scheduler, block);
    if (block->backoff.retries || block->error)
        own = (struct outlook){.pending = !block_has_failed(block), .failed = block};
    if (block->error)
        return own;
    struct outlook outlook = {0};
    VECTOR_EACH (need, &block->needs) {
        struct block_request for_need = request;
        for_need.watched &= need->shown;
        struct outlook theirs = scheduler_request(scheduler, need->block, for_need);
        outlook.pending |= theirs.pending;
        outlook.failed = block_worse(outlook.failed, theirs.failed);
    }
    if (outlook.failed || is_finished(block))
        return outlook;
    /* After its needs, so that the head of the queue never waits for its tail. */
    enqueue(scheduler, block, request);
    return own;
}

/* By priority or by place. Equal ones keep their order. */
static void sort_queue(struct scheduler *scheduler, bool by_place)
{
    size_t count = scheduler->queue.count;
    struct block **unsorted = memory_copy(scheduler->queue.items, count * sizeof(struct block *));
    uint64_t *words = memory_resize(NULL, count, sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = (uint64_t)(by_place ? unsorted[i]->place : unsorted[i]->priority) << 32 | i;
    sort_by_high_half(words, count);
    for (size_t i = 0; i < count; i++)
        scheduler->queue.items[i] = unsorted[(uint32_t)words[i]];
    free(words);
    free(unsorted);
}

/* By priority alone, a client with a thousand foci would keep the workers from everyone else's collision. So clients
 * take turns, as in weighted fair queueing: a block's place is the sum of the weights of its requester's blocks up to
 * it, and a less urgent block weighs more. Spawn points stay behind them all. */
static void share_queue(struct scheduler *scheduler)
{
    static const uint32_t weights[TIER_SPAWN] = {1, 1, 4, 16, 16, 32, 256, 256};
    struct map places = {0}, urgent_counts = {0};
    VECTOR_EACH (each, &scheduler->queue) {
        struct block *block = *each;
        uintptr_t requester = (uintptr_t)block->requester;
        unsigned tier = priority_tier(block->priority);
        uint64_t place = tier < TIER_SPAWN ? map_get_number(&places, requester) + weights[tier] : UINT32_MAX;
        VECTOR_EACH (need, &block->needs)
            if (need->block->requested_pass == block->requested_pass)
                place = max_u64(place, need->block->place);
        block->place = (uint32_t)min_u64(place, UINT32_MAX);
        map_put_number(&places, requester, block->place);
        if (block->is_urgent)
            map_put_number(&urgent_counts, requester, map_get_number(&urgent_counts, requester) + 1);
    }
    VECTOR_EACH (block, &scheduler->queue)
        if ((*block)->is_urgent)
            (*block)->is_urgent = map_get_number(&urgent_counts, (uintptr_t)(*block)->requester) <= MOST_URGENT_BLOCKS;
    map_free(&places);
    map_free(&urgent_counts);
    sort_queue(scheduler, true);
}

void scheduler_commit(struct scheduler *scheduler)
{
    LIST_EACH (work, &scheduler->works, struct work, link)
        if (work->block->requested_pass != scheduler->blocks->pass)
            work_pause(work);
    sort_queue(scheduler, false);
    bool has_rivals = false;
    VECTOR_EACH (block, &scheduler->queue) {
        unsigned tier = priority_tier((*block)->priority);
        (*block)->is_urgent = tier <= TIER_UNDERFOOT;
        has_rivals |= tier < TIER_SPAWN && (*block)->requester != scheduler->queue.items[0]->requester;
    }
    if (has_rivals)
        share_queue(scheduler);
    timer_stop(&scheduler->timer);
    scheduler->next_sweep_ns = 0;
    advance(&scheduler->timer);
}

enum work_stage scheduler_stage(const struct block *block, const struct task **task)
{
    const struct work *work = block->work;
    bool is_reading = work && !block->is_on_worker && work->step <= STEP_WAIT;
    *task = is_reading ? work->task : NULL;
    if (is_reading)
        return WORK_READING;
    if (!work || !needs_are_whole(block))
        return WORK_IDLE;
    return work->step == STEP_FILL && !work->has_memory && scheduler_of(block)->starved ? WORK_STARVED : WORK_BUILDING;
}

void scheduler_validate(const struct scheduler *scheduler, uint64_t stamp)
{
    for (size_t i = scheduler->first; i < scheduler->queue.count; i++) {
        const struct block *block = scheduler->queue.items[i];
        assert(block->stamp == stamp && block->requested_pass == scheduler->blocks->pass);
    }
    unsigned running = 0, running_urgent = 0;
    LIST_EACH (work, &scheduler->works, struct work, link) {
        const struct block *block = work->block;
        assert(block->work == work && block->presence != BLOCK_WHOLE);
        assert(work->has_memory == block_is_resident(block));
        assert(block->is_on_worker || work->has_memory || block->requested_pass == scheduler->blocks->pass);
        running += block->is_on_worker;
        running_urgent += block->is_on_worker && work->job.urgent;
    }
    assert(running == scheduler->running + scheduler->running_slow && running_urgent == scheduler->running_urgent);
}

/* ---- What sources call ---- */

void task_wake(struct task *task)
{
    struct work *work = task->block->work;
    if (work->block->is_on_worker || work->step != STEP_WAIT)
        return;
    work->step = STEP_GATHER;
    advance_soon(scheduler_of(task->block));
}

void source_retry(struct source *source)
{
    if (!source->table)
        return;
    MAP_EACH (slot, &source->table->records)
        for (struct block *block = slot->pointer; block; block = block->same_hash)
            if (block->error == BLOCK_ERROR_UNAVAILABLE)
                block_set_error(block, BLOCK_OK, NULL);
    source->table->scheduler->changed(source->table->scheduler, NULL);
}
