"""Collision through the real daemon: what frames hold, what queries answer, and what is fetched for them."""
import math
import random
import subprocess

from harness import BUILD, PATIENCE_S, Scenario, city, collision, drft, main
from harness.collision import Collider

STATIC, PROP, HULL, TERRAIN, SCATTER = (1 << bit for bit in range(5))
DOWN, EAST = (0, -1, 0), (1, 0, 0)
SIDE = 6  # of the baked city


def yard():
    """Two regions with a floor at y = 0, a wall and two posts. Only the second has collision, a floor at y = 1."""
    file = drft.File("yard", (0, -1, 0, 200, 10, 100))
    post = file.box((-1, 0, -1, 1, 5, 1))
    for number, x, own in (1, 0, ((), ())), (2, 100, drft.box_triangles((100, -1, 0, 200, 1, 100))):
        fine = [file.box((x, -1, 0, x + 100, 0, 100)), file.box((x + 50, 0, 0, x + 51, 10, 20))]
        coarse = [file.box((x, -1, 0, x + 100, 10, 100))]
        posts = [drft.translation(x + 20, 0, 50), drft.translation(x + 30, 0, 50)]
        file.region(number, (x, -1, 0, x + 100, 10, 100), [(0, fine), (4, coarse)], [(post, posts)], collision=own)
    return file


class Collision(Scenario):
    def collider(self, daemon, world):
        return Collider(self.enter(daemon.spawn("tests/scenario/tools/collider", world)))

    def alone(self, world, **options):
        return self.collider(self.daemon({"world": world}, **options), "world")

    def town(self, side):
        return drft.town(side).write(self.folder / "town.drft")

    def check(self, hit, answer, distance=0):
        self.assertEqual(hit.answer, answer, hit)
        self.assertAlmostEqual(hit.distance, distance, 6)

    def check_agreement(self, trial):
        self.assertIsNone(trial.error, trial)
        self.assertGreater(min(trial.rays, trial.sweeps, trial.overlaps), trial.rounds / 20, trial)


class Answers(Collision):
    def test_queries_agree_with_brute_force_in_a_city_far_from_the_origin(self):
        at = (2000000.25, -30, -1500000.5)
        world = {"files": [{"url": city(SIDE), "at": at}]}
        for simd in "scalar", "":
            server = self.alone(world, name=simd, env={"WORLDCACHE_SIMD": simd})
            server.foci(at, 120)
            self.check_agreement(server.agree(at, 50, 300))

    def test_queries_agree_with_brute_force_on_visible_geometry(self):
        bare = collision.strip(city(SIDE), self.folder / "bare.drft")
        server = self.alone({"url": bare, "collision": "visible"})
        frame = server.foci((50, 0, 50), 49)
        self.assertEqual({shape.kind for shape in frame.shapes}, {STATIC, PROP})
        self.check_agreement(server.agree((50, 0, 50), 10, 150))

    def test_queries_agree_with_brute_force_on_land(self):
        rocks = {"shape": {"detail": 0}, "rows": {"big": {"solid": 0.9, "tall": 0.6}}, "cell": 6, "density": 0.8}
        server = self.alone({"terrain": {"flat": 0}, "scatter": {"packs": {"rocks": rocks}}})
        frame = server.foci((0, 0, 0), 60)
        self.assertEqual({shape.kind for shape in frame.shapes}, {TERRAIN, SCATTER})
        self.check_agreement(server.agree((0, 0, 0), 12, 100))

    def test_a_capsule_that_roams_the_city_never_ends_in_a_wall_or_under_the_ground(self):
        trip = self.alone(city(SIDE)).roam((1, 1, 1), 50 * SIDE - 20, 100000)
        self.assertIsNone(trip.error, trip)
        self.assertEqual(trip.steps, 100000)
        self.assertGreater(trip.walked, 8000, trip)
        self.assertGreater(trip.walls, 2000, trip)
        self.assertGreater(trip.grounded, 50000, trip)

    def test_raycast_agrees_with_the_files_own_triangles(self):
        faces = [face for region in collision.triangles(city(2)).values() for face in region]
        chance = random.Random(1)
        rays = []
        for _ in range(40):
            way = [chance.gauss(0, 1) for _ in range(3)]
            start = chance.uniform(-120, 120), chance.uniform(0.5, 20), chance.uniform(-120, 120)
            rays.append((*start, *(part / math.hypot(*way) for part in way), chance.choice((20, 1e4))))
        daemon = self.daemon({"city": self.nginx(city(2).parent).url(city(2).name)})
        hits = daemon.ask_list("raycast", "city", stdin="".join(" ".join(map(repr, ray)) + "\n" for ray in rays))
        self.assertEqual(len(hits), len(rays))
        self.assertEqual({hit["hit"] for hit in hits}, {False, True})
        for ray, hit in zip(rays, hits):
            expected = collision.nearest(faces, ray[:3], ray[3:6])
            self.assertEqual(hit["hit"], expected <= ray[6], ray)
            if hit["hit"]:
                self.assertAlmostEqual(hit["distance"], expected, 6)
                self.assertLess(sum(a * b for a, b in zip(hit["normal"], ray[3:6])), 0)

    def test_queries_call_nothing_that_allocates_locks_or_enters_the_kernel(self):
        folder = BUILD / "libclient" / "query"
        objects = [path for path in [*folder.glob("*.o"), *folder.glob(".libs/*.o")] if path.stem != "traverse"]
        listing = subprocess.run(["nm", "--portability", *objects], capture_output=True, text=True, check=True).stdout
        symbols = [line.split()[:2] for line in listing.splitlines() if " " in line]
        self.assertIn(["wc_walk", "T"], symbols)
        called = {name for name, kind in symbols if kind == "U"} - {name for name, kind in symbols if kind != "U"}
        pure = {"ceil", "cos", "hypot", "sin", "sincos", "sqrt", "tan", "memcpy", "memmove", "memset",
                "copy_defaults", "copy_options", "copy_out", "wc_frame_at", "wc_frame_release", "wc_list_at",
                "wc_view_take"}
        self.assertEqual({name for name in called - pure if not name.startswith("_")}, set())


