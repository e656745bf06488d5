"""What the tests of the fetcher on its own share."""
import random

from . import Scenario, wait_until
from .reader import Reader
from .scripted import Scripted

DATA = random.Random(1).randbytes(1 << 20)
OTHER_DATA = DATA[::-1]
PROBE_BYTES = 16384  # the start of a file, which comes with opening it
ONE_RANGE = [(100_000, 110_000)]


def scattered(count, length=300, step=9000):
    return [(start, start + length) for start in range(2 * PROBE_BYTES, len(DATA), step)][:count]


def asked(requests):
    """The ranges of all of them, in order of place."""
    return sorted(each for request in requests for each in request.ranges)


class Reading(Scenario):
    def scripted(self, script=None, data=DATA):
        return self.enter(Scripted(data, script))

    def reader(self, location, state="ready", **settings):
        """A Reader with an empty cache of its own, once it is in `state`."""
        self._readers = getattr(self, "_readers", 0) + 1
        reader = self.enter(Reader(self.folder, location, **{"cache_dir": self.folder / f"cache{self._readers}",
                                                             **settings}))
        if state:
            reader.reaches(state)
        return reader

    def visit(self, location, **settings):
        """A Reader to enter, whose cache is that of every other visit."""
        return Reader(self.folder, location, **settings)

    def served(self, **options):
        """An Nginx with DATA as "file"."""
        (self.folder / "file").write_bytes(DATA)
        return self.nginx(**options)

    def assert_reads(self, reader, ranges, data=DATA, **options):
        for (start, end), result in zip(ranges, reader.read(ranges, **options)):
            self.assertIsInstance(result, bytes, result)
            self.assertTrue(result == data[start:end], f"wrong bytes at {start}")

    def assert_comes_to_read(self, reader, ranges, data=DATA):
        """Allows for a swap of versions on the way, and for no wrong byte."""
        wait_until(lambda: reader.reaches("ready") and all(isinstance(each, bytes) for each in reader.read(ranges)))
        self.assert_reads(reader, ranges, data)

    def assert_apart(self, ranges):
        for before, after in zip(ranges, ranges[1:]):
            self.assertLessEqual(before[1], after[0])
