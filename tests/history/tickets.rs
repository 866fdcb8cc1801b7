//! `haibun tickets`, against a local server.

use serde_json::json;

use crate::github::{GitHub, Mishap, TOKEN};
use crate::support::{Project, Ran};
use crate::till::{HISTORY, till};

fn tickets_with(project: &Project, github: &GitHub, token: &str) -> Ran {
    let args = ["tickets", "--repository", "tea/shop", "--api-url", &github.url];
    Ran::of(project.command(&args).env("GITHUB_TOKEN", token))
}

fn tickets(project: &Project, github: &GitHub) -> Ran {
    tickets_with(project, github, TOKEN)
}

/// Both of its tests failed for one cause, and again on their reruns.
fn failing() -> Project {
    let project = till(r#""history": true, "traceUrl": "https://traces.example/trace/{traceId}""#);
    project.edit("features/till.feature", "step refund", "step charge");
    project.run_broken(&["charge"], &["--rerun"]).exits(1);
    project
}

#[test]
fn running_it_twice_files_each_cause_once() {
    let (project, github) = (failing(), GitHub::start());
    project.write("features/stock.feature", "Feature: Stock\n  Scenario: Count\n    Then variable stock exists\n");
    project.run_broken(&["charge"], &["--rerun"]).exits(1);
    // Ours will be neither on the first page nor on the last.
    let crowd = || (0..120).for_each(|_| _ = github.tracker().add(json!({ "title": "Another", "body": null })));
    crowd();
    tickets(&project, &github).exits(0).says("filed #121").says("filed #122").says("2 causes");
    crowd();
    tickets(&project, &github).exits(0).says("unchanged #121").says("unchanged #122");
    assert_eq!(github.tracker().changes, 2);

    let body = github.tracker().issues[120]["body"].to_string();
    for part in ["::Pay", "::Refund", "at features/till.feature:4", "the same way", "https://traces.example/trace/"] {
        assert!(body.contains(part), "`{part}` is not in {body}");
    }

    // Another machine has no history of the first, and finds the issue by its marker.
    tickets(&failing(), &github).exits(0).says("updated #121");
    assert_eq!(github.tracker().issues.len(), 242);
}

#[test]
fn an_issue_closes_when_all_its_tests_recover_and_opens_when_they_fail_again() {
    let (project, github) = (failing(), GitHub::start());
    let state = || github.tracker().issues[0]["state"].clone();
    tickets(&project, &github).exits(0);
    project.run(&["--name", "Pay"]).exits(0);
    tickets(&project, &github).exits(0);
    assert_eq!(state(), "open");

    project.run(&[]).exits(0);
    (0..2).for_each(|_| _ = tickets(&project, &github).exits(0));
    assert!(state() == "closed" && matches!(&github.tracker().comments[..], [(1, text)] if text.contains("Recovered")));

    project.run_broken(&["charge"], &["--rerun"]).exits(1);
    tickets(&project, &github).exits(0).says("reopened #1");
    assert!(state() == "open" && github.tracker().issues.len() == 1);

    let declined = [("state", "closed"), ("state_reason", "not_planned")];
    declined.into_iter().for_each(|(field, value)| github.tracker().issues[0][field] = value.into());
    tickets(&project, &github).exits(0).says("left closed #1");
}

#[test]
fn rate_limits_are_waited_out_and_a_lost_answer_files_nothing_twice() {
    let (project, github) = (failing(), GitHub::start());
    github.tracker().mishaps.extend([Mishap::SecondaryLimit, Mishap::PrimaryLimit(3), Mishap::LostAnswer]);
    tickets(&project, &github).exits(2).says("502");
    tickets(&project, &github).exits(0).says("unchanged #1");
    assert_eq!(github.tracker().issues.len(), 1);
}

#[test]
fn a_refusal_has_a_remedy_and_no_token() {
    let (project, github) = (failing(), GitHub::start());
    tickets_with(&project, &github, "ghp_outOfDate").exits(2).says("Bad credentials").never_says("ghp_outOfDate");
    github.tracker().mishaps.push_back(Mishap::PrimaryLimit(3000));
    tickets(&project, &github).exits(2).says("this is a rate limit: try again in");
}

#[test]
fn text_from_tests_pings_nobody_breaks_nothing_and_fits() {
    let rows: String = (0..60).map(|row| format!("| {row} |\n")).collect();
    let (name, value) = (format!("@octocat ``` <!-- #1 {}", "é".repeat(300)), "```` @octocat 茶".repeat(3000));
    let feature = format!(
        "Feature: F\nScenario Outline: <n> {name}\n* set x to \"@octocat\"\n* variable x is \"{value}\"\n\
         Examples:\n| n |\n{rows}"
    );
    let (project, github) = (till(HISTORY).file("features/till.feature", feature), GitHub::start());
    project.run(&["--retry", "1", "--format", "summary"]).exits(1);
    tickets(&project, &github).exits(0).says("filed #1");

    let issue = github.tracker().issues[0].clone();
    assert!(!issue["title"].to_string().contains('@') && issue["body"].to_string().contains("@octocat"));
    // CommonMark: a block ends at a line of at least as many backticks as it started with.
    let mut fence = None;
    for line in issue["body"].as_str().unwrap().lines().skip(1) {
        let ticks = line.trim_start().chars().take_while(|&c| c == '`').count();
        match fence {
            Some(least) => fence = (ticks < least || line.trim().len() > ticks).then_some(least),
            None if ticks >= 3 => fence = Some(ticks),
            None => assert!(!line.contains(['@', '<', '`']), "{line}"),
        }
    }
    assert_eq!(fence, None);
}

#[test]
fn a_failure_is_persistent_after_three_runs_and_markdown_needs_no_server() {
    let project = till(HISTORY);
    project.run(&["tickets", "--dry-run"]).exits(2).says("the history has no run");
    for _ in 0..2 {
        project.run_flaky("refund", &["--retry", "1", "--name", "Refund"]).exits(0);
        project.run_broken(&["charge"], &[]).exits(1);
    }
    project.run(&["tickets", "--dry-run"]).exits(0).says("No failure is persistent");
    project.run(&["tickets", "--dry-run", "--after-runs", "2"]).exits(0).says("::Pay").never_says("::Refund");

    project.run_broken(&["charge"], &[]).exits(1);
    (0..2).for_each(|_| _ = project.run(&["tickets", "--out", "out"]).exits(0));
    project.run(&[]).exits(0);
    project.run(&["tickets", "--out", "out"]).exits(0).says("recovered");
    let files: Vec<_> = std::fs::read_dir(project.path("out")).unwrap().map(|file| file.unwrap().path()).collect();
    let text = std::fs::read_to_string(&files[0]).unwrap();
    assert!(files.len() == 1 && text.contains("3 runs since") && text.contains("**Recovered.**"), "{text}");
}
