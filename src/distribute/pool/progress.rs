//! Shows on standard error how far a pool is: a line for each piece and each failure, and on a terminal a bar.

use std::time::Duration;

use haibun_core::{printable, secret};
use haibun_reports::record::TestRecord;
use haibun_reports::words::count;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::commands::complain;

pub(super) struct Progress(ProgressBar);

impl Progress {
    pub(super) fn new(tests: usize) -> Self {
        let style = ProgressStyle::with_template("{spinner} [{bar:20}] {pos}/{len} {elapsed}");
        let bar = ProgressBar::new(tests as u64).with_finish(ProgressFinish::AndClear);
        bar.set_style(style.expect("the template is valid").progress_chars("=> "));
        bar.enable_steady_tick(Duration::from_millis(200));
        Self(bar)
    }

    /// Takes back the tests of lost workers.
    pub(super) fn set(&self, tests: usize) {
        self.0.set_position(tests as u64);
    }

    pub(super) fn test(&self, host: &str, test: &TestRecord) {
        self.0.inc(1);
        if test.fails_run {
            self.relay(host, &format!("✗ {} ({}:{})", test.name, test.path, test.line));
        }
    }

    pub(super) fn piece(&self, host: &str, tests: usize) {
        let (done, all) = (self.0.position(), self.0.length().unwrap_or_default());
        self.relay(host, &format!("ran {}; {done} of {all} are done", count(tests, "test")));
    }

    pub(super) fn relay(&self, host: &str, text: &str) {
        if !text.trim().is_empty() {
            self.0.suspend(|| complain(format!("[{host}] {}\n", printable(&secret::mask(text.trim_end())))));
        }
    }
}
