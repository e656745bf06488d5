"""libworldcache from a test. A Client is a process of its own, which can be stopped and killed.

    view = self.client(daemon).view("town", detail=FINEST)
    frame = view.settle((0, 2, 0), reach=150)
    self.assertEqual(frame.holes, 0)

Options and fields have the names that worldcache.h gives them, and constants lack its prefixes. With gpu=1 a
view starts from wc_view_gpu_defaults().
"""
import collections
import json
import types

from .programs import PATIENCE_S, Process

INVALID, TIMED_OUT, NO_DAEMON, DENIED, VERSION, NOT_FOUND, LIMIT, DOES_NOT_FIT, DAMAGED = range(1, 10)
DRAWING, IMAGES, COLLISION = 1, 2, 4
IMAGES_BY_SCREEN = 2
BY_SCREEN, COARSEST, FINEST = range(3)
EXPANDED, PLACEMENTS = range(2)
FLOAT, COMPACT = range(2)
STORED, RGBA8, BLOCK_COMPRESSED = range(3)
NO_CAUSE, LINK, DISK, WORKERS, MEMORY = range(5)
ANSWERED, PLAYABLE, SETTLED, COMPLETE, TOO_LARGE, FAILED, GAVE_UP_DETAIL, GAVE_UP_IMAGES, GAVE_UP_REACH = (
    1 << bit for bit in range(9))
NEW, RESET, STALE = 1, 2, 4
MESH, OUTLINE, IMAGE, CHUNK = range(1, 5)
REGION, MODEL, GROUP = 1, 2, 7
MIRRORED = 1
MAX_HELD_FRAMES = 8

CELLS, LISTS, CONTENTS = range(3)  # how much of a frame to describe: see tools/describe.h

Cell = collections.namedtuple("Cell", "kind source number level finest draw_count")


class Refused(Exception):
    """A call gave another result than WC_OK."""

    def __init__(self, result, message):
        super().__init__(f"result {result}: {message}")
        self.result, self.message = result, message


class Client(Process):
    def __init__(self, daemon, *arguments):
        super().__init__("tests/scenario/tools/scripted_client", *arguments, env=daemon.env)

    def call(self, call, **arguments):
        self.tell(json.dumps({"call": call, **arguments}))
        reply = json.loads(self.line(), object_hook=lambda fields: types.SimpleNamespace(**fields))
        if hasattr(reply, "result"):
            raise Refused(reply.result, reply.message)
        return reply.value

    def view(self, world, **options):
        return View(self, self.call("open", world=world, **options))

    def view_of_asset(self, world, kind, **options):
        return View(self, self.call("asset", world=world, kind=kind, **options))

    def asset(self, world, kind, **options):
        """The Frame of one asset, with its contents."""
        view = self.view_of_asset(world, kind, **options)
        try:
            view.wait(COMPLETE)
            return view.look(CONTENTS)
        finally:
            view.close()


class View:
    def __init__(self, client, number):
        self.client, self._number = client, number

    def call(self, call, **arguments):
        return self.client.call(call, view=self._number, **arguments)

    def move(self, at, reach, velocity=(0, 0, 0)):
        self.call("move", foci=[(at, velocity, reach)])

    def wait(self, until, timeout=PATIENCE_S - 5):
        self.call("wait", until=until, timeout_ms=1000 * timeout)

    def progress(self):
        return self.call("progress")

    def take(self, depth=CELLS):
        """A Frame that is held until its release()."""
        return Frame(self.client, self.call("take"), depth)

    def look(self, depth=CELLS):
        """A Frame that is already released."""
        frame = self.take(depth)
        frame.release()
        return frame

    def settle(self, at, reach, velocity=(0, 0, 0), depth=CELLS):
        """Moves, and looks once nothing more is on its way."""
        self.move(at, reach, velocity)
        self.wait(SETTLED)
        return self.look(depth)

    def prepare(self, at, reach):
        return View(self.client, self.call("prepare", focus=(at, (0, 0, 0), reach)))

    def close(self):
        self.call("close")


class Frame:
    def __init__(self, client, number, depth):
        self._client, self.number = client, number
        vars(self).update(vars(client.call("describe", frame=number, depth=depth)))
        self.cells = [Cell(*cell) for cell in self.cells]

    def levels(self):
        """The level of each region, by its id."""
        return {cell.number: cell.level for cell in self.cells if cell.kind == REGION}

    def checksum(self):
        return self._client.call("checksum", frame=self.number)

    def digest(self):
        return self._client.call("digest", frame=self.number)

    def survey(self, what, *numbers):
        """Asks about its land: see tools/survey.c."""
        return self._client.call("survey", frame=self.number, what=what, numbers=numbers)

    def release(self):
        self._client.call("release", frame=self.number)
