/* What local and remote origins have in common: their state, their listeners and their checks. */
#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "fetch/parts.h"

static void move_all(struct list *to, struct list *from)
{
    while (!list_is_empty(from)) {
        struct list *link = from->next;
        list_remove(link);
        list_push_back(to, link);
    }
}

static bool is_open(const struct origin *origin)
{
    return !list_is_empty(&origin->link);
}

/* ---- Telling ---- */

static void have_news(struct origin *origin)
{
    list_enter(&origin->fetcher->news, &origin->news_link);
    fetcher_wake(origin->fetcher);
}

void origin_announce(struct origin *origin)
{
    move_all(&origin->untold, &origin->told);
    have_news(origin);
}

static void tell(struct origin *origin)
{
    origin->holds++;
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

void origins_tell(struct fetcher *fetcher)
{
    struct list due;
    list_init(&due);
    move_all(&due, &fetcher->news);
    struct origin *origin;
    while ((origin = LIST_FIRST_OF(&due, struct origin, news_link))) {
        list_remove(&origin->news_link);
        /* Listeners will ask what is on disk. The store wakes us when it knows. */
        if (origin->version && !origin->is_local && !stock_is_indexed(&origin->version->stock))
            list_push_back(&fetcher->news, &origin->news_link);
        else
            tell(origin);
    }
}

/* ---- State ---- */

void origin_set_version(struct origin *origin, struct version *version)
{
    struct version *before = origin->version;
    if (version != before || origin->in_trouble)
        origin_announce(origin);
    origin->version = version;
    origin->in_trouble = false;
    if (before && before != version)
        reads_review_queue(before);
    if (before)
        version_release(before);
}

void origin_set_error(struct origin *origin, const struct error *error, bool is_trouble)
{
    struct error named = *error;
    error_prefix(&named, "%s", origin->name);
    log_debug("%s", named.text);
    if (origin->in_trouble ? strcmp(named.text, origin->error.text) != 0 : is_trouble)
        origin_announce(origin);
    origin->error = named;
    origin->in_trouble |= is_trouble;
    if (origin->in_trouble && origin->version)
        reads_review_queue(origin->version);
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
        .state = states[origin->in_trouble][origin->version != NULL],
        .error = origin->in_trouble ? origin->error.text : NULL,
        .name = origin->name,
        .is_local = origin->is_local,
        .bytes_fetched = origin->bytes_fetched,
        .cache_bytes = origin->is_local ? 0 : store_file_bytes(origin->fetcher->store, origin->file_key),
        .version = origin->version,
        .adopted = origin->version ? origin->adopted : NULL,
    };
}

/* ---- Checks ---- */

void origin_want_check(struct origin *origin)
{
    origin->wants_check = true;
    if (origin->is_checking || !is_open(origin))
        return;
    if (origin->is_local) {
        local_check(origin);
    } else if (origin->url.text) {
        list_enter(&origin->fetcher->probing, &origin->wait_link);
        fetcher_wake(origin->fetcher);
    }
}

void origin_start_check(struct origin *origin)
{
    origin->wants_check = false;
    origin->is_checking = true;
    timer_stop(&origin->check_timer);
    move_all(&origin->running_checks, &origin->new_checks);
}

void origin_end_check(struct origin *origin, bool failed)
{
    origin->is_checking = false;
    origin->check_failed = failed;
    move_all(&origin->answered_checks, &origin->running_checks);
    have_news(origin);
    if (origin->check_interval_ms)
        timer_start(origin->fetcher->loop, &origin->check_timer, origin->check_interval_ms * NS_PER_MS);
    if (origin->wants_check)
        origin_want_check(origin);
}

static void check_when_due(struct timer *timer)
{
    origin_want_check(CONTAINER_OF(timer, struct origin, check_timer));
}

