//! Lines of a narrative, matched and then run, since arguments, templates and domains are read only by a running step.
#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use haibun_core::event::{Event, EventKind};
use haibun_core::run::{Interrupt, Options, run};
use haibun_core::syntax::Dialect;
use haibun_core::{FailureKind, Monitor};
use haibun_fuzz::{plan, show, start_afresh};
use tokio::runtime::Runtime;

const SET_UP: &str = "Backgrounds: base\nordered set of size is [\"small\", \"large\"]\nset a to \"1\"\n";
/// A run that is still going after this many events is in a long loop.
const EVENTS: usize = 2_000;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

struct Referee {
    events: usize,
    interrupt: Interrupt,
}

impl Monitor for Referee {
    fn event(&mut self, event: &Event) {
        self.events += 1;
        let name = event.node.name();
        if self.events > EVENTS
            || ["pause for", "step delay"].iter().any(|wait| name.get().to_lowercase().contains(wait))
        {
            self.interrupt.raise(130);
        }
        if let EventKind::Finished(outcome) = &event.kind
            && let Some(failure) = &outcome.failure
            && event.node.attempt().is_some()
            && event.node.step().is_none()
        {
            // The runner catches a step's panic before the fuzzer can see it.
            assert_ne!(failure.kind(), FailureKind::Panic, "{}", failure.diagnostic());
            show(&failure.diagnostic());
        }
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    start_afresh();
    let plan = plan("input.feature", &format!("{SET_UP}{text}"), Some(Dialect::Narrative));
    let options = Options { until_timeout: Duration::ZERO, ..Options::default() };
    let referee = Referee { events: 0, interrupt: options.interrupt.clone() };
    run(Ok(plan), options, RUNTIME.handle(), &mut vec![Box::new(referee)]);
});
