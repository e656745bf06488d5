"""The daemon dies and comes back under its clients."""
import json
import pathlib
import re
import shutil

from harness import Scenario, drft, main, wait_until
from harness.client import ANSWERED, COMPLETE, FAILED, LISTS, NO_DAEMON, PLAYABLE, RESET, STALE, Refused


def arenas(pid):
    """The resident size, in kB, of each arena that a process has mapped."""
    smaps = pathlib.Path(f"/proc/{pid}/smaps").read_text()
    return [int(size) for size in re.findall(r" r--s .*memfd:.*\n(?:.*\n)*?Rss: +(\d+)", smaps)]


class Restarts(Scenario):
    def test_frames_keep_coming_and_follow_the_view_again(self):
        daemon = self.serve(drft.town(8))
        view = self.client(daemon).view("town")
        before = view.settle((-300, 2, 0), 150, depth=LISTS)
        held = view.take()
        checksum = held.checksum()

        daemon.kill()
        with self.assertRaises(Refused) as refusal:
            view.call("pump")
        self.assertEqual(refusal.exception.result, NO_DAEMON)
        view.move((-200, 2, 0), 150)
        stale = view.look()
        self.assertEqual((stale.flags & STALE, stale.levels()), (STALE, before.levels()))

        daemon.start()
        frame = wait_until(lambda: not (frame := view.look(LISTS)).flags & STALE and frame, "the new daemon's frame")
        self.assertTrue(frame.flags & RESET)
        self.assertLessEqual(drft.within(drft.regions(self.path), (-200, 2, 0), 150), frame.levels().keys())
        self.assertEqual((held.checksum(), view.call("reconnects")), (checksum, 1))
        after = view.settle((-300, 2, 0), 150, depth=LISTS)
        self.assertLessEqual({draw.id for draw in before.draws[:4]}, {draw.id for draw in after.draws})

    def test_a_view_follows_its_player_to_cached_ground_while_the_origin_is_down(self):
        daemon = self.serve(drft.town(8, copies=25, vertices=1000))
        view = self.client(daemon).view("town")
        cached = view.settle((250, 2, 250), 10).levels()
        view.settle((-350, 2, -350), 10)
        daemon.stop()
        self.origin.stop()
        daemon.start()

        view.move((250, 2, 250), 400)
        view.wait(ANSWERED)
        frame = wait_until(lambda: cached.keys() <= (frame := view.look()).levels().keys() and frame,
                           "the cached ground")
        self.assertEqual((frame.flags & STALE, frame.moves_behind, frame.state & PLAYABLE), (0, 0, 0))
        self.assertGreater(frame.holes + frame.missing_collision, 0)

    def test_a_stale_frame_is_kept_until_its_player_leaves_it(self):
        daemon = self.serve(drft.town(8))
        view = self.client(daemon).view("town")
        before = view.settle((-350, 2, -350), 100)
        daemon.stop()
        self.path.unlink()
        shutil.rmtree(self.folder / "cache")
        view.move((-340, 2, -350), 100)
        daemon.start()
        view.wait(FAILED)
        self.assertEqual(view.look().levels(), before.levels())

        view.move((350, 2, 350), 100)
        wait_until(lambda: view.call("pump") or view.progress().state & ANSWERED, "a frame from the new daemon")
        frame = view.look()
        self.assertEqual((frame.flags & STALE, frame.moves_behind, frame.levels()), (0, 0, {}))
        self.assertGreater(frame.missing_collision, 0)

    def test_the_old_arena_is_unmapped_with_its_last_frame(self):
        def arena_count():
            view.call("pump")
            return len(arenas(view.client.process.pid))

        daemon = self.serve(drft.town(1))
        view = self.client(daemon).view("town")
        view.settle((0, 2, 0), 10)
        held = view.take()
        daemon.stop()
        daemon.start()
        view.wait(COMPLETE)
        view.look()
        self.assertEqual(arena_count(), 2)
        held.release()
        self.assertEqual(arena_count(), 1)

    def test_a_walk_outlives_sigkill(self):
        daemon = self.serve(drft.town(8))
        walk = self.enter(daemon.spawn("worldcachectl", "--json", "walk", "town", "--from", "-350,2,0", "--to",
                                       "-290,2,0", "--speed", 30))
        # Its first frame is the first thing that it reads from the arena.
        wait_until(lambda: any(arenas(walk.process.pid)), "the walk to begin")
        walk.pause()
        daemon.kill()
        daemon.start()
        walk.resume()
        summary = json.loads(walk.line())
        walk.finish()
        self.assertEqual((summary["frames"], summary["reconnects"], summary["frames_with_holes"]), (121, 1, 0))
        self.assertGreater(summary["frames_stale"], 0)

    def test_a_stale_socket_is_replaced_and_a_live_one_is_not(self):
        daemon = self.serve(drft.town(1))
        daemon.kill()
        self.assertTrue(daemon.socket.is_socket())
        daemon.start()
        view = self.client(daemon).view("town")
        second = daemon.run("worldcached", "--config", daemon.config_path, code=1)
        self.assertIn(str(daemon.socket), second.stderr)
        self.assertEqual(view.settle((0, 2, 0), 10).levels(), {1: 0})
        self.assertEqual(daemon.status()["views"], 1)


if __name__ == "__main__":
    main()
