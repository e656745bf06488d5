"""Files with hashes: packed ones, and plain ones from worldcache-bake. They give the right bytes whatever the server
does, and an update costs what changed."""
import json
import os
import random
import struct

import test_versions
from harness import city, drft, main, run, wait_until
from harness.client import CHUNK, CONTENTS, IMAGE, MESH
from harness.quarry import Quarrying, at
from harness.scripted import Scripted

ONE_ETAG = {"ETag": '"always"'}


def digest_of(path):
    return json.loads(run("worldcache-bake", "inspect", path, "--json").stdout)["digest"]


def root_end_of(packed):
    return 48 + struct.unpack_from("<I", packed, 8)[0]


def flip(reply, request, offset):
    """Changes one bit of the file, if the reply has it."""
    if len(request.ranges) == 1 and request.ranges[0][0] <= offset < request.ranges[0][1]:
        body = bytearray(reply.body)
        body[offset - request.ranges[0][0]] ^= 4
        reply.body = bytes(body)
        return True
    return False


class Packed(Quarrying):
    is_packed = True

    def origin(self, quarry, script=None):
        """It answers single ranges only, as S3 does."""
        def single_ranges(request, reply):
            if len(request.ranges) > 1:
                origin.whole(reply)
            elif script:
                script(request, reply)
        origin = self.enter(Scripted(quarry.path.read_bytes(), single_ranges))
        return origin

    def fetched(self, daemon, world="quarry"):
        return daemon.world(world)["bytes_fetched"]

    def digest(self, daemon, world="quarry"):
        return daemon.world(world)["files"][0]["digest"]


class Versions(test_versions.Versions):
    is_packed = True


class Alike(Packed):
    def test_a_packed_city_gives_the_frames_of_the_plain_one_from_a_server_and_from_disk(self):
        plain = city(4)
        run("worldcache-bake", "pack", plain, "-o", self.folder / "city.drftz")
        daemon = self.daemon({"plain": plain, "local": self.folder / "city.drftz",
                              "remote": self.nginx().url("city.drftz")})
        exports = set()
        for name in "plain", "local", "remote":
            daemon.ctl("export", name, "--box", "-10,-5,-10,10,30,10", "-o", self.folder / "place.obj")
            lines = (self.folder / "place.obj").read_text().splitlines()
            exports.add(tuple(sorted(line for line in lines if line.startswith("v "))))
        self.assertEqual(len(exports), 1)
        digests = [digest_of(plain), *[digest_of(self.folder / "city.drftz")] * 2]
        self.assertEqual([self.digest(daemon, name) for name in ("plain", "local", "remote")], digests)
        self.assertEqual([file.digest for file in self.client(daemon).call("catalog").files], digests)

    def test_all_of_a_file_can_be_kept_for_offline_play(self):
        (self.folder / "city.drft").write_bytes(city(4).read_bytes())
        run("worldcache-bake", "pack", city(4), "-o", self.folder / "city.drftz")
        origin = self.nginx()
        names = {"plain": "city.drft", "packed": "city.drftz"}
        daemon = self.daemon({name: {"url": origin.url(file), "keep": "all"} for name, file in names.items()})
        for name, file in names.items():
            wait_until(lambda: daemon.world(name)["offline_ready"], "the file to be on disk")
            self.assertLess(self.fetched(daemon, name), 1.02 * (self.folder / file).stat().st_size)
        daemon.stop()
        origin.stop()
        daemon.start()
        for name in names:
            self.assertTrue(daemon.world(name, "offline")["offline_ready"])
            daemon.ctl("wait", name, "--at", "150,2,150", "--radius", 60)

    def test_a_server_that_ignores_ranges_sends_it_once(self):
        quarry = self.quarry(4)
        origin = self.origin(quarry, lambda request, reply: origin.whole(reply))
        daemon = self.daemon({"quarry": origin.url()})
        self.assert_serves(daemon, quarry, [3, 0])
        self.assertEqual(self.fetched(daemon), len(origin.data))


