"""Markers, from a file to a game, through the real daemon."""
import json

from harness import Scenario, drft, main, run


def marked(markers, **options):
    file = drft.town(1)
    if markers is not None:
        file.markers(markers, **options)
    return file


class Markers(Scenario):
    def listed(self, daemon, world):
        return [(marker["name"], marker["at"], marker["extras"]) for marker in daemon.ask_list("markers", world)]

    def test_those_of_every_file_are_listed_in_world_coordinates(self):
        origin = self.nginx()
        files = [{"url": origin.url(marked([(f"gate {n}", (1.25, 2, -3), f'{{"n": {n}}}')] if n % 3 else None)
                                    .write(self.folder / f"{n}.drft").name), "at": [5400000.001 + 100 * n, 10, 0]}
                 for n in range(20)]
        for file in files[10:]:
            file["box"] = [-50, -1, -50, 50, 10, 50]  # left unopened until something needs it
        daemon = self.daemon({"many": {"files": files, "terrain": {"flat": 0}}, "land": {"terrain": {"flat": 0}}})
        self.assertEqual(self.listed(daemon, "many"),
                         [(f"gate {n}", [5400000.001 + 100 * n + 1.25, 12, -3], {"n": n}) for n in range(20) if n % 3])
        last = daemon.ask_list("markers", "many")[-1]
        self.assertEqual((last["source"], last["axes"]), (19, [[2, 0, 0], [0, 2, 0], [0, 0, 2]]))
        self.assertEqual(self.listed(daemon, "land"), [])
        self.assertIn("nowhere", daemon.ctl("markers", "nowhere", code=1).stderr)

    def test_any_name_and_extras_stay_text(self):
        long = {"script": "x" * 100000}
        path = marked([("twin", (0, 0, 0), ""), ("twin", (1, 0, 0), json.dumps(long)),
                       (b"caf\xe9\x1b[2J\n", (2, 0, 0), "{not json")]).write(self.folder / "odd.drft")
        daemon = self.daemon({"odd": path})
        self.assertEqual(self.listed(daemon, "odd"), [("twin", [0, 0, 0], {}), ("twin", [1, 0, 0], long),
                                                      ("caf\ufffd\x1b[2J\n", [2, 0, 0], "{not json")])
        text = daemon.ctl("markers", "odd").stdout
        self.assertEqual((len(text.splitlines()), "\x1b" in text), (3, False))
        self.assertEqual(json.loads(run("worldcache-bake", "inspect", path, "--json").stdout)["markers"], 3)

    def test_markers_that_cannot_be_read_say_why_and_leave_the_world_playable(self):
        worlds = {"later": marked([("a", (0, 0, 0), "")], version=2), "damaged": marked([("a", (0, 1e999, 0), "")])}
        daemon = self.daemon({name: file.write(self.folder / f"{name}.drft") for name, file in worlds.items()})
        for name, cause in ("later", "version 2"), ("damaged", "marker 0: its position is not finite"):
            self.assertRegex(daemon.ctl("markers", name, code=1).stderr, rf"{name}.drft: WCMK .*{cause}")
            self.assertTrue(daemon.ask("raycast", name, stdin="0 9 0 0 -1 0 20\n")["hit"])
        run("worldcache-bake", "inspect", self.folder / "later.drft")
        self.assertIn("WCMK", run("worldcache-bake", "inspect", self.folder / "damaged.drft", code=1).stderr)


if __name__ == "__main__":
    main()
