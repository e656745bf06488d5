"""From a cold start to a playable spawn, at 12 Mbit/s and 40 ms: plain and packed, beside curl of the whole file."""
import concurrent.futures
import contextlib
import mmap
import os
import pathlib
import struct
import subprocess
import sys
import time

from harness import Daemon, Folder, Nginx, drft, environment, run
from harness.client import Client
from harness.link import Link

BYTES_PER_S = 12e6 / 8
RADIUS_M = 150
PACKED_COLLISION_S, PACKED_WHOLE_S = 0.35, 2.5
ORIGINS = [("HTTP/1.1, multi-range", {}, 0),
           ("HTTP/2, TLS", {"http2": True}, 0),
           ("HTTP/2, TLS, single ranges", {"http2": True, "directives": "max_ranges 1;"}, 0),
           ("HTTP/1.1, single ranges", {"directives": "max_ranges 1;"}, 2)]


def head_bytes(region):
    return 32 + sum(8 + 4 * len(meshes) for _, meshes in region.levels)


def props(data, region):
    at = region.offset + head_bytes(region) + 4
    for _ in range(*struct.unpack_from("<I", data, at - 4)):
        mesh, count = struct.unpack_from("<II", data, at)
        at += 8 + 64 * count
        yield mesh


def pieces(data, assembly):
    surfaces, = struct.unpack_from("<I", data, assembly.offset + 4)
    at = assembly.offset + 12 + 48 * surfaces
    copies, = struct.unpack_from("<I", data, at - 4)
    return {piece for piece, in struct.iter_unpack("<I84x", data[at:at + 88 * copies])}


def needed_bytes(path, spawn):
    """The table, every region's head, the regions within reach with their meshes and pieces, and every picture."""
    table = drft.table(path)
    meshes = [entry for entry in table if entry.code in ("MESH", "MSHQ", "MSHC")]
    total = 32 + 16 * len(table)
    total += sum(entry.length for entry in table if entry.code in ("HEAD", "KITS", "MATL", "TEXS"))
    ordinals = set()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for region in drft.regions(path):
            is_near = drft.distance(region.box, spawn) <= RADIUS_M
            total += region.length if is_near else head_bytes(region)
            if is_near:
                ordinals.update(props(data, region), *(level for _, level in region.levels))
        ordinals.update(*[pieces(data, meshes[ordinal]) for ordinal in ordinals if meshes[ordinal].code == "MSHC"])
    return total + sum(meshes[ordinal].length for ordinal in ordinals)


def spawns(path):
    """In the file's first region, in one from its middle, and in its last, which a front-to-back loader gets last."""
    regions = drft.regions(path)
    for name, region in ("first", regions[0]), ("middle", regions[len(regions) // 2]), ("last", regions[-1]):
        yield name, ((region.box[0] + region.box[3]) / 2, 2, (region.box[2] + region.box[5]) / 2)


def play(path, nginx_options, spawn, reach_m):
    """Seconds from starting the daemon to collision underfoot and to everything whole, and the bytes by then."""
    with contextlib.ExitStack() as stack:
        origin = stack.enter_context(Nginx(path.parent, **nginx_options))
        link = stack.enter_context(Link(origin.port))
        world = {"url": link.url(origin.url(path.name)), **({"ca_file": origin.certificate} if origin.http2 else {})}
        folder = stack.enter_context(Folder())
        started = time.monotonic()
        daemon = stack.enter_context(Daemon(folder, {"city": world}))
        if reach_m:
            stack.enter_context(Client(daemon)).view("city").move(spawn, reach_m)

        def wait(radius_m, need):
            daemon.ctl("wait", "city", "--at", ",".join(map(str, spawn)), "--radius", radius_m, "--need", need)
            return time.monotonic() - started, link.bytes_down()

        with concurrent.futures.ThreadPoolExecutor() as threads:
            underfoot = threads.submit(wait, 1, "collision")
            whole_s, fetched_bytes = wait(RADIUS_M, "finest")
            return underfoot.result()[0], whole_s, fetched_bytes


def curl_s(path):
    with Folder() as folder, Nginx(path.parent) as origin, Link(origin.port) as link:
        started = time.monotonic()
        subprocess.run(["curl", "--silent", "--fail", "--output", os.devnull, link.url(origin.url(path.name))],
                       env=environment(folder), check=True)
        return time.monotonic() - started


def beside(value, target):
    return f"{value:5.2f} ({target:5.2f}{', MISSED' if value > target else ''})"


def compare(path, packed):
    print(f"12 Mbit/s, 40 ms, cold cache, within {RADIUS_M} m; targets in brackets; bytes as the link counts them")
    print(f"{'':58}{'plain':48}packed")
    print(f"{'origin':28}{'spawn':20}{'needs MB':10}{'collision s':16}{'whole s':16}{'fetched/needed':16}"
          f"{'collision s':16}{'whole s':16}fetched MB")
    places = [(name, spawn, 0) for name, spawn in spawns(path)]
    places.append(("middle, seeing 2 km", places[1][1], 2000))
    slowest_s, has_missed = 0, False
    for title, options, allowance_s in ORIGINS:
        for name, spawn, reach_m in places:
            needed = needed_bytes(path, spawn)
            underfoot_s, whole_s, fetched = play(path, options, spawn, reach_m)
            packed_underfoot_s, packed_whole_s, packed_fetched = play(packed, options, spawn, reach_m)
            slowest_s = max(slowest_s, packed_whole_s)
            figures = [(underfoot_s, 2 + allowance_s), (whole_s, 1.25 * needed / BYTES_PER_S + 1 + allowance_s),
                       (fetched / needed, 1.25),
                       (packed_underfoot_s, PACKED_COLLISION_S),
                       (packed_whole_s, PACKED_WHOLE_S)]
            has_missed |= any(value > target for value, target in figures)
            print(f"{title:28}{name:20}{needed / 1e6:<10.2f}{''.join(f'{beside(*pair):15} ' for pair in figures)}"
                  f"{packed_fetched / 1e6:.2f}", flush=True)
    whole_file_s = curl_s(packed)
    print(f"curl of the packed file: {whole_file_s:.1f} s at {8e-6 * packed.stat().st_size / whole_file_s:.1f} Mbit/s, "
          f"{whole_file_s / slowest_s:.1f} times its slowest above; the plain file is "
          f"{path.stat().st_size / packed.stat().st_size:.1f} times as large")
    return has_missed


def main(path):
    if not drft.regions(path):
        print("this file has no regions to spawn in")
        return 0
    with Folder() as folder:
        run("worldcache-bake", "pack", path, "-o", folder / "packed.drftz", timeout=None)
        return int(compare(path, folder / "packed.drftz"))


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1])))
