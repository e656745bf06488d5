"""worldcache-view draws every kind of picture, puts it the right way up, and survives bad ones."""
import base64
import struct

from harness import Scenario, drft, main
from harness.picture import YELLOW, add_materials, board, material, needs_viewer, panel, png, screenshot

# Every picture here has these four quarters: top left, top right, bottom left, bottom right.
QUARTERS = ["red", "green", "blue", "yellow"]
RGB = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)
PNG, JPEG, WEBP, RAW, BC = range(1, 6)

A_JPEG = base64.b64decode("""
    /9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAMCAgMCAgMDAwMEAwMEBQgFBQQEBQoHBwYIDAoMDAsKCwsNDhIQDQ4RDgsLEBYQERMUFRUVDA8XGBYU
    GBIUFRT/2wBDAQMEBAUEBQkFBQkUDQsNFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBT/wAARCAAQABAD
    AREAAhEBAxEB/8QAFgABAQEAAAAAAAAAAAAAAAAACAkK/8QAFBABAAAAAAAAAAAAAAAAAAAAAP/EABcBAQEBAQAAAAAAAAAAAAAAAAcKCAn/xAAU
    EQEAAAAAAAAAAAAAAAAAAAAA/9oADAMBAAIRAxEAPwA6Ax1TMYJJj0vFGbcrQalXOD//2Q==""")
A_CMYK_JPEG = base64.b64decode("""
    /9j/7gAOQWRvYmUAZAAAAAAC/9sAQwAGBAUGBQQGBgUGBwcGCAoQCgoJCQoUDg8MEBcUGBgXFBYWGh0lHxobIxwWFiAsICMmJykqKRkfLTAtKDAl
    KCko/9sAQwEHBwcKCAoTCgoTKBoWGigoKCgoKCgoKCgoKCgoKCgoKCgoKCgoKCgoKCgoKCgoKCgoKCgoKCgoKCgoKCgoKCgo/8AAFAgAEAAQBAEi
    AAIRAQMRAQQiAP/EABcAAAMBAAAAAAAAAAAAAAAAAAAHCAn/xAAUEAEAAAAAAAAAAAAAAAAAAAAA/8QAFQEBAQAAAAAAAAAAAAAAAAAAAwb/xAAk
    EQACAQIDCQAAAAAAAAAAAAAREhMAYQYWQQIDBxQhIzFicv/aAA4EAQACEQMRBAAAPwBiE4qJnwpOGeIc2c124ok1Ys9tkBb+aHBu6yNP1mmX0CN9
    EtYDU1VIAf/Z""")
A_WEBP = base64.b64decode("UklGRjYAAABXRUJQVlA4TCoAAAAvD8ADAB8gEEjaH3qN+RcQFPk/2vwHXySAMNtokpOc5L3PIKL/sekH9QE=")


