#include "fetch/restore.h"

#include "fetch/version.h"

enum {
    MOST_READS = 64,
    READ_BYTES = 128 << 10,
};

struct restoring_read {
    struct fetch_read read;
    struct version *version;
    struct list link;
};

static void forget(struct restoring_read *restore)
{
    fetch_cancel(&restore->read);
    restore->version->fetcher->restore_count--;
    version_release(restore->version);
    list_remove(&restore->link);
    free(restore);
}

static void restored(struct fetch_read *read, enum fetch_result result, const struct error *error)
{
    struct restoring_read *restore = CONTAINER_OF(read, struct restoring_read, read);
    struct version *version = restore->version;
    if (result != FETCH_DONE && error->is_transient) {
        ranges_add(&version->cache.to_restore, (struct byte_range){read->offset, read->offset + read->length});
        list_enter(&version->fetcher->restoring, &version->restoring_link);
    }
    forget(restore);
}

static void start(struct version *version)
{
    struct byte_range range = version->cache.to_restore.items[0];
    range.end = min_u64(range.end, range.start + READ_BYTES);
    ranges_remove(&version->cache.to_restore, range);
    struct restoring_read *restore = NEW(struct restoring_read);
    restore->version = version_hold(version);
    restore->read = (struct fetch_read){
        .offset = range.start, .length = range_length(range), .priority = (uint32_t)LAST_TIER << 24, .done = restored};
    list_push_back(&version->fetcher->restores, &restore->link);
    version->fetcher->restore_count++;
    fetch_start(version, &restore->read);
}

void restores_start(struct fetcher *fetcher)
{
    if (store_status(fetcher->store).error)
        return;
    LIST_EACH (version, &fetcher->restoring, struct version, restoring_link) {
        /* A cache that has been cleared stays empty until something else of the version goes into it. */
        bool is_due = !version->is_gone && !version->origin_error && version->cache.version->extents.count;
        while (is_due && version->cache.to_restore.count && fetcher->restore_count < MOST_READS)
            start(version);
        if (!version->cache.to_restore.count)
            list_remove(&version->restoring_link);
    }
}

void restores_cancel(struct fetcher *fetcher)
{
    LIST_EACH (restore, &fetcher->restores, struct restoring_read, link)
        forget(restore);
}
