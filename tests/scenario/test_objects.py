"""How placed objects reach frames: in crowds, without terrain, and when a kind's file is missing."""
import random

from harness import drft, main, wait_until
from harness.client import COLLISION, COMPLETE, LISTS
from harness.editing import FLAT, Editing

EMPTY = {"editable": True}
OBSTACLE_OBJECT = 5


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
