/* The pure parts of the fetcher, and local files. tests/scenario has it talk to servers. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "fetch/gauge.h"
#include "fetch/key.h"
#include "fetch/partial.h"
#include "fetch/queue.h"
#include "fetch/spans.h"
#include "fetch/vote.h"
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
    struct indexed_span all[100] = {0};
    struct spans spans = {0};
    for (uint64_t seed = 1; seed < 20000;) {
        struct indexed_span *span = &all[random_below(&seed, COUNT_OF(all))];
        if (span->range.end)
            spans_remove(&spans, span);
        span->range.start = random_below(&seed, 4 * MIB);
        uint64_t longest = (uint64_t)1 << random_below(&seed, 62);
        span->range.end = span->range.start + 1 + random_below(&seed, longest);
        spans_add(&spans, span);

        struct byte_range range = {.start = random_below(&seed, 5 * MIB)};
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

static struct http_reply reply_of(const char *lines)
{
    struct http_reply reply;
    reply_init(&reply);
    for (size_t length; *lines; lines += length + (lines[length] != '\0')) {
        length = strcspn(lines, "\n");
        reply_take_line(&reply, lines, length);
    }
    return reply;
}

TEST(headers_are_read_however_they_are_spelled)
{
    struct http_reply reply = reply_of("HTTP/1.1 100 Continue\r\nETag: \"early\"\r\nHTTP/2 206 \r\n"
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

TEST(no_store_counts_only_as_a_directive_of_its_own)
{
    assert_true(reply_of("Cache-Control: max-age=0 , No-Store").forbids_storing);
    assert_true(reply_of("Cache-Control: no-store,private\nCache-Control: no-cache").forbids_storing);
    assert_false(reply_of("Cache-Control: no-cache, no-store-here, private=\"a, no-store, b\"").forbids_storing);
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
    struct http_reply a = reply_of("ETag: \"a\rX-Injected: 1\"");
    struct http_reply b = reply_of("ETag: \"b\rX-Injected: 1\"");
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
    static struct byte_range wanted[] = {{2, 6}, {20, 26}};
    static const struct byte_ranges asked = {wanted, 2, 2};
    struct partial partial = {.asked = &asked, .file_bytes = 26, .take = take_letters};
    struct http_reply reply = reply_of("Content-Type: multipart/byteranges; boundary=B");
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

static uint64_t key_in(const char *entry, const char *location, const char *header)
{
    struct url url;
    struct error error;
    assert_true(url_parse(&url, location, &error));
    struct origin_options options = {location, &header, header != NULL, .entry = entry};
    uint64_t key = key_of_origin(&url, &options).value;
    url_free(&url);
    return key;
}

#define AT "https://example.org/a"

struct requests {
    const char *first_url, *second_url, *first_header, *second_header;
};

TEST(a_renewed_secret_keeps_its_entrys_key_and_no_other_entry_has_that)
{
    static const struct requests renewals[] = {
        {"https://ann:old@example.org/a", "https://ann:new@example.org/a#top"},
        {"https://old-token@example.org/a", "https://new-token@example.org/a"},
        {AT "?id=1&X-Amz-Date=1&X-Amz-Signature=5", AT "?X-Amz-Security-Token=t&X-Amz-Signature=6&id=1"},
        {AT "?X-Goog-Expires=1&X-Goog-Signature=5", AT "?X-Goog-Expires=2&X-Goog-Signature=6"},
        {AT "?Expires=1&Signature=5&Key-Pair-Id=a", AT "?Policy=p&Signature=6&Key-Pair-Id=b"},
        {AT "?sv=2020&sp=r&se=1&a=1&b=2&sig=5", AT "?sig=6&b=2&a=1&spr=https&st=1&se=2&sr=b&sp=rl&sv=2024"},
        {AT "?access_token=old", AT "?access_token=new"},
        {AT, AT, "Authorization: Bearer old", "authorization: Bearer new"},
        {AT, AT, "Authorization: Basic YW5uOm9sZA==", "Authorization: Basic YW5uOm5ldw=="}, /* ann:old, ann:new */
        {AT, AT, "X-Api-Key: old", "X-Api-Key: new"},
        {AT, AT, "Cookie: map=1; session=old", "Cookie: session=new; map=1"},
    };
    for (const struct requests *pair = renewals; pair < renewals + COUNT_OF(renewals); pair++) {
        uint64_t key = key_in("w", pair->first_url, pair->first_header);
        assert_int_equal(key_in("w", pair->second_url, pair->second_header), key);
        assert_int_not_equal(key_in("v", pair->second_url, pair->second_header), key);
        assert_int_not_equal(key_in("w", AT, NULL), key);
    }
}

