/* One edited world on many machines, over a game's own network. Part of worldcache.h. */
#ifndef WORLDCACHE_CHANGES_H
#define WORLDCACHE_CHANGES_H

#include "edit.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Changes. The client's thread. ----
 *
 * A save keeps a log of its latest changes. A server reads them as bytes, and each player's machine applies those to a
 * world that has `follower: true`:
 *
 *     while (wc_changes_wait(client, "valley", sent, 0, &error) == WC_OK &&
 *            wc_changes_read(client, "valley", sent, &changes, 1000, &error) == WC_OK) {
 *         broadcast(changes->bytes, changes->byte_count);    // each player calls wc_changes_apply()
 *         sent = changes->revision;
 *         wc_changes_free(changes);
 *     }
 *
 * Revisions here are the save's, as wc_save has them. A follower's are those of the save that it follows. */

enum {
    WC_MAX_CHANGES_BYTES = (1 << 20) + 8192, /* from one wc_changes_read(), or from wc_batch_to_bytes() */
    WC_MAX_TOUCHES = 1 << 17                 /* of one change */
};

typedef struct wc_changes {
    const void *bytes; /* never empty; for any machine */
    uint64_t byte_count;
    uint64_t revision; /* that they lead to: read on after this one */
    uint64_t latest;   /* the save's revision. If it is above `revision`, there is more to read */
    uint64_t count;    /* of the changes; 0 where there is nothing new */
} wc_changes;

/* Reads as many of the changes after that revision as fit. WC_ERROR_GAP where the log does not reach back so far, or
 * the save has not come so far: send a snapshot instead. */
wc_result wc_changes_read(wc_client *client, const char *world, uint64_t after, const wc_changes **changes,
                          int32_t timeout_ms, wc_error *error);
/* Takes NULL. */
void wc_changes_free(const wc_changes *changes);

/* Pumps until the save's revision is above `after`. After WC_ERROR_TIMED_OUT, wc_client_fd() becomes readable when it
 * is, so call this with a timeout of 0 just before each poll(). The first call has to ask the daemon, and so with a
 * timeout of 0 always times out. */
wc_result wc_changes_wait(wc_client *client, const char *world, uint64_t after, int32_t timeout_ms, wc_error *error);

typedef struct wc_applied {
    uint64_t revision;       /* the follower's now: ask for the changes after this one */
    uint64_t frame_revision; /* for wc_view_wait_revision() on this machine */
    uint64_t count;          /* of the changes that were new to it */
} wc_applied;

/* Applies bytes from one wc_changes_read(), or from several in a row, to a follower, and waits until they are on disk.
 * Changes that it has already are skipped. WC_ERROR_TIMED_OUT means not yet: wc_pump() carries on with a copy, in the
 * order of the calls, and the same call again gives the outcome. So with a timeout of 0 it never stalls a tick.
 * `applied` may be NULL. The bytes of one read are applied whole or not at all, and these change nothing:
 *
 *     WC_ERROR_GAP       they start after the follower's revision: ask for those in between
 *     WC_ERROR_DIVERGED  they are of another world, other settings or another history: see the message
 *     WC_ERROR_INVALID   the bytes are damaged
 *     WC_ERROR_VERSION   they are in a newer format
 *     WC_ERROR_DENIED    the world is not a follower */
wc_result wc_changes_apply(wc_client *client, const char *world, const void *bytes, size_t byte_count,
                           wc_applied *applied, size_t size, int32_t timeout_ms, wc_error *error);

/* ---- What changes touched, in any editable world. The client's thread. ---- */

enum {
    WC_TOUCH_ADDED = 1,   /* `id`: an object; or a plant or hut that a day has brought */
    WC_TOUCH_CHANGED = 2, /* `id`: it has moved, or has other data or another owner */
    WC_TOUCH_REMOVED = 3, /* `id`: an object, or a generated thing */
    WC_TOUCH_GROUND = 4,  /* `box`, of the world's whole height: its shape, its paint or what grows on it */
    WC_TOUCH_TILES = 5    /* `box` */
};

typedef struct wc_touch {
    uint32_t type; /* WC_TOUCH_* */
    uint32_t reserved;
    wc_id id;
    double box[6];
} wc_touch;

enum {
    WC_ENTRY_EXPIRY = 1 << 0,    /* it is no batch: transient objects have gone */
    WC_ENTRY_DAYS = 1 << 1,      /* days have passed */
    WC_ENTRY_INCOMPLETE = 1 << 2 /* it touched more than the WC_MAX_TOUCHES that are listed */
};

