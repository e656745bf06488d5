/* The editor: the one path by which a world's save changes. It takes a batch, has it decided from the saved state and
 * the rules (save/rules.h), saves it under the save's next sequence number, and tells the world what changed. Days, the
 * expiry of transient objects, a follower's changes, a stream's proposals and restores take the same path. It retries
 * after transient errors by itself.
 *
 * A world owns its editor. Only the loop's thread may call it. Callbacks come from the loop, never from inside one of
 * these calls, but for the requests that editor_close() refuses. */
#ifndef EDITING_EDITOR_H
#define EDITING_EDITOR_H

#include "base/pool.h"
#include "config/config.h"
#include "editing/object_read.h"
#include "editing/object_tree.h"
#include "editing/writer.h"

struct editor;

/* ---- For its world ---- */

/* A step from one saved state to the next. editor_state() and editor_rules() already give the new one. */
struct world_change {
    /* The save's own revision, which is 0 until the first batch. It never falls, unless a save has been removed, was
     * too damaged to read when a backup took its place, or has loaded a snapshot. */
    uint64_t sequence;
    uint64_t skipped; /* of its rise, how much may go to catching up with the world's revision */
    /* Each takes in what was edited, or is empty. All are empty where only the rules are new or the save has just
     * opened, and all are endless after a restore. */
    struct box ground; /* its heights, paint and map squares, and the plants, rocks and shelters on it */
    struct box objects;
    struct box tiles;
    struct box effect; /* takes in every cell that may be built from any of those */
    /* In order. After a restore, or past SAVE_LISTED_OBJECTS, some are missing: the hashes in editor_objects() tell. */
    const struct object_change *changed_objects;
    size_t changed_object_count;
};

struct editor_listener {
    /* Returns the world's revision that first has the change, for receipts. */
    uint64_t (*edited)(struct editor_listener *listener, const struct world_change *change);
    /* Its status has changed, or it knows more of where the objects are: views should select again. */
    void (*changed)(struct editor_listener *listener);
    /* The longest that any view has now been keeping its frame for edits. Batches wait for a view that lags. */
    uint64_t (*view_lag_ns)(struct editor_listener *listener);
    /* Whether a client has asked for the world to hold still for a moment. */
    bool (*is_paused)(struct editor_listener *listener);
    /* Of clients' views, which keep transient objects. The editor frees the list. */
    focus_list (*foci)(struct editor_listener *listener);
    /* The world's. Its own batches are numbered from the next, so that receipts, frames and the save agree. */
    uint64_t (*revision)(struct editor_listener *listener);
};

struct editor_status {
    /* WC_WORLD_OPENING until the latest rules are in service or refused; WC_WORLD_FAILED if none are in service. */
    uint32_t state;
    const struct error *error; /* the latest, or NULL; it lasts until the loop turns */
};

/* `pool` must start a job at once however many are running, or one world's save could hold up another's. Free it
 * after the last editor is closed: that waits for their files to close. Nothing of `config` is kept. */
struct editor *editor_open(struct loop *loop, struct pool *pool, const char *state_dir,
                           const struct config_world *config, struct editor_listener *listener);
/* Call it before the providers are given the same config, in the same turn of the loop. */
void editor_configure(struct editor *editor, const struct config_world *config);
/* Whether the save could go with that config, as far as can be told without the files that it names. */
bool editor_allows(const struct editor *editor, const struct config_world *config, struct error *error);
struct editor_status editor_status(const struct editor *editor);
/* Refuses the requests that have not been started, and calls its listener no more. Takes NULL. */
void editor_close(struct editor *editor);

/* ---- For the providers that load its rules ---- */

/* The save opens once it has the kinds, and the terrain if the config has any. Parts that are new are put in service
 * together, if the save's edits allow them, and the world is then told of a change. Until then a provider serves the
 * part that editor_rules() has. */

/* That part is being loaded for a new config. Batches and questions wait for it. */
void editor_expect(struct editor *editor, enum rules_part part);
/* That part cannot be loaded for now. The rules in service stay; without any, requests are refused with this error. */
void editor_do_without(struct editor *editor, enum rules_part part, const struct error *error);
/* Each holds the part for as long as it needs it. */
void editor_supply_terrain(struct editor *editor, struct terrain *terrain);
void editor_supply_kinds(struct editor *editor, struct kinds *kinds);

