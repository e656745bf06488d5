#include "fetch/remote.h"

#include "base/hash.h"
#include "base/log.h"
#include "fetch/compare.h"
#include "fetch/key.h"
#include "fetch/label.h"
#include "fetch/read.h"

/* Times are in multiples of the option `retry_ms`. */
enum {
    LONGEST_PASSING_WAIT = 100,
    FIRST_LASTING_WAIT = 50,
    LONGEST_LASTING_WAIT = 600,
    /* A start waits this long for the server before it serves from the disk cache. */
    PATIENCE = 20,
    /* A file that has just changed may still be being uploaded. */
    SECOND_LOOK = 20,
};

enum {
    LONGEST_RETRY_AFTER_S = 3600,
    REPORTED_RETRY_AFTER_S = 10,
};

static uint64_t retries_ns(const struct remote *remote, uint64_t count)
{
    return count * remote->origin.fetcher->options.retry_ms * NS_PER_MS;
}

/* The host stays as it is for NULL: the URL most likely leads there again. */
void remote_set_target(struct remote *remote, const struct url *target)
{
    url_free(&remote->target);
    if (!target)
        return;
    if (strcmp(target->text, remote->url.text) != 0)
        remote->target = url_copy(target);
    struct http_host *host = host_hold(remote->origin.fetcher, target);
    host_release(remote->host);
    remote->host = host;
}

/* ---- Bytes that wait for a probe ---- */

bool remote_has_only_bytes(const struct remote *remote, const struct version *version)
{
    struct stamp rest = stamp_without(&version->stamp, remote->vote.ignored);
    return !version_has_digest(version) && !stamp_has_validator(&rest);
}

bool remote_needs_verifying(const struct remote *remote, const struct version *version)
{
    return remote->vote.ignored && remote_has_only_bytes(remote, version);
}

void remote_hold_unverified(struct remote *remote, struct version *version, struct byte_range range,
                            const uint8_t *bytes)
{
    VECTOR_PUSH(&remote->unverified, (struct unverified_bytes){version_hold(version), range, clock_now_ns(),
                                                               memory_copy(bytes, range_length(range))});
}

/* Delivers those that came before a probe which found their version, and drops those of any other. */
static void settle_unverified(struct remote *remote, const struct version *found, uint64_t sent_ns)
{
    size_t left = 0;
    VECTOR_EACH (held, &remote->unverified) {
        if (held->version == found && held->arrived_ns >= sent_ns) {
            remote->unverified.items[left++] = *held;
            continue;
        }
        ranges_remove(&held->version->in_flight, held->range);
        if (held->version == found)
            reads_deliver(held->version, held->range.start, held->bytes, range_length(held->range));
        else
            reads_review_range(held->version, held->range);
        version_release(held->version);
        free(held->bytes);
    }
    remote->unverified.count = left;
}

/* ---- Versions ---- */

struct version *remote_known_version(const struct remote *remote)
{
    return remote->origin.version ? remote->origin.version : remote->fallback;
}

static void find_fallback(struct remote *remote)
{
    struct origin *origin = &remote->origin;
    struct label_record record;
    if (label_find(origin->fetcher->store, origin->file_key, origin->entry, origin->is_manual, &record))
        remote->fallback = origin_version_of(origin, record.identity, &record.stamp);
    version_assign(&origin->adopted, remote->fallback);
}

static void stop_waiting_for_first_answer(struct remote *remote)
{
    timer_stop(&remote->timeout_timer);
    version_assign(&remote->fallback, NULL);
}

static void fall_back(struct remote *remote)
{
    /* The cache's folder may not have been readable at the start. */
    if (!remote_known_version(remote))
        find_fallback(remote);
    if (remote->fallback)
        origin_set_version(&remote->origin, remote->fallback);
    stop_waiting_for_first_answer(remote);
}

static bool any_entry_must_store(const struct remote *remote)
{
    MAP_EACH (slot, &remote->origin.fetcher->origins) {
        const struct origin *other = slot->pointer;
        if (other->must_store && other->file_key == remote->origin.file_key)
            return true;
    }
    return false;
}