typedef struct wc_log_entry {
    uint64_t revision;
    uint32_t flags;                    /* WC_ENTRY_* */
    uint32_t first_touch, touch_count; /* in the list's `touches`, in the order of the batch's edits */
    uint32_t reserved;
    char key[WC_KEY_BYTES]; /* the batch's, by which a player knows its own */
} wc_log_entry;

typedef struct wc_change_list {
    wc_list changes; /* wc_log_entry, oldest first */
    wc_list touches; /* wc_touch */
} wc_change_list;

/* Lists the first changes after that revision: go on after the last, until there are none. WC_ERROR_GAP as above. */
wc_result wc_changes_list(wc_client *client, const char *world, uint64_t after, const wc_change_list **list,
                          int32_t timeout_ms, wc_error *error);
/* Takes NULL. */
void wc_change_list_free(const wc_change_list *list);

/* ---- Snapshots: a whole save, for a follower that joins late or has fallen behind the log. The client's thread. ----
 *
 * `fd` is a file, pipe or socket, and stays the caller's. A large world takes seconds, so a game gives these a client
 * and a thread of their own. `revision` may be NULL. */

/* Writes a snapshot of one revision, while edits go on. It gives up on an `fd` that takes nothing for 10 s. */
wc_result wc_snapshot_take(wc_client *client, const char *world, int fd, uint64_t *revision, int32_t timeout_ms,
                           wc_error *error);
/* Reads `fd` to its end, checks all of it, and puts it in the place of a follower's save. Every view follows. It is
 * refused as changes are, but never for a gap or for its history. */
wc_result wc_snapshot_load(wc_client *client, const char *world, int fd, uint64_t *revision, int32_t timeout_ms,
                           wc_error *error);

/* ---- Proposals: a batch that a player's machine makes, and a server commits. The client's thread. ---- */

/* Gives the size of a batch as bytes, with its key, and writes them if `capacity` is enough. WC_ERROR_LIMIT if not. */
wc_result wc_batch_to_bytes(const wc_batch *batch, void *bytes, size_t capacity, size_t *byte_count, wc_error *error);
/* Makes an uncommitted batch for that world from untrusted bytes. It holds nothing that wc_batch_next_edit() does not
 * show. More edits may be added, and its key may be set. WC_ERROR_INVALID or WC_ERROR_VERSION as above. */
wc_result wc_batch_from_bytes(wc_client *client, const char *world, const void *bytes, size_t byte_count,
                              wc_batch **batch, wc_error *error);
/* It lasts until the batch is changed or freed. */
const char *wc_batch_key(const wc_batch *batch);

/* Each names the fields of a wc_edit that it sets. The others are 0. */
enum {
    WC_EDIT_ADD = 1,       /* kind, flags, position, scale, owner, data; rotation, or where that is all 0, yaw_rad */
    WC_EDIT_MOVE = 2,      /* id, position; yaw_rad, if `flags` has it */
    WC_EDIT_POSE = 3,      /* id; position, rotation and scale, each if `flags` has it */
    WC_EDIT_DATA = 4,      /* id, data */
    WC_EDIT_REMOVE = 5,    /* id */
    WC_EDIT_CLAIM = 6,     /* id, owner */
    WC_EDIT_SQUARE = 7,    /* square */
    WC_EDIT_STROKE = 8,    /* stroke */
    WC_EDIT_DAYS = 9,      /* days */
    WC_EDIT_TILES = 10,    /* box, tiles: one that fills the box, or an array of it */
    WC_EDIT_COMPOSITE = 11 /* id, which is its shape; tiles, which are its sub-blocks */
};

/* A new object's flags are WC_OBJECT_* instead. */
enum {
    WC_EDIT_HAS_YAW = 1 << 8,
    WC_EDIT_HAS_POSITION = 1 << 9,
    WC_EDIT_HAS_ROTATION = 1 << 10,
    WC_EDIT_HAS_SCALE = 1 << 11
};

/* As its sender wrote it: the values are checked only when it is committed, and may be NaN. The pointers last until the
 * batch is changed or freed. */
typedef struct wc_edit {
    uint32_t type; /* WC_EDIT_* */
    uint32_t flags;
    wc_id id;
    uint64_t owner;
    const char *kind;
    double position[3];
    float yaw_rad;
    float rotation[4], scale[3];
    uint32_t days;
    uint32_t data_bytes;
    const void *data;
    const wc_square_change *square;
    const wc_stroke *stroke;
    const wc_tile *tiles;
    uint64_t tile_count;
    int32_t box[6];
} wc_edit;

/* Gives the batch's edits in turn, and 0 after the last. Start `cursor` at 0. */
int wc_batch_next_edit(const wc_batch *batch, size_t *cursor, wc_edit *edit, size_t size);

#ifdef __cplusplus
}
#endif

#endif
