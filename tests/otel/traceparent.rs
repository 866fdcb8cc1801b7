//! `haibun traceparent`.

use crate::project::{PASSING, Project, Run};
use crate::receiver::Receiver;
use crate::telemetry::hex;

fn printed(project: &Project, args: &[&str]) -> String {
    let stdout = project.run(&[&["traceparent"], args].concat()).exits(0).stdout();
    assert!(regex::Regex::new("^00-[0-9a-f]{32}-[0-9a-f]{16}-01\n$").unwrap().is_match(&stdout), "{stdout}");
    stdout.trim_end().into()
}

#[test]
fn a_context_is_fresh_unless_it_is_derived() {
    let project = Project::new(PASSING);
    assert_ne!(printed(&project, &[]), printed(&project, &[]));
    // Runs of different releases must agree on this.
    let derived = "00-4569384c0e8891d93324026c1133b4f4-0000000000000000-01";
    assert_eq!(printed(&project, &["--from", "BUILD123", "smoke_tests"]), derived);
    assert_ne!(printed(&project, &["--from", "a", "bc"]), printed(&project, &["--from", "ab", "c"]));
}

#[test]
fn three_processes_under_one_start_form_one_tree() {
    let receiver = Receiver::accepting();
    let project = Project::new(PASSING).endpoint(receiver.http());
    let context = printed(&project, &["--start", "nightly"]);
    let project = project.env("TRACEPARENT", &context);
    for child in [(); 3].map(|()| project.spawn(&[])) {
        Run::of(child).exits(0);
    }
    let (kept, tree) = (receiver.kept(), receiver.kept().tree());
    let root = kept.span("nightly");
    assert_eq!(format!("00-{}-{}-01", hex(&root.trace_id), hex(&root.span_id)), context);
    let starting = |start| tree.lines().filter(|line| line.starts_with(start)).count();
    assert_eq!((tree.lines().count(), starting("  run: "), starting(" ")), (16, 3, 15), "{tree}");
}

#[test]
fn a_start_that_is_not_delivered_still_prints_its_context_unless_required() {
    let closed = Receiver::stopped();
    let project = Project::new(PASSING).endpoint(closed.http());
    let trace = |context: String| context[..35].to_owned();
    assert_eq!(trace(printed(&project, &["--start", "x", "--from", "a"])), trace(printed(&project, &["--from", "a"])));
    let run = project.run(&["traceparent", "--start", "x", "--otel-required"]).exits(2).says("connection refused");
    assert_eq!(run.stdout(), "");
}
