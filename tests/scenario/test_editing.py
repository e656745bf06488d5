"""Edits as players make them and views see them."""
import math
import random
import unittest

from harness import drft, main, sanitized, wait_until
from harness.client import COMPLETE, LISTS
from harness.editing import FLAT, VALLEY, Editing

OBSTACLE_BUILDING = 3
NOT_RESIDENT = 2


class Objects(Editing):
    def test_an_empty_world_takes_objects_that_move_and_go(self):
        self.open({"editable": True})
        self.assertEqual((self.each("object list"), self.below(3, 4)), ([], {"hit": False}))
        crate = self.add((3, 10, 4))
        self.assertEqual((self.below(3, 4)["distance"], self.below(3, 4)["id"]), (489, crate))
        self.assertEqual(self.do("export", box=(0, 0, 0, 9, 20, 9), output=self.folder / "crate.obj")["triangles"], 12)
        self.do("object move", crate, at=(-2000000, 0, 63.9), yaw=math.pi / 4)
        self.assertFalse(self.below(3, 4)["hit"])
        self.assertTrue(self.below(-2000000, 64.55)["hit"], "a corner, turned over a chunk's border")
        self.assertFalse(self.below(-2000000.45, 64.35)["hit"])
        self.do("object remove", crate)
        self.assertEqual((self.ids(), self.below(-2000000, 63.9)["hit"]), ([], False))
        self.assertEqual(self.add((0, 0, 0)), crate + 1)

    def test_the_nearest_are_those_that_a_full_search_finds(self):
        self.open({"editable": True})
        chance = random.Random(7)
        places = [[chance.uniform(-1, 1) * 10 ** chance.randint(1, 6), chance.uniform(-9, 9), chance.uniform(-900, 900)]
                  for _ in range(5000)]
        ids = self.batch(*({"edit": "object add", "kind": "crate", "at": at} for at in places))["ids"]
        self.assertEqual([(item["id"], item["at"]) for item in self.each("object list")], list(zip(ids, places)))
        for point, radius, count in ((0, 0, 0), 90, 1000), ((-5e5, 3, 70), "inf", 7), ((64, 0, 64), 0, 5):
            near = sorted((math.dist(at, point), number) for number, at in zip(ids, places))
            self.assertEqual([item["id"] for item in self.each("object near", at=point, radius=radius, count=count)],
                             [number for distance, number in near if distance <= float(radius)][:count])

    def test_names_and_data_stay_data(self):
        name, kind = "../a b'; --", "'); DROP TABLE objects; --"
        daemon = self.daemon({name: {"editable": True, "kinds": {kind: {"box": [1, 1, 1]}}}},
                             state_dir=self.folder / "state")
        text, every_byte = 'é"\n\x1b[2J%s\\', bytes(range(256)).hex()
        daemon.ctl("object", "add", name, "--kind", kind, "--at", "0,0,0", "--data", text, "--owner", 2**64 - 1)
        daemon.ctl("object", "add", name, "--kind", kind, "--at", "0,0,0", "--data-hex", every_byte)
        first, second = daemon.ask_list("object", "list", name)
        self.assertEqual((first["kind"], first["data"], int(first["owner"])), (kind, text, 2**64 - 1))
        self.assertEqual((second["data"], second["data_hex"]), (None, every_byte))
        self.assertNotIn("\x1b", daemon.ctl("object", "list", name).stdout)
        self.assertEqual([path.parent.parent.name for path in self.folder.rglob("save.sqlite")], ["state"])

    def test_kinds_from_the_config_have_their_mesh_collision_and_obstacle_code(self):
        file = drft.File()
        file.box((10, 10, 10, 14, 13, 12))
        file.write(self.folder / "well.drft")
        self.open({**FLAT, "kinds": {"well": {"url": "well.drft", "collision": "mesh", "obstacle": "building"},
                                     "mist": {"box": [4, 4, 4], "collision": "none"}}})
        self.add((63, 0, 10), "well")
        self.add((20, 0, 20), "mist")
        self.assertEqual([self.below(*at)["point"][1] for at in ((64.9, 10.9), (65.1, 10), (20, 20))], [3, 0, 0])
        view = self.client(self.yard).view("yard")
        view.settle((40, 2, 10), 100)
        frame = view.take(LISTS)
        self.assertEqual([frame.survey("ground", x, 10.5).code for x in (20, 60.5, 61.5, 64.5, 65.5)],
                         [0, 0, OBSTACLE_BUILDING, OBSTACLE_BUILDING, 0])
        self.assertEqual(sum(draw.instance_count for draw in frame.draws), 2)

    def test_bad_edits_are_refused_with_the_cause_and_take_their_batch_with_them(self):
        self.open(VALLEY)
        crate = self.add((0, 0, 0))
        before = self.do("save info")
        stroke = {"at": (0, 0), "radius": 5, "by": 1}
        for cause, command, operands, options in (
                ('no kind "cart"', "object add", (), {"kind": "cart", "at": (0, 0, 0)}),
                ("outside the world's bounds", "object add", (), {"kind": "crate", "at": (3e6, 0, 0)}),
                ("outside the world's bounds", "object move", (crate,), {"at": (0, 2e4, 0)}),
                ("at most 256 bytes", "object set", (crate,), {"data": "x" * 257}),
                ("no object 9", "object remove", (9,), {}),
                ("nothing here", "fell", ("7f00000000000001",), {}),
                ("at most 512 m", "ground raise", (), {**stroke, "radius": 513}),
                ("at most 4096 m", "ground raise", (), {**stroke, "to": (5000, 0)}),
                ("outside the world's bounds", "ground lower", (), {**stroke, "by": 1e6})):
            self.assertIn(cause, self.refusal(command, *operands, **options))
        self.assertIn("nan", self.refusal("object add", kind="crate", at="0,nan,0", code=2))
        add = '{"edit": "object add", "kind": "crate", "at": [1, 0, 1]}\n'
        self.assertIn("edit 3 (remove): there is no object 9", self.refusal("batch", stdin=add + (
            '{"edit": "ground raise", "at": [0, 0], "radius": 9, "by": 2}\n{"edit": "object remove", "id": 9}\n')))
        self.assertIn("line 2", self.refusal("batch", stdin=add + "{"))
        self.assertIn("more than 4096 objects", self.refusal("batch", stdin=add * 4096))
        self.assertIn("at most 1 MiB", self.refusal("batch", stdin=add * 10000))
        self.assertEqual((self.do("save info"), self.heights((0, 0))), (before, [0]))

    def test_a_world_that_is_not_editable_refuses_edits_and_still_shows_old_ones(self):
        self.open({"terrain": {"flat": 0}})
        self.assertIn("not editable", self.refusal("object add", kind="crate", at=(0, 0, 0)))
        for editable in False, True:
            self.assertFalse(self.save.exists())
            self.configure({**FLAT, "editable": editable})
            self.yard.ctl("reload")
        crate = self.add((0, 0, 0))
        self.configure({**FLAT, "editable": False})
        self.restart()
        self.assertIn("not editable", self.refusal("object remove", crate))
        self.assertEqual(self.below(0, 0)["id"], crate)

    def test_a_dropped_item_goes_unless_a_view_is_near_or_it_is_in_an_owned_shelter(self):
        self.open({**VALLEY, "transient": {"near": 50, "linger": "20ms"}})
        claimed, free = self.each("shelters", near=(0, 0), kind="hut", count=2)
        self.do("shelter claim", claimed["id"], owner=5)
        huts = [self.add((200, 0, 0), "hut", owner=5), self.add((300, 0, 0), "hut")]
        view = self.client(self.yard).view("yard")
        view.settle((0, 2, 0), 10)
        seen, *kept = (self.add(at, "item") for at in ((5, 0, 5), claimed["at"], (201, 0, 1)))
        for at in free["at"], (301, 0, 1), (210, 0, 0):
            self.add(at, "item")
        wait_until(lambda: self.ids() == [*huts, seen, *kept], "the forsaken items to go")
        last = self.add((210, 0, 0), "item")
        wait_until(lambda: last not in self.ids(), "two more looks for forsaken items")
        self.assertEqual(self.ids(), [*huts, seen, *kept])
        view.close()
        wait_until(lambda: self.ids() == [*huts, *kept], "the item that was seen to go")


