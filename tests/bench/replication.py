"""Three daemons on a three-node JetStream cluster: how soon an edit shows, how many it takes, and joining late."""
import contextlib
import json
import statistics
import time

from harness import Folder
from harness.fleet import FLAT, Replica, agreed
from harness.nats import Cluster
from measuring import report

FLOOD_S = 20
JOINS = 3
OBJECTS = 1000000


def figures(daemon, *arguments):
    return [json.loads(line) for line in daemon.run("tests/bench/replicas", *arguments).stdout.splitlines()]


def edit(folder, urls):
    with contextlib.ExitStack() as started:
        daemons = [started.enter_context(Replica(folder, f"daemon{n}", url)) for n, url in enumerate(urls)]
        daemons[0].add(500)
        agreed(daemons, 1)
        own, other = zip(*figures(daemons[0], "time", daemons[1].socket))
        report("a crate is in its own daemon's frame: median", f"{1000 * statistics.median(own):.1f} ms")
        later_ms = 1000 * statistics.median(b - a for a, b in zip(own, other))
        report("and in another's: median", f"{later_ms:.1f} ms later", "20 ms", later_ms <= 20)

        start = time.monotonic()
        before = daemons[0].info()["revision"]
        floods = [started.enter_context(daemon.spawn("tests/bench/replicas", "flood", FLOOD_S)) for daemon in daemons]
        seconds = [sum(int(flood.line()) for flood in floods) for _ in range(FLOOD_S)]
        for flood in floods:
            flood.finish()
        rate = (agreed(daemons)["revision"] - before) / (time.monotonic() - start)
        report(f"batches applied by all three, over {FLOOD_S} s", f"{rate:.0f} a second", "1,000", rate >= 1000)
        report("batches acknowledged in the slowest second", f"{min(seconds)}")


def join(folder, urls):
    """The crates go through the stream, so that a follower gets a snapshot and then whatever has come since."""
    city = {"city": {**FLAT, "replicate": {"nats": urls, "stream": "city"}}}
    with Replica(folder, "builder", None, others=city) as builder:
        builder.run("tests/bench/editor", "fill", OBJECTS, timeout=900)
        wanted, times = builder.ask("save", "info", "city"), []
        for n in range(JOINS):
            start = time.monotonic()
            with Replica(folder, f"follower{n}", urls, {**FLAT, "follower": True}, stream="city") as follower:
                follower.replication(state="ready")
                times.append(time.monotonic() - start)
                assert (follower.info()["edits"], wanted["objects"]) == (wanted["edits"], OBJECTS)
    median_s = statistics.median(times)
    report("a follower joins a world of a million objects: median", f"{median_s:.1f} s", "10 s", median_s < 10)


with Folder() as folder, Cluster(folder) as cluster:
    urls = [f"nats://127.0.0.1:{node.port()}" for node in cluster.nodes]
    edit(folder, urls)
    join(folder, urls)
