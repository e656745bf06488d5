#include "fetch/http.h"

#include <curl/curl.h>
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"

enum {
    IDLE_CONNECTIONS = 128,
    MOST_LIVE_ADDRESSES = 256,
    NUDGE_MS = 100,
    RECEIVE_BUFFER_BYTES = 64 << 10,
};

struct http {
    struct loop *loop;
    CURLM *multi;
    struct timer timer;
    struct list sockets;
    /* By host key, as CURLOPT_CONNECT_TO takes them: for hosts whose first address is dead, so that only one connection
     * has to wait for it. */
    struct map live_addresses;
};

struct curl_socket {
    struct watch watch;
    struct http *http;
    struct list link;
};

struct curl_call {
    struct http *http;
    struct http_transfer *transfer;
    CURL *easy;
    struct curl_slist *headers, *connect_to;
    struct timer stall_timer, nudge_timer;
    uint64_t stall_ms, connect_ms, started_ns;
    uint64_t host_key;
    unsigned port;
    CURLcode setup; /* the first error in setting it up */
    bool declined;
    char detail[CURL_ERROR_SIZE];
};

/* ---- Dead addresses ---- */

static void forget_address(struct http *http, uint64_t host_key)
{
    free(map_get(&http->live_addresses, host_key));
    map_remove(&http->live_addresses, host_key);
}

static void note_address(struct curl_call *call)
{
    curl_off_t resolved_us = 0, connected_us = 0;
    char *address = NULL;
    long port = 0;
    curl_easy_getinfo(call->easy, CURLINFO_NAMELOOKUP_TIME_T, &resolved_us);
    curl_easy_getinfo(call->easy, CURLINFO_CONNECT_TIME_T, &connected_us);
    curl_easy_getinfo(call->easy, CURLINFO_PRIMARY_IP, &address);
    curl_easy_getinfo(call->easy, CURLINFO_PRIMARY_PORT, &port);
    bool has_waited = connected_us - resolved_us > (curl_off_t)call->connect_ms * 1000 / 3;
    bool is_proxy = port != (long)call->port;
    if (!has_waited || is_proxy || !address || call->http->live_addresses.count >= MOST_LIVE_ADDRESSES)
        return;
    forget_address(call->http, call->host_key);
    bool is_v6 = strchr(address, ':');
    map_put(&call->http->live_addresses, call->host_key,
            text_format("::%s%s%s:", is_v6 ? "[" : "", address, is_v6 ? "]" : ""));
}

/* libcurl 7.88 gives up on an address and then sets no timer to start on the next. Resuming a transfer makes it run. */
static void nudge_while_connecting(struct timer *timer)
{
    struct curl_call *call = CONTAINER_OF(timer, struct curl_call, nudge_timer);
    curl_off_t connected_us = 0, sent_us = 0;
    curl_easy_getinfo(call->easy, CURLINFO_CONNECT_TIME_T, &connected_us);
    curl_easy_getinfo(call->easy, CURLINFO_PRETRANSFER_TIME_T, &sent_us);
    if (connected_us || sent_us || call->transfer->has_head)
        return;
    curl_easy_pause(call->easy, CURLPAUSE_RECV);
    curl_easy_pause(call->easy, CURLPAUSE_CONT);
    timer_start(call->http->loop, timer, NUDGE_MS * NS_PER_MS);
}

/* ---- How a transfer ends ---- */

