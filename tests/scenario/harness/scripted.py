"""An HTTP/1.1 origin that makes the mistakes that a real server will not make on request.

    def cut_the_second(request, reply):
        if request.number == 2:
            reply.cut_after = 1000

    with Scripted(data, cut_the_second) as origin: ...

The script is handed the reply of a sound server, to change. Any path serves `data`.
"""
import contextlib
import dataclasses
import http.server
import re
import socket
import threading
import time
import zlib

BOUNDARY = "3d6b6a416f9b5"


@dataclasses.dataclass
class Request:
    number: int  # from 1
    method: str
    target: str
    headers: object
    ranges: list  # half-open (start, end) pairs
    connection: int
    time: float


@dataclasses.dataclass
class Reply:
    status: int
    headers: dict
    body: bytes = b""
    framing: str = "length"  # or "chunked", or "close"
    cut_after: int = None  # bytes of the body, after which the connection is closed
    is_silent: bool = False  # not even the headers come before Scripted.release()
    wait_after: int = None  # bytes of the body, after which the rest waits for Scripted.release()

    def become(self, status, **headers):
        self.status, self.body = status, b""
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}

    def poison(self):
        """Makes every byte wrong, so that a test sees whether they are used."""
        self.body = bytes(byte ^ 0xFF for byte in self.body)


class Scripted:
    def __init__(self, data, script=None):
        self.script = script
        self.requests = []
        self.data = self.validators = None
        self.put(data)
        self._released = threading.Event()
        self._lock = threading.Lock()
        self._connections = []

    def put(self, data, validators=None):
        """Serves a new version."""
        self.validators = {"ETag": f'"{zlib.crc32(data):x}"'} if validators is None else validators
        self.data = data

    def release(self):
        self._released.set()

    def release_those_waiting(self):
        """Later replies wait again."""
        with self._lock:
            released, self._released = self._released, threading.Event()
        released.set()

    def url(self, path="file.drft"):
        return f"http://127.0.0.1:{self._server.server_port}/{path}"

    def whole(self, reply):
        reply.status, reply.headers, reply.body = 200, dict(self.validators), self.data

    def single(self, reply, start, end):
        reply.status, reply.body = 206, self.data[start:end]
        reply.headers = {**self.validators, "Content-Range": f"bytes {start}-{end - 1}/{len(self.data)}"}

    def multipart(self, reply, ranges, body_of=None):
        body_of = body_of or (lambda start, end: self.data[start:end])
        parts = (f"\r\n--{BOUNDARY}\r\nContent-Range: bytes {start}-{end - 1}/{len(self.data)}\r\n\r\n".encode()
                 + body_of(start, end) for start, end in ranges)
        reply.status, reply.body = 206, b"".join(parts) + f"\r\n--{BOUNDARY}--\r\n".encode()
        reply.headers = {**self.validators, "Content-Type": f"multipart/byteranges; boundary={BOUNDARY}"}

    def _answer(self, handler):
        ranges = [(int(first), min(int(last) + 1, len(self.data)))
                  for first, last in re.findall(r"(\d+)-(\d+)", handler.headers.get("Range", ""))]
        if handler.headers.get("Range") == "bytes=-1":
            ranges = [(len(self.data) - 1, len(self.data))]
        with self._lock:
            request = Request(len(self.requests) + 1, handler.command, handler.path, handler.headers, ranges,
                              self._connections.index(handler.connection), time.monotonic())
            self.requests.append(request)
            reply = Reply(200, {})
            if len(ranges) > 1:
                self.multipart(reply, ranges)
            elif ranges and ranges[0][0] < len(self.data):
                self.single(reply, *ranges[0])
            elif ranges:
                reply.become(416, Content_Range=f"bytes */{len(self.data)}")
            else:
                self.whole(reply)
            if self.script:
                self.script(request, reply)
            return reply, self._released

    def _send(self, handler, reply, released):
        if reply.is_silent:
            released.wait()
        framing = {"length": {"Content-Length": len(reply.body)}, "chunked": {"Transfer-Encoding": "chunked"},
                   "close": {"Connection": "close"}}[reply.framing]
        lines = "".join(f"{name}: {value}\r\n" for name, value in {**framing, **reply.headers}.items())
        handler.wfile.write(f"HTTP/1.1 {reply.status} Scripted\r\n{lines}\r\n".encode())

        def write(data):
            if data:
                handler.wfile.write(b"%x\r\n%b\r\n" % (len(data), data) if reply.framing == "chunked" else data)

        body = reply.body[:reply.cut_after]
        write(body[:reply.wait_after])
        if reply.wait_after is not None:
            released.wait()
            write(body[reply.wait_after:])
        if reply.framing == "chunked" and reply.cut_after is None:
            handler.wfile.write(b"0\r\n\r\n")
        handler.close_connection = reply.framing == "close" or reply.cut_after is not None

    def __enter__(self):
        origin = self

        class Handler(http.server.BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self):
                with origin._lock:
                    origin._connections.append(self.connection)
                with contextlib.suppress(OSError):
                    super().handle()

            def do_GET(self):
                origin._send(self, *origin._answer(self))

            do_HEAD = do_GET

        class Server(http.server.ThreadingHTTPServer):
            request_queue_size = 64

        self._server = Server(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self._server.shutdown()
        self._server.server_close()
        for connection in self._connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
