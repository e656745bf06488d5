"""A textured town from end to end: generated, imported with image levels, and streamed by screen size."""
import contextlib
import math
import struct

from harness import Folder, Scenario, drft, main, run, wait_until
from harness.baked import World
from harness.client import COMPLETE, CONTENTS, IMAGES_BY_SCREEN, LISTS
from harness.models import Gltf, Importing, hills, png_of, sheet, smooth_normals
from harness.picture import needs_viewer, screenshot

PNG, JPEG, WEBP, BC = 1, 2, 3, 5
STREET = "--at", "50,3,50", "--radius", 2000


def chunks(path, code):
    data = path.read_bytes()
    return [data[entry.offset:entry.offset + entry.length] for entry in drft.table(path) if entry.code == code]


def levels_of(path, image):
    """The codec, width and height of each, finest first."""
    index, = chunks(path, "WCIX")
    return [struct.unpack_from("<3I", level) for n, level in enumerate(chunks(path, "WCIL"))
            if struct.unpack_from("<I", index, 12 + 8 * n) == (image,)][::-1]


def uv_metres(path):
    index, = chunks(path, "WCIX")
    _, levels, meshes = struct.unpack_from("<3I", index)
    return [2 ** ((code - 128) / 8) for code in index[12 + 8 * levels:][:meshes] if code]


class Town(Scenario):
    @classmethod
    def setUpClass(cls):
        kept = contextlib.ExitStack()
        cls.addClassCleanup(kept.close)
        folder = kept.enter_context(Folder())
        cls.model, cls.world = folder / "town.glb", folder / "town.drft"
        run("worldcache-bake", "town", "--side", 1, "-o", cls.model)
        run("worldcache-bake", "import", cls.model, "-o", cls.world)
        cls.whole_bytes = sum(map(len, chunks(cls.world, "TEXS")))

    def test_the_same_seed_gives_the_same_bytes(self):
        run("worldcache-bake", "town", "--side", 1, "--seed", 1, "-o", self.folder / "again.glb")
        self.assertEqual((self.folder / "again.glb").read_bytes(), self.model.read_bytes())

    def test_every_image_has_levels_down_to_a_few_kilobytes(self):
        images = World(self.world).images
        for number, image in enumerate(images):
            levels = levels_of(self.world, number)
            self.assertEqual({codec for codec, _, _ in levels}, {JPEG if "normal" in image.name else WEBP})
            self.assertEqual([width for _, width, _ in levels][-3:], [256, 128, 64])
        self.assertLess(max(map(len, chunks(self.world, "WCIL")[:len(images)])), 6000)

    def test_a_view_from_afar_is_complete_for_a_small_part_of_the_images_bytes(self):
        view = self.client(self.serve(self.world)).view("town", flags=IMAGES_BY_SCREEN)
        frame = view.settle((50, 100, 50), 2000, depth=LISTS)
        self.assertTrue(frame.state & COMPLETE)
        self.assertEqual([image.width for image in frame.images], [64] * len(chunks(self.world, "TEXS")))
        self.assertLess(sum(len(image.bytes) for image in view.look(CONTENTS).images), self.whole_bytes / 100)

    def test_wait_and_spawn_points_go_by_the_screen(self):
        points = [{"name": need, "at": [50, 100, 50], "need": need} for need in ("playable", "settled")]
        daemon = self.serve(self.world, {"spawn_points": points}, cache={"disk": 0})
        for need in "playable", "settled":
            daemon.ctl("wait", "town", "--spawn", need, "--need", need)
            wait_until(lambda: daemon.world("town")["spawn_points"][need]["ready"], f"{need} to be ready")
        by_screen = daemon.world("town")["bytes_fetched"]
        daemon.ctl("wait", "town", *STREET, "--need", "finest")
        self.assertGreater(daemon.world("town")["bytes_fetched"] - by_screen, 0.8 * self.whole_bytes)

    @needs_viewer
    def test_the_first_playable_frame_and_the_settled_one_look_like_the_whole_model(self):
        daemon = self.serve(self.world)
        # The default tolerance at 1080 px, on a picture that is quick to draw.
        camera = "--at", "50,3,50", "--look", "0,5,30", "--size", "160x90", "--tolerance", 1.5 * 90 / 1080
        playable, settled, finest = (screenshot(daemon, *camera, *options) for options in (
            ("--until", "playable"), ("--until", "settled"), ("--detail", "finest")))
        self.assertLess(playable.share_unlike(finest, by=32), 0.1)
        self.assertLess(settled.share_unlike(finest, by=32), 0.05)


