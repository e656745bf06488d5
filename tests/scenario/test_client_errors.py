"""The library when the system says no."""
from harness import Daemon, Scenario, drft, main, program


class Errors(Scenario):
    def outcomes(self, daemon, *arguments):
        """The tool itself fails on a leak."""
        lines = daemon.run("tests/scenario/tools/failing_client", "town", *arguments).stdout.splitlines()
        outcomes = [line.split(": ", 2) for line in lines]
        for call, result, message in outcomes:
            self.assertTrue(result == "done" or message, f"a failed {call} gave {result} with no message")
            self.assertNotIn("timed out", message, f"a failed {call} lost a wake-up")
        self.assertEqual(outcomes[-1][:2], ["nothing", "done"])
        return {(call, result) for call, result, _ in outcomes}

    def test_each_allocation_and_system_call_fails_in_turn(self):
        daemon = self.daemon({"town": drft.town().write(self.folder / "town.drft")})
        outcomes = self.outcomes(daemon)
        for call in "malloc", "calloc", "realloc", "socket", "epoll_create1", "timerfd_create":
            self.assertIn((call, "out of system resources"), outcomes)
        self.assertLessEqual({"connect", "send", "recvmsg", "epoll_ctl"}, {call for call, _ in outcomes})
        self.assertIn(("mmap", "done"), outcomes)
        self.assertEqual(daemon.status()["views"], 0)

    def test_the_same_while_starting_a_private_daemon(self):
        daemon = Daemon(self.folder, {"town": drft.town().write(self.folder / "town.drft")})
        outcomes = self.outcomes(daemon, program("worldcached"), daemon.config_path)
        for call in "socketpair", "posix_spawnp":
            self.assertIn((call, "out of system resources"), outcomes)


if __name__ == "__main__":
    main()
