//! Turns what happened into OTLP protobuf.
//!
//! Spans and log records are written straight into their batch. The generated types own every key and value, which
//! costs some twenty allocations a span: more than running the step did.

mod attributes;
pub(crate) mod log;
pub(crate) mod metrics;
pub(crate) mod span;
mod wire;

use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value::Value};

pub(crate) use wire::Wire;

pub(crate) fn text_attribute(key: &str, value: &str) -> KeyValue {
    let value = AnyValue { value: Some(Value::StringValue(value.into())) };
    KeyValue { key: key.into(), value: Some(value), ..KeyValue::default() }
}
