"""worldcache-bake import on what artists make: hard edges, small parts and foliage; proxies and the hierarchy;
snapping; placed collision; and output that is the same on every run and changes only where the model does."""
import collections
import math
import os
import random

from harness import drft, main, run
from harness.baked import bounds, combine, cross, facing, minus, points_of, unit
from harness.client import COARSEST
from harness.models import Gltf, Importing, alone, box, farthest, hills, joined, png, png_of, ring, sheet

BRICK, GLASS = (200, 90, 60, 255), (0.02, 0.03, 0.06)


def bare(triangles):
    return [tuple(corner.position for corner in triangle) for triangle in triangles]


def area(triangles):
    return sum(math.hypot(*facing(triangle)) / 2 for triangle in triangles)


def strewn(triangles, count):
    """Points on the triangles, each of which is as likely as any other, however small."""
    rng = random.Random(1)
    shares = ([rng.random() ** 3 for _ in range(3)] for _ in range(count))
    return [combine(rng.choice(triangles), [part / sum(share) for part in share]) for share in shares]


def border(triangles):
    edges = collections.Counter((a, b) for t in bare(triangles) for a, b in zip(t, t[1:] + t[:1]))
    return {(a, b) for a, b in edges if (b, a) not in edges}


def linear(pixel):
    return [((value / 255 + 0.055) / 1.055) ** 2.4 for value in pixel[:3]]


class Town(Gltf):
    def __init__(self):
        super().__init__()
        self.brick = self.add("materials", name="brick", pbrMetallicRoughness={
            "baseColorTexture": self.texture(png(4, 4, BRICK)), "metallicFactor": 0})
        self.glass = self.add("materials", name="glass", pbrMetallicRoughness={
            "baseColorFactor": [*GLASS, 1], "metallicFactor": 0})

    def put(self, name, shape, material, **fields):
        uvs = [((x + z) / 4, (y + z) / 4) for x, y, z in shape[0]]
        self.place(self.mesh(name, shape, material, TEXCOORD_0=uvs), **fields)

    def house(self, x, z, height=12.0):
        """18 m wide, with 12 panes and their sills on the side that faces z."""
        spots = [(x + 2 + 4 * bay, 2 + 3 * floor) for bay in range(4) for floor in range(3)]
        front = z + 18
        sills = (box((a, y - 0.2, front - 0.3, a + 1.5, y, front + 0.3)) for a, y in spots)
        panes = (box((a, y, front - 0.05, a + 1.5, y + 1.8, front + 0.05)) for a, y in spots)
        self.put("walls", joined(box((x, -1, z, x + 18, height, front)), *sills), self.brick)
        self.put("panes", joined(*panes), self.glass)


