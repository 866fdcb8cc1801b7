//! A panic, a hang, an `exit` or a signal harms only what it must, and never ends in a pass.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use haibun::prelude::*;

use crate::own_runner::OwnRunner;
use crate::support::{Project, Ran};
use crate::{Probe, gherkin, run, run_with};

const SHORT: [&str; 2] = ["--step-timeout", "700ms"];

fn block() {
    std::thread::sleep(Duration::from_secs(3600));
}

async fn hang() {
    std::future::pending::<()>().await;
}

#[test]
fn a_panic_fails_its_own_test_even_under_not() {
    let steps =
        |steps: &mut Steps<Probe>| _ = steps.step("explode", |_: &mut Probe| assert_eq!("fuse".len(), 0, "too short"));
    let seen = run(steps, &gherkin(&["A: not explode", "B: set a to 1"]), &[]);
    seen.is(1, &["A = failed", "B = passed"]).says("too short").says("panicked at tests/runner/faults.rs");
}

#[test]
fn an_async_hang_times_out_and_its_after_hooks_run() {
    let steps = |steps: &mut Steps<Probe>| _ = steps.step("hang", hang).after_scenario(|| ());
    let seen = run(steps, &gherkin(&["A: maybe hang"]), &SHORT);
    assert_eq!(
        seen.is(1, &["A = failed"]).says("timed out after 700ms").ended[2],
        "hook: after scenario (Probe) = passed"
    );
}

#[test]
fn a_blocking_step_is_abandoned_and_the_run_goes_on() {
    let cleaned = Arc::new(AtomicBool::new(false));
    let flag = cleaned.clone();
    let steps = |steps: &mut Steps<Probe>| {
        steps.after_scenario(|| ()).tagged("@lock\\(db\\)").step("block", move |cx: Context| {
            let flag = flag.clone();
            let _guard = cx.clean_up(move || flag.store(true, Ordering::SeqCst));
            block();
        });
    };
    let feature = gherkin(&["@lock(db) A: block; set a to 1", "@lock(db) B: set b to 1", "C: set c to 1"]);
    let seen = run(steps, &feature, &[&SHORT[..], &["--jobs", "1", "--retry", "1"]].concat());
    seen.is(1, &["A = failed", "B = failed", "C = passed"]).says("abandoned").says("the lock db is still held by");
    let expected = ["step: block = failed", "step: set a to 1 = not_run", "hook: after scenario (Probe) = not_run"];
    assert_eq!(seen.ended[..3], expected);
    assert!(cleaned.load(Ordering::SeqCst));
}

#[test]
fn a_hang_in_a_hook_or_a_finalizer_is_named() {
    type Add = fn(&mut Steps<Probe>) -> &mut Steps<Probe>;
    let cases: [(Add, &str, &str); 6] = [
        (|steps| steps.before_run(block), "set a to 1", "hook: before run (block) = failed"),
        (|steps| steps.after_feature(block), "set a to 1", "hook: after feature (block) = failed"),
        (|steps| steps.before_scenario(block), "set a to 1", "hook: before scenario (block) = failed"),
        (|steps| steps.after_scenario(hang), "set a to 1", "hook: after scenario (hang) = failed"),
        (|steps| steps.step("hang", hang), "finalizer hang", "step: hang = failed"),
        (|steps| steps.step("block", block), "finalizer block", "step: block = failed"),
    ];
    std::thread::scope(|scope| {
        for (add, step, ended) in cases {
            scope.spawn(move || {
                let seen = run(|steps| _ = add(steps), &gherkin(&[&format!("A: {step}")]), &SHORT);
                assert!(seen.says("timed out").ended.contains(&ended.into()) && seen.exit_code == 1, "{ended}");
            });
        }
    });
}

#[test]
fn a_stepper_that_never_starts_is_named() {
    struct Stuck;
    #[async_trait(?Send)]
    impl Stepper for Stuck {
        const NAME: &str = "Stuck";
        fn steps(steps: &mut Steps<Self>) {
            steps.step("begin", |_: &mut Self| ());
        }
        async fn start(_: &Context) -> Result<Self> {
            block();
            Ok(Self)
        }
    }
    let seen = run_with(Runner::new().stepper::<Stuck>(), "Scenario: A\nbegin\nScenario: B\nset a to 1\n", &SHORT);
    seen.is(1, &["A = failed", "B = skipped"]).says("the start of Stuck timed out");
}

