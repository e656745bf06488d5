#!/usr/bin/env python3
"""Reads a frame's vertices in place, with ctypes alone: vertices.py WORLD [LIBRARY]

Each struct lists its fields only as far as this program reads them, which strides and sizes allow.
"""
import ctypes
import sys
from ctypes import POINTER, Structure, byref, c_char_p, c_double, c_float, c_int32, c_size_t, c_uint16, c_uint32
from ctypes import c_uint64, c_void_p

WC_STATE_SETTLED = 1 << 2
WC_STATE_PLAYABLE = 1 << 1


class List(Structure):
    _fields_ = [("items", c_void_p), ("count", c_uint32), ("stride", c_uint32)]


class Frame(Structure):
    _fields_ = [("flags", c_uint32), ("state", c_uint32), ("holes", c_uint32), ("missing_collision", c_uint32),
                ("whole_reach_m", c_float), ("moves_behind", c_uint32), ("revision", c_uint64), ("draws", List)]


class Draw(Structure):
    _fields_ = [("id", c_uint64), ("mesh_id", c_uint64), ("instances_id", c_uint64), ("material_id", c_uint64),
                ("origin", c_double * 3), ("bounds", c_float * 6), ("first_index", c_uint32),
                ("index_count", c_uint32), ("vertex_count", c_uint32)]


class Array(Structure):
    _fields_ = [("data", c_void_p), ("format", c_uint16), ("width", c_uint16), ("stride", c_uint32)]


class Mesh(Structure):
    _fields_ = [("vertex_count", c_uint32), ("index_count", c_uint32), ("indices", Array), ("positions", Array)]


def load(path: str) -> ctypes.CDLL:
    wc = ctypes.CDLL(path)
    wc.wc_view_move.argtypes = [c_void_p, c_double * 3, c_void_p, c_double]
    wc.wc_view_wait.argtypes = [c_void_p, c_uint32, c_int32, c_char_p]
    wc.wc_frame_mesh.argtypes = [POINTER(Frame), POINTER(Draw), POINTER(Mesh), c_size_t]
    wc.wc_list_at.restype = c_void_p
    return wc


def describe(wc: ctypes.CDLL, frame: Frame, draw: Draw) -> str:
    mesh = Mesh()
    wc.wc_frame_mesh(frame, draw, mesh, ctypes.sizeof(mesh))
    step = mesh.positions.stride // ctypes.sizeof(c_float)
    # This is the daemon's memory, not a copy: read it only while the frame is held. numpy.frombuffer() takes it too.
    floats = (c_float * (draw.vertex_count * step)).from_address(mesh.positions.data)
    return f"{draw.vertex_count} vertices, the highest at y = {draw.origin[1] + max(floats[1::step]):g}"


def main(world: str = "city", library: str = "libworldcache.so.0") -> None:
    wc = load(library)
    client, view, frame, error = c_void_p(), c_void_p(), POINTER(Frame)(), ctypes.create_string_buffer(512)
    if (wc.wc_connect(None, byref(client), error)
            or wc.wc_view_open(client, world.encode(), None, byref(view), error)
            or wc.wc_view_move(view, (c_double * 3)(0, 2, 0), None, 150)
            or wc.wc_view_wait(view, WC_STATE_SETTLED | WC_STATE_PLAYABLE, 60_000, error)
            or wc.wc_view_take(view, byref(frame))):
        sys.exit(error.value.decode())
    draws = frame.contents.draws
    for index in range(draws.count):
        draw = Draw.from_address(wc.wc_list_at(byref(draws), index))
        if draw.vertex_count:
            print(describe(wc, frame.contents, draw))
    wc.wc_frame_release(frame)
    wc.wc_disconnect(client)


if __name__ == "__main__":
    main(*sys.argv[1:])
