//! What became of one request, as the OTLP specification reads each response.

use std::error::Error;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use haibun_core::secret;
use http::response::Parts;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse;
use percent_encoding::percent_decode_str;
use prost::Message;
use serde_json::Value;

use crate::otlp;
use crate::settings::{Endpoint, Protocol};

pub(super) type AnyError = Box<dyn Error + Send + Sync>;

/// The most of a response that is read.
pub(super) const ANSWER_BYTES: usize = 4 << 20;
/// The most of a server's own words that a receipt quotes.
const REMARK_CHARS: usize = 200;

/// Each text is the cause, for the receipt.
pub(super) enum Answer {
    /// The collector has judged the data. What it rejects must not be sent again.
    Taken { rejected: u64, remark: Option<String> },
    /// The collector does not take this signal.
    NoSuchService(String),
    /// Not taken, for a reason that is not in the data and will not pass by itself, such as a wrong key.
    Refused(String),
    /// Success, but from something that does not speak OTLP.
    Garbled(String),
    /// Not taken for now, and for at least so long.
    Busy(String, Duration),
    /// No connection was made.
    Unreachable(String),
    /// The request went out, and nothing came back.
    Unanswered(String),
}

impl Answer {
    /// The least time before another try, if there is to be one.
    pub(super) fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Busy(_, wait) => Some(*wait),
            Self::Unreachable(_) | Self::Unanswered(_) => Some(Duration::ZERO),
            _ => None,
        }
    }

    pub(super) fn into_cause(self) -> Option<String> {
        use Answer::*;
        match self {
            Taken { remark, .. } => remark,
            NoSuchService(cause) | Refused(cause) | Garbled(cause) => Some(cause),
            Busy(cause, _) | Unreachable(cause) | Unanswered(cause) => Some(cause),
        }
    }

    pub(super) fn of_http(head: &Parts, body: &[u8]) -> Self {
        let is_page = body.trim_ascii_start().starts_with(b"<");
        let cause =
            || quoting(format!("HTTP {}", head.status), &if is_page { String::new() } else { error_text(body) });
        match head.status.as_u16() {
            200..300 if is_page => Self::Garbled(format!("{} with a web page, which is not OTLP", cause())),
            200..300 => Self::of_success(body),
            400 | 413 | 422 => Self::Taken { rejected: u64::MAX, remark: Some(cause()) },
            404 | 501 => Self::NoSuchService(cause()),
            429 | 502..=504 => Self::Busy(cause(), header(head, "retry-after").and_then(wait_of).unwrap_or_default()),
            _ => Self::Refused(cause()),
        }
    }

    /// The trailers are among the headers.
    pub(super) fn of_grpc(head: &Parts, body: &[u8]) -> Self {
        let Some(code) = header(head, "grpc-status").and_then(|code| code.parse::<usize>().ok()) else {
            return match head.status.is_success() {
                true => Self::Garbled(format!("HTTP {} with no gRPC status", head.status)),
                false => Self::of_http(head, body),
            };
        };
        let message = percent_decode_str(header(head, "grpc-message").unwrap_or_default()).decode_utf8_lossy();
        let name = GRPC_CODES.split(' ').nth(code).unwrap_or("UNKNOWN");
        let cause = quoting(format!("gRPC {name}"), &message);
        match (name, header(head, "grpc-status-details-bin").and_then(retry_info)) {
            ("OK", _) => Self::of_success(&otlp::grpc_message(body, ANSWER_BYTES).unwrap_or_default()),
            ("INVALID_ARGUMENT", _) => Self::Taken { rejected: u64::MAX, remark: Some(cause) },
            ("UNIMPLEMENTED", _) => Self::NoSuchService(cause),
            ("CANCELLED" | "DEADLINE_EXCEEDED" | "ABORTED" | "OUT_OF_RANGE" | "UNAVAILABLE" | "DATA_LOSS", wait)
            | ("RESOURCE_EXHAUSTED", wait @ Some(_)) => Self::Busy(cause, wait.unwrap_or_default()),
            _ => Self::Refused(cause),
        }
    }

    pub(super) fn of_error(error: &AnyError, endpoint: &Endpoint) -> Self {
        let chain = || std::iter::successors(Some(&**error as &(dyn Error + 'static)), |&error| inner(error));
        let deepest = chain().last().map(ToString::to_string).unwrap_or_default();
        let request = error.downcast_ref::<reqwest::Error>();
        // A server that refuses our certificate says so only after the handshake seems to be done.
        let is_tls = chain().any(|error| error.is::<rustls::Error>()) || deepest.contains("fatal alert");
        match (request, endpoint.timeout) {
            _ if is_tls => Self::Unreachable(format!("TLS: {deepest}{}", tls_hint(&deepest))),
            (Some(error), _) if error.is_connect() => {
                Self::Unreachable(deepest.split(" (os error").next().unwrap_or_default().to_lowercase())
            }
            (Some(error), Some(timeout)) if error.is_timeout() => {
                Self::Unanswered(format!("timed out after {timeout:?}"))
            }
            _ => Self::Unanswered(format!("no answer: {deepest}{}", hang_up_hint(endpoint))),
        }
    }

    /// The responses of the three signals have the same shape in protobuf, and differ by one name in JSON.
    fn of_success(body: &[u8]) -> Self {
        let (rejected, message) = match serde_json::from_slice::<Value>(body) {
            Ok(json) => {
                let fields = json["partialSuccess"].as_object().into_iter().flatten();
                let count = fields.filter(|(name, _)| name.starts_with("rejected")).map(|(_, count)| count).next();
                let count = count.and_then(|count| count.as_i64().or_else(|| count.as_str()?.parse().ok()));
                (count.unwrap_or(0), json["partialSuccess"]["errorMessage"].as_str().unwrap_or_default().to_owned())
            }
            Err(_) => {
                let partial = ExportTraceServiceResponse::decode(body).unwrap_or_default().partial_success;
                partial.map(|partial| (partial.rejected_spans, partial.error_message)).unwrap_or_default()
            }
        };
        let kind = if rejected > 0 { "partial success" } else { "warning" };
        let remark = (rejected > 0 || !message.is_empty()).then(|| quoting(kind.into(), &message));
        Self::Taken { rejected: rejected.try_into().unwrap_or(0), remark }
    }
}

fn tls_hint(error: &str) -> &'static str {
    let mentions = |words: &[&str]| words.iter().any(|word| error.contains(word));
    if mentions(&["UnknownIssuer", "BadSignature"]) {
        "; no trusted CA signed the collector's certificate, see OTEL_EXPORTER_OTLP_CERTIFICATE"
    } else if mentions(&["CertificateRequired", "UnknownCA", "BadCertificate", "DecryptError"]) {
        "; the collector wants a client certificate from a CA that it trusts"
    } else {
        ""
    }
}

/// Many servers close the connection without a word when they expect something else.
fn hang_up_hint(endpoint: &Endpoint) -> &'static str {
    match (endpoint.protocol, endpoint.url.port()) {
        (Protocol::Grpc, Some(4318)) => "; port 4318 usually takes OTLP/HTTP, so start the endpoint with http://",
        (Protocol::Protobuf | Protocol::Json, Some(4317)) => "; port 4317 usually takes gRPC, so write host:4317",
        _ if endpoint.url.scheme() == "https" => "; perhaps the collector wants a client certificate that it trusts",
        _ => "; perhaps the collector wants TLS, or another protocol",
    }
}