TEST(whatever_else_is_sent_makes_another_key_even_in_one_entry)
{
    static const struct requests others[] = {
        {"https://ann:pass@example.org/a", "https://bob:pass@example.org/a"},
        {AT "?st=a", AT "?st=b"},
        {AT "?se=a", AT "?se=b"},
        {AT "?sig=a", AT "?sig=b"},
        {AT "?policy=a", AT "?policy=b"},
        {AT "?expires=a", AT "?expires=b"},
        {AT "?token=t&st=a", AT "?token=t&st=b"},
        {AT "?versionId=1&X-Amz-Signature=5", AT "?versionId=2&X-Amz-Signature=5"},
        {AT "?snapshot=1&sv=1&sig=5", AT "?snapshot=2&sv=1&sig=5"},
        {AT, AT, "X-Tenant: ann", "X-Tenant: bob"},
        {AT, AT, "X-Tenant: ann", NULL},
        {AT, AT, "Authorization: Basic YW5uOm9sZA==", "Authorization: Basic Ym9iOm9sZA=="}, /* ann:old, bob:old */
        {AT, AT, "Cookie: map=1; session=s", "Cookie: map=2; session=s"},
    };
    for (const struct requests *pair = others; pair < others + COUNT_OF(others); pair++)
        assert_int_not_equal(key_in("w", pair->first_url, pair->first_header),
                             key_in("w", pair->second_url, pair->second_header));
}

