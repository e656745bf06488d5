"""worldcache-bake: its command line, the city, inspect, and how it saves."""
import json
import os
import pty
import resource
import subprocess

from harness.baked import World, bounds, points_of
from harness import SOURCE, Scenario, drft, main, program, run
from harness.pages import examples
from harness.models import farthest


def bake(*arguments, **options):
    return run("worldcache-bake", *arguments, **options)


class Baking(Scenario):
    def city(self, *arguments, rules=None, **options):
        self.path = self.folder / "city.drft"
        if rules is not None:
            (self.folder / "rules.yaml").write_text(rules)
            arguments += ("--rules", self.folder / "rules.yaml")
        return bake("city", "-o", self.path, *arguments, **options)


class Usage(Baking):
    def test_help_and_version(self):
        self.assertIn("import MODEL... -o FILE", bake("--help").stdout)
        self.assertRegex(bake("--version").stdout, r"^worldcache-bake \d+\.\d+")

    def test_options_may_come_before_the_command(self):
        summary = bake("--json", "--side", 1, "-o", self.folder / "a.drft", "city").stdout
        self.assertEqual(json.loads(summary)["regions"], 1)

    def test_bad_usage_exits_2_and_says_why(self):
        for line, cause in (("", "give a command"), ("farm", 'unknown command "farm"'), ("city", "needs -o FILE"),
                            ("inspect", "needs a file"), ("inspect a b", 'no use for "b"'),
                            ("city -o", "--output needs a value"), ("city --sise 3", "unknown option --sise"),
                            ("city -x", "unknown option -x"), ("city --json=1", "--json takes no value"),
                            ("city -o a --side 0", "from 1 to 128"), ("city -o a --seed 1.5", "a whole number"),
                            ("city -o a --quantise", "not an option of city"), ("inspect a -o b", "not an option"),
                            ("import a -o b --spawn 1,2", "X,Y,Z"), ("import a -o b --scale nan", "give a number")):
            with self.subTest(line):
                self.assertIn(cause, bake(*line.split(), code=2, cwd=self.folder).stderr)
        self.assertEqual(list(self.folder.iterdir()), [])


class City(Baking):
    def test_each_block_is_a_whole_region_on_the_grid(self):
        self.city("--side", 3, rules="squares: 0.0001")
        world = World(self.path)
        self.assertCountEqual([(box[0], box[2], box[3], box[5]) for box in (region.box for region in world.regions)],
                              [(x, z, x + 100, z + 100) for x in (-100, 0, 100) for z in (-100, 0, 100)])
        self.assertTrue(world.images and world.lights)
        for region in world.regions:
            self.assertTrue(region.props and region.collision)
            self.assertEqual(not region.occluders, region is world.regions[0], "only the first is an open square")
            self.assertTrue(region.levels[0].error == 0 < region.levels[1].error)
        first = world.regions[1]
        fine, coarse = world.triangles(first), world.triangles(first, 1)
        self.assertLess(len(coarse), len(fine) / 10)
        for found, declared in zip(bounds(points_of(fine + coarse) + sum(map(list, first.collision), [])), first.box):
            self.assertAlmostEqual(found, declared, delta=0.01)

    def test_the_coarse_level_is_within_its_error(self):
        self.city(rules="{side: 1, domes: 1, arcades: 1, squares: 0}")
        world = World(self.path)
        region = world.regions[0]._replace(props=[])
        coarse = [points_of([triangle]) for triangle in world.triangles(region, 1)]
        self.assertLessEqual(farthest(points_of(world.triangles(region))[::199], coarse), region.levels[1].error)

    def test_it_prints_its_size_as_placements_and_as_vertices(self):
        printed = self.city("--side", 2).stdout
        self.assertRegex(printed, rf"size as placements +{self.path.stat().st_size / 1024:.1f} KiB")
        self.assertRegex(printed, r"size as vertices +[\d.]+ MiB")
        self.assertEqual(self.city("--side", 2, "--quiet").stdout, "")

    def bytes_of(self, *arguments, rules=None):
        self.city("--side", 4, *arguments, rules=rules)
        return self.path.read_bytes()

    def test_the_shipped_rules_are_the_defaults(self):
        shipped = (SOURCE / "conf" / "city-rules.yaml").read_text()
        self.assertEqual(self.bytes_of(rules=shipped), self.bytes_of())

    @examples("baking.md", "storeys:")
    def test_the_rules_in_the_guide_are_sound(self, rules):
        self.assertEqual(json.loads(self.city("--json", rules=rules).stdout)["regions"], 64)

    def test_every_rule_changes_it_and_options_outrank_rules(self):
        rules = ("", "seed: 2", "lots: 6", "storeys: [9, 12]", "storey_height: 5", "bay_width: 6", "arcades: 1",
                 "domes: 1", "squares: 0", "lit_windows: 0", "downtown: {radius: 0}", "downtown: {at: [0, 0]}",
                 "downtown: {storeys: 80}", "paints: ['#ff0000']")
        self.assertEqual(len({self.bytes_of(rules=rule) for rule in rules}), len(rules))
        self.assertEqual(self.bytes_of("--seed", 1, rules="seed: 2\nside: 9"), self.bytes_of())

    def test_storeys_set_the_height(self):
        summary = self.city("--json", rules="{side: 1, storeys: 30, storey_height: 4, domes: 0, squares: 0, "
                                            "downtown: {radius: 0}}").stdout
        self.assertAlmostEqual(json.loads(summary)["bounds"][4], 30 * 4 + 6, delta=8)

    def test_a_bad_rule_is_named_with_its_line(self):
        for rules, cause in (("seed: 1\ndomse: 0.5", "rules.yaml:2: .*domes"), ("arcades: 25", "rules.yaml:1: arcades"),
                             ("storeys: [8, 3]", r"\[least, most\]"), ("paints:\n- #ff0000", "in quotes")):
            self.assertRegex(self.city(rules=rules, code=1).stderr, cause)
            self.assertFalse(self.path.exists())


