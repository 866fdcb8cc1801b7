//! Links to traces, made from the `traceUrl` template.

use haibun_core::Diagnostic;

use crate::record::{AttemptRecord, TestRecord};

const PLACEHOLDERS: [&str; 6] = ["traceId", "spanId", "startMs", "endMs", "startSeconds", "endSeconds"];
/// Backends look for a trace within a window, and the spans around an attempt reach beyond it.
const MARGIN_SECONDS: u64 = 600;

/// Refuses a template that would give broken or harmful links.
pub(crate) fn check(template: &str) -> Result<(), Diagnostic> {
    let example = "for Jaeger, write \"http://localhost:16686/trace/{traceId}\"";
    if !template.starts_with("http://") && !template.starts_with("https://") {
        return Err(Diagnostic::new("`traceUrl` must start with http:// or https://").help(example));
    }
    // Grafana's addresses hold JSON, so only a word in braces is a placeholder.
    let braced = template.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let mut words = braced.filter(|word| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_'));
    if let Some(unknown) = words.find(|word| !PLACEHOLDERS.contains(word)) {
        return Err(Diagnostic::new(format!("`traceUrl` has no placeholder `{{{unknown}}}`"))
            .suggest(unknown, PLACEHOLDERS)
            .help(format!("its placeholders are {{{}}}", PLACEHOLDERS.join("}, {"))));
    }
    if !template.contains("{traceId}") {
        return Err(Diagnostic::new("`traceUrl` lacks `{traceId}`").help(example));
    }
    Ok(())
}

/// Gives a link to each attempt that failed or is a rerun.
pub(crate) fn add(template: &str, test: &mut TestRecord) {
    for attempt in test.attempts.iter_mut().filter(|attempt| attempt.diagnostic || attempt.status.is_failure()) {
        attempt.trace_url = Some(to(template, attempt));
    }
}

/// The link to an attempt's trace. `{spanId}` is the span in which its failure arose, or else its own.
pub(crate) fn to(template: &str, attempt: &AttemptRecord) -> String {
    let span_id = attempt.failure.as_ref().and_then(|failure| failure.span_id.as_ref()).unwrap_or(&attempt.span_id);
    let start = (attempt.start_us / 1_000_000).saturating_sub(MARGIN_SECONDS);
    let end = attempt.start_us.saturating_add(attempt.duration_us).div_ceil(1_000_000) + MARGIN_SECONDS;
    let times = [start * 1000, end * 1000, start, end].map(|time| time.to_string());
    let values = [&attempt.trace_id, span_id].into_iter().chain(&times);
    let fill = |url: String, (name, value): (&&str, &String)| url.replace(&format!("{{{name}}}"), value);
    PLACEHOLDERS.iter().zip(values).fold(template.to_owned(), fill)
}
