"""From the daemon's start to the ground underfoot, in a world of 4 files with boxes and in one of 1,024."""
import statistics
import time

from harness import Daemon, Folder, Nginx, drft
from harness.link import Link
from measuring import report

ROUNDS = 9


def start_s(url, count):
    files = [{"url": f"{url}?n={n}", "at": [1000 * (n % 32), 0, 1000 * (n // 32)],
              "box": [-150, -1, -150, 150, 10, 150]} for n in range(count)]
    with Folder() as folder:
        daemon = Daemon(folder, {"w": {"files": files}})
        start = time.monotonic()
        with daemon:
            daemon.ctl("wait", "w", "--at", "0,2,0", "--radius", 150)
            return time.monotonic() - start


def medians_s(url):
    return map(statistics.median, zip(*((start_s(url, 4), start_s(url, 1024)) for _ in range(ROUNDS))))


with Folder() as root, Nginx(root) as nginx, Link(nginx.port) as link:
    drft.town().write(root / "town.drft")
    few, many = medians_s(nginx.url("town.drft"))
    report("4 files and 1,024, on loopback", f"{1e3 * few:.0f} ms, {1e3 * many:.0f} ms")
    few, many = medians_s(link.url(nginx.url("town.drft")))
    report("the same at 12 Mbit/s and 40 ms", f"{1e3 * few:.0f} ms, {1e3 * many:.0f} ms")
    report("  the second over the first", f"{many / few:.2f}", "under 1.5", many / few < 1.5)
