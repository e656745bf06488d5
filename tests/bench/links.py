"""How well the fetcher uses a link: slow ones, fast ones and one that changes, from a cold cache.

Times count from the first connection to the last byte.
Run by hand, a second argument names a packed town to use for the generator's.
"""
import contextlib
import json
import pathlib
import statistics
import subprocess
import sys

import town
from harness import Daemon, Folder, Nginx, drft, program, run
from harness.link import Link
from measuring import WORLD, report

ROUNDS = 3
LINKS = (("2 Mbit/s, 150 ms", 2e6, 0.15), ("200 Mbit/s, 20 ms", 200e6, 0.02),
         ("6 to 24 Mbit/s, 40 ms", lambda seconds: (12e6, 6e6, 12e6, 24e6)[int(seconds / 0.4) % 4], 0.04))


@contextlib.contextmanager
def behind(path, *link_options):
    with Folder() as folder, Nginx(path.parent) as origin, Link(origin.port, *link_options) as link, \
            Daemon(folder, {"city": link.url(origin.url(path.name))}) as daemon:
        yield daemon, link


def used_bytes(path, visit, at, radius_m):
    """What the same visit reads of a local file, which has no headers, gaps, first guess or bytes sent twice. All of
    its index is read there, so the part that the visit needs is taken from `inspect`."""
    printed = run("worldcache-bake", "inspect", path, "--json", "--at", at, "--radius", radius_m, timeout=None).stdout
    cost = json.loads(printed)
    with Folder() as folder, Daemon(folder, {"city": path}) as daemon:
        daemon.world("city", "ready")
        index_bytes = daemon.world("city")["bytes_fetched"]
        visit(daemon)
        return daemon.world("city")["bytes_fetched"] - index_bytes + cost["spawn"]["settled"]["parts"]["index"]


def timed(path, visit, *link_options):
    """The median round's seconds, its bytes on the link, and that link."""
    rounds = []
    for _ in range(ROUNDS):
        with behind(path, *link_options) as (daemon, link):
            visit(daemon)
            rounds.append((link.seconds_used(), link.bytes_down(), link))
    return next(each for each in rounds if each[0] == statistics.median_low(each[0] for each in rounds))


def report_city(packed):
    regions = drft.regions(WORLD)
    box = regions[len(regions) // 2].box
    at = f"{(box[0] + box[3]) / 2},2,{(box[2] + box[5]) / 2}"

    def visit(daemon):
        daemon.ctl("wait", "city", "--at", at, "--radius", 150)
    used = used_bytes(packed, visit, at, 150)
    for name, bits_per_s, round_trip_s in LINKS:
        seconds, _, link = timed(packed, visit, bits_per_s, round_trip_s)
        target_s = 1.25 * link.seconds_to_carry(used) + 4 * round_trip_s
        report(f"The city within 150 m, {used / 1e6:.1f} MB, at {name}", f"{seconds:.2f} s", f"{target_s:.2f} s",
               seconds <= target_s)


def report_town(packed):
    def visit(daemon):
        subprocess.run([program("tests/bench/visitor"), "50", "4", "50"], env=daemon.env, check=True,
                       stdout=subprocess.DEVNULL)
    used = used_bytes(packed, visit, "50,4,50", town.REACH_M)
    seconds, fetched, link = timed(packed, visit)
    report(f"The town until settled: bytes on the link over the {used / 1e6:.1f} MB used", f"{fetched / used:.3f}",
           "1.05", fetched <= 1.05 * used)
    idle = 1 - link.seconds_to_carry(fetched) / seconds
    report(f"The link's idle share of those {seconds:.2f} s", f"{idle:.1%}", "10%", idle < 0.1)


def main():
    if drft.regions(WORLD):
        with Folder() as folder:
            run("worldcache-bake", "pack", WORLD, "-o", folder / "city.drftz", timeout=None)
            report_city(folder / "city.drftz")
    report_town(pathlib.Path(sys.argv[2]).resolve() if sys.argv[2:] else town.packed(town.generated(16, 1)))


if __name__ == "__main__":
    main()
