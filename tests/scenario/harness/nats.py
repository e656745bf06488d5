"""Real nats-servers with JetStream, alone or in a cluster, and links to them that can be cut.

Each server picks its own ports on loopback, anew at each start. Daemons and other servers reach it through a Relay,
whose port is held for the whole test, so nothing is ever sent to a port that has meanwhile become someone else's.
"""
import base64
import binascii
import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
import unittest

from .programs import BUILD, tied_to_this_process, wait_until

EXECUTABLE = shutil.which("nats-server", path=f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin")
IS_BUILT = "#define HAVE_NATS" in (BUILD / "config.h").read_text()
needs_nats = unittest.skipUnless(IS_BUILT, "worldcached is built without NATS")


class Relay:
    """Leads from its own `port` to the one that `target()` gives, and hangs up where that is None.

    While `is_cut`, what is sent stays on its way and arrives later, as TCP has it. With `is_deaf` that is so only for
    the replies.
    """

    def __init__(self, target, hang_up_s=0):
        self._target, self._hang_up_s = target, hang_up_s
        self.is_cut = self.is_deaf = False
        self._trigger = None
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.url = f"nats://127.0.0.1:{self.port}"
        self.sent = bytearray()  # the last of what has come from the near side
        self._sockets, self._has_ended = set(), threading.Event()
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, near):
        with contextlib.suppress(OSError), near:
            if not (port := self._target()):
                self._has_ended.wait(self._hang_up_s)
                return
            with socket.create_connection(("127.0.0.1", port)) as far:
                self._sockets |= {near, far}
                for each in near, far:
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                replies = threading.Thread(target=self._carry, args=(far, near, True), daemon=True)
                replies.start()
                self._carry(near, far, False)
                replies.join()
                self._sockets -= {near, far}

    def _carry(self, source, sink, is_reply):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if not is_reply:
                    self.sent = self.sent[-4096:] + data
                    if self._trigger and self._trigger[0] in data:
                        (_, how), self._trigger = self._trigger, None
                        setattr(self, how, True)
                while (self.is_cut or (self.is_deaf and is_reply)) and not self._has_ended.wait(0.02):
                    pass
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    def set_at(self, data, how):
        """Sets "is_cut" or "is_deaf" just before those bytes would pass from the near side."""
        self._trigger = data, how

    def hang_up(self):
        """Ends the connections that are open, and loses what is on its way."""
        for each in list(self._sockets):
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.hang_up()
        self._has_ended.set()


class Server:
    """Runs while the context is open. Any keyword is a key of its config."""

    def __init__(self, folder, name="nats", **config):
        self.folder = folder / name
        self.folder.mkdir()
        self.config = {"server_name": name, "listen": "127.0.0.1:-1", "ports_file_dir": str(self.folder),
                       "jetstream": {"store_dir": str(self.folder), "max_file_store": 1 << 32}, **config}
        self.process, self._ports = None, {}
        self._relays = contextlib.ExitStack()

    def port(self, kind="nats"):
        return self._ports.get(kind)

    def relay(self, kind="nats"):
        """A new way to it, for clients, or with "cluster" for another server."""
        # A server that is hung up on calls again at once.
        return self._relays.enter_context(Relay(lambda: self.port(kind), 0.2 if kind == "cluster" else 0))

    def start(self):
        if not EXECUTABLE:
            raise FileNotFoundError("nats-server is not installed: run ./bootstrap")
        (self.folder / "nats.conf").write_text(json.dumps(self.config, default=str))
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(tied_to_this_process([EXECUTABLE, "-c", self.folder / "nats.conf"]),
                                            stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self._ports = wait_until(self._read_ports, "nats-server's ports")

    def _read_ports(self):
        if self.process.poll() is not None:
            raise AssertionError(f"nats-server exited with {self.process.returncode}:\n{self.log()[-4000:]}")
        with contextlib.suppress(OSError, ValueError):
            listed = json.loads((self.folder / f"nats-server_{self.process.pid}.ports").read_text())
            return {kind: int(urls[0].rpartition(":")[2]) for kind, urls in listed.items()}

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def kill(self):
        self._ports = {}
        self.process.kill()
        self.process.wait()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def request(self, subject, payload=b"", timeout=1):
        """The JSON that answers a request, or None."""
        payload = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        if not self.port():
            return None
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port()), timeout) as link:
            inbox = f"_INBOX.{os.urandom(8).hex()}"
            link.sendall(f'CONNECT {{"verbose": false}}\r\nSUB {inbox} 1\r\nPUB {subject} {inbox} {len(payload)}\r\n'
                         .encode() + payload + b"\r\n")
            with link.makefile("rb") as lines:
                for line in lines:
                    if line.startswith(b"MSG"):
                        return json.loads(lines.read(int(line.split()[-1])))
        return None

    def stream(self, name):
        """JetStream's description of a stream, or None."""
        reply = self.request(f"$JS.API.STREAM.INFO.{name}")
        return reply if reply and "state" in reply else None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self._relays.close()


