"""How soon an edit shows, and what a million saved objects elsewhere cost."""
import json
import os
import statistics
import time

from harness import Daemon, Folder
from measuring import percentile, report

LAND = {"city": {"editable": True, "terrain": {"seed": 7}}}
STARTS = 15


def sync_ms(folder):
    """Of an append the size of a small commit."""
    times = []
    with open(folder / "probe", "wb", buffering=0) as file:
        for _ in range(50):
            time.sleep(0.01)
            file.write(bytes(48 << 10))
            start = time.monotonic()
            os.fdatasync(file.fileno())
            times.append(1000 * (time.monotonic() - start))
    return times


def editor(daemon, *arguments):
    return [json.loads(line) for line in daemon.run("tests/bench/editor", *arguments, timeout=900).stdout.splitlines()]


def start_once(daemon):
    """Seconds until the world is ready, and then until a view of 2 km is complete."""
    start = time.monotonic()
    with daemon:
        daemon.ctl("save", "info", "city")
        return time.monotonic() - start, *editor(daemon, "open")


with Folder() as folder:
    disk_ms = sync_ms(folder)
    report("the disk's sync: median, p95", f"{percentile(disk_ms, 50):.1f}, {percentile(disk_ms, 95):.1f} ms")
    with Daemon(folder, LAND) as daemon:
        for what in "crate", "stroke":
            saved, shown = zip(*editor(daemon, "time", what))
            report(f"a {what} is acknowledged: median", f"{1000 * percentile(saved, 50):.1f} ms")
            for name, percent in ("median", 50), ("p95", 95):
                shown_ms = 1000 * percentile(shown, percent)
                report(f"a {what} is in a frame: {name}", f"{shown_ms:.1f} ms", "20 ms and the sync",
                       shown_ms <= 20 + percentile(disk_ms, percent))

    daemons = {count: Daemon(folder, LAND, name=str(count), state_dir=folder / str(count)) for count in (1000, 1000000)}
    for count, daemon in daemons.items():
        with daemon:
            start = time.monotonic()
            editor(daemon, "fill", count)
    report("saving a million objects", f"{time.monotonic() - start:.1f} s")
    runs = [[start_once(daemon) for daemon in daemons.values()] for _ in range(STARTS)]
    for part, what in enumerate(("start-up", "building a view's chunks")):
        few, many = (statistics.median(run[size][part] for run in runs) for size in range(2))
        report(f"{what} with a thousand objects", f"{1000 * few:.1f} ms")
        report(f"{what} with a million, against that", f"{many / few:.2f} times", "at most 1.5", many <= 1.5 * few)
