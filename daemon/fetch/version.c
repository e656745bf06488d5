#include "fetch/version.h"

#include <unistd.h>

#include "store/space.h"
#include "store/writer.h"

struct keep {
    struct version *version;
    struct store_handle cache;
    struct list link;
};

struct version *version_new(struct fetcher *fetcher, const char *name, uint64_t identity, const struct stamp *stamp)
{
    struct version *version = NEW(struct version);
    *version = (struct version){.fetcher = fetcher,
                                .name = text_copy(name),
                                .references = 1,
                                .identity = identity,
                                .stamp = *stamp,
                                .local.fd = -1};
    struct list *links[] = {&version->origin_link,    &version->queued_link,  &version->incomplete_link,
                            &version->restoring_link, &version->suspect_link, &version->unused_link};
    for (size_t i = 0; i < COUNT_OF(links); i++)
        list_init(links[i]);
    return version;
}

struct version *version_hold(struct version *version)
{
    version->references++;
    list_remove(&version->unused_link);
    return version;
}

/* It is freed later, since this may be called from inside the store. */
void version_release(struct version *version)
{
    assert(version->references);
    if (--version->references)
        return;
    list_push_back(&version->fetcher->unused, &version->unused_link);
    fetcher_wake(version->fetcher);
}

void version_assign(struct version **place, struct version *version)
{
    struct version *before = *place;
    *place = version ? version_hold(version) : NULL;
    if (before)
        version_release(before);
}

struct file_closing {
    struct job job;
    int fd;
};

static void close_file(struct job *job)
{
    close(CONTAINER_OF(job, struct file_closing, job)->fd);
}

static void file_closed(struct job *job)
{
    free(CONTAINER_OF(job, struct file_closing, job));
}

void versions_free_unused(struct fetcher *fetcher)
{
    LIST_EACH (keep, &fetcher->old_keeps, struct keep, link) {
        if (!version_is_local(keep->version))
            store_close(&keep->cache);
        version_release(keep->version);
        list_remove(&keep->link);
        free(keep);
    }
    LIST_EACH (version, &fetcher->unused, struct version, unused_link) {
        assert(!version->queue.count && !version->in_flight.count && !version->loading.count);
        if (!version_is_local(version))
            store_close(&version->cache);
        if (version->local.fd >= 0) {
            /* The last close of a file that was replaced is what deletes it, which takes a while. */
            struct file_closing *closing = NEW(struct file_closing);
            *closing = (struct file_closing){{.run = close_file, .done = file_closed}, version->local.fd};
            pool_submit(fetcher->workers, &closing->job);
        }
        list_remove(&version->unused_link);
        list_remove(&version->queued_link);
        list_remove(&version->origin_link);
        list_remove(&version->incomplete_link);
        list_remove(&version->restoring_link);
        list_remove(&version->suspect_link);
        spans_free(&version->reads);
        VECTOR_FREE(&version->queue);
        VECTOR_FREE(&version->in_flight);
        VECTOR_FREE(&version->loading);
        free(version->local.block_hashes);
        free(version->lacks);
        free(version->damage);
        free(version->name);
        free(version);
    }
}

const char *version_name(const struct version *version)
{
    return version->name;
}

uint64_t version_size(const struct version *version)
{
    return version->stamp.size;
}

uint64_t version_used_bytes(const struct version *version)
{
    return version->stamp.used_bytes ? version->stamp.used_bytes : version->stamp.size;
}

uint64_t version_identity(const struct version *version)
{
    return version->identity;
}

void version_keep(struct version *version, uint64_t offset, uint64_t length)
{
    if (version_is_local(version))
        return;
    struct byte_range rest = {offset, offset + length};
    store_keep(&version->cache, rest);
    /* The cache may have lost some of these bytes between their being read and their being marked. */
    while (rest.start < rest.end) {
        const struct store_extent *held = extents_find(version->cache.version, rest);
        uint64_t gap_end = held ? held->range.start : rest.end;
        if (gap_end > rest.start) {
            ranges_add(&version->cache.to_restore, (struct byte_range){rest.start, gap_end});
            list_enter(&version->fetcher->restoring, &version->restoring_link);
            fetcher_wake(version->fetcher);
        }
        rest.start = held ? held->range.end : rest.end;
    }
}

void version_suspect(struct version *version)
{
    list_enter(&version->fetcher->suspect, &version->suspect_link);
    fetcher_wake(version->fetcher);
}

void version_reject(struct version *version, uint64_t offset, uint64_t length)
{
    if (!version_is_local(version))
        store_discard(&version->cache, (struct byte_range){offset, offset + length});
    version_suspect(version);
}

void version_supply(struct version *version, uint64_t offset, const void *bytes, size_t length)
{
    if (!version_is_local(version))
        store_add(&version->cache, offset, bytes, length);
}

uint64_t piece_key_of_hash(const uint8_t *hash)
{
    uint64_t key;
    memcpy(&key, hash, sizeof key);
    return key ? key : 1;
}

bool version_find_piece(struct version *version, uint64_t offset, uint64_t length, const uint8_t *hash)
{
    return !version_is_local(version) &&
           store_link(&version->cache, (struct byte_range){offset, offset + length}, piece_key_of_hash(hash));
}

struct keep *keep_new(struct version *version)
{
    struct keep *keep = NEW(struct keep);
    keep->version = version_hold(version);
    if (!version_is_local(version))
        store_open(version->fetcher->store, version->cache.version->file->label.file_key, version->identity,
                   &keep->cache);
    return keep;
}

void keep_add(struct keep *keep, uint64_t offset, uint64_t length)
{
    if (!version_is_local(keep->version))
        store_keep(&keep->cache, (struct byte_range){offset, offset + length});
}

/* Its marks last until the next turn, so that they outlast a reload that makes them again, and the writes of a stop. */
void keep_free(struct keep *keep)
{
    if (!keep)
        return;
    list_push_back(&keep->version->fetcher->old_keeps, &keep->link);
    fetcher_wake(keep->version->fetcher);
}

uint64_t version_stored_bytes(const struct version *version, uint64_t offset, uint64_t length)
{
    struct byte_range range = {offset, offset + min_u64(length, less_or_zero(version->stamp.size, offset))};
    return version_is_local(version) ? range_length(range) : extents_bytes_on_disk(version->cache.version, range);
}

struct version_status version_status(const struct version *version)
{
    struct version_status status = {.stored_bytes = version_stored_bytes(version, 0, version->stamp.size),
                                    .error = version->lacks,
                                    .damage = version->damage};
    status.whole = version_stored_bytes(version, 0, version_used_bytes(version)) == version_used_bytes(version);
    return status;
}

struct byte_range version_first_absent(const struct version *version, struct byte_range within)
{
    for (;;) {
        struct byte_range gap = ranges_first_gap(&version->in_flight, within);
        const struct store_extent *extent =
            !version_is_local(version) && range_length(gap) ? extents_find(version->cache.version, gap) : NULL;
        if (!extent)
            return gap;
        if (extent->range.start > gap.start)
            return (struct byte_range){gap.start, extent->range.start};
        within.start = extent->range.end;
    }
}
