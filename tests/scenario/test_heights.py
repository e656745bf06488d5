"""Height maps as they are saved: what the daemon reads itself, and what `worldcache-bake heights` converts for it."""
import json
import math
import random
import re
import shlex
import struct
import zlib

from harness import Scenario, main, run
from harness.pages import commands, examples

COLUMNS, ROWS = 20, 18
SHORT, LONG, ASCII, DOUBLE = 3, 4, 2, 12


def grid(height, columns=COLUMNS, rows=ROWS):
    return [[height(i, j) for i in range(columns)] for j in range(rows)]


def slope(i, j):
    """Metres. A plane, so that it also says what a void should get."""
    return 37 * i + 11 * j - 120


def hills(i, j):
    return round(900 + 800 * math.sin(i / 5) * math.cos(j / 7))


def raw(rows, code):
    return b"".join(struct.pack(f"{code[0]}{len(row)}{code[1]}", *row) for row in rows)


def with_voids(rows, void):
    return [[void if 3 <= i <= 6 and 2 <= j <= 4 else value for i, value in enumerate(row)]
            for j, row in enumerate(rows)]


def png(rows, channels=1, depth=16, interlaced=False, **chunks):
    """A pixel is a number, or a tuple for several channels."""
    def chunk(code, data):
        return struct.pack(">I", len(data)) + code + data + struct.pack(">I", zlib.crc32(code + data))
    passes = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2),
              (0, 1, 1, 2)) if interlaced else ((0, 0, 1, 1),)
    lines = [row[x::across] for x, y, across, down in passes for row in rows[y::down]]
    data = b"".join(b"\0" + raw(line if channels > 1 else [line], ">H" if depth == 16 else ">B") for line in lines)
    head = struct.pack(">IIBBBBB", len(rows[0]), len(rows), depth, (0, 4, 2, 6)[channels - 1], 0, 0, interlaced)
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", head) + b"".join(chunk(k.encode(), v) for k, v in chunks.items()) +
            chunk(b"IDAT", zlib.compress(data)) + chunk(b"IEND", b""))


def tiff(rows, code, tile=None, deflate=False, predict=False, tags=()):
    """`code` is a byte order and a type, as for struct. A tag is (number, type, values). Strips have 7 rows."""
    order, width, height = code[0], len(rows[0]), len(rows)
    if tile:
        blocks = [grid(lambda i, j: rows[y + j][x + i] if x + i < width and y + j < height else 0, tile, tile)
                  for y in range(0, height, tile) for x in range(0, width, tile)]
    else:
        blocks = [rows[y:y + 7] for y in range(0, height, 7)]
    if predict:
        blocks = [[[value - before for value, before in zip(row, [0, *row])] for row in block] for block in blocks]
    blocks = [zlib.compress(raw(block, code)) if deflate else raw(block, code) for block in blocks]
    sizes = list(map(len, blocks))
    offsets = [8 + sum(sizes[:n]) for n in range(len(blocks))]
    layout = ([(322, SHORT, [tile]), (323, SHORT, [tile]), (324, LONG, offsets), (325, LONG, sizes)] if tile else
              [(273, LONG, offsets), (278, SHORT, [7]), (279, LONG, sizes)])
    known = [(256, LONG, [width]), (257, LONG, [height]), (258, SHORT, [8 * struct.calcsize(code)]),
             (259, SHORT, [8 if deflate else 1]), (262, SHORT, [1]), (277, SHORT, [1]),
             (339, SHORT, [3 if code[1] in "efd" else 2 if code[1].islower() else 1]),
             *([(317, SHORT, [2])] if predict else ()), *layout]
    body, entries = b"".join(blocks), []
    for number, (kind, values) in sorted({tag[0]: tag[1:] for tag in (*known, *tags)}.items()):
        values = values.encode() + b"\0" if kind == ASCII else values
        data = raw([values], order + {ASCII: "B", SHORT: "H", LONG: "I", DOUBLE: "d"}[kind])
        body += bytes(len(body) % 2)
        place = data.ljust(4, b"\0") if len(data) <= 4 else struct.pack(order + "I", 8 + len(body))
        body += data + bytes(len(data) % 2) if len(data) > 4 else b""
        entries.append(struct.pack(order + "HHI", number, kind, len(values)) + place)
    return ((b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8 + len(body)) + body +
            struct.pack(order + "H", len(entries)) + b"".join(entries) + bytes(4))


