"""A query that waits never answers from a world older than one that its caller knows of."""
from harness import Scenario, main


class QueryAfterEdit(Scenario):
    def check(self, whose):
        daemon = self.daemon({"plain": {"editable": True, "terrain": {"flat": 0}}})
        heights = daemon.run("tests/scenario/tools/ground_raiser", "plain", whose).stdout.split()
        self.assertEqual(list(map(int, heights)), list(range(1, 11)))

    def test_it_sees_the_clients_own_edit(self):
        self.check("own")

    def test_it_sees_an_edit_that_the_view_has_waited_for(self):
        self.check("other")


if __name__ == "__main__":
    main()
