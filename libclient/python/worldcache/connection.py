"""The handle that a client, its views, its batches and its frames share."""
from __future__ import annotations

import threading
import time
import weakref
from typing import Any, Callable

from . import abi
from .errors import TimedOut

_SLICE_S = 0.1


class Connection:
    """It disconnects when the last thing that needs it has gone, since that unmaps every frame."""

    def __init__(self, handle: int) -> None:
        self.handle = handle
        self.lock = threading.RLock()  # the library takes one thread at a time
        # At exit, another thread may still be reading a frame. The daemon sees the socket close all the same.
        weakref.finalize(self, abi.call, "disconnect", handle).atexit = False

    def call(self, name: str, *arguments: Any) -> Any:
        with self.lock:
            return abi.call(name, *arguments)


def wait_in_slices(attempt: Callable[[int], object], timeout_s: float) -> None:
    """Repeats a call that takes milliseconds, so that Ctrl-C and other threads get their turn meanwhile."""
    deadline = time.monotonic() + timeout_s
    while True:
        try:
            attempt(abi.milliseconds(min(deadline - time.monotonic(), _SLICE_S)))
            return
        except TimedOut:
            if time.monotonic() >= deadline:
                raise
