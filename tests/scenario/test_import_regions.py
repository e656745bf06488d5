"""worldcache-bake import: repeats, regions, levels, collision and the order of things in the file."""
import collections
import math
import random

from harness.baked import bounds, dot, points_of
from harness import drft, main
from harness.models import Gltf, Importing, alone, box, farthest, hills, ring, sheet, smooth_normals


def bare(triangles):
    return [tuple(corner.position for corner in triangle) for triangle in triangles]


def middles(triangles):
    return [tuple(sum(axis) / 3 for axis in zip(*triangle)) for triangle in triangles]


def in_rows(shape, count, **attributes):
    gltf = Gltf()
    mesh = gltf.mesh("thing", shape, **attributes)
    for n in range(count):
        gltf.place(mesh, translation=[n % 10 * 5, 0, n // 10 * 5])
    return gltf


class Repeats(Importing):
    def test_a_light_mesh_becomes_a_piece(self):
        world = self.imported(in_rows(box(), 200, TEXCOORD_0=[(n, 2 * n) for n in range(8)]))
        piece, assembly = world.meshes[:2]
        self.assertEqual((len(piece.arrays["positions"]), len(assembly.copies)), (24, 200))
        self.assertEqual((assembly.material["name"], world.box), ("thing", [0, 0, 0, 46, 1, 96]))
        # By the format's formula, these leave the piece's uvs as they are.
        self.assertEqual({copy[3] for copy in assembly.copies}, {(1, 1, 1, 1, 1, 1, 0, 0)})
        for normal, tangent in zip(piece.arrays["normals"], piece.arrays["tangents"]):
            self.assert_close((dot(normal, tangent), dot(tangent, tangent)), (0, 1))

    def test_a_heavy_mesh_becomes_one_prop_that_regions_share_and_coarse_levels_stand_in_for(self):
        world = self.imported(in_rows(ring(40), 40, NORMAL=smooth_normals(ring(40))), "--region-size", 25)
        self.assertGreater(len(world.regions), 1)
        self.assertEqual(len({mesh for region in world.regions for mesh, _ in region.props}), 1)
        self.assertEqual(sum(len(matrices) for region in world.regions for _, matrices in region.props), 40)
        for region in world.regions:
            self.assertEqual(len(world.meshes[region.levels[1].meshes[0]].copies), len(region.props[0][1]))
        self.attempt(self.folder / "model.glb", "--region-size", 25, "--levels", 1, code=0)
        self.assertLess(self.output.stat().st_size, 40 * 1600 * 12, "smaller than even the positions, repeated")

    def test_equal_meshes_share_a_piece_and_keep_their_names(self):
        gltf = Gltf()
        for n, name in enumerate(("left", "right")):
            gltf.place(gltf.mesh(name, box()), translation=[2 * n, 0, 0])
        piece, *assemblies = self.imported(gltf).meshes
        self.assertEqual([(mesh.material["name"], mesh.copies[0][0]) for mesh in assemblies],
                         [("left", 0), ("right", 0)])

    def test_copies_that_need_too_much_collision_are_refused_before_it_is_made(self):
        gltf = in_rows(ring(40), 1)
        for _ in range(6000):
            gltf.place(0)
        self.assertIn("16777216 collision triangles", self.attempt(gltf, "--collision", 0, code=1).stderr)


class Regions(Importing):
    def test_a_wide_mesh_is_cut_with_no_triangle_lost_and_collision_is_the_same(self):
        positions, indices = sheet(30, lambda u, v: (round(300 * u) - 150, round(900 * u * v) % 3, round(300 * v)))
        world = self.imported(alone((positions, indices)))
        self.assertEqual(len(world.regions), 9)
        expected = collections.Counter(frozenset(positions[n] for n in indices[at:at + 3])
                                       for at in range(0, len(indices), 3))
        self.assertEqual(collections.Counter(map(frozenset, bare(world.finest()))), expected)
        self.assertEqual(collections.Counter(frozenset(triangle) for region in world.regions
                                             for triangle in region.collision), expected)
        for region in world.regions:
            self.assertEqual(region.box, bounds(points_of(world.triangles(region))))
            self.assertEqual((region.box[3] - region.box[0], region.box[5] - region.box[2]), (100, 100))

    def test_they_are_in_order_from_the_spawn_point_and_keep_their_ids(self):
        gltf = alone(hills(20, 500))
        boxes = []
        for spawn in (0, 0, 0), (480, 5, 260), (-900, 0, 700):
            regions = self.imported(gltf, "--spawn", ",".join(map(str, spawn))).regions
            distances = [drft.distance(region.box, spawn) for region in regions]
            self.assertEqual((len(regions), distances), (25, sorted(distances)))
            boxes.append({region.id: region.box for region in regions})
        self.assertEqual(boxes, [boxes[0]] * 3)

    def test_a_ground_plane_does_not_stretch_the_region_of_what_stands_on_it(self):
        gltf = alone(sheet(1, lambda u, v: (2000 * u, 0, 2000 * v)))
        gltf.place(gltf.mesh("hut", box((660, 0, 660, 670, 5, 670))))
        self.assertIn((660, 0, 660, 670, 5, 670), [region.box for region in self.imported(gltf).regions])

    def test_a_small_but_dense_mesh_is_cut_too(self):
        self.attempt(alone(sheet(260, lambda u, v: (u, 0, v))), "--levels", 1, "--collision", "none", code=0)
        self.assertEqual(len(drft.regions(self.output)), 2)


class Levels(Importing):
    def check_errors(self, world):
        """Measures each coarser level against the finest, both ways. Returns the last one's error and distance."""
        region, = world.regions
        self.assertGreater(len(region.levels), 1)
        self.assertEqual(region.levels[0].error, 0)
        levels = [bare(world.triangles(region, n)) for n in range(len(region.levels))]
        corners = [corner for triangle in levels[0] for corner in triangle]
        choose = random.Random(1).choices
        for n in range(1, len(levels)):
            self.assertLessEqual(len(levels[n]), 0.6 * len(levels[n - 1]))
            measured = max(farthest(choose(corners, k=150), levels[n]),
                           farthest(choose(middles(levels[n]), k=60), levels[0]))
            self.assertLessEqual(measured, region.levels[n].error)
        return region.levels[-1].error, measured

    def test_errors_are_metres_at_any_scale(self):
        for width in 0.5, 80:
            error, measured = self.check_errors(self.imported(alone(hills(32, width, width / 10))))
            self.assertLess(error, 4 * measured)

    def test_errors_grow_with_the_scale_of_a_repeat(self):
        gltf = in_rows(ring(20), 1)
        gltf.place(0, translation=[0, 9, 0], scale=[6, 12, 6])
        self.check_errors(self.imported(gltf))

    def test_a_mesh_with_a_normal_for_each_face_is_simplified(self):
        positions, indices = hills(24, 50)
        normals = [(math.sin(n // 3) / 9, 1, 0) for n in range(len(indices))]
        self.check_errors(self.imported(alone(([positions[n] for n in indices], range(len(indices))), NORMAL=normals)))

    def test_small_things_are_dropped_only_near_something_that_stays(self):
        gltf = alone(box((0, -1, 0, 60, 0, 60)))
        pebble = gltf.mesh("pebble", box((0, 0, 0, 0.1, 0.1, 0.1)))
        for n in range(30):
            gltf.place(pebble, translation=[n, 0, n])
        gltf.place(pebble, translation=[5, 40, 5])
        world = self.imported(gltf)
        self.check_errors(world)
        coarse = world.triangles(world.regions[0], -1)
        self.assertEqual(len(coarse), 24)
        self.assertGreater(bounds(points_of(coarse))[4], 40)

    def test_neighbours_meet_at_every_level(self):
        world = self.imported(alone(hills(48, 200)))

        def border(triangles):
            edges = {(a, b) for triangle in bare(triangles) for a, b in zip(triangle, triangle[1:] + triangle[:1])}
            return {(a, b) for a, b in edges if (b, a) not in edges}
        self.assertEqual(len(world.regions), 4)
        for region in world.regions:
            self.assertGreater(len(region.levels), 1)
            for level in range(1, len(region.levels)):
                self.assertEqual(border(world.triangles(region, level)), border(world.triangles(region)))

    def test_their_number_can_be_limited(self):
        for most in 1, 2:
            self.assertEqual(len(self.imported(alone(hills(32, 80)), "--levels", most).regions[0].levels), most)


class Storage(Importing):
    def test_vertices_are_in_the_order_of_first_use(self):
        positions, indices = hills(24, 150)
        gltf = alone((positions[::-1], [len(positions) - 1 - index for index in indices]))
        for mesh in self.imported(gltf).meshes:
            self.assertEqual(list(dict.fromkeys(mesh.indices)), list(range(len(mesh.arrays["positions"]))))

    def test_quantising_is_on_request_and_keeps_sixteen_bits(self):
        gltf = alone(hills(24, 80), TEXCOORD_0=[(x / 80, z / 80) for x, _, z in hills(24, 80)[0]])
        plain = self.imported(gltf, "--collision", "none", "--levels", 1)
        plain_bytes = self.output.stat().st_size
        small = self.imported(gltf, "--collision", "none", "--levels", 1, "--quantise")
        self.assertEqual((plain.codes - small.codes, small.codes - plain.codes), ({"MESH"}, {"MSHQ"}))
        self.assertLess(self.output.stat().st_size, plain_bytes / 2)
        self.assertEqual(small.meshes[0].indices, plain.meshes[0].indices)
        for name, tolerance in ("positions", 80 / 65535), ("normals", 1e-4), ("uvs", 1 / 65535):
            self.assert_close(sum(small.meshes[0].arrays[name], ()), sum(plain.meshes[0].arrays[name], ()), tolerance)

    def test_collision_can_be_simplified_or_left_out(self):
        gltf = alone(hills(32, 80))
        self.assertEqual(self.imported(gltf, "--collision", "none").regions[0].collision, [])
        collision = self.imported(gltf, "--collision", 0.25).regions[0].collision
        self.assertLess(len(collision), 32 * 32)
        self.assertLessEqual(farthest(hills(32, 80)[0][::3], collision), 0.25)

    def test_repeats_collide_within_ten_centimetres_unless_asked_to_be_exact(self):
        gltf = in_rows(ring(40), 2)
        collision = self.imported(gltf).regions[0].collision
        self.assertLess(len(collision), 3200)
        self.assertLessEqual(farthest([(x + 5, y, z) for x, y, z in ring(40)[0][::7]], collision), 0.1)
        self.assertEqual(len(self.imported(gltf, "--collision", 0).regions[0].collision), 2 * 3200)

    def test_the_same_model_gives_the_same_bytes(self):
        gltf = in_rows(ring(12), 30)
        gltf.place(gltf.mesh("ground", hills(20, 150)))
        self.imported(gltf)
        first = self.output.read_bytes()
        self.imported(gltf)
        self.assertEqual(self.output.read_bytes(), first)


if __name__ == "__main__":
    main()
