/* save: what players have done to a world, in one SQLite database: applying batches of edits, and answering for what
 * is there. docs/editing.md describes the file.
 *
 * Every call on a save may wait for the disk, so none is made on the loop; one thread at a time may make them. Editions
 * are what it hands to other threads. */
#ifndef SAVE_SAVE_H
#define SAVE_SAVE_H

#include "private/edits.h"
#include "save/basis.h"
#include "save/objects.h"

enum {
    SAVE_VERSION = 1,
    SAVE_KEPT_RECEIPTS = 100000, /* a batch is known again for this many revisions */
    SAVE_MAX_CHUNK_OBJECTS = 4096,
};

/* What a save is opened with. What `backdrop` points to must last until it is opened with other terms, or closed. */
struct save_terms {
    struct backdrop backdrop;
    bool is_editable;    /* if not, no file is made for a world that has none */
    uint64_t carry_over; /* see basis_allows() */
};

struct save {
    char *folder, *path;
    int folder_fd; /* locked, so that no other daemon opens it; or -1 */
    struct database database;
    struct save_terms terms;
    basis basis;
    struct edition *edition; /* NULL while it is not open */
    bool is_unchecked;       /* it was too large to check all through when it opened: see save_check_file() */
    struct map lonely;       /* the transient objects that the last sweep found far from every view */
};

/* Touches no file. */
struct save *save_new(const char *state_dir, const char *world);
void save_free(struct save *save);

/* Opens it, or takes new terms. A save that is newer, damaged, or made for another world is refused, and is left as it
 * was, on disk and here. */
bool save_open(struct save *save, const struct save_terms *terms, struct error *error);

/* Reads a save's whole file on a connection of its own, from any thread. False only where it finds damage. */
bool save_check_file(const char *folder, struct error *error);

/* Ends a piece of work on its database. False, with the cause and the file's name, if there was a fault. */
bool save_settle(struct save *save, struct error *error);
/* Whether damage has been found since it opened, and which. It then takes no more edits. */
bool save_is_damaged(const struct save *save, struct error *error);

/* ---- Edits ---- */

struct batch {
    const void *bytes; /* as in MESSAGE_BATCH, with a whole head, and aligned to 8 */
    size_t length;
    /* What came of it. */
    wc_result result;
    struct error error;
    wc_receipt receipt;
};

struct commit {
    struct day_rates rates;
    uint64_t revision; /* the world's, which each batch raises by 1 */
    /* What has changed, unless the revision has not. The list is the caller's to free. */
    struct box touched;
    quarter_list quarters; /* parents before their children; a later entry replaces an earlier one */
};

/* Applies each batch whole or not at all, and returns once they are on disk, with one sync for all. */
void save_commit(struct save *save, struct batch *const *batches, size_t count, struct commit *commit);

/* Removes the transient objects that this sweep and the one before have both found farther than `near_m` from every
 * focus, and in no shelter that has an owner. */
void save_sweep(struct save *save, const wc_focus *foci, size_t count, double near_m, struct commit *commit);

/* ---- Questions ---- */

/* `*bytes` is the reply, for the caller to free. */
wc_result save_answer(struct save *save, const struct saved_question *question, void **bytes, size_t *length,
                      struct error *error);

/* ---- Copies ---- */

/* Returns a descriptor of a whole copy that has no name, or -1. It reads on a connection of its own, from any thread,
 * while edits go on. */
int save_copy(const char *folder, struct error *error);

/* Returns a descriptor of an empty file for a copy to be written to, or -1. Only the latest can be restored. */
int save_receive(struct save *save, uint64_t *ticket, struct error *error);
/* Checks that copy all through, and puts it in the place of the save, which is kept beside it. Its revision becomes
 * higher than `revision`. The save need not be open. */
bool save_restore(struct save *save, uint64_t ticket, const struct save_terms *terms, uint64_t revision,
                  struct error *error);

#endif
