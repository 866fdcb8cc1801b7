//! Passes the spans of the system under test on to the backend.

use std::sync::mpsc::{Receiver, Sender, channel};

use haibun_core::secret;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value::Value};
use opentelemetry_proto::tonic::trace::v1::ResourceSpans;

/// Sends spans that were received from the system under test along with the run's own: masked, sampled by the same
/// rule, and counted in the same receipt. The default one, like that of a run without export, drops them.
#[derive(Clone, Debug, Default)]
pub struct Forwarder(Option<Sender<ResourceSpans>>);

impl Forwarder {
    pub(crate) fn channel() -> (Self, Receiver<ResourceSpans>) {
        let (sender, receiver) = channel();
        (Self(Some(sender)), receiver)
    }

    /// Whether spans go anywhere.
    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// Queues a request, without blocking. It must come before the run's last event.
    pub fn forward(&self, request: ExportTraceServiceRequest) {
        if let Some(sender) = &self.0 {
            // An error means that the run is over.
            let _ = request.resource_spans.into_iter().try_for_each(|spans| sender.send(spans).map_err(drop));
        }
    }
}

/// Masks every text that the sender chose.
pub(crate) fn mask(spans: &mut ResourceSpans) {
    spans.resource.iter_mut().for_each(|resource| mask_attributes(&mut resource.attributes));
    for scoped in &mut spans.scope_spans {
        if let Some(scope) = &mut scoped.scope {
            mask_attributes(&mut scope.attributes);
            mask_text(&mut scope.name);
        }
        for span in &mut scoped.spans {
            mask_attributes(&mut span.attributes);
            for event in &mut span.events {
                mask_attributes(&mut event.attributes);
                mask_text(&mut event.name);
            }
            for link in &mut span.links {
                mask_attributes(&mut link.attributes);
                mask_text(&mut link.trace_state);
            }
            span.status.iter_mut().for_each(|status| mask_text(&mut status.message));
            mask_text(&mut span.name);
            mask_text(&mut span.trace_state);
        }
    }
}

fn mask_attributes(attributes: &mut [KeyValue]) {
    for KeyValue { key, value, .. } in attributes {
        let is_secret = secret::is_secret_name(key) || key.to_ascii_lowercase().ends_with("cookie");
        value.iter_mut().for_each(|value| mask_value(value, is_secret));
        mask_text(key);
    }
}

fn mask_value(AnyValue { value }: &mut AnyValue, is_secret: bool) {
    let Some(value) = value else { return };
    match value {
        Value::ArrayValue(array) => array.values.iter_mut().for_each(|item| mask_value(item, is_secret)),
        Value::BoolValue(_) => {}
        _ if is_secret => *value = Value::StringValue(secret::MASK.into()),
        Value::IntValue(number) if secret::is_known(&number.to_string()) => {
            *value = Value::StringValue(secret::MASK.into());
        }
        Value::StringValue(text) => {
            // Instrumentation records whole URLs, with passwords and tokens that no step has seen.
            if text.contains("://") {
                secret::learn_from(text);
            }
            mask_text(text);
        }
        Value::BytesValue(bytes) => *bytes = secret::mask_bytes(bytes).into_owned(),
        Value::KvlistValue(fields) => mask_attributes(&mut fields.values),
        _ => {}
    }
}

fn mask_text(text: &mut String) {
    if let std::borrow::Cow::Owned(masked) = secret::mask(text) {
        *text = masked;
    }
}
