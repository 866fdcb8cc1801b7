//! The `http`, `files` and `server` steppers, through the binary and against servers on loopback.
#![cfg(feature = "systems")]

mod checks;
mod evidence;
mod files;
mod haibun;
mod requests;
mod server;
mod service;
#[path = "../support/mod.rs"]
mod support;
mod transport;

use support::Project;

/// A project with the three steppers on, whose feature is these lines.
fn narrative(lines: &str) -> Project {
    project(&format!("# dialect: narrative\n{lines}\n"))
}

fn project(feature: &str) -> Project {
    Project::with_feature(feature).file("config.json", r#"{"steppers": ["http", "files", "server"]}"#)
}

/// Each case is a scenario of `setup` and one step, which must fail and say the text beside it.
#[track_caller]
fn all_fail(setup: &str, cases: &[(&str, &str)], prepare: impl FnOnce(Project) -> Project) {
    let steps = |lines: &str| lines.lines().map(|line| format!("  * {}\n", line.trim())).collect::<String>();
    let scenarios =
        cases.iter().enumerate().map(|(n, (step, _))| format!("Scenario: {n}\n{}{}", steps(setup), steps(step)));
    let project = prepare(project(&format!("# dialect: gherkin\nFeature: Faults\n{}", scenarios.collect::<String>())));
    project.run(&["--format", "json:report.json"]).exits(1);
    let report = project.json("report.json");
    for (number, (step, expected)) in cases.iter().enumerate() {
        let name = number.to_string();
        let test = report["tests"].as_array().unwrap().iter().find(|test| test["name"] == name).unwrap();
        let last = test["attempts"][0]["steps"].as_array().unwrap().last().unwrap();
        let said = last["failure"]["message"].as_str().unwrap_or_default();
        assert!(last["status"] == "failed" && said.contains(expected), "`{step}` should say `{expected}`: {test:#}");
    }
}
