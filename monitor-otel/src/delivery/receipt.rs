//! What arrived, and why the rest did not.

use haibun_core::{Diagnostic, Masked};

use super::spool::Saved;
use crate::signal::Signal;

const MOST_CAUSES: usize = 3;

pub(crate) struct Receipt {
    tallies: [Tally; 3],
    pub(super) saved: Saved,
    pub(crate) file_errors: Vec<Diagnostic>,
}

/// Every item of a signal is in exactly one of these counts.
#[derive(Default)]
pub(super) struct Tally {
    /// The endpoint, if the signal has one.
    pub(super) label: Option<String>,
    pub(super) accepted: u64,
    pub(super) rejected: u64,
    pub(super) unsent: u64,
    pub(super) unconfirmed: u64,
    /// For an endpoint that does not take the signal at all.
    pub(super) declined: u64,
    pub(super) sampled_out: u64,
    pub(super) causes: Vec<String>,
}

impl Receipt {
    pub(super) fn new(tallies: [Tally; 3], saved: Saved) -> Self {
        Self { tallies, saved, file_errors: Vec::new() }
    }

    pub(crate) fn set_sampled_out(&mut self, spans: u64) {
        let tally = &mut self.tallies[Signal::Traces as usize];
        tally.sampled_out = if tally.label.is_some() { spans } else { 0 };
    }

    /// Whether all that should have arrived is known to have.
    pub(crate) fn is_complete(&self) -> bool {
        self.tallies.iter().all(|tally| tally.rejected + tally.unsent + tally.unconfirmed == 0)
    }

    /// One line for each endpoint that accepted everything, and one for each signal with more to tell.
    /// `endpoint` is the one that `haibun send` would not find by itself.
    pub(crate) fn lines(&self, endpoint: Option<&str>) -> Vec<Masked> {
        let signals = Signal::ALL.into_iter().zip(&self.tallies).filter(|(_, tally)| tally.total() > 0);
        let (plain, eventful): (Vec<_>, Vec<_>) = signals.partition(|(_, tally)| tally.is_plain());
        let mut lines: Vec<_> = (plain.chunk_by(|(_, a), (_, b)| a.label == b.label))
            .map(|group| {
                let amounts: Vec<_> = group.iter().map(|(signal, tally)| signal.amount(tally.accepted)).collect();
                format!("{} accepted by {}", amounts.join(", "), group[0].1.label.as_deref().unwrap_or_default())
            })
            .collect();
        lines.extend(eventful.iter().map(|(signal, tally)| tally.describe(*signal)));
        let command = self.saved.path.iter().map(|path| send_command(&path.to_string_lossy(), endpoint));
        lines.extend(command.map(|command| format!("the rest is saved; to deliver it, run: {command}")));
        lines.extend(self.saved.lost.iter().map(|(items, cause)| format!("{items} items could not be saved: {cause}")));
        lines.into_iter().map(|line| format!("otel: {line}").into()).collect()
    }
}

/// A line to paste into a shell. An endpoint that may hold credentials is left for the user to put in.
fn send_command(path: &str, endpoint: Option<&str>) -> String {
    let endpoint = endpoint.map(|text| if text.contains(['@', '?']) { "ENDPOINT" } else { text.trim() });
    let flag = endpoint.into_iter().flat_map(|endpoint| ["--otel-endpoint", endpoint]);
    let words = ["haibun", "send", path].into_iter().chain(flag);
    shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
}

impl Tally {
    pub(super) fn add_cause(&mut self, cause: String) {
        if self.causes.len() < MOST_CAUSES && !self.causes.contains(&cause) {
            self.causes.push(cause);
        }
    }

    fn total(&self) -> u64 {
        self.accepted + self.rejected + self.unsent + self.unconfirmed + self.declined + self.sampled_out
    }

    fn is_plain(&self) -> bool {
        self.accepted == self.total() && self.causes.is_empty()
    }

    fn describe(&self, signal: Signal) -> String {
        let amount = signal.amount(self.total());
        let Some(label) = &self.label else { return format!("{amount} left out: {} are turned off", signal.name()) };
        if self.declined == self.total() {
            return format!("{amount} left out: {label} takes no {}", signal.name());
        }
        let rest = [
            (self.rejected, "rejected"),
            (self.unsent, "unsent"),
            (self.unconfirmed, "unconfirmed"),
            (self.sampled_out, "sampled out"),
            (self.declined, "left out"),
        ];
        let rest: String =
            rest.iter().filter(|(count, _)| *count > 0).map(|(n, fate)| format!(", {n} {fate}")).collect();
        let causes = if self.causes.is_empty() { String::new() } else { format!(" ({})", self.causes.join("; ")) };
        format!("{amount} for {label}: {} accepted{rest}{causes}", self.accepted)
    }
}
