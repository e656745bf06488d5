"""A hierarchy of LODs above regions, and collision that is stored once and placed."""
import itertools
import math
import random
import struct

from harness import Scenario, drft, main, run, wait_until
from harness.client import (COARSEST, COMPLETE, DAMAGED, DRAWING, FINEST, GROUP, LISTS, PLAYABLE, REGION,
                            Refused)
from harness.collision import Collider

TRIANGLES, PLACED = 1, 5
PLAYABLE_PER_ERROR, SETTLED_PER_ERROR = 78, 623.6  # for the default screen


def error_of(size):
    return size * 0.7


def county(side):
    """side x side regions of 100 m under a quadtree. Returns the file, and the squares of each (kind, number).

    A region's levels have errors of 0, 0.4 and 8 m, and a group's is 0.7 m for each region along its side.
    """
    file, squares, nodes = drft.File("county", (0, -1, 0, 100 * side, 9, 100 * side)), {}, []

    def add(x, z, size):
        box = (100 * x, -1, 100 * z, 100 * (x + size), 0, 100 * (z + size))
        if size == 1:
            number = sum(kind == REGION for kind, _ in squares)
            file.region(number, box, [(error, [file.mesh_count + n]) for n, error in enumerate((0, 0.4, 8))],
                        collision=drft.box_triangles(box))
            for level in range(3):
                file.box(box, colors=[level] * 24)
        else:
            half = size // 2
            children = [add(x + dx, z + dz, half) for dx in (0, half) for dz in (0, half)]
            number = len(nodes)
            nodes.append((number, box, error_of(size), file.proxy(*drft.box_triangles(box)), children))
        squares[REGION if size == 1 else GROUP, number] = x, z, size
        return number if size == 1 else drft.NODE | number
    add(0, 0, side)
    file.hierarchy(nodes)
    return file, squares


def distance(square, at):
    x, z, size = square
    return drft.distance((100 * x, -1, 100 * z, 100 * (x + size), 0, 100 * (z + size)), at)


