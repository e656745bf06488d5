/* What the editor does next, and putting what came of it in service. One write is under way at a time and each ends on
 * the loop, so the state in service steps through exactly the states that the save has been in. */
#include "editing/editor.h"

#include "base/log.h"
#include "save/fingerprint.h"

/* A view keeps its frame until the cells that were edited are whole again, so a steady stream of edits could keep it
 * for ever. Once it has waited this long, batches wait for it instead, and then go to disk together. */
#define VIEW_TIMEOUT_NS (50 * NS_PER_MS)
#define BATCH_TIMEOUT_NS (2 * NS_PER_S)
/* A daemon that is on its way out may still have the save, which is no reason to fail the world. */
#define OPENING_TIMEOUT_NS (2 * NS_PER_S)
/* Batches outlive their clients, so the limit on each of those is not enough. */
#define MOST_WAITING_BYTES (256 * MIB)
/* Views come first. */
#define CHECK_DELAY_NS (2 * NS_PER_S)
/* Cells this near to an edit may be built from it. */
#define EFFECT_M 256.0

enum part_state {
    PART_EXPECTED,
    PART_MISSING,
    PART_SUPPLIED,
};

/* Work that failed waits for its timer before it is tried again. */
struct editor_retry {
    struct timer timer;
    struct backoff backoff;
    struct editor *editor;
};

struct editor {
    unsigned references;
    struct loop *loop;
    struct pool *pool;
    struct editor_listener *listener; /* NULL once closed */
    struct save *save;                /* its workers'; freed once it is closed and they are idle */

    /* What the config and the providers ask for. */
    struct edit_rules wanted;
    enum part_state parts[RULES_PARTS];
    bool has_terrain;
    double near_m;
    uint64_t linger_ms;
    uint64_t awaited_since_ns; /* requests wait for `wanted`; or 0 */

    /* What is in service. */
    struct edit_rules rules; /* without kinds until the save has opened */
    struct save_state *state;
    struct object_tree objects;
    uint64_t revision_offset; /* the world's revision less the sequence number, at the last change */
    struct list waiters;

    /* Each is empty text for none. */
    struct error damage, part_errors[RULES_PARTS], open_error, write_error, read_error;

    struct list submissions, transfers, queries;
    size_t submitted_bytes; /* of the batches that have not been answered */
    bool owes_opening, owes_expiry, owes_checkpoint, owes_news, is_writing;
    struct save_write write;
    struct save_transfer *transfer; /* that the write is for */
    struct job job;
    struct timer next, expiry, check_delay;
    struct editor_retry opening, committing, checkpointing;
    struct save_queue reads, copies;
    struct save_job check;
    bool is_checking;
};

static const struct error closed = {"the world has been closed"};

static void schedule(struct editor *editor)
{
    if (editor->listener)
        timer_start(editor->loop, &editor->next, 0);
}

static void retry_is_due(struct timer *timer)
{
    schedule(CONTAINER_OF(timer, struct editor_retry, timer)->editor);
}

static void retry_later(struct editor_retry *retry)
{
    timer_start(retry->editor->loop, &retry->timer, backoff_next_ns(&retry->backoff));
}

static void retry_reset(struct editor_retry *retry)
{
    timer_stop(&retry->timer);
    retry->backoff = (struct backoff){0};
}

/* ---- Status ---- */

static bool has_part(const struct editor *editor, enum part_state state)
{
    return editor->parts[RULES_TERRAIN] == state || editor->parts[RULES_KINDS] == state;
}

struct editor_status editor_status(const struct editor *editor)
{
    const struct error *errors[] = {&editor->damage,     &editor->part_errors[0], &editor->part_errors[1],
                                    &editor->open_error, &editor->write_error,    &editor->read_error};
    struct editor_status status = {editor->rules.kinds ? WC_WORLD_READY : WC_WORLD_FAILED, NULL};
    for (size_t i = 0; i < COUNT_OF(errors) && !status.error; i++)
        status.error = errors[i]->text[0] ? errors[i] : NULL;
    if (has_part(editor, PART_EXPECTED) || (editor->awaited_since_ns && !has_part(editor, PART_MISSING)))
        status.state = WC_WORLD_OPENING;
    assert(status.state != WC_WORLD_FAILED || status.error);
    return status;
}

