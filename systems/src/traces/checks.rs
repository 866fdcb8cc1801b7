//! What the phrases ask of the spans that have arrived.

use haibun_core::{Failure, Observation, Result, check, closest, secret};
use serde_json::Value;

use super::span::{SystemSpan, text};
use super::view::{View, brief};

/// The spans with the name, of which there must be one.
pub(super) fn some_named<'t>(view: &View<'t>, name: &str) -> Result<Vec<&'t SystemSpan>> {
    let spans: Vec<_> = view.named(name).collect();
    if !spans.is_empty() {
        return Ok(spans);
    }
    let failure = Failure::new(format!("no span is named \"{name}\""));
    Err(match closest(name, view.spans().take(1_000).map(|span| span.name.as_str())) {
        Some(near) => failure.help(format!("did you mean \"{near}\"?")),
        None => failure,
    })
}

pub(super) fn count(view: &View, name: &str, expected: usize) -> Result {
    let found = view.named(name).count();
    check!(found == expected, "the trace has {found} span(s) named \"{name}\", not {expected}");
    Ok(())
}

pub(super) fn at_most(view: &View, name: &str, most: usize) -> Result {
    let found = view.named(name).count();
    check!(found <= most, "the trace has {found} span(s) named \"{name}\", which is more than {most}");
    Ok(())
}

pub(super) fn under(view: &View, name: &str, ancestor: &str) -> Result {
    some_named(view, name).and(some_named(view, ancestor))?;
    check!(view.is_under(name, ancestor), "no span \"{name}\" is under \"{ancestor}\"");
    Ok(())
}

pub(super) fn attribute(view: &View, name: &str, key: &str, expected: &str) -> Result {
    const SHOWN: usize = 8;
    let spans = some_named(view, name)?;
    let values: Vec<_> = spans.iter().filter_map(|span| span.attribute(key)).collect();
    if values.iter().any(|value| equals(value, expected)) {
        return Ok(());
    }
    if values.is_empty() {
        let keys: Vec<_> = spans[0].attributes.iter().map(|(key, _)| key.as_str()).collect();
        let known = if keys.is_empty() { "none".into() } else { keys.join(", ") };
        return Err(
            Failure::new(format!("no span \"{name}\" has the attribute {key}")).help(format!("it has: {known}"))
        );
    }
    let show = |value: &&Value| if secret::is_secret_name(key) { secret::MASK.into() } else { brief(&text(value)) };
    let mut found: Vec<_> = values.iter().take(SHOWN).map(show).collect();
    found.dedup();
    Err(Failure::new(format!("span \"{name}\" has {key} of \"{}\", not \"{expected}\"", found.join("\", \""))))
}

/// `2.0` equals `2`, and a list such as a header's values equals any of its items.
fn equals(value: &Value, expected: &str) -> bool {
    text(value) == expected
        || value.is_f64() && value.as_f64() == expected.parse().ok()
        || value.as_array().is_some_and(|items| items.iter().any(|item| equals(item, expected)))
}

pub(super) fn faster_than(view: &View, name: &str, limit: f64) -> Result {
    let slowest = some_named(view, name)?.into_iter().map(SystemSpan::milliseconds).fold(0.0, f64::max);
    check!(slowest < limit, "span \"{name}\" took {slowest}ms, which is not less than {limit}ms");
    Ok(())
}

pub(super) fn none_failed(view: &View) -> Result {
    let failed: Vec<_> = view.spans().filter(|span| span.failure.is_some()).collect();
    match failed.iter().min_by_key(|span| span.ended) {
        Some(first) => Err(Failure::new(format!("{} span(s) failed, first \"{}\"", failed.len(), brief(&first.name)))),
        None => Ok(()),
    }
}

/// Every span in the order of their starts, by name.
pub(super) fn observations(view: &View) -> Vec<Observation> {
    let mut spans: Vec<_> = view.spans().collect();
    spans.sort_by_key(|span| span.started);
    let observe = |span: &SystemSpan| {
        let kind = span.kind.as_str_name().trim_start_matches("SPAN_KIND_").to_lowercase();
        let attributes = span.attributes.iter();
        (attributes.fold(Observation::new(&span.name), |seen, (key, value)| seen.with(key, text(value))))
            .with("name", &span.name)
            .with("service", span.service())
            .with("duration", span.milliseconds())
            .with("status", if span.failure.is_some() { "error" } else { "ok" })
            .with("kind", kind)
    };
    spans.into_iter().map(observe).collect()
}
