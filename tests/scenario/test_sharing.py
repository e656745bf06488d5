"""Clients that churn, stop, die or go wrong beside each other."""
import contextlib
import random
import socket
import struct
import threading

from harness import PATIENCE_S, Scenario, city, drft, main, wait_until
from harness.client import COLLISION, COMPLETE, FINEST, MAX_HELD_FRAMES, PLAYABLE, SETTLED, TOO_LARGE

CORNER, FAR_CORNER = (-300, 2, -300), (300, 2, 300)


class Sharing(Scenario):
    def serve_town(self):
        """Each region takes about 1 MiB at its finest, and there are 64."""
        return self.serve(drft.town(8, copies=25, vertices=1000), cache={"memory": "32MiB"})

    def churn(self, daemon):
        views = [self.client(daemon).view("town", detail=FINEST) for _ in range(2)]
        places = random.Random(1)
        evicted = daemon.status()["blocks_evicted"]
        for step in range(40):
            for view in views:
                view.move((places.uniform(-400, 400), 2, places.uniform(-400, 400)), 40)
            views[step % 2].settle((places.uniform(-400, 400), 2, places.uniform(-400, 400)), 40)
        self.assertGreater(daemon.status()["blocks_evicted"], evicted + 32)

    def hold_frames(self, view, count):
        """Frames of as many different places."""
        frames = []
        for step in range(count):
            view.settle((-350 + 100 * step, 2, -350), 10)
            frames.append(view.take())
        return frames

    def test_held_frames_never_change_while_others_churn_the_cache(self):
        daemon = self.serve_town()
        view = self.client(daemon).view("town", detail=FINEST)
        frames = self.hold_frames(view, 4)
        checksums = [frame.checksum() for frame in frames]
        self.assertEqual(len(set(checksums)), 4)
        view.close()
        self.churn(daemon)
        self.assertEqual([frame.checksum() for frame in frames], checksums)

    def test_other_threads_read_and_release_frames(self):
        view = self.client(self.serve_town()).view("town", detail=FINEST)
        for _ in range(3):
            frames = self.hold_frames(view, MAX_HELD_FRAMES - 1)
            checksums = [frame.checksum() for frame in frames]
            view.move(FAR_CORNER, 100)
            self.assertEqual(view.call("upload", frames=[frame.number for frame in frames]), checksums)

    def test_a_killed_clients_blocks_are_freed(self):
        daemon = self.serve_town()
        hoarder, heir = (self.client(daemon).view("town", detail=FINEST) for _ in range(2))
        self.assertIn(1, hoarder.settle(CORNER, 2000).levels().values())
        hoarder.take()
        hoarder.client.pause()
        self.assertFalse(heir.settle(FAR_CORNER, 130).state & COMPLETE)
        clients = daemon.status()["clients"]

        hoarder.client.kill()
        heir.wait(COMPLETE)
        wait_until(lambda: daemon.status()["clients"] == clients - 1, "the daemon to forget the client")
        heir.client.kill()
        wait_until(lambda: daemon.status()["memory"]["held"] == 0, "every block to be freed")

    def test_a_stopped_client_that_holds_all_it_can_leaves_another_a_whole_city(self):
        daemon = self.serve(city(), cache={"memory": "256MiB"})
        hoarder = self.client(daemon).view("town")
        for step in range(MAX_HELD_FRAMES):
            hoarder.settle((-750, 2, -700 + 200 * step), 2000)
            frame = hoarder.take()
        checksum = frame.checksum()
        hoarder.client.pause()
        self.assertGreater(daemon.status()["memory"]["held"], 128 << 20)

        view = self.client(daemon).view("town")
        view.move((750, 2, 700), 2000)
        view.wait(PLAYABLE)
        self.assertLessEqual(drft.within(drft.regions(self.path), (750, 2, 700), 2000), view.look().levels().keys())
        hoarder.client.resume()
        self.assertEqual(frame.checksum(), checksum)

    def test_does_not_fit_is_said_while_another_client_has_a_view(self):
        daemon = self.serve_town()
        self.client(daemon).view("town", detail=FINEST).settle(CORNER, 150)
        result = daemon.ctl("wait", "town", "--at", "0,2,0", "--radius", 5000, code=1)
        self.assertIn("does not fit in the memory budget", result.stderr)

    def test_a_stopped_client_that_asked_for_all_collision_leaves_room_for_anothers(self):
        daemon = self.daemon({"land": {"terrain": {"flat": 0}}}, cache={"memory": "32MiB"})
        hoarder = self.client(daemon).view("land", wants=COLLISION)
        self.assertTrue(hoarder.settle((0, 2, 0), 1e9).state & TOO_LARGE)
        hoarder.client.pause()
        view = self.client(daemon).view("land", wants=COLLISION)
        view.move((1e5, 2, 0), 150)
        view.wait(PLAYABLE | SETTLED)
        hoarder.client.resume()

    def test_a_stopped_client_whose_collision_all_but_fits_leaves_room_for_anothers(self):
        daemon = self.daemon({"land": {"terrain": {"flat": 0}}}, cache={"memory": "32MiB"})
        hoarder = self.client(daemon).view("land", wants=COLLISION)
        for reach in range(500, 900, 10):
            if hoarder.settle((0, 2, 0), reach).state & TOO_LARGE:
                break
            hoarder.client.pause()
            view = self.client(daemon).view("land", wants=COLLISION)
            view.move((1e5, 2, 0), 100)
            view.wait(PLAYABLE)
            view.client.kill()
            hoarder.client.resume()
        self.assertTrue(500 < reach < 890, reach)

    def test_wait_returns_beside_strokes_that_never_end(self):
        point = {"name": "here", "at": [0, 2, 0], "radius": 20}
        world = {"editable": True, "terrain": {"flat": 0}, "spawn_points": [point]}
        daemon = self.daemon({"yard": world}, state_dir=self.folder / "state")
        with daemon.spawn("tests/scenario/tools/batch_sender", "endless") as sender:
            sender.line()
            drain = threading.Thread(target=lambda: all(not line.startswith("done") for line in iter(sender.line, "")))
            drain.start()
            try:
                for need in "settled", "finest", "collision":
                    daemon.ctl("wait", "yard", "--at", "0,2,0", "--radius", 60, "--need", need)
                wait_until(lambda: daemon.world("yard")["spawn_points"]["here"]["ready"], "the spawn point")
            finally:
                sender.tell("stop")
                drain.join()

    def test_status_answers_while_every_place_for_a_client_is_taken(self):
        daemon = self.serve(drft.town(1))
        for flags in [b""] * 256 + [struct.pack("=I", 1)] * 20:
            connection = self.enter(socket.socket(socket.AF_UNIX))
            connection.settimeout(PATIENCE_S)
            connection.connect(str(daemon.socket))
            connection.sendall(struct.pack("=8I", 1, 0, 20 + len(flags), 0x48434357, 1, 1, 1, 1) + flags)
            self.assertEqual(struct.unpack("=I", connection.recv(4)), (101,), "no WELCOME")
        self.assertEqual(daemon.status()["clients"], 256 + 15, "the newest spare connections, but its own")
        result = daemon.ctl("wait", "town", "--at", "0,2,0", "--radius", 5, code=1)
        self.assertIn("limit of 256 clients", result.stderr)


