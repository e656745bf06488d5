"""worldcachectl export, and dump under change, read back by parsers of the tests' own."""
import contextlib
import itertools
import json
import struct
import subprocess
import threading

from harness import Scenario, drft, main, program, sanitized, wait_until
from harness.drft import TRIANGLE
from harness.editing import FLAT, VALLEY, Editing
from harness.scripted import Scripted


def read_obj(path):
    rows = [line.split() for line in path.read_text().splitlines()]
    points = [tuple(map(float, row[1:])) for row in rows if row[0] == "v"]
    return sorted([points[int(index) - 1] for index in row[1:]] for row in rows if row[0] == "f")


def open_glb(path):
    """Its JSON, and a function that reads an accessor."""
    data = path.read_bytes()
    magic, version, length, json_length = struct.unpack_from("<4s3I", data)
    assert (magic, version, length) == (b"glTF", 2, len(data))
    gltf = json.loads(data[20:20 + json_length])

    def read(index, form):
        accessor = gltf["accessors"][index]
        view = gltf["bufferViews"][accessor["bufferView"]]
        start = 28 + json_length + view["byteOffset"] + accessor["byteOffset"]
        return [struct.unpack_from(form, data, start + i * view.get("byteStride", 4)) for i in range(accessor["count"])]

    return gltf, read


def read_glb(path):
    gltf, read = open_glb(path)
    found = []
    for node in gltf.get("nodes", []):
        primitive, = gltf["meshes"][node["mesh"]]["primitives"]
        points = [tuple(map(sum, zip(point, node.get("translation", (0, 0, 0)))))
                  for point in read(primitive["attributes"]["POSITION"], "<3f")]
        found += map(list, zip(*[(points[index] for index, in read(primitive["indices"], "<I"))] * 3))
    return sorted(found)


