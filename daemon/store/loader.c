/* Extents' way back from the disk: one read for those of a pack, then a worker checks and decompresses them. */
#include "store/parts.h"

enum {
    NEAR_BYTES = 4096,
    LOADS_TO_SEARCH = 32,
};

struct loaded_entry {
    struct pack_entry entry;
    bool wants_bytes;
};

struct load {
    struct disk_operation operation;
    struct job job;
    struct store *store;
    struct stock_user *user;
    struct pack *pack;
    char *path;
    struct range span; /* of the pack */
    VECTOR(struct loaded_entry) entries;
    uint8_t *bytes; /* of the entries that want them, end to end */
    size_t length;
    bool sound;
};

/* A recent load that reads so near to `packed` that one read had better do for both. */
static struct load *load_beside(const struct stock_user *user, const struct pack *pack, struct range packed)
{
    const struct store *store = user->stock->store;
    for (size_t i = less_or_zero(store->new_loads.count, LOADS_TO_SEARCH); i < store->new_loads.count; i++) {
        struct load *load = store->new_loads.items[i];
        if (load->user == user && load->pack == pack && packed.start <= load->span.end + NEAR_BYTES &&
            load->span.start <= packed.end + NEAR_BYTES)
            return load;
    }
    return NULL;
}

void stock_load(struct stock_user *user, const struct extent *extent, bool wants_bytes)
{
    struct pack_entry entry = extent->pack->entries.items[extent->entry];
    struct range packed = {entry.position, (uint64_t)entry.position + entry.packed_length};
    struct load *load = load_beside(user, extent->pack, packed);
    if (!load) {
        load = NEW(struct load);
        *load = (struct load){.store = user->stock->store, .user = user, .pack = extent->pack, .span = packed};
        load->pack->holds++;
        space_note_use(load->pack);
        VECTOR_PUSH(&load->store->new_loads, load);
    }
    load->span = (struct range){min_u64(load->span.start, packed.start), max_u64(load->span.end, packed.end)};
    VECTOR_PUSH(&load->entries, (struct loaded_entry){entry, wants_bytes});
    load->length += wants_bytes ? entry.length : 0;
}

static void decode(struct job *job)
{
    struct load *load = CONTAINER_OF(job, struct load, job);
    ZSTD_DCtx *context = load->length ? ZSTD_createDCtx() : NULL;
    if (load->length && !context)
        abort(); /* the heap is exhausted, as in base/memory.h */
    uint8_t *out = load->bytes;
    load->sound = load->operation.moved == load->operation.length;
    for (size_t i = 0; i < load->entries.count && load->sound; i++) {
        const struct pack_entry *entry = &load->entries.items[i].entry;
        const uint8_t *packed = (uint8_t *)load->operation.buffer + (entry->position - load->operation.offset);
        if (load->entries.items[i].wants_bytes) {
            load->sound = pack_decode_entry(context, load->pack->name, entry, packed, out);
            out += entry->length;
        } else {
            load->sound = pack_entry_is_sound(load->pack->name, entry, packed);
        }
    }
    ZSTD_freeDCtx(context);
}

static void decoded(struct job *job)
{
    struct load *load = CONTAINER_OF(job, struct load, job);
    if (!load->sound && load->pack->stock)
        pack_give_up(load->pack, load->operation.error);
    const uint8_t *bytes = load->bytes;
    VECTOR_EACH (loaded, &load->entries) {
        struct range range = {loaded->entry.offset, loaded->entry.offset + loaded->entry.length};
        /* Bytes from a pack that has been evicted since are good, but no proof that they are on disk. */
        bool has_bytes = load->sound && loaded->wants_bytes;
        load->user->loaded(load->user, range, has_bytes ? bytes : NULL, load->sound && load->pack->stock);
        bytes += loaded->wants_bytes ? loaded->entry.length : 0;
    }
    load->store->jobs--;
    store_wake(load->store);
    pack_release(load->pack);
    VECTOR_FREE(&load->entries);
    free(load->operation.buffer);
    free(load->bytes);
    free(load->path);
    free(load);
}

static void was_read(struct disk_operation *operation)
{
    struct load *load = CONTAINER_OF(operation, struct load, operation);
    pool_submit(load->store->options.workers, &load->job);
}

static void start(struct load *load)
{
    load->path = folder_pack_path(&load->store->folder, load->pack->name);
    load->bytes = memory_resize(NULL, load->length, 1);
    load->job = (struct job){.run = decode, .done = decoded};
    load->operation = (struct disk_operation){.path = load->path,
                                              .buffer = memory_resize(NULL, range_length(load->span), 1),
                                              .length = range_length(load->span),
                                              .offset = load->span.start,
                                              .done = was_read};
    load->store->jobs++;
    disk_start(load->store->options.disk, &load->operation);
}

void store_start_loads(struct store *store)
{
    VECTOR_EACH (load, &store->new_loads)
        start(*load);
    store->new_loads.count = 0;
}
