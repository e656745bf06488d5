"""worldcache-bake import: markers, collision conventions, materials of hits, several models and map coordinates."""
import json
import math
import re

from harness import collision, main, run
from harness.baked import World, bounds, cross, dot, minus, points_of
from harness.models import Gltf, Importing, box, hills, joined, ring, sheet
from harness.pages import commands, examples

DOWN = (0, -1, 0)
NOT_SOLID, NUMBERED = 1, 2


def chair():
    """An L, seen along z: a seat up to y = 1 from x = 0 to 2, and a back up to y = 3 from x = 0 to 1."""
    return joined(box((0, 0, 0, 2, 1, 1)), box((0, 1, 0, 1, 3, 1)))


def capsule(steps, radius, length):
    """A coarse one along x. With no length it is a ball."""
    def place(u, v):
        up, around = math.pi * (v - 0.5), 2 * math.pi * u
        return (radius * math.sin(up) + math.copysign(length / 2, up) * (up != 0),
                radius * math.cos(up) * math.cos(around), radius * math.cos(up) * math.sin(around))
    return sheet(steps, place)


def solid(world):
    return [triangle for region in world.regions for triangle in region.collision]


def top(world, x, z=0.5):
    """The height of the collision at a place, to 0.1 mm; or None."""
    distance = collision.nearest(solid(world), (x, 100, z), DOWN)
    return round(100 - distance, 4) if distance < math.inf else None


def drawn(world):
    """Proxies have no name."""
    names = {world.meshes[ordinal].material["name"] for region in world.regions
             for ordinal in [*(n for level in region.levels for n in level.meshes), *(n for n, _ in region.props)]}
    return names - {""}


class Level(Gltf):
    def material(self, name, **fields):
        return self.add("materials", name=name, **fields)

    def put(self, name, shape, x=0, material=None, **fields):
        """A node of that name, with a mesh that is named after it without any convention."""
        plain = "".join(filter(str.isalnum, name))
        self.place(self.mesh(plain, shape, material), name=name, translation=[x, 0, 0], **fields)


class Markers(Importing):
    def test_empty_nodes_keep_their_names_transforms_and_extras(self):
        level = Level()
        level.put("floor", box())
        extras = {"team": 2, "tags": ["a", "ü"], "far": 5400000.001}
        start = level.add("nodes", name="start", translation=[1, 2, 3], extras=extras)
        level.json["cameras"] = [{"type": "perspective", "perspective": {"yfov": 1, "znear": 1}}]
        level.place(name="room", translation=[10, 0, 0], rotation=[0, 0.5 ** 0.5, 0, 0.5 ** 0.5], scale=[2, 2, 2],
                    children=[start, level.add("nodes"), level.add("nodes", name="eye", camera=0)])
        room, start = self.imported(level).markers
        self.assertEqual((room.name, room.position, room.extras), ("room", (10, 0, 0), ""))
        self.assertEqual((start.name, json.loads(start.extras)), ("start", extras))
        self.assert_close(start.position, (16, 4, -2))
        self.assert_close(sum(start.axes, ()), (0, 0, -2, 0, 2, 0, 2, 0, 0))


class Guide(Importing):
    @examples("baking.md", "--recentre", "url: survey.drft")
    def test_a_recentred_survey_is_found_where_it_was(self, script, config):
        self.write("survey.obj", obj(("wall", box((500000.123, 812.345, 5400000.456, 500030, 814.347, 5400001.5)))))
        at = run(*script.split(), cwd=self.folder).stdout.splitlines()[-1]
        self.assertIn(at, config)
        daemon = self.daemon({"survey": {"files": [{"url": self.folder / re.search(r"url: (.*)", config)[1],
                                                    "at": json.loads(at.removeprefix("at: "))}]}})
        hit = daemon.ask("raycast", "survey", stdin="500010 813 5400000 0 0 1 9\n")
        self.assertAlmostEqual(hit["point"][2], 5400000.456, delta=0.0005)

    @examples("baking.md", "markers harbour")
    def test_an_empty_node_is_listed_as_a_marker(self, script):
        level = Level()
        level.put("quay", box())
        level.place(name="start", translation=[1, 2, 3], extras={"team": 1})
        self.imported(level)
        marker = json.loads(self.daemon({"harbour": self.output}).run(*commands(script)[0].split()).stdout)
        self.assertEqual((marker["name"], marker["at"], marker["extras"]), ("start", [1, 2, 3], {"team": 1}))


