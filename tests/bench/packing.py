"""How small worlds pack, and how fast one core checks and decodes them."""
import pathlib
import subprocess
import sys
import time

from harness import BUILD, Folder, program

LEAST_BYTES_PER_S = 1e9


def bake(*arguments):
    subprocess.run([program("worldcache-bake"), "--quiet", *arguments], check=True)


def beside(value, target):
    return f"{value:.2f}" + (f" ({target:g}{', MISSED' if value < target else ''})" if target else "")


def measure(title, plain, packed, least_ratio):
    started = time.monotonic()
    bake("pack", plain, "-o", packed)
    packing_s = time.monotonic() - started
    printed = subprocess.check_output([BUILD / "tests" / "bench" / "unpacker", packed])
    bytes_per_s, root_bytes = map(int, printed.split())
    plain_bytes, packed_bytes = plain.stat().st_size, packed.stat().st_size
    print(f"{title:24}{plain_bytes / 1e6:<10.1f}{packed_bytes / 1e6:<11.1f}"
          f"{beside(plain_bytes / packed_bytes, least_ratio):20}{root_bytes / 1e3:<9.0f}{packing_s:<11.1f}"
          f"{beside(bytes_per_s / 1e9, LEAST_BYTES_PER_S / 1e9)}", flush=True)


def main(path):
    print("targets in brackets")
    print(f"{'world':24}{'plain MB':10}{'packed MB':11}{'times smaller':20}{'root KB':9}{'packing s':11}decoding GB/s")
    with Folder() as folder:
        bake("city", "-o", folder / "city.drft")
        measure("worldcache-bake city", folder / "city.drft", folder / "packed.drftz", 10)
        if path.suffix != ".drftz":
            measure(path.name, path, folder / "packed.drftz", 4 if path.stem == "kit_city" else None)


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
