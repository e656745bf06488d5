"""One world on several daemons, through a real nats-server."""
import contextlib
import json
import random
import shutil
import signal
import sqlite3
import subprocess
import unittest

from harness import Daemon, Scenario, main, wait_until
from harness.editing import VALLEY
from harness.fleet import FLAT, Replica, agreed
from harness.nats import IS_BUILT, Key, Server, needs_nats
from harness.pages import adapted, examples

SECRET = "hunter2-s3cret"
PUBLISHING = b"PUB worldcache.yard.log"


class Replicating(Scenario):
    def server(self, **config):
        self.nats = self.enter(Server(self.folder, **config))
        self.link = self.nats.relay()
        self.url = self.link.url

    def make_streams(self, **limits):
        """As an operator may. That spares the first edit the wait for daemons whose streams have been lost."""
        for name, subject, more in ("yard", "log", {}), ("yard-snapshots", "snapshots.*", limits):
            config = {"name": name, "subjects": [f"worldcache.yard.{subject}"], **more}
            self.assertNotIn("error", self.nats.request(f"$JS.API.STREAM.CREATE.{name}", config))

    def delete_streams(self):
        for stream in "yard", "yard-snapshots":
            self.assertTrue(self.nats.request(f"$JS.API.STREAM.DELETE.{stream}")["success"])

    def replica(self, name, *arguments, **options):
        return self.enter(Replica(self.folder, name, *(arguments or [self.url]), **options))

    def start_adding(self, daemon, *options):
        """A worldcachectl that runs meanwhile."""
        return self.enter(daemon.spawn("worldcachectl", "--json", "object", "add", "yard", "--kind", "crate", "--at",
                                       "5,0,5", *options))

    def stored(self, stream="yard"):
        return self.nats.stream(stream)["state"]

    def fill(self, daemon, count, seed=0, data_bytes=256):
        """One batch, of crates whose data does not compress."""
        data = random.Random(seed)
        lines = (json.dumps({"edit": "object add", "kind": "crate", "at": [n, 0, 100 * seed],
                             "data-hex": data.randbytes(data_bytes).hex()}) + "\n" for n in range(count))
        return daemon.ask("batch", "yard", stdin="".join(lines))