static void wake_waiters(struct editor *editor)
{
    struct list woken;
    list_init(&woken);
    LIST_EACH (waiter, &editor->waiters, struct editor_waiter, link) {
        list_remove(&waiter->link);
        list_push_back(&woken, &waiter->link);
    }
    for (struct editor_waiter *waiter; (waiter = LIST_FIRST_OF(&woken, struct editor_waiter, link));) {
        list_remove(&waiter->link);
        waiter->wake(waiter);
    }
}

/* Keeps an error, or NULL for success, in `latest`; or as damage. Returns whether that is news. */
static bool note(struct editor *editor, struct error *latest, const struct error *error)
{
    if (error && !error->is_transient && editor->rules.kinds && atomic_load(&editor->save->is_damaged))
        latest = &editor->damage;
    else if (error && !error->is_transient && latest != &editor->open_error)
        return false;
    if (strcmp(latest->text, error ? error->text : "") == 0)
        return false;
    if (error)
        log_error("%s", error->text);
    *latest = error ? *error : (struct error){0};
    if (editor->damage.text[0])
        wake_waiters(editor);
    return true;
}

/* ---- What came of a write ---- */

static void plan_expiry(struct editor *editor)
{
    bool has_work = editor->state->totals.transient_count && editor->rules.is_editable && !editor->damage.text[0];
    if (has_work && !editor->owes_expiry && !timer_is_running(&editor->expiry))
        timer_start(editor->loop, &editor->expiry, editor->linger_ms * NS_PER_MS);
}

static void expiry_is_due(struct timer *timer)
{
    struct editor *editor = CONTAINER_OF(timer, struct editor, expiry);
    editor->owes_expiry = true;
    schedule(editor);
}

static struct box effect_of(const struct world_change *change)
{
    struct box all = change->ground;
    box_add(&all, &change->objects);
    box_add(&all, &change->tiles);
    return box_meets(&all, &all) ? column_of(rect_widened(rect_under(&all), EFFECT_M)) : all;
}

struct state_disposal {
    struct job job;
    struct save_state *state;
};

static void release_state(struct job *job)
{
    save_state_release(CONTAINER_OF(job, struct state_disposal, job)->state);
}

static void free_disposal(struct job *job)
{
    free(CONTAINER_OF(job, struct state_disposal, job));
}

/* A state that was read afresh shares nothing with the one before, and freeing all of that could stall the loop. */
static void release_on_worker(struct editor *editor, struct save_state *state)
{
    struct state_disposal *disposal = NEW(struct state_disposal);
    *disposal = (struct state_disposal){{.run = release_state, .done = free_disposal}, state};
    pool_submit(editor->pool, &disposal->job);
}

static void put_in_service(struct editor *editor, const struct save_write *write)
{
    const struct save_change *saved = &write->change;
    struct world_change change = {
        .sequence = write->state->totals.sequence,
        .ground = saved->ground,
        .objects = saved->objects,
        .tiles = saved->tiles,
        .changed_objects = saved->changed_objects.items,
        .changed_object_count = saved->changed_objects.count,
    };
    assert(saved->is_whole || change.sequence >= editor->state->totals.sequence);
    if (saved->is_whole) {
        if (editor->rules.kinds &&
            memcmp(&editor->state->totals, &write->state->totals, sizeof write->state->totals) != 0)
            change.ground = change.objects = change.tiles = box_everywhere();
        editor->damage = editor->write_error = editor->read_error = (struct error){0};
        object_tree_clear(&editor->objects);
        object_tree_learn(&editor->objects, GROUP_ROOT, &saved->groups);
    } else {
        object_tree_update(&editor->objects, &saved->groups);
    }
    if (write->rules.kinds) {
        rules_release(&editor->rules);
        editor->rules = rules_hold(&write->rules);
        release_on_worker(editor, editor->state);
    } else {
        save_state_release(editor->state);
    }
    editor->state = save_state_hold(write->state);
    if (VALIDATING)
        object_tree_validate(&editor->objects, &editor->state->totals);
    change.effect = effect_of(&change);
    editor->revision_offset = editor->listener->edited(editor->listener, &change) - change.sequence;
    wake_waiters(editor);
    if (write->needs_check)
        timer_start(editor->loop, &editor->check_delay, CHECK_DELAY_NS);
}

static void end_opening(struct editor *editor, const struct error *error)
{
    bool is_superseded = editor->owes_opening || has_part(editor, PART_EXPECTED);
    bool will_retry = error && error->is_transient;
    note(editor, &editor->open_error, error);
    if (!is_superseded && (!will_retry || clock_now_ns() - editor->awaited_since_ns > OPENING_TIMEOUT_NS))
        editor->awaited_since_ns = 0;
    editor->owes_opening |= will_retry;
    if (will_retry && !is_superseded)
        retry_later(&editor->opening);
}

