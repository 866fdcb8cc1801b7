//! The run's one browser, and the turns that tests take at it.

mod local;
mod remote;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use haibun_core::{Cleanup, Context, Failure, Result};
use serde_json::json;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};

use crate::devtools::{BROWSER, DevTools};
use crate::settings::{ARGS, CONCURRENCY, DEVTOOLS, HEADLESS, REMOTE_URL};

const START_TIMEOUT: Duration = Duration::from_secs(120);

const FLAGS: &[&str] = &[
    // It talks only to the pages under test.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-quic",
    "--disable-sync",
    "--metrics-recording-only",
    "--no-pings",
    // It asks nothing of the user or the desktop.
    "--disable-hang-monitor",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-search-engine-choice-screen",
    "--enable-automation",
    "--no-default-browser-check",
    "--no-first-run",
    "--password-store=basic",
    "--use-mock-keychain",
    // A tab behaves the same whichever is in front.
    "--allow-pre-commit-input",
    "--disable-back-forward-cache",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-ipc-flooding-protection",
    "--disable-renderer-backgrounding",
    "--force-color-profile=srgb",
];

const DISABLED_FEATURES: &[&str] = &[
    // These call home.
    "AimEnabled",
    "AutofillServerCommunication",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PreconnectToSearch",
    "Translate",
    // These change or delay what a test asks for.
    "HttpsUpgrades",
    "PaintHolding",
    // These start processes for each test that it never uses.
    "SpareRendererForSitePerProcess",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
];

pub(crate) struct Browser {
    pub(crate) devtools: DevTools,
    /// Where it saves downloads, if it runs on this machine.
    pub(crate) downloads: Option<PathBuf>,
    pub(crate) is_headless: bool,
    _stop: Cleanup,
}

/// A browser that has started, and is yet to be connected to.
struct Started {
    socket: String,
    downloads: Option<PathBuf>,
    stop: Cleanup,
}

#[derive(Default)]
struct Shared {
    turns: OnceLock<Arc<Semaphore>>,
    browser: Mutex<Option<Arc<Browser>>>,
}

impl Browser {
    /// Waits for a turn, and starts the browser if there is none or it has crashed.
    pub(crate) async fn take_turn(cx: &Context) -> Result<(Arc<Self>, OwnedSemaphorePermit)> {
        let shared = cx.shared::<Shared>();
        let by_default = || 2 * std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let at_once = cx.setting_if_set(CONCURRENCY)?.map_or_else(by_default, NonZeroUsize::get);
        let turns = shared.turns.get_or_init(|| Arc::new(Semaphore::new(at_once.min(Semaphore::MAX_PERMITS))));
        cx.untimed(async {
            let turn = match turns.clone().try_acquire_owned() {
                Ok(turn) => turn,
                Err(_) => cx.in_span("wait for a turn", async |_| Ok(turns.clone().acquire_owned().await?)).await?,
            };
            let mut running = shared.browser.lock().await;
            let browser = match running.take().filter(|browser| browser.devtools.is_open()) {
                Some(browser) => browser,
                None => Arc::new(cx.in_span("start the browser", async |_| Self::start_in_time(cx).await).await?),
            };
            Ok((running.insert(browser).clone(), turn))
        })
        .await
    }

    /// With no browser there is nothing to try again, so a failure is an error.
    async fn start_in_time(cx: &Context) -> Result<Self> {
        let started = tokio::time::timeout(START_TIMEOUT, Self::start(cx)).await;
        let late = |_| Err(Failure::error(format!("the browser did not start within {START_TIMEOUT:?}")));
        started.unwrap_or_else(late).map_err(|failure| failure.as_kind(haibun_core::FailureKind::Error))
    }

    async fn start(cx: &Context) -> Result<Self> {
        let has_devtools = cx.setting(DEVTOOLS)?;
        let is_headless = cx.setting(HEADLESS)? && !has_devtools;
        let flags = flags(is_headless, has_devtools, &cx.setting(ARGS)?);
        let Started { socket, downloads, stop } = match cx.setting_if_set(REMOTE_URL)? {
            Some(url) => remote::start(cx, url, flags).await?,
            None => local::start(cx, is_headless, flags).await?,
        };
        let devtools =
            DevTools::connect(cx, &socket).await.map_err(|failure| failure.context("cannot reach the browser"))?;
        devtools.call(BROWSER, "Target.setAutoAttach", attach_paused()).await?;
        Ok(Self { devtools, downloads, is_headless, _stop: stop })
    }
}

/// Has each new tab, frame or worker wait until it is watched, so that none of its requests is missed.
pub(crate) fn attach_paused() -> serde_json::Value {
    json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true})
}

/// Chromium refuses to start as root with its sandbox on.
fn sandbox_flag() -> Option<&'static str> {
    nix::unistd::geteuid().is_root().then_some("--no-sandbox")
}

/// Chromium reads only the last `--disable-features`, so the user's join ours.
fn flags(is_headless: bool, has_devtools: bool, users: &str) -> Vec<String> {
    let mut flags = FLAGS.to_vec();
    let mut disabled = DISABLED_FEATURES.to_vec();
    if is_headless {
        // An emulated GPU is slower than none. Only WebGL gets one.
        flags.extend([
            "--headless",
            "--disable-gpu",
            "--enable-unsafe-swiftshader",
            "--hide-scrollbars",
            "--mute-audio",
        ]);
    }
    flags.extend(has_devtools.then_some("--auto-open-devtools-for-tabs"));
    for flag in users.split(';').map(str::trim).filter(|flag| !flag.is_empty()) {
        match flag.strip_prefix("--disable-features=") {
            Some(features) => disabled.push(features),
            None => flags.push(flag),
        }
    }
    flags.into_iter().map(String::from).chain([format!("--disable-features={}", disabled.join(","))]).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_features_that_a_user_disables_join_ours() {
        let flags = super::flags(true, false, "--lang=fr; --disable-features=Foo,Bar;");
        let disabling: Vec<_> = flags.iter().filter(|flag| flag.starts_with("--disable-features=")).collect();
        assert!(matches!(disabling[..], [one] if one.contains("Translate") && one.ends_with(",Foo,Bar")));
        assert!(flags.contains(&"--lang=fr".into()));
    }
}
