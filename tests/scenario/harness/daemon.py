"""A real worldcached, and worldcachectl aimed at it."""
import json
import pathlib
import socket
import subprocess
import time

from .programs import (PATIENCE_S, Process, check_for_sanitizer_report, environment, program, run, tied_to_this_process,
                       wait_until)


def _loads_of(status):
    return status["blocks_built"], sum(world["bytes_fetched"] for world in status["worlds"].values())


class Daemon:
    """Runs while the context is open, and must then exit cleanly with no sanitizer report in its log.

    `worlds` maps a name to the world's config, or just to its URL or path. Any other keyword is a top-level config
    key. `text` is instead a whole config, whose socket has to be ./socket. `env` adds to the environment. Daemons that
    share a folder need a `name` each. The disk cache is the folder's "cache", and outlives a daemon. `wrapper` is a
    command that executes the daemon's.
    """

    def __init__(self, folder, worlds=None, *, name="", text=None, env=None, wrapper=(), executable="worldcached",
                 **config):
        self.folder = folder
        self.socket = folder / f"{name}socket"
        self.config_path = folder / f"{name}worldcache.yaml"
        self.env = environment(folder, **{"WORLDCACHE_SOCKET": self.socket, **(env or {})})
        self.wrapper, self.executable = wrapper, executable
        self.process = None
        self._log_path = folder / f"{name}worldcached.log"
        if text is None:
            worlds = {key: world if isinstance(world, dict) else {"url": world} for key, world in worlds.items()}
            config = {"socket": self.socket, "workers": 2, **config, "worlds": worlds}
            config["cache"] = {"dir": folder / "cache", **config.get("cache", {})}
            text = json.dumps(config, default=str, ensure_ascii=False, indent=1)
        self.config_path.write_text(text, encoding="utf-8")

    def start(self):
        """Returns once the socket answers. It may follow stop() or kill()."""
        command = [*self.wrapper, *tied_to_this_process([program(self.executable), "--config", self.config_path])]
        with self._log_path.open("ab") as log:
            self.process = subprocess.Popen(command, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            wait_until(self._listens, "the daemon's socket")
        except BaseException:
            self.kill()
            raise

    def _listens(self):
        if self.process.poll() is not None:
            raise AssertionError(f"worldcached exited with {self.process.returncode}:\n{self.log()}")
        for kind in socket.SOCK_SEQPACKET, socket.SOCK_STREAM:
            with socket.socket(socket.AF_UNIX, kind) as probe:
                if probe.connect_ex(str(self.socket)) == 0:
                    return True
        return False

    def stop(self):
        """Asks it to end, and checks that it does so cleanly."""
        if not self.process:
            return
        self.process.terminate()
        try:
            code = self.process.wait(PATIENCE_S)
        finally:
            self.kill()
        if code != 0:
            raise AssertionError(f"worldcached exited with {code}:\n{self.log()[-6000:]}")

    def kill(self):
        """SIGKILL."""
        process, self.process = self.process, None
        process.kill()
        process.wait()
        check_for_sanitizer_report("worldcached", self.log())

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def log(self):
        return self._log_path.read_text(encoding="utf-8", errors="replace")

    def run(self, name, *arguments, **options):
        """Runs a client of this daemon to its end: see programs.run()."""
        return run(name, *arguments, env=self.env, **options)

    def spawn(self, name, *arguments):
        """Starts a client of this daemon, as a Process."""
        return Process(name, *arguments, env=self.env)

    def ctl(self, *arguments, **options):
        return self.run("worldcachectl", *arguments, **options)

    def ask(self, *arguments, **options):
        """What worldcachectl --json prints, as one value."""
        return json.loads(self.ctl("--json", *arguments, **options).stdout)

    def ask_list(self, *arguments, **options):
        """The same for a command that prints one object a line."""
        return [json.loads(line) for line in self.ctl("--json", *arguments, **options).stdout.splitlines()]

    def status(self):
        return self.ask("status")

    def world(self, name, state=None):
        """A world's status, once it is in `state`; or, without one, once it is no longer opening."""
        def settled():
            world = self.status()["worlds"][name]
            return world if (world["state"] == state if state else world["state"] != "opening") else None
        return wait_until(settled, f"{name} to be {state or 'open'}")

    def loads(self):
        """Counts that rise with each block that it builds and each byte that it fetches."""
        return _loads_of(self.status())

    def is_asleep(self):
        """Whether none of its threads is running, or waiting for a core or a disk."""
        try:
            return all(stat.read_text().rpartition(")")[2].split()[0] == "S"
                       for stat in pathlib.Path(f"/proc/{self.process.pid}/task").glob("*/stat"))
        except (FileNotFoundError, ProcessLookupError):  # a thread has just ended
            return False

    def loads_at_rest(self):
        """loads(), once it says that it is not loading, before and after a moment at which no worker has a job."""
        def idle_loads():
            status = self.status()
            is_opening = any(world["state"] == "opening" for world in status["worlds"].values())
            return None if status["loading"] or is_opening else _loads_of(status)

        def resting():
            before = idle_loads()
            return before if before and self.is_asleep() and idle_loads() == before else None
        return wait_until(resting, "the daemon to stop loading")

    def private_bytes(self):
        """Its resident memory outside the arena."""
        lines = pathlib.Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return sum(1024 * int(line.split()[1]) for line in lines if line.startswith(("RssAnon:", "RssFile:")))

    def cpu_seconds(self):
        """The processor time of all its threads so far."""
        return time.clock_gettime(~self.process.pid << 3 | 2)  # as clock_getcpuclockid() makes it
