/* store: the disk cache. It holds ranges of versions of files, each file and version known only by a 64-bit number,
 * compressed and checksummed, within a limit. Bytes that it cannot write stay in memory for a while.
 *
 * Only the loop's thread may call it, and no call waits for the disk but store_free(). Callers own their stock_users.
 * A user's callbacks may come from inside any call that changes the store, and must not call it. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "store/disk.h"
#include "store/ranges.h"

struct store;

struct store_options {
    const char *cache_dir; /* NULL for none */
    uint64_t limit_bytes;
    struct loop *loop;
    struct disk *disk;
    struct pool *workers;
    struct timer *wake; /* started, without delay, whenever an answer below may have changed */
};

struct store_status {
    uint64_t limit_bytes, used_bytes, kept_bytes;
    uint64_t unwritten_bytes; /* on their way to the disk */
    uint64_t evicted, damaged;
    const char *error; /* why the last write failed, or NULL */
    bool listed;       /* what earlier runs left is known */
    bool removing;     /* files are still to be removed */
};

struct store *store_new(const struct store_options *options, struct error *error);
/* Writes out all that it can, and returns once nothing is running. */
void store_drain(struct store *store);
/* Close every user first. */
void store_free(struct store *store);
void store_set_limit(struct store *store, uint64_t limit_bytes);
struct store_status store_status(const struct store *store);

/* What all versions of a file take on disk. */
uint64_t store_file_bytes(const struct store *store, uint64_t file_key);
/* Forgets one file, or all for NULL, and starts to remove them. False where the folder is not ours to change. */
bool store_clear(struct store *store, const uint64_t *file_key, uint64_t *freed_bytes);

/* A label is a few bytes that stay on disk for as long as any of the file does. NULL where there is none. */
const void *store_label(const struct store *store, uint64_t file_key, size_t *length);
void store_set_label(struct store *store, uint64_t file_key, const void *bytes, size_t length);

/* ---- Stocks: what the store has of one version ---- */

struct stock_user {
    /* An extent that stock_load() asked for. `bytes` is NULL where they were not wanted, or it is not `sound`. */
    void (*loaded)(struct stock_user *user, struct range range, const uint8_t *bytes, bool sound);
    /* These bytes are not on disk any more, or will not get there. `why` is NULL for damage. May be NULL. */
    void (*lost)(struct stock_user *user, struct range range, const char *why);

    struct stock *stock;
    struct ranges kept;
    struct list link;
};

enum extent_place {
    EXTENT_ON_DISK,
    EXTENT_UNWRITTEN, /* in memory, on its way to the disk */
    EXTENT_STRANDED,  /* in memory, and it could not be written */
};

/* A run of bytes that is stored and loaded as one. Good until the store next changes. */
struct extent {
    struct range range;
    struct pack *pack;
    size_t entry;
};

/* The store must be `listed`. */
void stock_open(struct store *store, uint64_t file_key, uint64_t identity, struct stock_user *user);
/* No load may be running. */
void stock_close(struct stock_user *user);
/* Until then it seems to have less than it does. */
bool stock_is_indexed(const struct stock_user *user);

/* The first extent that meets `within`, or NULL. */
const struct extent *stock_find(const struct stock_user *user, struct range within);
enum extent_place extent_place(const struct extent *extent);
/* Of an extent that is not on disk. */
const uint8_t *extent_bytes(const struct extent *extent);
/* How many bytes of a range are on disk. */
uint64_t stock_stored_bytes(const struct stock_user *user, struct range range);

/* Asks for an extent on disk to be read and checked. Those asked for before store_start_loads() share reads. */
void stock_load(struct stock_user *user, const struct extent *extent, bool wants_bytes);
void store_start_loads(struct store *store);

/* Copies those of the bytes that it does not have. They are written after a moment, or on stock_flush(). */
void stock_add(struct stock_user *user, uint64_t offset, const uint8_t *bytes, size_t length);
void stock_flush(struct stock_user *user);
/* Forgets a stranded extent, and its neighbours in memory, so that they can be added and written again. */
void stock_forget_stranded(const struct extent *extent);

/* What is kept is not evicted while the user is open, nor just after the next start. */
void stock_keep(struct stock_user *user, struct range range);

#endif
