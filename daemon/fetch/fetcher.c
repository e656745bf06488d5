/* The fetcher as a whole: its turn, from which all work is started and every callback is made, and opening and closing
 * origins. */
#include "base/hash.h"
#include "fetch/compare.h"
#include "fetch/key.h"
#include "fetch/local.h"
#include "fetch/read.h"
#include "fetch/request.h"
#include "fetch/restore.h"
#include "fetch/schedule.h"

enum {
    WORKERS = 2,
    DEFAULT_CONNECTIONS = 16,
    DEFAULT_STALL_MS = 10000,
    DEFAULT_RETRY_MS = 100,
};

/* ---- The turn ---- */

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

/* After the callbacks of reads that ended before damage was found, since their bytes may have gone with it. */
static void announce_cache_changes(struct fetcher *fetcher)
{
    struct store_status store = store_status(fetcher->store);
    if (fetcher->cache_changes == store.damaged + store.recoveries)
        return;
    fetcher->cache_changes = store.damaged + store.recoveries;
    MAP_EACH (slot, &fetcher->origins)
        origin_announce(slot->pointer);
}

/* The file may have changed behind its validators, and then nothing more of it is worth fetching. */
static void check_suspects(struct fetcher *fetcher)
{
    LIST_EACH (version, &fetcher->suspect, struct version, suspect_link) {
        list_remove(&version->suspect_link);
        struct origin *origin = version->origin;
        if (!origin || origin->version != version)
            continue;
        if (!origin->is_local)
            remote_of(origin)->is_in_doubt = true;
        origin_want_check(origin);
    }
}

static void take_turn(struct timer *timer)
{
    struct fetcher *fetcher = CONTAINER_OF(timer, struct fetcher, turn);
    if (store_status(fetcher->store).listed)
        LIST_EACH (origin, &fetcher->unlisted, struct origin, wait_link)
            remote_start(remote_of(origin));
    /* Callbacks come first, so that the reads which they start go ahead of less urgent ones. */
    origins_tell(fetcher);
    reads_call_back(fetcher);
    announce_cache_changes(fetcher);
    end_clearings(fetcher);
    restores_start(fetcher);
    comparisons_continue(fetcher);
    reads_review(fetcher);
    check_suspects(fetcher);
    schedule_requests(fetcher);
    versions_free_unused(fetcher);
}

static void pace(struct timer *timer)
{
    fetcher_wake(CONTAINER_OF(timer, struct fetcher, pace_timer));
}

/* ---- The fetcher ---- */

struct fetcher *fetcher_new(struct loop *loop, const struct fetcher_options *options, struct error *error)
{
    struct fetcher *fetcher = NEW(struct fetcher);
    *fetcher = (struct fetcher){.loop = loop, .turn.fire = take_turn, .pace_timer.fire = pace};
    struct list *lists[] = {&fetcher->requests,      &fetcher->clearings,  &fetcher->old_keeps, &fetcher->restores,
                            &fetcher->local_retries, &fetcher->unlisted,   &fetcher->unchecked, &fetcher->news,
                            &fetcher->queued,        &fetcher->incomplete, &fetcher->restoring, &fetcher->unused,
                            &fetcher->storing,       &fetcher->finished,   &fetcher->suspect,   &fetcher->comparisons};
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
        restores_cancel(fetcher);
        store_drain(fetcher->store);
        local_cancel_retries(fetcher);
        versions_free_unused(fetcher);
        store_free(fetcher->store);
    }
    assert(!fetcher->origins.count && !fetcher->hosts.count);
    map_free(&fetcher->origins);
    map_free(&fetcher->hosts);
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
        .first_bulk_tier = options->first_bulk_tier,
        .hurried_tiers = options->hurried_tiers,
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
    status.is_busy = timer_is_running(&fetcher->turn) || !list_is_empty(&fetcher->requests) ||
                     !list_is_empty(&fetcher->queued) || !list_is_empty(&fetcher->storing) ||
                     !list_is_empty(&fetcher->unlisted) || !list_is_empty(&fetcher->comparisons) ||
                     fetcher->loading_bytes || fetcher->local_reads;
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

/* ---- Origins ---- */

uint64_t origin_path_hash(const char *location)
{
    struct url url = {0};
    struct error ignored;
    const char *text = is_url(location) && url_parse(&url, location, &ignored) ? url.text : NULL;
    uint64_t hash = text ? hash_bytes(0, text, strcspn(text, "?")) : hash_bytes(0, location, strlen(location));
    url_free(&url);
    return hash;
}

static uint64_t hash_key_text(uint64_t seed, const char *text)
{
    return text ? hash_bytes(seed, text, strlen(text)) : hash_number(seed, 0);
}

/* Entries share an origin where nothing could tell them apart, and so share its requests. */
static uint64_t key_of_options(const struct origin_options *options)
{
    struct url url = {0};
    struct error ignored;
    uint64_t key = hash_key_text(hash_key_text(hash_key_text(0, options->location), options->ca_file), options->proxy);
    for (size_t i = 0; i < options->header_count; i++)
        key = hash_key_text(key, options->headers[i]);
    if (is_url(options->location) && url_parse(&url, options->location, &ignored))
        key = hash_number(hash_number(key, key_of_origin(&url, options).value), options->must_store);
    url_free(&url);
    return hash_number(options->is_manual ? hash_key_text(key, options->entry) : key, options->check_interval_ms);
}

struct origin *origin_open(struct fetcher *fetcher, const struct origin_options *options,
                           struct origin_listener *listener)
{
    uint64_t key = key_of_options(options);
    struct origin *origin = map_get(&fetcher->origins, key);
    if (!origin) {
        origin = is_url(options->location) ? remote_open(fetcher, options) : local_open(fetcher, options);
        origin->options_key = key;
        map_put(&fetcher->origins, key, origin);
    }
    origin->references++;
    if (!options->is_dormant)
        origin_wake(origin);
    bool is_past_opening = origin_status(origin).adopted || origin->version || origin->has_error;
    list_push_back(is_past_opening ? &origin->untold : &origin->told, &listener->link);
    origin_has_news(origin);
    return origin;
}

void origin_wake(struct origin *origin)
{
    if (!origin->is_dormant)
        return;
    origin->is_dormant = false;
    if (origin->is_local)
        origin_want_check(origin);
    else if (remote_of(origin)->url.text)
        list_enter(&origin->fetcher->unlisted, &origin->wait_link);
    fetcher_wake(origin->fetcher);
}

void origin_close(struct origin *origin, struct origin_listener *listener)
{
    list_remove(&listener->link);
    if (list_is_empty(&origin->told) && list_is_empty(&origin->untold)) {
        map_remove(&origin->fetcher->origins, origin->options_key);
        LIST_EACH (request, &origin->fetcher->requests, struct http_request, link)
            if (&request->remote->origin == origin)
                request_free(request);
        if (!origin->is_local)
            remote_close(remote_of(origin));
        origin_shut(origin);
    }
    origin_release(origin);
}

void origin_check(struct origin *origin, struct origin_check *check)
{
    bool cannot_ask =
        !origin->is_local && (!remote_of(origin)->url.text || clock_now_ns() < remote_of(origin)->embargo_ns);
    if (cannot_ask || origin->is_dormant) {
        origin->check_failed = cannot_ask;
        list_push_back(&origin->answered_checks, &check->link);
        origin_has_news(origin);
        return;
    }
    list_push_back(&origin->new_checks, &check->link);
    origin_want_check(origin);
}
