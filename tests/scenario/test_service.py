"""The units, and the daemon as systemd would run it. None of this needs systemd to be running."""
import contextlib
import functools
import grp
import mmap
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import unittest

from harness import BUILD, PATIENCE_S, SOURCE, Daemon, Scenario, drft, environment, main, program, sanitized, wait_until

HAS_LIBSYSTEMD = "#define HAVE_SYSTEMD 1" in (BUILD / "config.h").read_text()
SYSTEM_SERVICE = BUILD / "systemd/system/worldcached.service"


def needs(*tools):
    return unittest.skipUnless(HAS_LIBSYSTEMD and all(map(shutil.which, tools)), f"needs libsystemd and {tools}")


def output_of(*command, **options):
    return subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          timeout=PATIENCE_S, **options)


def unit_values(key):
    return re.findall(rf"^{key}=(.*)", SYSTEM_SERVICE.read_text(), re.MULTILINE)


@functools.lru_cache(maxsize=None)
def system_calls(name):
    """The calls that a name in SystemCallFilter= stands for."""
    if not name.startswith("@"):
        return {name}
    members = re.findall(r"^ +([@\w-]+)$", output_of("systemd-analyze", "syscall-filter", name).stdout, re.MULTILINE)
    return set().union(*map(system_calls, members))


def allowed_calls():
    allowed = set()
    for value in unit_values("SystemCallFilter"):
        calls = set().union(*map(system_calls, value.lstrip("~").split()))
        allowed = allowed - calls if value.startswith("~") else allowed | calls
    return allowed


@needs("systemd-analyze", "systemd-sysusers")
class Units(Scenario):
    def test_systemd_finds_no_error_in_them(self):
        for scope in "system", "user":
            with self.subTest(scope):
                service = self.folder / scope / "worldcached.service"
                service.parent.mkdir()
                shutil.copy(SOURCE / "systemd" / scope / "worldcached.socket", service.parent)
                text = (BUILD / "systemd" / scope / service.name).read_text()
                service.write_text(re.sub(r"=/.*/(worldcache\w+) ", lambda path: f'="{program(path[1])}" ', text))
                result = output_of("systemd-analyze", f"--{scope}", "verify", "--man=no", service,
                                   service.with_suffix(".socket"), env=environment(self.folder))
                ours = [line for line in result.stdout.splitlines() if "worldcache" in line]
                self.assertEqual((result.returncode, ours), (0, []), result.stdout)

    def test_the_system_unit_has_an_exposure_of_at_most_2(self):
        report = output_of("systemd-analyze", "security", "--offline=true", SYSTEM_SERVICE).stdout
        if "unrecognized option" in report:
            self.skipTest("needs systemd 250")
        self.assertLessEqual(float(re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1]), 2.0)

    def test_sysusers_makes_the_account_that_the_unit_runs_as(self):
        (self.folder / "etc").mkdir()
        result = output_of("systemd-sysusers", f"--root={self.folder}", SOURCE / "systemd/worldcache.conf")
        if result.returncode != 0 and os.geteuid() != 0:
            self.skipTest(result.stdout)
        self.assertRegex((self.folder / "etc/passwd").read_text(), rf"(?m)^{unit_values('User')[0]}:.*nologin$")
        self.assertRegex((self.folder / "etc/group").read_text(), rf"(?m)^{unit_values('Group')[0]}:")


class Town(Scenario):
    def setUp(self):
        super().setUp()
        drft.town(side=3).write(self.folder / "town.drft")

    def wrapped(self, *wrapper, world="town.drft", **options):
        """A daemon that is started through another command."""
        daemon = Daemon(self.folder, {"town": world}, **options)
        process = subprocess.Popen([*map(str, wrapper), program("worldcached"), "--config", daemon.config_path],
                                   env=daemon.env, stderr=subprocess.PIPE, text=True, start_new_session=True)
        self.addCleanup(process.communicate)
        self.addCleanup(lambda: process.poll() is not None or os.killpg(process.pid, signal.SIGKILL))
        return daemon, process

    def load(self, daemon):
        daemon.ctl("wait", "town", "--at", "0,2,0", "--radius", 150)


