//! The one monitor behind every report.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use haibun_core::Diagnostic;
use haibun_core::event::{Event, Monitor, RunStart, Summary};
use haibun_core::plan::Plan;

use crate::console::{self, Progress, Screen};
use crate::fold::{Fold, Folded, describe};
use crate::format::{Format, Needs};
use crate::output::{Destination, Output};
use crate::record::{Ending, HookPoint, HookRecord, RunInfo, RunRecord, Shard, TestRecord, Totals};
use crate::writer::{Out, Writer};
use crate::{Reviewer, link};

/// What reports should know beside the run itself.
#[derive(Clone, Debug, Default)]
pub struct ReportOptions {
    /// The template for links to traces. In a replay it replaces the saved one.
    pub trace_url: Option<String>,
    /// Which part of a larger run this is.
    pub shard: Option<Shard>,
    /// Whether a failing run should mention `--rerun`.
    pub suggest_rerun: bool,
    /// Whether to leave standard output alone where no format asks for it, instead of showing `pretty`.
    pub no_console: bool,
}

/// Writes a run in any number of formats: as a [`Monitor`] of a live one, or by [replaying](Self::replay) a saved one.
pub struct Reports {
    reports: Vec<Report>,
    reviewers: Vec<Box<dyn Reviewer>>,
    options: ReportOptions,
    progress: Option<Progress>,
    run: RunInfo,
    plan: Arc<Plan>,
    fold: Fold,
    totals: Totals,
    has_failing_test: bool,
    /// The reports that could not be written, and are not yet in the run's errors.
    faults: Vec<Diagnostic>,
}

struct Report {
    format: Format,
    writer: Box<dyn Writer>,
    output: Output,
}

impl Reports {
    /// Opens each report's destination, and removes what an earlier run left there.
    pub fn open(formats: Vec<Format>, options: ReportOptions) -> Result<Self, Diagnostic> {
        let mut targets: Vec<_> = formats.into_iter().map(|format| (Destination::of(format.path()), format)).collect();
        let replaces_pretty =
            |(to, format): &(_, Format)| format.kind.is_console || matches!(to, Ok(Destination::Stdout));
        if !options.no_console && !targets.iter().any(replaces_pretty) {
            targets.push((Ok(Destination::Stdout), Format::pretty()));
        }
        let is_watched = |(to, format): &(_, Format)| format.kind.is_console && matches!(to, Ok(Destination::Stdout));
        let progress = targets.iter().any(is_watched).then(Progress::on_terminal).flatten();

        // Every path is tried, so that one bad path leaves no stale report at another.
        let mut taken: Vec<(Destination, Format)> = Vec::new();
        let opened: Vec<_> = (targets.into_iter())
            .map(|(destination, format)| {
                let destination = destination.map_err(|error| unwritable(&format, &error))?;
                let is_null = matches!(&destination, Destination::Stream(path) if path == "/dev/null");
                if let Some((_, other)) = taken.iter().find(|(used, _)| *used == destination && !is_null) {
                    return Err(Diagnostic::new(format!(
                        "`--format {other}` and `--format {format}` write to the same place"
                    ))
                    .help(format!("give one a path of its own, as in `--format {}:PATH`", format.name())));
                }
                taken.push((destination.clone(), format.clone()));
                Report::open(&format, &destination, &options, progress.as_ref())
                    .map_err(|error| unwritable(&format, &error))
            })
            .collect();
        let mut reports: Vec<_> = opened.into_iter().collect::<Result<_, _>>()?;
        options.trace_url.as_deref().map(link::check).transpose()?;
        // The console comes last, so that it does not announce a pass if a file cannot be written.
        reports.sort_by_key(|report| report.format.kind.is_console);
        let (reviewers, run, plan, fold, totals, faults) = Default::default();
        Ok(Self { reports, reviewers, options, progress, run, plan, fold, totals, faults, has_failing_test: false })
    }

    /// Adds a reviewer, which sees each test after those added before it.
    pub fn reviewer(&mut self, reviewer: Box<dyn Reviewer>) -> &mut Self {
        self.reviewers.push(reviewer);
        self
    }

