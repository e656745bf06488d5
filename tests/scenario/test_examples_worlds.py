"""The guides' configs and commands for worlds, run against the daemon."""
import json
import struct
import textwrap

from harness import client, drft, main, run
from harness.following import Following, ground
from harness.pages import adapted, commands, examples


def write_models(path, *names):
    """A box for each name, and each is 1 m taller than the one before."""
    file = drft.File()
    for height_m, _ in enumerate(names, 1):
        file.box((0, 0, 0, 2, height_m, 2))
    file.materials([(name, (1, 1, 1), -1) for name in names])
    file.write(path)


def heights(daemon, world, *places):
    lines = daemon.ask_list("height", world, stdin="".join(f"{x} {z}\n" for x, z in places))
    return [round(line["height"], 2) for line in lines]


class Files(Following):
    def city(self):
        drft.town(3).write(self.folder / "city.drft")
        return self.daemon({"city": self.nginx().url("city.drft")})

    @examples("commands.md", "worldcachectl status", "worldcachectl metrics")
    def test_the_commands_ask_load_and_export(self, script, metrics):
        self.city()
        status, _, walk, ray, _, _ = self.follow(script)
        self.assertIn("city", status)
        self.assertEqual(json.loads(walk)["frames_with_holes"], 0)
        self.assertIn("hit at 50.0000 m", ray)
        self.assertEqual((self.folder / "block.glb").read_bytes()[:4], b"glTF")
        self.follow(metrics)
        self.assertRegex((self.folder / "worldcache.prom").read_text(), r'(?m)^worldcache_\w+\{world="city"')

    @examples("collision.md", "raycast city")
    def test_a_ray_from_the_shell_finds_the_street(self, script):
        self.city()
        hit, = map(json.loads, self.follow(script))
        self.assertEqual(hit, {"hit": True, "distance": 50, "normal": [0, 1, 0], "point": [0, 0, 0]})

    @examples("collision.md", "collision: visible")
    def test_a_house_with_no_collision_is_made_solid(self, config):
        write_models(self.folder / "house.drft", "house")
        daemon = self.configured(config + "  plain: {url: house.drft}\n")
        self.assertEqual([ground(daemon, world, 1, 1)["y"] for world in ("house", "plain")], [1, None])

    @examples("format.md", "dump city")
    def test_a_file_is_checked_without_the_daemon_and_through_it(self, script):
        self.city()
        summary, dump = self.follow(script)
        self.assertRegex(summary, r"(?s)1\.24, valid\n.*\nregions +9\n")
        self.assertEqual(len(json.loads(dump)["regions"]), 9)

    @examples("format.md", "flat matrix")
    def test_the_error_is_a_real_one(self, message):
        file = drft.File()
        pieces = [file.piece(*drft.TRIANGLE) for _ in range(3)]
        file.assembly([(pieces[0], drft.placement((0, 0, 0), scale)) for scale in ((1, 1, 1), (1, 0, 1))])
        file.write(self.folder / "city.drft")
        self.assertIn(message, run("worldcache-bake", "inspect", "city.drft", cwd=self.folder, code=1).stderr)


