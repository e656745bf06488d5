/* The disk cache's index, in memory: a store has files, a file has versions, and a version has packs and the extents
 * that say where its bytes lie. Nothing here touches the disk.
 *
 * A pack belongs to the version that fetched it. But a piece, which is a run of bytes known by a key made from its
 * hash, serves every version that has the same: that one's extent is a link into the other's pack. Links are not
 * stored. They last while their version is open, and its user makes them again from the file's own hashes.
 *
 * The store owns all of it but the handles, which their users own. Only the loop's thread may call it. */
#ifndef STORE_INDEX_H
#define STORE_INDEX_H

#include "base/backoff.h"
#include "base/map.h"
#include "store/disk.h"
#include "store/folder.h"
#include "store/ranges.h"

struct store_options {
    const char *cache_dir; /* NULL for none */
    uint64_t limit_bytes;
    struct loop *loop;
    struct disk *disk;
    struct pool *workers;
    struct timer *wake; /* started, without delay, whenever an answer of the store's may have changed */
};

struct store_status {
    uint64_t limit_bytes, used_bytes, kept_bytes;
    uint64_t unwritten_bytes; /* on their way to the disk */
    uint64_t evicted, damaged;
    uint64_t recoveries; /* times that reading or writing has worked again after an error */
    const char *error;   /* why the last write failed, or NULL */
    bool listed;         /* what earlier runs left is known */
    bool removing;       /* files are still to be removed */
};

struct store {
    struct store_options options;
    struct pool *folder_thread; /* just one, so that changes to the folder happen in order */
    struct folder folder;       /* that thread's */
    ZSTD_CCtx *compressor;      /* that thread's; NULL until there is memory for one */
    bool has_folder, owns_folder, is_writing, closing;
    bool indexes_all;   /* someone looks for pieces, which may be in any pack */
    bool needs_listing; /* the last try could not read all of the folder */
    struct store_status status;
    struct error error;
    uint64_t started_ns; /* by the wall clock */
    uint64_t next_serial;
    uint64_t memory_only_bytes;
    unsigned removals;       /* batches and writes that have files to remove */
    unsigned jobs;           /* that are running, of any kind */
    unsigned index_jobs;     /* of those, the ones that read packs' indexes */
    struct map pieces;       /* a pack that has each, by key */
    struct map files;        /* by key */
    struct list versions;    /* of all files */
    struct list lru;         /* the packs on disk, least recently used first */
    struct list memory_only; /* packs, oldest first */
    struct list untouched;   /* packs whose files do not show their last use yet */
    struct list compressed;  /* writes that wait their turn */
    VECTOR(struct pack_load *) new_loads;
    struct folder_batch *batch; /* not yet given to the folder's thread */
    struct backoff backoff;
    struct timer batch_timer, touch_timer, grace_timer, shrink_timer, retry_timer;
};

/* It lasts as long as it has a version. */
struct cached_file {
    struct label label;
    bool label_is_written;
    uint64_t pack_bytes; /* in whole blocks */
    struct list versions;
};

/* A run of bytes that is stored and loaded as one. Good until the store next changes. */
struct store_extent {
    struct byte_range range;
    struct cached_pack *pack;
    size_t entry;
};

/* It lasts as long as it has a handle, a pack or a reference. */
struct cached_version {
    struct store *store;
    struct cached_file *file;
    uint64_t identity;
    struct list handles, packs;
    VECTOR(struct store_extent) extents; /* ascending, not overlapping */
    struct cached_pack *gathering;
    struct timer flush_timer, reindex_timer;
    unsigned references; /* one for each job that reads its packs' indexes */
    bool is_superseded;  /* a newer one is in service, so it is evicted first once it is closed */
    int read_error;      /* the errno that has packs set aside, or 0 */
    bool retries_soon;   /* and they will be tried again so soon that readers had better wait */
    struct list file_link, store_link;
};

enum pack_state {
    PACK_GATHERING,
    PACK_WRITING,
    PACK_ON_DISK,
    PACK_MEMORY_ONLY, /* it could not be written, or may not be */
};