/* libcurl's own detail can quote a URL or a proxy's password, so it is passed on only where it is about TLS. */
static enum transfer_end explain(const struct curl_call *call, CURLcode code, struct error *error)
{
    const char *meaning = curl_easy_strerror(code);
    const char *detail = call->detail[0] ? call->detail : meaning;
    long number = 0;
    if (code != CURLE_OK && curl_easy_getinfo(call->easy, CURLINFO_HTTP_CONNECTCODE, &number) == CURLE_OK &&
        number >= 300) {
        error_set_transient(error, "the proxy answered HTTP %ld", number);
        return number < 500 ? TRANSFER_REFUSED : TRANSFER_UNREACHABLE;
    }
    switch (code) {
    case CURLE_OK:
        return TRANSFER_COMPLETE;
    case CURLE_PEER_FAILED_VERIFICATION:
        error_set_transient(
            error, "the server's certificate is not trusted (%s); to trust your own authority, set ca_file", detail);
        return TRANSFER_REFUSED;
    case CURLE_SSL_CACERT_BADFILE:
        error_set_transient(error, "cannot read certificates from the CA file (%s)", detail);
        return TRANSFER_REFUSED;
    case CURLE_SSL_CONNECT_ERROR:
        error_set_transient(error, "cannot connect with TLS (%s)", detail);
        return TRANSFER_UNREACHABLE;
    case CURLE_COULDNT_CONNECT:
        curl_easy_getinfo(call->easy, CURLINFO_OS_ERRNO, &number);
        errno = number ? (int)number : ENOTCONN;
        error_set_errno(error, "cannot connect");
        return TRANSFER_UNREACHABLE;
    case CURLE_OPERATION_TIMEDOUT:
        error_set_transient(error, "cannot connect: no answer within %g s", (double)call->connect_ms / 1000);
        return TRANSFER_UNREACHABLE;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
        error_set_transient(error, "cannot look up the %s's name",
                            code == CURLE_COULDNT_RESOLVE_HOST ? "server" : "proxy");
        return TRANSFER_UNREACHABLE;
    default:
        error_set_transient(error, "the transfer failed: %s", meaning);
        return TRANSFER_BROKEN;
    }
}

static void end(struct curl_call *call, CURLcode code)
{
    struct error error = {""};
    enum transfer_end how = call->declined ? TRANSFER_DECLINED : explain(call, code, &error);
    if (call->connect_to && !call->transfer->has_head)
        forget_address(call->http, call->host_key);
    call->transfer->ended(call->transfer, how, &error);
}

static void check_for_stall(struct timer *timer)
{
    struct curl_call *call = CONTAINER_OF(timer, struct curl_call, stall_timer);
    uint64_t silent_ns = call->transfer->is_paused ? 0 : clock_now_ns() - call->transfer->heard_ns;
    if (call->setup != CURLE_OK) {
        end(call, call->setup);
    } else if (silent_ns < call->stall_ms * NS_PER_MS) {
        timer_start(call->http->loop, timer, call->stall_ms * NS_PER_MS - silent_ns);
    } else {
        struct error error;
        error_set_transient(&error, "the server sent nothing for %g s", (double)call->stall_ms / 1000);
        if (call->connect_to)
            forget_address(call->http, call->host_key);
        call->transfer->ended(call->transfer, TRANSFER_STALLED, &error);
    }
}

/* ---- The multi handle ---- */

static void act(struct http *http, curl_socket_t fd, int events)
{
    int count;
    curl_multi_socket_action(http->multi, fd, events, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(http->multi, &count));) {
        char *call = NULL;
        if (message->msg == CURLMSG_DONE &&
            curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &call) == CURLE_OK)
            end((struct curl_call *)(void *)call, message->data.result);
    }
}

static void socket_ready(struct watch *watch, uint32_t events)
{
    act(CONTAINER_OF(watch, struct curl_socket, watch)->http, watch->fd,
        (events & (EPOLLIN | EPOLLHUP) ? CURL_CSELECT_IN : 0) | (events & EPOLLOUT ? CURL_CSELECT_OUT : 0) |
            (events & EPOLLERR ? CURL_CSELECT_IN | CURL_CSELECT_OUT : 0));
}

static void timer_due(struct timer *timer)
{
    act(CONTAINER_OF(timer, struct http, timer), CURL_SOCKET_TIMEOUT, 0);
}

static void forget_socket(struct curl_socket *socket)
{
    loop_unwatch(socket->http->loop, &socket->watch);
    list_remove(&socket->link);
    free(socket);
}

static int watch_socket(UNUSED CURL *easy, curl_socket_t fd, int what, void *argument, void *assigned)
{
    struct http *http = argument;
    struct curl_socket *socket = assigned;
    if (what == CURL_POLL_REMOVE) {
        if (socket)
            forget_socket(socket);
        return 0;
    }
    if (!socket) {
        socket = NEW(struct curl_socket);
        *socket = (struct curl_socket){.watch = {fd, socket_ready}, .http = http};
        list_push_back(&http->sockets, &socket->link);
        curl_multi_assign(http->multi, fd, socket);
    }
    /* Should this fail, the transfer stalls and is made again. */
    loop_watch(http->loop, &socket->watch, (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0));
    return 0;
}

