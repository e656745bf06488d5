"""From the daemon's start to the ground underfoot, in a world of 4 files with boxes and in one of 1,024."""
import statistics
import time

from harness import Daemon, Folder, Nginx, drft
from measuring import report

ROUNDS = 15


def start_s(origin, count):
    files = [{"url": origin.url("town.drft") + f"?n={n}", "at": [1000 * (n % 32), 0, 1000 * (n // 32)],
              "box": [-150, -1, -150, 150, 10, 150]} for n in range(count)]
    with Folder() as folder:
        daemon = Daemon(folder, {"w": {"files": files}})
        start = time.monotonic()
        with daemon:
            daemon.ctl("wait", "w", "--at", "0,2,0", "--radius", 150)
            return time.monotonic() - start


with Folder() as root, Nginx(root) as nginx:
    drft.town().write(root / "town.drft")
    few, many = map(statistics.median, zip(*((start_s(nginx, 4), start_s(nginx, 1024)) for _ in range(ROUNDS))))
report("start to the first place, with 4 files and with 1,024", f"{1e3 * few:.0f} ms, {1e3 * many:.0f} ms")
report("  the second over the first", f"{many / few:.2f}", "under 1.5", many / few < 1.5)
