/* What the library and the daemon say to each other, over a Unix stream socket. A message is a header and a body, in
 * the machine's byte order. Descriptors travel with the first byte of their message.
 *
 * A message belongs to whoever has received it: the daemon's loop, or the client's thread.
 *
 * The header, HELLO and REFUSED never change, so that any two versions can at least tell that they differ. */
#ifndef PRIVATE_PROTOCOL_H
#define PRIVATE_PROTOCOL_H

#include "worldcache.h"

#define SYSTEM_SOCKET "/run/worldcache/socket"
#define USER_SOCKET_IN_RUNTIME_DIR "worldcache/socket"

enum {
    PROTOCOL_MAGIC = 0x48434357, /* "WCCH" */
    PROTOCOL_VERSION = 1,        /* of these messages and of the view page */
    LAYOUT_VERSION = 1,          /* of everything in the arena */

    MAX_REQUEST_BYTES = (1 << 20) + (16 << 10), /* the largest batch, and what wraps it as a change */
    MAX_REPLY_BYTES = 64 << 20,
    MAX_MESSAGE_FDS = 2,
    ASSET_NAME_BYTES = 1024,
};

enum message_type {
    /* From the client. */
    MESSAGE_HELLO = 1,   /* struct hello, which may be followed by a uint32_t of hello_flags; the first */
    MESSAGE_OPEN = 2,    /* struct open_view */
    MESSAGE_CLOSE = 3,   /* nothing */
    MESSAGE_CATALOG = 4, /* nothing; the reply is a struct catalog_head and its arrays */
    MESSAGE_COMMAND = 5, /* JSON text, and so is the reply */
    MESSAGE_LAND = 6,    /* struct land_question; private/land.h has the replies */
    MESSAGE_BATCH = 7,   /* see private/edits.h, */
    MESSAGE_SAVED = 8,   /* and for this too */
    MESSAGE_CHANGES = 9, /* see private/changes.h */

    /* From the daemon. */
    MESSAGE_WELCOME = 101, /* struct welcome, with the arena and the eventfd that wakes the daemon */
    MESSAGE_REFUSED = 102, /* struct error_reply, in place of a WELCOME, an OPENED or a REPLY */
    MESSAGE_OPENED = 103,  /* nothing, with the view's page */
    MESSAGE_REPLY = 104,
    MESSAGE_NUDGE = 105, /* nothing: a view that was `waiting` has a new report */
};

struct message_header {
    uint32_t type;
    uint32_t ticket; /* the client's number for a view or a request, which answers repeat; 0 for the connection */
    uint32_t body_bytes;
};

struct hello {
    uint32_t magic;
    uint32_t oldest_protocol, newest_protocol;
    uint32_t oldest_layout, newest_layout;
};

enum hello_flags {
    /* If the daemon has its limit of clients, a spare connection will do: it can make requests, and open no view. */
    HELLO_TAKES_SPARE = 1 << 0,
};

struct welcome {
    uint32_t protocol, layout;
    uint64_t arena_bytes;
};

struct error_reply {
    wc_result result;
    char message[WC_MESSAGE_BYTES];
};

enum open_flags {
    OPEN_FRAMELESS = 1 << 0, /* a prepared place: it gets reports only */
    OPEN_URGENT = 1 << 1,    /* a query waits for its collision */
    OPEN_RESUMED = 1 << 2,   /* the client has a stale frame, so the first new one should be able to replace it */
};

struct open_view {
    char world[WC_NAME_BYTES];
    uint32_t flags;
    uint32_t asset_kind; /* 0 for a view with foci */
    uint32_t asset_source, asset_index, asset_attributes;
    char asset_name[ASSET_NAME_BYTES];
};

/* How far around a place a frame has every cell. A range is negative where the frame was not made with that layer. */
struct coverage {
    double position[3];
    float drawing_m, collision_m;
};

/* Follows an open_view that is OPEN_RESUMED, and says what the stale frame is good for. Its coverage follows. */
struct stale_frame {
    uint32_t move_count, coverage_count;
};

/* The three arrays follow, in this order. */
struct catalog_head {
    struct {
        uint32_t count, stride;
    } worlds, spawn_points, files;
};

#endif
