"""worldcache-bake import: glTF's containers, accessors, scenes, poses, compression and limits."""
import json
import math
import os
import random
import shutil
import subprocess
import unittest

from harness import drft, main
from harness.baked import bounds, dot, facing, points_of, unit
from harness.models import Gltf, Importing, alone, box, ring, sheet

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)], [0, 1, 2]
QUARTER_TURN_ABOUT_Z = [0, 0, math.sqrt(0.5), math.sqrt(0.5)]


def primitive(gltf):
    return gltf.json["meshes"][0]["primitives"][0]


def shifted_by(x, y, z):
    return 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1


def places_in(holder):
    """Each value of a JSON document, as what holds it and its key there."""
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], (dict, list)):
            yield from places_in(holder[key])


class Reading(Importing):
    def assert_corners(self, model, expected, tolerance=1e-5):
        found = sorted(points_of(self.imported(model).finest()), key=lambda point: [round(x, 3) for x in point])
        self.assert_close(sum(found, ()), sum(sorted(expected), ()), tolerance)

    def with_buffer_at(self, uri):
        gltf = alone(TRIANGLE)
        gltf.json["buffers"] = [{"uri": uri, "byteLength": len(gltf.buffer)}]
        return gltf.write(self.folder / "model.gltf")


class Files(Reading):
    def test_it_reads_the_same_however_it_was_saved(self):
        gltf = alone(TRIANGLE)
        gltf.json["nodes"][0].update(name="café", extras={"id": 1 << 70}, children=None)
        text = json.dumps(json.loads(gltf.write(self.folder / "a.gltf").read_text()), ensure_ascii=False, indent=1)
        binary = gltf.write(self.folder / "a.glb").read_bytes()
        extended = binary[:8] + drft.u32(len(binary) + 12) + binary[12:] + drft.u32(4) + b"MORE" + bytes(4)
        for name, content in (("a.gltf", text.encode("utf-8-sig")), ("a.GLTF", text.encode("utf-16")),
                              ("a.gltf", text.replace("\n", "\r\n").encode("latin-1") + bytes(3)), ("a.json", text),
                              ("a.gltf", text.replace('"count": 3', '"count": 3.0')), ("download", binary),
                              ("a.gltf", binary), ("a.vrm", extended + b"tail")):
            with self.subTest(name=name, start=content[:8]):
                self.assert_corners(self.write(name, content), TRIANGLE[0])
                self.assertEqual(self.warnings, "")

    def test_uris_are_unescaped(self):
        data = alone(TRIANGLE).buffer
        self.write("my%20model.bin", bytes(len(data)))
        for name, uri in (("my model.bin", "my%20model.bin"), ("parts/é#.bin", "parts/%C3%A9%23.bin"),
                          ("100%41.bin", "100%41.bin"), ("unused", "data:," + "".join(f"%{n:02x}" for n in data))):
            self.write(name, data)
            self.assert_corners(self.with_buffer_at(uri), TRIANGLE[0])

    def test_a_buffer_that_is_no_plain_local_file_is_refused(self):
        os.mkfifo(self.folder / "pipe.bin")
        (self.folder / "folder.bin").mkdir()
        self.write("short.bin", bytes(8))
        for uri, cause in (("pipe.bin", 'no plain file "pipe.bin"'), ("folder.bin", "no plain file"),
                           ("https://example.invalid/a.bin", "not a local file"), ("short.bin", "cut short"),
                           ("data:;base64,*", "data URI is damaged"), ("data:;base64,AAAA", "it has 3 of its 48")):
            self.assert_refused(self.with_buffer_at(uri), "buffer 0: .*" + cause)

    def test_what_is_not_gltf_2_is_refused_with_the_cause(self):
        self.assert_refused(self.write("a.gltf", '{"asset":\n[}'), "its JSON is damaged at line 2")
        self.assert_refused(self.write("a.gltf", '{"asset": {"version": "3.0"}}'), "it needs glTF 3.0")
        self.assert_refused(self.write("a.glb", "version https://git-lfs.example/spec/v1\noid sha256:0\n"), "Git LFS")
        self.assert_refused(self.write("a.glb", b"glTF" + drft.u32(2, 24, 8) + b"JSON{}  "), "runs past")

    def test_an_unknown_extension_is_named_and_refused_only_if_it_is_required(self):
        gltf = alone(TRIANGLE)
        gltf.json.update(extensionsUsed=["EXAMPLE_new"], extensionsRequired=["EXAMPLE_new"])
        self.assert_refused(gltf, "it requires the extension EXAMPLE_new")
        gltf.json.update(extensionsRequired=["KHR_materials_sheen"])
        self.imported(gltf)
        self.assertRegex(self.warnings, "(?s)KHR_materials_sheen is left out.*EXAMPLE_new is not supported")


