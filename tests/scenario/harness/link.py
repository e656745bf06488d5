"""A slow link in user space: a TCP relay whose connections all share one bandwidth limit each way.

Connections take turns a few packets at a time, and opening one costs a round trip. There is no loss and no slow start.
"""
import collections
import contextlib
import heapq
import itertools
import select
import socket
import threading
import time

_SEGMENT_BYTES = 2 * 1448
_QUEUE_S = 0.01  # ahead of the wire, so that the link stays full while this thread waits for a core


class _Direction:
    def __init__(self):
        self.free_at = 0
        self.bytes = 0
        self.sources = collections.OrderedDict()  # each socket to the one that it feeds, longest unserved first


class Link:
    """Leads from its own `port` to a port on loopback while the context is open.

    `bits_per_s` may be a function of the seconds since `first_used`, the time of the first connection.
    """

    def __init__(self, to_port, bits_per_s=12e6, round_trip_s=0.04):
        self._to_port, self._delay_s = to_port, round_trip_s / 2
        self._bits_per_s = bits_per_s if callable(bits_per_s) else lambda _: bits_per_s
        self.first_used = None
        self._up, self._down = _Direction(), _Direction()
        self._events, self._order = [], itertools.count()
        self._sockets, self._unsent = [], {}
        self._stopping = False

    def url(self, origin_url):
        return origin_url.replace(f":{self._to_port}/", f":{self.port}/", 1)

    def bytes_down(self):
        """Headers and TLS included."""
        return self._down.bytes

    def seconds_used(self):
        """From `first_used` until the latest byte has come down."""
        return self._down.free_at + self._delay_s - self.first_used

    def seconds_to_carry(self, count):
        """So many bytes, from `first_used` on and with no pause."""
        seconds = 0
        while count > 0:
            count -= self._bits_per_s(seconds) / 8 * 0.001
            seconds += 0.001
        return seconds

    def strand_connections(self):
        """Those that are open go silent for good, as after a change of network. New ones work."""
        self._stranding.set()
        while self._stranding.is_set():
            time.sleep(0.001)

    def __enter__(self):
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        self.port = self._listener.getsockname()[1]
        self._stranding = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping = True
        self._thread.join()
        for each in self._listener, *self._sockets:
            each.close()

    def _at(self, moment, *call):
        heapq.heappush(self._events, (moment, next(self._order), *call))

    def _connect(self, near):
        try:
            far = socket.create_connection(("127.0.0.1", self._to_port))
        except OSError:
            near.close()
            return
        for each in near, far:
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            each.setblocking(False)
        self._sockets += near, far
        self._up.sources[near], self._down.sources[far] = far, near

    def _arrive(self, sink, data):
        if sink.fileno() >= 0:
            self._unsent.setdefault(sink, bytearray()).extend(data)
            self._flush(sink)

    def _flush(self, sink):
        unsent = self._unsent[sink]
        try:
            del unsent[:sink.send(unsent)]
        except BlockingIOError:
            pass
        except OSError:
            unsent.clear()
        if not unsent:
            del self._unsent[sink]

    def _hang_up(self, sink):
        if sink in self._unsent:
            self._at(time.monotonic() + self._delay_s, self._hang_up, sink)
            return
        self._up.sources.pop(sink, None)
        self._down.sources.pop(sink, None)
        sink.close()

    def _carry(self, direction, source):
        data = b""
        with contextlib.suppress(OSError):
            data = source.recv(_SEGMENT_BYTES)
        sink = direction.sources.pop(source)
        start = max(direction.free_at, time.monotonic())
        direction.free_at = start + 8 * len(data) / self._bits_per_s(start - self.first_used)
        direction.bytes += len(data)
        if data:
            direction.sources[source] = sink
            self._at(direction.free_at + self._delay_s, self._arrive, sink, data)
        else:
            self._at(direction.free_at + self._delay_s, self._hang_up, sink)

    def _turn(self):
        now = time.monotonic()
        while self._events and self._events[0][0] <= now:
            _, _, call, *arguments = heapq.heappop(self._events)
            call(*arguments)
        wake_at = [now + 0.02, *(event[0] for event in self._events[:1])]
        watched = [self._listener]
        for direction in self._up, self._down:
            if direction.free_at - now < _QUEUE_S:
                watched += direction.sources
            else:
                wake_at.append(direction.free_at - _QUEUE_S)
        readable, writable, _ = select.select(watched, list(self._unsent), [], max(min(wake_at) - now, 0))
        for sink in writable:
            self._flush(sink)
        if self._listener in readable:
            self.first_used = self.first_used or time.monotonic()
            self._at(time.monotonic() + 2 * self._delay_s, self._connect, self._listener.accept()[0])
        for direction in self._up, self._down:
            for source in [source for source in direction.sources if source in readable]:
                if direction.free_at - time.monotonic() < _QUEUE_S:
                    self._carry(direction, source)

    def _run(self):
        while not self._stopping:
            self._turn()
            if self._stranding.is_set():
                self._up.sources.clear()
                self._down.sources.clear()
                self._stranding.clear()
