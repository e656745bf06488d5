"""From a view's move to its new frame, with 2 km of reach and everything resident."""
import concurrent.futures
import itertools
import json
import threading

from harness import run
from harness.client import COLLISION, DRAWING, FINEST, IMAGES, SETTLED, Client
from measuring import MIB, centre_of, percentile, report, serving, timed_run, warmed_up

MOVES = 1500
WANTS = DRAWING | IMAGES | COLLISION


def keep_workers_busy(client, first_mask, stop):
    """Views with other attributes share no mesh, so each has to be expanded afresh."""
    for mask in itertools.count(first_mask, 2):
        attributes = 0x7FF & ~(mask % 256 << 3)
        view = client.view("city", wants=DRAWING, detail=FINEST, max_bytes=256 * MIB, attributes=attributes)
        view.move(centre, 2000)
        view.wait(SETTLED)
        view.close()
        if stop.is_set():
            return


def measure(what, target_ms, mover):
    times_ns, seconds, cpu_seconds = timed_run(daemon, mover)
    p99_ms = percentile(times_ns, 99) / 1e6
    report(f"{what}: the daemon's load", f"{cpu_seconds / seconds:.2f} cores")
    report(f"{what}: median", f"{percentile(times_ns, 50) / 1e6:.2f} ms")
    report(f"{what}: p99", f"{p99_ms:.2f} ms", f"under {target_ms} ms", p99_ms < target_ms)


echoes_ns = json.loads(run("tests/bench/echo", MOVES).stdout)
report("a process that only answers: median, p99",
       f"{percentile(echoes_ns, 50) / 1e6:.2f}, {percentile(echoes_ns, 99) / 1e6:.2f} ms")
with serving(memory="4GiB") as daemon:
    centre = centre_of(daemon)
    with warmed_up(daemon, "mover", *centre, 2000, MOVES, WANTS) as mover:
        measure("idle workers", 2, mover)
    with warmed_up(daemon, "mover", *centre, 2000, MOVES, WANTS) as mover, Client(daemon) as one, \
            Client(daemon) as two, concurrent.futures.ThreadPoolExecutor() as threads:
        stop = threading.Event()
        jobs = [threads.submit(keep_workers_busy, client, number, stop) for number, client in enumerate((one, two), 1)]
        try:
            measure("saturated workers", 5, mover)
        finally:
            stop.set()
        for job in jobs:
            job.result()