@needs_nats
class Sharing(Replicating):
    def setUp(self):
        super().setUp()
        self.server(max_payload=65536)
        self.make_streams()

    @examples("multiplayer.md", "stream: valley")
    def test_any_daemon_takes_edits_and_only_one_of_two_gets_the_log(self, config):
        text = "socket: ./socket\ncache: {disk: 0}\n" + adapted(config, {
            "nats://nats.example.org:4222": self.url,
            "    terrain:": f"    scatter: {json.dumps(VALLEY['scatter'])}\n    terrain:"})
        folders = [self.folder / name for name in "ab"]
        daemons = []
        for folder in folders:
            folder.mkdir()
            daemons.append(self.enter(Daemon(folder, text=text)))
        trees = daemons[0].ask_list("scatter", "valley", "--rect", "0,0,100,100")[:4]
        self.assertEqual(len(trees), 4)
        for tree in trees:
            batch = [{"edit": "fell", "id": tree["id"]}, {"edit": "object add", "kind": "crate", "at": [0, 0, 0]}]
            with contextlib.ExitStack() as started:
                players = [started.enter_context(daemon.spawn("worldcachectl", "batch", "valley"))
                           for daemon in daemons]
                for player in players:
                    player.tell("\n".join(map(json.dumps, batch)))
                for player in players:
                    player.process.stdin.close()
                self.assertEqual(sorted(player.process.wait() for player in players), [0, 1])
        first, second = (daemon.ask("save", "info", "valley") for daemon in daemons)
        self.assertEqual((first["objects"], first), (4, second))

    def test_settings_outside_the_fingerprint_do_not_split_the_world(self):
        a = self.replica("a", self.url, {**VALLEY, "rates": {"huts_built": 0.01}})
        b = self.replica("b", self.url, {**VALLEY, "rates": {"huts_built": 0}})
        a.ask("advance", "day", "yard")
        b.ask("advance", "day", "yard")
        self.assertEqual(agreed([a, b], 2)["day"], 2)

    def test_a_late_or_lagging_daemon_starts_from_a_snapshot_and_the_stream_is_cut(self):
        a, lagging = (self.replica(name, snapshot_every="4KiB") for name in "ab")
        first = a.add(1, "--key", "once")
        agreed([a, lagging], 1)
        lagging.stop()
        for seed in range(2):
            self.fill(a, 100, seed, data_bytes=1)
            position = a.replication()["position"]
            a.replication(lambda status: status["snapshot_position"] >= position)
        wait_until(lambda: self.stored()["first_seq"] > 3 and self.stored("yard-snapshots")["first_seq"] > 1, "purges")
        a.add(2)
        lagging.start()
        follower = self.replica("c", self.url, {**FLAT, "follower": True})
        self.assertEqual(agreed([a, lagging, follower], 4)["objects"], 202)
        self.assertIn("follower", follower.ctl("advance", "day", "yard", code=1).stderr)
        again = lagging.add(1, "--key", "once")
        self.assertEqual((again["repeated"], again["id"]), (True, first["id"]))

    def test_a_batch_far_over_max_payload_passes_and_what_is_not_ours_is_skipped(self):
        a, b = self.replica("a"), self.replica("b")
        a.add()
        self.assertIn("seq", self.nats.request("worldcache.yard.log", b"someone's test"))
        count = 2500
        self.assertEqual(len(self.fill(a, count)["ids"]), count)
        self.assertEqual(agreed([a, b], 2)["objects"], count + 1)

    def test_a_transient_object_stays_beside_a_player_on_another_daemon(self):
        world = {**FLAT, "transient": {"linger": "1s"}}
        a, b = self.replica("a", self.url, world), self.replica("b", self.url, world)
        view = self.client(b).view("yard")
        view.settle((0, 2, 0), 20)
        a.add(9)
        a.replication(other_players=1)
        near, _ = (a.add(x, kind="item")["id"] for x in (3, 5000))
        self.assertEqual(agreed([a, b], 4)["objects"], 2)
        self.assertEqual(a.objects()[-1]["id"], near)