class Garbage(Scenario):
    @contextlib.contextmanager
    def bystander(self):
        """Gives a daemon, whose other client must come to no harm."""
        daemon = self.serve(drft.town(8))
        view = self.client(daemon).view("town")
        view.settle(CORNER, 100)
        frame = view.take()
        checksum = frame.checksum()
        yield daemon
        self.assertEqual(frame.checksum(), checksum)
        self.assertEqual(view.settle(FAR_CORNER, 100).levels()[64], 0)
        self.assertEqual(view.call("reconnects"), 0)
        wait_until(lambda: daemon.status()["views"] == 1, "the sender's views to close")

    def test_bytes_that_are_no_message_end_that_connection(self):
        hello = struct.pack("=3I", 1, 0, 20)
        with self.bystander() as daemon:
            for garbage in (random.Random(1).randbytes(1 << 16), b"GET / HTTP/1.1\r\n\r\n" * 4, bytes(64),
                            hello + bytes(20), struct.pack("=3I", 1, 0, 0xFFFFFFFF)):
                with socket.socket(socket.AF_UNIX) as sender, contextlib.suppress(ConnectionError):
                    sender.settimeout(60)
                    sender.connect(str(daemon.socket))
                    sender.sendall(garbage)
                    while sender.recv(4096):
                        pass

    def test_half_a_message_holds_nobody_up(self):
        with socket.socket(socket.AF_UNIX) as sender, self.bystander() as daemon:
            sender.connect(str(daemon.socket))
            sender.sendall(struct.pack("=3I", 1, 0, 20)[:7])

    def test_garbage_after_the_handshake_harms_only_its_sender(self):
        with self.bystander() as daemon:
            self.assertEqual(daemon.run("tests/scenario/tools/scribbler", "town", "socket", 1).stdout, "200\n")

    def test_garbage_in_a_views_page_harms_only_its_sender(self):
        with self.bystander() as daemon:
            self.assertEqual(daemon.run("tests/scenario/tools/scribbler", "town", "page", 1).stdout, "200\n")


if __name__ == "__main__":
    main()
