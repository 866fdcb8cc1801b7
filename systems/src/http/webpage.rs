//! Haibun's one-line checks. Each sends a request of its own, without the test's headers and cookies.

use haibun_core::{Arg, Context, Failure, FailureKind, Result, Steps, Word, check};

use super::body::Body;
use super::check::{Header, Status, WholeBody, contains, is};
use super::client::NO_CONNECTION;
use super::message::{Request, Response};
use super::{Http, prepare, template};

#[rustfmt::skip]
pub(super) fn steps(steps: &mut Steps<Http>) {
    steps.step("http {url} is listening", Http::is_listening).action("listening").about("Passes if anything answers.");
    steps.step("http {url} webpage has an oidc endpoint", Http::has_oidc_endpoint).action("oidc_config")
        .about("Checks that `/.well-known/openid-configuration` names an `authorization_endpoint`.");
    for (joiner, action) in [("from", "statusIs"), ("to", "requestWithNoBody")] {
        steps.step(&format!("http {{method}} {joiner} {{url}} webpage returns status {{status}}"),
            async |http: &mut Http, cx: Context, method: Word, url: Arg, status: Status| status.check(http.fetch(&cx, &method, &url, None).await?),
        ).action(action).about("Sends a request, and checks the status.");
    }
    steps.step("http {method} to {url} webpage with {contentType} body {body} returns status {status}",
        async |http: &mut Http, cx: Context, method: Word, url: Arg, kind: Arg, body: Arg, status: Status| {
            status.check(http.fetch(&cx, &method, &url, Some(Body::inline(&template::text(&kind)?, &body)?)).await?)
        },
    ).action("requestWithBody").about("Sends a request with a body, and checks the status.");
    steps.step("http {method} from {url} webpage returns content-type {contentType}", async |http: &mut Http, cx: Context, method: Word, url: Arg, kind: Arg| {
        http.fetch(&cx, &method, &url, None).await?;
        is(http, Header::named("content-type")?, kind)
    }).action("hasContentType").about("Sends a request, and checks the whole `Content-Type`.");
    steps.step("http {method} from {url} webpage returns header {header} with {contents}", async |http: &mut Http, cx: Context, method: Word, url: Arg, name: Word, value: Arg| {
        http.fetch(&cx, &method, &url, None).await?;
        is(http, Header::named(&name)?, value)
    }).action("headerWith").about("Sends a request, and checks a header.");
    steps.step("http {method} from {url} webpage contains {what}", async |http: &mut Http, cx: Context, method: Word, url: Arg, text: Arg| {
        http.fetch(&cx, &method, &url, None).await?;
        contains(http, WholeBody, text)
    }).action("containsContent").about("Sends a request, and looks for a text in the body.");
    steps.step("http {method} from {url} webpage returns content {what}", async |http: &mut Http, cx: Context, method: Word, url: Arg, text: Arg| {
        http.fetch(&cx, &method, &url, None).await?;
        is(http, WholeBody, text)
    }).action("returnsContent").about("Sends a request, and checks the whole body.");
    steps.step("http {method} from {url} webpage returns no content", async |http: &mut Http, cx: Context, method: Word, url: Arg| {
        let length = http.fetch(&cx, &method, &url, None).await?.body.len();
        check!(length == 0, "the body has {length} bytes");
        Ok(())
    }).action("returnsNoContent").about("Sends a request, and checks that the body is empty.");
}

impl Http {
    async fn fetch(&mut self, cx: &Context, method: &str, url: &Arg, body: Option<Body>) -> Result<&Response> {
        let request = prepare::plain(method, self.resolve(cx, &template::url(url)?)?, body)?;
        self.send(cx, request).await
    }

    /// Here alone, a connection that cannot be made is the answer.
    async fn is_listening(&mut self, cx: Context, url: Arg) -> Result {
        let request = prepare::plain("GET", self.resolve(&cx, &template::url(&url)?)?, None)?;
        let answered = self.send(&cx, Request { is_probe: true, ..request }).await.map(drop);
        let unanswered = self.client.last.as_ref().and_then(|exchange| exchange.response.as_ref().err());
        match (answered, unanswered) {
            (Err(failure), Some(why)) if why.cause == NO_CONNECTION && failure.is_recoverable() => {
                Err(failure.context("nothing is listening").as_kind(FailureKind::False))
            }
            (answered, _) => answered,
        }
    }

    async fn has_oidc_endpoint(&mut self, cx: Context, issuer: Arg) -> Result {
        let url = format!("{}/.well-known/openid-configuration", template::url(&issuer)?.trim_end_matches('/'));
        let response = self.send(&cx, prepare::plain("GET", self.resolve(&cx, &url)?, None)?).await?;
        let endpoint = response.json.as_ref().ok().and_then(|json| json["authorization_endpoint"].as_str());
        let lacking = || Failure::new(format!("{url} ({}) names no `authorization_endpoint`", response.status));
        endpoint.map(drop).ok_or_else(lacking)
    }
}
