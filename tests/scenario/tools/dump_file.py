"""dump_file.py FILE: serves one .drft file to a daemon of its own, and ends as worldcachectl dump does."""
import pathlib
import sys

from harness import Daemon, Folder, Nginx

if __name__ == "__main__":
    path = pathlib.Path(sys.argv[1]).resolve()
    try:
        with Folder() as folder, Nginx(path.parent) as nginx, Daemon(folder, {"file": nginx.url(path.name)}) as daemon:
            result = daemon.ctl("--json", "dump", "file", code=None)
    except Exception as error:
        # Exit code 1 would pass for a refusal of the file.
        print(error, file=sys.stderr)
        sys.exit(99)
    sys.stdout.buffer.write(result.stdout.encode())
    sys.stderr.write(result.stderr)
    sys.exit(result.returncode)
