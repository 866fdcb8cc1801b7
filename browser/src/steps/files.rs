//! Steps that move files into and out of the page.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use haibun_core::{Context, Failure, Result, Steps, check, limits};
use haibun_systems::Filled;
use serde_json::json;
use tokio::fs;

use crate::WebPlaywright;
use crate::page::{Command, Page};
use crate::target::Target;

pub(super) fn add(steps: &mut Steps<WebPlaywright>) {
    steps
        .step("upload file {file} using {selector}", upload)
        .action("uploadFile")
        .about("Puts a file in a file input.");
    steps.step("upload file {file} with {selector}", upload_by_chooser).action("waitForFileChooser");
    steps.about("Clicks an element, and gives a file to the chooser that opens.");
    steps.step("expect a download", expect_download).action("expectDownload");
    steps.about("Forgets earlier downloads, so that the next one is received.");
    for (phrase, action) in
        [("receive download as {file}", "receiveDownload"), ("save download to {file}", "waitForDownload")]
    {
        steps.step(phrase, save_download).action(action).about("Waits for a download, and saves it.");
    }
    steps.step("take a screenshot", screenshot).action("takeScreenshot").about("Attaches a picture of the window.");
    steps.step("take a screenshot of {what} to {where}", screenshot_of).action("takeScreenshotOf");
    steps.about("Saves a PNG of one element, and attaches it.");
    steps.step("take an accessibility snapshot", outline).action("takeAccessibilitySnapshot");
    steps.about("Attaches the roles and names of the page's elements.");
    steps.step("get page contents", contents).action("getPageContents").about("Attaches the page's HTML as it is now.");
}

async fn upload(cx: Context, path: Filled, input: Filled) -> Result {
    let file = read(Path::new(&**path)).await?;
    Page::to_act(&cx).await?.change(Command::new("upload").on(Target::of(&input)).with(&file)).await
}

async fn upload_by_chooser(cx: Context, path: Filled, opener: Filled) -> Result {
    let file = read(Path::new(&**path)).await?;
    let page = Page::to_act(&cx).await?;
    page.with(|record| record.chooser = None);
    page.click(Target::of(&opener), false).await?;
    let opened =
        async |_| page.with(|record| record.chooser.take()).ok_or_else(|| Failure::new("no file chooser opened"));
    let input = page.keep_trying(opened).await?;
    page.change(Command::new("answerChooser").on_node(input).with(&file)).await
}

/// The content travels to the page, and not the path, since the browser may be on another machine.
async fn read(path: &Path) -> Result<String> {
    let cannot_read = |error| Failure::from(error).context(format_args!("cannot read {}", path.display()));
    if fs::metadata(path).await.map_err(cannot_read)?.len() > limits::VALUE_BYTES as u64 {
        return Err(Failure::error(format!(
            "{} is past the limit of {} MiB",
            path.display(),
            limits::VALUE_BYTES >> 20
        )));
    }
    let file = json!({
        "name": path.file_name().unwrap_or_default().to_string_lossy(),
        "type": mime_guess::from_path(path).first_raw().unwrap_or_default(),
        "base64": BASE64_STANDARD.encode(fs::read(path).await.map_err(cannot_read)?),
    });
    Ok(file.to_string())
}

async fn expect_download(cx: Context) -> Result {
    Page::to_watch(&cx).await?.with(|record| record.downloads.clear());
    Ok(())
}

async fn save_download(cx: Context, path: Filled) -> Result {
    let page = Page::to_watch(&cx).await?;
    let folder =
        page.downloads.as_ref().ok_or_else(|| Failure::error("downloads from a remote browser are not supported"))?;
    let (id, state) = page
        .keep_trying(async |_| {
            page.with(|record| match record.downloads.first() {
                None => Err(Failure::new("no download has begun")),
                Some((_, state)) if state == "inProgress" => Err(Failure::new("the download has not finished")),
                Some(_) => Ok(record.downloads.remove(0)),
            })
        })
        .await?;
    check!(state == "completed", "the download failed");
    write(Path::new(&**path), async |path| fs::copy(folder.join(id), path).await.map(drop)).await
}

async fn screenshot(cx: Context) -> Result {
    Page::to_watch(&cx).await?.attach_screenshot().await
}

async fn screenshot_of(cx: Context, target: Filled, path: Filled) -> Result {
    let picture = Page::to_watch(&cx).await?.screenshot(Some(Target::of(&target))).await?;
    write(Path::new(&**path), async |path| fs::write(path, &picture).await).await?;
    cx.attach(path.to_string(), "image/png", picture);
    Ok(())
}

async fn write(path: &Path, write: impl AsyncFnOnce(&Path) -> std::io::Result<()>) -> Result {
    let written = async {
        fs::create_dir_all(path.parent().unwrap_or(path)).await?;
        write(path).await
    };
    written.await.map_err(|error| Failure::from(error).context(format_args!("cannot write {}", path.display())))
}

async fn outline(cx: Context) -> Result {
    cx.attach_text("accessibility snapshot", "text/plain", Page::to_watch(&cx).await?.accessibility_outline().await?);
    Ok(())
}

async fn contents(cx: Context) -> Result {
    Page::to_watch(&cx).await?.attach_html().await
}
