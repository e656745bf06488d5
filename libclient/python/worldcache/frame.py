"""A frame, and all that is read from it in place. Any thread may use one."""
from __future__ import annotations

import math
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from . import abi
from .abi import Array
from .connection import Connection
from .constants import Answer, Kind, State

_FORMATS = {1: "f4", 2: "u4", 3: "u2", 4: "u1", 5: "i1", 6: "u2"}
_ATTRIBUTES = ("positions normals colors emissive specular uvs emissive_color roughness grain relief tangents joints "
               "weights layers channel joints2 weights2").split()
_NEW, _RESET, _STALE = 1, 2, 4
_INSTANCES_MATRICES, _TEXELS_RGBA8 = 1, 1


class _Hold:
    """The library's frame. Each array over its memory refers to this, and the last to go releases it."""

    def __init__(self, connection: Connection, handle: int) -> None:
        self.handle = handle
        # The finalizer's own reference keeps the connection until the release is over.
        weakref.finalize(self, lambda _: abi.call("frame_release", handle), connection).atexit = False

    def at(self, ref: Any, kind: npt.DTypeLike, count: Any) -> Array:
        return abi.in_place(self, abi.call("frame_at", self.handle, int(ref)), kind, count)

    def filled(self, function: str, item: Array, kind: np.dtype[Any]) -> Array:
        record = np.zeros((), kind)
        abi.call(function, self.handle, item, record, kind.itemsize)
        return record


@dataclass(frozen=True)
class Mesh:
    """`triangles` has three indices a row. `attributes` has those that the mesh has, such as "normals" and "uvs"."""
    triangles: Array
    attributes: dict[str, Array]

    @property
    def positions(self) -> Array:
        return self.attributes["positions"]


class _Item:
    """An entry of one of a frame's lists. It works only while the frame is open, and does not hold it."""

    def __init__(self, frame: Frame, name: str, index: int, record: Any) -> None:
        self._frame, self._name, self._index = frame, name, index
        self.id = int(record["id"])

    def _in_place(self) -> tuple[_Hold, Array]:
        return self._frame._held(), self._frame._list(self._name)[self._index:]


class Draw(_Item):
    """Triangles with one material. A point is at `origin` plus its position, after any instance's matrix."""

    def __init__(self, frame: Frame, index: int, record: Any) -> None:
        super().__init__(frame, "draws", index, record)
        self.mesh_id, self.material_id = int(record["mesh_id"]), int(record["material_id"])
        self.flags, self.cell = int(record["flags"]), int(record["cell"])
        self.origin: Array = record["origin"].copy()
        self.bounds: Array = record["bounds"].copy()

    @property
    def mesh(self) -> Mesh:
        hold, draw = self._in_place()
        mesh = hold.filled("frame_mesh", draw, abi.MESH)
        first, count = int(draw["first_index"][0]), int(draw["index_count"][0])
        indices = abi.in_place(hold, mesh["indices"]["data"], _FORMATS[int(mesh["indices"]["format"])], first + count)
        return Mesh(indices[first:].reshape(-1, 3), {
            name: abi.in_place(hold, array["data"], (_FORMATS[int(array["format"])], (int(array["width"]),)),
                               draw["vertex_count"][0], array["stride"])
            for name, array in zip(_ATTRIBUTES, mesh["attributes"]) if array["data"]})

    @property
    def matrices(self) -> Array | None:
        """For each instance, the rows x, y, z and translation: a point is at `p @ m[:3] + m[3]`. None without any."""
        hold, draw = self._in_place()
        instances = hold.filled("frame_instances", draw, abi.INSTANCES)
        if instances["format"] == _INSTANCES_MATRICES:
            return abi.listed(hold, instances["items"], ("f4", (4, 4)))[:, :, :3]
        return abi.listed(hold, instances["items"], abi.SCATTERED)["matrix"] if instances["format"] else None

    @property
    def material(self) -> Array:
        """A copy of its wc_pbr in a view with `gpu`, and otherwise of its wc_material."""
        hold, draw = self._in_place()
        pbr = abi.call("frame_pbr", hold.handle, draw)
        address, kind = (pbr, abi.PBR) if pbr else (abi.call("frame_material", hold.handle, draw), abi.MATERIAL)
        return abi.in_place(hold, address, kind, 1).reshape(()).copy()

    @property
    def material_name(self) -> str:
        hold, draw = self._in_place()
        return str(abi.call("frame_material_name", hold.handle, draw).decode())


