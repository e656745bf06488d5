"""The fenced blocks of the README and the pages under docs/, and the tests that claim them.

    @examples("land.md", "heightmap:")
    def test_a_heightmap_shapes_the_ground(self, config):

Each phrase picks the one block of that page that holds it, and the test gets the blocks' texts. manual.py fails for a
block that no test claims.
"""
import collections
import functools
import re

from .programs import SOURCE

PAGES = {path: path.read_text(encoding="utf-8") for path in [SOURCE / "README.md", *(SOURCE / "docs").glob("*.md")]}

Block = collections.namedtuple("Block", "page line text")

_FENCED = re.compile(r"^([ >]*)(```+|~~~+)[^\n]*\n(.*?)^\1\2", re.MULTILINE | re.DOTALL)
_claims = []


def blocks():
    return [Block(path.name, text.count("\n", 0, match.start()) + 1, match[3])
            for path, text in PAGES.items() for match in _FENCED.finditer(text)]


def _find(page, phrase):
    found = [block for block in blocks() if block.page == page and phrase in block.text]
    if len(found) != 1:
        raise AssertionError(f"{page} has {len(found)} blocks with {phrase!r}, and a test needs just one: "
                             f"see lines {[block.line for block in found]}")
    return found[0]


def examples(page, *phrases):
    """Where several stand over one test, the uppermost gives the first arguments."""
    def claim(test):
        assert test.__name__.startswith("test_"), f"{test.__name__} would never run"
        _claims.extend((page, phrase) for phrase in phrases)

        @functools.wraps(test)
        def with_blocks(self, *earlier):
            test(self, *earlier, *(_find(page, phrase).text for phrase in phrases))
        return with_blocks
    return claim


def claimed():
    """The blocks of the tests that have been imported, skipped ones included."""
    return {_find(*claim) for claim in _claims}


def commands(script):
    """A shell block's commands, without comments. Those that && joins are taken apart."""
    lines = (re.sub(r"(^|\s)#.*", "", line) for line in script.splitlines())
    return [command.strip() for line in lines for command in line.split(" && ") if command.strip()]


def adapted(text, changes):
    """The text with each key of `changes`, which it must have, replaced by its value."""
    for old in changes:
        if old not in text:
            raise AssertionError(f"{old!r} is no longer in this example:\n{text}")
    return re.sub("|".join(map(re.escape, changes)), lambda match: str(changes[match[0]]), text)