/* ---- For commands. The caller keeps each request until its `done` has run, which may free it. ---- */

enum {
    REQUEST_RETRIES = 3, /* after transient errors, before a client is told the cause */
};

/* The caller fills in the batch's bytes and form. By `done`, its receipt has a revision of the world. */
struct submission {
    struct batch batch;
    void (*done)(struct submission *submission);
    /* For a replicator to say why it waits, any number of times. It may be NULL. */
    void (*delayed)(struct submission *submission, const struct error *cause);
    struct list link; /* the replicator's, while that has it */
};

/* False, and it is not taken, where too much is waiting already. */
bool editor_submit(struct editor *editor, struct submission *submission);

/* A read that waits for the save to open. */
struct save_query {
    struct save_job job;
    bool is_long; /* it reads the whole file on a connection of its own, so short ones must not wait for it */
    /* What was in service when it started, held for `done` to release; or zeroes where it was refused. */
    struct edit_rules rules;
    struct save_state *state;
};

void editor_query(struct editor *editor, struct save_query *query);

/* One of two steps: save_receive(), and then with its ticket save_restore() or save_load_snapshot(). */
struct save_transfer {
    bool is_received, is_snapshot;
    uint64_t ticket;
    int fd; /* from the first step, for the caller to close; or -1 */
    void (*done)(struct save_transfer *transfer, const struct error *error);
    wc_result result;
    uint64_t sequence, revision; /* after it: the save's, and the world's */
    struct list link;
};

void editor_transfer(struct editor *editor, struct save_transfer *transfer);

/* Wakes it once: at the next change, or as the editor is closed. */
void editor_watch(struct editor *editor, struct editor_waiter *waiter);
bool editor_is_closed(const struct editor *editor);

/* ---- For replication, where a stream gives the order of all machines' batches ---- */

struct replicator {
    /* Takes the world's own batches and expiries in order, in the place of the save. `bytes` are a proposal, for
     * free(), of at most WC_MAX_CHANGES_BYTES. Once that has been delivered and decided, or has been given up, it puts
     * the outcome in the submission's batch and calls editor_answer(). It answers them all before it is taken away. */
    void (*propose)(struct replicator *replicator, struct submission *submission, void *bytes, size_t length);
    /* Before each look for transient objects that are alone: adds the other machines' foci to this one's. False where
     * those are not known, or another machine looks; then the look before is forgotten too. */
    bool (*may_expire)(struct replicator *replicator, focus_list *foci);
};

/* NULL ends it. Call it in the same turn of the loop as editor_open() or editor_configure(). */
void editor_replicate(struct editor *editor, struct replicator *replicator);
void editor_answer(struct editor *editor, struct submission *submission);
/* Decides a BATCH_PROPOSAL, in the order of the calls. Those that wait share a transaction, and transient errors are
 * retried for ever. If one ends with WC_ERROR_FAILED so do all that wait: start again from the state's place. The
 * caller bounds how many wait. */
void editor_deliver(struct editor *editor, struct submission *submission);
/* Of the rules in service, or 0 until the save has opened. */
uint64_t editor_fingerprint(const struct editor *editor);

/* ---- For sources ---- */

/* A source may outlast its world, so it holds the editor. Reads of a closed one are never done. Both take NULL. */
struct editor *editor_hold(struct editor *editor);
void editor_release(struct editor *editor);

/* What is in service. Each lasts until the loop turns, unless it is held. */
const struct edit_rules *editor_rules(const struct editor *editor); /* NULL until the save has opened */
struct save_state *editor_state(const struct editor *editor);       /* never NULL */
struct object_tree *editor_objects(struct editor *editor);

/* Whether a node's children are known. If not they are read, and the listener's `changed` follows. */
bool editor_knows(struct editor *editor, struct object_node *node);

/* Wakes it once, at the next change or error. False, with the cause, where the save is damaged. */
bool editor_await(struct editor *editor, struct editor_waiter *waiter, struct error *error);

/* As object_read_start(). */
struct object_read *editor_read_objects(struct editor *editor, const uint64_t *chunks, size_t count,
                                        struct editor_waiter *waiter);

#endif
