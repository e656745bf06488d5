/* The editor's life, its status, its rules and its reads. */
#include "editing/editor.h"

#include "base/log.h"
#include "editing/internal.h"
#include "save/fingerprint.h"

static const struct error closed = {"the world has been closed"};

/* ---- Status ---- */

struct editor_status editor_status(const struct editor *editor)
{
    const struct error *errors[] = {&editor->damage,     &editor->part_errors[0], &editor->part_errors[1],
                                    &editor->open_error, &editor->write_error,    &editor->read_error};
    struct editor_status status = {editor->rules.kinds ? WC_WORLD_READY : WC_WORLD_FAILED, NULL};
    for (size_t i = 0; i < COUNT_OF(errors) && !status.error; i++)
        status.error = errors[i]->text[0] ? errors[i] : NULL;
    if (editor_has_part(editor, PART_EXPECTED) || (editor->awaited_since_ns && !editor_has_part(editor, PART_MISSING)))
        status.state = WC_WORLD_OPENING;
    assert(status.state != WC_WORLD_FAILED || status.error);
    return status;
}

void waiters_wake(struct list *waiters)
{
    struct list woken;
    list_init(&woken);
    LIST_EACH (waiter, waiters, struct editor_waiter, link) {
        list_remove(&waiter->link);
        list_push_back(&woken, &waiter->link);
    }
    for (struct editor_waiter *waiter; (waiter = LIST_FIRST_OF(&woken, struct editor_waiter, link));) {
        list_remove(&waiter->link);
        waiter->wake(waiter);
    }
}

bool editor_note(struct editor *editor, struct error *latest, const struct error *error)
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
        waiters_wake(&editor->waiters);
    return true;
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
    editor_schedule(editor);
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
    editor->wanted.is_follower = editing->is_follower;
    editor->wanted.is_replicated = editing->replicate != NULL;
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
    editor_plan_expiry(editor);
    editor_schedule(editor);
}

bool editor_allows(const struct editor *editor, const struct config_world *config, struct error *error)
{
    if (!editor->rules.kinds || !editor->state->totals.sequence || !config->editing.has_save)
        return true;
    wc_id heightmap_id = fingerprint_heightmap_id(editor->rules.terrain);
    fingerprint_lines saved = fingerprint_of_rules(&editor->rules);
    fingerprint_lines wanted =
        fingerprint_of_settings(config->land, heightmap_id, config->editing.kinds, config->editing.tile_style);
    bool keeps_stream = config->editing.replicate && editor->state->totals.place.stream;
    bool allows = (!keeps_stream || fingerprint_suits_stream(editor->fingerprint, fingerprint_hash(&wanted), error)) &&
                  fingerprint_allows(&saved, &wanted, config->editing.carry_over, error);
    fingerprint_free(&saved);
    fingerprint_free(&wanted);
    return allows || FAIL_AT(error, "world %s, saved in %s", config->name, editor->save->folder);
}

/* ---- Reads ---- */

const struct edit_rules *editor_rules(const struct editor *editor)
{
    return editor->rules.kinds ? &editor->rules : NULL;
}

uint64_t editor_fingerprint(const struct editor *editor)
{
    return editor->fingerprint;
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

void editor_watch(struct editor *editor, struct editor_waiter *waiter)
{
    assert(editor->listener);
    list_push_back(&editor->watchers, &waiter->link);
}

bool editor_is_closed(const struct editor *editor)
{
    return !editor->listener;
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
    if (editor->listener && editor_note(editor, &editor->read_error, error))
        editor->listener->changed(editor->listener);
    editor_free_save_if_idle(editor);
}

/* A backup's transient errors may be its client's, and are told to that alone. */
static void copy_ran(struct save_queue *queue, const struct error *error)
{
    struct editor *editor = CONTAINER_OF(queue, struct editor, copies);
    if (editor->listener && error && !error->is_transient && editor_note(editor, &editor->read_error, error))
        editor->listener->changed(editor->listener);
    editor_free_save_if_idle(editor);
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

static void retry_is_due(struct timer *timer)
{
    editor_schedule(CONTAINER_OF(timer, struct editor_retry, timer)->editor);
}

static void expiry_is_due(struct timer *timer)
{
    struct editor *editor = CONTAINER_OF(timer, struct editor, expiry);
    editor->owes_expiry = true;
    editor_schedule(editor);
}

static void run_write(struct job *job)
{
    struct editor *editor = CONTAINER_OF(job, struct editor, job);
    write_run(&editor->write, editor->save);
}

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
        .job = {.run = run_write, .done = editor_end_write},
        .next.fire = editor_start_next,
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
    list_init(&editor->watchers);
    list_init(&editor->submissions);
    list_init(&editor->deliveries);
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
void editor_free_save_if_idle(struct editor *editor)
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
    editor->replicator = NULL;
    editor_refuse_all(editor, &closed);
    waiters_wake(&editor->watchers);
    save_queue_close(&editor->reads, &closed);
    save_queue_close(&editor->copies, &closed);
    editor_free_save_if_idle(editor);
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
