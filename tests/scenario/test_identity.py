"""One world is never served as another, nor two versions as one."""
import base64
import itertools
import random
import re
import shutil

from harness import SOURCE, drft, main, wait_until
from harness.quarry import Quarrying, at
from harness.reading import DATA, ONE_RANGE, OTHER_DATA, Reading, asked, scattered
from harness.scripted import Scripted

EDITED_DATA = DATA[:50_000] + OTHER_DATA[50_000:]  # of the same size, and with the same start
SAME_ETAG = {"ETag": '"0-100000"'}  # as nginx gives files of one size with a fixed time


def serve(origin, request, reply, data, validators=None):
    """Answers this one request from `data`."""
    origin.put(data, validators)
    if len(request.ranges) > 1:
        origin.multipart(reply, request.ranges)
    else:
        origin.single(reply, *request.ranges[0])


def down(_, reply):
    reply.become(503)


class Entries(Quarrying):
    WAYS = {
        "user": lambda url, who, secret: {"url": url.replace("://", f"://{who}:{secret}@")},
        "password": lambda url, who, secret: {"url": url.replace("://", f"://game:{who}{secret}@")},
        "header": lambda url, who, secret: {"url": url, "headers": {"X-Tenant": who}},
        "token": lambda url, who, secret: {"url": url, "headers": {"Authorization": f"Bearer {who}{secret}"}},
        "query": lambda url, who, secret: {"url": f"{url}?sig={who}"},
        "azure": lambda url, who, secret: {"url": f"{url}?sv={secret}&se={secret}&sig={who}{secret}"},
    }

    def test_tenants_stay_apart_offline_and_renewing_their_secrets_loses_nothing(self):
        quarries = {"ann": self.quarry(1, 1), "bob": self.quarry(1, 2)}
        files = {who: quarry.file.bytes() for who, quarry in quarries.items()}

        def by_tenant(request, reply):
            scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
            said = f"{request.target} {request.headers['X-Tenant']} {secret}"
            said += str(base64.b64decode(secret)) if scheme == "Basic" else ""
            serve(origin, request, reply, files["bob" if "bob" in said else "ann"], SAME_ETAG)
        origin = self.enter(Scripted(files["ann"], by_tenant))
        for secret in "1", "2":
            worlds = {f"{who}-{way}": config(origin.url(), who, secret)
                      for who in quarries for way, config in self.WAYS.items()}
            daemon = self.daemon(worlds)
            for name in worlds:
                self.assert_serves(daemon, quarries[name[:3]], world=name)
            daemon.stop()
            origin.script = down

    def test_a_cache_that_0_1_0_filled_serves_offline_and_online(self):
        # It holds all of drft.town(1), fetched from this URL through a proxy, so that no port is in its key.
        shutil.copytree(SOURCE / "tests/fixtures/cache-0.1.0", self.folder / "cache")
        proxy = self.enter(Scripted(b"", down))
        daemon = self.daemon({"town": "http://127.0.0.1/town.drft?lang=en"}, network={"proxy": proxy.url("")})
        self.assertTrue(daemon.world("town", "offline")["offline_ready"])
        hit, = daemon.ask_list("raycast", "town", stdin="0 100 0 0 -1 0 200\n")
        self.assertAlmostEqual(hit["distance"], 100, 3)
        label, = (self.folder / "cache/v1").glob("*.label")
        proxy.put(drft.town(1).bytes(), {"ETag": label.read_bytes()[24:280].rstrip(b"\0").decode()})
        proxy.script = None
        self.assertFalse(daemon.ask("refresh")["worlds"]["town"]["changed"])
        self.assertEqual(daemon.world("town", "ready")["bytes_fetched"], 0)

    def test_a_manual_world_keeps_its_version_beside_an_automatic_one_across_a_restart(self):
        old, new = self.quarry(2, 1), self.quarry(2, 2)
        origin = self.enter(Scripted(old.file.bytes()))
        daemon = self.daemon({"auto": origin.url(), "manual": {"url": origin.url(), "update": "manual"}})
        self.assert_serves(daemon, old, [0], world="manual")
        origin.put(new.file.bytes())
        daemon.ctl("refresh", "auto")
        self.assert_serves(daemon, new, world="auto")
        daemon.stop()
        daemon.start()
        self.assert_serves(daemon, old, [0], world="manual")
        self.assert_serves(daemon, new, world="auto")
        daemon.ctl("wait", "manual", *at(1), "--timeout", 0.2, code=3)
        self.assertIn("no longer has this version", daemon.world("manual", "offline")["error"])
        daemon.ctl("refresh", "manual")
        self.assert_serves(daemon, new, world="manual")

    def test_no_store_keeps_a_world_off_the_disk_unless_the_config_keeps_it(self):
        quarry = self.quarry(2)
        origin = self.nginx(directives="add_header Cache-Control no-store;")
        for world in {}, {"keep": "all"}, {}:
            daemon = self.daemon({"quarry": {"url": origin.url("quarry.drft"), **world}})
            self.assert_serves(daemon, quarry)
            if world:
                wait_until(lambda: daemon.world("quarry")["offline_ready"], "the world to be on disk")
            else:
                self.assertIn("no-store", daemon.ctl("prefetch", "quarry", code=1).stderr)
            daemon.stop()
            self.assertEqual(bool(self.packs()), bool(world))


