"""Checks that includes point one way: includes.py FILE..., with paths from the top of the tree."""
import graphlib
import pathlib
import re
import sys

# What each folder may include beside itself and the public header.
MAY_INCLUDE = {
    "include": "",
    "include/private": "",
    "daemon/base": "",
    "daemon/config": "daemon/base daemon/land daemon/tiles",
    "daemon/geometry": "daemon/base include/private",
    "daemon/collision": "daemon/base include/private",
    "daemon/drft": "daemon/base daemon/geometry include/private",
    "daemon/fetch": "daemon/base daemon/store",
    "daemon/store": "daemon/base",
    "daemon/land": "daemon/base daemon/drft daemon/geometry daemon/tiles include/private",
    "daemon/tiles": "daemon/base daemon/geometry",
    "daemon/save": "daemon/base daemon/land daemon/tiles include/private",
    "daemon/arena": "daemon/base include/private",
    "daemon/stream": "daemon/arena daemon/base daemon/collision include/private",
    "daemon/sources": "daemon/base daemon/collision daemon/config daemon/drft daemon/fetch daemon/geometry daemon/land "
                      "daemon/save daemon/store daemon/stream daemon/tiles include/private",
    "daemon/server": "daemon/arena daemon/base daemon/config daemon/stream include/private",
    "daemon/bake": "daemon/base daemon/config daemon/drft daemon/geometry include/private",
    "daemon/commands": "daemon/base daemon/config daemon/fetch daemon/land daemon/server daemon/sources daemon/stream "
                       "daemon/save include/private",
    "daemon": "daemon/arena daemon/base daemon/commands daemon/config daemon/fetch daemon/server daemon/sources "
              "daemon/store daemon/stream",
    "libclient": "include/private",
    "libclient/edit": "libclient include/private",
    "libclient/query": "libclient include/private",
    "libclient/land": "libclient include/private",
    "libclient/ctl": "daemon/bake daemon/base daemon/drft daemon/land daemon/tiles libclient libclient/edit "
                     "libclient/land include/private",
    "libclient/view": "",
    "libclient/examples": "",
}
SEARCHED = ["include", "daemon", "libclient", "tests"]


def folder_of(path: pathlib.Path) -> str:
    """A folder that is not listed counts as the one around it, unless that is daemon/ or libclient/ itself."""
    return "/".join(path.parent.parts[:2])


def faults(source: pathlib.Path) -> list[str]:
    folder = folder_of(source)
    if folder not in MAY_INCLUDE:
        return [f"{source}: add {folder} to the table in {__file__}"]
    allowed = {folder, "include", *MAY_INCLUDE[folder].split()}
    found = []
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
        if include := re.match(r'\s*#\s*include\s*["<](.*?)[">]', line):
            places = (pathlib.Path(start, include[1]) for start in [str(source.parent), *SEARCHED])
            header = next((place.resolve() for place in places if place.is_file()), None)
            if header and (target := folder_of(header.relative_to(pathlib.Path.cwd()))) not in allowed:
                found.append(f"{source}:{number}: {folder} may not include from {target}")
    return found


def main() -> int:
    # Raises CycleError if the table itself points both ways.
    graphlib.TopologicalSorter({folder: others.split() for folder, others in MAY_INCLUDE.items()}).prepare()
    found = [fault for name in sys.argv[1:] if not name.startswith("tests/") for fault in faults(pathlib.Path(name))]
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
