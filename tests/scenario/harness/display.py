"""A private X server, and worldcache-view in a window on it."""
import os
import shutil
import struct
import subprocess
import unittest

from .picture import FACING, Picture, gl_environment
from .programs import PATIENCE_S, Process, tied_to_this_process, wait_until

needs_display = unittest.skipUnless(shutil.which("Xvfb") and shutil.which("xdotool"), "needs Xvfb and xdotool")


class Display:
    """Runs Xvfb while the context is open. Its screen is a file in `folder`."""

    def __init__(self, folder, width=160, height=120):
        self.folder, self.width, self.height = folder, width, height

    def __enter__(self):
        reading, writing = os.pipe()
        command = ["Xvfb", "-displayfd", str(writing), "-screen", "0", f"{self.width}x{self.height}x24", "-fbdir",
                   str(self.folder), "-nolisten", "tcp", "-noreset", "-nocursor"]
        self._server = subprocess.Popen(tied_to_this_process(command), pass_fds=[writing], stderr=subprocess.DEVNULL)
        os.close(writing)
        with open(reading) as told:
            number = told.readline().strip()
        if not number:
            raise AssertionError(f"Xvfb exited with {self._server.wait()}")
        self._name = f":{number}"
        self.env = {"DISPLAY": self._name, "SDL_VIDEODRIVER": "x11", "DBUS_SESSION_BUS_ADDRESS": "disabled:",
                    "DBUS_SYSTEM_BUS_ADDRESS": "disabled:", **gl_environment()}
        return self

    def __exit__(self, *_):
        self._server.terminate()
        self._server.wait(PATIENCE_S)

    def xdotool(self, *arguments):
        return subprocess.run(["xdotool", *map(str, arguments)], env={**os.environ, "DISPLAY": self._name},
                              capture_output=True, text=True, timeout=PATIENCE_S).stdout.strip()

    def picture(self):
        """The screen, from the XWD file that the server keeps it in."""
        data = (self.folder / "Xvfb_screen0").read_bytes()
        header = struct.unpack_from(">25I", data)
        start, stride = header[0] + 12 * header[19], header[12]
        rows = (data[start + y * stride:][:4 * self.width] for y in range(self.height))
        return Picture([list(zip(row[2::4], row[1::4], row[0::4])) for row in rows])


class Window(Process):
    """The viewer, filling a display. Later arguments win over earlier ones."""

    def __init__(self, display, daemon, *arguments, start=("town", *FACING)):
        super().__init__("worldcache-view", *start, "--size", f"{display.width}x{display.height}", *arguments,
                         env={**daemon.env, **display.env})
        self.display = display

    def wait(self, condition, what):
        def while_running():
            if self.process.poll() is not None:
                raise AssertionError(f"the viewer exited with {self.process.returncode}:\n{self.errors()}")
            return condition()
        return wait_until(while_running, what)

    def wait_to_see(self, condition, what):
        self.wait(lambda: condition(self.display.picture()), what)

    def title(self):
        return self.display.xdotool("search", "--name", "resident", "getwindowname")

    def focus(self):
        """There is no window manager to do it."""
        self.wait(self.title, "the window")
        self.display.xdotool("search", "--name", "resident", "windowfocus", "--sync")

    def camera(self):
        """Where the eye is, and the point that it looks at."""
        self.display.xdotool("key", "p")
        _, at, _, look = self.line().split()
        return [[float(number) for number in place.split(",")] for place in (at, look)]
