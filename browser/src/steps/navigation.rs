//! Steps that go from page to page.

use haibun_core::{Context, Failure, Name, Result, Steps, check};
use haibun_systems::Filled;
use reqwest::Url;

use crate::WebPlaywright;
use crate::page::Page;

pub(super) fn add(steps: &mut Steps<WebPlaywright>) {
    steps.step("go to the {name} webpage", go_to).action("gotoPage");
    steps.about("Loads a URL, which must answer with a 2xx status.");
    steps
        .step("be on the {name} webpage", be_on)
        .action("beOnPage")
        .about("Checks that the tab is at exactly this URL.");
    steps.step("reload page", reload).action("reloadPage").about("Loads the page again.");
    steps.step("go back", go_back).action("goBack").about("Returns to the page before.");
    steps.step("page has settled", settle).action("pageHasSettled");
    steps.about("Waits for the page to load, and up to 5 s for its requests to pause.");
    steps.step("URI query parameter {what} is {value}", parameter_is).action("URIQueryParameterIs");
    steps.about("Checks a parameter of the page's URL.");
    steps.step("save URI query parameter {what} to {where}", save_parameter).action("saveURIQueryParameter");
    steps.about("Puts a parameter of the page's URL in a variable.");
}

async fn go_to(cx: Context, url: Filled) -> Result {
    let url = whole_url(&cx, &url).await?;
    Page::to_act(&cx).await?.go_to(&url).await
}

async fn whole_url(cx: &Context, url: &str) -> Result<String> {
    haibun_systems::http::learn_from_url(url);
    match Url::parse(url) {
        Err(_) if !url.contains("://") => haibun_systems::http::resolve(cx, url).await.map(Into::into),
        _ => Ok(url.into()),
    }
}

async fn be_on(cx: Context, url: Filled) -> Result {
    let url = whole_url(&cx, &url).await?;
    let (page, url) = (Page::to_check(&cx).await?, Url::parse(&url).map_or(url, Into::into));
    page.keep_trying(async |_| match page.url() {
        actual if actual == url => Ok(()),
        actual => Err(Failure::new("the tab is on another page").comparing(url.clone(), actual)),
    })
    .await
}

async fn reload(cx: Context) -> Result {
    Page::to_act(&cx).await?.reload().await
}

async fn go_back(cx: Context) -> Result {
    Page::to_act(&cx).await?.go_back().await
}

async fn settle(cx: Context) -> Result {
    Page::to_watch(&cx).await?.settle().await
}

async fn parameter_is(cx: Context, name: Name, expected: Filled) -> Result {
    let page = Page::to_check(&cx).await?;
    page.keep_trying(async |_| {
        let actual = parameter(&page, &name)?;
        check!(actual == **expected, "the query parameter {name} is \"{actual}\", not \"{expected}\"");
        Ok(())
    })
    .await
}

async fn save_parameter(cx: Context, name: Name, variable: Name) -> Result {
    let page = Page::to_check(&cx).await?;
    cx.set(variable.0, page.keep_trying(async |_| parameter(&page, &name)).await?)
}

fn parameter(page: &Page, name: &str) -> Result<String> {
    let url = Url::parse(&page.url())?;
    let found = url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into());
    found.ok_or_else(|| Failure::new(format!("{url} has no query parameter {name}")))
}