const GRPC_CODES: &str = "OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS \
    PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE \
    DATA_LOSS UNAUTHENTICATED";

/// `google.rpc.Status`, the body of an OTLP error.
#[derive(Message)]
struct RpcStatus {
    #[prost(string, tag = "2")]
    message: String,
    #[prost(message, repeated, tag = "3")]
    details: Vec<RpcDetail>,
}

#[derive(Message)]
struct RpcDetail {
    #[prost(string, tag = "1")]
    type_url: String,
    #[prost(bytes, tag = "2")]
    value: Vec<u8>,
}

#[derive(Message)]
struct RetryInfo {
    #[prost(message, optional, tag = "1")]
    delay: Option<RpcDuration>,
}

#[derive(Message)]
struct RpcDuration {
    #[prost(uint32, tag = "1")]
    seconds: u32,
    #[prost(uint32, tag = "2")]
    nanos: u32,
}

fn retry_info(details: &str) -> Option<Duration> {
    let status = RpcStatus::decode(&*STANDARD_NO_PAD.decode(details.trim_end_matches('=')).ok()?).ok()?;
    let detail = status.details.iter().find(|detail| detail.type_url.ends_with("google.rpc.RetryInfo"))?;
    let delay = RetryInfo::decode(&*detail.value).ok()?.delay.unwrap_or_default();
    Some(Duration::new(delay.seconds.into(), delay.nanos))
}

