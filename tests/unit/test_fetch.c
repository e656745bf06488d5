/* The pure parts of the fetcher, and local files. tests/scenario has it talk to servers. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "fetch/parts.h"
#include "support/unit.h"

/* ---- Containers ---- */

TEST(a_queue_always_gives_its_lowest_key)
{
    struct queue_place places[50] = {0};
    struct queue queue = {0};
    for (uint64_t seed = 1; seed < 20000;) {
        struct queue_place *place = &places[random_below(&seed, COUNT_OF(places))];
        if (random_below(&seed, 3))
            queue_put(&queue, place, random_below(&seed, 1000));
        else
            queue_remove(&queue, place);
        uint64_t lowest = UINT64_MAX;
        for (size_t i = 0; i < COUNT_OF(places); i++)
            lowest = places[i].position ? min_u64(lowest, places[i].key) : lowest;
        assert_int_equal(queue.count ? queue_first(&queue)->key : UINT64_MAX, lowest);
    }
    VECTOR_FREE(&queue);
}

TEST(spans_of_every_length_are_found_where_they_lie)
{
    struct span all[100] = {0};
    struct spans spans = {0};
    for (uint64_t seed = 1; seed < 20000;) {
        struct span *span = &all[random_below(&seed, COUNT_OF(all))];
        if (span->range.end)
            spans_remove(&spans, span);
        span->range.start = random_below(&seed, 4 * MIB);
        uint64_t longest = (uint64_t)1 << random_below(&seed, 62);
        span->range.end = span->range.start + 1 + random_below(&seed, longest);
        spans_add(&spans, span);

        struct range range = {.start = random_below(&seed, 5 * MIB)};
        range.end = range.start + 1 + random_below(&seed, 100000);
        size_t count = 0;
        for (size_t i = 0; i < COUNT_OF(all); i++)
            count += all[i].range.start < range.end && range.start < all[i].range.end;
        spans_find(&spans, range);
        assert_int_equal(spans.found.count, count);
    }
    spans_free(&spans);
}

/* ---- Replies ---- */

static struct reply reply_of(const char *lines)
{
    struct reply reply;
    reply_init(&reply);
    for (size_t length; *lines; lines += length + (lines[length] != '\0')) {
        length = strcspn(lines, "\n");
        reply_take_line(&reply, lines, length);
    }
    return reply;
}

TEST(headers_are_read_however_they_are_spelled)
{
    struct reply reply = reply_of("HTTP/1.1 100 Continue\r\nETag: \"early\"\r\nHTTP/2 206 \r\n"
                                  "content-RANGE:bytes 5-9/10  \r\nLast-Modified:\tthen\r\n"
                                  "Content-Type: Multipart/ByteRanges; charset=x;Boundary=\"a b\"\r\n");
    assert_int_equal(reply.status, 206);
    assert_int_equal(reply.range.start, 5);
    assert_int_equal(reply.range.end, 10);
    assert_int_equal(reply.stamp.size, 10);
    assert_string_equal(reply.stamp.etag, "");
    assert_string_equal(reply.stamp.modified, "then");
    assert_string_equal(reply.boundary, "a b");
}

TEST(a_content_range_that_cannot_be_is_no_range)
{
    const char *const values[] = {"bytes 5-10/10",
                                  "bytes 9-5/10",
                                  "bytes -5/10",
                                  "bytes 5-9",
                                  "bytes 5-9/10x",
                                  "pages 5-9/10",
                                  "bytes 0-18446744073709551615/*"};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        char line[100];
        snprintf(line, sizeof line, "Content-Range: %s", values[i]);
        assert_int_equal(range_length(reply_of(line).range), 0);
    }
}

