"""A walk inward from a corner at 30 m/s, behind nginx, with 2 km of reach and a budget of 256 MiB."""
import json

from harness import Nginx
from measuring import MIB, WORLD, box_of, centre_of, report, serving

LONGEST_M = 900

with Nginx(WORLD.parent) as origin, serving(origin.url(WORLD.name), memory="256MiB") as daemon:
    box, y = box_of(daemon), centre_of(daemon)[1]
    start = [0.9 * box[k] + 0.1 * box[k + 3] for k in (0, 2)]
    end = [min(at + LONGEST_M / 2 ** 0.5, box[k + 3]) for at, k in zip(start, (0, 2))]
    with daemon.spawn("worldcachectl", "--json", "walk", "city", "--from", f"{start[0]},{y},{start[1]}",
                      "--to", f"{end[0]},{y},{end[1]}", "--speed", 30) as walk:
        figures = json.loads(walk.line())
    private_bytes = daemon.private_bytes()
fine = 1 - figures["frames_not_finest_nearby"] / figures["frames"]
for key in "frames_with_holes", "frames_without_collision":
    report(key.replace("_", " "), f"{figures[key]} of {figures['frames']}", "0", figures[key] == 0)
report("frames at their finest within 100 m", f"{fine:.1%}", "99%", fine >= 0.99)
report("the daemon's memory outside the arena, at the end", f"{private_bytes / MIB:.0f} MiB", "under 128 MiB",
       private_bytes < 128 * MIB)
