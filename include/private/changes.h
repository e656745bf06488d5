/* What the daemon and the library say about a save's log, in MESSAGE_CHANGES, and as much of the formats that travel
 * between machines as both must know. docs/changes-format.md describes those. It holds no state. */
#ifndef PRIVATE_CHANGES_H
#define PRIVATE_CHANGES_H

#include "private/edits.h"

/* ---- Formats. Each is the body of a struct envelope. ---- */

#define CHANGES_FORMAT ((struct envelope_kind){"WCCH", 1})
#define BATCH_FORMAT ((struct envelope_kind){"WCBA", 1}) /* the batch's key, of WC_KEY_BYTES, and then its edits */
#define SNAPSHOT_FORMAT ((struct envelope_kind){"WCSN", 1})

/* A point in a save's history. */
struct log_point {
    uint64_t revision, log_hash;
};

/* The entries follow, compressed. */
struct changes_head {
    uint64_t fingerprint;
    uint64_t origin; /* names the world: see struct save_totals */
    struct log_point from, to;
};

/* All that is in a snapshot's first envelope. Rows follow in others. */
struct snapshot_head {
    uint64_t fingerprint, origin;
    struct log_point at;
    uint64_t day, next_id, object_count, transient_count, objects_hash, records_hash;
    uint64_t stream, position, notes[4];
};

/* ---- MESSAGE_CHANGES ---- */

enum changes_operation {
    CHANGES_READ = 1,  /* after revision `number`; the reply is a struct changes_reply, and the bytes */
    CHANGES_LIST = 2,  /* likewise; the reply is a struct change_list_head, and its arrays */
    CHANGES_WATCH = 3, /* the reply is the save's revision, a uint64_t, once that differs from `number` */
    CHANGES_APPLY = 4, /* one envelope of changes follows; the reply is a wc_applied */
    /* The reply comes with a socket that gives a snapshot as it would a backup, but in order, and with the first
     * envelope as the first part. */
    CHANGES_TAKE_SNAPSHOT = 5,
    CHANGES_RECEIVE_SNAPSHOT = 6, /* the reply is a ticket, a uint64_t, with a file to write a snapshot to */
    CHANGES_LOAD_SNAPSHOT = 7,    /* of ticket `number`; the reply is a wc_applied */
};

enum {
    SNAPSHOT_PART_BYTES = 1 << 16, /* at most */
};

struct changes_request {
    char world[WC_NAME_BYTES];
    uint32_t operation, reserved;
    uint64_t number;
};

struct changes_reply {
    uint64_t revision, latest, count;
};

struct change_list_head {
    struct {
        uint32_t count, stride;
    } changes, touches;
};

#endif
