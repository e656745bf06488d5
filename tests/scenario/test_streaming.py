"""What the daemon fetches, keeps and drops as views move."""
import math

from harness import Scenario, drft, main, wait_until
from harness.client import (COARSEST, COLLISION, COMPLETE, DOES_NOT_FIT, FINEST, GAVE_UP_DETAIL, GAVE_UP_REACH, LISTS,
                            PLAYABLE, SETTLED, Refused)

MIB = 1 << 20
# From this far a town's coarse level, whose error is 4 m, is within 1.5 px in a picture 108 px high.
BOUNDARY_M = 4 * 108 / (2 * math.tan(math.radians(30))) / 1.5


def heavy_town(side):
    """Each region's finest level is about 2 MiB once expanded, and little in the file."""
    return drft.town(side, copies=50, vertices=1000)


def long_town(side):
    """Each region's finest level is 44 kB of the file."""
    return drft.town(side, copies=500)


class Fetching(Scenario):
    def finest_chunks(self):
        """The table's entry for each region's finest mesh, by the region's id."""
        meshes = [entry for entry in drft.table(self.path) if entry.code in ("MESH", "MSHC")]
        return {region.id: meshes[region.levels[0][1][0]] for region in drft.regions(self.path)}

    def fetched(self):
        """The regions whose finest mesh was asked for up to its middle, in that order."""
        middles = {number: entry.offset + entry.length // 2 for number, entry in self.finest_chunks().items()}
        return [number for request in self.origin.requests() for start, end in request.ranges
                for number, middle in middles.items() if start <= middle < end]

    def test_opening_fetches_no_geometry_and_a_view_only_what_is_near(self):
        daemon = self.serve(long_town(12))
        daemon.world("town", "ready")
        self.assertLess(daemon.loads_at_rest()[1], self.path.stat().st_size / 10)

        at = (450, 2, 450)
        frame = self.client(daemon).view("town", detail=FINEST).settle(at, 60)
        regions = drft.regions(self.path)
        self.assertLessEqual(drft.within(regions, at, 60), frame.levels().keys())
        daemon.loads_at_rest()
        self.assertLessEqual(drft.within(regions, at, 60), set(self.fetched()))
        self.assertFalse(set(self.fetched()) & (self.finest_chunks().keys() - drft.within(regions, at, 300))
                         - {1, 2})  # the first request may run past the table
        self.assertEqual({request.status for request in self.origin.requests()}, {206})

    def test_the_nearest_arrives_first_and_a_coarse_level_stands_in(self):
        daemon = self.serve(long_town(5), network={"bandwidth": "1MB"})
        daemon.world("town", "ready")
        view = self.client(daemon).view("town", detail=FINEST)
        view.move((210, 2, 210), 1000)
        history = []

        def complete():
            frame = view.look()
            history.append(frame.levels())
            return frame.state & COMPLETE

        wait_until(complete, "the whole town")
        for before, after in zip(history, history[1:]):
            self.assertTrue(all(after.get(number, 2) <= level for number, level in before.items()), (before, after))
        self.assertEqual(history[-1], dict.fromkeys(range(1, 26), 0))
        self.assertTrue(any(1 in levels.values() for levels in history))
        self.assertTrue(any(levels.get(25) == 0 and levels.get(2) != 0 for levels in history))

    def test_a_teleport_cancels_what_nobody_wants(self):
        daemon = self.serve(long_town(12), network={"bandwidth": "500kB"})
        view = self.client(daemon).view("town", detail=FINEST)
        view.move((-300, 2, -300), 600)
        wait_until(lambda: 0 in view.look().levels().values(), "the first fine level")
        self.assertEqual(view.settle((550, 2, 550), 10).levels()[144], 0)
        abandoned = drft.within(drft.regions(self.path), (-300, 2, -300), 600)
        self.assertLess(daemon.loads_at_rest()[1], 0.75 * sum(self.finest_chunks()[n].length for n in abandoned))

    def test_what_lies_along_the_velocity_is_ready_before_it_is_in_reach(self):
        daemon = self.serve(long_town(12))
        view = self.client(daemon).view("town", detail=FINEST, lookahead_s=4)
        frame = view.settle((50, 2, 50), 20, velocity=(100, 0, 0))
        regions = drft.regions(self.path)
        (ahead,), (behind,) = drft.within(regions, (450, 2, 50), 0), drft.within(regions, (-350, 2, 50), 0)
        self.assertNotIn(ahead, frame.levels())
        wait_until(lambda: ahead in self.fetched(), "the region ahead to be fetched")
        daemon.loads_at_rest()
        self.assertNotIn(behind, self.fetched())

        self.origin.stop()
        self.assertEqual(view.settle((450, 2, 50), 20).levels()[ahead], 0)

    def test_a_prepared_place_is_whole_in_the_first_frame_after_the_teleport(self):
        daemon = self.serve(heavy_town(10))
        view = self.client(daemon).view("town", detail=FINEST)
        view.settle((-450, 2, -450), 60)
        place = view.prepare((400, 2, 400), 60)
        place.wait(COMPLETE)
        self.assertTrue(place.progress().state & COMPLETE)
        self.assertEqual(place.look().cells, [])
        self.assertNotIn(100, view.look().levels())
        loads = daemon.loads_at_rest()

        view.move((400, 2, 400), 60)
        frame = wait_until(lambda: (frame := view.look()).moves_behind == 0 and frame, "a frame for the new place")
        place.close()
        self.assertTrue(frame.state & COMPLETE)
        self.assertEqual([frame.levels()[number] for number in (89, 90, 99, 100)], [0] * 4)
        self.assertEqual(daemon.loads_at_rest(), loads)


class Levels(Scenario):
    def test_levels_follow_the_screen_error_with_hysteresis(self):
        daemon = self.serve(drft.town(1))
        view = self.client(daemon).view("town", height_px=108)
        for share, level in (0.5, 0), (1.1, 0), (1.2, 1), (0.9, 1), (0.8, 0):
            self.assertEqual(view.settle((50 + share * BOUNDARY_M, 2, 0), 1000).levels(), {1: level}, share)

    def test_swaying_across_a_level_boundary_loads_nothing(self):
        daemon = self.serve(drft.town(1))
        view = self.client(daemon).view("town", height_px=108)
        view.settle((50 + 1.05 * BOUNDARY_M, 2, 0), 1000)
        loads = daemon.loads_at_rest()
        frames = [view.settle((50 + share * BOUNDARY_M, 2, 0), 1000) for share in (0.95, 1.05) * 5]
        self.assertEqual([frame.levels() for frame in frames], [{1: 1}] * 10)
        self.assertEqual(daemon.loads(), loads)

    def test_options_choose_the_detail(self):
        view = self.client(self.serve(drft.town(3))).view("town", detail=COARSEST)
        self.assertEqual(set(view.settle((0, 2, 0), 500).levels().values()), {1})
        view.call("set_options", detail=COARSEST, finest_m=10)
        self.assertEqual([number for number, level in view.settle((0, 2, 0), 500).levels().items() if not level], [5])
        view.call("set_options", wants=COLLISION)
        frame = view.settle((0, 2, 0), 500, depth=LISTS)
        self.assertEqual((len(frame.draws), len(frame.shapes)), (0, 9))

    def test_one_view_serves_many_foci(self):
        view = self.client(self.serve(drft.town(10))).view("town")
        view.call("move", foci=[((x, 2, x), (0, 0, 0), 10) for x in (-450, 450)])
        view.wait(COMPLETE)
        levels = view.look().levels()
        self.assertEqual((levels[1], levels[100]), (0, 0))
        self.assertNotIn(45, levels)


class Budget(Scenario):
    def test_regions_page_out_and_come_back(self):
        daemon = self.serve(heavy_town(8), cache={"memory": "32MiB"})
        view = self.client(daemon).view("town", detail=FINEST)
        regions = drft.regions(self.path)
        for region in regions + regions[:1]:
            self.assertEqual(view.settle((region.box[0] + 50, 2, region.box[2] + 50), 10).levels()[region.id], 0)
        status = daemon.status()
        self.assertGreater(status["blocks_evicted"], len(regions) / 2)
        self.assertLessEqual(max(status["memory"]["used"], status["memory"]["resident"]), 32 * MIB)

    def test_the_farthest_detail_is_given_up_and_the_frame_says_so(self):
        view = self.client(self.serve(heavy_town(8), cache={"memory": "32MiB"})).view("town", detail=FINEST)
        at = (-390, 2, -380)
        frame = view.settle(at, 2000)
        self.assertEqual(frame.state & (PLAYABLE | COMPLETE | GAVE_UP_DETAIL | GAVE_UP_REACH),
                         PLAYABLE | GAVE_UP_DETAIL)
        levels = [frame.levels()[region.id]
                  for region in sorted(drft.regions(self.path), key=lambda region: drft.distance(region.box, at))]
        self.assertEqual((levels, levels[0], levels[-1]), (sorted(levels), 0, 1))
        with self.assertRaises(Refused) as refusal:
            view.wait(COMPLETE)
        self.assertEqual(refusal.exception.result, DOES_NOT_FIT)

    def test_a_view_keeps_to_its_own_cap(self):
        view = self.client(self.serve(heavy_town(4))).view("town", detail=FINEST, max_bytes=8 * MIB)
        view.move((0, 2, 0), 1000)
        view.wait(SETTLED | PLAYABLE)
        self.assertEqual(set(view.look().levels().values()), {0, 1})
        self.assertLessEqual(view.progress().view_bytes, 8 * MIB)

    def test_clients_at_one_place_share_their_blocks(self):
        daemon = self.serve(heavy_town(3))
        first = self.client(daemon).view("town").settle((0, 2, 0), 500, depth=LISTS)
        loads = daemon.loads_at_rest()
        second = self.client(daemon).view("town").settle((0, 2, 0), 500, depth=LISTS)
        self.assertEqual({draw.id for draw in second.draws}, {draw.id for draw in first.draws})
        self.assertEqual(daemon.loads(), loads)


if __name__ == "__main__":
    main()