class Land(Following):
    @examples("land.md", "valley: {terrain", "map valley")
    def test_a_seed_gives_a_map_and_a_glade_between_a_lake_and_a_range(self, config, script):
        daemon = self.configured(config)
        _, drawing, asking = commands(script)  # examples_viewer.py opens the window
        self.sh(f"{drawing} --size 100")
        self.assertEqual((self.folder / "map.png").read_bytes()[:4], b"\x89PNG")
        self.assertGreater(float(self.sh(asking)), 500)
        glade, lake = heights(daemon, "valley", (0, 0), (-600, 1300))
        self.assertEqual(glade, 0)
        self.assertLess(lake, -8)

    @examples("land.md", "level:")
    def test_a_village_stands_just_above_its_levelled_ground(self, config):
        drft.town(1).write(self.folder / "village.drft")
        daemon = self.configured(config)
        self.assertEqual([ground(daemon, "valley", x, 2500)["y"] for x in (3810, 4000, 4190)], [59.9, 60, 59.9])

    @examples("land.md", "heightmap:")
    def test_a_heightmap_spans_its_heights_at_its_spacing(self, config):
        (self.folder / "island.raw").write_bytes(struct.pack("<9H", 0, 0, 0, 0, 65535, 0, 0, 0, 0))
        self.assertEqual(heights(self.configured(config), "island", (0, 0), (4, 0)), [900, -40])

    @examples("land.md", "models:")
    def test_models_replace_trees_rocks_and_grass(self, config):
        write_models(self.folder / "plants.drft", "oak", "birch", "lawn", "flint")
        frame = self.client(self.configured(config)).view("valley").settle((0, 2, 0), 150, depth=client.LISTS)
        names = {draw.material_name for draw in frame.draws}
        self.assertLessEqual({"oak", "birch", "lawn", "flint"}, names)
        self.assertFalse({"broadleaf", "rock", "grass"} & names)

    @examples("land.md", "packs:")
    def test_packs_put_rocks_on_slopes_and_pines_below_the_tree_line(self, config):
        write_models(self.folder / "trees.drft", "pine-0", "pine-1", "pine-2")
        daemon = self.configured(config)
        found = daemon.ask_list("scatter", "valley", "--rect", "0,-9000,100,0")
        self.assertEqual({(one["pack"], one["row"]) for one in found},
                         {("rocks", "big"), ("rocks", "small"), ("pines", "pine")})
        self.assertLess(max(one["y"] for one in found if one["pack"] == "pines"), 900)
        self.assertGreater(max(one["y"] for one in found), 900)


class Edits(Following):
    @examples("editing.md", "state_dir:", "--kind hut")
    def test_a_hut_rises_with_the_ground_and_is_in_the_backup(self, config, script):
        daemon = self.configured(config)
        number, _, _ = self.follow(script)
        self.assertTrue((self.folder / "state/valley/save.sqlite").exists())
        daemon.ctl("object", "remove", "valley", int(number))
        daemon.ctl("save", "restore", "valley", self.folder / "valley.backup")
        hut, = daemon.ask_list("object", "list", "valley")
        self.assertEqual((hut["kind"], hut["at"], hut["owner"]), ("hut", [10, 4, 10], 7))

    @examples("editing.md", "state_dir:", "--rotation")
    def test_a_crate_on_its_side_is_a_beam(self, config, script):
        daemon = self.configured(config)
        self.follow(script)
        self.assertAlmostEqual(ground(daemon, "valley", 5.9, 0)["y"], 3.15, places=4)
        self.assertLess(ground(daemon, "valley", 6.1, 0)["y"], 1)

    @examples("editing.md", "kinds:")
    def test_kinds_come_from_a_file_and_from_a_box(self, kinds):
        write_models(self.folder / "props.drft", "bucket", "rope", "well")
        daemon = self.configured("worlds:\n  yard:\n    editable: true\n" + textwrap.indent(kinds, "    "))
        for x, kind in (0, "well"), (9, "post"):
            daemon.ctl("object", "add", "yard", "--kind", kind, "--at", f"{x},0,0")
        self.assertEqual([ground(daemon, "yard", x, 0)["y"] for x in (0, 9.09, 9.11)], [3, 2, None])
        obstacles = {kind["kind"]: kind["obstacle"] for kind in daemon.ask_list("object", "kinds", "yard")}
        self.assertEqual((obstacles["well"], obstacles["post"]), ("building", "object"))

    @examples("editing.md", "state_dir:", '"edit": "fell"')
    def test_a_batch_fells_a_tree_and_leaves_a_log_on_the_ground_there(self, config, batch):
        # No view is near to keep the log.
        daemon = self.configured(adapted(config, {"editable: true": "editable: true, transient: {linger: 1h}"}))
        felling, adding = map(json.loads, batch.splitlines())
        x, y, z = adding["at"]
        self.assertEqual(ground(daemon, "valley", x, z).get("id"), felling["id"])
        receipt = daemon.ask("batch", "valley", stdin=batch)
        self.assertEqual(receipt.keys(), {"revision", "repeated", "ids"})
        self.assertAlmostEqual(ground(daemon, "valley", x, z)["y"], y, delta=0.1)
        log, = daemon.ask_list("object", "list", "valley")
        self.assertEqual((log["id"], log["kind"], log["data"]), (*receipt["ids"], "item", "log"))


if __name__ == "__main__":
    main()
