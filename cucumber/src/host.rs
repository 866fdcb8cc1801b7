//! Keeps the suite's own code on the task that awaits the run, as cucumber-rs does. So its closures need not be `Send`,
//! its thread-locals and its executor are the ones it knows, and no two synchronous steps run at once. The runner's
//! workers only send calls there and wait.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use cucumber::World;
use futures::StreamExt;
use futures::channel::{mpsc, oneshot};
use futures::future::{self, Either};
use haibun_core::{Context, Failure, Reporter, Result, async_trait};

use crate::scenario::{AfterHook, BeforeHook, Call, Hooks, Scenario};
use crate::stepper::Seat;
use crate::tree::Placed;

/// How often a worker looks whether its call has had its turn.
const GLANCE: Duration = Duration::from_millis(50);
/// How long the others wait for a step that still blocks after its time has run out.
const GRACE: Duration = Duration::from_secs(3);

pub(crate) type Filter = Box<dyn Fn(&gherkin::Feature, Option<&gherkin::Rule>, &gherkin::Scenario) -> bool>;

enum Visit<W> {
    Scenario(mpsc::UnboundedReceiver<Request<W>>),
    Filter(Placed, std::sync::mpsc::Sender<bool>),
}

struct Request<W> {
    call: Call<W>,
    turn: Turn,
    reply: oneshot::Sender<Result>,
}

#[derive(Clone)]
struct Turn {
    reporter: Reporter,
    /// The worker keeps this alive for as long as it waits.
    has_begun: Weak<AtomicBool>,
    /// When it was first seen to block although nobody waits for it.
    overdue: Option<Instant>,
}

/// The call whose code is running at this moment.
#[derive(Clone, Default)]
struct Running(Arc<Mutex<Option<Turn>>>);

impl Running {
    fn turn(&self) -> MutexGuard<'_, Option<Turn>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fails once a call has blocked the thread for too long to hope for.
    fn check(&self) -> Result {
        let mut turn = self.turn();
        let Some(turn) = turn.as_mut().filter(|turn| turn.has_begun.strong_count() == 0) else { return Ok(()) };
        if turn.overdue.get_or_insert_with(Instant::now).elapsed() < GRACE {
            return Ok(());
        }
        let node = turn.reporter.node();
        let place = node.ancestry().find_map(|node| node.place()).map(|place| format!(" ({place})"));
        let culprit = format!("`{}`{}", node.name().expose(), place.unwrap_or_default());
        Err(Failure::error(format!("the thread that runs cucumber-rs steps is blocked by {culprit}"))
            .help("with `run_in_parallel`, a step that blocks harms only its own scenario"))
    }
}

/// The awaiting task's side.
pub(crate) struct Host<W> {
    visits: mpsc::UnboundedReceiver<Visit<W>>,
    running: Running,
}

/// The other threads' way to the host.
pub(crate) struct Door<W> {
    visits: mpsc::UnboundedSender<Visit<W>>,
    running: Running,
}

impl<W: World> Host<W> {
    pub(crate) fn new() -> (Self, Arc<Door<W>>) {
        let ((sender, visits), running) = (mpsc::unbounded(), Running::default());
        (Self { visits, running: running.clone() }, Arc::new(Door { visits: sender, running }))
    }

    pub(crate) async fn serve(self, hooks: &Arc<Hooks<impl BeforeHook<W>, impl AfterHook<W>>>, filter: Option<Filter>) {
        let receive = async |visit| match visit {
            Visit::Scenario(requests) => attend(Scenario::new(hooks.clone()), requests, &self.running).await,
            Visit::Filter(placed, reply) => {
                let (feature, rule, scenario) = placed.parts();
                _ = reply.send(filter.as_ref().is_none_or(|filter| filter(feature, rule, scenario)));
            }
        };
        self.visits.for_each_concurrent(None, |visit| receive(visit)).await;
    }
}

/// A call that its worker has given up, after a timeout or a signal, is dropped.
async fn attend<W: World>(
    mut scenario: Scenario<W, impl BeforeHook<W>, impl AfterHook<W>>,
    mut requests: mpsc::UnboundedReceiver<Request<W>>,
    running: &Running,
) {
    while let Some(Request { call, turn, mut reply }) = requests.next().await {
        turn.has_begun.upgrade().inspect(|has_begun| has_begun.store(true, Ordering::Relaxed));
        let mut work = pin!(scenario.perform(&turn.reporter, call));
        let watched = std::future::poll_fn(|task| {
            *running.turn() = Some(turn.clone());
            let polled = work.as_mut().poll(task);
            *running.turn() = None;
            polled
        });
        if let Either::Right((result, _)) = future::select(reply.cancellation(), watched).await {
            _ = reply.send(result);
        }
    }
}

impl<W: World> Door<W> {
    pub(crate) fn seat(&self) -> Box<dyn Seat<W>> {
        let (requests, received) = mpsc::unbounded();
        _ = self.visits.unbounded_send(Visit::Scenario(received));
        Box::new(Guest { requests, running: self.running.clone() })
    }

    /// Asks the filter. If that panics, the host is gone, and the test is kept so that it fails.
    pub(crate) fn admits(&self, placed: Placed) -> bool {
        let (reply, answer) = std::sync::mpsc::channel();
        _ = self.visits.unbounded_send(Visit::Filter(placed, reply));
        answer.recv().unwrap_or(true)
    }

    /// Waits for the host to be out of the suite's code, and tells whether it never will be.
    pub(crate) fn is_stuck(&self) -> bool {
        while self.running.turn().is_some() && self.running.check().is_ok() {
            std::thread::sleep(GLANCE);
        }
        self.running.check().is_err()
    }
}

struct Guest<W> {
    requests: mpsc::UnboundedSender<Request<W>>,
    running: Running,
}

#[async_trait(?Send)]
impl<W: World> Seat<W> for Guest<W> {
    async fn call(&mut self, cx: &Context, call: Call<W>) -> Result {
        self.running.check()?;
        let (has_begun, (reply, mut answer)) = (Arc::new(AtomicBool::new(false)), oneshot::channel());
        let turn = Turn { reporter: Reporter::clone(cx), has_begun: Arc::downgrade(&has_begun), overdue: None };
        _ = self.requests.unbounded_send(Request { call, turn, reply });
        // The time that other scenarios' steps take is not this one's.
        let answer = loop {
            match cx.untimed(tokio::time::timeout(GLANCE, &mut answer)).await {
                Ok(answer) => break answer,
                Err(_) if has_begun.load(Ordering::Relaxed) => break answer.await,
                Err(_) => self.running.check()?,
            }
        };
        answer.unwrap_or_else(|_| Err(Failure::error("the future that runs the suite was dropped")))
    }
}
