/* save: what players have done to a world, in one SQLite database, and the rules that decide a batch of edits.
 * docs/editing.md describes the file. The state is a pure function of the entries that it has accepted: see entry.h.
 *
 * Any call but the first two may wait for the disk, so none is made on the loop. A save has one writer, one reader and
 * any number of copiers, each of which is one thread at a time; none waits for another but during a restore. An error
 * is permanent where the file is damaged, newer or made under other rules, and otherwise transient. */
#ifndef SAVE_SAVE_H
#define SAVE_SAVE_H

#include <pthread.h>

#include "save/answer.h"
#include "save/log.h"
#include "save/objects.h"
#include "save/snapshot.h"

enum {
    SAVE_LISTED_OBJECTS = 4096, /* in one change */
};

struct save {
    char *folder, *path;
    atomic_bool is_damaged; /* found so since it opened; closing then leaves the file as it is */

    /* The writer's. */
    int folder_fd;            /* locked, so that no other daemon opens the save; or -1 */
    struct database database; /* closed while there is no file */
    struct edit_rules rules;
    struct save_state *state;                /* NULL until it has opened */
    uint64_t fingerprint, saved_fingerprint; /* of the rules, and in the file */
    bool is_unchecked;       /* it was too large to check all through when it opened: see save_check() */
    bool is_stale;           /* the file is not what `state` was read from, so it must be opened again */
    bool lacks_room;         /* to make its file */
    int log_pages;           /* in SQLite's write-ahead log */
    uint64_t kept_log_bytes; /* of its own log of entries */
    struct map lonely;       /* the transient objects that were far from every view at the last look */

    /* The reader and the copiers hold it to read. The writer holds it to write while it puts another file in place. */
    pthread_rwlock_t file_lock;
    atomic_bool has_file;
    struct database reader;
};

struct save *save_new(const char *state_dir, const char *world);
/* Once no other call is under way. */
void save_free(struct save *save);

/* ---- The writer ---- */

/* An id of 0 stands for none. */
struct object_change {
    wc_object before, after;
};

/* What a call has done to save->state. Start it with save_change_empty(). */
struct save_change {
    bool is_whole;                     /* the state has been read afresh, and may differ anywhere */
    struct box ground, objects, tiles; /* take in what was edited */
    /* Parents come before their children, and a later entry replaces an earlier one. With `is_whole`, the top level. */
    group_list groups;
    VECTOR(struct object_change) changed_objects;
    uint64_t skipped; /* sequence numbers that were passed over: for `least_sequence`, or by a follower */
};

static inline struct save_change save_change_empty(void)
{
    return (struct save_change){.ground = box_empty(), .objects = box_empty(), .tiles = box_empty()};
}

/* Leaves it empty. */
static inline void save_change_clear(struct save_change *change)
{
    VECTOR_FREE(&change->groups);
    VECTOR_FREE(&change->changed_objects);
    *change = save_change_empty();
}

/* Opens it, or takes new rules, whose parts must last until it takes others. A save that is newer, damaged, or made for
 * another world is refused, and is left as it was, on disk and here. A full disk does not keep it from opening. */
bool save_open(struct save *save, const struct edit_rules *rules, struct save_change *change, struct error *error);

enum batch_form {
    BATCH_EDITS,    /* as in MESSAGE_BATCH: with a whole head, aligned to 8, and at most WC_MAX_BATCH_BYTES */
    BATCH_EXPIRY,   /* the same, from save_find_expired() */
    BATCH_PROPOSAL, /* a packet of PROPOSAL_FORMAT, from a stream */
    BATCH_CHANGES,  /* a packet of CHANGES_FORMAT. It is committed alone, and its receipt's `added` counts entries */
};

struct batch {
    const void *bytes; /* untrusted */
    size_t length;
    enum batch_form form;
    /* Of a proposal. The save moves there whether it accepts it or not, so an empty one does only that. One that is not
     * past the save's place changes nothing. */
    struct stream_place place;
    /* Of a proposal: where other machines' saves have been, or zeroes. It is not decided if this one has not. */
    struct log_point witness;

    /* What came of it, which for a proposal is the same on every machine; but WC_ERROR_FAILED is no decision. */
    wc_result result;
    struct error error;
    wc_receipt receipt;          /* its revision is a sequence number */
    uint64_t sequence, log_hash; /* the save's, just after it */
};

