"""The adapter for OpenSceneGraph and Bullet, built as the manual says and run with no display."""
import math
import subprocess
import unittest

from harness import SOURCE, main, picture, run, sanitized
from harness.building import INCLUDE, library
from harness.editing import VALLEY
from harness.pages import adapted, commands, examples
from test_install import Installation

BALL_M = 0.1
SKY = (178, 204, 229)


@picture.needs_viewer
@unittest.skipIf(sanitized(), "other programs cannot link a sanitized library as it is")
@unittest.skipIf(subprocess.run("pkg-config --exists openscenegraph-osgViewer bullet", shell=True).returncode,
                 "needs OpenSceneGraph and Bullet")
class Engine(Installation):
    @examples("engines.md", "game.cpp")
    def test_its_pictures_agree_with_the_viewers_and_its_balls_rest_on_the_ground(self, script):
        build, self.play = commands(script)
        self.sh(adapted(build, {"game.cpp": "-Wall -Wextra -Werror -I {} {} {}", " worldcache ": " "}),
                INCLUDE, SOURCE / "libclient/examples/engine/game.cpp", library())
        self.env.update(picture.gl_environment(), LD_LIBRARY_PATH=str(library().parent))
        self.env.pop("DISPLAY", None)
        run("worldcache-bake", "town", "--side", 1, "-o", self.folder / "town.glb")
        run("worldcache-bake", "import", self.folder / "town.glb", "-o", self.folder / "town.drftz")
        self.server = self.daemon({"town": self.folder / "town.drftz", "land": VALLEY,
                                   "tiles": {"editable": True}}, state_dir=self.folder / "state")
        for box, shape, material in ("-30,-1,-60,30,0,0", "cube", 2), ("-4,0,-16,4,3,-8", "cube", 5), \
                                    ("-4,0,-8,4,1,-4", "wedge", 9):
            self.server.ctl("tiles", "fill", "tiles", "--box", box, "--shape", shape, "--material", material)
        far_m = 10_000
        # Only on curved ground does it matter which way a square is cut.
        self.server.ctl("ground", "raise", "land", "--at", f"{far_m},{far_m - 12}", "--radius", 10, "--by", 4)
        for world, x, z in ("town", 20, 40), ("land", far_m, far_m), ("tiles", 0, 0):
            with self.subTest(world):
                eye = x, round(self.ground(world, x, 5000, z - 1)["point"][1]) + 20, z
                balls = self.sh(adapted(self.play, {"town 0 20 0": f"{world} {' '.join(map(str, eye))}"}))
                self.check_balls(world, [tuple(map(float, line.split())) for line in balls.splitlines()], eye)
                self.check_picture(world, eye)

    def ground(self, world, x, y, z):
        return self.server.ask("raycast", world, stdin=f"{x} {y} {z} 0 -1 0 9999\n")

    def check_balls(self, world, balls, eye):
        """On a slope a ball's centre is higher by the secant. A few may be caught by an edge beside their path."""
        gaps = []
        for x, y, z in balls:
            hit = self.ground(world, x, eye[1], z)
            gaps.append(y - hit["point"][1] - BALL_M / hit["normal"][1])
        self.assertEqual(len(gaps), 25)
        self.assertGreater(min(gaps), -0.005, gaps)
        self.assertLess(sorted(gaps)[-3], 0.005, gaps)

    def check_picture(self, world, eye):
        ours = picture.read_png(self.folder / "picture.png")
        viewers = picture.screenshot(self.server, "--size", "640x360", "--fov", 60, "--sun", "180,45", "--reach", 1000,
                                     "--at", ",".join(map(str, eye)), "--look", f"{eye[0]},{eye[1] - 1},{eye[2] - 1}",
                                     world=world)
        pairs = [pair for pair in zip(ours.pixels()[::7], viewers.pixels()[::7])
                 if max(abs(a - b) for a, b in zip(pair[0], SKY)) > 1 or picture.colour_name(pair[1]) != "sky"]
        error = sum((a - b) ** 2 for pair in pairs for a, b in zip(*pair)) / (3 * len(pairs))
        self.assertGreater(len(pairs), 640 * 360 / 7 / 2)
        self.assertGreater(10 * math.log10(255 ** 2 / error), 28)


if __name__ == "__main__":
    main()
