"""From the daemon's start until all of a local file is expanded in a fresh arena, beside merely filling the pages."""
import statistics
import time

from harness import run
from measuring import MIB, report, serving

ROUNDS = 5
EVERYTHING = {"name": "all", "at": [0, 0, 0], "radius": 1e6}


def warm_up():
    """In a virtual machine, a page that has been free for some seconds costs a fault in the host as well. Both sides
    get pages that have just been used, which is when the baseline is at its fastest."""
    run("tests/bench/filler", 3072 * MIB, MIB)


def expand(workers):
    """The seconds that it takes, and the bytes that it makes."""
    warm_up()
    start = time.monotonic()
    with serving(workers=workers, spawn_points=[EVERYTHING]) as daemon:
        daemon.ctl("wait", "city", "--spawn", "all")
        return time.monotonic() - start, daemon.status()["memory"]["used"]


def fill(byte_count):
    warm_up()
    return min(float(run("tests/bench/filler", byte_count, step).stdout) for step in (MIB // 4, 2 * MIB, 16 * MIB))


rounds = []
for _ in range(ROUNDS):
    two_s, size = expand(2)
    rounds.append((two_s, expand(1)[0], fill(size)))
two_s, one_s, fill_s = map(min, zip(*rounds))
report(f"two threads populate and fill {size / 1e9:.2f} GB (best of {ROUNDS})", f"{fill_s:.3f} s")
report("two workers", f"{two_s:.3f} s")
median_s = statistics.median(seconds for seconds, _, _ in rounds)
report("two workers, at the median", f"{median_s:.3f} s, {size / 1e9 / median_s:.1f} GB/s")
report("one worker", f"{one_s:.3f} s")
report("two workers over the fill", f"{two_s / fill_s:.2f}", "1.5 or less", two_s <= 1.5 * fill_s)
report("one worker over two", f"{one_s / two_s:.2f}", "1.6, or two within 10% of the fill",
       one_s >= 1.6 * two_s or two_s <= 1.1 * fill_s)