class Sources(Collision):
    def test_visible_takes_finest_meshes_and_props_where_the_file_has_no_collision(self):
        path = yard().write(self.folder / "yard.drft")
        daemon = self.daemon({"plain": path, "visible": {"url": path, "collision": "visible"}})
        plain, visible = self.collider(daemon, "plain"), self.collider(daemon, "visible")
        for server in plain, visible:
            server.foci((100, 0, 50), 200)
            self.check(server.ground((120, 8, 50), 20), "hit", 7)
        self.check(plain.ground((40, 8, 50), 20), "miss")
        self.check(visible.ground((40, 20, 50), 30), "hit", 20)
        wall = visible.ray((40, 2, 10), EAST, 100)
        self.check(wall, "hit", 10)
        self.assertEqual((wall.kind, wall.owner, wall.normal), (STATIC, 0, [-1, 0, 0]))

        posts = [visible.ground((x, 8, 50), 20) for x in (20, 30)]
        self.assertEqual([(post.kind, post.distance) for post in posts], [(PROP, 3)] * 2)
        self.assertEqual(len({0, *(post.owner for post in posts)}), 3)
        owners = {shape.id: shape.owner for shape in visible.take().shapes}
        self.assertEqual([owners[post.shape] for post in posts], [post.owner for post in posts])
        visible.kinds(STATIC)
        self.check(visible.ground((20, 8, 50), 20), "hit", 8)

    def test_hulls_are_solid(self):
        file = drft.File()
        file.box((-9, -9, -9, 9, 9, 9))
        file.hulls([drft.box_triangles((0, 0, 0, 4, 4, 4))[0], [500, 0, 0, 504, 0, 0, 500, 4, 0, 500, 0, 4]])
        server = self.alone(file.write(self.folder / "hulls.drft"))
        frame = server.foci((0, 0, 0), 10)
        self.assertEqual([(shape.kind, shape.triangles) for shape in frame.shapes], [(HULL, 12), (HULL, 4)])
        self.check(server.ground((501, 9, 1), 20), "hit", 7)
        inside = server.overlap((1, 2, 2), 0.25)
        self.assertEqual((inside.answer, inside.depth, inside.normal), ("hit", 1.25, [-1, 0, 0]))

    def test_a_collision_view_fetches_and_expands_nothing_for_drawing(self):
        path = city(SIDE)
        origin = self.nginx(path.parent)
        daemon = self.daemon({"city": origin.url(path.name)})
        frame = self.collider(daemon, "city").foci((0, 2, 0), 1000)
        self.assertEqual((len(frame.shapes), frame.draws, frame.images), (SIDE * SIDE, 0, 0))
        triangle_count = sum(map(len, collision.triangles(path).values()))
        self.assertEqual(sum(shape.triangles for shape in frame.shapes), triangle_count)
        self.assertLess(daemon.status()["memory"]["used"], 100 * triangle_count + (1 << 20))

        # Neighbouring ranges may be merged over a short gap, so a few of their bytes do come.
        ranges = [span for request in origin.requests() for span in request.ranges]
        drawn = [entry for entry in drft.table(path) if entry.code in ("MESH", "MSHQ", "MSHC", "TEXS")]
        fetched = sum(max(0, min(end, entry.offset + entry.length) - max(start, entry.offset))
                      for entry in drawn for start, end in ranges)
        self.assertLess(fetched, sum(entry.length for entry in drawn) / 50)

    def test_shapes_come_and_go_by_ids_that_stay_the_same(self):
        server = self.alone(self.town(9))
        places = [(-400, 2, 0), (-300, 2, 0), (400, 2, 0), (-400, 2, 0)]
        frames = [server.foci(place, 60) for place in places]
        ids = [{shape.id for shape in frame.shapes} for frame in frames]
        self.assertTrue(ids[0] & ids[1] and not ids[1] & ids[2])
        self.assertEqual(ids[3], ids[0])
        for before, after, frame in zip(ids, ids[1:], frames[1:]):
            self.assertEqual((set(frame.came), set(frame.went)), (after - before, before - after))


