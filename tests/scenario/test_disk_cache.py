"""The disk cache under the real daemon: warm and offline starts, its limit, and what can go wrong with it."""
import os
import pty
import re
import shutil
import subprocess
import sys

from harness import client, main, program, wait_until
from harness.quarry import REGION_BYTES, Quarrying, at, middle

SMALL = "300KiB"  # about a third of a quarry of 32 regions

# Has the kernel refuse io_uring_setup, as a container's filter does, and then runs its arguments.
WITHOUT_URING = """
import ctypes, errno, os, struct, sys
LOAD_NUMBER, JUMP_IF_EQUAL, RETURN, IO_URING_SETUP, ERRNO, ALLOW = 0x20, 0x15, 0x06, 425, 0x50000, 0x7FFF0000
steps = ctypes.create_string_buffer(struct.pack(4 * "HBBI", LOAD_NUMBER, 0, 0, 0, JUMP_IF_EQUAL, 0, 1, IO_URING_SETUP,
                                                RETURN, 0, 0, ERRNO | errno.EPERM, RETURN, 0, 0, ALLOW))
prctl, SET_NO_NEW_PRIVS, SET_SECCOMP, FILTER = ctypes.CDLL(None).prctl, 38, 22, 2
assert prctl(SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
assert prctl(SET_SECCOMP, FILTER, struct.pack("HP", 4, ctypes.addressof(steps))) == 0
os.execvp(sys.argv[1], sys.argv[1:])
"""


class Cached(Quarrying):
    def start(self, regions=8, world=(), **options):
        self.world = self.quarry(regions)
        self.origin = self.nginx()
        self.worlds = {"quarry": {"url": self.origin.url("quarry.drft"), **dict(world)}}
        return self.daemon(self.worlds, **options)

    def restart_offline(self, daemon):
        daemon.stop()
        self.origin.stop()
        daemon.start()
        daemon.world("quarry", "offline")

    def fetched(self, daemon):
        return daemon.world("quarry")["bytes_fetched"]

    def folder_bytes(self):
        return sum(path.stat().st_size for path in (self.folder / "cache" / "v1").iterdir())

    def assert_lacks(self, daemon, region):
        daemon.ctl("wait", "quarry", *at(region), "--timeout", 0.2, code=3)


class Starts(Cached):
    def test_a_warm_start_transfers_only_what_it_compares_with_io_uring_or_without(self):
        daemon = self.start(wrapper=[sys.executable, "-c", WITHOUT_URING])
        self.assert_serves(daemon, self.world, range(4))
        descriptors = f"/proc/{daemon.process.pid}/fd/"
        self.assertNotIn("io_uring", str([os.path.realpath(descriptors + fd) for fd in os.listdir(descriptors)]))
        for wrapper, new_regions in (daemon.wrapper, []), ((), range(4, 8)), ((), []):
            daemon.stop()
            before = len(self.origin.requests())
            daemon.wrapper = wrapper
            daemon.start()
            self.assert_serves(daemon, self.world, range(4))
            self.assertEqual([(request.status, request.bytes) for request in self.origin.requests()[before:]],
                             [(206, 16384)])
            self.assert_serves(daemon, self.world, new_regions)
        self.assert_serves(daemon, self.world)
        self.assertEqual(self.fetched(daemon), 0)
        self.assertLess(self.folder_bytes(), self.world.path.stat().st_size / 2)

    def test_offline_what_was_fetched_serves_and_the_rest_follows_the_server_back(self):
        daemon = self.start()
        self.assert_serves(daemon, self.world, [1, 5])
        self.restart_offline(daemon)
        self.assertIn("cannot connect", daemon.world("quarry")["error"])
        self.assert_serves(daemon, self.world, [1, 5])
        self.assert_lacks(daemon, 3)
        self.origin.start()
        self.assert_serves(daemon, self.world, [3])
        self.assertEqual(daemon.world("quarry")["state"], "ready")

    def test_a_server_that_goes_away_in_mid_play_leaves_the_world_offline(self):
        daemon = self.start()
        daemon.ctl("prefetch", "quarry", *at(5))
        self.origin.stop()
        self.client(daemon).view("quarry").move(middle(2), 10)
        daemon.world("quarry", "offline")
        self.assert_serves(daemon, self.world, [5])


