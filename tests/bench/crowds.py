"""What an edit costs beside thousands of objects or millions of tiles, and what the largest fill of tiles costs."""
import json
import time

from harness import Daemon, Folder
from measuring import MIB, percentile, report

FLAT = {"city": {"editable": True, "terrain": {"flat": 0}}}
EMPTY = {"city": {"editable": True}}
EDITS = 40


def time_edits(daemon, what, height=0):
    """The medians of the milliseconds until an edit is acknowledged, and until it shows."""
    lines = daemon.run("tests/bench/crowds", what, EDITS, height, timeout=120).stdout.splitlines()
    return [1000 * percentile(times, 50) for times in zip(*map(json.loads, lines))]


def compare(what, beside, alone, crowded):
    for step, few_ms, many_ms in zip(("is acknowledged", "shows"), alone, crowded):
        report(f"a {what} {step}: alone, and {beside}", f"{few_ms:.1f}, {many_ms:.1f} ms", "at most 8 ms more",
               many_ms <= few_ms + 8)


def fill(daemon, box, material=0):
    daemon.ctl("tiles", "fill", "city", "--box", ",".join(map(str, box)), "--shape", "cube", "--material", material,
               "--timeout", 120, timeout=120)


def time_walk(daemon, what, height, most_s):
    start = time.monotonic()
    daemon.ctl("walk", "city", "--from", f"500,{height + 2},500", "--to", f"501,{height + 2},500", "--speed", 20)
    taken = time.monotonic() - start
    report(f"a walk on {what} starts", f"{taken:.2f} s", f"{most_s} s", taken <= most_s)


with Folder() as folder, Daemon(folder, FLAT, state_dir=folder / "state") as daemon:
    alone = {what: time_edits(daemon, what, 50) for what in ("stroke", "crate")}
    crates = ({"edit": "object add", "kind": "crate", "at": [1 + n % 62, 0, 1 + n // 62]} for n in range(3750))
    daemon.ctl("batch", "city", stdin="".join(json.dumps(crate) + "\n" for crate in crates))
    for what, height in ("crate", 51), ("stroke", 0):
        compare(what, "among 3,750 crates", alone[what], time_edits(daemon, what, height))

with Folder() as folder, Daemon(folder, EMPTY, state_dir=folder / "state") as daemon:
    alone_tile = time_edits(daemon, "tile", 5000)
    before = daemon.private_bytes()
    fill(daemon, (0, 0, 0, 1024, 256, 1024))
    time_walk(daemon, "a fill of 1024 x 256 x 1024 tiles", 256, 0.5)
    compare("tile", "on that fill", alone_tile, time_edits(daemon, "tile", 256))
    fill(daemon, (0, 256, 0, 1024, 257, 1024), material=6)
    time_walk(daemon, "the same under a layer of grass", 257, 2)
    for n in range(1, 4):
        fill(daemon, (1024 * n + 3, 3, 3, 1024 * n + 1021, 253, 1021), material=n)
    grown = (daemon.private_bytes() - before) / MIB
    report("memory beside the budget, for four such fills", f"{grown:.0f} MiB", "64 MiB", grown <= 64)