class Groups(Scenario):
    def assert_covers(self, frame, squares, at, reach, metres_per_error):
        """Every region within reach is drawn exactly once, and no group is too near for its error."""
        shown = [squares[cell.kind, cell.number] for cell in frame.cells]
        covered = [(x + dx, z + dz) for x, z, size in shown for dx in range(size) for dz in range(size)]
        self.assertEqual(len(covered), len(set(covered)))
        self.assertLessEqual({each[:2] for each in squares.values() if each[2] == 1 and distance(each, at) <= reach},
                             set(covered))
        for square in shown:
            if square[2] > 1 and distance(square, at) <= reach:
                self.assertGreaterEqual(distance(square, at), 0.84 * metres_per_error * error_of(square[2]))

    def test_cells_follow_the_screen_and_not_the_world(self):
        counts = []
        for side in 16, 32:
            file, squares = county(side)
            daemon = self.daemon({"town": {"url": file.write(self.folder / f"{side}.drft")}}, name=str(side))
            client = self.client(daemon)
            frame = client.view("town").settle((50, 2, 50), 5000, depth=LISTS)
            self.assertTrue(frame.state & COMPLETE)
            self.assert_covers(frame, squares, (50, 2, 50), 5000, SETTLED_PER_ERROR)
            self.assertEqual(len(frame.draws), len(frame.cells))
            self.assertEqual(set(frame.levels().values()), {0, 1}, "no level as coarse as its group")
            counts.append(len(frame.cells))
            frame = client.view("town", detail=FINEST).settle((50, 2, 50), 700)
            self.assertEqual({(cell.kind, cell.level, cell.finest) for cell in frame.cells}, {(REGION, 0, True)})
        self.assertLess(counts[1], 1.6 * counts[0])

    def test_no_frame_of_a_journey_has_a_gap_or_an_overlap(self):
        file, squares = county(16)
        client, dice = self.client(self.serve(file)), random.Random(1)
        for options, metres_per_error in ({}, SETTLED_PER_ERROR), ({"detail": COARSEST}, PLAYABLE_PER_ERROR):
            view, at = client.view("town", **options), [50, 2, 50]
            for step in range(25):
                reach = dice.choice((120, 600, 3000))
                for k in 0, 2:
                    at[k] = dice.uniform(0, 1600) if step % 8 == 7 else at[k] + dice.uniform(-30, 70)
                view.move(at, reach)
                view.wait(PLAYABLE)
                self.assert_covers(view.look(), squares, at, reach, PLAYABLE_PER_ERROR / 4)
                self.assert_covers(view.settle(at, reach), squares, at, reach, metres_per_error)

    def test_playable_needs_only_the_cut_and_a_group_stands_in_for_children_that_are_late(self):
        file, squares = county(16)
        path = file.write(self.folder / "county.drft")
        entries = drft.table(path)
        proxies, meshes = ([entry for entry in entries if entry.code == code] for code in ("WCPX", "MESH"))
        start = (50, 2, 50)
        # Only what a playable cut takes can be read: the rest is damaged.
        data = bytearray(path.read_bytes())
        for (kind, number), (x, z, size) in squares.items():
            parent = x - x % (2 * size), z - z % (2 * size), 2 * size
            is_in_cut = size < 16 and distance(parent, start) < PLAYABLE_PER_ERROR * error_of(2 * size) and (
                kind == REGION or distance((x, z, size), start) >= PLAYABLE_PER_ERROR * error_of(size))
            for n, entry in enumerate([proxies[number]] if kind == GROUP else meshes[3 * number:3 * number + 3]):
                if not is_in_cut or (kind == REGION and n != 1):
                    data[entry.offset + 4] += 1
        path.write_bytes(data)
        view = self.client(self.serve(path)).view("town", wants=DRAWING)
        frame = view.settle(start, 3000)
        self.assertTrue(frame.state & PLAYABLE)
        self.assert_covers(frame, squares, start, 3000, PLAYABLE_PER_ERROR)
        self.assertLess(len(frame.cells), 60)

        self.assertEqual(view.settle((150, 2, 50), 3000).holes, 0)
        self.assertGreater(view.settle((250, 2, 50), 3000).holes, 0, "a group does not stand in from inside")

    def test_a_nearby_region_is_not_playable_at_a_level_that_is_meant_for_afar(self):
        file = drft.File("lane", (0, -1, 0, 400, 0, 100))
        for number in range(4):
            box = (100 * number, -1, 0, 100 * number + 100, 0, 100)
            file.region(number, box, [(error, [file.mesh_count + n]) for n, error in enumerate((0, 0.1, 0.4, 2))])
            for _ in range(4):
                file.box(box)
        file.hierarchy([(1, (0, -1, 0, 400, 0, 100), 3, file.proxy(*drft.TRIANGLE), range(4))])
        view = self.client(self.serve(file)).view("town", detail=COARSEST)
        self.assertEqual(view.settle((0, 2, 50), 1000).levels(), {0: 2, 1: 2, 2: 3, 3: 3})

    def test_what_a_spawn_point_keeps_on_disk_is_playable_offline(self):
        file, squares = county(16)
        at = (650, 2, 750)
        daemon = self.serve(file, {"spawn_points": [
            {"name": "gate", "at": at, "radius": 900, "need": "coarse", "hold": "disk"}]})
        wait_until(lambda: daemon.world("town")["spawn_points"]["gate"]["state"] == "ready")
        daemon.stop()
        self.origin.stop()
        daemon.start()
        view = self.client(daemon).view("town")
        view.move(at, 900)
        view.wait(PLAYABLE)
        self.assert_covers(view.look(), squares, at, 900, PLAYABLE_PER_ERROR)

    def test_a_hierarchy_that_is_no_tree_is_refused(self):
        file = drft.town(2)
        file.hierarchy([(1, (0, 0, 0, 1, 1, 1), 5, 0xFFFFFFFF, [0, 0])])
        view = self.client(self.serve(file)).view("town")
        view.move((0, 0, 0), 100)
        with self.assertRaisesRegex(Refused, "WCHI.*node 0.*twice"):
            view.wait(PLAYABLE)


