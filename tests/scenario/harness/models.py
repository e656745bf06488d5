"""Small models for the importer's tests, and a test case that imports them."""
import base64
import itertools
import json
import math
import struct
import zlib

from .baked import World, cross, dot, minus, unit
from harness import Scenario, drft, run


def png_of(rows):
    """From rows of (red, green, blue, alpha), top first."""
    def chunk(code, data):
        return struct.pack(">I", len(data)) + code + data + struct.pack(">I", zlib.crc32(code + data))
    pixels = b"".join(b"\0" + bytes(itertools.chain(*row)) for row in rows)
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">II5B", len(rows[0]), len(rows), 8, 6, 0, 0, 0))
            + chunk(b"IDAT", zlib.compress(pixels)) + chunk(b"IEND", b""))


def png(width, height, pixel=(200, 30, 30, 255)):
    return png_of([[pixel] * width] * height)


def png_rows(data):
    """The reverse of png_of(), for any PNG of 8-bit RGB or RGBA that is not interlaced."""
    width, height, _, kind = struct.unpack_from(">II2B", data, 16)
    step, at, packed = {2: 3, 6: 4}[kind], 8, b""
    while at < len(data):
        length, code = struct.unpack_from(">I4s", data, at)
        packed += data[at + 8:at + 8 + length] if code == b"IDAT" else b""
        at += 12 + length
    lines, above, rows = iter(zlib.decompress(packed)), [0] * step * (width + 1), []
    for _ in range(height):
        method, row = next(lines), [0] * step
        for corner, up in zip(above, above[step:]):
            left = row[-step]
            guess = (min(left, up, corner, key=lambda near: abs(left + up - corner - near)) if method == 4
                     else (0, left, up, (left + up) // 2)[method])
            row.append((next(lines) + guess) & 255)
        rows.append([(*row[n:n + step], 255)[:4] for n in range(step, len(row), step)])
        above = row
    return rows


def box(bounds=(0, 0, 0, 1, 1, 1)):
    """Positions and indices, as the other shapes here are."""
    positions, indices = drft.box_triangles(bounds)
    return list(zip(*[iter(positions)] * 3)), indices


def sheet(steps, place):
    """steps x steps squares. `place` takes two numbers from 0 to 1; with those as x and z the sheet faces up."""
    row = steps + 1
    corners = (j * row + i for j in range(steps) for i in range(steps))
    return ([place(i / steps, j / steps) for j in range(row) for i in range(row)],
            [index for n in corners for index in (n, n + row, n + 1, n + 1, n + row, n + row + 1)])


def hills(steps, width, height=4):
    return sheet(steps, lambda u, v: (width * u, height * math.sin(7 * u) * math.cos(5 * v + u), width * v))


def ring(steps):
    """A torus around the y axis, 3 m across."""
    def place(u, v):
        around, across = 2 * math.pi * (u % 1), 2 * math.pi * (v % 1)
        radius = 1.1 + 0.4 * math.cos(across)
        return radius * math.cos(around), 0.4 * math.sin(across), radius * math.sin(around)
    return sheet(steps, place)


def joined(*shapes):
    positions, indices = [], []
    for points, faces in shapes:
        indices += [index + len(positions) for index in faces]
        positions += points
    return positions, indices


def smooth_normals(shape):
    """As an exporter gives a curved shape. glTF draws one that has none flat."""
    positions, indices = shape
    sums = dict.fromkeys(positions, (0, 0, 0))
    for corners in zip(*[(positions[index] for index in indices)] * 3):
        across = cross(minus(corners[0], corners[1]), minus(corners[2], corners[1]))
        sums.update({corner: minus(sums[corner], across) for corner in corners})
    return [unit(sums[position]) for position in positions]


def distance_to_triangle(point, triangle):
    a, b, c = triangle
    edges = (a, b), (b, c), (c, a)
    normal = unit(cross(minus(b, a), minus(c, a)))
    if all(dot(cross(minus(end, start), minus(point, start)), normal) > 0 for start, end in edges):
        return abs(dot(minus(point, a), normal))

    def to_edge(start, end):
        way = minus(end, start)
        share = min(1, max(0, dot(minus(point, start), way) / (dot(way, way) or 1)))
        return math.dist(point, [s + share * w for s, w in zip(start, way)])
    return min(to_edge(*edge) for edge in edges)


def farthest(points, triangles):
    """The greatest distance from any of the points to the nearest of the triangles."""
    worst = 0
    for point in points:
        nearest = math.inf
        for triangle in sorted(triangles, key=lambda corners: math.dist(corners[0], point)):
            nearest = min(nearest, distance_to_triangle(point, triangle))
            if nearest <= worst:
                break
        worst = max(worst, nearest)
    return worst


class Gltf:
    """`json` is the document, for whatever the calls do not cover. Those that add something return its index."""

    def __init__(self):
        self.json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}
        self.buffer = b""

    def add(self, kind, **fields):
        self.json.setdefault(kind, []).append(fields)
        return len(self.json[kind]) - 1

    def view(self, data, **fields):
        self.buffer += drft.padded(data)
        return self.add("bufferViews", buffer=0, byteOffset=len(self.buffer) - len(drft.padded(data)),
                        byteLength=len(data), **fields)

    def accessor(self, rows, code="f", stride=None, **fields):
        """Of tuples or of single numbers, packed by one of struct's codes."""
        rows = [row if isinstance(row, (tuple, list)) else (row,) for row in rows]
        width = len(rows[0])
        data = b"".join(struct.pack(f"<{width}{code}", *row).ljust(stride or 0, b"\xee") for row in rows)
        return self.add("accessors", bufferView=self.view(data, **({"byteStride": stride} if stride else {})),
                        componentType=5120 + "bBhHiIf".index(code), count=len(rows),
                        type={1: "SCALAR", 16: "MAT4"}.get(width, f"VEC{width}"), **fields)

    def mesh(self, name, shape, material=None, **attributes):
        """Attributes, the shape's positions too, go by glTF's names: each as a list of tuples, or as an accessor."""
        positions, indices = shape
        accessors = {key: rows if isinstance(rows, int) else self.accessor(rows)
                     for key, rows in dict(attributes, POSITION=positions).items()}
        index = self.accessor(indices, "I")
        chosen = {} if material is None else {"material": material}
        return self.add("meshes", name=name, primitives=[dict(attributes=accessors, indices=index, **chosen)])

    def texture(self, source, sampler=None, **fields):
        """`source` is a URI, or a PNG to embed. Returns what a material refers to it by."""
        image = {"uri": source} if isinstance(source, str) else {"bufferView": self.view(source),
                                                                 "mimeType": "image/png"}
        sampled = {"sampler": self.add("samplers", **sampler)} if sampler else {}
        return {"index": self.add("textures", source=self.add("images", **image), **sampled), **fields}

    def place(self, mesh=None, **fields):
        """Adds a node to the scene."""
        self.json["scenes"][0]["nodes"].append(self.add("nodes", **fields, **({} if mesh is None else {"mesh": mesh})))

    def write(self, path):
        buffer = {"byteLength": len(self.buffer)}
        if path.suffix == ".gltf":
            buffer["uri"] = "data:application/octet-stream;base64," + base64.b64encode(self.buffer).decode()
        text = json.dumps({"buffers": [buffer], **self.json}).encode()
        if path.suffix == ".glb":
            text += b" " * (-len(text) % 4)
            chunks = drft.u32(len(text)) + b"JSON" + text + drft.u32(len(self.buffer)) + b"BIN\0" + self.buffer
            text = b"glTF" + drft.u32(2, 12 + len(chunks)) + chunks
        path.write_bytes(text)
        return path


def alone(shape, **attributes):
    """A model of one mesh in one place."""
    gltf = Gltf()
    gltf.place(gltf.mesh("shape", shape, **attributes))
    return gltf


class Importing(Scenario):
    def attempt(self, model, *options, code):
        """`model` is a path or a Gltf. What was printed on standard error is left in `warnings`."""
        self.output = self.folder / "out.drft"
        path = model.write(self.folder / "model.glb") if isinstance(model, Gltf) else model
        result = run("worldcache-bake", "import", path, "-o", self.output, "--quiet", *options, code=code)
        self.warnings = result.stderr
        return result

    def imported(self, model, *options, exact=True):
        """Exact unless it is told otherwise, so that a test can look for the very numbers that it gave."""
        self.attempt(model, *options, *["--exact"] * exact, code=0)
        return World(self.output)

    def assert_refused(self, model, cause):
        self.assertRegex(self.attempt(model, code=1).stderr, cause)
        self.assertFalse(self.output.exists())

    def assert_close(self, got, expected, tolerance=1e-4):
        self.assertEqual(len(got), len(expected))
        self.assertTrue(all(abs(a - b) <= tolerance for a, b in zip(got, expected)), f"{got} is not {expected}")

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path
