//! The quarantine's say in a live run.

use std::collections::HashMap;
use std::sync::Arc;

use haibun_core::Diagnostic;
use haibun_core::event::TestStatus;
use haibun_core::run::Forgive;
use haibun_reports::Reviewer;
use haibun_reports::record::{RunInfo, TestRecord};
use jiff::civil::Date;

use super::{Entry, Quarantine, QuarantineConfig};
use crate::sighting::today;
use crate::site::Site;

/// Judges failures by the entries as they were when the run started. As a reviewer, it gives its reasons.
#[derive(Clone)]
pub struct Warden {
    entries: Arc<HashMap<String, Entry>>,
    config: QuarantineConfig,
    today: Date,
}

impl Warden {
    /// Reads the entries of `profile`.
    pub fn new(quarantine: &Quarantine, profile: Option<&str>) -> Result<Self, Diagnostic> {
        let own = quarantine.read()?.into_iter().filter(|((own, _), _)| own.as_deref() == profile);
        let entries = Arc::new(own.map(|((_, test), entry)| (test, entry)).collect());
        Ok(Self { entries, config: quarantine.config, today: today() })
    }

    /// What the executor asks about each failure.
    pub fn forgiveness(&self) -> Forgive {
        let Self { entries, config, today } = self.clone();
        Box::new(move |test, failure| {
            entries
                .get(&test.id)
                .is_some_and(|entry| entry.objection(&Site::live(test, failure), &config, today).is_none())
        })
    }
}

impl Reviewer for Warden {
    fn review(&mut self, _: &RunInfo, test: &mut TestRecord) {
        let (Some(entry), Some(attempt)) = (self.entries.get(&test.id), test.failed_attempt()) else { return };
        let sites: Vec<_> = attempt.failures().into_iter().map(|failure| Site::recorded(attempt, failure)).collect();
        let objection = sites.iter().find_map(|site| entry.objection(site, &self.config, self.today));
        let note = match (test.status, objection) {
            (TestStatus::Quarantined, None) => format!("in quarantine since {}: {}", entry.since, entry.reason),
            (TestStatus::Quarantined | TestStatus::Failed, Some(why)) => {
                // The executor asks only about the deciding failure, and a hook of that step may have failed after it.
                (test.status, test.fails_run) = (TestStatus::Failed, true);
                format!("the quarantine does not forgive this, since {why}")
            }
            _ => return,
        };
        test.note = Some(test.note.take().map_or(note.clone(), |earlier| format!("{note}; {earlier}")));
    }
}
