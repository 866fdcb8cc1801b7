//! Finding, starting and ending the browser.

use std::process::Stdio;
use std::time::{Duration, Instant};

use super::*;

const VISIT: &str = "go to the done webpage\nsee \"Thank you\"\n";

#[test]
fn a_missing_browser_gets_the_install_command() {
    if cfg!(target_os = "linux") {
        let project = Project::with_feature(&format!("maybe {VISIT}"));
        Ran::of(command(&project, &Site::start(), &[]).env("PATH", "")).exits(1).says("sudo apt install chromium");
    }
}

#[test]
fn a_browser_that_does_not_start_is_an_error() {
    let project = Project::with_feature(VISIT);
    for (executable, says) in [("./absent", "cannot start ./absent"), ("false", "it ended at once")] {
        let mut command = command(&project, &Site::start(), &[]);
        Ran::of(command.env("HAIBUN_O_WEBPLAYWRIGHT_EXECUTABLE", executable)).exits(1).says(says);
    }
}

#[test]
fn no_browser_starts_until_a_step_needs_a_page() {
    let project =
        Project::with_feature("using timeout of 5ms\nusing chromium browser\nset a as page-locator to \"#a\"\n");
    Ran::of(command(&project, &Site::start(), &[]).env("HAIBUN_O_WEBPLAYWRIGHT_EXECUTABLE", "./absent")).exits(0);
}

#[test]
fn an_option_that_cannot_be_honoured_is_refused() {
    let project = Project::with_feature(VISIT);
    let mut command = command(&project, &Site::start(), &[]);
    Ran::of(command.env("HAIBUN_O_WEBPLAYWRIGHT_CAPTURE_VIDEO", "true")).exits(2).says("not supported");
}

pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(90), "never: {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Whether any process has `folder` on its command line, as a browser has its profile.
pub fn is_used(folder: &std::path::Path) -> bool {
    let listed = Command::new("ps").args(["-e", "-ww", "-o", "args"]).output().unwrap();
    String::from_utf8_lossy(&listed.stdout).contains(folder.to_str().unwrap())
}

#[test]
#[ignore = "needs Chromium"]
fn no_browser_outlives_a_signal() {
    let _turn = turn();
    for signal in ["TERM", "KILL"] {
        let (site, scratch) = (Site::start(), tempfile::tempdir().unwrap());
        let project = Project::with_feature("go to the never webpage\n");
        let mut runner =
            command(&project, &site, &[]).env("TMPDIR", scratch.path()).stdout(Stdio::null()).spawn().unwrap();
        eventually("the page is asked for", || !site.visits().is_empty());
        assert!(is_used(scratch.path()));
        Command::new("kill").args(["-s", signal, &runner.id().to_string()]).status().unwrap();
        let code = runner.wait().unwrap().code();
        eventually("the browser ends", || !is_used(scratch.path()));
        if signal == "TERM" {
            assert_eq!((code, scratch.path().read_dir().unwrap().count()), (Some(143), 0));
        }
    }
}

#[test]
#[ignore = "needs Chromium"]
fn tests_take_turns_at_one_browser() {
    let scenarios: String =
        (0..3).map(|n| format!("Scenario: {n}\nGiven go to the done webpage\nThen see \"Thank you\"\n")).collect();
    let (project, site, scratch) =
        (Project::with_feature(&format!("Feature: F\n{scenarios}")), Site::start(), tempfile::tempdir().unwrap());
    let (_turn, mut command) = (turn(), command(&project, &site, &[]));
    Ran::of(command.env("HAIBUN_O_WEBPLAYWRIGHT_CONCURRENCY", "1").env("TMPDIR", scratch.path())).exits(0);
    let report = project.json("run.json");
    let attempts = || items(&report, "tests").iter().map(|test| &test["attempts"][0]);
    assert_eq!(attempts().flat_map(nodes).filter(|node| node["name"] == "start the browser").count(), 1);
    let time = |node: &Value, field| node[field].as_u64().unwrap_or_default();
    let mut uses: Vec<_> = attempts()
        .map(|attempt| (time(step(attempt, "page load"), "start_us"), time(step(attempt, "Thank you"), "start_us")))
        .collect();
    uses.sort();
    assert!(uses.windows(2).all(|pair| pair[0].1 < pair[1].0), "{uses:?}");
    assert_eq!(scratch.path().read_dir().unwrap().count(), 0);
    eventually("the browser ends", || !is_used(scratch.path()));
}
