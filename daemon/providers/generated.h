/* What the sources that are not files share: land's, objects' and tiles'. Their keys hash the edits that their blocks
 * are built from, so an edit changes the keys of the cells that it touches, and of no others. The loop's thread. */
#ifndef PROVIDERS_GENERATED_H
#define PROVIDERS_GENERATED_H

#include "editing/editor.h"
#include "stream/contents.h"
#include "stream/stream.h"

/* The start of such a source's own struct. */
struct generated_source {
    struct source source;
    struct editor *editor; /* held; NULL in a world without a save */
    /* A block has failed because the save is damaged. A restore may bring its key back, so it takes a new source. */
    bool has_met_damage;
};

/* The start of its struct for a task. */
struct generated_task {
    struct task task;
    struct editor_waiter waiter;
    struct compact_meshes compact; /* made by `plan`, for `fill` to copy */
};

static inline void generated_task_wake(struct editor_waiter *waiter)
{
    task_wake(&CONTAINER_OF(waiter, struct generated_task, waiter)->task);
}

static inline void generated_task_init(struct generated_task *task)
{
    task->waiter.wake = generated_task_wake;
    list_init(&task->waiter.link);
}

/* Call it at the start of each `gather`. */
static inline void generated_task_stop_waiting(struct generated_task *task)
{
    list_remove(&task->waiter.link);
}

static inline void generated_task_end(struct generated_task *task)
{
    generated_task_stop_waiting(task);
    compact_free(&task->compact);
}

/* For a task whose key is not that of the edits in service. Views will soon move on from it, but it must not fail, as a
 * later edit may bring its key back. */
static inline enum gathering generated_task_await_edit(struct generated_source *source, struct generated_task *task,
                                                       struct error *error)
{
    if (editor_await(source->editor, &task->waiter, error))
        return GATHER_WAITING;
    source->has_met_damage = true;
    return GATHER_FAILED;
}

/* For a task that needs something which its library lacks. A new source will have it. */
static inline enum gathering gather_absent(const struct error *absence, struct error *error)
{
    error_set(error, "%s", absence->text);
    return absence_is_pending(absence) ? GATHER_WAITING : GATHER_FAILED;
}

/* Whether a source that is in service will do for one with that identity, so that its blocks stay. Takes NULL. */
static inline bool generated_source_serves(const struct generated_source *source, wc_id identity)
{
    return source && source->source.identity == identity && !source->has_met_damage;
}

/* Why a world's save is not open, or NULL while it opens. */
static inline const char *editor_open_error(const struct editor *editor)
{
    struct editor_status status = editor_status(editor);
    return status.state == WC_WORLD_FAILED && status.error ? status.error->text : NULL;
}

#endif
