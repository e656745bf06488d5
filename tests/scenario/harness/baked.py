"""Decodes all of a sound .drft file, sharing no code with the programs, to see what worldcache-bake wrote."""
import collections
import math
import struct

from harness import drft

WIDTHS = dict(positions=3, normals=3, colors=3, emissive=1, specular=1, uvs=2, emissive_color=3, roughness=1, grain=1,
              relief=1, tangents=4, joints=4, weights=4, layers=1, channel=4, joints2=4, weights2=4)

Region = collections.namedtuple("Region", "id box levels props occluders collision")
Level = collections.namedtuple("Level", "error meshes")
Node = collections.namedtuple("Node", "id box error proxies flags regions nodes")
Placed = collections.namedtuple("Placed", "placements unplaced")
Image = collections.namedtuple("Image", "codec width height data name")
Light = collections.namedtuple("Light", "name kind position direction color intensity range inner outer")
Marker = collections.namedtuple("Marker", "position axes name extras")
Corner = collections.namedtuple("Corner", "position normal color uv")


def minus(a, b):
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a, b):
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def unit(a):
    length = math.hypot(*a) or 1
    return tuple(value / length for value in a)


def combine(columns, weights):
    return tuple(sum(column[k] * weight for column, weight in zip(columns, weights)) for k in range(3))


def facing(triangle):
    """The way that a triangle of Corners faces by its winding, at twice its area in length."""
    a, b, c = (corner.position for corner in triangle)
    return cross(minus(b, a), minus(c, a))


def bounds(points):
    axes = list(zip(*points))
    return (*map(min, axes), *map(max, axes))


def points_of(triangles):
    return [corner.position for triangle in triangles for corner in triangle]


def _groups(values, width):
    return list(zip(*[iter(values)] * width))


