"""A file changes under a running daemon."""
import os
import time

from harness import client, main, wait_until
from harness.quarry import Quarrying, at, middle


class Versions(Quarrying):
    def publish(self, seed):
        """Replaces the file with one of the same size, and a time that nginx can tell from the last."""
        quarry = self.quarry(4, seed, "next.drft")
        os.utime(quarry.path, (time.time() - 100 + seed,) * 2)
        quarry.path = quarry.path.replace(self.folder / "quarry.drft")
        return quarry

    def watch(self, daemon):
        view = self.client(daemon).view("quarry", detail=client.FINEST)
        view.settle((200, 2, 50), 300)
        return view

    def shown(self, view, *quarries):
        """Which of the quarries the view's newest frame shows. It must be all of one."""
        frame = view.look(client.CONTENTS)
        self.assertEqual((frame.holes, frame.missing_collision), (0, 0))
        meshes = sorted(draw.positions for draw in frame.draws)
        whole = [quarry for quarry in quarries if sorted(quarry.positions) == meshes]
        self.assertTrue(whole, "a frame mixes versions, or lacks part of one")
        return whole[0]

    def test_a_change_on_the_server_swaps_in_one_frame(self):
        old = self.publish(1)
        daemon = self.daemon({"quarry": {"url": self.nginx().url("quarry.drft"), "check_interval": "100ms"}},
                             network={"bandwidth": "1MB/s"})
        view = self.watch(daemon)
        held = view.take()
        checksum = held.checksum()
        new = self.publish(2)
        wait_until(lambda: self.shown(view, old, new) is new, "the swap")
        self.assertGreater(view.look().revision, held.revision)
        self.assertEqual(held.checksum(), checksum)

    def test_a_change_on_disk_swaps_in_one_frame(self):
        old = self.publish(1)
        view = self.watch(self.daemon({"quarry": {"url": old.path, "check_interval": "100ms"}}))
        new = self.publish(2)
        wait_until(lambda: self.shown(view, old, new) is new, "the swap")

    def test_a_reply_of_a_new_version_is_noticed_without_a_check(self):
        old = self.publish(1)
        daemon = self.daemon({"quarry": {"url": self.nginx().url("quarry.drft"), "check_interval": "never"}})
        self.assert_serves(daemon, old, [0])
        self.assert_serves(daemon, self.publish(2), [3, 0])

    def test_a_local_file_that_is_written_over_is_noticed_without_a_check(self):
        old = self.publish(1)
        daemon = self.daemon({"quarry": {"url": old.path, "check_interval": "never"}})
        self.assert_serves(daemon, old, [0])
        new = self.quarry(4, 2, "next.drft")
        with old.path.open("r+b") as file:
            file.write(new.path.read_bytes())
        self.assert_serves(daemon, new, [3, 0])

    def test_refresh_looks_at_once_and_says_what_it_found(self):
        old = self.publish(1)
        daemon = self.daemon({"quarry": {"url": self.nginx().url("quarry.drft"), "check_interval": "never"}})
        view = self.watch(daemon)
        self.assertFalse(daemon.ask("refresh")["worlds"]["quarry"]["changed"])
        new = self.publish(2)
        self.assertTrue(daemon.ask("refresh", "quarry")["worlds"]["quarry"]["changed"])
        wait_until(lambda: self.shown(view, old, new) is new, "the swap")

    def test_a_manual_update_waits_for_refresh(self):
        for name, url in ("remote", self.nginx().url("quarry.drft")), ("local", self.folder / "quarry.drft"):
            with self.subTest(name):
                old = self.publish(1)
                daemon = self.daemon({"quarry": {"url": url, "update": "manual", "check_interval": "50ms"}}, name=name)
                view = self.watch(daemon)
                new = self.publish(2)
                wait_until(lambda: daemon.world("quarry")["files"][0]["update_waiting"], "the change to be seen")
                self.assert_serves(daemon, old)
                daemon.ctl("refresh")
                wait_until(lambda: self.shown(view, old, new) is new, "the swap")

    def test_a_new_version_that_is_damaged_leaves_the_old_in_place(self):
        old = self.publish(1)
        daemon = self.daemon({"quarry": {"url": self.nginx().url("quarry.drft"), "check_interval": "50ms"}})
        view = self.watch(daemon)
        old.path.write_bytes(old.file.bytes()[:1000])
        wait_until(lambda: daemon.world("quarry")["error"], "the damage to be reported")
        self.assertIs(self.shown(view, old), old)
        new = self.publish(2)
        wait_until(lambda: self.shown(view, old, new) is new, "the swap")

    def test_a_change_while_the_daemon_was_down_is_found_at_start(self):
        self.publish(1)
        origin = self.nginx()
        daemon = self.daemon({"quarry": origin.url("quarry.drft")})
        daemon.ctl("prefetch", "quarry")
        daemon.stop()
        new = self.publish(2)
        daemon.start()
        self.assert_serves(daemon, new, [2])
        daemon.stop()
        origin.stop()
        daemon.start()
        self.assert_serves(daemon, new, [2])
        # The old version of this region is on disk, and must not stand in.
        daemon.ctl("wait", "quarry", *at(3), "--timeout", 0.3, code=3)

    def test_a_world_that_is_kept_whole_needs_no_room_for_two_versions(self):
        self.publish(1)
        daemon = self.daemon({"quarry": {"url": self.nginx().url("quarry.drft"), "keep": "all"}},
                             cache={"disk": "160KiB"})
        wait_until(lambda: daemon.world("quarry")["offline_ready"], "the old version to be on disk")
        held = self.watch(daemon).take()
        self.publish(2)
        daemon.ctl("refresh")
        wait_until(lambda: (world := daemon.world("quarry"))["revision"] > held.revision and world["offline_ready"],
                   "the new version to be on disk")

    def test_what_spawn_points_keep_on_disk_follows_the_new_version(self):
        self.publish(1)
        origin = self.nginx()
        spawn = {"name": "gate", "at": middle(2), "radius": 10, "hold": "disk"}
        daemon = self.daemon({"quarry": {"url": origin.url("quarry.drft"), "spawn_points": [spawn]}})

        def on_disk(after_revision):
            world = daemon.world("quarry")
            return world["spawn_points"]["gate"]["ready"] and world["revision"] > after_revision and world
        revision = wait_until(lambda: on_disk(-1))["revision"]
        new = self.publish(2)
        daemon.ctl("refresh")
        wait_until(lambda: on_disk(revision))
        daemon.stop()
        origin.stop()
        daemon.start()
        self.assert_serves(daemon, new, [2])


if __name__ == "__main__":
    main()
