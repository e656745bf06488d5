"""How placed objects reach frames: in crowds, without terrain, and when a kind's file is missing."""
import itertools
import math
import random

from harness import drft, main, wait_until
from harness.client import COLLISION, COMPLETE, LISTS
from harness.editing import FLAT, Editing

EMPTY = {"editable": True}
OBSTACLE_OBJECT = 5


def turned(rotation, point):
    """By q p q*, for a quaternion of any length."""
    def times(a, b):
        return [a[3] * b[k] + a[k] * b[3] + a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3]
                for k in range(3)] + [a[3] * b[3] - sum(a[k] * b[k] for k in range(3))]
    inverse = [part / math.hypot(*rotation) ** 2 for part in (-rotation[0], -rotation[1], -rotation[2], rotation[3])]
    return times(times(rotation, [*point, 0]), inverse)[:3]


class Crate:
    def __init__(self, at, rotation, scale):
        self.at, self.rotation, self.scale = at, rotation, scale

    def corners(self):
        points = itertools.product(*((low * side, (low + 1) * side) for low, side in zip((-.5, 0, -.5), self.scale)))
        return [[a + b for a, b in zip(self.at, turned(self.rotation, point))] for point in points]

    def top(self, x, z):
        """The height of its upper side over a place, or None."""
        back = [*self.rotation[:3], -self.rotation[3]]
        start, up = turned(back, [x - self.at[0], -self.at[1], z - self.at[2]]), turned(back, (0, 1, 0))
        spans = [sorted(((low + side) * self.scale[k] - start[k]) / up[k] for side in (0, 1))
                 for k, low in enumerate((-.5, 0, -.5))]
        bottom, top = max(span[0] for span in spans), min(span[1] for span in spans)
        return top if bottom <= top else None


