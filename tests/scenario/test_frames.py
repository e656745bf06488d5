"""What a frame holds, and the assets that a client can ask for by name."""
import collections

from harness import Scenario, drft, main
from harness.client import (CHUNK, CONTENTS, EXPANDED, FAILED, IMAGE, LIMIT, LISTS, MAX_HELD_FRAMES, MESH, MIRRORED,
                            MODEL, NEW, NOT_FOUND, OUTLINE, PLACEMENTS, PLAYABLE, RESET, Refused)
from harness.drft import TRIANGLE

RED, BLUE = bytes([255, 0, 0, 255]), bytes([0, 0, 255, 255])


def facing(corners):
    """A triangle that equals its rotations, but not its reverse."""
    corners = [tuple(round(number, 3) for number in corner) for corner in corners]
    first = corners.index(min(corners))
    return tuple(corners[first:] + corners[:first])


def triangles(frame):
    """All that a frame draws, in world coordinates and wound as the front is."""
    found = []
    for draw in frame.draws:
        matrices = getattr(draw, "copies", None) or [[number for i, number in enumerate(matrix) if i % 4 < 3]
                                                     for matrix in getattr(draw, "matrices", [])]
        for matrix in matrices or [drft.placement((0, 0, 0))]:
            points = [[draw.origin[k] + matrix[9 + k] + sum(matrix[3 * c + k] * point[c] for c in range(3))
                       for k in range(3)] for point in zip(*[iter(draw.positions)] * 3)]
            for indices in zip(*[iter(draw.indices[draw.first_index:])] * 3):
                found.append(facing([points[i] for i in indices[::-1 if draw.flags & MIRRORED else 1]]))
    return sorted(found)


def model():
    """A file without regions."""
    file = drft.File(box=(0, 0, 0, 21, 1, 1))
    file.outline([0, 0, 0, 9, 0, 0, 0, 9, 0], [0, 1, 2])
    file.mesh(*TRIANGLE, uvs=[0] * 6)
    file.instances([(file.mesh(*TRIANGLE), [drft.translation(10, 0, 0), drft.translation(20, 0, 0)])])
    file.materials([("wall", (0.25, 0.5, 1), 1), ("post", (1, 1, 1), -1)])
    file.image("red", 1, 1, RED)
    file.image("blue", 1, 1, BLUE)
    file.lights([("lamp", (1, 2, 3))])
    file.add("ENTS", b"a scene")
    file.add("ENTS", b"another")
    return file


class Contents(Scenario):
    def test_both_deliveries_draw_the_same_triangles(self):
        file = drft.File()
        piece = file.piece(*TRIANGLE)
        file.region(7, (0, 0, 0, 30, 5, 5), [(0, [1])], props=[(2, [drft.translation(0, 0, 4)])])
        file.assembly([(piece, drft.placement((10, 0, 0), (2, 3, 1))), (piece, drft.placement((20, 0, 0), (-1, 1, 1)))])
        file.mesh(*TRIANGLE)
        expected = sorted(map(facing, [[(10, 0, 0), (12, 0, 0), (10, 3, 0)], [(20, 0, 0), (20, 1, 0), (19, 0, 0)],
                                       [(0, 0, 4), (1, 0, 4), (0, 1, 4)]]))
        client = self.client(self.serve(file))
        for delivery in EXPANDED, PLACEMENTS:
            frame = client.view("town", delivery=delivery).settle((0, 0, 0), 100, depth=CONTENTS)
            self.assertEqual(triangles(frame), expected)
            self.assertEqual(sum(len(getattr(draw, "copies", [])) for draw in frame.draws), 2 * delivery)

    def test_placements_take_a_fraction_of_the_memory(self):
        client = self.client(self.serve(drft.town(2, copies=200, vertices=100)))
        expanded, placed = (client.view("town", delivery=delivery) for delivery in (EXPANDED, PLACEMENTS))
        for view in expanded, placed:
            self.assertEqual(set(view.settle((0, 2, 0), 500).levels().values()), {0})
        self.assertLess(placed.progress().view_bytes, expanded.progress().view_bytes / 10)

    def test_a_light_that_names_no_string_has_an_empty_name(self):
        file = drft.File()
        file.mesh(*TRIANGLE)
        file.add("LITE", drft.u32(1, 0) + drft.u32(0, 5) + drft.f32(*[0] * 14))
        frame = self.client(self.serve(file)).view("town").settle((0, 0, 0), 100, depth=CONTENTS)
        self.assertEqual([light.name for light in frame.lights], [""])

    def test_a_local_file_without_regions_has_draws_materials_images_and_lights(self):
        daemon = self.daemon({"model": {"files": [{"url": model().write(self.folder / "a.drft"), "at": [1e6, 0, 0]}]}})
        frame = self.client(daemon).view("model").settle((1e6, 0, 0), 50, depth=CONTENTS)
        self.assertEqual([cell.kind for cell in frame.cells], [MODEL])
        self.assertEqual(triangles(frame), [((x, 0, 0), (x + 1, 0, 0), (x, 1, 0)) for x in (1e6, 1e6 + 10, 1e6 + 20)])
        wall, = (draw for draw in frame.draws if draw.material_name == "wall")
        self.assertEqual(wall.color, [0.25, 0.5, 1])
        self.assertEqual([bytes(image.bytes) for image in frame.images if image.id == wall.albedo_map], [BLUE])
        self.assertEqual([(light.name, light.position) for light in frame.lights], [("lamp", [1e6 + 1, 2, 3])])

    def test_a_frame_has_its_regions_occluders_and_its_draws_come_nearest_first(self):
        file = drft.File()
        for x in 300, 0, 5000, 100:
            file.region(x, (x, 0, 0, x + 9, 9, 9), [(0, [file.mesh_count])], occluders=[(x + 1, 1, 1, x + 8, 8, 8)])
            file.box((x, 0, 0, x + 9, 9, 9))
        frame = self.client(self.serve(file)).view("town").settle((0, 0, 0), 500, depth=LISTS)
        self.assertEqual(sorted(frame.occluders), [[x + 1, 1, 1, x + 8, 8, 8] for x in (0, 100, 300)])
        self.assertEqual([draw.origin[0] + draw.bounds[0] for draw in frame.draws], [0, 100, 300])

    def test_a_view_may_leave_attributes_out(self):
        client = self.client(self.serve(drft.town(1)))
        for asked, given in (0xFFFFFFFF, 0b1111), (0b101, 0b101), (0, 0b1):
            frame = client.view("town", attributes=asked).settle((0, 2, 0), 10, depth=LISTS)
            self.assertEqual([draw.attributes for draw in frame.draws], [given])


