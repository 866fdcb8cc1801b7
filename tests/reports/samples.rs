//! Features that several tests run, and ways to read what comes out.

use std::process::Command;

use serde_json::Value;

use crate::support::{Project, Ran};

pub const PASSING: &str = r#"Feature: Sky
  Scenario: Blue
    Given set sky to "blue"
    Then variable sky is "blue"
"#;

pub const MIXED: &str = r#"Feature: Sky
  Scenario: Blue
    Given set sky to "blue"
    Then variable sky is "blue"

  Scenario: Grey
    Given set sky to "blue"
    Then variable sky is "grey"
    And set rain to "yes"

  Scenario: Unknown
    Given a comet passes
"#;

pub const NESTED: &str = r#"Feature: Pottery
The kilns must all be hot.
set of kilns is [east west]

Activity: Fire one kiln
set {kiln} state to "warm"
variable {kiln} state is "hot"
waypoint Kiln {kiln} is hot with variable {kiln} state is "hot"

Scenario: Firing
set east state to "hot"
every k in kilns is ensure Kiln {k} is hot
"#;

impl Project {
    /// The binary with these arguments, which are split at spaces.
    pub fn command_line(&self, arguments: &str) -> Command {
        self.command(&arguments.split_whitespace().collect::<Vec<_>>())
    }

    /// Runs the binary, and checks its exit code.
    #[track_caller]
    pub fn ends(&self, arguments: &str, code: i32) -> Ran {
        let ran = Ran::of(&mut self.command_line(arguments));
        ran.exits(code);
        ran
    }
}

/// Checks that `text` has each of `parts`, in this order.
#[track_caller]
pub fn in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| match rest.split_once(part) {
        Some((_, rest)) => rest,
        None => panic!("`{part}` is missing, or comes too early, in:\n{text}"),
    });
}

/// The test of this name in a `json` report.
#[track_caller]
pub fn test<'r>(report: &'r Value, name: &str) -> &'r Value {
    report["tests"].as_array().unwrap().iter().find(|test| test["name"] == name).expect("the test is in the report")
}
