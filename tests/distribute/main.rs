//! Locks between processes, shards, and pools of local workers. Pools over SSH are checked by `.ci/checks/pool.sh`.

#[cfg(unix)]
mod locks;
#[cfg(unix)]
mod pool;
mod shards;
#[path = "../support/mod.rs"]
mod support;

use serde_json::Value;

/// A feature whose scenarios `S0`, `S1`, ... each have this one step.
fn scenarios(count: usize, step: &str) -> String {
    (0..count).fold("Feature: Many\n".into(), |text, n| format!("{text}Scenario: S{n}\n  Given {step}\n"))
}

fn tests_of(report: &Value) -> &[Value] {
    report["tests"].as_array().unwrap()
}
