"""Which requests the fetcher makes, and in what order."""
import random
import time

from harness import main, wait_until
from harness.link import Link
from harness.reading import DATA, ONE_RANGE, PROBE_BYTES, Reading, asked, scattered

BULK = 16


def logged(origin, byte_count):
    """nginx's requests after the probe. It logs each a moment after sending it."""
    def complete():
        requests = origin.requests()[1:]
        return sum(end - start for start, end in asked(requests)) >= byte_count and requests
    return wait_until(complete, "nginx's log")


class Planning(Reading):
    def test_ranges_go_up_to_200_a_request_ascending_and_apart(self):
        origin = self.served()
        reader = self.reader(origin.url("file"))
        ranges = scattered(902, length=20, step=1000)
        self.assert_reads(reader, ranges[:2])
        self.assert_reads(reader, random.Random(2).sample(ranges[2:], 900))
        requests = logged(origin, 902 * 20)
        self.assertEqual(sorted(len(request.ranges) for request in requests), [2, 100, 200, 200, 200, 200])
        for request in requests:
            self.assert_apart(request.ranges)
        self.assertEqual(asked(requests), ranges)

    def test_neighbours_are_merged_in_whatever_order_they_are_wanted(self):
        origin = self.scripted()
        ranges = [(start, start + 98) for start in range(50_000, 60_000, 100)]
        self.assert_reads(self.reader(origin.url()), random.Random(3).sample(ranges, len(ranges)))
        self.assertEqual(asked(origin.requests[1:]), [(50_000, 59_998)])

    def test_no_byte_is_asked_for_twice(self):
        for options in {}, {"http2": True}, {"directives": "max_ranges 1;"}:
            with self.subTest(**options):
                origin = self.served(**options)
                reader = self.reader(origin.url("file"), **({"ca_file": origin.certificate} if origin.http2 else {}))
                chance = random.Random(4)
                for _ in range(4):
                    starts = chance.sample(range(len(DATA) - 9000), 60)
                    self.assert_reads(reader, [(start, start + chance.randrange(1, 9000)) for start in starts])
                self.assert_reads(reader, [(0, len(DATA))])
                logged(origin, len(DATA) - PROBE_BYTES)
                self.assert_apart(asked(request for request in origin.requests() if request.status == 206))

    def test_bytes_on_their_way_are_waited_for(self):
        origin = self.scripted(lambda request, reply: setattr(reply, "wait_after", 0 if request.number == 2 else None))
        reader = self.reader(origin.url())
        reader.start([(100_000, 110_000)])
        wait_until(lambda: len(origin.requests) == 2)
        reader.start([(105_000, 115_000)])
        wait_until(lambda: len(origin.requests) == 3)
        origin.release()
        self.assertEqual(dict([reader.result(), reader.result()]),
                         {100_000: DATA[100_000:110_000], 105_000: DATA[105_000:115_000]})
        self.assertEqual(asked(origin.requests[1:]), [(100_000, 110_000), (110_000, 115_000)])

    def test_requests_go_in_order_of_urgency(self):
        origin = self.scripted()
        reader = self.reader(origin.url(), connections=1)
        tiers = [3, BULK, 0, 6, 1]
        reader.process.tell(" ".join(f"read {tier} {(tier + 1) * 50_000} 100" for tier in tiers))
        self.assertEqual([reader.result()[0] // 50_000 - 1 for _ in tiers], sorted(tiers))

    def test_urgent_work_passes_bulk_that_fills_the_link(self):
        def hold_bulk(request, reply):
            if request.number > 1 and request.ranges != ONE_RANGE:
                reply.wait_after = 0
        origin = self.scripted(hold_bulk)
        reader = self.reader(origin.url(), stall_ms=1_000_000)
        reader.start([(200_000, len(DATA))], tier=BULK)
        wait_until(lambda: len(origin.requests) > 1)
        self.assert_reads(reader, ONE_RANGE)
        self.assertLess(sum(end - start for start, end in asked(origin.requests)), 400_000)

    def test_what_is_cancelled_is_not_asked_for(self):
        origin = self.scripted(lambda request, reply: setattr(reply, "wait_after", 0 if request.number > 1 else None))
        reader = self.reader(origin.url(), stall_ms=1_000_000)
        reader.start([(200_000, len(DATA))])
        wait_until(lambda: len(origin.requests) > 1)
        reader.process.tell("cancel")
        reader.status()
        origin.release()
        self.assert_reads(reader, ONE_RANGE, tier=BULK)
        self.assertLess(max(end for _, end in asked(origin.requests)), 600_000)

    def test_http_1_uses_16_connections_and_reuses_them(self):
        origin = self.served(directives="max_ranges 1;")
        link = self.enter(Link(origin.port, bits_per_s=1e9, round_trip_s=0.02))
        self.assert_reads(self.reader(link.url(origin.url("file"))), scattered(100))
        requests = [request for request in logged(origin, 100 * 300) if request.status == 206]
        # The one whose whole-file reply was dropped is not among these, and may have been replaced.
        self.assertIn(len({request.connection for request in requests}), (15, 16))

    def test_http_2_uses_one_connection(self):
        origin = self.served(http2=True)
        self.assert_reads(self.reader(origin.url("file"), ca_file=origin.certificate), scattered(900, 20, 1000))
        requests = logged(origin, 900 * 20)
        self.assertEqual({(request.protocol, request.connection) for request in requests},
                         {("HTTP/2.0", origin.requests()[0].connection)})

    def test_http_2_does_not_wait_behind_a_whole_file_that_it_has_declined(self):
        origin = self.served(http2=True, directives="max_ranges 1;")
        link = self.enter(Link(origin.port, bits_per_s=4e6, round_trip_s=0.002))
        self.assert_reads(self.reader(link.url(origin.url("file")), ca_file=origin.certificate), scattered(20))
        self.assertEqual(len({request.connection for request in origin.requests()}), 2)

    def test_a_dead_http_2_connection_is_replaced(self):
        origin = self.served(http2=True, directives="max_ranges 1;")
        link = self.enter(Link(origin.port, bits_per_s=1e9, round_trip_s=0))
        reader = self.reader(link.url(origin.url("file")), ca_file=origin.certificate, stall_ms=500)
        link.strand_connections()
        while isinstance(reader.read(scattered(30))[0], str):  # a busy machine stalls the new one too
            reader.reaches("ready")
        self.assert_reads(reader, scattered(30))

    def test_the_bandwidth_cap_holds_with_ranges_and_without(self):
        for options in {}, {"directives": "max_ranges 0;"}, {"directives": "max_ranges 0;", "http2": True}:
            with self.subTest(**options):
                origin = self.served(**options)
                started = time.monotonic()
                reader = self.reader(origin.url("file"), bandwidth=2_000_000,
                                     **({"ca_file": origin.certificate} if origin.http2 else {}))
                self.assert_reads(reader, [(0, len(DATA))])
                # A tenth of a second's worth may come at once, and as much again be asked for ahead.
                self.assertGreater(time.monotonic() - started, len(DATA) / 2_000_000 - 0.2)


if __name__ == "__main__":
    main()
