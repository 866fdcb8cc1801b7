//! A request's body, as the receiver reads it in each of its forms.
//!
//! The receiver's modules are included by path: they are private, and their crates would bring in an HTTP and TLS stack.
#![no_main]
#![allow(dead_code, reason = "the rest of each module serves the receiver")]

extern crate self as haibun_monitor_otel;

#[path = "../../monitor-otel/src/otlp.rs"]
mod otlp;
#[path = "../../systems/src/traces/span.rs"]
mod span;
#[path = "../../systems/src/traces/wire.rs"]
mod wire;

use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use prost::Message;
use span::SystemSpan;
use wire::Wire;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    haibun_fuzz::start_afresh();
    for (wire, is_compressed) in
        [(Wire::Protobuf, false), (Wire::Protobuf, true), (Wire::Json, false), (Wire::Grpc, false)]
    {
        _ = wire.decode::<ExportLogsServiceRequest>(body, is_compressed);
        _ = wire.decode::<ExportMetricsServiceRequest>(body, is_compressed);
        let Ok(export) = wire.decode(body, is_compressed) else { continue };
        for span in SystemSpan::all_in(&export).unwrap_or_default() {
            std::hint::black_box((span.service(), span.milliseconds(), span.role()));
            span.attributes.iter().for_each(|(key, value)| drop(span::shown(key, value)));
        }
        // What is accepted is forwarded as protobuf.
        std::hint::black_box(export.encode_to_vec());
    }
});
