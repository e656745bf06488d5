#include "store/index.h"

#include "base/log.h"

/* ---- The store ---- */

void store_wake(struct store *store)
{
    if (!timer_is_running(store->options.wake))
        timer_start(store->options.loop, store->options.wake, 0);
}

void store_set_error(struct store *store, const struct error *error)
{
    if (error && !store->status.error && store->has_folder && store->status.limit_bytes)
        log_warning("the disk cache takes nothing new: %s", error->text);
    if (error)
        store->error = *error;
    store->status.recoveries += !error && store->status.error;
    store->status.error = error ? store->error.text : NULL;
}

void store_retry_later(struct store *store)
{
    if (!timer_is_running(&store->retry_timer))
        timer_start(store->options.loop, &store->retry_timer, backoff_next_ns(&store->backoff));
}

uint64_t store_wall_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

/* ---- Versions ---- */

struct cached_version *cached_version_of(struct store *store, uint64_t file_key, uint64_t identity)
{
    struct cached_file *file = map_get(&store->files, file_key);
    if (!file) {
        file = NEW(struct cached_file);
        file->label.file_key = file_key;
        list_init(&file->versions);
        map_put(&store->files, file_key, file);
    }
    LIST_EACH (known, &file->versions, struct cached_version, file_link)
        if (known->identity == identity)
            return known;
    struct cached_version *version = NEW(struct cached_version);
    *version = (struct cached_version){.store = store, .file = file, .identity = identity};
    list_init(&version->handles);
    list_init(&version->packs);
    list_push_back(&file->versions, &version->file_link);
    list_push_back(&store->versions, &version->store_link);
    return version;
}

void cached_version_free_if_unused(struct cached_version *version)
{
    if (!list_is_empty(&version->handles) || !list_is_empty(&version->packs) || version->references)
        return;
    assert(!version->extents.count && !version->gathering);
    struct cached_file *file = version->file;
    timer_stop(&version->flush_timer);
    timer_stop(&version->reindex_timer);
    list_remove(&version->file_link);
    list_remove(&version->store_link);
    if (list_is_empty(&file->versions)) {
        assert(!file->pack_bytes);
        map_remove(&version->store->files, file->label.file_key);
        free(file->label.bytes);
        free(file);
    }
    VECTOR_FREE(&version->extents);
    free(version);
}

bool cached_version_may_be_stored(const struct cached_version *version)
{
    bool is_forbidden = false;
    LIST_EACH (handle, &version->handles, struct store_handle, link) {
        if (handle->must_store)
            return true;
        is_forbidden |= handle->forbids_storing;
    }
    return !is_forbidden;
}

/* ---- Packs ---- */

struct cached_pack *cached_pack_new(struct cached_version *version, uint64_t serial, enum pack_state state)
{
    struct cached_pack *pack = NEW(struct cached_pack);
    pack->version = version;
    pack->name = (struct pack_name){version->file->label.file_key, version->identity, serial};
    pack->state = state;
    pack->references = 1;
    list_init(&pack->age_link);
    list_init(&pack->touch_link);
    list_push_back(&version->packs, &pack->version_link);
    return pack;
}

void cached_pack_release(struct cached_pack *pack)
{
    assert(pack->references);
    if (--pack->references)
        return;
    VECTOR_EACH (run, &pack->runs)
        free(*run);
    VECTOR_FREE(&pack->runs);
    VECTOR_FREE(&pack->entries);
    VECTOR_FREE(&pack->links);
    free(pack);
}

/* ---- Extents ---- */

static size_t first_ending_after(const struct cached_version *version, uint64_t offset)
{
    size_t low = 0;
    for (size_t count = version->extents.count; count;) {
        size_t half = count / 2;
        bool before = version->extents.items[low + half].range.end <= offset;
        low += before ? half + 1 : 0;
        count = before ? count - half - 1 : half;
    }
    return low;
}

struct store_extent *extents_find(const struct cached_version *version, struct byte_range within)
{
    size_t at = first_ending_after(version, within.start);
    bool meets = at < version->extents.count && range_length(range_common(version->extents.items[at].range, within));
    return meets ? &version->extents.items[at] : NULL;
}

static void insert(struct cached_version *version, struct store_extent extent)
{
    size_t at = first_ending_after(version, extent.range.start);
    assert(at == version->extents.count || version->extents.items[at].range.start >= extent.range.end);
    VECTOR_PUSH(&version->extents, extent);
    struct store_extent *place = &version->extents.items[at];
    memmove(place + 1, place, (version->extents.count - 1 - at) * sizeof extent);
    *place = extent;
}

static uint64_t piece_key_of(const struct store_extent *extent)
{
    return extent->pack->entries.items[extent->entry].piece_key;
}

