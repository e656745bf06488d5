"""Tiles, through the daemon."""
import shlex

from harness import BUILD, Daemon, Scenario, main, run
from harness.client import COARSEST, COMPLETE, CONTENTS, DRAWING, LISTS
from harness.pages import examples
from harness.picture import needs_viewer, screenshot

STEPS = {"number": 300, "size": 2, "blocks": [{}, {"box": [0, 1, 1, 2, 2, 2], "shape": "empty"}]}


def triangles_in(path):
    lines = [line.split() for line in path.read_text().splitlines()]
    points = [[float(word) for word in line[1:]] for line in lines if line[0] == "v"]
    return [[points[int(word) - 1] for word in line[1:]] for line in lines if line[0] == "f"]


def volume_of(triangles):
    return sum(a[k] * (b[k - 2] * c[k - 1] - b[k - 1] * c[k - 2]) for a, b, c in triangles for k in range(3)) / 6


class Building(Scenario):
    def start(self, **tiles):
        self.server = self.daemon({"town": {"editable": True, "tiles": {"composites": {"steps": STEPS}, **tiles}}})

    def fill(self, box, shape="cube", *more, **options):
        return self.server.ctl("tiles", "fill", "town", "--box", box, "--shape", shape, *more, **options)

    def export(self):
        self.server.ctl("export", "town", "--box", "-99,-99,-99,99,99,99", "-o", self.folder / "out.obj")
        return triangles_in(self.folder / "out.obj")

    def drop(self, x, z, world="town"):
        """The height of what is there, or None."""
        [answer] = self.server.ask_list("raycast", world, stdin=f"{x} 100 {z} 0 -1 0 200\n")
        return round(100 - answer["distance"], 4) if answer["hit"] else None

    def listed(self):
        return self.server.ask_list("tiles", "list", "town")


class Editing(Building):
    def test_a_solid_box_across_chunks_exports_as_12_triangles(self):
        self.start()
        self.fill("-7,-9,3,25,23,35")
        triangles = self.export()
        self.assertEqual((len(triangles), volume_of(triangles)), (12, 32 ** 3))

    def test_shapes_and_composites_are_solid_as_turned_and_outlast_a_crash(self):
        self.start()
        self.assertIsNone(self.drop(0.5, 0.25))
        self.fill("0,0,0,1,1,1", "wedge")
        self.fill("-1,0,0,0,1,1", "wedge", "--orientation", 1)
        self.fill("15,0,0,17,1,1", "steps", "--orientation", 2)
        self.server.ctl("tiles", "define", "town", "--number", 400, "--size", 4, stdin="3 2 0 5 0 7\n")
        self.fill("5,0,0,6,1,1", 400)
        for _ in range(2):
            self.assertEqual([self.drop(x, z) for x, z in [(0.5, 0.25), (-0.1, 0.25), (16.5, 0.25), (16.5, 0.75),
                                                           (5.9, 0.1), (5.5, 0.1)]], [0.75, 0.1, 0.5, 1, 0.625, None])
            self.assertAlmostEqual(volume_of(self.export()), 0.5 + 0.5 + 2 * 0.75 + 1 / 128)
            self.server.kill()
            self.server.start()

    def test_tiles_are_listed_and_removed(self):
        self.start()
        self.fill("15,0,0,17,1,1", "slab", "--material", 9, "--orientation", 47)
        self.server.ctl("tiles", "put", "town", "--at", "-1,-1,-1", "--shape", "steps")
        self.server.ctl("tiles", "remove", "town", "--box", "16,-50,-50,50,50,50")
        self.assertEqual(self.listed(), [{"at": [-1, -1, -1], "shape": "300", "orientation": 0, "material": 0},
                                         {"at": [15, 0, 0], "shape": "slab", "orientation": 47, "material": 9}])
        self.fill("-20,-20,-20,20,20,20", "empty")
        self.assertEqual((self.listed(), self.drop(15.5, 0.5)), ([], None))

    def test_bad_edits_are_refused_with_the_cause_and_change_nothing(self):
        self.start()
        for box, shape, more, code, cause in [
                ("0,0,0,1,1,1", "cub", [], 1, 'no shape "cub"'),
                ("0,0,0,1,1,1", 999, [], 1, "999 has not been defined"),
                ("0,0,0,1,1,1", 17, [], 1, "no shape 17"),
                ("0,0,0,1,1,1", "cube", ["--orientation", 48], 2, "orientation"),
                ("0,0,0,1.5,1,1", "cube", [], 2, "whole numbers"),
                ("0,99999,0,1,100000,1", "cube", [], 1, "outside the world's bounds"),
                ("0,0,0,9000,9000,9000", "cube", [], 1, "too much at once")]:
            self.assertIn(cause, self.fill(box, shape, *more, code=code).stderr)
        self.assertIn("defined already", self.server.ctl("tiles", "define", "town", "--number", 300, "--size", 2,
                                                         stdin="0 0 0 1 0 0\n", code=1).stderr)
        self.assertEqual(self.listed(), [])

    def test_a_composite_that_tiles_may_use_cannot_change_under_them(self):
        self.start()
        self.fill("0,0,0,1,1,1", "steps")
        self.server.config_path.write_text(self.server.config_path.read_text().replace('"empty"', '"wedge"'))
        self.assertIn("tiles.composites.300", self.server.ctl("reload", code=1).stderr)

    def test_a_restore_brings_the_tiles_back(self):
        self.start()
        self.fill("0,0,0,40,1,1")
        self.server.ctl("save", "backup", "town", "-o", self.folder / "backup")
        self.fill("20,0,0,60,3,1")
        self.assertEqual((self.drop(30.5, 0.5), self.drop(55.5, 0.5)), (3, 3))
        self.server.ctl("save", "restore", "town", self.folder / "backup")
        self.assertEqual((self.drop(30.5, 0.5), self.drop(55.5, 0.5)), (1, None))