class Exporting(Scenario):
    def test_both_formats_hold_the_finest_triangles_of_the_cells_that_meet_the_box(self):
        file = drft.File()
        mirror = [-1, *drft.translation(5, 0, 0)[1:]]
        file.region(1, (0, 0, 0, 9, 9, 9), [(0, [0]), (4, [1])], props=[(2, [mirror])])
        for _ in range(3):
            file.mesh(*TRIANGLE)
        file.region(2, (10, 0, 0, 19, 9, 9), [(0, [3])])
        file.box((10, 0, 0, 19, 9, 9))
        x = 5e6 + 0.25
        daemon = self.daemon({"far": {"files": [{"url": file.write(self.folder / "a.drft"), "at": [x, 0, 0]}]}})
        for name, read in ("out.obj", read_obj), ("out.glb", read_glb):
            daemon.ctl("export", "far", "--box", f"{x + 8},8,8,{x + 9.5},20,20", "-o", self.folder / name)
            self.assertEqual(read(self.folder / name), [[(x, 0, 0), (x + 1, 0, 0), (x, 1, 0)],
                                                        [(x + 5, 0, 0), (x + 5, 1, 0), (x + 4, 0, 0)]])
            daemon.ctl("export", "far", "--box", "0,0,0,1,1,1", "-o", self.folder / name)
            self.assertEqual(read(self.folder / name), [])

    def test_a_white_vertex_takes_its_materials_colour(self):
        file = drft.File()
        file.mesh(*TRIANGLE, colors=[1, 1, 1, 0.5, 0.5, 0.5, 1, 1, 0])
        file.materials([("paint", (0.25, 0.5, 0.75), -1)])
        self.serve(file).ctl("export", "town", "--box", "-1,-1,-1,1,1,1", "-o", self.folder / "out.glb")
        gltf, read = open_glb(self.folder / "out.glb")
        self.assertEqual(read(gltf["meshes"][0]["primitives"][0]["attributes"]["COLOR_0"], "<3f"),
                         [(0.25, 0.5, 0.75), (0.5, 0.5, 0.5), (1, 1, 0)])

    def test_a_box_larger_than_the_budget_has_each_cell_once(self):
        daemon = self.serve(drft.town(6, copies=25, vertices=1000), cache={"memory": "16MiB"})
        summary = daemon.ask("export", "town", "--box", "-1e6,-1e6,-1e6,1e6,1e6,1e6", "-o", self.folder / "all.glb")
        self.assertEqual(summary, {"cells": 36, "vertices": 36 * 25008, "triangles": 36 * 26 * 12})

    def test_generated_ground_is_covered_once(self):
        daemon = self.daemon({"plain": {"terrain": {"flat": 3}}})
        daemon.ctl("export", "plain", "--box", "1,-1e6,1,100,1e6,2", "-o", self.folder / "plain.obj")
        triangles = read_obj(self.folder / "plain.obj")
        xs, ys, zs = zip(*(corner for triangle in triangles for corner in triangle))
        area = sum((b[2] - a[2]) * (c[0] - a[0]) - (b[0] - a[0]) * (c[2] - a[2]) for a, b, c in triangles) / 2
        self.assertTrue(min(xs) <= 1 and max(xs) >= 100)
        self.assertEqual((set(ys), area), ({3}, (max(xs) - min(xs)) * (max(zs) - min(zs))))

    def test_an_error_leaves_the_old_file_alone(self):
        file = drft.File()
        file.mesh(TRIANGLE[0], [0, 1, 3])
        path = self.folder / "out" / "kept.obj"
        daemon = self.serve(file)
        self.assertIn("kept.obj", daemon.ctl("export", "town", "--box", "0,0,0,1,1,1", "-o", path, code=1).stderr)
        path.parent.mkdir()
        path.write_text("old")
        self.assertIn("MESH", daemon.ctl("export", "town", "--box", "0,0,0,1,1,1", "-o", path, code=1).stderr)
        self.assertEqual([(found, found.read_text()) for found in path.parent.iterdir()], [(path, "old")])

    def test_land_that_cannot_fit_is_refused_before_it_is_generated(self):
        daemon = self.daemon({"valley": {"terrain": {"seed": 7}}})
        for name, reach, cause in [("a.obj", 1e6, "10000"), ("a.glb", 1e6, "10000"), ("a.drft", 1e6, "10000"),
                                   ("a.glb", 5000, "4 GiB"), ("a.drft", 5000, "4 GiB")]:
            box = f"--box={-reach},-1e6,{-reach},{reach},1e6,{reach}"
            self.assertIn(cause, daemon.ctl("export", "valley", box, "-o", self.folder / name, code=1).stderr)
        self.assertLess(daemon.status()["blocks_built"], 500)

    def test_a_file_is_larger_than_the_memory_that_writes_it(self):
        daemon = self.daemon({"plain": {"terrain": {"flat": 3}}})

        def export(name, side):
            command = [program("worldcachectl"), "export", "plain", f"--box=1,0,1,{side - 1},9,{side - 1}", "-o",
                       self.folder / name]
            # The limit counts the heap and not the daemon's shared memory. A sanitizer cannot run under it.
            limit = [] if sanitized() else ["prlimit", f"--data={12 << 20}"]
            subprocess.run([*limit, *command], env=daemon.env, check=True, capture_output=True)
            return (self.folder / name).stat().st_size

        for name in "a.obj", "a.glb", "a.drft":
            self.assertGreater(export(name, 640), 12 << 20)
        self.assertEqual(len(drft.regions(self.folder / "a.drft")), 100)

    def test_tiles_with_millions_of_faces_are_exported_in_little_memory(self):
        spots = [{"at": at} for at in itertools.product(range(0, 16, 2), repeat=3)]
        daemon = self.daemon({"void": {"editable": True, "tiles": {"composites": {
            "mist": {"number": 256, "size": 16, "blocks": spots}}}}}, state_dir=self.folder / "state")
        daemon.ctl("tiles", "fill", "void", "--box=10,0,0,18,4,8", "--shape", "mist")
        limit = [] if sanitized() else ["prlimit", f"--data={48 << 20}"]
        command = [program("worldcachectl"), "--json", "export", "void", "--box=0,0,0,30,9,9", "-o",
                   self.folder / "mist.glb"]
        summary = subprocess.run([*limit, *command], env=daemon.env, check=True, capture_output=True).stdout
        self.assertEqual(json.loads(summary)["triangles"], 8 * 4 * 8 * len(spots) * 12)

    def test_things_far_apart_in_a_world_without_land(self):
        daemon = self.daemon({"void": {"editable": True}}, state_dir=self.folder / "state")
        for x in -900000, 900000:
            daemon.ctl("tiles", "put", "void", f"--at={x},0,{x}", "--shape", "cube")
            daemon.ctl("object", "add", "void", f"--at={x},0,{-x}", "--kind", "crate")
        summary = daemon.ask("export", "void", "--box=-1e6,-1e6,-1e6,1e6,1e6,1e6", "-o", self.folder / "all.obj")
        self.assertEqual((summary["cells"], summary["triangles"]), (4, 48))


