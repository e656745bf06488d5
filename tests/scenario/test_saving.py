"""Saves: what survives, what is refused, and backups. $KILL_ROUNDS=200 runs the whole of the first test."""
import concurrent.futures
import contextlib
import fcntl
import json
import os
import random
import resource
import shutil
import sqlite3
import time

from harness import SOURCE, Daemon, main, sanitized, wait_until
from harness.client import LISTS
from harness.editing import FLAT, ROCKS, VALLEY, Editing

FIXTURES = SOURCE / "tests" / "fixtures" / "saves"


def run_sql(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


class Durability(Editing):
    def check_whole_batches(self, least):
        """Of the sender's. Gives how many there are."""
        numbers = [int(item["data"]) for item in self.each("object list")]
        count = len(numbers) // 2
        self.assertEqual(numbers, [number for number in range(1, count + 1) for _ in range(2)])
        self.assertEqual(self.heights((0, 0)), [count / 64])
        self.assertGreaterEqual(count, least)
        return count

    def test_sigkill_loses_no_acknowledged_batch_halves_none_and_doubles_none(self):
        chance = random.Random(1)
        acknowledged = 0
        with self.open(FLAT).spawn("tests/scenario/tools/batch_sender") as sender:
            for _ in range(int(os.environ.get("KILL_ROUNDS", 15))):
                count = self.do("save info")["objects"] // 2
                while acknowledged <= count:
                    acknowledged = int(sender.line())
                time.sleep(chance.uniform(0, 0.01))
                self.yard.kill()
                # It is held still, so that the save is seen before anything is sent again.
                sender.pause()
                self.yard.start()
                info = self.do("save info")
                self.assertGreaterEqual(info["objects"], 2 * acknowledged)
                self.assertEqual([info["objects"] / 128], self.heights((0, 0)))
                sender.resume()
            sender.finish()
            while not (line := sender.line()).startswith("done"):
                acknowledged = int(line)
        self.assertEqual(self.check_whole_batches(acknowledged), acknowledged)

    def test_a_key_is_applied_once_and_revisions_outlast_the_daemon(self):
        self.open(FLAT).world("yard", "ready")
        self.restart()
        record = {path: path.read_bytes() for path in (self.folder / "state" / ".worlds").iterdir()}
        first = self.do("object add", kind="crate", at=(0, 0, 0), key="order 7")
        self.yard.kill()
        for path, before in record.items():  # as where the kill comes before the record is written again
            path.write_bytes(before)
        self.yard.start()
        self.assertEqual(self.do("object add", kind="crate", at=(0, 0, 0), key="order 7"), {**first, "repeated": True})
        self.assertIn("used for other edits", self.refusal("object add", kind="hut", at=(0, 0, 0), key="order 7"))
        self.assertEqual(self.client(self.yard).view("yard").settle((0, 2, 0), 9).revision, first["revision"])
        self.assertEqual((self.ids(), self.do("advance day")["revision"]), ([1], first["revision"] + 1))

    def test_a_full_disk_fails_the_edit_and_loses_nothing(self):
        self.open(FLAT)
        self.add((100, 0, 0))
        limits = resource.prlimit(self.yard.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self.yard.process.pid, resource.RLIMIT_FSIZE, (256 << 10, limits[1]))
        self.assertIn("cannot be saved", self.refusal("ground raise", at=(0, 0), radius=200, by=1))
        self.assertEqual((self.ids(), self.heights((0, 0))), ([1], [0]))
        resource.prlimit(self.yard.process.pid, resource.RLIMIT_FSIZE, limits)
        self.add((101, 0, 0))
        self.yard.kill()
        self.yard.start()
        self.assertEqual((self.ids(), self.heights((0, 0))), ([1, 2], [0]))

    def test_a_backup_taken_during_edits_is_whole_and_views_follow_its_restoring(self):
        backup = self.folder / "backup"
        with self.open(FLAT).spawn("tests/scenario/tools/batch_sender") as sender:
            acknowledged = int(sender.line())
            self.do("save backup", backup)
            sender.finish()
        hut = self.add((0, 9, 0), "hut")
        view = self.client(self.yard).view("yard")
        before = view.settle((0, 2, 0), 50, depth=LISTS)
        restored = self.do("save restore", backup)
        after = self.shown(view, restored, LISTS)
        self.assertEqual([any(draw.material_name == "hut" for draw in frame.draws) for frame in (before, after)],
                         [True, False])
        self.assertGreater(restored["revision"], before.revision)
        self.restart()
        self.check_whole_batches(acknowledged)
        self.assertGreater(self.add((0, 0, 0)), hut)

        self.do("save backup", backup)
        with concurrent.futures.ThreadPoolExecutor(1) as thread:
            os.mkfifo(self.folder / "pipe")
            piped = thread.submit((self.folder / "pipe").read_bytes)
            self.do("save backup", self.folder / "pipe")
        self.assertEqual(piped.result(), backup.read_bytes())

        for content in b"", b"not a save", backup.read_bytes()[:-4096]:
            (self.folder / "bad").write_bytes(content)
            self.assertIn("damaged", self.refusal("save restore", self.folder / "bad"))
        self.do("save restore", self.save.with_name("before-restore.sqlite"))
        self.assertIn(hut, self.ids())


class PassingErrors(Editing):
    def stop_with_a_crate(self):
        self.open(FLAT)
        self.add((0, 0, 0))
        self.yard.stop()

    def test_a_save_that_is_locked_at_the_start_opens_once_it_is_free(self):
        self.stop_with_a_crate()
        with contextlib.closing(sqlite3.connect(self.save)) as other:
            other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
            self.yard.start()
            error = wait_until(lambda: self.yard.status()["worlds"]["yard"]["error"], "the cause")
            self.assertRegex(error, "save.sqlite: another program has the database locked$")
        self.assertIsNone(self.yard.world("yard", "ready")["error"])
        self.assertEqual((self.add((5, 0, 5)), self.below(0, 0)["id"]), (2, 1))

    def test_a_full_disk_still_serves_the_save_and_gives_a_backup(self):
        self.stop_with_a_crate()
        # The folder's lock holds the daemon back until it can write no file as large as the index of SQLite's log.
        folder = os.open(self.save.parent, os.O_RDONLY)
        fcntl.flock(folder, fcntl.LOCK_EX)
        self.yard.start()
        view = self.client(self.yard).view("yard")
        wait_until(lambda: view.progress() and self.yard.status()["views"], "the view's page, which counts as a file")
        limits = resource.prlimit(self.yard.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self.yard.process.pid, resource.RLIMIT_FSIZE, (16 << 10, limits[1]))
        os.close(folder)
        self.yard.world("yard", "ready")
        frame = view.settle((0, 2, 0), 9, depth=LISTS)
        self.assertEqual((self.ids(), sum(draw.instance_count for draw in frame.draws)), ([1], 1))
        self.assertRegex(self.refusal("object add", kind="crate", at=(5, 0, 5)), "cannot be saved.*File too large")
        self.assertEqual(self.do("save backup", self.folder / "backup")["bytes"], self.save.stat().st_size)
        resource.prlimit(self.yard.process.pid, resource.RLIMIT_FSIZE, limits)
        self.assertEqual((self.add((5, 0, 5)), self.yard.world("yard")["error"]), (2, None))
        self.assertEqual((self.do("save restore", self.folder / "backup")["objects"], self.ids()), (1, [1]))

    def test_commits_that_wait_hold_up_neither_reads_nor_another_world(self):
        stuck = ["yard", "a", "b"]
        self.yard = self.daemon({name: FLAT for name in [*stuck, "free"]}, state_dir=self.folder / "state")

        def add(name, x):
            return self.yard.ask("object", "add", name, "--kind", "crate", "--at", f"{x},0,0")["id"]
        for name in stuck:
            add(name, 0)
        self.restart()
        with concurrent.futures.ThreadPoolExecutor(len(stuck)) as threads:
            with contextlib.ExitStack() as locks:
                for name in stuck:
                    self.yard.world(name, "ready")
                    other = sqlite3.connect(self.folder / "state" / name / "save.sqlite")
                    locks.enter_context(contextlib.closing(other)).execute("BEGIN IMMEDIATE")
                is_locked = True

                def add_until_free(name):
                    """Keeps a commit waiting for as long as the lock is held, however long that is."""
                    while self.yard.ctl("object", "add", name, "--kind", "crate", "--at", "9,0,0",
                                        code=None if is_locked else 0).returncode:
                        pass
                waiting = [threads.submit(add_until_free, name) for name in stuck]
                for name in stuck:
                    wait_until(lambda name=name: "locked" in (self.yard.world(name)["error"] or ""), "a commit to wait")
                self.assertEqual((add("free", 0), self.below(0, 0)["id"], self.ids()), (1, 1, [1]))
            is_locked = False
            for commit in waiting:
                commit.result()
        self.assertEqual((self.ids(), self.yard.world("yard")["error"]), ([1, 2], None))


class Growth(Editing):
    def log_bytes(self):
        return self.save.with_name("save.sqlite-wal").stat().st_size

    def test_the_log_is_reused_under_steady_edits(self):
        with self.open(FLAT).spawn("tests/scenario/tools/batch_sender") as sender:
            largest = 0
            while int(sender.line()) < 1500:  # each commit writes some 50 KB, for four batches at most
                largest = max(largest, self.log_bytes())
            sender.finish()
        self.assertLess(largest, 9 << 20)

    def test_the_log_and_the_memory_of_large_batches_come_back(self):
        self.open({"editable": True}).world("yard", "ready")
        idle_bytes = self.yard.private_bytes()
        for material in 1, 2:
            self.do("tiles fill", box=(0, 0, 0, 1024, 64, 1024), shape="cube", material=material)
            wait_until(lambda: self.log_bytes() < 1 << 20, "the log to shrink")
        self.assertGreater(self.save.stat().st_size, 24 << 20)
        if not sanitized():
            wait_until(lambda: self.yard.private_bytes() < idle_bytes + (12 << 20), "the memory to come back")


class Refusals(Editing):
    def test_a_config_that_would_move_the_ground_is_refused_with_the_ways_out(self):
        world = {**VALLEY, "kinds": {"post": {"box": [1, 2, 1]}}}
        self.open({**world, "terrain": {"seed": 1}}).world("yard", "ready")
        self.configure(world)
        self.yard.ctl("reload")
        self.add((0, 0, 0), "post")
        fingerprint = self.do("save info")["fingerprint"]
        self.do("save backup", self.folder / "backup")
        for cause, change in (("kinds.post: box 1 x 2 x 1", {"kinds": {}}),
                              ("rocks.density: 1,", {"scatter": {"packs": {"rocks": {**ROCKS, "density": 0.5}}}}),
                              ("terrain.seed: 7, and the config now has 8", {"terrain": {"seed": 8}})):
            self.configure({**world, **change})
            self.assertRegex(self.yard.ctl("reload", code=1).stderr, f'{cause}.*Put that back.*"{fingerprint}"')
        self.yard.stop()
        saved = self.save.read_bytes()
        self.yard.start()
        self.assertRegex(self.yard.world("yard", "failed")["error"], f'terrain.seed: 7.*"{fingerprint}"')
        self.assertIn("terrain.seed", self.refusal("object add", kind="crate", at=(0, 0, 0)))
        self.assertIn("terrain.seed", self.refusal("save restore", self.folder / "backup"))
        self.assertEqual(self.save.read_bytes(), saved)

        self.configure({**world, "terrain": {"seed": 8}, "carry_over": fingerprint})
        self.yard.ctl("reload")
        self.assertEqual(self.ids(), [1])
        self.assertNotEqual(self.do("save info")["fingerprint"], fingerprint)

    def test_looks_and_new_kinds_are_free_to_change(self):
        self.open(VALLEY)
        self.add((0, 0, 0))
        before = self.do("save info")
        recoloured = {**VALLEY, "scatter": {"packs": {"rocks": {**ROCKS, "colour": "#f00", "reach": 99}}}}
        self.configure(recoloured)
        self.restart()
        self.assertEqual(self.do("save info"), before)
        self.configure({**recoloured, "kinds": {"post": {"box": [1, 2, 1]}}})
        self.yard.ctl("reload")
        self.assertEqual((self.add((5, 50, 5), "post"), self.below(5, 5)["point"][1]), (2, 52))

    def test_a_new_heightmap_is_refused_while_the_old_one_serves(self):
        heights = self.folder / "heights.raw"
        heights.write_bytes(bytes(2 * 64 * 64))
        self.open({"editable": True, "terrain": {"heightmap": {"url": "heights.raw"}}, "check_interval": "20ms"})
        self.add((0, 0, 0))
        (self.folder / "new").write_bytes(b"\x7f" * (2 * 64 * 64))
        (self.folder / "new").replace(heights)
        wait_until(lambda: "terrain.heightmap.url" in (self.yard.world("yard")["error"] or ""), "the refusal")
        self.assertEqual((self.heights((3, 3)), self.add((1, 0, 1))), ([0], 2))

    def test_a_newer_or_damaged_save_is_left_untouched_and_can_be_restored_over(self):
        self.open(FLAT)
        self.add((0, 0, 0), data="landmark")
        self.do("ground raise", at=(50, 0), radius=5, by=1)
        self.do("save backup", self.folder / "backup")

        def rewrite(change):
            return lambda: self.save.write_bytes(change(self.save.read_bytes()))
        for cause, spoil in (("newer", lambda: run_sql(self.save, "PRAGMA user_version = 3")),
                             ("damaged", lambda: run_sql(self.save, "DELETE FROM records")),
                             ("damaged", lambda: run_sql(self.save, "DROP TABLE quarters")),
                             ("damaged", rewrite(lambda old: old.replace(b"landmark", b"landmine"))),
                             ("damaged", rewrite(lambda old: old[:len(old) // 2])),
                             ("damaged", rewrite(lambda old: b"\xff" * 100 + old[100:])),
                             ("damaged", rewrite(lambda old: b""))):
            self.yard.stop()
            spoil()
            spoiled = {path: path.read_bytes() for path in self.save.parent.iterdir()}
            self.yard.start()
            self.assertIn(cause, self.yard.world("yard", "failed")["error"])
            self.assertIn(cause, self.refusal("object add", kind="crate", at=(0, 0, 0)))
            self.assertEqual({path: path.read_bytes() for path in self.save.parent.iterdir()}, spoiled)
            self.do("save restore", self.folder / "backup")
            self.assertEqual((self.ids(), self.heights((50, 0))), ([1], [1]))

    def test_damage_deep_in_a_large_save_is_found_and_stops_edits(self):
        self.open(FLAT)
        self.batch(*({"edit": "object add", "kind": "crate", "at": [1000 + x, 0, 0]} for x in range(500)))
        self.do("ground raise", at=(0, 0), radius=400, by=1)
        self.yard.stop()
        with contextlib.closing(sqlite3.connect(self.save)) as database:
            page, = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'objects_by_chunk'").fetchone()
        spoiled = bytearray(self.save.read_bytes())
        self.assertGreater(len(spoiled), 4 << 20)
        spoiled[(page - 1) * 4096:page * 4096] = b"\xff" * 4096
        self.save.write_bytes(spoiled)
        self.yard.start()
        wait_until(lambda: "damaged" in (self.yard.world("yard")["error"] or ""), "the damage to be found")
        self.assertIn("damaged", self.refusal("ground raise", at=(0, 0), radius=4, by=1))
        self.assertIn("damaged", self.refusal("save backup", self.folder / "backup"))
        self.yard.stop()
        self.assertEqual(self.save.read_bytes(), spoiled)

    def test_a_save_is_one_daemons_until_that_leaves(self):
        self.open(FLAT).world("yard", "ready")
        with Daemon(self.folder, {"yard": FLAT}, name="other", state_dir=self.folder / "state") as other:
            self.add((0, 0, 0))
            self.assertIn("another worldcached", other.world("yard", "failed")["error"])
            self.yard.stop()
            other.world("yard", "ready")
            self.assertEqual(other.ask("save", "info", "yard")["objects"], 1)


class Fixtures(Editing):
    def test_the_save_of_every_version_opens_as_it_was(self):
        """Each folder has a save, its world's config, and the fields that commands printed when it was made."""
        self.open(FLAT)
        for version in sorted(FIXTURES.iterdir()):
            self.yard.stop()
            shutil.rmtree(self.folder / "state", ignore_errors=True)
            self.save.parent.mkdir(parents=True)
            shutil.copyfile(version / "save.sqlite", self.save)
            expected = json.loads((version / "expected.json").read_text())
            self.configure(expected["world"])
            self.yard.start()
            for question in expected["questions"]:
                lines = self.yard.ask_list(*question["command"], stdin=question["input"])
                self.assertEqual(len(lines), len(question["answer"]))
                for line, then in zip(lines, question["answer"]):
                    self.assertEqual({field: line[field] for field in then}, then)
            self.add((0, 0, 0))


if __name__ == "__main__":
    main()
