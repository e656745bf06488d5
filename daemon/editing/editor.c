/* The editor's life, and the order of its jobs. */
#include "editing/editor.h"

#include "base/clock.h"
#include "base/log.h"

/* A view keeps its frame until the cells that were edited are whole again, so a steady stream of edits could keep it
 * for ever. Once it has waited this long, batches wait for it instead, and then go to disk together. */
#define VIEW_PATIENCE_NS (10 * NS_PER_MS)
#define BATCH_PATIENCE_NS (2 * NS_PER_S)

/* ---- Jobs ---- */

static void run_errands(struct job *job)
{
    struct editor *editor = CONTAINER_OF(job, struct editor, job);
    LIST_EACH (errand, &editor->running, struct errand, link)
        errand->run(errand, editor->save);
}

static void finish_errands(struct job *job)
{
    struct editor *editor = CONTAINER_OF(job, struct editor, job);
    LIST_EACH (errand, &editor->running, struct errand, link) {
        list_remove(&errand->link);
        errand->done(errand, NULL);
    }
    editor->is_busy = false;
    editor_stir(editor);
    editor_release(editor);
}

static void refuse_waiting(struct editor *editor, const struct error *why)
{
    LIST_EACH (errand, &editor->errands, struct errand, link) {
        if (errand->needs_no_save && editor->world)
            continue;
        list_remove(&errand->link);
        errand->done(errand, why);
    }
    LIST_EACH (submission, &editor->submissions, struct submission, link) {
        list_remove(&submission->link);
        submission->batch.result = WC_ERROR_FAILED;
        submission->batch.error = *why;
        submission->done(submission);
    }
}

static bool is_serving(const struct editor *editor)
{
    return editor->realm && !editor->is_paused;
}

/* One that needs no save may change it, and so has a job to itself. */
static void take_errands(struct editor *editor)
{
    LIST_EACH (errand, &editor->errands, struct errand, link) {
        if (errand->needs_no_save ? !list_is_empty(&editor->running) : !is_serving(editor))
            continue;
        list_remove(&errand->link);
        list_push_back(&editor->running, &errand->link);
        if (errand->needs_no_save)
            return;
    }
}

static bool may_commit(struct editor *editor)
{
    if (!is_serving(editor) || (list_is_empty(&editor->submissions) && !editor->owes_sweep))
        return false;
    uint64_t lag_ns = stream_world_lag_ns(editor->world);
    if (lag_ns < VIEW_PATIENCE_NS || lag_ns > BATCH_PATIENCE_NS)
        return true;
    timer_start(editor->context->loop, &editor->next, NS_PER_MS);
    return false;
}

static void close_save(struct job *job)
{
    save_free(CONTAINER_OF(job, struct editor, job)->save);
}

static void save_closed(struct job *job)
{
    editor_release(CONTAINER_OF(job, struct editor, job));
}

static void start_job(struct timer *timer)
{
    struct editor *editor = CONTAINER_OF(timer, struct editor, next);
    if (editor->is_busy)
        return;
    if (!editor->realm && editor->has_trouble)
        refuse_waiting(editor, &editor->trouble);
    /* Reads and commits take turns, so that neither starves. */
    if (editor->has_committed || !may_commit(editor))
        take_errands(editor);
    editor->has_committed = list_is_empty(&editor->running) && may_commit(editor);
    if (editor->has_committed)
        list_push_back(&editor->running, &commit_errand_new(editor)->link);
    if (list_is_empty(&editor->running))
        return;
    editor->is_busy = true;
    pool_submit(editor->context->saves, &editor_hold(editor)->job);
}

void editor_stir(struct editor *editor)
{
    if (editor->is_busy)
        return;
    if (editor->world) {
        timer_start(editor->context->loop, &editor->next, 0);
        return;
    }
    editor->is_busy = true;
    editor->job = (struct job){.run = close_save, .done = save_closed};
    pool_submit(editor->context->saves, &editor_hold(editor)->job);
}

void editor_run(struct editor *editor, struct errand *errand)
{
    list_push_back(&editor->errands, &errand->link);
    editor_stir(editor);
}

void editor_submit(struct editor *editor, struct submission *submission)
{
    list_push_back(&editor->submissions, &submission->link);
    editor_stir(editor);
}

/* ---- Sources ---- */

enum gathering editor_await(struct editor *editor, struct awaited *awaited, struct error *error)
{
    list_remove(&awaited->link);
    if (editor->has_trouble) {
        *error = editor->trouble;
        return GATHER_FAILED;
    }
    list_push_back(&editor->waiting, &awaited->link);
    return GATHER_WAITING;
}

void editor_wake(struct editor *editor)
{
    struct list woken;
    list_init(&woken);
    LIST_EACH (awaited, &editor->waiting, struct awaited, link) {
        list_remove(&awaited->link);
        list_push_back(&woken, &awaited->link);
    }
    for (struct awaited *awaited; (awaited = LIST_FIRST_OF(&woken, struct awaited, link));) {
        list_remove(&awaited->link);
        task_wake(awaited->task);
    }
}

