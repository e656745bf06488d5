/* fetch: byte ranges of files on web servers and on disk, in priority order, through the disk cache. It knows nothing
 * of what the files hold.
 *
 * A fetcher has origins, one for each file. An origin has versions, and bytes are read from a version, so that two
 * versions are never mixed. A read that gives the hash of its bytes is a piece: it is verified before it is used or
 * stored, and the disk cache finds it by that hash, whichever version, file or URL it came from.
 *
 * This header is all that other folders use. context.h lists the parts behind it.
 *
 * Only the loop's thread may call it. Callbacks come from the loop, never from inside one of these calls, and may make
 * any of them but fetcher_free(). Callers own their listeners, checks and reads. Options are copied. */
#ifndef FETCH_FETCH_H
#define FETCH_FETCH_H

#include "base/loop.h"

struct fetcher;
struct keep;
struct origin;
struct version;

/* ---- The fetcher ---- */

struct fetcher_options {
    uint64_t bandwidth_bytes_per_s; /* over all origins; 0 for no cap */
    unsigned connections;           /* to one HTTP/1.1 host; 0 for 16 */
    uint64_t stall_ms;              /* a request that is silent for this long is made again; 0 for 10 s */
    uint64_t retry_ms;              /* the first wait after an error; later ones are multiples; 0 for 100 */
    const char *cache_dir;          /* created if need be; NULL for no disk cache */
    uint64_t cache_bytes;           /* 0 for no disk cache */
    unsigned first_bulk_tier;       /* reads from this tier on wait while a lower one's are in flight; 0 for none */
    unsigned hurried_tiers;         /* in this many tiers from 0, reads of a file with a digest risk no round trip */
    bool without_uring;             /* use threads, as where the kernel refuses io_uring */
};

struct fetcher_status {
    uint64_t bytes_fetched;                /* from all origins */
    uint64_t requests, errors;             /* over HTTP: all, and those that ended in an error */
    uint64_t hit_bytes, miss_bytes;        /* of reads over HTTP: served by the cache, and by the server */
    uint64_t cache_limit_bytes;            /* this and the next two are as the disk counts them: compressed */
    uint64_t cache_used_bytes;             /* what earlier runs left is counted from a moment after the start */
    uint64_t cache_kept_bytes;             /* the part that may not be evicted */
    uint64_t cache_evicted, cache_damaged; /* entries, since the start */
    const char *cache_error;               /* why nothing can be stored now, or NULL; lasts until the loop turns */
    bool uses_uring;
    bool is_busy; /* bytes are on their way from a server or a disk, or are about to be asked for */
};

/* A cache folder that cannot be used is no error: see `cache_error`. */
struct fetcher *fetcher_new(struct loop *loop, const struct fetcher_options *options, struct error *error);
/* Close every origin and release every version and keep first. Writes out what the cache still holds in memory. */
void fetcher_free(struct fetcher *fetcher);
/* Takes on everything but `cache_dir` and `without_uring`. */
void fetcher_configure(struct fetcher *fetcher, const struct fetcher_options *options);
struct fetcher_status fetcher_status(const struct fetcher *fetcher);

/* All zeroes, apart from `done`, is a clearing that is not running. */
struct cache_clearing {
    /* The files are gone by now, unless there is an `error`. */
    void (*done)(struct cache_clearing *clearing, const struct error *error);
    uint64_t freed_bytes; /* set for `done` */
    bool refused;
    struct list link;
};

/* Removes all versions of one origin's file from the disk cache, or everything for NULL, kept or not. Marks to keep
 * stay, for what is fetched later. */
void fetcher_clear_cache(struct fetcher *fetcher, struct origin *only, struct cache_clearing *clearing);
/* Only stops `done` from being called. Harmless on one that is not running. */
void cache_clearing_cancel(struct cache_clearing *clearing);

/* ---- Origins ---- */

enum {
    FETCH_MOST_FIRST_BYTES = 64 << 10
};