/* `error` is NULL where the batch has been decided. */
static void end_submission(struct editor *editor, struct submission *submission, const struct error *error)
{
    editor->submitted_bytes -= submission->batch.length;
    if (error) {
        submission->batch.result = WC_ERROR_FAILED;
        submission->batch.error = *error;
    }
    submission->done(submission);
}

static void end_batches(struct editor *editor, const struct save_write *write)
{
    bool will_retry = !write->ok && write->error.is_transient && editor->listener &&
                      editor->committing.backoff.retries < REQUEST_RETRIES;
    if (will_retry) {
        for (size_t i = write->batches.count; i-- > 0;)
            list_push_front(&editor->submissions,
                            &CONTAINER_OF(write->batches.items[i], struct submission, batch)->link);
        retry_later(&editor->committing);
        return;
    }
    retry_reset(&editor->committing);
    struct error error = write->needs_opening && editor->open_error.text[0] ? editor->open_error : write->error;
    error_prefix(&error, "nothing is changed, since it cannot be saved");
    VECTOR_EACH (batch, &write->batches) {
        (*batch)->receipt.revision += editor->revision_offset;
        end_submission(editor, CONTAINER_OF(*batch, struct submission, batch), write->ok ? NULL : &error);
    }
}

static void end_transfer(struct editor *editor, const struct save_write *write)
{
    struct save_transfer *transfer = editor->transfer;
    transfer->fd = write->kind == WRITE_RECEIVE ? write->fd : -1;
    transfer->ticket = write->ticket;
    transfer->done(transfer, write->ok ? NULL : &write->error);
}

/* Returns whether the status may have changed. */
static bool take_outcome(struct editor *editor, const struct save_write *write)
{
    const struct error *error = write->ok ? NULL : &write->error;
    bool has_news = write->kind == WRITE_OPEN || write->kind == WRITE_RESTORE;
    if (write->kind == WRITE_OPEN) {
        end_opening(editor, error);
    } else if (write->kind == WRITE_BATCHES || write->kind == WRITE_EXPIRY) {
        has_news = note(editor, &editor->write_error, error);
    } else if (write->kind == WRITE_RESTORE && write->ok && editor->open_error.text[0]) {
        /* The rules that the old save would not have may suit this one. */
        editor->owes_opening = true;
        editor->awaited_since_ns = clock_now_ns();
        retry_reset(&editor->opening);
    }
    if (write->ok && (write->rules.kinds || write->state != editor->state) && write->kind != WRITE_RECEIVE)
        put_in_service(editor, write);
    editor->owes_opening |= write->needs_opening;
    editor->owes_checkpoint = write->needs_checkpoint;
    if (!write->needs_checkpoint)
        retry_reset(&editor->checkpointing);
    else if (write->kind == WRITE_CHECKPOINT)
        retry_later(&editor->checkpointing);
    plan_expiry(editor);
    return has_news;
}

static void free_save_if_idle(struct editor *editor);

static void run_write(struct job *job)
{
    struct editor *editor = CONTAINER_OF(job, struct editor, job);
    write_run(&editor->write, editor->save);
}

static void end_write(struct job *job)
{
    struct editor *editor = CONTAINER_OF(job, struct editor, job);
    struct save_write *write = &editor->write;
    if (editor->listener && take_outcome(editor, write))
        editor->listener->changed(editor->listener);
    if (write->kind == WRITE_BATCHES)
        end_batches(editor, write);
    else if (write->kind == WRITE_RECEIVE || write->kind == WRITE_RESTORE)
        end_transfer(editor, write);
    write_clear(write);
    editor->is_writing = false;
    schedule(editor);
    free_save_if_idle(editor);
}

/* ---- What comes next ---- */

static bool views_allow_commit(struct editor *editor)
{
    uint64_t lag_ns = editor->listener->view_lag_ns(editor->listener);
    if ((lag_ns < VIEW_TIMEOUT_NS || lag_ns > BATCH_TIMEOUT_NS) && !editor->listener->is_paused(editor->listener))
        return true;
    timer_start(editor->loop, &editor->next, NS_PER_MS);
    return false;
}