static int set_timer(UNUSED CURLM *multi, long delay_ms, void *argument)
{
    struct http *http = argument;
    if (delay_ms < 0)
        timer_stop(&http->timer);
    else
        timer_start(http->loop, &http->timer, (uint64_t)delay_ms * NS_PER_MS);
    return 0;
}

static void *reallocate(void *memory, size_t bytes)
{
    return memory_resize(memory, 1, bytes);
}

struct http *http_new(struct loop *loop, struct error *error)
{
    /* libcurl gets allocators that never fail, since it reports some failed allocations as a bad URL or a missing
     * password. What it allocates is small. */
    CURLcode code = curl_global_init_mem(CURL_GLOBAL_DEFAULT, memory_allocate, free, reallocate, text_copy, memory_new);
    CURLM *multi = code == CURLE_OK ? curl_multi_init() : NULL;
    if (!multi) {
        error_set_transient(error, "cannot start libcurl");
        return NULL;
    }
    struct http *http = NEW(struct http);
    *http = (struct http){.loop = loop, .multi = multi, .timer.fire = timer_due};
    list_init(&http->sockets);
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, http);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi, CURLMOPT_TIMERDATA, http);
    curl_multi_setopt(multi, CURLMOPT_PIPELINING, (long)CURLPIPE_MULTIPLEX);
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTIONS);
    return http;
}

void http_free(struct http *http)
{
    if (!http)
        return;
    curl_multi_cleanup(http->multi);
    LIST_EACH (socket, &http->sockets, struct curl_socket, link)
        forget_socket(socket);
    MAP_EACH (slot, &http->live_addresses)
        free(slot->pointer);
    map_free(&http->live_addresses);
    timer_stop(&http->timer);
    curl_global_cleanup();
    free(http);
}

void http_limit_connections(struct http *http, unsigned to_one_server)
{
    curl_multi_setopt(http->multi, CURLMOPT_MAX_HOST_CONNECTIONS, (long)to_one_server);
}

/* ---- Transfers ---- */

static size_t take_header(char *line, UNUSED size_t one, size_t length, void *argument)
{
    struct curl_call *call = argument;
    struct http_transfer *transfer = call->transfer;
    transfer->heard_ns = clock_now_ns();
    if (transfer->has_head)
        return length; /* a trailer */
    reply_take_line(&transfer->reply, line, length);
    if (!length || (line[0] != '\r' && line[0] != '\n') || transfer->reply.status / 100 == 1)
        return length;

    long version = 0;
    curl_off_t sent_us = 0;
    curl_easy_getinfo(call->easy, CURLINFO_HTTP_VERSION, &version);
    curl_easy_getinfo(call->easy, CURLINFO_PRETRANSFER_TIME_T, &sent_us);
    note_address(call);
    transfer->has_head = true;
    transfer->is_multiplexed = version >= CURL_HTTP_VERSION_2_0;
    transfer->latency_ns = less_or_zero(transfer->heard_ns - call->started_ns, (uint64_t)sent_us * 1000);
    call->declined = !transfer->headed(transfer);
    return call->declined ? 0 : length;
}

static size_t take_body(char *bytes, UNUSED size_t one, size_t length, void *argument)
{
    struct curl_call *call = argument;
    struct http_transfer *transfer = call->transfer;
    transfer->heard_ns = clock_now_ns();
    if (!transfer->has_head || call->declined)
        return 0;
    enum transfer_flow flow = transfer->received(transfer, (const uint8_t *)bytes, length);
    transfer->is_paused = flow == FLOW_PAUSE;
    call->declined = flow == FLOW_STOP;
    return transfer->is_paused ? CURL_WRITEFUNC_PAUSE : call->declined ? 0 : length;
}

static void note(struct curl_call *call, CURLcode code)
{
    if (call->setup == CURLE_OK)
        call->setup = code;
}

#if LIBCURL_VERSION_NUM >= 0x075400
/* A bundle runs on systems that keep their certificates elsewhere than its libcurl expects, so it brings its own. */
static const char *bundled_certificates(char path[PATH_MAX])
{
    static const char tail[] = "/../share/ca-certificates.crt";
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - sizeof tail);
    char *name = length > 0 ? memrchr(path, '/', (size_t)length) : NULL;
    if (name)
        memcpy(name, tail, sizeof tail);
    return name && access(path, R_OK) == 0 ? path : NULL;
}
#endif