struct origin_options {
    const char *location;       /* an http or https URL, or a path */
    const char *const *headers; /* each "Name: value"; sent to the URL's own server alone */
    size_t header_count;
    const char *ca_file;        /* NULL for the system's */
    const char *proxy;          /* NULL for the environment's, "" for none */
    uint64_t check_interval_ms; /* 0 for never */
    uint64_t first_bytes;       /* that the first request of all asks for, if more than 16 KiB: up to the above */
    const char *world;          /* worlds take turns at a host's connections, however many files each has */
    /* Names the config entry, the same in every run. A renewed token looks just like another tenant's, so what is
     * fetched with a secret is cached for its entry alone. Entries of one origin_path_hash() need different names. */
    const char *entry;
    bool has_own_proxy; /* `proxy` is not the daemon's usual one, and so may lead to other bytes */
    bool is_manual;     /* `adopted` is this entry's own, whatever other entries with the same URL adopt */
    bool must_store;    /* the config asks to keep it on disk, which overrules Cache-Control: no-store */
    bool is_dormant;    /* see origin_wake() */
};

/* The same for locations that differ only in their login and query. */
uint64_t origin_path_hash(const char *location);

enum origin_state {
    ORIGIN_OPENING, /* no version yet */
    ORIGIN_READY,
    ORIGIN_OFFLINE, /* it has an error, and a version of which what is cached still serves */
    ORIGIN_FAILED,  /* it has an error, and no version */
};

struct origin_status {
    enum origin_state state;
    const char *error;       /* starting with `name`, or NULL; lasts until the loop turns */
    const char *name;        /* the location without credentials and query: safe to show */
    bool is_local;           /* a path: it never uses the disk cache */
    uint64_t bytes_fetched;  /* of the file, from the server or the local disk; the cache's do not count */
    uint64_t cache_bytes;    /* that all its versions take on disk */
    struct version *version; /* the newest, or NULL; version_hold() it to use it past this turn */
    /* The last that was given to version_adopt(): in this run or, for a URL with something in the disk cache, in an
     * earlier one. NULL for none, and while it is awake with no `version`. Unless it is `version`, only what is cached
     * of it serves. */
    struct version *adopted;
};

struct origin_listener {
    /* The state, the error or the newest version has changed, or the disk cache has found damage or recovered. On
     * ORIGIN_READY, reads that were unavailable are worth making again: an origin with an error keeps trying by itself.
     */
    void (*changed)(struct origin_listener *listener);
    struct list link;
};

/* Starts to open it. Whatever is wrong with the options shows as ORIGIN_FAILED. Equal options give the same origin,
 * and a listener that joins one which is past opening is called once to catch up. */
struct origin *origin_open(struct fetcher *fetcher, const struct origin_options *options,
                           struct origin_listener *listener);
/* A dormant origin stays ORIGIN_OPENING, and leaves its server or file alone until this is called or someone opens it
 * for use. It knows what the disk cache has, its listeners are told of an `adopted` version, and a check finds nothing.
 * Harmless on one that is awake. */
void origin_wake(struct origin *origin);
/* Cancel this user's checks first. Versions may outlive it, and then serve only what is cached or local. */
void origin_close(struct origin *origin, struct origin_listener *listener);
struct origin_status origin_status(const struct origin *origin);

/* All zeroes, apart from `done`, is a check that is not running. */
struct origin_check {
    /* Listeners have been told by now. `error` is NULL if the origin answered. */
    void (*done)(struct origin_check *check, const struct error *error);
    struct list link;
};

/* Looks for a new version now. */
void origin_check(struct origin *origin, struct origin_check *check);
/* Harmless on one that is not running. */
void origin_check_cancel(struct origin_check *check);

/* ---- Versions ---- */

/* Returns `version`. */
struct version *version_hold(struct version *version);
void version_release(struct version *version);
/* Its origin's, which is safe to show. */
const char *version_name(const struct version *version);
uint64_t version_size(const struct version *version);
/* The same across restarts. */
uint64_t version_identity(const struct version *version);

/* Makes it the version that a start without the server falls back on. Call it when a version goes into service: until
 * then the one before, which may be whole on disk, stays in that place. */
void version_adopt(struct version *version);

/* Marks bytes that the rest is useless without, such as a table of contents. While anyone holds the version they are
 * not evicted, and if they are lost all the same, they are fetched again. */
void version_keep(struct version *version, uint64_t offset, uint64_t length);

