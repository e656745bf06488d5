"""worldcache-bake import: which triangles come out, and where."""
import json
import math
import pathlib
import unittest

from harness.baked import bounds, dot, facing, minus, points_of, unit
from harness import Process, environment, main, run, wait_until
from harness.pages import commands, examples
from harness.models import Gltf, Importing, alone, box, ring

SAMPLES = pathlib.Path("/usr/share/assimp/models")
QUARTER_TURN_ABOUT_Y = [0, math.sqrt(0.5), 0, math.sqrt(0.5)]
SQUARE_OBJ = "v 0 0 0\nv 2 0 0\nv 2 3 0\nv 0 3 0\nv 9 9 9\no wall\nf 1 2 3 4\n"


class Placing(Importing):
    def assert_faces_out(self, triangles, middle):
        for triangle in triangles:
            self.assertGreater(dot(facing(triangle), minus(triangle[0].position, middle)), 0)
            self.assert_close(triangle[0].normal, unit(facing(triangle)), 1e-3)

    def test_nested_transforms_place_a_mesh_in_gltf_and_glb(self):
        gltf = Gltf()
        child = gltf.add("nodes", mesh=gltf.mesh("crate", box()), translation=[1, 0, 0], scale=[2, 3, 4])
        gltf.place(children=[child], translation=[10, 20, 30], rotation=QUARTER_TURN_ABOUT_Y)
        for name in "model.gltf", "model.glb":
            world = self.imported(gltf.write(self.folder / name))
            self.assertEqual(world.version, (1, 24, 1))
            self.assertEqual(world.codes, {"HEAD", "WCHS", "MATL", "REGN", "MESH"})
            self.assertEqual(len(world.finest()), 12)
            for found in world.box, world.regions[0].box, bounds(points_of(world.finest())):
                self.assert_close(found, (10, 20, 27, 14, 23, 29))
            self.assert_faces_out(world.finest(), (12, 21.5, 28))

    def test_mirrored_and_sheared_nodes_face_out_however_they_are_stored(self):
        colors = {"COLOR_0": [(n / 8, 0, 0) for n in range(8)]}
        mirror = [-2, 0, 0, 0, 0.5, 1, 0, 0, 0, 0, 1, 0, 50, 0, 0, 1]
        for stored, repeats, attributes in ("MESH", False, {}), ("MSHC", True, {}), ("prop", True, colors):
            with self.subTest(stored):
                gltf = Gltf()
                mesh = gltf.mesh("crate", box((-1, -1, -1, 1, 1, 1)), **attributes)
                gltf.place(mesh, matrix=mirror)
                if repeats:
                    gltf.place(mesh)
                world = self.imported(gltf)
                region, = world.regions
                self.assertEqual("prop" if region.props else world.meshes[region.levels[0].meshes[0]].code, stored)
                mirrored = [triangle for triangle in world.finest() if triangle[0].position[0] > 25]
                self.assertEqual(len(mirrored), 12)
                self.assert_close(bounds(points_of(mirrored)), (47.5, -1, -1, 52.5, 1, 1))
                self.assert_faces_out(mirrored, (50, 0, 0))
                for _, matrices in region.props:
                    self.assertGreater(matrices[0][0] * matrices[0][5] * matrices[0][10], 0)

    def test_a_repeat_that_is_scaled_flat_is_kept(self):
        gltf = Gltf()
        mesh = gltf.mesh("crate", box())
        gltf.place(mesh)
        gltf.place(mesh, scale=[3, 0, 3])
        world = self.imported(gltf)
        self.assertEqual(len(world.finest()), 24)
        self.assert_close(world.box, (0, 0, 0, 3, 1, 3))

    def test_scale_and_up_axis_can_be_given(self):
        world = self.imported(alone(box((0, 0, 0, 100, 200, 300))), "--scale", 0.01, "--up", "z")
        self.assert_close((*world.box, world.unit_scale), (0, 0, -2, 1, 3, 0, 0.01))
        self.assert_faces_out(world.finest(), (0.5, 1.5, -1))

    def test_missing_normals_are_smooth_on_a_curve(self):
        positions, indices = ring(24)
        text = "".join("v %r %r %r\n" % tuple(position) for position in positions)
        text += "".join(f"f {a + 1} {b + 1} {c + 1}\n" for a, b, c in zip(*[iter(indices)] * 3))
        for triangle in self.imported(self.write("ring.obj", text)).finest():
            x, y, z = triangle[0].position
            core = 1.1 / math.hypot(x, z)
            self.assertGreater(dot(triangle[0].normal, unit((x - core * x, y, z - core * z))), 0.995)

    def test_an_obj_reads_the_same_however_it_was_saved(self):
        windows = SQUARE_OBJ.replace("\n", "\r\n")
        for text in (SQUARE_OBJ.strip().encode(), windows.encode("utf-8-sig"), windows.encode("utf-16"),
                     ("\ufeff" + SQUARE_OBJ).encode("utf-16-be"), SQUARE_OBJ.replace(" ", "\t").encode(),
                     SQUARE_OBJ.replace("\nv 2", "\n  v 2").replace("4\n", "4 # front\n").encode()):
            with self.subTest(text[:8]):
                world = self.imported(self.write("Møbel 1.OBJ", text))
                self.assertEqual((len(world.finest()), world.box), (2, [0, 0, 0, 2, 3, 0]))
                self.assertEqual(world.meshes[0].material["name"], "wall")

    def test_lines_are_left_out_with_a_warning(self):
        world = self.imported(self.write("model.obj", SQUARE_OBJ + "l 1 5\n"))
        self.assertEqual((len(world.finest()), world.box), (2, [0, 0, 0, 2, 3, 0]))
        self.assertIn("points and lines are left out", self.warnings)

    def test_a_place_too_far_for_floats_is_a_warning(self):
        self.imported(alone(box((5e5, 0, 4e6, 5e5 + 8, 8, 4e6 + 8))))
        self.assertIn("positions are rounded", self.warnings)

    def test_an_asset_is_plain_named_meshes_and_a_hull(self):
        gltf = Gltf()
        gltf.place(gltf.mesh("oak-0", box()), translation=[5, 0, 0])
        gltf.place(gltf.mesh("oak-1", box()), translation=[5, 0, 0])
        world = self.imported(gltf, "--asset")
        self.assertEqual(world.codes, {"HEAD", "WCHS", "MATL", "MESH", "COLL", "WCFM"})
        self.assertEqual([mesh.material["name"] for mesh in world.meshes], ["oak-0", "oak-1"])
        self.assertEqual(bounds(world.meshes[1].arrays["positions"]), (5, 0, 0, 6, 1, 1))
        self.assertCountEqual(world.hulls[0], box((5, 0, 0, 6, 1, 1))[0])