def row(count, inserted=False):
    """Regions of 100 m along x. Each has a floor placed from a shape of its own, and a wall with its own image."""
    file, materials = drft.File("row", (0, -9, 0, 100 * count, 9, 100)), []
    for number in range(count):
        file.image(f"brick {number}", 4, 4, random.Random(number).randbytes(64))
        for depth in 1, 2, 3:
            file.shape(*drft.box_triangles((0, -depth - number / count, 0, 100, 0, 100)))
    for number in range(count):
        x, walls = 100 * number, 1 + (inserted and number == 0)
        file.region(number, (x, -9, 0, x + 100, 9, 100), [(0, range(file.mesh_count, file.mesh_count + walls))])
        for wall in range(walls):
            file.box((x, 0, wall, x + 100, 5, wall + 1))
            materials.append((f"wall {number}", (1, 1, 1), number))
    for number in range(count):
        file.placed_collision([(3 * number, 0, drft.placement((100 * number, 0, 0), (1, 1, 1)))])
    file.materials(materials)
    return file


class LargeIndex(Packed):
    """A world whose index is several times the first request."""
    COUNT = 1500
    AT = 140_050, 2, 50
    packed = {}

    def data(self, **changes):
        key = tuple(changes.items())
        if key not in self.packed:
            run("worldcache-bake", "pack", row(self.COUNT, **changes).write(self.folder / "row.drft"), "-o",
                self.folder / "row.drftz")
            self.packed[key] = (self.folder / "row.drftz").read_bytes()
        return self.packed[key]

    def serve(self, script=None):
        origin = self.enter(Scripted(self.data(), script))
        return origin, self.daemon({"row": origin.url("row.drftz")}, network={"stall_timeout": "10m"})

    def look(self, view):
        frame = view.settle(self.AT, 10, depth=CONTENTS)
        self.assertEqual([draw.material_name for draw in frame.draws], ["wall 1400"])
        self.assertEqual([(image.name, image.id) for image in frame.images],
                         [("brick 1400", frame.draws[0].albedo_map)])
        return frame

    def test_collision_underfoot_takes_three_round_trips(self):
        origin, daemon = self.serve(lambda request, reply: setattr(reply, "is_silent", request.number > 1))
        daemon.world("row", "ready")
        self.assertLess(root_end_of(origin.data), 25 * self.COUNT)
        with daemon.spawn("worldcachectl", "wait", "row", "--at", "{},{},{}".format(*self.AT), "--radius", 1,
                          "--need", "collision") as waiting:
            wait_until(lambda: len(origin.requests) == 3, "the region's page and its shape's")
            origin.release_those_waiting()
            wait_until(lambda: len(origin.requests) == 5, "the placements and the shape")
            origin.release_those_waiting()
            waiting.finish()
        self.assertEqual([len(request.ranges) for request in origin.requests], [1] * 5)

    def test_a_place_needs_few_pages_and_is_as_it_is_with_all_of_them(self):
        origin, daemon = self.serve()
        frame = self.look(self.client(daemon).view("row", lookahead_s=0))
        self.assertLess(self.fetched(daemon, "row"), 80_000)
        daemon.ctl("prefetch", "row", "--at", "50,2,50", "--radius", 10)
        self.assertGreater(self.fetched(daemon, "row"), 150_000)
        daemon.stop()
        origin.script = lambda request, reply: reply.become(404)
        daemon.start()
        daemon.ctl("wait", "row", "--at", "50,2,50", "--radius", 10)
        again = self.look(self.client(daemon).view("row", lookahead_s=0))
        self.assertEqual((again.cell_ids, again.draws[0].id), (frame.cell_ids, frame.draws[0].id))

    def test_an_update_fetches_the_pages_that_changed_and_keeps_the_blocks(self):
        origin, daemon = self.serve()
        view = self.client(daemon).view("row", lookahead_s=0)
        before = self.look(view)
        fetched, built = self.fetched(daemon, "row"), daemon.status()["blocks_built"]
        origin.put(self.data(inserted=True))
        daemon.ctl("refresh")
        wait_until(lambda: view.progress().revision > before.revision, "the new version")
        self.assertEqual(self.look(view).cell_ids, before.cell_ids)
        self.assertEqual(daemon.status()["blocks_built"], built)
        # The place's pages, and at most those that had come with the first request.
        self.assertLess(self.fetched(daemon, "row") - fetched, 65536 + 12_000)

    def test_a_damaged_page_fails_only_its_own_regions_and_heals(self):
        def damage_later_requests(request, reply):
            if request.ranges[0][0]:
                reply.poison()
        origin, daemon = self.serve()
        daemon.ctl("wait", "row", "--at", "50,2,50", "--radius", 10)
        origin.script = damage_later_requests
        there = "wait", "row", "--at", "{},{},{}".format(*self.AT), "--radius", 10, "--timeout", 0.2
        wait_until(lambda: "do not match their hash" in daemon.ctl(*there, code=None).stderr, "the error")
        daemon.ctl("wait", "row", "--at", "50,2,50", "--radius", 10)
        origin.script = None
        wait_until(lambda: not daemon.ctl(*there, code=None).returncode, "it to heal")

    def test_assets_wait_for_their_pages(self):
        _, daemon = self.serve()
        client, chunks = self.client(daemon), row(self.COUNT).chunks
        self.assertEqual(client.asset("row", MESH, index=900).draws[0].material_name, "wall 900")
        self.assertEqual(client.asset("row", IMAGE, name="brick 800").images[0].index, 800)
        for code, index in ("WCPC", 700), ("MATL", 0):
            self.assertEqual(bytes(client.asset("row", CHUNK, name=code, index=index).chunks[0].bytes),
                             [chunk.payload for chunk in chunks if chunk.code == code][index])


