"""make bundle, as a game ships it: moved elsewhere, into a root that has only the C library."""
import json
import re
import shutil
import subprocess
import unittest

from harness import BUILD, SOURCE, drft, main, sanitized
from harness.pages import PAGES, adapted, examples
from test_install import Installation

GAME = """
#include <stdio.h>
#include <worldcache.h>

int main(void)
{
    wc_client *client;
    wc_view *view;
    wc_error error;
    wc_hit hit;
    EXAMPLE
    if (result != WC_OK || wc_view_open(client, "town", NULL, &view, &error) != WC_OK ||
        wc_view_ground(view, (double[]){5, 9, 5}, 20, WC_KIND_ALL, &hit, -1, &error) != WC_HIT)
        return puts(error.message), 1;
    printf("the ground is %g m down", hit.distance_m);
    wc_disconnect(client);
}
"""
IN_ROOT = "mount --rbind /proc root/proc && mount --rbind /dev root/dev && exec chroot root /bin/enter"
# The root has no shell, and chroot cannot choose a folder.
ENTER = '#include <unistd.h>\nint main(void) { return chdir("/My Games/a game") || execl("game", "game", NULL); }'
GLIBC = "ld-linux", "libc.so", "libm.so", "libresolv.so", "libpthread.so", "libdl.so", "librt.so"


def can_change_root():
    return subprocess.run("unshare -rm true", shell=True, capture_output=True).returncode == 0


@unittest.skipIf(sanitized(), "a sanitizer brings its own runtime")
@unittest.skipUnless(all(map(shutil.which, ("patchelf", "dpkg-query", "cmake"))), "needs Debian, patchelf and CMake")
class Bundle(Installation):
    @examples("shipping.md", "find_package", "daemon_path")
    def test_a_game_ships_it_and_streams_over_https_with_only_the_c_library(self, cmake, connecting):
        if not can_change_root():
            self.skipTest("user namespaces are off")
        said = self.sh("make -s -C {} bundle", BUILD)
        game = self.folder / "root/My Games/a game"
        game.mkdir(parents=True)
        bundle = shutil.move(BUILD / "bundle", game / "bundle")
        self.assertEqual([path for path in bundle.rglob("*") if path.is_symlink()], [])
        self.check_licences(bundle)
        if "bookworm" in (bundle / "README.txt").read_text():
            self.assertIn(re.search(r"glibc [\d.]+", said)[0], PAGES[SOURCE / "docs/shipping.md"])

        (self.folder / "CMakeLists.txt").write_text(cmake)
        (self.folder / "game.c").write_text(adapted(GAME, {"EXAMPLE": connecting}))
        self.sh("cmake . -DCMAKE_PREFIX_PATH={} -DCMAKE_BUILD_WITH_INSTALL_RPATH=ON -DCMAKE_INSTALL_RPATH={} && make",
                bundle, "$ORIGIN/bundle/lib")
        shutil.move(self.folder / "game", game)

        drft.town(1).write(self.folder / "town.drft")
        origin = self.nginx(http2=True)
        with (bundle / "share/ca-certificates.crt").open("a") as certificates:
            certificates.write(origin.certificate.read_text())
        self.env.update(HOME="/home", XDG_CACHE_HOME="/home", XDG_STATE_HOME="/home")
        (game / "worldcache.yaml").write_text(json.dumps({"worlds": {"town": {"url": origin.url("town.drft")}}}))
        self.furnish(self.folder / "root")
        self.assertEqual(self.sh("PATH=$PATH:/usr/sbin unshare -rm sh -c {}", IN_ROOT), "the ground is 9 m down")

    def check_licences(self, bundle):
        credited = re.findall(r"^(\S+), from the source package \S+ \S+$", (bundle / "README.txt").read_text(), re.M)
        self.assertLessEqual({"ca-certificates", "libcurl4", "libsqlite3-0", "libzstd1"}, set(credited))
        self.assertEqual({f"{name}.txt" for name in credited}, {path.name for path in bundle.glob("licenses/*.txt")})

    def furnish(self, root):
        for name in "proc", "dev", "bin", "home":
            (root / name).mkdir()
        self.sh("echo {} | cc -x c - -o root/bin/enter", ENTER)
        for path in re.findall(r"(/\S+) \(", self.sh("ldd {}", BUILD / "worldcached")):
            if path.rpartition("/")[2].startswith(GLIBC):
                self.sh("cp -L --parents {} root", path)


if __name__ == "__main__":
    main()