class Frames(Building):
    def look(self, view):
        view.move((0, 5, 0), 200)
        view.wait(COMPLETE)
        return view.look(LISTS)

    def test_an_edit_changes_only_the_chunks_that_it_touches_with_their_collision(self):
        self.start()
        self.fill("-32,0,-32,32,1,32")
        view = self.client(self.server).view("town")
        frame = self.look(view)
        self.assertEqual((len(frame.draws), len(frame.shapes)), (16, 16))
        for at, touched in ("8,1,8", 1), ("15,1,8", 2):
            revision = self.server.ask("tiles", "put", "town", "--at", at, "--shape", "slab")["revision"]
            before = frame
            while frame.revision < revision:
                frame = self.look(view)
            for name in "draws", "shapes":
                old, new = ({item.id for item in getattr(each, name)} for each in (before, frame))
                self.assertEqual(len(old - new), touched, name)

    def test_a_tile_put_beside_an_intricate_composite_leaves_its_inside_as_it_was(self):
        bars = [{"box": [x, y, 0, x + 1, y + 1, 16], "shape": "outer_corner"} for x in range(16) for y in range(4)]
        self.start(composites={"grater": {"number": 256, "size": 16, "blocks": bars}})
        self.fill("3,0,5,4,1,6", "grater")
        view = self.client(self.server).view("town")
        frame = before = self.look(view)
        revision = self.server.ask("tiles", "put", "town", "--at", "3,-1,5", "--shape", "cube")["revision"]
        while frame.revision < revision:
            frame = self.look(view)
        core, skin = sorted(before.draws, key=lambda draw: -draw.index_count)
        self.assertEqual([draw.id in {each.id for each in frame.draws} for draw in (core, skin)], [True, False])
        self.assertEqual(self.drop(3 + 1 / 64, 5 + 1 / 64), round(7 / 32, 4))

    def test_defining_a_composite_rebuilds_nothing(self):
        self.start()
        self.fill("-32,0,-32,32,1,32")
        self.fill("0,1,0,1,2,1", "steps")
        view = self.client(self.server).view("town")
        frame = self.look(view)
        before = self.server.loads_at_rest()
        revision = self.server.ask("tiles", "define", "town", "--number", 301, "--size", 2,
                                   stdin="0 0 0 1 0 0\n")["revision"]
        while frame.revision < revision:
            frame = self.look(view)
        self.assertEqual(self.server.loads_at_rest(), before)

    def test_meshes_split_at_the_vertex_limit_and_far_ones_are_coarser(self):
        self.start(vertex_limit=100)
        self.fill("0,0,0,16,1,16", "outer_corner")
        self.fill("0,1,0,16,2,1", "cube", "--material", 1)
        client = self.client(self.server)
        fine, coarse = self.look(client.view("town")), self.look(client.view("town", detail=COARSEST))
        self.assertIn(max(draw.vertex_count for draw in fine.draws), range(90, 101))
        many, few = (sum(draw.index_count for draw in frame.draws) for frame in (fine, coarse))
        self.assertLess(10 * few, many)

    @needs_viewer
    def test_no_sky_shows_through_a_wall_of_mixed_resolutions(self):
        self.start(materials={"0": {"colour": "#f00"}},
                   composites={f"s{size}x": {"number": 256 + size, "size": size, "blocks": [{}]} for size in (2, 16)})
        self.fill("-40,-40,-1,40,40,0")
        for n in range(-9, 9):
            self.fill(f"{n},{n * 7 % 11 - 5},-1,{n + 1},{n * 7 % 11 - 3},0", "s2x" if n % 2 else "s16x")
        picture = screenshot(self.server, "--size", "400x300", "--at", "1.3,0.7,9", "--look", "0.2,0.1,0")
        self.assertEqual(picture.share("red"), 1)