class _Cursor:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, kind, count):
        values = struct.unpack_from(f"<{count}{kind}", self.data, self.at)
        self.at += -(-struct.calcsize(f"<{count}{kind}") // 4) * 4
        return values

    def number(self):
        return self.take("I", 1)[0]

    def rows(self, kind, count, width):
        return _groups(self.take(kind, count * width), width)

    def text(self):
        return self.take("s", self.number())[0].decode()

    def triangles(self):
        count, index_count = self.take("I", 2)
        points = self.rows("f", count, 3)
        return _groups((points[index] for index in self.take("I", index_count)), 3)

    def column(self, count, width):
        """One attribute of an MSHQ."""
        encoding = self.number() & 255
        if encoding < 2:
            return self.rows("f", 1, width) * count if encoding else self.rows("f", count, width)
        if encoding == 2:
            low, high = self.rows("f", 2, width)
            return [tuple(a + q / 65535 * (b - a) for q, a, b in zip(row, low, high))
                    for row in self.rows("H", count, width)]
        directions = []
        for x, y in ((a / 32767, b / 32767) for a, b in self.rows("h", count, 2)):
            z = 1 - abs(x) - abs(y)
            directions.append(unit((x, y, z) if z >= 0
                                   else (math.copysign(1 - abs(y), x), math.copysign(1 - abs(x), y), z)))
        if encoding == 3:
            return directions
        return [(*direction, 1 - 2 * sign) for direction, sign in zip(directions, self.take("B", count))]


class Mesh:
    """`arrays` and `indices` for a stored mesh, or `copies` for an assembly; and its `material`."""

    def __init__(self, code, cursor):
        self.code, self.material, self.copies = code, None, []
        if code == "MSHC":
            self.bits = cursor.number()
            self.surfaces = surfaces = cursor.rows("f", cursor.number(), 12)
            for _ in range(cursor.number()):
                piece, surface = cursor.take("I", 2)
                self.copies.append((piece, surfaces[surface][:3], cursor.rows("f", 4, 3), cursor.take("f", 8)))
            return
        count, index_count, bits, flags = cursor.take("I", 4)
        names = (name for n, name in enumerate(WIDTHS) if n < 4 or bits >> n - 4 & 1)
        self.arrays = {name: cursor.column(count, WIDTHS[name]) if code == "MSHQ"
                       else cursor.rows("f", count, WIDTHS[name]) for name in names}
        self.indices = cursor.take("H" if flags & 1 else "I", index_count)

    def triangles(self, columns=None, color=None):
        """As Corners, under a matrix of four columns. A mirror turns the winding, as for a copy."""
        positions, normals = self.arrays["positions"], self.arrays["normals"]
        turn = 1
        if columns:
            x, y, z = columns[:3]
            turn = 1 if dot(x, cross(y, z)) > 0 else -1
            positions = [combine(columns, (*position, 1)) for position in positions]
            normals = [unit(combine((cross(y, z), cross(z, x), cross(x, y)), [turn * n for n in normal]))
                       for normal in normals]
        corners = list(map(Corner, positions, normals, [color] * len(positions) if color else self.arrays["colors"],
                           self.arrays.get("uvs", [None] * len(positions))))
        return [(corners[a], *(corners[b], corners[c])[::turn]) for a, b, c in _groups(self.indices, 3)]


class World:
    def __init__(self, path):
        data = path.read_bytes()
        self.version = struct.unpack_from("<3H", data, 4)
        self.codes = set()
        self.meshes, self.regions, self.images, self.lights, self.hulls = [], [], [], [], []
        self.markers, self.hull_materials, self.mesh_flags = [], [], {}
        self.nodes, self.proxies, self.shapes, self.placed = [], [], [], []
        self.solid = collections.defaultdict(list)  # the regions' collision triangles, by the name of their material
        materials, runs = [], {}
        for code, offset, length in drft.table(path):
            self.codes.add(code)
            cursor = _Cursor(data[offset:offset + length])
            if code in ("MESH", "MSHQ", "MSHC"):
                self.meshes.append(Mesh(code, cursor))
            elif code == "HEAD":
                self.unit_scale, *self.box = cursor.take("f", 7)
            elif code == "REGN":
                self.regions.append(self._region(cursor))
            elif code == "MATL":
                materials = self._materials(cursor)
            elif code == "TEXS":
                self.images.append(Image(*cursor.take("I", 3), *cursor.take("s", cursor.number()), cursor.text()))
            elif code == "LITE":
                self.lights = self._lights(cursor)
            elif code == "COLL":
                starts = cursor.take("I", cursor.take("I", 2)[0] + 1)
                self.hulls = [cursor.rows("f", end - start, 3) for start, end in zip(starts, starts[1:])]
            elif code == "WCMK":
                self.markers = [Marker(cursor.take("d", 3), cursor.rows("f", 3, 3), cursor.text(), cursor.text())
                                for _ in range(cursor.take("I", 2)[1])]
            elif code == "WCHI":
                self.nodes = [self._node(cursor) for _ in range(cursor.take("I", 2)[1])]
            elif code == "WCPX":
                self.proxies.append(Mesh("MSHQ", cursor))
            elif code == "WCCS":
                cursor.number()
                self.shapes.append(cursor.triangles())
            elif code == "WCPC":
                self.placed.append(self._placed(cursor) if length else None)
            elif code == "WCRM":
                runs[self.regions[-1].id] = self._material_names(cursor)
            elif code == "WCFM":
                self.hull_materials = list(self._material_names(cursor).values())
        for region in self.regions:
            name = ""
            for number, triangle in enumerate(region.collision):
                name = runs.get(region.id, {}).get(number, name)
                self.solid[name].append(triangle)
        for mesh, material in zip(self.meshes, materials):
            mesh.material = material

    @staticmethod
    def _region(cursor):
        number, box = cursor.number(), cursor.take("f", 6)
        levels = [Level(*cursor.take("f", 1), cursor.take("I", cursor.number())) for _ in range(cursor.number())]
        props = [(cursor.number(), cursor.rows("f", cursor.number(), 16)) for _ in range(cursor.number())]
        occluders = cursor.rows("f", cursor.number(), 6)
        return Region(number, box, levels, props, occluders, cursor.triangles())

    @staticmethod
    def _node(cursor):
        number, box, (error,), proxies = cursor.number(), cursor.take("f", 6), cursor.take("f", 1), cursor.take("i", 2)
        flags, count, *children = cursor.take("I", 10)
        return Node(number, box, error, proxies, flags, [n for n in children[:count] if n < 1 << 31],
                    [n - (1 << 31) for n in children[:count] if n >= 1 << 31])

    @staticmethod
    def _placed(cursor):
        """Each placement is its shape, its first triangle and its four columns."""
        placements = [(*cursor.take("I", 2), cursor.rows("f", 4, 3)) for _ in range(cursor.take("I", 2)[1])]
        return Placed(placements, cursor.triangles())

    @staticmethod
    def _materials(cursor):
        count, stride = cursor.take("I", 2)
        entries = [struct.unpack("<10fif3i4fI5f", *cursor.take("s", stride)) for _ in range(count)]
        return [dict(name=cursor.text(), color=e[:3], roughness=e[4], emissive=e[5], emissive_color=e[6:9],
                     opacity=e[9], albedo=e[10], normal_map=e[12], orm_map=e[13], emissive_map=e[14],
                     metallic_scale=e[16], occlusion_strength=e[17], cutout=e[18], blend=bool(e[19] & 1),
                     double_sided=bool(e[19] & 2), specular=e[3], reflectivity=e[11], roughness_scale=e[15],
                     transmission=e[20], frost=e[21], tint=e[22:25]) for e in entries]

    def _material_names(self, cursor):
        _, name_count, run_count, mesh_count = cursor.take("I", 4)
        names = [cursor.text() for _ in range(name_count)]
        runs = {first: names[name] for first, name in cursor.rows("I", run_count, 2)}
        self.mesh_flags.update({mesh: flags for mesh, _, flags in cursor.rows("I", mesh_count, 3)})
        return runs

    @staticmethod
    def _lights(cursor):
        count, name_count = cursor.take("I", 2)
        names = [cursor.text() for _ in range(name_count)]
        records = ((cursor.take("I", 2), cursor.rows("f", 3, 3), cursor.take("f", 5)) for _ in range(count))
        return [Light(names[name], kind, *vectors, *rest[:4]) for (kind, name), vectors, rest in records]

    def triangles(self, region, level=0):
        """All that a level draws, as Corners, with the props if it is the finest."""
        found = []
        for mesh in (self.meshes[ordinal] for ordinal in region.levels[level].meshes):
            if mesh.code != "MSHC":
                found += mesh.triangles()
            for piece, color, columns, _ in mesh.copies:
                found += self.meshes[piece].triangles(columns, color)
        for ordinal, matrices in region.props if level == 0 else ():
            for matrix in matrices:
                found += self.meshes[ordinal].triangles([column[:3] for column in _groups(matrix, 4)])
        return found

    def finest(self):
        return [triangle for region in self.regions for triangle in self.triangles(region)]
