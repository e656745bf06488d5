/* The disk cache's folder: its lock, its files' names, and labels. Every call but folder_init() and the two that make
 * paths waits for the disk, so they are for worker threads, and those that change the folder for just one. Callers
 * own the structs. */
#ifndef STORE_FOLDER_H
#define STORE_FOLDER_H

#include "base/error.h"
#include "base/vector.h"
#include "store/pack.h"

enum {
    LABEL_MAX_BYTES = 4096 - 8 /* a disk block, less the checksum */
};

struct folder {
    char *path;
    int lock_fd; /* -1 while the folder is not ours to change */
};

/* A few bytes that are kept for a file beside its packs. */
struct label {
    uint64_t file_key;
    size_t length;
    uint8_t *bytes; /* for free() */
};

struct listed_pack {
    struct pack_name name;
    uint64_t bytes;
    uint64_t used_ns; /* by the wall clock */
    bool kept;
};

struct folder_listing {
    VECTOR(struct listed_pack) packs; /* least recently used first */
    VECTOR(struct label) labels;
};

enum folder_lock {
    FOLDER_NOT_OURS, /* read-only, or another daemon's */
    FOLDER_STILL_OURS,
    FOLDER_NEWLY_OURS, /* and it may hold anything */
};

void folder_init(struct folder *folder, const char *cache_dir);
void folder_free(struct folder *folder);
/* For free(). */
char *folder_pack_path(const struct folder *folder, struct pack_name name);
char *folder_label_path(const struct folder *folder, uint64_t file_key);

/* Creates and locks the folder, or sees that it still is. */
enum folder_lock folder_lock(struct folder *folder, struct error *error);
/* Files that are not the cache's are left out, and left alone. False where some of it could not be read. */
bool folder_list(const struct folder *folder, struct folder_listing *listing);
void listing_free(struct folder_listing *listing);

/* Returns the entries, for free(), or NULL and an errno, which is EBADMSG for damage. */
struct pack_entry *folder_read_index(const struct folder *folder, struct pack_name name, uint64_t pack_bytes,
                                     size_t *count, int *error);
/* Records a pack's `used_ns` and `kept`, for the next run's evictions. */
void folder_touch(const struct folder *folder, const struct listed_pack *pack);
bool folder_write_label(const struct folder *folder, const struct label *label);

#endif