class Limit(Cached):
    def test_the_least_recently_used_is_evicted(self):
        daemon = self.start(32, cache={"disk": SMALL})
        self.assert_serves(daemon, self.world)
        daemon.stop()
        self.assertTrue(200 << 10 < self.folder_bytes() <= 300 << 10, self.folder_bytes())
        daemon.start()
        self.assert_serves(daemon, self.world, [31, 30])
        self.assertLess(self.fetched(daemon), REGION_BYTES / 2)
        self.assert_serves(daemon, self.world, [5])
        self.assertGreater(self.fetched(daemon), REGION_BYTES / 2)

    def test_what_spawn_points_need_is_never_evicted(self):
        for hold, directives in ("memory", ""), ("disk", ""), ("disk", "max_ranges 0;"):
            with self.subTest(hold=hold, directives=directives):
                quarry, self.origin = self.quarry(32), self.nginx(directives=directives)
                spawn = {"name": "gate", "at": middle(2), "radius": 10, "hold": hold}
                daemon = self.daemon({"quarry": {"url": self.origin.url("quarry.drft"), "spawn_points": [spawn]}},
                                     cache={"disk": SMALL})
                wait_until(lambda: daemon.world("quarry")["spawn_points"]["gate"]["on_disk"], "the spawn point")
                self.assert_serves(daemon, quarry, range(12, 32))
                self.restart_offline(daemon)
                self.assert_serves(daemon, quarry, [2])
                daemon.stop()
                self.assertLessEqual(self.folder_bytes(), 300 << 10)

    def test_a_world_that_is_kept_whole_outlasts_another_and_says_when_it_is_ready(self):
        kept, other = self.quarry(4), self.quarry(32, name="other.drft")
        self.origin = self.nginx()
        daemon = self.daemon({"quarry": {"url": self.origin.url("quarry.drft"), "keep": "all"},
                              "twin": self.origin.url("quarry.drft"),
                              "other": self.origin.url("other.drft")}, cache={"disk": SMALL})
        wait_until(lambda: daemon.world("quarry")["offline_ready"], "the world to be on disk")
        daemon.ctl("reload")
        self.assert_serves(daemon, other, range(20), world="other")
        self.assertFalse(daemon.world("other")["offline_ready"])
        self.restart_offline(daemon)
        self.assert_serves(daemon, kept)
        self.assertTrue(daemon.world("quarry")["offline_ready"])

    def test_a_world_too_large_to_keep_still_plays_and_says_why_it_is_not_ready(self):
        daemon = self.start(32, {"keep": "all"}, cache={"disk": SMALL})
        wait_until(lambda: "raise cache.disk" in daemon.log(), "the warning")
        self.assert_serves(daemon, self.world, [31])
        self.assertFalse(daemon.world("quarry")["offline_ready"])
        self.assertIn("cache.disk", daemon.ctl("prefetch", "quarry", code=1).stderr)
        daemon.stop()
        self.assertLessEqual(self.folder_bytes(), 300 << 10)

    def test_a_spawn_point_held_on_disk_takes_no_memory(self):
        daemon = self.start(world={"spawn_points": [{"name": "gate", "at": middle(4), "radius": 60, "hold": "disk"}]})
        wait_until(lambda: daemon.world("quarry")["spawn_points"]["gate"]["ready"], "the spawn point")
        self.assertEqual(daemon.status()["memory"]["used"], 0)
        self.restart_offline(daemon)
        self.assert_serves(daemon, self.world, [3, 4, 5])
        self.assert_lacks(daemon, 7)


class Commands(Cached):
    def test_prefetch_fills_a_radius_and_then_all(self):
        daemon = self.start()
        daemon.ctl("prefetch", "quarry", *at(6))
        self.assertTrue(REGION_BYTES <= self.fetched(daemon) < 2 * REGION_BYTES)
        self.assertFalse(daemon.world("quarry")["offline_ready"])
        size = self.world.path.stat().st_size
        report = daemon.ask("prefetch", "quarry")
        self.assertEqual((report["bytes_done"], report["bytes_total"], self.fetched(daemon)), 3 * (size,))
        self.assertTrue(daemon.world("quarry")["offline_ready"])
        self.assertEqual(daemon.status()["memory"]["used"], 0)
        daemon.kill()
        self.restart_offline(daemon)
        self.assert_serves(daemon, self.world)

    def test_prefetch_shows_a_bar_on_a_terminal(self):
        daemon = self.start(network={"bandwidth": "100kB/s"})
        terminal, other_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, other_end)
        prefetch = self.enter(subprocess.Popen([program("worldcachectl"), "prefetch", "quarry"], env=daemon.env,
                                               stdout=other_end, stderr=other_end))
        self._started.callback(prefetch.kill)
        shown = b""
        while not (bar := re.search(rb"\] +\d+%.* of 6\d\d.\d KiB", shown)) and not shown.endswith(b"\n"):
            shown += os.read(terminal, 4096)
        self.assertTrue(bar, shown)

    def test_prefetch_repairs_damage(self):
        daemon = self.start()
        daemon.ctl("prefetch", "quarry")
        for pack in self.packs():
            pack.write_bytes(pack.read_bytes()[:-1] + b"?")
        daemon.ctl("prefetch", "quarry")
        self.restart_offline(daemon)
        self.assert_serves(daemon, self.world)

    def test_cache_shows_and_clears_one_world_or_all(self):
        self.quarry(2), self.quarry(8, name="other.drft")
        origin = self.nginx()
        daemon = self.daemon({name: origin.url(f"{name}.drft") for name in ("quarry", "other")})
        for name in "quarry", "other":
            daemon.ctl("prefetch", name)
        cache = daemon.ask("cache")
        self.assertTrue(self.folder_bytes() <= cache["used"] < 1.5 * self.folder_bytes())
        self.assertEqual(cache["used"], cache["worlds"]["quarry"]["bytes"] + cache["worlds"]["other"]["bytes"])
        self.assertEqual(daemon.ask("cache", "clear", "other")["used"], cache["worlds"]["quarry"]["bytes"])
        self.assertEqual(daemon.ask("cache", "clear")["used"], 0)
        self.assertEqual(self.folder_bytes(), 0)
        daemon.ctl("wait", "other", *at(7))