TEST(an_etag_that_cannot_be_sent_back_still_tells_versions_apart)
{
    struct reply a = reply_of("ETag: \"a\rX-Injected: 1\"");
    struct reply b = reply_of("ETag: \"b\rX-Injected: 1\"");
    assert_null(strchr(a.stamp.etag, '\r'));
    assert_false(stamp_is_strong(&a.stamp));
    assert_true(stamp_matches(&a.stamp, &a.stamp));
    assert_false(stamp_matches(&a.stamp, &b.stamp));
}

TEST(a_strong_etag_outranks_the_date_and_may_come_back_weakened)
{
    struct stamp known = {10, "\"a\"", "Monday"};
    assert_true(stamp_matches(&known, &(struct stamp){10, "\"a\"", "Tuesday"}));
    assert_true(stamp_matches(&known, &(struct stamp){10, "W/\"a\"", ""}));
    assert_true(stamp_matches(&known, &(struct stamp){10, "", "Monday"}));
    assert_false(stamp_matches(&known, &(struct stamp){10, "\"b\"", "Monday"}));
    assert_false(stamp_matches(&known, &(struct stamp){11, "\"a\"", "Monday"}));
}

static const char ALPHABET[] = "abcdefghijklmnopqrstuvwxyz";
static const char PARTS[] = "preamble\r\n--B\r\nContent-Range: bytes 20-25/26\r\n\r\nuvwxyz\r\n"
                            "--B \r\nContent-Type: a/b\r\ncontent-range: bytes 2-5/26\r\n\r\ncdef\r\n--B--";
static uint64_t letters_taken;

static void take_letters(UNUSED struct partial *partial, uint64_t offset, const uint8_t *bytes, size_t length)
{
    assert_memory_equal(bytes, ALPHABET + offset, length);
    letters_taken += length;
}

static struct partial start_letters(void)
{
    static struct range wanted[] = {{2, 6}, {20, 26}};
    static const struct ranges asked = {wanted, 2, 2};
    struct partial partial = {.asked = &asked, .file_bytes = 26, .take = take_letters};
    struct reply reply = reply_of("Content-Type: multipart/byteranges; boundary=B");
    letters_taken = 0;
    assert_int_equal(partial_start(&partial, &reply), PARTIAL_GOOD);
    return partial;
}

TEST(parts_are_read_wherever_the_body_is_split)
{
    for (size_t split = 0; split < sizeof PARTS; split++) {
        struct partial partial = start_letters();
        assert_int_equal(partial_feed(&partial, (const uint8_t *)PARTS, split), PARTIAL_GOOD);
        assert_int_equal(partial_feed(&partial, (const uint8_t *)PARTS + split, strlen(PARTS) - split), PARTIAL_GOOD);
        assert_int_equal(partial_finish(&partial), PARTIAL_GOOD);
        assert_int_equal(letters_taken, 10);
        partial_free(&partial);
    }
}

TEST(a_body_that_ends_early_is_bad_and_one_that_is_cut_gives_what_had_arrived)
{
    for (size_t length = 0; length < strlen(PARTS); length++) {
        struct partial ended = start_letters();
        partial_feed(&ended, (const uint8_t *)PARTS, length);
        assert_int_equal(partial_finish(&ended), PARTIAL_BAD);
        partial_free(&ended);

        struct partial cut = start_letters();
        partial_feed(&cut, (const uint8_t *)PARTS, length);
        partial_salvage(&cut);
        assert_int_equal(letters_taken, min_u64(less_or_zero(length, (size_t)(strstr(PARTS, "uvw") - PARTS)), 6) +
                                            min_u64(less_or_zero(length, (size_t)(strstr(PARTS, "cde") - PARTS)), 4));
        partial_free(&cut);
    }
}

/* ---- URLs ---- */

static uint64_t key_of(const char *text)
{
    struct url url;
    struct error error;
    assert_true(url_parse(&url, text, &error));
    uint64_t key = url_file_key(&url);
    url_free(&url);
    return key;
}

