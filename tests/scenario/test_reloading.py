"""Changing the config under clients that carry on."""
import json
import signal

from harness import Scenario, drft, main, wait_until
from harness.client import COMPLETE, FAILED, NEW, NOT_FOUND, Refused


class Reloading(Scenario):
    def setUp(self):
        super().setUp()
        self.server = self.serve(drft.town())
        self.game = self.client(self.server)
        self.view = self.game.view("town")
        self.first = self.view.settle((0, 2, 0), 2000)
        self.config = json.loads(self.server.config_path.read_text())
        self.town = self.config["worlds"]["town"]

    def save(self):
        self.server.config_path.write_text(json.dumps(self.config))

    def reload(self):
        self.save()
        self.server.ctl("reload")

    def test_what_has_not_changed_is_not_built_again(self):
        loads = self.server.loads_at_rest()
        self.town["spawn_points"] = [{"name": "square", "at": [0, 2, 0], "radius": 20}]
        self.save()
        self.server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: self.server.world("town")["spawn_points"].get("square", {}).get("ready"), "the spawn point")
        self.assertEqual(self.server.loads_at_rest()[0], loads[0])
        self.assertEqual((self.view.look().flags & NEW, self.game.call("reconnects")), (0, 0))
        del self.town["spawn_points"]
        self.reload()
        self.assertEqual(self.server.world("town")["spawn_points"], {})

    def test_a_file_that_is_added_joins_the_frames(self):
        url = self.town.pop("url")
        self.town["files"] = [{"url": url}, {"url": url, "at": [1000, 0, 0]}]
        self.reload()
        wait_until(lambda: len(self.view.look().cells) == 18, "both files")
        self.assertEqual(self.view.look().revision, self.first.revision)

    def test_a_file_that_moves_comes_in_one_frame(self):
        self.town["files"] = [{"url": self.town.pop("url"), "at": [0, 0, 700]}]
        self.reload()

        def moved():
            frame = self.view.look()
            self.assertEqual((frame.holes, len(frame.cells)), (0, 9))
            return frame.revision > self.first.revision
        wait_until(moved, "the new revision")

    def test_a_world_that_is_removed_leaves_its_last_frame_and_can_come_back(self):
        held = self.view.take()
        checksum = held.checksum()
        self.config["worlds"] = {"village": self.town}
        self.reload()
        wait_until(lambda: self.view.progress().state & FAILED, "the view to fail")
        with self.assertRaisesRegex(Refused, "no longer in the daemon's config") as refusal:
            self.view.wait(COMPLETE)
        self.assertEqual((refusal.exception.result, len(self.view.look().cells)), (NOT_FOUND, 9))
        self.config["worlds"]["town"] = self.town
        self.reload()
        wait_until(lambda: self.view.progress().state & COMPLETE, "the view to be served again")
        self.assertEqual(held.checksum(), checksum)

    def test_a_view_that_was_opened_too_early_is_served_once_its_world_is_added(self):
        early = self.game.view("village")
        early.move((0, 2, 0), 2000)
        with self.assertRaisesRegex(Refused, "there is no world"):
            early.wait(COMPLETE)
        self.config["worlds"]["village"] = self.town
        self.reload()
        wait_until(lambda: early.progress().state & COMPLETE, "the view to be served")
        self.assertEqual(len(early.look().cells), 9)

    def test_a_key_that_takes_a_restart_is_refused_by_name(self):
        self.config["workers"] += 1
        self.save()
        self.assertIn("changing workers takes a restart", self.server.ctl("reload", code=1).stderr)


class Memory(Scenario):
    def test_a_smaller_budget_takes_hold_at_once(self):
        daemon = self.serve(drft.town(5, copies=200, vertices=200), cache={"memory": "256MiB"})
        daemon.ctl("wait", "town", "--at", "0,2,0", "--radius", 1000)
        self.assertGreater(daemon.status()["memory"]["resident"], 32 << 20)
        daemon.config_path.write_text(daemon.config_path.read_text().replace("256MiB", "16MiB"))
        daemon.ctl("reload")
        wait_until(lambda: daemon.status()["memory"]["resident"] <= 16 << 20, "memory to go back")

    def test_what_nobody_needs_goes_back_to_the_system_after_the_idle_spell(self):
        daemon = self.serve(drft.town(5, copies=50, vertices=200), cache={"idle": "300ms"},
                            world={"spawn_points": [{"name": "square", "at": [0, 2, 0], "radius": 20}]})
        daemon.ctl("wait", "town", "--spawn", "square")
        needed = daemon.status()["memory"]["held"]
        daemon.ctl("wait", "town", "--at", "0,2,0", "--radius", 1000)
        wait_until(lambda: daemon.status()["memory"]["resident"] <= needed, "memory to go back")
        self.assertTrue(daemon.world("town")["spawn_points"]["square"]["ready"])


if __name__ == "__main__":
    main()
