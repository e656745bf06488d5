/* What the files of the store share. A store has files, a file has a stock for each version, and a stock has packs. */
#ifndef STORE_PARTS_H
#define STORE_PARTS_H

#include <errno.h>

#include "base/map.h"
#include "store/folder.h"
#include "store/store.h"

enum {
    DISK_BLOCK_BYTES = 4096
};

enum pack_state {
    PACK_GATHERING,
    PACK_WRITING,
    PACK_STORED,
    PACK_STRANDED,
};

struct pack {
    struct stock *stock; /* NULL once dropped */
    struct pack_name name;
    enum pack_state state;
    unsigned holds;                    /* its stock's, and one for each job that names it */
    VECTOR(struct pack_entry) entries; /* empty for one on disk whose index has not been read */
    VECTOR(uint8_t *) runs;            /* each entry's bytes, until it is stored */
    uint64_t run_bytes;
    uint64_t file_bytes; /* from when it counts towards the limit; 0 before */
    uint64_t used_ns;    /* by the wall clock */
    bool kept;
    bool kept_last_run;
    bool trim_failed;
    bool was_kept; /* since it was last stamped */
    struct list stock_link;
    struct list age_link;   /* in the store's `stored` or `stranded` */
    struct list stamp_link; /* in the store's `unstamped` */
};

struct stock {
    struct store *store;
    struct cached_file *file;
    uint64_t identity;
    struct list users, packs;
    VECTOR(struct extent) extents; /* ascending, not overlapping */
    struct pack *gathering;
    struct timer flush_timer, reindex_timer;
    unsigned indexings; /* that are running */
    struct list link;
};

struct cached_file {
    struct label label;
    bool label_is_written;
    uint64_t pack_bytes; /* in whole blocks */
    struct list stocks;
};

struct store {
    struct store_options options;
    struct pool *keeper;   /* one thread, so that changes to the folder happen in order */
    struct folder folder;  /* the keeper's */
    ZSTD_CCtx *compressor; /* the keeper's */
    bool has_folder, owns_folder, is_writing, closing;
    struct store_status status;
    struct error error;
    uint64_t next_serial;
    uint64_t stranded_bytes;
    unsigned removals;    /* chores and writes that have files to remove */
    unsigned jobs;        /* that are running, of any kind */
    struct map files;     /* by key */
    struct list stored;   /* least recently used first */
    struct list stranded; /* oldest first */
    struct list unstamped;
    struct list compressed; /* writings that wait their turn */
    VECTOR(struct load *) new_loads;
    struct chores *chores; /* not yet given to the keeper */
    struct timer chores_timer, stamp_timer, grace_timer, shrink_timer;
};

/* store.c */
void store_wake(struct store *store);
struct cached_file *store_file(struct store *store, uint64_t file_key);
/* On the keeper: claims the folder, and lists it if that is news. Then, on the loop, takes in the outcome. */
struct claiming {
    enum claim claim;
    bool listed;
    struct listing listing;
    struct error error;
};
void claiming_run(struct store *store, struct claiming *claiming);
void claiming_finish(struct store *store, struct claiming *claiming);
/* NULL for none. */
void store_set_error(struct store *store, const char *text);

/* stock.c */
struct stock *stock_of(struct store *store, uint64_t file_key, uint64_t identity);
void stock_free_if_unused(struct stock *stock);
struct pack *pack_new(struct stock *stock, uint64_t serial, enum pack_state state);
void pack_release(struct pack *pack);
void pack_report_loss(struct pack *pack, const char *why);
/* Takes it out of the store, and its file out of the folder. Users are told `why`, unless that is NULL. */
void pack_drop(struct pack *pack, const char *why);
/* It could not be read, with this errno or none. It is dropped, unless the fault was this process's. */
void pack_give_up(struct pack *pack, int error);

/* extents.c */
/* The first that meets `within`, or NULL. */
struct extent *extents_find(const struct stock *stock, struct range within);
void extents_insert(struct pack *pack, size_t entry);
void extents_remove(struct pack *pack);
/* Reads the indexes of its packs that have none, if it has users. */
void stock_index(struct stock *stock);

static inline struct range entry_range(const struct pack_entry *entry)
{
    return (struct range){entry->offset, entry->offset + entry->length};
}

/* keep.c */
bool stock_keeps(const struct stock *stock, struct range range);
void stock_review_keeps(struct stock *stock);
void stock_forget_last_run(struct stock *stock);
/* Adds the kept bytes of one entry to `kept`. */
void pack_find_kept(const struct pack *pack, size_t entry, struct ranges *kept);

/* space.c */
static inline uint64_t pack_cost(const struct pack *pack)
{
    return round_up(pack->file_bytes, DISK_BLOCK_BYTES);
}

void space_charge(struct pack *pack, uint64_t file_bytes);
void space_refund(struct pack *pack);
void space_set_kept(struct pack *pack, bool kept);
void space_note_use(struct pack *pack);
/* Evicts until `bytes` more are within the limit. Where they cannot be, it evicts nothing, unless they are 0. */
bool space_make_room(struct store *store, uint64_t bytes);

/* chores.c: small changes to the folder, made in batches by the keeper. */
void chores_init(struct store *store);
/* Takes the path. */
void chores_remove(struct store *store, char *path);
void chores_write_label(struct store *store, struct cached_file *file);
void chores_stamp_soon(struct pack *pack);
void chores_stamp_now(struct store *store);
/* Hands what has gathered to the keeper, ahead of its other work. `then`, unless NULL, runs once that is done. */
void chores_start(struct store *store, void (*then)(void *argument), void *argument);

/* writer.c */
void pack_write(struct pack *pack);
/* Goes on with writing, and with getting within the limit. */
void writer_continue(struct store *store);

/* trimmer.c */
/* Starts to trim a pack, if that is the next step in making room for `bytes` more. The writer waits meanwhile. */
bool trimmer_start(struct store *store, uint64_t bytes);

#endif
