"""Loopback ports that stand between prov and a server, and break the connection on request."""

import contextlib
import select
import socket
import struct
import threading
from dataclasses import dataclass, field
from typing import Callable, Iterator


@contextlib.contextmanager
def listener(serve: Callable[[socket.socket], None], port: int = 0) -> Iterator[int]:
    """A loopback port on which `serve` gets each connection, on a thread of its own."""
    def handle(connection):
        with connection, contextlib.suppress(OSError):
            serve(connection)

    def accept(server):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=handle, args=[server.accept()[0]], daemon=True).start()

    with socket.create_server(("127.0.0.1", port)) as server:
        threading.Thread(target=accept, args=[server], daemon=True).start()
        yield server.getsockname()[1]
        server.shutdown(socket.SHUT_RDWR)


def relay(near: socket.socket, port: int, passes: Callable[[], bool] = lambda: True) -> None:
    """Join a connection to a loopback port. Bytes are dropped while `passes` says no."""
    def pump(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if passes():
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    with socket.create_connection(("127.0.0.1", port)) as far:
        threading.Thread(target=pump, args=[far, near], daemon=True).start()
        pump(near, far)


@dataclass
class Cut:
    """Breaks the first connection to `port` that carries `after` bytes in `direction`. Others pass.

    `how` is "close", "reset", or "silence": nothing more passes, until prov hangs up.
    """

    port: int
    after: float = float("inf")
    direction: str = "up"
    how: str = "close"
    address: str = "127.0.0.1"
    reached: threading.Event = field(default_factory=threading.Event, repr=False)
    # For the latest connection: the bytes carried so far, at the end of each piece.
    totals: dict[str, list[int]] = field(default_factory=dict, repr=False)

    def __call__(self, near: socket.socket) -> None:
        with socket.create_connection((self.address, self.port)) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._carry({near: ("up", far), far: ("down", near)}):
                self.reached.set()
                self._break(near, far)

    def _carry(self, ways: dict) -> bool:
        """True at the cut, and false if one side hangs up first."""
        totals = self.totals = {"up": [0], "down": [0]}
        limit = float("inf") if self.reached.is_set() else self.after
        while (room := limit - totals[self.direction][-1]) > 0:
            source = select.select(list(ways), [], [])[0][0]
            direction, sink = ways[source]
            data = source.recv(min(room, 1 << 16) if direction == self.direction else 1 << 16)
            if not data:
                return False
            sink.sendall(data)
            totals[direction].append(totals[direction][-1] + len(data))
        return True

    def _break(self, near: socket.socket, far: socket.socket) -> None:
        if self.how == "reset":
            for end in (near, far):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return
        if self.how == "close":
            for end in (near, far):
                end.shutdown(socket.SHUT_WR)
        # Closing a socket that has unread bytes would reset it.
        while near.recv(1 << 16):
            pass