struct pack_link {
    struct cached_version *version;
    struct byte_range range; /* in that version */
    size_t entry;
};

struct cached_pack {
    struct cached_version *version; /* NULL once dropped */
    struct pack_name name;
    enum pack_state state;
    unsigned references;               /* its version's, and one for each job that names it */
    VECTOR(struct pack_entry) entries; /* empty for one on disk whose index has not been read */
    VECTOR(struct pack_link) links;
    VECTOR(uint8_t *) runs; /* each entry's bytes, until it is on disk */
    uint64_t run_bytes;
    uint64_t file_bytes; /* from when it counts towards the limit; 0 before */
    uint64_t used_ns;    /* by the wall clock */
    bool kept, kept_last_run;
    bool was_kept; /* since its file was last touched */
    bool cannot_be_trimmed;
    bool awaits_retry; /* of its write */
    struct backoff read_backoff;
    struct list version_link;
    struct list age_link;   /* in the store's `lru` or `memory_only` */
    struct list touch_link; /* in the store's `untouched` */
};

/* One user's access to one version. The user sets the first four, and zeroes the rest. The callbacks may come from
 * inside any call that changes the store, and must not call it. */
struct store_handle {
    /* An extent that store_load() asked for. `bytes` is NULL where they were not wanted, or it is not `sound`. */
    void (*loaded)(struct store_handle *handle, struct byte_range range, const uint8_t *bytes, bool sound);
    /* These bytes are not on disk any more, or will not get there. `why` is NULL for damage. May be NULL. */
    void (*lost)(struct store_handle *handle, struct byte_range range, const struct error *why);
    /* New bytes stay off the disk while a handle forbids it and none insists. These two may change at any time. */
    bool forbids_storing, must_store;

    /* Bytes that should be added again: kept ones that a transient error took, and what damage took from packs that
     * this run has used. Filled in where there is a `lost`, and the user's to empty. */
    struct byte_ranges to_restore;

    struct cached_version *version; /* NULL while it is not open */
    struct byte_ranges kept;
    bool seeks_pieces;
    struct list link;
};

void store_wake(struct store *store);
/* NULL once a write has worked. */
void store_set_error(struct store *store, const struct error *error);
/* Has the store's `retry_timer` fire, later each time. */
void store_retry_later(struct store *store);
uint64_t store_wall_clock_ns(void);

/* Makes it if need be. */
struct cached_version *cached_version_of(struct store *store, uint64_t file_key, uint64_t identity);
void cached_version_free_if_unused(struct cached_version *version);
bool cached_version_may_be_stored(const struct cached_version *version);

struct cached_pack *cached_pack_new(struct cached_version *version, uint64_t serial, enum pack_state state);
void cached_pack_release(struct cached_pack *pack);

/* The first that meets `within`, or NULL. */
struct store_extent *extents_find(const struct cached_version *version, struct byte_range within);
/* Makes an entry known: as an extent, unless the version has some of those bytes already, and as a piece. */
void extents_insert(struct cached_pack *pack, size_t entry);
/* The same for all entries of many packs of one version, without moving the extents once for each. */
void extents_insert_packs(struct cached_version *version, struct cached_pack *const *packs, size_t count);
/* Its links go too. */
void extents_remove(struct cached_pack *pack);
/* Gives a range that has no extent a link to the piece with this key. Returns its pack, or NULL. */
struct cached_pack *extents_link(struct cached_version *version, struct byte_range range, uint64_t piece_key);
/* Puts every pack that the version owns or links to in `packs`, for map_free(). */
void extents_list_packs(const struct cached_version *version, struct map *packs);
void extents_unlink(struct cached_version *version, const struct map *packs);
/* How many bytes of a range are on disk. */
uint64_t extents_bytes_on_disk(const struct cached_version *version, struct byte_range range);

/* Of an extent that is not on disk. */
static inline const uint8_t *extent_bytes(const struct store_extent *extent)
{
    return extent->pack->runs.items[extent->entry];
}

static inline struct byte_range entry_range(const struct pack_entry *entry)
{
    return (struct byte_range){entry->offset, entry->offset + entry->length};
}

#endif
