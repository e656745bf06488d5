/* Joins a world's save to the stream. It has the save's work done on a worker, one job at a time, and keeps on the loop
 * what sources need at once: the edition that is in service, and the census of objects. Since jobs end in order, those
 * always agree with what the last job read.
 *
 * Only the loop's thread may call it. Callbacks come from the loop, never from inside one of these calls. */
#ifndef EDITING_EDITOR_H
#define EDITING_EDITOR_H

#include "config/config.h"
#include "editing/census.h"
#include "providers/context.h"
#include "providers/land/realm.h"
#include "save/save.h"

/* Something to do with the save. The caller keeps it until `done` has run. */
struct errand {
    void (*run)(struct errand *errand, struct save *save); /* on a worker */
    /* It may free the errand. `refusal` says why it was not run, or is NULL. */
    void (*done)(struct errand *errand, const struct error *refusal);
    bool needs_no_save; /* it is run even if the save has been refused */
    struct list link;
};

/* A batch on its way to the save. The caller fills in its bytes, and keeps it until `done` has run. */
struct submission {
    struct batch batch;
    void (*done)(struct submission *submission);
    struct list link;
};

struct editor_listener {
    /* The answer to editor_open(); `refusal` is NULL where the save now goes with that realm. */
    void (*opened)(struct editor_listener *listener, const struct error *refusal);
    /* A save that was refused has been replaced, and is worth opening again. */
    void (*restored)(struct editor_listener *listener);
};

struct editor {
    struct context *context;
    struct stream_world *world; /* NULL once closed */
    struct editor_listener *listener;
    struct config_editing config;
    unsigned holds;

    struct save *save; /* the worker's */
    char *folder;
    struct realm *realm;   /* that the save goes with; NULL until it has opened */
    struct realm *offered; /* the last that it was asked to go with */
    basis basis;
    struct edition *edition; /* never NULL */
    struct census census;
    struct list waiting; /* of struct awaited */
    bool has_trouble;
    struct error trouble; /* why it has not opened, or what was found wrong with it since */

    struct job job;
    bool is_busy, has_committed; /* in its last job */
    bool is_paused;
    bool owes_sweep;
    uint64_t restores;
    struct list errands, running, submissions;
    struct timer next, sweep, check;
};

/* ---- For its world ---- */

struct editor *editor_new(struct context *context, struct stream_world *world, const struct config_world *config);
/* The save takes on the rest at the next editor_open(). */
void editor_configure(struct editor *editor, const struct config_world *config);
/* Whether the save could go with that config, as far as can be told without its files. */
bool editor_allows(const struct editor *editor, const struct config_world *config, struct error *error);
/* Refuses what has not been started. It lasts until nobody holds it. Takes NULL. */
void editor_close(struct editor *editor);

/* Opens the save over a realm, or moves it to another. One at a time. */
void editor_open(struct editor *editor, struct realm *realm);
/* There will be no realm for now, so what waits for the save to open is refused. */
void editor_give_up(struct editor *editor, const char *why);

/* While new settings are on their way to the save, what is asked of it waits for them. */
void editor_pause(struct editor *editor, bool is_paused);
/* Widens a box of the unedited world to take in its objects and its sculpted ground. */
void editor_widen(struct editor *editor, struct box *box);

/* ---- For commands ---- */

void editor_submit(struct editor *editor, struct submission *submission);
void editor_run(struct editor *editor, struct errand *errand);

struct restoring {
    void (*done)(struct restoring *restoring, const struct error *refusal);
};

/* As save_restore(). */
void editor_restore(struct editor *editor, uint64_t ticket, struct restoring *restoring);

/* ---- For sources ---- */

/* Both take NULL. */
struct editor *editor_hold(struct editor *editor);
void editor_release(struct editor *editor);

/* A task whose key is not that of the edits in service waits, in case they come back to it. list_init() its link, and
 * list_remove() that when the task ends. */
struct awaited {
    struct task *task;
    struct list link;
};

enum gathering editor_await(struct editor *editor, struct awaited *awaited, struct error *error);

/* Whether a district's children are known. If not they are read, and the world's views then select again. */
bool editor_knows(struct editor *editor, struct district *district);

/* ---- For the editor's own files ---- */

/* Has the next job started. */
void editor_stir(struct editor *editor);
/* Wakes the tasks that wait. */
void editor_wake(struct editor *editor);
void editor_note_trouble(struct editor *editor, const struct error *error);
/* An errand that sweeps, if that is owed, or else commits the submissions that are waiting. */
struct errand *commit_errand_new(struct editor *editor);
/* Keeps the sweep's timer running while there are transient objects. */
void editor_plan_sweep(struct editor *editor);
void editor_sweep(struct timer *timer);
void editor_check(struct timer *timer);

#endif
