//! The few calls of GitHub's REST API that tickets need.

use std::time::{Duration, Instant};

use haibun_core::{Diagnostic, Failure, secret};
use haibun_reports::words::first_line;
use jiff::Timestamp;
use reqwest::header::HeaderMap;
use reqwest::{Client, Method, StatusCode, Url};
use rustls_platform_verifier::BuilderVerifierExt;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

const TIMEOUT: Duration = Duration::from_secs(60);
/// What GitHub asks for between two requests that change something.
const PAUSE: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const TRIES: u32 = 4;
const MOST_PAGES: usize = 2_000;

/// The issues of one repository.
pub struct GitHub {
    runtime: Runtime,
    client: Client,
    issues: Url,
    token: String,
    last_change: Option<Instant>,
    /// How long the next request must wait, since the last one used up the allowance.
    spent_for: Option<Duration>,
}

#[derive(Deserialize)]
pub(super) struct Issue {
    pub(super) number: u64,
    body: Option<String>,
    state: Option<String>,
    state_reason: Option<String>,
    closed_at: Option<String>,
    pull_request: Option<IgnoredAny>,
}

impl Issue {
    pub(super) fn body(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    pub(super) fn is_open(&self) -> bool {
        self.state.as_deref() != Some("closed")
    }

    /// Whether it was closed as fixed before a failure at this time.
    pub(super) fn is_disproved_at(&self, time_us: u64) -> bool {
        let closed = self.closed_at.as_ref().and_then(|time| time.parse::<Timestamp>().ok());
        !matches!(self.state_reason.as_deref(), Some("not_planned" | "duplicate"))
            && closed.is_none_or(|closed| i128::from(closed.as_microsecond()) <= time_us.into())
    }
}

impl GitHub {
    /// `repository` is `OWNER/NAME`. Nothing is sent yet.
    pub fn new(api: &str, repository: &str, token: String) -> Result<Self, Diagnostic> {
        secret::learn(&token);
        secret::learn_from(api);
        let issues = issues_url(api, repository)?;
        let start = || -> Result<_, Failure> {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let client = Client::builder().user_agent(concat!("haibun/", env!("CARGO_PKG_VERSION"))).timeout(TIMEOUT);
            let is_secure = issues.scheme() == "https";
            let client = if is_secure { client.https_only(true) } else { client.no_proxy() };
            Ok((runtime, client.tls_backend_preconfigured(tls(is_secure)?).build()?))
        };
        let (runtime, client) = start().map_err(|failure| failure.context("cannot set up HTTP").diagnostic())?;
        Ok(Self { runtime, client, issues, token, last_change: None, spent_for: None })
    }

    /// The open and closed issues whose bodies are `wanted`, oldest first. Search would miss the newest, and a filter
    /// by label those whose label is gone.
    pub(super) fn issues(&mut self, wanted: impl Fn(&str) -> bool) -> Result<Vec<Issue>, Diagnostic> {
        let (mut found, mut url) = (Vec::new(), self.issues.clone());
        url.set_query(Some("state=all&sort=created&direction=asc&per_page=100"));
        for _ in 0..MOST_PAGES {
            let (headers, page): (_, Vec<Issue>) = self.send(Method::GET, url, None)?;
            found.extend(page.into_iter().filter(|issue| issue.pull_request.is_none() && wanted(issue.body())));
            let Some(next) = next_page(&headers) else { return Ok(found) };
            url =
                self.issues.join(next).ok().filter(|next| next.origin() == self.issues.origin()).ok_or_else(|| {
                    Diagnostic::new(format!(
                        "the next page of issues is at {next}, and the token is not for that server"
                    ))
                })?;
        }
        Err(Diagnostic::new(format!("{} has more than {MOST_PAGES} pages", self.issues)))
    }

    /// Gives the new issue's number.
    pub(super) fn create(&mut self, title: &str, body: &str, labels: &[String]) -> Result<u64, Diagnostic> {
        let fields = json!({ "title": title, "body": body, "labels": labels });
        self.send::<Issue>(Method::POST, self.issues.clone(), Some(fields)).map(|(_, issue)| issue.number)
    }

    pub(super) fn edit(&mut self, issue: &Issue, fields: Value) -> Result<(), Diagnostic> {
        self.send::<IgnoredAny>(Method::PATCH, self.under(&issue.number.to_string()), Some(fields)).map(drop)
    }

    pub(super) fn comment(&mut self, issue: &Issue, text: &str) -> Result<(), Diagnostic> {
        let url = self.under(&format!("{}/comments", issue.number));
        self.send::<IgnoredAny>(Method::POST, url, Some(json!({ "body": text }))).map(drop)
    }

    fn under(&self, path: &str) -> Url {
        let mut url = self.issues.clone();
        url.set_path(&format!("{}/{path}", self.issues.path()));
        url
    }

