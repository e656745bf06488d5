"""A daemon with nothing to do."""
import time

from harness.client import Client
from measuring import centre_of, report, serving

SECONDS = 4


def measure(what, tick):
    daemon.loads_at_rest()
    start, start_cpu = time.monotonic(), daemon.cpu_seconds()
    while time.monotonic() < start + SECONDS:
        tick()
        time.sleep(1 / 60)
    share = (daemon.cpu_seconds() - start_cpu) / (time.monotonic() - start)
    report(what, f"{share:.3%} of a core", "under 0.5%", share < 0.005)


def stand_still():
    view.move(centre, 2000)
    view.look()


with serving(memory="256MiB") as daemon:
    centre = centre_of(daemon)
    measure("no client", lambda: None)
    with Client(daemon) as client:
        view = client.view("city")
        view.settle(centre, 2000)
        measure("a view that stands still, taking 60 frames a second", stand_still)