def town(blocks, taller=None, added=False):
    """A house on each block of 100 m, on gentle hills."""
    gltf = Town()
    gltf.put("ground", hills(4 * blocks, 100 * blocks, 0.7), gltf.brick)
    for n in range(blocks * blocks):
        gltf.house(n % blocks * 100 + 40.3, n // blocks * 100 + 40.1, 15 if n == taller else 12 + n / 50)
        if added and n == 0:
            gltf.house(10, 10, 11)
    return gltf


def crown(cards, size):
    """Square cards at random in a ball of 3 m radius."""
    rng = random.Random(2)

    def direction():
        return unit([rng.gauss(0, 1) for _ in range(3)])

    def card():
        middle, right = [3 * rng.random() ** (1 / 3) * n for n in direction()], direction()
        up = unit(cross(right, direction()))
        return sheet(1, lambda u, v: combine((middle, right, up), (1, size * (u - 0.5), size * (v - 0.5))))
    return joined(*(card() for _ in range(cards)))


def outline(triangles, share_hidden=1.0):
    """The area that they hide, seen along z, where each hides only that share of what is behind it."""
    layers = collections.Counter()
    for a, b, c in bare(triangles):
        low_x, low_y, _, high_x, high_y, _ = (round(4 * n) for n in bounds((a, b, c)))
        for x in range(low_x - 1, high_x + 1):
            for y in range(low_y - 1, high_y + 1):
                point = (x / 4 + 0.01, y / 4 + 0.02, 0)
                sides = {cross(minus(q, p), minus(point, p))[2] > 0 for p, q in ((a, b), (b, c), (c, a))}
                layers[x, y] += len(sides) == 1
    return sum(1 - (1 - share_hidden) ** count for count in layers.values()) / 16


class Lods(Importing):
    def assert_within(self, fine, coarse, error):
        fine, coarse = bare(fine), bare(coarse)
        self.assertLessEqual(max(farthest(strewn(fine, 40), coarse), farthest(strewn(coarse, 40), fine)), error)

    def block(self, gltf):
        gltf.put("ground", box((0, -1, 0, 100, 0, 100)), gltf.brick)
        world = self.imported(gltf)
        region, = world.regions
        for number, level in enumerate(region.levels[1:], 1):
            self.assert_within(world.triangles(region), world.triangles(region, number), level.error)
        return world, region

    def test_sills_go_first_and_panes_keep_their_face_until_they_are_too_small_to_see(self):
        gltf = Town()
        gltf.house(40, 40)
        world, region = self.block(gltf)
        textured, far = region.levels[-2:]
        self.assertLess(textured.error, 0.5)
        meshes = {world.meshes[n].material["name"]: world.meshes[n] for n in textured.meshes}
        self.assertEqual((len(meshes["brick"].triangles()), meshes["brick"].material["albedo"]), (24, 0))
        self.assertEqual([unit(facing(triangle)) for triangle in meshes["panes"].triangles()], [(0, 0, 1)] * 24)

        proxy, = (world.meshes[n] for n in far.meshes)
        self.assertEqual((len(proxy.triangles()), proxy.material["albedo"], "uvs" in proxy.arrays), (24, -1, False))
        colors = {side: [corner.color for triangle in proxy.triangles() for corner in triangle
                         if corner.normal[2] * side > 0.9 and 30 < corner.position[2] < 70] for side in (1, -1)}
        for color in colors[-1]:
            self.assert_close(color, linear(BRICK), 0.01)
        # The panes covered 14% of the front.
        self.assertAlmostEqual(sum(color[0] for color in colors[1]) / 6 / linear(BRICK)[0], 0.87, delta=0.04)

    def test_tiles_that_lie_side_by_side_leave_no_hole(self):
        gltf = Town()
        tile = gltf.mesh("tile", sheet(1, lambda u, v: (3.3 * u, 0, 3.3 * v)), gltf.glass)
        for n in range(400):
            gltf.place(tile, translation=[n % 20 * 3.3, 0, n // 20 * 3.3])
        world = self.imported(gltf)
        far = world.triangles(world.regions[0], -1)
        self.assertLess(len(far), 200)
        self.assertAlmostEqual(area(far), 66 * 66, delta=1)

    def test_a_mesh_that_is_all_seams_shrinks_and_keeps_to_its_part_of_the_image(self):
        positions, indices = ring(24)
        # Each square is a chart of its own, in the left or the right edge of the image.
        uvs = [(n // 6 % 2 * 0.9 + n // 6 * 1e-4 + index % 2 * 0.01, index / 1000) for n, index in enumerate(indices)]
        gltf = Town()
        apart = [positions[n] for n in indices], range(len(indices))
        gltf.place(gltf.mesh("ring", apart, gltf.brick, TEXCOORD_0=uvs), translation=[50, 9, 50])
        world, region = self.block(gltf)
        self.assertEqual(world.meshes[region.levels[1].meshes[0]].material["albedo"], 0)
        triangles = [triangle for triangle in world.triangles(region, 1) if triangle[0].position[1] > 5]
        self.assertLess(len(triangles), len(indices) / 3 / 3)
        self.assertLess(max(max(c.uv[0] for c in t) - min(c.uv[0] for c in t) for t in triangles), 0.1)

    def test_a_pattern_that_a_level_cannot_show_counts_as_its_error(self):
        positions, indices = sheet(16, lambda u, v: (100 * u, 0, 100 * v))
        rows = [[(255 * (x < 4),) * 3 + (255,) for x in range(16)]] * 16
        for repeats, least, most in (1, 5, 50), (100, 0, 4.5):
            gltf = Gltf()
            photo = gltf.add("materials", pbrMetallicRoughness={"baseColorTexture": gltf.texture(png_of(rows))})
            gltf.place(gltf.mesh("ground", (positions, indices), photo,
                                 TEXCOORD_0=[(x * repeats / 100, z * repeats / 100) for x, _, z in positions]))
            world = self.imported(gltf, "--region-size", 50)
            self.assertTrue(least < world.nodes[0].error < most)
        painted = alone((positions, indices), COLOR_0=[(x < 25,) * 3 for x, _, _ in positions])
        self.assertGreater(self.imported(painted).regions[0].levels[1].error, 5)

    def test_a_block_compressed_image_gives_a_proxy_its_colour(self):
        gltf = Gltf()
        material = gltf.add("materials", pbrMetallicRoughness={"baseColorTexture": gltf.texture("grass.dds")})
        gltf.place(gltf.mesh("ground", hills(8, 50), material, TEXCOORD_0=[(0, 0)] * 81))
        head = (b"DDS " + drft.u32(124, 0, 4, 4, 0, 0, 1)).ljust(84, b"\0")
        self.write("grass.dds", head + b"DXT1".ljust(44, b"\0") + drft.u32(0x07E007E0, 0))
        world = self.imported(gltf, "--levels", 2)
        self.assertEqual({corner.color for t in world.triangles(world.regions[0], 1) for corner in t}, {(0, 1, 0)})
        # BC7's mode 6, with red at its fullest in both ends.
        block = (1 << 6 | 0x3FFF << 7 | 0x3FFF << 49 | 3 << 63).to_bytes(16, "little")
        self.write("grass.dds", head + b"DX10".ljust(44, b"\0") + drft.u32(98).ljust(20, b"\0") + block)
        world = self.imported(gltf, "--levels", 2)
        self.assert_close(world.triangles(world.regions[0], 1)[0][0].color, (1, 0, 0), 0.01)

    def test_foliage_keeps_its_cover_and_its_colour(self):
        gltf = Town()
        green, clear = (40, 140, 30, 255), (255, 0, 255, 0)
        leaves = gltf.add("materials", alphaMode="MASK", doubleSided=True, pbrMetallicRoughness={
            "baseColorTexture": gltf.texture(png_of([[green, clear] * 8] * 16))})
        gltf.place(gltf.mesh("crown", crown(1000, 0.4), leaves, TEXCOORD_0=[(0, 0), (1, 0), (0, 1), (1, 1)] * 1000),
                   translation=[50, 20, 50])
        world, region = self.block(gltf)
        levels = [[t for t in world.triangles(region, n) if t[0].position[1] > 5] for n in range(len(region.levels))]
        *thinned, blobs = levels[1:]
        self.assertLess(len(thinned[-1]), 700)
        for cards in thinned:
            self.assertAlmostEqual(area(cards) / area(levels[0]), 1, delta=0.15)
        self.assertLessEqual(len(blobs), 64)
        self.assertAlmostEqual(outline(blobs) / outline(levels[0], 0.5), 1, delta=0.25)
        self.assert_close(blobs[0][0].color, linear(green), 0.01)


class Hierarchy(Importing):
    def test_each_node_stands_for_its_regions_within_its_error_and_meets_its_neighbours(self):
        world = self.imported(town(3))
        below = []
        for node in world.nodes:
            below.append(node.regions + [region for child in node.nodes for region in below[child]])
            fine = [triangle for n in below[-1] for triangle in world.triangles(world.regions[n])]
            proxy = world.proxies[node.proxies[0]].triangles()
            self.assertLess(len(proxy), len(fine) / 3)
            Lods.assert_within(self, fine, proxy, node.error)
            self.assertTrue(all(world.nodes[child].error <= node.error for child in node.nodes))
            self.assertEqual(bounds(points_of(fine + proxy) + [node.box[:3], node.box[3:]]), node.box)
            self.assertLessEqual(border(fine), border(proxy))
        self.assertEqual(sorted(below[-1]), list(range(9)))
        self.assertEqual(len(world.nodes), 4)

    def test_no_node_leaves_out_a_building_that_could_be_seen(self):
        # Sheds in the ground's own colour, and lower than the tolerance of the node above them.
        gltf, spots = Town(), [(50 + 100 * i, 50 + 100 * j) for i in range(4) for j in range(4)]
        gltf.put("ground", hills(16, 400, 0.1), gltf.brick)
        for x, z in spots:
            gltf.put("shed", box((x - 2, 0, z - 2, x + 2, 3, z + 2)), gltf.brick)
        world = self.imported(gltf)
        root = world.nodes[-1]
        self.assertGreater(root.error, 3)
        roofs = [point for point in points_of(world.proxies[root.proxies[0]].triangles()) if point[1] > 2.5]
        self.assertEqual({(round(x / 50) * 50, round(z / 50) * 50) for x, _, z in roofs}, set(spots))

    def test_a_region_that_no_proxy_stands_for_starts_with_its_images_from_nearby(self):
        def house(scale):
            gltf = Town()
            gltf.house(0, 0)
            for node in gltf.json["nodes"]:
                node["scale"] = [scale] * 3
            return gltf
        wide = town(2)
        wide.put("hall", joined(*(box((0, 20 + n, 0, 900, 20.5 + n, 900)) for n in range(9))), wide.brick)
        for number, gltf in enumerate((house(1), house(0.1), wide)):
            world = self.imported(gltf)
            self.assertEqual(sum(len(node.regions) for node in world.nodes),
                             sum(len(region.levels) > 1 for region in world.regions))
            daemon = self.daemon({"town": {"url": self.output}}, name=str(number))
            view = self.client(daemon).view("town", detail=COARSEST)
            regions = {region.id: region for region in world.regions}
            for key, level in view.settle((0, 1, 0), 30).levels().items():
                meshes = (world.meshes[n] for n in regions[key].levels[level].meshes)
                self.assertIn(0, [mesh.material["albedo"] for mesh in meshes])
            if gltf is not wide:
                (key, level), = view.settle((0, 1, 1900), 2000).levels().items()
                self.assertEqual(level, len(regions[key].levels) - 1)
            daemon.stop()

    def test_its_chunks_are_optional_and_take_no_ordinal(self):
        world = self.imported(town(2))
        self.assertEqual(sum(len(level.meshes) for region in world.regions for level in region.levels),
                         len(world.meshes))
        data = self.output.read_bytes()
        flags = {code: data[32 + 16 * n + 12] for n, (code, _, _) in enumerate(drft.table(self.output))}
        self.assertEqual((flags["WCHI"], flags["WCPX"]), (0, 0))


class Snapping(Importing):
    def moves(self, gltf):
        """From each point of the exact import to the same corner of the snapped one."""
        exact, snapped = (points_of(self.imported(gltf, "--levels", 1, *more, exact=False).finest())
                          for more in (["--exact"], []))
        moved = collections.defaultdict(set)
        for before, after in zip(exact, snapped, strict=True):
            moved[before].add(after)
        self.assertEqual({len(places) for places in moved.values()}, {1}, "points that coincided still do")
        return {before: after for before, (after,) in moved.items()}

    def test_a_point_moves_by_half_a_millimetre_or_a_share_of_its_mesh(self):
        for width in 0.05, 1, 170.1:
            moves = self.moves(alone(hills(12, width, width / 10)))
            self.assertTrue(0 < max(math.dist(*move) for move in moves.items()) <= min(0.0005, width / 4000))
        self.assertEqual({number * 2048 % 1 for point in moves.values() for number in point}, {0})

    def test_meshes_of_any_size_and_copies_keep_their_common_points_across_regions(self):
        edge = 70.123456
        gltf = alone(box((0, 0.1, 0.1, edge, 9.1, 9.1)))
        gltf.place(gltf.mesh("small", box((edge, 0.1, 0.1, edge + 0.01, 0.11, 0.11))))
        gltf.place(gltf.mesh("far", box((edge + 0.01, 0.1, 0.1, 2 * edge - 1, 5, 5))))
        tile = gltf.mesh("tile", box((-1, 9.1, 9.1, 0, 10, 10)))
        gltf.place(tile)
        gltf.place(tile, translation=[0, 5, 0])
        moves = self.moves(gltf)
        of_small = [point for point in moves if 70 < point[0] < 71 and max(point[1:]) < 1]
        self.assertLess(max(math.dist(point, moves[point]) for point in of_small), 0.01 / 4000)


class PlacedCollision(Importing):
    def test_placements_give_the_same_triangles_as_the_region_has(self):
        gltf = alone(hills(4, 150))
        mesh = gltf.mesh("ring", ring(8))
        gltf.place(mesh, translation=[10, 5, 10], scale=[1.1] * 3, rotation=[0, 0.6, 0, 0.8])
        gltf.place(mesh, translation=[140, 5, 140])
        gltf.place(mesh, translation=[20, 5, 10], scale=[1, 2, 1])
        gltf.place(mesh, translation=[30, 5, 10], scale=[-1, 1, 1])
        world = self.imported(gltf, "--collision", 0)
        self.assertEqual((len(world.shapes), [len(placed.placements) if placed else 0 for placed in world.placed]),
                         (1, [1, 0, 0, 1]))
        for region, placed in zip(world.regions, world.placed):
            for shape, first, columns in placed.placements if placed else ():
                self.assertEqual(region.collision[:first], placed.unplaced)
                points = [combine(columns, (*point, 1)) for triangle in world.shapes[shape] for point in triangle]
                self.assert_close(sum(sum(region.collision[first:], ()), ()), sum(points, ()))


class Checking(Importing):
    def test_inspect_names_what_is_wrong_with_the_hierarchy_and_placed_collision(self):
        gltf = town(2)
        mesh = gltf.mesh("ring", ring(8))
        for x in 10, 20:
            gltf.place(mesh, translation=[x, 5, 10])
        self.imported(gltf)
        starts = {code: offset for code, offset, length in reversed(drft.table(self.output)) if length}
        # Without its index of hashes, which would find any change first.
        sound = self.output.read_bytes().replace(b"WCHS", b"XXXX", 1)
        for code, offset, data, cause in (("WCHI", 8 + 4, drft.f32(1e9), "node 0: its bounds are inside out"),
                                          ("WCHI", 8 + 28, drft.f32(-1), "negative or not finite"),
                                          ("WCHI", 8 + 32, drft.u32(1), "names proxy 1 of 1"),
                                          ("WCHI", 8 + 44, drft.u32(9), "has 9 children"),
                                          ("WCHI", 8 + 48, drft.u32(1 << 31), "is not an earlier node"),
                                          ("WCHI", 8 + 48, drft.u32(3, 3), "its child is named twice"),
                                          ("WCPX", 4, drft.u32(1), "multiple of 3"),
                                          ("WCCS", 12, drft.f32(math.nan), "not finite"),
                                          ("WCPC", 8, drft.u32(1), "placement 0: names shape 1 of 1"),
                                          ("WCPC", 16, drft.f32(-1), "not a rotation times one scale")):
            at = starts[code] + offset
            damaged = self.write("damaged.drft", sound[:at] + data + sound[at + len(data):])
            self.assertRegex(run("worldcache-bake", "inspect", damaged, code=1).stderr, f"{code} at byte .*{cause}")


class Changes(Importing):
    def test_one_core_gives_the_same_bytes_as_all(self):
        gltf = town(3)
        mesh = gltf.mesh("ring", ring(16), gltf.glass)
        for n in range(9):
            gltf.place(mesh, translation=[33 * n, 5, 290 - 33 * n], scale=[1 + n] * 3)
        self.imported(gltf, exact=False)
        run("worldcache-bake", "import", self.folder / "model.glb", "-o", self.folder / "one.drft",
            preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))
        self.assertEqual((self.folder / "one.drft").read_bytes(), self.output.read_bytes())

    def test_a_change_to_one_house_reaches_only_its_region_and_the_nodes_above(self):
        def parts(gltf):
            world = self.imported(gltf, exact=False)
            regions = {region.id: (region.box, region.collision, [(level.error, world.triangles(region, n))
                                                                  for n, level in enumerate(region.levels)])
                       for region in world.regions}
            return regions, {node.id: world.proxies[node.proxies[0]].triangles() for node in world.nodes}
        before = parts(town(4))
        for changed in town(4, taller=15), town(4, added=True):
            after = parts(changed)
            self.assertEqual([sum(old[key] != new[key] for key in old) for old, new in zip(before, after)], [1, 2])


if __name__ == "__main__":
    main()