class Residency(Collision):
    def test_missing_space_is_not_empty_and_space_outside_every_cell_is(self):
        server = self.alone(self.town(9))
        self.check(server.ground((0, 5, 0), 10), "not resident")
        server.foci((0, 2, 0), 10)
        self.check(server.ground((0, 5, 0), 10), "hit", 5)
        self.check(server.ray((0, 2, 0), EAST, 40), "miss")
        self.check(server.ray((0, 2, 0), EAST, 60), "not resident", 50)
        self.check(server.sweep((0, 2, 0), 1, EAST, 60), "not resident", 49)
        self.check(server.ray((0, 3, 0), (4, -3, 0), math.inf), "hit", 5)
        self.check(server.ground((300, 50, 0), 100), "not resident", 40)
        self.check(server.overlap((300, 5, 0), 1), "not resident")
        self.check(server.ray((0, 11, 0), EAST, math.inf), "miss")
        self.check(server.ground((451, 50, 0), 100), "miss")

    def test_one_view_serves_hundreds_of_foci(self):
        server = self.alone(self.town(40))
        players = [(x, 2, z) for x in range(-1950, 2000, 200) for z in range(-1950, 2000, 200)]
        frame = server.foci(*((*player, 5) for player in players))
        self.assertEqual((len(players), len(frame.shapes)), (400, 400))
        hits = [server.ground(player, 10) for player in players]
        self.assertEqual({(hit.answer, hit.distance) for hit in hits}, {("hit", 2)})
        self.assertEqual({hit.shape for hit in hits}, {shape.id for shape in frame.shapes})
        self.check(server.ground((50, 2, 150), 10), "not resident")

    def test_queries_that_wait_answer_anywhere_and_leave_the_frame_alone(self):
        server = self.alone(self.nginx().url(self.town(21).name))
        before = server.foci((0, 2, 0), 10)
        server.timeout(1000 * PATIENCE_S // 2)
        self.check(server.ground((900, 5, -900), 10), "hit", 5)
        self.check(server.ray((-1000, 9, 0), (2000, -9, 0), math.inf), "hit", math.hypot(2000, 9))
        self.check(server.ray((-1000, 9, 500), EAST, math.inf), "miss")
        self.check(server.ray((-1000, 9, 700), (2000, -9, 0), 1500), "miss")
        self.check(server.sweep((-900, 9, -1000), 1, (0, -8, 1900), math.inf), "hit", math.hypot(1900, 8))
        self.assertEqual(server.overlap((-700, 0.5, 700), 2).depth, 1.5)
        self.check(server.ground((math.nan, 5, 0), 10), "bad")
        self.assertEqual(server.take().shapes, before.shapes)

    def test_a_query_that_waits_in_vain_says_why(self):
        file = drft.town(3)
        file.region(99, (500, -1, 0, 600, 9, 100), [(0, [])], collision=([0] * 9, [0, 1, 7]))
        origin = self.nginx()
        daemon = self.daemon({"town": origin.url(file.write(self.folder / "town.drft").name)})
        server = self.collider(daemon, "town")
        server.timeout(1000 * PATIENCE_S // 2)
        damaged = server.ray((0, 5, 50), EAST, 1000)
        self.check(damaged, "not resident", 500)
        self.assertIn("town.drft", damaged.error)
        self.check(server.ground((0, 5, 0), 10), "hit", 5)

        nowhere = self.collider(daemon, "nowhere")
        nowhere.timeout(1000 * PATIENCE_S // 2)
        self.assertIn("nowhere", nowhere.ground((0, 5, 0), 10).error)
        daemon.stop()
        server.timeout(20)
        late = server.ground((550, 5, 50), 10)
        self.check(late, "not resident")
        self.assertTrue(late.error)


if __name__ == "__main__":
    main()
