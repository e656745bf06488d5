"""The collision that a .drft file holds, read with no code of the daemon's; and a client to compare it with."""
import json
import math
import struct
import types

from . import drft


class Collider:
    """See tools/collider.c. Each of its words is a method, whose arguments are numbers or tuples of them."""

    def __init__(self, process):
        self._process = process

    def __getattr__(self, word):
        def ask(*arguments):
            numbers = (n for argument in arguments for n in (argument if isinstance(argument, tuple) else [argument]))
            self._process.tell(" ".join([word, *map(repr, numbers)]))
            return json.loads(self._process.line(), object_hook=lambda fields: types.SimpleNamespace(**fields))
        return ask


def _collision_offset(data, region):
    at = region.offset + 32 + sum(8 + 4 * len(meshes) for _, meshes in region.levels)
    group_count, = struct.unpack_from("<I", data, at)
    at += 4
    for _ in range(group_count):
        at += 8 + 64 * struct.unpack_from("<I", data, at + 4)[0]
    return at + 4 + 24 * struct.unpack_from("<I", data, at)[0]


def triangles(path):
    """The three corners of each collision triangle, by the id of its region."""
    data = path.read_bytes()
    found = {}
    for region in drft.regions(path):
        at = _collision_offset(data, region)
        point_count, index_count = struct.unpack_from("<2I", data, at)
        points = list(struct.iter_unpack("<3f", data[at + 8:at + 8 + 12 * point_count]))
        indices = struct.unpack_from(f"<{index_count}I", data, at + 8 + 12 * point_count)
        found[region.id] = [[points[index] for index in indices[n:n + 3]] for n in range(0, index_count, 3)]
    return found


def strip(path, copy):
    """Writes a copy whose regions have no collision of their own, and returns its path."""
    data = bytearray(path.read_bytes())
    rows = {entry.offset: row for row, entry in enumerate(drft.table(path)) if entry.code == "REGN"}
    for region in drft.regions(path):
        at = _collision_offset(data, region)
        struct.pack_into("<2I", data, at, 0, 0)
        struct.pack_into("<I", data, 32 + 16 * rows[region.offset] + 8, at + 8 - region.offset)
    copy.write_bytes(data.replace(b"WCHS", b"GONE", 1))  # the hashes no longer hold
    return copy


def _cross(a, b):
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def _dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def nearest(faces, start, direction):
    """The distance to the first of `faces` that a ray passes through, or infinity."""
    least = math.inf
    for face in faces:
        a, b, c = ((x - start[0], y - start[1], z - start[2]) for x, y, z in face)
        across = _cross(b, c)
        sides = _dot(direction, across), _dot(direction, _cross(c, a)), _dot(direction, _cross(a, b))
        if (min(sides) >= 0 or max(sides) <= 0) and sum(sides) != 0 and (distance := _dot(a, across) / sum(sides)) >= 0:
            least = min(least, distance)
    return least