/* Notes its key, and returns the extent that it would have. */
static struct store_extent note_entry(struct cached_pack *pack, size_t entry)
{
    struct store_extent extent = {entry_range(&pack->entries.items[entry]), pack, entry};
    if (piece_key_of(&extent))
        map_put(&pack->version->store->pieces, piece_key_of(&extent), pack);
    return extent;
}

void extents_insert(struct cached_pack *pack, size_t entry)
{
    struct store_extent extent = note_entry(pack, entry);
    if (!extents_find(pack->version, extent.range))
        insert(pack->version, extent);
}

/* Of two that start together, a piece is the copy: see store_add_piece(). */
static int compare_extents(const void *first, const void *second)
{
    const struct store_extent *a = first, *b = second;
    if (a->range.start != b->range.start)
        return a->range.start < b->range.start ? -1 : 1;
    return (piece_key_of(a) != 0) - (piece_key_of(b) != 0);
}

void extents_insert_packs(struct cached_version *version, struct cached_pack *const *packs, size_t count)
{
    VECTOR(struct store_extent) found = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t entry = 0; entry < packs[i]->entries.count; entry++) {
            struct store_extent extent = note_entry(packs[i], entry);
            if (!extents_find(version, extent.range))
                VECTOR_PUSH(&found, extent);
        }
    }
    VECTOR_SORT(&found, compare_extents);
    bool had_some = version->extents.count > 0;
    uint64_t end = 0;
    VECTOR_EACH (extent, &found) {
        if (extent->range.start >= end) {
            VECTOR_PUSH(&version->extents, *extent);
            end = extent->range.end;
        }
    }
    if (had_some)
        VECTOR_SORT(&version->extents, compare_extents);
    VECTOR_FREE(&found);
}

static void remove_from(struct cached_version *version, const struct cached_pack *pack)
{
    size_t left = 0;
    VECTOR_EACH (extent, &version->extents)
        if (extent->pack != pack)
            version->extents.items[left++] = *extent;
    version->extents.count = left;
}

void extents_remove(struct cached_pack *pack)
{
    struct map *pieces = &pack->version->store->pieces;
    VECTOR_EACH (entry, &pack->entries)
        if (entry->piece_key && map_get(pieces, entry->piece_key) == pack)
            map_remove(pieces, entry->piece_key);
    remove_from(pack->version, pack);
    VECTOR_EACH (link, &pack->links) {
        const struct store_extent *extent = extents_find(link->version, link->range);
        if (extent && extent->pack == pack)
            remove_from(link->version, pack);
    }
    VECTOR_FREE(&pack->links);
}

/* Another version's pack that is not on disk may never get there, and is that version's to write. */
struct cached_pack *extents_link(struct cached_version *version, struct byte_range range, uint64_t piece_key)
{
    struct cached_pack *pack = map_get(&version->store->pieces, piece_key);
    if (!pack || (pack->version != version && pack->state != PACK_ON_DISK))
        return NULL;
    for (size_t i = 0; i < pack->entries.count; i++) {
        if (pack->entries.items[i].piece_key == piece_key && pack->entries.items[i].length == range_length(range)) {
            insert(version, (struct store_extent){range, pack, i});
            VECTOR_PUSH(&pack->links, (struct pack_link){version, range, i});
            return pack;
        }
    }
    return NULL;
}

void extents_list_packs(const struct cached_version *version, struct map *packs)
{
    LIST_EACH (pack, &version->packs, struct cached_pack, version_link)
        map_put(packs, (uintptr_t)pack, pack);
    VECTOR_EACH (extent, &version->extents)
        if (extent->pack->version != version)
            map_put(packs, (uintptr_t)extent->pack, extent->pack);
}

void extents_unlink(struct cached_version *version, const struct map *packs)
{
    MAP_EACH (slot, packs) {
        struct cached_pack *pack = slot->pointer;
        size_t left = 0;
        VECTOR_EACH (link, &pack->links) {
            if (link->version == version)
                extents_find(version, link->range)->entry = SIZE_MAX;
            else
                pack->links.items[left++] = *link;
        }
        pack->links.count = left;
    }
    size_t left = 0;
    VECTOR_EACH (extent, &version->extents)
        if (extent->entry != SIZE_MAX)
            version->extents.items[left++] = *extent;
    version->extents.count = left;
}

uint64_t extents_bytes_on_disk(const struct cached_version *version, struct byte_range range)
{
    uint64_t bytes = 0;
    for (size_t at = first_ending_after(version, range.start);
         at < version->extents.count && version->extents.items[at].range.start < range.end; at++)
        if (version->extents.items[at].pack->state == PACK_ON_DISK)
            bytes += range_length(range_common(version->extents.items[at].range, range));
    return bytes;
}