def place(scale, north=0.0, **keys):
    """GeoTIFF's tags. A key is given as _NUMBER."""
    directory = [number for key, value in keys.items() for number in (int(key[1:]), 0, 1, value)]
    return [(33550, DOUBLE, [*scale, 0]), (33922, DOUBLE, [0, 0, 0, 0, north, 0]),
            (34735, SHORT, [1, 1, 0, len(keys), *directory])]


def no_data(text):
    return [(42113, ASCII, text)]


class HeightMaps(Scenario):
    def write(self, name, content):
        (self.folder / name).write_bytes(content)
        return name

    def convert(self, name, content, *options, code=0):
        return run("worldcache-bake", "heights", self.write(name, content), "-o", f"{name}.heights", "--json", *options,
                   cwd=self.folder, code=code)

    def open(self, **heightmaps):
        return self.daemon({name: {"terrain": {"heightmap": keys}} for name, keys in heightmaps.items()})

    def assert_ground(self, daemon, world, rows, spacing=(4, 4), tolerance=0.002, step=1):
        indices = [(i, j) for j in range(0, len(rows), step) for i in range(0, len(rows[0]), step)]
        places = "".join(f"{(i - (len(rows[0]) - 1) / 2) * spacing[0]} {(j - (len(rows) - 1) / 2) * spacing[1]}\n"
                         for i, j in indices)
        found = daemon.ask_list("height", world, stdin=places)
        self.assertEqual(len(found), len(indices))
        for (i, j), line in zip(indices, found):
            self.assertAlmostEqual(line["height"], rows[j][i], delta=tolerance, msg=f"{world} at {i}, {j}")


class InTheDaemon(HeightMaps):
    def test_an_srtm_tile_is_signed_metres_with_its_voids_filled(self):
        rows = grid(slope, 12, 12)
        self.write("N46E007.HGT", raw(with_voids(rows, -32768), ">h"))
        daemon = self.open(local={"url": "N46E007.HGT", "spacing": 4},
                           remote={"url": self.nginx().url("N46E007.HGT") + "?v=2", "spacing": 4, "high": 50})
        for world in "local", "remote":
            self.assert_ground(daemon, world, rows)

    def test_a_whole_srtm_tile_has_its_true_spacing(self):
        ramp = struct.pack(">1201h", *range(1201))
        self.write("S61W045.hgt", ramp * 1201)
        found = self.open(tile={"url": "S61W045.hgt"}).ask_list("height", "tile", stdin="0 0\n4563 50000\n")
        # Three seconds of longitude are 45.63 m at 60.5 degrees south.
        self.assertAlmostEqual(found[0]["height"], 600, delta=0.01)
        self.assertAlmostEqual(found[1]["height"], 700, delta=0.05)

    def test_raw_samples_give_the_same_ground_whatever_their_look_or_name(self):
        chance = random.Random(1)
        maps = {"hills": grid(lambda i, j: 30 * hills(i, j), 24, 24),
                "noise": grid(lambda i, j: chance.randrange(65536), 24, 24),
                "from_bytes": grid(lambda i, j: 256 * (250 if i > 11 else 3 + j), 24, 24),
                "walled": grid(lambda i, j: 65535 if i in (0, 23) else hills(i, j), 24, 24),
                "mesa": grid(lambda i, j: hills(i, j) + (60000 if 8 < i < 16 else 0), 24, 24)}
        worlds = {name: {"url": self.write(f"{name}.raw", raw(rows, "<H")), "spacing": 4, "low": -50, "high": 605.35}
                  for name, rows in maps.items()}
        worlds["misnamed"] = dict(worlds["hills"], url=self.write("hills.hgt", raw(maps["hills"], "<H")))
        daemon = self.open(**worlds)
        for name, rows in dict(maps, misnamed=maps["hills"]).items():
            self.assert_ground(daemon, name, [[value / 100 - 50 for value in row] for row in rows], step=2)

    def test_what_it_cannot_take_gets_an_error_whose_command_mends_it(self):
        metres = grid(lambda i, j: hills(i, j) - 400, 24, 24)
        shades = grid(lambda i, j: 30 * hills(i, j), 24, 24)
        scaled = [[value / 65.535 for value in row] for row in shades]
        cases = {"picture": (png(shades), scaled), "survey": (tiff(metres, "<h"), metres),
                 "mac": (raw(shades, ">H"), scaled), "bil": (raw(metres, "<h"), metres),
                 "srtm": (raw(metres, ">h"), metres)}
        # A header that happens to make the length a square must not pass for samples.
        padded = {name: data.ljust(2 * 40 * 40, b"\0") if name in ("picture", "survey") else data
                  for name, (data, _) in cases.items()}
        daemon = self.open(**{name: {"url": self.write(name, data)} for name, data in padded.items()})
        errors = {name: daemon.world(name, "failed")["error"] for name in cases}
        daemon.stop()
        for name, error in errors.items():
            command = re.search("run `(.*)`", error)[1].replace("FILE", name).replace("map.heights", f"{name}.heights")
            run(*shlex.split(command), cwd=self.folder)
        daemon = self.open(**{name: {"url": f"{name}.heights", "spacing": 4} for name in cases})
        for name, (_, rows) in cases.items():
            self.assert_ground(daemon, name, rows, step=3)

    def test_damaged_and_foreign_files_are_refused_with_the_cause(self):
        self.convert("map.tif", tiff(grid(slope), "<f", tags=no_data("0.5")))
        whole = (self.folder / "map.tif.heights").read_bytes()
        cases = {"short": (whole[:-2], "samples take"), "later": (whole[:8] + b"\2" + whole[9:], "version 2"),
                 "zipped": (b"PK\3\4" + bytes(14), "ZIP; unpack it"), "floats": (raw(grid(slope), "<f"), "--raw TYPE"),
                 "sea.hgt": (b"\x80\0" * 9, "all its samples are voids")}
        daemon = self.open(sized={"url": "map.tif.heights", "samples": 9},
                           **{name[:3]: {"url": self.write(name, data)} for name, (data, _) in cases.items()})
        for name, (_, cause) in cases.items():
            self.assertIn(cause, daemon.world(name[:3], "failed")["error"])
        self.assertIn("it has 20 x 18 samples", daemon.world("sized", "failed")["error"])


