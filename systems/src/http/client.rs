//! Sends a request. Redirects are followed here, so that each hop has its span, its cookies and no foreign credentials.

use std::error::Error;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use bytes::Bytes;
use haibun_core::{Context, Failure, Level, Result, Span, limits, secret};
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, COOKIE, HeaderName, HeaderValue, LOCATION, SET_COOKIE};
use reqwest::{Method, Url, redirect};

use super::cookies::Jar;
use super::message::{Exchange, KEPT_BYTES, Request, Response, Unanswered, header_text};
use super::reactor::Reactor;
use super::{Observed, TIMEOUT, span, tls};

const REDIRECTS: u32 = 20;
/// The cause of a request that nothing took up.
pub(super) const NO_CONNECTION: &str = "connection";

/// One test's connections, so that none outlives the server which that test started.
#[derive(Default)]
pub(super) struct Client {
    pub(super) cookies: Jar,
    pub(super) timeout: Option<Duration>,
    pub(super) stops_at_redirects: bool,
    pub(super) last: Option<Exchange>,
    pub(super) observed: Vec<Observed>,
    ca_file: Option<String>,
    /// By whether they speak TLS, and whether they are for loopback.
    pools: [[Option<reqwest::Client>; 2]; 2],
    reactor: Reactor,
}

impl Client {
    pub(super) fn trust(&mut self, ca_file: &str) -> Result {
        tls::certificates(ca_file)?;
        (self.ca_file, self.pools) = (Some(ca_file.into()), Default::default());
        Ok(())
    }

    /// Leaves the exchange in `last`, also if it got no response.
    pub(super) async fn send(&mut self, cx: &Context, mut request: Request) -> Result {
        let timeout = match self.timeout {
            Some(timeout) => timeout,
            None => *self.timeout.insert(cx.setting(TIMEOUT)?.0),
        };
        let timeout = request.time_left.map_or(timeout, |left| left.min(timeout));
        let (first, began) = (request.url.clone(), Instant::now());
        for _ in 0..=REDIRECTS {
            let exchange = self.exchange(cx, request.clone(), &first, began, timeout).await?;
            let Ok(response) = &self.last.insert(exchange).response else { return Ok(()) };
            if self.stops_at_redirects || request.is_probe || !redirect(&mut request, response)? {
                return Ok(());
            }
        }
        Err(Failure::no_answer(format!("{first} is redirected more than {REDIRECTS} times")))
    }

    async fn exchange(
        &mut self,
        cx: &Context,
        mut request: Request,
        first: &Url,
        began: Instant,
        timeout: Duration,
    ) -> Result<Exchange> {
        let pool = self.pool(cx, &request.url)?;
        if request.uses_cookies {
            self.add_cookies(&mut request, first).await?;
        }
        request.learn_secrets();
        let (mut span, sent) = (span::start(cx, request.method.as_str(), Some(&request.url), None), Instant::now());
        if request.resends > 0 {
            span.attribute("http.request.resend_count", request.resends);
        }
        for (name, value) in span.trace_headers() {
            request.headers.entry(name).or_insert(value.try_into()?);
        }
        let left = timeout.saturating_sub(began.elapsed());
        let response = self.reactor.drive(async { tokio::time::timeout(left, transfer(&pool, &request, began)).await });
        let response = response.await?.unwrap_or_else(|_| Err(timed_out(&request, timeout)));
        let (method, url, time) = (request.method.to_string(), request.url.to_string(), sent.elapsed());
        let status = response.as_ref().ok().map(|response| response.status.as_u16());
        self.observed.push(Observed { method, url, status, time });
        let exchange = Exchange { request, response };
        record(&mut span, &exchange);
        if cx.collects_payloads() {
            exchange.attach_to(&span, KEPT_BYTES);
        }
        span.end();
        if let (Ok(response), true) = (&exchange.response, exchange.request.uses_cookies) {
            for cookie in response.headers.get_all(SET_COOKIE) {
                self.cookies.set(&header_text(cookie), &response.url).await?;
            }
        }
        Ok(exchange)
    }

    async fn add_cookies(&self, request: &mut Request, first: &Url) -> Result {
        let stored = self.cookies.pairs(&request.url, first).await?;
        if !stored.is_empty() {
            let own = request.headers.get_all(COOKIE).iter().map(|value| header_text(value).into_owned());
            let all = own.chain(stored).collect::<Vec<_>>().join("; ");
            request.headers.insert(COOKIE, HeaderValue::from_bytes(all.as_bytes())?);
        }
        Ok(())
    }

    fn pool(&mut self, cx: &Context, url: &Url) -> Result<reqwest::Client> {
        let slot = &mut self.pools[usize::from(url.scheme() == "https")][usize::from(is_loopback(url))];
        if let Some(pool) = slot {
            return Ok(pool.clone());
        }
        let builder = client_builder(cx, url, self.ca_file.as_deref())?.redirect(redirect::Policy::none());
        Ok(slot.insert(builder.build()?).clone())
    }
}

/// The start of a client for `url`'s server, with the TLS of [`tls::tls_config`].
pub fn client_builder(cx: &Context, url: &Url, ca_file: Option<&str>) -> Result<reqwest::ClientBuilder> {
    let builder = reqwest::Client::builder().tls_backend_preconfigured(tls::tls_config(cx, url, ca_file)?);
    // A proxy's loopback is another machine's.
    Ok(if is_loopback(url) { builder.no_proxy() } else { builder })
}

