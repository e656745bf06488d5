"""The memory of the daemon and its clients together, when each client has read all of its frame."""
import contextlib
import pathlib
import re

from harness.client import Client
from measuring import MIB, centre_of, report, serving


def pss_bytes(process):
    return 1024 * int(re.search(r"\nPss: +(\d+)", pathlib.Path(f"/proc/{process.pid}/smaps_rollup").read_text())[1])


def total_bytes(count):
    with serving(memory="1GiB") as daemon, contextlib.ExitStack() as stack:
        centre = centre_of(daemon)
        clients = [stack.enter_context(Client(daemon)) for _ in range(count)]
        for client in clients:
            view = client.view("city")
            view.settle(centre, 400)
            view.take().checksum()
        return sum(pss_bytes(program.process) for program in [daemon, *clients])


one, eight = total_bytes(1), total_bytes(8)
report("one client with 400 m of reach, and the daemon (PSS)", f"{one / MIB:.0f} MiB")
report("eight at that place", f"{eight / MIB:.0f} MiB")
report("eight over one", f"{eight / one:.3f}", "under 1.1", eight < 1.1 * one)
