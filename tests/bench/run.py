"""Runs benchmarks one after another, giving each the path of a .drft file as its only argument.

It exits with 1 if any of them does, or prints that a target is MISSED.
"""
import argparse
import os
import pathlib
import subprocess
import sys

SOURCE = pathlib.Path(__file__).resolve().parents[2]
sys.path.insert(0, str(SOURCE / "tests" / "scenario"))

from harness import BUILD  # noqa: E402


def processor():
    lines = pathlib.Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), os.uname().machine)


def ticks():
    """How long this machine's cores have worked, and how long a host has kept them waiting."""
    user, nice, system, _, _, irq, softirq, stolen = map(int, pathlib.Path("/proc/stat").read_text().split()[1:9])
    return user + nice + system + irq + softirq, stolen


def kit_city():
    """It takes 20 s to write, so the build folder keeps it."""
    path = BUILD / "tests" / "bench" / "kit_city.drft"
    if not path.exists():
        subprocess.run([sys.executable, SOURCE / "tests" / "bench" / "kit_city.py", f"{path}.part"], check=True)
        os.replace(f"{path}.part", path)
    return path


def command(bench):
    return [sys.executable, SOURCE / bench] if bench.suffix == ".py" else [BUILD / bench]


def passes(bench, world, environment):
    with subprocess.Popen([*command(bench), world], env=environment, stdout=subprocess.PIPE, text=True) as running:
        misses = 0
        for line in running.stdout:
            print(line, end="", flush=True)
            misses += "MISSED" in line
    return running.returncode == 0 and not misses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--world", default="", help="a .drft file; kit_city.py's by default")
    parser.add_argument("--only", default="", help="names of benchmarks, between commas or spaces")
    parser.add_argument("benches", nargs="*", type=pathlib.Path)
    options = parser.parse_args()

    benches = {bench.stem: bench for bench in options.benches}
    names = options.only.replace(",", " ").split() or list(benches)
    if unknown := [name for name in names if name not in benches]:
        sys.exit(f"no benchmark is called {unknown[0]}; ONLY takes {', '.join(benches)}")
    world = pathlib.Path(options.world).expanduser().resolve() if options.world else kit_city()
    if not world.is_file():
        sys.exit(f"there is no file {world}; a relative WORLD starts at the build folder")

    print(f"{processor()}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}")
    print(f"{world}, {world.stat().st_size / 1e6:.0f} MB")
    environment = {**os.environ, "PYTHONPATH": sys.path[0]}
    failed = []
    for name in names:
        print(f"\n==== {name}", flush=True)
        before = ticks()
        if not passes(benches[name], world, environment):
            failed.append(name)
        worked, stolen = (now - then for then, now in zip(before, ticks()))
        if stolen:
            print(f"(the host withheld {stolen / (worked + stolen):.0%} of the processor time that was asked for)")
    if failed:
        sys.exit(f"\nthese missed a target, or did not run to their end: {', '.join(failed)}")


if __name__ == "__main__":
    main()
