"""The guides' command lines for worldcache-view, with options added that make them quick to draw."""
import contextlib
import shlex

from harness import drft, main
from harness.display import Display, Window, needs_display
from harness.following import Following
from harness.pages import commands, examples
from harness.picture import RED, gl_environment, needs_viewer, read_png


def red_square():
    """200 m of ground at y = 0 around the origin."""
    box = -100, -1, -100, 100, 0, 100
    file = drft.File(box=box)
    file.region(1, box, [(0, [file.box(box, colors=[*RED] * 8)])], collision=drft.box_triangles(box))
    return file


@needs_viewer
class Viewer(Following):
    @contextlib.contextmanager
    def window(self, daemon, command, *arguments):
        name, *start = shlex.split(command)
        self.assertEqual(name, "worldcache-view")
        with Display(self.folder, 64, 48) as display, \
                Window(display, daemon, "--overlay", "none", *arguments, start=start) as window:
            window.focus()
            yield window
            display.xdotool("key", "Escape")
            window.finish()

    def wait_to_see(self, window, *colours):
        window.wait_to_see(lambda picture: sum(map(picture.share, colours)) > 0.1, f"ground in {colours}")

    def city(self):
        return self.daemon({"city": red_square().write(self.folder / "city.drft")})

    @needs_display
    @examples("viewer.md", "--walk")
    def test_a_window_opens_in_the_air_and_on_foot(self, script):
        daemon = self.city()
        flying, walking, _ = commands(script)
        with self.window(daemon, flying) as window:
            self.wait_to_see(window, "red")
        with self.window(daemon, walking) as window:
            self.wait_to_see(window, "red")
            window.wait(lambda: abs(window.camera()[0][1] - 1.65) < 0.02, "the eye to come down to a walker's height")

    @examples("viewer.md", "--screenshot")
    def test_a_screenshot_needs_no_display(self, script):
        self.city()
        self.env.update(gl_environment())
        self.sh(f"{commands(script)[-1]} --size 64x48 --shadows 0")
        picture = read_png(self.folder / "city.png")
        self.assertEqual((picture.colour(0, 0), picture.colour(0, 9)), ("red", "sky"))

    @needs_display
    @examples("baking.md", "url: harbour.drft", "view harbour")
    def test_the_harbour_is_shown(self, config, script):
        red_square().write(self.folder / "harbour.drft")
        with self.window(self.configured(config), commands(script)[-1]) as window:
            self.wait_to_see(window, "red")

    @needs_display
    @examples("land.md", "valley: {terrain", "view valley")
    def test_the_valley_is_shown(self, config, script):
        with self.window(self.configured(config), commands(script)[0], "--reach", 800) as window:
            self.wait_to_see(window, "green", "yellow")


if __name__ == "__main__":
    main()