class Streaming(Importing):
    @examples("baking.md", "import harbour.glb", "url: harbour.drft", "--config harbour.yaml", "wait harbour")
    def test_the_guide_leads_from_a_model_to_ground_that_rays_hit(self, baking, config, starting, looking):
        bake, daemon, wait, _ = map(str.split, commands(baking + starting + looking))
        gltf = alone(box((-150, -1, -150, 150, 0, 150)))
        crate = gltf.mesh("crate", box())
        gltf.place(crate, translation=[10, 0, 0])
        gltf.place(crate, translation=[20, 0, 0], scale=[-2, 3, 1])
        gltf.write(self.folder / "harbour.glb")
        self.write("harbour.yaml", config)
        env = environment(self.folder)
        run(*bake, cwd=self.folder)
        self.enter(Process(*daemon[:-1], self.folder / daemon[-1], env=env))
        wait_until(lambda: run("worldcachectl", "status", env=env, code=None).returncode == 0, "the daemon")
        run(*wait, env=env)
        rays = "".join(f"{x} 9 0.5 0 -1 0 20\n" for x in (-140, 10.5, 19))
        hits = run("worldcachectl", "--json", "raycast", "harbour", stdin=rays, env=env).stdout.splitlines()
        self.assert_close([json.loads(hit)["distance"] for hit in hits], (9, 8, 6))