void remote_set_no_store(struct remote *remote, struct version *version, bool forbids_storing)
{
    struct origin *origin = &remote->origin;
    bool is_news = forbids_storing && !version->cache.forbids_storing;
    version->cache.forbids_storing = forbids_storing;
    uint64_t freed_bytes;
    if (is_news && store_file_bytes(origin->fetcher->store, origin->file_key) && !any_entry_must_store(remote))
        store_clear(origin->fetcher->store, &origin->file_key, &freed_bytes);
}

static void advise(struct remote *remote, const struct version *version)
{
    const char *advice = NULL;
    if (version_has_digest(version))
        return;
    if (remote_needs_verifying(remote, version))
        advice = "its ETag or date changes while the file does not, so a small change that keeps the size may go "
                 "unnoticed; pack it";
    else if (remote->vote.ignored)
        advice = "its ETag, date or redirect changes while the file does not, and is ignored";
    else if (!stamp_has_validator(&version->stamp))
        advice = "the server sends neither ETag nor Last-Modified, so a small change that keeps the size may go "
                 "unnoticed; pack it";
    else if (remote->vote.mirrors_disagree)
        advice = "replies disagree about its ETag, date or size, and some are asked for again; make its mirrors alike";
    if (advice && !remote->has_warned)
        log_notice("%s: %s", remote->origin.name, advice);
    remote->has_warned = advice != NULL;
}

void remote_confirm(struct remote *remote, struct version *version, uint64_t sent_ns)
{
    struct origin *origin = &remote->origin;
    const struct version *known = remote_known_version(remote);
    bool has_changed = origin->version && origin->version != version;
    if (!known)
        version_adopt(version);
    advise(remote, version);
    remote->refuses_if_match |= remote->failed_precondition && version == known && !remote->honours_if_match;
    remote->failed_precondition = remote->is_shorter = false;
    /* That a probe works says nothing of reads that did not. */
    if (remote->probe_failed_last || version != known)
        remote->errors = 0;
    if (!remote->errors && clock_now_ns() >= remote->embargo_ns)
        timer_stop(&remote->resume_timer);
    remote->is_in_doubt &= origin->wants_check;
    origin_set_version(origin, version);
    stop_waiting_for_first_answer(remote);
    settle_unverified(remote, version, sent_ns);
    origin_end_check(origin, false);
    uint64_t soon_ns = retries_ns(remote, SECOND_LOOK);
    if (has_changed && (!origin->check_interval_ms || origin->check_interval_ms * NS_PER_MS > soon_ns))
        timer_start(origin->fetcher->loop, &origin->check_timer, soon_ns);
}

/* ---- Errors ---- */

/* How many in a row are reported. With nothing to serve that fails the world, so a busy server gets longer. */
static unsigned errors_to_report(const struct remote *remote, const struct remote_error *error)
{
    if (error->kind == REMOTE_ERROR_LASTING || remote->fallback || error->wait_s > REPORTED_RETRY_AFTER_S)
        return 1;
    if (error->kind == REMOTE_ERROR_PASSING)
        return remote->origin.version ? 5 : 8;
    return error->kind == REMOTE_ERROR_STALLED ? 2 : 3;
}

/* It doubles with each error, and is between a half and the whole of that, so that clients drift apart. */
static uint64_t back_off_ns(const struct remote *remote, enum remote_error_kind kind, uint64_t now_ns)
{
    uint64_t doubled = (uint64_t)1 << min_u64(less_or_zero(remote->errors, 1), 16);
    uint64_t most_ns = retries_ns(remote, kind == REMOTE_ERROR_LASTING
                                              ? min_u64(2 * doubled * FIRST_LASTING_WAIT, LONGEST_LASTING_WAIT)
                                              : min_u64(doubled, LONGEST_PASSING_WAIT));
    return most_ns / 2 + hash_number(remote->origin.file_key, now_ns) % (most_ns / 2);
}

