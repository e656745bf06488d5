"""worldcache-bake inspect --at, against what the real daemon fetches there; and the error that playable is held to."""
import contextlib
import itertools
import json
import math
import random

from harness import Folder, Scenario, drft, main, run
from harness.client import COARSEST, COLLISION, DRAWING, GROUP, IMAGES_BY_SCREEN
from harness.models import Gltf, hills, png_of, ring, smooth_normals

STAGES = "collision", "playable", "settled"
METRES_PER_PIXEL = math.tan(math.radians(30)) / 540  # for each metre of distance


def noise(side, seed):
    dice = random.Random(seed)
    return png_of([[(dice.randrange(256), x % 256, y % 256, 255) for x in range(side)] for y in range(side)])


def park():
    """4 x 4 regions of rough ground, with a heavy statue in one corner and copies of a light ring all over.

    An unseen fence has the largest image, which no view may fetch.
    """
    gltf, dice = Gltf(), random.Random(1)

    def mesh(name, shape, side):
        material = gltf.add("materials", pbrMetallicRoughness={"baseColorTexture": gltf.texture(noise(side, name))})
        gltf.json["images"][-1]["name"] = name + ".png"
        return gltf.mesh(name, shape, material, NORMAL=smooth_normals(shape),
                         TEXCOORD_0=[(x / 3, z / 3) for x, _, z in shape[0]])
    positions, indices = hills(64, 400, 1)
    gltf.place(mesh("lawn", ([(x, y + dice.uniform(0, 0.2), z) for x, y, z in positions], indices), 128))
    positions, indices = ring(60)
    gltf.place(mesh("statue", ([tuple(n * 1.001 ** dice.random() for n in p) for p in positions], indices), 256),
               translation=[30, 3, 30])
    gltf.place(mesh("fence-colonly", ring(4), 256), translation=[40, 3, 30])
    hoop = mesh("hoop", ring(12), 96)
    for _ in range(64):
        gltf.place(hoop, translation=[dice.uniform(5, 395), 3, dice.uniform(5, 395)])
    return gltf


def cost_at(path, at, *options):
    printed = run("worldcache-bake", "inspect", path, "--json", "--at", ",".join(map(str, at)), *options).stdout
    return json.loads(printed)["spawn"]


class Spawns(Scenario):
    numbers = itertools.count()

    @classmethod
    def setUpClass(cls):
        kept = contextlib.ExitStack()
        cls.addClassCleanup(kept.close)
        folder = kept.enter_context(Folder())
        cls.plain, cls.packed = folder / "park.drft", folder / "park.drftz"
        run("worldcache-bake", "import", park().write(folder / "park.glb"), "-o", cls.plain)
        run("worldcache-bake", "pack", cls.plain, "-o", cls.packed)

    def fetched(self, path, at, reach, **options):
        """From a cold cache, by a view with those options once it has settled."""
        daemon = self.daemon({"town": {"url": path}}, name=str(next(self.numbers)), cache={"disk": 0})
        self.client(daemon).view("town", **options).settle(at, reach)
        fetched = daemon.world("town")["bytes_fetched"]
        daemon.stop()
        return fetched

    def test_it_gives_the_bytes_that_the_daemon_fetches(self):
        city = self.folder / "city.drftz"
        run("worldcache-bake", "city", "--side", 3, "-o", city)
        foreign = self.folder / "foreign.drft"
        foreign.write_bytes(self.plain.read_bytes().replace(b"WCHS", b"XXXX", 1).replace(b"WCHI", b"XXXY", 1))
        # The last has far regions and no hierarchy. Its playable also counts the detail that comes before the horizon.
        cases = ((self.packed, (32, 4, 32), 2000), (self.packed, (900, 2, 350), 700), (self.plain, (200, 2, 200), 2000),
                 (city, (50, 2, 50), 2000), (foreign, (350, 2, 50), 300))
        for path, at, reach in cases:
            with self.subTest(path.name, at=at):
                collision, playable, settled = map(cost_at(path, at, "--radius", reach).get, STAGES)
                self.assertAlmostEqual(self.fetched(path, at, 14, wants=COLLISION) / collision["bytes"], 1, delta=0.1)
                self.assertAlmostEqual(self.fetched(path, at, reach, flags=IMAGES_BY_SCREEN) / settled["bytes"], 1,
                                       delta=0.15)
                coarsest = self.fetched(path, at, reach, wants=DRAWING | COLLISION, detail=COARSEST)
                if path == foreign:
                    self.assertLess(coarsest, playable["bytes"])
                else:
                    self.assertAlmostEqual(coarsest / (playable["bytes"] - playable["parts"]["images"]), 1, delta=0.15)

    def test_it_names_what_costs_most_and_counts_seconds_by_the_link(self):
        near, far = cost_at(self.packed, (32, 4, 32), "--link", 2, "--rtt", 0), cost_at(self.packed, (390, 2, 390))
        self.assertEqual((near["meshes"][0]["name"], near["images"][0]["name"]), ("statue", "statue.png"))
        self.assertEqual((far["meshes"][0]["name"], far["images"][0]["name"]), ("lawn", "lawn.png"))
        for kind in "meshes", "images":
            named = sum(each["settled_bytes"] for each in near[kind])
            self.assertAlmostEqual(named / near["settled"]["parts"][kind], 1, delta=0.05)
        for stage in STAGES:
            self.assertEqual(sum(near[stage]["parts"].values()), near[stage]["bytes"])
            self.assertAlmostEqual(near[stage]["seconds"], near[stage]["bytes"] / 250000)
            self.assertTrue(3 * 0.04 < far[stage]["seconds"] - far[stage]["bytes"] / 1.5e6 < 8 * 0.04)
        printed = run("worldcache-bake", "inspect", self.packed, "--at", "32,4,32", "--link", 2, "--rtt", 0).stdout
        self.assertRegex(printed, rf"after .* {near['settled']['seconds']:.2f} s\n")
        self.assertRegex(printed, r"meshes that cost most\n.* KiB  statue\n")

    def test_bad_usage_names_the_option(self):
        for words, cause in ((["--link", 5], "--link needs --at"), (["--at", "1,2"], "three numbers"),
                             (["--at", "1,2,3", "--link", 0], '--link "0"')):
            self.assertIn(cause, run("worldcache-bake", "inspect", self.plain, *words, code=2).stderr)