/// Whether `url` names this machine.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']', '.']);
    match host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

async fn transfer(pool: &reqwest::Client, request: &Request, began: Instant) -> Result<Response, Unanswered> {
    let mut outgoing = reqwest::Request::new(request.method.clone(), request.url.clone());
    *outgoing.headers_mut() = request.headers.clone();
    if !request.body.is_empty() {
        *outgoing.body_mut() = Some(request.body.clone().into());
    } else if matches!(request.method, Method::POST | Method::PUT | Method::PATCH) {
        // Many servers answer 411 without it.
        outgoing.headers_mut().insert(CONTENT_LENGTH, 0.into());
    }
    let mut incoming = pool.execute(outgoing).await.map_err(|error| broken(request, &error))?;
    let mut body = Vec::new();
    while !request.is_probe
        && let Some(chunk) = incoming.chunk().await.map_err(|error| broken(request, &error))?
    {
        if body.len() + chunk.len() > limits::VALUE_BYTES {
            let why = format!("the response is past the limit of {} MiB", limits::VALUE_BYTES >> 20);
            return Err(unanswered(request, "too_large", Failure::error(why)));
        }
        body.extend_from_slice(&chunk);
    }
    let time = began.elapsed();
    let response = Response {
        url: request.url.clone(),
        status: incoming.status(),
        version: incoming.version(),
        headers: std::mem::take(incoming.headers_mut()),
        json: serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body)),
        body: body.into(),
        time,
    };
    response.learn_secrets();
    Ok(response)
}

fn record(span: &mut Span, Exchange { request, response }: &Exchange) {
    match response {
        Ok(response) => {
            span::record_status(span, response.status.as_u16());
            span::record_version(span, response.version);
            if span.logs(Level::Debug) {
                span.debug(format!("{} {} gave {}", request.method, request.url, response.status));
            }
        }
        Err(Unanswered { failure, cause }) => {
            span.attribute("error.type", *cause);
            span.fail(failure.message().clone());
        }
    }
}

/// Turns `request` into the one that `response` asks for, if it asks for one.
fn redirect(request: &mut Request, response: &Response) -> Result<bool> {
    let (status @ (301..=303 | 307 | 308), Some(location)) = (response.status.as_u16(), response.headers.get(LOCATION))
    else {
        return Ok(false);
    };
    let location = header_text(location);
    let refuse = |why: &str| {
        let failure = Failure::no_answer(format!("{} redirects to {location}, {why}", response.url));
        failure.help("to check the redirect itself, first say `do not follow redirects`")
    };
    let url = request.url.join(&location).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| refuse("which is not an HTTP URL"))?;
    super::learn_from_url(url.as_str());
    _ = (url.set_username(""), url.set_password(None));
    if status == 303 && request.method != Method::HEAD || status < 303 && request.method == Method::POST {
        (request.method, request.body) = (Method::GET, Bytes::new());
        _ = (request.headers.remove(CONTENT_TYPE), request.headers.remove(CONTENT_LENGTH));
    }
    if url.origin() != request.url.origin() {
        let has_secret = |bytes: &[u8]| *secret::mask_bytes(bytes) != *bytes;
        if has_secret(&request.body) {
            return Err(refuse("but the request's body holds a secret, which does not go to another origin"));
        }
        let harmless = request.headers.iter().filter(|(name, value)| {
            is_harmless(name, !request.body.is_empty())
                && !secret::is_secret_name(name.as_str())
                && !has_secret(value.as_bytes())
        });
        request.headers = harmless.map(|(name, value)| (name.clone(), value.clone())).collect();
    }
    request.url = url;
    request.resends += 1;
    Ok(true)
}

/// Whether a header may go to another origin. Any header can hold a key, so only those that are known not to do.
fn is_harmless(name: &HeaderName, has_body: bool) -> bool {
    match name.as_str() {
        "accept" | "accept-charset" | "accept-encoding" | "accept-language" | "range" | "user-agent" => true,
        "content-type" | "content-encoding" => has_body,
        _ => false,
    }
}

fn unanswered(request: &Request, cause: &'static str, failure: Failure) -> Unanswered {
    Unanswered { failure: failure.context(format_args!("{} {}", request.method, request.url)), cause }
}

fn timed_out(request: &Request, timeout: Duration) -> Unanswered {
    let failure = Failure::no_answer(format!("no whole response within {timeout:?}"));
    unanswered(request, "timeout", failure.help("to wait longer: `use HTTP timeout of 2m`"))
}

/// Only the deepest error says anything that the URL does not.
fn broken(request: &Request, error: &reqwest::Error) -> Unanswered {
    let deepest = std::iter::successors(Some(error as &dyn Error), |&error| error.source()).last().unwrap_or(error);
    let failure = Failure::no_answer(deepest.to_string());
    // An I/O error hides the error that it wraps from `source`, so one of TLS is known by having no code of the system.
    let code = deepest.downcast_ref::<std::io::Error>().and_then(std::io::Error::raw_os_error);
    let is_lookup = format!("{error:?}").contains("dns error");
    match error.is_connect() {
        true if code.is_some() || is_lookup => unanswered(request, NO_CONNECTION, failure),
        true if deepest.to_string().contains("UnknownIssuer") => {
            unanswered(request, "tls", failure.help("name its CA: `trust certificates from \"ca.pem\"`"))
        }
        true if request.url.scheme() == "https" => unanswered(request, "tls", failure),
        _ => unanswered(request, "transfer", failure),
    }
}
