//! Carries events from workers to monitors in batches, so that a step wakes no thread.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::lock;
use crate::event::{Event, Monitor};

/// The events that are worth waking the monitors for.
const BATCH: usize = 1024;
/// The longest that a smaller batch waits.
const PATIENCE: Duration = Duration::from_millis(20);
/// The backlogs of events at which a top-level step, and any other, waits for the monitors.
pub(super) const BACKLOG: (usize, usize) = (8 << 10, 128 << 10);

#[derive(Default)]
pub(super) struct Outbox {
    mail: Mutex<Mail>,
    posted: Condvar,
    delivered: Condvar,
    /// Events that were posted and that the monitors have not finished with.
    backlog: AtomicUsize,
}

#[derive(Default)]
struct Mail {
    events: Vec<Event>,
    closed: bool,
}

impl Outbox {
    pub(super) fn post(&self, events: impl IntoIterator<Item = Event>) {
        let mut mail = lock(&self.mail);
        let before = mail.events.len();
        mail.events.extend(events);
        self.backlog.fetch_add(mail.events.len() - before, Ordering::Relaxed);
        if before < BATCH && mail.events.len() >= BATCH {
            self.posted.notify_one();
        }
    }

    pub(super) fn close(&self) {
        lock(&self.mail).closed = true;
        self.posted.notify_one();
    }

    pub(super) fn backlog(&self) -> usize {
        self.backlog.load(Ordering::Relaxed)
    }

    /// Waits for the backlog to be at most `allowed`, unless `gives_up`.
    pub(super) fn wait_for_room(&self, allowed: usize, gives_up: impl Fn() -> bool) {
        let mut mail = lock(&self.mail);
        while self.backlog() > allowed && !gives_up() {
            mail = self.delivered.wait_timeout(mail, PATIENCE).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Feeds the monitors until the outbox is closed, or `is_over` says that no one is left to close it.
    pub(super) fn deliver(&self, monitors: &mut [Box<dyn Monitor>], is_over: impl Fn() -> bool) {
        let (mut batch, mut last) = (Vec::new(), false);
        while !last {
            last = is_over();
            let keep_waiting = |mail: &mut Mail| !last && !mail.closed && mail.events.len() < BATCH;
            let waited = self.posted.wait_timeout_while(lock(&self.mail), PATIENCE, keep_waiting);
            let mut mail = waited.unwrap_or_else(PoisonError::into_inner).0;
            std::mem::swap(&mut batch, &mut mail.events);
            last |= mail.closed;
            drop(mail);
            let count = batch.len();
            for event in batch.drain(..) {
                monitors.iter_mut().for_each(|monitor| monitor.event(&event));
            }
            monitors.iter_mut().for_each(|monitor| monitor.idle());
            // Under the lock, or a worker that is about to wait could miss it.
            let _mail = lock(&self.mail);
            self.backlog.fetch_sub(count, Ordering::Relaxed);
            self.delivered.notify_all();
        }
    }
}