def yard(group_error):
    box = 0, -1, 0, 100, 0, 100
    file = drft.File("yard", box)
    file.region(1, box, [(error, [n]) for n, error in enumerate((0, 0.1, 0.9))])
    for _ in range(3):
        file.box(box)
    file.hierarchy([(1, box, group_error, file.proxy(*drft.box_triangles(box)), [0])])
    return file


class PlayableError(Scenario):
    def test_a_packed_file_is_held_to_six_pixels_and_a_plain_one_to_twelve(self):
        plain, packed = yard(3).write(self.folder / "yard.drft"), self.folder / "yard.drftz"
        run("worldcache-bake", "pack", plain, "-o", packed)
        client = self.client(self.daemon({"plain": {"url": plain}, "packed": {"url": packed}}))
        for name, path, most_px in ("plain", plain, 12), ("packed", packed, 6):
            for share in 0.97, 1.03:
                def place(error):
                    return 100 + error / (share * most_px * METRES_PER_PIXEL), 0, 50
                frame = client.view(name, detail=COARSEST).settle(place(0.9), 2000)
                self.assertEqual(frame.levels(), {1: 2 if share < 1 else 1})
                self.assertEqual(cost_at(path, place(3))["playable"]["parts"]["meshes"] > 0, share > 1)
                # Such a view keeps a group's children for half as far again, for when the player comes back.
                frame = client.view(name, detail=COARSEST).settle(place(1.5 * 3), 2000)
                self.assertEqual([cell.kind == GROUP for cell in frame.cells], [share < 1])

    def test_beyond_500_m_a_packed_file_is_held_to_twelve_too(self):
        path = self.folder / "yard.drftz"
        run("worldcache-bake", "pack", yard(10).write(self.folder / "yard.drft"), "-o", path)
        client = self.client(self.daemon({"town": {"url": path}}))
        for share in 0.97, 1.03:
            distance = 10 / (share * 12 * METRES_PER_PIXEL)
            frame = client.view("town", detail=COARSEST).settle((100 + 1.5 * distance, 0, 50), 2000)
            self.assertEqual([cell.kind == GROUP for cell in frame.cells], [share < 1])
            self.assertEqual(cost_at(path, (100 + distance, 0, 50))["playable"]["parts"]["meshes"] > 0, share > 1)


if __name__ == "__main__":
    main()