class Secrets(Reading):
    def test_a_new_token_that_gets_other_bytes_under_one_etag_gets_none_of_the_old(self):
        origin = self.scripted(lambda request, reply: serve(
            origin, request, reply, OTHER_DATA if "bob" in request.headers["Authorization"] else DATA, SAME_ETAG))
        for token, data, requests in ("ann1", DATA, 2), ("ann2", DATA, 1), ("bob", OTHER_DATA, None):
            origin.requests.clear()
            with self.visit(origin.url(), header=f"Authorization: Bearer {token}", retry_ms=10_000) as reader:
                reader.reaches("ready")
                self.assert_reads(reader, ONE_RANGE, data)
            self.assertEqual(len(origin.requests), requests or len(origin.requests))


class Redirects(Reading):
    def test_another_release_with_the_same_etag_and_size_is_another_version(self):
        moves = [("1/f", "2/f", EDITED_DATA), ("f?release=1", "f?release=2", EDITED_DATA),
                 ("f?versionId=1&X-Amz-Signature=a", "f?versionId=2&X-Amz-Signature=b", EDITED_DATA),
                 ("f?s=1", "f?s=2", OTHER_DATA), ("f", None, OTHER_DATA)]
        for (first, second, data), is_removed in itertools.product(moves, (False, True)):
            if is_removed and first == "f?s=1":
                continue  # that is how a signature expires
            with self.subTest(second=second, is_removed=is_removed):
                def by_path(request, reply):
                    if request.target != "/" + first:
                        serve(store, request, reply, data, SAME_ETAG)
                    elif is_removed and latest != store.url(first):
                        reply.become(404)
                    else:
                        serve(store, request, reply, DATA, SAME_ETAG)
                store, other = self.scripted(by_path), self.scripted()
                other.put(data, SAME_ETAG)
                latest = store.url(first)
                reader = self.reader(self.scripted(lambda _, reply: reply.become(302, Location=latest)).url())
                self.assert_reads(reader, ONE_RANGE)
                old = reader.status().identity
                latest = store.url(second) if second else other.url(first)
                if is_removed:
                    self.assertRegex(reader.read(scattered(1))[0], "^unavailable")
                else:
                    self.assertEqual(reader.check(), "")
                wait_until(lambda: reader.status().identity != old)
                self.assert_reads(reader, ONE_RANGE, data)

    def test_a_new_signature_or_mirror_with_the_same_bytes_is_the_same_version(self):
        stores = [self.scripted(), self.scripted()]
        front = self.scripted(lambda request, reply: reply.become(
            302, Location=stores[request.number // 2 % 2].url(f"f?exp={request.number}&hmac={request.number}")))
        reader = self.reader(front.url())
        first = reader.status().identity
        for wanted in scattered(4):
            self.assertEqual(reader.check(), "")
            self.assert_reads(reader, [wanted])
        self.assertEqual(reader.status().identity, first)

    def test_a_path_that_is_new_in_every_redirect_is_ignored(self):
        store = self.scripted()
        front = self.scripted(lambda request, reply: reply.become(302, Location=store.url(f"{request.number}/f")))
        reader = self.reader(front.url())
        first = reader.status().identity
        self.assertEqual(reader.check(), "")
        self.assertEqual(reader.status().identity, first)
        self.assert_reads(reader, ONE_RANGE)


class Validators(Reading):
    def mirrored(self, pick, files):
        def mirror(request, reply):
            which = pick(request)
            serve(origin, request, reply, files[which], {"ETag": f'"{which}"'})
            if request.headers.get("If-Match", f'"{which}"') != f'"{which}"':
                reply.become(412)
        origin = self.scripted(mirror)
        return origin

    def test_mirrors_with_different_etags_play_and_are_never_mixed(self):
        chance = random.Random(1)
        picks = {"in turn": lambda request: request.number % 2, "at random": lambda _: chance.randrange(2),
                 "by connection": lambda request: request.connection % 2}
        for name, pick in picks.items():
            with self.subTest(name):
                origin = self.mirrored(pick, [DATA, EDITED_DATA])
                reader = self.reader(origin.url())
                read = {}
                for number, (start, end) in enumerate(scattered(60)[10:]):
                    identity = reader.reaches("ready").identity
                    result, = reader.read([(start, end)])
                    if isinstance(result, bytes) and reader.status().identity == identity:
                        read.setdefault(identity, []).append(result == DATA[start:end])
                    if number % 10 == 0:
                        self.assertEqual(reader.check(), "")
                self.assertGreaterEqual(sum(map(len, read.values())), 47)
                self.assertEqual({len(set(results)) for results in read.values()}, {1})
                self.assertLess(len(origin.requests), 200)

    def restless(self, files):
        origin = self.scripted(lambda request, reply: serve(
            origin, request, reply, files(request), {"ETag": f'"{request.number}"'}))
        return origin

    def test_an_etag_that_is_new_in_every_reply_plays_and_a_real_change_is_still_not_mixed_in(self):
        files = [DATA]
        origin = self.restless(lambda _: files[0])
        with self.visit(origin.url()) as reader:
            self.assert_comes_to_read(reader, scattered(20))
            self.assertLess(len(origin.requests), 30)
        with self.visit(origin.url(), retry_ms=10_000) as reader:
            reader.reaches("ready")
            self.assertEqual(reader.check(), "")
            checked = len(origin.requests)
            self.assert_reads(reader, scattered(20))
            self.assertFalse([request for request in origin.requests[checked:] if request.ranges[0][0]],
                             "the cache did not outlast the restart")
            files[0] = OTHER_DATA
            self.assertRegex(reader.read(ONE_RANGE)[0], "^unavailable")
            self.assert_comes_to_read(reader, ONE_RANGE, OTHER_DATA)

    def test_without_a_validator_a_check_that_is_asked_for_finds_one_changed_byte(self):
        for name, validators in ("none", lambda _: {}), ("restless", lambda request: {"ETag": f'"{request.number}"'}):
            with self.subTest(name):
                files = [DATA]
                origin = self.scripted(
                    lambda request, reply: serve(origin, request, reply, files[0], validators(request)))
                reader = self.reader(origin.url(), retry_ms=10_000)
                self.assert_comes_to_read(reader, [(0, len(DATA))])
                for place in 700_001, 40_000:
                    identity = reader.status().identity
                    self.assertEqual((reader.check(), reader.status().identity), ("", identity))
                    files[0] = files[0][:place] + bytes([files[0][place] ^ 1]) + files[0][place + 1:]
                    self.assertEqual(reader.check(), "")
                    self.assertNotEqual(reader.status().identity, identity)
                    self.assert_comes_to_read(reader, [(0, len(DATA))], files[0])

    def test_without_a_validator_a_change_between_runs_is_found_before_anything_joins_the_cache(self):
        origin = self.scripted()
        origin.put(DATA, {})
        for _ in range(2):
            with self.visit(origin.url()) as reader:
                identity, before = reader.reaches("ready").identity, len(origin.requests)
                self.assert_reads(reader, [(0, 800_000), (len(DATA) - 100 * before, len(DATA))])
        self.assertLess(sum(end - start for start, end in asked(origin.requests[before:])), 300_000)
        edited = DATA[:400_000] + OTHER_DATA[400_000:450_000] + DATA[450_000:]
        origin.put(edited, {})
        with self.visit(origin.url()) as reader:
            reader.reaches("ready")
            result, = reader.read([(900_000, 901_000)])
            self.assertTrue(isinstance(result, str) or reader.status().identity != identity, "new bytes joined the old")
            self.assert_comes_to_read(reader, [(0, len(DATA))], edited)

    def test_such_an_etag_without_ranges_is_not_downloaded_again_at_each_check(self):
        def whole(request, reply):
            origin.put(DATA, {"ETag": f'"{request.number}"'})
            origin.whole(reply)
        origin = self.scripted(whole)
        reader = self.reader(origin.url(), retry_ms=10_000)
        self.assertEqual(reader.check(), "")
        self.assert_comes_to_read(reader, ONE_RANGE)
        identity = reader.status().identity
        self.assertEqual(reader.check(), "")
        self.assertEqual(reader.status().identity, identity)

    def test_a_file_that_is_new_in_every_reply_is_named_as_the_cause(self):
        origin = self.restless(lambda request: DATA[request.number:] + DATA[:request.number])
        reader = self.reader(origin.url(), retry_ms=20)
        self.assertRegex(reader.read(ONE_RANGE)[0], "^unavailable.*keeps changing")
        self.assertLess(len(origin.requests), 15)
        origin.script = None
        origin.put(DATA)
        self.assert_comes_to_read(reader, ONE_RANGE)


class WebPages(Reading):
    PAGE = b"<!DOCTYPE html><h1>Please sign in</h1>" * 40

    def portals(self):
        def page(**headers):
            def script(_, reply):
                reply.become(200, ETag='"portal"', **headers)
                reply.body = self.PAGE
            return script

        def ranged(request, reply):
            end = min(request.ranges[0][1], len(self.PAGE))
            reply.become(206, ETag='"portal"', Content_Type="text/html",
                         Content_Range=f"bytes 0-{end - 1}/{len(self.PAGE)}")
            reply.body = self.PAGE[:end]
        elsewhere = self.scripted(page(Content_Type="text/html"))
        return {"typed": page(Content_Type="text/html"), "untyped": page(), "ranged": ranged,
                "redirect": lambda _, reply: reply.become(302, Location=elsewhere.url("login"))}

    def test_a_login_page_is_named_leaves_the_cache_in_service_and_passes(self):
        for name, portal in self.portals().items():
            with self.subTest(name):
                origin = self.scripted(portal)
                with self.visit(origin.url()) as reader:
                    self.assertIn("web page", reader.reaches("failed").error)
                    origin.script = None
                    self.assert_comes_to_read(reader, ONE_RANGE)
                    identity = reader.status().identity
                origin.script = portal
                with self.visit(origin.url()) as reader:
                    wait_until(lambda: "web page" in reader.reaches("offline").error)
                    self.assert_reads(reader, ONE_RANGE)
                    origin.script = None
                    self.assertEqual(reader.reaches("ready").identity, identity)

    def test_one_that_comes_in_mid_play_costs_neither_the_version_nor_several_ranges_a_request(self):
        origin = self.scripted()
        reader = self.reader(origin.url())
        origin.script = self.portals()["typed"]
        self.assertRegex(reader.read(scattered(10))[0], "^unavailable.*web page")
        origin.script = None
        self.assert_comes_to_read(reader, scattered(10))
        self.assertEqual(origin.requests[-1].ranges, scattered(10))

    def test_a_file_that_its_server_calls_html_is_still_the_file(self):
        origin = self.scripted(lambda _, reply: reply.headers.setdefault("Content-Type", "text/html"))
        reader = self.reader(origin.url())
        self.assert_reads(reader, ONE_RANGE)
        self.assertEqual(reader.check(), "")


class UnknownSizes(Reading):
    def test_a_server_that_gives_no_total_is_asked_for_the_last_byte_or_else_the_length(self):
        for suffix in "served", "ignored", "refused":
            def hide(request, reply):
                if request.headers["Range"] == "bytes=-1" and suffix != "served":
                    origin.whole(reply) if suffix == "ignored" else reply.become(400)
                elif "Content-Range" in reply.headers:
                    reply.headers["Content-Range"] = re.sub(r"/\d+", "/*", reply.headers["Content-Range"])
                else:
                    reply.body = reply.body.replace(f"/{len(origin.data)}\r\n".encode(), b"/*\r\n")
            with self.subTest(suffix):
                origin = self.scripted(hide)
                reader = self.reader(origin.url())
                self.assertEqual(reader.status().size, len(DATA))
                self.assert_reads(reader, [*scattered(5), (len(DATA) - 9, len(DATA))])
                origin.put(DATA[:1000])
                self.assertEqual(reader.check(), "")
                self.assertEqual(reader.status().size, 1000)


if __name__ == "__main__":
    main()
