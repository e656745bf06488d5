"""The fetcher against servers that answer ranges in their own way, wrongly, or not at all."""
import email.utils
import gzip
import time

from harness import main, wait_until
from harness.reading import DATA, ONE_RANGE, OTHER_DATA, PROBE_BYTES, Reading, asked, scattered


def many(request):
    return len(request.ranges) > 1


class SeveralRanges(Reading):
    def play(self, change, ranges=scattered(12)):
        """Gives the requests that it took to read `ranges` from an origin that changes its multi-range replies."""
        origin = self.scripted(lambda request, reply: many(request) and change(origin, request.ranges, reply))
        self.assert_reads(self.reader(origin.url()), ranges)
        return origin.requests[1:]

    def test_the_whole_file_is_dropped_at_its_headers_and_single_ranges_follow(self):
        def whole_file_that_never_comes(origin, _, reply):
            origin.whole(reply)
            reply.wait_after = 0
        requests = self.play(whole_file_that_never_comes, scattered(100))
        self.assertEqual(sum(map(many, requests)), 1)

    def test_reordered_parts_are_placed_by_content_range(self):
        self.assertEqual(len(self.play(lambda origin, ranges, reply: origin.multipart(reply, ranges[::-1]))), 1)

    def test_merged_parts_are_placed_by_content_range(self):
        def in_pairs(origin, ranges, reply):
            origin.multipart(reply, [(a[0], b[1]) for a, b in zip(ranges[::2], ranges[1::2])])
        self.assertEqual(len(self.play(in_pairs)), 1)
        self.assertEqual(len(self.play(lambda origin, r, reply: origin.single(reply, r[0][0], r[-1][1]))), 1)

    def test_a_merge_of_most_of_the_file_is_dropped(self):
        def merge_and_never_send(origin, ranges, reply):
            origin.single(reply, ranges[0][0], ranges[-1][1])
            reply.wait_after = 0
        self.assertEqual(sum(map(many, self.play(merge_and_never_send, scattered(10, step=100_000)))), 1)

    def test_only_missing_parts_are_asked_for_again(self):
        requests = self.play(lambda origin, ranges, reply: origin.multipart(reply, ranges[:8]))
        self.assertEqual([request.ranges for request in requests], [scattered(12), scattered(12)[8:]])

    def test_a_server_that_sends_only_the_first_gets_single_ranges(self):
        self.assertEqual(sum(map(many, self.play(lambda origin, ranges, reply: origin.single(reply, *ranges[0])))), 1)

    def test_a_server_that_refuses_them_gets_single_ranges(self):
        for status in 400, 403, 416, 500, 501:
            with self.subTest(status):
                self.assertLessEqual(sum(map(many, self.play(lambda _, __, reply: reply.become(status)))), 2)

    def test_a_short_part_is_never_used(self):
        for short_by in 1, 2, 100:
            with self.subTest(short_by):
                self.play(lambda origin, ranges, reply: origin.multipart(
                    reply, ranges, lambda start, end: DATA[start + short_by:end]))


