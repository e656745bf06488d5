"""How soon a follower joins a world of a million objects, and how large changes are."""
import pathlib
import statistics
import time

from harness import Daemon, Folder
from measuring import MIB, report

LAND = {"editable": True, "terrain": {"seed": 7}}
OBJECTS = 1000000
JOINS = 3


def peak_bytes(daemon):
    lines = pathlib.Path(f"/proc/{daemon.process.pid}/status").read_text().splitlines()
    return sum(1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM:"))


def join(leader, folder, number):
    """The seconds that it takes, those of both daemons' processors, and the memory that the follower gains."""
    with Daemon(folder, {"city": {**LAND, "follower": True}}, name=str(number),
                state_dir=folder / str(number)) as follower:
        follower.world("city", "ready")
        before = peak_bytes(follower)
        start, start_cpu = time.monotonic(), leader.cpu_seconds() + follower.cpu_seconds()
        leader.ctl("changes", "snapshot", "city", "-o", folder / "snapshot", timeout=300)
        follower.ctl("changes", "load", "city", folder / "snapshot", timeout=300)
        assert follower.ask("save", "info", "city") == leader.ask("save", "info", "city")
        return (time.monotonic() - start, leader.cpu_seconds() + follower.cpu_seconds() - start_cpu,
                peak_bytes(follower) - before)


with Folder() as folder, Daemon(folder, {"city": LAND}) as leader:
    leader.run("tests/bench/editor", "fill", OBJECTS, timeout=900)
    seconds, cpu_seconds, gained = map(statistics.median, zip(*(join(leader, folder, n) for n in range(JOINS))))
    report("a follower joins a million objects", f"{seconds:.1f} s", "under 10 s", seconds < 10)
    report("  both daemons' processor time", f"{cpu_seconds:.1f} s")
    report("  the memory that the follower takes meanwhile", f"{gained / MIB:.0f} MiB", "under 64 MiB",
           gained < 64 * MIB)
    report("  its snapshot", f"{(folder / 'snapshot').stat().st_size / MIB:.1f} MiB")
    after = leader.ask("save", "info", "city")["revision"]
    for count in range(1, 101):
        leader.ctl("object", "add", "city", "--kind", "crate", "--at", f"{count * 7.31},2.5,{count * 1.7}")
        if count in (1, 100):
            size = leader.ask("changes", "read", "city", "--after", after, "-o", folder / "changes")["bytes"]
            report(f"a batch of one new object, sent {count} at a time", f"{size / count:.0f} bytes")
