"""Taking and releasing a frame."""
import json

from measuring import centre_of, percentile, report, serving

with serving() as daemon:
    small, large = map(json.loads, daemon.run("tests/bench/taker", *centre_of(daemon)).stdout.splitlines())
for frame in small, large:
    frame["new_ns"] = percentile(frame["new_ns"], 50)
    report(f"{frame['draws']} draws: the same frame again", f"{frame['repeat_ns']:.1f} ns")
    report(f"{frame['draws']} draws: a new frame (median, clock included)", f"{frame['new_ns']} ns")
ratio = large["repeat_ns"] / small["repeat_ns"]
report("large over small, the same frame", f"{ratio:.2f}", "about 1", ratio < 1.25)
report("large over small, a new frame, on cold caches", f"{large['new_ns'] / small['new_ns']:.2f}")
for key in "system_calls", "allocations":
    report(key.replace("_", " "), small[key] + large[key], "0", small[key] + large[key] == 0)
