"""make install and make uninstall, and programs that are built against what they install."""
import json
import os
import re
import shlex
import shutil
import subprocess
import unittest

from harness import BUILD, SOURCE, Scenario, environment, main, sanitized, wait_until

CPP_PROGRAM = """
#include <iostream>
#include <worldcache.h>

// The library has a function of this name inside it.
extern "C" int fail() { return 1; }

int main()
{
    wc_client *client;
    const wc_catalog *catalog;
    if (wc_connect(nullptr, &client, nullptr) != WC_OK || wc_catalog_get(client, &catalog, -1, nullptr) != WC_OK)
        return fail();
    std::cout << static_cast<const wc_world *>(wc_list_at(&catalog->worlds, 0))->name;
}
"""

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.13)
project(game CXX)
find_package(worldcache 99 QUIET)
if(worldcache_FOUND)
    message(FATAL_ERROR "a later version was found")
endif()
find_package(worldcache 0.1 REQUIRED)
find_package(worldcache REQUIRED)
add_executable(shared game.cpp)
target_link_libraries(shared worldcache::worldcache)
add_executable(static game.cpp)
target_link_libraries(static worldcache::static)
"""


class Installation(Scenario):
    """Runs commands as a user would: in the test's folder, with nothing of the build's in the environment."""

    def setUp(self):
        super().setUp()
        self.env = environment(self.folder, MAKEFLAGS=None, MAKELEVEL=None, MFLAGS=None, LD_LIBRARY_PATH=None)

    def sh(self, command, *values):
        """Each {} in the command stands for a value."""
        line = command.format(*(shlex.quote(str(value)) for value in values))
        result = subprocess.run(line, shell=True, cwd=self.folder, env=self.env, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, f"{line}\n{result.stdout[-3000:]}{result.stderr[-3000:]}")
        return result.stdout

    def use(self, root):
        """Streams a city with the programs under `root`, to programs that are built with pkg-config alone."""
        self.env["PATH"] = f"{next(root.rglob('bin/worldcached')).parent}:{self.env['PATH']}"
        self.env["PKG_CONFIG_PATH"] = str(next(root.rglob("worldcache.pc")).parent)
        self.sh("worldcache-bake city --side 4 -o city.drft")
        config = self.folder / "worldcache.yaml"
        config.write_text(json.dumps({"worlds": {"city": {"url": self.nginx().url("city.drft")}}}))
        daemon = self.enter(subprocess.Popen(["worldcached", "--config", config], env=self.env))
        self.addCleanup(daemon.terminate)
        wait_until((self.folder / "socket").exists, "the daemon's socket")
        self.sh("worldcachectl wait city --at 0,2,0 --radius 150")

        self.sh("cc -std=c99 {} $(pkg-config --cflags --libs worldcache) -o frames", next(root.rglob("frames.c")))
        self.assertRegex(self.sh("./frames city"), r"[1-9]\d* triangles, 0 holes\n$")
        self.sh("cc {} $(pkg-config --cflags --libs worldcache) -lm -o server && ./server city </dev/null",
                next(root.rglob("server.c")))
        (self.folder / "game.cpp").write_text(CPP_PROGRAM)
        self.sh("c++ -c game.cpp $(pkg-config --cflags worldcache)")
        for flags in "$(pkg-config", "$(pkg-config --static", "-static $(pkg-config --static":
            self.assertEqual(self.sh(f"c++ game.o {flags} --libs worldcache) -o game && ./game"), "city")
            needed = self.sh("readelf --dynamic game")
            self.assertEqual(("libworldcache.so" in needed, "libc.so" in needed),
                             ("--static" not in flags, not flags.startswith("-static")), flags)
        if shutil.which("cmake"):
            self.use_from_cmake(next(root.rglob("bin/worldcached")).parent.parent)

    def use_from_cmake(self, prefix):
        (self.folder / "CMakeLists.txt").write_text(CMAKE_PROJECT)
        self.sh("cmake -S . -B cmake -DCMAKE_PREFIX_PATH={} && make -C cmake", prefix)
        for name, is_shared in ("shared", True), ("static", False):
            self.assertEqual(self.sh("cmake/{}", name), "city")
            self.assertEqual("libworldcache.so" in self.sh("readelf --dynamic cmake/{}", name), is_shared)

    def use_staged(self, root):
        """The same for files that are not where they were configured to be."""
        self.env.update(PKG_CONFIG_SYSROOT_DIR=str(root), PKG_CONFIG_ALLOW_SYSTEM_CFLAGS="1",
                        PKG_CONFIG_ALLOW_SYSTEM_LIBS="1",
                        LD_LIBRARY_PATH=str(next(root.rglob("libworldcache.so")).parent))
        self.use(root)


def files_in(root):
    return sorted(path for path in root.rglob("*") if not path.is_dir())


@unittest.skipIf(sanitized(), "other programs cannot link a sanitized library as it is")
class Staged(Installation):
    def setUp(self):
        super().setUp()
        self.root = self.folder / "stage"
        self.make("install")

    def make(self, target):
        self.sh("make -C {} {} DESTDIR={}", BUILD, target, self.root)

    def test_what_is_installed_works_and_is_all_removed_again(self):
        self.use_staged(self.root)
        self.make("uninstall")
        self.assertEqual(files_in(self.root), [])

    def test_an_edited_config_is_neither_replaced_nor_removed(self):
        config = next(self.root.rglob("worldcache/worldcache.yaml"))
        self.assertEqual(config.read_bytes(), (SOURCE / "conf/worldcache.yaml").read_bytes())
        config.write_text("mine")
        self.make("install")
        self.make("uninstall")
        self.assertEqual((files_in(self.root), config.read_text()), ([config], "mine"))

    def test_the_libraries_show_the_public_names_alone(self):
        archive, shared = (next(self.root.rglob(f"libworldcache.{kind}")) for kind in ("a", "so"))
        listings = self.sh("nm --defined-only -g {}", archive), self.sh("nm --defined-only -D {}", shared)
        names = [set(re.findall(r" [B-Z] (\w+)", listing)) for listing in listings]
        self.assertEqual(names[0], names[1])
        self.assertEqual({name[:3] for name in names[0]}, {"wc_"})

    def test_each_program_and_call_has_a_man_page(self):
        pages = {page.name.rpartition(".")[0]: page for page in self.root.rglob("man/man?/*")}
        if not pages:
            self.skipTest("the man pages are not built")
        programs = os.listdir(next(self.root.rglob("bin")))
        self.assertLessEqual({*programs, "worldcache.yaml", "libworldcache", "wc_view_take"}, pages.keys())
        self.assertIn(r"\-\-check\-config", pages["worldcached"].read_text())
        self.assertIn("wc_result wc_view_take(", pages["wc_view_take"].read_text())
        self.assertNotIn(4 * r"\-", pages["libworldcache"].read_text())
        for page in pages.values():
            if shutil.which("groff") and not page.is_symlink():
                self.assertEqual(self.sh("groff -man -ww -Tutf8 -z {} 2>&1", page), "")


if __name__ == "__main__":
    main()
