"""Everything at once, on a budget far below the demand, for $SOAK_SECONDS. `make soak` runs it for 20 minutes."""
import contextlib
import json
import os
import pathlib
import random
import time

from harness import Daemon, Scenario, drft, main, run, sanitized
from harness.client import COMPLETE, EXPANDED, FINEST, MESH, PLACEMENTS, SETTLED, Client, Refused
from harness.scripted import Scripted

SECONDS = float(os.environ.get("SOAK_SECONDS", 3))
STORMS = 10 if SECONDS > 60 else 2
BUDGET = 24 << 20
PLACE = (10, 2, 10), 5


def version(height_m):
    """About 130 MB once expanded, and one mesh that takes half the room for detail, as its last."""
    file = drft.town(9, copies=100, height_m=height_m, vertices=400)
    file.instances([(file.assembly([(file.kit[1], drft.placement((n, 0, height_m))) for n in range(560)]), [])])
    return file.bytes(), file.mesh_count - 1


class Game:
    """A client that teleports about, and holds frames for a while."""

    def __init__(self, daemon, dice):
        self.client, self.dice = Client(daemon), dice
        self.view = self.client.view("town", delivery=dice.choice([EXPANDED, PLACEMENTS]), detail=FINEST,
                                     attributes=dice.choice([0xFFFFFFFF, 0b101]))
        self.held = []
        self.is_stopped = False

    def play(self, test):
        self.view.move((self.dice.uniform(-450, 450), 2, self.dice.uniform(-450, 450)), self.dice.uniform(0, 600),
                       velocity=(self.dice.uniform(-50, 50), 0, 0))
        with contextlib.suppress(Refused):
            self.view.wait(SETTLED, timeout=self.dice.choice([0, 0.01, 0.05]))
        frame = self.view.take()
        self.held.append((frame, frame.checksum()))
        while len(self.held) > self.dice.randrange(1, 7):
            frame, checksum = self.held.pop(self.dice.randrange(len(self.held)))
            test.assertEqual(frame.checksum(), checksum, "a held frame changed")
            frame.release()

    def toggle(self):
        (self.client.resume if self.is_stopped else self.client.pause)()
        self.is_stopped = not self.is_stopped

    def kill(self):
        self.client.__exit__()