class Managed(Town):
    @needs("systemd-socket-activate")
    def test_the_first_client_starts_it_and_the_socket_outlives_it(self):
        passed = self.folder / "passed"
        daemon, process = self.wrapped("systemd-socket-activate", "--listen", passed, env={"WORLDCACHE_SOCKET": passed})
        wait_until(passed.exists, "the socket")
        self.load(daemon)
        self.assertFalse(daemon.socket.exists())
        process.terminate()
        self.assertEqual(process.wait(PATIENCE_S), 0)
        self.assertTrue(passed.exists())

    @needs("systemd-socket-activate")
    def test_a_socket_of_the_wrong_kind_is_refused(self):
        passed = self.folder / "passed"
        _, process = self.wrapped("systemd-socket-activate", "--datagram", "--listen", passed)
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as client:
            wait_until(lambda: client.connect_ex(str(passed)) == 0, "the socket")
            client.send(b"?")
        self.assertEqual(process.wait(PATIENCE_S), 1)
        self.assertIn("ListenStream=", process.stderr.read())

    @needs()
    def test_it_reports_readiness_its_status_and_that_it_lives(self):
        manager = self.enter(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        manager.bind(str(self.folder / "notify"))
        manager.settimeout(PATIENCE_S)

        def hear(pattern):
            wait_until(lambda: re.search(pattern, manager.recv(4096).decode()), pattern)

        daemon, process = self.wrapped(env={"NOTIFY_SOCKET": self.folder / "notify", "WATCHDOG_USEC": 150000})
        self.assertEqual(manager.recv(4096), b"READY=1")
        self.assertTrue(daemon.socket.exists())
        hear(r"^STATUS=\S")
        for _ in range(3):
            hear("^WATCHDOG=1$")
        process.terminate()
        hear("^STOPPING=1$")
        self.assertEqual(process.wait(PATIENCE_S), 0)

    @needs()
    def test_the_unit_s_reload_reports_a_bad_config_and_takes_a_good_one(self):
        (self.folder / "worldcache").mkdir()
        daemon = self.daemon({"town": "town.drft"}, name="worldcache/")
        path, *arguments = unit_values("ExecReload")[0].replace("%t", str(self.folder)).split()
        good = daemon.config_path.read_text()
        daemon.config_path.write_text(good.replace('"workers"', '"wrkers"'))
        self.assertIn("wrkers", daemon.run(os.path.basename(path), *arguments, code=1).stderr)
        daemon.config_path.write_text(good.replace('"town"', '"village"'))
        daemon.run(os.path.basename(path), *arguments)
        self.assertEqual(list(daemon.status()["worlds"]), ["village"])

    def test_its_folders_are_the_ones_that_systemd_names(self):
        folders = {f"{name.upper()}_DIRECTORY": self.folder / name for name in ("runtime", "cache", "state")}
        for folder in folders.values():
            folder.mkdir()
        text = f"worlds: {{town: {{url: '{self.nginx().url('town.drft')}'}}}}"
        daemon = Daemon(self.folder, text=text, env={**folders, "WORLDCACHE_SOCKET": None})
        daemon.socket = self.folder / "runtime/socket"
        with daemon:
            daemon.ctl("--socket", daemon.socket, "wait", "town", "--at", "0,2,0", "--radius", 150)
        self.assertTrue(any((self.folder / "cache").iterdir()))

    @needs("systemd-analyze", "strace")
    @unittest.skipIf(sanitized(), "a sanitizer makes calls of its own")
    def test_the_unit_allows_every_call_that_it_makes(self):
        if output_of("strace", "true").returncode != 0:
            self.skipTest("tracing is not allowed here")
        origin, trace = self.nginx(http2=True), self.folder / "trace"
        world = {"files": [origin.url("town.drft"), {"url": "town.drft", "at": [0, 0, 300]}],
                 "ca_file": origin.certificate}
        daemon, process = self.wrapped("strace", "--follow-forks", "--output", trace, world=world)
        wait_until(daemon.socket.exists, "the socket")
        self.load(daemon)
        daemon.ctl("refresh")
        daemon.ctl("cache", "clear")
        os.kill(int(trace.read_text().split(maxsplit=1)[0]), signal.SIGTERM)
        self.assertEqual(process.wait(PATIENCE_S), 0)

        text = trace.read_text()
        made = set(re.findall(r"^\d+ +(\w+)\(", text, re.MULTILINE))
        self.assertLessEqual({"memfd_create", "io_uring_setup", "connect"}, made)
        self.assertEqual(made - allowed_calls(), set())
        self.assertLessEqual(set(re.findall(r"socket(?:pair)?\((\w+)", text)),
                             set(unit_values("RestrictAddressFamilies")[0].split()))
        self.assertNotIn("PROT_WRITE|PROT_EXEC", text)

    def test_a_budget_above_the_cgroup_s_limit_is_caught_at_start(self):
        # In a mount namespace of its own, the daemon sees a made-up hierarchy.
        limited = ("unshare", "--map-root-user", "--mount", "sh", "-c",
                   'mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir memory && '
                   'echo 536870912 | tee memory.max >memory/memory.limit_in_bytes && exec "$@"', "sh")
        if not shutil.which("unshare") or output_of(*limited, "true").returncode != 0:
            self.skipTest("mount namespaces are not allowed here")
        _, process = self.wrapped(*limited, cache={"memory": "768MiB"})
        self.assertEqual(process.wait(PATIENCE_S), 1)
        self.assertRegex(process.stderr.read(), "cache.memory is 768.* MiB, but .* only 512.* MiB")


def receive_arena(path):
    """The handshake of include/private/protocol.h."""
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(path))
        client.sendall(struct.pack("=3I4s4I", 1, 0, 20, b"WCCH", 1, 99, 1, 99))
        return socket.recv_fds(client, 4096, 2)[1][0]


