//! Gets requests to the collector, and accounts for every item.
//!
//! All counting happens on the caller's thread. Couriers on one other thread post the requests and report back.

mod answer;
mod courier;
mod receipt;
mod resend;
mod spool;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;
use tokio::sync::watch;

use crate::settings::Endpoint;
use crate::signal::{Batch, Signal};
use answer::Answer;
use courier::{Courier, Progress, Report};
pub(crate) use receipt::Receipt;
use receipt::Tally;
pub(crate) use resend::resend;
pub(crate) use spool::Spool;

/// The bytes of one signal that may wait for an answer. Past that the caller waits, or the rest is saved.
const QUEUE_BYTES: usize = 12 << 20;
/// How long we wait in all for a collector that settles nothing. Each request that it settles renews this.
const PATIENCE: Duration = Duration::from_millis(3500);
/// What the other signals have left once one has used up its patience, since they likely share its collector.
const GRACE: Duration = Duration::from_millis(300);

pub(crate) struct Delivery {
    lanes: [Lane; 3],
    spool: Spool,
    runtime: Option<Runtime>,
    reports: (Sender<Report>, Receiver<Report>),
    /// Tells couriers to stop backing off, since the run is over.
    hurry: watch::Sender<()>,
    /// Whether any request was ever answered. If so, a closed port is a restart, and worth waiting for.
    has_answered: bool,
    next_id: u64,
}

/// The requests of one signal.
#[derive(Default)]
struct Lane {
    courier: Option<Arc<Courier>>,
    queue: BTreeMap<u64, Queued>,
    bytes: usize,
    /// How long we have been held up since a request was last settled.
    waited: Duration,
    settled_at: Option<Instant>,
    /// Whether the last try could not even connect.
    is_unreachable: bool,
    last_cause: Option<String>,
    tally: Tally,
}

struct Queued {
    batch: Batch,
    in_flight: bool,
    /// Whether an earlier try may have arrived.
    may_have_arrived: bool,
}

impl Delivery {
    pub(crate) fn new(endpoints: &[Option<Endpoint>; 3], spool: Spool) -> Self {
        let lanes = endpoints.each_ref().map(|endpoint| Lane {
            courier: endpoint.clone().map(|endpoint| Arc::new(Courier::new(endpoint))),
            tally: Tally { label: endpoint.as_ref().map(|endpoint| endpoint.label.clone()), ..Tally::default() },
            ..Lane::default()
        });
        let (reports, hurry) = (channel(), watch::Sender::new(()));
        Self { lanes, spool, runtime: None, reports, hurry, has_answered: false, next_id: 0 }
    }

    pub(crate) fn takes(&self, signal: Signal) -> bool {
        self.lanes[signal as usize].courier.is_some()
    }

    /// Queues a request, waiting for room as long as the collector keeps answering.
    pub(crate) fn submit(&mut self, batch: Batch) {
        let index = batch.signal as usize;
        let Some(courier) = self.lanes[index].courier.clone().filter(|_| self.lanes[index].tally.declined == 0) else {
            return self.decline(&batch);
        };
        self.wait_for(|delivery, signal| signal == batch.signal && delivery.lanes[index].bytes >= QUEUE_BYTES);
        let queued = Queued { batch: batch.clone(), in_flight: false, may_have_arrived: false };
        if self.lanes[index].bytes >= QUEUE_BYTES {
            return self.save(&queued);
        }
        let delivering = courier.deliver(self.next_id, batch, self.reports.0.clone(), self.hurry.subscribe());
        match self.runtime() {
            Ok(runtime) => drop(runtime.spawn(delivering)),
            Err(error) => {
                self.lanes[index].last_cause = Some(format!("cannot start a thread: {error}"));
                return self.save(&queued);
            }
        }
        self.lanes[index].bytes += queued.batch.protobuf.len();
        self.lanes[index].queue.insert(self.next_id, queued);
        self.next_id += 1;
    }

    /// Waits for what is on its way, and saves what is left.
    pub(crate) fn close(mut self) -> Receipt {
        self.take_reports();
        // A collector may have come up since the last try.
        self.lanes.iter_mut().for_each(|lane| lane.is_unreachable = false);
        self.hurry.send_replace(());
        self.wait_for(|delivery, signal| !delivery.lanes[signal as usize].queue.is_empty());
        self.lanes.iter().filter_map(|lane| lane.courier.as_ref()).for_each(|courier| courier.stop());
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
        self.take_reports();
        for signal in Signal::ALL {
            std::mem::take(&mut self.lanes[signal as usize].queue).values().for_each(|queued| self.save(queued));
        }
        Receipt::new(self.lanes.map(|lane| lane.tally), self.spool.into_saved())
    }

