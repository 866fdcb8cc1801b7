//! What a diagnostic rerun says about the failure before it.

use std::collections::HashSet;

use haibun_core::event::{SpanKind, Status};

use super::align::{gist, is_background, title};
use super::noise::Noise;
use super::request::{self, Request};
use super::{Options, Topic, compare};
use crate::record::{AttemptRecord, Diagnostics, FailureRecord, Kind, RerunOutcome, TestRecord};
use crate::words::{duration, first_line, list};

const DIFFERENCES: usize = 5;
const NAMED: usize = 5;

/// A test that ran at the same time as a failure.
pub(crate) struct Neighbour {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) place: String,
    pub(crate) steps: Vec<String>,
    pub(crate) writes: Vec<Request>,
}

/// Why a neighbour is suspected, the strongest reason first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Suspicion {
    /// Its steps have the wrong value that the failure found.
    Value(String),
    /// It changed what the failure requested.
    Write(String),
    /// Its steps quote what the failure's do.
    Word(String),
    None,
}

/// The diagnostics of a test that had a diagnostic rerun.
pub(crate) fn diagnose(
    test: &TestRecord,
    neighbours: impl FnOnce(&AttemptRecord) -> Vec<Neighbour>,
) -> Option<Diagnostics> {
    let rerun = test
        .attempts
        .last()
        .filter(|last| last.diagnostic && (last.status == Status::Passed || last.status.is_failure()))?;
    let failed = test.failed_attempt()?;
    let mut options = Options::default();
    if failed.number > 1 {
        options.labels[0] = format!("attempt {}", failed.number);
    }
    let mut differences = compare(failed, rerun, &options);
    differences.truncate(DIFFERENCES);
    let strong = differences.partition_point(|difference| difference.topic <= Topic::Faster);
    let has_outage = differences.first().is_some_and(|difference| difference.topic == Topic::Outage);
    let mut sentences: Vec<_> = differences.into_iter().map(|difference| difference.sentence).collect();
    let mut overlapped = Vec::new();

    let outcome = outcome(failed, rerun);
    match outcome {
        RerunOutcome::FailedTheSameWay => sentences.insert(0, same_way(failed, rerun, &options)),
        RerunOutcome::FailedDifferently => {
            let how = rerun.failure.as_deref().map(|failure| format!("{}: {}", at(failure), gist(failure)));
            sentences.push(format!("The rerun failed too, but differently{}.", how.unwrap_or_default()));
        }
        RerunOutcome::Passed => {
            let suspects = suspects(failed, neighbours(failed));
            let (turn, sentence) = match suspects.first() {
                Some((Suspicion::Value(_), _)) if !has_outage => (0, accusation(&suspects, &options)),
                Some((Suspicion::Value(_) | Suspicion::Write(_) | Suspicion::Word(_), _)) if strong == 0 => {
                    (0, accusation(&suspects, &options))
                }
                _ => (sentences.len(), acquittal(&suspects, &options)),
            };
            sentences.insert(turn, sentence);
            overlapped = suspects.into_iter().map(|(_, neighbour)| neighbour.id).collect();
        }
    }
    let logs = rerun.logs().into_iter().cloned().collect();
    let payloads = rerun.attachments().into_iter().filter(|attachment| !attachment.base64).cloned().collect();
    Some(Diagnostics { outcome, compared: [failed.number, rerun.number], sentences, overlapped, logs, payloads })
}

fn outcome(failed: &AttemptRecord, rerun: &AttemptRecord) -> RerunOutcome {
    let signature = |attempt: &AttemptRecord| {
        let failure = attempt.failure.as_ref()?;
        let lines: Vec<_> = failure.chain.iter().map(|frame| (frame.path.clone(), frame.line)).collect();
        let statuses = super::last_http_status(attempt);
        Some((failure.kind, lines, statuses, Noise::of(attempt).shape(&first_line(&failure.message))))
    };
    match rerun.status {
        Status::Passed => RerunOutcome::Passed,
        _ if signature(failed) == signature(rerun) => RerunOutcome::FailedTheSameWay,
        _ => RerunOutcome::FailedDifferently,
    }
}

