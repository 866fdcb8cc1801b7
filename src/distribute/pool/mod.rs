//! `haibun pool`: one run on several hosts.
//!
//! ```text
//! plan -> pieces -> GNU parallel -> ssh -> worker -> messages -> ledger -> merge -> reports
//!                                    |
//!                     a lease for each worker: its connection, and its copy of the project
//! ```

mod lease;
mod ledger;
mod messages;
mod order;
mod progress;
mod round;
mod shipment;
mod trace;
mod worker;

use std::path::PathBuf;

use haibun_core::event::Timestamp;
use haibun_core::plan::Plan;
use haibun_core::run::{self, Options};
use haibun_core::{Cleanup, Diagnostic, Monitor};
use haibun_reports::{ReportOptions, Reports, Reviewer};

use super::groups::{Group, groups};
use super::hosts::Host;
use super::{PoolArgs, piece};
use crate::commands::enter;
use crate::last_failed::LastFailed;
use crate::project::{Errors, Project};
use crate::{Runner, libtest, memory, session};
use lease::Lease;
use ledger::Ledger;
use order::Order;
use round::Round;
use shipment::Shipment;
use trace::Trace;
pub(crate) use worker::work;

/// A run that is planned, and needs only workers.
struct Pool {
    hosts: Vec<Host>,
    plan: Plan,
    groups: Vec<Group>,
    /// Whether the groups' weights come from `--timings`.
    is_timed: bool,
    options: Options,
    order: Order,
    shipment: Shipment,
    trace: Trace,
    reviewers: Vec<Box<dyn Reviewer>>,
    /// A private folder for control sockets and pieces.
    scratch: PathBuf,
    _removal: Cleanup,
}

pub(crate) fn pool(mut args: PoolArgs, mut runner: Runner) -> Result<u8, Errors> {
    enter(&args.run.project)?;
    session::adapt(&mut args.run, &mut runner);
    args.run.output.spare(&args.run.memory, &[])?;
    let mut report_options = ReportOptions { trace_url: args.run.output.trace_url.clone(), ..Default::default() };
    // Opening a report removes a stale one, which may be the timings. So planning comes first.
    let pool = Pool::prepare(&args, &mut runner, &mut report_options);
    let mut reports = Reports::open(args.run.output.reports(), report_options)?;
    let interrupt = pool.as_ref().map(|pool| pool.options.interrupt.clone()).unwrap_or_default();
    let (runtime, _own) = session::start_runtime(runner.runtime, runner.is_main.then_some(&interrupt))
        .map_err(|error| Diagnostic::new(format!("cannot start the runtime: {error}")))?;
    let mut pool = match pool {
        Ok(pool) => pool,
        Err(Errors(errors)) => {
            let mut monitors: Vec<Box<dyn Monitor>> = vec![Box::new(reports)];
            return Ok(run::run(Err(errors), Options::default(), &runtime, &mut monitors).summary.exit_code);
        }
    };

    let (began, mut ledger) = (Timestamp::now(), Ledger::default());
    pool.run(&mut ledger);
    let Pool { plan, options, trace, reviewers, scratch, _removal, .. } = pool;
    let mut record = ledger.close(plan, &options, began, &runtime, &scratch)?;
    trace.end(&mut record);
    reviewers.into_iter().for_each(|reviewer| _ = reports.reviewer(reviewer));
    Ok(reports.replay(record)?)
}

