"""What a town's decoded images take once a view has settled, and whether decoding them makes it playable any later.

It shares the town of town.py. Run by hand, with tests/scenario in PYTHONPATH, it also takes any other world.
"""
import argparse
import json
import pathlib
import statistics
import subprocess

from harness import program
from measuring import report
from town import cold_start, generated, packed

STORED, BLOCK_COMPRESSED = 0, 2
SPAWNS = (50, 4, 50), (-750, 4, -750), (750, 4, 50)


def visit(path, spawn, image_format):
    with cold_start(path) as (daemon, _, _):
        printed = subprocess.check_output([program("tests/bench/images"), *map(str, (*spawn, image_format))],
                                          env=daemon.env)
        return {**json.loads(printed), "cpu_s": daemon.cpu_seconds()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("world", nargs="?", help="not used; `make bench` gives it to every benchmark")
    parser.add_argument("--file", type=pathlib.Path, help="another world, 1.6 km wide around the origin")
    path = parser.parse_args().file
    path = path.resolve() if path else packed(generated(16, 1))
    stored, decoded = ([visit(path, spawn, image_format) for spawn in SPAWNS]
                       for image_format in (STORED, BLOCK_COMPRESSED))
    print(f"{path.name}; 1080 px, 60 degrees, 2000 m; 12 Mbit/s and 40 ms; {len(SPAWNS)} spawns")
    most = max(decoded, key=lambda figures: figures["bytes"])
    report("Block-compressed images, settled, at most", f"{most['bytes'] / 1e6:.1f} MB in {most['images']}", "128 MB",
           most["bytes"] <= 128e6)

    def medians(key):
        return [statistics.median(figures[key] for figures in visits) for visits in (decoded, stored)]
    ours, theirs = medians("playable_s")
    report("Playable: decoded, and as stored", f"{ours:.2f} s, {theirs:.2f} s", "1.1 times", ours <= 1.1 * theirs)
    report("Settled: decoded, and as stored", "{:.2f} s, {:.2f} s".format(*medians("settled_s")))
    report("The daemon's CPU time: decoded, and as stored", "{:.2f} s, {:.2f} s".format(*medians("cpu_s")))


if __name__ == "__main__":
    main()
