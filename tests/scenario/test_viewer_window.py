"""worldcache-view in a window, under Xvfb."""
import contextlib

from harness import Scenario, drft, main
from harness.display import Display, Window, needs_display
from harness.picture import GREEN, RED, board, material, needs_viewer, panel
from harness.scripted import Scripted


def one_panel(colour):
    return board((panel(0, 0, half=5, colour=colour), material()))


def room():
    """A floor at y = 0, a step up to 0.3 m from z = 6, and a wall from z = 2."""
    boxes = (-50, -1, -50, 50, 0, 50), (-50, 0, -50, 50, .3, 6), (-50, 0, 0, 50, 9, 2)
    file = drft.File(box=(-50, -1, -50, 50, 9, 50))
    for number, box in enumerate(boxes):
        file.region(number, box, [(0, [file.box(box)])], collision=drft.box_triangles(box))
    return file


@needs_viewer
@needs_display
class InAWindow(Scenario):
    def window(self, daemon, *arguments):
        self.display = self.enter(Display(self.folder))
        window = self.enter(Window(self.display, daemon, "--overlay", "none", *arguments))
        window.focus()
        return window

    @contextlib.contextmanager
    def holding(self, key):
        self.display.xdotool("keydown", key)
        yield
        self.display.xdotool("keyup", key)

    def test_flying_looking_overlays_and_quitting(self):
        window = self.window(self.serve(one_panel(RED)), "--antialias", 2)
        window.wait_to_see(lambda picture: picture.colour(0, 0) == "red" and picture.colour(8, -8) == "sky", "a panel")
        window.wait(lambda: " 1 draws" in window.title(), "the panel to be counted")
        self.assertRegex(window.title(), r"^town: \d+ MiB resident, 0 pending, [\d.]+ MB/s, [\d.]+ ms")

        self.display.xdotool("key", "1", "5")
        window.wait_to_see(lambda picture: picture.colour(0, 0) == "green" and (255,) * 3 in picture.rows[3], "both")
        self.display.xdotool("mousemove", 80, 60, "mousedown", 1, "mousemove", 110, 60, "mouseup", 1)
        window.wait(lambda: window.camera()[1][0] > 5, "a turn to the right")
        with self.holding("w"):
            window.wait(lambda: window.camera()[0][2] < -1, "the camera to pass the panel")
        window.wait(lambda: " 0 draws" in window.title(), "what is behind to be culled")

        self.display.xdotool("key", "Escape")
        window.finish()
        self.assertEqual(window.errors(), "")

    def test_keys_place_remove_and_sculpt(self):
        daemon = self.daemon({"town": {"editable": True, "terrain": {"flat": 0}}})
        window = self.window(daemon, "--at", "0,10,10", "--look", "0,0,0", "--reach", 50)
        window.wait(lambda: " 0 pending" in window.title() and " 0 draws" not in window.title(), "the ground")

        def press_until(key, condition):
            self.display.xdotool("key", key)
            window.wait(condition, f"the effect of {key}")

        def height():
            return daemon.ask("height", "town", stdin="0 0")["height"]
        press_until("c", lambda: daemon.ask_list("object", "list", "town"))
        self.assertLess(max(map(abs, daemon.ask("object", "list", "town")["at"])), .01)

        def repeat_until(key, condition):
            """A key does nothing until what it aims at is in the viewer's frame, or while many edits are unanswered."""
            window.wait(lambda: condition() or self.display.xdotool("key", key) and False, f"the effect of {key}")
        repeat_until("x", lambda: not daemon.ask_list("object", "list", "town"))
        repeat_until("r", lambda: height() > .3)
        repeat_until("t", lambda: height() < .1)

    def test_the_mouse_puts_and_removes_tiles(self):
        daemon = self.daemon({"town": {"editable": True}})
        daemon.ctl("tiles", "fill", "town", "--box", "-9,-9,-1,9,9,0", "--shape", "cube", "--material", 8)
        window = self.window(daemon)
        window.wait_to_see(lambda picture: picture.colour(3, 3) == "red", "the wall")
        self.display.xdotool("key", "g", "key", "n", "mousemove", 101, 45)

        def tiles(box):
            return daemon.ask_list("tiles", "list", "town", "--box", box)
        self.display.xdotool("click", 3)
        window.wait(lambda: not tiles("3,2,-1,4,3,0"), "the tile to go")
        self.display.xdotool("mousemove", 59, 45, "click", 1)
        window.wait(lambda: tiles("-9,-9,0,9,9,9"), "the new tile")
        self.assertEqual(tiles("-9,-9,0,9,9,9"), [{"at": [-4, 2, 0], "shape": "cube", "orientation": 0, "material": 1}])

    def test_the_walker_lands_climbs_a_step_and_stops_at_a_wall(self):
        window = self.window(self.serve(room()), "--at", "0,4,9", "--look", "0,4,0", "--walk")
        window.wait(lambda: abs(window.camera()[0][1] - 1.65) < .03, "the landing")
        with self.holding("w"):
            window.wait(lambda: window.camera()[0][2] < 2.4, "the wall")
            with self.holding("d"):
                window.wait(lambda: window.camera()[0][0] > 1, "a slide along it")
        _, y, z = window.camera()[0]
        self.assertAlmostEqual(y, 1.95, delta=.03)
        self.assertAlmostEqual(z, 2.3, delta=.03)

        self.display.xdotool("key", "f")
        with self.holding("w"):
            window.wait(lambda: window.camera()[0][2] < 0, "flight through it")

    def test_it_outlives_the_daemon_and_follows_a_new_file(self):
        daemon = self.serve(one_panel(RED))
        window = self.window(daemon)
        window.wait_to_see(lambda picture: picture.colour(0, 0) == "red", "the panel")
        daemon.kill()
        window.wait(lambda: "stale" in window.title(), "the frame to be stale")
        self.display.xdotool("key", "1")
        window.wait_to_see(lambda picture: picture.colour(0, 0) == "green", "the stale frame to be drawn afresh")
        self.display.xdotool("key", "1")

        daemon.start()
        window.wait(lambda: "stale" not in window.title(), "the new daemon")
        board((panel(7, 7, colour=GREEN), material())).write(self.path)
        daemon.ctl("refresh", "town")
        window.wait_to_see(lambda picture: [picture.colour(0, 0), picture.colour(7, 7)] == ["sky", "green"], "the swap")

    def test_a_slow_upload_never_shows_a_hole_or_both_versions(self):
        def tiles(colour):
            return board(*((panel(x, y, half=1, colour=colour), material())
                           for x in range(-9, 10, 2) for y in range(-9, 10, 2)))
        daemon = self.serve(tiles(RED))
        window = self.window(daemon, "--upload-ms", .001)

        def colours(picture):
            """Of one row, which the server is very unlikely to be caught half way through."""
            return {picture.colour(x, 1) for x in range(-9, 10, 2)}
        window.wait_to_see(lambda picture: picture.share("red") == .75, "every tile")
        tiles((.001, .8, 0)).write(self.path)
        daemon.ctl("refresh", "town")
        seen = []
        window.wait_to_see(lambda picture: seen.append(colours(picture)) or seen[-1] == {"green"}, "the swap")
        self.assertLessEqual(sum(len(row) > 1 or "sky" in row for row in seen), 1, seen)

    def test_a_mesh_fills_in_behind_its_outline(self):
        strips = 25000
        file = drft.File(box=(-10, -5, 0, 10, 5, 1))
        outline = panel(0, 0, 1, half=7)
        file.outline(outline["positions"], outline["indices"])
        file.mesh([n for i in range(strips) for u, y in ((0, -5), (1, -5), (1, 5), (0, 5))
                   for n in (20 * (i + u) / strips - 10, y, 0)],
                  [4 * i + corner for i in range(strips) for corner in (0, 1, 2, 0, 2, 3)],
                  normals=[0, 0, 1] * 4 * strips, colors=[*RED] * 4 * strips)
        data, sent = file.bytes(), [0]

        def stall_past_half(_, reply):
            sent[0] += len(reply.body)
            if sent[0] > .6 * len(data):
                reply.wait_after = 0
        origin = self.enter(Scripted(data, stall_past_half))
        window = self.window(self.daemon({"town": origin.url()}))

        def colours(picture):
            return [picture.colour(*at) for at in [(-9, 0), (-7, 0), (9, 0)]] + [picture.at(0, -7) != picture.at(0, -9)]
        window.wait_to_see(lambda picture: colours(picture) == ["red", "red", "sky", True], "half, through the outline")
        origin.release()
        window.wait_to_see(lambda picture: picture.colour(9, 0) == "red" and picture.colour(0, -7) == "sky", "all")


if __name__ == "__main__":
    main()
