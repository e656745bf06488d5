"""Worlds of several files: some unopened, some dead, some added later; and what a world keeps across a restart."""
import json
import signal

from harness import Daemon, Scenario, drft, main, run, wait_until
from harness.pages import examples
from harness.scripted import Scripted

BOX = [-50, -1, -50, 50, 10, 50]  # of drft.town(side=1)


def fall_silent(_, reply):
    reply.wait_after = 0


class Worlds(Scenario):
    def setUp(self):
        super().setUp()
        self.block = drft.town(side=1)
        self.west = str(self.block.write(self.folder / "west.drft"))
        self.east = self.block.write(self.folder / "east.drft")

    def ground(self, daemon, x, timeout=100):
        """How far below 5 m the floor is there; None for no floor; "missing" where it does not load."""
        ray = daemon.ctl("--json", "--timeout", timeout, "raycast", "w", stdin=f"{x} 5 0 0 -1 0 20\n", code=None)
        return "missing" if ray.returncode else json.loads(ray.stdout).get("distance")

    def file_states(self, daemon):
        return [file["state"] for file in daemon.status()["worlds"]["w"]["files"]]

    def restart(self, daemon):
        daemon.stop()
        daemon.start()

    def reload(self, daemon, **world):
        config = json.loads(daemon.config_path.read_text())
        config["worlds"]["w"] = world
        daemon.config_path.write_text(json.dumps(config))
        reloads = daemon.log().count("reloaded")
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: daemon.log().count("reloaded") > reloads, "the reload")

    def test_of_a_thousand_files_with_boxes_only_those_near_a_view_are_asked_for(self):
        origin = self.enter(Scripted(self.block.bytes()))
        files = [{"url": origin.url(f"{n}.drft"), "at": [1000 * n, 0, 0], "box": BOX} for n in range(1024)]
        daemon = self.daemon({"w": {"files": files}})
        self.assertEqual((daemon.world("w")["state"], origin.requests), ("ready", []))
        client = self.client(daemon)
        self.assertEqual(client.call("catalog").worlds[0].box, [-50, -1, -50, 1023050, 10, 50])
        frame = client.view("w").settle((500000, 2, 0), 150)
        self.assertEqual(([cell.source for cell in frame.cells], frame.holes), ([500], 0))
        self.assertEqual(self.ground(daemon, 7000), 5)
        self.assertEqual({request.target for request in origin.requests}, {"/500.drft", "/7.drft"})
        self.assertEqual(self.file_states(daemon).count("unopened"), 1022)

    @examples("config.md", "country")
    def test_the_manuals_world_opens_only_the_file_that_is_asked_about(self, config):
        origin = self.nginx()
        daemon = self.daemon(text="socket: ./socket\n" + config.replace("https://example.org/", origin.url("")))
        daemon.ctl("wait", "country", "--at", "1000,2,0", "--radius", 100)
        self.assertEqual([file["state"] for file in daemon.world("country")["files"]], ["unopened", "ready"])

    def test_prefetching_and_spawn_points_open_the_files_that_they_reach(self):
        origin = self.nginx()
        files = [{"url": origin.url("east.drft"), "at": [1000 * n, 0, 0], "box": BOX} for n in range(3)]
        daemon = self.daemon({"w": {"files": files, "spawn_points": [{"name": "s", "at": [0, 2, 0], "hold": "disk"}]}})
        wait_until(lambda: daemon.world("w")["spawn_points"]["s"]["ready"], "the spawn point")
        daemon.ctl("prefetch", "w", "--at", "1000,2,0", "--radius", 100)
        self.assertEqual(self.file_states(daemon), ["ready", "ready", "unopened"])
        daemon.ctl("prefetch", "w")
        self.restart(daemon)
        wait_until(lambda: daemon.world("w")["offline_ready"], "the unopened files to be known as cached")

    def test_a_bad_file_with_a_box_is_missing_only_there(self):
        silent = self.enter(Scripted(self.block.bytes(), fall_silent))
        (self.folder / "damaged.drft").write_bytes(b"DRFT" * 100)
        for url in self.folder / "gone.drft", self.folder / "damaged.drft", silent.url():
            files = [self.west, {"url": url, "at": [1000, 0, 0], "box": BOX}]
            with self.subTest(url=url), Daemon(self.folder, {"w": {"files": files}}) as daemon:
                self.assertEqual(self.ground(daemon, 1000, timeout=0.2), "missing")
                self.assertEqual([self.ground(daemon, 0), self.ground(daemon, 500)], [5, None])

    def test_a_file_that_has_died_is_missing_only_where_it_lay(self):
        origin = self.enter(Scripted(self.block.bytes()))
        files = [self.west, {"url": self.east, "at": [1000, 0, 0]}, {"url": origin.url(), "at": [2000, 0, 0]}]
        daemon = self.daemon({"w": {"files": files}}, cache={"disk": 0})
        daemon.world("w", "ready")
        daemon.stop()
        self.east.unlink()
        origin.script = fall_silent
        daemon.start()
        self.assertEqual([self.ground(daemon, 0), self.ground(daemon, 500)], [5, None])
        self.assertEqual([self.ground(daemon, x, timeout=0.2) for x in (1000, 2000)], ["missing"] * 2)
        self.block.write(self.east)
        wait_until(lambda: self.ground(daemon, 1000) == 5, "the file to come back")

    def test_a_dead_file_that_could_lie_anywhere_is_not_taken_for_empty_space(self):
        daemon = self.daemon({"w": {"files": [self.west, self.folder / "gone.drft"]}})
        self.assertEqual(self.ground(daemon, 500, timeout=0.2), "missing")

    def test_a_file_that_a_reload_adds_takes_nothing_away_until_it_joins(self):
        origin = self.enter(Scripted(self.block.bytes(), fall_silent))
        daemon = self.daemon({"w": self.west})
        view = self.client(daemon).view("w")
        view.settle((0, 2, 0), 2000)
        self.reload(daemon, files=[self.west, {"url": origin.url(), "at": [1000, 0, 0]},
                                   {"url": origin.url("boxed"), "at": [0, 20, 0], "box": BOX}])
        wait_until(lambda: len(origin.requests) >= 2, "both to be asked for")
        self.assertEqual(self.ground(daemon, 0), 5)
        frame = view.settle((10, 2, 0), 2000)
        self.assertEqual((len(frame.cells), frame.holes), (1, 0))
        origin.release()
        wait_until(lambda: len(view.look().cells) == 3, "the new files")

    def test_a_file_stays_in_service_while_a_reload_changes_how_it_is_fetched(self):
        origin = self.enter(Scripted(self.block.bytes()))
        daemon = self.daemon({"w": {"url": origin.url(), "update": "manual"}})
        self.assertEqual(self.ground(daemon, 0), 5)
        origin.script = fall_silent
        self.reload(daemon, url=origin.url(), update="manual", check_interval="1h")
        self.assertEqual(self.ground(daemon, 0), 5)
        origin.release()
        daemon.world("w", "ready")
        origin.put(drft.town(side=3).bytes())
        daemon.ctl("refresh")
        self.assertEqual(self.ground(daemon, 120), 5)

    def test_a_file_that_replaces_another_is_not_taken_for_empty_space(self):
        origin = self.enter(Scripted(self.block.bytes(), fall_silent))
        daemon = self.daemon({"w": {"files": [self.west, {"url": self.east, "at": [1000, 0, 0]}]}})
        daemon.world("w", "ready")
        self.reload(daemon, files=[self.west, {"url": origin.url(), "at": [1000, 0, 0]}])
        self.assertEqual([self.ground(daemon, 0), self.ground(daemon, 1000, timeout=0.2)], [5, "missing"])

    def test_an_editable_worlds_only_file_is_not_taken_for_empty_space_while_another_replaces_it(self):
        origin = self.enter(Scripted(self.block.bytes(), lambda _, reply: reply.become(503)))
        daemon = self.daemon({"w": {"url": self.west, "editable": True}})
        daemon.world("w", "ready")
        self.reload(daemon, url=origin.url(), editable=True)
        self.assertEqual(self.ground(daemon, 120, timeout=0.2), "missing")

    def test_refresh_lets_in_the_new_version_of_a_file_that_is_unopened(self):
        origin = self.enter(Scripted(self.block.bytes()))
        daemon = self.daemon({"w": {"url": origin.url(), "box": [-150, -1, -150, 150, 10, 150], "update": "manual"}})
        daemon.ctl("prefetch", "w")
        origin.put(drft.town(side=3).bytes())
        self.restart(daemon)
        daemon.ctl("refresh")
        wait_until(lambda: self.ground(daemon, 120) == 5, "the new version")

    def test_the_last_version_stands_in_for_one_whose_index_is_damaged(self):
        def packed(file):
            run("worldcache-bake", "pack", file.write(self.east), "-o", self.folder / "east.drftz")
            return bytearray((self.folder / "east.drftz").read_bytes())
        origin = self.enter(Scripted(bytes(packed(self.block))))
        daemon = self.daemon({"w": origin.url()})
        daemon.ctl("prefetch", "w")
        daemon.stop()
        damaged = packed(drft.town(side=3))
        damaged[200] ^= 1
        origin.put(bytes(damaged))
        daemon.start()
        wait_until(lambda: self.ground(daemon, 0, timeout=1) == 5, "the last version")
        self.assertIsNone(self.ground(daemon, 120))

    def test_an_editable_world_heals_when_its_height_map_is_put_back(self):
        heights = bytes(8)
        origin = self.enter(Scripted(heights))
        daemon = self.daemon({"w": {"editable": True, "terrain": {"heightmap": {"url": origin.url("h.raw")}}}})
        daemon.world("w", "ready")
        origin.put(b"torn!")
        daemon.ctl("refresh", code=1)
        origin.put(heights)
        daemon.ctl("refresh", code=None)
        wait_until(lambda: daemon.world("w")["error"] is None, "the error to pass")

    def test_the_revision_of_a_world_that_was_removed_and_put_back_outlasts_a_restart(self):
        daemon = self.daemon({"w": self.west, "other": self.west})
        self.client(daemon).view("w").settle((0, 2, 0), 100)
        config = json.loads(daemon.config_path.read_text())
        del config["worlds"]["w"]
        daemon.config_path.write_text(json.dumps(config))
        daemon.ctl("reload")
        self.reload(daemon, url=self.west)
        revision = daemon.world("w")["revision"]
        self.restart(daemon)
        self.assertEqual((daemon.world("w")["revision"], revision > 1), (revision, True))

    def test_a_file_that_reaches_outside_its_box_is_named_with_the_right_one(self):
        daemon = self.daemon({"w": {"url": self.west, "at": [7, 0, 0], "box": [-9, -1, -9, 9, 10, 9]}})
        self.assertEqual(self.ground(daemon, 7), 5)
        self.assertIn(f"box: {BOX}", daemon.log())

    def test_the_revision_rises_with_each_change_whatever_restarts_come_between(self):
        daemon = self.daemon({"w": {"url": self.east, "editable": True}})
        revisions = [daemon.world("w", "ready")["revision"]]
        for height_m, step in enumerate(["swap", "edit", "swap", "swap while away", "edit", "swap"], 11):
            if step == "edit":
                daemon.ctl("object", "add", "w", "--kind", "crate", "--at", "0,0,0")
            elif step == "swap":
                drft.town(side=1, height_m=height_m).write(self.east)
                daemon.ctl("refresh")
            else:
                daemon.stop()
                drft.town(side=1, height_m=height_m).write(self.east)
                daemon.start()
            revisions.append(daemon.world("w", "ready")["revision"])
            self.restart(daemon)
            self.assertEqual(daemon.world("w", "ready")["revision"], revisions[-1], step)
        self.assertEqual(revisions, sorted(set(revisions)))

    def test_advice_is_logged_and_is_no_error(self):
        origin = self.enter(Scripted(b""))
        origin.put(self.block.bytes(), validators={})
        daemon = self.daemon({"w": origin.url()})
        self.assertIsNone(daemon.world("w", "ready")["error"])
        self.assertIn("ETag", daemon.log())
        self.assertIsNone(daemon.status()["last_error"])


