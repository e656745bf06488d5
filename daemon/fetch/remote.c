/* Origins on web servers: which version they have, where their requests go, and how long they rest after a fault. */
#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "fetch/parts.h"

/* Times are in multiples of the option `retry_ms`. */
enum {
    LONGEST_PASSING_WAIT = 100,
    FIRST_LASTING_WAIT = 50,
    LONGEST_LASTING_WAIT = 600,
    /* A start waits this long for the server before it serves from the disk cache. */
    PATIENCE = 20,
    /* A file that has just changed may still be being uploaded. */
    SECOND_LOOK = 20,
    LONGEST_RETRY_AFTER_S = 3600,
    TROUBLING_RETRY_AFTER_S = 10,
    CONTRADICTIONS_TO_BELIEVE = 4,
};

/* ---- Servers ---- */

struct server *server_hold(struct fetcher *fetcher, const struct url *url)
{
    char *key = text_format("%d %s %u", url->is_secure, url->host, url->port);
    LIST_EACH (known, &fetcher->servers, struct server, link) {
        if (strcmp(known->key, key) == 0) {
            free(key);
            known->holds++;
            return known;
        }
    }
    struct server *server = NEW(struct server);
    *server = (struct server){.key = key, .holds = 1, .most_ranges = MOST_RANGES};
    list_init(&server->requests);
    list_push_back(&fetcher->servers, &server->link);
    return server;
}

void server_release(struct server *server)
{
    if (--server->holds)
        return;
    list_remove(&server->link);
    free(server->key);
    free(server);
}

/* The server stays as it is for NULL: the URL most likely leads there again. */
void remote_set_target(struct origin *origin, const struct url *target)
{
    url_free(&origin->target);
    if (!target)
        return;
    if (strcmp(target->text, origin->url.text) != 0)
        origin->target = url_copy(target);
    struct server *server = server_hold(origin->fetcher, target);
    server_release(origin->server);
    origin->server = server;
}

/* ---- Versions ---- */

static uint64_t retries_ns(const struct origin *origin, uint64_t count)
{
    return count * origin->fetcher->options.retry_ms * NS_PER_MS;
}

struct version *remote_known_version(const struct origin *origin)
{
    return origin->version ? origin->version : origin->fallback;
}

static void stop_waiting_for_first_answer(struct origin *origin)
{
    timer_stop(&origin->patience_timer);
    if (origin->fallback)
        version_release(origin->fallback);
    origin->fallback = NULL;
}

static void fall_back(struct origin *origin)
{
    if (origin->fallback)
        origin_set_version(origin, version_hold(origin->fallback));
    stop_waiting_for_first_answer(origin);
}

bool remote_believes(struct origin *origin, const struct stamp *stamp)
{
    /* A strong ETag promises the same bytes, so another size with it is a mistake, unless the server insists. */
    const struct version *known = remote_known_version(origin);
    return !known || !stamp_is_strong(stamp) || strcmp(stamp->etag, known->stamp.etag) != 0 ||
           ++origin->contradictions >= CONTRADICTIONS_TO_BELIEVE;
}

void remote_confirm(struct origin *origin, struct version *version)
{
    const struct version *known = remote_known_version(origin);
    bool has_changed = origin->version && origin->version != version;
    if (!known)
        version_adopt(version);
    if (version != known && !stamp_has_validator(&version->stamp))
        log_warning("%s: the server sends neither ETag nor Last-Modified, so only a change of size will be noticed",
                    origin->name);
    origin->refuses_if_match |= origin->failed_precondition && version == known;
    /* That a probe works says nothing of reads that did not. */
    if (origin->probe_failed_last || version != known)
        origin->failures = 0;
    if (!origin->failures && clock_now_ns() >= origin->embargo_ns)
        timer_stop(&origin->resume_timer);
    origin->is_in_doubt &= origin->wants_check;
    origin->failed_precondition = false;
    origin->contradictions = 0;
    origin_set_version(origin, version);
    stop_waiting_for_first_answer(origin);
    origin_end_check(origin, false);
    uint64_t soon_ns = retries_ns(origin, SECOND_LOOK);
    if (has_changed && (!origin->check_interval_ms || origin->check_interval_ms * NS_PER_MS > soon_ns))
        timer_start(origin->fetcher->loop, &origin->check_timer, soon_ns);
}

/* ---- Faults ---- */

/* How many faults in a row count as trouble. With nothing to serve that means failure, so a busy server gets longer. */
static unsigned failures_to_trouble(const struct origin *origin, const struct fault *fault)
{
    if (fault->kind == FAULT_LASTING || origin->fallback || fault->wait_s > TROUBLING_RETRY_AFTER_S)
        return 1;
    if (fault->kind == FAULT_PASSING)
        return origin->version ? 5 : 8;
    return fault->kind == FAULT_STALLED ? 2 : 3;
}

