"""What the benchmarks of a running daemon share. Each gets the path of a .drft file, and serves it as "city"."""
import contextlib
import json
import pathlib
import sys
import time

from harness import Daemon, Folder
from harness.client import Client

WORLD = pathlib.Path(*sys.argv[1:2])
MIB = 1 << 20


@contextlib.contextmanager
def serving(path=WORLD, memory="6GiB", workers=2, **world):
    with Folder() as folder, Daemon(folder, {"city": {"url": path, **world}}, cache={"memory": memory},
                                    workers=workers) as daemon:
        yield daemon


def box_of(daemon):
    daemon.world("city", "ready")
    with Client(daemon) as client:
        return client.call("catalog").worlds[0].box


def centre_of(daemon):
    """At about eye height."""
    box = box_of(daemon)
    return (box[0] + box[3]) / 2, min(max(2, box[1]), box[4]), (box[2] + box[5]) / 2


def percentile(values, percent):
    return sorted(values)[min(len(values) * percent // 100, len(values) - 1)]


def timed_run(daemon, client):
    """Lets a client of tests/bench/client.h go. Gives what it printed, the seconds, and the daemon's CPU seconds."""
    start, start_cpu = time.monotonic(), daemon.cpu_seconds()
    client.tell("go")
    figures = json.loads(client.line())
    return figures, time.monotonic() - start, daemon.cpu_seconds() - start_cpu


@contextlib.contextmanager
def warmed_up(daemon, name, *arguments):
    with daemon.spawn(f"tests/bench/{name}", *arguments) as client:
        client.line()
        yield client


def report(what, figure, target="", met=None):
    verdict = "" if met is None else f"target {target}: {'met' if met else 'MISSED'}"
    print(f"{what:<58} {figure:>18}  {verdict}".rstrip(), flush=True)
