"""What a town's decoded images take once a view has settled, and whether decoding them makes anything else later.

It shares the town of town.py. Run by hand, with tests/scenario in PYTHONPATH, it also takes any other world.
"""
import argparse
import json
import pathlib
import statistics
import subprocess
import time

from harness import Daemon, Folder, drft, program
from harness.client import BLOCK_COMPRESSED, COLLISION, PLAYABLE, SETTLED, STORED, Client
from harness.picture import png
from measuring import report
from town import cold_start, generated, packed

SPAWNS = (50, 4, 50), (-750, 4, -750), (750, 4, 50)


def visit(path, spawn, image_format):
    with cold_start(path) as (daemon, _, _):
        printed = subprocess.check_output([program("tests/bench/images"), *map(str, (*spawn, image_format))],
                                          env=daemon.env)
        return {**json.loads(printed), "cpu_s": daemon.cpu_seconds()}


def collision_ms(image_count):
    """How long new collision takes to arrive while so many images of 4096 px are being decoded."""
    file, image = drft.town(side=9), png(4096, [bytes(range(256)) * 64] * 4096)
    for n in range(image_count):
        file.image(str(n), 4096, 4096, image, codec=1)
    with Folder() as folder, Daemon(folder, {"city": file.write(folder / "city.drft")}) as daemon, \
            Client(daemon) as client:
        drawing, walking = client.view("city", image_format=BLOCK_COMPRESSED), client.view("city", wants=COLLISION)
        drawing.move((0, 2, 400), 10)
        drawing.wait(PLAYABLE)
        times = []
        for x in range(-400, 401, 100):
            started = time.monotonic()
            walking.move((x, 2, -300), 10)
            walking.wait(PLAYABLE)
            times.append(1000 * (time.monotonic() - started))
        assert not (image_count and drawing.progress().state & SETTLED), "the decoding ended too soon"
        return statistics.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("world", nargs="?", help="not used; `make bench` gives it to every benchmark")
    parser.add_argument("--file", type=pathlib.Path, help="another world, 1.6 km wide around the origin")
    path = parser.parse_args().file
    path = path.resolve() if path else packed(generated(16, 1))
    stored, decoded = zip(*([visit(path, spawn, image_format) for image_format in (STORED, BLOCK_COMPRESSED)]
                            for spawn in SPAWNS))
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
    busy, idle = collision_ms(8), collision_ms(0)
    report("Collision while large images are decoded, and without", f"{busy:.1f} ms, {idle:.1f} ms", "5 ms more",
           busy <= idle + 5)


if __name__ == "__main__":
    main()
