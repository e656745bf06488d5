"""Errors of the moment heal by themselves in the fetcher and the disk cache, and one URL's do not hold up another."""
import socket
import time

from harness import drft, main, wait_until
from harness.quarry import Quarrying
from harness.reading import DATA, ONE_RANGE, PROBE_BYTES, Reading, scattered
from harness.scripted import Scripted

FOR_EVER = 1 << 40


class Disks(Reading):
    def test_a_local_read_error_is_retried_and_then_handed_on_as_transient(self):
        (self.folder / "file").write_bytes(DATA)
        reader = self.reader(self.folder / "file", without_uring=1)
        reader.fail("read", 2)
        self.assert_reads(reader, ONE_RANGE)
        reader.fail("read", FOR_EVER)
        self.assertRegex(reader.read(scattered(1))[0], "^transient: .*Input/output error")
        reader.fail("read", 0)
        self.assert_reads(reader, scattered(1))

    def cached_and_offline(self):
        origin = self.scripted()
        with self.visit(origin.url()) as reader:
            reader.reaches("ready")
            self.assert_reads(reader, ONE_RANGE)
        origin.script = lambda _, reply: reply.become(503)
        return origin.url()

    def test_an_error_in_reading_the_cache_loses_nothing_offline(self):
        url = self.cached_and_offline()
        for kind, count in ("read", 1), ("zstd", 1), ("read", FOR_EVER):
            with self.subTest(kind=kind, count=count), self.visit(url, without_uring=1) as reader:
                reader.reaches("offline")
                self.assert_reads(reader, [(0, 1)])
                reader.fail(kind, count)
                if count == FOR_EVER:
                    self.assertRegex(reader.read(ONE_RANGE)[0], "^transient: .*disk cache.*Input/output error")
                    reader.fail(kind, 0)
                    wait_until(lambda: reader.stored()[0] > PROBE_BYTES)
                self.assert_reads(reader, ONE_RANGE)
                self.assertEqual(reader.stored()[1], 0)

    def test_an_error_in_reading_the_label_at_the_start_loses_nothing_offline(self):
        with self.visit(self.cached_and_offline(), without_uring=1, failing_reads=2) as reader:
            reader.reaches("offline")
            self.assert_reads(reader, ONE_RANGE)

    def test_what_a_full_disk_refused_is_written_once_there_is_room_and_not_fetched_again(self):
        origin = self.scripted()
        with self.visit(origin.url(), without_uring=1) as reader:
            reader.reaches("ready")
            reader.fail("write", FOR_EVER)
            self.assertRegex(reader.read(ONE_RANGE, command="store")[0], "^transient: .*No space left")
            reader.fail("write", 0)
            wait_until(lambda: reader.stored()[0] == PROBE_BYTES + 10_000)
        self.assertEqual(len(origin.requests), 2)
        origin.script = lambda _, reply: reply.become(503)
        with self.visit(origin.url()) as reader:
            reader.reaches("offline")
            self.assert_reads(reader, ONE_RANGE)


class Losses(Quarrying):
    def test_the_table_is_stored_again_after_damage_or_clearing_took_it(self):
        quarry, origin = self.quarry(4), self.nginx()
        for loss in "damage", "clearing":
            with self.subTest(loss):
                daemon = self.daemon({"quarry": origin.url("quarry.drft")})
                daemon.ctl("cache", "clear")
                if loss == "damage":
                    daemon.ctl("prefetch", "quarry")
                    daemon.stop()
                    for pack in self.packs():
                        pack.write_bytes(pack.read_bytes()[:-100] + b"?" * 100)
                    daemon.start()
                else:
                    daemon.world("quarry", "ready")
                    daemon.ctl("cache", "clear")
                self.assert_serves(daemon, quarry)
                daemon.loads_at_rest()
                daemon.stop()
                origin.stop()
                daemon.start()
                self.assert_serves(daemon, quarry)
                daemon.stop()
                origin.start()

    def test_a_table_that_is_cleared_while_its_file_still_opens_is_stored_again(self):
        quarry = self.quarry(4)

        def hold_the_heads(request, reply):
            if request.ranges and request.ranges[0][0] > 0:
                reply.wait_after = 0
        origin = self.enter(Scripted(quarry.path.read_bytes(), hold_the_heads))
        daemon = self.daemon({"quarry": origin.url()})
        wait_until(lambda: len(origin.requests) > 1, "the request for the regions' heads")
        daemon.ctl("cache", "clear")
        origin.release()
        self.assert_serves(daemon, quarry)
        wait_until(lambda: any(request.ranges[0][0] == 0 for request in origin.requests[1:]), "the table again")


class Connections(Reading):
    def test_a_dead_first_address_gives_way_to_the_second_once_and_for_all(self):
        origin = self.scripted(lambda _, reply: setattr(reply, "framing", "close"))
        port = int(origin.url("").split(":")[2][:-1])
        # With its backlog full, the kernel drops whatever else tries to connect.
        dead = self.enter(socket.create_server(("127.0.0.2", port), backlog=0))
        self.enter(socket.create_connection(dead.getsockname()))
        reader = self.reader(f"http://two-addresses.test:{port}/file", stall_ms=1500)
        for wanted in scattered(20):
            self.assert_reads(reader, [wanted])
        waits = [after.time - before.time for before, after in zip(origin.requests, origin.requests[1:])]
        self.assertLess(min(waits), 0.7, "every connection waited for the dead address")


class Neighbours(Quarrying):
    def test_silent_urls_do_not_hold_up_a_healthy_world_on_their_host(self):
        quarry = self.quarry(2)
        for answered in 0, 1:
            def script(request, reply):
                earlier = sum(other.target == request.target for other in origin.requests) - 1
                reply.is_silent = "silent" in request.target and earlier >= answered
            with self.subTest(answered=answered), Scripted(quarry.file.bytes(), script) as origin:
                worlds = {f"a{number}": origin.url(f"silent{number}") for number in range(20)}
                daemon = self.daemon({**worlds, "quarry": origin.url()}, network={"stall_timeout": "10m"})
                self.assert_serves(daemon, quarry)
                daemon.stop()

    def test_more_slow_worlds_than_connections_all_open_and_few_requests_are_wasted(self):
        drft.town(1).write(self.folder / "town.drft")

        def script(request, reply):
            time.sleep(0.1)
        with Scripted((self.folder / "town.drft").read_bytes(), script) as origin:
            worlds = {f"a{number}": origin.url(f"slow{number}") for number in range(12)}
            daemon = self.daemon(worlds, network={"connections": 4})
            for name in worlds:
                daemon.world(name, "ready")
            self.assertLess(daemon.status()["fetch"]["requests"], 4 * len(worlds))

    def test_1024_small_files_open_with_one_request_each_and_let_a_neighbour_go_first(self):
        drft.town(1).write(self.folder / "town.drft")
        self.quarry(2)
        origin = self.nginx()
        files = [{"url": f"{origin.url('town.drft')}?{number}", "at": [1000 * number, 0, 0]} for number in range(1024)]
        daemon = self.daemon({"many": {"files": files}, "quarry": origin.url("quarry.drft")}, cache={"disk": 0})
        for name in "many", "quarry":
            daemon.world(name, "ready")
        paths = [request.path for request in origin.requests() if request.bytes]
        self.assertIn(paths.count("/town.drft"), range(1024, 1040))  # on a slow machine, a few may be asked again
        self.assertLess(paths.index("/quarry.drft"), 512)


if __name__ == "__main__":
    main()
