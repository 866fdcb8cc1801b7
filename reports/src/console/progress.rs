//! A line at the foot of a terminal that shows how far the run is, and what it is waiting for.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::Duration;

use haibun_core::event::{Node, Timestamp};
use haibun_core::printable;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::record::Totals;
use crate::words::{duration, first_line};

/// A run that is over sooner needs no progress.
const DELAY: Duration = Duration::from_millis(300);
const FRAME: Duration = Duration::from_millis(80);

pub(crate) struct Progress {
    bar: ProgressBar,
    next_frame: Timestamp,
}

impl Progress {
    /// A progress line, if someone is there to see it.
    pub(crate) fn on_terminal() -> Option<Self> {
        let is_capable = io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        is_capable.then(|| Self { bar: ProgressBar::hidden(), next_frame: Timestamp::now() + DELAY })
    }

    /// `sink`, with the line out of the way whenever something is written to it.
    pub(crate) fn above(&self, sink: Box<dyn Write>) -> Box<dyn Write> {
        Box::new(Above(self.bar.clone(), sink))
    }

    pub(crate) fn start(&self, tests: usize) {
        let style = ProgressStyle::with_template("{spinner} [{bar:20}] {pos}/{len} {elapsed} {wide_msg}");
        self.bar.set_style(style.expect("the template is valid").progress_chars("=> "));
        self.bar.set_length(tests as u64);
    }

    /// `oldest` gives the top-level step that has been running for longest.
    pub(crate) fn draw(&mut self, totals: Totals, oldest: impl FnOnce() -> Option<Arc<Node>>) {
        let now = Timestamp::now();
        if now < self.next_frame {
            return;
        }
        self.next_frame = now + FRAME;
        let failing = totals.failed + totals.undefined;
        let mut message = if failing > 0 { format!("{failing} failed · ") } else { String::new() };
        if let Some(step) = oldest() {
            let time = duration(now.since(step.started).as_micros() as u64);
            let rerun = if step.diagnostic { "rerun: " } else { "" };
            message += &format!("{rerun}{} ({time})", printable(&first_line(&step.name().get())));
        }
        self.bar.set_position(totals.tests());
        if self.bar.is_hidden() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.set_message(message);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        self.bar.set_draw_target(ProgressDrawTarget::hidden());
    }
}

struct Above(ProgressBar, Box<dyn Write>);

impl Write for Above {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.suspend(|| self.1.write_all(bytes).and_then(|()| self.1.flush())).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.1.flush()
    }
}
