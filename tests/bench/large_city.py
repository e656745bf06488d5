"""A city ten times the size. $LARGE_WORLD names one to set beside the given file; without it, both are baked."""
import collections
import os
import pathlib
import re
import time

from harness import Folder, city, drft, run
from harness.client import COLLISION, DRAWING, IMAGES
from measuring import MIB, WORLD, centre_of, report, serving, timed_run, warmed_up

REACH_M = 600  # within the smaller city, so that both frames are of a size
MOVES = 400  # once there and back
ROUNDS = 7

Figures = collections.namedtuple("Figures", "regions opening_s heap_bytes frame_s bare_frame_s")


def heap_bytes(daemon):
    return 1024 * int(re.search(r"RssAnon:\s+(\d+)", pathlib.Path(f"/proc/{daemon.process.pid}/status").read_text())[1])


def opening(path):
    start = time.monotonic()
    with serving(path) as daemon:
        daemon.ctl("wait", "city", "--at", "0,1e8,0", "--radius", 0)
        return time.monotonic() - start, heap_bytes(daemon)


def move_cpu_s(daemon, wants):
    with warmed_up(daemon, "mover", *centre_of(daemon), REACH_M, MOVES, wants) as mover:
        return timed_run(daemon, mover)[2] / MOVES


def one_round(path, daemon):
    return Figures(len(drft.regions(path)), *opening(path), move_cpu_s(daemon, DRAWING | COLLISION | IMAGES),
                   move_cpu_s(daemon, DRAWING | COLLISION))


def best_of(path, rounds):
    figures = Figures(*map(min, zip(*rounds)))
    pictures = sum(entry.code == "TEXS" for entry in drft.table(path))
    report(f"{figures.regions} regions: start and open, and the heap then",
           f"{1e3 * figures.opening_s:.0f} ms, {figures.heap_bytes / MIB:.1f} MiB")
    report(f"  CPU time for each frame, with its {pictures} pictures and without",
           f"{1e6 * figures.frame_s:.0f} us, {1e6 * figures.bare_frame_s:.0f} us")
    return figures


def compare(small_path, large_path):
    """They take turns, so that a slow spell of the machine falls on both."""
    with serving(small_path) as one, serving(large_path) as other:
        smalls, larges = zip(*((one_round(small_path, one), one_round(large_path, other)) for _ in range(ROUNDS)))
    return best_of(small_path, smalls), best_of(large_path, larges)


if os.environ.get("LARGE_WORLD"):
    small, large = compare(WORLD, pathlib.Path(os.environ["LARGE_WORLD"]).resolve())
else:
    with Folder() as folder:
        run("worldcache-bake", "city", "--side", 70, "-o", folder / "large.drft")
        small, large = compare(city(), folder / "large.drft")
ratios = Figures(*(after / before for before, after in zip(small, large)))
report("large over small: CPU time for each frame", f"{ratios.frame_s:.2f}", "about 1", ratios.frame_s < 1.25)
report("large over small: the same without pictures", f"{ratios.bare_frame_s:.2f}")
for what, ratio in ("opening time", ratios.opening_s), ("heap", ratios.heap_bytes):
    report(f"large over small: {what}", f"{ratio:.2f}", f"{ratios.regions:.1f} or less", ratio <= ratios.regions)
