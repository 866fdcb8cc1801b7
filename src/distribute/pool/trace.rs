//! The span over all of a pool's workers, and the telemetry that they bring back as files.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use haibun_core::event::{Event, EventKind, Node, RunStart, SpanId, Summary, Timestamp, TracePolicy, TraceRoot};
use haibun_core::run::Options;
use haibun_core::{Diagnostic, Failure, Monitor, Outcome};
use haibun_reports::RunRecord;
use haibun_reports::words::count;

use crate::cli::RunArgs;
use crate::project::Project;
use crate::telemetry;

pub(super) struct Trace {
    root: Arc<Node>,
    is_sampled: bool,
    monitor: Option<Box<dyn Monitor>>,
    /// The paths of `--format otlp:PATH`, and the workers' lines for them, which wait until the monitor is done.
    files: Vec<PathBuf>,
    lines: io::Result<File>,
    state_dir: PathBuf,
    notes: Vec<String>,
}

impl Trace {
    pub(super) fn start(args: &RunArgs, project: &Project, options: &mut Options) -> Result<Self, Diagnostic> {
        let mut monitor = telemetry::configure(args, project, false, options)?;
        let root =
            Arc::new(Node::run(options.name.clone(), &TracePolicy { root: TraceRoot::Run, ..options.trace.clone() }));
        if let Some(monitor) = &mut monitor {
            let profile = options.profile.clone();
            monitor.start(&RunStart { node: root.clone(), plan: Arc::default(), profile, dry_run: false })?;
            monitor.event(&Event { node: root.clone(), time: root.started, kind: EventKind::Started });
        }
        Ok(Self {
            root,
            is_sampled: options.trace.parent.as_ref().is_none_or(|parent| parent.sampled),
            monitor,
            files: args.output.otlp_files(),
            lines: tempfile::tempfile(),
            state_dir: project.state_dir.clone(),
            notes: Vec::new(),
        })
    }

    /// The workers' `TRACEPARENT`. It names no span that will not be exported.
    pub(super) fn context(&self) -> String {
        let parent =
            if self.monitor.is_some() { self.root.id } else { self.root.parent_span.unwrap_or(SpanId([0; 8])) };
        format!("00-{}-{parent}-0{}", self.root.context.trace_id, u8::from(self.is_sampled))
    }

    pub(super) fn add_telemetry(&mut self, text: &str) {
        if let Some(error) = self.lines.as_mut().ok().and_then(|lines| lines.write_all(text.as_bytes()).err()) {
            self.lines = Err(error);
        }
    }

    /// Saves a file where the worker's receipt says that it is.
    pub(super) fn keep_undelivered(&mut self, name: &str, text: &str) {
        let folder = self.state_dir.join("otel");
        let path = folder.join(Path::new(name).file_name().unwrap_or_default());
        let saved = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(folder.join(".gitignore"), "*\n"));
        if let Err(error) = saved.and_then(|()| append(&path, text.as_bytes())) {
            self.notes.push(format!("telemetry is lost: cannot write {}: {error}", path.display()));
        }
    }

    /// Ends the span with the verdict of `record`, and adds to that what the export has to say.
    pub(super) fn end(mut self, record: &mut RunRecord) {
        let (ending, mut summary) = (&mut record.ending, Summary::default());
        summary.exit_code = ending.exit_code;
        if let Some(monitor) = &mut self.monitor {
            let failed =
                || format!("{} failed", count(record.tests.iter().filter(|test| test.fails_run).count(), "test"));
            let why = ending.errors.first().map_or_else(failed, |error| error.message.clone());
            let outcome = if ending.exit_code == 0 { Outcome::PASSED } else { Failure::error(why).into() };
            monitor.event(&Event {
                node: self.root.clone(),
                time: Timestamp::now(),
                kind: EventKind::Finished(outcome),
            });
            monitor.conclude(&mut summary);
        }
        for path in &self.files {
            let lines = self.lines.as_ref().map_err(|error| io::Error::other(error.to_string()));
            if let Err(error) = lines.and_then(|mut lines| lines.rewind().and_then(|()| append(path, lines))) {
                summary
                    .fail(2, Diagnostic::new(format!("cannot write the otlp report to {}: {error}", path.display())));
            }
        }
        ending.notes.extend(summary.notes.iter().map(ToString::to_string).chain(self.notes));
        ending.errors.extend(summary.errors.iter().map(super::ledger::recorded));
        ending.exit_code = summary.exit_code;
    }
}

fn append(path: &Path, mut from: impl io::Read) -> io::Result<()> {
    io::copy(&mut from, &mut File::options().create(true).append(true).open(path)?).map(drop)
}
