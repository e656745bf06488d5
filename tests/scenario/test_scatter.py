"""Scatter packs through the running daemon: what is listed is what is drawn, and what is solid."""
import json
import math

from harness import Scenario, client, drft, main, run, wait_until
from harness.scripted import Scripted

MISS, HIT, NOT_RESIDENT = range(3)
SCATTER_KIND = 1 << 4
ROCKS = {"shape": {"detail": 2, "lumpy": [0.8, 0.4], "squash": 0.6}, "colour": "#7d7a72",
         "rows": {"big": {"weight": 1, "solid": 0.9, "tall": 0.6}, "post": {"solid": 0.2}, "small": {"weight": 3}},
         "cell": 6.3, "reach": 120, "seed": 4, "density": 0.6, "size": [0.6, 1.4], "vary": 0.1}


def world(packs, terrain=None, **scatter):
    return {"land": {"terrain": terrain or {"flat": 0}, "scatter": {"packs": packs, **scatter}}}


class Scatter(Scenario):
    def listed(self, daemon, x, z, reach):
        items = daemon.ask_list("scatter", "land", "--rect", f"{x - reach},{z - reach},{x + reach},{z + reach}")
        self.assertEqual(len(items), len({item["id"] for item in items}))
        return {item["id"]: item for item in items}

    def stand(self, daemon, x, z, reach):
        view = self.client(daemon).view("land")
        view.move((x, 2, z), reach)
        view.wait(client.COMPLETE | client.SETTLED)
        return view.take(client.LISTS)

    def test_rectangles_are_half_open_and_add_up(self):
        daemon = self.daemon(world({"rocks": {**ROCKS, "cell": 0.7, "density": 0.05}}))
        whole = daemon.ask_list("scatter", "land", "--rect", "-100,-60,100,60")
        self.assertLessEqual({"pack", "i", "j", "x", "y", "z", "row", "size", "yaw", "tint"}, set(whole[0]))
        cut = whole[len(whole) // 2]
        left, right = (daemon.ask_list("scatter", "land", "--rect", rect)
                       for rect in (f"-100,-60,{cut['x']!r},60", f"{cut['x']!r},-60,100,60"))
        self.assertIn(cut, right)
        self.assertEqual(sorted(map(json.dumps, left + right)), sorted(map(json.dumps, whole)))
        self.assertEqual(len({(item["i"], item["j"]) for item in whole}), len(whole))

    def test_what_is_listed_is_drawn_once_out_to_its_reach_at_the_right_lod(self):
        daemon = self.daemon(world({"rocks": {**ROCKS, "lods": [30, 70], "shadow": 40, "leaf": 0.25}}, {"seed": 7},
                                   cutout=0.375, coverage=0.5))
        for x, z in (0, 0), (-1e6, 3e5):
            listed = self.listed(daemon, x, z, 200)
            frame = self.stand(daemon, x, z, 300)
            draws = [draw for draw in frame.survey("instances") if "-" in draw.name]
            drawn = [(item, draw) for draw in draws for item in draw.instances]
            self.assertEqual(len(drawn), len({item.id for item, _ in drawn}))
            near = {key for key, item in listed.items() if math.hypot(item["x"] - x, item["z"] - z) <= 120}
            self.assertLessEqual(near, {item.id for item, _ in drawn})
            self.assertGreater(len(near), 300)
            for item, draw in drawn:
                lod = (draw.distance >= 30) + (draw.distance >= 70)
                self.assertEqual(draw.name, f"{listed[item.id]['row']}-{lod}")
                self.assertLess(math.dist((item.x, item.y, item.z), [listed[item.id][k] for k in "xyz"]), 0.001)
                self.assertEqual((item.tint, draw.shadow, draw.leaf, draw.cutout, draw.coverage),
                                 (listed[item.id]["tint"], 40, 0.25, 0.375, 0.5))

    def test_solids_are_listed_by_nearness_and_stop_rays_and_sweeps(self):
        daemon = self.daemon(world({"rocks": ROCKS}))
        x, z = -2000000, 640
        radii = {"big": 0.9, "post": 0.2}
        solids = {key: item for key, item in self.listed(daemon, x, z, 70).items() if item["row"] in radii}
        gaps = {key: math.hypot(item["x"] - x, item["z"] - z) - radii[item["row"]] * item["size"]
                for key, item in solids.items()}
        frame = self.stand(daemon, x, z, 100)
        for radius, capacity in (25, 1000), (60, 5), (60, 0):
            found = frame.survey("solids", x, z, radius, capacity)
            expected = sorted((key for key in gaps if gaps[key] <= radius), key=gaps.get)
            self.assertEqual((found.answer, found.count), (HIT, min(len(expected), capacity)))
            self.assertEqual([solid.id for solid in found.solids], expected[:capacity])
        self.assertEqual(frame.survey("solids", x, z, 1e5, 0).answer, NOT_RESIDENT)

        for row, y, is_hit in ("big", 0.3, True), ("big", 1.4, False), ("post", 9000, True):
            item = min((item for item in solids.values() if item["row"] == row), key=lambda item: gaps[item["id"]])
            start = item["x"] - radii[row] * item["size"] - 0.25
            hit = frame.survey("sweep", start, y, item["z"], 0.1, 1, 0, 0, 0.3)
            ray = daemon.ask("raycast", "land", stdin=f"{start!r} {y} {item['z']!r} 1 0 0 0.3")
            self.assertEqual((hit.answer == HIT, ray["hit"]), (is_hit, is_hit))
            if is_hit:
                self.assertEqual((hit.kind, hit.id), (SCATTER_KIND, item["id"]))
                self.assertAlmostEqual(hit.distance, 0.15, delta=0.001)
                self.assertAlmostEqual(ray["distance"], 0.25, delta=0.001)

    def test_only_the_nearest_hollows_leave_instances_out(self):
        daemon = self.daemon(world({"grass": {"shape": {}, "rows": {"a": {}}, "cell": 1, "reach": 30}}, hollows=2))
        frame = self.stand(daemon, 0, 0, 40)
        before = daemon.loads_at_rest()
        far, turned, near, above = (15, 0, 15, 3, 1, 3, 0), (8, 0, -4, 5, 1, 1, 0.5), (0, 0, 0, 2, 1, 2, 0), (
            -20, 5, 0, 4, 1, 4, 0)

        def left(*boxes):
            return {(item.x, item.z) for draw in frame.survey("instances", 0, 2, 0, *sum(boxes, ()))
                    for item in draw.instances}

        def inside(x, z, box):
            u, v = x - box[0], z - box[2]
            return (abs(u * math.cos(box[6]) + v * math.sin(box[6])) <= box[3]
                    and abs(v * math.cos(box[6]) - u * math.sin(box[6])) <= box[5])

        everything = left()
        expected = {place for place in everything if not inside(*place, turned) and not inside(*place, near)}
        self.assertGreater(len(everything - expected), 25)
        self.assertEqual(left(far, turned, near), expected)
        self.assertEqual(left(above), everything)
        self.assertEqual(daemon.loads(), before)

    def trees(self):
        """A row whose LODs stand away from the origin, and one with a name that looks like a part of the first."""
        file = drft.File()
        for box in (9, 3, 19, 11, 7, 21), (7, 7, 17, 13, 13, 23), (8, 4, 18, 14, 12, 22), (0, 0, 0, 1, 1, 1):
            file.box(box)
        file.materials([(name, (1, 1, 1), -1) for name in ("oak-0-bark", "oak-0-leaves", "oak-1", "oak-1-0")])
        return file.write(self.folder / "trees.drft")

    def test_an_asset_may_be_packed(self):
        run("worldcache-bake", "pack", self.trees(), "-o", self.folder / "trees.drftz")
        pack = {"asset": self.folder / "trees.drftz", "rows": {"oak": {}}, "cell": 12, "reach": 60, "lods": [0, 20]}
        view = self.client(self.daemon(world({"trees": pack}))).view("land", wants=client.DRAWING)
        frame = view.settle((0, 2, 0), 60, depth=client.CONTENTS)
        self.assertLessEqual({"oak-0-bark", "oak-0-leaves"}, {draw.material_name for draw in frame.draws})

    def test_an_assets_lods_are_found_by_name_and_anchored_together(self):
        pack = {"asset": self.trees(), "rows": {"oak": {}, "oak-1": {}}, "cell": 12, "reach": 60, "lods": [0, 20]}
        view = self.client(self.daemon(world({"trees": pack}))).view("land", wants=client.DRAWING)
        frame = view.settle((0, 2, 0), 60, depth=client.CONTENTS)
        boxes = {draw.material_name: [pick(draw.positions[k::3]) for pick in (min, max) for k in range(3)]
                 for draw in frame.draws if draw.instance_count}
        self.assertEqual(boxes, {"oak-0-bark": [-1, 0, -1, 1, 4, 1], "oak-0-leaves": [-3, 4, -3, 3, 10, 3],
                                 "oak-1": [-2, 1, -2, 4, 9, 2], "oak-1-0": [-0.5, 0, -0.5, 0.5, 1, 0.5]})

    def test_a_bad_asset_is_refused_by_name_and_unused_keys_get_a_notice(self):
        (self.folder / "junk.drft").write_bytes(b"not a world" * 9)
        daemon = self.daemon({
            "row": world({"wood": {"asset": self.trees(), "rows": {"elm": {}}}})["land"],
            "junk": world({"wood": {"asset": "junk.drft", "rows": {"elm": {}}}})["land"],
            **world({"rocks": {**ROCKS, "remember": 3}}, budget=4, mods={"a": [1]})})
        self.assertRegex(daemon.world("row", "failed")["error"],
                         r'scatter pack "wood": .*trees.drft: row "elm": no material is named "elm-0"')
        self.assertRegex(daemon.world("junk", "failed")["error"], r'scatter pack "wood": .*junk.drft: ')
        daemon.world("land", "ready")
        for key in "budget", "remember", "mods":
            self.assertRegex(daemon.log(), f"{key}: it has no effect")

    def assert_has_ground(self, daemon):
        view = self.client(daemon).view("land", wants=client.COLLISION)
        view.move((0, 2, 0), 20)
        view.wait(client.COMPLETE)
        self.assertEqual(view.take().survey("ground", 3, 3).height, 0)

    def test_a_dead_or_damaged_asset_leaves_the_ground_and_heals(self):
        path = self.folder / "late.drft"
        packs = {"wood": {"asset": path, "rows": {"oak": {"solid": 0.3}}}}
        daemon = self.daemon({"land": {**world(packs)["land"], "check_interval": "20ms"}})
        for cause, spoil in ("late.drft", lambda: None), ('pack "wood"', lambda: path.write_bytes(b"junk" * 30)):
            spoil()
            wait_until(lambda: cause in (daemon.world("land", "failed")["error"] or ""), "the cause")
            self.assert_has_ground(daemon)
        self.trees().replace(path)
        daemon.world("land", "ready")
        self.assertIn("oak-0-bark", {draw.material_name for draw in self.stand(daemon, 0, 0, 60).draws})

    def test_a_silent_asset_holds_up_only_its_own_pack(self):
        def stall(request, reply):
            reply.wait_after = 0

        origin = self.enter(Scripted(self.trees().read_bytes(), stall))
        daemon = self.daemon(world({"wood": {"asset": origin.url(), "rows": {"oak": {}}}}),
                             network={"stall_timeout": "100s"})
        self.assert_has_ground(daemon)
        self.assertEqual(daemon.status()["worlds"]["land"]["state"], "opening")
        origin.release()
        daemon.world("land", "ready")
        self.assertIn("oak-0-bark", {draw.material_name for draw in self.stand(daemon, 0, 0, 60).draws})

    def test_a_notice_is_not_an_error(self):
        self.assertIsNone(self.daemon(world({"rocks": ROCKS}, budget=4)).status()["last_error"])

    def test_a_reload_rebuilds_only_the_pack_that_changed(self):
        grass = {"shape": {}, "rows": {"tuft": {}}, "cell": 3, "reach": 20}
        daemon = self.daemon(world({"rocks": ROCKS, "grass": grass}))
        view = self.client(daemon).view("land")
        before = view.settle((0, 2, 0), 200, depth=client.LISTS)
        built, _ = daemon.loads_at_rest()
        daemon.config_path.write_text(daemon.config_path.read_text().replace('"tuft"', '"reed"'))
        daemon.ctl("reload")
        daemon.world("land", "ready")
        after = view.settle((0, 2, 0), 200, depth=client.LISTS)
        self.assertEqual({draw.material_name for draw in before.draws} ^ {draw.material_name for draw in after.draws},
                         {"tuft-0", "reed-0"})
        squares = sum(draw.material_name == "reed-0" for draw in after.draws)
        self.assertLess(daemon.loads_at_rest()[0] - built, 1.5 * squares)


if __name__ == "__main__":
    main()
