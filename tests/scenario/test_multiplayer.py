"""libclient/examples/multiplayer.c: a server and two players over TCP on loopback, with three daemons."""
from harness import Daemon, Scenario, main
from harness.pages import examples


class Multiplayer(Scenario):
    def machine(self, name, config):
        (self.folder / name).mkdir()
        return self.enter(Daemon(self.folder / name, text="socket: ./socket\ncache: {disk: 0}\n" + config))

    def join(self, daemon, port):
        player = self.enter(daemon.spawn("libclient/examples/multiplayer", "player", "valley", port))
        self.assertEqual(player.line(), "joined")
        return player

    @examples("multiplayer.md", "# the server's", "follower: true", "./multiplayer server")
    def test_players_propose_and_all_machines_follow(self, server_config, player_config, script):
        self.assertIn("./multiplayer player valley", script)
        host, first, second = self.machine("host", server_config), *(self.machine(name, player_config) for name in "ab")
        server = self.enter(host.spawn("libclient/examples/multiplayer", "server", "valley", 0))
        port = server.line().split()[-1]

        alice = self.join(first, port)
        alice.tell("add 10 20")
        self.assertEqual([alice.line(), alice.line()], ["verdict: accepted", "added 1"])
        alice.tell("add 500 0")
        self.assertEqual(alice.line(), "verdict: not allowed")

        bob = self.join(second, port)
        self.assertEqual([item["at"] for item in second.ask_list("object", "list", "valley")], [[10, 0, 20]])
        for player in alice, bob:
            player.tell("remove 1")
        lines = [player.line() for player in (alice, bob) for _ in range(2)]
        self.assertEqual((lines.count("verdict: accepted"), lines.count("removed 1")), (1, 2), lines)

        host.ctl("object", "add", "valley", "--kind", "hut", "--at", "0,0,0")
        self.assertEqual([alice.line(), bob.line()], ["added 2"] * 2)
        states = [daemon.ask("save", "info", "valley") for daemon in (host, first, second)]
        self.assertEqual({(state["revision"], state["edits"], state["objects"]) for state in states},
                         {(states[0]["revision"], states[0]["edits"], 1)})
        alice.finish()


if __name__ == "__main__":
    main()
