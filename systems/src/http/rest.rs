//! Steps that send a request, and Haibun's steps over a JSON array.

use haibun_core::{Arg, Context, DocString, Failure, Name, Result, Steps, Word, check};
use reqwest::Url;
use reqwest::header::USER_AGENT;
use serde_json::Value as Json;

use super::body::{Body, JSON};
use super::check::{Status, regex, text_of};
use super::message::Response;
use super::{Http, prepare, template};

#[rustfmt::skip]
pub(super) fn steps(steps: &mut Steps<Http>) {
    requests(steps, "make an HTTP {method} to {endpoint}");
    requests(steps, "send a {method} request to {endpoint}");
    steps.step("accept {accept} using HTTP {method} to {endpoint}", async |http: &mut Http, cx: Context, accept: Arg, method: Word, endpoint: Arg| {
        let (name, value) = prepare::header("accept", &template::text(&accept)?)?;
        http.next.headers.insert(name, value);
        http.make(&cx, &method, &endpoint, None).await
    }).action("acceptEndpointRequest").about("Sends a request with an `Accept` header.");
    steps.step("request OAuth 2.0 access token from {endpoint}", Http::request_token).action("restTokenRequest")
        .about("Gets an `access_token` and uses it as the bearer token. With form fields it posts them.");
    steps.step("perform OAuth 2.0 logout from {endpoint}", Http::log_out).action("restTokenLogout")
        .about("Stops using every header but `User-Agent`, and sends a GET.");

    steps.step("JSON response length is {length}", |http: &mut Http, length: usize| has_length("the JSON response", http.items()?, length))
        .action("responseJsonLengthIs").about("Checks how many items the response's array has.");
    steps.step("filter JSON response by {property} matching {match}", Http::filter).action("filterResponseJson")
        .about("Keeps the items whose property matches a regular expression.");
    steps.step("filtered response length is {length}", |http: &mut Http, length: usize| has_length("the filtered response", http.filtered()?, length))
        .action("filteredResponseLengthIs").about("Checks how many items the filter kept.");
    steps.step("for each filtered {property}, make REST {method} to {endpoint} yielding status {status}", Http::for_each_filtered)
        .action("restFilterPropertyRequest").about("Sends a request to `endpoint/value` for each item that the filter kept.");
    steps.step("show JSON response count", |http: &mut Http, cx: Context| http.items().map(|items| show_count(&cx, items)))
        .action("showResponseLength").about("Logs how many items the response's array has.");
    steps.step("show filtered response count", |http: &mut Http, cx: Context| http.filtered().map(|items| show_count(&cx, items)))
        .action("showFilteredLength").about("Logs how many items the filter kept.");
    steps.step("extract property {property} from {ordinal} item in JSON response into {variable}", Http::extract)
        .action("extractPropertyFromResponseJson").about("Saves a property of an item as a string. `1st` and `0` are the first.");
}

/// Adds a step for each way of giving a body.
#[rustfmt::skip]
fn requests(steps: &mut Steps<Http>, opening: &str) {
    steps.step(opening, async |http: &mut Http, cx: Context, method: Word, endpoint: Arg, doc: Option<DocString>| {
        let body = doc.map(|doc| Body::block(&cx, &doc, http.declared_type().as_deref(), false)).transpose()?;
        http.make(&cx, &method, &endpoint, body).await
    }).action("restEndpointRequest").about("Sends a request, and keeps its response for the checks that follow.");
    steps.step(&format!("{opening} with {{payload}}"), async |http: &mut Http, cx: Context, method: Word, endpoint: Arg, payload: Arg| {
        let body = Body::inline(http.declared_type().as_deref().unwrap_or(JSON), &payload)?;
        http.make(&cx, &method, &endpoint, Some(body)).await
    }).action("restEndpointRequestWithPayload").about("Sends a request with a body, which is JSON unless a header says otherwise.");
    for (ending, is_literal, action, about) in [
        ("body:", false, "requestWithDocString", "Sends the doc string, with each `{name}` filled in and escaped."),
        ("literal body:", true, "requestWithLiteralDocString", "Sends the doc string as it is, braces and all."),
    ] {
        steps.step(&format!("{opening} with {ending}"), async move |http: &mut Http, cx: Context, method: Word, endpoint: Arg, doc: DocString| {
            let body = Body::block(&cx, &doc, http.declared_type().as_deref(), is_literal)?;
            http.make(&cx, &method, &endpoint, Some(body)).await
        }).action(action).about(about);
    }
    steps.step(&format!("{opening} with body from {{file}}"), async |http: &mut Http, cx: Context, method: Word, endpoint: Arg, file: Arg| {
        http.make(&cx, &method, &endpoint, Some(Body::file(&template::text(&file)?)?)).await
    }).action("requestWithFile").about("Sends a file as it is.");
}

