"""worldcachectl, as scripts and people use it."""
import json
import os
import pty
import re
import subprocess
import time

from harness import PATIENCE_S, SOURCE, Scenario, drft, main, program, run
from harness.drft import TRIANGLE


def heavy_town():
    """About 64 MiB at its finest."""
    return drft.town(8, copies=25, vertices=1000)


class Usage(Scenario):
    def test_every_command_has_help(self):
        names = re.findall(r"^  ([a-z]+(?: [a-z]+)?)\b", run("worldcachectl", "--help").stdout, re.MULTILINE)
        self.assertIn("cache clear", names)
        for name in names:
            self.assertIn(f"Usage: worldcachectl {name}", run("worldcachectl", *name.split(), "--help").stdout)
        self.assertRegex(run("worldcachectl", "--version").stdout, r"^worldcachectl \d+\.\d+\.\d+\n$")

    def test_bad_usage_is_named_without_a_daemon(self):
        for words, message in (("", "no command"), ("stauts", "stauts"), ("status --bogus", "--bogus"),
                               ("status town", "town"), ("status --radius 1", "--radius"), ("wait", "WORLD"),
                               ("wait town --at 0,0,0", "--radius"), ("wait town --radius 1 --at 1,2", "1,2"),
                               ("wait town --radius 1 --at 1,2,nan", "nan"), ("wait town --at 0,0,0 --radius -1", "-1"),
                               ("wait town --spawn a --need all", "collision, coarse, finest, playable or settled"),
                               ("wait town --spawn a --radius 1", "--spawn"), ("status --timeout soon", "soon"),
                               ("walk town --from 0,0,0 --to 1,1,1 --speed 0", "--speed"), ("status --socket", "value"),
                               ("export town --box 0,0,0,1,1,1 -o a.stl", ".obj, .glb or .drft")):
            with self.subTest(words):
                self.assertIn(message, run("worldcachectl", *words.split(), code=2).stderr)

    def test_no_daemon_is_an_error_that_names_the_socket(self):
        path = self.folder / "nobody"
        self.assertIn(str(path), run("worldcachectl", "status", "--socket", path, "--timeout", 0, code=1).stderr)


class Status(Scenario):
    def test_status_has_the_promised_fields(self):
        daemon = self.serve(drft.town(2), {"spawn_points": [{"name": "plaza", "at": [0, 2, 0], "radius": 9}]},
                            cache={"memory": "64MiB"})
        daemon.ctl("wait", "town", "--spawn", "plaza")
        status = daemon.status()
        world = status["worlds"]["town"]
        self.assertEqual((status["memory"]["budget"], world["state"], world["error"]), (64 << 20, "ready", None))
        self.assertTrue(0 < status["memory"]["used"] < 1 << 20)
        self.assertTrue(0 < world["bytes_fetched"] <= 2 * self.path.stat().st_size)
        self.assertIs(world["spawn_points"]["plaza"]["ready"], True)
        self.assertRegex(daemon.ctl("status").stdout, r"(?s)of 64(\.0)? MiB.*hit rate.*town: ready.*plaza: ready")

    def test_the_manual_names_every_field(self):
        def keys(value):
            items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
            return {found for key, item in items for found in (key, *keys(item)) if isinstance(found, str)}

        daemon = self.serve(drft.town(1), {"spawn_points": [{"name": "town", "at": [0, 2, 0]}]})
        named = re.findall(r"\w+", " ".join(re.findall(r"`([\w.]+)`", (SOURCE / "docs" / "commands.md").read_text())))
        self.assertEqual(keys([daemon.ask(command) for command in ("status", "cache", "refresh")]) - {*named}, {"town"})

    def test_watch_follows_the_daemon_through_a_restart(self):
        def await_views(count):
            deadline = time.monotonic() + PATIENCE_S
            while json.loads(watch.line())["views"] != count:
                self.assertLess(time.monotonic(), deadline)

        daemon = self.serve(drft.town(1))
        self.client(daemon).view("town")
        watch = self.enter(daemon.spawn("worldcachectl", "--json", "status", "--watch", "--interval", 0.02))
        await_views(1)
        daemon.kill()
        daemon.start()
        await_views(0)

    def test_metrics_are_prometheus_text_with_names_escaped(self):
        daemon = self.serve(drft.town(1), {"spawn_points": [{"name": 'a "b" \\', "at": [0, 2, 0], "radius": 9}]},
                            cache={"memory": "64MiB"})
        daemon.ctl("wait", "town", "--spawn", 'a "b" \\')
        lines = daemon.ctl("metrics").stdout.splitlines()
        family = None
        for line in lines:
            if heading := re.fullmatch(r"# (?:HELP (\w+) .+|TYPE (\w+) (?:gauge|counter))", line):
                family = heading[2]
            else:
                self.assertRegex(line, rf'^{family}(\{{(\w+="([^"\\]|\\.)*",?)+\}})? \d+$')
        self.assertEqual({line.split()[2] for line in lines if line.startswith("# TYPE")},
                         {re.match(r"\w+", line)[0] for line in lines if not line.startswith("#")})
        self.assertLessEqual({"worldcache_memory_budget_bytes 67108864",
                              'worldcache_world_state{world="town",state="ready"} 1',
                              'worldcache_world_state{world="town",state="failed"} 0',
                              r'worldcache_spawn_point_state{world="town",spawn_point="a \"b\" \\",state="ready"} 1'},
                             set(lines))

    def test_reload_adds_a_world_and_reports_a_bad_config(self):
        daemon = self.serve(drft.town(1))
        config = json.loads(daemon.config_path.read_text())
        config["worlds"]["twin"] = config["worlds"]["town"]
        daemon.config_path.write_text(json.dumps(config))
        daemon.ctl("reload")
        daemon.world("twin", "ready")
        daemon.config_path.write_text("wrolds: {}\n")
        self.assertRegex(daemon.ctl("reload", code=1).stderr, r"worldcache\.yaml:1.*wrolds")
        self.assertEqual(daemon.status()["worlds"].keys(), {"town", "twin"})


