//! The spans that have arrived, in order, until every running test has had the chance to read them.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use haibun_core::event::SpanContext;

use super::span::SystemSpan;
use crate::process::lock;

/// The most bytes of spans that wait to be read.
pub(super) const INBOX_BYTES: usize = 256 << 20;
/// The ids of at least this many of the latest spans are remembered.
const REMEMBERED: usize = 500_000;

#[derive(Default)]
pub(super) struct Inbox(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    spans: VecDeque<Arc<SystemSpan>>,
    bytes: usize,
    /// The number of spans that are no longer kept, and so the position of the first that is.
    gone: usize,
    /// The position of each reader.
    readers: HashMap<u64, usize>,
    next_reader: u64,
    /// The positions of recent spans, and of those before.
    ids: [HashMap<SpanContext, usize>; 2],
    /// The number of spans that were sent, those without a parent included.
    total: usize,
    /// The number of exports that were refused, and the last reason.
    refused: (usize, String),
}

impl Inbox {
    /// Adds the spans with a parent, of an export that had `total`. One that a sender repeats counts once.
    pub(super) fn add(&self, spans: Vec<SystemSpan>, total: usize) {
        let contents = &mut *lock(&self.0);
        contents.total += total;
        for span in spans {
            if contents.ids[0].len() >= REMEMBERED {
                contents.ids[1] = std::mem::take(&mut contents.ids[0]);
            }
            if !contents.ids.iter().any(|ids| ids.contains_key(&span.context)) {
                contents.ids[0].insert(span.context, contents.gone + contents.spans.len());
                contents.bytes += span.bytes;
                contents.spans.push_back(Arc::new(span));
            }
        }
        contents.trim();
    }

    pub(super) fn refuse(&self, reason: String) {
        let refused = &mut lock(&self.0).refused;
        *refused = (refused.0 + 1, reason);
    }

    /// A reader of all that arrives from now on.
    pub(super) fn reader(self: &Arc<Self>) -> Reader {
        let contents = &mut *lock(&self.0);
        contents.next_reader += 1;
        contents.readers.insert(contents.next_reader, contents.gone + contents.spans.len());
        Reader { inbox: self.clone(), id: contents.next_reader, refused_before: contents.refused.0, has_missed: false }
    }
}

impl Contents {
    fn trim(&mut self) {
        let wanted = self.readers.values().copied().min().unwrap_or(usize::MAX);
        while let Some(span) = self.spans.pop_front_if(|_| self.gone < wanted || self.bytes > INBOX_BYTES) {
            (self.gone, self.bytes) = (self.gone + 1, self.bytes - span.bytes);
        }
    }
}

pub(super) struct Reader {
    inbox: Arc<Inbox>,
    id: u64,
    refused_before: usize,
    /// Whether spans were dropped before it read them.
    pub(super) has_missed: bool,
}

impl Reader {
    pub(super) fn read(&mut self) -> Vec<Arc<SystemSpan>> {
        let contents = &mut *lock(&self.inbox.0);
        let from = contents.readers.insert(self.id, contents.gone + contents.spans.len()).unwrap_or_default();
        self.has_missed |= from < contents.gone;
        contents.spans.range(from.saturating_sub(contents.gone)..).cloned().collect()
    }

    /// Whether the span has been read, or came before this reader's time.
    pub(super) fn has_read(&self, span: &SpanContext) -> bool {
        let contents = lock(&self.inbox.0);
        contents
            .ids
            .iter()
            .filter_map(|ids| ids.get(span))
            .any(|position| Some(position) < contents.readers.get(&self.id))
    }

    /// The number of spans that the whole run has received.
    pub(super) fn total(&self) -> usize {
        lock(&self.inbox.0).total
    }

    /// Why an export was refused, if one was in this reader's time.
    pub(super) fn refusal(&self) -> Option<String> {
        let (count, reason) = &lock(&self.inbox.0).refused;
        (*count > self.refused_before).then(|| reason.clone())
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        lock(&self.inbox.0).readers.remove(&self.id);
    }
}
