"""A batch of edits, which is applied whole or not at all."""
from __future__ import annotations

import ctypes
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from . import abi
from .connection import Connection, wait_in_slices
from .constants import TileShape

_RAISE, _LOWER, _LEVEL, _PAINT = 1, 2, 3, 4


@dataclass(frozen=True)
class Receipt:
    revision: int  # for View.wait_revision()
    ids: range  # of the objects that were added, in order
    is_repeated: bool  # its key had been applied already


def _vector_or_none(values: npt.ArrayLike | None, length: int, kind: str = "f8") -> abi.Array | None:
    return None if values is None else abi.vector(values, length, kind)


class Batch:
    """From Client.edit(). As a context, it commits at the end unless there was an exception. One thread at a time.

    The daemon checks the edits, so it is the commit that raises for a bad one.
    """

    def __init__(self, connection: Connection, world: str, key: str | None, timeout_s: float) -> None:
        handle = abi.pointer()
        connection.call("batch_new", connection.handle, world, handle)
        self._handle, self._timeout_s = int(handle), timeout_s
        self._connection: Connection | None = connection
        self._receipt: Receipt | None = None
        self._free = weakref.finalize(self, connection.call, "batch_free", self._handle)
        if key is not None:
            self._call("batch_set_key", key)

    def __enter__(self) -> Batch:
        return self

    def __exit__(self, exception: type[BaseException] | None, *_: object) -> None:
        try:
            if exception is None:
                self.commit()
        finally:
            self.close()

    def close(self) -> None:
        self._connection = None
        self._free()

    def _call(self, name: str, *arguments: Any) -> None:
        if not self._connection:
            raise ValueError("the batch is closed")
        self._connection.call(name, self._handle, *arguments)

    def commit(self) -> Receipt:
        """Waits until it is on disk. After TimedOut it may still be applied: call this again for the answer."""
        if self._receipt is None:
            record = np.zeros((), abi.RECEIPT)
            wait_in_slices(lambda ms: self._call("batch_commit", record, record.itemsize, ms), self._timeout_s)
            revision, first_id, added, flags = record.item()
            self._receipt = Receipt(revision, range(first_id, first_id + added), bool(flags & 1))
            self.close()
        return self._receipt

    @property
    def receipt(self) -> Receipt:
        if self._receipt is None:
            raise ValueError("the batch has not been committed")
        return self._receipt

    def add_object(self, kind: str, position: npt.ArrayLike, *, yaw_rad: float = 0,
                   rotation: npt.ArrayLike | None = None, scale: npt.ArrayLike = 1, data: bytes = b"", owner: int = 0,
                   transient: bool = False) -> None:
        """`rotation` is a quaternion x, y, z, w, in place of the yaw."""
        name, payload = ctypes.create_string_buffer(abi.text(kind)), ctypes.create_string_buffer(data)
        self._call("batch_add_object", abi.options(
            "object_defaults", abi.OBJECT_OPTIONS, kind=ctypes.addressof(name), position=abi.vector(position, 3),
            yaw_rad=yaw_rad, rotation=_vector_or_none(rotation, 4), scale=scale, data=ctypes.addressof(payload),
            data_bytes=len(data), owner=owner, flags=transient))

    def move_object(self, id: int, position: npt.ArrayLike | None = None, *, rotation: npt.ArrayLike | None = None,
                    scale: npt.ArrayLike | None = None) -> None:
        """What is not given stays as it is."""
        self._call("batch_pose_object", id, _vector_or_none(position, 3), _vector_or_none(rotation, 4, "f4"),
                   None if scale is None else abi.vector(np.broadcast_to(scale, 3), 3, "f4"))

    def set_data(self, id: int, data: bytes) -> None:
        self._call("batch_set_data", id, bytes(data), len(data))

    def remove(self, id: int) -> None:
        """An object, plant, rock or shelter, by a hit's owner_id. The batch fails if it has gone already."""
        self._call("batch_remove", id)

    def claim(self, id: int, owner: int) -> None:
        self._call("batch_claim", id, owner)

    def change_square(self, at: npt.ArrayLike, *, vegetation: float | None = None, water: int | None = None,
                      features: int | None = None) -> None:
        """The square of the world map that holds x and z."""
        fields = sum(1 << bit for bit, value in enumerate((vegetation, water, features)) if value is not None)
        self._call("batch_change_square", abi.options(
            "square_change_defaults", abi.SQUARE_CHANGE, fields=fields, at=abi.vector(at, 2), vegetation=vegetation,
            water=water, features=features))

    def _stroke(self, kind: int, at: npt.ArrayLike, to: npt.ArrayLike | None, radius_m: float, amount: float) -> None:
        ends = {"from": abi.vector(at, 2), "to": abi.vector(at if to is None else to, 2)}
        self._call("batch_stroke",
                   abi.options("stroke_defaults", abi.STROKE, type=kind, radius_m=radius_m, amount=amount, **ends))

    def raise_ground(self, at: npt.ArrayLike, radius_m: float, by_m: float, to: npt.ArrayLike | None = None) -> None:
        """At an x and z, or along the line from there to `to`. A negative `by_m` lowers it."""
        self._stroke(_RAISE if by_m >= 0 else _LOWER, at, to, radius_m, abs(by_m))

    def level_ground(self, at: npt.ArrayLike, radius_m: float, height_m: float,
                     to: npt.ArrayLike | None = None) -> None:
        self._stroke(_LEVEL, at, to, radius_m, height_m)

    def paint_ground(self, at: npt.ArrayLike, radius_m: float, amount: float = 1,
                     to: npt.ArrayLike | None = None) -> None:
        self._stroke(_PAINT, at, to, radius_m, amount)

    def fill_tiles(self, box: npt.ArrayLike, shape: int = TileShape.CUBE, *, orientation: int = 0,
                   material: int = 0) -> None:
        """The box is its least x, y and z, then each greatest plus 1. TileShape.EMPTY removes what is there."""
        self._call("batch_fill_tiles", abi.vector(box, 6, "i4"), np.array((shape, orientation, material), abi.TILE))

    def put_tiles(self, corner: npt.ArrayLike, tiles: abi.Array) -> None:
        """Puts an array such as Client.tiles() gives, with its least corner there."""
        if tiles.dtype != abi.TILE or tiles.ndim != 3:
            raise ValueError("tiles must be an array such as Client.tiles() gives")
        least, (y, z, x) = abi.vector(corner, 3, "i4"), tiles.shape
        self._call("batch_put_tiles", abi.vector([*least, *least + (x, y, z)], 6, "i4"), np.ascontiguousarray(tiles))

    def advance_days(self, days: int = 1) -> None:
        self._call("batch_advance_days", days)
