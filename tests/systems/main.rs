//! Commands, and checks on the spans of the system under test.

mod own_steps;
mod processes;
mod service;
#[path = "../support/mod.rs"]
mod support;
mod traces;

use serde_json::Value;

/// A Gherkin file with one scenario for each list of steps, named by its number from 1.
fn scenarios(scenarios: &[&[&str]]) -> String {
    let line = |step: &&str| if step.starts_with(' ') { format!("{step}\n") } else { format!("  * {step}\n") };
    let scenario = |(at, steps): (usize, &&[&str])| {
        format!("Scenario: {}\n{}", at + 1, steps.iter().map(line).collect::<String>())
    };
    format!("Feature: Systems\n{}", scenarios.iter().enumerate().map(scenario).collect::<String>())
}

/// Every step and span under a node of a `json` report, parents first.
fn nodes(node: &Value) -> Vec<&Value> {
    let children = node["steps"].as_array().into_iter().flatten();
    children.flat_map(|child| std::iter::once(child).chain(nodes(child))).collect()
}

/// Checks each test of a `json` report: it passed if its text is empty, and else failed with the text.
#[track_caller]
fn assert_verdicts(report: &Value, expected: &[&str]) {
    let mut tests: Vec<_> = report["tests"].as_array().unwrap().iter().collect();
    tests.sort_by_key(|test| test["line"].as_u64());
    assert_eq!(tests.len(), expected.len(), "{}", report["errors"]);
    for (test, text) in tests.iter().zip(expected) {
        let failure = &test["attempts"][0]["failure"];
        let said = format!("{} {}", failure["message"].as_str().unwrap_or_default(), failure["help"]);
        assert_eq!(test["status"], if text.is_empty() { "passed" } else { "failed" }, "{}: {said}", test["name"]);
        assert!(said.contains(text), "{}: `{text}` is not in: {said}", test["name"]);
    }
}