TEST(a_new_password_or_signature_names_the_same_file_and_another_query_does_not)
{
    uint64_t key = key_of("https://example.org/a?id=1");
    assert_int_equal(key_of("https://ann:pass@example.org/a?X-Amz-Signature=5&id=1&Expires=9#top"), key);
    assert_int_equal(key_of("https://example.org/a?id=1&st=1&se=2&skt=1&ske=2&sig=5"), key);
    assert_int_not_equal(key_of("https://example.org/a?id=2"), key);
    assert_int_not_equal(key_of("https://example.org/b?id=1"), key);
}

static bool shares_secrets(const char *from, const char *location)
{
    struct url home;
    struct url url;
    struct error error;
    assert_true(url_parse(&home, from, &error));
    assert_true(url_follow(&url, &home, location, &error));
    assert_null(url.password);
    bool shares = url_shares_secrets(&home, &url);
    url_free(&home);
    url_free(&url);
    return shares;
}

TEST(secrets_follow_a_redirect_only_within_their_server_or_up_to_its_https)
{
    const char *home = "http://ann:pass@example.org/a";
    assert_true(shares_secrets(home, "b"));
    assert_true(shares_secrets(home, "HTTP://EXAMPLE.ORG:80/b"));
    assert_true(shares_secrets(home, "https://example.org/a"));
    assert_false(shares_secrets(home, "http://example.org:81/a"));
    assert_false(shares_secrets(home, "//cdn.example.org/a"));
    assert_false(shares_secrets(home, "http://example.org@example.net/a"));
}

/* ---- The window ---- */

/* Keeps a window's worth on its way for ten seconds, and gives the window in round trips of the link. */
static double settled_window(double bytes_per_s, uint64_t round_trip_ms)
{
    struct gauge gauge = {0};
    gauge_note_latency(&gauge, round_trip_ms * NS_PER_MS, true);
    for (uint64_t ms = 0; ms < 10000; ms++) {
        uint64_t window_bytes = gauge_window_bytes(&gauge);
        gauge_note_request(&gauge, NS_PER_S + ms * NS_PER_MS, window_bytes, ms == 0);
        gauge_note_bytes(&gauge, NS_PER_S + ms * NS_PER_MS,
                         min_u64(window_bytes / round_trip_ms, (uint64_t)(bytes_per_s / 1000)));
    }
    return (double)gauge_window_bytes(&gauge) / (bytes_per_s * (double)round_trip_ms / 1000);
}

TEST(the_window_fills_slow_and_fast_links_and_does_not_flood_them)
{
    const double windows[] = {settled_window(1.5e6, 40), settled_window(0.25e6, 200), settled_window(50e6, 100)};
    for (size_t i = 0; i < COUNT_OF(windows); i++)
        assert_true(windows[i] > 1.5 && windows[i] < 4);
}

/* ---- Local files ---- */

struct local {
    char path[64];
    struct loop *loop;
    struct fetcher *fetcher;
    struct origin *origin;
    struct origin_listener listener;
    struct origin_check check;
    struct fetch_read read;
    enum fetch_result result;
    char text[4];
    bool is_waiting;
};

static void ignore_change(UNUSED struct origin_listener *listener)
{
}

static void note_check(struct origin_check *check, UNUSED const struct error *error)
{
    CONTAINER_OF(check, struct local, check)->is_waiting = false;
}

static void note_read(struct fetch_read *read, enum fetch_result result, UNUSED const struct error *error)
{
    CONTAINER_OF(read, struct local, read)->is_waiting = false;
    CONTAINER_OF(read, struct local, read)->result = result;
}

static void wait_for_callback(struct local *local)
{
    for (local->is_waiting = true; local->is_waiting;)
        loop_turn(local->loop, -1);
}

static struct origin_status check(struct local *local)
{
    origin_check(local->origin, &local->check);
    wait_for_callback(local);
    return origin_status(local->origin);
}