class Accessors(Reading):
    def test_every_component_type_plain_and_normalised_at_a_stride(self):
        for code, most in ("b", 127), ("B", 255), ("h", 32767), ("H", 65535):
            for normalized in False, True:
                with self.subTest(code=code, normalized=normalized):
                    # The most negative number is -1 too.
                    least = -most - 1 if code.islower() else 0
                    gltf, rows = Gltf(), [(least, 0, 0), (most, 0, 0), (0, 1, 0)]
                    positions = gltf.accessor(rows, code, stride=12, normalized=normalized)
                    uvs = gltf.accessor([row[:2] for row in rows], code, stride=8, normalized=normalized)
                    gltf.place(gltf.mesh("", (positions, [0, 1, 2]), TEXCOORD_0=uvs))
                    expected = [tuple(max(-1, x / most) for x in row) for row in rows] if normalized else rows
                    self.assert_corners(gltf, expected, 1e-7)
                    for corner in self.imported(gltf).finest()[0]:
                        self.assertEqual(corner.uv, corner.position[:2])

    def test_sparse_values_replace_strided_ones_or_zeroes(self):
        for has_base in True, False:
            gltf = Gltf()
            sparse = dict(count=2, indices=dict(bufferView=gltf.view(bytes((9, 1, 2))), byteOffset=1,
                                                componentType=5121),
                          values=dict(bufferView=gltf.view(drft.f32(3, 0, 0, 0, 2, 0))))
            positions = gltf.accessor([(0, 0, 7), *TRIANGLE[0][1:]], stride=20, sparse=sparse)
            if not has_base:
                del gltf.json["accessors"][positions]["bufferView"]
            gltf.place(gltf.mesh("", (positions, [0, 1, 2])))
            self.assert_corners(gltf, [(0, 0, 7 * has_base), (0, 2, 0), (3, 0, 0)])

    def test_strips_and_fans_face_one_way_with_and_without_indices(self):
        strip = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0), (0, 2, 0), (1, 2, 0)]
        fan = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0)]
        for mode, points, indices, count in ((5, strip, None, 4), (5, strip, [0, 1, 2, 3, 3, 2, 2, 3, 4, 5], 4),
                                             (6, fan, None, 3), (6, fan, range(5), 3)):
            gltf = alone((points, [0, 1, 2]))
            primitive(gltf).update(mode=mode, indices=indices and gltf.accessor(indices, "B"))
            areas = [facing(triangle)[2] / 2 for triangle in self.imported(gltf).finest()]
            self.assertEqual((len(areas), sum(areas), min(areas) > 0), (count, 2, True))

    def test_absent_normals_are_flat(self):
        for triangle in self.imported(alone(ring(12))).finest():
            for corner in triangle:
                self.assertGreater(dot(corner.normal, unit(facing(triangle))), 0.99999)

    def test_a_wrong_value_is_refused_with_its_place(self):
        for kind, change, cause in (
                ("accessors", dict(count=4), "node 0: mesh 0: accessor 0: it ends at byte 48 of a buffer view of 36"),
                ("accessors", dict(count=-1), '"count" is not a whole number'),
                ("accessors", dict(type="VEC2"), 'its type is "VEC2"'),
                ("accessors", dict(componentType=5124), '"componentType" 5124'),
                ("accessors", dict(bufferView=7), 'item 7 of "bufferViews", which has 2'),
                ("accessors", dict(count=2), "vertices which it lacks: 2 of 2"),
                ("bufferViews", dict(byteOffset=16), "buffer view 0: it ends at byte 52 of a buffer of 48"),
                ("bufferViews", dict(byteStride=4), "lie only 4 apart"),
                ("nodes", dict(scale=[1, 2]), 'node 0: "scale" is not 3 numbers'),
                ("nodes", dict(name=5), '"name" is not a string')):
            gltf = alone(TRIANGLE)
            gltf.json[kind][0].update(change)
            self.assert_refused(gltf, cause)


