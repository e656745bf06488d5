"""Compact frames of every kind of content, against the same frames in floats."""
import functools
import json
import os
import random
import struct
import types

from harness import Scenario, city, client, drft, main, run, wait_until
from harness.client import BY_SCREEN, COARSEST, FINEST
from harness.editing import VALLEY
from harness.scripted import Scripted

COMPACT, PROGRESSIVE, GROWING, OUTLINE = 1, 1, 2, 4
EVERYTHING, UVS, SWAY = 0xFFFFFFFF, 1 << 5, 1 << 14
TERRAIN, SCATTER, OBJECTS, TILES = 3, 4, 5, 6
BLEND, DOUBLE_SIDED = 1, 2
PAINTED, CHANNEL = 0x24F, 0x400  # an assembly's attribute bits
# As worldcache/frame.h states them.
BOUNDS = {"normal_deg": 0.4, "tangent_deg": 0.4, "color": 1 / 255, "alpha": 1 / 510, "channel": 1 / 510,
          "weight": 1 / 131070, "roughness": 1 / 32, "emission": 1 / 32}
BOX = (0, 0, 0, 600, 1, 1)
MIRROR = [-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 2, 0, 0, 0, 5, 1]


@functools.lru_cache(maxsize=None)
def ribbon(vertices):
    """Positions, and indices that use the vertices in order."""
    positions = [value for n in range(vertices) for value in (n // 2 / 128, n % 2, 0)]
    return positions, [n + k for n in range(vertices - 2) for k in range(3)]


def material(color=(1, 1, 1), emissive=0, opacity=1, albedo=-1, normal=-1, orm=-1, cutout=0, flags=0, transmission=0):
    return struct.pack("<10fif3i4fI5f", *color, 0.2, 0.7, emissive, -1, -1, -1, opacity, albedo, 0, normal, orm, -1,
                       0.5, 1, 1, cutout, flags, transmission, 0, 1, 1, 1)


def add_materials(file, materials):
    file.add("MATL", drft.u32(len(materials), len(materials[0])) + b"".join(materials)
             + b"".join(drft.string(f"material {n}") for n in range(len(materials))))


def add_images(file, count, shade=0):
    for n in range(count):
        file.image(f"image {n}", 1, 1, bytes([n, shade, 0, 255]))


def add_assembly(file, bits, surfaces, copies):
    """`surfaces` holds (colour, emissive, roughness, layer), and `copies` (piece, surface, placement)."""
    table = b"".join(drft.f32(*color, glow, 0.1, -1, -1, -1, rough, 0, 0, layer)
                     for color, glow, rough, layer in surfaces)
    records = b"".join(drft.u32(piece, surface) + drft.f32(*matrix, 1, 2, 3, 3, 2, 1, 0.5, 0)
                       for piece, surface, matrix in copies)
    file.add("MSHC", drft.u32(bits, len(surfaces)) + table + drft.u32(len(copies)) + records, True, file.mesh_count)
    file.mesh_count += 1


def noise(rng, count, low=0.0, high=1.0):
    return [rng.uniform(low, high) for _ in range(count)]


def textured(rng, count):
    return {"normals": noise(rng, 3 * count, -3, 3), "uvs": noise(rng, 2 * count, -50, 50),
            "tangents": [value for _ in range(count) for value in (*noise(rng, 3, -1, 1), rng.choice((-1, 1)))]}


class Compact(Scenario):
    def compare(self, daemon, *arguments, world="town", **looser):
        """The figures of compare_formats, whose errors are within their bounds."""
        found = json.loads(daemon.run("tests/scenario/tools/compare_formats", world, *arguments).stdout)
        for name, bound in {**BOUNDS, **looser}.items():
            self.assertLessEqual(found[name], 1.01 * bound, name)
        self.assertGreater(found["triangles"], 0)
        self.assertNotEqual(found["ids"], found["float_ids"])
        return types.SimpleNamespace(**found)

    def around(self, daemon, detail=FINEST, at=(0, 2, 0), reach=1000, mask=EVERYTHING, **options):
        return self.compare(daemon, detail, *at, reach, mask, **options)

    def local(self, file, **options):
        path = file.write(self.folder / "town.drft") if isinstance(file, drft.File) else file
        return self.daemon({"town": {"url": path}}, **options)

    def test_the_city_takes_28_bytes_a_vertex_and_4_more_where_it_sways_on_either_path(self):
        vector, scalar = (self.local(city(1), name=simd, env={"WORLDCACHE_SIMD": simd}) for simd in ("best", "scalar"))
        found = self.around(vector)
        self.assertEqual((found.widest_vertex, found.with_channel, found.with_tangents), (32, 1, 0))
        self.assertEqual(self.around(scalar), found)
        self.assertEqual(self.around(vector, mask=EVERYTHING & ~SWAY).widest_vertex, 28)

    def test_an_imported_town_keeps_its_maps_at_every_level_and_in_its_groups(self):
        run("worldcache-bake", "town", "--side", 1, "-o", self.folder / "town.glb")
        run("worldcache-bake", "import", self.folder / "town.glb", "-o", self.folder / "town.drftz", "--quiet")
        daemon = self.local(self.folder / "town.drftz")
        near = self.around(daemon)
        self.assertEqual(near.draws, near.float_draws)
        far = self.around(daemon, COARSEST, at=(0, 50_000, 0), reach=100_000, roughness=0.25, emission=0.25)
        self.assertLessEqual(far.draws, 8 * far.float_draws)

    def test_land_scatter_objects_and_tiles(self):
        file = drft.File()
        file.box((0, 0, 0, 1, 1, 1), colors=[1] * 24, emissive=[2] * 4 + [0] * 4)
        file.box((0, 1, 0, 1, 2, 1))
        add_materials(file, [material((0.1, 0.2, 0.3)), material()])
        daemon = self.daemon({"town": {**VALLEY, "kinds": {"lamp": {"url": file.write(self.folder / "lamp.drft")}}}})
        for kind, at in ("lamp", "30,0,30"), ("crate", "34,0,30"):
            daemon.ctl("object", "add", "town", "--kind", kind, "--at", at)
        daemon.ctl("tiles", "fill", "town", "--box", "25,0,25,40,3,28", "--shape", "slab")
        found = self.around(daemon, BY_SCREEN, (32, 2, 32), 10)
        self.assertEqual(found.cell_kinds, sum(1 << kind for kind in (TERRAIN, SCATTER, OBJECTS, TILES)))
        self.assertLessEqual(found.widest_vertex, 28)
        self.assertGreater(found.instanced, 2)
        self.assertLessEqual(self.around(daemon, BY_SCREEN, (32, 2, 32), 10, EVERYTHING & ~UVS).widest_vertex, 20)

    def test_what_is_the_same_at_every_vertex_goes_into_the_material(self):
        file = drft.File()
        file.box((0, 0, 0, 1, 1, 1), colors=[1] * 24, emissive=[3] * 8, roughness=[0.3] * 8, channel=[0.5] * 32,
                 uvs=[0] * 16, tangents=[1, 0, 0, 1] * 8, layers=[1] * 8, grain=[0.5] * 8)
        add_images(file, 2)
        add_materials(file, [material((0.1, 0.2, 5), flags=BLEND)])
        found = self.around(self.local(file), **dict.fromkeys(("color", "alpha", "roughness", "emission"), 1e-7))
        self.assertEqual((found.draws, found.widest_vertex), (1, 24))

    def test_materials_and_vertices_of_every_sort_are_resolved(self):
        rng, file = random.Random(1), drft.File()
        materials = [material(), material((0.9, 0.2, 0.1), emissive=2), material(albedo=2, normal=1, orm=0),
                     material(opacity=0.5, flags=DOUBLE_SIDED), material(cutout=0.5), material(transmission=1)]
        count = 60
        for brightest in 1, 1, 0.01, 7, 1, 1:
            colors = [value for n in range(count) for value in (noise(rng, 3, 0, brightest) if n % 5 else (1, 1, 1))]
            is_lit = file.mesh_count == 1
            file.mesh(noise(rng, 3 * count), list(range(count)), colors=[1] * 3 * count if is_lit else colors,
                      channel=noise(rng, 4 * count), layers=[n // 12 for n in range(count)],
                      roughness=[n // 3 % 2 for n in range(count)], weights=noise(rng, 4 * count),
                      joints=[rng.randrange(300) for _ in range(4 * count)], **textured(rng, count))
        add_images(file, 3)
        add_materials(file, materials)
        found = self.around(self.local(file))
        # Two roughnesses on each of three images, and on the layers that name none. The maps leave no choice.
        self.assertEqual((found.draws, found.with_tangents), (5 * 8 + 1, 1))

    def test_a_finish_that_varies_everywhere_makes_only_a_few_draws(self):
        rng, file = random.Random(2), drft.File()
        file.mesh(*ribbon(3000), roughness=[n / 3000 for n in range(3000)], emissive=[0] * 3000)
        file.box((0, 0, 1, 1, 1, 2), roughness=noise(rng, 8, 0.5, 0.52))
        self.assertEqual(self.around(self.local(file), roughness=1 / 15).draws, 8 + 1)

    def test_a_normal_of_zero_is_replaced(self):
        file = drft.File()
        file.box((0, 0, 0, 1, 1, 1), normals=[0] * 24)
        file.mesh([0] * 9, [0, 1, 2], normals=[0] * 9)
        file.assembly([(file.piece(*drft.TRIANGLE, normals=[0] * 9), drft.placement((3, 0, 0)))])
        self.assertEqual(self.around(self.local(file)).triangles, 14)

    def test_an_assembly_is_split_by_material_and_by_size_even_within_a_piece(self):
        rng, file = random.Random(3), drft.File()
        small = file.piece(*ribbon(1000), channel=noise(rng, 4000), **textured(rng, 1000))
        large = file.piece(*ribbon(66_000), uvs=[0.25] * 132_000, tangents=[1, 0, 0, 1] * 66_000)
        surfaces = [((1, 1, 1), 0, 0.5, 0), ((0.2, 0.4, 0.6), 0, 0.5, 0), ((0.2, 0.4, 0.6), 4, 0.1, 1)]
        add_assembly(file, PAINTED | CHANNEL, surfaces,
                     [(small, n % 3, drft.placement((0, 0, n), (1, rng.choice((-2, 3)), 1))) for n in range(7)])
        add_assembly(file, PAINTED, surfaces, [(large, 1, drft.placement((0, 5, 0), (-1, 1, 1))),
                                               (small, 1, drft.placement((0, 9, 0)))])
        add_images(file, 2)
        add_materials(file, [material(), material(), material((0.5, 0.1, 0.1), normal=0, flags=BLEND), material()])
        found = self.around(self.local(file))
        self.assertEqual((found.draws, found.largest_mesh), (4, 65_535))
        self.assertEqual((found.with_colors, found.with_tangents, found.with_channel), (2, 2, 2))

    def test_a_colour_with_many_vertices_gets_a_draw_of_its_own_and_the_rest_share_one(self):
        file = drft.File()
        piece = file.piece(*ribbon(1000))
        add_assembly(file, 0, [((n / 4, 0, 0), 0, 0.5, 0) for n in range(4)],
                     [(piece, min(n, 3), drft.placement((0, 0, n))) for n in range(9)])
        found = self.around(self.local(file))
        self.assertEqual((found.draws, found.with_colors, found.largest_mesh), (2, 1, 6000))

    def test_a_large_shuffled_mesh_is_split_as_a_prop_and_as_an_asset(self):
        positions, indices = ribbon(70_000)
        triangles = [indices[at:at + 3] for at in range(0, len(indices), 6)]
        random.Random(4).shuffle(triangles)
        file = drft.File("ribbon", BOX)
        file.mesh(positions, [index for triangle in triangles for index in triangle])
        file.instances([(0, [drft.translation(0, 0, 3), MIRROR])])
        daemon = self.local(file)
        asset = self.compare(daemon, 0)
        self.assertGreater(asset.draws, 1)
        found = self.around(daemon)
        self.assertEqual((found.draws, found.instanced), (2 * asset.draws, 2 * asset.draws))

    def test_a_progressive_view_gets_a_large_mesh_in_whole_parts_that_stay(self):
        file = drft.File("ribbon", BOX)
        file.outline(*drft.box_triangles(BOX))
        file.mesh(*ribbon(70_000))
        data = file.bytes()
        last_triangle = len(data) - 12

        def hold_the_end(request, reply):
            if any(start <= last_triangle < end for start, end in request.ranges):
                reply.wait_after = len(reply.body) - 100
        origin = self.enter(Scripted(data, hold_the_end))
        daemon = self.daemon({"model": origin.url()}, network={"stall_timeout": "10m"})
        view = self.client(daemon).view("model", flags=PROGRESSIVE, geometry_format=COMPACT)
        view.move((0, 2, 0), 500)

        def parts():
            return [draw for draw in view.look(client.LISTS).draws if not draw.flags & OUTLINE]
        early = wait_until(parts, "a part")
        origin.release()
        view.wait(client.COMPLETE)
        whole = parts()
        self.assertLess({draw.mesh_id for draw in early}, {draw.mesh_id for draw in whole})
        self.assertFalse([draw for draw in early if draw.flags & GROWING])
        self.assertEqual(sum(draw.index_count for draw in whole), 3 * 69_998)

    def test_damage_fails_a_compact_view_with_the_same_cause(self):
        for vertices in 300, 70_000:
            positions, indices = ribbon(vertices)
            file = drft.File("ribbon", BOX)
            file.mesh(positions, [*indices[:-1], vertices])
            user = self.client(self.local(file, name=str(vertices)))
            messages = set()
            for geometry_format in 0, COMPACT:
                with self.assertRaises(client.Refused) as refusal:
                    user.asset("town", client.MESH, geometry_format=geometry_format)
                messages.add(refusal.exception.message)
            self.assertEqual(len(messages), 1, messages)
            self.assertIn(str(vertices), messages.pop())

    def test_a_new_version_renews_the_material_of_a_changed_layer_and_no_mesh(self):
        def publish(name, shade):
            file = drft.File()
            piece = file.piece(*drft.TRIANGLE, uvs=[0] * 6, tangents=[1, 0, 0, 1] * 3)
            add_assembly(file, PAINTED, [((1, 0, 0), 0, 0.5, 0)], [(piece, 0, drft.placement((0, 0, 0)))])
            file.box((0, 0, 0, 1, 1, 1), uvs=[0] * 16, layers=[0] * 8)
            add_images(file, 1, shade)
            path = file.write(self.folder / "next.drft")
            if name.endswith("z"):
                run("worldcache-bake", "pack", path, "-o", path := self.folder / "next.drftz")
            os.utime(path, (1e9 + shade,) * 2)
            return path.replace(self.folder / name)

        for name in "town.drft", "town.drftz":
            daemon = self.daemon({"town": {"url": publish(name, 0), "check_interval": "20ms"}}, name=name)
            view = self.client(daemon).view("town", geometry_format=COMPACT)
            old = view.settle((0, 2, 0), 100, depth=client.LISTS)
            publish(name, 1)
            wait_until(lambda: view.look().revision > old.revision, "the new version")
            view.wait(client.COMPLETE | client.SETTLED)
            new = view.look(client.LISTS)
            self.assertNotEqual(new.images[0].id, old.images[0].id)
            self.assertEqual([draw.albedo_map for draw in new.draws], [new.images[0].id] * 2)
            self.assertEqual({draw.mesh_id for draw in new.draws}, {draw.mesh_id for draw in old.draws})


if __name__ == "__main__":
    main()
