/* The editor itself, for its own three files: editor.c has its life, its rules and its reads, schedule.c chooses what
 * is written next, and outcome.c puts what came of that in service. One write is under way at a time and each ends on
 * the loop, so the state in service steps through exactly the states that the save has been in. Only the loop's thread
 * may touch it, but for `write` while that is under way. */
#ifndef EDITING_INTERNAL_H
#define EDITING_INTERNAL_H

#include "editing/object_tree.h"
#include "editing/queue.h"
#include "editing/writer.h"

struct submission;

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
    uint64_t fingerprint;
    struct object_tree objects;
    uint64_t revision_offset; /* the world's revision less the sequence number, at the last change */
    struct list waiters, watchers;

    /* Each is empty text for none. */
    struct error damage, part_errors[RULES_PARTS], open_error, write_error, read_error;

    struct replicator *replicator; /* or NULL */
    struct list submissions, deliveries, transfers, queries;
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

static inline bool editor_has_part(const struct editor *editor, enum part_state state)
{
    return editor->parts[RULES_TERRAIN] == state || editor->parts[RULES_KINDS] == state;
}

static inline void retry_later(struct editor_retry *retry)
{
    timer_start(retry->editor->loop, &retry->timer, backoff_next_ns(&retry->backoff));
}

static inline void retry_reset(struct editor_retry *retry)
{
    timer_stop(&retry->timer);
    retry->backoff = (struct backoff){0};
}

/* editor.c */

/* Keeps an error, or NULL for success, in `latest`; or as damage. Returns whether that is news. */
bool editor_note(struct editor *editor, struct error *latest, const struct error *error);
/* Empties a list of struct editor_waiter, which may join it again as they are woken. */
void waiters_wake(struct list *waiters);
void editor_free_save_if_idle(struct editor *editor);

/* schedule.c */

void editor_schedule(struct editor *editor);
void editor_start_next(struct timer *next);
void editor_plan_expiry(struct editor *editor);
/* Ends every request that has not been started. */
void editor_refuse_all(struct editor *editor, const struct error *error);
/* The list that it waits in. */
struct list *editor_line_of(struct editor *editor, const struct submission *submission);
/* Ends one that has not been decided. */
void editor_fail(struct editor *editor, struct submission *submission, const struct error *error);
void editor_fail_all(struct editor *editor, struct list *line, const struct error *error);

/* outcome.c */

void editor_end_write(struct job *job);

#endif
