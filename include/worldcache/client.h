/* Results, the connection to the daemon, and what the daemon serves. Part of worldcache.h. */
#ifndef WORLDCACHE_CLIENT_H
#define WORLDCACHE_CLIENT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Basics. Any thread. ---- */

typedef int32_t wc_result;
enum {
    WC_OK = 0,
    WC_ERROR_INVALID = 1,   /* an argument is missing, not finite or out of range */
    WC_ERROR_TIMED_OUT = 2, /* it has not happened yet, and still may */
    WC_ERROR_NO_DAEMON = 3, /* nothing answers on the socket; wc_pump() keeps trying */
    WC_ERROR_DENIED = 4,    /* this user may not do that, or the world is not editable */
    WC_ERROR_VERSION = 5,   /* library and daemon share no protocol version; retries end */
    WC_ERROR_NOT_FOUND = 6, /* no such world, mesh, image, chunk, object or kind */
    WC_ERROR_LIMIT = 7,     /* too many clients, views, foci or held frames; an edit past a limit */
    WC_ERROR_TOO_LARGE = 8, /* it cannot fit in the daemon's memory budget, or under the view's max_bytes */
    WC_ERROR_FAILED = 9,    /* the world, or the part that was asked for, is damaged, or cannot be fetched or saved */
    WC_ERROR_SYSTEM = 10,   /* this process is out of memory or descriptors */
    WC_ERROR_GAP = 11,      /* changes are missing between those that a follower has and those that it is offered */
    WC_ERROR_DIVERGED = 12  /* changes or a snapshot are of another world, or of another history of it */
};

enum {
    WC_MAX_FOCI = 1024,     /* in a view */
    WC_MAX_HELD_FRAMES = 8, /* for each view */
    WC_NAME_BYTES = 128,    /* of a world or spawn point, with the NUL */
    WC_MESSAGE_BYTES = 512
};

/* This struct will not grow. */
typedef struct wc_error {
    char message[WC_MESSAGE_BYTES]; /* UTF-8 */
} wc_error;

/* An array whose items may be larger than this header says. This struct will not grow. */
typedef struct wc_list {
    const void *items;
    uint32_t count;
    uint32_t stride; /* bytes from one item to the next */
} wc_list;

/* A content hash, never 0. Equal ids mean equal contents, across views and restarts, so use them as cache keys. */
typedef uint64_t wc_id;

/* An offset into a frame's shared memory, for wc_frame_at(); 0 for nothing. */
typedef uint64_t wc_ref;

/* The library's version, such as "0.1.0". */
const char *wc_version(void);
/* A short, static description of a result. */
const char *wc_result_text(wc_result result);
/* Item `index`, or NULL past the end. */
const void *wc_list_at(const wc_list *list, uint32_t index);

/* ---- The connection. The client's thread. ---- */

typedef struct wc_client wc_client;

typedef struct wc_client_options {
    uint32_t size;
    int32_t timeout_ms; /* for wc_connect(), which keeps trying meanwhile in case the daemon is starting; 2000 */
    /* NULL: $WORLDCACHE_SOCKET, or else $XDG_RUNTIME_DIR/worldcache/socket and then /run/worldcache/socket. */
    const char *socket_path;
    /* Set both to run a private daemon, for players who have no service: worldcached's path, or a name to find in
     * $PATH, and its config. It is a child process that serves this client alone, on no socket that others can reach.
     * wc_pump() starts it again after a crash, and it exits when the client disconnects or the program ends. */
    const char *daemon_path, *config_path;
} wc_client_options;

void wc_client_defaults(wc_client_options *options, size_t size);

/* `options` may be NULL. It fails with WC_ERROR_NO_DAEMON if none has answered by the timeout. */
wc_result wc_connect(const wc_client_options *options, wc_client **client, wc_error *error);

/* Closes the client's views. Every frame becomes invalid, held or not. It waits for a private daemon to exit, and
 * kills one that takes over 2 s. Takes NULL. */
void wc_disconnect(wc_client *client);

