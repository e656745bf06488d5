"""From the daemon's start until all of a local file is expanded in a fresh arena, beside merely filling the pages."""
import statistics
import time

from harness import Folder, client, run
from measuring import MIB, WORLD, report, serving

ROUNDS = 7
EVERYTHING = {"name": "all", "at": [0, 0, 0], "radius": 1e6}


def warm_up():
    """In a virtual machine, a page that has been free for some seconds costs a fault in the host as well. Both sides
    get pages that have just been used, which is when the baseline is at its fastest."""
    run("tests/bench/filler", 3072 * MIB, MIB)


def expand(path, workers=2, **spawn):
    """The seconds that it takes, and the bytes that it makes."""
    warm_up()
    start = time.monotonic()
    with serving(path, workers=workers, spawn_points=[{**EVERYTHING, **spawn}]) as daemon:
        daemon.ctl("wait", "city", "--spawn", "all")
        return time.monotonic() - start, daemon.status()["memory"]["used"]


def fill(byte_count):
    warm_up()
    return min(float(run("tests/bench/filler", byte_count, step).stdout) for step in (MIB // 4, 2 * MIB, 16 * MIB))


def demo(folder):
    """The progress of the view that the demo draws its picture from, once it has settled."""
    run("worldcache-bake", "city", "-o", folder / "demo.drft")
    terrain = {"seed": 7, "level": [{"rect": [-1120, -1120, 1120, 1120], "height": -0.3, "blend": 600}]}
    with serving(folder / "demo.drft", "1GiB", terrain=terrain) as daemon, client.Client(daemon) as user:
        view = user.view("city", geometry_format=1, image_format=2, flags=client.IMAGES_BY_SCREEN, height_px=640,
                         tolerance_px=0.8)
        view.settle((-140, 66, 62), 12_000)
        return view.progress()


def at_most(what, ratio, most):
    report(what, f"{ratio:.2f}", f"{most} or less", ratio <= most)


rounds = []
with Folder() as folder:
    run("worldcache-bake", "pack", WORLD, "-o", folder / "city.drftz")
    for _ in range(ROUNDS):
        two_s, size = expand(WORLD)
        compact_s, compact_size = expand(WORLD, format="gpu")
        packed_s, _ = expand(folder / "city.drftz", format="gpu")
        rounds.append((two_s, expand(WORLD, 1)[0], compact_s, packed_s, fill(size)))
    progress = demo(folder)
two_s, one_s, compact_s, packed_s, fill_s = map(statistics.median, zip(*rounds))
report(f"two threads populate and fill {size / 1e9:.2f} GB (median of {ROUNDS})", f"{fill_s:.3f} s")
report("floats, two workers", f"{two_s:.3f} s, {size / 1e9 / two_s:.1f} GB/s")
report("floats, one worker", f"{one_s:.3f} s")
report("the GPU set", f"{compact_s:.3f} s")
report("the GPU set, from a packed file", f"{packed_s:.3f} s")
at_most("floats over the fill", two_s / fill_s, 1.25)
report("one worker over two", f"{one_s / two_s:.2f}", "1.6, or two within 10% of the fill",
       one_s >= 1.6 * two_s or two_s <= 1.1 * fill_s)
# The city's 0.7 GB, and in proportion for a larger world.
at_most("GB that the GPU set takes", compact_size / 1e9, round(0.7 * max(1, size / 2.1e9), 2))
at_most("the GPU set over floats", compact_s / two_s, 0.5)
at_most("the GPU set from a packed file, over the fill", packed_s / fill_s, 0.7)
report("the demo's view, with the GPU set", f"{progress.view_bytes / MIB:.0f} MiB", "complete in 1 GiB",
       bool(progress.state & client.COMPLETE))
