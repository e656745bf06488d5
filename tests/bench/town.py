"""A textured town from a cold cache at 12 Mbit/s and 40 ms, beside the time to download it as gltfpack -cc writes it.

It makes the town with `worldcache-bake town`, and keeps it and its imports in the build folder. Run by hand, with
tests/scenario in PYTHONPATH, it also takes any other model.
"""
import argparse
import contextlib
import json
import pathlib
import shutil
import statistics
import subprocess
import sys
import time

from harness import BUILD, Daemon, Folder, Nginx, program
from harness.link import Link
from measuring import report

BYTES_PER_S = 12e6 / 8
REACH_M = 2000
BLOCK_M = 100
KEPT = BUILD / "tests" / "bench" / "towns"
PARTS = "times", "crossing", "pictures", "larger"


def made(path, *command):
    """Runs a program that writes `path`, unless that is newer than the program and the files that it names."""
    inputs = [word for word in command if isinstance(word, pathlib.Path)]
    if not path.exists() or any(each.stat().st_mtime > path.stat().st_mtime for each in inputs):
        KEPT.mkdir(parents=True, exist_ok=True)
        subprocess.run([*map(str, command), "-o", path], check=True, stdout=subprocess.DEVNULL)
    return path


def generated(side, seed):
    return made(KEPT / f"town-{side}-{seed}.glb", program("worldcache-bake"), "town", "--side", side, "--seed", seed)


def imported(model, suffix, *options):
    return made(KEPT / (model.stem + suffix), program("worldcache-bake"), "import", model, *options)


def packed(model):
    return made(KEPT / f"{model.stem}.drftz", program("worldcache-bake"), "pack", imported(model, ".drft"))


@contextlib.contextmanager
def cold_start(path):
    """Gives the daemon, the link and the moment at which the daemon was started."""
    with Folder() as folder, Nginx(path.parent) as origin, Link(origin.port) as link:
        started = time.monotonic()
        with Daemon(folder, {"city": link.url(origin.url(path.name))}) as daemon:
            yield daemon, link, started


def arrive(path, spawn, until="settled"):
    """The seconds and the megabytes on the link at each event that tests/bench/visitor.c prints."""
    events = {}
    with cold_start(path) as (daemon, link, started), subprocess.Popen(
            [program("tests/bench/visitor"), *map(str, spawn)], env=daemon.env, stdout=subprocess.PIPE,
            text=True) as visitor:
        for line in visitor.stdout:
            events[line.strip()] = time.monotonic() - started, link.bytes_down() / 1e6
            if until in events:
                visitor.terminate()
                return events
    sys.exit(f"{path.name} never became {until} at {spawn}")


def report_slowest(what, arrivals, event, target_s):
    seconds, megabytes = max(events[event] for events in arrivals)
    report(what, f"{seconds:.2f} s, {megabytes:5.2f} MB", f"{target_s:g} s", seconds <= target_s)


def report_times(model, spawns):
    arrivals = [arrive(packed(model), spawn) for spawn in spawns]
    report_slowest("Collision underfoot", arrivals, "collision", 0.5)
    report_slowest("Playable to the horizon, in its own colours", arrivals, "playable", 3)
    report_slowest("Settled", arrivals, "settled", 12)
    arrivals = [arrive(imported(model, ".drft"), spawn, "playable") for spawn in spawns]
    report_slowest("Playable from the plain .drft", arrivals, "playable", 8)
    if shutil.which("gltfpack"):
        size = made(KEPT / f"{model.stem}-cc.glb", "gltfpack", "-cc", "-i", model).stat().st_size
        report("Downloading what gltfpack -cc writes, at the link's rate",
               f"{size / BYTES_PER_S:.0f} s, {size / 1e6:.0f} MB")


def report_crossing(model, start, length_m):
    with cold_start(packed(model)) as (daemon, _, _):
        printed = subprocess.run([program("tests/bench/visitor"), *map(str, (*start, length_m))], env=daemon.env,
                                 stdout=subprocess.PIPE, check=True).stdout
    met = json.loads(printed.splitlines()[-1])
    for what, key in ("with a hole", "with_holes"), ("with no collision", "without_collision"), ("untextured",) * 2:
        report(f"Frames {what}, over {length_m:g} m at 20 m/s", f"{met[key]} of {met['frames']}", "0", met[key] == 0)


