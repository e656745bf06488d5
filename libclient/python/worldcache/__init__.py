"""Reads, queries and edits the worlds that worldcached streams into shared memory.

    with worldcache.connect() as client, client.view("city") as view:
        view.move((0, 2, 0), reach_m=150)
        view.wait()
        with view.take() as frame:
            answers, hits = frame.raycast([(0, 50, 0), (9, 50, 0)], (0, -1, 0))

Names, units and fields are those of worldcache.h. Timeouts are in seconds, and math.inf has no limit.
"""
from .client import Client, Marker, World, connect
from .constants import Answer, Detail, Kind, Result, State, TileShape, Want
from .edit import Batch, Receipt
from .errors import Error, TimedOut
from .frame import Draw, Frame, Image, Mesh, Shape
from .view import View

__all__ = ["Answer", "Batch", "Client", "Detail", "Draw", "Error", "Frame", "Image", "Kind", "Marker", "Mesh",
           "Receipt", "Result", "Shape", "State", "TileShape", "TimedOut", "View", "Want", "World", "connect"]
