//! `haibun run`: from flags, variables and files to a plan, its options and its monitors.

use std::time::Duration;

use haibun_core::plan::Plan;
use haibun_core::run::{self, Interrupt, Options, Rerun, Retry};
use haibun_core::{Diagnostic, Monitor};
use haibun_reports::{Format, ReportOptions, Reports, Reviewer};
use tokio::runtime::{Handle, Runtime};

use crate::cli::RunArgs;
use crate::commands::show_errors;
use crate::exit::{self, ExitGuard};
use crate::last_failed::LastFailed;
use crate::project::{Errors, Loaded, Project};
use crate::{Runner, distribute, libtest, memory, select, telemetry};

/// All that is gathered for a run. If that stops at an error, the reports still record it.
#[derive(Default)]
struct Session {
    options: Options,
    report_options: ReportOptions,
    monitors: Vec<Box<dyn Monitor>>,
    reviewers: Vec<Box<dyn Reviewer>>,
}

enum Prepared {
    Run(Plan),
    /// There is nothing to run, and this is the exit code.
    Done(u8),
}

pub(crate) fn run(mut args: RunArgs, mut runner: Runner) -> u8 {
    adapt(&mut args, &mut runner);
    if let Err(error) = args.output.spare(&args.memory, &[]) {
        return show_errors([error]);
    }
    if !args.libtest.list {
        // The last run's report may give this one its timings.
        let is_read = |format: &Format| args.shard.timings.as_ref().is_some_and(|timings| format.goes_to(timings));
        args.output.reports().iter().filter(|format| !is_read(format)).for_each(Format::remove_stale);
    }
    let stack_budget = crate::address_space::economize();
    let mut session = Session::default();
    let plan = match session.prepare(&args, &mut runner) {
        Ok(Prepared::Done(exit_code)) => return exit_code,
        Ok(Prepared::Run(plan)) => Ok(plan),
        Err(Errors(errors)) => Err(errors),
    };
    let Session { options, report_options, mut monitors, reviewers } = session;
    let mut reports = match Reports::open(args.output.reports(), report_options) {
        Ok(reports) => reports,
        Err(error) => return show_errors(plan.err().into_iter().flatten().chain([error])),
    };
    reviewers.into_iter().chain(runner.reviewers).for_each(|reviewer| _ = reports.reviewer(reviewer));
    // The reports come last, so that they record what the other monitors conclude.
    monitors.extend(runner.monitors);
    monitors.push(Box::new(reports));

    let (runtime, own_runtime) = match start_runtime(runner.runtime, runner.is_main.then_some(&options.interrupt)) {
        Ok(started) => started,
        Err(error) => return show_errors([Diagnostic::new(format!("cannot start the runtime: {error}"))]),
    };
    let guard = runner.is_main.then(ExitGuard::new);
    let ended = run::run(plan, Options { stack_budget, ..options }, &runtime, &mut monitors);
    drop(guard);
    show_errors(ended.unreported);
    // An abandoned step may never give its blocking task back.
    own_runtime.into_iter().for_each(Runtime::shutdown_background);
    if runner.is_main {
        haibun_core::Cleanup::run_all();
        std::mem::forget(ended.plan);
    }
    ended.summary.exit_code
}

/// Completes the arguments before anything reads them.
pub(crate) fn adapt(args: &mut RunArgs, runner: &mut Runner) {
    libtest::adapt(args);
    if args.paths.is_empty() {
        args.paths = std::mem::take(&mut runner.default_paths);
    }
}

/// The runtime for steps, and its owner unless it is the user's.
pub(crate) fn start_runtime(
    given: Option<Handle>,
    on_signal: Option<&Interrupt>,
) -> std::io::Result<(Handle, Option<Runtime>)> {
    let (handle, own) = match given {
        Some(handle) => (handle, None),
        None => Runtime::new().map(|own| (own.handle().clone(), Some(own)))?,
    };
    on_signal.into_iter().try_for_each(|interrupt| exit::watch_signals(&handle, interrupt.clone()))?;
    Ok((handle, own))
}