class Land(Editing):
    def test_strokes_shape_the_ground(self):
        self.open(FLAT)
        self.do("ground raise", at=(64, 0), radius=20, by=4)
        self.do("ground lower", at=(-100, 0), to=(-100, 90), radius=10, by=2)
        self.assertEqual(self.heights((64, 0), (54, 0), (74, 0), (84, 0), (64, -20), (-100, 45), (-110, 45)),
                         [4, 2, 2, 0, 0, -2, 0])
        self.do("ground level", at=(64, 0), radius=12, height=1.5)
        self.assertEqual(self.heights((64, 0), (70, 0), (60, 4)), [1.5] * 3)
        self.do("ground raise", at=(500, 500), radius=30, by=300)
        self.assertAlmostEqual(self.each("raycast", "400 290 500 1 0 0 200\n")[0]["point"][0], 497, delta=1)

    def test_the_waters_depth_follows_the_sea_strokes_and_squares_in_frames_and_anywhere(self):
        def depths(places):
            found = [line["depth"] for line in self.each("water", "".join(f"{x} {z}\n" for x, z in places))]
            self.assertEqual(found, [max(level - height, 0) for height in self.heights(*places)])
            return found

        def in_frame(x, z, receipt):
            view.settle((x, level, z), 20)
            self.shown(view, receipt)
            ground = view.take().survey("ground", x, z)
            self.assertAlmostEqual(ground.depth, *depths([(x, z)]), delta=1e-4)
            self.assertEqual(ground.wet, ground.depth > 0)
            return ground.depth

        level = 30
        self.open({"editable": True, "terrain": {"seed": 7, "sea_level": level}})
        view = self.client(self.yard).view("yard")
        receipt = self.do("ground level", at=(0, 0), radius=20, height=level - 2.5)
        self.assertEqual([in_frame(x, 0.25, receipt) for x in (0.5, 30)], [2.5, 0])
        self.assertEqual(view.take().survey("ground", 9000, 0).wet, NOT_RESIDENT)
        self.assertGreater(in_frame(-3e6, 0, receipt), 10)

        places = [(x + .3, z + .6) for x in range(11000, 13000, 50) for z in range(11000, 13000, 50)]
        self.do("square set", at=places[0], water="none")
        dry = depths(places)
        for water in "lakes", "rivers":
            receipt = self.do("square set", at=places[0], water=water)
            depth, place = max((new, place) for old, new, place in zip(dry, depths(places), places) if not old)
            self.assertGreater(depth, 0.5, water)
            self.assertGreater(in_frame(*place, receipt), 0.5)

    @unittest.skipIf(sanitized(), "a sanitizer keeps what is freed")
    def test_the_memory_of_edited_ground_comes_back_when_it_is_undone(self):
        self.open(FLAT, cache={"idle": "100ms"})
        roads = [{"edit": "ground paint", "at": (0, z), "to": (4000, z), "radius": 512} for z in (0, 1100)]
        self.do("ground paint", at=(0, 0), radius=1)
        before = self.yard.private_bytes()
        self.batch(*roads)
        self.assertGreater(self.yard.private_bytes() - before, 16 << 20)
        self.batch(*({**road, "amount": 0} for road in roads))
        wait_until(lambda: self.yard.private_bytes() - before < 6 << 20, "the memory to come back")

    def test_flat_land_has_no_water_however_deep_it_is_dug(self):
        self.open(FLAT)
        self.do("ground lower", at=(0, 0), radius=9, by=50)
        view = self.client(self.yard).view("yard")
        view.settle((0, 0, 0), 20)
        ground = view.take().survey("ground", 0, 0)
        self.assertEqual((ground.height, ground.wet, ground.depth), (-50, 0, 0))
        self.assertEqual(self.each("water", "0 0\n"), [{"depth": 0}])

    def test_what_stands_on_a_stroke_is_placed_again_and_a_road_clears_it(self):
        self.open(VALLEY)
        rect = (34, 34, 94, 94)
        before = {rock["id"]: rock for rock in self.each("scatter", rect=rect)}
        self.assertEqual(len({(rock["x"] < 64, rock["z"] < 64) for rock in before.values()}), 4)
        ground, = self.heights((70, 60))
        self.add((70, ground, 60))
        self.add((70, ground + 30, 60))
        hut, = self.each("shelters", near=(0, 0), count=1)
        self.do("ground raise", at=(34, 64), to=(94, 64), radius=400, by=5)
        after = {rock["id"]: rock for rock in self.each("scatter", rect=rect)}
        self.assertEqual(after.keys(), before.keys())
        for number, rock in after.items():
            self.assertAlmostEqual(rock["y"] - before[number]["y"], 5, delta=0.1)
        self.assertEqual([item["at"][1] for item in self.each("object list")], [*self.heights((70, 60)), ground + 30])
        self.do("ground raise", at=hut["at"][::2], radius=8, by=3)
        self.assertEqual(self.each("shelters", near=(0, 0), count=1)[0]["at"][1], *self.heights(hut["at"][::2]))

        self.do("ground paint", at=(0, 64), to=(128, 64), radius=10)
        left = {rock["id"] for rock in self.each("scatter", rect=rect)}
        self.assertLessEqual({number for number, rock in before.items() if abs(rock["z"] - 64) > 12}, left)
        self.assertEqual({number for number in left if abs(before[number]["z"] - 64) <= 10}, set())
        self.do("ground paint", at=(0, 64), to=(128, 64), radius=10, amount=0)
        self.assertEqual({rock["id"] for rock in self.each("scatter", rect=rect)}, before.keys())

    def test_felling_takes_one_thing_and_days_bring_plants_back(self):
        self.open({**VALLEY, "rates": {"regrowth": 1, "water": 0, "huts_built": 0, "huts_abandoned": 0}})
        view = self.client(self.yard).view("yard")
        view.settle((400, self.heights((400, -400))[0], -400), 150)

        def solids():
            return {solid.id: solid for solid in view.take().survey("solids", 400, -400, 140, 9999).solids}
        before = solids()
        tree, rock = (next(number for number in before if number.startswith(grid)) for grid in ("01", "40"))
        self.shown(view, self.batch({"edit": "fell", "id": tree}, {"edit": "fell", "id": rock}))
        self.assertEqual(before.keys() - solids().keys(), {tree, rock})
        self.assertIn("removed already", self.refusal("fell", tree))
        self.shown(view, self.do("advance day"))
        self.assertEqual(before.keys() - solids().keys(), {rock})

    def test_shelters_and_squares_change(self):
        self.open({**VALLEY, "rates": {"regrowth": 0.5, "water": 0}})
        first, second = self.each("shelters", near=(0, 0), count=2)
        self.assertEqual(self.below(*first["at"][::2], y=1900)["id"], first["id"])
        self.batch({"edit": "shelter remove", "id": first["id"]},
                   {"edit": "shelter claim", "id": second["id"], "owner": 42})
        self.assertEqual(self.each("shelters", near=(0, 0), count=1), [{**second, "owner": 42}])
        self.assertNotEqual(self.below(*first["at"][::2], y=1900).get("id"), first["id"])

        natural, = self.each("square", "9 9\n")
        self.do("square set", at=(9, 9), vegetation=0, water="none", features="tar_pits,outcrops")
        self.assertEqual(self.each("square", "9 9\n"),
                         [{**natural, "vegetation": 0, "water": [], "features": ["outcrops", "tar_pits"]}])
        self.do("advance day")
        self.assertAlmostEqual(self.each("square", "9 9\n")[0]["vegetation"], natural["vegetation"] / 2, places=6)

    def test_days_are_the_same_anywhere_and_spare_what_players_have(self):
        world = {"editable": True, "terrain": {"seed": 7, "map": {"squares": 12}},
                 "rates": {"water": 0.5, "huts_built": 0.5, "huts_abandoned": 1}}
        daemon = self.daemon({"yard": world, "twin": world}, state_dir=self.folder / "state")
        middles = "".join(f"{x * 8047 + 9} {z * 8047 + 9}\n" for x in range(-6, 6) for z in range(-6, 6))

        def state(name):
            huts = daemon.ask_list("shelters", name, "--near", "0,0", "--kind", "hut", "--count", 9999)
            return {hut["id"] for hut in huts}, daemon.ask_list("square", name, stdin=middles)
        huts, squares = state("yard")
        home = daemon.ask_list("shelters", "yard", "--near", "0,0", "--kind", "hut")[0]
        for name in "yard", "twin":
            daemon.ctl("shelter", "claim", name, home["id"], "--owner", 1)
        daemon.ctl("advance", "day", "yard", "--days", 2)
        daemon.ctl("advance", "day", "yard", "--days", 29)
        daemon.ctl("advance", "day", "twin", "--days", 31)
        later_huts, later_squares = state("yard")
        self.assertEqual(state("twin"), (later_huts, later_squares))
        self.assertTrue(huts - later_huts and later_huts - huts and home["id"] in later_huts)
        turned = [old["square"] for old, new in zip(squares, later_squares) if old != new]
        self.assertTrue(turned and home["square"] not in turned)


