"""Standing views from the config."""
from harness import Scenario, drft, main, wait_until
from harness.client import COMPLETE, FINEST, PLACEMENTS
from harness.picture import board, material, panel


def point(name, x, z, radius=10, **more):
    return {"name": name, "at": [x, 2, z], "radius": radius, **more}


class SpawnPoints(Scenario):
    def start(self, *points, **options):
        """In a town of 64 regions that each take about 1 MiB at their finest."""
        self.worldcached = self.serve(drft.town(8, copies=25, vertices=1000), {"spawn_points": points},
                                      **{"cache": {"memory": "32MiB"}, **options})
        return self.worldcached

    def await_states(self, **expected):
        def reached():
            points = self.worldcached.status()["worlds"]["town"]["spawn_points"]
            for found in points.values():
                self.assertEqual(found["ready"], found["state"] == "ready")
            return {name: found["state"] for name, found in points.items()} == expected
        wait_until(reached, f"spawn points to be {expected}")

    def test_one_is_built_before_any_client_and_a_view_there_loads_nothing(self):
        daemon = self.start(point("plaza", 0, 0, 60))
        self.await_states(plaza="ready")
        self.assertGreater(daemon.status()["memory"]["used"], 4 * 10 ** 6)
        loads = daemon.loads_at_rest()
        daemon.ctl("wait", "town", "--spawn", "plaza")
        self.assertEqual(daemon.loads_at_rest(), loads)

    def test_it_stays_warm_while_a_view_churns_the_rest(self):
        daemon = self.start(point("plaza", -350, -350))
        self.await_states(plaza="ready")
        view = self.client(daemon).view("town", detail=FINEST)
        for region in drft.regions(self.path)[16:]:
            view.settle((region.box[0] + 50, 2, region.box[2] + 50), 10)
        self.assertGreater(daemon.status()["blocks_evicted"], 0)
        view.close()
        loads = daemon.loads_at_rest()
        daemon.ctl("wait", "town", "--spawn", "plaza")
        self.assertEqual(daemon.loads(), loads)

    def test_need_and_delivery_decide_how_much_is_held(self):
        used = []
        for more in {"need": "collision"}, {"need": "coarse"}, {"delivery": "placements"}, {"need": "finest"}:
            daemon = self.start(point("plaza", 0, 0, 120, **more))
            self.await_states(plaza="ready")
            used.append(daemon.status()["memory"]["held"])
            daemon.stop()
        self.assertEqual(used, sorted(set(used)))
        self.assertLess(used[2], used[3] / 10)

    def test_one_for_the_gpu_shares_its_memory_with_views_that_ask_for_that(self):
        daemon = self.start(point("plaza", 0, 0, 60, format="gpu"))
        self.await_states(plaza="ready")
        self.assertEqual(daemon.world("town")["spawn_points"]["plaza"]["format"], "gpu")
        loads = daemon.loads_at_rest()
        daemon.ctl("wait", "town", "--spawn", "plaza")
        daemon.ctl("wait", "town", "--at", "0,2,0", "--radius", 60, "--need", "settled", "--format", "gpu")
        self.assertTrue(self.client(daemon).view("town", gpu=1).settle((0, 2, 0), 60).state & COMPLETE)
        self.assertEqual(daemon.loads_at_rest(), loads)
        daemon.ctl("wait", "town", "--spawn", "plaza", "--format", "plain")
        self.assertGreater(daemon.loads()[0], loads[0])

    def test_an_image_that_cannot_be_decoded_stops_neither_one_nor_wait_nor_walk(self):
        file = board((panel(0, 0), material(albedo=0)))
        file.image("bad", 64, 64, b"GIF89a", 1)
        self.worldcached = daemon = self.serve(file, {"spawn_points": [point("gate", 0, 5, need="settled",
                                                                             format="gpu")]})
        self.await_states(gate="ready")
        self.assertIn('image 0 "bad" is left out', daemon.ctl("status").stdout)
        daemon.ctl("wait", "town", "--spawn", "gate", "--need", "settled")
        daemon.ctl("walk", "town", "--from", "0,0,5", "--to", "0,0,6", "--speed", 60)
        self.assertIn("is left out", daemon.ctl("wait", "town", "--spawn", "gate", code=1).stderr)

    def test_clients_can_list_them(self):
        daemon = self.start(point("plaza", 1, 3, 25), point("gate", 300, 300, delivery="placements"))
        self.await_states(plaza="ready", gate="ready")
        listed = [vars(found) for found in self.client(daemon).call("catalog").spawn_points]
        self.assertEqual(listed, [
            {"name": "plaza", "position": [1, 2, 3], "radius_m": 25, "world": 0, "state": 1, "delivery": 0},
            {"name": "gate", "position": [300, 2, 300], "radius_m": 10, "world": 0, "state": 1, "delivery": PLACEMENTS},
        ])

    def test_one_that_is_on_its_way_is_loading(self):
        self.start(point("plaza", 0, 0, 150), network={"bandwidth": "2kB"})
        self.await_states(plaza="loading")
        self.assertRegex(self.worldcached.ctl("status").stdout, "spawn point plaza: loading")

    def test_one_that_can_never_fit_is_too_large_and_spares_the_others(self):
        daemon = self.start(point("all", 0, 0, 2000, priority=5), point("gate", 350, 350))
        self.await_states(all="too_large", gate="ready")
        self.assertIn("spawn point all: too large", daemon.ctl("status").stdout)

    def test_the_lower_priority_gives_way(self):
        self.start(point("low", -200, -200, 145), point("high", 200, 200, 145, priority=1))
        self.await_states(low="evicted", high="ready")

    def test_a_live_view_outranks_one_and_it_comes_back(self):
        daemon = self.start(point("plaza", -200, -200, 145, priority=1000))
        self.await_states(plaza="ready")
        view = self.client(daemon).view("town", detail=FINEST)
        view.move((200, 2, 200), 145)
        view.wait(COMPLETE)
        self.await_states(plaza="evicted")
        view.close()
        self.await_states(plaza="ready")


if __name__ == "__main__":
    main()
