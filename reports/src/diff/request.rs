//! HTTP requests, as spans record them.

use std::fmt;

use serde_json::Value;

use crate::record::NodeRecord;

const METHOD: &[&str] = &["http.request.method", "http.method"];
const URL: &[&str] = &["url.full", "url.path", "http.url", "http.target"];
const STATUS: &[&str] = &["http.response.status_code", "http.status_code"];
pub(super) const ATTRIBUTES: [&[&str]; 3] = [METHOD, URL, STATUS];

/// It displays as `GET /cart`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Request {
    method: String,
    pub(super) path: String,
}

impl Request {
    /// `url` may be whole, or a path. Its query is left out.
    pub(crate) fn new(method: &str, url: &str) -> Self {
        let url = url.split(['?', '#']).next().unwrap_or_default();
        let path = url.split_once("://").map_or(url, |(_, rest)| rest.find('/').map_or("/", |at| &rest[at..]));
        Self { method: method.into(), path: path.into() }
    }

    pub(super) fn of(span: &NodeRecord) -> Option<Self> {
        let method = attribute(span, METHOD)?.as_str()?;
        Some(Self::new(method, attribute(span, URL)?.as_str()?))
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

pub(super) fn status(span: &NodeRecord) -> Option<u64> {
    let status = attribute(span, STATUS)?;
    status.as_u64().or_else(|| status.as_str()?.parse().ok())
}

/// Whether a status blames the server, not the request.
pub(super) fn is_outage(status: u64) -> bool {
    status >= 500 || status == 429 || status == 408
}

/// The first of these attributes that it has: the standard name, or an older one.
fn attribute<'n>(span: &'n NodeRecord, names: &[&str]) -> Option<&'n Value> {
    names.iter().find_map(|&name| span.evidence.attributes.get(name))
}