void origin_check(struct origin *origin, struct origin_check *check)
{
    /* Someone who asks does not wait out our own back-off, but the server's Retry-After stands. */
    if (!origin->is_local && (!origin->url.text || clock_now_ns() < origin->embargo_ns)) {
        origin->check_failed = true;
        list_push_back(&origin->answered_checks, &check->link);
        have_news(origin);
        return;
    }
    list_push_back(&origin->new_checks, &check->link);
    origin_want_check(origin);
}

void origin_check_cancel(struct origin_check *check)
{
    if (check->link.next)
        list_remove(&check->link);
}

/* ---- Opening and closing ---- */

uint64_t origin_path_hash(const char *location)
{
    struct url url;
    struct error ignored;
    if (!is_url(location) || !url_parse(&url, location, &ignored))
        return hash_bytes(0, location, strlen(location));
    uint64_t hash = hash_bytes(0, url.text, strcspn(url.text, "?"));
    url_free(&url);
    return hash;
}

static bool has_options(const struct origin *origin, const struct origin_options *options)
{
    bool same = text_equal(origin->location, options->location) && text_equal(origin->ca_file, options->ca_file) &&
                text_equal(origin->proxy, options->proxy) && origin->check_interval_ms == options->check_interval_ms &&
                origin->headers.count == options->header_count;
    for (size_t i = 0; same && i < options->header_count; i++)
        same = text_equal(origin->headers.items[i], options->headers[i]);
    return same;
}

static struct origin *origin_new(struct fetcher *fetcher, const struct origin_options *options)
{
    struct origin *origin = NEW(struct origin);
    origin->fetcher = fetcher;
    origin->location = text_copy(options->location);
    origin->ca_file = options->ca_file ? text_copy(options->ca_file) : NULL;
    origin->proxy = options->proxy ? text_copy(options->proxy) : NULL;
    for (size_t i = 0; i < options->header_count; i++)
        VECTOR_PUSH(&origin->headers, text_copy(options->headers[i]));
    origin->check_interval_ms = options->check_interval_ms;
    origin->check_timer.fire = check_when_due;
    origin->is_local = !is_url(options->location);
    struct list *lists[] = {&origin->versions,   &origin->told,           &origin->untold,
                            &origin->new_checks, &origin->running_checks, &origin->answered_checks,
                            &origin->wait_link,  &origin->news_link};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        list_init(lists[i]);
    list_push_back(&fetcher->origins, &origin->link);
    if (origin->is_local) {
        origin->name = text_copy(options->location);
        origin_want_check(origin);
    } else {
        remote_open(origin);
    }
    return origin;
}

struct origin *origin_open(struct fetcher *fetcher, const struct origin_options *options,
                           struct origin_listener *listener)
{
    struct origin *origin = NULL;
    LIST_EACH (other, &fetcher->origins, struct origin, link)
        if (has_options(other, options))
            origin = other;
    if (!origin)
        origin = origin_new(fetcher, options);
    origin->holds++;
    list_push_back(origin->version || origin->in_trouble ? &origin->untold : &origin->told, &listener->link);
    have_news(origin);
    return origin;
}

void origin_close(struct origin *origin, struct origin_listener *listener)
{
    list_remove(&listener->link);
    if (list_is_empty(&origin->told) && list_is_empty(&origin->untold)) {
        list_remove(&origin->link);
        if (!origin->is_local)
            remote_close(origin);
        LIST_EACH (version, &origin->versions, struct version, origin_link) {
            list_remove(&version->origin_link);
            version->origin = NULL;
            reads_review_queue(version);
        }
        if (origin->version)
            version_release(origin->version);
        if (origin->adopted)
            version_release(origin->adopted);
        origin->version = origin->adopted = NULL;
        timer_stop(&origin->check_timer);
        list_remove(&origin->wait_link);
        list_remove(&origin->news_link);
    }
    origin_release(origin);
}

void origin_release(struct origin *origin)
{
    if (--origin->holds)
        return;
    VECTOR_EACH (header, &origin->headers)
        free(*header);
    VECTOR_FREE(&origin->headers);
    free(origin->location);
    free(origin->ca_file);
    free(origin->proxy);
    free(origin->name);
    free(origin);
}