class BadRanges(Reading):
    @staticmethod
    def spoilers():
        def compressed(_, reply):
            reply.poison()
            reply.headers["Content-Encoding"] = "gzip"

        def short(framing):
            def spoil(_, reply):
                reply.body, reply.framing = reply.body[1:], framing
            return spoil

        def long(_, reply):
            reply.body, reply.framing = b"x" + reply.body, "chunked"

        def content_range(text):
            def spoil(request, reply):
                (start, end), = request.ranges
                reply.poison()
                reply.headers["Content-Range"] = text.format(start, end - 1, len(DATA), start + 4, end + 3)
            return spoil

        def as_200(_, reply):
            reply.poison()
            reply.status = 200

        return {"compressed": compressed, "long": long, "as 200": as_200,
                **{f"short, by {framing}": short(framing) for framing in ("length", "chunked", "close")},
                **{text: content_range(text) for text in ("bytes {3}-{4}/{2}", "bytes {0}-{1}/{2}0", "bytes {0}-{1}/*",
                                                          "bytes {1}-{0}/{2}", "items {0}-{1}/{2}", "")}}

    def test_a_bad_206_is_never_used(self):
        origin = self.scripted()
        reader = self.reader(origin.url())
        for (name, spoil), wanted in zip(self.spoilers().items(), scattered(20)):
            with self.subTest(name):
                first = len(origin.requests) + 1
                origin.script = lambda request, reply: request.number == first and spoil(request, reply)
                self.assert_reads(reader, [wanted])
                self.assertEqual(asked(origin.requests).count(wanted), 2)

    def test_a_bad_first_reply_is_never_used(self):
        for name, spoil in self.spoilers().items():
            if name != "bytes {0}-{1}/{2}0":  # there is nothing yet to compare a total with
                with self.subTest(name):
                    origin = self.scripted(lambda request, reply: request.number == 1 and spoil(request, reply))
                    self.assert_reads(self.reader(origin.url()), [(0, 2 * PROBE_BYTES)])

    def test_a_server_that_always_compresses_is_named_as_the_cause(self):
        def compress(_, reply):
            reply.body, reply.headers["Content-Encoding"] = gzip.compress(reply.body), "gzip"
        origin = self.scripted(compress)
        self.assertIn("compress", self.reader(origin.url(), "failed").status().error)
        self.assertEqual(origin.requests[0].headers["Accept-Encoding"], "identity")

    def test_a_server_may_send_less_than_was_asked_if_it_says_so(self):
        def at_most_3000(request, reply):
            start, end = request.ranges[0]
            origin.single(reply, start, min(end, start + 3000))
        origin = self.scripted(at_most_3000)
        self.assert_reads(self.reader(origin.url()), [(0, 50_000)])

    def test_a_file_may_be_empty_or_tiny_and_cannot_be_read_past_its_end(self):
        for data in b"", b"D":
            reader = self.reader(self.scripted(data=data).url())
            self.assertEqual(reader.status().size, len(data))
            self.assert_reads(reader, [(0, len(data))], data)
            self.assertRegex(reader.read([(0, 2)])[0], "^failed: .*too few")


class BrokenTransfers(Reading):
    def test_a_cut_or_stalled_body_resumes_where_it_stopped(self):
        for fault, framing in ("cut_after", "length"), ("cut_after", "chunked"), ("wait_after", "length"):
            def script(request, reply):
                if request.ranges == ONE_RANGE:
                    setattr(reply, fault, 4000)
                    reply.framing = framing
            with self.subTest(fault=fault, framing=framing):
                origin = self.scripted(script)
                self.assert_reads(self.reader(origin.url(), stall_ms=700), ONE_RANGE)
                self.assertEqual(origin.requests[-1].ranges, [(104_000, 110_000)])

    def test_a_cut_multipart_reply_resumes_within_its_part(self):
        ranges = scattered(3, length=4000)

        def cut(request, reply):
            if request.number == 2:
                reply.cut_after = reply.body.index(DATA[slice(*ranges[1])]) + 1000
        origin = self.scripted(cut)
        self.assert_reads(self.reader(origin.url()), ranges)
        self.assertEqual(asked(origin.requests[2:]), [(ranges[1][0] + 1000, ranges[1][1]), ranges[2]])

    def test_a_link_that_cuts_every_reply_still_gets_there(self):
        origin = self.scripted(lambda _, reply: setattr(reply, "cut_after", 5000))
        self.assert_reads(self.reader(origin.url()), [(0, 100_000), *scattered(20)[10:]])