static const char *read_text(struct local *local, struct version *version)
{
    local->read = (struct fetch_read){.length = 3, .buffer = local->text, .done = note_read};
    fetch_start(version, &local->read);
    wait_for_callback(local);
    return local->result == FETCH_DONE ? local->text : local->result == FETCH_UNAVAILABLE ? "unavailable" : "failed";
}

static void write_text(const char *path, const char *text, time_t modified_s)
{
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
    assert_int_equal(futimens(fd, (struct timespec[]){{modified_s, 0}, {modified_s, 0}}), 0);
    close(fd);
}

static int open_local(void **state)
{
    struct error error;
    struct local *local = *state = NEW(struct local);
    *local =
        (struct local){"/tmp/worldcache-fetch-XXXXXX", .listener.changed = ignore_change, .check.done = note_check};
    close(mkstemp(local->path));
    write_text(local->path, "old", 1);
    local->loop = loop_new(&error);
    local->fetcher = fetcher_new(local->loop, &(struct fetcher_options){0}, &error);
    local->origin = origin_open(local->fetcher, &(struct origin_options){.location = local->path}, &local->listener);
    return 0;
}

static int close_local(void **state)
{
    struct local *local = *state;
    origin_close(local->origin, &local->listener);
    fetcher_free(local->fetcher);
    loop_free(local->loop);
    unlink(local->path);
    free(local);
    return 0;
}

TEST(a_file_that_is_deleted_and_made_anew_still_serves_its_old_version)
{
    struct local *local = *state;
    struct version *old = version_hold(check(local).version);
    unlink(local->path);
    assert_int_equal(check(local).state, ORIGIN_OFFLINE);
    assert_string_equal(read_text(local, old), "old");
    write_text(local->path, "new", 1);
    assert_string_equal(read_text(local, check(local).version), "new");
    assert_string_equal(read_text(local, old), "old");
    version_release(old);
}

TEST(a_file_that_is_written_over_does_not_serve_new_bytes_as_old)
{
    struct local *local = *state;
    struct version *old = version_hold(check(local).version);
    assert_ptr_equal(check(local).version, old);
    write_text(local->path, "new", 2);
    assert_string_equal(read_text(local, old), "unavailable");
    assert_string_equal(read_text(local, check(local).version), "new");
    version_release(old);
}

TEST(a_pipe_is_refused_and_not_waited_on)
{
    struct local *local = *state;
    unlink(local->path);
    assert_int_equal(mkfifo(local->path, 0600), 0);
    assert_contains(check(local).error, "not a file");
}

#define WITH_A_FILE(test) cmocka_unit_test_setup_teardown(test, open_local, close_local)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_queue_always_gives_its_lowest_key),
        cmocka_unit_test(spans_of_every_length_are_found_where_they_lie),
        cmocka_unit_test(headers_are_read_however_they_are_spelled),
        cmocka_unit_test(a_content_range_that_cannot_be_is_no_range),
        cmocka_unit_test(an_etag_that_cannot_be_sent_back_still_tells_versions_apart),
        cmocka_unit_test(a_strong_etag_outranks_the_date_and_may_come_back_weakened),
        cmocka_unit_test(parts_are_read_wherever_the_body_is_split),
        cmocka_unit_test(a_body_that_ends_early_is_bad_and_one_that_is_cut_gives_what_had_arrived),
        cmocka_unit_test(a_new_password_or_signature_names_the_same_file_and_another_query_does_not),
        cmocka_unit_test(secrets_follow_a_redirect_only_within_their_server_or_up_to_its_https),
        cmocka_unit_test(the_window_fills_slow_and_fast_links_and_does_not_flood_them),
        WITH_A_FILE(a_file_that_is_deleted_and_made_anew_still_serves_its_old_version),
        WITH_A_FILE(a_file_that_is_written_over_does_not_serve_new_bytes_as_old),
        WITH_A_FILE(a_pipe_is_refused_and_not_waited_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