class Crowded(Building):
    """Over 1,024 chunks within a kilometre."""
    def faces(self, frame, y):
        """The area of what is drawn facing up at that height."""
        area = 0
        for draw in frame.draws:
            points = [draw.positions[3 * index:3 * index + 3] for index in draw.indices]
            for a, b, c in zip(points[::3], points[1::3], points[2::3]):
                if all(draw.origin[1] + point[1] == y for point in (a, b, c)):
                    area += max(0, (b[2] - a[2]) * (c[0] - a[0]) - (b[0] - a[0]) * (c[2] - a[2])) / 2
        return area

    def test_a_large_fill_is_few_cells_that_cover_it_exactly_and_opens_where_it_is_dug(self):
        self.start()
        self.fill("3,0,3,509,70,509")
        view = self.client(self.server).view("town", attributes=1)
        frame = view.settle((-200, 72, -200), 2000, depth=CONTENTS)
        self.assertEqual((len(frame.cells), self.faces(frame, 70)), (1, 506 * 506))
        frame = view.settle((5, 72, 5), 2000, depth=CONTENTS)
        self.assertLess(len(frame.cells), 32 * 32 * 5 / 8)
        self.assertEqual(self.faces(frame, 70), 506 * 506)
        self.assertEqual([self.drop(3.5, 3.5), self.drop(250, 250), self.drop(2.5, 3.5)], [70, 70, None])

        revision = self.server.ask("tiles", "remove", "town", "--box", "40,20,40,44,70,44")["revision"]
        while frame.revision < revision or view.progress().pending:
            frame = view.settle((5, 72, 5), 2000)
        frame = view.look(CONTENTS)
        self.assertEqual((self.faces(frame, 70), self.faces(frame, 20)), (506 * 506 - 16, 16))
        self.assertEqual(self.drop(42, 42), 20)

    def test_groups_that_are_no_boxes_are_cubes_that_hold_their_tiles(self):
        self.start()
        self.fill("0,0,0,544,1,512", "slab")
        frame = self.client(self.server).view("town", detail=COARSEST, wants=DRAWING, attributes=1).settle(
            (0, 5, 0), 2000, depth=CONTENTS)
        self.assertEqual((len(frame.cells), self.faces(frame, 4)), (9 * 8, 544 * 512))


class Guide(Scenario):
    @examples("tiles.md", "composites:", "tiles fill")
    def test_its_example_builds_a_yard_that_streams_as_a_file(self, config, script):
        with Daemon(self.folder, text="socket: ./socket\n" + config) as daemon:
            script = f"PATH={shlex.quote(str(BUILD))}:$PATH\n{script}"
            result = daemon.run("/bin/sh", "-e", stdin=script, cwd=self.folder)
        self.assertIn("3,0,8 256, orientation 0", result.stdout)
        run("worldcache-bake", "inspect", self.folder / "yard.drft")
        daemon = self.daemon({"yard": self.nginx().url("yard.drft")})
        rays = "".join(f"{x} 10 {z} 0 -1 0 20\n" for x, z in [(4, 4), (4, 7.25), (3.5, 8.6)])
        self.assertEqual([round(hit["distance"], 4) for hit in daemon.ask_list("raycast", "yard", stdin=rays)],
                         [9, 5.25, 9.5])


if __name__ == "__main__":
    main()