class Waiting(Scenario):
    def test_options_stand_anywhere_and_values_may_be_negative(self):
        daemon = self.serve(drft.town(3))
        result = run("worldcachectl", "--at", "-85,2,-85", "wait", "--radius=20", "town", "--socket", daemon.socket)
        self.assertEqual((result.stdout, result.stderr), ("", ""))
        self.assertGreater(daemon.status()["blocks_built"], 0)

    def test_each_need_loads_more_and_what_cannot_fit_fails(self):
        daemon = self.serve(heavy_town(), cache={"memory": "32MiB"})
        used = [0]
        for need, radius in ("collision", 1000), ("coarse", 1000), ("finest", 100):
            daemon.ctl("wait", "town", "--at", "0,2,0", "--radius", radius, "--need", need)
            used.append(daemon.status()["memory"]["used"])
        self.assertEqual(used, sorted(set(used)))
        self.assertIn("MiB", daemon.ctl("wait", "town", "--at", "0,2,0", "--radius", 1000, code=1).stderr)

    def test_unknown_names_fail(self):
        daemon = self.serve(drft.town(1))
        self.assertRegex(daemon.ctl("wait", "twon", "--spawn", "a", code=1).stderr, "twon.*town")
        self.assertIn("plaza", daemon.ctl("wait", "town", "--spawn", "plaza", code=1).stderr)
        for words in "dump", "raycast", "refresh", "prefetch", "walk --from 0,0,0 --to 0,0,0 --speed 1":
            self.assertIn("twon", daemon.ctl(*words.split(), "twon", code=1).stderr)

    def test_a_slow_wait_shows_progress_on_a_terminal_and_times_out(self):
        daemon = self.serve(drft.town(2, copies=5000), network={"bandwidth": "10kB"})
        terminal, other_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, other_end)
        command = [program("worldcachectl"), "wait", "town", "--at", "0,2,0", "--radius", "99", "--timeout", "0.5"]
        self.assertEqual(subprocess.run(command, env=daemon.env, stderr=other_end).returncode, 3)
        shown = b""
        while not shown.endswith(b"\n"):
            shown += os.read(terminal, 4096)
        self.assertRegex(shown, rb"\] +\d+%.*timed out")


