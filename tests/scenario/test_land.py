"""Generated land through the running daemon: its chunks, its heights and obstacles, its files, and its commands."""
import json
import math
import random
import struct
import zlib

from harness import Scenario, client, drft, main, wait_until
from harness.scripted import Scripted

MISS, HIT, NOT_RESIDENT = range(3)
NONE, ROCK, TREE, BUILDING, WATER = range(5)
SHELTER_KIND = 1 << 5
TERRAIN = 3
SEEDED = {"land": {"terrain": {"seed": 7}}}


def lines(rows):
    return "".join(" ".join(map(repr, row)) + "\n" for row in rows)


def read_png(path):
    """Its width, its height, and its rows of colours."""
    data = path.read_bytes()
    width, height = struct.unpack_from(">II", data, 16)
    packed, at = b"", 8
    while at < len(data):
        length, code = struct.unpack_from(">I4s", data, at)
        packed += data[at + 8:at + 8 + length] if code == b"IDAT" else b""
        at += length + 12
    raw, colours, above = zlib.decompress(packed), [], bytes(3 * width + 3)
    for start in range(0, len(raw), 3 * width + 1):
        row = bytearray(3) + raw[start + 1:start + 1 + 3 * width]
        for i in range(3, len(row)):
            left, up, corner = row[i - 3], above[i], above[i - 3]
            nearest = min((left, up, corner), key=lambda value: abs(left + up - corner - value))
            row[i] = (row[i] + (0, left, up, (left + up) // 2, nearest)[raw[start]]) % 256
        colours.append([tuple(row[i:i + 3]) for i in range(3, len(row), 3)])
        above = row
    return width, height, colours


class Land(Scenario):
    def heights(self, daemon, places):
        return [line["height"] for line in daemon.ask_list("height", "land", stdin=lines(places))]

    def stand(self, view, x, y, z, reach):
        view.move((x, y, z), reach)
        view.wait(client.COMPLETE | client.SETTLED)
        return view.take()

    def test_heights_rays_and_the_drawn_mesh_agree_to_a_millimetre_everywhere(self):
        daemon = self.daemon(SEEDED)
        view = self.client(daemon).view("land")
        chance = random.Random(1)
        for x, z in (0, 0), (640, 1280), (-4096, 512), (-3200, -6400), (2560, -5120), (2e6, 64), (-1414208, -1414208):
            places = [(x, z), (x - 1e-9, z + 7)] + [(x + chance.uniform(-30, 30), z + chance.uniform(-30, 30))
                                                    for _ in range(25)]
            heights = self.heights(daemon, places)
            rays = daemon.ask_list("raycast", "land", stdin=lines((x, y - 0.5, z, 0, 1, 0, 1) for (x, z), y in
                                                                  zip(places[:1], heights)))
            self.assertAlmostEqual(rays[0]["distance"], 0.5, delta=0.001)
            frame = self.stand(view, x, heights[0] + 2, z, 60)
            for place, height in zip(places, heights):
                ground = frame.survey("ground", *place)
                self.assertEqual(ground.answer, HIT)
                for found in ground.height, ground.ray_height, ground.drawn_height:
                    self.assertAlmostEqual(found, height, delta=0.001)
                if place in places[2:]:
                    self.assertAlmostEqual(ground.up, ground.ray_up, delta=0.001)
            frame.release()

    def test_eight_kilometres_are_covered_once_in_three_thousand_draws(self):
        frame = self.client(self.daemon(SEEDED)).view("land").settle((-300, 20, -200), 8000, depth=client.LISTS)
        self.assertTrue(frame.state & client.COMPLETE)
        self.assertLess(len(frame.draws), 3000)
        names = {draw.material_name for draw in frame.draws}
        self.assertLessEqual({"grass", "stone", "water", "conifer", "broadleaf", "rock", "tuft", "hut"}, names)
        self.assertLessEqual({draw.albedo_map for draw in frame.draws} - {0}, {image.id for image in frame.images})

        squares = {(draw.origin[0], draw.origin[2], draw.bounds[3]) for draw in frame.draws if draw.albedo_map}
        self.assertEqual(len(squares), len(frame.cells))
        chance = random.Random(2)
        for _ in range(300):
            angle, distance = chance.uniform(0, 2 * math.pi), 8000 * chance.random() ** 3
            x, z = -300 + distance * math.cos(angle), -200 + distance * math.sin(angle)
            sides = [side for left, top, side in squares if left <= x < left + side and top <= z < top + side]
            self.assertEqual(len(sides), 1)
            self.assertLessEqual(sides[0], 64 if distance < 100 else distance)

    def test_the_bytes_do_not_depend_on_workers_order_or_instruction_set(self):
        pack = {"shape": {}, "rows": {"a": {"solid": 1}}, "cell": 9, "reach": 90}
        worlds = {"land": {**SEEDED["land"], "scatter": {"packs": {"p": pack}}}}
        places = [(-100, 5, 70), (90, 5, -40), (1e6, 0, -1e6)]
        digests = []
        for name, workers, simd, order in ("a", 1, "scalar", places), ("b", 3, None, places[::-1]):
            user = self.client(self.daemon(worlds, name=name, workers=workers, env={"WORLDCACHE_SIMD": simd}))
            digests.append({at: self.stand(user.view("land"), *at, 150).digest() for at in order})
        self.assertEqual(digests[0], digests[1])
        self.assertEqual(len(set(digests[0].values())), 3)

    def test_a_game_server_gets_obstacles_and_shelters_without_any_mesh(self):
        daemon = self.daemon(SEEDED)
        view = self.client(daemon).view("land", wants=client.COLLISION)
        huts = daemon.ask_list("shelters", "land", "--near", "0,0", "--kind", "hut", "--count", 3)
        self.assertEqual([hut["kind"] for hut in huts], ["hut"] * 3)
        self.assertEqual(huts, sorted(huts, key=lambda hut: math.hypot(hut["at"][0], hut["at"][2])))
        (x, y, z), yaw = huts[0]["at"], huts[0]["yaw"]

        frame = self.stand(view, x, 0, z, 30)
        self.assertEqual(frame.cells, [])
        self.assertLess(daemon.status()["memory"]["used"], 1 << 20)
        self.assertEqual((frame.survey("ground", x, z).blocked, frame.survey("ground", x, z).code), (HIT, BUILDING))
        self.assertEqual(frame.survey("ground", x + 9, z).blocked, MISS)
        wall = frame.survey("sweep", x, y + 1.5, z, 0.3, -math.sin(yaw), 0, -math.cos(yaw), 5)
        self.assertEqual((wall.kind, wall.id), (SHELTER_KIND, huts[0]["id"]))
        self.assertEqual(frame.survey("sweep", x, y + 1.5, z, 0.3, math.sin(yaw), 0, math.cos(yaw), 4).answer, MISS)
        far = frame.survey("ground", x + 500, z)
        self.assertEqual((far.answer, far.blocked), (NOT_RESIDENT, NOT_RESIDENT))
        self.assertEqual(self.stand(view, -700, 0, 1550, 10).survey("ground", -700, 1550).code, WATER)

    def test_a_town_stands_on_levelled_ground(self):
        level = {"rect": [3800, -2700, 4200, -2300], "height": 39.75}
        drft.town().write(self.folder / "town.drft")
        daemon = self.daemon({"land": {"files": [{"url": "town.drft", "at": [4000, 40, -2500]}],
                                       "terrain": {"seed": 7, "level": [level]}}})
        self.assertEqual(self.heights(daemon, [(3800, -2700), (4123.4, -2456.7)]), [39.75, 39.75])
        frame = self.client(daemon).view("land").settle((4000, 42, -2500), 300)
        self.assertEqual({cell.kind for cell in frame.cells}, {client.REGION, TERRAIN})
        hit = daemon.ask("raycast", "land", stdin="4190 100 -2310 0 -1 0 1000")
        self.assertAlmostEqual(hit["distance"], 60.25, delta=0.001)

    def test_flat_ground_has_nothing_on_it(self):
        daemon = self.daemon({"land": {"terrain": {"flat": -20}}})
        frame = self.client(daemon).view("land").settle((9000, 0, 0), 400, depth=client.LISTS)
        self.assertEqual({(draw.bounds[4], draw.instance_count) for draw in frame.draws}, {(-20, 0)})
        self.assertEqual(self.heights(daemon, [(0, 0), (-3e6, 17.5)]), [-20, -20])
        self.assertEqual(daemon.ask_list("shelters", "land", "--near", "0,0"), [])

    def test_a_heightmap_is_fetched_and_followed_when_it_changes(self):
        def save(*samples):
            (self.folder / "new.raw").write_bytes(struct.pack(f"<{len(samples)}H", *samples))
            (self.folder / "new.raw").replace(self.folder / "heights.raw")

        save(*range(0, 9000, 1000))
        heightmap = {"url": self.nginx().url("heights.raw"), "spacing": 100, "high": 655.35}
        daemon = self.daemon({"land": {"terrain": {"heightmap": heightmap}, "update": "manual"}})
        for found, expected in zip(self.heights(daemon, [(-100, -100), (100, 0), (0, 100)]), (0, 50, 70)):
            self.assertAlmostEqual(found, expected, delta=0.001)

        save(*[20000] * 16)
        daemon.ctl("refresh", "land")
        self.assertAlmostEqual(self.heights(daemon, [(0, 0)])[0], 200, delta=0.001)
        save(1, 2, 3)
        daemon.ctl("refresh", "land", code=1)
        self.assertIn("heights.raw: its 6 bytes are not a square", daemon.world("land")["error"])
        self.assertAlmostEqual(self.heights(daemon, [(0, 0)])[0], 200, delta=0.001)

    def test_a_manual_world_keeps_its_heightmap_across_a_restart_and_an_automatic_one_outlasts_a_bad_one(self):
        origin = self.enter(Scripted(struct.pack("<4H", *[100] * 4)))
        terrain = {"heightmap": {"url": origin.url("heights.raw"), "high": 65535 / 10}}
        daemon = self.daemon({"land": {"terrain": terrain, "update": "manual"}, "auto": {"terrain": terrain}})

        def heights_after_restart():
            daemon.stop()
            daemon.start()
            return [round(daemon.ask("height", name, stdin="0 0")["height"]) for name in ("land", "auto")]

        for name in "land", "auto":
            daemon.world(name, "ready")
        origin.put(struct.pack("<4H", *[200] * 4))
        daemon.ctl("refresh", "auto")
        self.assertEqual(heights_after_restart(), [10, 20])
        daemon.ctl("refresh", "land")
        origin.put(b"torn!")
        self.assertEqual(heights_after_restart(), [20, 20])
        wait_until(lambda: "heights.raw" in (daemon.world("auto")["error"] or ""), "the new file's error")

    def test_a_file_whose_bytes_cannot_be_had_for_a_while_is_tried_again(self):
        def refuse(request, reply):
            if is_down and request.ranges and request.ranges[0][1] > 1 << 19:
                reply.become(503)

        is_down = True
        origin = self.enter(Scripted(bytes(2 * 1024 * 1024), refuse))
        daemon = self.daemon({"land": {"terrain": {"heightmap": {"url": origin.url("heights.raw"), "low": 7}}}})
        self.assertIn("503", daemon.world("land", "failed")["error"])
        is_down = False
        daemon.world("land", "ready")
        self.assertEqual(self.heights(daemon, [(0, 0)]), [7])

    def test_a_missing_file_fails_its_world_until_it_is_there(self):
        daemon = self.daemon({"land": {"terrain": {"heightmap": {"url": "late.raw"}}, "check_interval": "50ms"}})
        self.assertIn("late.raw", daemon.world("land", "failed")["error"])
        self.assertIn("late.raw", daemon.ctl("height", "land", stdin="0 0", code=1).stderr)
        (self.folder / "late.raw").write_bytes(bytes(8))
        daemon.world("land", "ready")

    def test_a_users_models_replace_plants_and_tiles(self):
        models = drft.File()
        for box in (9, 1, 9, 10, 5, 10), (8, 5, 8, 11, 9, 11), (0, 0, 0, 1, 1, 1), (0, 0, 0, 2, 2, 2):
            models.box(box)
        models.materials([("oak-bark", (1, 1, 1), -1), ("oak-leaves", (1, 1, 1), -1), ("lawn", (1, 1, 1), 0),
                          ("flint", (1, 1, 1), -1)])
        models.image("turf", 1, 1, b"\1\2\3\4")
        models.write(self.folder / "models.drft")
        daemon = self.daemon({
            "land": {"terrain": {"seed": 7, "models": {"url": "models.drft", "broadleaf": "oak", "rock": 3,
                                                       "grass": "lawn"}}},
            "wrong": {"terrain": {"models": {"url": "models.drft", "hut": "cabin"}}}})
        frame = self.client(daemon).view("land").settle((-300, 10, -200), 300, depth=client.LISTS)
        names = {draw.material_name for draw in frame.draws}
        self.assertLessEqual({"oak-bark", "oak-leaves", "flint", "lawn", "conifer"}, names)
        self.assertFalse({"broadleaf", "rock", "grass"} & names)
        turf, = [image.id for image in frame.images if image.name == "turf"]
        self.assertEqual({draw.albedo_map for draw in frame.draws if draw.material_name == "lawn"}, {turf})
        self.assertIn('hut: no material is named "cabin"; the file has "oak-bark"', daemon.world("wrong")["error"])

    def test_the_map_shows_land_and_sea_and_on_request_views_and_cells(self):
        daemon = self.daemon(SEEDED)
        path = self.folder / "map.png"
        daemon.ctl("map", "land", "-o", path, "--size", 60)
        width, height, rows = read_png(path)
        colours = set().union(*rows)
        self.assertEqual((width, height), (60, 60))
        self.assertTrue(any(b > g > r for r, g, b in colours) and any(g > r > b for r, g, b in colours))

        self.client(daemon).view("land").settle((0, 2, 0), 200)
        red, yellow = (255, 40, 40), (255, 220, 0)
        for options, marks in ((), set()), (["--views"], {red}), (["--cells"], {yellow}):
            daemon.ctl("map", "land", "-o", path, "--size", 80, "--rect", "-400,-200,400,200", *options)
            width, height, rows = read_png(path)
            self.assertEqual((width, height, set().union(*rows) & {red, yellow}), (80, 40, marks))

    def test_the_map_shows_the_real_ground_with_edits_regions_tiles_and_objects(self):
        def picture(world, *options):
            daemon.ctl("map", world, "-o", self.folder / "map.png", "--size", 100, *options)
            return read_png(self.folder / "map.png")[2]

        def changed(*edits):
            daemon.ctl("batch", "land", stdin="".join(json.dumps(edit) + "\n" for edit in edits))
            before, near[:] = near[:], picture("land", "--rect=0,0,100,100")
            return {(x, z) for x in range(100) for z in range(100) if near[z][x] != before[z][x]}

        drft.town().write(self.folder / "town.drft")
        daemon = self.daemon({"land": {"terrain": {"seed": 7}, "editable": True}, "town": "town.drft"},
                             state_dir=self.folder / "state")
        far = picture("land", "--rect=-20000,-20000,20000,20000")
        self.assertGreater(len(set().union(*far)), 500, "25 map squares")
        near = picture("land", "--rect=0,0,100,100")
        changed({"edit": "ground lower", "at": [20, 20], "radius": 12, "by": 20},
                {"edit": "ground raise", "at": [70, 20], "radius": 15, "by": 4})
        red, green, blue = near[20][20]
        self.assertTrue(blue > green > red)
        self.assertGreater(sum(near[15][65]), sum(near[25][75]) * 1.2, "the hill is lit from the top left")
        self.assertEqual(changed({"edit": "tiles fill", "box": [14, 9, 60, 18, 20, 62], "shape": "cube"}),
                         {(x, z) for x in range(14, 18) for z in (60, 61)})
        # It lies on its side, and reaches in from a chunk that is not in the picture.
        self.assertEqual(changed({"edit": "object add", "kind": "crate", "at": [-70, 9, 80], "scale": [1, 75, 4],
                                  "rotation": [0, 0, -1, 1]}), {(x, z) for x in range(5) for z in range(78, 82)})
        spots = {(x, z) for x in (40, 90) for z in (50, 70, 90)}
        self.assertEqual(changed(*({"edit": "object add", "kind": "crate", "at": [x + .5, 0, z + .5], "scale": .1}
                                   for x, z in spots)), spots)

        town = picture("town")
        self.assertGreater(len(set().union(*town) - {(0, 0, 0)}), 1)
        self.assertEqual(set().union(*picture("town", "--rect=9000,0,9100,100")), {(0, 0, 0)})

    def test_squares_are_described_and_bad_questions_refused(self):
        drft.town().write(self.folder / "town.drft")
        daemon = self.daemon({**SEEDED, "town": "town.drft"})
        home, sea = daemon.ask_list("square", "land", stdin="1 1\n-3000000 0\n")
        self.assertEqual((home["square"], home["rect"]), ([250, 250], [0, 0, 8047, 8047]))
        self.assertEqual((sea["elevation"], sea["water"]), ("sea", ["sea"]))
        for text, cause in ("0 0\n9e6 0", "line 2: there is no ground at 9000000, 0"), ("0 0\nnan 0", "line 2"):
            result = daemon.ctl("height", "land", stdin=text, code=1)
            self.assertEqual(result.stdout, "0.0000\n")
            self.assertIn(cause, result.stderr)
        self.assertIn("town has no terrain", daemon.ctl("height", "town", stdin="0 0", code=1).stderr)
        with daemon.spawn("worldcachectl", "height", "land") as asker:
            asker.tell("0 0")
            self.assertEqual(asker.line().strip(), "0.0000")
        self.assertEqual(self.client(daemon).view("town").settle((0, 2, 0), 50).holes, 0)

    def test_a_spawn_point_on_land_is_ready_before_any_client(self):
        point = {"name": "camp", "at": [0, 2, 0], "radius": 100}
        daemon = self.daemon({"land": {**SEEDED["land"], "spawn_points": [point]}})
        wait_until(lambda: daemon.world("land")["spawn_points"]["camp"]["ready"], "the spawn point")
        self.assertGreater(daemon.status()["memory"]["used"], 12 * 200_000)

    def test_far_too_much_land_is_refused_before_it_is_built(self):
        daemon = self.daemon(SEEDED, cache={"memory": "256MiB"})
        for need in "collision", "finest":
            result = daemon.ctl("wait", "land", "--at", "0,2,0", "--radius", 3000, "--need", need, code=1)
            self.assertIn("does not fit", result.stderr)
        self.assertLess(daemon.status()["blocks_built"], 2000)


if __name__ == "__main__":
    main()