class Cluster:
    """Three Servers, as `nodes`. `routes[a, b]` is the Relay by which node a reaches node b."""

    def __init__(self, folder, **config):
        self.nodes = [Server(folder, f"nats{n}", **config) for n in range(3)]
        self._started = contextlib.ExitStack()

    def __enter__(self):
        self.routes = {(a, b): self.nodes[b].relay("cluster") for a in range(3) for b in range(3) if a != b}
        # Servers tell each other of their addresses, which would lead round the relays.
        nowhere = self._started.enter_context(Relay(lambda: None, 1))
        for n, node in enumerate(self.nodes):
            node.config["cluster"] = {
                "name": "test", "listen": "127.0.0.1:-1", "advertise": f"127.0.0.1:{nowhere.port}",
                "no_advertise": True, "routes": [relay.url for (a, _), relay in self.routes.items() if a == n]}
        for node in self.nodes:
            self._started.enter_context(node)
        return self

    def __exit__(self, *_):
        self._started.close()


class Key:
    """An NKey of an operator, account or user: `kind` is "O", "A" or "U"."""

    def __init__(self, folder, kind):
        def spelled(data):
            return base64.b32encode(data + binascii.crc_hqx(data, 0).to_bytes(2, "little")).decode().rstrip("=")
        letter, seed = ord(kind) - ord("A"), os.urandom(32)
        self._path = folder / f"{os.urandom(8).hex()}.der"
        self._path.write_bytes(bytes.fromhex("302e020100300506032b657004220420") + seed)  # PKCS #8, Ed25519
        public = self._openssl("pkey", "-inform", "DER", "-in", self._path, "-pubout", "-outform", "DER")[-32:]
        self.public = spelled(bytes([letter << 3]) + public)
        self.seed = spelled(((ord("S") - ord("A")) << 11 | letter << 6).to_bytes(2, "big") + seed)

    def _openssl(self, *arguments):
        return subprocess.run(["openssl", *arguments], check=True, capture_output=True).stdout

    def sign(self, subject, kind, **claims):
        """A JWT about another Key."""
        def spelled(data):
            return base64.urlsafe_b64encode(data).decode().rstrip("=")
        body = {"iss": self.public, "sub": subject.public, "iat": 1, "nats": {"type": kind, "version": 2, **claims}}
        signed = ".".join(spelled(json.dumps(part).encode()) for part in ({"typ": "JWT", "alg": "ed25519-nkey"}, body))
        self._path.with_suffix(".txt").write_text(signed)
        signature = self._openssl("pkeyutl", "-sign", "-rawin", "-keyform", "DER", "-inkey", self._path, "-in",
                                  self._path.with_suffix(".txt"))
        return f"{signed}.{spelled(signature)}"