class Scenes(Reading):
    def test_only_the_default_scene_is_imported(self):
        gltf = alone(TRIANGLE)
        gltf.json["scene"] = gltf.add("scenes", nodes=[gltf.add("nodes", mesh=0, translation=[0, 0, 5])])
        self.assertEqual((self.imported(gltf).box, self.warnings), ([0, 0, 5, 1, 1, 5], ""))
        del gltf.json["scene"]
        self.assertEqual(self.imported(gltf).box, [0, 0, 0, 1, 1, 0])
        self.assertIn("no default scene", self.warnings)
        del gltf.json["scenes"]
        self.assertEqual(self.imported(gltf).box, [0, 0, 0, 1, 1, 5])

    def test_a_child_that_is_also_a_root_is_placed_once_and_a_hidden_one_not_at_all(self):
        gltf = alone(TRIANGLE)
        gltf.place(children=[0], translation=[0, 0, 5])
        gltf.place(children=[gltf.add("nodes", mesh=0)], extensions={"KHR_node_visibility": {"visible": False}})
        self.assert_corners(gltf, [(x, y, 5) for x, y, _ in TRIANGLE[0]])
        self.assertIn("KHR_node_visibility", self.warnings)

    def test_primitives_are_numbered_and_take_only_their_own_vertices(self):
        gltf = alone((TRIANGLE[0] + [(0, 0, 9), (math.nan, 0, 0)], [0, 1, 2]))
        gltf.json["meshes"][0]["primitives"].append(dict(primitive(gltf), indices=gltf.accessor([3, 1, 2], "H")))
        self.assertEqual([(mesh.material["name"], bounds(mesh.arrays["positions"])[5])
                          for mesh in self.imported(gltf).meshes], [("shape-0", 0), ("shape-1", 9)])

    def test_instances_are_placed_within_their_node(self):
        gltf = alone(TRIANGLE)
        attributes = dict(TRANSLATION=gltf.accessor([(5, 0, 0), (10, 0, 0)]),
                          SCALE=gltf.accessor([(1, 1, 1), (2, 3, 1)]),
                          ROTATION=gltf.accessor([(0, 0, 0, 127), (0, 0, 90, 90)], "b", normalized=True))
        gltf.json["nodes"][0].update(scale=[1, 2, 1],
                                     extensions={"EXT_mesh_gpu_instancing": {"attributes": attributes}})
        self.assert_corners(gltf, [(5, 0, 0), (6, 0, 0), (5, 2, 0), (10, 0, 0), (10, 4, 0), (7, 0, 0)])

    def test_lights_go_by_index_whatever_they_and_their_nodes_are_called(self):
        gltf = alone(TRIANGLE)
        gltf.json["nodes"][0]["name"] = "lamp"
        lights = [dict(name="lamp", type="point", color=[0.5, 0, 0], intensity=10),
                  dict(name="lamp", type="directional")]
        gltf.json["extensions"] = {"KHR_lights_punctual": {"lights": lights}}
        for x, light in (1, 0), (2, 1), (3, 0):
            gltf.place(name="lamp", translation=[x, 0, 0], extensions={"KHR_lights_punctual": {"light": light}})
        self.assertEqual([(light.position[0], light.kind, light.color,
                           light.intensity) for light in self.imported(gltf).lights],
                         [(1, 0, (0.5, 0, 0), 10), (2, 2, (1, 1, 1), 1), (3, 0, (0.5, 0, 0), 10)])

    def test_morph_targets_take_the_nodes_weights_or_else_the_meshs(self):
        gltf = alone(TRIANGLE)
        primitive(gltf)["targets"] = [{"POSITION": gltf.accessor([(0, 0, z)] * 3)} for z in (2, 16)]
        gltf.json["meshes"][0]["weights"] = [0.5, 0]
        gltf.place(0, weights=[1, 0.25])
        self.assert_corners(gltf, [(x, y, z) for x, y, _ in TRIANGLE[0] for z in (1, 6)])

    def test_a_skinned_mesh_follows_its_joints_and_not_its_node(self):
        gltf = Gltf()
        mesh = gltf.mesh("arm", TRIANGLE, NORMAL=[(1, 0, 0)] * 3,
                         JOINTS_0=gltf.accessor([(0, 0, 0, 0), (1, 0, 0, 0), (0, 0, 0, 0)], "B"),
                         WEIGHTS_0=[(1, 0, 0, 0), (1, 0, 0, 0), (0.5, 0, 0, 0)],
                         JOINTS_1=gltf.accessor([(1, 0, 0, 0)] * 3, "H"),
                         WEIGHTS_1=[(0,) * 4, (0,) * 4, (0.5, 0, 0, 0)])
        elbow = gltf.add("nodes", translation=[0, 0, 4], rotation=QUARTER_TURN_ABOUT_Z)
        gltf.place(children=[elbow], translation=[10, 0, 0])
        binds = gltf.accessor([shifted_by(0, 0, 0), shifted_by(0, 0, -2)])
        gltf.place(mesh, skin=gltf.add("skins", joints=[1, elbow], inverseBindMatrices=binds), translation=[99, 0, 0])
        self.assert_corners(gltf, [(10, 0, 0), (10, 1, 2), (9.5, 0.5, 1)])
        self.assert_close(max(self.imported(gltf).finest()[0], key=lambda corner: corner.position[2]).normal, (0, 1, 0))