class SpawnPointsAtMarkers(Scenario):
    def level(self, x):
        file = drft.town(side=1)
        file.markers([("start", (x, 2, 3), "")])
        return file.write(self.folder / "level.drft")

    def test_it_lies_at_the_marker_in_the_world_and_moves_with_it(self):
        files = [drft.town(side=1).write(self.folder / "plain.drft"),
                 {"url": self.level(1), "at": [500, 0, 0], "box": BOX}]
        daemon = self.daemon({"w": {"files": files, "spawn_points": [{"name": "s", "marker": "start"}]}})
        self.assertEqual(daemon.world("w")["spawn_points"]["s"]["at"], [501, 2, 3])
        daemon.ctl("wait", "w", "--spawn", "s")
        self.level(9)
        daemon.ctl("refresh")
        wait_until(lambda: daemon.world("w")["spawn_points"]["s"]["at"] == [509, 2, 3], "the spawn point to move")

    def test_a_marker_that_no_file_has_is_named_and_the_world_plays_on(self):
        daemon = self.daemon({"w": {"url": self.level(1), "spawn_points": [{"name": "s", "marker": "strat"}]}})
        world = daemon.world("w")
        self.assertEqual((world["state"], world["spawn_points"]["s"]["state"]), ("ready", "failed"))
        self.assertIn('no file has a marker "strat"', world["error"])


if __name__ == "__main__":
    main()