class Soak(Scenario):
    def setUp(self):
        super().setUp()
        self.dice = random.Random(1)
        self.versions = [version(10), self.packed(*version(20))]
        self.serving, self.flakiness = 0, 0
        self.origin = self.enter(Scripted(self.versions[0][0], self.misbehave))
        self.games = []
        self.addCleanup(self.end_games)
        self.truths = [self.truth(number) for number in range(len(self.versions))]
        self.crates = []
        town = {"url": self.origin.url(), "check_interval": "1s", "editable": True}
        self.server = self.daemon({"town": town}, log_level="error",
                                  cache={"memory": BUDGET, "inputs": "4MiB", "disk": "2MiB"})

    def packed(self, data, large_mesh):
        (self.folder / "plain.drft").write_bytes(data)
        run("worldcache-bake", "pack", self.folder / "plain.drft", "-o", self.folder / "packed.drftz")
        return (self.folder / "packed.drftz").read_bytes(), large_mesh

    def misbehave(self, _request, reply):
        self.origin.requests.clear()
        if random.random() < self.flakiness / 2:
            reply.become(503)
        elif random.random() < self.flakiness / 2:
            reply.cut_after = len(reply.body) // 2

    def swap(self, number):
        self.serving = number
        self.origin.put(self.versions[number][0])

    def digests(self, daemon):
        """Of one place, and of the large mesh."""
        with Client(daemon) as client:
            place = client.view("town")
            place.move(*PLACE)
            large = client.view_of_asset("town", MESH, index=self.versions[0][1])
            for view in place, large:
                view.wait(COMPLETE)
            return place.take().digest(), large.take().digest()

    def truth(self, number):
        """From a daemon that has room, and nothing to disturb it."""
        self.swap(number)
        with Daemon(self.folder, {"town": self.origin.url()}, name="calm", cache={"disk": 0}) as calm:
            return self.digests(calm)

    def end_games(self):
        while self.games:
            self.games.pop().kill()

    def reload(self):
        config = json.loads(self.server.config_path.read_text())
        config["worlds"]["town"]["spawn_points"] = [
            {"name": f"point{n}", "at": [self.dice.uniform(-400, 400), 2, 0], "radius": self.dice.uniform(1, 300)}
            for n in range(self.dice.randrange(3))]
        if not config["worlds"].pop("twin", None):
            config["worlds"]["twin"] = {"url": self.origin.url("twin.drft")}
        self.server.config_path.write_text(json.dumps(config))
        self.server.ctl("reload")

    def edit(self):
        """Well away from PLACE."""
        x, z = self.dice.randrange(150, 200), self.dice.randrange(150, 200)
        self.server.ctl("tiles", "fill", "town", "--box", f"{x},0,{z},{x + 9},9,{z + 9}",
                        "--shape", self.dice.choice(["cube", "slab", "empty"]))
        self.crates.append(self.server.ask("object", "add", "town", "--kind", "crate", "--at", f"{x},0,{-z}")["id"])
        if len(self.crates) > 20:
            self.server.ctl("object", "remove", "town", self.crates.pop(0))

    def disturb(self):
        roll = self.dice.random()
        if len(self.games) < 2 or (roll < 0.05 and len(self.games) < 5):
            self.games.append(Game(self.server, self.dice))
        elif roll < 0.10:
            self.games.pop(self.dice.randrange(len(self.games))).kill()
        elif roll < 0.18:
            self.dice.choice(self.games).toggle()
        elif roll < 0.20:
            self.swap(1 - self.serving)
        elif roll < 0.23:
            self.reload()
        elif roll < 0.30:
            self.edit()

    def storm(self):
        self.flakiness = 0.1
        with Client(self.server) as witness:
            view = witness.view("town")
            view.move(*PLACE)
            end = time.monotonic() + SECONDS / STORMS
            while time.monotonic() < end:
                self.disturb()
                for game in self.games:
                    if not game.is_stopped:
                        game.play(self)
                frame = view.take()
                if frame.state & COMPLETE:
                    self.assertIn(frame.digest(), [place for place, _ in self.truths], "wrong or mixed bytes")
                frame.release()
                self.assertLessEqual(view.progress().used_bytes, BUDGET)
        self.flakiness = 0
        self.end_games()

    def calm(self):
        """Returns the daemon's own memory and its descriptors."""
        self.server.world("town", "ready")
        self.server.ctl("refresh", "town")
        self.assertEqual(self.digests(self.server), self.truths[self.serving])
        self.assertEqual([item["id"] for item in self.server.ask_list("object", "list", "town")], self.crates)
        self.assertLessEqual(self.server.status()["memory"]["resident"], BUDGET)
        return self.server.private_bytes(), len(list(pathlib.Path(f"/proc/{self.server.process.pid}/fd").iterdir()))

    def test_no_wrong_byte_no_growth_and_a_large_block_still_fits(self):
        readings = []
        for _ in range(STORMS):
            self.storm()
            readings.append(self.calm())
            print(f"{readings[-1][0] / 2 ** 20:.1f} MiB outside the arena, {readings[-1][1]} descriptors", flush=True)
        (memory, descriptors), (last_memory, last_descriptors) = readings[len(readings) // 5], readings[-1]
        # Connections to the origin come and go, and the heap keeps some of what it has had.
        self.assertLessEqual(last_descriptors, descriptors + 20)
        self.assertTrue(sanitized() or last_memory < memory + (8 << 20), readings)


if __name__ == "__main__":
    main()
