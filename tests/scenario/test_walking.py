"""The baked city, with a budget far below what a view would like. Frames are judged by the file's own regions."""
import collections

from harness import Scenario, city, drft, main, sanitized
from harness.client import ANSWERED, REGION, SETTLED

REACH_M = 2000
MIB = 1 << 20


class Walking(Scenario):
    def setUp(self):
        super().setUp()
        self.worldcached = self.serve(city(), cache={"memory": "256MiB"})
        self.regions = {region.id: region for region in drft.regions(self.path)}
        self.view = self.client(self.worldcached).view("town")

    def judge(self, frame, at):
        """Fails on a hole or a doubly drawn cell, and says whether all within 100 m is at its finest."""
        cells = [cell for cell in frame.cells if cell.kind == REGION]
        counts = collections.Counter(cell.number for cell in cells)
        self.assertEqual([number for number, count in counts.items() if count > 1], [], f"twice at {at}")
        for cell in cells:
            self.assertEqual(cell.draw_count, len(self.regions[cell.number].levels[cell.level][1]), cell)
        absent = (region for region in self.regions.values() if region.id not in counts)
        self.assertEqual(drft.within(absent, at, REACH_M), set(), f"holes at {at}")
        return not drft.within((self.regions[cell.number] for cell in cells if cell.level > 0), at, 100)

    def test_a_walk_at_30_m_per_s_is_whole_and_fine_nearby(self):
        # From here the far corner is out of reach, so regions enter the view. Nearer to a corner, the budget would
        # keep so wide a quarter circle fine that the walk changed no level.
        path = [(-600 + 1.5 * step, 2, -600 + 2 * step) for step in range(80)]
        velocity = (18, 0, 24)
        frame = first = self.view.settle(path[0], REACH_M, velocity)
        fine_frames = private_bytes = 0
        # The daemon gets time to load ahead before each step, and none after it, so the machine's speed plays no part.
        for at in path:
            self.judge(frame, at)
            self.view.move(at, REACH_M, velocity)
            self.view.wait(ANSWERED)
            fine_frames += self.judge(self.view.look(), at)
            self.view.wait(SETTLED)
            frame = self.view.look()
            private_bytes = max(private_bytes, self.worldcached.private_bytes())

        self.assertEqual(fine_frames, len(path))
        self.assertTrue(frame.levels().keys() - first.levels().keys(), "no region came within reach")
        self.assertTrue(any(first.levels().get(number) and not level for number, level in frame.levels().items()),
                        "no region became finer")
        memory = self.worldcached.status()["memory"]
        self.assertLessEqual(max(memory["used"], memory["resident"]), 256 * MIB)
        if not sanitized():
            self.assertLess(private_bytes, 128 * MIB)

    def test_standing_or_swaying_at_the_edge_of_the_budget_loads_nothing_more(self):
        def sway():
            for x in -3, 3, 0:
                self.assertTrue(self.judge(self.view.settle((x, 2, 0), REACH_M), (x, 2, 0)))

        standing = self.view.settle((0, 2, 0), REACH_M)
        self.assertIn(1, standing.levels().values(), "the budget did not bind")
        loads = self.worldcached.loads_at_rest()
        self.assertEqual(self.view.settle((0, 2, 0), REACH_M).levels(), standing.levels())
        self.assertEqual(self.worldcached.loads(), loads)

        sway()
        loads = self.worldcached.loads_at_rest()
        for _ in range(3):
            sway()
        self.assertEqual(self.worldcached.loads(), loads)


if __name__ == "__main__":
    main()
