"""Why a view is late, and what a renderer's needs take from the link."""
import contextlib
import statistics
import time

from harness import Folder, Scenario, drft, main, run, wait_until
from harness.client import (COLLISION, COMPLETE, DISK, FINEST, IMAGES_BY_SCREEN, LINK, MEMORY, NO_CAUSE, PLAYABLE,
                            SETTLED, TIMED_OUT, WORKERS, Refused)
from harness.link import Link

AT = (0, 2, 0)


def when(view, cause):
    """What is left until the view is playable, once that is the cause."""
    return wait_until(lambda: (delay := view.progress().until_playable).cause == cause and delay, "the cause")


def follow(view):
    """Its progress at each change until it has settled, and then."""
    seen = []
    while not (now := view.progress()).state & SETTLED:
        seen += [now] * (now not in seen[-1:])
        time.sleep(0.01)
    return seen, now


def late_view(daemon):
    late, = daemon.world("town")["late_views"]
    return late


class Causes(Scenario):
    def test_a_disk_whether_it_has_a_local_file_or_the_cache(self):
        daemon = self.serve(drft.town(8, copies=100))
        daemon.ctl("wait", "town", "--at", "0,2,0", "--radius", 1000)
        daemon.stop()
        size = self.path.stat().st_size
        for url, rate in (self.origin.url(self.path.name), size / 4), (self.path, 2 * size):
            daemon = self.daemon({"town": url}, executable="tests/scenario/tools/slow_disk",
                                 env={"DISK_BYTES_PER_S": rate})
            view = self.client(daemon).view("town", detail=FINEST)
            view.move(AT, 1000)
            delays = [then.until_settled for then in follow(view)[0] if then.until_settled.memory_bytes]
            self.assertEqual(statistics.mode(delay.cause for delay in delays), DISK)
            self.assertEqual({delay.link_bytes for delay in delays}, {0})
            self.assertAlmostEqual(max(delay.disk_bytes for delay in delays) / size, 0.8, delta=0.3)
            daemon.stop()

    def test_a_link_that_all_but_stands_still_in_status_and_when_wait_times_out(self):
        daemon = self.serve(drft.town(4), network={"bandwidth": "2kB"})
        view = self.client(daemon).view("town")
        view.move(AT, 1000)
        when(view, LINK)
        late, process = late_view(daemon), view.client.process.pid
        self.assertEqual((late["process"], late["at"]), (process, list(AT)))
        self.assertEqual([late[key]["waits_for"] for key in ("until_playable", "until_settled")], ["link"] * 2)
        self.assertIn(f"view of process {process} at 0,2,0\n    not playable: waiting for the link",
                      daemon.ctl("status").stdout)
        wait_until(lambda: "waiting for the link" in daemon.ctl(
            "--timeout", 0.1, "wait", "town", "--at", "0,2,0", "--radius", 1000, code=3).stderr, "wait to say why")

    def test_an_origin_that_is_down(self):
        daemon = self.serve(drft.town(8))
        view = self.client(daemon).view("town")
        view.settle((-350, 2, -350), 10)
        self.origin.stop()
        view.move((350, 2, 350), 10)
        wait_until(lambda: when(view, LINK).time_s is None and late_view(daemon)["error"], "no time to be given")
        self.assertGreater(when(view, LINK).link_bytes, 0)

    def test_the_workers(self):
        daemon = self.daemon({"town": {"terrain": {"seed": 1}}}, workers=1)
        view = self.client(daemon).view("town", wants=COLLISION)
        view.move(AT, 3000)
        delay = when(view, WORKERS)
        self.assertEqual((delay.link_bytes, delay.disk_bytes), (0, 0))
        self.assertGreater(delay.memory_bytes, 1 << 20)
        self.assertGreater(delay.time_s, 0)

    def test_memory(self):
        daemon = self.daemon({"town": {"terrain": {"flat": 0}}}, cache={"memory": "32MiB"})
        hoarder = self.client(daemon).view("town", wants=COLLISION)
        hoarder.settle(AT, 550)
        view = self.client(daemon).view("town", wants=COLLISION)
        view.settle((1e5, 2, 0), 550)
        delay = when(view, MEMORY)
        self.assertEqual(delay.time_s, None)
        self.assertGreater(delay.memory_bytes, 1 << 20)
        with self.assertRaisesRegex(Refused, "waiting for memory") as caught:
            view.wait(PLAYABLE, timeout=0)
        self.assertEqual(caught.exception.result, TIMED_OUT)
        hoarder.close()
        view.wait(PLAYABLE)
        self.assertEqual(view.progress().until_playable.cause, NO_CAUSE)


class PackedTown(Scenario):
    """It has textures, and a hierarchy."""
    STREET = (20, 3, 20)

    @classmethod
    def setUpClass(cls):
        kept = contextlib.ExitStack()
        cls.addClassCleanup(kept.close)
        made = kept.enter_context(Folder())
        cls.file = made / "town.drftz"
        run("worldcache-bake", "town", "--side", 1, "-o", made / "town.glb")
        run("worldcache-bake", "import", made / "town.glb", "--region-size", 30, "-o", cls.file)

    def setUp(self):
        super().setUp()
        self.origin = self.nginx(self.file.parent)
        self.url = self.origin.url(self.file.name)

    def enter_street(self, daemon):
        view = self.client(daemon).view("town", flags=IMAGES_BY_SCREEN)
        view.move(self.STREET, 2000)
        return view

    def test_the_bytes_that_are_left_of_a_link_are_those_that_then_come(self):
        bytes_per_s = 2e6
        link = self.enter(Link(self.origin.port, bits_per_s=8 * bytes_per_s, round_trip_s=0.005))
        daemon = self.daemon({"town": link.url(self.url)})
        seen, end = follow(self.enter_street(daemon))
        self.assertEqual((end.until_playable.cause, end.until_settled.cause), (NO_CAUSE, NO_CAUSE))
        # Meshes name their images, so those count once it is playable.
        left = [(then.until_settled, end.fetched_bytes - then.fetched_bytes) for then in seen if then.state & PLAYABLE]
        left = [(delay, came) for delay, came in left if came > end.fetched_bytes / 3]
        self.assertEqual(statistics.mode(delay.cause for delay, _ in left), LINK)
        self.assertAlmostEqual(statistics.median(delay.link_bytes / came for delay, came in left), 1.1, delta=0.3)
        # A busy machine can only make the link slower.
        self.assertGreater(statistics.median(delay.time_s * bytes_per_s / came for delay, came in left if delay.time_s),
                           0.7)

    def test_a_spawn_point_keeps_on_disk_what_its_need_takes_and_not_all_that_is_finest(self):
        kept = []
        for need, state in ("playable", PLAYABLE), ("settled", COMPLETE):
            point = {"name": "gate", "at": self.STREET, "radius": 2000, "need": need, "hold": "disk"}
            daemon = self.daemon({"town": {"url": self.url, "spawn_points": [point]}}, name=need,
                                 cache={"dir": self.folder / need})
            wait_until(lambda: daemon.world("town")["spawn_points"]["gate"]["ready"], "the spawn point")
            kept.append(daemon.loads_at_rest()[1])
            self.origin.stop()
            self.enter_street(daemon).wait(state)
            self.origin.start()
        cold = self.daemon({"town": self.url})
        self.enter_street(cold).wait(SETTLED)
        settled = cold.loads_at_rest()[1]
        self.assertLess(kept[0], settled / 4)
        self.assertLess(kept[1], 2 * settled)


if __name__ == "__main__":
    main()