class NoRanges(Reading):
    def ignoring(self, also=lambda request, reply: None):
        def script(request, reply):
            origin.whole(reply)
            also(request, reply)
        origin = self.scripted(script)
        return origin

    def test_the_file_is_read_as_it_arrives_and_only_once(self):
        origin = self.ignoring(lambda _, reply: setattr(reply, "wait_after", 200_000))
        reader = self.reader(origin.url())
        self.assert_reads(reader, ONE_RANGE)
        origin.release()
        self.assert_reads(reader, [(len(DATA) - 10, len(DATA))])
        self.assert_reads(reader, [(0, len(DATA))])
        self.assertEqual(len(origin.requests), 1)

    def test_a_cut_file_is_fetched_again(self):
        origin = self.ignoring(lambda request, reply: request.number < 3 and setattr(reply, "cut_after", 50_000))
        self.assert_reads(self.reader(origin.url()), ONE_RANGE)

    def test_a_file_without_a_length_is_measured(self):
        for framing, validators in ("chunked", None), ("close", None), ("chunked", {}):
            with self.subTest(framing=framing, validators=validators):
                origin = self.ignoring(lambda _, reply: setattr(reply, "framing", framing))
                origin.put(DATA, validators)
                reader = self.reader(origin.url())
                self.assertEqual(reader.status().size, len(DATA))
                self.assert_reads(reader, ONE_RANGE)
                self.assertEqual(len(origin.requests), 1)

    def test_without_room_on_disk_it_is_read_again_as_needed(self):
        data = DATA * 24
        for cache_bytes in 0, 1 << 20:
            with self.subTest(cache_bytes):
                origin = self.ignoring()
                origin.put(data)
                reader = self.reader(origin.url(), cache_bytes=cache_bytes)
                for start in len(data) - 100, 100_000, 12 << 20:
                    self.assert_reads(reader, [(start, start + 100)], data)

    def test_a_cdn_that_ignores_only_the_first_range(self):
        def miss_once(request, reply):
            if request.number == 1:
                origin.whole(reply)
                reply.cut_after = 20_000
        origin = self.scripted(miss_once)
        self.assert_reads(self.reader(origin.url()), scattered(50))
        self.assertLessEqual(len(origin.requests), 3)

    def test_a_server_that_ignores_a_range_now_and_then_is_asked_again(self):
        def lapse(request, reply):
            if request.number in (2, 3):
                origin.whole(reply)
                reply.wait_after = 0
        origin = self.scripted(lapse)
        self.assert_reads(self.reader(origin.url(), stall_ms=1_000_000), ONE_RANGE)

    def test_a_server_that_stops_sending_ranges_is_read_whole(self):
        origin = self.scripted(lambda request, reply: request.number > 1 and origin.whole(reply))
        self.assert_reads(self.reader(origin.url()), scattered(50))


class BackingOff(Reading):
    def test_waits_grow_and_the_origin_recovers(self):
        for status in 429, 500, 503:
            with self.subTest(status):
                origin = self.scripted(lambda request, reply: 1 < request.number < 6 and reply.become(status))
                self.assert_reads(self.reader(origin.url(), retry_ms=10), ONE_RANGE)
                times = [request.time for request in origin.requests[1:]]
                for step, (before, after) in enumerate(zip(times, times[1:])):
                    self.assertGreaterEqual(after - before, 0.005 * 2 ** step)

    def test_retry_after_is_honoured_in_seconds_and_as_a_date(self):
        now = time.time()
        forms = [{"Retry_After": 1}, {"Retry_After": email.utils.formatdate(now - 5000 + 1, usegmt=True),
                                      "Date": email.utils.formatdate(now - 5000, usegmt=True)}]
        origins = [self.scripted(lambda request, reply, form=form: request.number == 1 and reply.become(429, **form))
                   for form in forms]
        for origin, reader in [(origin, self.reader(origin.url(), None)) for origin in origins]:
            reader.reaches("ready")
            self.assertGreaterEqual(origin.requests[1].time - origin.requests[0].time, 1)

    def test_a_check_does_not_break_a_long_retry_after(self):
        origin = self.scripted(lambda _, reply: reply.become(503, Retry_After=600))
        reader = self.reader(origin.url(), "failed")
        self.assertIn("HTTP 503", reader.check())
        self.assertEqual(len(origin.requests), 1)

    def test_a_missing_file_is_retried_slowly_and_found(self):
        origin = self.scripted(lambda _, reply: reply.become(404))
        reader = self.reader(origin.url(), "failed", retry_ms=4)
        self.assertEqual(reader.status().error,
                         f"{origin.url()}: the server answered HTTP 404 (not found); check the URL")
        origin.script = None
        reader.reaches("ready")
        self.assertGreaterEqual(origin.requests[1].time - origin.requests[0].time, 50 * 0.004)

    def test_an_origin_that_keeps_failing_goes_offline_and_comes_back(self):
        origin = self.scripted()
        reader = self.reader(origin.url())
        self.assert_reads(reader, ONE_RANGE)
        origin.script = lambda _, reply: reply.become(502)
        self.assertRegex(reader.read(scattered(1))[0], "^unavailable: .*HTTP 502")
        self.assertEqual(reader.status().state, "offline")
        self.assert_reads(reader, ONE_RANGE)
        origin.script = None
        reader.reaches("ready")
        self.assert_reads(reader, scattered(1))