class LongRoot(Packed):
    """Regions whose boxes do not compress, so that few of them make a long root."""

    def serve(self, count, name, script):
        file, chance = drft.File("row", (0, -9, 0, 100 * count, 9, 100)), random.Random(count)
        for number in range(count):
            x = 100 * number
            box = [value + chance.random() for value in (x, -9, 0, x + 99, 8, 99)]
            file.region(number, box, [(0, [] if number else [0])],
                        collision=drft.box_triangles((x + 1, -1, 1, x + 99, 0, 99)))
        file.box((1, 0, 1, 2, 1, 2))
        run("worldcache-bake", "pack", file.write(self.folder / "row.drft"), "-o", self.folder / "row.drftz")
        origin = self.enter(Scripted((self.folder / "row.drftz").read_bytes(), script))
        return origin, self.daemon({"row": origin.url(name)}, network={"stall_timeout": "10m"})

    def assert_collision_takes_a_page_and_a_piece(self, origin, daemon):
        daemon.world("row", "ready")
        opening = len(origin.requests)
        daemon.ctl("wait", "row", "--at", "290050,2,50", "--radius", 1, "--need", "collision")
        self.assertEqual([len(request.ranges) for request in origin.requests[opening:]], [1, 1])

    def test_it_comes_with_the_first_request_under_a_name_that_says_nothing(self):
        origin, daemon = self.serve(3000, "blobs/9f86d081?name=row.drft", None)
        self.assertGreater(root_end_of(origin.data), 16 << 10)
        self.assert_collision_takes_a_page_and_a_piece(origin, daemon)
        self.assertEqual(len(origin.requests), 3)

    def test_the_rest_of_a_longer_one_is_all_asked_for_once_the_first_packet_is_in(self):
        def hold(request, reply):
            reply.wait_after, reply.is_silent = 1000, request.number > 1
        origin, daemon = self.serve(11_000, "blobs/9f86d081", hold)
        end = root_end_of(origin.data)
        self.assertGreater(end, 128 << 10)
        wait_until(lambda: sum(stop - start for each in origin.requests for start, stop in each.ranges) == end,
                   "all of the root to be asked for")
        origin.release()
        self.assert_collision_takes_a_page_and_a_piece(origin, daemon)

    def test_a_file_that_is_named_as_plain_is_asked_for_less(self):
        origin = self.enter(Scripted(city(4).read_bytes()))
        self.daemon({"city": origin.url("city.drft?signature=1")}).world("city", "ready")
        self.assertEqual(origin.requests[0].ranges, [(0, 16 << 10)])


