"""libworldcache's structs as NumPy types, and its functions. A struct that may grow lists only the fields in use."""
from __future__ import annotations

import ctypes
import functools
import math
import operator
import os
import re
from typing import Any

import numpy as np
import numpy.typing as npt

from .errors import error_of

Array = npt.NDArray[Any]
STRUCTS: dict[str, np.dtype[Any]] = {}


def struct(name: str, declaration: str) -> np.dtype[Any]:
    """Takes fields much as C writes them, with NumPy's codes or earlier structs as their types. P is a pointer."""
    fields = []
    for kind, names in re.findall(r"(\w+) (.*?);", declaration):
        for field, sizes in re.findall(r"(\w+)((?:\[\d+\])*)", names):
            fields.append((field, STRUCTS.get(kind, kind), tuple(map(int, re.findall(r"\d+", sizes)))))
    STRUCTS[name] = np.dtype(fields, align=True)
    return STRUCTS[name]


LIST = struct("list", "P items; u4 count, stride;")
CLIENT_OPTIONS = struct("client_options", "u4 size; i4 timeout_ms; P socket_path, daemon_path, config_path;")
WORLD = struct("world", "S128 name; S512 error; u4 state, source_count; u8 revision; f8 box[6];")
MARKER = struct("marker", "P name, extras; f8 position[3]; f4 axes[3][3];")

VIEW_OPTIONS = struct("view_options", """
    u4 size, wants, flags, detail, delivery, attributes;
    f4 height_px, fov_y_rad, tolerance_px, finest_m, collision_m, lookahead_s; u8 max_bytes;
    u4 geometry_format, image_format;""")
FOCUS = struct("focus", "f8 position[3], velocity[3], reach_m;")
DELAY = struct("delay", "u4 cause; f4 time_s; u8 link_bytes, disk_bytes, memory_bytes;")
PROGRESS = struct("progress", """
    u4 state, holes, missing_collision, pending, wanted; f4 whole_reach_m;
    u8 view_bytes, used_bytes, budget_bytes, fetched_bytes, revision; delay until_playable, until_settled;""")

FRAME = struct("frame", """
    u4 flags, state, holes, missing_collision; f4 whole_reach_m; u4 moves_behind; u8 revision;
    list draws, cells, images, occluders, lights, shapes, chunks, came, went;""")
CHANGE = struct("change", "u8 id; u4 kind, level;")
CELL = struct("cell", "u8 id, number; f8 box[6]; u4 kind, source, level, level_count, finest; f4 distance_m;")
DRAW = struct("draw", """
    u8 id, mesh_id, instances_id, material_id; f8 origin[3]; f4 bounds[6];
    u4 first_index, index_count, vertex_count, instance_count, flags, source, cell;""")
ARRAY = struct("array", "P data; u2 format, width; u4 stride;")
MESH = struct("mesh", "u4 vertex_count, index_count; array indices, attributes[32];")
INSTANCES = struct("instances", "u4 format, attributes; list items;")
SCATTERED = struct("scattered", "u8 id; f4 matrix[4][3], tint;")
MATERIAL = struct("material", """
    u8 albedo_map, emissive_map, normal_map, orm_map; u4 flags;
    f4 color[3], specular, roughness, emissive, emissive_color[3], opacity;""")
PBR = struct("pbr", """
    u8 base_color_map, emissive_map, normal_map, orm_map;
    f4 base_color[4], emissive[3], metallic, roughness, occlusion_strength; u4 alpha_mode; f4 alpha_cutoff;
    u4 double_sided;""")
IMAGE = struct("image", """
    u8 id, bytes, byte_count, name; u4 codec, width, height, source, index, level;
    u8 mips; u4 mip_count, format, flags;""")
MIP = struct("mip", "u8 bytes, byte_count; u4 width, height, row_bytes, row_count;")

SHAPE = struct("shape", "u8 id, owner_id; f8 origin[3]; f4 bounds[6]; u4 type, kind;")
CYLINDER = struct("cylinder", "u8 owner_id; f4 base[3], radius_m, height_m;")
SHAPE_DATA = struct("shape_data", """
    P points, indices; u4 point_count, index_count; list cylinders; P heights; u4 columns, rows; f4 spacing_m;""")
RAY = struct("ray", "f8 from[3], direction[3], max_m;")
HIT = struct("hit", """
    f8 distance_m, point[3]; f4 normal[3], depth_m; u8 shape_id, owner_id; u4 kind, triangle; u8 reserved[2];""")
CAPSULE = struct("capsule", "f8 a[3], b[3], radius_m;")
WALKER_OPTIONS = struct("walker_options", "u4 size, kinds; f4 radius_m, height_m, step_m, max_slope_rad;")
WALK_RESULT = struct("walk_result", "f8 feet[3]; u4 flags, reserved; hit ground;")

OBJECT_OPTIONS = struct("object_options", """
    u4 size, flags; P kind; f8 position[3]; f4 yaw_rad; u4 data_bytes; P data; u8 owner; f4 rotation[4], scale[3];""")
OBJECT = struct("object", """
    u8 id; f8 position[3], distance_m; u8 owner; f4 yaw_rad; u4 flags, data_bytes, reserved; S64 kind; u1 data[256];
    f4 rotation[4], scale[3];""")
