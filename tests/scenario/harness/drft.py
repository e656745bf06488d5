"""Writes small .drft files and lists a file's regions, sharing no code with the daemon.

Nothing is checked, so a damaged file is as easy to write as a sound one: pass a bad number, or change File.chunks.
Boxes are (min x, y, z, max x, y, z), and lists of numbers are flat.
"""
import collections
import itertools
import mmap
import os
import struct

# The optional attributes, in the order of their bits.
OPTIONAL = ("specular", "uvs", "emissive_color", "roughness", "grain", "relief", "tangents", "joints", "weights",
            "layers", "channel", "joints2", "weights2")
TRIANGLE = [0, 0, 0, 1, 0, 0, 0, 1, 0], [0, 1, 2]  # positions and indices
NODE = 1 << 31

Chunk = collections.namedtuple("Chunk", "code payload required index", defaults=(False, 0))
Entry = collections.namedtuple("Entry", "code offset length")
Region = collections.namedtuple("Region", "id box levels offset length")  # levels: (error, ordinals), finest first


def u32(*values):
    return struct.pack(f"<{len(values)}I", *values)


def f32(*values):
    return struct.pack(f"<{len(values)}f", *values)


def padded(data):
    return data + bytes(-len(data) % 4)


def string(text):
    data = text if isinstance(text, bytes) else text.encode()
    return u32(len(data)) + padded(data)


def box_triangles(box):
    """A box's positions and indices, facing out."""
    positions = [box[axis + 3 * (corner >> axis & 1)] for corner in range(8) for axis in range(3)]
    quads = (0, 4, 6, 2), (1, 3, 7, 5), (0, 1, 5, 4), (2, 6, 7, 3), (0, 2, 3, 1), (4, 5, 7, 6)
    return positions, [index for a, b, c, d in quads for index in (a, b, c, a, c, d)]


def translation(x, y, z):
    """A 4 x 4 matrix, for props."""
    return [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1]


def placement(at, scale=(1, 1, 1)):
    """A 3 x 4 matrix, for copies."""
    return [scale[0], 0, 0, 0, scale[1], 0, 0, 0, scale[2], *at]


def _mesh(positions, indices, attributes):
    count = len(positions) // 3
    arrays = {"normals": [0, 1, 0] * count, "colors": [0.5] * 3 * count, "emissive": [0] * count, **attributes}
    bits = sum(1 << bit for bit, name in enumerate(OPTIONAL) if name in arrays)
    rest = (f32(*arrays[name]) for name in ("normals", "colors", "emissive", *OPTIONAL) if name in arrays)
    return u32(count, len(indices), bits, 0) + f32(*positions) + b"".join(rest) + u32(*indices)


def _groups(groups):
    return u32(len(groups)) + b"".join(u32(mesh, len(matrices)) + f32(*itertools.chain(*matrices))
                                       for mesh, matrices in groups)


