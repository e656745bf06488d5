"""The daemon against real servers, and against one that misbehaves."""
import os
import random
import re
import subprocess
import sys

from harness import client, drft, main, sanitized, wait_until
from harness.programs import tied_to_this_process
from harness.quarry import REGION_BYTES, Quarrying, at, middle
from harness.scripted import Scripted


class Servers(Quarrying):
    def python_server(self):
        """The URL of the test's folder on Python's http.server, and the file that it logs to."""
        log = self.folder / "python.log"
        command = [sys.executable, "-u", "-m", "http.server", "--bind", "127.0.0.1", "--directory", self.folder, "0"]
        server = self.enter(subprocess.Popen(tied_to_this_process(command), stdout=subprocess.PIPE,
                                             stderr=self.enter(log.open("w")), encoding="utf-8"))
        self._started.callback(server.kill)
        return re.search(r"http://[\d.:]+/", server.stdout.readline())[0], log

    def test_nginx_sends_only_what_is_needed(self):
        quarry = self.quarry()
        for name, options in ("1", {}), ("2", {"http2": True}), ("single", {"directives": "max_ranges 1;"}):
            with self.subTest(name):
                origin = self.nginx(**options)
                daemon = self.daemon({"quarry": {"url": origin.url("quarry.drft"), "ca_file": origin.certificate}},
                                     name=name, cache={"dir": self.folder / name})
                self.assert_serves(daemon, quarry, [7, 2])
                self.assertLess(daemon.world("quarry")["bytes_fetched"], 3 * REGION_BYTES)
                self.assertEqual({request.protocol for request in origin.requests()},
                                 {"HTTP/2.0" if origin.http2 else "HTTP/1.1"})

    def test_pythons_server_sends_the_file_once(self):
        quarry = self.quarry()
        url, log = self.python_server()
        self.assert_serves(self.daemon({"quarry": url + "quarry.drft"}), quarry, [7, 0, 4])
        self.assertEqual(log.read_text().count("GET"), 1)

    def test_a_file_without_ranges_takes_flat_memory(self):
        quarry = self.quarry()
        data = bytearray(quarry.file.bytes())
        gap = 200 << 20
        # A hole after the table moves every chunk 200 MiB on.
        table_end = 32 + 16 * len(quarry.file.chunks)
        for place in 16, *range(36, table_end, 16):
            data[place:place + 4] = drft.u32(int.from_bytes(data[place:place + 4], "little") + gap)
        with quarry.path.open("wb") as file:
            file.write(data[:table_end])
            file.seek(gap, os.SEEK_CUR)
            file.write(data[table_end:])
        daemon = self.daemon({"quarry": self.python_server()[0] + "quarry.drft"})
        self.assert_serves(daemon, quarry, [7])
        if not sanitized():
            with open(f"/proc/{daemon.process.pid}/status") as status:
                self.assertLess(int(re.search(r"VmHWM:\s*(\d+)", status.read())[1]) << 10, gap / 2)

    def test_without_ranges_regions_are_drawn_as_they_arrive(self):
        quarry = self.quarry()

        def hold_the_second_half(_, reply):
            origin.whole(reply)
            reply.wait_after = len(origin.data) // 2
        origin = self.enter(Scripted(quarry.file.bytes(), hold_the_second_half))
        daemon = self.daemon({"quarry": origin.url()}, network={"stall_timeout": "10m"})
        view = self.client(daemon).view("quarry", detail=client.FINEST)
        view.move(middle(1), 10)
        view.wait(client.ANSWERED)
        wait_until(lambda: view.look().levels() == {1: 0}, "a region from the first half")
        origin.release()
        self.assert_serves(daemon, quarry, [1, 7])
        self.assertEqual(len(origin.requests), 1)

    def test_a_world_joins_files_from_different_servers_each_at_its_place(self):
        drft.town(side=1).write(self.folder / "town.drft")
        secure = self.nginx(http2=True)
        places = [(0, 0, 0), (4000, 30, -2500), (-1e6, -5, 0)]
        files = [{"url": secure.url("town.drft"), "ca_file": secure.certificate},
                 {"url": self.python_server()[0] + "town.drft"}, {"url": "town.drft"}]
        daemon = self.daemon({"all": {"files": [{**file, "at": place} for file, place in zip(files, places)]}})
        rays = "".join(f"{x} 100 {z} 0 -1 0 200\n" for x, _, z in [*places, (2000, 0, 0)])
        hits = daemon.ask_list("raycast", "all", stdin=rays)
        self.assertEqual([hit["hit"] and round(hit["distance"], 2) for hit in hits], [100, 70, 105, False])
        view = self.client(daemon).view("all")
        for source, place in enumerate(places):
            frame = view.settle(place, 100, depth=client.LISTS)
            self.assertEqual([cell.source for cell in frame.cells], [source])
            self.assertEqual({tuple(draw.origin) for draw in frame.draws}, {place})


