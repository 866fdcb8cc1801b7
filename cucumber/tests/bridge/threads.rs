//! Where steps run, and what one that blocks or hangs does to the others.

use std::sync::Barrier;
use std::thread::{self, ThreadId};
use std::time::Duration;

use cucumber::{World, given};
use futures::FutureExt;
use haibun_cucumber::WorldExt;

use crate::{Base, run};

#[derive(Debug, Default, World)]
struct Loom {
    home: Option<ThreadId>,
    is_fragile: bool,
}

impl Drop for Loom {
    fn drop(&mut self) {
        assert!(!self.is_fragile, "it broke");
    }
}

#[given(expr = "it blocks at home for {int} ms")]
fn blocks(loom: &mut Loom, milliseconds: u64) {
    assert!(loom.home.is_none_or(|home| home == thread::current().id()));
    thread::sleep(Duration::from_millis(milliseconds));
}

#[given("two block until both have come")]
fn meet_blocking(_: &mut Loom) {
    static BOTH: Barrier = Barrier::new(2);
    BOTH.wait();
}

#[given("two wait until both have come")]
async fn meet_waiting(_: &mut Loom) {
    static BOTH: std::sync::LazyLock<tokio::sync::Barrier> = std::sync::LazyLock::new(|| tokio::sync::Barrier::new(2));
    BOTH.wait().await;
}

#[given("it hangs")]
async fn hangs(_: &mut Loom) {
    std::future::pending().await
}

#[given("it is fragile")]
fn fragile(loom: &mut Loom) {
    loom.is_fragile = true;
}

fn scenarios(steps: &[&str]) -> String {
    steps.iter().fold("Feature: F\n".into(), |text, step| format!("{text}Scenario: S\nGiven {step}\n"))
}

#[tokio::test]
async fn steps_take_turns_on_the_callers_thread_and_waiting_for_a_turn_is_not_timed() {
    let home = thread::current().id();
    let suite = Loom::haibun().before(move |_, _, _, loom| async move { loom.home = Some(home) }.boxed_local());
    let feature = scenarios(&["it blocks at home for 60 ms"; 40]);
    run(suite, &feature, &["--step-timeout=1s"]).await.has(&["passed"; 40]);
}

#[tokio::test]
async fn async_steps_overlap() {
    let feature = scenarios(&["two wait until both have come"; 2]);
    run(Loom::haibun(), &feature, &["--step-timeout=20s"]).await.has(&["passed"; 2]);
}

#[tokio::test(flavor = "multi_thread")]
async fn synchronous_steps_overlap_once_they_opt_in() {
    let base = Base::new(&scenarios(&["two block until both have come"; 2]));
    let suite =
        Loom::haibun().before(|_, _, _, _| async {}.boxed_local()).with_args(base.args(&["--step-timeout=20s"]));
    assert_eq!(suite.run_in_parallel(base.features()).await.exit_code(), 0);
    base.report().has(&["passed"; 2]);
}

#[tokio::test]
async fn a_hang_or_a_panic_in_drop_harms_only_its_scenario() {
    let suite = Loom::haibun().after(|_, _, _, _, loom| async move { assert!(loom.is_some()) }.boxed_local());
    let feature = scenarios(&["it hangs", "it is fragile", "it blocks at home for 1 ms"]);
    let report = run(suite, &feature, &["--step-timeout=1s"]).await;
    report.has(&["failed", "failed", "passed"]).says("it broke");
    assert!(!report.summary.contains("is_some"), "the after hook lost the World");
}

/// The process has to end itself, so the test runs again as a child.
#[tokio::test]
async fn a_step_that_blocks_for_ever_is_named_and_the_process_ends() {
    const CHILD: &str = "BLOCKED_SUITE_ARGS";
    if let Ok(args) = std::env::var(CHILD) {
        return Loom::haibun().with_args(args.lines()).run_and_exit("").await;
    }
    let base = Base::new(&scenarios(&["it blocks at home for 3600000 ms", "it blocks at home for 1 ms"]));
    let args = base.args(&["--step-timeout=200ms", "--jobs=1", base.features().to_str().unwrap()]);
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let child = child.arg("a_step_that_blocks_for_ever").env(CHILD, args.join("\n")).output().unwrap();
    assert_eq!(child.status.code(), Some(1), "{child:?}");
    base.report().has(&["failed"; 2]).says("is blocked by `it blocks at home for 3600000 ms`");
}
