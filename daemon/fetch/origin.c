#include "fetch/origin.h"

#include "base/hash.h"
#include "base/log.h"
#include "fetch/label.h"
#include "fetch/read.h"
#include "store/loader.h"

/* ---- Telling ---- */

void origin_has_news(struct origin *origin)
{
    list_enter(&origin->fetcher->news, &origin->news_link);
    fetcher_wake(origin->fetcher);
}

void origin_announce(struct origin *origin)
{
    list_move_all(&origin->untold, &origin->told);
    origin_has_news(origin);
}

static void tell(struct origin *origin)
{
    origin->references++;
    struct origin_listener *listener;
    while ((listener = LIST_FIRST_OF(&origin->untold, struct origin_listener, link))) {
        list_remove(&listener->link);
        list_push_back(&origin->told, &listener->link);
        listener->changed(listener);
    }
    struct origin_check *check;
    while ((check = LIST_FIRST_OF(&origin->answered_checks, struct origin_check, link))) {
        list_remove(&check->link);
        check->done(check, origin->check_failed ? &origin->error : NULL);
    }
    origin_release(origin);
}

static bool is_indexed(const struct version *version)
{
    return !version || version_is_local(version) || store_is_indexed(&version->cache);
}

void origins_tell(struct fetcher *fetcher)
{
    LIST_EACH (version, &fetcher->incomplete, struct version, incomplete_link) {
        list_remove(&version->incomplete_link);
        if (version->origin)
            origin_announce(version->origin);
    }
    struct list due;
    list_init(&due);
    list_move_all(&due, &fetcher->news);
    struct origin *origin;
    while ((origin = LIST_FIRST_OF(&due, struct origin, news_link))) {
        list_remove(&origin->news_link);
        /* Listeners will ask what is on disk. The store wakes us when it knows. */
        if (!is_indexed(origin->version) || !is_indexed(origin->adopted))
            list_push_back(&fetcher->news, &origin->news_link);
        else
            tell(origin);
    }
}

/* ---- State ---- */

struct version *origin_version_of(struct origin *origin, uint64_t identity, const struct stamp *stamp)
{
    LIST_EACH (known, &origin->versions, struct version, origin_link)
        if (known->identity == identity)
            return version_hold(known);
    struct version *version = version_new(origin->fetcher, origin->name, identity, stamp);
    version->origin = origin;
    list_push_back(&origin->versions, &version->origin_link);
    if (!origin->is_local) {
        reads_open_cache(version, origin->file_key);
        version->cache.must_store = origin->must_store;
        version->is_gone = true; /* until it is the newest */
    }
    return version;
}

/* A local version has its own descriptor, and so does not depend on its origin. */
static void set_gone(struct version *version, bool is_gone)
{
    if (!version || version_is_local(version))
        return;
    version->is_gone = is_gone;
    version->origin_error = NULL;
    if (is_gone) {
        reads_review_queue(version);
    } else {
        free(version->lacks);
        version->lacks = NULL;
    }
}

void origin_set_version(struct origin *origin, struct version *version)
{
    if (version != origin->version || origin->has_error)
        origin_announce(origin);
    if (version != origin->version)
        set_gone(origin->version, true);
    set_gone(version, false);
    version_assign(&origin->version, version);
    origin->has_error = false;
}

void origin_set_error(struct origin *origin, const struct error *error, bool is_reported)
{
    struct error named = *error;
    error_prefix(&named, "%s", origin->name);
    log_debug("%s", named.text);
    if (origin->has_error ? strcmp(named.text, origin->error.text) != 0 : is_reported)
        origin_announce(origin);
    origin->error = named;
    origin->has_error |= is_reported;
    if (origin->has_error && origin->version && !origin->is_local) {
        origin->version->origin_error = &origin->error;
        reads_review_queue(origin->version);
    }
}

void version_adopt(struct version *version)
{
    struct origin *origin = version->origin;
    if (!origin)
        return;
    if (!origin->is_local) {
        if (origin->adopted)
            origin->adopted->cache.version->is_superseded = true;
        version->cache.version->is_superseded = false;
        label_write(version, origin->entry, origin->is_manual);
    }
    version_assign(&origin->adopted, version);
}

void version_update_label(struct version *version)
{
    if (version->origin && version == version->origin->adopted)
        version_adopt(version);
}

static void set_head(struct version *version, uint64_t offset, const void *bytes, size_t length)
{
    version->stamp.head_range = (struct byte_range){offset, offset + length};
    version->stamp.head = stamp_head_of(bytes, length);
}

