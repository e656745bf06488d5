"""A view: what a program wants, and where."""
from __future__ import annotations

from typing import Any, Callable

import numpy as np
import numpy.typing as npt

from . import abi
from .abi import Array
from .connection import Connection, wait_in_slices
from .constants import State
from .errors import Error
from .frame import Frame


class View:
    """From Client.view(). It lasts until it or its client is closed."""

    def __init__(self, connection: Connection, handle: int, forget: Callable[[View], None]) -> None:
        self._connection: Connection | None = connection
        self._lock, self._handle, self._forget = connection.lock, handle, forget

    def close(self) -> None:
        """Frames that have been taken stay valid."""
        with self._lock:
            if self._connection:
                self._call("view_close")
                self._connection = None
                self._forget(self)

    def __enter__(self) -> View:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> Connection:
        if not self._connection:
            raise ValueError("the view is closed")
        return self._connection

    def _call(self, name: str, *arguments: Any) -> Any:
        with self._lock:
            return self._open().call(name, self._handle, *arguments)

    def move(self, position: npt.ArrayLike, reach_m: npt.ArrayLike, velocity: npt.ArrayLike = (0, 0, 0)) -> None:
        """Loads all within reach of a position. For many players, give each argument a row for each."""
        if np.shape(position)[-1:] != (3,):
            raise ValueError("a position needs x, y and z")
        foci = np.empty(np.shape(position)[:-1], abi.FOCUS)
        foci["position"], foci["velocity"], foci["reach_m"] = position, velocity, reach_m
        if result := self._call("view_set_foci", foci, foci.size):
            raise Error(result, "a view takes up to 1,024 positions and reaches within 1e9 m, at up to 1e6 m/s")

    def wait(self, until: State = State.PLAYABLE | State.SETTLED, timeout_s: float = 60) -> None:
        """Raises as soon as it is known that the view will not get there."""
        wait_in_slices(lambda ms: self._call("view_wait", until, ms), timeout_s)

    def wait_revision(self, revision: int, timeout_s: float = 60) -> None:
        """Until the next frame has the edits of a receipt with that revision."""
        wait_in_slices(lambda ms: self._call("view_wait_revision", revision, ms), timeout_s)

    def progress(self) -> Array:
        """A wc_progress, which also says what the view waits for."""
        record = np.zeros((), abi.PROGRESS)
        with self._lock:
            abi.call("pump", self._open().handle)
            self._call("view_progress", record, record.itemsize)
        return record

    def take(self) -> Frame:
        """The newest frame, at once."""
        handle = abi.pointer()
        with self._lock:
            abi.call("pump", self._open().handle)
            if result := self._call("view_take", handle):
                raise Error(result, "this view's eight frames are all held: close them, and copy the arrays you keep")
            return Frame(self._open(), int(handle))