class Refusing(Importing):
    def test_what_is_no_model(self):
        self.assert_refused(self.folder / "absent.glb", "absent.glb: cannot read it: No such file")
        self.assert_refused(self.folder, "it is a folder")
        self.assert_refused(self.write("empty.obj", ""), "empty.obj: it is empty")
        self.assert_refused(self.write("notes.txt", "Buy milk.\n" * 9), "notes.txt: cannot read it as a model")
        self.assert_refused(self.write("cloud.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\n"), "no triangles")

    def test_a_download_that_was_cut_short(self):
        whole = alone(box()).write(self.folder / "whole.glb").read_bytes()
        self.assert_refused(self.write("part.glb", whole[:-40]), f"it has {len(whole) - 40} of its {len(whole)} bytes")

    def test_numbers_that_make_no_triangles(self):
        positions, indices = box()
        self.assert_refused(alone((positions, [*indices, 0, 1, 8])), "name vertices which it lacks")
        self.assert_refused(alone(([(0, math.nan, 0), *positions[1:]], indices)), 'mesh "shape": .* not finite')
        gltf = Gltf()
        gltf.place(gltf.mesh("crate", box()), name="lost", translation=[1e30, 0, 0])
        self.assert_refused(gltf, 'node "lost" puts mesh "crate" at a place that is too far')

    def test_writing_over_the_model(self):
        model = self.write("model.obj", SQUARE_OBJ)
        self.assertIn("it is the file to read", self.attempt(model, "-o", model, code=1).stderr)
        self.assertEqual(model.read_text(), SQUARE_OBJ)


@unittest.skipUnless(SAMPLES.exists(), "assimp-testmodels is not installed")
class Samples(Importing):
    def test_each_obj_has_the_triangles_and_bounds_of_its_text(self):
        for name, encoding in (("spider", "utf-8"), ("WusonOBJ", "utf-8"), ("concave_polygon", "utf-8"),
                               ("box_longline", "utf-8"), ("testmixed", "utf-8"), ("box_UTF16BE", "utf-16")):
            with self.subTest(name):
                path = SAMPLES / "OBJ" / f"{name}.obj"
                lines = [line.split() for line in path.read_text(encoding, "replace").splitlines() if line.strip()]
                points = [tuple(map(float, line[1:4])) for line in lines if line[0] == "v"]
                faces = [[int(word.split("/")[0]) for word in line[1:]] for line in lines if line[0] == "f"]
                found = self.imported(path).finest()
                self.assertEqual(len(found), sum(len(face) - 2 for face in faces))
                self.assert_close(bounds(points_of(found)), bounds(points[n - 1] for face in faces for n in face))

    def test_every_packing_of_the_textured_box(self):
        for version, packing, ending in (("glTF", "", "gltf"), ("glTF2", "", "gltf"), ("glTF2", "-Embedded", "gltf"),
                                         ("glTF2", "-Binary", "glb")):
            with self.subTest(version + packing):
                world = self.imported(SAMPLES / version / f"BoxTextured-glTF{packing}" / f"BoxTextured.{ending}")
                self.assertEqual((len(world.finest()), len(world.images)), (12, 1))
                self.assert_close(world.box, (-0.5, -0.5, -0.5, 0.5, 0.5, 0.5))
                self.assertEqual(world.meshes[0].material["albedo"], 0)

    def test_fbx_comes_out_in_metres_with_y_up_and_its_embedded_picture(self):
        # The file says that z is up, and its box stands on z = 0.
        world = self.imported(SAMPLES / "FBX" / "embedded_ascii" / "box.FBX")
        self.assert_close(world.box, (-0.6, 0, -0.6, 0.6, 1.2, 0.6), 0.001)
        self.assertEqual((len(world.finest()), len(world.images), world.meshes[0].material["albedo"]), (12, 1, 0))

    def test_mirrored_fbx_nodes_keep_their_winding_with_their_normals(self):
        found = self.imported(SAMPLES / "FBX" / "cubes_with_mirroring_and_pivot.fbx").finest()
        self.assertEqual(len(found), 420)
        self.assertTrue(all(dot(facing(triangle), triangle[0].normal) > 0 for triangle in found))

    def test_damaged_ones_are_refused_with_the_cause(self):
        self.assert_refused(SAMPLES / "glTF2" / "MissingBin" / "BoxTextured.gltf", "BoxTextured0.bin")
        self.assert_refused(SAMPLES / "glTF2" / "RecursiveNodes" / "RecursiveNodes.gltf", "recursive")


if __name__ == "__main__":
    main()
