"""The example game server, played through its standard input."""
from harness import Scenario, drft, main, wait_until

SERVER = "libclient/examples/server"
WALL_X = 10
RADIUS_M = 0.3


def islands(count):
    """Floors 100 m wide and 1 km apart along x, each a metre higher than the last, with a wall across each."""
    file = drft.File()
    for n in range(count):
        x = 1000 * n
        floor, floor_indices = drft.box_triangles((x - 50, n - 1, -50, x + 50, n, 50))
        wall, wall_indices = drft.box_triangles((x + WALL_X, n, -50, x + WALL_X + 1, n + 5, 50))
        file.region(n, (x - 50, n - 1, -50, x + 50, n + 5, 50), [(0, [file.mesh_count])],
                    collision=(floor + wall, floor_indices + [8 + index for index in wall_indices]))
        file.box((x - 50, n - 1, -50, x + 50, n, 50))
    return file


class Playing(Scenario):
    def start(self, count=2, **world):
        self.world = self.serve(islands(count), world)
        self.server = self.enter(self.world.spawn(SERVER, "town"))

    def ask(self, order):
        self.server.tell(order)
        return self.server.line()

    def where(self, player):
        return [float(word) for word in self.ask(f"where {player}").split()[-3:]]

    def run_into_the_wall(self, player, island):
        self.server.tell(f"run {player} 50 0")
        wait_until(lambda: self.where(player)[0] >= 1000 * island + WALL_X - 1, "the player to reach the wall")
        self.assertEqual(self.where(player)[:2], [1000 * island + WALL_X - RADIUS_M, island])

    def test_hundreds_of_players_stand_on_their_own_floors(self):
        self.start(count=50)
        players = range(200)
        self.server.tell("\n".join(f"go {player} {1000 * (player % 50)} 60 {player // 50}" for player in players))
        self.assertEqual({self.server.line() for _ in players}, {f"{player} arrives" for player in players})
        self.server.tell("\n".join(f"where {player}" for player in players))
        for player in players:
            self.assertEqual([float(word) for word in self.server.line().split()[-3:]],
                             [1000 * (player % 50), player % 50, player // 50])
        self.server.finish()

    def test_walls_stop_players_and_shots(self):
        self.start()
        for player, x in enumerate([0, 5, 20, 1000]):
            self.assertEqual(self.ask(f"go {player} {x} 9 0"), f"{player} arrives")
        self.assertEqual(self.ask("shoot 0 1"), "0 hits 1")
        self.assertEqual(self.ask("shoot 0 2"), "0 hits cover at 10.0 m")
        self.assertEqual(self.ask("shoot 2 3"), "2 misses")
        self.run_into_the_wall(0, island=0)
        self.server.finish()

    def test_play_goes_on_without_the_daemon_and_a_teleport_waits_for_it(self):
        self.start()
        self.assertEqual(self.ask("go 0 0 9 0"), "0 arrives")
        self.world.kill()
        self.server.tell("go 0 1000 9 0")
        self.run_into_the_wall(0, island=0)
        self.world.start()
        self.assertEqual(self.server.line(), "0 arrives")
        self.run_into_the_wall(0, island=1)
        self.server.finish()
        self.assertEqual(self.server.errors().splitlines(), ["no daemon", "reconnected"])

    def test_a_hut_that_is_ordered_while_the_daemon_is_away_is_built_once_and_gives_cover(self):
        self.start(editable=True)
        for player, x in enumerate([-40, 0]):
            self.assertEqual(self.ask(f"go {player} {x} 9 0"), f"{player} arrives")
        self.assertEqual(self.ask("shoot 0 1"), "0 hits 1")
        self.world.kill()
        self.server.tell("build 1 -20 0 0")
        self.assertEqual(self.ask("build 1 -30 0 0"), "cannot build")
        self.world.start()
        self.assertEqual(self.server.line(), "1 builds hut 1")
        self.assertRegex(self.ask("shoot 0 1"), r"0 hits cover at 1\d\.\d m")
        self.assertEqual([hut["at"] for hut in self.world.ask_list("object", "list", "town")], [[-20, 0, 0]])
        self.server.finish()

    def test_bad_orders_and_worlds_are_refused(self):
        self.start()
        self.assertEqual(self.ask("go 0 500 9 0"), "0 finds no ground there")
        for order in "where 0", "go 512 0 9 0", "go -1 0 9 0", "go 0 nan 9 0", "go 0 0 9", "go 0 0 9 0 0", "fly 0":
            self.assertEqual(self.ask(order), f"cannot {order.split()[0]}")
        self.assertEqual(self.ask("go 0 0 9 0"), "0 arrives")
        self.assertRegex(self.ask("build 0 5 0 0"), "0 cannot build: .*editable")
        self.server.finish()
        self.assertIn("twon", self.world.run(SERVER, "twon", code=1).stderr)


if __name__ == "__main__":
    main()
