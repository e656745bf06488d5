/* Versions: their lifetime, and what the disk cache has of them. */
#include <unistd.h>

#include "fetch/parts.h"

/* What the disk cache is told of the version to fall back on. */
struct label_bytes {
    uint64_t identity;
    struct stamp stamp;
};

_Static_assert(sizeof(struct label_bytes) == 336, "this is stored as it is");

struct keep {
    struct version *version;
    struct stock_user stock;
    struct list link;
};

static bool is_cached(const struct version *version)
{
    return version->stock.stock != NULL;
}

struct version *version_of(struct origin *origin, uint64_t identity, const struct stamp *stamp)
{
    LIST_EACH (known, &origin->versions, struct version, origin_link)
        if (known->identity == identity)
            return version_hold(known);
    struct version *version = NEW(struct version);
    *version = (struct version){.fetcher = origin->fetcher,
                                .origin = origin,
                                .name = text_copy(origin->name),
                                .holds = 1,
                                .file_key = origin->file_key,
                                .identity = identity,
                                .stamp = *stamp,
                                .stock = {.loaded = reads_take_load, .lost = reads_take_loss},
                                .fd = -1};
    list_push_back(&origin->versions, &version->origin_link);
    list_init(&version->hungry_link);
    list_init(&version->unheld_link);
    if (!origin->is_local)
        stock_open(origin->fetcher->store, origin->file_key, identity, &version->stock);
    return version;
}

static bool is_one_line(const char *text, size_t capacity)
{
    return memchr(text, '\0', capacity) && !strpbrk(text, "\r\n");
}

struct version *version_from_label(struct origin *origin)
{
    struct label_bytes label;
    size_t length;
    const void *bytes = store_label(origin->fetcher->store, origin->file_key, &length);
    if (length != sizeof label || !store_file_bytes(origin->fetcher->store, origin->file_key))
        return NULL;
    memcpy(&label, bytes, sizeof label);
    bool sound = label.stamp.size <= INT64_MAX && is_one_line(label.stamp.etag, sizeof label.stamp.etag) &&
                 is_one_line(label.stamp.modified, sizeof label.stamp.modified);
    return sound ? version_of(origin, label.identity, &label.stamp) : NULL;
}

void version_adopt(struct version *version)
{
    struct label_bytes label = {version->identity, version->stamp};
    if (is_cached(version))
        store_set_label(version->fetcher->store, version->file_key, &label, sizeof label);
    if (version->origin) {
        version_hold(version);
        if (version->origin->adopted)
            version_release(version->origin->adopted);
        version->origin->adopted = version;
    }
}

void version_keep(struct version *version, uint64_t offset, uint64_t length)
{
    if (is_cached(version))
        stock_keep(&version->stock, (struct range){offset, offset + length});
}

struct version *version_hold(struct version *version)
{
    version->holds++;
    list_remove(&version->unheld_link);
    return version;
}

/* It is freed later, since this may be called from inside the store. */
void version_release(struct version *version)
{
    if (--version->holds)
        return;
    list_push_back(&version->fetcher->unheld, &version->unheld_link);
    fetcher_wake(version->fetcher);
}

struct closing {
    struct job job;
    int fd;
};

static void close_file(struct job *job)
{
    close(CONTAINER_OF(job, struct closing, job)->fd);
}

static void file_closed(struct job *job)
{
    free(CONTAINER_OF(job, struct closing, job));
}

void versions_free_unheld(struct fetcher *fetcher)
{
    LIST_EACH (keep, &fetcher->old_keeps, struct keep, link) {
        if (is_cached(keep->version))
            stock_close(&keep->stock);
        version_release(keep->version);
        list_remove(&keep->link);
        free(keep);
    }
    LIST_EACH (version, &fetcher->unheld, struct version, unheld_link) {
        if (is_cached(version))
            stock_close(&version->stock);
        if (version->fd >= 0) {
            /* The last close of a file that was replaced is what deletes it, which takes a while. */
            struct closing *closing = NEW(struct closing);
            *closing = (struct closing){{.run = close_file, .done = file_closed}, version->fd};
            pool_submit(fetcher->workers, &closing->job);
        }
        list_remove(&version->unheld_link);
        list_remove(&version->hungry_link);
        list_remove(&version->origin_link);
        spans_free(&version->reads);
        VECTOR_FREE(&version->queue);
        VECTOR_FREE(&version->on_their_way);
        VECTOR_FREE(&version->loading);
        free(version->name);
        free(version);
    }
}

uint64_t version_size(const struct version *version)
{
    return version->stamp.size;
}

uint64_t version_identity(const struct version *version)
{
    return version->identity;
}

struct keep *keep_new(struct version *version)
{
    struct keep *keep = NEW(struct keep);
    keep->version = version_hold(version);
    if (is_cached(version))
        stock_open(version->fetcher->store, version->file_key, version->identity, &keep->stock);
    return keep;
}

void keep_add(struct keep *keep, uint64_t offset, uint64_t length)
{
    if (is_cached(keep->version))
        stock_keep(&keep->stock, (struct range){offset, offset + length});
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
    struct range range = {offset, offset + min_u64(length, less_or_zero(version->stamp.size, offset))};
    return is_cached(version) ? stock_stored_bytes(&version->stock, range) : range_length(range);
}

struct version_status version_status(const struct version *version)
{
    struct version_status status = {.stored_bytes = version_stored_bytes(version, 0, version->stamp.size)};
    status.whole = status.stored_bytes == version->stamp.size;
    return status;
}

struct range version_first_absent(const struct version *version, struct range within)
{
    for (;;) {
        struct range gap = ranges_first_gap(&version->on_their_way, within);
        const struct extent *extent = is_cached(version) && range_length(gap) ? stock_find(&version->stock, gap) : NULL;
        if (!extent)
            return gap;
        if (extent->range.start > gap.start)
            return (struct range){gap.start, extent->range.start};
        within.start = extent->range.end;
    }
}
