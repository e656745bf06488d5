"""Many threads query one frame. It is a file of its own so that it runs under ThreadSanitizer."""
import json

from harness import Scenario, city, main


class Threads(Scenario):
    def test_threads_get_the_same_answers_from_a_held_frame_while_the_view_moves_on(self):
        result = self.daemon({"city": city(6)}).run("tests/scenario/tools/collider", "city",
                                                    stdin="foci 0 2 0 150\ncrowd 0 2 0 60\n")
        crowd = json.loads(result.stdout.splitlines()[1])
        self.assertIsNone(crowd["error"])
        self.assertEqual(crowd["moves"], 10)
        self.assertGreaterEqual(crowd["passes"], 8)
        self.assertGreater(crowd["hits"], 100)


if __name__ == "__main__":
    main()
