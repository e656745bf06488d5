"""Fails the daemon's Nth allocation, read, write or sync in a short run with files, land and edits, and finds the world
whole afterwards, with no restart. `make check` tries a seeded sample of the Ns, and `make check-failing` every one."""
import concurrent.futures
import contextlib
import json
import os
import random
import re
import shutil
import signal
import sqlite3

from harness import Daemon, Folder, Scenario, drft, main, run, wait_until
from harness.client import COMPLETE, Client
from harness.quarry import Quarry

EVERY_N = bool(os.environ.get("FAIL_EVERY_N"))
NEVER = 10 ** 9
# A run has too many allocations to give each a run of its own, so one run fails several, this far apart.
ALLOCATIONS_APART = 2003
EDITS = "".join(json.dumps(edit) + "\n" for edit in (
    {"edit": "object add", "kind": "crate", "at": [3, 0, 4]},
    {"edit": "ground raise", "at": [8, 8], "radius": 4, "by": 1},
    {"edit": "tiles fill", "box": [2, 0, 8, 4, 2, 10], "shape": "cube"},
    {"edit": "advance day"}))


class FailingCalls(Scenario):
    def setUp(self):
        super().setUp()
        remote = drft.town(side=2, copies=2).write(self.folder / "remote.drft")
        local = drft.town(side=1, copies=2).write(self.folder / "local.drft")
        quarry = Quarry(2).file
        for height in range(1, 300):  # so many that its index comes in pages
            quarry.shape(*drft.box_triangles((0, 0, 0, 1, height, 1)))
        run("worldcache-bake", "pack", quarry.write(self.folder / "quarry.drft"), "-o", self.folder / "packed.drft")
        origin = self.nginx()
        files = [{"url": origin.url(remote.name)}, {"url": local, "at": [0, 20, 0]},
                 {"url": origin.url("packed.drft"), "at": [-95, -2, 0]}]
        self.worlds = {"w": {"files": files, "terrain": {"seed": 7}, "editable": True}}
        # Each run starts from a save and a cache that have something in them, and adds to both.
        self.before = self.folder / "before"
        self.before.mkdir()
        with self.daemon_in(self.before) as daemon:
            daemon.ctl("object", "add", "w", "--kind", "crate", "--at", "5,0,5")
            daemon.ctl("prefetch", "w", "--at", "-90,0,-90", "--radius", 1)
        self.whole, _ = self.run_failing("sync", NEVER)

    def daemon_in(self, folder, **options):
        return Daemon(folder, self.worlds, state_dir=folder / "state", cache={"memory": "64MiB"}, workers=1, **options)

    def play(self, daemon):
        """Edits and looks, trying again as a game would. Gives what it then sees and what is saved."""
        wait_until(lambda: not daemon.ctl("batch", "w", "--key", "k", stdin=EDITS, code=None).returncode, "the edit")
        revision = daemon.status()["worlds"]["w"]["revision"]
        with Client(daemon) as client:
            view = client.view("w")
            view.move((4, 10, 4), 12)

            def complete():
                state, frame = view.progress().state, view.take()
                seen = state & COMPLETE and frame.revision >= revision and (frame.holes, frame.digest(), frame.revision)
                frame.release()
                return seen
            seen = wait_until(complete, "the whole world")
        saved = wait_until(lambda: daemon.ctl("--json", "save", "info", "w", code=None).stdout, "the save")
        return seen, json.loads(saved)

    def run_failing(self, kind, first):
        """Gives what play() found, and how many calls of that kind there were."""
        with Folder() as folder:
            for name in "state", "cache":
                shutil.copytree(self.before / name, folder / name)
            orders = f"{kind} {first} {ALLOCATIONS_APART if kind == 'allocation' else NEVER}"
            with self.daemon_in(folder, executable="tests/scenario/tools/failing", env={"FAIL": orders}) as daemon:
                try:
                    found = self.play(daemon)
                    daemon.process.send_signal(signal.SIGUSR1)
                    calls = wait_until(lambda: re.search(r"calls: (\d+)", daemon.log()), "the count")

                    def healed():
                        status = daemon.status()
                        world = status["worlds"]["w"]
                        return (world["state"], world["error"], status["fetch"]["cache_error"]) == ("ready", None, None)
                    wait_until(healed, "the errors to pass")
                except AssertionError as error:
                    raise AssertionError(f"FAIL='{orders}': {error}\n{daemon.log()[-3000:]}") from None
            with contextlib.closing(sqlite3.connect(folder / "state/w/save.sqlite")) as save:
                self.assertEqual(save.execute("PRAGMA integrity_check").fetchall(), [("ok",)])
            return found, int(calls[1])

    def fail_each(self, kind, sample):
        _, calls = self.run_failing(kind, NEVER)
        self.assertGreater(calls, 0)
        numbers = range(1, 1 + min(calls, ALLOCATIONS_APART))
        chosen = numbers if EVERY_N else random.Random(1).sample(numbers, min(sample, len(numbers)))
        print(f"{kind}: {calls} calls, {len(chosen)} runs")
        with concurrent.futures.ThreadPoolExecutor(2) as runs:
            for first, future in [(first, runs.submit(self.run_failing, kind, first)) for first in chosen]:
                with self.subTest(kind=kind, first=first):
                    self.assertEqual(future.result()[0], self.whole)

    def test_failed_allocations_pass(self):
        self.fail_each("allocation", 24)

    def test_a_failed_read_passes(self):
        self.fail_each("read", 12)

    def test_a_failed_write_passes(self):
        self.fail_each("write", 12)

    def test_a_failed_sync_passes(self):
        self.fail_each("sync", 6)


if __name__ == "__main__":
    main()