static void take_batches(struct editor *editor)
{
    size_t bytes = 0;
    LIST_EACH (submission, &editor->submissions, struct submission, link) {
        if (bytes >= WC_MAX_BATCH_BYTES)
            break;
        bytes += submission->batch.length;
        list_remove(&submission->link);
        VECTOR_PUSH(&editor->write.batches, &submission->batch);
    }
}

static void take_transfer(struct editor *editor)
{
    editor->transfer = LIST_FIRST_OF(&editor->transfers, struct save_transfer, link);
    list_remove(&editor->transfer->link);
    editor->write.kind = editor->transfer->is_received ? WRITE_RESTORE : WRITE_RECEIVE;
    editor->write.ticket = editor->transfer->ticket;
    if (editor->transfer->is_received)
        editor->write.rules = rules_hold(editor->rules.kinds ? &editor->rules : &editor->wanted);
}

/* Fills in editor->write, or returns false. */
static bool choose_write(struct editor *editor, uint32_t state)
{
    struct save_write *write = &editor->write;
    bool has_parts = !has_part(editor, PART_EXPECTED) && !has_part(editor, PART_MISSING);
    if (editor->owes_opening && has_parts && !timer_is_running(&editor->opening.timer)) {
        editor->owes_opening = false;
        *write = (struct save_write){.kind = WRITE_OPEN, .rules = rules_hold(&editor->wanted)};
    } else if (editor->owes_checkpoint && !timer_is_running(&editor->checkpointing.timer)) {
        write->kind = WRITE_CHECKPOINT;
    } else if (state != WC_WORLD_OPENING && !list_is_empty(&editor->transfers)) {
        take_transfer(editor);
    } else if (state != WC_WORLD_READY || timer_is_running(&editor->committing.timer) ||
               (!editor->owes_expiry && list_is_empty(&editor->submissions)) || !views_allow_commit(editor)) {
        return false;
    } else if (editor->owes_expiry) {
        editor->owes_expiry = false;
        *write = (struct save_write){
            .kind = WRITE_EXPIRY, .foci = editor->listener->foci(editor->listener), .near_m = editor->near_m};
    } else {
        write->kind = WRITE_BATCHES;
        take_batches(editor);
    }
    return true;
}

static void refuse_submissions(struct editor *editor, const struct error *error)
{
    LIST_EACH (submission, &editor->submissions, struct submission, link) {
        list_remove(&submission->link);
        end_submission(editor, submission, error);
    }
}

static void refuse_transfers(struct editor *editor, const struct error *error)
{
    LIST_EACH (transfer, &editor->transfers, struct save_transfer, link) {
        list_remove(&transfer->link);
        transfer->done(transfer, error);
    }
}

/* Or with an error, refuses them. */
static void start_queries(struct editor *editor, const struct error *error)
{
    LIST_EACH (query, &editor->queries, struct save_query, job.link) {
        list_remove(&query->job.link);
        if (error) {
            query->job.done(&query->job, error);
            continue;
        }
        query->rules = rules_hold(&editor->rules);
        query->state = save_state_hold(editor->state);
        query->revision = query->state->totals.sequence ? query->state->totals.sequence + editor->revision_offset : 0;
        save_queue_push(query->is_long ? &editor->copies : &editor->reads, &query->job);
    }
}

static void start_next(struct timer *timer)
{
    struct editor *editor = CONTAINER_OF(timer, struct editor, next);
    if (editor->owes_news) {
        editor->owes_news = false;
        editor->listener->changed(editor->listener);
    }
    struct editor_status status = editor_status(editor);
    if (status.state != WC_WORLD_OPENING)
        start_queries(editor, status.state == WC_WORLD_FAILED ? status.error : NULL);
    if (status.state == WC_WORLD_FAILED || (status.state == WC_WORLD_READY && editor->damage.text[0])) {
        refuse_submissions(editor, status.error);
        editor->owes_expiry = false;
    }
    if (status.state == WC_WORLD_FAILED && has_part(editor, PART_MISSING))
        refuse_transfers(editor, status.error);
    if (editor->is_writing || !choose_write(editor, status.state))
        return;
    editor->is_writing = true;
    pool_submit(editor->pool, &editor->job);
}

static void request(struct editor *editor, struct list *list, struct list *link)
{
    assert(editor->listener);
    list_push_back(list, link);
    schedule(editor);
}

bool editor_submit(struct editor *editor, struct submission *submission)
{
    if (editor->submitted_bytes + submission->batch.length > MOST_WAITING_BYTES)
        return false;
    editor->submitted_bytes += submission->batch.length;
    request(editor, &editor->submissions, &submission->link);
    return true;
}

