"""Pictures for the viewer's tests: PNG both ways, colours by name, and small worlds of coloured panels."""
import atexit
import colorsys
import functools
import glob
import os
import platform
import struct
import tempfile
import unittest
import zlib

from . import drft
from .programs import BUILD, run, sanitized

RED, GREEN, BLUE, YELLOW, WHITE = (.8, 0, 0), (0, .8, 0), (0, 0, .8), (.8, .8, 0), (1, 1, 1)
BLEND, DOUBLE_SIDED = 1, 2

needs_viewer = unittest.skipUnless((BUILD / "worldcache-view").exists(), "worldcache-view is not built")


@functools.lru_cache(maxsize=None)
def gl_environment():
    """Mesa's software renderer, whatever the machine has, with shaders compiled once for all of a file's tests."""
    cache = tempfile.TemporaryDirectory()
    atexit.register(cache.cleanup)
    names = {"LIBGL_ALWAYS_SOFTWARE": "1", "MESA_SHADER_CACHE_DIR": cache.name}
    if sanitized():
        # What the driver's globals point to would look like leaks if it were unloaded before the end.
        names["LD_PRELOAD"] = " ".join(glob.glob(f"/usr/lib/{platform.machine()}-*/dri/swrast_dri.so"))
        names["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return names


def colour_name(pixel):
    """The sky is a pale blue, and no surface in these tests is."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(part / 255 for part in pixel))
    name = ("red", "yellow", "green", "cyan", "blue", "magenta")[round(6 * hue) % 6]
    if value < .1:
        return "black"
    if name in ("cyan", "blue") and .05 < saturation < .6 and value > .6:
        return "sky"
    return name if saturation > .3 else "grey"


class Picture:
    """Rows of (red, green, blue) from 0 to 255, top row first."""

    def __init__(self, rows):
        self.rows, self.width, self.height = rows, len(rows[0]), len(rows)

    def pixels(self):
        return [pixel for row in self.rows for pixel in row]

    def at(self, x, y):
        """The pixel of (x, y, 0), for an eye at (0, 0, 10) that faces -Z and sees 90 degrees from top to bottom."""
        return self.rows[int(self.height * (.5 - y / 20))][int(self.width / 2 + self.height * x / 20)]

    def colour(self, x, y):
        return colour_name(self.at(x, y))

    def share(self, name):
        return sum(colour_name(pixel) == name for pixel in self.pixels()) / (self.width * self.height)

    def share_unlike(self, other, by=8):
        pairs = list(zip(self.pixels(), other.pixels()))
        return sum(any(abs(a - b) > by for a, b in zip(*pair)) for pair in pairs) / len(pairs)


def _predict(kind, left, above, corner):
    nearest = min((left, above, corner), key=lambda value: abs(left + above - corner - value))
    return (0, left, above, (left + above) // 2, nearest)[kind]


def read_png(path):
    """Only 8-bit RGB that is not interlaced, as the viewer writes."""
    data, at, chunks = path.read_bytes(), 8, {}
    while at < len(data):
        length, code = struct.unpack_from(">I4s", data, at)
        chunks[code] = chunks.get(code, b"") + data[at + 8:at + 8 + length]
        at += length + 12
    width, _, *form = struct.unpack(">2I5B", chunks[b"IHDR"])
    assert form == [8, 2, 0, 0, 0], form
    packed, rows, above = zlib.decompress(chunks[b"IDAT"]), [], bytes(3 * width + 3)
    for start in range(0, len(packed), 3 * width + 1):
        row = bytearray(3) + packed[start + 1:start + 1 + 3 * width]
        for i in range(3, len(row)):
            row[i] = row[i] + _predict(packed[start], row[i - 3], above[i], above[i - 3]) & 255
        rows.append(list(struct.iter_unpack("3B", row[3:])))
        above = row
    return Picture(rows)


def png(width, rows, depth=8, colour_type=6, **chunks):
    """`rows` holds each row's bytes. Any other keyword is a chunk to put before them."""
    parts = {"IHDR": struct.pack(">2I5B", width, len(rows), depth, colour_type, 0, 0, 0), **chunks,
             "IDAT": zlib.compress(b"".join(b"\0" + row for row in rows)), "IEND": b""}
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + code.encode() + body + struct.pack(">I", zlib.crc32(code.encode() + body))
        for code, body in parts.items())


def panel(x, y, z=0, half=2, colour=WHITE):
    """The arguments of File.mesh() for a square that faces +Z, with a picture upright on it."""
    corners = (-1, -1), (1, -1), (1, 1), (-1, 1)
    return {"positions": [n for u, v in corners for n in (x + u * half, y + v * half, z)],
            "indices": [0, 1, 2, 0, 2, 3], "normals": [0, 0, 1] * 4, "colors": [*colour] * 4,
            "uvs": [0, 1, 1, 1, 1, 0, 0, 0]}


def material(name="", colour=WHITE, opacity=1, albedo=-1, normal_map=-1, orm_map=-1, emissive=0, emissive_map=-1,
             cutout=0, flags=0, transmission=0, tint=WHITE, emissive_color=(-1, -1, -1)):
    return name, (drft.f32(*colour, 0, .5, emissive, *emissive_color, opacity)
                  + struct.pack("<if3i", albedo, 0, normal_map, orm_map, emissive_map) + drft.f32(1, 1, 1, cutout)
                  + drft.u32(flags) + drft.f32(transmission, 0, *tint))


def add_materials(file, materials):
    """One material() for each mesh."""
    file.add("MATL", drft.u32(len(materials), 100) + b"".join(entry for _, entry in materials)
             + b"".join(drft.string(name) for name, _ in materials))


def board(*parts):
    """A file of (panel(), material()) pairs."""
    file = drft.File("board", (-10, -10, -10, 10, 10, 5))
    for mesh, _ in parts:
        file.mesh(**mesh)
    add_materials(file, [finish for _, finish in parts])
    return file


# The eye that Picture.at() assumes, with the sun behind it.
FACING = ("--at", "0,0,10", "--look", "0,0,0", "--fov", 90, "--sun", "180,30")


def run_viewer(daemon, *arguments, env=(), **options):
    return run("worldcache-view", *arguments, env={**daemon.env, **gl_environment(), **dict(env)}, **options)


def screenshot(daemon, *arguments, world="town", **options):
    """A small Picture, with the viewer's standard error as its `errors`. Later arguments win over earlier ones."""
    path = daemon.folder / "picture.png"
    result = run_viewer(daemon, world, "--screenshot", path, "--size", "80x80", "--antialias", 1, "--shadows", 0,
                        *FACING, *arguments, **options)
    picture = read_png(path)
    picture.errors = result.stderr
    return picture
