//! Gathers encoded items into requests, and hands each to the collector and the files.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use haibun_core::Diagnostic;
use opentelemetry_proto::tonic::resource::v1::Resource;
use prost::Message;

use crate::delivery::{Delivery, Receipt, Spool};
use crate::encode::Wire;
use crate::forward::mask_attributes;
use crate::settings::{Batching, Settings};
use crate::signal::{Batch, Signal};

/// A request is sent once it has this many bytes. That stays under the megabyte that many proxies allow, and is large
/// enough that a slow collector's time for each request hardly counts.
const BATCH_BYTES: usize = 900_000;

pub(crate) struct Outbox {
    drafts: [Draft; 3],
    delivery: Delivery,
    files: Vec<ReportFile>,
}

/// A request that is being filled.
struct Draft {
    is_wanted: bool,
    resource: Resource,
    batching: Batching,
    /// Our own items, each as a field of its scope.
    own: Wire,
    /// Other senders' requests.
    foreign: Vec<u8>,
    items: u64,
    since: Option<Instant>,
}

struct ReportFile {
    path: PathBuf,
    file: io::Result<File>,
}

impl Outbox {
    pub(crate) fn new(settings: &Settings) -> Self {
        let drafts = Signal::ALL.map(|signal| Draft {
            is_wanted: !settings.files.is_empty() || settings.endpoints[signal as usize].is_some(),
            resource: settings.resources[signal as usize].clone(),
            batching: settings.batching[signal as usize],
            own: Wire::default(),
            foreign: Vec::new(),
            items: 0,
            since: None,
        });
        let delivery = Delivery::new(&settings.endpoints, Spool::capped(&settings.spool));
        Self { drafts, delivery, files: Vec::new() }
    }

    /// Also writes every request to `path`, as OTLP JSON lines.
    pub(crate) fn copy_to(&mut self, path: &Path) -> Result<(), Diagnostic> {
        // `/dev/stdout` may lead to a log that is not ours to empty.
        let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|place| path.starts_with(place));
        let open = || if is_stream { File::options().append(true).open(path) } else { File::create(path) };
        let file = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| open());
        self.files.push(ReportFile { path: path.into(), file: Ok(file.map_err(|error| unwritable(path, &error))?) });
        Ok(())
    }

    /// Adds a span, a log record, or a metric with so many points. It blocks while the collector is behind.
    #[inline]
    pub(crate) fn push(&mut self, signal: Signal, items: u64, write: impl FnOnce(&mut Wire)) {
        let draft = &mut self.drafts[signal as usize];
        if draft.is_wanted {
            draft.own.nested(2, write);
            self.added(signal, items);
        }
    }

    /// Adds another sender's request. Two requests, end to end, are one.
    pub(crate) fn push_foreign(&mut self, &Batch { signal, items, ref protobuf }: &Batch) {
        let draft = &self.drafts[signal as usize];
        if draft.is_wanted && items > 0 {
            if draft.bytes() + protobuf.len() > BATCH_BYTES {
                self.flush(signal);
            }
            self.drafts[signal as usize].foreign.extend_from_slice(protobuf);
            self.added(signal, items);
        }
    }

    #[inline]
    fn added(&mut self, signal: Signal, items: u64) {
        let draft = &mut self.drafts[signal as usize];
        draft.items += items;
        draft.since.get_or_insert_with(Instant::now);
        if draft.bytes() >= BATCH_BYTES || draft.items >= draft.batching.items {
            self.flush(signal);
        }
    }

    /// Sends what has waited long enough.
    pub(crate) fn tick(&mut self) {
        for signal in Signal::ALL {
            let draft = &self.drafts[signal as usize];
            if draft.since.is_some_and(|since| since.elapsed() >= draft.batching.delay) {
                self.flush(signal);
            }
        }
        self.delivery.take_reports();
    }

    /// Sends the rest, and waits for the answers.
    pub(crate) fn close(mut self) -> Receipt {
        Signal::ALL.into_iter().for_each(|signal| self.flush(signal));
        let mut receipt = self.delivery.close();
        let failed = self.files.iter().filter_map(|report| Some(unwritable(&report.path, report.file.as_ref().err()?)));
        receipt.file_errors.extend(failed);
        receipt
    }

    fn flush(&mut self, signal: Signal) {
        let Some(batch) = self.drafts[signal as usize].take(signal) else { return };
        let mut line = None;
        for report in &mut self.files {
            if let Ok(file) = &mut report.file
                && let Err(error) = file.write_all(line.get_or_insert_with(|| batch.to_json_line()))
            {
                report.file = Err(error);
            }
        }
        if self.delivery.takes(signal) {
            self.delivery.submit(batch);
        }
    }
}

impl Draft {
    fn bytes(&self) -> usize {
        self.own.0.len() + self.foreign.len()
    }

    /// The three signals have the same envelope: a request of resources, each of scopes, each of items.
    fn take(&mut self, signal: Signal) -> Option<Batch> {
        self.since.take()?;
        mask_attributes(&mut self.resource.attributes);
        let mut request = Wire(Vec::with_capacity(self.bytes() + self.resource.encoded_len() + 64));
        if !self.own.0.is_empty() {
            request.nested(1, |wire| {
                wire.bytes(1, self.resource.encode_to_vec());
                wire.nested(2, |wire| {
                    wire.nested(1, |scope| {
                        scope.bytes(1, "haibun");
                        scope.bytes(2, env!("CARGO_PKG_VERSION"));
                    });
                    wire.0.append(&mut self.own.0);
                });
            });
        }
        request.0.append(&mut self.foreign);
        Some(Batch { signal, items: std::mem::take(&mut self.items), protobuf: request.0.into() })
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot write the otlp report {}: {error}", path.display()))
}