void editor_transfer(struct editor *editor, struct save_transfer *transfer)
{
    transfer->fd = -1;
    request(editor, &editor->transfers, &transfer->link);
}

void editor_query(struct editor *editor, struct save_query *query)
{
    request(editor, &editor->queries, &query->job.link);
}

/* ---- Rules ---- */

static void set_part(struct editor *editor, enum rules_part part, enum part_state state, const struct error *error)
{
    if (state == PART_EXPECTED || (state == PART_SUPPLIED && (!editor->rules.kinds || editor->awaited_since_ns)))
        editor->awaited_since_ns = clock_now_ns();
    editor->parts[part] = state;
    editor->part_errors[part] = error ? *error : (struct error){0};
    editor->owes_opening = editor->owes_news = true;
    retry_reset(&editor->opening);
    schedule(editor);
}

void editor_expect(struct editor *editor, enum rules_part part)
{
    set_part(editor, part, PART_EXPECTED, NULL);
}

void editor_do_without(struct editor *editor, enum rules_part part, const struct error *error)
{
    set_part(editor, part, PART_MISSING, error);
}

void editor_supply_terrain(struct editor *editor, struct terrain *terrain)
{
    struct terrain *old = editor->wanted.terrain;
    editor->wanted.terrain = terrain_hold(terrain);
    terrain_release(old);
    set_part(editor, RULES_TERRAIN, PART_SUPPLIED, NULL);
}

void editor_supply_kinds(struct editor *editor, struct kinds *kinds)
{
    struct kinds *old = editor->wanted.kinds;
    editor->wanted.kinds = kinds_hold(kinds);
    kinds_release(old);
    set_part(editor, RULES_KINDS, PART_SUPPLIED, NULL);
}

/* The save is opened again even where nothing differs, since one that was refused may have been moved away. */
void editor_configure(struct editor *editor, const struct config_world *config)
{
    const struct config_editing *editing = &config->editing;
    tile_style_release(editor->wanted.tile_style);
    editor->wanted.tile_style = tile_style_hold(editing->tile_style);
    editor->wanted.rates = editing->rates;
    editor->wanted.is_editable = editing->is_editable;
    editor->wanted.carry_over = editing->carry_over;
    editor->near_m = editing->near_m;
    editor->linger_ms = editing->linger_ms;
    if (!config->land)
        editor_supply_terrain(editor, NULL);
    else if (!editor->has_terrain)
        editor_expect(editor, RULES_TERRAIN);
    editor->has_terrain = config->land != NULL;
    editor->awaited_since_ns = clock_now_ns();
    editor->owes_opening = true;
    retry_reset(&editor->opening);
    timer_stop(&editor->expiry);
    plan_expiry(editor);
    schedule(editor);
}

bool editor_allows(const struct editor *editor, const struct config_world *config, struct error *error)
{
    if (!editor->rules.kinds || !editor->state->totals.sequence || !config->editing.has_save)
        return true;
    wc_id heightmap_id = editor->rules.terrain ? editor->rules.terrain->heightmap_id : 0;
    fingerprint_lines saved = fingerprint_of_rules(&editor->rules);
    fingerprint_lines wanted =
        fingerprint_of_settings(config->land, heightmap_id, config->editing.kinds, config->editing.tile_style);
    bool allows = fingerprint_allows(&saved, &wanted, config->editing.carry_over, error);
    fingerprint_free(&saved);
    fingerprint_free(&wanted);
    return allows || FAIL_AT(error, "world %s, saved in %s", config->name, editor->save->folder);
}

/* ---- Reads ---- */

const struct edit_rules *editor_rules(const struct editor *editor)
{
    return editor->rules.kinds ? &editor->rules : NULL;
}

struct save_state *editor_state(const struct editor *editor)
{
    return editor->state;
}

struct object_tree *editor_objects(struct editor *editor)
{
    return &editor->objects;
}

bool editor_await(struct editor *editor, struct editor_waiter *waiter, struct error *error)
{
    list_remove(&waiter->link);
    if (editor->damage.text[0]) {
        *error = editor->damage;
        return false;
    }
    list_push_back(&editor->waiters, &waiter->link);
    return true;
}

bool editor_knows(struct editor *editor, struct object_node *node)
{
    if (!node->is_known && editor->listener && editor->rules.kinds)
        object_tree_read(&editor->objects, node, &editor->reads);
    return node->is_known;
}

