//! Steps about tabs, the window and the browser itself.

use std::num::NonZeroU16;
use std::time::Duration;

use haibun_core::{Context, Failure, Result, Steps, Word, check};

use crate::WebPlaywright;
use crate::page::{Command, Page};
use crate::record::Record;

const TAB_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) fn add(steps: &mut Steps<WebPlaywright>) {
    steps.step("on a new tab", new_tab).action("onNewTab").about("Opens a blank tab, and goes on in it.");
    steps.step("on tab {tab}", on_tab).action("onTabX").about("Goes on in another tab. The first is 0.");
    steps.step("current tab is {tab}", current_tab_is).action("currentTabIs");
    steps.about("Checks which tab is in use. A popup becomes the current tab.");
    steps.step("resize window to {width}x{height}", resize).action("resizeWindow").about("Sets the size of the page.");
    steps.step("resize window to largest dimensions", maximize).action("resizeAvailable");
    steps.about("Makes the page as large as the screen.");
    steps.step("using timeout of {timeout}ms", set_timeout).action("usingTimeout");
    steps.about("Sets how long later steps wait for the page.");
    steps.step("using {browser} browser", use_browser).action("usingBrowserVar").about("Passes only for chromium.");
    steps.step("open extension popup for tab {tab}", open_extension).action("extensionContext").about("Not supported.");
}

async fn new_tab(cx: Context) -> Result {
    let page = Page::to_act(&cx).await?;
    page.with(|record| record.popup_numbers = None);
    page.open_tab().await
}

/// Haibun 3 counts a popup once for each step that used its opener, so its suites call the first popup 2 or more.
/// That number stands for the popup until the next action, unless a tab really has it.
fn index_of(cx: &Context, record: &Record, number: usize) -> usize {
    match record.popup_numbers {
        Some((old, index)) if old == number && number > index && record.tabs.len() == index + 1 => {
            cx.warn(format!("the popup is tab {index}; only Haibun 3 calls it {number}"));
            index
        }
        _ => number,
    }
}

async fn on_tab(cx: Context, number: usize) -> Result {
    let page = Page::to_watch(&cx).await?;
    page.keep_trying(async |_| {
        page.with(|record| {
            let index = index_of(&cx, record, number);
            check!(index < record.tabs.len(), "there is no tab {index}; the last is {}", record.tabs.len() - 1);
            check!(record.tabs[index].is_open, "tab {index} has closed");
            record.current = index;
            Ok(())
        })
    })
    .await?;
    page.call("Page.bringToFront", serde_json::json!({})).await.map(drop)
}

async fn current_tab_is(cx: Context, number: usize) -> Result {
    let mut page = Page::to_check(&cx).await?;
    page.timeout = page.timeout.min(TAB_TIMEOUT);
    page.keep_trying(async |_| {
        let record = page.record.borrow();
        let current = record.current;
        check!(current == index_of(&cx, &record, number), "the current tab is {current}, not {number}");
        Ok(())
    })
    .await
}

async fn resize(cx: Context, width: NonZeroU16, height: NonZeroU16) -> Result {
    let page = Page::to_act(&cx).await?;
    let viewport = page.with(|record| {
        (record.viewport["width"], record.viewport["height"]) = (width.get().into(), height.get().into());
        record.viewport.clone()
    });
    page.call("Emulation.setDeviceMetricsOverride", viewport).await.map(drop)
}

async fn maximize(cx: Context) -> Result {
    let (width, height) = serde_json::from_value(Page::to_watch(&cx).await?.run(Command::new("screen")).await?)?;
    resize(cx, width, height).await
}

fn set_timeout(stepper: &mut WebPlaywright, milliseconds: u32) {
    stepper.timeout = Duration::from_millis(milliseconds.into());
}

fn use_browser(browser: Word) -> Result {
    if browser.eq_ignore_ascii_case("chromium") {
        return Ok(());
    }
    Err(Failure::error(format!("the browser \"{browser}\" is not supported: only chromium is"))
        .help("HAIBUN_O_WEBPLAYWRIGHT_EXECUTABLE can name Chrome or Edge"))
}

fn open_extension(_tab: Word) -> Result {
    Err(Failure::error("browser extensions are not supported"))
}