class Compression(Reading):
    def obj(self, shape):
        positions, indices = shape
        lines = [f"v {x} {y} {z}\nvt {x / 512} {z / 512}" for x, y, z in positions]
        lines += ["f " + " ".join(f"{n + 1}/{n + 1}" for n in indices[at:at + 3]) for at in range(0, len(indices), 3)]
        return self.write("source.obj", "\n".join(lines) + "\n")

    @unittest.skipUnless(shutil.which("gltfpack"), "gltfpack is not installed")
    def test_what_gltfpack_writes(self):
        gltf = Gltf()
        mesh = gltf.mesh("", box(), NORMAL=[unit((x - 0.5, y - 0.5, z - 0.5)) for x, y, z in box()[0]])
        for x in range(0, 40, 4):
            gltf.place(mesh, translation=[x, 0, 0], rotation=QUARTER_TURN_ABOUT_Z)
        source, packed = gltf.write(self.folder / "source.glb"), self.folder / "packed.glb"
        for options in [], ["-c"], ["-cc"], ["-cc", "-noq"], ["-cc", "-mi"], ["-cf"]:
            with self.subTest(options):
                subprocess.run(["gltfpack", "-i", source, "-o", packed, *options], check=True, capture_output=True)
                world = self.imported(packed)
                found = world.finest()
                self.assertEqual(sum(len(mesh.copies) for mesh in world.meshes[:2]), 10, "one mesh, and its copies")
                self.assertEqual((len(found), self.warnings), (120, ""))
                self.assert_close(bounds(points_of(found)), (-1, 0, 0, 36, 1, 1), 0.005)
                for (x, y, z), normal, _, _ in sum(found, ()):
                    self.assert_close(normal, unit(((x + 2) % 4 - 1.5, y - 0.5, z - 0.5)), 0.02)

    def draco(self, data, count=3):
        gltf = Gltf()
        attributes = {name: gltf.add("accessors", componentType=5126, count=count, type=kind)
                      for name, kind in (("POSITION", "VEC3"), ("TEXCOORD_0", "VEC2"))}
        extension = {"bufferView": gltf.view(data), "attributes": {"POSITION": 0, "TEXCOORD_0": 1}}
        gltf.place(gltf.add("meshes", primitives=[dict(
            attributes=attributes, indices=gltf.add("accessors", componentType=5123, count=3, type="SCALAR"),
            extensions={"KHR_draco_mesh_compression": extension})]))
        return gltf

    @unittest.skipUnless(shutil.which("draco_encoder"), "Draco's tools are not installed")
    def test_draco_past_65535_vertices(self):
        source, packed = self.obj(sheet(256, lambda u, v: (256 * u, 0, 256 * v))), self.folder / "mesh.drc"
        subprocess.run(["draco_encoder", "-i", source, "-o", packed, "-qp", "16"], check=True, capture_output=True)
        self.assert_refused(self.draco(packed.read_bytes()[:-99]), "its Draco data is damaged")
        mesh, = self.imported(self.draco(packed.read_bytes(), 257 * 257), "--asset").meshes
        positions = mesh.arrays["positions"]
        self.assertEqual((len(positions), len(mesh.indices)), (257 * 257, 6 * 256 * 256))
        self.assertLess(max(math.dist(positions[a], positions[b]) for a,
                            b in zip(mesh.indices[::3], mesh.indices[1::3])), 1.5)
        self.assertLess(max(abs(u - x / 512) for (u, _), (x, _, _) in zip(mesh.arrays["uvs"], positions)), 0.001)

    def test_compressed_data_cannot_claim_more_than_it_could_hold(self):
        self.assert_refused(self.draco(b"DRACO\2\2\1\1\0\0\0" + b"\xff\xff\xff\x7f" * 2), "it unpacks to more than")
        for change, cause in ((dict(count=1 << 36), "36 bytes of meshopt data cannot hold"),
                              (dict(byteStride=6), "cannot hold 3"),
                              (dict(filter="QUATERNION"), "cannot hold 3"), ({}, "meshopt data is damaged")):
            gltf = alone(TRIANGLE)
            packed = dict(dict(buffer=0, byteLength=36, byteStride=12, count=3, mode="ATTRIBUTES"), **change)
            gltf.json["bufferViews"][0]["extensions"] = {"EXT_meshopt_compression": packed}
            self.assert_refused(gltf, cause)


