"""What a player who walks and edits in one world notices of the worst that a client can ask of another."""
import contextlib
import itertools
import json
import random
import socket
import struct
import time

from harness import Daemon, Folder, drft
from harness.client import ANSWERED, COLLISION, COMPLETE, FINEST, Client
from measuring import MIB, report

SECONDS = 1.5


def nothing():
    time.sleep(SECONDS)


def waits_for_everything():
    for need in "collision", "coarse", "finest":
        daemon.ctl("wait", "wild", "--at", "0,0,0", "--radius", "1e9", "--need", need, code=1)


def keep_moving(views, reach):
    for step in range(int(SECONDS * 30)):
        for view in views:
            view.move((10 * step, 50, 0), reach, (300, 0, 0))
        time.sleep(1 / 30)
    for view in views:
        view.wait(ANSWERED)


def flies_with_endless_reach():
    with Client(daemon) as client:
        keep_moving([client.view("wild", detail=FINEST, collision_m=1e9)], 1e9)


def loads_9000_cells_of_collision():
    with Client(daemon) as client:
        view = client.view("flat", wants=COLLISION)
        view.move((0, 0, 0), 3350)
        view.wait(COMPLETE)


def loads_and_moves_120000_cells_of_collision():
    with Client(daemon) as client:
        view = client.view("tiled", wants=COLLISION)
        view.move((0, 0, 0), 1950)
        view.wait(COMPLETE)
        keep_moving([view], 1950)


def tiled_file(side):
    """side x side regions of 10 m, each with two triangles of collision and nothing to draw."""
    file = drft.File("tiled", (-5 * side, -1, -5 * side, 5 * side, 0, 5 * side))
    file.piece(*drft.box_triangles((0, 0, 0, 1, 1, 1)))  # a file needs a mesh
    for number, (x, z) in enumerate(itertools.product(range(-5 * side, 5 * side, 10), repeat=2), 1):
        corners = x, 0, z, x, 0, z + 10, x + 10, 0, z + 10, x + 10, 0, z
        file.region(number, (x, -1, z, x + 10, 0, z + 10), [(0, [])], collision=(corners, (0, 1, 2, 0, 2, 3)))
    return file


def moves_64_views():
    with Client(daemon) as client:
        keep_moving([client.view("wild") for _ in range(64)], 8000)


def teleports_1000_foci():
    places = random.Random(1)
    with Client(daemon) as client:
        view = client.view("wild", wants=COLLISION)
        for _ in range(int(SECONDS * 5)):
            view.call("move", foci=[((places.uniform(-1e5, 1e5), 0, places.uniform(-1e5, 1e5)), (0, 0, 0), 100)
                                    for _ in range(1000)])
            time.sleep(0.2)


def has_just_left():
    """The last one took the bystander's detail, which now comes back."""
    nothing()


def floods_with_requests():
    command = b'{"command": "status"}'
    with socket.socket(socket.AF_UNIX) as sender:
        sender.connect(str(daemon.socket))
        sender.sendall(struct.pack("=8I", 1, 0, 20, 0x48434357, 1, 1, 1, 1))
        sender.setblocking(False)
        end = time.monotonic() + SECONDS
        while time.monotonic() < end:
            with contextlib.suppress(BlockingIOError):
                sender.send((struct.pack("=3I", 5, 1, len(command)) + command) * 100)
            with contextlib.suppress(BlockingIOError):
                sender.recv(MIB)
            time.sleep(0.002)


worlds = {"home": {"terrain": {}, "editable": True}, "wild": {"terrain": {"seed": 2}},
          "flat": {"terrain": {"flat": 0}}}
with Folder() as folder, \
        Daemon(folder, {**worlds, "tiled": tiled_file(392).write(folder / "tiled.drft")},
               cache={"idle": "1s"}) as daemon, \
        daemon.spawn("tests/bench/bystander", "home") as bystander:
    daemon.world("tiled", "ready")
    bystander.line()
    private_bytes = daemon.private_bytes()
    for neighbour in (nothing, waits_for_everything, flies_with_endless_reach, loads_9000_cells_of_collision,
                      loads_and_moves_120000_cells_of_collision, moves_64_views, teleports_1000_foci,
                      has_just_left, floods_with_requests):
        neighbour()
        bystander.tell("figures")
        frames, without_collision, move_ms, edit_ms = json.loads(bystander.line())
        what = neighbour.__name__.replace("_", " ")
        report(f"{what}: frames without collision", f"{without_collision} of {frames}", "0", without_collision == 0)
        report(f"{what}: longest move, edit", f"{move_ms:.1f}, {edit_ms:.1f} ms", "50 ms", max(move_ms, edit_ms) <= 50)
    time.sleep(5)
    grown_bytes = daemon.private_bytes() - private_bytes
    report("memory beside the budget, 5 s later: growth", f"{grown_bytes / MIB:.0f} MiB", "under 32 MiB",
           grown_bytes < 32 * MIB)