    /// Writes a saved or merged run, and gives its exit code.
    pub fn replay(mut self, record: RunRecord) -> Result<u8, Diagnostic> {
        let RunRecord { tests, hooks, run, mut ending, .. } = record;
        let failed_by_tests =
            ending.exit_code == 1 && ending.errors.is_empty() && tests.iter().any(|test| test.fails_run);
        self.progress = None;
        self.run = RunInfo { trace_url: self.options.trace_url.take().or(run.trace_url), ..run };
        self.run.trace_url.as_deref().map(link::check).transpose()?;
        self.begin()?;
        let (before, after): (Vec<_>, Vec<_>) = hooks.into_iter().partition(|hook| {
            let definition = hook.node.definitions.first().and_then(|&at| self.run.hook_definitions.get(at as usize));
            definition.is_some_and(|hook| matches!(hook.point, HookPoint::BeforeRun | HookPoint::BeforeFeature))
        });
        before.iter().for_each(|hook| self.hook(hook));
        tests.into_iter().for_each(|mut test| self.test(&mut test));
        after.iter().for_each(|hook| self.hook(hook));

        let mut summary = Summary::default();
        summary.exit_code = if failed_by_tests { 0 } else { ending.exit_code };
        summary.steps_passed = ending.summary.steps_passed;
        summary.duration = Duration::from_millis(ending.summary.duration_ms);
        summary.rerun_duration = Duration::from_millis(ending.summary.rerun_ms);
        self.conclude(&mut summary);
        let added = self.ending(&summary);
        ending.errors.extend(added.errors);
        ending.notes.extend(added.notes);
        self.end(Ending { summary: added.summary, exit_code: added.exit_code, ..ending })?;
        Ok(summary.exit_code)
    }

    fn needs(&self) -> Needs {
        let reviewed = if self.reviewers.is_empty() { Needs::Failures } else { Needs::Tests };
        self.reports.iter().map(|report| report.format.kind.needs).fold(reviewed, Needs::max)
    }

    fn begin(&mut self) -> Result<(), Diagnostic> {
        self.each(|writer, out, run| writer.start(out, run));
        self.reviewers.iter_mut().try_for_each(|reviewer| reviewer.start(&self.run))
    }

    fn hook(&mut self, hook: &HookRecord) {
        self.each(|writer, out, run| writer.hook(out, run, hook));
    }

    fn test(&mut self, test: &mut TestRecord) {
        self.run.trace_url.iter().for_each(|template| link::add(template, test));
        self.reviewers.iter_mut().for_each(|reviewer| reviewer.review(&self.run, test));
        *self.totals.of_mut(test.status) += 1;
        self.has_failing_test |= test.fails_run;
        self.each(|writer, out, run| writer.test(out, run, test));
    }

    fn each(&mut self, mut write: impl FnMut(&mut dyn Writer, &mut Out, &RunInfo) -> io::Result<()>) {
        self.each_report(|report, run| write(&mut *report.writer, &mut report.output.out, run));
    }

    /// A report that fails is dropped, and the others go on.
    fn each_report(&mut self, mut work: impl FnMut(&mut Report, &RunInfo) -> io::Result<()>) {
        let broken = self.reports.extract_if(.., |report| {
            work(report, &self.run).inspect_err(|error| self.faults.push(unwritable(&report.format, error))).is_err()
        });
        broken.for_each(|report| report.output.discard());
    }

    fn ending(&mut self, summary: &Summary) -> Ending {
        let milliseconds = |time: Duration| time.as_micros().div_ceil(1_000) as u64;
        let (duration_ms, rerun_ms) = (milliseconds(summary.duration), milliseconds(summary.rerun_duration));
        Ending {
            errors: summary.errors.iter().map(|error| self.fold.error(error)).collect(),
            notes: summary.notes.iter().map(ToString::to_string).collect(),
            logs: std::mem::take(&mut self.fold.stray_logs),
            summary: Totals { steps_passed: summary.steps_passed, duration_ms, rerun_ms, ..self.totals },
            exit_code: summary.exit_code,
        }
    }

