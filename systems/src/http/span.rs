//! Client spans, by OpenTelemetry's semantic conventions for HTTP.

use haibun_core::event::{SpanKind, Timestamp};
use haibun_core::{Reporter, Span, SpanOptions};
use reqwest::{Url, Version};

const KNOWN_METHODS: [&str; 10] =
    ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "CONNECT", "TRACE", "QUERY"];

/// Starts the span of one request, and learns the secrets in its URL.
pub fn client_span(under: &Reporter, method: &str, url: &str, started: Option<Timestamp>) -> Span {
    super::learn_from_url(url);
    start(under, method, Url::parse(url).ok().as_ref(), started)
}

pub(super) fn start(under: &Reporter, method: &str, url: Option<&Url>, started: Option<Timestamp>) -> Span {
    let is_known = KNOWN_METHODS.contains(&method);
    let options = SpanOptions { kind: SpanKind::Client, started, foreign: None };
    let span = under.span_with(if is_known { method } else { "HTTP" }, options);
    span.attribute("http.request.method", if is_known { method } else { "_OTHER" });
    if !is_known {
        span.attribute("http.request.method_original", method);
    }
    let Some(mut url) = url.cloned() else { return span };
    if let (Some(host), Some(port)) = (url.host_str(), url.port_or_known_default()) {
        span.attribute("server.address", host.trim_matches(['[', ']']));
        span.attribute("server.port", port);
    }
    _ = (url.set_username(""), url.set_password(None));
    span.attribute("url.full", String::from(url));
    span
}

/// Records a response's status. From 400 on the span has failed, which fails no step.
pub fn record_status(span: &mut Span, status: u16) {
    span.attribute("http.response.status_code", status);
    if status >= 400 {
        span.attribute("error.type", status.to_string());
        span.fail(format!("status {status}"));
    }
}

pub(super) fn record_version(span: &Span, version: Version) {
    let number = match version {
        Version::HTTP_10 => "1.0",
        Version::HTTP_11 => "1.1",
        Version::HTTP_2 => "2",
        _ => return,
    };
    span.attribute("network.protocol.version", number);
}