/// With nothing that differs, the cause is in what both attempts show.
fn same_way(failed: &AttemptRecord, rerun: &AttemptRecord, options: &Options) -> String {
    let spans = || rerun.nodes().filter(|node| node.kind == Kind::Span && !node.speculative);
    let outage =
        spans().filter_map(|span| Some((span, request::status(span).filter(|&it| request::is_outage(it))?))).last();
    let is_slow = |took: u64| took >= options.slower_by_us && took * 2 > rerun.duration_us;
    let lead = match (outage, spans().filter(|span| is_slow(span.duration_us) && !is_background(span)).last()) {
        (Some((span, status)), _) => format!(", after {} answered {status}", title(span)),
        (None, Some(span)) => format!(
            ", after {} took {} of its {}",
            title(span),
            duration(span.duration_us),
            duration(rerun.duration_us)
        ),
        (None, None) => String::new(),
    };
    let [first, second] = [failed, rerun].map(|attempt| attempt.failure.as_deref().map(gist).unwrap_or_default());
    let why = if first == second { first } else { format!("{first}, and then {second}") };
    format!("It failed the same way both times{lead}{}: {why}.", failed.failure.as_deref().map(at).unwrap_or_default())
}

fn at(failure: &FailureRecord) -> String {
    let frame = failure.chain.last();
    frame.map(|frame| format!(", at `{}` ({}:{})", first_line(&frame.name), frame.path, frame.line)).unwrap_or_default()
}

fn suspects(failed: &AttemptRecord, neighbours: Vec<Neighbour>) -> Vec<(Suspicion, Neighbour)> {
    let requests = failed.nodes().filter(|node| node.span_kind == SpanKind::Client).filter_map(Request::of);
    let paths: HashSet<_> = requests.map(|request| request.path).collect();
    let own: HashSet<_> =
        failed.nodes().filter(|node| node.kind == Kind::Step).flat_map(|step| quoted(&step.name)).collect();
    let actual = failed.failure.as_ref().and_then(|failure| match &failure.actual {
        Some(actual) => Some(actual.trim_matches('"')).filter(|actual| !own.contains(actual)),
        None => quoted(&failure.message).find(|value| !own.contains(value)),
    });
    // What most of a crowd does says nothing about any one of them.
    let is_rare = |test: &dyn Fn(&Neighbour) -> bool| {
        neighbours.iter().filter(|it| test(it)).count() <= (neighbours.len() / 2).max(1)
    };
    let quotes =
        |neighbour: &Neighbour, word: &str| neighbour.steps.iter().any(|step| quoted(step).any(|other| other == word));
    let mut words: Vec<_> = own.iter().copied().filter(|word| is_rare(&|neighbour| quotes(neighbour, word))).collect();
    words.sort_unstable();

    let suspicion = |neighbour: &Neighbour| {
        let value = actual.filter(|actual| quotes(neighbour, actual)).map(|value| Suspicion::Value(value.into()));
        let write = || {
            neighbour.writes.iter().find(|write| paths.contains(&write.path)).map(|it| Suspicion::Write(it.to_string()))
        };
        let word = || words.iter().find(|word| quotes(neighbour, word)).map(|&word| Suspicion::Word(word.into()));
        let shares_no_word = word().is_none();
        (value.or_else(write).or_else(word).unwrap_or(Suspicion::None), shares_no_word)
    };
    let mut ranked: Vec<_> = neighbours.iter().map(suspicion).collect::<Vec<_>>().into_iter().zip(neighbours).collect();
    ranked.sort_by(|(left, one), (right, other)| (left, &one.id).cmp(&(right, &other.id)));
    let mut seen = HashSet::new();
    ranked
        .into_iter()
        .map(|((why, _), neighbour)| (why, neighbour))
        .filter(|(_, it)| seen.insert(it.id.clone()))
        .collect()
}

fn quoted(step: &str) -> impl Iterator<Item = &str> {
    step.split('"').skip(1).step_by(2).filter(|word| !word.is_empty())
}

fn accusation(suspects: &[(Suspicion, Neighbour)], options: &Options) -> String {
    let (suspicion, Neighbour { name, place, .. }) = &suspects[0];
    let evidence = match suspicion {
        Suspicion::Value(value) => format!("uses \"{}\", the wrong value that was found", first_line(value)),
        Suspicion::Write(request) => format!("sent `{request}`, a path that this test uses too"),
        Suspicion::Word(word) => format!("also uses \"{}\"", first_line(word)),
        Suspicion::None => return acquittal(suspects, options),
    };
    let others = if suspects.len() > 1 { format!("; {} ran then too", names(&suspects[1..])) } else { String::new() };
    let first = &options.labels[0];
    format!(
        "It passed alone, so it may collide with \"{name}\" ({place}), which ran during {first} and {evidence}{others}."
    )
}

fn acquittal(suspects: &[(Suspicion, Neighbour)], options: &Options) -> String {
    let who = if suspects.is_empty() { "no other test".into() } else { names(suspects) };
    format!("It passed on the rerun, alone; {who} ran during {}.", options.labels[0])
}

fn names(suspects: &[(Suspicion, Neighbour)]) -> String {
    list(suspects.iter().map(|(_, neighbour)| format!("\"{}\"", first_line(&neighbour.name))), suspects.len(), NAMED)
}