@needs_nats
class Outages(Replicating):
    def setUp(self):
        super().setUp()
        self.server()
        self.make_streams()

    def test_with_nats_away_the_world_serves_and_edits_wait_with_the_cause(self):
        a = self.replica("a", others={"other": FLAT})
        a.add(3)
        self.nats.kill()
        a.stop()
        a.start()
        status = a.replication(state="offline")
        self.assertIn(self.url, status["error"])
        self.assertEqual((a.world("yard")["state"], a.world("yard")["error"]), ("ready", status["error"]))
        self.assertAlmostEqual(a.ask_list("raycast", "yard", stdin="3 9 0 0 -1 0 20\n")[0]["distance"], 8, 3)
        a.ctl("advance", "day", "other")

        def names_the_cause():
            result = a.ctl("object", "add", "yard", "--kind", "crate", "--at", "5,0,5", "--key", "k", "--timeout", 0.2,
                           code=None)
            self.assertNotEqual(result.returncode, 0)
            return f"may still be applied: NATS at {self.url}" in result.stderr
        wait_until(names_the_cause)
        waiting = self.start_adding(a, "--key", "k")
        self.nats.start()
        self.assertEqual(json.loads(waiting.line())["id"], 2)
        self.assertEqual(a.replication(state="ready", waiting=0)["error"], None)
        self.assertEqual(a.info()["objects"], 2)

    def test_a_message_that_lands_after_its_batch_was_refused_does_not_count(self):
        late = self.nats.relay()
        a, b = self.replica("a", late.url), self.replica("b")
        a.add()
        late.set_at(PUBLISHING, "is_cut")
        remover = self.enter(a.spawn("worldcachectl", "object", "remove", "yard", 2))
        wait_until(lambda: late.is_cut, "the message to be on its way")
        a.reload(self.url)
        remover.finish(code=1)
        self.assertEqual(b.add()["id"], 2)
        last = self.stored()["last_seq"]
        late.is_cut = False
        for daemon in a, b:
            daemon.replication(position=last + 1)
        self.assertEqual(agreed([a, b])["objects"], 2)

    def test_a_daemon_killed_between_storing_and_answering_applies_the_batch_once(self):
        a = self.replica("a")
        a.add()
        last = self.stored()["last_seq"]
        self.link.set_at(PUBLISHING, "is_deaf")
        adding = self.start_adding(a)
        wait_until(lambda: self.stored()["last_seq"] > last, "the message to be stored")
        a.kill()
        self.link.is_deaf = False
        a.start()
        receipt = json.loads(adding.line())
        self.assertEqual((receipt["id"], receipt["repeated"], a.info()["objects"]), (2, True, 2))

    def test_deleted_streams_are_started_again_by_the_daemon_that_had_come_furthest(self):
        a, b = self.replica("a"), self.replica("b")
        a.add()
        agreed([a, b], 1)
        b.stop()
        a.add()
        self.delete_streams()
        wait_until(lambda: (stream := self.nats.stream("yard")) and stream["state"]["messages"], "a new start")
        a.process.send_signal(signal.SIGSTOP)
        b.start()
        newcomer = self.replica("c")
        adding = self.start_adding(newcomer)
        with contextlib.suppress(AssertionError):  # time enough for b to go first, were it to
            wait_until(lambda: b.replication()["state"] == "ready", timeout=2.7)
        a.process.send_signal(signal.SIGCONT)
        self.assertEqual(json.loads(adding.line())["id"], 3)
        self.assertEqual(agreed([a, b, newcomer], 3)["objects"], 3)

    def test_a_snapshot_that_does_not_fit_leaves_nothing_behind_and_edits_go_on(self):
        self.delete_streams()
        self.make_streams(max_bytes=300000, discard="new")
        a = self.replica("a", snapshot_every="4KiB")
        self.fill(a, 1500)
        status = a.replication(lambda status: status["error"])
        self.assertEqual(status["state"], "ready")
        self.assertIn("maximum bytes", status["error"])
        self.assertLess(self.stored("yard-snapshots")["bytes"], 10000)
        self.assertEqual(a.add()["id"], 1501)

    def test_a_stream_that_is_purged_by_hand_gets_a_new_snapshot(self):
        a = self.replica("a")
        a.add()
        self.assertTrue(self.nats.request("$JS.API.STREAM.PURGE.yard")["success"])
        self.assertEqual(agreed([a, self.replica("b")], 1)["objects"], 1)