def report_larger(model, larger, spawn):
    small_s, large_s = (statistics.median(arrive(path, spawn, "playable")["playable"][0] for _ in range(3))
                        for path in (packed(model), larger))
    report("Playable in a town of ten times the area", f"{large_s:.2f} s, {large_s / small_s:.2f} times",
           "1.5 times", large_s <= 1.5 * small_s)


def draw(daemon, name, camera, *options):
    at, look = (",".join(map(str, point)) for point in camera)
    subprocess.run([program("worldcache-view"), "city", "--screenshot", KEPT / name, "--size", "1920x1080", "--at", at,
                    "--look", look, "--reach", str(REACH_M), "--timeout", "600", *options], env=daemon.env, check=True)
    return KEPT / name


def psnr(picture, exact):
    return float(subprocess.check_output([program("tests/bench/pictures"), "psnr", picture, exact]))


def report_pictures(model, cameras):
    exact = {"city": imported(model, "-exact.drft", "--exact", "--levels", 1, "--collision", "none")}
    for name, camera in cameras.items():
        with Folder() as folder, Daemon(folder, exact, cache={"memory": "6GiB", "disk": 0}) as daemon:
            truth = draw(daemon, f"{model.stem}-{name}-exact.png", camera, "--detail", "finest")
        for state, target in ("playable", 23 if name == "street" else 28), ("settled", 32):
            with cold_start(packed(model)) as (daemon, _, _):
                decibels = psnr(draw(daemon, f"{model.stem}-{name}-{state}.png", camera, "--until", state), truth)
            report(f"PSNR against the exact model: {state}, {name}", f"{decibels:.1f} dB", f"{target} dB",
                   decibels >= target)
    print(f"the pictures are in {KEPT}")


def write_strip(path, model, camera):
    pictures = []
    for seconds in "1", "3", "12":
        with cold_start(packed(model)) as (daemon, _, _):
            pictures.append(draw(daemon, f"{model.stem}-{seconds}s.png", camera, "--until", seconds))
    subprocess.run([program("tests/bench/pictures"), "strip", path, *pictures], check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("world", nargs="?", help="not used; `make bench` gives it to every benchmark")
    parser.add_argument("--side", type=int, default=16, help="blocks of 100 m along each side")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model", type=pathlib.Path, help="another model, of that size around the origin")
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS[:-1],
                        help="all but `larger`, a town of ten times the area, by default")
    parser.add_argument("--larger", type=pathlib.Path, help="that town, packed, if one is at hand: it is slow to make")
    parser.add_argument("--strip", type=pathlib.Path, help="write pictures at 1, 3 and 12 seconds to this PNG file")
    options = parser.parse_args()
    model = options.model.resolve() if options.model else generated(options.side, options.seed)

    # The middles of blocks, where the streets are.
    first, last = (BLOCK_M * (block - options.side // 2 + 0.5) for block in (0, options.side - 1))
    spawns = (50, 4, 50), (first, 4, first), (last, 4, 50)
    cameras = {"street": ((50, 3, 50), (-50, 6, 35)), "roof": ((50, 30, 50), (-250, 0, -100)),
               "air": ((250, 200, 350), (0, 0, 0))}
    print(f"{model.name}, {model.stat().st_size / 1e6:.0f} MB, packed; 1080 px, 60 degrees, {REACH_M} m; "
          f"the slowest of {len(spawns)} spawns", flush=True)
    if "times" in options.parts:
        report_times(model, spawns)
    if "crossing" in options.parts:
        report_crossing(model, (first, 4, 50), last - first)
    if "larger" in options.parts:
        side = round(options.side * 10 ** 0.5)
        report_larger(model, options.larger.resolve() if options.larger else
                      imported(generated(side, options.seed), ".drftz"), spawns[0])
    elif "times" in options.parts:
        print("a town of ten times the area takes minutes and 5 GB to make, and is left out: see --parts larger")
    if "pictures" in options.parts and (BUILD / "worldcache-view").exists():
        report_pictures(model, cameras)
    if options.strip:
        write_strip(options.strip, model, cameras["roof"])


if __name__ == "__main__":
    main()