class Converted(HeightMaps):
    def assert_all(self, cases, **keys):
        """A case is a file, the heights that it stands for, and options."""
        for name, (content, _, *options) in cases.items():
            self.convert(name, content, *options)
        daemon = self.open(**{name: {"url": f"{name}.heights", "spacing": 4, **keys} for name in cases})
        for name, (_, rows, *_) in cases.items():
            self.assert_ground(daemon, name, rows)

    def test_heights_in_metres_stay_metres_however_they_are_stored(self):
        whole, fine = grid(slope), grid(lambda i, j: slope(i, j) / 8 + 4000.01)
        above = grid(lambda i, j: slope(i, j) + 200)
        scaled = '<GDALMetadata><Item name="OFFSET" sample="0" role="offset">-32</Item>' \
                 '<Item name="SCALE" sample="0" role="scale">0.1</Item></GDALMetadata>'
        self.assert_all({
            "strips": (tiff(whole, "<h"), whole),
            "tiles": (tiff(with_voids(whole, -500), ">h", 16, True, True, no_data("-500")), whole),
            "undeclared": (tiff(with_voids(whole, -32768), "<h"), whole),
            "wide": (tiff(whole, "<i", deflate=True), whole),
            "unsigned": (tiff(with_voids(above, 0), "<H", tags=place((4, 4), _1024=1) + no_data("0")), above),
            "floats": (tiff(with_voids(fine, -3.4028234e38), "<f", 16, True, tags=no_data("-3.40282e+38")), fine),
            "nan": (tiff(with_voids(fine, math.nan), ">d", tags=no_data("nan")), fine),
            "halves": (tiff(whole, "<e"), whole),
            "feet": (tiff(whole, "<h", tags=place((4, 4), _4099=9002)), grid(lambda i, j: 0.3048 * slope(i, j))),
            "scaled": (tiff(above, "<H", tags=[(42112, ASCII, scaled)]), grid(lambda i, j: slope(i, j) / 10 - 12)),
            "upward": (tiff(whole[::-1], "<h", tags=[(274, SHORT, [4])]), whole),
            "told": (png(with_voids(above, 7)), above, "--unit", "metres", "--no-data", 7),
            "raw": (raw(fine, "<f"), fine, "--raw", "f32le", "--samples", f"{COLUMNS},{ROWS}"),
        }, low=5, high=6)

    def test_shades_of_grey_span_low_to_high(self):
        shades, rows = grid(lambda i, j: 1000 + 3001 * i + 7 * j), grid(lambda i, j: 30.01 * i + 0.07 * j - 90)
        clear = with_voids([[(value, 65535) for value in row] for row in shades], (0, 0))
        self.assert_all({
            "gamma": (png(shades, gAMA=struct.pack(">I", 45455)), rows),
            "interlaced": (png(shades, interlaced=True), rows),
            "rgb": (png([[(value,) * 3 for value in row] for row in shades], 3), rows),
            "alpha": (png(clear, 2), rows),
            "plain": (tiff(shades, ">H"), rows),
            "inverted": (tiff([[65535 - value for value in row] for row in shades], "<H", tags=[(262, SHORT, [0])]),
                         rows),
            "shares": (tiff([[value / 65535 for value in row] for row in shades], "<f"), rows),
            "bytes": (png(grid(lambda i, j: 10 * i), depth=8), grid(lambda i, j: 25.7 * i - 100)),
        }, low=-100, high=555.35)

    def test_a_surveys_spacing_is_used_unless_the_config_gives_one(self):
        rows = grid(slope)
        cases = {"utm": (place((30, 10), _1024=1), (30, 10)),
                 "feet": (place((10, 10), _1024=1, _3076=9002), (3.048,) * 2),
                 "degrees": (place((0.001, 0.001), 60.009, _1024=2), (55.5975, 111.195)),
                 "mercator": (place((20, 20), 8399918, _1024=1, _3072=3857), (10, 10))}
        for name, (tags, spacing) in cases.items():
            summary = json.loads(self.convert(name, tiff(with_voids(rows, -9999), "<h", tags=tags)).stdout)
            for found, expected in zip(summary.pop("spacing"), spacing):
                self.assertAlmostEqual(found, expected, delta=0.001, msg=name)
            self.assertEqual(summary, {"file": f"{name}.heights", "samples": [COLUMNS, ROWS], "unit": "metres",
                                       "lowest": -120, "highest": 770, "voids": 12})
        daemon = self.open(own={"url": "utm.heights"}, given={"url": "utm.heights", "spacing": 2})
        self.assert_ground(daemon, "own", rows, (30, 10))
        self.assert_ground(daemon, "given", rows, (2, 2))

    @examples("baking.md", "heights alps.tif", "url: alps.heights")
    def test_the_guide_leads_from_a_survey_to_its_ground(self, script, config):
        self.write("alps.tif", tiff(grid(hills), "<f", 16, True, tags=place((30, 30), _1024=1)))
        printed = run(*commands(script)[0].split(), cwd=self.folder).stdout
        self.assertRegex(printed, r"20 x 18 samples\s+heights +\d+ to \d+ m\s+spacing +30 m")
        self.assert_ground(self.daemon(text=config), "alps", grid(hills), (30, 30))

    def test_what_is_no_height_map_is_refused_with_the_cause(self):
        rows = grid(hills)
        for content, cause in ((png(grid(lambda i, j: (i, j, 0)), 3), "it is in colour"),
                               (png(rows)[:-40], "cut short"),
                               (tiff(rows, "<h")[:300], "cannot read it as a TIFF"),
                               (tiff(rows, "<h", tags=[(259, SHORT, [8])]), "cannot read it as a TIFF"),
                               (tiff(rows, "<h", 16, tags=[(256, LONG, [40000])]), "40000 x 18 samples|as a TIFF"),
                               (tiff(with_voids(rows, -20000), "<h"), "give --no-data -20000"),
                               (tiff(grid(lambda i, j: -9999), "<h"), "all its samples are voids"),
                               (raw(rows, "<H"), "give --raw"), (b"ncols 4\n", "ASCII grid")):
            with self.subTest(cause):
                self.assertRegex(self.convert("map", content, code=1).stderr, f"map: .*({cause})")
                self.assertFalse((self.folder / "map.heights").exists())


if __name__ == "__main__":
    main()
