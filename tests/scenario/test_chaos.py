"""Three daemons and a real three-node JetStream cluster under seeded random edits, while both are killed, stopped and
cut off. `make check` runs a short round, and `make chaos CHAOS_FAULTS=1000` a long one.

NATS takes about five seconds to choose a leader, so a long run is quicker with several fleets side by side.
"""
import collections
import concurrent.futures
import contextlib
import heapq
import itertools
import json
import os
import random
import shutil
import signal
import time

from harness import Folder, Scenario, main
from harness.client import NOT_FOUND
from harness.fleet import Replica, agreed
from harness.nats import Cluster, needs_nats

FAULTS = int(os.environ.get("CHAOS_FAULTS", 8))
SEED = int(os.environ.get("CHAOS_SEED", 1))
IS_LONG = FAULTS > 20
FLEETS = 3 if IS_LONG else 1
MEAN_GAP_S, LONGEST_FAULT_S, EDITOR_PAUSE_MS = (2.4, 5, 120) if IS_LONG else (0.4, 1, 30)
FAULTS_BETWEEN_CHECKS = 50
WORLD = {"editable": True, "terrain": {"seed": 7}}
RAYS = "".join(f"{x + 0.3} 500 {z + 0.6} 0 -1 0 2000\n" for x in range(0, 64, 2) for z in range(0, 64, 2))