class Inspect(Baking):
    def test_it_counts_what_a_file_holds(self):
        path = drft.town(side=2, copies=3).write(self.folder / "town.drft")
        summary = json.loads(bake("inspect", path, "--json").stdout)
        expected = dict(name="town", version=[1, 24], bounds=[-100, -1, -100, 100, 10, 100], regions=4, levels=8,
                        pieces=2, copies=20, triangles=240, collision_triangles=48, file_bytes=path.stat().st_size)
        self.assertEqual({key: summary[key] for key in expected}, expected)
        self.assertRegex(bake("inspect", path).stdout, r"(?s)1\.24, valid.*regions +4\n")

    def test_an_error_deep_in_a_file_is_named(self):
        file = drft.town(side=2)
        file.mesh([0] * 9, [0, 1, 3])
        result = bake("inspect", file.write(self.folder / "bad.drft"), code=1)
        self.assertRegex(result.stderr, r"bad.drft: MESH mesh 10: .*3")
        self.assertEqual(result.stdout, "")

    def test_what_is_no_file_of_ours_is_refused(self):
        (self.folder / "empty").touch()
        for name, cause in ("absent", "absent: No such file"), ("", "Is a directory"), ("empty", "empty: "):
            self.assertIn(cause, bake("inspect", self.folder / name, code=1).stderr)

    def test_a_name_stays_text(self):
        file = drft.File(b'"a"\n\x1b[2J\xff', (float("nan"), 0, 0, 1, 1, 1))
        file.box((0, 0, 0, 1, 1, 1))
        path = file.write(self.folder / "odd.drft")
        summary = json.loads(bake("inspect", path, "--json").stdout)
        self.assertEqual((summary["name"], summary["bounds"][0]), ('"a"\n\x1b[2J\ufffd', None))
        self.assertNotIn("\x1b", bake("inspect", path).stdout)


class Saving(Baking):
    def test_whoever_has_the_old_file_open_keeps_all_of_it(self):
        self.city("--side", 1)
        self.path.chmod(0o640)
        old = self.path.read_bytes()
        with self.path.open("rb") as reader:
            self.city("--side", 2)
            self.assertEqual(reader.read(), old)
        self.assertEqual((len(drft.regions(self.path)), self.path.stat().st_mode & 0o777), (4, 0o640))
        self.assertEqual(list(self.folder.iterdir()), [self.path])

    def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(self):
        self.city("--side", 1)
        old = self.path.read_bytes()
        result = self.city("--side", 2, code=1,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999)))
        self.assertIn("city.drft: File too large", result.stderr)
        self.assertEqual((list(self.folder.iterdir()), self.path.read_bytes()), ([self.path], old))

    def test_a_place_that_cannot_be_written_is_named(self):
        self.assertIn("No such file", bake("city", "-o", self.folder / "absent" / "a.drft", code=1).stderr)
        self.assertIn("it is a folder", bake("city", "-o", self.folder, code=1).stderr)

    def test_long_work_shows_progress_on_a_terminal(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        # The work lasts for as long as its input stays open.
        with subprocess.Popen([program("worldcache-bake"), "inspect", "/dev/stdin"], stdin=subprocess.PIPE,
                              stdout=subprocess.DEVNULL, stderr=terminal) as process:
            os.close(terminal)
            shown = b""
            while b" s)" not in shown:
                shown += os.read(screen, 100)
            process.communicate(drft.town().bytes())
        self.assertRegex(shown, rb"reading \(\d+ s\)")
        self.assertEqual(process.returncode, 0)


if __name__ == "__main__":
    main()