impl Pool {
    fn prepare(args: &PoolArgs, runner: &mut Runner, report_options: &mut ReportOptions) -> Result<Self, Errors> {
        let run = &args.run;
        let mut project = Project::open(&run.paths, &run.project)?;
        report_options.trace_url = report_options.trace_url.take().or(project.config.trace_url.clone());
        let hosts = hosts(args, &project)?;
        let mut order = Order::new(args, &mut project)?;
        let mut options = session::options(run, &project)?;
        report_options.suggest_rerun = options.rerun.is_none() && !run.running.no_rerun;
        let mut plan = session::plan(run, &project, runner, &mut options)?;
        let timings = run.shard.apply_timings(&mut plan, &options)?;
        if libtest::apply(run, &project, &mut plan, &mut options)?.is_some() {
            return Err(Diagnostic::new("`--list` starts no pool").help("use `haibun --list`").into());
        }
        let (mut groups, is_timed) = (groups(&plan, &timings), timings.knows_any_of(&plan));
        if run.select.order.is_some() {
            groups.sort_by_key(|group| group.units.iter().min().copied());
        }
        let shipment = Shipment::of(run, &project, &plan, hosts.iter().any(|host| host.login.is_some()))?;
        let mut reviewers = Vec::new();
        if !options.dry_run {
            reviewers = memory::for_merge(&run.memory, &project)?;
            reviewers.push(Box::new(LastFailed::new(&project.state_dir, project.profile.as_deref())));
        }
        round::find_parallel()?;
        let scratch = scratch()?;
        let folder = scratch.clone();
        let _removal = Cleanup::new(move || _ = std::fs::remove_dir_all(folder));
        let trace = Trace::start(run, &project, &mut options)?;
        order.env.insert("TRACEPARENT".into(), trace.context());
        Ok(Self { hosts, plan, groups, is_timed, options, order, shipment, trace, reviewers, scratch, _removal })
    }

    fn run(&mut self, ledger: &mut Ledger) {
        let mut leases = Lease::take_all(&self.hosts, &self.shipment, &self.scratch, &self.options.interrupt, ledger);
        let progress = progress::Progress::new(self.plan.tests().count());
        let is_serial = |group: &Group| group.units.iter().any(|&unit| self.plan.units[unit].is_serial());
        let (serial, shared): (Vec<_>, Vec<_>) = std::mem::take(&mut self.groups).into_iter().partition(is_serial);
        for (mut groups, most_workers) in [(shared, usize::MAX), (serial, 1)] {
            // A round settles all its work or loses a worker, so there are few of them.
            while !groups.is_empty() && !ledger.is_halted(&self.options) {
                let living = leases.iter_mut().filter_map(|lease| (!lease.is_lost()).then_some(lease));
                let workers: Vec<_> = living.take(most_workers).collect();
                if workers.is_empty() {
                    break;
                }
                let pieces = piece::cut(&self.plan, &groups, &self.options, workers.len(), self.is_timed);
                if let Err(error) = Round::new(self, workers, &pieces, ledger, &progress).run() {
                    ledger.abandon(&error);
                }
                groups.iter_mut().for_each(|group| group.units.retain(|&unit| !ledger.is_settled(unit)));
                groups.retain(|group| !group.units.is_empty());
            }
        }
        Lease::end_all(leases, ledger);
    }
}

fn hosts(args: &PoolArgs, project: &Project) -> Result<Vec<Host>, Diagnostic> {
    if args.run.shard.shard.is_some() {
        return Err(Diagnostic::new("a pool splits the tests itself, so it takes no `--shard`"));
    }
    // A runner that makes up its own arguments would start a pool in each worker, without end.
    if !std::env::args_os().any(|word| word == "pool") {
        return Err(Diagnostic::new("a pool starts this program again, which must then read its command line")
            .help("end `main` with `Runner::main`, and give `pool` on the command line"));
    }
    let configured = project.config.pool.hosts.iter().map(|host| host.0.clone());
    let hosts = if args.hosts.is_empty() { configured.collect() } else { args.hosts.clone() };
    if hosts.is_empty() {
        return Err(Diagnostic::new("a pool needs hosts")
            .help("give `--hosts a,b,c`, or `pool.hosts` in config.json; `--hosts 4/:` is four workers here"));
    }
    Ok(hosts)
}

/// Not under `TMPDIR`, which may be too long for the path of a socket.
fn scratch() -> Result<PathBuf, Diagnostic> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let made = tempfile::Builder::new().prefix("haibun-pool.").permissions(private).tempdir_in("/tmp");
    made.map(tempfile::TempDir::keep).map_err(|error| Diagnostic::new(format!("cannot make a folder in /tmp: {error}")))
}

/// A word of a shell command.
fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
