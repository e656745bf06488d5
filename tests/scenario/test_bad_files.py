"""A bad file is refused by name, chunk and cause, and harms no other world."""
import math

from harness import Scenario, drft, main
from harness.client import COMPLETE, DAMAGED, FAILED, Refused
from harness.drft import TRIANGLE

BOX = (0, 0, 0, 1, 1, 1)


def damaged(damage):
    file = drft.File()
    file.mesh(*TRIANGLE)
    damage(file)
    return file.bytes()


# Each file's bytes, and what its message has to say after the file's name.
BAD = {
    "empty": (b"", "short|empty|bytes"),
    "web-page": (b"<!doctype html><title>Sign in</title>" * 3, "web page"),
    "truncated": (drft.town(1).bytes()[:-10], "bytes"),
    "newer": (drft.town(1).bytes(min_reader=2), r"\b2\b.*\b1\b|\b1\b.*\b2\b"),
    "unknown-chunk": (damaged(lambda file: file.add("ZZZZ", b"", required=True)), "ZZZZ"),
    "index": (damaged(lambda file: file.mesh(TRIANGLE[0], [0, 1, 77])), "MESH.*77"),
    "position": (damaged(lambda file: file.mesh([math.nan] * 9, [0, 1, 2])), "MESH.*finite"),
    "flat-copy": (damaged(lambda file: file.assembly([(file.piece(*TRIANGLE), drft.placement((0, 0, 0), (1, 0, 1)))])),
                  "MSHC.*copy 0"),
    "level": (damaged(lambda file: file.region(5, BOX, [(0, [44])])), "(REGN|region).*44"),
    "collision": (damaged(lambda file: file.region(5, BOX, [(0, [0])], collision=(TRIANGLE[0], [0, 1, 55]))),
                  "(REGN|region).*55"),
    "prop": (damaged(lambda file: file.region(5, BOX, [(0, [0])], props=[(66, [drft.translation(0, 0, 0)])])),
             "(REGN|region).*66"),
    "instance": (damaged(lambda file: file.instances([(33, [drft.translation(0, 0, 0)])])), "INST.*33"),
    "material": (damaged(lambda file: file.materials([("wall", (1, 1, 1), 22)])), "MATL.*22"),
    "image": (damaged(lambda file: file.add("TEXS", drft.u32(4, 1, 1, 9999))), "TEXS"),
    "hull": (damaged(lambda file: file.hulls([[math.inf] * 3])), "COLL.*finite"),
    "light": (damaged(lambda file: file.add("LITE", drft.u32(1000, 0))), "LITE"),
    "outline": (damaged(lambda file: file.outline(TRIANGLE[0], [0, 1, 88])), "LODM.*88"),
}


class BadFiles(Scenario):
    def test_each_is_refused_with_its_cause_and_the_good_world_carries_on(self):
        for name, (contents, _) in BAD.items():
            (self.folder / f"{name}.drft").write_bytes(contents)
        drft.town(1).write(self.folder / "good.drft")
        origin = self.nginx()
        worlds = {f"w{number}": origin.url(f"{name}.drft") for number, name in enumerate(BAD)}
        daemon = self.daemon({**worlds, "good": origin.url("good.drft")})
        for world, (name, (_, cause)) in zip(worlds, BAD.items()):
            with self.subTest(name):
                result = daemon.ctl("dump", world, code=1)
                self.assertEqual(result.stdout, "")
                self.assertRegex(result.stderr, rf"{name}\.drft.*({cause})")
                self.assertIn(f"{name}.drft", daemon.log())
        self.assertEqual(self.client(daemon).view("good").settle((0, 2, 0), 10).levels(), {1: 0})

    def test_a_missing_file_fails_its_world(self):
        daemon = self.daemon({"gone": self.folder / "gone.drft"})
        self.assertRegex(daemon.world("gone", "failed")["error"], r"gone\.drft.*No such file")
        self.assertIn("gone.drft", daemon.ctl("wait", "gone", "--at", "0,0,0", "--radius", 1, code=1).stderr)

    def test_a_damaged_region_fails_only_the_views_that_need_it(self):
        file = drft.File()
        for x, last_index in (0, 2), (1000, 99):
            file.region(x, (x, 0, 0, x + 1, 1, 1), [(0, [file.mesh_count])])
            file.mesh([x, 0, 0, x + 1, 0, 0, x, 1, 0], [0, 1, last_index])
        daemon = self.serve(file)
        view = self.client(daemon).view("town")
        view.move((0, 0, 0), 2000)
        with self.assertRaisesRegex(Refused, r"town\.drft.*MESH.*99") as refusal:
            view.wait(COMPLETE)
        self.assertEqual(refusal.exception.result, DAMAGED)
        frame = view.settle((0, 0, 0), 2000)
        self.assertEqual((frame.levels(), frame.holes, frame.state & FAILED), ({0: 0}, 1, FAILED))
        self.assertEqual(view.settle((0, 0, 0), 100).state & (COMPLETE | FAILED), COMPLETE)
        world = daemon.world("town")
        self.assertEqual(world["state"], "ready")
        self.assertIn("MESH", world["error"])


if __name__ == "__main__":
    main()
