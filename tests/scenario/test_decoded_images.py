"""Images that the daemon decodes: their mips, their levels, and what a bad one costs."""
import math
import pathlib
import random
import re
import unittest

from harness import Scenario, drft, main, run, sanitized, wait_until
from harness.client import (BLOCK_COMPRESSED, COMPACT, COMPLETE, CONTENTS, FAILED, FINEST, FLOAT, GAVE_UP_IMAGES, IMAGE,
                            IMAGES, IMAGES_BY_SCREEN, LISTS, PLAYABLE, RGBA8, STORED, Refused)
from harness.picture import BLEND, add_materials, board, material, panel, png

TEXELS_RGBA8, BC1, BC3, BC5 = range(1, 5)
PNG, SRGB = 1, 1
# A texel of 1 m covers 1.5 px from this far, on a screen of 1080 px at 60 degrees.
METRES_PER_TEXEL_M = 1080 / (2 * math.tan(math.radians(30))) / 1.5


def plain(side, texel=(200, 100, 50, 255)):
    return png(side, [bytes(texel) * side] * side)


def gallery(distances, side, scale=None):
    """Region n is a 4 m panel that far along -Z, which image n fills. No image has stored levels."""
    file = drft.File()
    for n, distance in enumerate(distances):
        box = (-2, -2, -distance, 2, 2, -distance)
        if scale:
            matrix = [scale, 0, 0, 0, 0, scale, 0, 0, 0, 0, scale, 0, 0, 0, -distance, 1]
            file.region(n, box, [(0, [])], props=[(file.mesh(**panel(0, 0, half=2 / scale)), [matrix])])
        else:
            file.region(n, box, [(0, [file.mesh(**panel(0, 0, -distance))])])
    add_materials(file, [material(albedo=n) for n in range(len(distances))])
    for n in range(len(distances)):
        file.image(str(n), side, side, plain(side, (n, 0, 0, 255)), PNG)
    return file


def sides(frame):
    return {int(image.name): image.width for image in frame.images}