class Conventions(Importing):
    def test_godots_suffixes(self):
        level = Level()
        names = "plain a-col b-colonly c-convcol d-convcolonly e-colonly.001 f_ConvColOnly2 g-color".split()
        for n, name in enumerate(names):
            level.put(name, chair(), 10 * n)
        world = self.imported(level)
        self.assertEqual(drawn(world), {"plain", "acol", "cconvcol", "gcolor"})
        self.assertEqual([top(world, 10 * n + 1.5) for n in range(len(names))], [1, 1, 1, 2, 2, 1, 2, 1])
        self.assertEqual(self.warnings, "")

    def test_col_keeps_every_triangle_of_a_repeated_mesh(self):
        counts = []
        for suffix in "", "-col":
            level = Level()
            mesh = level.mesh("ring", ring(32))
            for x in 0, 10:
                level.place(mesh, name="ring" + suffix, translation=[x, 0, 0])
            counts.append(len(solid(self.imported(level))))
        self.assertLess(counts[0], 4096)
        self.assertEqual(counts[1], 4096)

    def test_unreals_shapes_replace_the_collision_of_the_mesh_that_they_name(self):
        level = Level()
        tall, low = box((0, 0, 0, 4, 9, 1)), box((0, 0, 0, 1, 2, 1))
        for x, name, shapes in ((0, "Wall", {"UCX_Wall_00": 0, "UCX_Wall_01": 2}), (10, "Wall.001", {}),
                                (20, "Wall.002", {"UBX_Wall_00.001": 0}), (30, "Door_7", {"UCX_Door_7": 0}),
                                (40, "Crate", {}), (50, "Crate", {"UCX_Crate.001": 0}), (60, "Crate", {})):
            level.put(name.replace(".002", "_00"), tall, x, level.material("brick"))
            for shape, offset in shapes.items():
                level.put(shape, low, x + offset)
        world = self.imported(level)
        self.assertEqual([top(world, x + 0.5) for x in range(0, 70, 10)], [2, 9, 2, 2, 9, 2, 9])
        self.assertEqual([top(world, x) for x in (1.5, 2.5, 3.5)], [None, 2, None])
        self.assertEqual((list(world.solid), len(world.finest()), self.warnings), (["brick"], 7 * 12, ""))

    def test_a_parent_with_no_mesh_names_its_children(self):
        level = Level()
        for name, height in ("Hut", 9), ("UCX_Hut", 2):
            level.place(name=name, children=[level.add("nodes", name=f"group{height}{x}",
                                                       mesh=level.mesh("part", box((x, 0, 0, x + 1, height, 1))))
                                             for x in (0, 5)])
        world = self.imported(level)
        self.assertEqual((top(world, 0.5), top(world, 5.5), len(world.finest()), self.warnings), (2, 2, 24, ""))

    def test_each_piece_of_a_ucx_mesh_is_a_hull_of_its_own(self):
        level = Level()
        level.put("UCX_Gate", joined(chair(), box((5, 0, 0, 6, 4, 1))))
        world = self.imported(level)
        self.assertEqual([top(world, x) for x in (1.5, 3, 5.5)], [2, None, 4])
        self.assertEqual(world.finest(), [])
        self.assertRegex(self.warnings, '"UCX_Gate" .* no mesh has the name')

    def test_spheres_and_capsules_are_round_however_coarse_their_meshes(self):
        for prefix, length in ("USP_", 0), ("UCP_", 4):
            level = Level()
            level.put("pill", box())
            level.put(prefix + "pill", capsule(4, 1, length))
            faces = solid(self.imported(level))
            for n in range(40):
                way = math.cos(n * 0.08), math.sin(n * 0.08) * math.cos(2.4 * n), math.sin(n * 0.08) * math.sin(2.4 * n)
                self.assertAlmostEqual(collision.nearest(faces, (math.copysign(length / 2, way[0]), 0, 0), way), 1,
                                       delta=0.03)

    def test_the_hull_of_a_dense_mesh_is_convex_and_close_to_it(self):
        disc = sheet(20, lambda u, v: (v * math.cos(2 * math.pi * u), 0, v * math.sin(2 * math.pi * u)))
        for shape in ring(60), disc:
            level = Level()
            level.put("ring-convcolonly", shape)
            world = self.imported(level)
            for a, b, c in solid(world):
                normal = cross(minus(b, a), minus(c, a))
                self.assertLessEqual(max(dot(minus(point, a), normal) for point in shape[0][::7]),
                                     0.03 * math.hypot(*normal))
            self.assertTrue(all(top(world, 0.95 * math.cos(n), 0.95 * math.sin(n)) is not None for n in range(12)))

    def wood(self):
        level = Level()
        leaves, bark = level.material("leaves", extras={"collision": False}), level.material("bark")
        tree = level.mesh("tree", box((0, 0, 0, 1, 3, 1)), bark)
        crown = level.mesh("crown", box((-1, 3, -1, 2, 6, 2)), leaves)
        level.json["meshes"][tree]["primitives"] += level.json["meshes"][crown]["primitives"]
        level.place(tree)
        level.place(tree, translation=[10, 0, 0], extras={"collision": False})
        level.place(translation=[20, 0, 0], extras={"collision": 0}, children=[
            level.add("nodes", mesh=tree), level.add("nodes", mesh=tree, translation=[10, 0, 0],
                                                     extras={"collision": True})])
        return level

    def test_collision_false_on_a_material_or_a_node_or_its_parent(self):
        world = self.imported(self.wood())
        self.assertEqual([top(world, x + 0.5) for x in range(0, 40, 10)], [3, None, None, 3])
        self.assertEqual((list(world.solid), len(world.finest())), (["bark"], 8 * 12))

    def test_a_game_meets_the_same_materials_with_collision_of_its_own_or_visible(self):
        worlds = {}
        for name, options in ("own", ()), ("visible", ("--collision", "none")), ("cut", ("--region-size", 4)):
            self.attempt(self.wood(), *options, code=0)
            worlds[name] = {"url": self.output.rename(self.folder / f"{name}.drft"), "collision": "visible"}
        daemon = self.daemon(worlds)
        for name in worlds:
            rays = "".join(f"{x + 0.5} 9 0.5 0 -1 0 20\n" for x in range(0, 40, 10))
            hits = daemon.ask_list("raycast", name, stdin=rays)
            self.assertEqual([(hit.get("distance"), hit.get("material")) for hit in hits],
                             [(6, "bark"), (None, None), (None, None), (6, "bark")], name)

    def test_each_collision_triangle_keeps_its_material_across_regions(self):
        level = Level()
        for x, name in (0, "grass"), (90, "sand"), (180, "grass"):
            level.put(name, sheet(9, lambda u, v, x=x: (x + 90 * u, 0, 90 * v)), material=level.material(name))
        world = self.imported(level, "--region-size", 40)
        self.assertEqual({name: len(faces) for name, faces in world.solid.items()}, {"grass": 324, "sand": 162})
        self.assert_close(bounds(sum(world.solid["sand"], ())), (90, 0, 0, 180, 0, 90))
        summary = json.loads(run("worldcache-bake", "inspect", self.output, "--json").stdout)
        self.assertEqual(summary["collision_materials"], 2)

    def test_an_assets_hulls_follow_the_conventions(self):
        level = self.wood()
        del level.json["scenes"][0]["nodes"][1:]
        level.put("sign", box((5, 0, 0, 9, 9, 1)), material=level.material("tin"))
        level.put("UCX_sign", joined(box((5, 0, 0, 6, 1, 1)), box((7, 0, 0, 8, 1, 1))))
        world = self.imported(level, "--asset")
        self.assertEqual([mesh.material["name"] for mesh in world.meshes], ["tree-0", "tree-1", "sign"])
        self.assertEqual(world.mesh_flags, {0: NUMBERED, 1: NUMBERED | NOT_SOLID, 2: NOT_SOLID})
        self.assertEqual(sorted(zip(map(bounds, world.hulls), world.hull_materials)),
                         [((0, 0, 0, 1, 3, 1), "bark"), ((5, 0, 0, 6, 1, 1), "tin"), ((7, 0, 0, 8, 1, 1), "tin")])