class Views(Editing):
    def test_every_frame_has_exactly_its_revision_in_drawing_collision_and_obstacles(self):
        with self.open(FLAT).spawn("tests/scenario/tools/batch_sender", "watch") as sender:
            revisions = set()
            while len(revisions) < 12:  # edits go on until then, so frames must come while they do
                revisions.add(int(sender.line()))
            sender.finish()

    def test_only_the_cells_that_an_edit_touches_are_built_again(self):
        self.open(VALLEY)
        view = self.client(self.yard).view("yard")
        before = view.settle((0, 2, 0), 600, depth=LISTS)
        for edit, most_built in (({"edit": "ground raise", "at": [96, 96], "radius": 9, "by": 2}, 12),
                                 ({"edit": "object add", "kind": "crate", "at": [90, 9, 90]}, 4)):
            built = self.yard.loads()[0]
            after = self.shown(view, self.batch(edit), LISTS)
            self.assertIn(self.yard.loads()[0] - built, range(1, most_built + 1))
            for old, new in (before.draws, after.draws), (before.shapes, after.shapes):
                changed = {item.id for item in old} ^ {item.id for item in new}
                self.assertEqual({tuple(item.origin) for item in old + new if item.id in changed}, {(64, 0, 64)})
            before = after

    def test_a_world_reached_by_edits_is_the_world_loaded_from_its_save(self):
        self.open(VALLEY)
        chance = random.Random(3)

        def spot():
            """Borders of chunks and of roots are where a block is most likely to miss an edit."""
            return [chance.choice((0, 64, -128, chance.uniform(-200, 200))) + chance.choice((0, 0, 3.5, -6))
                    for _ in range(2)]

        def digest():
            view = self.client(self.yard).view("yard")
            view.move((0, 2, 0), 400)
            view.wait(COMPLETE)
            frame = view.take()
            return frame.digest(), [frame.survey("ground", x, 64.5).code for x in range(-140, 140, 4)]
        view = self.client(self.yard).view("yard")
        view.settle((0, 2, 0), 400)
        digests = [digest()]
        rocks = self.each("scatter", rect=(300, 0, 350, 50))
        for number in range(1, 7):
            x, z = spot()
            stroke = {"radius": chance.choice((2, 5, 30))}
            for edit in ({"edit": "object add", "kind": chance.choice(("crate", "hut")), "at": [x, 0, z], "yaw": x},
                         {"edit": "ground lower", "at": spot(), "by": chance.uniform(-9, 9), **stroke},
                         {"edit": "ground paint", "at": spot(), "to": spot(), **stroke} if number % 2 else
                         {"edit": "ground level", "at": spot(), "height": 3, **stroke},
                         {"edit": "object move", "id": chance.randint(1, number), "at": [z, 0, 64]},
                         {"edit": "fell", "id": rocks[number]["id"]}):
                self.shown(view, self.batch(edit))
        self.shown(view, self.do("ground lower", at=(0, 128), radius=2, by=9))
        for _ in range(2):
            digests.append((digest(), self.do("save info"), self.each("object list")))
            self.restart()
        self.assertNotEqual(digests[0], digests[1][0])
        self.assertEqual(digests[1], digests[2])


if __name__ == "__main__":
    main()
