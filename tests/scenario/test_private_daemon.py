"""A daemon that the library starts for one game."""
import os
import pathlib
import signal

from harness import Daemon, Scenario, drft, main, program, wait_until
from harness.client import COMPLETE, STALE, Client


def children(pid):
    return [int(stat.parent.name) for stat in pathlib.Path("/proc").glob("[0-9]*/stat") if parent(stat) == pid]


def parent(stat):
    """None for a process that has ended."""
    try:
        state, number = stat.read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return None
    return None if state == "Z" else int(number)


class PrivateDaemon(Scenario):
    def setUp(self):
        super().setUp()
        self.setting = Daemon(self.folder, {"town": drft.town().write(self.folder / "town.drft")})

    def game(self):
        game = self.enter(Client(self.setting, program("worldcached"), self.setting.config_path))
        view = game.view("town")
        self.assertEqual(len(view.settle((0, 2, 0), 500).cells), 9)
        [daemon] = children(game.process.pid)
        return game, view, daemon

    def test_it_serves_its_game_on_no_socket_and_is_started_again_after_a_crash(self):
        game, view, daemon = self.game()
        self.assertFalse(self.setting.socket.exists())
        self.assertIn("private_socket", game.errors())
        held = view.take()
        checksum = held.checksum()
        os.kill(daemon, signal.SIGKILL)
        wait_until(lambda: view.look() and game.call("reconnects") == 1, "the restart")
        view.wait(COMPLETE)
        self.assertEqual((view.look().flags & STALE, held.checksum()), (0, checksum))
        self.assertEqual(len(children(game.process.pid)), 1)

    def test_a_game_may_open_it_to_worldcachectl_and_it_still_ends_with_the_game(self):
        self.setting = Daemon(self.folder, {"town": self.folder / "town.drft"}, private_socket=True)
        game, _, daemon = self.game()
        self.assertEqual(self.setting.status()["views"], 1)
        second_game, _, _ = self.game()
        self.assertIn("has no socket", second_game.errors())
        self.client(self.setting).view("town")
        game.kill()
        wait_until(lambda: parent(pathlib.Path(f"/proc/{daemon}/stat")) is None, "the daemon to exit")
        self.assertFalse(self.setting.socket.exists())

    def test_it_exits_when_the_game_is_killed(self):
        game, _, daemon = self.game()
        game.kill()
        wait_until(lambda: parent(pathlib.Path(f"/proc/{daemon}/stat")) is None, "the daemon to exit")

    def test_connecting_says_why_it_cannot_start(self):
        self.setting.config_path.write_text("worlds: {}\nwrokers: 2\n")
        for daemon, cause in (program("worldcached"), "worldcache.yaml:2"), (self.folder / "gone", "No such file"):
            errors = self.setting.run("tests/scenario/tools/scripted_client", daemon, self.setting.config_path,
                                      code=1).stderr
            self.assertIn(cause, errors.splitlines()[-1])


if __name__ == "__main__":
    main()