    /// Only a request that a rate limit refused is sent again: after any other fault, it may have had its effect.
    fn send<T: DeserializeOwned>(
        &mut self,
        method: Method,
        url: Url,
        json: Option<Value>,
    ) -> Result<(HeaderMap, T), Diagnostic> {
        let fault = |why: String| Diagnostic::new(format!("{method} {url} failed: {why}"));
        let later = |wait: Duration| format!("this is a rate limit: try again in {} s", wait.as_secs());
        match self.spent_for.take() {
            Some(wait) if wait > LONGEST_WAIT => return Err(fault("no request is left".into()).help(later(wait))),
            wait => wait.into_iter().for_each(std::thread::sleep),
        }
        let mut tries = 0;
        loop {
            let (status, headers, bytes) =
                self.exchange(&method, &url, json.as_ref()).map_err(|failure| fault(failure.message().to_string()))?;
            if status.is_success() {
                self.spent_for = until_reset(&headers).map(Duration::from_secs);
                let answer = serde_json::from_slice(&bytes)
                    .map_err(|error| fault(format!("the answer is not GitHub's: {error}")));
                return Ok((headers, answer?));
            }
            let message = first_line(&secret::mask(&String::from_utf8_lossy(&bytes)).replace('\n', " "));
            let error = fault(format!("{status}: {message}"));
            tries += 1;
            match rate_limit(status, &headers, &message, tries) {
                Some(wait) if tries < TRIES && wait <= LONGEST_WAIT => std::thread::sleep(wait),
                Some(wait) => return Err(error.help(later(wait))),
                None if status.is_server_error() => return Err(error.help("try again; nothing is filed twice")),
                None => return Err(error.help("check the repository's name, and that the token may write its issues")),
            }
        }
    }

    fn exchange(
        &mut self,
        method: &Method,
        url: &Url,
        json: Option<&Value>,
    ) -> Result<(StatusCode, HeaderMap, Vec<u8>), Failure> {
        let mut request = (self.client.request(method.clone(), url.clone()).bearer_auth(&self.token))
            .header("accept", "application/vnd.github+json")
            .header("x-github-api-version", "2022-11-28");
        if let Some(json) = json {
            self.last_change.iter().for_each(|last| std::thread::sleep(PAUSE.saturating_sub(last.elapsed())));
            request = request.header("content-type", "application/json").body(json.to_string());
        }
        let answer = self.runtime.block_on(async {
            let response = request.send().await?;
            Ok((response.status(), response.headers().clone(), response.bytes().await?.into()))
        });
        self.last_change = json.map(|_| Instant::now()).or(self.last_change);
        answer
    }
}

fn issues_url(api: &str, repository: &str) -> Result<Url, Diagnostic> {
    let is_name = |name: &str| {
        !matches!(name, "" | "." | "..") && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if !repository.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name)) {
        return Err(Diagnostic::new(format!("`{repository}` is no repository")).help("write OWNER/NAME"));
    }
    let is_local = |host: &str| {
        host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
    };
    let url = Url::parse(&format!("{}/repos/{repository}/issues", api.trim_end_matches('/'))).ok();
    url.filter(|url| url.scheme() == "https" || url.scheme() == "http" && url.host_str().is_some_and(is_local))
        .ok_or_else(|| {
            Diagnostic::new(format!("`{api}` cannot be the base of the API"))
                .help("it must start with https://, unless it is on this machine, since the token is sent there")
        })
}

/// No process-wide crypto provider is installed: that choice belongs to the program that we are part of.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but the other provider takes far longer to build")]
fn tls(is_secure: bool) -> Result<rustls::ClientConfig, rustls::Error> {
    let provider = rustls::crypto::ring::default_provider().into();
    let builder = rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    let builder = if is_secure {
        builder.with_platform_verifier()?
    } else {
        builder.with_root_certificates(rustls::RootCertStore::empty())
    };
    Ok(builder.with_no_client_auth())
}

fn next_page(headers: &HeaderMap) -> Option<&str> {
    let mut links = headers.get("link")?.to_str().ok()?.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.contains("rel=\"next\"")).map(|(url, _)| url)
}

/// How long to wait, if the answer is that of a rate limit.
fn rate_limit(status: StatusCode, headers: &HeaderMap, message: &str, tries: u32) -> Option<Duration> {
    if !matches!(status, StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS) {
        return None;
    }
    let is_limit = status == StatusCode::TOO_MANY_REQUESTS || message.contains("rate limit");
    number(headers, "retry-after").or(until_reset(headers)).or(is_limit.then_some(30 << tries)).map(Duration::from_secs)
}

/// The seconds until the allowance of requests is renewed, if it is used up.
fn until_reset(headers: &HeaderMap) -> Option<u64> {
    let reset = number(headers, "x-ratelimit-reset").filter(|_| number(headers, "x-ratelimit-remaining") == Some(0))?;
    Some(reset.saturating_sub(Timestamp::now().as_second().unsigned_abs()).max(1))
}

fn number(headers: &HeaderMap, name: &str) -> Option<u64> {
    headers.get(name)?.to_str().ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_travels_in_the_clear_only_on_this_machine() {
        let url = issues_url("https://git.example/api/v3/", "tea/shop").unwrap();
        assert_eq!(url.as_str(), "https://git.example/api/v3/repos/tea/shop/issues");
        assert!(issues_url("http://[::1]:8080", "tea/shop").is_ok());
        assert!(issues_url("http://git.example", "tea/shop").is_err());
        for repository in ["shop", "tea/..", "tea/shop/x", "tea/shop?x"] {
            assert!(issues_url("https://git.example", repository).is_err(), "{repository}");
        }
    }

    #[test]
    fn a_limit_without_headers_means_a_minute_and_then_twice_as_long() {
        let wait = |message, tries| rate_limit(StatusCode::FORBIDDEN, &HeaderMap::new(), message, tries);
        assert_eq!([1, 2].map(|tries| wait("a secondary rate limit", tries).unwrap().as_secs()), [60, 120]);
        assert_eq!(wait("Resource not accessible", 1), None);
    }
}
