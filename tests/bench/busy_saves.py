"""What long batches, locked saves and crowded squares cost a player who has nothing to do with them."""
import concurrent.futures
import contextlib
import json
import sqlite3
import statistics

from harness import Daemon, Folder
from measuring import MIB, report, warmed_up

LAND = {"editable": True, "terrain": {"seed": 7}}
OTHERS = ["a", "b"]


@contextlib.contextmanager
def serving(**worlds):
    with Folder() as folder, Daemon(folder, worlds, state_dir=folder / "state") as daemon:
        yield daemon


def walk_beside(daemon, what, work, edits=True):
    with warmed_up(daemon, "editor", "walk", *["edit"] * edits) as walker:
        walker.tell("go")
        work()
        walker.tell("stop")
        frames, missed, longest_s = json.loads(walker.line())
    report(f"{what}: frames without collision", f"{missed} of {frames}", "none", missed == 0)
    if edits:
        report(f"{what}: the longest edit", f"{1000 * longest_s:.1f} ms", "50 ms", longest_s <= 0.05)


def in_others(run):
    with concurrent.futures.ThreadPoolExecutor(len(OTHERS)) as threads:
        list(threads.map(run, OTHERS))


def pass_days(daemon, name):
    daemon.ctl("advance", "day", name, "--days", 60)


def fill(daemon, name, x=0):
    daemon.ctl("tiles", "fill", name, "--box", f"{x},0,0,{x + 1024},256,1024", "--shape", "cube")


def edit_while_locked(daemon, name):
    daemon.world(name, "ready")
    with contextlib.closing(sqlite3.connect(daemon.folder / "state" / name / "save.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        daemon.ctl("object", "add", name, "--kind", "crate", "--at", "0,0,0", code=1)


for what, work in ("batches of 60 days", pass_days), ("fills", fill), ("locked saves", edit_while_locked):
    with serving(city=LAND, a=LAND, b=LAND) as daemon:
        walk_beside(daemon, f"beside two {what}", lambda: in_others(lambda name: work(daemon, name)))
with serving(city=LAND) as daemon:
    walk_beside(daemon, "in a world where 60 days pass", lambda: pass_days(daemon, "city"), edits=False)

with serving(city={"editable": True, "terrain": {"flat": 0}}) as daemon:
    times_ms = [1000 * float(line) for line in daemon.run("tests/bench/editor", "crowd").stdout.split()]
    unwatched, watched = times_ms[:len(times_ms) // 2], times_ms[len(times_ms) // 2:]
    for name, average in ("median", statistics.median), ("mean", statistics.mean):
        report(f"a commit among 3,750 crates, unwatched: {name}", f"{average(unwatched):.2f} ms")
        report(f"the same while someone watches: {name}", f"{average(watched):.2f} ms", "1 ms more at most",
               average(watched) <= average(unwatched) + 1)

with serving(city={"editable": True}) as daemon:
    daemon.world("city", "ready")
    idle_bytes = daemon.private_bytes()
    for number in range(4):
        fill(daemon, "city", 1024 * number)
    daemon.ctl("object", "add", "city", "--kind", "crate", "--at", "0,300,0")
    grown = (daemon.private_bytes() - idle_bytes) / MIB
    report("memory beside the budget after four fills of 1024 x 256 x 1024", f"{grown:.0f} MiB", "32 MiB", grown <= 32)
