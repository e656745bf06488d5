"""worldcachectl export, read back by parsers of the tests' own."""
import json
import struct

from harness import Scenario, drft, main
from harness.drft import TRIANGLE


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

    def test_a_failure_leaves_the_old_file_alone(self):
        file = drft.File()
        file.mesh(TRIANGLE[0], [0, 1, 3])
        path = self.folder / "out" / "kept.obj"
        daemon = self.serve(file)
        self.assertIn("kept.obj", daemon.ctl("export", "town", "--box", "0,0,0,1,1,1", "-o", path, code=1).stderr)
        path.parent.mkdir()
        path.write_text("old")
        self.assertIn("MESH", daemon.ctl("export", "town", "--box", "0,0,0,1,1,1", "-o", path, code=1).stderr)
        self.assertEqual([(found, found.read_text()) for found in path.parent.iterdir()], [(path, "old")])


if __name__ == "__main__":
    main()
