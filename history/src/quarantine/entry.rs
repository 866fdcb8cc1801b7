//! One test's time in quarantine.

use haibun_core::event::TestStatus;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::QuarantineConfig;
use crate::site::Site;

/// The failure in a row from which on nothing is forgiven.
const BROKEN_AFTER: u32 = 3;
/// How many runs an entry knows that it has counted.
const KNOWN_RUNS: usize = 10;

#[derive(Clone, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Entry {
    pub(super) test: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) profile: Option<String>,
    pub(super) reason: String,
    #[serde(with = "date")]
    pub(super) since: Date,
    /// An entry that a person added may have none until the test next fails.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) step: Option<Site>,
    /// First-attempt passes in a row.
    #[serde(default)]
    pub(super) passes: u32,
    /// Failed runs in a row. Once the entry is broken, it stays so.
    #[serde(default)]
    failures: u32,
    /// Short ids of the latest runs, so that a report which is merged or imported again counts once.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    counted_runs: String,
}

impl Entry {
    pub(super) fn new(test: String, profile: Option<String>, reason: String, since: Date, step: Option<Site>) -> Self {
        Self { test, profile, reason, since, step, passes: 0, failures: 0, counted_runs: String::new() }
    }

    /// Why it forgives nothing any more.
    pub(super) fn lapse(&self, config: &QuarantineConfig, today: Date) -> Option<String> {
        let expiry = self.since.saturating_add(jiff::SignedDuration::from_hours(24 * i64::from(config.expire_days)));
        let broken = (self.failures >= BROKEN_AFTER).then(|| format!("it failed {BROKEN_AFTER} runs in a row"));
        // A day's leeway is for time zones.
        let is_ahead = self.since.yesterday().is_ok_and(|eve| eve > today);
        let ahead = is_ahead.then(|| format!("its entry is dated {}, which is still to come", self.since));
        broken.or(ahead).or((today >= expiry).then(|| format!("its entry expired on {expiry}")))
    }

    /// Why a failure at `site` is not forgiven.
    pub(super) fn objection(&self, site: &Site, config: &QuarantineConfig, today: Date) -> Option<String> {
        let with_this_failure = Self { failures: self.failures.saturating_add(1), ..self.clone() };
        let elsewhere = self.step.as_ref().filter(|step| !step.covers(site));
        let elsewhere = elsewhere.map(|step| format!("its entry is for a failure at {step}"));
        with_this_failure.lapse(config, today).or(elsewhere)
    }

    /// Counts how the test ended in the run with the short id `run`.
    pub(super) fn count(&mut self, run: &str, status: TestStatus, site: Option<&Site>) {
        let mut runs: Vec<_> = self.counted_runs.split_whitespace().collect();
        if runs.contains(&run) {
            return;
        }
        runs.push(run);
        self.counted_runs = runs[runs.len().saturating_sub(KNOWN_RUNS)..].join(" ");
        self.passes = if status == TestStatus::Passed { self.passes.saturating_add(1) } else { 0 };
        if self.failures < BROKEN_AFTER {
            self.failures =
                if matches!(status, TestStatus::Passed | TestStatus::Flaky) { 0 } else { self.failures + 1 };
        }
        if self.step.is_none() && status != TestStatus::Undefined {
            self.step = site.cloned();
        }
    }
}

mod date {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Date;

    pub(super) fn serialize<S: Serializer>(date: &Date, json: S) -> Result<S::Ok, S::Error> {
        json.collect_str(date)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(json: D) -> Result<Date, D::Error> {
        let text = String::deserialize(json)?;
        text.parse().map_err(|_| serde::de::Error::custom(format!("`{text}` is no date such as 2030-12-31")))
    }
}
