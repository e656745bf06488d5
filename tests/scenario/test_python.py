"""The Python package, installed by pip as the manual says, and then tested by python/test_package.py."""
import shutil
import subprocess
import sys
import unittest

from harness import BUILD, SOURCE, main, sanitized
from harness.building import library
from harness.pages import adapted, examples
from test_install import Installation


def has_modules(python):
    return subprocess.run([python, "-c", "import numpy, setuptools, pip, wheel"], capture_output=True).returncode == 0


@unittest.skipIf(sanitized(), "Python cannot load a sanitized library")
class Package(Installation):
    @examples("python.md", "pip install", "import worldcache")
    def test_it_installs_runs_the_manuals_example_and_passes_its_own_tests(self, install, example):
        # The distribution's NumPy is for the distribution's Python.
        python = next(filter(has_modules, filter(shutil.which, (sys.executable, "/usr/bin/python3"))), None)
        if not python:
            self.skipTest("no Python here has NumPy, pip, setuptools and wheel")
        self.sh("mkdir libclient && cp -R {} libclient && chmod -R u+w libclient", SOURCE / "libclient/python")
        offline = f"{python} -m pip install --no-index --no-build-isolation --no-deps --target site"
        self.sh(adapted(install, {"pip install": offline}))
        self.assertTrue((self.folder / "site/worldcache/py.typed").exists())
        self.env.update(PYTHONPATH=f"{self.folder / 'site'}:{SOURCE / 'tests/scenario'}",
                        WORLDCACHE_BUILD=str(BUILD), WORLDCACHE_LIBRARY=str(library()))

        self.daemon({"valley": {"editable": True, "terrain": {"seed": 7}}}, state_dir=self.folder / "state")
        (self.folder / "example.py").write_text(example)
        self.assertRegex(self.sh("{} example.py", python), r"^[1-9]\d{4,} vertices\n[1-9]\d\d of 10000 rays hit the")
        self.sh("{} -W error {}", python, SOURCE / "tests/scenario/python/test_package.py")


if __name__ == "__main__":
    main()
