"""The default land with one worker, 1 GiB and 8 km of reach: teleports, a minute's flight, and the highest speed."""
import json
import statistics

from harness import Daemon, Folder
from measuring import report

TELEPORTS = [(-300e3, 200e3), (500e3, -700e3), (900e3, 900e3), (-1200e3, -600e3), (40e3, -12e3), (-130e3, 40e3),
             (2000e3, 0)]
SPEEDS = [600, 1200, 2400, 4800, 9600, 19200, 38400, 76800]


def pilot(daemon, *arguments):
    return json.loads(daemon.run("tests/bench/pilot", "land", *arguments, timeout=300).stdout)


def describe(speed, flight):
    return (f"{speed} m/s, {flight['frames']} frames: {flight['holes']} with a hole, {flight['without_collision']} "
            f"without collision, {flight['finest'] / flight['frames']:.1%} with the finest level underfoot")


def main():
    with Folder() as folder, Daemon(folder, {"land": {"terrain": {"seed": 7}}}, workers=1,
                                    cache={"memory": "1GiB"}) as daemon:
        pilot(daemon, "teleport", 0, 0)
        before_s = daemon.cpu_seconds()
        jumps = [pilot(daemon, "teleport", *place) for place in TELEPORTS]
        for key, title, target in ("collision_s", "collision", 50), ("whole_s", "the whole view", 1000):
            times = [1000 * jump[key] for jump in jumps]
            report(f"teleport, {title}: median, worst of {len(times)}",
                   f"{statistics.median(times):.0f} ms, {max(times):.0f} ms", f"{target} ms", max(times) <= target)
        print(f"  {1000 * (daemon.cpu_seconds() - before_s) / len(jumps):.0f} ms of the daemon's processor time each",
              flush=True)

        before_s = daemon.cpu_seconds()
        flight = pilot(daemon, "fly", 300, 60)
        report(describe(300, flight), "", "0, 0 and 99%", not flight["holes"] and not flight["without_collision"]
               and flight["finest"] >= 0.99 * flight["frames"])
        report("  the most draws", flight["most_draws"], "3,000", flight["most_draws"] <= 3000)
        report("  the daemon's share of a core", f"{(daemon.cpu_seconds() - before_s) / 60:.0%}")

        highest = 0 if flight["holes"] else 300
        for speed in SPEEDS if highest else []:
            flight = pilot(daemon, "fly", speed, 7)
            print(describe(speed, flight), flush=True)
            if flight["holes"]:
                break
            highest = speed
        print(f"highest of these speeds that stays free of holes: {highest} m/s")


if __name__ == "__main__":
    main()