class Fleet:
    """Each fault is a generator that does its harm, yields, and then mends it."""

    def __init__(self, test, started, seed):
        self.test, self.random, self.seed = test, random.Random(seed), seed
        folder = started.enter_context(Folder())
        self.cluster = started.enter_context(Cluster(folder, max_payload=4096))
        self.links = [[node.relay() for node in self.cluster.nodes] for _ in range(3)]
        self.daemons = [started.enter_context(Replica(folder, f"daemon{n}", [link.url for link in links], WORLD,
                                                      snapshot_every="16KiB")) for n, links in enumerate(self.links)]
        self.answers = {}  # by editor and number: the result, and the first id
        self.counts = collections.Counter()
        self.rounds = itertools.count()

    def kill_daemon(self, n):
        self.daemons[n].kill()
        yield
        self.daemons[n].start()

    def wipe_daemon(self, n):
        """It comes back as a new machine would."""
        self.daemons[n].kill()
        shutil.rmtree(self.daemons[n].state, ignore_errors=True)
        yield
        self.daemons[n].start()

    def stop_daemon(self, n):
        self.daemons[n].process.send_signal(signal.SIGSTOP)
        yield
        self.daemons[n].process.send_signal(signal.SIGCONT)

    def cut(self, relays, how):
        loses_all = self.random.random() < 0.5
        for relay in relays:
            setattr(relay, how, True)
        yield
        for relay in relays:
            if loses_all:
                relay.hang_up()
            setattr(relay, how, False)

    def cut_daemon(self, n):
        return self.cut(self.links[n], self.random.choice(["is_cut", "is_deaf"]))

    def kill_node(self, n):
        self.cluster.nodes[n].kill()
        yield
        self.cluster.nodes[n].start()

    def stop_node(self, n):
        self.cluster.nodes[n].pause()
        yield
        self.cluster.nodes[n].resume()

    def cut_node(self, n):
        """From the others, while its clients still reach it."""
        return self.cut([relay for ends, relay in self.cluster.routes.items() if n in ends], "is_cut")

    def faults(self):
        """Every kind in turn, in a random order."""
        kinds = [self.kill_daemon, self.kill_daemon, self.wipe_daemon, self.stop_daemon, self.cut_daemon,
                 self.kill_node, self.stop_node, self.cut_node]
        while True:
            yield from self.random.sample(kinds, len(kinds))

    def do_harm(self, count):
        """Faults overlap, and each machine has one at a time."""
        under_way, order = [], itertools.count()

        def mend_until(moment):
            while under_way and under_way[0][0] <= moment:
                ends, _, _, fault = heapq.heappop(under_way)
                time.sleep(max(ends - time.monotonic(), 0))
                next(fault, None)

        for kind in itertools.islice(self.faults(), count):
            starts = time.monotonic() + self.random.uniform(0, 2 * MEAN_GAP_S)
            mend_until(starts)
            time.sleep(max(starts - time.monotonic(), 0))
            victim = kind.__name__.partition("_")[2], self.random.randrange(3)
            mend_until(max((ends for ends, _, whom, _ in under_way if whom == victim), default=0))
            fault = kind(victim[1])
            next(fault)
            ends = time.monotonic() + LONGEST_FAULT_S * self.random.random() ** 2
            heapq.heappush(under_way, (ends, next(order), victim, fault))
            self.counts[kind.__name__] += 1
        mend_until(float("inf"))

    def run_round(self, faults):
        number = next(self.rounds)
        with contextlib.ExitStack() as started:
            editors = {f"{number}.{n}": started.enter_context(daemon.spawn(
                "tests/scenario/tools/random_editor", f"{number}.{n}", self.random.getrandbits(63), EDITOR_PAUSE_MS))
                for n, daemon in enumerate(self.daemons)}
            firsts = {name: editor.line() for name, editor in editors.items()}
            self.do_harm(faults)
            for editor in editors.values():
                editor.tell("stop")
            for name, editor in editors.items():
                for line in itertools.chain([firsts[name]], iter(editor.line, "done")):
                    n, result, first_id, is_repeated = json.loads(line)
                    self.test.assertIn(result, (0, NOT_FOUND), editor.errors())
                    self.answers[name, n] = result, first_id
                    self.counts.update(["refused" if result else "acknowledged"] + ["repeated"] * is_repeated)
                editor.finish()
        self.check()

    def check(self):
        test = self.test
        acknowledged = {batch: first_id for batch, (result, first_id) in self.answers.items() if result == 0}
        test.assertEqual(agreed(self.daemons, len(acknowledged))["revision"], len(acknowledged))
        objects, *others = (daemon.objects() for daemon in self.daemons)
        test.assertTrue(all(other == objects for other in others))
        records = [(item["id"], *item["data"].split()) for item in objects if item["id"] % 2]
        test.assertEqual(len(records), len(acknowledged))
        test.assertEqual({(name, int(n)): id for id, name, n, _ in records}, acknowledged)
        for name in {name for name, _ in acknowledged}:
            numbers = [int(n) for _, editor, n, _ in records if editor == name]
            test.assertEqual(numbers, sorted(numbers))
        taken = [int(prize) for *_, prize in records if prize != "0"]
        left = [item["id"] for item in objects if item["id"] % 2 == 0]
        test.assertEqual(sorted(taken + left), [id + 1 for id, *_ in records])
        test.assertEqual(len({daemon.ask("changes", "info", "yard")["log"] for daemon in self.daemons}), 1)
        hits, *others = (daemon.ask_list("raycast", "yard", stdin=RAYS) for daemon in self.daemons)
        test.assertTrue(all(hit["hit"] for hit in hits) and all(other == hits for other in others))

    def run(self, faults):
        try:
            for done in range(0, faults, FAULTS_BETWEEN_CHECKS):
                self.run_round(min(FAULTS_BETWEEN_CHECKS, faults - done))
                if IS_LONG:
                    print(f"seed {self.seed}: {dict(self.counts)}", flush=True)
        except BaseException as error:
            print(f"==== seed {self.seed}: {error!r:.3000}", *(daemon.log()[-2000:] for daemon in self.daemons),
                  sep="\n----\n", flush=True)
            raise
        for what, phrase in ("snapshots loaded", "loading the stream's"), ("reads not confirmed", "do not agree"):
            self.counts[what] = sum(daemon.log().count(phrase) for daemon in self.daemons)
        return self.counts


@needs_nats
class Chaos(Scenario):
    def run_fleet(self, n):
        with contextlib.ExitStack() as started:
            return Fleet(self, started, SEED + n).run((FAULTS + n) // FLEETS)

    def test_every_acknowledged_batch_is_on_every_daemon_exactly_once(self):
        with concurrent.futures.ThreadPoolExecutor(FLEETS) as pool:
            others = pool.map(self.run_fleet, range(1, FLEETS))
            counts = sum(others, self.run_fleet(0))
        print(f"{FAULTS} faults: {dict(sorted(counts.items()))}")


if __name__ == "__main__":
    main()
