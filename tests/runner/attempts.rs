use std::sync::atomic::{AtomicU32, Ordering};

use haibun::prelude::*;

use crate::{Probe, Seen, gherkin, run};

/// `flake` fails its first `failures` calls.
fn flaky(failures: u32, feature: &str, flags: &[&str]) -> Seen {
    let calls = AtomicU32::new(0);
    let flake = move |cx: Context| -> Result {
        cx.debug("a detail");
        check!(calls.fetch_add(1, Ordering::SeqCst) >= failures, "flaked");
        Ok(())
    };
    run(|steps: &mut Steps<Probe>| _ = steps.step("flake", flake), feature, flags)
}

fn runs_of(seen: &Seen, step: &str) -> usize {
    seen.ended
        .iter()
        .filter(|ended| ended.starts_with(&format!("step: {step} = ")) && !ended.ends_with("not_run"))
        .count()
}

#[test]
fn a_retry_forgives_and_a_rerun_does_not() {
    let feature = gherkin(&["A: flake"]);
    flaky(2, &feature, &["--retry", "2"]).is(0, &["A = flaky"]);
    flaky(2, &feature, &["--retry", "1"]).is(1, &["A = failed"]);
    flaky(1, &feature, &["--retry", "1", "--fail-on-flaky"]).is(1, &["A = flaky"]);
    flaky(1, &feature, &["--rerun"]).is(1, &["A = flaky"]).says("a detail");
    assert!(!flaky(1, &feature, &["--rerun", "--no-rerun"]).is(1, &["A = failed"]).text.contains("a detail"));
}

#[test]
fn tags_choose_what_is_tried_again() {
    flaky(2, &gherkin(&["@retry(2).after(10ms) A: flake"]), &[]).is(0, &["A = flaky"]);
    flaky(1, &gherkin(&["@no-rerun A: flake"]), &["--rerun"]).is(1, &["A = failed"]);
    flaky(1, &gherkin(&["A: flake"]), &["--retry", "1", "--retry-tag-filter", "@net"]).is(1, &["A = failed"]);
    flaky(1, &gherkin(&["@net A: flake"]), &["--retry-tag-filter", "@net"]).is(0, &["A = flaky"]);
    assert_eq!(runs_of(&flaky(0, &gherkin(&["A: flake; unknown"]), &["--retry", "3", "--rerun"]), "flake"), 1);
}

#[test]
fn a_narrative_is_set_up_afresh_and_a_retry_carries_on() {
    let feature = "set n to 0\nScenario: A\nincrement n\nScenario: B\nflake\nScenario: C\nvariable n is 1\n";
    let seen = flaky(1, feature, &["--retry", "1", "--fail-fast"]);
    assert_eq!(runs_of(seen.is(0, &["A = passed", "B = flaky", "C = passed"]), "increment n"), 2);
    let seen = flaky(1, feature, &["--rerun"]);
    assert_eq!(runs_of(seen.is(1, &["A = passed", "B = flaky", "C = skipped"]), "variable n is 1"), 0);
}

#[test]
fn reruns_have_a_budget() {
    let scenarios: Vec<_> = (0..25).map(|n| format!("S{n}: flake")).collect();
    let seen = flaky(99, &gherkin(&scenarios.iter().map(String::as_str).collect::<Vec<_>>()), &["--rerun"]);
    assert_eq!((runs_of(&seen, "flake"), seen.verdicts.len()), (25 + 20, 25));
}