static void set_trust(struct curl_call *call, const char *ca_file)
{
    bool has_bundle = ca_file != NULL;
#if LIBCURL_VERSION_NUM >= 0x075400
    char *bundle = NULL;
    has_bundle |= curl_easy_getinfo(call->easy, CURLINFO_CAINFO, &bundle) == CURLE_OK && bundle;
    char path[PATH_MAX];
    if (!ca_file && bundle && access(bundle, R_OK) != 0)
        ca_file = bundled_certificates(path);
#endif
    /* With a folder of certificates as well, libcurl would parse the bundle again for each connection, on the loop. */
    if (has_bundle)
        curl_easy_setopt(call->easy, CURLOPT_CAPATH, NULL);
    if (ca_file) {
        note(call, curl_easy_setopt(call->easy, CURLOPT_CAINFO, ca_file));
        curl_easy_setopt(call->easy, CURLOPT_PROXY_CAINFO, ca_file);
    }
}

static void set_up(struct curl_call *call, const struct transfer_options *options)
{
    CURL *easy = call->easy;
    for (size_t i = 0; i < options->header_count; i++)
        call->headers = curl_slist_append(call->headers, options->headers[i]);
    const char *address = map_get(&call->http->live_addresses, call->host_key);
    call->connect_to = address ? curl_slist_append(NULL, address) : NULL;
    curl_easy_setopt(easy, CURLOPT_CONNECT_TO, call->connect_to);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)options->connect_ms);
    note(call, curl_easy_setopt(easy, CURLOPT_URL, options->url->text));
    note(call, curl_easy_setopt(easy, CURLOPT_USERNAME, options->user));
    note(call, curl_easy_setopt(easy, CURLOPT_PASSWORD, options->password));
    if (options->proxy) {
        note(call, curl_easy_setopt(easy, CURLOPT_PROXY, options->proxy));
        note(call, curl_easy_setopt(easy, CURLOPT_NOPROXY, ""));
    }
    set_trust(call, options->ca_file);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, call->headers);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_2TLS);
    /* Only TLS leads to HTTP/2, so without it there is nothing to wait for. */
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, (long)options->url->is_secure);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
#if LIBCURL_VERSION_NUM >= 0x075700
    /* Stopping a transfer must not wait for its name look-up. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, call->detail);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, call);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, call);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
}

void transfer_start(struct http *http, struct http_transfer *transfer, const struct transfer_options *options)
{
    struct curl_call *call = NEW(struct curl_call);
    *call = (struct curl_call){.http = http,
                               .transfer = transfer,
                               .easy = curl_easy_init(),
                               .stall_timer.fire = check_for_stall,
                               .nudge_timer.fire = nudge_while_connecting,
                               .stall_ms = options->stall_ms,
                               .connect_ms = options->connect_ms,
                               .host_key = url_host_key(options->url),
                               .port = options->url->port,
                               .started_ns = clock_now_ns()};
    reply_init(&transfer->reply);
    transfer->call = call;
    transfer->has_head = transfer->is_paused = false;
    transfer->heard_ns = call->started_ns;
    if (call->easy)
        set_up(call, options);
    if (call->setup == CURLE_OK && curl_multi_add_handle(http->multi, call->easy) != CURLM_OK)
        call->setup = CURLE_FAILED_INIT;
    timer_start(http->loop, &call->stall_timer, call->setup == CURLE_OK ? call->stall_ms * NS_PER_MS : 0);
    timer_start(http->loop, &call->nudge_timer, NUDGE_MS * NS_PER_MS);
}

void transfer_resume(struct http_transfer *transfer)
{
    transfer->is_paused = false;
    transfer->heard_ns = clock_now_ns();
    CURLcode code = curl_easy_pause(transfer->call->easy, CURLPAUSE_CONT);
    if (code != CURLE_OK)
        end(transfer->call, code);
}

void transfer_condemn_connection(struct http_transfer *transfer)
{
    curl_easy_setopt(transfer->call->easy, CURLOPT_FORBID_REUSE, 1L);
}

void transfer_stop(struct http_transfer *transfer)
{
    struct curl_call *call = transfer->call;
    call->declined = true;
    timer_stop(&call->stall_timer);
    timer_stop(&call->nudge_timer);
    curl_multi_remove_handle(call->http->multi, call->easy);
    curl_easy_cleanup(call->easy);
    curl_slist_free_all(call->headers);
    curl_slist_free_all(call->connect_to);
    free(call);
    reply_free(&transfer->reply);
    transfer->call = NULL;
}