/* Applies each batch whole or not at all, and returns once they are on disk, with one sync for all. False where they
 * cannot be saved, and then nothing has changed. The save's own batches get sequence numbers from `least_sequence` on,
 * so that those keep up with the revision of a world that has other reasons to change. */
bool save_commit(struct save *save, struct batch *const *batches, size_t count, uint64_t least_sequence,
                 struct save_change *change, struct error *error);

typedef VECTOR(struct batch) batch_vector;

/* Adds batches that remove the transient objects which this call and the one before have both found farther than
 * `near_m` from every focus, and in no shelter that has an owner. Their bytes are the caller's. */
bool save_find_expired(struct save *save, const wc_focus *foci, size_t count, double near_m, batch_vector *batches,
                       struct error *error);
/* The next such call is a first one. */
void save_forget_lonely(struct save *save);

/* Whether the write-ahead log has grown enough to be moved into the file. Commits never do that themselves, so that
 * their receipts do not wait for it. */
bool save_wants_checkpoint(const struct save *save);
void save_checkpoint(struct save *save);

/* Returns a descriptor of an empty file for a backup or a snapshot to be written to, or -1. Only the latest can be
 * restored. */
int save_receive(struct save *save, uint64_t *ticket, struct error *error);
/* Checks that backup all through, and puts it in the place of the save, which is kept beside it, under a sequence
 * number above both of theirs. A kill at any point leaves one or the other. The save need not be open. */
bool save_restore(struct save *save, uint64_t ticket, const struct edit_rules *rules, uint64_t least_sequence,
                  struct save_change *change, struct error *error);
/* The same for a snapshot, which brings its own sequence number and history. The result is wc_snapshot_load()'s. */
wc_result save_load_snapshot(struct save *save, uint64_t ticket, const struct edit_rules *rules,
                             struct save_change *change, struct error *error);

/* ---- The reader. It sees the latest commit. ---- */

/* Each fills a list afresh. */
bool save_read_groups(struct save *save, uint64_t parent, group_list *children, struct error *error);
bool save_read_objects(struct save *save, const uint64_t *chunks, size_t count, object_list *objects,
                       struct error *error);

/* False where the file cannot be read. */
bool save_answer(struct save *save, const struct answer_inputs *inputs, struct save_answer *answer,
                 struct error *error);

/* As log_answer(). With an empty `reply`, `gap` says why. False where the file cannot be read. */
bool save_read_log(struct save *save, const struct edit_rules *rules, const struct changes_request *request,
                   byte_list *reply, struct error *gap, struct error *error);

/* ---- Copiers ---- */

/* Reads every page. */
bool save_check(struct save *save, struct error *error);
/* As sender_copy(). The caller ends it with sender_end(). */
bool save_send(struct save *save, int socket, struct error *error);
/* Of one revision, which `totals` describes. */
bool save_take_snapshot(struct save *save, const struct edit_rules *rules, struct snapshot_sink *sink,
                        struct save_totals *totals, struct error *error);

/* ---- For this folder's own files ---- */

#define SAVE_RESTORED_NAME "restored.sqlite"
#define SAVE_KEPT_NAME "before-restore.sqlite"

static inline char *save_path_of(const struct save *save, const char *name)
{
    return text_format("%s/%s", save->folder, name);
}

/* As database_settle() for any of its connections, with the file's name, and for damage what to do. */
bool save_settle(struct save *save, struct database *database, struct error *error);
/* Makes the folder and takes its lock, unless it has that. */
bool save_lock(struct save *save, struct error *error);
/* A log that was left behind by a save that was moved away belongs to that save. */
bool save_set_stray_log_aside(const struct save *save, struct error *error);
/* Opens the writer's connection, unless it is open, and makes the file if there is none. */
bool save_connect(struct save *save, struct error *error);
/* The file that it is connected to has been accepted: readers may use it, and closing may write to it. */
void save_put_to_use(struct save *save);
/* Takes over a state that goes with its file and those rules. */
void save_take(struct save *save, struct save_state *state, const struct edit_rules *rules);
/* Notes new rules in a file, and empties its log: under them, the old entries might have come out otherwise. */
void save_write_rules(struct database *database, const struct edit_rules *rules);
/* Waits for readers and copiers, and closes every connection. */
void save_disconnect(struct save *save);

#endif