def rows(texel, side=16):
    """`texel` gives the bytes of one texel of a quarter."""
    return [b"".join(texel(2 * (2 * y // side) + 2 * x // side) for x in range(side)) for y in range(side)]


def rgba(quarter):
    return bytes([*RGB[quarter], 255])


def blocks(number, block, levels=1):
    """16 x 16 texels, where `block` gives a block of one colour. Every smaller level is blank."""
    largest = b"".join(rows(lambda quarter: block(*RGB[quarter]), 4))
    return drft.u32(number, number not in (4, 5), levels, 0) + largest + bytes(len(largest) * (levels > 1))


def bc1(red, green, blue):
    return struct.pack("<HHI", red >> 3 << 11 | green >> 2 << 5 | blue >> 3, 0, 0)


def bc4(value):
    return bytes([value, value]) + bytes(6)


def bc7(*colour):
    """Mode 6, with both ends the same."""
    ends = [value >> 1 for value in (*colour, 255) for _ in range(2)]
    return (1 << 6 | sum(end << 7 * n for n, end in enumerate(ends, 1))).to_bytes(16, "little")


def place(n):
    return 5 * (n % 4) - 7.5, 7.5 - 5 * (n // 4)


def quarters(picture, n):
    x, y = place(n)
    return [picture.colour(x + dx, y + dy) for dy in (1, -1) for dx in (-1, 1)]


SOUND = {
    "raw": (RAW, b"".join(rows(rgba))),
    "png": (PNG, png(16, rows(rgba))),
    "png with a palette": (PNG, png(16, rows(lambda quarter: bytes([quarter])), 8, 3, PLTE=bytes(sum(RGB, ())))),
    "png of 16 bits": (PNG, png(16, rows(lambda quarter: struct.pack(">3H", *(257 * n for n in RGB[quarter]))), 16, 2)),
    "png of another size": (PNG, png(50, rows(rgba, 50))),
    "jpeg": (JPEG, A_JPEG),
    "jpeg of inks": (JPEG, A_CMYK_JPEG),
    "webp": (WEBP, A_WEBP),
    "bc1": (BC, blocks(1, bc1)),
    "bc2": (BC, blocks(2, lambda *colour: b"\xff" * 8 + bc1(*colour))),
    "bc3": (BC, blocks(3, lambda *colour: bc4(255) + bc1(*colour))),
    "bc7": (BC, blocks(7, bc7)),
}


@needs_viewer
class Pictures(Scenario):
    def showing(self, images, *arguments):
        file = board(*((panel(*place(n)), material(albedo=n)) for n in range(len(images))))
        for name, (codec, data, *size) in images.items():
            file.image(name, *(size or (16, 16)), data, codec)
        return screenshot(self.serve(file), *arguments)

    def test_every_codec_is_drawn_upright(self):
        picture = self.showing({**SOUND, "bc4": (BC, blocks(4, lambda red, *_: bc4(red // 2))),
                                "bc5": (BC, blocks(5, lambda red, green, _: bc4(red) + bc4(green)))})
        self.assertEqual(picture.errors, "")
        for n, name in enumerate(SOUND):
            self.assertEqual(quarters(picture, n), QUARTERS, name)
        self.assertEqual(quarters(picture, len(SOUND)), ["grey", "black", "black", "grey"])
        self.assertEqual(quarters(picture, len(SOUND) + 1), ["red", "green", "black", "yellow"])

    def test_layer_n_is_picture_n_whatever_its_codec_and_size(self):
        file = drft.File()
        for n in range(len(SOUND) + 2):
            file.mesh(**panel(*place(n)), layers=[n] * 4)
        for name, (codec, data) in SOUND.items():
            file.image(name, 16, 16, data, codec)
        file.image("all green", 1, 1, rgba(1))
        picture = screenshot(self.serve(file))
        for n, name in enumerate(SOUND):
            self.assertEqual(quarters(picture, n), QUARTERS, name)
        self.assertEqual(quarters(picture, len(SOUND)), ["green"] * 4)
        self.assertEqual(quarters(picture, len(SOUND) + 1), ["grey"] * 4, "a layer with no picture is plain")

    def test_each_file_of_a_world_has_its_own_layers(self):
        files = []
        for x, quarter in (-5, 0), (5, 1):
            file = drft.File()
            file.mesh(**panel(0, 0), layers=[0] * 4)
            file.image("", 1, 1, rgba(quarter))
            files.append({"url": file.write(self.folder / f"{quarter}.drft"), "at": [x, 0, 0]})
        picture = screenshot(self.daemon({"town": {"files": files}}))
        self.assertEqual([picture.colour(-5, 0), picture.colour(5, 0)], ["red", "green"])

    def test_the_files_own_mip_levels_are_used(self):
        picture = self.showing({"bc1": (BC, blocks(1, bc1, levels=5))}, "--size", "20x20")
        self.assertEqual(quarters(picture, 0), ["black"] * 4)

    def test_finest_detail_has_whole_textures_and_compresses_them_only_for_lack_of_memory(self):
        # No block of BC1 can hold these four colours, which lie on no line.
        corner = {**panel(0, 0, half=10), "uvs": [n / 128 for n in panel(0, 0)["uvs"]]}
        file = board((corner, material(albedo=0)))
        file.image("", 512, 512, png(512, [row * 128 for row in rows(rgba, 4)] * 128), PNG)
        daemon = self.serve(file)
        exact, short = (screenshot(daemon, "--detail", "finest", *memory) for memory in ((), ("--memory", 1)))
        self.assertEqual(([exact.colour(x, y) for y in (5, -5) for x in (-5, 5)], exact.errors), (QUARTERS, ""))
        self.assertIn("textures are compressed for lack of memory", short.errors)
        self.assertTrue(short.share_unlike(exact) > .2 and len(set(short.pixels())) > 10)

    def test_one_image_may_be_both_a_colour_and_a_normal_map(self):
        file = board((panel(-5, 0), material(normal_map=0)), (panel(5, 0), material(normal_map=1)),
                     (panel(0, 5), material(albedo=0)))
        for blue in 255, 254:
            file.image("", 1, 1, bytes([128, 128, blue, 255]))
        picture = screenshot(self.serve(file))
        self.assertEqual(picture.at(-5, 0), picture.at(5, 0))

    def test_a_picture_is_srgb_and_multiplies_the_vertices_colour(self):
        file = board((panel(-5, 5), material(albedo=0)), (panel(5, 5, colour=[.2159] * 3), material()),
                     (panel(0, -5, colour=YELLOW), material(albedo=1)))
        file.image("half way in sRGB", 1, 1, bytes([128, 128, 128, 255]))
        file.image("cyan", 1, 1, bytes([0, 255, 255, 255]))
        picture = screenshot(self.serve(file))
        for mapped, plain in zip(picture.at(-5, 5), picture.at(5, 5)):
            self.assertAlmostEqual(mapped, plain, delta=2)
        self.assertEqual(picture.colour(0, -5), "green")

    def test_a_bad_picture_is_named_and_left_out(self):
        bad = {"short png": (PNG, SOUND["png"][1][:60]),
               "empty png": (PNG, b""),
               "vast png": (PNG, png(900000, [b""])),
               "short jpeg": (JPEG, A_JPEG[:100]),
               "short webp": (WEBP, A_WEBP[:40]),
               "not a webp": (WEBP, b"GIF89a"),
               "short raw": (RAW, bytes(1020)),
               "vast raw": (RAW, bytes(4), 1 << 31, 1 << 31),
               "raw of no width": (RAW, bytes(4), 0, 1),
               "short blocks": (BC, blocks(1, bc1)[:-8]),
               "headless blocks": (BC, bytes(8)),
               "bc6": (BC, blocks(6, bc7)),
               "too many levels": (BC, blocks(1, bc1, levels=6)),
               "no levels": (BC, blocks(1, bc1, levels=0))}
        picture = self.showing({**bad, "sound": SOUND["png"]})
        for n, name in enumerate(bad):
            self.assertEqual(picture.errors.count(f'image {n} "{name}" is left out: '), 1, picture.errors)
            self.assertEqual(quarters(picture, n), ["grey"] * 4, name)
        self.assertEqual(quarters(picture, len(bad)), QUARTERS)

    def test_normal_emissive_and_occlusion_maps(self):
        file = drft.File()
        grey = [.1] * 3
        for n in range(7):
            tangents = {"tangents": [1, 0, 0, 1] * 4} if n < 3 else {}
            file.mesh(**panel(*place(n), colour=grey), **tangents)
        add_materials(file, [material(), material(normal_map=0), material(normal_map=1), material(normal_map=0),
                             material(normal_map=1), material(orm_map=2), material(emissive=9, emissive_map=3)])
        for texel in (128, 200, 232), (128, 10, 176), (0, 255, 0), (0, 255, 0):
            file.image("", 1, 1, bytes([*texel, 255]))
        picture = screenshot(self.serve(file))
        plain, up, down, up_untangented, down_untangented, occluded = (sum(picture.at(*place(n))) for n in range(6))
        self.assertGreater(up, plain + 5, "green tilts it up the picture, toward the sun")
        self.assertLess(down, plain - 80)
        self.assertAlmostEqual(up_untangented, up, delta=3)
        self.assertAlmostEqual(down_untangented, down, delta=3)
        self.assertLess(occluded, plain - 10)
        self.assertEqual(picture.colour(*place(6)), "green")

    def test_the_albedo_map_tints_a_glow_only_if_that_has_no_colour_of_its_own(self):
        grey = [.02] * 3
        file = board((panel(-5, 0, colour=grey), material(albedo=0, emissive=9, emissive_color=[0, 1, 0])),
                     (panel(5, 0, colour=grey), material(albedo=0, emissive=9)))
        file.image("red", 1, 1, bytes([255, 0, 0, 255]))
        picture = screenshot(self.serve(file))
        self.assertEqual([picture.colour(x, 0) for x in (-5, 5)], ["green", "red"])


if __name__ == "__main__":
    main()
