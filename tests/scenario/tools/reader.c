/* Drives one origin of a fetcher, so that tests can ask for exact ranges, and need not wait out real back-offs.
 *
 *     reader LOCATION [SETTING=VALUE]...
 *
 * Each line of input holds commands, which all start in one turn of the loop:
 *
 *     read TIER OFFSET LENGTH     answered by "done OFFSET HEX", "unavailable OFFSET WHY" or "failed OFFSET WHY";
 *                                 the last is "transient OFFSET WHY" if the error is
 *     store TIER OFFSET LENGTH    the same without a buffer
 *     fail KIND COUNT             see reader_errors.h; it needs without_uring=1
 *     stored                      answered by "stored BYTES DAMAGED"
 *     wake                        an origin that was opened with dormant=1
 *     cancel                      every read
 *     check                       answered by "checked ERROR"
 *     status                      answered by "status STATE IDENTITY SIZE ERROR" */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/vector.h"
#include "fetch/fetch.h"
#include "reader_errors.h"

struct reader {
    struct watch input;
    VECTOR(char) line;
    bool has_ended;
    struct fetcher *fetcher;
    struct origin *origin;
    struct origin_listener listener;
    struct origin_check check;
    struct list reads;
};

struct one_read {
    struct fetch_read read;
    struct list link;
};

static void forget(struct one_read *one)
{
    fetch_cancel(&one->read);
    list_remove(&one->link);
    free(one->read.buffer);
    free(one);
}

static void print_read(struct fetch_read *read, enum fetch_result result, const struct error *error)
{
    static const char *const results[] = {"done", "unavailable", "failed"};
    printf("%s %" PRIu64 " %s", result == FETCH_FAILED && error->is_transient ? "transient" : results[result],
           read->offset, error ? error->text : "");
    const uint8_t *bytes = read->buffer;
    for (size_t i = 0; bytes && !error && i < read->length; i++) {
        putchar_unlocked("0123456789abcdef"[bytes[i] >> 4]);
        putchar_unlocked("0123456789abcdef"[bytes[i] & 15]);
    }
    putchar('\n');
    forget(CONTAINER_OF(read, struct one_read, read));
}

static void print_check(UNUSED struct origin_check *check, const struct error *error)
{
    printf("checked %s\n", error ? error->text : "");
}

static void print_status(const struct reader *reader)
{
    static const char *const states[] = {"opening", "ready", "offline", "failed"};
    struct origin_status status = origin_status(reader->origin);
    printf("status %s %" PRIu64 " %" PRIu64 " %s\n", states[status.state],
           status.version ? version_identity(status.version) : 0, status.version ? version_size(status.version) : 0,
           status.error ? status.error : "");
}

static void adopt(struct origin_listener *listener)
{
    struct version *version = origin_status(CONTAINER_OF(listener, struct reader, listener)->origin).version;
    if (version)
        version_adopt(version);
}

static void start_read(struct reader *reader, char **words, bool has_buffer)
{
    struct one_read *one = NEW(struct one_read);
    one->read.priority = (uint32_t)strtoul(*words, words, 10) << 24;
    one->read.offset = strtoull(*words, words, 10);
    one->read.length = strtoull(*words, words, 10);
    one->read.buffer = has_buffer ? memory_new(one->read.length, 1) : NULL;
    one->read.done = print_read;
    list_push_back(&reader->reads, &one->link);
    fetch_start(origin_status(reader->origin).version, &one->read);
}

static void obey(struct reader *reader, char *words)
{
    for (const char *command; (command = strtok_r(NULL, " \n", &words));) {
        if (strcmp(command, "status") == 0) {
            print_status(reader);
        } else if (strcmp(command, "check") == 0) {
            origin_check(reader->origin, &reader->check);
        } else if (strcmp(command, "fail") == 0) {
            const char *kind = strtok_r(NULL, " ", &words);
            errors_plan(kind, strtol(words, &words, 10));
        } else if (strcmp(command, "stored") == 0) {
            const struct version *adopted = origin_status(reader->origin).adopted;
            printf("stored %" PRIu64 " %" PRIu64 "\n", adopted ? version_status(adopted).stored_bytes : 0,
                   fetcher_status(reader->fetcher).cache_damaged);
        } else if (strcmp(command, "wake") == 0) {
            origin_wake(reader->origin);
        } else if (strcmp(command, "cancel") == 0) {
            LIST_EACH (one, &reader->reads, struct one_read, link)
                forget(one);
        } else {
            start_read(reader, &words, strcmp(command, "read") == 0);
        }
    }
}

static void take_input(struct watch *watch, UNUSED uint32_t epoll_events)
{
    struct reader *reader = CONTAINER_OF(watch, struct reader, input);
    char bytes[4096];
    ssize_t length = read(watch->fd, bytes, sizeof bytes);
    reader->has_ended = length <= 0;
    for (ssize_t i = 0; i < length; i++) {
        VECTOR_PUSH(&reader->line, bytes[i] == '\n' ? '\0' : bytes[i]);
        if (bytes[i] == '\n') {
            obey(reader, reader->line.items);
            reader->line.count = 0;
        }
    }
}

static const char *setting(char **arguments, const char *name)
{
    for (size_t length = strlen(name); *arguments; arguments++)
        if (strncmp(*arguments, name, length) == 0 && (*arguments)[length] == '=')
            return *arguments + length + 1;
    return NULL;
}

static uint64_t number(char **arguments, const char *name)
{
    const char *text = setting(arguments, name);
    return text ? strtoull(text, NULL, 10) : 0;
}

int main(int count, char **arguments)
{
    if (count < 2)
        return 2;
    signal(SIGPIPE, SIG_IGN);
    char **settings = arguments + 2;
    errors_plan("read", (long)number(settings, "failing_reads"));
    const char *header = setting(settings, "header");
    struct fetcher_options options = {.bandwidth_bytes_per_s = number(settings, "bandwidth"),
                                      .connections = (unsigned)number(settings, "connections"),
                                      .stall_ms = number(settings, "stall_ms"),
                                      .retry_ms = number(settings, "retry_ms"),
                                      .first_bulk_tier = 5,
                                      .without_uring = number(settings, "without_uring"),
                                      .cache_dir = setting(settings, "cache_dir"),
                                      .cache_bytes = number(settings, "cache_bytes")};
    struct origin_options origin_options = {.location = arguments[1],
                                            .headers = &header,
                                            .header_count = header != NULL,
                                            .is_dormant = number(settings, "dormant"),
                                            .ca_file = setting(settings, "ca_file"),
                                            .proxy = setting(settings, "proxy")};
    struct reader reader = {.input = {STDIN_FILENO, take_input}, .listener.changed = adopt, .check.done = print_check};
    list_init(&reader.reads);
    struct error error = {"cannot watch the input"};
    struct loop *loop = loop_new(&error);
    struct fetcher *fetcher = loop ? fetcher_new(loop, &options, &error) : NULL;
    if (!fetcher || !loop_watch(loop, &reader.input, EPOLLIN)) {
        fprintf(stderr, "%s\n", error.text);
        return 1;
    }
    reader.fetcher = fetcher;
    reader.origin = origin_open(fetcher, &origin_options, &reader.listener);
    while (!reader.has_ended) {
        loop_turn(loop, -1);
        fflush(stdout);
    }
    LIST_EACH (one, &reader.reads, struct one_read, link)
        forget(one);
    origin_check_cancel(&reader.check);
    origin_close(reader.origin, &reader.listener);
    fetcher_free(fetcher);
    loop_free(loop);
    VECTOR_FREE(&reader.line);
    return 0;
}
