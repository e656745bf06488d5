"""The fetcher on its own, through tools/reader."""
import collections

from .programs import Process, environment, wait_until

Status = collections.namedtuple("Status", "state identity size error")


class Reader:
    """Reads one file while the context is open. Keywords are the tool's settings; the disk cache is in `folder`."""

    def __init__(self, folder, location, **settings):
        settings = {"cache_dir": folder / "cache", "cache_bytes": 1 << 30, "retry_ms": 2, **settings}
        self.process = Process("tests/scenario/tools/reader", location,
                               *(f"{name}={value}" for name, value in settings.items()), env=environment(folder))

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        with self.process:
            if kind is None:
                self.process.finish()

    def status(self):
        self.process.tell("status")
        _, state, identity, size, error = self.process.line().split(" ", 4)
        return Status(state, int(identity), int(size), error)

    def reaches(self, state):
        """Its Status, once it is in `state`."""
        return wait_until(lambda: (status := self.status()).state == state and status, f"the origin to be {state}")

    def check(self):
        """Looks for a new version, and gives the error, which is empty for none."""
        self.process.tell("check")
        return self.process.line().partition(" ")[2]

    def fail(self, kind, count):
        """Has the next `count` calls of that kind fail: see tools/reader_errors.h."""
        self.process.tell(f"fail {kind} {count}")
        self.status()

    def stored(self):
        """How many of the adopted version's bytes are on disk, and how many packs were found damaged."""
        self.process.tell("stored")
        return tuple(map(int, self.process.line().split()[1:]))

    def start(self, ranges, tier=0, command="read"):
        """`ranges` holds half-open (start, end) pairs, each with a start of its own."""
        self.process.tell(" ".join(f"{command} {tier} {start} {end - start}" for start, end in ranges))

    def result(self):
        """The next read to end: its start, and its bytes or else a text such as "unavailable: WHY"."""
        result, start, rest = self.process.line().split(" ", 2)
        return int(start), bytes.fromhex(rest) if result == "done" else f"{result}: {rest}"

    def read(self, ranges, **options):
        """What result() gives for each range, in their order."""
        self.start(ranges, **options)
        results = dict(self.result() for _ in ranges)
        return [results[start] for start, _ in ranges]