    pub(crate) fn take_reports(&mut self) {
        while let Ok(report) = self.reports.1.try_recv() {
            self.take(report);
        }
    }

    fn runtime(&mut self) -> std::io::Result<&Runtime> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let build = || builder.worker_threads(1).thread_name("haibun-otel").enable_all().build();
        let runtime = self.runtime.take().map_or_else(build, Ok)?;
        Ok(self.runtime.insert(runtime))
    }

    /// Blocks while a signal `is_behind` and there is hope for it.
    fn wait_for(&mut self, is_behind: impl Fn(&Self, Signal) -> bool) {
        loop {
            self.take_reports();
            let behind = Signal::ALL.into_iter().filter(|signal| is_behind(self, *signal));
            let lanes = behind.map(|signal| &self.lanes[signal as usize]);
            let hopeful = lanes.filter(|lane| lane.waited < PATIENCE && (self.has_answered || !lane.is_unreachable));
            let Some(left) = hopeful.map(|lane| PATIENCE - lane.waited).min() else { return };
            let start = Instant::now();
            let report = self.reports.1.recv_timeout(left);
            self.charge(start.elapsed());
            report.into_iter().for_each(|report| self.take(report));
        }
    }

    fn charge(&mut self, time: Duration) {
        let mut ran_out = false;
        for lane in self.lanes.iter_mut().filter(|lane| !lane.queue.is_empty() && lane.waited < PATIENCE) {
            lane.waited += time;
            ran_out |= lane.waited >= PATIENCE;
        }
        let is_quiet = |lane: &&mut Lane| lane.settled_at.is_none_or(|time| time.elapsed() >= PATIENCE);
        for lane in self.lanes.iter_mut().filter(|_| ran_out).filter(is_quiet) {
            lane.waited = lane.waited.max(PATIENCE - GRACE);
        }
    }

    fn take(&mut self, Report { signal, id, progress }: Report) {
        let lane = &mut self.lanes[signal as usize];
        let Some(queued) = lane.queue.get_mut(&id) else { return };
        let went_out = std::mem::replace(&mut queued.in_flight, matches!(progress, Progress::Posting));
        let Progress::Done(answer) = progress else { return };
        lane.is_unreachable = matches!(answer, Answer::Unreachable(_));
        self.has_answered |= !matches!(answer, Answer::Unreachable(_) | Answer::Unanswered(_));
        queued.may_have_arrived |= went_out && matches!(answer, Answer::Unanswered(_) | Answer::Garbled(_));
        if let Answer::Unreachable(cause) | Answer::Unanswered(cause) | Answer::Busy(cause, _) = answer {
            lane.last_cause = Some(cause);
            return;
        }
        let Some(queued) = lane.queue.remove(&id) else { return };
        (lane.waited, lane.settled_at, lane.last_cause) = (Duration::ZERO, Some(Instant::now()), None);
        lane.bytes -= queued.batch.protobuf.len();
        self.settle(&queued, answer);
    }

    fn settle(&mut self, queued: &Queued, answer: Answer) {
        let (batch, lane) = (&queued.batch, &mut self.lanes[queued.batch.signal as usize]);
        let is_optional = batch.signal != Signal::Traces && lane.courier.as_ref().is_some_and(|c| c.endpoint.is_shared);
        match answer {
            Answer::Taken { rejected, remark } => {
                let rejected = rejected.min(batch.items);
                lane.tally.accepted += batch.items - rejected;
                lane.tally.rejected += rejected;
                remark.into_iter().for_each(|remark| lane.tally.add_cause(remark));
                if rejected == batch.items {
                    self.spool.keep_refused(batch);
                }
            }
            Answer::NoSuchService(_) if is_optional => self.decline(batch),
            Answer::NoSuchService(cause) => {
                let hint = lane.courier.as_ref().and_then(|courier| courier.endpoint.doubled_path_hint());
                lane.last_cause = Some(cause + &hint.unwrap_or_default());
                self.save(queued);
            }
            answer => {
                lane.last_cause = answer.into_cause();
                self.save(queued);
            }
        }
    }

    /// There is no place for this signal, which is no fault.
    fn decline(&mut self, batch: &Batch) {
        self.lanes[batch.signal as usize].tally.declined += batch.items;
        self.spool.keep_refused(batch);
    }

    fn save(&mut self, Queued { batch, in_flight, may_have_arrived }: &Queued) {
        let Lane { tally, last_cause, .. } = &mut self.lanes[batch.signal as usize];
        *if *in_flight || *may_have_arrived { &mut tally.unconfirmed } else { &mut tally.unsent } += batch.items;
        tally.add_cause(last_cause.clone().unwrap_or_else(|| format!("no answer within {PATIENCE:?}")));
        self.spool.keep(batch);
    }
}
