"""An OTLP/HTTP receiver on loopback that counts spans."""

import gzip
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver(ThreadingHTTPServer):
    """It only keeps what arrives, so that counting takes no processor from the run that is timed."""

    def __init__(self, delay: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.delay = delay
        self.bodies: list[bytes] = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def take_spans(self) -> int:
        """The distinct spans since the last call."""
        bodies, self.bodies = self.bodies, []
        requests = (memoryview(gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body) for body in bodies)
        scopes = (scope for request in requests for resource in fields(request, 1) for scope in fields(resource, 2))
        return len({bytes(next(fields(span, 2))) for scope in scopes for span in fields(scope, 2)})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Receiver

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/v1/traces":
            self.server.bodies.append(body)
        time.sleep(self.server.delay)
        self.send_response_only(200)
        self.send_header("Content-Type", "application/x-protobuf")
        self.send_header("Content-Length", "0")
        self.end_headers()


@contextmanager
def listening(delay: float) -> Iterator[Receiver]:
    """A receiver that takes `delay` seconds over each request."""
    with Receiver(delay) as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.shutdown()


def fields(message: memoryview, wanted: int) -> Iterator[memoryview]:
    """The values of one length-delimited field of a protobuf message."""
    at = 0
    while at < len(message):
        key, at = varint(message, at)
        if key & 7 in (1, 5):
            at += 8 if key & 7 == 1 else 4
            continue
        value, at = varint(message, at)
        if key & 7 == 2:
            if key >> 3 == wanted:
                yield message[at : at + value]
            at += value


def varint(message: memoryview, at: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    value = shift = 0
    while True:
        value |= (message[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if message[at - 1] < 0x80:
            return value, at
