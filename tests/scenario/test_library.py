"""libworldcache as other people's programs meet it: its header, symbols, layout and examples."""
import re
import struct
import unittest

from harness import BUILD, SOURCE, drft, main, program, run, sanitized
from harness.building import HEADER, INCLUDE, STRICT, Building, compiler, library, output

EXAMPLES = SOURCE / "libclient" / "examples"
DECLARATIONS = re.sub(r"/\*.*?\*/", "", HEADER, flags=re.DOTALL)

unsanitized = unittest.skipIf(sanitized(), "a sanitizer brings its own runtime")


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


class Header(Building):
    def test_it_compiles_alone_as_c99(self):
        output(*compiler("CC"), "-std=c99", *STRICT, "-fsyntax-only", "-x", "c", "-", stdin="#include <worldcache.h>\n")

    @unsanitized
    def test_a_cpp_program_links_against_it(self):
        source = '#include <worldcache.h>\n#include <cstdio>\nint main() { std::puts(wc_version()); }\n'
        self.build("CXX", "-std=c++11", "-x", "c++", source=source)
        self.assertRegex(run(self.folder / "program").stdout, r"^\d+\.\d+\.\d+\n$")

    @unsanitized
    def test_a_call_that_fails_clears_the_handle_that_it_would_have_given(self):
        calls = {"wc_view": 'wc_view_open(NULL, "town", NULL, &handle, NULL)',
                 "wc_batch": 'wc_batch_new(NULL, "town", &handle, NULL)',
                 "const wc_frame": "wc_view_take(NULL, &handle)",
                 "const wc_catalog": "wc_catalog_get(NULL, &handle, 0, NULL)"}
        body = "".join(f'{{ {kind} *handle = (void *)&handle; if ({call} && !handle) puts("{kind}"); }}\n'
                       for kind, call in calls.items())
        self.build("CC", "-x", "c", source=f"#include <stdio.h>\n#include <worldcache.h>\nint main(void) {{{body}}}\n")
        self.assertEqual(run(self.folder / "program").stdout.splitlines(), list(calls))

    @unittest.skipIf(struct.calcsize("P") != 8, "the layout is pinned for 64-bit machines")
    def test_no_struct_has_hidden_padding_in_which_a_new_field_could_go_unnoticed(self):
        output(*compiler("CC"), *STRICT, "-Wpadded", "-x", "c", "-", "-o", self.folder / "a", stdin=layout_program())

    def test_just_the_structs_that_will_not_grow_are_kept_from_it_by_abidiff(self):
        commented = re.findall(r"/\*((?:(?!\*/).)*)\*/\ntypedef struct wc_(\w+) \{", HEADER, re.DOTALL)
        listed = re.search(r"wc_\((.*)\)", (SOURCE / "libclient" / "worldcache.abignore").read_text())[1]
        self.assertCountEqual(listed.split("|"), [name for comment, name in commented if "will not grow" in comment])

    def test_its_contract_has_no_macro_or_inline_function(self):
        self.assertEqual(re.findall(r"#\s*define (?!WORLDCACHE_\w*H$)|\binline\b", DECLARATIONS, re.MULTILINE), [])

    @unittest.skipIf(struct.calcsize("P") != 8, "the layout is pinned for 64-bit machines")
    def test_structs_and_constants_are_as_pinned(self):
        output(*compiler("CC"), "-I", INCLUDE, "-x", "c", "-", "-o", self.folder / "layout", stdin=layout_program())
        found = run(self.folder / "layout").stdout
        (BUILD / "tests" / "scenario" / "layout.found").write_text(found)
        self.maxDiff = None
        self.assertEqual(found.splitlines(), (SOURCE / "tests" / "fixtures" / "layout.txt").read_text().splitlines(),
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


if __name__ == "__main__":
    main()