class Errors(Quarrying):
    def test_the_world_is_right_although_every_other_reply_is_wrong(self):
        quarry = self.quarry()
        chance = random.Random(5)

        def misbehave(request, reply):
            fault = chance.randrange(5) if request.number % 2 == 0 else None
            if fault == 0:
                reply.cut_after = len(reply.body) // 2
            elif fault == 1:
                reply.become(503)
            elif fault == 2:
                reply.body, reply.framing = reply.body[70:], "chunked"
            elif fault is not None:
                reply.poison()
                reply.headers.update({"Content-Encoding": "gzip"} if fault == 3 else {"ETag": '"other"'})
        origin = self.enter(Scripted(quarry.file.bytes(), misbehave))
        self.assert_serves(self.daemon({"quarry": origin.url()}), quarry)

    def test_a_stall_ends_after_the_configured_time(self):
        quarry = self.quarry(2)
        origin = self.enter(Scripted(quarry.file.bytes(),
                                     lambda request, reply: request.number == 2 and setattr(reply, "wait_after", 10)))
        daemon = self.daemon({"quarry": origin.url()}, network={"stall_timeout": "1s"}, log_level="debug")
        self.assert_serves(daemon, quarry)
        self.assertIn("sent nothing for 1 s", daemon.log())

    def test_404_and_a_bad_certificate_fail_their_own_worlds_with_a_cause(self):
        quarry = self.quarry(2)
        plain, secure = self.nginx(), self.nginx(http2=True)
        daemon = self.daemon({"late": plain.url("late.drft"), "untrusted": secure.url("quarry.drft"),
                              "quarry": plain.url("quarry.drft")})
        self.assertRegex(daemon.world("late", "failed")["error"], "late.drft.*404")
        self.assertIn("certificate", daemon.world("untrusted", "failed")["error"])
        self.assertIn("404", daemon.ctl("wait", "late", *at(0), code=1).stderr)
        self.assert_serves(daemon, quarry)
        self.quarry(2, name="late.drft")
        daemon.ctl("refresh", "late")
        self.assert_serves(daemon, quarry, world="late")

    def test_a_teleport_is_not_held_up_by_the_place_that_it_left(self):
        quarry = self.quarry()
        stuck = drft.regions(quarry.path)[3].offset + REGION_BYTES // 2

        def hold_one_mesh(request, reply):
            if any(start <= stuck < end for start, end in request.ranges):
                reply.wait_after = 0
        origin = self.enter(Scripted(quarry.file.bytes(), hold_one_mesh))
        daemon = self.daemon({"quarry": origin.url()}, network={"stall_timeout": "10m"})
        view = self.client(daemon).view("quarry", detail=client.FINEST)
        view.move(middle(3), 10)
        wait_until(lambda: any(start <= stuck < end for request in origin.requests for start, end in request.ranges))
        self.assertEqual(view.settle(middle(7), 10).levels(), {7: 0})


class Routes(Quarrying):
    def test_secrets_reach_their_server_and_nothing_else(self):
        quarry = self.quarry(4)
        store = self.enter(Scripted(quarry.file.bytes()))
        front = self.enter(Scripted(b"", lambda _, reply: reply.become(307, Location=store.url("f?s=SIGNED"))))
        url = front.url("quarry.drft?key=SECRET1").replace("://", "://ann:SECRET2@")
        daemon = self.daemon({"quarry": {"url": url, "headers": {"X-Key": "SECRET3"}}}, log_level="debug")
        self.assert_serves(daemon, quarry, [0, 1])
        store.script = lambda _, reply: reply.become(403)
        shown = daemon.ctl("refresh", code=1).stderr
        self.assertIn("403", daemon.world("quarry", "offline")["error"])
        for command in "status", "cache", "metrics":
            shown += daemon.ctl(command).stdout
        shown += str([daemon.status(), self.client(daemon).call("catalog")])
        daemon.stop()

        self.assertEqual(front.requests[0].headers["X-Key"], "SECRET3")
        self.assertTrue(self.packs())
        cache = "".join(f"{path} {path.read_bytes()}" for path in (self.folder / "cache" / "v1").iterdir())
        self.assertIsNone(re.search("SECRET|SIGNED", shown + daemon.log() + cache))
        for request in store.requests:
            self.assertNotRegex(f"{request.target} {request.headers}", "SECRET|Authorization")

    def test_a_proxy_comes_from_the_config_or_the_environment(self):
        quarry = self.quarry(2)
        origin = self.nginx()
        configured, inherited = (self.enter(Scripted(quarry.file.bytes())) for _ in range(2))
        worlds = {name: {"url": origin.url("quarry.drft") + "?" + name, "proxy": proxy}
                  for name, proxy in (("configured", configured.url("")), ("inherited", None), ("direct", "none"))}
        daemon = self.daemon(worlds, env={"http_proxy": inherited.url("")})
        for name in worlds:
            self.assert_serves(daemon, quarry, world=name)
        for name, proxy in ("configured", configured), ("inherited", inherited):
            self.assertEqual({request.target for request in proxy.requests}, {worlds[name]["url"]})

    def test_the_bandwidth_cap_is_configurable(self):
        quarry = self.quarry()
        origin = self.enter(Scripted(quarry.file.bytes()))
        self.daemon({"quarry": origin.url()}, network={"bandwidth": "8 Mbit/s"}).ctl("prefetch", "quarry")
        self.assertGreater(origin.requests[-1].time - origin.requests[0].time, len(origin.data) / 1e6 - 0.3)


if __name__ == "__main__":
    main()
