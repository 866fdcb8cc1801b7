//! Requests and responses: their secrets, and how they are shown.

use std::borrow::Cow;
use std::fmt::Write;
use std::time::Duration;

use bytes::Bytes;
use haibun_core::{Failure, Reporter, Result, secret};
use percent_encoding::percent_decode_str;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, StatusCode, Url, Version};
use serde_json::Value as Json;

use crate::excerpt::excerpt;

/// How much of each body a failure shows.
pub(super) const SHOWN_BYTES: usize = 4 << 10;
/// How much of each body a diagnostic rerun keeps.
pub(super) const KEPT_BYTES: usize = 1 << 20;
/// Query fields that sign a URL, which the HTTP conventions keep out of spans.
const SIGNATURES: [&str; 6] =
    ["AWSAccessKeyId", "Signature", "sig", "X-Amz-Credential", "X-Amz-Signature", "X-Goog-Signature"];

#[derive(Clone)]
pub(super) struct Request {
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) body: Bytes,
    pub(super) uses_cookies: bool,
    /// Whether any answer will do, so that no redirect is followed and no body is read.
    pub(super) is_probe: bool,
    /// How often it has been sent before.
    pub(super) resends: u32,
    /// A limit on its time, beside the test's own.
    pub(super) time_left: Option<Duration>,
}

pub(super) struct Response {
    pub(super) url: Url,
    pub(super) status: StatusCode,
    pub(super) version: Version,
    pub(super) headers: HeaderMap,
    pub(super) body: Bytes,
    pub(super) json: serde_json::Result<Json>,
    /// From the first request of a chain of redirects to the end of this body.
    pub(super) time: Duration,
}

/// Why a request got no response.
pub(super) struct Unanswered {
    pub(super) failure: Failure,
    /// The span's `error.type`.
    pub(super) cause: &'static str,
}

/// A request as it was sent, and what came of it.
pub(super) struct Exchange {
    pub(super) request: Request,
    pub(super) response: Result<Response, Unanswered>,
}

impl Request {
    pub(super) fn learn_secrets(&self) {
        learn_from_url(self.url.as_str());
        learn_from_message(&self.headers, &self.body, serde_json::from_slice(&self.body).ok().as_ref());
    }
}

impl Response {
    pub(super) fn learn_secrets(&self) {
        learn_from_message(&self.headers, &self.body, self.json.as_ref().ok());
    }

    /// A body in another encoding gives no answer, or it would seem to lack a text that it has.
    pub(super) fn text(&self) -> Result<&str> {
        let kind = self.header("content-type").unwrap_or_else(|| "no Content-Type".into());
        // These can pass for UTF-8, with zeros between the letters.
        let is_wide = ["utf-16", "utf-32"].iter().any(|wide| kind.to_ascii_lowercase().contains(wide));
        str::from_utf8(&self.body).ok().filter(|_| !is_wide).ok_or_else(|| {
            Failure::no_answer(format!("the body ({kind}) is not UTF-8 text"))
                .help("`write HTTP response body to` a file, and compare that with `is the same as`")
        })
    }

    /// A body that is not JSON gives no answer, or `not` would pass on an error page.
    pub(super) fn json(&self) -> Result<&Json> {
        let not_json = |error| Failure::no_answer(format!("the response ({}) is not JSON: {error}", self.status));
        self.json.as_ref().map_err(not_json)
    }

    /// A header's values, joined by commas.
    pub(super) fn header(&self, name: &str) -> Option<String> {
        let values: Vec<_> = self.headers.get_all(name).iter().map(header_text).collect();
        (!values.is_empty()).then(|| values.join(", "))
    }

    pub(super) fn show(&self, cap: usize) -> String {
        show(format!("{:?} {}", self.version, self.status), &self.headers, &self.body, cap)
    }
}

impl Exchange {
    pub(super) fn attach_to(&self, reporter: &Reporter, cap: usize) {
        let Request { method, url, headers, body, .. } = &self.request;
        reporter.attach_text("HTTP request", "text/plain", show(format!("{method} {url}"), headers, body, cap));
        if let Ok(response) = &self.response {
            reporter.attach_text("HTTP response", "text/plain", response.show(cap));
        }
    }
}

pub(super) fn header_text(value: &HeaderValue) -> Cow<'_, str> {
    String::from_utf8_lossy(value.as_bytes())
}

fn show(mut text: String, headers: &HeaderMap, body: &[u8], cap: usize) -> String {
    for (name, value) in headers {
        _ = write!(text, "\n{name}: {}", excerpt(value.as_bytes(), cap));
    }
    if body.iter().take(cap).any(|byte| *byte == 0) {
        _ = write!(text, "\n\n({} bytes that are not text)", body.len());
    } else if !body.is_empty() {
        _ = write!(text, "\n\n{}", excerpt(body, cap));
    }
    text
}

fn learn_from_message(headers: &HeaderMap, body: &[u8], json: Option<&Json>) {
    headers.iter().for_each(|(name, value)| secret::learn_named(name.as_str(), &header_text(value)));
    match json {
        Some(json) => secret::learn_from_json(json),
        None => secret::learn_from(&String::from_utf8_lossy(body)),
    }
    if headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(super::body::FORM.as_bytes())) {
        learn_from_fields(body);
    }
}

/// Learns the secrets in a URL: its password, and the fields of its query or fragment that have secret names.
pub fn learn_from_url(url: &str) {
    let Some(url) = url.contains(['@', '=']).then(|| Url::parse(url).ok()).flatten() else { return };
    if let Some(password) = url.password() {
        secret::learn(password);
        secret::learn(&percent_decode_str(password).decode_utf8_lossy());
    }
    url.query().into_iter().chain(url.fragment()).for_each(|fields| learn_from_fields(fields.as_bytes()));
}

/// Each value is learned as it is spelt too, since there are many ways to encode it.
fn learn_from_fields(encoded: &[u8]) {
    for field in encoded.split(|byte| *byte == b'&') {
        let Some((name, value)) = form_urlencoded::parse(field).next() else { continue };
        let name = if SIGNATURES.contains(&&*name) { "secret" } else { &name };
        secret::learn_named(name, &value);
        if let Some((_, spelt)) = String::from_utf8_lossy(field).split_once('=') {
            secret::learn_named(name, spelt);
        }
    }
}
