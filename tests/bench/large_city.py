"""A city ten times the size. $LARGE_WORLD names one to set beside the given file; without it, both are baked."""
import collections
import os
import pathlib
import re
import time

from harness import Folder, city, drft, run
from measuring import MIB, WORLD, centre_of, percentile, report, serving, timed_run, warmed_up

REACH_M = 600  # within the smaller city, so that both frames are of a size
MOVES = 1000

Figures = collections.namedtuple("Figures", "regions opening_s heap_bytes move_cpu_s move_s")


def heap_bytes(daemon):
    return 1024 * int(re.search(r"RssAnon:\s+(\d+)", pathlib.Path(f"/proc/{daemon.process.pid}/status").read_text())[1])


def opening(path):
    start = time.monotonic()
    with serving(path) as daemon:
        daemon.ctl("wait", "city", "--at", "0,1e8,0", "--radius", 0)
        return time.monotonic() - start, heap_bytes(daemon)


def measure(path):
    opening_s, heap = min(opening(path) for _ in range(5))
    with serving(path) as daemon, warmed_up(daemon, "mover", *centre_of(daemon), REACH_M, MOVES) as mover:
        times_ns, _, cpu_seconds = timed_run(daemon, mover)
    figures = Figures(len(drft.regions(path)), opening_s, heap, cpu_seconds / MOVES, percentile(times_ns, 50) / 1e9)
    report(f"{figures.regions} regions: start and open, and the heap then",
           f"{1e3 * opening_s:.0f} ms, {heap / MIB:.1f} MiB")
    report(f"{figures.regions} regions: a move's CPU time, and median latency",
           f"{1e6 * figures.move_cpu_s:.0f} us, {1e6 * figures.move_s:.0f} us")
    return figures


if os.environ.get("LARGE_WORLD"):
    small, large = measure(WORLD), measure(pathlib.Path(os.environ["LARGE_WORLD"]).resolve())
else:
    with Folder() as folder:
        run("worldcache-bake", "city", "--side", 70, "-o", folder / "large.drft")
        small, large = measure(city()), measure(folder / "large.drft")
ratios = Figures(*(after / before for before, after in zip(small, large)))
report("large over small: CPU time for each frame", f"{ratios.move_cpu_s:.2f}", "about 1", ratios.move_cpu_s < 1.25)
for what, ratio in ("opening time", ratios.opening_s), ("heap", ratios.heap_bytes):
    report(f"large over small: {what}", f"{ratio:.2f}", f"{ratios.regions:.1f} or less", ratio <= ratios.regions)
