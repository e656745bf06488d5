/* config: the daemon's YAML file as a checked struct, with every default filled in and every path absolute.
 * docs/config.md describes the keys, and read.h reads them.
 *
 * A config owns all that it points to, and never changes once read, so any thread may read it. */
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H

#include <sys/types.h>

#include "base/box.h"
#include "base/error.h"
#include "base/log.h"
#include "base/vector.h"
#include "config/editing.h"
#include "config/limits.h"

enum {
    CONFIG_MAX_WORKERS = 256,
    CONFIG_MAX_WORLDS = 1024,
    CONFIG_MAX_FILES = 1024,        /* in a world */
    CONFIG_MAX_SPAWN_POINTS = 1024, /* in a world */
    CONFIG_MAX_HEADERS = 64,        /* for a file */
    CONFIG_MAX_CONNECTIONS = 16,
};

#define CONFIG_NO_GROUP ((gid_t)-1)

/* What the world and `network` say is already folded in. The URL, headers and proxy may hold secrets. */
struct config_file {
    char *url;    /* starts with "http://" or "https://", or else is an absolute path */
    double at[3]; /* where the file's origin lies in the world */
    bool has_box;
    struct box box;         /* where it lies, before `at` */
    char digest[65];        /* the only version that may be served, in lower-case hexadecimal; or empty */
    VECTOR(char *) headers; /* each "Name: value", on one line, with a value that is not empty */
    char *ca_file;          /* NULL for the system's certificates */
    char *proxy;            /* NULL for the environment's; empty for none */
    bool has_own_proxy;     /* it is not network.proxy */
    char *entry; /* tells it from every other file of the config, and stays the same when a token is renewed */
};

enum config_need {
    CONFIG_NEED_COLLISION,
    CONFIG_NEED_COARSE,
    CONFIG_NEED_FINEST,
    CONFIG_NEED_PLAYABLE, /* this and the next go by a screen */
    CONFIG_NEED_SETTLED,
};

struct config_spawn_point {
    char *name;
    char *marker; /* it lies at the marker of this name in the world's files; NULL where `at` says */
    double at[3];
    double radius_m;
    enum config_need need;
    uint32_t delivery; /* WC_DELIVERY_* */
    int priority;      /* higher is sooner, and is evicted later; from -1000 to 1000, and 0 by default */
    bool is_for_gpu;   /* `format: gpu` */
    bool hold_on_disk; /* it takes no memory */
};

struct config_world {
    char *name;
    VECTOR(struct config_file) files;
    VECTOR(struct config_spawn_point) spawn_points;
    bool manual_update;
    uint64_t check_interval_ms; /* 0 for never */
    bool keep_all;
    bool must_store; /* that, or a spawn point that is held on disk */
    bool visible_collision;
    struct land_settings *land;    /* NULL without `terrain` */
    struct config_file land_route; /* how to fetch the files that it and the kinds name; it has no URL */
    struct config_editing editing;
};

struct config_cache {
    uint64_t memory_bytes;
    uint64_t reserve_bytes; /* part of memory_bytes */
    uint64_t inputs_bytes;
    uint64_t disk_bytes; /* 0 for no disk cache */
    char *dir;
    uint64_t idle_ms; /* after which unused memory goes back to the system; 0 for never */
};

struct config_network {
    uint64_t bytes_per_s; /* 0 for no cap */
    unsigned connections; /* to one host */
    uint64_t stall_timeout_ms;
};

struct config {
    char *socket_path; /* fits in a sockaddr_un; its folder may not exist yet */
    bool has_socket_key, private_socket;
    mode_t socket_mode;
    gid_t socket_group; /* or CONFIG_NO_GROUP */
    unsigned workers;   /* at least 1 */
    char *state_dir;
    enum log_level log_level;
    struct config_cache cache;
    struct config_network network;
    VECTOR(struct config_world) worlds; /* in the file's order */
};

#endif