/* Does all the socket work, without waiting. Call it each tick, or when wc_client_fd() is readable.
 *
 * If the daemon dies it returns WC_ERROR_NO_DAEMON and reconnects when it can. There is nothing else to do: held
 * frames stay valid, and each view repeats its last frame, marked stale, until the new daemon can serve it. For a
 * message that says why, call wc_view_wait() for WC_STATE_ANSWERED with a timeout of 0. */
wc_result wc_pump(wc_client *client);

/* For poll(): readable when wc_pump() has work. It stays the same across reconnects. */
int wc_client_fd(const wc_client *client);

/* How many times the client has connected again. */
uint32_t wc_client_reconnects(const wc_client *client);

/* ---- What the daemon serves. The client's thread. ---- */

enum {
    WC_WORLD_OPENING = 0,
    WC_WORLD_READY = 1,
    WC_WORLD_OFFLINE = 2, /* an origin is down: serving from memory and the disk cache */
    WC_WORLD_FAILED = 3
};

typedef struct wc_world {
    char name[WC_NAME_BYTES];
    char error[WC_MESSAGE_BYTES]; /* the latest error, of the world or of one cell; or empty */
    uint32_t state;               /* WC_WORLD_* */
    uint32_t source_count;        /* its files in the config's order, then whatever is generated */
    uint64_t revision;            /* as in its frames */
    double box[6];                /* of the sources that are open; min is above max while none is */
} wc_world;

enum {
    WC_SPAWN_LOADING = 0,
    WC_SPAWN_READY = 1,
    WC_SPAWN_EVICTED = 2, /* views, or spawn points of higher priority, need the memory */
    WC_SPAWN_TOO_LARGE = 3,
    WC_SPAWN_FAILED = 4
};

typedef struct wc_spawn_point {
    char name[WC_NAME_BYTES];
    double position[3];
    float radius_m;
    uint32_t world;                         /* index into the catalog's worlds */
    uint32_t state;                         /* WC_SPAWN_* */
    uint32_t delivery;                      /* WC_DELIVERY_* */
    uint32_t geometry_format, image_format; /* as in wc_view_options */
} wc_spawn_point;

/* A .drft file that is open. */
typedef struct wc_file {
    uint32_t world;   /* index into the catalog's worlds */
    uint32_t source;  /* which of that world's sources */
    double origin[3]; /* the config's `at` */
    uint64_t byte_count;
    uint32_t version_major, version_minor;
    uint32_t mesh_count, outline_count, image_count, region_count;
    /* Of the version in use: 64 hexadecimal digits, as the config's `digest` takes them. Programs that see the same
     * have the same world. Empty for a file without hashes. */
    char digest[72];
} wc_file;

typedef struct wc_catalog {
    wc_list worlds;       /* wc_world */
    wc_list spawn_points; /* wc_spawn_point */
    wc_list files;        /* wc_file */
} wc_catalog;

/* A snapshot, which lives until wc_catalog_free(). That takes NULL, on any thread. */
wc_result wc_catalog_get(wc_client *client, const wc_catalog **catalog, int32_t timeout_ms, wc_error *error);
void wc_catalog_free(const wc_catalog *catalog);

/* A named place that a designer put in the scene, such as a spawn, a camera or a trigger: an empty node of a model. */
typedef struct wc_marker {
    const char *name;   /* UTF-8. Several markers may have the same one */
    const char *extras; /* the node's properties as JSON text, or "{}". Like an image, it is passed on unchecked */
    double position[3]; /* in the world, with the file's `at` added */
    float axes[3][3];   /* the node's x, y and z axes in the world. Their lengths are its scale */
    uint32_t source;    /* which of the world's files it is in */
} wc_marker;

/* Gives a list of wc_marker: those of all the world's files, in the config's order and then in each file's own. It
 * needs no view, and waits for files that are still opening. If one file cannot be read, the whole call fails. The list
 * and its text live until wc_markers_free(), which takes NULL, on any thread. */
wc_result wc_markers_get(wc_client *client, const char *world, const wc_list **markers, int32_t timeout_ms,
                         wc_error *error);
void wc_markers_free(const wc_list *markers);

#ifdef __cplusplus
}
#endif

#endif
