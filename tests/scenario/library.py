"""libworldcache as other people's programs meet it: its header, symbols, layout and examples."""
import re
import shlex
import struct
import subprocess
import sys
import unittest

from harness import BUILD, SOURCE, Scenario, drft, main, program, run, sanitized

INCLUDE = SOURCE / "include"
EXAMPLES = SOURCE / "libclient" / "examples"
HEADER = (INCLUDE / "worldcache.h").read_text()
DECLARATIONS = re.sub(r"/\*.*?\*/", "", HEADER, flags=re.DOTALL)
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror", "-I", INCLUDE]

unsanitized = unittest.skipIf(sanitized(), "a sanitizer brings its own runtime")


def output(*command, stdin=None):
    result = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if result.returncode != 0:
        raise AssertionError(f"{command} failed:\n{result.stderr}")
    return result.stdout


def compiler(variable):
    return shlex.split(re.search(rf"^{variable} = (.*)", (BUILD / "Makefile").read_text(), re.MULTILINE)[1])


def library():
    return program(".libs/libworldcache.so")


def symbols(which):
    rows = (line.split() for line in output("nm", "--dynamic", which, library()).splitlines())
    return {row[-1].partition("@")[0] for row in rows if row[-2] != "A"}


def layout_program():
    """C that prints each struct's size and its fields' offsets and types, and each constant's value."""
    lines = []
    for name, body in re.findall(r"struct (wc_\w+) \{(.*?)\}", DECLARATIONS, re.DOTALL):
        lines.append(f'printf("{name} %zu:", sizeof({name}));')
        for kind, fields in re.findall(r"(?:const )?(\w+) (.*?);", body, re.DOTALL):
            for star, field in re.findall(r"(\*?)(\w+)(?:\[.*?\])*", fields):
                lines.append(f'printf(" {field}:{kind}{star}=%zu", offsetof({name}, {field}));')
        lines.append('puts("");')
    for body in re.findall(r"enum \{(.*?)\}", DECLARATIONS, re.DOTALL):
        lines.append('printf("enum:");')
        lines += (f'printf(" {name}=%d", {name});' for name in re.findall(r"(WC_\w+) =", body))
        lines.append('puts("");')
    return "#include <stdio.h>\n#include <worldcache.h>\nint main(void) {\n" + "\n".join(lines) + "\n}\n"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (SOURCE / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


class Building(Scenario):
    def build(self, variable, *flags, source):
        """Makes "program" in the test's folder, linked against the shared library."""
        output(*compiler(variable), *STRICT, *flags, "-", "-x", "none", library(), f"-Wl,-rpath,{library().parent}",
               "-o", self.folder / "program", stdin=source)


class Header(Building):
    def test_it_compiles_alone_as_c99(self):
        output(*compiler("CC"), "-std=c99", *STRICT, "-fsyntax-only", "-x", "c", "-", stdin="#include <worldcache.h>\n")

    @unsanitized
    def test_a_cpp_program_links_against_it(self):
        source = '#include <worldcache.h>\n#include <cstdio>\nint main() { std::puts(wc_version()); }\n'
        self.build("CXX", "-std=c++11", "-x", "c++", source=source)
        self.assertRegex(run(self.folder / "program").stdout, r"^\d+\.\d+\.\d+\n$")

    @unittest.skipIf(struct.calcsize("P") != 8, "the layout is pinned for 64-bit machines")
    def test_no_struct_has_hidden_padding_in_which_a_new_field_could_go_unnoticed(self):
        output(*compiler("CC"), *STRICT, "-Wpadded", "-x", "c", "-", "-o", self.folder / "a", stdin=layout_program())

    def test_just_the_structs_that_will_not_grow_are_kept_from_it_by_abidiff(self):
        commented = re.findall(r"/\*((?:(?!\*/).)*)\*/\ntypedef struct wc_(\w+) \{", HEADER, re.DOTALL)
        listed = re.search(r"wc_\((.*)\)", (SOURCE / "libclient" / "worldcache.abignore").read_text())[1]
        self.assertCountEqual(listed.split("|"), [name for comment, name in commented if "will not grow" in comment])

    def test_its_contract_has_no_macro_or_inline_function(self):
        self.assertEqual(re.findall(r"#\s*define (\w+)|\binline\b", DECLARATIONS), ["WORLDCACHE_H"])

    @unittest.skipIf(struct.calcsize("P") != 8, "the layout is pinned for 64-bit machines")
    def test_structs_and_constants_are_as_pinned(self):
        output(*compiler("CC"), "-I", INCLUDE, "-x", "c", "-", "-o", self.folder / "layout", stdin=layout_program())
        found = run(self.folder / "layout").stdout
        (BUILD / "tests" / "scenario" / "layout.found").write_text(found)
        self.maxDiff = None
        self.assertEqual(found.splitlines(), (SOURCE / "tests" / "scenario" / "layout.txt").read_text().splitlines(),
                         "if things were only added, copy the build's tests/scenario/layout.found over layout.txt")


@unsanitized
class Binary(unittest.TestCase):
    def test_it_exports_just_what_the_header_declares(self):
        self.assertEqual(symbols("--defined-only"), set(re.findall(r"\b(wc_\w+)\(", DECLARATIONS)))

    def test_it_links_only_libc_and_libm(self):
        needed = set(re.findall(r"NEEDED.*\[(lib[^.]+)", output("readelf", "--dynamic", library())))
        self.assertEqual(needed - {"libm"}, {"libc"})

    def test_it_cannot_print_exit_start_a_thread_or_catch_a_signal(self):
        banned = r"(__)?(v?f?printf|f?puts|perror|syslog|exit|abort|assert_fail|pthread_create|signal|sigaction)(_chk)?"
        used = symbols("--undefined-only")
        self.assertIn("mmap", {name.removesuffix("64") for name in used})
        self.assertEqual({name for name in used if re.fullmatch(banned, name)}, set())

    def test_it_has_no_writable_global(self):
        sections = output("size", "-A", program(".libs/libclient.a"))
        self.assertEqual(set(re.findall(r"^\.t?(?:data|bss) +(\d+)", sections, re.MULTILINE)), {"0"})


class Examples(Building):
    def test_the_c_example_is_short_and_reads_frames(self):
        self.assertLess(len((EXAMPLES / "frames.c").read_text().splitlines()), 60)
        daemon = self.serve(drft.town(2, copies=3))
        lines = daemon.run("libclient/examples/frames", "town").stdout.splitlines()
        self.assertEqual(lines[-1], f"4 draws, {4 * 4 * 12} triangles, 0 holes")
        self.assertIn("twon", daemon.run("libclient/examples/frames", "twon", code=1).stderr)

    @unsanitized
    def test_the_python_example_reads_vertices_in_place(self):
        daemon = self.serve(drft.town(2, copies=3, height_m=12.5))
        lines = daemon.run(sys.executable, EXAMPLES / "vertices.py", "town", library()).stdout.splitlines()
        self.assertEqual(lines, ["32 vertices, the highest at y = 12.5"] * 4)
        self.assertIn("twon", daemon.run(sys.executable, EXAMPLES / "vertices.py", "twon", library(), code=1).stderr)

    @unsanitized
    def test_the_readmes_client_draws_and_finds_the_ground(self):
        self.build("CC", "-std=c99", "-x", "c", source=blocks("../README.md", "c")[0])
        daemon = self.daemon({"city": drft.town(1).write(self.folder / "city.drft")})
        self.assertEqual(daemon.run(self.folder / "program").stdout, "1 draws, and ground 2.0 m below\n")

    @unsanitized
    def test_the_integration_guides_code_draws_and_teleports(self):
        file = drft.File()
        for x in 0, 10, 10000:
            file.region(x, (x, 0, 0, x + 1, 1, 1), [(0, [file.mesh_count])])
            file.box((x, 0, 0, x + 1, 1, 1))
        self.build("CC", "-std=c99", SOURCE / "tests" / "scenario" / "tools" / "engine.c", "-x", "c",
                   source="".join(blocks("integrating.md", "c")))
        self.assertEqual(self.serve(file).run(self.folder / "program").stdout.splitlines(),
                         ["2 meshes, 24 triangles", "1 meshes, 12 triangles"])

    def test_the_command_guides_examples_run(self):
        origin = self.nginx(drft.town(3).write(self.folder / "city.drft").parent)
        daemon = self.daemon({"city": origin.url("city.drft")})
        script = f"PATH={shlex.quote(str(BUILD))}:$PATH\n" + "".join(blocks("commands.md", "sh"))
        self.assertIn("hit at 50", daemon.run("/bin/sh", "-e", stdin=script, cwd=self.folder).stdout)
        self.assertTrue((self.folder / "block.glb").exists() and (self.folder / "worldcache.prom").exists())


if __name__ == "__main__":
    main()