class Poses(Editing):
    def test_a_tilted_and_scaled_crate_is_where_its_pose_says_for_rays_obstacles_and_export(self):
        self.open(FLAT)
        dice = random.Random(2)
        number = self.add((0, 0, 0))
        view = self.client(self.yard).view("yard")
        for scale in (9, 1.5, 4), (100, 100, 100):
            crate = Crate((60, 200, 3), [dice.uniform(-3, 3) for _ in range(4)], scale)
            receipt = self.do("object move", number, **vars(crate))
            corners = crate.corners()
            farthest = max(corners, key=lambda corner: math.dist(corner[::2], crate.at[::2]))
            middle = [sum(parts) / 8 for parts in zip(*corners)]
            tip = [a + (b - a) * 0.03 for a, b in zip(farthest, middle)]
            view.settle(tip, 12)
            frame = self.shown(view, receipt, LISTS)
            self.assertEqual((len(frame.shapes), sum(draw.instance_count for draw in frame.draws)), (1, 1))
            view.settle((tip[0], 2, tip[2]), 12)
            frame = view.take()
            squares = [(math.floor(tip[0]) + i, math.floor(tip[2]) + j) for i in range(-4, 5) for j in range(-4, 5)]
            hits = self.each("raycast", "".join(f"{x + .5} 500 {z + .5} 0 -1 0 490\n" for x, z in squares))
            self.assertEqual({hit["hit"] for hit in hits}, {True, False})
            for (x, z), hit in zip(squares, hits):
                self.assertAlmostEqual(hit.get("point", (0, 0))[1], crate.top(x + .5, z + .5) or 0, delta=0.002)
                steps = [n / 4 for n in range(-1, 6)]
                inside, near = (any(crate.top(x + i, z + j) for i in some for j in some)
                                for some in (steps[2:-2], steps))
                code = frame.survey("ground", x + .5, z + .5).code
                self.assertTrue(inside <= (code == OBSTACLE_OBJECT) <= (near or math.dist((x, z), tip[::2]) < 3))

            self.do("export", box=(*tip, *(part + 1 for part in tip)), output=self.folder / "crate.obj")
            lines = [line.split() for line in (self.folder / "crate.obj").read_text().splitlines()]
            points = [list(map(float, line[1:4])) for line in lines if line[0] == "v" and float(line[2]) > 9]
            self.assertEqual(len(points), 24)
            self.assertLess(max(min(math.dist(corner, point) for point in points) for corner in corners), 0.002)
        self.assertGreater(math.dist(tip[::2], crate.at[::2]), 80, "past the chunks beside its own")

    def test_a_pose_is_listed_kept_hashed_and_changed_a_part_at_a_time(self):
        def pose():
            item, = self.each("object list")
            return [round(number, 5) for number in (*item["at"], item["yaw"], *item["rotation"], *item["scale"])]

        self.open(EMPTY)
        half, hashes = round(0.5 ** 0.5, 5), []
        number = self.add((1, 2, 3), yaw=math.pi / 2)
        upright = pose()
        self.assertEqual(upright, [1, 2, 3, 1.5708, 0, half, 0, half, 1, 1, 1])
        for options, expected in (({"scale": 2}, [1, 2, 3, 1.5708, 0, half, 0, half, 2, 2, 2]),
                                  ({"rotation": (3, -3, 3, 3)}, [1, 2, 3, 3.14159, .5, -.5, .5, .5, 2, 2, 2]),
                                  ({"rotation": (3, -3, -3, 3)}, [1, 2, 3, -1.5708, .5, -.5, -.5, .5, 2, 2, 2]),
                                  ({"at": (4, 5, 6)}, [4, 5, 6, -1.5708, .5, -.5, -.5, .5, 2, 2, 2]),
                                  ({"at": (1, 2, 3), "yaw": 0}, [1, 2, 3, 0, 0, 0, 0, 1, 2, 2, 2]),
                                  ({"at": (1, 2, 3), "yaw": math.pi / 2, "scale": 1}, upright)):
            hashes.append(self.do("save info")["edits"])
            self.do("object move", number, **options)
            if options.get("rotation") == (3, -3, 3, 3):
                self.restart()
                expected[3] = pose()[3]  # its front faces straight down
            self.assertEqual(pose(), expected)
        self.assertEqual((len(set(hashes)), self.do("save info")["edits"]), (6, hashes[0]))

        for cause, code, options in (("from 0.001 to 100", 1, {"scale": (1, -1, 1)}),
                                     ("from 0.001 to 100", 1, {"scale": 0}),
                                     ("from 0.001 to 100", 1, {"scale": 101}),
                                     ("all 0", 2, {"rotation": (0, 0, 0, 0)}),
                                     ("not both", 2, {"rotation": (0, 0, 0, 1), "yaw": 1})):
            self.assertIn(cause, self.refusal("object add", kind="crate", at=(0, 0, 0), code=code, **options))

    def test_a_shelter_keeps_items_within_its_own_size_and_tilt(self):
        self.open({**EMPTY, "kinds": {"hall": {"box": [2, 2, 2], "shelter": True}},
                   "transient": {"near": 1, "linger": "20ms"}})
        # On its side, with its top toward +x.
        hall = self.add((0, 0, 0), "hall", owner=5, rotation=(0, 0, -1, 1), scale=(1, 100, 3))
        kept = self.add((190, -0.9, 2.9), "item")
        for at in (0, 1.5, 0), (190, 0, 3.1), (201, 0, 0), (-1, 0, 0):
            self.add(at, "item")
        wait_until(lambda: self.ids() == [hall, kept], "the items outside it to go")