/* It doubles with each fault, and is between a half and the whole of that, so that clients drift apart. */
static uint64_t back_off_ns(const struct origin *origin, enum fault_kind kind, uint64_t now_ns)
{
    uint64_t doubled = (uint64_t)1 << min_u64(less_or_zero(origin->failures, 1), 16);
    uint64_t most_ns =
        retries_ns(origin, kind == FAULT_LASTING ? min_u64(2 * doubled * FIRST_LASTING_WAIT, LONGEST_LASTING_WAIT)
                                                 : min_u64(doubled, LONGEST_PASSING_WAIT));
    return most_ns / 2 + hash_number(origin->file_key, now_ns) % (most_ns / 2);
}

void remote_fail(struct origin *origin, const struct request *request)
{
    const struct fault *fault = &request->fault;
    struct fetcher *fetcher = origin->fetcher;
    uint64_t now_ns = clock_now_ns();
    fetcher->counts.faults++;
    /* A transfer that got somewhere goes on from there at once. */
    if (request->is_useful && !request->is_probe && !origin->is_in_doubt) {
        log_debug("%s: %s", origin->name, fault->error.text);
        return;
    }
    /* Requests that were on their way together fail as one. */
    if (request->started_ns >= origin->failed_ns || !origin->failures) {
        origin->failures++;
        origin->failed_ns = now_ns;
        origin->resume_ns = now_ns + back_off_ns(origin, fault->kind, now_ns);
    }
    if (fault->wait_s) {
        origin->embargo_ns =
            max_u64(origin->embargo_ns, now_ns + min_u64(fault->wait_s, LONGEST_RETRY_AFTER_S) * NS_PER_S);
        origin->resume_ns =
            max_u64(origin->resume_ns, origin->embargo_ns + back_off_ns(origin, FAULT_PASSING, now_ns) / 4);
    }
    origin->resume_ns = max_u64(origin->resume_ns, origin->embargo_ns);
    timer_start(fetcher->loop, &origin->resume_timer, less_or_zero(origin->resume_ns, now_ns));
    origin->probe_failed_last = request->is_probe;

    bool is_trouble = origin->failures >= failures_to_trouble(origin, fault);
    fall_back(origin);
    origin_set_error(origin, &fault->error, is_trouble);
    if (request->is_probe)
        origin_end_check(origin, true);
    if (request->is_probe || origin->in_trouble || origin->is_in_doubt)
        origin_want_check(origin);
}

static void resume(struct timer *timer)
{
    fetcher_wake(CONTAINER_OF(timer, struct origin, resume_timer)->fetcher);
}

static void lose_patience(struct timer *timer)
{
    struct origin *origin = CONTAINER_OF(timer, struct origin, patience_timer);
    fall_back(origin);
    origin_set_error(origin, &(struct error){"the server has not answered yet"}, true);
}

/* ---- Opening and closing ---- */

static bool headers_are_sound(const struct origin *origin, struct error *error)
{
    VECTOR_EACH (header, &origin->headers)
        if (strpbrk(*header, "\r\n") || !strchr(*header, ':'))
            return FAIL(error, "a request header is not one line of the form \"Name: value\"");
    return true;
}

void remote_open(struct origin *origin)
{
    struct error error;
    bool is_sound = url_parse(&origin->url, origin->location, &error);
    origin->name = text_copy(is_sound ? origin->url.shown : "a URL");
    if (!is_sound || !headers_are_sound(origin, &error)) {
        url_free(&origin->url);
        origin_set_error(origin, &error, true);
        return;
    }
    origin->file_key = url_file_key(&origin->url);
    origin->server = server_hold(origin->fetcher, &origin->url);
    origin->resume_timer.fire = resume;
    origin->patience_timer.fire = lose_patience;
    list_push_back(&origin->fetcher->unlisted, &origin->wait_link);
}

void remote_start(struct origin *origin)
{
    origin->fallback = version_from_label(origin);
    if (origin->fallback) {
        origin->adopted = version_hold(origin->fallback);
        timer_start(origin->fetcher->loop, &origin->patience_timer, retries_ns(origin, PATIENCE));
    }
    origin_want_check(origin);
}

void remote_close(struct origin *origin)
{
    LIST_EACH (request, &origin->fetcher->requests, struct request, link)
        if (request->origin == origin)
            request_free(request);
    stop_waiting_for_first_answer(origin);
    timer_stop(&origin->resume_timer);
    if (origin->server)
        server_release(origin->server);
    url_free(&origin->url);
    url_free(&origin->target);
}
