"""Finding, running and waiting for the programs under test."""
import functools
import os
import pathlib
import queue
import re
import shutil
import signal
import subprocess
import tempfile
import threading
import time

SOURCE = pathlib.Path(__file__).resolve().parents[3]
BUILD = pathlib.Path(os.environ.get("WORLDCACHE_BUILD", SOURCE / "build")).resolve()

# How long anything may take before it counts as hung. No test measures speed with it.
PATIENCE_S = int(os.environ.get("WORLDCACHE_PATIENCE_S", 120))

_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: ")
_LONGEST_FOLDER = 48  # a socket's whole path has to fit in 108 bytes


class Folder:
    """A temporary folder whose path is short enough to hold sockets. Entering it gives the path."""

    def __enter__(self):
        parent = tempfile.gettempdir()
        self._folder = tempfile.TemporaryDirectory(prefix="wc", dir=parent if len(parent) < _LONGEST_FOLDER else "/tmp")
        return pathlib.Path(self._folder.name)

    def __exit__(self, *_):
        self._folder.cleanup()


def program(name):
    """A path within the build folder, such as "worldcached" or "tests/scenario/walker". An absolute one is kept."""
    path = BUILD / name
    if not path.exists():
        raise FileNotFoundError(f"{path} is not built: run make check, or set WORLDCACHE_BUILD")
    return path


@functools.lru_cache(maxsize=None)
def sanitized():
    """Whether the build uses a sanitizer, which makes figures for memory meaningless."""
    return bool(re.search(r"^(CC|CFLAGS) = .*-fsanitize=", (BUILD / "Makefile").read_text(), re.MULTILINE))


def environment(folder, **extra):
    """This process's environment with no proxy, and with every default path inside `folder`. None removes a name."""
    names = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    names.update(HOME=folder, XDG_RUNTIME_DIR=folder, XDG_CACHE_HOME=folder, XDG_STATE_HOME=folder,
                 XDG_CONFIG_HOME=folder, WORLDCACHE_SOCKET=folder / "socket", CACHE_DIRECTORY=None,
                 STATE_DIRECTORY=None, RUNTIME_DIRECTORY=None, NOTIFY_SOCKET=None)
    names.update(extra)
    return {name: str(value) for name, value in names.items() if value is not None}


def check_for_sanitizer_report(name, text):
    if _SANITIZER_REPORT.search(text):
        raise AssertionError(f"a sanitizer reported on {name}:\n{text}")


def tied_to_this_process(command):
    """The command, made to end with this process even when that is killed."""
    # The kernel ties a child to the thread that started it, so only the main thread's may be tied.
    if threading.current_thread() is threading.main_thread() and shutil.which("setpriv"):
        return ["setpriv", "--pdeathsig", "KILL", *command]
    return command


def run(name, *arguments, env=None, stdin="", code=0, timeout=PATIENCE_S, **options):
    """Runs a program to its end and gives the CompletedProcess. It must exit with `code`, unless that is None."""
    command = [str(word) for word in (program(name), *arguments)]
    with Folder() as home:
        result = subprocess.run(command, env=env or environment(home), input=stdin, capture_output=True,
                                encoding="utf-8", errors="replace", timeout=timeout, **options)
    check_for_sanitizer_report(name, result.stderr)
    if code is not None and result.returncode != code:
        raise AssertionError(f"{' '.join(command)} exited with {result.returncode}, not {code}:\n"
                             f"{result.stdout[-2000:]}{result.stderr[-4000:]}")
    return result


def wait_until(condition, what="the condition", timeout=PATIENCE_S):
    """Calls `condition` until it gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what}")
        time.sleep(pause)
        pause = min(2 * pause, 0.05)
    return found


class Process:
    """A program that runs beside the test, spoken to a line at a time. Leaving the context kills it if it runs."""

    def __init__(self, name, *arguments, env):
        self.name = name
        self._errors = tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace")
        command = tied_to_this_process([str(word) for word in (program(name), *arguments)])
        self.process = subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        stderr=self._errors, encoding="utf-8")
        self._lines = queue.Queue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line.rstrip("\n"))
        self._lines.put(None)

    def errors(self):
        """Its standard error so far."""
        self._errors.seek(0)
        return self._errors.read()

    def _ended(self):
        return AssertionError(f"{self.name} ended with {self.process.wait(PATIENCE_S)}:\n{self.errors()}")

    def tell(self, line):
        try:
            print(line, file=self.process.stdin, flush=True)
        except BrokenPipeError:
            raise self._ended() from None

    def line(self):
        """Waits for its next line of output."""
        try:
            line = self._lines.get(timeout=PATIENCE_S)
        except queue.Empty:
            raise AssertionError(f"{self.name} said nothing for {PATIENCE_S} s:\n{self.errors()}") from None
        if line is None:
            raise self._ended()
        return line

    def finish(self, code=0):
        """Closes its input and waits for it to exit with `code`. Its output can still be read."""
        self.process.stdin.close()
        if self.process.wait(PATIENCE_S) != code:
            raise AssertionError(f"{self.name} exited with {self.process.returncode}, not {code}:\n{self.errors()}")

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._reader.join()
        self.process.stdin.close()
        with self._errors, self.process.stdout:
            check_for_sanitizer_report(self.name, self.errors())
