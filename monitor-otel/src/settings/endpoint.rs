//! Where each signal goes, and how.

use std::net::IpAddr;
use std::time::Duration;

use haibun_core::{Diagnostic, secret};
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::Environment;
use super::tls::Tls;
use crate::signal::Signal;

const LOKI: &str = "OTEL_EXPORTER_LOKI_ENDPOINT";

#[derive(Clone)]
pub(crate) struct Endpoint {
    /// Where requests are posted.
    pub(crate) url: Url,
    /// The address as receipts show it, without credentials.
    pub(crate) label: String,
    /// Whether it was named for all signals at once, so that it may well take only some.
    pub(crate) is_shared: bool,
    pub(crate) is_loopback: bool,
    pub(crate) protocol: Protocol,
    pub(crate) headers: HeaderMap,
    pub(crate) gzip: bool,
    pub(crate) timeout: Option<Duration>,
    pub(crate) tls: Tls,
}

impl Endpoint {
    /// What to add to "not found" if a signal's whole URL was given as the base for all.
    pub(crate) fn doubled_path_hint(&self) -> Option<String> {
        let paths = Signal::ALL.map(|signal| format!("/v1/{}", signal.name()));
        let ending = paths.iter().find(|path| self.is_shared && self.label.ends_with(*path))?;
        Some(format!("; the path became {}, so leave {ending} out of the endpoint", self.url.path()))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Protocol {
    Protobuf,
    Json,
    Grpc,
}

/// The endpoints that do not come from `OTEL_*` variables.
pub(super) struct Choice {
    /// From a flag or a `HAIBUN_*` variable.
    pub(super) overriding: Option<String>,
    /// From `config.json`.
    pub(super) configured: Option<String>,
    /// Whether to send to a local collector if no endpoint is set at all.
    pub(super) use_default: bool,
}

enum Address {
    /// A base for every signal.
    Shared(String),
    /// One signal's whole URL.
    Own(String),
    Loki(String),
    Default,
}

impl Choice {
    pub(super) fn endpoints(&self, env: &Environment) -> Result<[Option<Endpoint>; 3], Diagnostic> {
        let addresses = Signal::ALL.map(|signal| self.address(&Variables { env, signal }));
        let use_default = self.use_default && addresses.iter().all(Option::is_none);
        let mut endpoints = [None, None, None];
        for (signal, address) in Signal::ALL.into_iter().zip(addresses) {
            let variables = Variables { env, signal };
            let address = address.or(use_default.then_some(Address::Default)).filter(|_| variables.is_exported());
            endpoints[signal as usize] = address.map(|address| variables.endpoint(address)).transpose()?;
        }
        Ok(endpoints)
    }

    /// The endpoint that `haibun send` must be given, since it reads no `config.json`.
    pub(super) fn named(&self, env: &Environment) -> Option<String> {
        let own = Variables { env, signal: Signal::Traces };
        let is_in_variable = env.get(&own.name("ENDPOINT")).is_some();
        self.overriding.clone().or_else(|| self.configured.clone().filter(|_| !is_in_variable))
    }

    fn address(&self, variables: &Variables) -> Option<Address> {
        let env = variables.env;
        (env.get(LOKI).filter(|_| variables.signal == Signal::Logs).map(Address::Loki))
            .or_else(|| self.overriding.clone().map(Address::Shared))
            .or_else(|| env.get(&variables.own_name("ENDPOINT")).map(Address::Own))
            .or_else(|| env.get("OTEL_EXPORTER_OTLP_ENDPOINT").or(self.configured.clone()).map(Address::Shared))
    }
}

/// Header values are secrets even when nothing is sent: a command under test may print its environment.
pub(super) fn learn_secrets(env: &Environment) {
    let own = Signal::ALL.map(|signal| Variables { env, signal }.own_name("HEADERS"));
    for (name, value) in own.iter().map(String::as_str).chain(["OTEL_EXPORTER_OTLP_HEADERS"]).flat_map(|n| env.pairs(n))
    {
        secret::learn_unless_trivial(&value);
        secret::learn_named(&name, &value);
    }
}

/// The `OTEL_EXPORTER_OTLP_*` variables as one signal sees them.
pub(super) struct Variables<'a> {
    pub(super) env: &'a Environment,
    signal: Signal,
}

impl Variables<'_> {
    fn own_name(&self, option: &str) -> String {
        format!("OTEL_EXPORTER_OTLP_{}_{option}", self.signal.name().to_ascii_uppercase())
    }

    /// The variable that sets `option`: the signal's own if that is set, else the one for all.
    pub(super) fn name(&self, option: &str) -> String {
        let own = self.own_name(option);
        if self.env.get(&own).is_some() { own } else { format!("OTEL_EXPORTER_OTLP_{option}") }
    }