class Objects(Editing):
    def watch(self, **options):
        view = self.client(self.yard).view("yard", **options)
        view.move((32, 2, 32), 150)
        view.wait(COMPLETE)
        return view

    def test_an_edit_in_a_crowd_rebuilds_a_few_objects_and_keeps_the_ids_of_the_rest(self):
        self.open(EMPTY)
        spread = [[1 + n % 40, 0, 1 + n // 40] for n in range(600)]
        self.batch(*({"edit": "object add", "kind": "crate", "at": at} for at in spread + [[50, 0, 50]] * 300))
        view = self.watch(wants=COLLISION)
        before = view.look(LISTS)
        self.assertEqual(len(before.shapes), 900)
        for at in (20, 1, 5), (50, 0, 50):
            used_bytes = view.progress().used_bytes
            after = self.shown(view, self.do("object add", kind="crate", at=at), LISTS)
            self.assertLess({shape.id for shape in before.shapes}, {shape.id for shape in after.shapes})
            self.assertLess(view.progress().used_bytes - used_bytes, view.progress().view_bytes / 3)
            before = after

    def test_an_edit_in_a_crowd_rebuilds_only_the_obstacle_maps_that_it_reaches(self):
        self.open(FLAT)
        self.batch(*({"edit": "object add", "kind": "crate", "at": [x, 0, z]}
                     for x in range(0, 64, 21) for z in range(0, 64, 15)))
        view = self.watch(wants=COLLISION)
        for x, maps in (30, 1), (63.9, 2):
            built = self.yard.loads_at_rest()[0]
            self.shown(view, self.do("object add", kind="crate", at=(x, 0, 37)))
            self.assertEqual(self.yard.loads_at_rest()[0] - built, 1 + maps)
        self.assertEqual(view.take().survey("ground", 64.5, 37.5).code, OBSTACLE_OBJECT)

    def test_frames_follow_random_edits_as_a_fresh_daemon_would_show_them(self):
        def contents(frame):
            codes = [frame.survey("ground", x + 0.5, z + 0.5).code for x in range(60, 72, 2) for z in range(60, 70, 2)]
            return codes, sorted(item.id for item in frame.shapes + frame.draws)

        def place():
            return [dice.uniform(50, 70), 0, dice.uniform(55, 66)]

        dice = random.Random(5)
        self.open(FLAT)
        ids = self.batch(*({"edit": "object add", "kind": "crate", "at": place()} for _ in range(150)))["ids"]
        view = self.watch()
        for _ in range(12):
            dice.shuffle(ids)
            receipt = self.batch({"edit": "object remove", "id": ids.pop()},
                                 {"edit": "object move", "id": ids[0], "at": place()},
                                 {"edit": "object add", "kind": dice.choice(["crate", "hut", "item"]), "at": place()},
                                 {"edit": "ground raise", "at": place()[::2], "radius": 2, "by": 0.2})
            self.shown(view, receipt)
        followed = contents(view.take(LISTS))
        self.restart()
        self.assertEqual(contents(self.watch().take(LISTS)), followed)

    def test_a_world_without_terrain_shows_its_kinds_images(self):
        file = drft.File()
        file.box((0, 0, 0, 1, 1, 1))
        file.materials([("sign", (1, 1, 1), 0)])
        file.image("letters", 1, 1, b"\1\2\3\4")
        self.open({**EMPTY, "kinds": {"sign": {"url": file.write(self.folder / "sign.drft")}}})
        self.add((5, 0, 5), "sign")
        frame = self.watch().look(LISTS)
        self.assertEqual([(image.name, image.id) for image in frame.images], [("letters", frame.draws[0].albedo_map)])
        self.assertEqual([cell.source for cell in frame.cells], [0])
        self.assertEqual(self.below(5, 5)["material"], "sign")

    def test_a_dead_file_of_a_kind_takes_collision_only_from_where_its_objects_are(self):
        file = drft.File()
        file.box((0, 0, 0, 4, 3, 4))
        path = file.write(self.folder / "well.drft")
        self.open({**FLAT, "kinds": {"well": {"url": path}}, "check_interval": "20ms"})
        self.add((1000, 0, 0), "well")
        self.add((0, 0, 0))
        path.rename(self.folder / "away")
        self.restart()
        world = self.yard.world("yard")
        self.assertEqual((world["state"], "well.drft" in world["error"]), ("offline", True))
        view = self.watch()
        frame = view.take()
        self.assertEqual((frame.missing_collision, frame.survey("ground", 0.1, 0.1).code), (0, OBSTACLE_OBJECT))
        view.move((1000, 2, 0), 20)
        with self.assertRaisesRegex(Exception, "well.drft"):
            view.wait(COMPLETE)
        wait_until(lambda: view.look().missing_collision == 1, "all collision but the well's")
        (self.folder / "away").rename(path)
        self.yard.world("yard", "ready")
        self.assertEqual(self.below(1000, 0)["point"][1], 3)


if __name__ == "__main__":
    main()
