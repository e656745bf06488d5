"""The connection to the daemon, and the questions that need no view."""
from __future__ import annotations

import ctypes
import math
import os
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from . import abi
from .abi import Array
from .connection import Connection
from .constants import Detail, Want
from .edit import Batch
from .view import View

_WORLD_STATES = {0: "opening", 1: "ready", 2: "offline", 3: "failed"}
_IMAGE_FORMATS = {None: None, "stored": 0, "rgba8": 1, "bc": 2}
_OBJECTS_AT_ONCE = 16384


@dataclass(frozen=True)
class World:
    state: str  # "opening", "ready", "offline" or "failed"
    error: str
    revision: int
    box: tuple[float, ...]


@dataclass(frozen=True)
class Marker:
    name: str
    extras: str  # JSON
    position: tuple[float, ...]


def connect(socket_path: str | os.PathLike[str] | None = None, *, daemon_path: str | os.PathLike[str] | None = None,
            config_path: str | os.PathLike[str] | None = None, timeout_s: float = 2) -> Client:
    """Connects to the daemon. With `daemon_path` and `config_path` it starts a private one instead."""
    paths = {"socket_path": socket_path, "daemon_path": daemon_path, "config_path": config_path}
    texts = {name: ctypes.create_string_buffer(abi.text(os.fspath(path))) for name, path in paths.items() if path}
    options = abi.options("client_defaults", abi.CLIENT_OPTIONS, timeout_ms=abi.milliseconds(timeout_s),
                          **{name: ctypes.addressof(text) for name, text in texts.items()})
    handle = abi.pointer()
    abi.call("connect", options, handle)
    return Client(Connection(int(handle)))


class Client:
    """From connect(). Threads may share it and its views, and then take turns. It reconnects by itself."""

    timeout_s: float = 60
    """For each request and commit."""

    def __init__(self, connection: Connection) -> None:
        self._connection: Connection | None = connection
        self._views: list[View] = []

    def close(self) -> None:
        """Closes its views. It disconnects once no frame or array of theirs is left."""
        for view in self._views[:]:
            view.close()
        self._connection = None

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> Connection:
        if not (connection := self._connection):
            raise ValueError("the client is closed")
        return connection

    def _ask(self, name: str, *arguments: Any) -> None:
        connection = self._open()
        connection.call(name, connection.handle, *arguments, abi.milliseconds(self.timeout_s))

    def view(self, world: str, *, gpu: bool = False, wants: Want | None = None, detail: Detail | None = None,
             images: Literal["stored", "rgba8", "bc"] | None = None, height_px: float | None = None,
             fov_y_rad: float | None = None, tolerance_px: float | None = None, collision_m: float | None = None,
             lookahead_s: float | None = None, max_bytes: int | None = None) -> View:
        """Options that are not given are those of wc_view_defaults(), or with `gpu` of wc_view_gpu_defaults()."""
        options = abi.options("view_gpu_defaults" if gpu else "view_defaults", abi.VIEW_OPTIONS, wants=wants,
                              detail=detail, image_format=_IMAGE_FORMATS[images], height_px=height_px,
                              fov_y_rad=fov_y_rad, tolerance_px=tolerance_px, collision_m=collision_m,
                              lookahead_s=lookahead_s, max_bytes=max_bytes)
        connection, handle = self._open(), abi.pointer()
        connection.call("view_open", connection.handle, world, options, handle)
        self._views.append(view := View(connection, int(handle), self._views.remove))
        return view

    def edit(self, world: str, key: str | None = None) -> Batch:
        """An empty batch. A world applies each `key` only once."""
        return Batch(self._open(), world, key, self.timeout_s)

    def worlds(self) -> dict[str, World]:
        self._ask("catalog_get", catalog := abi.pointer())
        try:
            return {world["name"].split(b"\0")[0].decode(): World(
                _WORLD_STATES.get(int(world["state"]), "unknown"), world["error"].split(b"\0")[0].decode(),
                int(world["revision"]), tuple(world["box"].tolist()))
                for world in abi.listed(None, abi.in_place(None, catalog, abi.LIST, 1)[0], abi.WORLD)}
        finally:
            abi.call("catalog_free", int(catalog))

    def markers(self, world: str) -> list[Marker]:
        self._ask("markers_get", world, markers := abi.pointer())
        try:
            return [Marker(ctypes.string_at(int(marker["name"])).decode(),
                           ctypes.string_at(int(marker["extras"])).decode(errors="replace"),
                           tuple(marker["position"].tolist()))
                    for marker in abi.listed(None, abi.in_place(None, markers, abi.LIST, 1)[0], abi.MARKER)]
        finally:
            abi.call("markers_free", int(markers))

    def _at_places(self, name: str, world: str, places: npt.ArrayLike) -> Array:
        pairs = np.array(places, "f8", order="C")
        if pairs.shape[-1:] != (2,):
            raise ValueError("places need x and z along their last axis")
        values = np.empty(pairs.shape[:-1])
        self._ask(name, world, pairs, values.size, values)
        return values

    def heights(self, world: str, places: npt.ArrayLike) -> Array:
        """The terrain's height at each pair of x and z, anywhere."""
        return self._at_places("land_heights", world, places)

    def water_depths(self, world: str, places: npt.ArrayLike) -> Array:
        return self._at_places("land_water_depths", world, places)

    def objects(self, world: str) -> Array:
        """Every saved object, as wc_object records by id."""
        pages, after = [], 0
        while True:
            page, count = np.zeros(_OBJECTS_AT_ONCE, abi.OBJECT), np.zeros((), "u4")
            self._ask("objects_list", world, after, page, page.itemsize, page.size, count)
            pages.append(page[:int(count)].copy())
            if not count:
                return np.concatenate(pages)
            after = int(pages[-1]["id"][-1])

    def objects_near(self, world: str, point: npt.ArrayLike, radius_m: float = math.inf, most: int = 1000) -> Array:
        """Nearest first."""
        found, count = np.zeros(min(most, _OBJECTS_AT_ONCE), abi.OBJECT), np.zeros((), "u4")
        self._ask("objects_near", world, abi.vector(point, 3), radius_m, found, found.itemsize, found.size, count)
        return found[:int(count)]

    def tiles(self, world: str, box: npt.ArrayLike) -> Array:
        """The wc_tile records of a box, indexed by y, z and x."""
        bounds = abi.vector(box, 6, "i4")
        x, y, z = np.maximum(bounds[3:].astype("i8") - bounds[:3], 0)
        self._ask("tiles_read", world, bounds, tiles := np.zeros((y, z, x), abi.TILE))
        return tiles

    def save(self, world: str) -> Array:
        """A wc_save: the revision, the day and the hashes."""
        self._ask("save_get", world, record := np.zeros((), abi.SAVE), record.itemsize)
        return record
