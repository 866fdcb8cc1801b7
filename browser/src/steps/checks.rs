//! Steps that look at the page.

use std::time::Duration;

use haibun_core::{Context, Failure, FailureKind, Name, Result, Steps, Word, check};
use haibun_systems::Filled;

use crate::WebPlaywright;
use crate::devtools::Fields;
use crate::page::{Command, Page};
use crate::target::Target;

const CANVAS_TIMEOUT: Duration = Duration::from_secs(1);
const DIALOG_FIELDS: [&str; 3] = ["message", "type", "defaultValue"];

pub(super) fn add(steps: &mut Steps<WebPlaywright>) {
    steps.step("see {text}", see).action("seeText").about("Checks that the page shows a text.");
    steps.step("page title is {title}", title_is).action("titleIs").about("Checks the page's whole title.");
    steps.step("page title contains {text}", title_contains).action("titleContains");
    steps.about("Looks for a text in the page's title.");
    steps.step("wait for {target}", wait_for).action("waitFor").about("Waits until an element is visible.");
    steps.step("has test id {testId}", has_test_id).action("shouldSeeTestId");
    steps.about("Checks that an element has this `data-testid`.");
    steps.step("cookie {name} is {value}", cookie_is).action("cookieIs").about("Checks one of the browser's cookies.");
    steps.step("canvas {what} is empty", canvas_is_empty).action("canvasIsEmpty");
    steps.about("Checks that nothing is drawn on the canvas that a selector finds, if it finds one.");
    steps.step("accept next dialog to {where}", accept_dialog).action("captureDialog");
    steps.about("Accepts the next dialog, and puts its message, type and defaultValue in a variable.");
    steps.step("dialog {what} {type} says {value}", dialog_says).action("dialogIs");
    steps.about("Checks a field of an accepted dialog.");
    steps.step("dialog {what} {type} not set", dialog_is_unset).action("dialogIsUnset");
    steps.about("Checks that no dialog with this field has been accepted into the variable.");
}

async fn see(cx: Context, text: Filled) -> Result {
    if text.trim().is_empty() {
        return Err(Failure::error("there is no text to look for, and every page would pass"));
    }
    Page::to_check(&cx).await?.run(Command::new("see").with(&text)).await.map(drop)
}

async fn title_is(cx: Context, title: Filled) -> Result {
    Page::to_check(&cx).await?.run(Command::new("titleIs").with(&title)).await.map(drop)
}

async fn title_contains(cx: Context, text: Filled) -> Result {
    Page::to_check(&cx).await?.run(Command::new("titleContains").with(&text)).await.map(drop)
}

async fn wait_for(cx: Context, target: Filled) -> Result {
    Page::to_watch(&cx).await?.run(Command::new("show").on(Target::of(&target))).await.map(drop)
}

async fn has_test_id(cx: Context, id: Filled) -> Result {
    Page::to_check(&cx).await?.run(Command::new("exist").on(Target::by("test id", &id)?)).await.map(drop)
}

async fn cookie_is(cx: Context, name: Word, expected: Filled) -> Result {
    crate::record::learn_cookie(&expected);
    let page = Page::to_check(&cx).await?;
    page.keep_trying(async |_| {
        let cookies = page.all_cookies().await?;
        let names: Vec<_> = cookies.iter().map(|(name, _)| name.as_str()).collect();
        check!(names.contains(&&*name), "there is no cookie {name}; there are: [{}]", names.join(", "));
        check!(cookies.contains(&(name.to_string(), expected.to_string())), "the cookie {name} has another value");
        Ok(())
    })
    .await
}

async fn canvas_is_empty(cx: Context, canvas: Filled) -> Result {
    let page = Page::to_check(&cx).await?;
    let mut finder = Page::to_watch(&cx).await?;
    finder.timeout = CANVAS_TIMEOUT;
    // Pages clear a drawing by removing its canvas, so in Haibun one that is not there is empty.
    match finder.run(Command::new("exist").on(Target::selector(&canvas))).await {
        Err(absent) if absent.kind() == FailureKind::False => {
            cx.warn(format!("no canvas counts as an empty one: {}", absent.message()));
            Ok(())
        }
        Err(failure) => Err(failure),
        Ok(_) => page.run(Command::new("checkBlank").on(Target::selector(&canvas))).await.map(drop),
    }
}

async fn accept_dialog(cx: Context, variable: Name) -> Result {
    Page::to_watch(&cx).await?.with(|record| record.accept_into = Some(variable.to_string()));
    Ok(())
}

async fn dialog_says(cx: Context, variable: Name, field: Name, expected: Filled) -> Result {
    let page = Page::to_check(&cx).await?;
    page.keep_trying(async |_| match dialog_field(&page, &variable, &field)? {
        Some(actual) if actual == **expected => Ok(()),
        Some(actual) => {
            Err(Failure::new(format!("the dialog's {field} differs")).comparing(expected.to_string(), actual))
        }
        None => Err(Failure::new(format!("no dialog has been accepted into `{variable}`"))),
    })
    .await
}

async fn dialog_is_unset(cx: Context, variable: Name, field: Name) -> Result {
    let actual = dialog_field(&Page::to_check(&cx).await?, &variable, &field)?.unwrap_or_default();
    check!(actual.is_empty(), "the dialog's {field} is \"{actual}\"");
    Ok(())
}

fn dialog_field(page: &Page, variable: &str, field: &str) -> Result<Option<String>> {
    if !DIALOG_FIELDS.contains(&field) {
        return Err(
            Failure::error(format!("a dialog has no {field}")).help(format!("it has: {}", DIALOG_FIELDS.join(", ")))
        );
    }
    page.update_variables()?;
    let dialog = page.cx.get(variable).map(|dialog| serde_json::from_str::<serde_json::Value>(&dialog)).transpose();
    let dialog = dialog.map_err(|_| Failure::error(format!("`{variable}` does not hold a dialog")))?;
    Ok(dialog.map(|dialog| dialog[field].text("").into()))
}