SQUARE_CHANGE = struct("square_change", "u4 size, fields; f8 at[2]; f4 vegetation; u4 water, features;")
STROKE = struct("stroke", "u4 size, type; f8 from[2], to[2]; f4 radius_m, amount;")
TILE = struct("tile", "u2 shape; u1 orientation, material;")
RECEIPT = struct("receipt", "u8 revision, first_id; u4 added, flags;")
SAVE = struct("save", "u8 fingerprint, edits_hash, revision, day, object_count; f8 bounds[6];")

_TYPES: dict[str, Any] = {
    "i": ctypes.c_int32, "u": ctypes.c_uint32, "q": ctypes.c_uint64, "z": ctypes.c_size_t, "d": ctypes.c_double,
    "p": ctypes.c_void_p, "e": ctypes.c_void_p, "s": ctypes.c_char_p, "v": None}

# Each function's result and arguments, by the letters above. "e" is a wc_error, which call() supplies.
FUNCTIONS = dict(entry.split("=") for entry in """
    client_defaults=v:pz connect=i:ppe disconnect=v:p pump=i:p
    catalog_get=i:ppie catalog_free=v:p markers_get=i:pppie markers_free=v:p
    view_defaults=v:pz view_gpu_defaults=v:pz view_open=i:ppppe view_close=v:p view_set_foci=i:ppu view_take=i:pp
    view_progress=u:ppz view_wait=i:puie view_wait_revision=i:pqie
    frame_release=v:p frame_at=p:pq frame_mesh=v:pppz frame_instances=v:pppz frame_material=p:pp
    frame_material_name=s:pp frame_pbr=p:pp frame_shape=v:pppz hit_material=s:pp
    raycast_batch=u:ppuupp raycast_any_batch=u:ppuupp sweep=i:pppdup walker_defaults=v:pz walk=i:ppppp
    land_heights=i:pppupie land_water_depths=i:pppupie
    batch_new=i:pppe batch_free=v:p batch_set_key=i:pp object_defaults=v:pz batch_add_object=i:pp
    batch_pose_object=i:pqppp batch_set_data=i:pqpu batch_remove=i:pq batch_claim=i:pqq
    square_change_defaults=v:pz batch_change_square=i:pp stroke_defaults=v:pz batch_stroke=i:pp
    batch_advance_days=i:pu batch_put_tiles=i:ppp batch_fill_tiles=i:ppp batch_commit=i:ppzie
    objects_list=i:ppqpzupie objects_near=i:pppdpzupie tiles_read=i:ppppie save_get=i:pppzie
    """.split())


@functools.lru_cache(maxsize=None)
def _function(name: str) -> Any:
    function = getattr(ctypes.CDLL(os.environ.get("WORLDCACHE_LIBRARY", "libworldcache.so.0")), f"wc_{name}")
    function.restype = _TYPES[FUNCTIONS[name][0]]
    function.argtypes = [_TYPES[letter] for letter in FUNCTIONS[name][2:]]
    return function


def _argument(letter: str, value: Any) -> Any:
    if letter in "iuqz" and _TYPES[letter](operator.index(value)).value != value:
        raise OverflowError(f"{value} is out of range")  # ctypes would wrap it round
    if isinstance(value, str):
        return text(value)
    return value.ctypes.data if isinstance(value, np.ndarray) else value


def call(name: str, *arguments: Any) -> Any:
    """Calls wc_NAME. Arrays go by address and strings as UTF-8. A function that takes a wc_error raises it."""
    letters = FUNCTIONS[name][2:]
    values = [_argument(*pair) for pair in zip(letters, arguments)]
    if not letters.endswith("e"):
        return _function(name)(*values)
    error = ctypes.create_string_buffer(512)
    if result := _function(name)(*values, error):
        raise error_of(result, error.value.decode(errors="replace"))


def text(value: str) -> bytes:
    if "\0" in value:
        raise ValueError(f"{value!r} has a NUL in it")
    return value.encode(errors="surrogateescape")


def milliseconds(timeout_s: float) -> int:
    return -1 if timeout_s > 2e6 else math.ceil(1000 * max(timeout_s, 0))


def pointer() -> Array:
    """Room for a handle that a function gives."""
    return np.zeros((), "P")


def vector(values: npt.ArrayLike, length: int, kind: str = "f8") -> Array:
    array = np.ascontiguousarray(values, kind)
    if array.shape != (length,):
        raise ValueError(f"{length} numbers are needed, not {values!r}")
    return array


def options(defaults: str, kind: np.dtype[Any], /, **fields: Any) -> Array:
    """A struct from its defaults function, with those of the fields that are not None."""
    record = np.zeros((), kind)
    call(defaults, record, kind.itemsize)
    for name, value in fields.items():
        if value is not None:
            record[name] = value
    return record


class _Memory:
    """Read-only bytes at an address. An array of them holds on to this, and so to whatever keeps them there."""

    def __init__(self, owner: object, address: int, byte_count: int) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (byte_count,), "data": (address, True)}


def in_place(owner: object, address: Any, kind: npt.DTypeLike, count: Any, stride: Any = None) -> Array:
    """`count` items where they lie. With no stride they are tightly packed."""
    item_bytes = np.dtype(kind).itemsize
    count, stride = int(count), item_bytes if stride is None else int(stride)
    if not count or not address:
        return np.empty(0, kind)
    memory = np.asarray(_Memory(owner, int(address), stride * (count - 1) + item_bytes))
    return np.ndarray((count,), kind, memory.data, 0, (stride,))


def listed(owner: object, items: Any, kind: npt.DTypeLike) -> Array:
    """A wc_list, in place."""
    return in_place(owner, items["items"], kind, items["count"], items["stride"])
