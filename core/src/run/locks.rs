//! `@lock(NAME)` and `@serial`: within a run, and between processes.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::scheduler::Task;
use crate::Text;
use crate::event::Timestamp;
use crate::plan::Unit;

/// A unit takes all its locks at once or none, so there is no deadlock.
#[derive(Default)]
pub(super) struct Locks {
    held: foldhash::HashSet<Text>,
    /// Locks that an abandoned test keeps, since its thread may still be using the resource; and that test's id.
    lost: foldhash::HashMap<Text, String>,
    waiting: foldhash::HashMap<Text, VecDeque<Task>>,
}

impl Locks {
    /// The lock of `unit` that will never be free, and the test that keeps it.
    pub(super) fn lost<'a>(&'a self, unit: &'a Unit) -> Option<(&'a Text, &'a String)> {
        unit.locks().find_map(|lock| Some((lock, self.lost.get(lock)?)))
    }

    /// Takes the locks of `unit`, or keeps `task` until the one in its way is free.
    pub(super) fn take(&mut self, unit: &Unit, mut task: Task) -> Option<Task> {
        let Some(taken) = unit.locks().find(|lock| self.held.contains(*lock)) else {
            self.held.extend(unit.locks().cloned());
            return Some(task);
        };
        task.waited.get_or_insert_with(|| (format!("lock {taken}"), Timestamp::now()));
        self.waiting.entry(taken.clone()).or_default().push_back(task);
        None
    }

    pub(super) fn release(&mut self, unit: &Unit) {
        unit.locks().for_each(|lock| _ = self.held.remove(lock));
    }

    pub(super) fn lose(&mut self, unit: &Unit, test: &str) {
        self.lost.extend(unit.locks().map(|lock| (lock.clone(), test.into())));
    }

    /// Puts the next in line for each free lock of `unit` at the front of `queue`.
    pub(super) fn wake(&mut self, unit: &Unit, queue: &mut VecDeque<Task>) {
        for lock in unit.locks().filter(|lock| !self.held.contains(*lock)) {
            if let Some(task) = self.waiting.get_mut(lock).and_then(VecDeque::pop_front) {
                queue.push_front(task);
            }
        }
    }
}

/// Takes the locks of `unit` as files in `folder`, always in one order. They are held until the files are dropped.
pub(super) fn between_processes(folder: &Path, unit: &Unit) -> io::Result<Vec<File>> {
    std::fs::create_dir_all(folder)?;
    let open = |name: &str| File::options().create(true).append(true).open(folder.join(name));
    let serial = open("serial")?;
    if unit.is_serial() { serial.lock() } else { serial.lock_shared() }?;
    // File names are short and may ignore case. Locks that share a file only keep more tests apart.
    let file_name = |lock: &Text| format!("lock-{:.200}", utf8_percent_encode(lock, NON_ALPHANUMERIC).to_string());
    let names: std::collections::BTreeSet<_> = unit.locks().map(|lock| file_name(lock).to_lowercase()).collect();
    let named = names.into_iter().map(|name| {
        let file = open(&name)?;
        file.lock().map(|()| file)
    });
    std::iter::once(Ok(serial)).chain(named).collect()
}