class Limits(Reading):
    def test_nodes_that_are_not_trees(self):
        for children, cause in ([[0]], "node 0 is its own ancestor"), ([[1], [2], [0]], "recursive"), \
                ([[n + 1, n + 1] for n in range(40)] + [[]], "has another parent"):
            gltf = alone(TRIANGLE)
            gltf.json["nodes"] = [dict(mesh=0, children=own) for own in children]
            self.assert_refused(gltf, cause)

    def test_a_deep_tree_takes_no_stack(self):
        gltf, depth = alone(TRIANGLE), 50000
        gltf.json["nodes"] = [dict(children=[n + 1], translation=[0, 0, 0.01],
                                   camera=0) for n in range(depth)] + [dict(mesh=0)]
        self.assert_close(self.imported(gltf).box, (0, 0, 500, 1, 1, 500))

    def test_a_few_bytes_cannot_claim_a_great_many_things(self):
        gltf = alone(TRIANGLE)
        nothing = gltf.add("accessors", componentType=5126, count=3 << 30, type="VEC3")
        gltf.json["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": nothing}}}
        self.assert_refused(gltf, "places meshes more than 4194304 times")
        gltf.json["accessors"][nothing]["count"] = 3 << 20
        self.assert_refused(gltf, "it unpacks to more than")
        gltf.json["accessors"][nothing]["count"] = 3 << 30
        gltf.json["nodes"][0]["extensions"] = None
        primitive(gltf).update(attributes={"POSITION": nothing}, indices=None)
        self.assert_refused(gltf, "it unpacks to more than")

    def test_instances_count_towards_the_limit_on_triangles(self):
        gltf = alone(sheet(100, lambda u, v: (u, 0, v)))
        places = gltf.add("accessors", componentType=5126, count=1 << 18, type="VEC3")
        gltf.json["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}}
        self.assert_refused(gltf, "more than 4294967296 triangles")
        self.assertIn("more than 16777216 triangles", self.attempt(gltf, "--asset", code=1).stderr)
        gltf.json["nodes"][0]["scale"] = [1, 0, 1]
        self.assert_refused(gltf, "scaled flat, .* more than 16777216 triangles")
        gltf.json["nodes"][0]["scale"] = [0, 0, 0]
        self.assert_refused(gltf, "no triangles")

    def test_any_value_in_any_place_is_imported_or_refused_in_one_line(self):
        gltf = alone(box(), TEXCOORD_0=[(0, 0)] * 8)
        primitive(gltf)["material"] = gltf.add("materials", normalTexture=gltf.texture(b"none"),
                                               emissiveFactor=[1, 0, 0])
        text, chance = gltf.write(self.folder / "model.gltf").read_text(), random.Random(1)
        for _ in range(40):
            document = json.loads(text)
            holder, key = chance.choice(list(places_in(document)))
            holder[key] = chance.choice([-1, 0, 1, 1e30, 1 << 39, 0.5, "", [], {}, True, None])
            result = self.attempt(self.write("model.gltf", json.dumps(document)), code=None)
            self.assertIn(result.returncode, (0, 1))
            self.assertEqual(sum("warning" not in line for line in result.stderr.splitlines()), result.returncode)


if __name__ == "__main__":
    main()