class Walks(Scenario):
    def test_a_served_walk_has_no_bad_frame(self):
        summary = self.serve(drft.town(3)).ask("walk", "town", "--from", "-5,2,0", "--to", "10,2,0", "--speed", 30)
        self.assertGreater(summary.pop("bytes_read"), 9 * 72 * (12 + 4))
        self.assertEqual(summary, {"frames": 31, "frames_with_holes": 0, "frames_not_finest_nearby": 0,
                                   "frames_without_collision": 0, "frames_stale": 0, "reconnects": 0})

    def test_a_walk_that_outruns_its_origin_counts_each_bad_frame(self):
        file = drft.File()
        for x in 0, 9000:
            floor = drft.box_triangles((x, -1, 0, x + 9000, 0, 1))
            file.region(x, (x, -1, 0, x + 9000, 9, 1), [(0, [file.mesh_count])],
                        collision=(floor[0] * (1 + x), floor[1]))
            file.mesh(floor[0] * (1 + x // 4), floor[1])
        daemon = self.serve(file, network={"bandwidth": "200kB"})
        summary = daemon.ask("walk", "town", "--from", "0,1,0", "--to", "18000,1,0", "--speed", 36000, "--reach", 100)
        for key in "frames_with_holes", "frames_not_finest_nearby", "frames_without_collision":
            self.assertTrue(0 < summary[key] < summary["frames"], summary)


class Reading(Scenario):
    def test_dump_gives_back_what_was_written(self):
        file = drft.File("é\"\n", (0, 0, 0, 2, 2, 2))
        piece = file.piece(*TRIANGLE)
        file.region(9, (0, 0, 0, 2, 2, 2), [(0.5, [1])], props=[(2, [drft.translation(1, 2, 3)])],
                    occluders=[(0, 0, 0, 1, 1, 1)], collision=TRIANGLE)
        file.assembly([(piece, drft.placement((1, 1, 1)))])
        file.mesh([1e-9, -2.5e12, 0.1] * 3, [2, 1, 0])
        file.instances([(file.mesh([], []), [drft.translation(4, 5, 6)])])
        file.materials([(name, (1, 0.5, 0), 0) for name in ("a", "b", "c", b"\xff")])
        file.image("dot", 1, 1, b"\x01\x02\xfe\xff")
        file.hulls([[1, 2, 3], [4, 5, 6, 7, 8, 9]])
        for simd in "scalar", None:
            daemon = self.serve(file, env={"WORLDCACHE_SIMD": simd})
            dump = daemon.ask("dump", "town")
            daemon.stop()
            self.assertEqual((dump["version"], dump["head"]["name"], dump["kit"]), ([1, 24], "é\"\n", [0]))
            self.assertEqual(dump["meshes"][1]["positions"], [1, 1, 1, 2, 1, 1, 1, 2, 1])
            self.assertEqual(drft.f32(*dump["meshes"][2]["positions"]), drft.f32(1e-9, -2.5e12, 0.1) * 3)
            self.assertEqual(dump["meshes"][3],
                             dict.fromkeys(["positions", "normals", "colors", "emissive", "indices"], []))
            self.assertEqual(dump["regions"], [{
                "id": 9, "bounds": [0, 0, 0, 2, 2, 2], "levels": [{"error": 0.5, "meshes": [1]}],
                "instances": [{"mesh": 2, "transforms": drft.translation(1, 2, 3)}], "occluders": [0, 0, 0, 1, 1, 1],
                "collision": {"positions": TRIANGLE[0], "indices": TRIANGLE[1]}}])
            self.assertEqual(dump["instances"], [{"mesh": 3, "transforms": drft.translation(4, 5, 6)}])
            self.assertEqual([material["name"] for material in dump["materials"]], ["a", "b", "c", "\ufffd"])
            self.assertEqual(dump["textures"], [{"name": "dot", "codec": 4, "width": 1, "height": 1,
                                                 "bytes_hex": "0102feff"}])
            self.assertEqual(dump["hulls"], [[1, 2, 3], [4, 5, 6, 7, 8, 9]])

    def test_dump_takes_one_of_several_files(self):
        files = [{"url": drft.town(side).write(self.folder / f"{side}.drft")} for side in (1, 2)]
        daemon = self.daemon({"both": {"files": files}})
        self.assertEqual(len(daemon.ask("dump", "both", "--file", 2)["regions"]), 4)
        self.assertIn("--file", daemon.ctl("dump", "both", code=1).stderr)
        self.assertIn("no such file", daemon.ctl("dump", "both", "--file", 3, code=1).stderr)

    def test_raycast_answers_each_line(self):
        daemon = self.serve(drft.town(3))
        hit, miss = daemon.ask_list("raycast", "town", stdin="\ufeff-120 5 -120 0 -1 0 100\r\n\n0 5 0 0 1 0 1e3")
        self.assertEqual((hit["hit"], hit["distance"], hit["normal"], miss), (True, 5, [0, 1, 0], {"hit": False}))
        for line in "1 2 3", "0 0 0 0 0 0 1", "0 0 0 nan 1 0 1":
            self.assertIn("line 2", daemon.ctl("raycast", "town", stdin=f"0 5 0 0 1 0 1\n{line}\n", code=1).stderr)


if __name__ == "__main__":
    main()
