//! The requests of a test's tabs: a span for each, whose context goes with the request where that is safe.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use haibun_core::event::Timestamp;
use haibun_core::{Reporter, Span, secret};
use haibun_systems::http::{Observed, client_span, learn_from_url, record_status};
use reqwest::Url;
use serde_json::{Value, json};

use crate::devtools::{DevTools, Event, Fields};

/// Pages keep settings such as `1` and `dark` in cookies too, and masking those would garble every output.
const SHORTEST_SECRET_COOKIE: usize = 8;
const BODY_BYTES: usize = 1 << 20;

pub(crate) struct Network {
    devtools: DevTools,
    keeps_bodies: bool,
    /// The origins that the test went to.
    pub(super) trusted: BTreeSet<String>,
    requests: Vec<Request>,
    /// For each of the browser's request ids, its places in `requests`: one more for each redirect.
    hops: HashMap<String, Vec<usize>>,
    /// Places in `requests`.
    open: BTreeSet<usize>,
    pub(crate) last_activity: Timestamp,
}

/// The browser announces a request and pauses it in either order.
#[derive(Default)]
struct Request {
    method: String,
    url: String,
    kind: String,
    session: String,
    loader: String,
    status: Option<u16>,
    media_type: String,
    started: Timestamp,
    time: Duration,
    span: Option<Span>,
    is_announced: bool,
    was_paused: bool,
}

impl Network {
    pub(crate) fn new(devtools: DevTools, keeps_bodies: bool) -> Self {
        let (trusted, requests, hops, open) = Default::default();
        Self { devtools, keeps_bodies, trusted, requests, hops, open, last_activity: Timestamp::now() }
    }

    pub(crate) fn observed(&self) -> Vec<Observed> {
        let observed = |Request { method, url, status, time, .. }: &Request| Observed {
            method: method.clone(),
            url: url.clone(),
            status: *status,
            time: *time,
        };
        self.requests.iter().map(observed).collect()
    }

    /// The URLs that are being fetched, but for streams, which never end.
    pub(crate) fn in_flight(&self) -> impl Iterator<Item = &str> {
        let open = self.open.iter().map(|at| &self.requests[*at]);
        open.filter(|request| !matches!(&*request.kind, "EventSource" | "Media")).map(|request| &*request.url)
    }

    /// The status with which a request ended, after any redirects.
    pub(crate) fn status(&self, id: &str) -> Option<u16> {
        self.requests[self.announced(id)?].status
    }

    pub(super) fn intercept(&self, session: &str) {
        let patterns: Vec<_> = self.trusted.iter().map(|origin| json!({"urlPattern": format!("{origin}/*")})).collect();
        if !patterns.is_empty() {
            self.devtools.tell(session, "Fetch.enable", json!({"patterns": patterns}));
        }
    }

    /// Lets a paused request go. A header on one from another origin would need that origin's leave, by CORS.
    pub(super) fn pass_on(&mut self, event: &Event, cause: &Reporter, sender: Option<&String>) {
        let Event { params, session, .. } = event;
        let (id, url, kind) = (params.text("/networkId"), params.text("/request/url"), params.text("/resourceType"));
        let mut answer = json!({"requestId": params["requestId"]});
        let origin = Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        let may_carry = self.trusted.contains(&origin) && (kind == "Document" || sender == Some(&origin));
        if may_carry && !id.is_empty() && !is_noise(url, kind) {
            let request = self.hop(session, id, params, cause, |request| !request.was_paused);
            request.was_paused = true;
            let ours = request.span.as_ref().map(|span| span.trace_headers()).unwrap_or_default();
            let mut headers = params["request"]["headers"].as_object().cloned().unwrap_or_default();
            headers.retain(|name, _| !ours.iter().any(|(our, _)| name.eq_ignore_ascii_case(our)));
            headers.extend(ours.into_iter().map(|(name, value)| (name.into(), value.into())));
            answer["headers"] = headers.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        }
        self.devtools.tell(session, "Fetch.continueRequest", answer);
    }

    pub(super) fn take(&mut self, event: &Event, cause: &Reporter) {
        let Event { method, params, session, .. } = event;
        let id = params.text("/requestId");
        match (method.as_str(), self.announced(id)) {
            ("Network.requestWillBeSent", earlier) => {
                if let (Some(at), Some(redirect)) = (earlier, params.get("redirectResponse")) {
                    self.respond(at, redirect);
                    self.finish(at);
                }
                if !is_noise(params.text("/request/url"), params.text("/type")) {
                    self.announce(session, params, cause);
                }
            }
            ("Network.webSocketCreated", _) => {
                let params = json!({"requestId": id, "request": {"method": "GET", "url": params["url"]}});
                self.announce(session, &params, cause);
            }
            ("Network.responseReceivedExtraInfo", _) => learn_headers(&params["headers"]),
            ("Network.responseReceived", Some(at)) => self.respond(at, &params["response"]),
            ("Network.webSocketHandshakeResponseReceived" | "Network.webSocketClosed", Some(at)) => {
                self.respond(at, &params["response"]);
                self.finish(at);
            }
            ("Network.loadingFinished", Some(at)) => {
                if let Some(span) = self.finish(at).filter(|_| self.keeps_body_of(at)) {
                    let body = self.devtools.call(session, "Network.getResponseBody", json!({"requestId": id}));
                    let (media_type, ended) = (self.requests[at].media_type.clone(), Timestamp::now());
                    tokio::spawn(async move {
                        if let Some(body) = body.await.ok().filter(|body| body["base64Encoded"] == false) {
                            attach_body(&span, "response body", &media_type, body.text("/body"));
                        }
                        span.end_at(ended);
                    });
                }
            }
            ("Network.loadingFailed", Some(at)) => {
                if let Some(span) = self.finish(at).filter(|_| params["canceled"] != true) {
                    span.attribute("error.type", params.text("/errorText").to_owned());
                }
            }
            _ => {}
        }
    }