@needs_nats
class Joining(Replicating):
    def setUp(self):
        super().setUp()
        self.server()
        self.make_streams()

    def assert_refused(self, daemon, cause):
        before = daemon.info()
        self.assertIn(cause, daemon.replication(state="refused")["error"])
        self.assertIn(cause, daemon.ctl("advance", "day", "yard", code=1).stderr)
        self.assertIn(cause, daemon.log())
        self.assertEqual((daemon.info(), daemon.world("yard")["state"]), (before, "ready"))

    def test_a_save_starts_a_stream_and_no_other_save_is_lost_to_it(self):
        empty, a, stranger = self.replica("empty"), self.replica("a", None), self.replica("stranger", None)
        empty.replication(state="ready")
        a.add(1)
        stranger.add(2)
        a.stop()
        shutil.copytree(a.state, self.folder / "copystate")
        a.start()
        a.reload(self.url)
        self.assertEqual(agreed([a, empty], 1)["objects"], 1)
        self.assertEqual(empty.add(3)["id"], 2)
        self.assertEqual(agreed([a, empty, self.replica("copy")], 2)["objects"], 2)
        stranger.reload(self.url)
        self.assert_refused(stranger, "diverged")
        self.assertEqual([item["at"][0] for item in stranger.objects()], [2])
        self.assert_refused(self.replica("hilly", self.url, VALLEY), "fingerprint")

    def test_a_daemon_may_leave_and_come_back_unless_it_has_edited_meanwhile(self):
        a, b = self.replica("a"), self.replica("b")
        a.add()
        agreed([a, b], 1)
        a.ctl("save", "backup", "yard", self.folder / "backup")
        self.assertIn("replicated", a.ctl("save", "restore", "yard", self.folder / "backup", code=1).stderr)
        b.reload(None)
        self.assertIsNone(b.world("yard")["replication"])
        a.add()
        b.reload(self.url)
        agreed([a, b], 2)
        b.reload(None)
        b.add(7)
        a.add(8)
        b.reload(self.url)
        self.assert_refused(b, "diverged")

    def test_a_new_kind_neither_takes_a_daemon_out_of_its_fleet_nor_makes_it_miss_a_batch(self):
        wider = {**FLAT, "kinds": {"post": {"box": [1, 2, 1]}}}
        a, b = self.replica("a"), self.replica("b")
        b.replication(state="ready")
        # A save with no edits yet may change, here while its first batch waits for a lock.
        with contextlib.closing(sqlite3.connect(b.state / "yard" / "save.sqlite")) as other:
            other.execute("BEGIN IMMEDIATE")
            a.add()
            wait_until(lambda: "locked" in b.log(), "the batch to wait")
            b.reload(self.url, wider)
        self.assertIn("fingerprint", b.replication(state="refused")["error"])
        b.reload(self.url)
        self.assertEqual(agreed([a, b], 1)["objects"], 1)

        b.configure(self.url, wider)
        self.assertIn("a new stream", b.ctl("reload", code=1).stderr)
        b.stop()
        b.start()
        self.assertIn("a new stream", b.world("yard", "failed")["error"])
        b.reload(self.url)
        self.assertEqual((b.add()["id"], agreed([a, b], 2)["objects"]), (2, 2))

    def test_a_daemon_whose_history_is_not_the_others_applies_nothing(self):
        a, b = self.replica("a"), self.replica("b")
        a.add()
        agreed([a, b], 1)
        b.stop()
        with contextlib.closing(sqlite3.connect(b.state / "yard" / "save.sqlite")) as save, save:
            save.execute("UPDATE world SET log_hash = ~log_hash")
        a.add()
        b.start()
        self.assert_refused(b, "diverged")
        self.assertEqual((b.info()["objects"], a.add()["id"]), (1, 3))

    def test_edits_that_nats_has_lost_are_not_replaced_by_a_later_snapshot(self):
        a, b = self.replica("a"), self.replica("b", snapshot_every="4KiB")
        a.add()
        agreed([a, b], 1)
        b.stop()
        self.nats.kill()
        shutil.copytree(self.nats.folder / "jetstream", self.folder / "older")
        self.nats.start()
        a.add(77)
        a.stop()
        self.nats.kill()
        shutil.rmtree(self.nats.folder / "jetstream")
        (self.folder / "older").rename(self.nats.folder / "jetstream")
        self.nats.start()
        b.start()
        for x in range(3):
            b.add(x)
        a.start()
        self.assert_refused(a, "diverged")
        position = a.replication()["position"]
        for seed in range(2):
            self.fill(b, 100, seed, data_bytes=1)
            last = b.replication()["position"]
            b.replication(lambda status: status["snapshot_position"] >= last)
        self.assertGreater(self.stored()["first_seq"], position + 1)
        a.stop()
        a.start()
        self.assert_refused(a, "diverged")
        self.assertEqual([item["at"][0] for item in a.objects()], [0, 77])

    def test_a_stream_of_someone_else_is_left_alone(self):
        self.delete_streams()
        self.assertNotIn("error", self.nats.request("$JS.API.STREAM.CREATE.yard", {"name": "yard", "subjects": ["x"]}))
        self.assertIn("in use for something else", self.replica("a").replication(state="offline")["error"])