class Image(_Item):
    def __init__(self, frame: Frame, index: int, record: Any) -> None:
        super().__init__(frame, "images", index, record)
        self.width, self.height, self.level = int(record["width"]), int(record["height"]), int(record["level"])
        self.codec, self.format = int(record["codec"]), int(record["format"])

    @property
    def data(self) -> Array:
        """Its bytes: a PNG or the like if `codec` is not 0, and otherwise all its mips."""
        hold, image = self._in_place()
        return hold.at(image["bytes"][0], "u1", image["byte_count"][0])

    @property
    def mips(self) -> list[Array]:
        """Of a decoded image, largest first: rows of RGBA texels, or rows of the bytes of blocks."""
        hold, image = self._in_place()
        texel = (-1, 4) if self.format == _TEXELS_RGBA8 else (-1,)
        return [hold.at(mip["bytes"], "u1", mip["byte_count"]).reshape(mip["row_count"], *texel)
                for mip in hold.at(image["mips"][0], abi.MIP, image["mip_count"][0])]


class Shape(_Item):
    """Collision, relative to `origin`. It is triangles, cylinders or a grid of heights, and the others are empty."""

    def __init__(self, frame: Frame, index: int, record: Any) -> None:
        super().__init__(frame, "shapes", index, record)
        self.owner_id, self.kind = int(record["owner_id"]), Kind(int(record["kind"]))
        self.origin: Array = record["origin"].copy()

    def _data(self) -> tuple[_Hold, Array]:
        hold, shape = self._in_place()
        return hold, hold.filled("frame_shape", shape, abi.SHAPE_DATA)

    @property
    def mesh(self) -> Mesh:
        hold, data = self._data()
        return Mesh(abi.in_place(hold, data["indices"], "(3,)u4", data["index_count"] // 3),
                    {"positions": abi.in_place(hold, data["points"], "(3,)f4", data["point_count"])})

    @property
    def cylinders(self) -> Array:
        hold, data = self._data()
        return abi.listed(hold, data["cylinders"], abi.CYLINDER)

    @property
    def heights(self) -> tuple[Array, float]:
        """Rows along z of heights along x, and the metres between them."""
        hold, data = self._data()
        grid = abi.in_place(hold, data["heights"], "f4", data["rows"] * data["columns"])
        return grid.reshape(int(data["rows"]), int(data["columns"])), float(data["spacing_m"])


def _rays(origins: npt.ArrayLike, directions: npt.ArrayLike, max_m: npt.ArrayLike) -> Array:
    if np.shape(origins)[-1:] != (3,) or np.shape(directions)[-1:] != (3,):
        raise ValueError("origins and directions need x, y and z along their last axis")
    rays = np.empty(np.broadcast_shapes(np.shape(origins)[:-1], np.shape(directions)[:-1], np.shape(max_m)), abi.RAY)
    rays["from"], rays["direction"], rays["max_m"] = origins, directions, max_m
    return rays


class Frame:
    """A snapshot of a view. Its arrays are read-only, and lie in the daemon's memory.

    No array can outlive its frame: one that is still in use at close() delays the release until it has gone. A view
    can hold only eight frames, so copy() what you keep.
    """

    def __init__(self, connection: Connection, handle: int) -> None:
        self._hold: _Hold | None = _Hold(connection, handle)
        self._head = abi.in_place(None, handle, abi.FRAME, 1).reshape(()).copy()
        self.is_new, self.is_reset, self.is_stale = (bool(self._head["flags"] & bit) for bit in (_NEW, _RESET, _STALE))
        self.state = State(int(self._head["state"]))
        self.revision, self.holes = int(self._head["revision"]), int(self._head["holes"])
        self.missing_collision = int(self._head["missing_collision"])

    def close(self) -> None:
        self._hold = None

    def __enter__(self) -> Frame:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _held(self) -> _Hold:
        if (hold := self._hold) is None:
            raise ValueError("the frame is closed")
        return hold

    def _list(self, name: str) -> Array:
        kinds = {"draws": abi.DRAW, "images": abi.IMAGE, "shapes": abi.SHAPE, "cells": abi.CELL}
        return abi.listed(self._held(), self._head[name], kinds.get(name, abi.CHANGE))

    @property
    def draws(self) -> list[Draw]:
        return [Draw(self, *entry) for entry in enumerate(self._list("draws"))]

    @property
    def images(self) -> dict[int, Image]:
        """By the ids that materials name."""
        return {int(record["id"]): Image(self, index, record) for index, record in enumerate(self._list("images"))}

    @property
    def shapes(self) -> list[Shape]:
        return [Shape(self, *entry) for entry in enumerate(self._list("shapes"))]

    @property
    def cells(self) -> Array:
        return self._list("cells")

    @property
    def came(self) -> Array:
        """The wc_change records of what is new since the view's last frame."""
        return self._list("came")

    @property
    def went(self) -> Array:
        return self._list("went")

    def raycast(self, origins: npt.ArrayLike, directions: npt.ArrayLike, max_m: npt.ArrayLike = math.inf,
                kinds: Kind = Kind.ALL) -> tuple[Array, Array]:
        """Casts many rays in one call: the three broadcast. Gives each ray's Answer, and its wc_hit."""
        hold, rays = self._held(), _rays(origins, directions, max_m)
        answers, hits = np.empty(rays.shape, "i4"), np.empty(rays.shape, abi.HIT)
        abi.call("raycast_batch", hold.handle, rays, rays.size, kinds, answers, hits)
        return answers, hits

    def raycast_any(self, origins: npt.ArrayLike, directions: npt.ArrayLike, max_m: npt.ArrayLike = math.inf,
                    kinds: Kind = Kind.ALL) -> Array:
        """Lines of sight, which are faster: each ray's Answer alone."""
        hold, rays = self._held(), _rays(origins, directions, max_m)
        answers = np.empty(rays.shape, "i4")
        abi.call("raycast_any_batch", hold.handle, rays, rays.size, kinds, answers, None)
        return answers

    def hit_material(self, hit: Any) -> str:
        hold = self._held()
        return str(abi.call("hit_material", hold.handle, np.array(hit, abi.HIT).reshape(())).decode())

    def sweep(self, a: npt.ArrayLike, b: npt.ArrayLike, radius_m: float, direction: npt.ArrayLike,
              max_m: float = math.inf, kinds: Kind = Kind.ALL) -> tuple[Answer, Array]:
        """The first touch of a capsule from `a` to `b` that moves, as a wc_hit."""
        hold, hit = self._held(), np.zeros((), abi.HIT)
        capsule = np.array((abi.vector(a, 3), abi.vector(b, 3), radius_m), abi.CAPSULE)
        return Answer(abi.call("sweep", hold.handle, capsule, abi.vector(direction, 3), max_m, kinds, hit)), hit

    def walk(self, feet: npt.ArrayLike, motion: npt.ArrayLike, *, radius_m: float | None = None,
             height_m: float | None = None, step_m: float | None = None,
             max_slope_rad: float | None = None) -> tuple[Answer, Array]:
        """Moves an upright capsule, as wc_walk() does. Gives a wc_walk_result, whose "feet" is where it ends."""
        hold, result = self._held(), np.zeros((), abi.WALK_RESULT)
        walker = abi.options("walker_defaults", abi.WALKER_OPTIONS, radius_m=radius_m, height_m=height_m, step_m=step_m,
                             max_slope_rad=max_slope_rad)
        return Answer(abi.call("walk", hold.handle, walker, abi.vector(feet, 3), abi.vector(motion, 3), result)), result
