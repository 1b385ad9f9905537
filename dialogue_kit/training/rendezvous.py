"""The key-value store where gloo and NCCL processes meet, served on loopback.

Paddle's own server listens on every interface and has no setting for it. This one answers Paddle's
client, whose protocol is in the wheel: include/paddle/phi/core/distributed/store/tcp_store.h.
"""

import contextlib
import socketserver
import struct
import threading
from collections.abc import Iterator

_ADD, _GET, _CHECK, _SET, _WAIT = range(5)
_STOP_WAIT, _READY, _NOT_READY = 1, 2, 3


@contextlib.contextmanager
def serve_store() -> Iterator[str]:
    """Gives the store's `host:port`."""
    with _Store() as store:
        threading.Thread(target=store.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"127.0.0.1:{store.server_address[1]}"
        finally:
            store.shutdown()


class _Store(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Client)
        self.values: dict[bytes, bytes] = {}
        self.changed = threading.Condition()


class _Client(socketserver.StreamRequestHandler):
    server: _Store
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # Either error means that the client has gone.
        with contextlib.suppress(struct.error, ConnectionError):
            while True:
                self.wfile.write(self._answer(self._read_number("i"), self._read_bytes()))

    def _answer(self, command: int, key: bytes) -> bytes:
        values, changed = self.server.values, self.server.changed
        if command == _ADD:
            amount = self._read_number("q")
            with changed:
                total = int(values.get(key, 0)) + amount
                self._set(key, b"%d" % total)
            return struct.pack("q", total)
        if command == _SET:
            self._set(key, self._read_bytes())
            return b""
        if command == _CHECK:
            return struct.pack("i", _READY if key in values else _NOT_READY)
        if command not in (_WAIT, _GET):
            raise ConnectionAbortedError
        with changed:
            changed.wait_for(lambda: key in values)
            value = values[key]
        if command == _WAIT:
            return struct.pack("i", _STOP_WAIT)
        return struct.pack("N", len(value)) + value

    def _set(self, key: bytes, value: bytes) -> None:
        with self.server.changed:
            self.server.values[key] = value
            self.server.changed.notify_all()

    def _read_number(self, kind: str) -> int:
        return struct.unpack(kind, self.rfile.read(struct.calcsize(kind)))[0]

    def _read_bytes(self) -> bytes:
        return self.rfile.read(self._read_number("N"))