@contextlib.contextmanager
def meanwhile(change):
    """Calls `change` with 0, 1, 2 and so on from another thread, from before the body starts until it ends."""
    done, errors, calls = threading.Event(), [], []

    def repeat():
        try:
            for turn in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
                change(turn)
                calls.append(turn)
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        wait_until(lambda: calls or errors, "the first change")
        yield
    finally:
        done.set()
        thread.join()
    if errors:
        raise errors[0]


class UnderEdits(Editing):
    def export(self, path):
        return self.yard.ask("export", "yard", "--box=1,-9,1,1500,9,60", "-o", path)

    def test_edits_far_away_change_nothing(self):
        self.open(FLAT)
        self.add((10, 0, 10))
        self.export(self.folder / "quiet.glb")
        with meanwhile(lambda turn: self.add((30000, 0, turn))):
            self.export(self.folder / "busy.glb")
        self.assertEqual((self.folder / "busy.glb").read_bytes(), (self.folder / "quiet.glb").read_bytes())

    def test_strokes_that_come_faster_than_the_land_is_rebuilt(self):
        self.open(VALLEY)
        with meanwhile(lambda _: self.do("ground raise", at=(5, 5), radius=9, by=0.01)):
            self.yard.ctl("export", "yard", "--box=-9,-9,-9,9,9,9", "-o", self.folder / "out.glb")
        gltf, read = open_glb(self.folder / "out.glb")
        corners = [{y for x, y, z in read(mesh["primitives"][0]["attributes"]["POSITION"], "<3f") if x == z == 0}
                   for mesh in gltf["meshes"]]
        # The four chunks that meet under the strokes agree on the height there. Their skirts hang below it.
        self.assertEqual(len({max(heights) for heights in corners if heights}), 1, corners)

    def test_what_moves_from_end_to_end_of_the_box_is_there_once(self):
        self.open(FLAT)
        crate = self.add((20, 1, 20))

        def move(turn):
            """Each batch takes a crate and a tile to the other end, and one metre on."""
            x, before = 20 + turn % 2 * 1400 + turn % 16, 20 + (turn - 1) % 2 * 1400 + (turn - 1) % 16
            self.batch({"edit": "object move", "id": crate, "at": [x, 1, 20]},
                       {"edit": "tiles remove", "box": [before, 5, 20, before + 1, 6, 21]},
                       {"edit": "tiles put", "at": [x, 5, 20], "shape": "cube"})

        with meanwhile(move):
            for _ in range(3):
                summary = self.export(self.folder / "out.glb")
                self.assertEqual((summary["cells"], summary["triangles"]), (24 + 2, 24 * 8192 + 24))
        gltf, read = open_glb(self.folder / "out.glb")
        boxes = [accessor for accessor in gltf["accessors"] if "min" in accessor and accessor["max"][1] > 0]
        self.assertEqual(len({int(box["max"][0] + 0.75) for box in boxes}), 1, boxes)


class UnderNewVersions(Scenario):
    """A town's towers grow from 10 m to 20 m while it is being read."""

    OLD, NEW = (drft.town(4, copies=5, vertices=300, height_m=height).bytes() for height in (10, 20))

    def heights(self, daemon, command):
        if command == "dump":
            meshes = daemon.ask("dump", "town")["meshes"]
            return {max(mesh["positions"][1::3]) for mesh in meshes if len(mesh["positions"]) > 3 * 300}
        daemon.ctl("export", "town", "--box=-1e6,-1e6,-1e6,1e6,1e6,1e6", "-o", self.folder / "out.glb")
        return {item["max"][1] for item in open_glb(self.folder / "out.glb")[0]["accessors"] if "max" in item} - {0}

    def test_the_origin_gets_a_new_version(self):
        for command in "export", "dump":
            def replace_once_asked(request, reply):
                if request.number == opened + 1:
                    origin.put(self.NEW)

            opened = -1
            origin = self.enter(Scripted(self.OLD, replace_once_asked))
            daemon = self.daemon({"town": origin.url(f"{command}.drft")})
            daemon.world("town", "ready")
            opened = len(origin.requests)
            self.assertEqual(self.heights(daemon, command), {20}, command)
            daemon.stop()

    def test_a_local_file_is_replaced_several_times(self):
        path = self.folder / "town.drft"

        def replace(turn):
            if turn < 6:
                path.with_suffix(".new").write_bytes((self.NEW, self.OLD)[turn % 2])
                path.with_suffix(".new").replace(path)
            daemon.ctl("refresh")

        path.write_bytes(self.OLD)
        daemon = self.daemon({"town": path})
        for command in "export", "dump":
            with meanwhile(replace):
                self.assertIn(self.heights(daemon, command), ({10}, {20}), command)


if __name__ == "__main__":
    main()