class Taking(Scenario):
    def test_came_and_went_keep_a_renderers_ids_in_step_when_frames_are_skipped(self):
        view = self.client(self.serve(drft.town(8))).view("town", height_px=54)
        kept, changes = set(), collections.Counter()
        for x in range(-400, 400, 50):
            view.move((x, 2, 100), 200)
            view.wait(PLAYABLE)
            frame = view.settle((x, 2, 0), 200, depth=LISTS)
            present = ({(1, draw.id) for draw in frame.draws} | {(2, draw.mesh_id) for draw in frame.draws}
                       | {(4, draw.material_id) for draw in frame.draws} | {(6, shape.id) for shape in frame.shapes})
            came, went = set(map(tuple, frame.came)), set(map(tuple, frame.went))
            if not frame.flags & RESET:
                self.assertEqual((came, went), (present - kept, kept - present))
            kept = present
            changes.update(came=len(came), went=len(went))
        self.assertTrue(changes["came"] and changes["went"])
        again = view.look(LISTS)
        self.assertEqual((again.flags & NEW, again.came, again.went), (0, [], []))

    def test_only_so_many_frames_can_be_held(self):
        view = self.client(self.serve(drft.town(1))).view("town")
        view.settle((0, 2, 0), 10)
        held = [view.take() for _ in range(MAX_HELD_FRAMES)]
        with self.assertRaises(Refused) as refusal:
            view.take()
        self.assertEqual(refusal.exception.result, LIMIT)
        held[3].release()
        self.assertEqual(view.take().levels(), {1: 0})

    def test_a_view_of_an_unknown_world_fails_and_names_it(self):
        view = self.client(self.serve(drft.town(1))).view("twon")
        with self.assertRaisesRegex(Refused, "twon") as refusal:
            view.wait(PLAYABLE)
        self.assertEqual((refusal.exception.result, view.look().state), (NOT_FOUND, FAILED))


class Assets(Scenario):
    def test_meshes_outlines_images_and_chunks_come_on_request(self):
        client = self.client(self.serve(model()))
        self.assertEqual([(draw.positions, draw.indices) for draw in client.asset("town", MESH, index=1).draws],
                         [TRIANGLE])
        self.assertEqual(triangles(client.asset("town", OUTLINE)), [((0, 0, 0), (9, 0, 0), (0, 9, 0))])
        for which, expected in ({"index": 0}, ("red", RED)), ({"name": "blue"}, ("blue", BLUE)):
            image, = client.asset("town", IMAGE, **which).images
            self.assertEqual((image.name, bytes(image.bytes)), expected)
        for index, expected in enumerate([b"a scene", b"another"]):
            chunk, = client.asset("town", CHUNK, name="ENTS", index=index).chunks
            self.assertEqual((chunk.code, bytes(chunk.bytes)), ("ENTS", expected))

    def test_an_assembly_far_from_any_view_comes_expanded(self):
        draw, = self.client(self.serve(drft.town(3, copies=5))).asset("town", MESH, index=18).draws
        self.assertEqual((draw.vertex_count, draw.index_count, draw.bounds), (48, 216, [50, -1, 50, 150, 10, 150]))

    def test_what_the_file_lacks_is_not_found(self):
        client = self.client(self.serve(model()))
        for kind, which in ((MESH, {"index": 2}), (OUTLINE, {"index": 1}), (IMAGE, {"index": 2}),
                            (IMAGE, {"name": "green"}), (CHUNK, {"name": "NAVM"}), (CHUNK, {"name": "E"}),
                            (CHUNK, {"name": "ENTS", "index": 2}), (MESH, {"source": 1})):
            with self.subTest(kind=kind, **which):
                with self.assertRaises(Refused) as refusal:
                    client.asset("town", kind, **which)
                self.assertEqual(refusal.exception.result, NOT_FOUND)


if __name__ == "__main__":
    main()
