"""A service on the official OpenTelemetry SDK, with its default batching.

Usage: service.py http|grpc. `GET /orders?queries=N&label=L&fail=1` makes N query spans.
"""

import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from opentelemetry import propagate, trace
from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as over_grpc
from opentelemetry.exporter.otlp.proto.http import trace_exporter as over_http
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter

tracer = trace.get_tracer("orders")


class Handler(BaseHTTPRequestHandler):
    """Answers 200, whatever becomes of its queries."""

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        wish = dict(parse_qsl(url.query))
        caller = propagate.extract({name.lower(): value for name, value in self.headers.items()})
        label = {"label": wish.get("label", "")}
        with tracer.start_as_current_span(f"GET {url.path}", caller, trace.SpanKind.SERVER, label):
            for _ in range(int(wish.get("queries", "1"))):
                with tracer.start_as_current_span("SELECT orders", attributes=label) as query:
                    if "fail" in wish:
                        query.record_exception(TimeoutError("the database is locked"))
                        query.set_status(trace.StatusCode.ERROR)
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()


class Server(ThreadingHTTPServer):
    """Takes a crowd of scenarios at once."""

    request_queue_size = 128


def main(protocol: str) -> None:
    exporter: SpanExporter = over_grpc.OTLPSpanExporter() if protocol == "grpc" else over_http.OTLPSpanExporter()
    provider = TracerProvider(resource=Resource.create({"service.name": "orders"}))
    provider.add_span_processor(BatchSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    with Server(("127.0.0.1", 0), Handler) as server:
        print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main(sys.argv[1])