@needs_nats
class Secrets(Replicating):
    secret = SECRET

    def assert_kept(self, daemon):
        for text in daemon.log(), daemon.ctl("status").stdout, json.dumps(daemon.status()):
            self.assertNotIn(self.secret, text)

    def try_logins(self, good, bad):
        """Each is a URL and keys; a bad one has the cause too."""
        a = self.replica("a", None)
        for url, keys, cause in bad:
            a.reload(url, **keys)
            self.assertIn(cause, a.replication(state="offline")["error"])
            self.assert_kept(a)
        for url, keys in good:
            a.reload(url, **keys)
            a.add()
            self.assert_kept(a)
        self.assertEqual(a.info()["objects"], len(good))

    def login(self, text):
        return self.url.replace("//", f"//{text}@")

    def test_a_password(self):
        self.server(authorization={"user": "game", "password": SECRET + '@/"'})
        self.try_logins([(self.url, {"user": "game", "password": SECRET + '@/"'}),
                         (self.login(f"game:{SECRET}%40%2F%22"), {})],
                        [(self.login(f"game:{SECRET}"), {}, "Authorization Violation"),
                         (self.url, {}, "Authorization Violation")])

    def test_a_token(self):
        self.server(authorization={"token": SECRET})
        self.try_logins([(self.url, {"token": SECRET}), (self.login(SECRET), {})],
                        [(self.url, {"token": SECRET + "x"}, "Authorization Violation"),
                         (self.url.replace("nats:", "tls:"), {"token": SECRET + "y"}, "ecure")])
        self.assertNotIn(f"{SECRET}y".encode(), self.link.sent)

    def test_a_credentials_file_whose_user_has_just_the_subjects_that_the_manual_names(self):
        operator, system, account, user = (Key(self.folder, kind) for kind in "OAAU")
        unlimited = dict.fromkeys(["subs", "data", "payload"], -1)
        limits = {**unlimited, **dict.fromkeys(["conn", "disk_storage", "mem_storage", "streams", "consumer"], -1)}
        self.server(operator=operator.sign(operator, "operator"), system_account=system.public, resolver="MEMORY",
                    resolver_preload={system.public: operator.sign(system, "account"),
                                      account.public: operator.sign(account, "account", limits=limits)})

        def login(name, signer, subjects):
            token = signer.sign(user, "user", **unlimited, pub={"allow": subjects},
                                sub={"allow": ["_INBOX.>", "worldcache.yard.>"]})
            (self.folder / name).write_text(
                f"-----BEGIN NATS USER JWT-----\n{token}\n------END NATS USER JWT------\n\n"
                f"-----BEGIN USER NKEY SEED-----\n{user.seed}\n------END USER NKEY SEED------\n")
            return self.url, {"credentials_file": self.folder / name}
        subjects = ["worldcache.yard.>", "$JS.API.>", "$JS.FC.>"]
        self.secret = user.seed
        self.try_logins([login("good", account, subjects)],
                        [(*login("unknown", Key(self.folder, "A"), subjects), "Authorization Violation")])

    def certificate(self, name, host):
        paths = self.folder / f"{name}.pem", self.folder / f"{name}.key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-days", "2", "-subj", f"/CN={name}", "-addext", f"subjectAltName={host}", "-out", paths[0],
                        "-keyout", paths[1]], check=True, capture_output=True)
        return paths

    def test_tls_with_certificates_on_both_sides(self):
        server, client = self.certificate("server", "IP:127.0.0.1"), self.certificate("client", "DNS:client")
        self.server(tls={"cert_file": server[0], "key_file": server[1], "ca_file": client[0], "verify": True,
                         "timeout": 60}, authorization={"token": SECRET, "timeout": 60})
        keys = {"token": SECRET, "cert_file": client[0], "key_file": client[1]}
        self.try_logins([(self.url.replace("nats:", "tls:"), {**keys, "ca_file": server[0]})],
                        [(self.url, keys, "self-signed"),
                         (self.url.replace("127.0.0.1", "localhost"), {**keys, "ca_file": server[0]}, "mismatch"),
                         (self.url, {"token": SECRET, "ca_file": server[0]}, "cannot connect")])
        self.assertNotIn(b"worldcache", self.link.sent)


class Building(Replicating):
    @unittest.skipIf(IS_BUILT, "worldcached is built with NATS")
    def test_without_nats_the_key_is_a_config_error(self):
        daemon = Replica(self.folder, "a", "nats://127.0.0.1:1")
        result = daemon.run("worldcached", "--config", daemon.config_path, "--check-config", code=None)
        self.assertIn("built without NATS", result.stderr)


if __name__ == "__main__":
    main()
