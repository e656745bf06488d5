"""One world on two daemons: changes, snapshots and proposals, through worldcachectl and the library."""
import contextlib
import json
import random
import shutil
import sqlite3

from harness import SOURCE, main, wait_until
from harness.client import LISTS
from harness.editing import FLAT, VALLEY, Editing


def schema(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return (database.execute("PRAGMA user_version").fetchall(),
                database.execute("SELECT m.type, m.name, c.* FROM sqlite_master m LEFT JOIN "
                                 "pragma_table_info(m.name) c ORDER BY m.name, cid").fetchall())


class Following(Editing):
    def pair(self, world, **differences):
        """The follower runs the scalar kernels on one worker."""
        self.open(world, workers=3)
        self.copy = self.daemon({"yard": {**world, "follower": True, **differences}}, name="copy", workers=1,
                                state_dir=self.folder / "copy", env={"WORLDCACHE_SIMD": "scalar"})

    def revision(self):
        return self.copy.ask("save", "info", "yard")["revision"]

    def read(self, after, name="changes"):
        self.do("changes read", after=after, output=self.folder / name)
        return self.folder / name

    def unreadable(self, after):
        cause = self.refusal("changes read", after=after, output=self.folder / "none")
        self.assertFalse((self.folder / "none").exists())
        return cause

    def catch_up(self):
        return self.copy.ask("changes", "apply", "yard", self.read(self.revision()))

    def join(self):
        taken = self.do("changes snapshot", output=self.folder / "snapshot")
        self.assertEqual(self.copy.ask("changes", "load", "yard", self.folder / "snapshot")["revision"],
                         taken["revision"])

    def assert_same(self):
        leader, follower = ((daemon.ask("save", "info", "yard"), daemon.ask("changes", "info", "yard")["log"],
                             daemon.ask_list("object", "list", "yard")) for daemon in (self.yard, self.copy))
        self.assertEqual(follower, leader)

    def refused(self, *words):
        before = self.copy.ask("changes", "info", "yard")
        cause = self.copy.ctl(*words, code=1).stderr
        self.assertEqual(self.copy.ask("changes", "info", "yard"), before)
        return cause


class Changes(Following):
    def test_a_follower_comes_to_the_same_state_under_other_rates_and_its_views_follow(self):
        self.pair({**VALLEY, "rates": {"regrowth": 0.5, "huts_built": 0.1}}, rates={"regrowth": 0})
        view = self.client(self.copy).view("yard")
        view.settle((0, self.heights((0, 0))[0] + 2, 0), 30)
        rock = self.each("scatter", rect=(300, 0, 350, 50))[0]["id"]
        hut = self.add((0, self.heights((0, 0))[0], 0), "hut")
        self.do("ground raise", at=(0, 0), radius=20, by=3)
        first = self.read(0, "first")
        self.batch({"edit": "fell", "id": rock}, {"edit": "advance day", "days": 2},
                   {"edit": "tiles fill", "box": [5, 90, 5, 7, 91, 8], "shape": "cube"})
        counts = [self.copy.ask("changes", "apply", "yard", file)["changes"]
                  for file in (first, first, self.read(0), first)]
        self.assertEqual(counts, [2, 0, 1, 0])
        self.assertEqual(self.catch_up()["changes"], 0)
        self.assert_same()
        ray = "0 500 0 0 -1 0 2000\n"
        self.assertEqual(self.copy.ask_list("raycast", "yard", stdin=ray), self.each("raycast", ray))
        frame = self.shown(view, self.do("save info"), LISTS)
        self.assertEqual(frame.revision, self.revision())
        self.assertIn("hut", [draw.material_name for draw in frame.draws])

        added, raised, mixed = changes = self.each("changes list", after=0)
        self.assertEqual(self.copy.ask_list("changes", "list", "yard", "--after", 0), changes)
        self.assertEqual((added["added"], added["ground"], raised["changed"]), ([hut], [], [hut]))
        self.assertEqual(raised["ground"], [[-20, -16384, -20, 20, 16384, 20]])
        self.assertEqual((mixed["removed"][0], mixed["tiles"], mixed["days"]), (rock, [[5, 90, 5, 7, 91, 8]], True))

    def test_what_is_refused_says_why_and_changes_nothing(self):
        self.pair(FLAT)
        others = self.daemon({"twin": FLAT, "hill": {**FLAT, "terrain": {"flat": 1}}}, name="others",
                             state_dir=self.folder / "others")
        self.add((0, 0, 0))
        self.catch_up()
        skipped = self.do("object add", kind="crate", at=(1, 0, 0))["revision"]
        self.add((2, 0, 0))
        self.assertIn("gap", self.refused("changes", "apply", "yard", self.read(skipped)))
        sound = self.read(0).read_bytes()
        for damaged in b"", sound[:-1], sound + sound[:-1] + b"?", sound[:99] + b"?" + sound[100:]:
            (self.folder / "bad").write_bytes(damaged)
            self.assertIn("damaged", self.refused("changes", "apply", "yard", self.folder / "bad"))
        for name, cause in ("twin", "another world"), ("hill", "fingerprint"):
            others.ctl("object", "add", name, "--kind", "crate", "--at", "0,0,0")
            others.ctl("changes", "read", name, "--after", 0, "-o", self.folder / "foreign")
            self.assertIn(cause, self.refused("changes", "apply", "yard", self.folder / "foreign"))
        others.ctl("changes", "snapshot", "hill", "-o", self.folder / "foreign")
        self.assertIn("fingerprint", self.refused("changes", "load", "yard", self.folder / "foreign"))
        self.do("save backup", self.folder / "backup")
        self.assertIn("is a follower", self.refused("save", "restore", "yard", self.folder / "backup"))
        self.assertIn("is a follower", self.refused("advance", "day", "yard"))
        self.assertIn("not a follower", self.refusal("changes apply", self.read(0)))
        self.assertIn("not a follower", self.refusal("changes load", self.folder / "foreign"))

    def test_changes_too_large_for_one_message_come_in_several(self):
        self.pair(FLAT)
        chance = random.Random(1)
        for row in range(2):
            self.batch(*({"edit": "object add", "kind": "crate", "at": [x, 0, row],
                          "data-hex": chance.randbytes(256).hex()} for x in range(2780)))
        self.assertEqual(self.catch_up()["changes"], 2)
        self.assertGreater((self.folder / "changes").stat().st_size, 1 << 20)
        self.assertEqual(self.copy.ask("save", "info", "yard"), self.do("save info"))

    def test_only_the_leader_expires_transient_objects(self):
        self.pair({**FLAT, "transient": {"linger": "20ms"}}, transient={"linger": "10ms"})
        self.client(self.yard).view("yard").settle((0, 2, 0), 9)
        near = self.add((0, 0, 0), "item")
        self.catch_up()
        far = self.add((900, 0, 0), "item")
        wait_until(lambda: self.ids() == [near], "the far item to expire")
        self.catch_up()
        self.assert_same()
        last = self.each("changes list", after=0)[2]
        self.assertEqual((last["expiry"], last["removed"], last["key"]), (True, [far], None))

    def test_a_relay_is_woken_by_each_change_also_across_restarts_and_reloads(self):
        self.pair(FLAT)
        with self.yard.spawn("tests/scenario/tools/relay", "follow", self.copy.socket) as relay:
            for step in (lambda: None), self.restart, lambda: self.yard.ctl("reload"):
                step()
                receipt = self.do("object add", kind="crate", at=(0, 0, 0))
                self.assertEqual(int(relay.line()), receipt["revision"])
            relay.finish()
        self.assert_same()
        self.assertEqual(self.do("changes wait", after=0)["revision"], receipt["revision"])
        self.refusal("changes wait", code=3, after=receipt["revision"], timeout=0)

    def test_changes_are_all_applied_by_a_call_that_never_waits(self):
        self.pair(FLAT)
        self.yard.run("tests/scenario/tools/relay", "trickle", self.copy.socket)
        self.assert_same()

    def test_a_server_sees_every_edit_of_a_proposal_before_it_commits(self):
        lines = self.open(FLAT).run("tests/scenario/tools/relay", "propose").stdout.splitlines()
        crate = {"type": 1, "kind": "crate", "x": 50, "owner": 7, "data": "log"}
        self.assertEqual([{key: value for key, value in json.loads(line).items() if value} for line in lines], [
            {**crate, "tall": 1}, {**crate, "tall": 2}, {"type": 2, "id": 1, "x": 60},
            {"type": 3, "flags": 1 << 11, "id": 1, "tall": 3}, {"type": 4, "id": 1, "data": "plank"},
            {"type": 5, "id": 2}, {"type": 6, "id": 1, "owner": 8}, {"type": 7, "square": 1}, {"type": 8, "radius": 5},
            {"type": 9, "days": 2}, {"type": 10, "tiles": 1, "depth": 6}, {"type": 11, "id": 300, "tiles": 8}])
        self.assertEqual([(item["id"], item["owner"], item["data"]) for item in self.each("object list")],
                         [(1, 8, "plank")])

    def test_saves_that_would_hand_out_other_ids_have_other_hashes(self):
        empty = self.open(FLAT) and self.do("save info")["edits"]
        self.do("object remove", self.add((0, 0, 0)))
        self.assertNotEqual(self.do("save info")["edits"], empty)

    def test_the_same_height_map_at_another_spacing_has_another_fingerprint(self):
        (self.folder / "N10E010.hgt").write_bytes(b"\0\7" * 1201 * 1201)
        daemon = self.daemon({name: {"editable": True, "terrain": {"heightmap": {"url": "N10E010.hgt", **more}}}
                              for name, more in (("own", {}), ("given", {"spacing": 1}))},
                             state_dir=self.folder / "state")
        self.assertNotEqual(*(daemon.ask("save", "info", name)["fingerprint"] for name in ("own", "given")))


class Snapshots(Following):
    def test_after_a_restore_or_a_new_fingerprint_a_follower_needs_a_snapshot(self):
        self.pair(FLAT)
        self.add((0, 0, 0))
        self.do("save backup", self.folder / "backup")
        self.add((5, 0, 0))
        self.catch_up()
        restored = self.do("save restore", self.folder / "backup")["revision"]
        self.add((9, 0, 0))
        self.assertIn("take a snapshot", self.unreadable(self.revision()))
        self.assertIn("gap", self.refused("changes", "apply", "yard", self.read(restored)))
        self.join()
        self.add((9, 0, 9))
        self.catch_up()
        self.assert_same()

        self.add((0, 0, 9))
        self.configure({**FLAT, "kinds": {"post": {"box": [1, 2, 1]}}})
        self.yard.ctl("reload")
        self.assertIn("take a snapshot", self.unreadable(self.revision()))

    def test_a_snapshot_taken_during_edits_is_of_one_revision_and_mends_a_damaged_follower(self):
        self.pair(FLAT)
        self.copy.world("yard", "ready")
        self.copy.stop()
        (self.folder / "copy" / "yard" / "save.sqlite").write_bytes(b"?" * 5000)
        self.copy.start()
        self.copy.world("yard", "failed")
        with self.yard.spawn("tests/scenario/tools/batch_sender") as sender:
            sender.line()
            self.join()
            sender.finish()
        self.catch_up()
        self.assert_same()

    def test_stored_changes_and_snapshots_are_still_taken(self):
        fixture = SOURCE / "tests" / "fixtures" / "saves" / "2"
        expected = json.loads((fixture / "expected.json").read_text())
        world = {**expected["world"], "follower": True}
        daemon = self.daemon({"apply": world, "load": world}, state_dir=self.folder / "state")
        for name, file in ("apply", "changes"), ("load", "snapshot"):
            daemon.ctl("changes", name, name, fixture / file)
            self.assertEqual(daemon.ask("changes", "info", name)["log"], expected["questions"][1]["answer"][0]["log"])

    def test_a_save_of_schema_1_starts_its_log_from_its_present_state(self):
        fixture = SOURCE / "tests" / "fixtures" / "saves" / "1"
        old = self.folder / "state" / "yard" / "save.sqlite"
        old.parent.mkdir(parents=True)
        shutil.copyfile(fixture / "save.sqlite", old)
        self.pair(json.loads((fixture / "expected.json").read_text())["world"])
        self.assertIn("starts after revision 13", self.unreadable(0))
        self.join()
        self.assertEqual(self.catch_up(), {"revision": 13, "changes": 0})
        self.assert_same()
        self.assertEqual(schema(old)[0], [(1,)])
        self.batch({"edit": "ground raise", "at": [64, 0], "radius": 9, "by": 1}, {"edit": "advance day"})
        self.restart()
        self.assertEqual(self.catch_up()["changes"], 1)
        self.assert_same()
        self.assertEqual(schema(old), schema(self.folder / "copy" / "yard" / "save.sqlite"))


if __name__ == "__main__":
    main()