    /// Ends the open requests that `is_gone` picks by their session and loader.
    pub(super) fn abandon(&mut self, is_gone: impl Fn(&str, &str) -> bool) {
        for at in self.open.clone() {
            if is_gone(&self.requests[at].session, &self.requests[at].loader) {
                self.finish(at);
            }
        }
    }

    fn announce(&mut self, session: &str, params: &Value, cause: &Reporter) {
        let keeps_bodies = self.keeps_bodies;
        learn_headers(&params["request"]["headers"]);
        let request = self.hop(session, params.text("/requestId"), params, cause, |request| !request.is_announced);
        (request.kind, request.loader) = (params.text("/type").into(), params.text("/loaderId").into());
        request.is_announced = true;
        if let Some(span) = request.span.as_ref().filter(|_| keeps_bodies) {
            attach_body(span, "request body", "text/plain", params.text("/request/postData"));
        }
    }

    /// The request that the event is about: the other event's, if that came first, or else a new one.
    fn hop(
        &mut self,
        session: &str,
        id: &str,
        params: &Value,
        cause: &Reporter,
        is_due: fn(&Request) -> bool,
    ) -> &mut Request {
        let (method, url) = (params.text("/request/method"), params.text("/request/url"));
        let hops = self.hops.entry(id.into()).or_default();
        let is_it = |at: &usize| self.open.contains(at) && self.requests[*at].url == url && is_due(&self.requests[*at]);
        let at = hops.iter().copied().find(is_it).unwrap_or(self.requests.len());
        if at == self.requests.len() {
            learn_from_url(url);
            hops.push(at);
            self.open.insert(at);
            self.last_activity = Timestamp::now();
            self.requests.push(Request {
                method: method.into(),
                url: url.into(),
                session: session.into(),
                started: self.last_activity,
                span: Some(client_span(cause, method, url, None)),
                ..Request::default()
            });
        }
        &mut self.requests[at]
    }

    fn announced(&self, id: &str) -> Option<usize> {
        self.hops.get(id)?.iter().copied().rfind(|at| self.requests[*at].is_announced)
    }

    fn respond(&mut self, at: usize, response: &Value) {
        let request = &mut self.requests[at];
        if let Some(status) = response["status"].as_u64().and_then(|status| status.try_into().ok()) {
            (request.status, request.media_type) = (Some(status), response.text("/mimeType").into());
            request.span.iter_mut().for_each(|span| record_status(span, status));
        }
    }

    /// Gives the request's span, which ends when it is dropped.
    fn finish(&mut self, at: usize) -> Option<Span> {
        let request = self.open.remove(&at).then(|| &mut self.requests[at])?;
        self.last_activity = Timestamp::now();
        request.time = self.last_activity.since(request.started);
        request.span.take()
    }

    fn keeps_body_of(&self, at: usize) -> bool {
        self.keeps_bodies && matches!(&*self.requests[at].kind, "Document" | "XHR" | "Fetch")
    }
}

/// What never leaves the browser, and the icon that some builds fetch unasked.
fn is_noise(url: &str, kind: &str) -> bool {
    !url.starts_with("http") || kind == "Other" && url.ends_with("/favicon.ico")
}

fn attach_body(span: &Span, name: &'static str, media_type: &str, body: &str) {
    if !body.is_empty() {
        // Masked before it is cut, or the start of a secret could be left.
        secret::learn_from(body);
        let body = secret::mask(body);
        span.attach_text(name, media_type, &body[..body.floor_char_boundary(BODY_BYTES)]);
    }
}

fn learn_headers(headers: &Value) {
    for (name, value) in headers.as_object().into_iter().flatten() {
        if name.eq_ignore_ascii_case("set-cookie") {
            let pairs = value.text("").lines().filter_map(|cookie| cookie.split(';').next()?.split_once('='));
            pairs.for_each(|(_, value)| learn_cookie(value));
        } else {
            secret::learn_named(name, value.text(""));
        }
    }
}

pub(crate) fn learn_cookie(value: &str) {
    if value.len() >= SHORTEST_SECRET_COOKIE {
        secret::learn(value);
    }
}