class Trouble(Cached):
    def test_damaged_truncated_and_deleted_entries_are_fetched_again(self):
        def flip(path):
            data = bytearray(path.read_bytes())
            data[len(data) // 2] ^= 1
            path.write_bytes(data)

        daemon = self.start()
        daemon.ctl("prefetch", "quarry")
        for damage in flip, lambda path: os.truncate(path, path.stat().st_size // 2), os.unlink:
            for is_running in False, True:
                with self.subTest(damage=damage, is_running=is_running):
                    daemon.stop()
                    if is_running:
                        daemon.start()
                        daemon.world("quarry", "ready")
                    for path in (self.folder / "cache" / "v1").glob("*.*"):
                        damage(path)
                    if not is_running:
                        daemon.start()
                    self.assert_serves(daemon, self.world)
                    self.assertGreater(self.fetched(daemon), 0)

    def test_what_is_kept_is_fetched_again_once_damage_is_found(self):
        daemon = self.start(world={"keep": "all"})
        wait_until(lambda: daemon.world("quarry")["offline_ready"], "the world to be on disk")
        for pack in self.packs():
            pack.unlink()
        self.assert_serves(daemon, self.world, [4])
        wait_until(lambda: daemon.world("quarry")["offline_ready"], "the world to be on disk again")
        self.assertGreater(self.fetched(daemon), self.world.path.stat().st_size + 2 * REGION_BYTES)

    def test_the_folder_may_be_deleted_under_the_daemon(self):
        daemon = self.start()
        daemon.ctl("prefetch", "quarry", *at(1))
        shutil.rmtree(self.folder / "cache")
        self.assert_serves(daemon, self.world)
        daemon.ctl("prefetch", "quarry")
        self.restart_offline(daemon)
        self.assert_serves(daemon, self.world)

    def test_sigkill_in_mid_write_costs_only_speed(self):
        daemon = self.start(32, {"keep": "all"}, cache={"disk": "2MiB"}, network={"bandwidth": "5MB/s"})
        for count in 3, 10, 20:
            wait_until(lambda: len(self.packs()) >= count, "writes")
            daemon.kill()
            # A kill seldom lands inside the write itself, so leave what one would.
            os.truncate(self.packs()[-1], count * 100)
            daemon.start()
        self.assert_serves(daemon, self.world)

    def test_a_full_disk_costs_only_speed(self):
        (self.folder / "cache").mkdir()
        wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                   'mount -t tmpfs -o size=64k tmpfs "$0" && exec "$@"', self.folder / "cache"]
        if subprocess.run([*wrapper, "true"], capture_output=True).returncode != 0:
            self.skipTest("this system does not let us mount a small disk")
        daemon = self.start(wrapper=wrapper)
        self.assertIn("No space left", daemon.ctl("prefetch", "quarry", code=1).stderr)
        self.assert_serves(daemon, self.world)
        self.assertIn("No space left", daemon.log())

    def test_a_read_only_folder_serves_what_it_has(self):
        daemon = self.start()
        self.assert_serves(daemon, self.world, [1])
        daemon.stop()
        folder = self.folder / "cache" / "v1"
        for path in folder, *folder.iterdir():
            path.chmod(0o500)
        self._started.callback(folder.chmod, 0o700)
        # Root writes where it likes, unless it gives that up.
        daemon.wrapper = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
        daemon.start()
        self.assert_serves(daemon, self.world, [1])
        self.assertEqual(self.fetched(daemon), 0)
        self.assert_serves(daemon, self.world)
        self.assertIn("Permission denied", daemon.log())

    def test_two_daemons_share_a_folder_and_the_second_takes_over(self):
        first = self.start(16)
        first.ctl("prefetch", "quarry", *at(0))
        second = self.daemon(self.worlds, name="second")
        for view in [self.client(daemon).view("quarry", detail=client.FINEST) for daemon in (first, second)]:
            view.move(middle(4), 400)
        for daemon in first, second:
            self.assert_serves(daemon, self.world, range(8))
        self.assertIn("another daemon", second.ctl("cache", "clear", code=1).stderr)
        first.stop()
        second.ctl("prefetch", "quarry")
        self.restart_offline(second)
        self.assert_serves(second, self.world)

    def test_another_format_and_strangers_files_are_left_alone(self):
        strangers = [self.folder / "cache" / "v2" / "entry", self.folder / "cache" / "v1" / "notes.txt"]
        for path in strangers:
            path.parent.mkdir(parents=True)
            path.write_text("mine")
        daemon = self.start()
        daemon.ctl("prefetch", "quarry")
        daemon.ctl("cache", "clear")
        self.assertEqual([path.read_text() for path in strangers], ["mine", "mine"])


if __name__ == "__main__":
    main()
