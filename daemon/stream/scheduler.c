#include "stream/scheduler.h"

#include "base/clock.h"
#include "stream/priority.h"

/* While the workers have all the jobs that they may, the rest of the queue is gone through this often at most. */
#define SWEEP_GAP_NS (5 * NS_PER_MS)
/* Tasks are started and stepped on the loop for about this long at a time, so that no move waits for all of them. */
#define TURN_NS (NS_PER_MS / 2)
/* Each worker is given jobs for about this long: enough to outlast a pass, and so little that new work is soon reached.
 */
#define BACKLOG_NS (4 * NS_PER_MS)

enum {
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
    bool running, succeeded;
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

bool work_is_running(const struct work *work)
{
    return work && work->running;
}

void work_end(struct work *work)
{
    if (!work)
        return;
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
    if (work && !work->running && !work->has_memory)
        work_end(work);
}

static void work_fail(struct work *work, enum block_error error)
{
    struct block *block = work->block;
    block_set_error(block, error, work->error.text);
    if (error == BLOCK_ERROR_UNAVAILABLE)
        work_pause(work);
    else
        work_end(work);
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
    /* So that a frame takes one step for the block, however many it shows. */
    VECTOR_EACH (need, &block->needs)
        if (need->shown)
            contents_append(&block->contents, &need->block->contents);
    contents_trim(&block->contents);
    block->edition++;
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
    if (work->step == STEP_PLAN) {
        block_take_plan(block, &work->plan);
        work->step = STEP_FILL;
        if (!block_is_wanted(block))
            work_end(work);
    } else {
        take_contents(work);
    }
    announce(block);
}

static void job_done(struct job *job)
{
    struct work *work = CONTAINER_OF(job, struct work, job);
    struct scheduler *scheduler = scheduler_of(work->block);
    work->running = false;
    scheduler->running--;
    scheduler->running_urgent -= job->urgent;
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
    bool essential, detail;
};

static bool may_fill(struct work *work, struct shortage *shortage)
{
    const struct block *block = work->block;
    if (work->has_memory)
        return true;
    bool *is_short = block->is_detail ? &shortage->detail : &shortage->essential;
    if (!block_is_wanted(block) || !needs_are_whole(block) || (*is_short && block->bytes))
        return false;
    bool found = find_memory(work);
    *is_short |= !found;
    return found;
}

static bool is_urgent(const struct block *block)
{
    return priority_tier(block->priority) <= TIER_UNDERFOOT;
}

static bool has_room_for_job(const struct scheduler *scheduler, const struct block *block)
{
    uint64_t each =
        max_u64(LEAST_JOBS_PER_WORKER, min_u64(BACKLOG_NS / (scheduler->usual_job_ns + 1), MOST_JOBS_PER_WORKER));
    return (is_urgent(block) ? scheduler->running_urgent : scheduler->running) < each * pool_workers(scheduler->pool);
}

/* Runs the block's next step or hands it to a worker. True when it ran here, so that another may follow. */
static bool take_step(struct scheduler *scheduler, struct work *work, struct shortage *shortage)
{
    bool quick = work->step == STEP_PLAN ? work->task->quick_plan : work->task->quick_fill;
    if ((!quick && !has_room_for_job(scheduler, work->block)) || (work->step == STEP_FILL && !may_fill(work, shortage)))
        return false;
    work->fill.more = false;
    if (quick) {
        scheduler->steps_taken++;
        run_step(&work->job);
        finish_step(work);
        return true;
    }
    work->job = (struct job){.run = run_step, .done = job_done, .urgent = is_urgent(work->block)};
    work->running = true;
    scheduler->running++;
    scheduler->running_urgent += work->job.urgent;
    pool_submit(scheduler->pool, &work->job);
    return false;
}

static void advance_work(struct scheduler *scheduler, struct block *block, struct shortage *shortage)
{
    struct work *work = block->work;
    if (work->step == STEP_WAIT && (work->gathered_priority ^ block->priority) >> PRIORITY_GRAIN_BITS)
        work->step = STEP_GATHER;
    while (block->work && !block->work->running && !block->error) {
        if (block->work->step == STEP_GATHER)
            gather(block->work);
        else if (block->work->step == STEP_WAIT || !take_step(scheduler, block->work, shortage))
            return;
    }
}

/* Tasks start within their source's window, and end once more urgent ones have pushed them as far again past it. */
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
    struct queued *queue = scheduler->queue.items;
    size_t first = end;
    for (size_t i = end; i-- > scheduler->first;)
        if (!is_finished(queue[i].block))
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
        struct block *block = scheduler->queue.items[end].block;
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
    scheduler->starved |= shortage.essential || shortage.detail;
    if ((scheduler->starved && !was_starved) || (scheduler->has_news && !scheduler->running && !is_cut_short))
        scheduler->changed(scheduler, NULL);
}

void scheduler_init(struct scheduler *scheduler)
{
    list_init(&scheduler->works);
    scheduler->usual_job_ns = BACKLOG_NS / LEAST_JOBS_PER_WORKER;
    scheduler->timer = (struct timer){.fire = advance};
}

void scheduler_stop(struct scheduler *scheduler)
{
    scheduler_begin(scheduler);
    pool_drain(scheduler->pool);
    LIST_EACH (work, &scheduler->works, struct work, link)
        work_end(work);
    timer_stop(&scheduler->timer);
    VECTOR_FREE(&scheduler->queue);
}

void scheduler_begin(struct scheduler *scheduler)
{
    scheduler->queue.count = scheduler->first = 0;
    scheduler->has_news = false;
}

struct outlook scheduler_request(struct scheduler *scheduler, struct block *block, uint32_t priority, bool watched)
{
    if (block->presence == BLOCK_WHOLE || block->error)
        return (struct outlook){.failed = block->error ? block : NULL};
    struct outlook outlook = {0};
    VECTOR_EACH (need, &block->needs) {
        struct outlook theirs = scheduler_request(scheduler, need->block, priority, watched && need->shown);
        outlook.pending |= theirs.pending;
        if (theirs.failed && (!outlook.failed || theirs.failed->error > outlook.failed->error))
            outlook.failed = theirs.failed;
    }
    if (outlook.failed || is_finished(block))
        return outlook;
    if (block->requested_pass != scheduler->blocks->pass) {
        block->requested_pass = scheduler->blocks->pass;
        block->priority = priority;
        block->watched = false;
        /* After its needs, so that the head of the queue never waits for its tail. */
        VECTOR_PUSH(&scheduler->queue, (struct queued){block, scheduler->queue.count});
    }
    block->priority = priority < block->priority ? priority : block->priority;
    block->watched |= watched;
    return (struct outlook){.pending = true};
}

static int by_order(const void *a, const void *b)
{
    const struct queued *x = a;
    const struct queued *y = b;
    return (x->order > y->order) - (x->order < y->order);
}

void scheduler_commit(struct scheduler *scheduler)
{
    LIST_EACH (work, &scheduler->works, struct work, link)
        if (work->block->requested_pass != scheduler->blocks->pass)
            work_pause(work);
    VECTOR_EACH (queued, &scheduler->queue)
        queued->order |= (uint64_t)queued->block->priority << 32;
    VECTOR_SORT(&scheduler->queue, by_order);
    timer_stop(&scheduler->timer);
    scheduler->next_sweep_ns = 0;
    advance(&scheduler->timer);
}

/* ---- What sources call ---- */

void task_wake(struct task *task)
{
    struct work *work = task->block->work;
    if (work->running || work->step != STEP_WAIT)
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