class RightBytes(Packed):
    def test_a_bit_that_flips_once_anywhere_is_fetched_again(self):
        quarry = self.quarry(3)
        data = quarry.path.read_bytes()
        for offset in 1, 9, 20, 100, root_end_of(data) + 12, len(data) // 2:
            flips = []

            def flip_once(request, reply):
                if not flips and flip(reply, request, offset):
                    flips.append(offset)
            with self.subTest(offset=offset):
                daemon = self.daemon({"quarry": self.origin(quarry, flip_once).url()},
                                     cache={"dir": self.folder / str(offset)})
                self.assert_serves(daemon, quarry)
                daemon.stop()
                self.assertTrue(flips)

    def test_a_bit_that_stays_flipped_fails_its_cell_with_the_cause_and_heals(self):
        quarry = self.quarry(3)
        origin = self.origin(quarry, lambda request, reply: flip(reply, request, len(origin.data) // 2))
        daemon = self.daemon({"quarry": origin.url()})
        self.assert_serves(daemon, quarry, [0, 2])
        self.assertIn("do not match their hash", daemon.ctl("prefetch", "quarry", code=1).stderr)
        wait_until(lambda: "do not match" in daemon.ctl("wait", "quarry", *at(1), "--timeout", 0.2, code=None).stderr)
        self.assertIn("do not match", daemon.world("quarry")["error"])
        origin.script = None
        wait_until(lambda: not daemon.ctl("wait", "quarry", *at(1), "--timeout", 0.2, code=None).returncode)
        self.assert_serves(daemon, quarry, [1])
        wait_until(lambda: not daemon.world("quarry")["error"], "the error to go")

    def two_versions(self):
        """Of one size, so that only their bytes tell them apart. Bytes behind a packed file's end are ignored."""
        quarries = [self.quarry(4, seed, f"{seed}.drft") for seed in (1, 2)]
        files = [quarry.path.read_bytes() for quarry in quarries]
        return quarries, [file.ljust(max(map(len, files)), b"\0") for file in files]

    def test_a_file_that_is_overwritten_under_its_etag_is_a_new_version(self):
        (old, new), files = self.two_versions()
        origin = self.origin(old)
        origin.put(files[0], ONE_ETAG)
        daemon = self.daemon({"quarry": {"url": origin.url(), "check_interval": "never"}})
        self.assert_serves(daemon, old, [0])
        origin.put(files[1], ONE_ETAG)
        self.assert_serves(daemon, new, [3, 0])
        self.assertEqual(self.digest(daemon), digest_of(new.path))

    def test_two_versions_under_one_etag_are_never_mixed(self):
        quarries, files = self.two_versions()

        def alternate(request, reply):
            origin.put(files[request.number % 3 == 0], ONE_ETAG)
            origin.single(reply, *request.ranges[0])
        origin = self.origin(quarries[0], alternate)
        self.assert_serves(self.daemon({"quarry": origin.url()}), quarries[0])

    def test_edges_with_other_etags_cost_nothing(self):
        quarry = self.quarry(4)
        origin = self.origin(quarry, lambda request, reply: reply.headers.update(ETag=f'"edge{request.number}"'))
        daemon = self.daemon({"quarry": origin.url()})
        self.assert_serves(daemon, quarry)
        self.assertFalse(daemon.ask("refresh")["worlds"]["quarry"]["changed"])
        self.assertLess(self.fetched(daemon), 1.1 * len(origin.data))
        self.assertFalse([request for request in origin.requests if "If-Match" in request.headers])
        daemon.stop()
        daemon.start()
        self.assert_serves(daemon, quarry)
        self.assertEqual(self.fetched(daemon), 0)

    def test_a_digest_in_the_config_pins_the_version(self):
        old, new = (self.quarry(2, seed, f"{seed}.drft") for seed in (1, 2))
        origin = self.origin(old)
        plain = drft.town(1).write(self.folder / "town.drft")
        pinned = {"digest": digest_of(old.path).upper(), "keep": "all"}
        daemon = self.daemon({"quarry": {"url": origin.url(), **pinned}, "latest": origin.url(),
                              "other": {"url": new.path, **pinned}, "plain": {"url": plain, **pinned}})
        self.assertIn(f"its digest is {digest_of(new.path)}", daemon.world("other", "failed")["error"])
        self.assertIn("the file has none", daemon.world("plain", "failed")["error"])
        wait_until(lambda: daemon.world("quarry")["offline_ready"], "the file to be on disk")
        origin.put(new.path.read_bytes())
        for _ in "running", "restarted":
            daemon.ctl("refresh", code=None)
            self.assert_serves(daemon, new, world="latest")
            wait_until(lambda: "the config asks for" in (daemon.world("quarry")["error"] or ""), "the reason")
            self.assert_serves(daemon, old)
            daemon.stop()
            daemon.start()

    def test_a_check_compares_the_whole_table_of_a_file_without_hashes(self):
        data = bytearray(drft.town(30).bytes())
        last_entry = 32 + 16 * (struct.unpack_from("<I", data, 12)[0] - 1)
        self.assertGreater(last_entry, 16 << 10)
        origin = self.enter(Scripted(b""))
        origin.put(bytes(data), ONE_ETAG)
        daemon = self.daemon({"town": origin.url()})
        daemon.world("town", "ready")
        self.assertFalse(daemon.ask("refresh")["worlds"]["town"]["changed"])
        daemon.stop()
        data[last_entry - 16:last_entry + 16] = data[last_entry:last_entry + 16] + data[last_entry - 16:last_entry]
        origin.put(bytes(data), ONE_ETAG)
        daemon.start()
        daemon.world("town")
        self.assertGreater(self.fetched(daemon, "town"), last_entry)


class Updates(Packed):
    def publish(self, name="quarry.drft", **options):
        quarry = self.quarry(12, name="next.drft", **options)
        self.published = getattr(self, "published", 0) + 1
        os.utime(quarry.path, (1000 * self.published,) * 2)
        quarry.path = quarry.path.replace(self.folder / name)
        return quarry

    def wait_for_all_of(self, daemon, quarry):
        digest = digest_of(quarry.path)
        wait_until(lambda: self.digest(daemon) == digest and daemon.world("quarry")["offline_ready"], "all on disk")

    def test_an_update_fetches_what_changed_and_needs_no_room_for_a_second_copy(self):
        quarry = self.publish()
        size = quarry.path.stat().st_size
        origin = self.nginx()
        daemon = self.daemon({"quarry": {"url": origin.url("quarry.drft"), "keep": "all"}},
                             cache={"disk": int(1.6 * size)})
        self.wait_for_all_of(daemon, quarry)
        for edited in 5, 7, 9:
            before = self.fetched(daemon)
            quarry = self.publish(edited=edited)
            daemon.ctl("refresh")
            self.wait_for_all_of(daemon, quarry)
            self.assertLess(self.fetched(daemon) - before, size / 4)
        daemon.stop()
        origin.stop()
        daemon.start()
        self.wait_for_all_of(daemon, quarry)
        self.assert_serves(daemon, quarry)

    def test_pieces_are_found_across_urls_and_restarts(self):
        origin = self.nginx()
        for name, edited, most in ("1.drft", None, 1.05), ("2.drft", 5, 0.2):
            quarry = self.publish(name, edited=edited)
            daemon = self.daemon({"quarry": origin.url(name)})
            self.assert_serves(daemon, quarry)
            self.assertLess(self.fetched(daemon), most * quarry.path.stat().st_size)
            daemon.stop()

    def test_what_only_an_old_version_used_is_evicted_first(self):
        older = self.publish("older.drft", seed=3)
        size = self.publish().path.stat().st_size
        origin = self.nginx()
        daemon = self.daemon({name: origin.url(f"{name}.drft") for name in ("older", "quarry", "later")},
                             cache={"disk": int(3.8 * size)})
        daemon.ctl("prefetch", "older")
        daemon.ctl("prefetch", "quarry")
        new = self.publish(seed=2)
        self.publish("later.drft", seed=4)
        daemon.ctl("refresh")
        for name in "quarry", "later":
            daemon.ctl("prefetch", name)
        self.assertGreater(daemon.status()["fetch"]["cache_evicted"], 0)
        self.assertEqual(self.digest(daemon), digest_of(new.path))
        self.assertTrue(all(daemon.world(name)["offline_ready"] for name in ("older", "quarry", "later")))
        self.assert_serves(daemon, older, [0], world="older")


if __name__ == "__main__":
    main()
