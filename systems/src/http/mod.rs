//! The `http` stepper: sends requests, and checks their responses.
//!
//! `prepare` and `rest` turn steps into a `Request`, `client` sends it, and `check` judges the `Response`.

mod body;
mod check;
mod client;
mod cookies;
mod message;
mod observed;
mod prepare;
mod reactor;
mod resend;
mod rest;
mod span;
mod template;
mod tls;
mod webpage;

use std::str::FromStr;
use std::time::Duration;

use haibun_core::plan::parse_duration;
use haibun_core::stepper::{Origin, RegistryBuilder};
use haibun_core::{Context, Failure, Result, Setting, Stepper, Steps, async_trait};
use reqwest::header::HeaderMap;

use client::Client;
pub use client::{client_builder, is_loopback};
pub use cookies::{Cookie, Page, share_with};
pub use message::learn_from_url;
use message::{Request, Response};
pub use observed::Observed;
pub use span::{client_span, record_status};
pub use tls::tls_config;

const BASE_URL: Setting<String> = Setting::without_default("BASE_URL", "What stands before a URL that has no scheme");
const TIMEOUT: Setting<Interval> = Setting::new("TIMEOUT", "30s", "How long a request may take, with its redirects");

/// Adds the `http` stepper.
pub fn register(registry: &mut RegistryBuilder) {
    registry.add::<Http>(Origin::BuiltIn);
}

/// The whole URL for one without a scheme, by the test's base URL.
pub async fn resolve(cx: &Context, relative: &str) -> Result<reqwest::Url> {
    if cx.registry().steppers.iter().all(|stepper| stepper.name != Http::NAME) {
        return Err(Failure::error(format!("\"{relative}\" is not a whole URL"))
            .help("write it in full, or turn on the `http` stepper and say `use base URL`"));
    }
    cx.stepper::<Http>().await?.resolve(cx, relative)
}

#[derive(Default)]
struct Http {
    client: Client,
    base_url: Option<String>,
    /// For every later request.
    headers: HeaderMap,
    next: prepare::NextRequest,
    /// As it was before any redirect, to be sent again.
    request: Option<Request>,
    filtered: Option<Vec<serde_json::Value>>,
}

#[async_trait(?Send)]
impl Stepper for Http {
    const NAME: &'static str = "Http";

    fn steps(steps: &mut Steps<Self>) {
        steps.setting(BASE_URL).setting(TIMEOUT).setting(tls::CA_FILE).setting(tls::CLIENT_CERTIFICATE);
        for add in [prepare::steps, rest::steps, resend::steps, check::steps, webpage::steps, observed::sources] {
            add(steps);
        }
    }

    async fn start(_: &Context) -> Result<Self> {
        Ok(Self::default())
    }

    async fn on_failure(&mut self, cx: &Context) -> Result {
        self.client.last.iter().for_each(|exchange| exchange.attach_to(cx, message::SHOWN_BYTES));
        Ok(())
    }
}

impl Http {
    async fn send(&mut self, cx: &Context, request: Request) -> Result<&Response> {
        self.request = Some(request.clone());
        self.client.send(cx, request).await?;
        self.response()
    }

    fn response(&self) -> Result<&Response> {
        let exchange = self.client.last.as_ref().ok_or_else(nothing_sent)?;
        exchange.response.as_ref().map_err(|unanswered| unanswered.failure.clone())
    }
}

fn nothing_sent() -> Failure {
    Failure::error("no HTTP request has been made").help("make one first: `make an HTTP GET to \"/path\"`")
}

/// A time such as `500ms` or `2s`.
#[derive(Clone, Copy)]
struct Interval(Duration);

impl FromStr for Interval {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse_duration(text).map(Self)
    }
}
