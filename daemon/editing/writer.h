/* One piece of the writer's work on a save: all that it needs, and all that came of it. So a worker shares nothing with
 * the loop but this, which the loop leaves alone from write_run() until that has returned. */
#ifndef EDITING_WRITER_H
#define EDITING_WRITER_H

#include "save/save.h"

typedef VECTOR(wc_focus) focus_list;

enum write_kind {
    WRITE_OPEN,
    WRITE_BATCHES,
    WRITE_EXPIRY,
    WRITE_CHECKPOINT,
    WRITE_RECEIVE,
    WRITE_RESTORE,
};

struct save_write {
    enum write_kind kind;
    struct edit_rules rules; /* held; to open or restore under */
    VECTOR(struct batch *) batches;
    uint64_t least_sequence;
    focus_list foci; /* for the expiry */
    bool knows_foci; /* if not, nothing expires */
    double near_m;
    uint64_t ticket; /* of a backup that is received or restored */
    bool is_snapshot;

    bool ok;
    wc_result result;
    struct error error;
    struct save_state *state; /* held; as the save now has it, or NULL */
    uint64_t fingerprint;
    struct save_change change;
    batch_vector expired;
    int fd; /* to receive a backup in; the caller's */
    bool needs_check, needs_opening, needs_checkpoint;
};

/* On a worker. */
void write_run(struct save_write *write, struct save *save);
/* Frees what it holds. */
void write_clear(struct save_write *write);

#endif
