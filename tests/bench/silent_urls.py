"""From a cold start to a loaded region, alone and behind 16 URLs on the same HTTP/1.1 host that never answer."""
import statistics
import time

from harness import Daemon, Folder
from harness.quarry import Quarry, at
from harness.scripted import Scripted
from measuring import report

DATA = Quarry().file.bytes()


def load_s(silent_count):
    with Folder() as folder, Scripted(DATA, lambda request, reply: setattr(
            reply, "is_silent", "silent" in request.target)) as origin:
        worlds = {f"a{number}": origin.url(f"silent{number}") for number in range(silent_count)}
        started = time.monotonic()
        with Daemon(folder, {**worlds, "quarry": origin.url()}) as daemon:
            daemon.ctl("wait", "quarry", *at(3))
            return time.monotonic() - started


if __name__ == "__main__":
    alone_s, beside_s = (statistics.median(load_s(count) for _ in range(3)) for count in (0, 16))
    report("a world alone on its host", f"{alone_s:.2f} s")
    report("behind 16 silent URLs", f"{beside_s:.2f} s", "at most 0.05 s more", beside_s <= alone_s + 0.05)
