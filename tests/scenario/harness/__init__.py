"""What scenario tests and benchmarks share: the real daemon, real nginx, worldcachectl and files to serve.

    from harness import Scenario, drft, main

    class Streaming(Scenario):
        def test_a_file_is_served(self):
            daemon = self.serve(drft.town(side=3), cache={"memory": "64MiB"})
            daemon.ctl("wait", "town", "--at", "0,2,0", "--radius", 50)
            self.assertEqual(daemon.world("town")["state"], "ready")

    if __name__ == "__main__":
        main()

$WORLDCACHE_BUILD names the build folder. Outside a test, Folder, Daemon and Nginx are context managers. Every program
runs with its home, socket and cache inside a temporary folder, so the user's own are never touched.
"""
import contextlib
import unittest
from unittest import main

from . import client, drft
from .city import city
from .daemon import Daemon
from .nginx import Nginx
from .programs import BUILD, PATIENCE_S, SOURCE, Folder, Process, environment, program, run, sanitized, wait_until

__all__ = ["BUILD", "PATIENCE_S", "SOURCE", "Daemon", "Folder", "Nginx", "Process", "Scenario", "city", "client",
           "drft", "environment", "main", "program", "run", "sanitized", "wait_until"]


class Scenario(unittest.TestCase):
    """Gives each test a folder, and stops what the test started in the reverse order."""

    def setUp(self):
        self._started = contextlib.ExitStack()
        self.addCleanup(self._started.close)
        self.folder = self.enter(Folder())

    def enter(self, manager):
        """Enters a context manager until the test ends."""
        return self._started.enter_context(manager)

    def daemon(self, worlds=None, **options):
        """A running Daemon in the test's folder."""
        return self.enter(Daemon(self.folder, worlds, **options))

    def serve(self, file, world=(), **options):
        """A running Daemon whose world "town" is a drft.File, or the file at a path, behind `self.origin`.

        `world` adds to that world's config, and `self.path` is where the file lies.
        """
        self.path = file.write(self.folder / "town.drft") if isinstance(file, drft.File) else file
        self.origin = self.nginx(self.path.parent)
        return self.daemon({"town": {"url": self.origin.url(self.path.name), **dict(world)}}, **options)

    def client(self, daemon):
        """A Client of that daemon."""
        return self.enter(client.Client(daemon))

    def nginx(self, root=None, **options):
        """A running Nginx that serves `root`, or else the test's folder."""
        return self.enter(Nginx(root or self.folder, **options))