def is_read_only(fd):
    mmap.mmap(fd, 4096, prot=mmap.PROT_READ).close()
    for write in (lambda: mmap.mmap(fd, 4096), lambda: os.write(fd, b"x"), lambda: os.ftruncate(fd, 0),
                  lambda: os.fchmod(fd, 0o666), lambda: os.open(f"/proc/self/fd/{fd}", os.O_RDWR)):
        with contextlib.suppress(OSError):
            write()
            return False
    return True


@unittest.skipUnless(os.geteuid() == 0 and shutil.which("setpriv"), "only root can act as other users")
class OtherUsers(Town):
    USER = 54321

    def setUp(self):
        super().setUp()
        self.group = next(group for group in grp.getgrall() if group.gr_gid != 0)
        self.folder.chmod(0o755)
        self.served = self.daemon({"town": "town.drft"}, socket_group=self.group.gr_name)
        shutil.copy(program("worldcachectl"), self.folder)

    def as_user(self, *command, member=True):
        groups = f"--groups={self.group.gr_gid}" if member else "--clear-groups"
        return ["setpriv", f"--reuid={self.USER}", f"--regid={self.USER}", groups, *map(str, command)]

    def ctl(self, *arguments, **options):
        return output_of(*self.as_user(self.folder / "worldcachectl", *arguments, **options), env=self.served.env)

    def test_a_member_reads_worlds_but_does_not_administer(self):
        result = self.ctl("wait", "town", "--at", "0,2,0", "--radius", 150)
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertEqual(self.ctl("cache", "clear").returncode, 1)

    def test_a_member_cannot_write_to_the_arena(self):
        child = os.fork()
        if child == 0:
            try:
                os.setgroups([self.group.gr_gid])
                os.setgid(self.USER)
                os.setuid(self.USER)
                os._exit(0 if is_read_only(receive_arena(self.served.socket)) else 1)
            finally:
                os._exit(2)
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 0)

    def test_anyone_else_is_told_which_group_to_join(self):
        result = self.ctl("status", member=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"join the group {self.group.gr_name}", result.stdout)


if __name__ == "__main__":
    main()
