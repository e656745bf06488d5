"""Each way of getting worldcache, from its start. They build everything again, so only "make check-distribution" runs
them."""
import os
import shutil
import unittest

import test_install as install
from harness import BUILD, SOURCE, main


class Distribution(install.Installation):
    def install_from(self, source):
        prefix = self.folder / "prefix"
        self.sh("cd {} && ./configure --prefix={} CFLAGS=-O1 && make -j{} install", source, prefix, os.cpu_count())
        shutil.rmtree(source)
        self.use(prefix)

    def test_the_tarball(self):
        self.sh("make -C {} dist", BUILD)
        self.sh("mkdir source && tar -C source --strip-components=1 -xf {}",
                max(BUILD.glob("worldcache-*.tar.gz"), key=os.path.getmtime))
        self.install_from(self.folder / "source")

    @unittest.skipUnless((SOURCE / ".git").exists(), "this is not a git checkout")
    def test_a_clone(self):
        self.sh("git clone {} source && source/bootstrap", SOURCE)
        self.install_from(self.folder / "source")

    @unittest.skipUnless(shutil.which("dh"), "needs debhelper")
    def test_the_debian_packages(self):
        self.sh("make -C {} deb", BUILD)
        packages = {path.name.partition("_")[0]: path for path in BUILD.glob("packages/*.deb")}
        self.assertEqual(packages.keys(), {"worldcached", "libworldcache0", "libworldcache-dev", "worldcache-tools"})
        self.sh("apt-get --simulate install {} {} {} {}", *packages.values())
        self.assertRegex(self.sh("dpkg-deb --field {} Depends", packages["libworldcache0"]), r"^libc6 [^,]*$")
        self.assertNotRegex(self.sh("dpkg-deb --field {} Depends", packages["worldcached"]), "sdl|assimp|epoxy")
        self.assertRegex(self.sh("dpkg-deb --info {} postinst", packages["worldcached"]),
                         r"(?s)systemd-sysusers.*worldcached\.socket")
        for package in packages.values():
            self.sh("dpkg-deb --extract {} root", package)
        self.use_staged(self.folder / "root")


if __name__ == "__main__":
    main()