#[test]
fn a_stepper_that_never_ends_is_named_and_the_run_goes_on() {
    struct Stuck {
        blocks: bool,
    }
    #[async_trait(?Send)]
    impl Stepper for Stuck {
        const NAME: &str = "Stuck";
        fn steps(steps: &mut Steps<Self>) {
            steps.step("later, blocking is {blocks}", |stuck: &mut Self, blocks: bool| stuck.blocks = blocks);
        }
        async fn start(_: &Context) -> Result<Self> {
            Ok(Self { blocks: false })
        }
        async fn end(&mut self, _: &Context) -> Result {
            if self.blocks {
                block();
            }
            std::future::pending().await
        }
    }
    for blocks in [false, true] {
        let feature = gherkin(&[&format!("A: later, blocking is {blocks}"), "B: set b to 1"]);
        let seen = run_with(Runner::new().stepper::<Stuck>(), &feature, &[&SHORT[..], &["--jobs", "1"]].concat());
        seen.is(1, &["A = failed", "B = passed"]).says("the end of Stuck timed out");
    }
}

#[test]
fn a_tag_sets_the_timeout() {
    run(|_| {}, &gherkin(&["@timeout(50ms) A: pause for 100s"]), &[]).is(1, &["A = failed"]).says("after 50ms");
}

/// A process of its own for steps that leave, block and announce.
fn in_own_process(project: &Project) -> Command {
    let runner = OwnRunner::new(|| {
        Runner::new().stepper_with::<Probe>(|steps| {
            steps.step("leave", || -> Result { std::process::exit(0) }).step("block", block);
            steps.step("announce", || println!("\nready"));
            steps.after_scenario(|| std::fs::write("cleaned", "").unwrap());
        })
    });
    runner.command(project, &["--jobs=1", "--format=json:out.json", "--format=otlp:spans"])
}

#[test]
fn a_step_that_exits_with_zero_does_not_pass() {
    let project = Project::with_feature("set a to 1\nleave\n").file("out.json", r#"{"exit_code": 0}"#);
    Ran::of(&mut in_own_process(&project)).exits(1).says("a step ended the process");
    assert!(!project.path("out.json").exists());
}

#[test]
fn a_failed_hook_of_the_run_or_a_feature_is_told_once() {
    let fail = |message: &'static str| move || -> Result { Err(Failure::new(message)) };
    let hooks = |steps: &mut Steps<Probe>| _ = steps.after_run(fail("no run")).after_feature(fail("no feature"));
    let runner = OwnRunner::new(|| Runner::new().stepper_with(hooks));
    let project = Project::with_feature("set a to 1\n");
    let ran =
        Ran::of(&mut runner.command(&project, &["--format=summary", "--format=summary:log", "--format=json:out.json"]));
    for output in [ran.exits(1).output(), project.read("log")] {
        assert_eq!(["no run", "no feature"].map(|message| output.matches(message).count()), [1, 1], "{output}");
    }
    assert_eq!(project.json("out.json")["errors"].as_array().unwrap().len(), 2);
}

fn start_until_ready(project: &Project) -> Child {
    let mut child = in_own_process(project).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert!(BufReader::new(child.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap() == "ready"));
    child
}

fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}

#[test]
#[cfg(unix)]
fn a_signal_cancels_steps_runs_clean_up_and_leaves_whole_reports() {
    for (name, exit_code) in [("INT", 130), ("TERM", 143)] {
        let project =
            Project::with_feature(&gherkin(&["A: finalizer set tidy to 1; announce; pause for 100s", "B: set b to 1"]));
        let child = start_until_ready(&project);
        signal(&child, name);
        Ran::from(child.wait_with_output().unwrap()).exits(exit_code);
        let report = project.json("out.json");
        assert_eq!((&report["exit_code"], &report["tests"][1]["status"]), (&exit_code.into(), &"skipped".into()));
        assert!(project.path("cleaned").exists());
        assert!(["feature: F", "step: set tidy to 1"].iter().all(|span| project.read("spans").contains(span)));
    }
}

#[test]
#[cfg(unix)]
fn clean_up_after_a_signal_has_a_bounded_time() {
    let project = Project::with_feature(&gherkin(&["A: finalizer block; announce; pause for 100s"]));
    let child = start_until_ready(&project);
    signal(&child, "TERM");
    Ran::from(child.wait_with_output().unwrap()).exits(143);
    assert_eq!(project.json("out.json")["exit_code"], 143);
}

#[test]
#[cfg(unix)]
fn a_second_signal_exits_at_once() {
    let project = Project::with_feature(&gherkin(&["A: finalizer block; announce; pause for 100s"]));
    let mut child = start_until_ready(&project);
    signal(&child, "INT");
    assert!(BufReader::new(child.stderr.as_mut().unwrap()).lines().any(|line| line.unwrap().contains("stopping")));
    signal(&child, "TERM");
    Ran::from(child.wait_with_output().unwrap()).exits(143);
    assert!(!project.path("out.json").exists());
}