TEST(a_plain_url_has_the_key_of_format_1_in_any_entry)
{
    uint64_t key = hash_bytes(0, AT, strlen(AT));
    assert_int_equal(key_in("w", AT, NULL), key);
    assert_int_equal(key_in("v", AT "?b=2&a=1", NULL), hash_bytes(hash_bytes(key, "b=2", 3), "a=1", 3));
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

/* ---- Votes ---- */

/* Probes that come 50 ms apart. */
struct probing {
    struct version_vote vote;
    struct stamp known;
    uint64_t now_ms;
    unsigned believed, reported;
};

static void probe(struct probing *poll, uint64_t etag, uint64_t size)
{
    struct stamp whole = {.size = size, .head = 1};
    snprintf(whole.etag, sizeof whole.etag, "\"%llu\"", (unsigned long long)etag);
    uint64_t now_ns = (poll->now_ms += 50) * NS_PER_MS;
    vote_watch(&poll->vote, &whole, now_ns);
    struct stamp seen = stamp_without(&whole, poll->vote.ignored);
    if (stamp_matches(&poll->known, &seen)) {
        vote_hit(&poll->vote, true, now_ns, now_ns);
        return;
    }
    enum vote_result result = vote_probe(&poll->vote, &poll->known, &seen, false, now_ns);
    poll->known = result == VOTE_BELIEVE ? seen : poll->known;
    poll->believed += result == VOTE_BELIEVE;
    poll->reported += result == VOTE_KEEPS_CHANGING;
}

TEST(mirrors_that_disagree_cost_few_swaps_and_a_real_change_still_gets_through)
{
    for (uint64_t mirrors = 2, seed = 1; mirrors <= 4; mirrors++) {
        struct probing poll = {.known = {10, "\"0\""}};
        for (int i = 0; i < 2000; i++)
            probe(&poll, random_below(&seed, mirrors), 10);
        assert_in_range(poll.believed, 0, 2);
        assert_int_equal(poll.vote.ignored, 0);
        for (int i = 0; i < 50; i++)
            probe(&poll, 99, 10);
        assert_string_equal(poll.known.etag, "\"99\"");
    }
}

TEST(an_etag_made_from_the_time_is_ignored_until_it_holds_still)
{
    const uint64_t periods_ms[] = {1, 1000};
    for (size_t i = 0; i < COUNT_OF(periods_ms); i++) {
        struct probing poll = {.known = {10, "\"0\""}};
        while (poll.now_ms < 60000)
            probe(&poll, poll.now_ms / periods_ms[i], 10);
        assert_in_range(poll.believed, 1, 5);
        assert_int_equal(poll.vote.ignored, STAMP_ETAG);
        while (poll.now_ms < 62000)
            probe(&poll, 7, 10);
        assert_string_equal(poll.known.etag, "\"7\"");
    }
}

TEST(a_file_that_never_stops_changing_is_reported_and_taken_once_it_does)
{
    const uint64_t periods_ms[] = {1, 1000};
    for (size_t i = 0; i < COUNT_OF(periods_ms); i++) {
        struct probing poll = {.known = {10, "\"0\""}};
        while (poll.now_ms < 60000)
            probe(&poll, poll.now_ms / periods_ms[i], 10 + poll.now_ms / periods_ms[i]);
        assert_true(poll.believed < 10 && poll.reported > 500);
        assert_int_equal(poll.vote.ignored, 0);
        while (poll.now_ms < 62000)
            probe(&poll, 7, 5);
        assert_int_equal(poll.known.size, 5);
    }
}

TEST(every_edit_is_believed_that_lasts_two_seconds_though_its_size_and_head_stay)
{
    struct probing poll = {.known = {10, "\"0\""}};
    while (poll.now_ms < 60000)
        probe(&poll, poll.now_ms / 2000, 10);
    assert_int_equal(poll.believed, 29);
    assert_int_equal(poll.vote.ignored, 0);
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

/* The kernel's clock ticks every few milliseconds. */
static void change_ctime(const char *path, mode_t mode)
{
    struct stat before, after;
    assert_int_equal(stat(path, &before), 0);
    do {
        assert_int_equal(chmod(path, mode), 0);
        assert_int_equal(stat(path, &after), 0);
    } while (after.st_ctim.tv_nsec == before.st_ctim.tv_nsec);
}

TEST(a_new_mode_or_link_is_no_new_version)
{
    struct local *local = *state;
    struct version *old = version_hold(check(local).version);
    assert_string_equal(read_text(local, old), "old");
    char *other_name = text_format("%s.link", local->path);
    for (int step = 0; step < 6; step++) {
        change_ctime(local->path, step < 2 ? 0600 : 0400);
        if (step >= 4)
            assert_int_equal(step == 4 ? link(local->path, other_name) : unlink(other_name), 0);
        if (step % 2)
            assert_string_equal(read_text(local, old), "old");
        assert_ptr_equal(check(local).version, old);
        assert_string_equal(read_text(local, old), "old");
    }
    free(other_name);
    version_release(old);
}

TEST(a_writer_that_puts_the_old_time_back_makes_a_new_version)
{
    struct local *local = *state;
    const char *const texts[] = {"old", "new", "end"};
    for (size_t i = 1; i < COUNT_OF(texts); i++) {
        struct version *old = version_hold(check(local).version);
        assert_string_equal(read_text(local, old), texts[i - 1]);
        write_text(local->path, texts[i], 1);
        change_ctime(local->path, i == 1 ? 0600 : 0640);
        if (i == 1)
            assert_ptr_not_equal(check(local).version, old);
        assert_string_equal(read_text(local, old), "unavailable");
        assert_contains(version_status(old).error, "written over");
        assert_string_equal(read_text(local, check(local).version), texts[i]);
        version_release(old);
    }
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
        cmocka_unit_test(no_store_counts_only_as_a_directive_of_its_own),
        cmocka_unit_test(a_content_range_that_cannot_be_is_no_range),
        cmocka_unit_test(an_etag_that_cannot_be_sent_back_still_tells_versions_apart),
        cmocka_unit_test(a_strong_etag_outranks_the_date_and_may_come_back_weakened),
        cmocka_unit_test(parts_are_read_wherever_the_body_is_split),
        cmocka_unit_test(a_body_that_ends_early_is_bad_and_one_that_is_cut_gives_what_had_arrived),
        cmocka_unit_test(a_renewed_secret_keeps_its_entrys_key_and_no_other_entry_has_that),
        cmocka_unit_test(whatever_else_is_sent_makes_another_key_even_in_one_entry),
        cmocka_unit_test(a_plain_url_has_the_key_of_format_1_in_any_entry),
        cmocka_unit_test(secrets_follow_a_redirect_only_within_their_server_or_up_to_its_https),
        cmocka_unit_test(mirrors_that_disagree_cost_few_swaps_and_a_real_change_still_gets_through),
        cmocka_unit_test(an_etag_made_from_the_time_is_ignored_until_it_holds_still),
        cmocka_unit_test(a_file_that_never_stops_changing_is_reported_and_taken_once_it_does),
        cmocka_unit_test(every_edit_is_believed_that_lasts_two_seconds_though_its_size_and_head_stay),
        cmocka_unit_test(the_window_fills_slow_and_fast_links_and_does_not_flood_them),
        WITH_A_FILE(a_file_that_is_deleted_and_made_anew_still_serves_its_old_version),
        WITH_A_FILE(a_file_that_is_written_over_does_not_serve_new_bytes_as_old),
        WITH_A_FILE(a_new_mode_or_link_is_no_new_version),
        WITH_A_FILE(a_writer_that_puts_the_old_time_back_makes_a_new_version),
        WITH_A_FILE(a_pipe_is_refused_and_not_waited_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
