"""The examples that build, install and administer. They run in a folder that stands for the machine's root."""
import os
import re
import shlex
import shutil
import unittest

from harness import BUILD, SOURCE, Process, main, run, wait_until
from harness.following import Following
from harness.pages import commands, examples

# The only commands in the pages that are not run as printed: why not, and the method that does what can be done.
EXCEPTIONS = [
    (r"(?:env (?:-u \w+ )+)?\./bootstrap(?: (\w+))?", "installs packages and builds everything again", "bootstrap"),
    (r"\./configure(.*)|make", "builds everything again, as make check-distribution does", "configure"),
    (r"\.ci/run", "runs these tests", "ci"),
    (r"make -C build bench ?(.*)", "takes minutes", "bench"),
    (r"pngquant .* --output (\S+) build/(\S+)", "needs the demo's picture, and writes to the sources", "pngquant"),
    (r"sudo apt install \./build/(\S+)/\*\.deb", "changes the machine", "apt"),
    (r"sudo make install", "changes the machine", "install"),
    (r"sudo ldconfig", "changes the machine", "ldconfig"),
    (r"sudo systemd-sysusers", "changes the machine", "sysusers"),
    (r'sudo usermod -aG (\w+) "\$USER"', "changes the machine", "usermod"),
    (r"sudo chown (\w+) /(\S+)", "needs root", "chown"),
    (r"sudo chmod (\d+) /(\S+)", "needs root", "chmod"),
    (r"sudo systemctl daemon-reload", "needs a running systemd", "daemon_reload"),
    (r"(sudo systemctl|systemctl --user) enable --now (\w+)", "needs a running systemd", "enable"),
    (r"sudo systemctl reload (\w+)", "needs a running systemd", "reload"),
]

MAKEFILE = (BUILD / "Makefile").read_text()
UNITS = "usr/local/lib/systemd"

needs_default_prefix = unittest.skipUnless("\nprefix = /usr/local\n" in MAKEFILE, "the pages install in /usr/local")
needs_systemd = unittest.skipUnless(
    "\nsystemunit_DATA" in MAKEFILE and all(map(shutil.which, ("systemctl", "systemd-analyze", "systemd-sysusers"))),
    "needs the units and systemd's tools")


def setting(unit, key):
    return re.search(rf"^{key}=(.*)", unit.read_text(), re.MULTILINE)[1]


class Machine(Following):
    """Follows a shell block, with the exceptions above. Nothing outside the test's folder is changed."""

    def setUp(self):
        super().setUp()
        self.root = self.folder / "root"
        self.folders = []
        self.env = {name: value for name, value in self.env.items() if not name.startswith(("MAKE", "MFLAGS"))}

    def follow(self, script):
        return [self.do(command) for command in commands(script)]

    def do(self, command):
        for pattern, _, method in EXCEPTIONS:
            if match := re.fullmatch(pattern, command):
                return getattr(self, method)(*match.groups())
        self.assertNotRegex(command, r"\b(sudo|systemctl|apt)\b", "it must not reach this machine: list it above")
        if command.endswith("&"):
            return self.start(command.removesuffix("&"))
        return self.sh(command)

    def start(self, command):
        line = f"cd {shlex.quote(str(self.folder))} && exec {command}"
        self.enter(Process(shutil.which("bash"), "-c", line, env=self.env))
        wait_until(lambda: run("worldcachectl", "status", env=self.env, code=None).returncode == 0, "the daemon")

    def make(self, arguments):
        return self.sh(f"make -s -C {shlex.quote(str(BUILD))} {arguments}")

    def bootstrap(self, command):
        usage = run(SOURCE / "bootstrap", "--help").stdout
        self.assertRegex(usage, rf"(?m)^  {command} " if command else "With no command")

    def configure(self, options):
        """Its folders are handed to make install."""
        for option in (options or "").split():
            self.assertIn(f"{option.partition('=')[0]}=", run(SOURCE / "configure", "--help", cwd=self.folder).stdout)
            self.folders.append(option.removeprefix("--"))

    def ci(self):
        if (SOURCE / ".ci").exists():  # the tarball has none
            self.assertTrue(os.access(SOURCE / ".ci/run", os.X_OK))

    def bench(self, variables):
        recipe = shlex.split(self.make(f"--dry-run --assume-old=bench-tools bench {variables}"))
        world, only = (recipe[recipe.index(option) + 1] for option in ("--world", "--only"))
        self.assertEqual(world, str(self.folder.resolve() / "city.drft") if "WORLD=" in variables else "")
        self.assertEqual(bool(only), "ONLY=" in variables)
        self.assertLessEqual(set(only.split()), set(re.findall(r"tests/bench/(\w+)", " ".join(recipe))))

    def pngquant(self, output, picture):
        self.assertIn(f'--screenshot "$build/{picture}"', (SOURCE / "libclient/examples/demo.sh").read_text())
        self.assertEqual((SOURCE / output).read_bytes()[24:26], b"\x08\x03", "8 bits a pixel, into a palette")

    def apt(self, folder):
        self.assertRegex(self.make("--dry-run --assume-old=distdir deb"), rf"(?s)cd {folder}/.*dpkg-buildpackage")

    def install(self):
        self.make(f"install DESTDIR={self.root} {' '.join(self.folders)}")
        self.env.update(PATH=f"{self.root}/usr/local/bin:{os.environ['PATH']}", PKG_CONFIG_SYSROOT_DIR=str(self.root),
                        PKG_CONFIG_PATH=str(next(self.root.rglob("pkgconfig"))))

    def ldconfig(self):
        self.env["LD_LIBRARY_PATH"] = str(next(self.root.rglob("libworldcache.so")).parent)

    def sysusers(self):
        result = run(shutil.which("systemd-sysusers"), f"--root={self.root}", env=self.env, code=None)
        if result.returncode != 0 and os.geteuid() != 0:
            self.skipTest(result.stderr)
        self.assertEqual(result.returncode, 0, result.stderr)

    def usermod(self, group):
        self.assertRegex((self.root / "etc/group").read_text(), rf"(?m)^{group}:")
        self.assertEqual(group, setting(self.root / UNITS / "system/worldcached.socket", "SocketGroup"))

    def chown(self, user, path):
        self.assertRegex((self.root / "etc/passwd").read_text(), rf"(?m)^{user}:")
        self.assertEqual(user, setting(self.root / UNITS / "system/worldcached.service", "User"))
        self.assertTrue((self.root / path).is_file())

    def chmod(self, mode, path):
        (self.root / path).chmod(int(mode, 8))

    def daemon_reload(self):
        self.assertTrue((self.root / UNITS / "system/worldcached.service").is_file())

    def unit_command(self, scope, name, key):
        """As systemd would run it, had the build been configured as the page says."""
        line = setting(self.root / UNITS / scope / f"{name}.service", key)
        line = re.sub(r"--config /\S*?(?=/worldcache/)", "--config /etc", line)
        line = re.sub(r"(^| )/", rf"\1{self.root}/", line)
        return line.replace("%t", str(self.folder / scope)).replace("%E", f"{self.folder}/.config")

    def enable(self, systemctl, name):
        scope, flag = ("user", "--global") if "--user" in systemctl else ("system", "--system")
        self.sh(f"systemctl --root={self.root} {flag} enable {name}")
        self.assertEqual({link.name for link in (self.root / "etc/systemd" / scope).glob("*.wants/*")},
                         {"worldcached.service", "worldcached.socket"})
        runtime = self.folder / scope
        self.env.update(XDG_RUNTIME_DIR=str(runtime), WORLDCACHE_SOCKET=str(runtime / "worldcache/socket"))
        runtime.mkdir()
        self.start(self.unit_command(scope, name, "ExecStart"))

    def reload(self, name):
        self.sh(self.unit_command("system", name, "ExecReload"))


