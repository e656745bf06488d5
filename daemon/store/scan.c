#include "store/scan.h"

#include "base/hash.h"
#include "store/batch.h"
#include "store/loader.h"
#include "store/space.h"

enum {
    /* What the last run kept stays so for this long, while its users open their files and mark it again. */
    GRACE_S = 60
};

static uint64_t name_hash(struct pack_name name)
{
    return hash_number(hash_number(name.file_key, name.identity), name.serial);
}

static void take_in_packs(struct store *store, const struct folder_scan *scan)
{
    struct map unknown = {0};
    VECTOR_EACH (listed, &scan->listing.packs)
        map_put(&unknown, name_hash(listed->name), listed);
    /* While the folder stays ours, packs come and go during a listing, so only a new lock says what is missing. */
    LIST_EACH (pack, &store->lru, struct cached_pack, age_link)
        if (scan->lock == FOLDER_NEWLY_OURS && scan->is_whole && !map_get(&unknown, name_hash(pack->name)))
            space_drop_damaged(pack);
    LIST_EACH (version, &store->versions, struct cached_version, store_link) {
        version->file->label_is_written &= scan->lock != FOLDER_NEWLY_OURS;
        LIST_EACH (pack, &version->packs, struct cached_pack, version_link)
            map_remove(&unknown, name_hash(pack->name));
    }
    VECTOR_EACH (listed, &scan->listing.packs) {
        if (!map_get(&unknown, name_hash(listed->name)))
            continue;
        struct cached_version *version = cached_version_of(store, listed->name.file_key, listed->name.identity);
        struct cached_pack *pack = cached_pack_new(version, listed->name.serial, PACK_ON_DISK);
        pack->used_ns = listed->used_ns;
        pack->kept = pack->kept_last_run = listed->kept;
        space_charge(pack, max_u64(listed->bytes, 1));
        list_push_back(&store->lru, &pack->age_link);
    }
    map_free(&unknown);
}

static void take_in_labels(struct store *store, struct folder_scan *scan)
{
    VECTOR_EACH (label, &scan->listing.labels) {
        struct cached_file *file = map_get(&store->files, label->file_key);
        if (file && file->pack_bytes && !file->label.length) {
            free(file->label.bytes);
            file->label = *label;
            file->label_is_written = true;
            label->bytes = NULL;
        } else if (scan->is_whole && !(file && file->pack_bytes)) {
            batch_remove(store, folder_label_path(&store->folder, label->file_key));
        }
    }
}

void scan_run(struct store *store, struct folder_scan *scan)
{
    scan->lock = folder_lock(&store->folder, &scan->error);
    scan->lists |= scan->lock == FOLDER_NEWLY_OURS;
    if (scan->lists)
        scan->is_whole = folder_list(&store->folder, &scan->listing);
}

void scan_finish(struct store *store, struct folder_scan *scan)
{
    store->owns_folder = scan->lock != FOLDER_NOT_OURS;
    if (!store->owns_folder)
        store_set_error(store, &scan->error);
    if (!scan->lists)
        return;
    take_in_packs(store, scan);
    take_in_labels(store, scan);
    listing_free(&scan->listing);
    LIST_EACH (version, &store->versions, struct cached_version, store_link)
        loader_read_indexes(version);
    store->status.recoveries += store->needs_listing && scan->is_whole;
    store->needs_listing = !scan->is_whole;
    if (store->needs_listing)
        store_retry_later(store);
    timer_start(store->options.loop, &store->grace_timer, GRACE_S * NS_PER_S);
}
