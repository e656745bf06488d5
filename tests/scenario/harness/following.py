"""A test that follows a page as its reader would: in one folder, with the programs on the path."""
import re
import shutil
import unittest

from . import BUILD, Daemon, Scenario, environment, run, sanitized
from .pages import commands


def _on_loopback(text):
    if hosts := set(re.findall(r"\w+://([\w.-]+)", text)) - {"127.0.0.1"}:
        raise AssertionError(f"put a server of the test's own in the place of {hosts}")
    return text


@unittest.skipIf(sanitized(), "the examples reach no code that the other tests do not")
class Following(Scenario):
    def setUp(self):
        super().setUp()
        self.env = environment(self.folder, DISPLAY=None, WAYLAND_DISPLAY=None)
        self.env["PATH"] = f"{BUILD}:{self.env['PATH']}"

    def configured(self, config):
        """A running Daemon on a page's config."""
        return self.enter(Daemon(self.folder, text=_on_loopback(config)))

    def sh(self, command):
        """What one command prints. It must succeed, and so must every part of a pipeline."""
        return run(shutil.which("bash"), "-o", "pipefail", "-c", _on_loopback(command), env=self.env,
                   cwd=self.folder).stdout

    def follow(self, script):
        """What each command of a shell block prints."""
        return [self.sh(command) for command in commands(script)]


def ground(daemon, world, x, z):
    """The hit of a ray from above. Its height is rounded to a millimetre as `y`, which is None for a miss."""
    hit = daemon.ask("raycast", world, stdin=f"{x} 2000 {z} 0 -1 0 3000\n")
    return {**hit, "y": round(hit["point"][1], 3) if hit["hit"] else None}