static void learnt(struct object_tree *tree)
{
    struct editor *editor = CONTAINER_OF(tree, struct editor, objects);
    editor->listener->changed(editor->listener);
}

struct object_read *editor_read_objects(struct editor *editor, const uint64_t *chunks, size_t count,
                                        struct editor_waiter *waiter)
{
    return object_read_start(&editor->reads, chunks, count, waiter);
}

static void read_ran(struct save_queue *queue, const struct error *error)
{
    struct editor *editor = CONTAINER_OF(queue, struct editor, reads);
    if (editor->listener && note(editor, &editor->read_error, error))
        editor->listener->changed(editor->listener);
    free_save_if_idle(editor);
}

/* A backup's transient errors may be its client's, and are told to that alone. */
static void copy_ran(struct save_queue *queue, const struct error *error)
{
    struct editor *editor = CONTAINER_OF(queue, struct editor, copies);
    if (editor->listener && error && !error->is_transient && note(editor, &editor->read_error, error))
        editor->listener->changed(editor->listener);
    free_save_if_idle(editor);
}

static bool run_check(UNUSED struct save_job *job, struct save *save, struct error *error)
{
    return save_check(save, error);
}

static void end_check(struct save_job *job, UNUSED const struct error *error)
{
    CONTAINER_OF(job, struct editor, check)->is_checking = false;
}

static void start_check(struct timer *timer)
{
    struct editor *editor = CONTAINER_OF(timer, struct editor, check_delay);
    if (!editor->is_checking)
        save_queue_push(&editor->copies, &editor->check);
    editor->is_checking = true;
}

/* ---- Its life ---- */

struct editor *editor_open(struct loop *loop, struct pool *pool, const char *state_dir,
                           const struct config_world *config, struct editor_listener *listener)
{
    struct editor *editor = NEW(struct editor);
    struct save *save = save_new(state_dir, config->name);
    struct editor_retry retry = {.timer.fire = retry_is_due, .editor = editor};
    *editor = (struct editor){
        .references = 1,
        .loop = loop,
        .pool = pool,
        .listener = listener,
        .save = save,
        .state = save_state_copy(NULL),
        .objects.learnt = learnt,
        .job = {.run = run_write, .done = end_write},
        .next.fire = start_next,
        .expiry.fire = expiry_is_due,
        .check_delay.fire = start_check,
        .opening = retry,
        .committing = retry,
        .checkpointing = retry,
        .reads = {loop, pool, save, read_ran},
        .copies = {loop, pool, save, copy_ran},
        .check = {run_check, end_check, RETRY_FOR_EVER},
    };
    list_init(&editor->waiters);
    list_init(&editor->submissions);
    list_init(&editor->transfers);
    list_init(&editor->queries);
    save_queue_init(&editor->reads);
    save_queue_init(&editor->copies);
    editor_configure(editor, config);
    return editor;
}

static void free_save(struct job *job)
{
    save_free(CONTAINER_OF(job, struct editor, job)->save);
}

static void save_freed(struct job *job)
{
    editor_release(CONTAINER_OF(job, struct editor, job));
}

/* The world's reference passes to the job that closes the files. */
static void free_save_if_idle(struct editor *editor)
{
    if (editor->listener || editor->is_writing || editor->reads.running || editor->copies.running)
        return;
    editor->is_writing = true;
    editor->job = (struct job){.run = free_save, .done = save_freed};
    pool_submit(editor->pool, &editor->job);
}

void editor_close(struct editor *editor)
{
    if (!editor)
        return;
    editor->listener = NULL;
    struct timer *timers[] = {&editor->next,          &editor->expiry,           &editor->check_delay,
                              &editor->opening.timer, &editor->committing.timer, &editor->checkpointing.timer};
    for (size_t i = 0; i < COUNT_OF(timers); i++)
        timer_stop(timers[i]);
    refuse_submissions(editor, &closed);
    refuse_transfers(editor, &closed);
    start_queries(editor, &closed);
    save_queue_close(&editor->reads, &closed);
    save_queue_close(&editor->copies, &closed);
    free_save_if_idle(editor);
}

struct editor *editor_hold(struct editor *editor)
{
    if (editor)
        editor->references++;
    return editor;
}

void editor_release(struct editor *editor)
{
    if (!editor || --editor->references > 0)
        return;
    rules_release(&editor->wanted);
    rules_release(&editor->rules);
    save_state_release(editor->state);
    object_tree_clear(&editor->objects);
    free(editor);
}
