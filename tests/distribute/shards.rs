use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::support::Project;
use crate::{scenarios, tests_of};

/// The report of a run in this process, which is quick enough for a property.
fn report(project: &Project, flags: &[&str]) -> Value {
    let file = |name| format!("{name}:{}", project.path(&format!("out.{name}")).display());
    let fixed = [project.root().to_str().unwrap(), "--format", &file("json"), "--format", &file("summary")];
    let code = haibun::Runner::new().capture_tracing(false).run(fixed.iter().chain(flags));
    assert_eq!(code, 0, "{flags:?}: {}", project.read("out.summary"));
    project.json("out.json")
}

fn ids(report: &Value) -> Vec<String> {
    tests_of(report).iter().map(|test| test["id"].as_str().unwrap().to_owned()).collect()
}

/// Saves as `timings.json` a report of the project in which the tests, by id, took these times. Later ones are left out.
fn write_timings(project: &Project, microseconds: &[u64]) -> String {
    let mut timings = report(project, &[]);
    let tests = timings["tests"].as_array_mut().unwrap();
    tests.sort_by_key(|test| test["id"].to_string());
    tests.truncate(microseconds.len());
    tests.iter_mut().zip(microseconds).for_each(|(test, &time)| test["attempts"][0]["duration_us"] = time.into());
    timings["summary"]["passed"] = tests_of(&timings).len().into();
    project.write("timings.json", timings.to_string());
    project.path("timings.json").display().to_string()
}

/// Each file: whether it is a narrative, and the locks of each of its scenarios.
fn suites() -> impl Strategy<Value = Vec<(bool, Vec<Vec<u8>>)>> {
    let locks = prop_oneof![3 => Just(Vec::new()), 1 => prop::collection::vec(0..5_u8, 1..3)];
    prop::collection::vec((prop::bool::weighted(0.3), prop::collection::vec(locks, 1..6)), 1..6)
}

proptest! {
    #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() })]

    #[test]
    fn shards_partition_any_suite(
        suite in suites(),
        count in 1..7_u32,
        times in prop::option::of(prop::collection::vec(prop_oneof![0..1_000_u64, 0..1_000_000_000_u64], 0..25)),
    ) {
        let project = Project::new();
        for (file, (is_narrative, tests)) in suite.iter().enumerate() {
            let mut text = format!("# dialect: {}\nFeature: F\n", if *is_narrative { "narrative" } else { "gherkin" });
            for (test, locks) in tests.iter().enumerate() {
                text.extend(locks.iter().map(|lock| format!("@lock(l{lock})\n")));
                text += &format!("Scenario: S{test}\n  Given set n to 1\n");
            }
            project.write(&format!("features/{}{file}.feature", if *is_narrative { "told" } else { "f" }), text);
        }
        let mut all = ids(&report(&project, &[]));
        let timings = times.map(|times| write_timings(&project, &times));
        let (mut dealt, mut homes, mut fingerprints) = (Vec::new(), BTreeMap::new(), Vec::new());
        for index in 1..=count {
            // Each machine may order the tests in its own way.
            let (shard, order) = (format!("{index}/{count}"), format!("random:{index}"));
            let mut flags = vec!["--shard", &shard, "--order", &order];
            flags.extend(timings.iter().flat_map(|timings| ["--timings", timings]));
            let part = report(&project, &flags);
            for test in tests_of(&part) {
                let narrative = Some(&test["file"]).filter(|file| file.as_str().unwrap().contains("told"));
                for tie in test["tags"].as_array().into_iter().flatten().chain(narrative) {
                    prop_assert_eq!(*homes.entry(tie.to_string()).or_insert(index), index, "{} is split", tie);
                }
            }
            dealt.extend(ids(&part));
            fingerprints.push(part["run"]["shard"]["fingerprint"].as_str().unwrap().to_owned());
        }
        all.sort();
        dealt.sort();
        fingerprints.dedup();
        prop_assert_eq!(dealt, all);
        prop_assert_eq!(fingerprints.len(), 1);
    }
}

#[test]
fn timings_balance_shards_and_start_the_longest_first() {
    let project = Project::with_feature(&scenarios(5, "set n to 1"));
    let timings = write_timings(&project, &[1_000, 2_000, 10_000, 3_000, 4_000]);
    let names = |flags: &[&str]| {
        let ran = report(&project, &[&["--jobs", "1"], flags].concat());
        tests_of(&ran).iter().map(|test| test["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(names(&["--timings", &timings]), "S2 S4 S3 S1 S0");
    assert_eq!(names(&["--timings", &timings, "--shard", "1/2"]), "S2");
    assert_eq!(names(&["--timings", &timings, "--shard", "2/2"]), "S4 S3 S1 S0");
    assert_eq!(names(&["--shard", "2/2"]), "S1 S3");
}

#[test]
fn shards_of_a_large_suite_are_even_and_carry_only_their_own_files() {
    let project = Project::new();
    (0..65).for_each(|file| project.write(&format!("features/{file:02}.feature"), scenarios(2, "set n to 1")));
    let parts = ["1/2", "2/2"].map(|shard| report(&project, &["--shard", shard]));
    for part in &parts {
        assert_eq!((ids(part).len(), part["run"]["files"].as_array().unwrap().len()), (65, 33));
    }
    assert_eq!(parts.iter().flat_map(ids).collect::<std::collections::BTreeSet<_>>().len(), 130);
}

#[test]
fn an_empty_shard_passes_and_an_empty_selection_does_not() {
    let project = Project::with_feature(&scenarios(1, "set n to 1"));
    project.run(&["--shard", "4000000000/4000000000"]).exits(0).says("0 tests");
    project.run(&["--shard", "2/2", "--tags", "@none"]).exits(2).says("selects no test");
}

#[test]
fn a_shard_says_that_serial_holds_only_within_it() {
    let project = Project::with_feature(&format!("@serial\n{}", scenarios(2, "set n to 1")));
    project.run(&["--shard", "1/2"]).exits(0).says("`@serial` holds only within a shard");
    project.run(&["--shard", "1/1"]).exits(0).never_says("holds only");
}

#[test]
fn a_bad_shard_or_bad_timings_are_refused() {
    let project = Project::with_feature(&scenarios(1, "set n to 1")).file("other.json", "{}");
    for shard in ["0/2", "3/2", "1/0", "1", "a/b", "1/2/3"] {
        project.run(&["--shard", shard]).exits(2).says("write K/N");
    }
    project.run(&["--timings", "absent.json"]).exits(2).says("cannot read absent.json");
    project.run(&["--timings", "other.json"]).exits(2).says("not a haibun report");
}

#[test]
fn shards_that_were_split_differently_do_not_merge() {
    let project = Project::with_feature(&scenarios(4, "set n to 1"));
    let timings = write_timings(&project, &[1_000, 1_000, 1_000, 9_000]);
    project.run(&["--shard", "1/2", "--format", "json:1.json"]).exits(0);
    let merged_with = |flags: &[&str]| {
        project.run(&[&["--shard", "2/2", "--format", "json:2.json"], flags].concat()).exits(0);
        project.run(&["merge", "1.json", "2.json"])
    };
    merged_with(&["--timings", &timings]).exits(2).says("not of the same suite");
    project.write("features/main.feature", scenarios(4, "set n to 1").replace('\n', "\r\n"));
    merged_with(&[]).exits(0).says("4 passed");
    project.write("features/main.feature", scenarios(4, "set n to 2"));
    merged_with(&[]).exits(2).says("not of the same suite");
}
