"""Writes a man page to standard output, from a program's --help, a page of docs/ or the public header."""
import argparse
import itertools
import pathlib
import re
import subprocess
import sys
import textwrap
from typing import Iterator

Lines = Iterator[str]


def escaped(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    text = "".join(letter if letter.isascii() else rf"\[u{ord(letter):04X}]" for letter in text)
    return r"\&" + text if text.startswith(".") else text


def prose(text: str) -> str:
    """Markdown's code, bold and links. A link to a page becomes that page's name."""
    text = re.sub(r"\[([^]]+)\]\(([^)#]*)[^)]*\)",
                  lambda link: link[1] if link[2] in ("", link[1]) else f"{link[1]} ({link[2]})", text)
    return re.sub(r"`([^`]+)`|\*\*(.+?)\*\*", lambda span: rf"\fB{span[1] or span[2]}\fR", escaped(text.strip()))


def verbatim(lines: list[str]) -> Lines:
    yield from [".PP", ".EX", *(escaped(line) or r"\&" for line in lines), ".EE"]


def entries(lines: list[str]) -> list[tuple[str, str]]:
    """The indented terms of a help text, each with what follows it after a gap or on deeper lines."""
    found: list[tuple[str, str]] = []
    for line in lines:
        term, _, description = line.strip().partition("  ")
        if found and line.startswith("   ") and not re.match(r" {3,6}--", line):
            found[-1] = (found[-1][0], f"{found[-1][1]} {line.strip()}")
        else:
            found.append((term, description))
    return found


def tagged(term: str, description: str) -> Lines:
    yield from [".TP", rf"\fB{escaped(term)}\fR", escaped(description.strip())]


def help_of(*command: str) -> list[str]:
    return subprocess.run([*command, "--help"], check=True, capture_output=True, encoding="utf-8").stdout.splitlines()


def options_of_command(program: str, term: str, general: list[str]) -> Lines:
    words = itertools.takewhile(lambda word: re.fullmatch("[a-z][a-z-]*", word), term.split())
    own = [line for line in help_of(program, *words) if line.startswith("  ") and line not in general]
    if own:
        yield ".RS"
        for entry in entries(own):
            yield from tagged(*entry)
        yield ".RE"


def from_help(program: str) -> Lines:
    lines = help_of(program)
    usage = list(itertools.takewhile(lambda line: line.startswith(("Usage:", "  ")), lines))
    yield ".SH SYNOPSIS"
    for line in usage:
        yield from [escaped(line.removeprefix("Usage:").strip()), ".br"]
    yield ".SH DESCRIPTION"
    heading = ""
    for indented, run in itertools.groupby(lines[len(usage):], lambda line: line.startswith("  ")):
        if indented:
            for term, description in entries(list(run)):
                yield from tagged(term, description)
                if heading.startswith("Commands"):
                    yield from options_of_command(program, term, lines)
            continue
        for line in run:
            if line.endswith(":"):
                heading = line[:-1]
                yield f".SS {escaped(heading)}"
            else:
                yield escaped(line) or ".PP"


def table(rows: list[str]) -> Lines:
    """Each row as a paragraph under its first cell, since a terminal is too narrow for columns."""
    heads, _, *body = ([cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]] for row in rows)
    for cells in body:
        yield from [".TP", prose(cells[0]), prose(cells[-1])]
        for head, cell in zip(heads[1:-1], cells[1:-1]):
            if cell:
                yield from [".br", prose(f"{head}: {cell}")]


def from_markdown(path: pathlib.Path) -> Lines:
    for index, part in enumerate(re.split(r"^```.*\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)):
        if index % 2:
            yield from verbatim(part.splitlines())
            continue
        for block in filter(None, (block.strip() for block in part.split("\n\n"))):
            if block.startswith("#"):
                level, _, title = block.partition(" ")
                yield {"#": "", "##": f".SH {escaped(title.upper())}"}.get(level, f".SS {prose(title)}")
            elif block.startswith("|"):
                yield from table(block.splitlines())
            elif block.startswith("- "):
                for item in block[2:].split("\n- "):
                    yield from [r".IP \(bu 2", prose(" ".join(item.split()))]
            else:
                yield from [".PP", prose(" ".join(block.split()))]


def comment_text(comment: str) -> Lines:
    lines = [re.sub(r"^ ?(/\*|\*) ?", "", line) for line in comment.removesuffix("*/").rstrip().splitlines()]
    for paragraph in "\n".join(lines).split("\n\n"):
        if re.match(r"\w+  ", paragraph):
            for item in re.split(r"\n(?! )", paragraph):
                term, *words = item.split()
                yield from tagged(term, " ".join(words))
        elif re.search("^  ", paragraph, re.MULTILINE):
            yield from verbatim(paragraph.splitlines())
        else:
            yield from [".PP", escaped(" ".join(paragraph.split()))]


def from_header(path: pathlib.Path) -> Lines:
    def part_without_its_title(include: re.Match[str]) -> str:
        return (path.parent / include[1]).read_text(encoding="utf-8").partition("#ifndef")[2].partition("\n")[2]

    text = re.sub(r'^#include "(.*)"', part_without_its_title, path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    text = re.sub(r"^#ifdef __cplusplus\n.*\n#endif\n|^#.*\n|^/\* clang-format.*\n", "", text, flags=re.MULTILINE)
    yield ".SH SYNOPSIS"
    yield from verbatim([f"#include <{path.name}>", "", "cc game.c $(pkg-config --cflags --libs worldcache)"])
    yield ".SH DESCRIPTION"
    for index, part in enumerate(re.split(r"^(/\*.*?\*/)\n", text, flags=re.MULTILINE | re.DOTALL)):
        if heading := re.match(r"/\* ---- (.*?)\.(.*?) *----(.*)\*/", part, re.DOTALL):
            yield from [f".SH {escaped(heading[1].upper())}", *comment_text(heading[2].lstrip() + heading[3])]
        elif index % 2:
            yield from comment_text(part)
        elif part.strip():
            yield from verbatim(textwrap.indent(part.strip(), "    ").splitlines())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", required=True)
    parser.add_argument("--docs", required=True, help="where the manual is installed")
    parser.add_argument("--pages", nargs="*", required=True, help="all the pages, for SEE ALSO")
    parser.add_argument("--page", required=True, type=pathlib.Path, help="such as man/worldcached.8")
    parser.add_argument("--summary", required=True)
    parser.add_argument("sources", nargs="+", type=pathlib.Path, help="programs, .md files and .h files")
    options = parser.parse_args()

    name, section = options.page.stem, options.page.suffix[1:]
    # Each .EE turns hyphenation back on, unless HY is 0.
    lines = [".nr HY 0", f'.TH {escaped(name.upper())} {section} "" "worldcache {options.version}"', ".nh", ".ad l",
             ".SH NAME", rf"{escaped(name)} \- {escaped(options.summary)}"]
    if options.sources[0].suffix == ".md":
        lines.append(".SH DESCRIPTION")
    for source in options.sources:
        reader = {".md": from_markdown, ".h": from_header}.get(source.suffix)
        lines += reader(source) if reader else from_help(str(source.resolve()))
    others = (page for page in map(pathlib.Path, options.pages) if page != options.page)
    lines += [".SH SEE ALSO", ", ".join(rf"\fB{escaped(page.stem)}\fR({page.suffix[1:]})" for page in others),
              ".PP", escaped(f"The manual is in {options.docs}.")]
    sys.stdout.writelines(f"{line}\n" for line in lines if line)


if __name__ == "__main__":
    main()