    fn is_exported(&self) -> bool {
        let name = format!("OTEL_{}_EXPORTER", self.signal.name().to_ascii_uppercase());
        let Some(list) = self.env.get(&name).map(|list| list.to_ascii_lowercase()) else { return true };
        let has_otlp = list.split(',').any(|exporter| exporter.trim() == "otlp");
        if !has_otlp && list != "none" {
            self.env.warn(format!("no {} are sent: {name} is `{list}`, and only `otlp` is known", self.signal.name()));
        }
        has_otlp
    }

    fn endpoint(&self, address: Address) -> Result<Endpoint, Diagnostic> {
        let (tls, mut protocol) = (Tls::read(self)?, self.protocol()?);
        let (is_shared, signal_path) = (matches!(address, Address::Shared(_) | Address::Default), self.signal.name());
        let (text, path) = match &address {
            Address::Default if protocol == Some(Protocol::Grpc) => ("localhost:4317", None),
            Address::Default => ("http://localhost:4318", Some(format!("/v1/{signal_path}"))),
            Address::Shared(base) => (base.trim(), Some(format!("/v1/{signal_path}"))),
            Address::Own(url) => (url.as_str(), None),
            Address::Loki(base) => {
                protocol = Some(Protocol::Protobuf);
                let base = base.trim_end_matches('/').trim_end_matches("/v1/logs").trim_end_matches("/otlp");
                (base, Some("/otlp/v1/logs".into()))
            }
        };
        secret::learn_from(text);
        let is_bare = !text.contains("://");
        let protocol = protocol.unwrap_or(if is_bare { Protocol::Grpc } else { Protocol::Protobuf });
        let mut url = parse(text, "http")?;
        let is_loopback = is_loopback(&url);
        if is_bare && (!is_loopback || tls.has_certificates()) && !self.env.flag(&self.name("INSECURE")) {
            url = parse(text, "https")?;
        }
        let origin = url.origin().ascii_serialization();
        let label = match protocol {
            Protocol::Grpc => format!("{origin} (gRPC)"),
            _ => format!("{origin}{}", url.path().trim_end_matches('/')),
        };
        match path {
            _ if protocol == Protocol::Grpc => url.set_path(self.signal.grpc_path()),
            Some(path) => url.set_path(&format!("{}{path}", url.path().trim_end_matches('/'))),
            None => {}
        }
        let timeout = self.env.millis(&self.name("TIMEOUT")).unwrap_or(Duration::from_secs(10));
        let gzip = self.env.choice(&self.name("COMPRESSION"), &[("gzip", true), ("none", false)]) == Some(true);
        let (headers, timeout) = (self.headers()?, Some(timeout).filter(|timeout| !timeout.is_zero()));
        Ok(Endpoint { url, label, is_shared, is_loopback, protocol, headers, gzip, timeout, tls })
    }

    fn protocol(&self) -> Result<Option<Protocol>, Diagnostic> {
        let name = self.name("PROTOCOL");
        Ok(match self.env.get(&name).map(|text| text.to_ascii_lowercase()).as_deref() {
            None => None,
            Some("http/protobuf") => Some(Protocol::Protobuf),
            Some("http/json") => Some(Protocol::Json),
            Some("grpc") => Some(Protocol::Grpc),
            Some(other) => {
                return Err(Diagnostic::new(format!("{name}={other} is not a protocol"))
                    .help("use http/protobuf, http/json or grpc"));
            }
        })
    }

    fn headers(&self) -> Result<HeaderMap, Diagnostic> {
        let variable = self.name("HEADERS");
        let header = |(name, value): (String, String)| {
            let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
                return Err(Diagnostic::new(format!("{variable} has an entry that is no valid HTTP header"))
                    .help("write name=value,name=value, with no space in a name and no line break in a value"));
            };
            value.set_sensitive(true);
            Ok((name, value))
        };
        self.env.pairs(&variable).into_iter().map(header).collect()
    }
}

/// `scheme` is for a bare `host:port`.
fn parse(text: &str, scheme: &str) -> Result<Url, Diagnostic> {
    let has_port = text.split('/').next().and_then(|host| host.rsplit_once(':')?.1.parse::<u16>().ok()).is_some();
    let url = Url::parse(&if has_port { format!("{scheme}://{text}") } else { text.to_owned() }).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https") && (has_port || text.contains("://"))).ok_or_else(|| {
        Diagnostic::new(format!("`{text}` is not an OTLP endpoint"))
            .help("write http://HOST:4318 or https://HOST for OTLP/HTTP, or HOST:4317 for gRPC")
    })
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