def single(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def orchard(copies=40, **options):
    """One region: a floor, and copies of two shapes, turned and scaled. Its REGN has all their triangles too."""
    dice = random.Random(2)
    shapes = [([single(dice.uniform(-2, 2)) for _ in range(900)], range(300)), drft.box_triangles((-1, 0, -1, 1, 3, 1))]
    floor = drft.box_triangles((0, -1, 0, 40, 0, 40))
    positions, indices, placements, runs = list(floor[0]), list(floor[1]), [], [(0, 2)]
    for n in range(copies):
        scale, yaw, tilt = dice.uniform(0.3, 2), dice.uniform(0, 7), dice.uniform(-0.5, 0.5)
        c, s, tc, ts = math.cos(yaw), math.sin(yaw), math.cos(tilt), math.sin(tilt)
        matrix = [single(scale * number) for number in (c, 0, -s, s * ts, tc, c * ts, s * tc, -ts, c * tc)]
        matrix += [single(dice.uniform(5, 35)), 1, single(dice.uniform(5, 35))]
        points, faces = shapes[n % 2]
        placements.append((n % 2, len(indices) // 3, matrix))
        runs.append((len(indices) // 3, n % 2))
        indices += [index + len(positions) // 3 for index in faces]
        positions += [matrix[k] * x + matrix[3 + k] * y + matrix[6 + k] * z + matrix[9 + k]
                      for x, y, z in zip(*[iter(points)] * 3) for k in range(3)]
    file = drft.File("orchard", (0, -9, 0, 40, 9, 40))
    file.region(1, (-5, -9, -5, 45, 9, 45), [(0, [0])], collision=(positions, indices))
    file.material_names("WCRM", ["leaves", "stone", "grass"], runs)
    file.box((0, -1, 0, 40, 0, 40))
    for shape in shapes:
        file.shape(*shape)
    file.placed_collision(placements, floor, **options)
    return file


class PlacedShapes(Scenario):
    AT = (3000000.5, -20, -4000000.25)

    def colliders(self, **files):
        daemon = self.daemon({name: {"files": [{"url": file.write(self.folder / f"{name}.drft"), "at": self.AT}]}
                              for name, file in files.items()})
        return lambda *words: Collider(self.enter(daemon.spawn("tests/scenario/tools/collider", *words)))

    def test_queries_give_the_same_hits_in_every_form(self):
        placed = orchard()
        # Its own triangles are cut short, so they cannot be what is used.
        placed.chunks[1] = placed.chunks[1]._replace(payload=placed.chunks[1].payload[:200])
        open_collider = self.colliders(own=orchard(version=2), placed=placed)
        servers = [open_collider("own", "placed"), open_collider("placed"), open_collider("placed", "placed")]
        own, plain, shared = (server.foci(self.AT, 100).shapes for server in servers)
        self.assertEqual(plain, own)
        self.assertEqual([(shape.type, shape.triangles) for shape in plain], [(TRIANGLES, 12 + 20 * 112)])
        self.assertEqual([(shape.type, shape.triangles, shape.material) for shape in shared],
                         [(TRIANGLES, 12, "grass")] + [(PLACED, 100, "leaves"), (PLACED, 12, "stone")] * 20)
        self.assertEqual([len({getattr(shape, name) for shape in shared[1:]}) for name in ("geometry", "id", "x")],
                         [2, 40, 40])

        dice, materials = random.Random(3), set()
        for _ in range(250):
            at = tuple(self.AT[k] + dice.uniform(*limits) for k, limits in enumerate(((0, 40), (0.1, 5), (0, 40))))
            way = dice.gauss(0, 1), dice.gauss(0, 0.3), dice.gauss(0, 1)
            for word, *arguments in ("ray", way, 99), ("sweep", 0.3, way, 9), ("overlap", 0.8), ("walk", way):
                hits = [getattr(server, word)(at, *arguments) for server in servers]
                self.assertEqual(hits[0], hits[1])
                hits[2].shape, hits[2].triangle = hits[0].shape, hits[0].triangle
                self.assertEqual(hits[0], hits[2], word)
                materials.add((word, hits[2].material))
        self.assertLessEqual(set(itertools.product(("ray", "sweep", "overlap"), ("leaves", "stone", "grass"))),
                             materials)

        servers[2].timeout(10000)
        hit = servers[2].ground((self.AT[0] + 0.1, self.AT[1] + 1, self.AT[2] + 0.1), 9)
        self.assertEqual(hit.shape, shared[0].id, "a query that waits names the view's own shapes")

    def test_a_spawn_point_keeps_the_shapes_on_disk_and_not_the_triangles_that_they_stand_for(self):
        packed = self.folder / "orchard.drftz"
        run("worldcache-bake", "pack", orchard(200).write(self.folder / "orchard.drft"), "-o", packed)
        daemon = self.serve(packed, {"spawn_points": [
            {"name": "gate", "at": [0, 0, 0], "radius": 50, "need": "collision", "hold": "disk"}]})
        wait_until(lambda: daemon.world("town")["spawn_points"]["gate"]["state"] == "ready")
        self.assertLess(self.origin.bytes_sent(), packed.stat().st_size / 2)
        daemon.stop()
        self.origin.stop()
        daemon.start()
        server = Collider(self.enter(daemon.spawn("tests/scenario/tools/collider", "town", "placed")))
        self.assertEqual(len(server.foci((0, 0, 0), 50).shapes), 201)

    def test_a_damaged_shape_fails_its_regions_by_name(self):
        file = orchard()
        file.chunks[-2] = file.chunks[-2]._replace(payload=file.chunks[-2].payload[:-4] + drft.u32(99))
        client = self.client(self.serve(file))
        for flags in 0, 4:
            view = client.view("town", flags=flags)
            view.move((0, 0, 0), 100)
            with self.assertRaisesRegex(Refused, "WCCS") as raised:
                view.wait(PLAYABLE)
            self.assertEqual(raised.exception.result, DAMAGED)


if __name__ == "__main__":
    main()
