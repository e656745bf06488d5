"""Checks the product's structure: includes point one way, between folders and within them, and no tag has two meanings.

Which folder may include which is the table under "Folders" in docs/architecture.md.
"""
import collections
import graphlib
import pathlib
import re
import sys
from collections.abc import Iterator

SEARCHED = ["include", "common", "daemon", "libclient", "tools"]
Graph = dict[str, set[str]]


def read_table() -> Graph:
    """Each folder, and what its row lets it include."""
    page = pathlib.Path("docs/architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `([\w/]+)` \|.*\|(.*)\|$", page.split("\n## Folders\n")[1].split("\n## ")[0], re.MULTILINE)
    return {folder: set(re.findall(r"`([\w/]+)`", others)) for folder, others in rows}


def reachable(table: Graph, folder: str) -> set[str]:
    """A folder may include those in its row, and whatever they may."""
    return {folder}.union(*(reachable(table, other) for other in table[folder]))


def row_of(table: Graph, path: pathlib.Path) -> str:
    """A folder that has no row goes by that of the folder around it."""
    return next((str(folder) for folder in path.parents if str(folder) in table), "")


def includes(source: pathlib.Path) -> Iterator[pathlib.Path]:
    for name in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', source.read_text(encoding="utf-8"), re.MULTILINE):
        places = (pathlib.Path(start, name) for start in [str(source.parent), *SEARCHED])
        if header := next((place for place in places if place.is_file()), None):
            yield header


def wrong_directions(table: Graph, sources: list[pathlib.Path]) -> Iterator[str]:
    for source in sources:
        if not (folder := row_of(table, source)):
            yield f"{source}: add its folder to the table in docs/architecture.md"
            continue
        for header in includes(source):
            if row_of(table, header) not in reachable(table, folder):
                yield f"{source}: {folder} may not include {header}"


def circles(graph: Graph) -> Iterator[str]:
    """Reports each circle, and cuts it to find the next."""
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield "a circle of includes: " + " -> ".join(circle)
            graph[circle[0]].discard(circle[1])


def modules(sources: list[pathlib.Path]) -> Graph:
    """NAME.c and NAME.h are one module, so a circle through a .c file counts too."""
    graph: Graph = collections.defaultdict(set)
    for source in sources:
        module = str(source.with_suffix(""))
        graph[module] |= {str(header.with_suffix("")) for header in includes(source)} - {module}
    return graph


def repeated_tags(sources: list[pathlib.Path]) -> Iterator[str]:
    places = collections.defaultdict(list)
    for source in sources:
        for tag in re.findall(r"\b(?:struct|union|enum) (\w+) \{", source.read_text(encoding="utf-8")):
            places[tag].append(str(source))
    for tag, files in sorted(places.items()):
        if len(files) > 1:
            yield f"the tag {tag} has more than one meaning: {' '.join(files)}"


def main() -> int:
    table = read_table()
    sources = sorted(path for top in SEARCHED for kind in ("*.[ch]", "*.cpp") for path in pathlib.Path(top).rglob(kind))
    found = list(circles(table))
    found += [*wrong_directions(table, sources), *circles(modules(sources)), *repeated_tags(sources)]
    for line in found:
        print(line)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
