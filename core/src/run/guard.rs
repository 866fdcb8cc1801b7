//! Keeps a panic or a hang inside the step that has it.

use std::any::Any;
use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::task::Poll;

use super::Journal;
use crate::stepper::LocalFuture;
use crate::{Context, Failure, FailureKind, Reporter, Result};

thread_local! {
    static GUARDS: Cell<u32> = const { Cell::new(0) };
    static LAST_PANIC: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs a stepper's code until it ends, panics or is interrupted by the supervisor.
pub(crate) async fn guarded<T>(cx: &Context, mut work: LocalFuture<'_, T>) -> Result<T> {
    std::future::poll_fn(|task| {
        let polled = catching(|| work.as_mut().poll(task)).unwrap_or_else(|panic| Poll::Ready(Err(panic)));
        match cx.journal.take_interruption(polled.is_pending().then(|| task.waker())) {
            Some(interruption) => Poll::Ready(Err(interruption)),
            None => polled,
        }
    })
    .await
}

fn catching<T>(work: impl FnOnce() -> T) -> Result<T> {
    GUARDS.set(GUARDS.get() + 1);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    GUARDS.set(GUARDS.get() - 1);
    result.map_err(Failure::from_panic)
}

impl Reporter {
    /// Runs a part of this step on a thread that is not its worker. `tracing` finds the step, and a panic is its failure.
    pub fn enter<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let outer = Journal::current();
        Journal::make_current(Some(self.journal.clone()));
        let result = catching(work);
        Journal::make_current(outer);
        result
    }
}

impl Failure {
    /// The failure for a panic that was caught in a step, with the place where it happened.
    pub fn from_panic(payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let message = text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("the step panicked");
        LAST_PANIC.take().into_iter().fold(Self::of(FailureKind::Panic, message), Self::help)
    }
}

/// A step's panic belongs in its failure, masked, and not on stderr. Any other panic is printed as before.
pub(super) fn capture_panics() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let place = info.location().map(|place| format!("panicked at {place}")).unwrap_or_default();
            let message = info.payload_as_str().unwrap_or_default();
            if GUARDS.get() > 0 {
                let backtrace = Some(Backtrace::capture()).filter(|trace| trace.status() == BacktraceStatus::Captured);
                LAST_PANIC.set(Some(
                    backtrace.map_or_else(|| place.clone(), |trace| format!("{place}{}", users_frames(&trace))),
                ));
            } else if let std::borrow::Cow::Owned(masked) = crate::secret::mask(message) {
                eprintln!("a thread {place}:\n{masked}");
            } else {
                previous(info);
            }
        }));
    });
}

/// The frames between the panic's own machinery and the runner's.
fn users_frames(backtrace: &Backtrace) -> String {
    let text = backtrace.to_string();
    let lines = text.lines().skip_while(|line| !line.contains("panic_fmt")).skip(1);
    let lines = lines
        .skip_while(|line| line.trim_start().starts_with("at "))
        .take_while(|line| !line.contains("haibun_core::"));
    lines.flat_map(|line| ["\n", line]).collect()
}
