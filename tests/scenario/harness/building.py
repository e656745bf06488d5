"""Compiling other people's programs against the library in the build folder."""
import re
import shlex
import subprocess

from . import BUILD, SOURCE, Scenario, program

INCLUDE = SOURCE / "include"
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror", "-I", INCLUDE]

# The public header, with the text of each of its parts in place of the line that includes it.
HEADER = re.sub(r'#include "(.*)"', lambda part: (INCLUDE / part[1]).read_text(), (INCLUDE / "worldcache.h").read_text())


def output(*command, stdin=None):
    result = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if result.returncode != 0:
        raise AssertionError(f"{command} failed:\n{result.stderr}")
    return result.stdout


def compiler(variable):
    return shlex.split(re.search(rf"^{variable} = (.*)", (BUILD / "Makefile").read_text(), re.MULTILINE)[1])


def library():
    return program(".libs/libworldcache.so")


class Building(Scenario):
    def build(self, variable, *flags, source):
        """Makes "program" in the test's folder, linked against the shared library."""
        output(*compiler(variable), *STRICT, *flags, "-", "-x", "none", library(), f"-Wl,-rpath,{library().parent}",
               "-o", self.folder / "program", stdin=source)
