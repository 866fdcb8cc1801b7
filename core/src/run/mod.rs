//! Runs a plan.
//!
//! The thread that calls [`run`] feeds the monitors. A supervisor thread starts workers on demand and watches their
//! deadlines. Each worker takes jobs from the [`Scheduler`](scheduler::Scheduler), blocks on the shared runtime, and
//! writes what happens in a [`Journal`], which is all that the supervisor needs to close a job that is stuck.

mod attempt;
mod cleanup;
mod conclusion;
mod features;
mod guard;
mod hooks;
mod journal;
mod locks;
mod options;
mod outbox;
mod pool;
mod scheduler;
mod step;
mod supervisor;
mod unrun;
mod waypoint;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::event::{Event, EventKind, Monitor, Node, RunStart, Summary, Timestamp};
use crate::plan::Plan;
use crate::{Diagnostic, Masked, Outcome};
pub use cleanup::Cleanup;
pub use options::{Forgive, Interrupt, Options, Rerun, Resources, Retry};
use outbox::Outbox;

pub(crate) use guard::guarded;
pub(crate) use journal::Journal;
pub(crate) use step::Invocation;
pub(crate) use waypoint::Call;

/// What all threads of a run share.
pub(crate) struct Run {
    pub(crate) plan: Arc<Plan>,
    pub(crate) options: Options,
    root: Arc<Node>,
    outbox: Outbox,
    /// Whether a step has had to wait since the supervisor last looked, so that more workers would help.
    has_waited: AtomicBool,
    /// What steps want the summary to say, each once.
    notes: Mutex<indexmap::IndexSet<Masked>>,
    /// The spans whose contexts any test or hook has passed on.
    pub(crate) passed_on: Mutex<foldhash::HashSet<crate::event::SpanId>>,
}

/// The most notes from steps that a summary shows.
const NOTES: usize = 20;

/// Runs the tests of `plan`, or reports the errors that kept it from being made.
pub fn run(
    plan: Result<Plan, Vec<Diagnostic>>,
    options: Options,
    runtime: &tokio::runtime::Handle,
    monitors: &mut Vec<Box<dyn Monitor>>,
) -> Ended {
    let mut summary = Summary::default();
    let plan = Arc::new(plan.unwrap_or_else(|errors| {
        errors.into_iter().for_each(|error| summary.fail(2, error));
        Plan::default()
    }));
    let root = Arc::new(Node::run(options.name.clone(), &options.trace));
    let (profile, dry_run) = (options.profile.clone(), options.dry_run);
    let start = RunStart { node: root.clone(), plan: plan.clone(), profile, dry_run };
    let mut unreported = Vec::new();
    monitors.retain_mut(|monitor| monitor.start(&start).map_err(|error| unreported.push(error)).is_ok());
    if !unreported.is_empty() {
        summary.fail(2, Diagnostic::new("no test ran, since a monitor could not start"));
    }

    let run = Arc::new(Run {
        plan,
        options,
        root,
        outbox: Outbox::default(),
        has_waited: AtomicBool::new(false),
        notes: Mutex::default(),
        passed_on: Mutex::default(),
    });
    run.emit(&run.root, EventKind::Started);
    let mut outcome = Outcome::from(crate::Failure::error("the run could not start"));
    if summary.exit_code == 0 {
        (summary, outcome) = std::thread::scope(|scope| {
            let supervisor = scope.spawn(|| supervisor::supervise(&run, runtime));
            run.outbox.deliver(monitors, || supervisor.is_finished());
            supervisor.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
    }
    run.emit(&run.root, EventKind::Finished(outcome));
    run.outbox.deliver(monitors, || true);

    monitors.iter_mut().for_each(|monitor| monitor.conclude(&mut summary));
    unreported.extend(monitors.iter_mut().filter_map(|monitor| monitor.finish(&summary).err()));
    if !unreported.is_empty() {
        summary.exit_code = summary.exit_code.max(2);
    }
    Ended { summary, unreported, plan: run.plan.clone() }
}

/// The end of a run.
pub struct Ended {
    /// How it ended.
    pub summary: Summary,
    /// The monitors' own errors, which the caller must show.
    pub unreported: Vec<Diagnostic>,
    /// What ran. A process that is about to exit need not take the time to drop it.
    pub plan: Arc<Plan>,
}

impl Run {
    pub(crate) fn note(&self, note: Masked) {
        lock(&self.notes).insert(note);
    }

    fn notes(&self) -> Vec<Masked> {
        let mut notes: Vec<_> = lock(&self.notes).drain(..).collect();
        notes.sort_by(|a, b| a.expose().cmp(b.expose()));
        let more = notes.split_off(NOTES.min(notes.len())).len();
        notes.extend((more > 0).then(|| format!("{more} more notes from steps are not shown").into()));
        notes
    }

    /// Reports something that happened outside any job.
    fn emit(&self, node: &Arc<Node>, kind: EventKind) {
        let time = if matches!(kind, EventKind::Started) { node.started } else { Timestamp::now() };
        self.outbox.post([Event { node: node.clone(), time, kind }]);
    }

    fn open(&self, node: Node) -> Arc<Node> {
        let node = Arc::new(node);
        self.emit(&node, EventKind::Started);
        node
    }
}

/// No lock here guards an invariant that a panic could break.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The cores that the process may use. Finding out reads files, so it is done once.
pub(crate) fn cores() -> usize {
    static CORES: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}