def obj(*objects):
    """`objects` holds (name, shape)."""
    lines, count = [], 1
    for name, (positions, indices) in objects:
        lines += [f"o {name}", *(f"v {x!r} {y!r} {z!r}" for x, y, z in positions)]
        lines += ["f " + " ".join(str(count + index) for index in indices[n:n + 3]) for n in range(0, len(indices), 3)]
        count += len(positions)
    return "\n".join(lines) + "\n"


class Models(Importing):
    def test_several_models_of_any_format_make_one_world(self):
        level = Level()
        level.put("house", box((0, 0, 0, 4, 9, 4)))
        level.place(name="door")
        other = self.write("shapes.obj", obj(("UBX_house_01", box((0, 0, 0, 4, 2, 4))),
                                             ("shed", box((9, 0, 0, 10, 1, 1)))))
        world = self.imported(level, other)
        self.assertEqual((drawn(world), top(world, 1), top(world, 9.5)), ({"house", "shed"}, 2, 1))
        self.assertEqual([marker.name for marker in world.markers], ["door"])
        before = self.output.read_bytes()
        self.assertIn("missing.obj", self.attempt(level, self.folder / "missing.obj", code=1).stderr)
        self.assertIn("it is the file to read", self.attempt(level, self.output, code=1).stderr)
        self.assertEqual(self.output.read_bytes(), before)

    def test_recentring_keeps_millimetres_and_prints_the_way_back(self):
        corner = 500000.123, 812.345, 5400000.456
        wall = (*corner, corner[0] + 30.001, corner[1] + 2.002, corner[2] + 0.253)
        level = Level()
        level.place(level.mesh("post", box()), translation=list(corner))
        level.place(name="peg", translation=list(corner))
        level.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "point"}]}}
        level.json["extensionsUsed"] = ["KHR_lights_punctual"]
        level.place(name="lamp", translation=list(corner), extensions={"KHR_lights_punctual": {"light": 0}})
        survey = self.write("survey.obj", obj(("wall", box(wall))))
        self.assertRegex(self.attempt(level, survey, code=0).stderr, "--recentre")

        at = json.loads(self.attempt(level, survey, "--recentre", "--json", code=0).stdout)["at"]
        self.assertEqual(self.attempt(level, survey, "--recentre", "--exact", code=0).stdout, f"at: {at}\n")
        self.assertEqual((at, self.warnings), ([500015, 813, 5400001], ""))
        world = World(self.output)
        whole = minus(corner, at) + minus((*wall[3:5], corner[2] + 1), at)
        for points in points_of(world.finest()), sum(solid(world), ()):
            self.assert_close(bounds(points), whole)
        for thing in *world.markers, *world.lights:
            self.assert_close(thing.position, minus(corner, at))

    def test_quantising_parts_no_meshes_at_corners_t_junctions_copies_or_cuts(self):
        level = Level()
        level.put("left", sheet(3, lambda u, v: (32.1 * u, u * v, 10.3 * v)))
        level.put("right", sheet(5, lambda u, v: (32.1 + 60 * u * u, v + u, 10.3 * v)))
        level.put("wide", hills(24, 130), 100)
        tile = level.mesh("tile", hills(4, 3.3, 0.2))
        for x in -3.3, -6.6:
            level.place(tile, translation=[x, 0, 0])
        plain, plain_bytes = self.imported(level, "--collision", "none"), self.output.stat().st_size
        small = self.imported(level, "--collision", "none", "--quantise")
        self.assertLess(self.output.stat().st_size, plain_bytes / 2)
        for one, other in zip(plain.regions, small.regions, strict=True):
            for n in range(len(one.levels)):
                self.assertEqual(points_of(small.triangles(other, n)), points_of(plain.triangles(one, n)))

    def test_the_same_models_give_the_same_bytes(self):
        level = Conventions.wood(self)
        level.put("UCX_tree", chair())
        self.imported(level)
        first = self.output.read_bytes()
        self.imported(level)
        self.assertEqual(self.output.read_bytes(), first)


if __name__ == "__main__":
    main()