    fn end(&mut self, mut ending: Ending) -> Result<(), Diagnostic> {
        self.progress = None;
        let shows_notes = self.reports.iter().any(|report| report.format.kind.is_console);
        self.each_report(|report, run| {
            let Report { writer, output, .. } = report;
            writer.finish(&mut output.out, run, &ending).and_then(|()| output.commit()).inspect_err(|_| {
                ending.exit_code = ending.exit_code.max(2);
            })
        });
        ending.errors.retain(|error| !self.reports.iter().any(|report| report.writer.has_shown(error)));
        let last = self.faults.pop();
        ending.errors.extend(self.faults.drain(..).map(|fault| self.fold.error(&fault)));
        console::complain(&ending, !shows_notes);
        last.map_or(Ok(()), Err)
    }
}

impl Monitor for Reports {
    fn start(&mut self, start: &RunStart) -> Result<(), Diagnostic> {
        let (trace_url, shard) = (self.options.trace_url.take(), self.options.shard.take());
        self.run = RunInfo { trace_url, shard, ..describe::outline(start) };
        self.plan = start.plan.clone();
        if self.needs() == Needs::Everything {
            describe::add_sources(&mut self.run, &self.plan);
            describe::add_definitions(&mut self.run, &self.plan.registry);
        }
        self.fold = Fold::new(self.plan.registry.clone(), self.needs());
        self.progress.iter().for_each(|progress| progress.start(self.plan.tests().count()));
        self.begin()
    }

    fn event(&mut self, event: &Event) {
        match self.fold.event(event) {
            None => {}
            Some(Folded::Pass) => self.totals.passed += 1,
            Some(Folded::Test(mut test)) => self.test(&mut test),
            Some(Folded::Hook(hook)) => self.hook(&hook),
        }
    }

    fn idle(&mut self) {
        self.each_report(|Report { writer, output, .. }, run| {
            writer.idle(&mut output.out, run).and_then(|()| output.show())
        });
        if let Some(progress) = &mut self.progress {
            progress.draw(self.totals, || self.fold.oldest_step());
        }
    }

    fn conclude(&mut self, summary: &mut Summary) {
        summary.exit_code = summary.exit_code.max(self.has_failing_test.into());
        self.reviewers.iter_mut().for_each(|reviewer| reviewer.conclude(&self.run, summary));
        self.each_report(|report, _| io::Write::flush(&mut report.output.out));
        self.faults.drain(..).for_each(|fault| summary.fail(2, fault));
    }

    fn finish(&mut self, summary: &Summary) -> Result<(), Diagnostic> {
        if self.needs() == Needs::Everything {
            describe::add_sources(&mut self.run, &self.plan);
        }
        let ending = self.ending(summary);
        self.end(ending)
    }
}

impl Report {
    fn open(
        format: &Format,
        to: &Destination,
        options: &ReportOptions,
        progress: Option<&Progress>,
    ) -> io::Result<Self> {
        let colour = match to {
            Destination::Stdout => Some(anstream::AutoStream::choice(&io::stdout())),
            Destination::Stderr => Some(anstream::AutoStream::choice(&io::stderr())),
            _ => None,
        };
        let styled = colour.is_some_and(|choice| choice != anstream::ColorChoice::Never);
        let screen = Screen { styled, is_standard: colour.is_some(), suggest_rerun: options.suggest_rerun };
        let output = Output::open(to, format.kind, |sink| match progress.filter(|_| screen.is_standard) {
            Some(progress) => progress.above(sink),
            None => sink,
        })?;
        Ok(Self { format: format.clone(), writer: (format.kind.writer)(screen), output })
    }
}

fn unwritable(format: &Format, error: &io::Error) -> Diagnostic {
    let place = format.path().map_or("standard output".into(), |path| path.display().to_string());
    let remedy = match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "free some space, or write it somewhere else".into()
        }
        _ => format!("name a file that can be written, as in `--format {}:PATH`", format.name()),
    };
    Diagnostic::new(format!("cannot write the {} report to {place}: {error}", format.name())).help(remedy)
}