class File:
    """Chunks in the order that they are added. Calls that add a mesh return its ordinal."""

    def __init__(self, name="test", box=(-1, -1, -1, 1, 1, 1)):
        self.chunks = [Chunk("HEAD", f32(1, *box) + string(name) + string("tests"), True)]
        self.kit = []
        self.mesh_count = 0

    def add(self, code, payload, required=False, index=0):
        self.chunks.append(Chunk(code, payload, required, index))

    def _add_mesh(self, code, payload):
        self.add(code, payload, True, self.mesh_count & 0xFFFF)
        self.mesh_count += 1
        return self.mesh_count - 1

    def mesh(self, positions, indices, **attributes):
        return self._add_mesh("MESH", _mesh(positions, indices, attributes))

    def box(self, box, **attributes):
        return self.mesh(*box_triangles(box), **attributes)

    def piece(self, positions, indices, **attributes):
        self.kit.append(self.mesh(positions, indices, **attributes))
        return self.kit[-1]

    def assembly(self, copies, color=(0.5, 0.5, 0.5)):
        """`copies` holds (piece, placement) pairs."""
        records = (u32(piece, 0) + f32(*matrix, 1, 1, 1, 1, 1, 1, 0, 0) for piece, matrix in copies)
        surface = f32(*color, 0, 0, -1, -1, -1, 0.5, 0, 0, 0)
        return self._add_mesh("MSHC", u32(0, 1) + surface + u32(len(copies)) + b"".join(records))

    def outline(self, positions, indices, index=0):
        self.add("LODM", _mesh(positions, indices, {}), index=index)

    def region(self, number, box, levels, props=(), occluders=(), collision=((), ())):
        """`levels` holds (error, ordinals), `props` (ordinal, matrices), and `collision` is (positions, indices)."""
        positions, indices = collision
        self.add("REGN", u32(number) + f32(*box) + u32(len(levels))
                 + b"".join(f32(error) + u32(len(meshes), *meshes) for error, meshes in levels)
                 + _groups(props) + u32(len(occluders)) + f32(*itertools.chain(*occluders))
                 + u32(len(positions) // 3, len(indices)) + f32(*positions) + u32(*indices))

    def instances(self, groups):
        """`groups` holds (ordinal, matrices)."""
        self.add("INST", _groups(groups))

    def hulls(self, hulls):
        starts = [0, *itertools.accumulate(len(points) // 3 for points in hulls)]
        self.add("COLL", u32(len(hulls), starts[-1], *starts) + f32(*itertools.chain(*hulls)))

    def lights(self, lights):
        """`lights` holds the (name, position) of white point lights."""
        self.add("LITE", u32(len(lights), len(lights)) + b"".join(string(name) for name, _ in lights)
                 + b"".join(u32(0, n) + f32(*at, 0, -1, 0, 1, 1, 1, 1, 0, 0, 0, 0) for n, (_, at) in enumerate(lights)))

    def materials(self, materials):
        """`materials` holds (name, colour, albedo image or -1) for each mesh, at an early version's short stride."""
        entries = (f32(*color, 0, 0.5, 0, -1, -1, -1, 1) + struct.pack("<i", albedo) for _, color, albedo in materials)
        self.add("MATL", u32(len(materials), 44) + b"".join(entries) + b"".join(string(m[0]) for m in materials))

    def markers(self, markers, version=1):
        """`markers` holds (name, position, extras as JSON text). Their axes are those of the world, twice as long."""
        self.add("WCMK", u32(version, len(markers)) + b"".join(
            struct.pack("<3d", *at) + f32(2, 0, 0, 0, 2, 0, 0, 0, 2) + string(name) + string(extras)
            for name, at, extras in markers))

    def material_names(self, code, names, runs=(), meshes=(), version=1):
        """WCRM, right after its region, or WCFM. `runs` holds (first, name), and `meshes` (ordinal, name, flags)."""
        self.add(code, u32(version, len(names), len(runs), len(meshes)) + b"".join(map(string, names))
                 + u32(*itertools.chain(*runs, *meshes)))

    def proxy(self, positions, indices):
        """WCPX, with every attribute as floats. Returns its ordinal."""
        count = len(positions) // 3
        arrays = (3, positions), (3, [0, 1, 0] * count), (3, [0.5] * 3 * count), (1, [0] * count)
        self.add("WCPX", u32(count, len(indices), 0, 0)
                 + b"".join(u32(width << 8) + f32(*numbers) for width, numbers in arrays) + u32(*indices))
        return sum(chunk.code == "WCPX" for chunk in self.chunks) - 1

    def hierarchy(self, nodes):
        """`nodes` holds (id, box, error, proxy, children). A child is a region's ordinal, or NODE and an index."""
        self.add("WCHI", u32(1, len(nodes)) + b"".join(
            u32(number) + f32(*box, error) + u32(proxy, 0xFFFFFFFF, 0, len(children), *[*children, *[0] * 8][:8])
            for number, box, error, proxy, children in nodes))

    def shape(self, positions, indices):
        self.add("WCCS", u32(1, len(positions) // 3, len(indices)) + f32(*positions) + u32(*indices))

    def placed_collision(self, placements, unplaced=((), ()), version=1):
        """WCPC. `placements` holds (shape, first triangle, placement)."""
        positions, indices = unplaced
        self.add("WCPC", u32(version, len(placements))
                 + b"".join(u32(shape, first) + f32(*matrix) for shape, first, matrix in placements)
                 + u32(len(positions) // 3, len(indices)) + f32(*positions) + u32(*indices))

    def image(self, name, width, height, data, codec=4):
        self.add("TEXS", u32(codec, width, height, len(data)) + padded(data) + string(name))

    def bytes(self, min_reader=1):
        chunks = self.chunks + ([Chunk("KITS", u32(len(self.kit), *self.kit), True)] if self.kit else [])
        offset = 32 + 16 * len(chunks)
        entries = []
        for code, payload, required, index in chunks:
            entries.append(struct.pack("<4sIIHH", code.encode(), offset, len(payload), required, index))
            offset += len(padded(payload))
        header = struct.pack("<4s4HII12x", b"DRFT", 1, 24, min_reader, 1, len(chunks), offset)
        return b"".join([header, *entries, *(padded(chunk.payload) for chunk in chunks)])

    def write(self, path):
        """Replaces `path` in one step, and returns it."""
        partial = path.with_suffix(".partial")
        partial.write_bytes(self.bytes())
        os.replace(partial, path)
        return path


def town(side=3, copies=8, height_m=10, vertices=8):
    """side x side regions of 100 m around the origin, numbered from 1 along x and then z.

    Each has a floor whose top, at y = 0, is also its collision. Its finest level adds `copies` towers in a row, each of
    a piece with `vertices` vertices, and its coarse level, with an error of 4 m, is the floor alone.
    """
    half = 50 * side
    file = File("town", (-half, -1, -half, half, height_m, half))
    positions, indices = box_triangles((0, 0, 0, 1, 1, 1))
    cube = file.piece(positions, indices)
    tower = file.piece((positions * vertices)[:3 * vertices], indices)
    for number, (z, x) in enumerate(itertools.product(range(-half, half, 100), repeat=2), 1):
        floor = (cube, placement((x, -1, z), (100, 1, 100)))
        towers = [(tower, placement((x + 10 + 80 * n / copies, 0, z + 10), (40 / copies, height_m, 10)))
                  for n in range(copies)]
        first = file.mesh_count
        file.region(number, (x, -1, z, x + 100, height_m, z + 100), [(0, [first]), (4, [first + 1])],
                    collision=box_triangles((x, -1, z, x + 100, 0, z + 100)))
        file.assembly([floor, *towers])
        file.assembly([floor])
    return file


def table(path):
    """An Entry for each chunk of a sound file."""
    with open(path, "rb") as file:
        count, = struct.unpack_from("<I", file.read(32), 12)
        return [Entry(code.decode(), offset, length)
                for code, offset, length in struct.iter_unpack("<4sII4x", file.read(16 * count))]


def regions(path):
    """Each Region of a sound file, in its order."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return [_region(data, entry) for entry in table(path) if entry.code == "REGN"]


def _region(data, entry):
    number, *box, level_count = struct.unpack_from("<I6fI", data, entry.offset)
    at = entry.offset + 32
    levels = []
    for _ in range(level_count):
        error, count = struct.unpack_from("<fI", data, at)
        levels.append((error, struct.unpack_from(f"<{count}I", data, at + 8)))
        at += 8 + 4 * count
    return Region(number, tuple(box), levels, entry.offset, entry.length)


def distance(box, point):
    """From a point to a box; 0 inside."""
    return sum(max(box[k] - point[k], point[k] - box[k + 3], 0) ** 2 for k in range(3)) ** 0.5


def within(regions, point, reach):
    """The ids of the regions whose boxes are that near."""
    return {region.id for region in regions if distance(region.box, point) <= reach}
