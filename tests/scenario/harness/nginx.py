"""A real nginx on a free loopback port."""
import collections
import json
import os
import re
import shutil
import socket
import subprocess
import urllib.parse

from .programs import PATIENCE_S, Folder, tied_to_this_process, wait_until

# `ranges` holds the half-open (start, end) pairs that were asked for, and `bytes` counts the reply's body.
Request = collections.namedtuple("Request", "method path status ranges bytes protocol connection")

# With no master process it stays the user who started it, root included, and so can read the test's folder.
_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr warn;
events {{}}
http {{
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    default_type application/octet-stream;
    keepalive_requests 100000;
    log_format requests escape=json '["$request_method", "$uri", $status, "$http_range", $body_bytes_sent, '
                                    '"$server_protocol", $connection]';
    access_log access.log requests;
    {server}
}}
"""


class Nginx:
    """Serves the folder `root` while the context is open.

    With `http2` it speaks HTTP/2 over TLS, and `certificate` is the file that a client has to trust. `directives` go
    into its server block: "max_ranges 1;" or "limit_rate 200k;", say.
    """

    def __init__(self, root, *, http2=False, directives=""):
        self.root, self.http2, self.directives = root, http2, directives
        self.port = self.process = self.certificate = None

    def __enter__(self):
        self._temporary = Folder()
        self._folder = self._temporary.__enter__()
        if self.http2:
            self._make_certificate()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._temporary.__exit__()

    def _make_certificate(self):
        self.certificate = self._folder / "certificate.pem"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-days", "2", "-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost",
                        "-keyout", self._folder / "key.pem", "-out", self.certificate], check=True, capture_output=True)

    def start(self):
        """After stop() it comes back on the same port, with the present `directives`."""
        # Another program may take a free port before nginx does.
        for port in [self.port] if self.port else (_free_port() for _ in range(5)):
            if self._start_on(port):
                self.port = port
                return
        raise AssertionError(f"nginx did not start:\n{(self._folder / 'error.log').read_text()}")

    def server_block(self, port):
        """With `http2`, certificate.pem and key.pem lie beside the config."""
        tls = "ssl http2; ssl_certificate certificate.pem; ssl_certificate_key key.pem" if self.http2 else ""
        return f'server {{ listen 127.0.0.1:{port} {tls}; root "{self.root}"; {self.directives} }}'

    def _start_on(self, port):
        nginx = shutil.which("nginx", path=f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin")
        if not nginx:
            raise FileNotFoundError("nginx is not installed: run ./bootstrap")
        config, pid = self._folder / "nginx.conf", self._folder / "nginx.pid"
        config.write_text(_CONFIG.format(server=self.server_block(port)))
        pid.unlink(missing_ok=True)
        with (self._folder / "error.log").open("ab") as log:
            self.process = subprocess.Popen(tied_to_this_process([nginx, "-p", self._folder, "-c", config]),
                                            stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        wait_until(lambda: pid.exists() or self.process.poll() is not None, "nginx to listen")
        return self.process.poll() is None

    def stop(self):
        # Without a master process nginx can sleep through a polite signal, and it has nothing to save.
        self.process.kill()
        self.process.wait(PATIENCE_S)

    def url(self, path):
        return f"{'https' if self.http2 else 'http'}://127.0.0.1:{self.port}/{urllib.parse.quote(str(path))}"

    def requests(self):
        """Every Request that has ended, in that order."""
        lines = (self._folder / "access.log").read_text(errors="replace").split("\n")[:-1]
        # nginx writes a status of less than 100 with zeros in front.
        requests = (Request(*json.loads(re.sub(r'", 0+(\d)', r'", \1', line, count=1))) for line in lines)
        return [request._replace(ranges=_ranges(request.ranges)) for request in requests]

    def bytes_sent(self):
        return sum(request.bytes for request in self.requests())


def _ranges(header):
    return [(int(first), int(last) + 1 if last else float("inf")) for first, last in re.findall(r"(\d+)-(\d*)", header)]


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
