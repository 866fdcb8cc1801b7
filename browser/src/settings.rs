//! The `HAIBUN_O_WEBPLAYWRIGHT_*` options.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use haibun_core::{Setting, Stepper, Steps};
use reqwest::Url;

pub(crate) const HEADLESS: Setting<bool> = Setting::new("HEADLESS", "true", "Whether the browser has no window");
pub(crate) const TIMEOUT: Setting<u32> =
    Setting::new("TIMEOUT", "30000", "Milliseconds that a step waits for the page");
pub(crate) const ARGS: Setting<String> = Setting::new("ARGS", "", "More flags for the browser, with `;` between");
pub(crate) const DEVTOOLS: Setting<bool> = Setting::new("DEVTOOLS", "false", "Opens a window, with developer tools");
pub(crate) const EXECUTABLE: Setting<PathBuf> =
    Setting::without_default("EXECUTABLE", "The browser to start, if not the Chromium, Chrome or Edge on PATH");
pub(crate) const REMOTE_URL: Setting<Url> =
    Setting::without_default("REMOTE_URL", "A WebDriver server (http) or DevTools socket (ws) to use instead");
pub(crate) const CONCURRENCY: Setting<NonZeroUsize> =
    Setting::without_default("CONCURRENCY", "How many tests may use the browser at once; by default two a core");
pub(crate) const STORAGE: Setting<String> =
    Setting::without_default("STORAGE", "Ignored: screenshots and reports are attached to their steps");

pub(crate) fn declare<S: Stepper>(steps: &mut Steps<S>) {
    steps.setting(HEADLESS).setting(TIMEOUT).setting(ARGS).setting(DEVTOOLS);
    steps.setting(EXECUTABLE).setting(REMOTE_URL).setting(CONCURRENCY).setting(STORAGE);
    for (name, about) in [
        ("CAPTURE_VIDEO", "Not supported: a diagnostic rerun takes a screenshot of each step"),
        ("PERSISTENT_DIRECTORY", "Not supported: every test starts with an empty profile"),
        ("TWIN", "Not supported: set HEADLESS to false to watch a run"),
    ] {
        steps.setting(Setting::<Off>::without_default(name, about));
    }
}

/// The only value of an option that Haibun has and we cannot honour.
struct Off;

impl FromStr for Off {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if matches!(text, "" | "false") { Ok(Self) } else { Err("this option is not supported; unset it") }
    }
}
