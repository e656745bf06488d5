/* Keeping to the limit. Sizes are in whole disk blocks, and a file that has packs pays one more for its label. */
#include "base/clock.h"
#include "store/parts.h"

void space_charge(struct pack *pack, uint64_t file_bytes)
{
    struct store_status *status = &pack->stock->store->status;
    struct cached_file *file = pack->stock->file;
    pack->file_bytes = file_bytes;
    status->used_bytes += pack_cost(pack) + (file->pack_bytes ? 0 : DISK_BLOCK_BYTES);
    status->kept_bytes += pack->kept ? pack_cost(pack) : 0;
    file->pack_bytes += pack_cost(pack);
}

void space_refund(struct pack *pack)
{
    struct store *store = pack->stock->store;
    struct cached_file *file = pack->stock->file;
    if (!pack->file_bytes)
        return;
    file->pack_bytes -= pack_cost(pack);
    store->status.used_bytes -= pack_cost(pack) + (file->pack_bytes ? 0 : DISK_BLOCK_BYTES);
    store->status.kept_bytes -= pack->kept ? pack_cost(pack) : 0;
    pack->file_bytes = 0;
    if (!file->pack_bytes) {
        chores_remove(store, folder_label_path(&store->folder, file->label.file_key));
        file->label_is_written = false;
    }
}

void space_set_kept(struct pack *pack, bool kept)
{
    if (pack->kept == kept)
        return;
    struct store_status *status = &pack->stock->store->status;
    status->kept_bytes = kept ? status->kept_bytes + pack_cost(pack) : status->kept_bytes - pack_cost(pack);
    pack->was_kept |= pack->kept;
    pack->kept = kept;
    chores_stamp_soon(pack);
}

void space_note_use(struct pack *pack)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    pack->used_ns = (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
    list_remove(&pack->age_link);
    list_push_back(&pack->stock->store->stored, &pack->age_link);
    chores_stamp_soon(pack);
}

static bool can_free(const struct store *store, uint64_t bytes)
{
    uint64_t found = 0;
    LIST_EACH (pack, &store->stored, struct pack, age_link) {
        if (found >= bytes)
            break;
        found += pack->kept ? 0 : pack_cost(pack);
    }
    return found >= bytes;
}

bool space_make_room(struct store *store, uint64_t bytes)
{
    struct store_status *status = &store->status;
    if (!store->owns_folder ||
        (bytes && !can_free(store, less_or_zero(status->used_bytes + bytes, status->limit_bytes))))
        return false;
    LIST_EACH (pack, &store->stored, struct pack, age_link) {
        if (status->used_bytes + bytes <= status->limit_bytes)
            break;
        if (!pack->kept) {
            status->evicted++;
            pack_drop(pack, "it does not fit in the disk cache; raise cache.disk");
        }
    }
    return status->used_bytes + bytes <= status->limit_bytes;
}