void remote_fail(struct remote *remote, const struct remote_error *error, bool is_probe, uint64_t sent_ns)
{
    struct origin *origin = &remote->origin;
    uint64_t now_ns = clock_now_ns();
    /* Requests that were on their way together fail as one. */
    if (sent_ns >= remote->failed_ns || !remote->errors) {
        remote->errors++;
        remote->failed_ns = now_ns;
        remote->resume_ns = now_ns + back_off_ns(remote, error->kind, now_ns);
    }
    if (error->wait_s) {
        remote->embargo_ns =
            max_u64(remote->embargo_ns, now_ns + min_u64(error->wait_s, LONGEST_RETRY_AFTER_S) * NS_PER_S);
        remote->resume_ns =
            max_u64(remote->resume_ns, remote->embargo_ns + back_off_ns(remote, REMOTE_ERROR_PASSING, now_ns) / 4);
    }
    remote->resume_ns = max_u64(remote->resume_ns, remote->embargo_ns);
    timer_start(origin->fetcher->loop, &remote->resume_timer, less_or_zero(remote->resume_ns, now_ns));
    remote->probe_failed_last = is_probe;

    bool is_reported = remote->errors >= errors_to_report(remote, error);
    fall_back(remote);
    /* Whatever a server says, it may say otherwise later. */
    struct error transient = error->error;
    transient.is_transient = true;
    origin_set_error(origin, &transient, is_reported);
    if (is_probe) {
        settle_unverified(remote, NULL, 0);
        origin_end_check(origin, true);
    }
    if (is_probe || origin->has_error || remote->is_in_doubt)
        origin_want_check(origin);
}

static void resume(struct timer *timer)
{
    fetcher_wake(CONTAINER_OF(timer, struct remote, resume_timer)->origin.fetcher);
}

static void time_out(struct timer *timer)
{
    struct remote *remote = CONTAINER_OF(timer, struct remote, timeout_timer);
    fall_back(remote);
    origin_set_error(&remote->origin, &(struct error){"the server has not answered yet", .is_transient = true}, true);
}

/* ---- Opening and closing ---- */

static bool headers_are_sound(const struct origin_options *options, struct error *error)
{
    for (size_t i = 0; i < options->header_count; i++)
        if (strpbrk(options->headers[i], "\r\n") || !strchr(options->headers[i], ':'))
            return FAIL(error, "a request header is not one line of the form \"Name: value\"");
    return true;
}

struct origin *remote_open(struct fetcher *fetcher, const struct origin_options *options)
{
    struct remote *remote = NEW(struct remote);
    struct origin *origin = &remote->origin;
    origin_init(origin, fetcher, options);
    struct error error;
    bool is_sound = url_parse(&remote->url, options->location, &error);
    origin->name = text_copy(is_sound ? remote->url.shown : "a URL");
    if (!is_sound || !headers_are_sound(options, &error)) {
        url_free(&remote->url);
        origin_set_error(origin, &error, true);
        return origin;
    }
    remote->ca_file = options->ca_file ? text_copy(options->ca_file) : NULL;
    remote->proxy = options->proxy ? text_copy(options->proxy) : NULL;
    for (size_t i = 0; i < options->header_count; i++)
        VECTOR_PUSH(&remote->headers, text_copy(options->headers[i]));
    struct cache_key key = key_of_origin(&remote->url, options);
    origin->file_key = key.value;
    remote->has_secret = key.has_secret;
    remote->first_bytes = options->first_bytes;
    remote->host = host_hold(fetcher, &remote->url);
    remote->resume_timer.fire = resume;
    remote->timeout_timer.fire = time_out;
    list_push_back(&fetcher->unlisted, &origin->wait_link);
    return origin;
}

void remote_start(struct remote *remote)
{
    struct origin *origin = &remote->origin;
    list_remove(&origin->wait_link);
    version_assign(&remote->fallback, NULL);
    find_fallback(remote);
    if (remote->fallback && origin->is_dormant)
        origin_announce(origin);
    else if (remote->fallback)
        timer_start(origin->fetcher->loop, &remote->timeout_timer, retries_ns(remote, PATIENCE));
    origin_want_check(origin);
}

void remote_close(struct remote *remote)
{
    assert(!remote->stream);
    comparison_cancel(&remote->origin);
    stop_waiting_for_first_answer(remote);
    settle_unverified(remote, NULL, 0);
    VECTOR_FREE(&remote->unverified);
    timer_stop(&remote->resume_timer);
    if (remote->host)
        host_release(remote->host);
    url_free(&remote->url);
    url_free(&remote->target);
    VECTOR_EACH (header, &remote->headers)
        free(*header);
    VECTOR_FREE(&remote->headers);
    free(remote->ca_file);
    free(remote->proxy);
}
