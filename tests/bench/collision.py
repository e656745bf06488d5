"""Rays and tree building beside Embree, and sweeps and walkers beside Bullet.

Each runs on a file's own collision, and on its visible geometry near the spawn.
"""
import pathlib
import sys

from harness import BUILD, Daemon, Folder, collision, drft

TOOLS = "tests/bench/embree", "tests/bench/bullet"
NEAR_M = 150
EYE_M = 2


def spawn(path):
    """Files put the region that holds their spawn first."""
    regions = drft.regions(path)
    box = regions[0].box if regions else (0,) * 6
    return (box[0] + box[3]) / 2, box[1] + EYE_M, (box[2] + box[5]) / 2


def main():
    path = pathlib.Path(sys.argv[1])
    cases = (("All of the file's collision", "own", 1e6),
             (f"Visible geometry within {NEAR_M} m of the spawn", "visible", NEAR_M))
    with Folder() as folder:
        # A region's own collision would take the place of its meshes.
        bare = collision.strip(path, folder / "bare.drft")
        with Daemon(folder, {"own": path, "visible": {"url": bare, "collision": "visible"}}) as daemon:
            for title, world, reach_m in cases:
                print(title)
                for tool in TOOLS:
                    if (BUILD / tool).exists():
                        print(daemon.run(tool, world, *spawn(path), reach_m, timeout=900).stdout, end="", flush=True)
                    else:
                        print(f"  left out {tool}: configure did not find its library")
    print("Rays start in resident space, go in any direction and have no limit. One that crosses missing space is not\n"
          "resident here, and differs if Embree then hits something.")


if __name__ == "__main__":
    main()