/// `Retry-After` is seconds or a date.
fn wait_of(retry_after: &str) -> Option<Duration> {
    retry_after.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(retry_after).ok()?;
        date.duration_since(jiff::Timestamp::now()).try_into().ok()
    })
}

fn header<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    head.headers.get(name)?.to_str().ok()
}

fn error_text(body: &[u8]) -> String {
    let from_json = || Some(serde_json::from_slice::<Value>(body).ok()?["message"].as_str()?.to_owned());
    let from_protobuf = || RpcStatus::decode(body).ok().map(|status| status.message).filter(|text| !text.is_empty());
    from_json().or_else(from_protobuf).unwrap_or_else(|| str::from_utf8(body).unwrap_or_default().to_owned())
}

/// A server may echo a header, so its words are masked before they are cut.
fn quoting(cause: String, words: &str) -> String {
    let words = secret::mask(words).split_whitespace().collect::<Vec<_>>().join(" ");
    if words.is_empty() { cause } else { format!("{cause}: {words:.REMARK_CHARS$}") }
}

/// An I/O error's `source` skips the error that it wraps.
fn inner<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<std::io::Error>() {
        Some(error) => error.get_ref().map(|wrapped| wrapped as _),
        None => error.source(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn head(status: u16, headers: &[(&str, &str)]) -> Parts {
        let response = http::Response::builder().status(status);
        headers
            .iter()
            .fold(response, |response, (name, value)| response.header(*name, *value))
            .body(())
            .unwrap()
            .into_parts()
            .0
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let wait = |value| Answer::of_http(&head(503, &[("retry-after", value)]), b"").retry_after().unwrap().as_secs();
        assert_eq!(["2", "Sun, 06 Nov 1994 08:49:37 GMT", "soon"].map(wait), [2, 0, 0]);
        assert!(wait("Wed, 01 Jan 3000 00:00:00 GMT") > 3600);
    }

    #[test]
    fn an_exhausted_grpc_server_is_tried_again_only_if_it_says_when() {
        let value = RetryInfo { delay: Some(RpcDuration { seconds: 1, nanos: 500_000_000 }) }.encode_to_vec();
        let details = vec![RpcDetail { type_url: "type.googleapis.com/google.rpc.RetryInfo".into(), value }];
        let details = STANDARD_NO_PAD.encode(RpcStatus { message: String::new(), details }.encode_to_vec());
        let headers = [("grpc-status", "8"), ("grpc-status-details-bin", &details)];
        assert_eq!(Answer::of_grpc(&head(200, &headers), b"").retry_after(), Some(Duration::from_millis(1500)));
        assert_eq!(Answer::of_grpc(&head(200, &headers[..1]), b"").retry_after(), None);
    }

    #[test]
    fn partial_success_in_json_counts_as_text_or_number() {
        for body in [r#"{"partialSuccess":{"rejectedSpans":"3"}}"#, r#"{"partialSuccess":{"rejectedLogRecords":3}}"#] {
            assert!(matches!(Answer::of_http(&head(200, &[]), body.as_bytes()), Answer::Taken { rejected: 3, .. }));
        }
    }
}