class Setup(Machine):
    @needs_default_prefix
    @examples("README.md", "int main", "sudo make install")
    @examples("baking.md", "worldcache-bake city", "worldcache-bake inspect")
    def test_the_readme_leads_from_installing_to_a_client_in_the_city(self, source, script, baking, inspecting):
        (self.folder / "client.c").write_text(source)
        self.assertRegex(self.follow(script)[-1], r"^[1-9]\d* draws, and ground 2\.0 m below\n$")
        self.assertLessEqual(set(commands(baking)), set(commands(script)), "one bake serves both pages")
        summary, = self.follow(inspecting)
        self.assertRegex(summary, rf"(?s)valid\n.* -1100,\S+ to 1100,.*\nregions +{22 * 22}\nlevels +{2 * 22 * 22}\n")

    @needs_default_prefix
    @needs_systemd
    @examples("service.md", "sudo systemd-sysusers", "usermod", "chown", "--user enable")
    def test_the_service_serves_the_machine_and_then_one_user(self, installing, reloading, hiding, for_one_user):
        self.follow(installing)
        for installed in (self.root / "usr/local/bin").iterdir():
            self.assertIn(installed.name, self.sh(f"{installed.name} --version"))
        config = self.root / "etc/worldcache/worldcache.yaml"
        config.write_text("worlds: {ours: {terrain: {flat: 0}}}")
        self.assertIn("ours", self.follow(reloading)[-1])
        self.follow(hiding)
        self.assertEqual(config.stat().st_mode & 0o477, 0o400)

        (self.folder / ".config/worldcache").mkdir(parents=True)
        (self.folder / ".config/worldcache/worldcache.yaml").write_text("worlds: {mine: {terrain: {flat: 0}}}")
        self.follow(for_one_user)
        self.assertIn("mine", self.sh("worldcachectl status"))

    @needs_systemd
    @examples("service.md", "[Service]")
    def test_systemd_takes_the_drop_in(self, drop_in):
        unit = self.folder / "worldcached.service"
        unit.write_text(re.sub(r"=/\S*/(worldcache\w+) ", rf'="{BUILD}/\1" ',
                               (BUILD / "systemd/system" / unit.name).read_text()))
        shutil.copy(SOURCE / "systemd/system/worldcached.socket", self.folder)
        (self.folder / "worldcached.service.d").mkdir()
        (self.folder / "worldcached.service.d/override.conf").write_text(drop_in)
        # At this level it prints the unit as it understood it.
        report = self.sh(f"SYSTEMD_LOG_LEVEL=debug systemd-analyze verify --man=no {unit} 2>&1")
        self.assertEqual(re.findall(r"override\.conf:\d.*", report), [])
        self.assertLessEqual({f"MemoryMax: {2 << 30}", "ReadWritePaths: /mnt/fast/worldcache", "ProtectHome: tmpfs",
                              "Environment: https_proxy=http://proxy.example.org:3128",
                              "BindReadOnlyPaths: /home/ann/worlds:/home/ann/worlds:rbind"},
                             set(map(str.strip, report.splitlines())))

    @examples("README.md", "./bootstrap demo")
    @examples("contributing.md", ".ci/run")
    @examples("performance.md", "bench")
    @examples("service.md", "./bootstrap deb")
    @examples("viewer.md", "pngquant")
    def test_what_would_build_everything_again_names_real_commands_targets_and_files(self, *scripts):
        self.follow("".join(scripts))


if __name__ == "__main__":
    main()