void editor_note_trouble(struct editor *editor, const struct error *error)
{
    if (!editor->has_trouble)
        log_error("%s", error->text);
    editor->has_trouble = true;
    editor->trouble = *error;
    editor_wake(editor);
}

struct survey {
    struct errand errand;
    struct editor *editor;
    uint64_t key;
    quarter_list children;
    bool ok;
    struct error error;
};

static void run_survey(struct errand *errand, struct save *save)
{
    struct survey *survey = CONTAINER_OF(errand, struct survey, errand);
    quarters_under(&save->database, survey->key, &survey->children);
    survey->ok = save_settle(save, &survey->error);
}

static void surveyed(struct errand *errand, const struct error *refusal)
{
    struct survey *survey = CONTAINER_OF(errand, struct survey, errand);
    struct editor *editor = survey->editor;
    if (survey->ok && editor->world) {
        census_learn(&editor->census, survey->key, &survey->children);
        stream_world_touch(editor->world, false);
    } else if (!refusal && editor->world) {
        editor_note_trouble(editor, &survey->error);
    }
    VECTOR_FREE(&survey->children);
    free(survey);
}

bool editor_knows(struct editor *editor, struct district *district)
{
    if (district->is_known || district->is_asked || !editor->world)
        return district->is_known;
    struct survey *survey = NEW(struct survey);
    *survey = (struct survey){
        .errand = {.run = run_survey, .done = surveyed}, .editor = editor, .key = district->quarter.key};
    district->is_asked = true;
    editor_run(editor, &survey->errand);
    return false;
}

/* ---- Its life ---- */

struct editor *editor_new(struct context *context, struct stream_world *world, const struct config_world *config)
{
    struct editor *editor = NEW(struct editor);
    *editor = (struct editor){
        .context = context,
        .world = world,
        .config = config->editing,
        .holds = 1,
        .save = save_new(context->state_dir, config->name),
        .edition = edition_copy(NULL),
        .job = {.run = run_errands, .done = finish_errands},
        .next.fire = start_job,
        .sweep.fire = editor_sweep,
        .check.fire = editor_check,
    };
    editor->folder = text_copy(editor->save->folder);
    list_init(&editor->waiting);
    list_init(&editor->errands);
    list_init(&editor->running);
    list_init(&editor->submissions);
    return editor;
}

void editor_configure(struct editor *editor, const struct config_world *config)
{
    editor->config = config->editing;
    /* What was keeping the save from opening may have been put right. */
    editor->has_trouble &= editor->realm != NULL;
    timer_stop(&editor->sweep);
    editor_plan_sweep(editor);
}

bool editor_allows(const struct editor *editor, const struct config_world *config, struct error *error)
{
    if (!editor->realm || !editor->edition->tally.revision || !config->editing.has_save)
        return true;
    basis wanted = basis_of(config->land, editor->realm->heightmap_id);
    bool allows = basis_allows(&editor->basis, &wanted, config->editing.carry_over, error);
    basis_free(&wanted);
    return allows || FAIL_AT(error, "world %s, saved in %s", config->name, editor->folder);
}

void editor_give_up(struct editor *editor, const char *why)
{
    if (editor->realm)
        return;
    editor->has_trouble = true;
    error_set(&editor->trouble, "%s", why);
    editor_stir(editor);
}

void editor_pause(struct editor *editor, bool is_paused)
{
    editor->is_paused = is_paused;
    editor_stir(editor);
}

void editor_widen(struct editor *editor, struct box *box)
{
    const struct index *patches = editor->edition->layers[RECORDS_HEIGHTS];
    if (patches) {
        box->min[1] += patches->box.min[1];
        box->max[1] += patches->box.max[1];
    }
    VECTOR_EACH (district, &census_root(&editor->census)->children) {
        struct box objects = editor->realm ? objects_box(editor->realm->library, &(*district)->quarter) : box_empty();
        box_add(box, &objects);
    }
}

void editor_close(struct editor *editor)
{
    if (!editor)
        return;
    stream_world_reserve(editor->world, false);
    editor->world = NULL;
    editor->listener = NULL;
    timer_stop(&editor->next);
    timer_stop(&editor->sweep);
    timer_stop(&editor->check);
    refuse_waiting(editor, &(struct error){"the world has been closed"});
    editor_stir(editor);
    editor_release(editor);
}

struct editor *editor_hold(struct editor *editor)
{
    if (editor)
        editor->holds++;
    return editor;
}

void editor_release(struct editor *editor)
{
    if (!editor || --editor->holds > 0)
        return;
    realm_release(editor->realm);
    realm_release(editor->offered);
    basis_free(&editor->basis);
    edition_release(editor->edition);
    census_clear(&editor->census);
    free(editor->folder);
    free(editor);
}
