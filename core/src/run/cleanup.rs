//! Clean-ups that must happen even when the thread that owns them is stuck.

use std::sync::{Arc, Mutex, Weak};

use super::lock;

type Task = Mutex<Option<Box<dyn FnOnce() + Send>>>;

static ALL: Mutex<Vec<Weak<Task>>> = Mutex::new(Vec::new());

/// Work that runs exactly once: when this is dropped, when its test is abandoned, or when the process must exit.
#[must_use = "dropping it runs the clean-up"]
pub struct Cleanup(Arc<Task>);

/// A way to run a [`Cleanup`] that another thread owns.
pub(super) struct Trigger(Weak<Task>);

impl Cleanup {
    /// A clean-up that belongs to no test, such as that of a server which all tests share.
    pub fn new(work: impl FnOnce() + Send + 'static) -> Self {
        let task: Arc<Task> = Arc::new(Mutex::new(Some(Box::new(work))));
        let mut all = lock(&ALL);
        if all.len() == all.capacity() {
            all.retain(|task| task.strong_count() > 0);
        }
        all.push(Arc::downgrade(&task));
        Self(task)
    }

    /// Runs every clean-up that has not run, last first: the process is about to exit.
    pub fn run_all() {
        let all = std::mem::take(&mut *lock(&ALL));
        all.into_iter().rev().for_each(|task| Trigger(task).pull());
    }

    pub(super) fn trigger(&self) -> Trigger {
        Trigger(Arc::downgrade(&self.0))
    }
}

impl Trigger {
    pub(super) fn pull(self) {
        if let Some(work) = self.0.upgrade().and_then(|task| lock(&task).take()) {
            work();
        }
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        self.trigger().pull();
    }
}
