"""Things are put where a walker stands, in the real daemon's worlds. It comes out, or rightly stays."""
import itertools

from harness import drft, main
from harness.editing import FLAT, VALLEY, Editing

WALKER = "tests/scenario/tools/walker"
GLASS = 15


class Escapes(Editing):
    def start(self, world):
        self.walker = self.enter(self.open(world).spawn(WALKER, "yard"))

    def walk(self, feet, velocity=(0, 0), ticks=20):
        self.walker.tell(" ".join(map(str, (*feet, *velocity, ticks, self.yard.world("yard")["revision"]))))
        return tuple(map(float, self.walker.line().split()))

    def assert_near(self, feet, expected, within=0.01):
        self.assertLess(max(abs(a - b) for a, b in zip(feet, expected)), within, f"{feet} is not {expected}")

    def fill(self, box, **options):
        self.do("tiles fill", box=box, **{"shape": "cube", **options})

    def test_it_rises_with_raised_ground(self):
        self.start(FLAT)
        height = 0
        for by in 0.5, 1, 3, 200, -600, 500:
            self.do("ground raise" if by > 0 else "ground lower", at=(10, 10), radius=100, by=abs(by))
            if by > 0:
                self.assert_near(self.walk((10, height + 0.001, 10), ticks=2), (10, height + by, 10), 0.1)
            height += by

    def test_it_rises_with_a_cave_or_a_hut_and_otherwise_stays_in_it(self):
        self.start(VALLEY)
        for kind in "cave", "hut":
            x, y, z = self.each("shelters", near=(0, 0), radius=100000, kind=kind, count=1)[0]["at"]
            feet = self.walk((x, y + 0.3, z))
            self.assert_near(feet, (x, y, z), 0.2)
            for by in 1.5, 4, 9:
                self.do("ground raise", at=(x, z), radius=200, by=by)
                y += by
                feet = self.walk(feet)
                self.assert_near(feet, (x, y, z), 0.2)

    def test_it_leaves_a_tile_of_every_shape(self):
        self.start(FLAT)
        shapes = "cube", "wedge", "outer_corner", "inner_corner", "slab"
        cases = list(enumerate(itertools.product(shapes, (0, 5, 10, 19), (0, 1))))
        self.batch(*({"edit": "tiles put", "at": [0, y, 4 * i], "shape": shape, "orientation": orientation}
                     for i, (shape, orientation, y) in cases))
        for i, case in cases:
            feet = self.walk((0.5, 0.001, 4 * i + 0.5), ticks=1)
            self.assertGreater(feet[1], 0, case)
            x, y, _ = self.walk(feet, (15 if feet[0] >= 0.5 else -15, 0), ticks=6)
            if abs(x) < 2:
                x, y, _ = self.walk(feet, (-15 if feet[0] >= 0.5 else 15, 0), ticks=6)
            self.assertTrue(abs(x) > 2 and y > 0, (case, x, y))

    def test_it_comes_out_of_a_fill_that_is_deeper_than_its_view_reaches(self):
        self.start(FLAT)
        self.fill((-8, 0, -8, 8, 5, 8))
        self.assert_near(self.walk((0.5, 0.001, 0.5), ticks=1), (0.5, 5, 0.5))
        self.fill((-64, 0, -64, 64, 200, 64))
        self.assert_near(self.walk((0.5, 0.001, 0.5), ticks=120), (0.5, 200, 0.5))
        x, y, _ = self.walk((63, 0.001, 0.5), ticks=1)
        self.assertTrue(64.3 <= x < 65 and abs(y) < 0.01, (x, y))

    def test_it_stays_in_a_room_of_tiles_and_leaves_what_is_put_on_it_there(self):
        self.start(FLAT)
        self.fill((-5, -1, -5, 5, 4, 5))
        self.do("tiles remove", box=(-4, 0, -4, 4, 2, 4))
        self.assert_near(self.walk((0.5, 0.001, 0.5)), (0.5, 0, 0.5))
        self.do("ground raise", at=(0, 0), radius=100, by=20)
        self.assert_near(self.walk((0.5, 0.001, 0.5), (10, 0)), (3.7, 0, 0.5))
        for material in 1, GLASS:
            self.fill((3, 0, 3, 4, 2, 4), material=material)
            x, y, z = self.walk((3.5, 0.001, 3.5))
            self.assertTrue(2 < min(x, z) <= 2.7 and max(x, z) <= 3.7 and abs(y) < 0.01, (x, y, z))

    def test_it_leaves_a_crate_and_the_wall_of_a_hut(self):
        self.start({**FLAT, "kinds": {"block": {"box": [40, 30, 40]}}})
        for x, kind in (0, "crate"), (102.4, "hut"), (200, "block"):
            self.add((100 * round(x / 100), 0, 0), kind)
            feet = self.walk((x, 0.001, 0))
            self.assertGreater(feet[1], 0, kind)
            self.assertGreater(abs(self.walk(feet, (0, -10 if feet[2] < 0 else 10))[2] - feet[2]), 1.5, kind)

    def test_it_comes_out_on_top_of_a_new_version_of_a_file(self):
        def publish(*boxes):
            file = drft.File()
            for box in boxes:
                file.box(box)
            file.write(self.folder / "next.drft").replace(self.folder / "yard.drft")

        publish((-9, -1, -9, 9, 0, 9))
        self.start({"url": str(self.folder / "yard.drft"), "collision": "visible"})
        feet = self.walk((0, 0.001, 0))
        for top, boxes in (5, [(-9, 4, -9, 9, 5, 9)]), (25, [(-9, 4, -9, 9, 5, 9), (-7, 5, -7, 7, 25, 7)]):
            publish(*boxes)
            self.yard.ctl("refresh")
            feet = self.walk(feet)
            self.assert_near(feet, (0, top, 0))


if __name__ == "__main__":
    main()
