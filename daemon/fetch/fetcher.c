/* The fetcher as a whole, and its turn, from which all work is started and every callback is made. */
#include <assert.h>

#include "fetch/parts.h"

enum {
    WORKERS = 2,
    DEFAULT_CONNECTIONS = 16,
    DEFAULT_STALL_MS = 10000,
    DEFAULT_RETRY_MS = 100,
};

void fetcher_wake(struct fetcher *fetcher)
{
    if (!timer_is_running(&fetcher->turn))
        timer_start(fetcher->loop, &fetcher->turn, 0);
}

static void end_clearings(struct fetcher *fetcher)
{
    struct cache_clearing *clearing;
    while (!store_status(fetcher->store).removing &&
           (clearing = LIST_FIRST_OF(&fetcher->clearings, struct cache_clearing, link))) {
        list_remove(&clearing->link);
        const char *why = store_status(fetcher->store).error;
        struct error error;
        error_set(&error, "cannot clear the disk cache: %s", why ? why : "its folder is not ours to change");
        clearing->done(clearing, clearing->refused ? &error : NULL);
    }
}

/* After the callbacks of reads that ended before it was found, since their bytes may have gone with it. */
static void announce_damage(struct fetcher *fetcher)
{
    uint64_t damaged = store_status(fetcher->store).damaged;
    if (fetcher->counts.cache_damaged == damaged)
        return;
    fetcher->counts.cache_damaged = damaged;
    LIST_EACH (origin, &fetcher->origins, struct origin, link)
        origin_announce(origin);
}

static void take_turn(struct timer *timer)
{
    struct fetcher *fetcher = CONTAINER_OF(timer, struct fetcher, turn);
    if (store_status(fetcher->store).listed) {
        LIST_EACH (origin, &fetcher->unlisted, struct origin, wait_link) {
            list_remove(&origin->wait_link);
            remote_start(origin);
        }
    }
    /* Callbacks come first, so that the reads which they start go ahead of less urgent ones. */
    origins_tell(fetcher);
    reads_call_back(fetcher);
    announce_damage(fetcher);
    end_clearings(fetcher);
    reads_review(fetcher);
    schedule_requests(fetcher);
    versions_free_unheld(fetcher);
}

static void pace(struct timer *timer)
{
    fetcher_wake(CONTAINER_OF(timer, struct fetcher, pace_timer));
}

struct fetcher *fetcher_new(struct loop *loop, const struct fetcher_options *options, struct error *error)
{
    struct fetcher *fetcher = NEW(struct fetcher);
    *fetcher = (struct fetcher){.loop = loop, .turn.fire = take_turn, .pace_timer.fire = pace};
    struct list *lists[] = {&fetcher->origins,  &fetcher->servers, &fetcher->requests, &fetcher->clearings,
                            &fetcher->unlisted, &fetcher->probing, &fetcher->news,     &fetcher->hungry,
                            &fetcher->unheld,   &fetcher->storing, &fetcher->finished, &fetcher->old_keeps};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        list_init(lists[i]);
    fetcher->http = http_new(loop, error);
    fetcher->workers = fetcher->http ? pool_new(loop, WORKERS, "wc-disk", error) : NULL;
    if (fetcher->workers) {
        fetcher->disk = disk_new(loop, fetcher->workers, options->without_uring);
        struct store_options store_options = {options->cache_dir, options->cache_bytes, loop,
                                              fetcher->disk,      fetcher->workers,     &fetcher->turn};
        fetcher->store = store_new(&store_options, error);
    }
    if (!fetcher->store) {
        fetcher_free(fetcher);
        return NULL;
    }
    fetcher_configure(fetcher, options);
    return fetcher;
}

void fetcher_free(struct fetcher *fetcher)
{
    if (!fetcher)
        return;
    if (fetcher->store) {
        store_drain(fetcher->store);
        versions_free_unheld(fetcher);
        store_free(fetcher->store);
    }
    assert(list_is_empty(&fetcher->origins));
    disk_free(fetcher->disk);
    pool_free(fetcher->workers);
    http_free(fetcher->http);
    timer_stop(&fetcher->turn);
    timer_stop(&fetcher->pace_timer);
    VECTOR_FREE(&fetcher->reviews);
    free(fetcher);
}

void fetcher_configure(struct fetcher *fetcher, const struct fetcher_options *options)
{
    fetcher->options = (struct fetcher_options){
        .bandwidth_bytes_per_s = options->bandwidth_bytes_per_s,
        .connections = options->connections ? options->connections : DEFAULT_CONNECTIONS,
        .stall_ms = options->stall_ms ? options->stall_ms : DEFAULT_STALL_MS,
        .retry_ms = options->retry_ms ? options->retry_ms : DEFAULT_RETRY_MS,
        .cache_bytes = options->cache_bytes,
    };
    http_limit_connections(fetcher->http, fetcher->options.connections);
    store_set_limit(fetcher->store, options->cache_bytes);
    fetcher_wake(fetcher);
}

struct fetcher_status fetcher_status(const struct fetcher *fetcher)
{
    struct store_status store = store_status(fetcher->store);
    struct fetcher_status status = fetcher->counts;
    status.cache_limit_bytes = store.limit_bytes;
    status.cache_used_bytes = store.used_bytes;
    status.cache_kept_bytes = store.kept_bytes;
    status.cache_evicted = store.evicted;
    status.cache_damaged = store.damaged;
    status.cache_error = store.error;
    status.uses_uring = disk_uses_uring(fetcher->disk);
    return status;
}

void fetcher_clear_cache(struct fetcher *fetcher, struct origin *only, struct cache_clearing *clearing)
{
    /* Only in the first moments after the start. */
    if (!store_status(fetcher->store).listed)
        store_drain(fetcher->store);
    clearing->freed_bytes = 0;
    clearing->refused = !(only && only->is_local) &&
                        !store_clear(fetcher->store, only ? &only->file_key : NULL, &clearing->freed_bytes);
    list_push_back(&fetcher->clearings, &clearing->link);
    fetcher_wake(fetcher);
}

void cache_clearing_cancel(struct cache_clearing *clearing)
{
    if (clearing->link.next)
        list_remove(&clearing->link);
}
