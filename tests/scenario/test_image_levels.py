"""Which images a frame has for its draws, and at which level. The files are written here, byte by byte."""
import math
import struct

from harness import Scenario, drft, main, run
from harness.client import (COARSEST, COMPLETE, CONTENTS, FAILED, FINEST, GAVE_UP_IMAGES, IMAGES, IMAGES_BY_SCREEN,
                            LISTS, PLAYABLE)
from harness.link import Link

ID_IMAGE, ID_IMAGE_LEVEL = 5, 7
SIDES = 512, 256, 64, 16  # of each image's levels
# A texel of 1 m covers 1.5 px from this far, on a screen of 1080 px at 60 degrees.
METRES_PER_TEXEL_M = 1080 / (2 * math.tan(math.radians(30))) / 1.5


def panels(places, uv_m=4, damaged=(), version=1, index=lambda payload: payload):
    """Region n is a 1 m box at x = places[n] with image n, and from 6 km an untextured one. `damaged` lists levels."""
    file = drft.File()
    for number, x in enumerate(places):
        box = (x, 0, 0, x + 1, 1, 1)
        file.region(number, box, [(0, [file.box(box)]), (10, [file.box(box)])])
    file.materials([entry for n in range(len(places)) for entry in (("fine", (1, 1, 1), n), ("far", (1, 1, 1), -1))])
    listed = b""
    for level, side in reversed(list(enumerate(SIDES))):
        for image in range(len(places)):
            pixels = bytes([image, level]) * (side * side // 2)
            payload = drft.u32(4, side, side, len(pixels) + 99 * (level in damaged)) + pixels + drft.string(str(image))
            file.add("WCIL" if level else "TEXS", payload)
            listed += struct.pack("<If", image, 1 / side) if level else b""
    scales = bytes([128 + round(8 * math.log2(uv_m))]) * file.mesh_count
    file.add("WCIX", index(drft.u32(version, len(listed) // 8, file.mesh_count) + listed + scales))
    return file


def sides(frame):
    return {int(image.name): image.width for image in frame.images}


def changes(listed, kind):
    return [change[1] for change in listed if change[0] == kind]


class Levels(Scenario):
    def view(self, file, flags=IMAGES_BY_SCREEN, **options):
        return self.client(self.serve(file)).view("town", flags=flags, **options)

    def test_each_image_has_the_coarsest_level_whose_texels_are_within_the_tolerance(self):
        places = 3, 20, 100, 400
        worlds = {"wide": 4, "dense": 0.25}
        client = self.client(self.daemon({name: {"url": panels(places, uv_m).write(self.folder / f"{name}.drft")}
                                          for name, uv_m in worlds.items()}))
        for name, uv_m in worlds.items():
            frame = client.view(name, flags=IMAGES_BY_SCREEN).settle((0, 0, 0), 1000, depth=CONTENTS)
            self.assertTrue(frame.state & COMPLETE)
            self.assertEqual(sides(frame), {
                n: min([side for side in SIDES if uv_m / side * METRES_PER_TEXEL_M <= x], default=SIDES[0])
                for n, x in enumerate(places)})
            for image in frame.images:
                self.assertEqual(SIDES[image.level], image.width)
                self.assertEqual(bytes(image.bytes)[:2], bytes([image.index, image.level]))

    def test_a_change_of_level_is_listed_and_changes_no_id(self):
        view = self.view(panels([0]))
        first = view.settle((-400, 0, 0), 1000, depth=LISTS)
        image, = first.images
        for x, side in (-3, 512), (-100, 64), (-400, 16):
            frame = view.settle((x, 0, 0), 1000, depth=LISTS)
            self.assertEqual((frame.images[0].id, frame.images[0].width), (image.id, side))
            self.assertEqual([(kind, id) for kind, id, *_ in frame.came], [(ID_IMAGE_LEVEL, image.id)])
            self.assertEqual(frame.went, [])
            self.assertEqual(frame.draws[0].material_id, first.draws[0].material_id)

    def test_swaying_about_a_boundary_changes_nothing(self):
        view, boundary_m = self.view(panels([0])), 4 / 64 * METRES_PER_TEXEL_M
        for share in 1.05, 0.95, 1.05, 0.95:
            self.assertEqual(sides(view.settle((-share * boundary_m, 0, 0), 1000, depth=LISTS)), {0: 64})

    def test_a_view_that_does_not_ask_gets_whole_images_and_no_news_of_levels(self):
        view = self.view(panels([0, 400]), flags=0)
        view.settle((-9000, 0, 0), 10)
        frame = view.settle((0, 0, 0), 1000, depth=LISTS)
        self.assertEqual(sides(frame), {0: 512, 1: 512})
        self.assertEqual((len(changes(frame.came, ID_IMAGE)), changes(frame.came, ID_IMAGE_LEVEL)), (2, []))

    def test_detail_holds_for_images_too_and_finest_m_does_not(self):
        client = self.client(self.serve(panels([100, 400])))
        for options, expected in (({"detail": FINEST}, {0: 512, 1: 512}), ({"finest_m": 500}, {0: 64, 1: 16}),
                                  ({"detail": COARSEST, "finest_m": 200}, {0: 16})):
            view = client.view("town", flags=IMAGES_BY_SCREEN, **options)
            self.assertEqual(sides(view.settle((0, 0, 0), 1000, depth=LISTS)), expected)

    def test_only_what_the_draws_use_is_fetched(self):
        client = self.client(self.serve(panels([400, 500, 8000, 8100])))
        view = client.view("town", flags=IMAGES_BY_SCREEN)
        frame = view.settle((0, 0, 0), 10000, depth=LISTS)
        self.assertEqual((len(frame.draws), sides(frame)), (4, {0: 16, 1: 16}))
        self.assertLess(view.progress().fetched_bytes, 512 * 512)
        view = client.view("town")
        self.assertEqual(sides(view.settle((0, 0, 0), 10000, depth=LISTS)), {0: 512, 1: 512})
        self.assertLess(view.progress().fetched_bytes, 3 * 512 * 512)

    def test_a_view_that_does_not_draw_gets_images_by_their_place(self):
        view = self.view(panels([0, 400]), flags=0, wants=IMAGES)
        self.assertEqual(sides(view.settle((0, 0, 0), 100, depth=LISTS)), {0: 512})

    def test_no_frame_has_a_draw_without_its_image(self):
        panels(range(0, 60, 5)).write(self.folder / "town.drft")
        origin = self.nginx()
        link = self.enter(Link(origin.port, bits_per_s=100e6, round_trip_s=0.02))
        view = self.client(self.daemon({"town": {"url": link.url(origin.url("town.drft"))}})).view(
            "town", flags=IMAGES_BY_SCREEN)
        view.move((0, 0, 0), 1000)
        while True:
            frame = view.look(LISTS)
            fine = {cell.number for cell in frame.cells if cell.level == 0}
            self.assertEqual(set(sides(frame)), fine)
            if frame.state & (COMPLETE | FAILED):
                break
        self.assertEqual(len(fine), 12)

    def test_with_memory_short_the_nearest_gets_its_level_and_the_rest_a_coarser_one(self):
        view = self.view(panels([1, 3, 5]), max_bytes=512 * 512 + 2 * 256 * 256 + 80_000)
        frame = view.settle((0, 0, 0), 1000, depth=LISTS)
        self.assertTrue(frame.state & GAVE_UP_IMAGES and frame.state & PLAYABLE)
        self.assertEqual(sides(frame), {0: 512, 1: 256, 2: 256})

    def test_a_damaged_level_costs_only_itself(self):
        view = self.view(panels([3, 400], damaged=[3]))
        view.move((0, 0, 0), 1000)
        view.wait(PLAYABLE)
        frame = view.settle((0, 0, 0), 1000, depth=LISTS)
        self.assertTrue(frame.state & FAILED)
        self.assertEqual((frame.levels(), sides(frame)), ({0: 0, 1: 0}, {0: 512}))

    def test_an_index_of_a_later_version_is_skipped(self):
        self.assertEqual(sides(self.view(panels([400], version=2)).settle((0, 0, 0), 1000, depth=LISTS)), {0: 512})

    def test_a_wrong_index_is_refused_with_its_cause(self):
        for cause, change in (("is for 4 WCIL", lambda data: data[:4] + drft.u32(4) + data[8:]),
                              ("is of image 7", lambda data: data[:12] + drft.u32(7) + data[16:]),
                              ("level 1 has an error", lambda data: data[:24] + drft.f32(1) + data[28:]),
                              ("uv scales", lambda data: data[:-2])):
            path = panels([0], index=change).write(self.folder / "wrong.drft")
            self.assertRegex(run("worldcache-bake", "inspect", path, code=1).stderr, f"WCIX.*{cause}")


if __name__ == "__main__":
    main()