void version_know_by(struct version *version, uint64_t offset, const void *bytes, size_t length)
{
    /* The head that it has, or that its first request is still bringing, may cover more. */
    struct byte_range known = stamp_head_range(&version->stamp);
    bool has_head = version->stamp.head || version->in_flight.count || version->is_streaming;
    if (!has_head || offset < known.start || offset + length > known.end)
        set_head(version, offset, bytes, length);
    version->stamp.head_role = HEAD_IS_ALWAYS_COMPARED;
    version_update_label(version);
}

void version_know_by_digest(struct version *version, uint64_t offset, const void *bytes, size_t length)
{
    set_head(version, offset, bytes, length);
    version->stamp.head_role = HEAD_IS_A_DIGEST;
    if (!version_is_local(version))
        store_seek_pieces(&version->cache);
    version_update_label(version);
}

void version_set_used_bytes(struct version *version, uint64_t used_bytes)
{
    version->stamp.used_bytes = used_bytes;
    version_update_label(version);
}

void origin_count_bytes(struct origin *origin, uint64_t bytes)
{
    origin->bytes_fetched += bytes;
    origin->fetcher->counts.bytes_fetched += bytes;
}

struct origin_status origin_status(const struct origin *origin)
{
    static const enum origin_state states[2][2] = {{ORIGIN_OPENING, ORIGIN_READY}, {ORIGIN_FAILED, ORIGIN_OFFLINE}};
    return (struct origin_status){
        .state = states[origin->has_error][origin->version != NULL],
        .error = origin->has_error ? origin->error.text : NULL,
        .name = origin->name,
        .is_local = origin->is_local,
        .bytes_fetched = origin->bytes_fetched,
        .cache_bytes = origin->is_local ? 0 : store_file_bytes(origin->fetcher->store, origin->file_key),
        .version = origin->version,
        .adopted = origin->version || origin->is_dormant ? origin->adopted : NULL,
    };
}

/* ---- Checks ---- */

void origin_want_check(struct origin *origin)
{
    origin->wants_check = true;
    if (origin->is_checking || !origin->is_open || origin->is_dormant)
        return;
    /* One that is unlisted stays so, and asks again once the store is. */
    list_enter(&origin->fetcher->unchecked, &origin->wait_link);
    fetcher_wake(origin->fetcher);
}

void origin_start_check(struct origin *origin)
{
    assert(!origin->is_checking);
    list_remove(&origin->wait_link);
    origin->wants_check = false;
    origin->is_checking = true;
    timer_stop(&origin->check_timer);
    list_move_all(&origin->running_checks, &origin->new_checks);
}

void origin_end_check(struct origin *origin, bool failed)
{
    origin->is_checking = false;
    origin->check_failed = failed;
    list_move_all(&origin->answered_checks, &origin->running_checks);
    origin_has_news(origin);
    if (origin->check_interval_ms)
        timer_start(origin->fetcher->loop, &origin->check_timer, origin->check_interval_ms * NS_PER_MS);
    if (origin->wants_check)
        origin_want_check(origin);
}

static void check_when_due(struct timer *timer)
{
    origin_want_check(CONTAINER_OF(timer, struct origin, check_timer));
}

void origin_check_cancel(struct origin_check *check)
{
    if (check->link.next)
        list_remove(&check->link);
}

/* ---- Lifetime ---- */

static uint64_t hash_of_name(const char *name)
{
    return (name ? hash_bytes(0, name, strlen(name)) : 0) | 1;
}

void origin_init(struct origin *origin, struct fetcher *fetcher, const struct origin_options *options)
{
    origin->fetcher = fetcher;
    origin->is_open = true;
    origin->is_dormant = options->is_dormant;
    origin->is_manual = options->is_manual;
    origin->must_store = options->must_store;
    origin->world = hash_of_name(options->world);
    origin->entry = hash_of_name(options->entry);
    origin->check_interval_ms = options->check_interval_ms;
    origin->check_timer.fire = check_when_due;
    struct list *lists[] = {&origin->versions,   &origin->told,           &origin->untold,
                            &origin->new_checks, &origin->running_checks, &origin->answered_checks,
                            &origin->wait_link,  &origin->news_link};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        list_init(lists[i]);
}

void origin_shut(struct origin *origin)
{
    origin->is_open = false;
    LIST_EACH (version, &origin->versions, struct version, origin_link) {
        list_remove(&version->origin_link);
        version->origin = NULL;
        set_gone(version, true);
    }
    version_assign(&origin->version, NULL);
    version_assign(&origin->adopted, NULL);
    timer_stop(&origin->check_timer);
    list_remove(&origin->wait_link);
    list_remove(&origin->news_link);
}

void origin_release(struct origin *origin)
{
    assert(origin->references);
    if (--origin->references)
        return;
    assert(!origin->is_open);
    free(origin->name);
    free(origin);
}