/* Has every check fetch these bytes and compare them, as a server's validators can miss a change. */
void version_know_by(struct version *version, uint64_t offset, const void *bytes, size_t length);
/* The same for bytes that hold a digest of the whole file. They alone tell the version from now on, whatever a reply's
 * validators say, so the caller must verify all that it reads. */
void version_know_by_digest(struct version *version, uint64_t offset, const void *bytes, size_t length);
/* Says that only its first bytes are of use, or all for 0. It is `whole` once those are on disk. */
void version_set_used_bytes(struct version *version, uint64_t used_bytes);
uint64_t version_used_bytes(const struct version *version);

/* Bytes that were read have turned out to be wrong. They leave the disk cache, and the origin is checked. */
void version_reject(struct version *version, uint64_t offset, uint64_t length);
/* Puts bytes that the caller has from elsewhere in the disk cache, so that they need not be fetched. */
void version_supply(struct version *version, uint64_t offset, const void *bytes, size_t length);
/* Says which piece a range is. Returns whether the disk cache has that piece, which then counts as this version's. */
bool version_find_piece(struct version *version, uint64_t offset, uint64_t length, const uint8_t *hash);

struct version_status {
    uint64_t stored_bytes; /* of the file's bytes, how many are on disk; all, for a local file */
    bool whole;            /* that is every byte of use */
    /* Set once a read has needed bytes that are gone for good, as a newer version has taken their place; the origin's
     * listeners are told. Whoever still serves it has holes. NULL otherwise; lasts until the loop turns. */
    const char *error;
    /* The same, from when a piece has failed its hash for good until it has matched. */
    const char *damage;
};

struct version_status version_status(const struct version *version);
/* How many bytes of a range are on disk. */
uint64_t version_stored_bytes(const struct version *version, uint64_t offset, uint64_t length);

/* ---- Keeps: ranges of a version that are not evicted from the disk cache, nor just after the next start ---- */

/* It holds the version, and fetches nothing: a read without a buffer does. */
struct keep *keep_new(struct version *version);
void keep_add(struct keep *keep, uint64_t offset, uint64_t length);
/* Takes NULL. Other keeps of the same bytes stand. */
void keep_free(struct keep *keep);

/* ---- Reads ---- */

enum fetch_result {
    FETCH_DONE,
    FETCH_UNAVAILABLE, /* not cached, and the origin has an error or has moved on to another version */
    /* Past the end, unreadable, at odds with its hash or, without a buffer, not stored. Retry if it is transient. */
    FETCH_FAILED,
};

enum {
    FETCH_HASH_BYTES = 16,
    FETCH_MAX_PIECE_BYTES = 256 << 10,
    FETCH_TRIES = 6, /* for bytes that do not match their hash */
};

/* The caller fills in all but `comparing` and `pending`, which start as 0, and leaves it alone while the read runs. */
struct fetch_read {
    uint64_t offset, length;
    void *buffer;        /* NULL only sees to it that the bytes are on disk, and sound */
    uint32_t priority;   /* lower is sooner; the top byte is a tier */
    bool keep;           /* as by version_keep() */
    bool leads_on;       /* its bytes say where others are, which will then be read at the same priority */
    const uint8_t *hash; /* NULL, or where the first FETCH_HASH_BYTES of the bytes' SHA-256 are */
    enum {
        FETCH_NOT_COMPARING,
        FETCH_CACHED_SIDE,
        FETCH_SERVER_SIDE, /* it passes the disk cache by */
    } comparing;           /* the fetcher's own */
    /* Called once, unless cancelled. `error` is NULL for FETCH_DONE. It may free the read, or start it again. */
    void (*done)(struct fetch_read *read, enum fetch_result result, const struct error *error);
    struct pending_read *pending; /* not NULL while it runs */
};

/* Reads that start in one turn of the loop are planned together. A read holds its version while it runs. */
void fetch_start(struct version *version, struct fetch_read *read);
/* These two are harmless on a read that is not running. After a cancel, the buffer is not touched again. */
void fetch_set_priority(struct fetch_read *read, uint32_t priority);
void fetch_cancel(struct fetch_read *read);

#endif