impl Http {
    async fn make(&mut self, cx: &Context, method: &str, endpoint: &Arg, body: Option<Body>) -> Result {
        let url = self.resolve(cx, &template::url(endpoint)?)?;
        self.send_prepared(cx, method, url, body).await.map(drop)
    }

    async fn send_prepared(&mut self, cx: &Context, method: &str, url: Url, body: Option<Body>) -> Result<&Response> {
        let request = self.prepared(method, url, body).await?;
        let parts = std::mem::take(&mut self.next);
        if let Err(failure) = self.send(cx, request).await {
            if cx.is_polling() {
                self.next = parts;
                self.next.is_retained = true;
            }
            return Err(failure);
        }
        self.response()
    }

    async fn request_token(&mut self, cx: Context, endpoint: Arg) -> Result {
        self.make(&cx, if self.next.fields.is_empty() { "GET" } else { "POST" }, &endpoint, None).await?;
        let response = self.response()?;
        let Some(token) = response.json()?["access_token"].as_str().map(String::from) else {
            return Err(Failure::new(format!("the response ({}) has no `access_token`", response.status)));
        };
        self.use_bearer(&token)
    }

    async fn log_out(&mut self, cx: Context, endpoint: Arg) -> Result {
        self.headers = self.headers.remove(USER_AGENT).map(|agent| (USER_AGENT, agent)).into_iter().collect();
        self.make(&cx, "GET", &endpoint, None).await
    }

    fn items(&self) -> Result<&[Json]> {
        let items = self.response()?.json()?.as_array();
        Ok(items.ok_or_else(|| Failure::no_answer("the JSON response is not an array"))?)
    }

    fn filtered(&self) -> Result<&[Json]> {
        let help = "first say `filter JSON response by \"name\" matching \"...\"`";
        self.filtered.as_deref().ok_or_else(|| Failure::error("no response has been filtered").help(help))
    }

    fn filter(&mut self, property: Word, pattern: Arg) -> Result {
        let pattern = regex(&pattern)?;
        let suits = |item: &&Json| item.get(&*property).is_some_and(|value| pattern.is_match(&text_of(value)));
        self.filtered = Some(self.items()?.iter().filter(suits).cloned().collect());
        Ok(())
    }

    async fn for_each_filtered(
        &mut self,
        cx: Context,
        property: Word,
        method: Word,
        to: Arg,
        status: Status,
    ) -> Result {
        let values = self.filtered()?.iter().map(|item| template::segment(&property_of(item, &property)?));
        let values = values.collect::<Result<Vec<_>>>()?;
        if values.is_empty() {
            cx.note("the filter kept no item, so no request was made");
        }
        let (collection, parts) = (self.resolve(&cx, &template::url(&to)?)?, std::mem::take(&mut self.next));
        for value in values {
            let mut url = collection.clone();
            url.set_path(&format!("{}/{value}", collection.path().trim_end_matches('/')));
            self.next = parts.clone();
            status.check(self.send_prepared(&cx, &method, url, None).await?)?;
        }
        Ok(())
    }

    fn extract(&mut self, cx: Context, property: Word, ordinal: Word, variable: Name) -> Result {
        let counted = ["st", "nd", "rd", "th"].iter().find_map(|ending| ordinal.strip_suffix(ending));
        let index = counted.unwrap_or(&ordinal).parse::<usize>().ok();
        let index = index.and_then(|number| number.checked_sub(counted.is_some().into()));
        let index = index.ok_or_else(|| Failure::error(format!("\"{ordinal}\" is not a place such as 1st or 0")))?;
        let items = self.items()?;
        check!(index < items.len(), "the JSON response has {} item(s), and none at {ordinal}", items.len());
        cx.set(variable.0, property_of(&items[index], &property)?)
    }
}

fn property_of(item: &Json, property: &str) -> Result<String> {
    let value = item.get(property).ok_or_else(|| Failure::new(format!("the item has no property \"{property}\"")))?;
    Ok(text_of(value).into())
}

fn has_length(what: &str, items: &[Json], length: usize) -> Result {
    check!(items.len() == length, "{what} has {} item(s), not {length}", items.len());
    Ok(())
}

fn show_count(cx: &Context, items: &[Json]) {
    cx.info(format!("{} item(s)", items.len()));
}
