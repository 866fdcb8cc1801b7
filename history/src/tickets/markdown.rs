//! A ticket's text. All that comes from tests stands in code blocks, where it mentions nobody and formats nothing.

use haibun_core::printable;
use haibun_core::secret::mask;
use haibun_reports::words::{clip, count};

use super::Ticket;
use crate::history::{Cause, Timeline, Timelines};
use crate::sighting::{Incident, day};
use crate::table::line;

/// The tests whose failures are told in full.
pub(super) const TOLD_TESTS: usize = 5;
const LISTED_TESTS: usize = 50;
pub(super) const RECOVERED: &str = "**Recovered.** Every test that failed for this cause has passed since.";
pub(super) const RETURNED: &str = "**It is failing again.** The description has the latest failures.";

const MARKER: [&str; 2] = ["<!-- haibun-ticket v1 ", " -->"];
/// GitHub takes 65,536 characters in a body, and 256 in a title.
const BODY_BYTES: usize = 65_000;
const TITLE_CHARACTERS: usize = 200;
const BLOCK_CHARACTERS: usize = 8_000;

/// Only a marker at the very start counts, since a test or a person may quote another.
pub(super) fn key_of(body: &str) -> Option<&str> {
    body.lines().next()?.strip_prefix(MARKER[0])?.strip_suffix(MARKER[1])
}

pub(super) fn title(cause: &Cause, profile: Option<&str>) -> String {
    let profile = profile.map(|name| format!("[{name}] ")).unwrap_or_default();
    let title = line(&format!("{profile}{}: {}", clip(&cause.step, 80), cause.message));
    // Look-alikes, which are no mentions or references.
    clip(&title, TITLE_CHARACTERS).replace('@', "＠").replace('#', "＃")
}

/// `incidents` are those of the first `tests`.
pub(super) fn body(key: &str, all: &Timelines, tests: &[&Timeline], incidents: &[Option<Incident>]) -> String {
    let listed = tests.iter().take(LISTED_TESTS).filter_map(|test| {
        let first = &all.runs[test.streak().first()?.run];
        let commit = first.commit.as_ref().map(|commit| format!(", commit {commit}")).unwrap_or_default();
        let runs = count(test.streak().len(), "run");
        Some(line(&format!("{}  ({runs} since {}{commit})", clip(&test.id, 200), day(first.start_us))))
    });
    let more = (tests.len() > LISTED_TESTS).then(|| format!("and {} more", tests.len() - LISTED_TESTS));
    let names = block(&listed.chain(more).collect::<Vec<_>>().join("\n"));
    let mut body = format!("{}\nThis cause is failing {}.\n", MARKER.join(key), count(tests.len(), "test"));
    let told = tests.iter().zip(incidents).filter_map(|(test, incident)| Some(failure(&test.id, incident.as_ref()?)));
    for section in std::iter::once(names).chain(told) {
        // A whole section or none, so that no block is left open.
        if body.len() + section.len() < BODY_BYTES {
            body.extend(["\n", &section]);
        }
    }
    body + "\nhaibun rewrites this description, and says when the tests pass again.\n"
}

fn failure(test: &str, incident: &Incident) -> String {
    let text = block(&format!("{}\ntrace {}\n{}", clip(test, 200), incident.trace_id, incident.account));
    let urls = incident.trace_urls.iter().filter_map(|url| reqwest::Url::parse(&mask(url)).ok());
    let links = urls
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .zip(1..)
        .map(|(url, number)| format!("- [Trace {number}](<{}>)\n", url.as_str().replace('\\', "%5C")));
    format!("### Latest failure\n\n{text}{}", links.collect::<String>())
}

pub(super) fn document(ticket: &Ticket) -> String {
    let fence = fence(&ticket.title, 1);
    format!("# {fence} {} {fence}\n\n{}", ticket.title, ticket.body)
}

fn block(text: &str) -> String {
    let text = clip(&printable(&mask(text)), BLOCK_CHARACTERS).into_owned();
    let fence = fence(&text, 3);
    format!("{fence}text\n{text}\n{fence}\n")
}

/// More backticks than `text` has in a row.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}