def speckled(side):
    return png_of([[(x * y * 7919 % 251, x, y, 255) for x in range(side)] for y in range(side)])


def tiled(picture, metres_a_tile, scales=(1,)):
    gltf = Gltf()
    material = gltf.add("materials", pbrMetallicRoughness={"baseColorTexture": gltf.texture(picture)})
    shape = sheet(1, lambda u, v: (8 * u, 0, 8 * v))
    mesh = gltf.mesh("floor", shape, material, TEXCOORD_0=[(x / metres_a_tile, z / metres_a_tile)
                                                           for x, _, z in shape[0]])
    for n, scale in enumerate(scales):
        gltf.place(mesh, scale=[scale] * 3, translation=[0, n, 0])
    return gltf


class Levels(Importing):
    def test_a_mesh_says_how_far_a_unit_of_uv_spans_at_its_largest_copy(self):
        for metres, scales in (3, [1]), (0.1, [1]), (2, [0.5, 2.5]):
            self.imported(tiled(speckled(128), metres, scales))
            self.assertTrue(1 <= max(uv_metres(self.output)) / (metres * max(scales)) + 0.001 < 2 ** (1 / 8) + 0.001)

    def test_one_texel_of_a_palette_does_not_ask_for_the_original_from_afar(self):
        self.imported(tiled(speckled(128), math.inf))
        self.assertLess(max(uv_metres(self.output)), 40 * math.hypot(8, 8))

    def test_coarser_levels_ask_for_no_finer_image_than_the_finest(self):
        gltf = Gltf()
        material = gltf.add("materials", pbrMetallicRoughness={"baseColorTexture": gltf.texture(speckled(128))})
        # Its uvs go to and fro, so a simplified mesh has lost most of their length.
        shape = hills(32, 64)
        uvs = [(x / 2 % 2, z / 2 % 2) for x, _, z in shape[0]]
        gltf.place(gltf.mesh("hills", shape, material, TEXCOORD_0=uvs, NORMAL=smooth_normals(shape)))
        self.imported(gltf)
        self.assertGreater(len(uv_metres(self.output)), 1)
        self.assertLess(max(uv_metres(self.output)), 2.5)

    def test_the_original_stays_as_it_is_and_odd_sides_round_up(self):
        self.assertEqual(self.imported(tiled(speckled(201), 1)).images[0].data, speckled(201))
        self.assertEqual(levels_of(self.output, 0)[-2:], [(WEBP, 101, 101), (WEBP, 51, 51)])

    def test_a_block_compressed_image_keeps_its_own_mips(self):
        mips = [bytes([n]) * 8 * math.ceil((256 >> n) / 4) ** 2 for n in range(9)]
        head = b"DDS " + drft.u32(124, 0, 256, 256, 0, 0, 9) + bytes(44) + drft.u32(32, 4) + b"DXT1"
        self.write("wall.dds", head.ljust(128, b"\0") + b"".join(mips))
        self.imported(tiled("wall.dds", 1))
        self.assertEqual(levels_of(self.output, 0), [(BC, 128, 128), (BC, 64, 64)])
        self.assertIn(drft.u32(1, 0, 7, 0) + b"".join(mips[2:]), chunks(self.output, "WCIL")[0])
        self.write("wall.dds", head.replace(drft.u32(9), drft.u32(1)).ljust(128, b"\0") + mips[0])
        self.imported(tiled("wall.dds", 1))
        self.assertEqual(levels_of(self.output, 0)[0], (WEBP, 256, 256))


if __name__ == "__main__":
    main()