impl Session {
    fn prepare(&mut self, args: &RunArgs, runner: &mut Runner) -> Result<Prepared, Errors> {
        self.report_options.trace_url = args.output.trace_url.clone();
        let project = Project::open(&args.paths, &args.project)?;
        self.options = options(args, &project)?;
        self.report_options.trace_url = self.report_options.trace_url.take().or(project.config.trace_url.clone());
        self.report_options.suggest_rerun = self.options.rerun.is_none() && !args.running.no_rerun;

        let mut plan = plan(args, &project, runner, &mut self.options)?;
        self.report_options.shard = distribute::shard(&args.shard, &mut plan, &mut self.options)?;
        if let Some(exit_code) = libtest::apply(args, &project, &mut plan, &mut self.options)? {
            return Ok(Prepared::Done(exit_code));
        }

        let is_shard = self.report_options.shard.is_some();
        self.reviewers = memory::for_run(&args.memory, &project, is_shard, &mut self.options)?;
        self.monitors.extend(telemetry::configure(args, &project, runner.captures_tracing, &mut self.options)?);
        self.options.trace.limits_reruns = project.config.rerun.collect_traces == Some(false);
        // Under nextest or in a pool, processes run side by side, and each knows only a part of the result.
        if !self.options.dry_run && self.options.lock_folder.is_none() && args.shard.piece.is_none() {
            let last_failed = Box::new(LastFailed::new(&project.state_dir, project.profile.as_deref()));
            // Only a reviewer sees a verdict that another has changed, as a baseline does.
            if self.reviewers.is_empty() { self.monitors.push(last_failed) } else { self.reviewers.push(last_failed) }
        }
        Ok(Prepared::Run(plan))
    }
}

/// The selected tests. The values that they run with go into `options`.
pub(crate) fn plan(
    args: &RunArgs,
    project: &Project,
    runner: &mut Runner,
    options: &mut Options,
) -> Result<Plan, Errors> {
    let registry = project.registry(std::mem::take(&mut runner.steppers))?;
    let Loaded { mut plan, syntax_errors, entries, settings } = project.load(registry, &args.select)?;
    options.environment.extend(entries);
    options.settings = settings;
    if !syntax_errors.is_empty() {
        return Err(syntax_errors.into());
    }
    if let Some(wanted) = &mut runner.filter {
        select::narrow(&mut plan, "the runner's filter", wanted)?;
    }
    select::select(&mut plan, &args.select, &LastFailed::new(&project.state_dir, project.profile.as_deref()))?;
    Ok(plan)
}

/// A flag beats a `HAIBUN_*` variable, which beats the file.
pub(crate) fn options(args: &RunArgs, project: &Project) -> Result<Options, Diagnostic> {
    let (flags, config, environment, usual) =
        (&args.running, &project.config, &project.environment, Options::default());
    let folder = || Some(project.base.join(".").canonicalize().ok()?.file_name()?.to_string_lossy().into_owned());
    let name = environment.get::<String>("DESCRIPTION")?.or(config.name.clone()).or_else(folder);
    let step_timeout = flags.step_timeout.or(config.step_timeout.map(|time| time.0)).unwrap_or(usual.step_timeout);
    if step_timeout.is_zero() {
        return Err(Diagnostic::new("a step timeout of zero would fail every step").help("give a long one, such as 1h"));
    }
    let (rerun, usual_rerun) = (&config.rerun, Rerun::default());
    Ok(Options {
        name: name.map_or(usual.name.clone(), Into::into),
        profile: project.profile.clone(),
        jobs: flags.jobs.or(config.concurrency).map(usize::from),
        fail_fast: flags.fail_fast
            || environment.get("CONTINUE_AFTER_ERROR")?.map_or(config.fail_fast, |goes_on: bool| !goes_on),
        dry_run: args.select.dry_run,
        step_timeout,
        until_timeout: flags.until_timeout.or(config.until_timeout.map(|time| time.0)).unwrap_or(usual.until_timeout),
        step_delay: environment.get("STEP_DELAY")?.map(Duration::from_millis).unwrap_or_default(),
        log_level: flags
            .log_level
            .or(environment.get("LOG_LEVEL")?)
            .or(config.log_level.clone().map(|level| level.0))
            .unwrap_or_default(),
        retry: Retry {
            count: flags.retry.or(config.retry),
            after: flags.retry_after.or(config.retry_after.map(|time| time.0)).unwrap_or_default(),
            tags: flags.retry_tag_filter.clone().or(config.retry_tag_filter.clone().map(|tags| tags.0)),
            fail_on_flaky: flags.fail_on_flaky || config.fail_on_flaky,
        },
        rerun: (flags.rerun || rerun.enabled && !flags.no_rerun).then(|| Rerun {
            attempts: rerun.max_retries.unwrap_or(usual_rerun.attempts),
            log_level: rerun.log_level.clone().map_or(usual_rerun.log_level, |level| level.0),
            collect_payloads: rerun.collect_payloads.unwrap_or(usual_rerun.collect_payloads),
            max_tests: rerun.max_tests.unwrap_or(usual_rerun.max_tests),
            max_time: rerun.max_time.map(|time| time.0),
        }),
        ..usual
    })
}