class Versions(Reading):
    MONDAY, TUESDAY = "Mon, 01 Jan 2024 00:00:00 GMT", "Tue, 02 Jan 2024 00:00:00 GMT"

    def test_a_reply_of_another_version_is_never_used(self):
        changes = [({"ETag": '"a"'}, {"ETag": '"b"'}, OTHER_DATA),
                   ({"ETag": 'W/"a"'}, {"ETag": 'W/"b"'}, OTHER_DATA),
                   ({"ETag": 'W/"a"', "Last-Modified": self.MONDAY}, {"ETag": 'W/"a"', "Last-Modified": self.TUESDAY},
                    OTHER_DATA),
                   ({"Last-Modified": self.TUESDAY}, {"Last-Modified": self.MONDAY}, OTHER_DATA),
                   ({"ETag": '"a"'}, {}, OTHER_DATA),
                   ({"ETag": '"a"'}, {"ETag": '"a"'}, OTHER_DATA + b"more"),
                   ({}, {}, OTHER_DATA + b"more")]
        for before, after, data in changes:
            for ranges in ONE_RANGE, scattered(3):
                with self.subTest(before=before, after=after, ranges=ranges):
                    origin = self.scripted()
                    origin.put(DATA, before)
                    reader = self.reader(origin.url())
                    old = reader.status().identity
                    origin.put(data, after)
                    for result in reader.read(ranges):
                        self.assertRegex(result, "^unavailable")
                    wait_until(lambda: reader.status().identity != old)
                    self.assert_reads(reader, [(0, 100), *ranges], data)

    def test_only_a_strong_etag_goes_in_a_precondition(self):
        for etag, expected in ('"a"', '"a"'), ('W/"a"', None):
            origin = self.scripted()
            origin.put(DATA, {"ETag": etag})
            self.assert_reads(self.reader(origin.url()), ONE_RANGE)
            self.assertEqual(origin.requests[-1].headers["If-Match"], expected)
            self.assertIsNone(origin.requests[-1].headers["If-Range"])

    def test_a_server_that_fails_every_if_match_is_asked_without(self):
        origin = self.scripted(lambda request, reply: request.headers["If-Match"] and reply.become(412))
        self.assert_reads(self.reader(origin.url()), ONE_RANGE)

    def test_a_login_page_is_not_a_new_version(self):
        origin = self.scripted()
        reader = self.reader(origin.url())
        before = reader.status().identity
        origin.script = lambda _, reply: reply.become(200, Content_Type="text/html; charset=utf-8")
        self.assertIn("web page", reader.check())
        self.assertEqual(reader.status().identity, before)

    def test_a_dormant_origin_knows_its_cache_and_asks_nothing_until_it_is_woken(self):
        origin = self.scripted()
        with self.visit(origin.url()) as reader:
            self.assert_comes_to_read(reader, [(0, PROBE_BYTES)])
        origin.requests.clear()
        with self.visit(origin.url(), dormant=1) as reader:
            wait_until(lambda: reader.stored()[0] == PROBE_BYTES)
            self.assertEqual((reader.check(), reader.status().state, origin.requests), ("", "opening", []))
            reader.process.tell("wake")
            self.assert_comes_to_read(reader, ONE_RANGE)

    def test_a_check_is_a_get_that_brings_no_bytes(self):
        origin = self.served()
        self.assertEqual(self.reader(origin.url("file")).check(), "")
        wait_until(lambda: len(origin.requests()) == 2)
        self.assertEqual([(request.method, request.status, request.bytes) for request in origin.requests()],
                         [("GET", 206, PROBE_BYTES), ("GET", 304, 0)])


if __name__ == "__main__":
    main()
