use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use haibun::prelude::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Probe, gherkin, run};

#[test]
fn scenarios_that_block_still_run_side_by_side() {
    let barrier = Barrier::new(20);
    let scenarios: Vec<_> = (0..20).map(|n| format!("S{n}: meet")).collect();
    let feature = gherkin(&scenarios.iter().map(String::as_str).collect::<Vec<_>>());
    let seen = run(|steps| _ = steps.step("meet", move || _ = barrier.wait()), &feature, &["--step-timeout", "20s"]);
    assert_eq!((seen.exit_code, seen.verdicts.len()), (0, 20));
}

#[test]
fn once_per_run_runs_once_and_shares_its_variables_or_its_failure() {
    let count = Arc::new(AtomicU32::new(0));
    let counted = count.clone();
    let steps = |steps: &mut Steps<Probe>| {
        steps.step("log in", async move |cx: Context| {
            tokio::time::sleep(Duration::from_millis(20)).await;
            cx.set("session", counted.fetch_add(1, Ordering::SeqCst).to_string())
        });
    };
    let [a, b] = ["A", "B"].map(|name| format!("{name}: once per run, log in; variable session is 0"));
    let feature = gherkin(&[&a, &b, "C: once per run, ends with \"no\"", "D: once per run, ends with \"no\""]);
    run(steps, &feature, &[]).is(1, &["A = passed", "B = passed", "C = failed", "D = failed"]);
    assert_eq!(count.load(Ordering::SeqCst), 1);
}

#[test]
fn waiting_for_a_lock_is_a_span_and_counts_against_no_timeout() {
    let scenarios = ["A", "B", "C", "D"].map(|name| format!("@lock(db) {name}: pause for 0.4s"));
    let seen = run(|_| {}, &gherkin(&scenarios.each_ref().map(String::as_str)), &["--step-timeout", "1s"]);
    assert_eq!(seen.exit_code, 0);
    assert!(seen.ended.contains(&"span: waiting for lock db = passed".into()));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn tests_that_share_a_lock_or_are_serial_never_overlap(
        tests in prop::collection::vec((prop::collection::btree_set(0..4_u8, 0..3), prop::bool::weighted(0.1)), 1..40),
    ) {
        let scenario = |(n, (locks, serial)): (usize, &(BTreeSet<u8>, bool))| {
            let tags: String = locks.iter().map(|lock| format!("@lock({lock}) ")).chain(serial.then(|| "@serial ".into())).collect();
            format!("{tags}S{n}: work on {n}")
        };
        let scenarios: Vec<_> = tests.iter().enumerate().map(scenario).collect();
        let (count, running) = (tests.len(), Mutex::new(BTreeSet::<usize>::new()));
        let work = async move |n: usize| -> Result {
            let clashes = |other: &usize| tests[n].1 || tests[*other].1 || !tests[n].0.is_disjoint(&tests[*other].0);
            {
                let mut running = running.lock().unwrap();
                check!(!running.iter().any(clashes));
                running.insert(n);
            }
            tokio::time::sleep(Duration::from_millis(2)).await;
            running.lock().unwrap().remove(&n);
            Ok(())
        };
        let seen = run(|steps| _ = steps.step("work on {n}", work), &gherkin(&scenarios.iter().map(String::as_str).collect::<Vec<_>>()), &[]);
        prop_assert_eq!((seen.exit_code, seen.verdicts.len()), (0, count));
    }
}