class Decoded(Scenario):
    def view(self, file, **options):
        self.server = self.serve(file)
        return self.client(self.server).view("town", **{"image_format": BLOCK_COMPRESSED, **options})

    def test_each_image_has_the_format_of_its_use_and_every_mip(self):
        file = board((panel(0, 0), material(albedo=0, normal_map=1, orm_map=2)),
                     (panel(0, 0), material(albedo=3, cutout=.5)), (panel(0, 0), material(albedo=4, flags=BLEND)))
        for n in range(6):
            file.image(str(n), 50, 50, plain(50, (128, 128, 255, 200 + n)), PNG)
        client = self.client(self.serve(file))
        for option, side, formats in ((RGBA8, 50, [TEXELS_RGBA8] * 6),
                                      (BLOCK_COMPRESSED, 52, [BC1, BC5, BC1, BC3, BC3, BC3])):
            frame = client.view("town", image_format=option).settle((0, 0, 5), 100, depth=LISTS)
            images = sorted(frame.images, key=lambda image: image.index)
            self.assertEqual([image.format for image in images], formats)
            self.assertEqual([image.flags for image in images], [SRGB, 0, 0, SRGB, SRGB, SRGB])
            for image in images:
                unit, unit_bytes = {TEXELS_RGBA8: (1, 4), BC1: (4, 8)}.get(image.format, (4, 16))
                start = 0
                for n, mip in enumerate(image.mips):
                    rows = math.ceil((side >> n) / unit)
                    self.assertEqual(vars(mip), {"offset": start, "width": side >> n, "height": side >> n,
                                                 "row_bytes": rows * unit_bytes, "row_count": rows,
                                                 "byte_count": rows * rows * unit_bytes})
                    start += mip.byte_count
                self.assertEqual((len(image.mips), image.byte_count, image.codec), (6, start, 0))
        stored = client.view("town").settle((0, 0, 5), 100, depth=CONTENTS).images
        self.assertEqual({(image.codec, image.format, bytes(image.bytes[:4])) for image in stored},
                         {(PNG, 0, b"\x89PNG")})

    def both_forms(self, file):
        """A client of the worlds "plain" and "packed"."""
        path = file.write(self.folder / "town.drft")
        run("worldcache-bake", "pack", path, "-o", self.folder / "town.drftz")
        self.server = self.daemon({"plain": path, "packed": self.folder / "town.drftz"})
        return self.client(self.server)

    def test_a_material_that_blends_without_the_flag_gets_its_alpha(self):
        file = board(*((panel(0, 0), material(albedo=n, **own))
                       for n, own in enumerate(({}, {"opacity": .9}, {"transmission": .5}))))
        for n in range(3):
            file.image(str(n), 64, 64, plain(64, (n, 0, 0, 100)), PNG)
        client = self.both_forms(file)
        for world in "plain", "packed":
            frame = client.view(world, image_format=BLOCK_COMPRESSED).settle((0, 0, 5), 100, depth=LISTS)
            self.assertEqual({image.index: image.format for image in frame.images}, {0: BC1, 1: BC3, 2: BC3})

    def test_an_opaque_albedo_keeps_its_alpha_for_a_cut_out_mesh_whose_layer_it_is(self):
        file = board((panel(0, 0), material(albedo=0)), ({**panel(0, 0), "layers": [0] * 4}, material(cutout=.5)))
        file.image("leaf", 64, 64, plain(64, (0, 200, 0, 100)), PNG)
        client = self.both_forms(file)
        for world in "plain", "packed":
            view = client.view(world, image_format=BLOCK_COMPRESSED, geometry_format=COMPACT)
            frame = view.settle((0, 0, 5), 100, depth=LISTS)
            image, = frame.images
            self.assertEqual((image.format, [draw.albedo_map for draw in frame.draws]), (BC3, [image.id] * 2))

    def test_an_image_that_is_both_colour_and_normals_is_decoded_as_each_and_stored_once(self):
        for layers in {}, {"layers": [0] * 4}:
            file = board(({**panel(0, 0), **layers}, material(albedo=0, normal_map=0)))
            # So many that a file with layers has them in batches.
            for n in range(80 if layers else 1):
                file.image(str(n), 64, 64, plain(64, (128, 128, 255 - n, 255)), PNG)
            client = self.both_forms(file)
            for world, geometry_format in ("plain", FLOAT), ("packed", FLOAT), ("packed", COMPACT):
                stored, decoded = (client.view(world, geometry_format=geometry_format, image_format=option)
                                   .settle((0, 0, 5), 100, depth=LISTS) for option in (STORED, BLOCK_COMPRESSED))
                image, = (image for image in stored.images if image.index == 0)
                self.assertEqual((stored.draws[0].albedo_map, stored.draws[0].normal_map), (image.id, image.id))
                self.assertEqual({(each.id, each.format, each.flags) for each in decoded.images if each.index == 0},
                                 {(image.id, BC1, SRGB), (decoded.draws[0].normal_map, BC5, 0)})
                self.assertEqual(len({each.id for each in decoded.images}), len(stored.images) + 1)
            self.server.stop()

    def test_a_picture_that_scatter_and_objects_use_differently_has_an_id_for_each_use(self):
        def model(name, **own):
            file = board((panel(0, 2), material("bush", albedo=0, **own)))
            file.image("leaf", 64, 64, plain(64, (128, 128, 255, 100)), PNG)
            return file.write(self.folder / f"{name}.drft")
        pack = {"asset": model("cut", cutout=.5), "rows": {"bush": {}}, "cell": 8, "density": 1}
        daemon = self.daemon({"land": {"terrain": {"flat": 0}, "scatter": {"packs": {"p": pack}}, "editable": True,
                                       "kinds": {"sign": {"url": model("opaque", normal_map=0)}}}},
                             state_dir=self.folder / "state")
        daemon.ctl("object", "add", "land", "--kind=sign", "--at=1,0,1")
        frame = self.client(daemon).view("land", image_format=BLOCK_COMPRESSED).settle((0, 2, 0), 30, depth=LISTS)
        formats = {image.id: image.format for image in frame.images if image.name == "leaf"}
        self.assertEqual({(formats[draw.albedo_map], formats.get(draw.normal_map))
                          for draw in frame.draws if draw.albedo_map in formats}, {(BC3, None), (BC1, BC5)})

    def test_a_new_version_rebuilds_only_the_compact_meshes_whose_layers_name_other_images(self):
        def bake(*shades):
            file = drft.File()
            for n, layer in enumerate((0, 0, 0, 0, 1, 3)):
                file.mesh(**panel(n, 0), layers=[layer] * 4)
            for shade in shades:
                file.image("", 1, 1, bytes([shade] * 4))
            run("worldcache-bake", "pack", file.write(self.folder / "plain.drft"), "-o", self.folder / "town.drftz")
        bake(1, 2)
        daemon = self.daemon({"town": self.folder / "town.drftz"})
        view = self.client(daemon).view("town", image_format=RGBA8, geometry_format=COMPACT)
        frame = view.settle((0, 0, 5), 100)
        # Each step builds one image. The last two also build the mesh whose layer it is.
        for shades, built in ((1, 2, 3), 1), ((1, 2, 3, 4), 2), ((1, 5, 3, 4), 2):
            before, revision = daemon.status()["blocks_built"], frame.revision
            bake(*shades)
            daemon.ctl("refresh", "town")
            wait_until(lambda old=revision: view.look().revision > old, "the new version")
            frame = view.settle((0, 0, 5), 100, depth=LISTS)
            ids = {image.index: image.id for image in frame.images}
            self.assertCountEqual([draw.albedo_map for draw in frame.draws], [ids[0]] * 4 + [ids[1], ids.get(3, 0)])
            self.assertEqual(daemon.status()["blocks_built"] - before, built)

    @unittest.skipIf(sanitized(), "a sanitizer takes memory of its own")
    def test_decoding_takes_four_bytes_a_texel_and_images_past_the_cap_take_turns(self):
        def peak_bytes():
            status = pathlib.Path(f"/proc/{daemon.process.pid}/status").read_text(encoding="utf-8")
            return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) << 10
        side = 2046
        file = board(*((panel(0, 0), material(albedo=n)) for n in range(3)))
        for n in range(3):
            file.image(str(n), side, side, png(side, [bytes(256)] * side, depth=1, colour_type=0), PNG)
        daemon = self.serve(file, workers=4, cache={"inputs": "16MiB"})
        client = self.client(daemon)
        client.view("town").settle((0, 0, 5), 100)
        before = peak_bytes()
        images = client.view("town", image_format=BLOCK_COMPRESSED).settle((0, 0, 5), 100, depth=LISTS).images
        self.assertEqual([image.width for image in images], [2048] * 3)
        self.assertLess(peak_bytes() - before - sum(image.byte_count for image in images), 7 * side * side)

    def test_an_asset_is_decoded_by_index_or_by_name(self):
        file = board((panel(0, 0), material(albedo=0)))
        file.image("stripes", 2, 1, png(2, [bytes([0, 0, 0, 255, 255, 255, 255, 255])]), PNG)
        client = self.client(self.serve(file))
        for which in {"index": 0}, {"name": "stripes"}:
            image, = client.asset("town", IMAGE, image_format=RGBA8, **which).images
            self.assertEqual(image.bytes, [0, 0, 0, 255, 255, 255, 255, 255, 188, 188, 188, 255])

    def test_an_image_with_no_stored_levels_is_shrunk_to_what_the_screen_shows(self):
        distances = 3, 8, 15, 100
        expected = {n: min([side for side in (64, 128, 256) if 4 / side * METRES_PER_TEXEL_M <= distance], default=512)
                    for n, distance in enumerate(distances)}
        self.assertEqual(list(expected.values()), [512, 512, 256, 64])
        worlds = {"meshes": gallery(distances, 512), "props": gallery(distances, 512, scale=8)}
        client = self.client(self.daemon({name: {"url": file.write(self.folder / f"{name}.drft")}
                                          for name, file in worlds.items()}))
        for name in worlds:
            for geometry_format in FLOAT, COMPACT:
                view = client.view(name, image_format=BLOCK_COMPRESSED, geometry_format=geometry_format,
                                   flags=IMAGES_BY_SCREEN)
                frame = view.settle((0, 0, 0), 1000, depth=LISTS)
                self.assertTrue(frame.state & COMPLETE)
                self.assertEqual(sides(frame), expected)
                self.assertEqual({image.width << image.level for image in frame.images}, {512})
        self.assertEqual(sides(view.settle((0, 0, -101), 1000, depth=LISTS)), {0: 64, 1: 64, 2: 64, 3: 512})
        for options in {}, {"flags": IMAGES_BY_SCREEN, "detail": FINEST}:
            frame = client.view("meshes", image_format=BLOCK_COMPRESSED, **options).settle((0, 0, 0), 1000, depth=LISTS)
            self.assertEqual(set(sides(frame).values()), {512})

    def test_large_images_of_layers_go_by_screen_size_where_draws_name_them(self):
        file = drft.File()
        for n, distance in enumerate((3, 100)):
            file.region(n, (-2, -2, -distance, 2, 2, -distance),
                        [(0, [file.mesh(**panel(0, 0, -distance), layers=[n] * 4)])])
        for n in range(3):
            file.image(str(n), 256, 256, random.Random(n).randbytes(4 * 256 * 256))
        client = self.client(self.serve(file))
        for geometry_format, expected in (COMPACT, {0: 256, 1: 64}), (FLOAT, {0: 256, 1: 256, 2: 256}):
            view = client.view("town", image_format=BLOCK_COMPRESSED, geometry_format=geometry_format,
                               flags=IMAGES_BY_SCREEN)
            frame = view.settle((0, 0, 0), 1000, depth=LISTS)
            self.assertEqual((sides(frame), len(frame.images)), (expected, len(expected)))

    def test_a_new_version_that_cuts_an_image_out_gets_its_alpha(self):
        def bake(cutout):
            file = board((panel(0, 0), material(albedo=0, cutout=cutout)))
            file.image("leaf", 64, 64, plain(64, (0, 200, 0, 100)), PNG)
            run("worldcache-bake", "pack", file.write(self.folder / "plain.drft"), "-o", self.folder / "town.drftz")
        bake(0)
        daemon = self.daemon({"town": self.folder / "town.drftz"})
        view = self.client(daemon).view("town", image_format=BLOCK_COMPRESSED)
        opaque, = view.settle((0, 0, 5), 100, depth=LISTS).images
        bake(.5)
        daemon.ctl("refresh", "town")
        cut, = wait_until(lambda: [image for image in view.look(LISTS).images if image.id != opaque.id], "a new id")
        self.assertEqual((opaque.format, cut.format), (BC1, BC3))

    def test_a_small_image_is_whole_from_any_distance_and_comes_with_its_draw(self):
        view = self.view(gallery([500], 16), flags=IMAGES_BY_SCREEN)
        view.move((0, 0, 0), 1000)
        view.wait(PLAYABLE)
        self.assertEqual([(image.width, image.level) for image in view.look(LISTS).images], [(16, 0)])
        self.assertEqual(view.settle((0, 0, -499), 1000, depth=LISTS).came, [])

    def test_with_memory_short_the_nearest_gets_its_level_and_the_rest_a_coarser_one(self):
        whole_bytes = 512 * 512 * 16 // 3
        view = self.view(gallery([1, 2, 3], 512), image_format=RGBA8, flags=IMAGES_BY_SCREEN,
                         max_bytes=whole_bytes * 7 // 4)
        frame = view.settle((0, 0, 0), 1000, depth=LISTS)
        self.assertTrue(frame.state & GAVE_UP_IMAGES and frame.state & PLAYABLE)
        self.assertEqual(sides(frame), {0: 512, 1: 256, 2: 256})

    def test_a_bad_image_fails_alone_and_says_why(self):
        bad = {"cut short": plain(64)[:70], "20000 x 1": png(20000, [b""]), "not PNG, JPEG or WebP": b"GIF89a"}
        for cause, data in bad.items():
            with self.subTest(cause):
                file = board((panel(-3, 0), material(albedo=0)), (panel(3, 0), material(albedo=1)))
                file.image("bad", 64, 64, data, PNG)
                file.image("sound", 64, 64, plain(64), PNG)
                view = self.view(file, flags=IMAGES_BY_SCREEN)
                frame = view.settle((0, 0, 5), 100, depth=LISTS)
                self.assertEqual(frame.state & (PLAYABLE | FAILED), PLAYABLE | FAILED)
                self.assertEqual((len(frame.draws), [image.name for image in frame.images]), (2, ["sound"]))
                with self.assertRaisesRegex(Refused, f'image 0 "bad" is left out: .*{cause}'):
                    view.wait(COMPLETE)
                self.assertIn(cause, self.server.status()["worlds"]["town"]["error"])
                self.server.stop()

    def test_land_has_the_images_that_its_draws_use_by_their_size_on_screen(self):
        client = self.client(self.daemon({"land": {"terrain": {"flat": 0}}}))
        view = client.view("land", image_format=BLOCK_COMPRESSED, flags=IMAGES_BY_SCREEN)
        for height, expected in (100, (BC1, 64, 1)), (2, (BC1, 128, 0)):
            frame = view.settle((0, height, 0), height + 10, depth=LISTS)
            self.assertTrue(frame.state & COMPLETE)
            self.assertEqual(max((image.format, image.width, image.level) for image in frame.images), expected)
        frames = (client.view("land", wants=IMAGES, image_format=option).settle((0, 0, 0), 1, depth=CONTENTS)
                  for option in (STORED, RGBA8))
        stored, decoded = ({image.id: image.bytes[:128 * 128 * 4] for image in each.images} for each in frames)
        self.assertTrue(stored == decoded)
        self.assertLess({image.id for image in frame.images}, set(stored))


if __name__ == "__main__":
    main()
