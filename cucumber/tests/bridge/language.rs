//! What bridged steps match, and how they fail.

use std::cell::Cell;
use std::rc::Rc;

use cucumber::codegen::Regex;
use cucumber::event::{ScenarioFinished, StepError};
use cucumber::{World, given};
use futures::FutureExt;
use haibun_cucumber::WorldExt;

use crate::world::Pantry;
use crate::{Base, run};

#[tokio::test]
async fn steps_get_their_arguments_as_cucumber_rs_gives_them() {
    let feature = r#"Feature: F
      Scenario: S
        Given there are 1 jar
        When a large crate of 'fig' comes
        And 2 by 3 more come
        And 1 and 2 more come
        Then the pantry holds 20
        And the note reads "fig"
    "#;
    let report = run(Pantry::haibun(), feature, &[]).await;
    report.has(&["passed"]);
    if cfg!(feature = "otel") {
        assert!(report.json["tests"][0]["attempts"][0]["steps"].to_string().contains("unpacking fig"));
    }
}

#[tokio::test]
async fn steps_work_in_activities_and_quantifiers() {
    let feature = r#"Feature: F
      Activity: Stocking
        there are {count} jars
        this list:
          | {count} | jars |
        waypoint Stock of {count} with the pantry holds {count}

      Scenario: Ensure
        Given ensure Stock of 4
        Then the note reads "4+jars"

      Scenario: Every
        Given set of labels is ["fig", "plum"]
        When every label in labels is a small crate of "{label}" comes
        Then the pantry holds 2
        And the note reads "plum"
        And not the pantry holds 3

      Scenario: An item that does not fit
        Given set of counts is ["many"]
        Then every count in counts is not there are {count} jars
    "#;
    let report = run(Pantry::haibun(), feature, &[]).await;
    report.has(&["passed", "passed", "failed"]).says("`there are many jars` does not match");
}

#[tokio::test]
async fn a_narrative_keeps_one_world_and_calls_hooks_for_each_scenario() {
    let suite = Pantry::haibun().before(|feature, _, scenario, pantry| {
        assert_eq!((&*feature.name, scenario.name.len()), ("Story", 3));
        async { pantry.jars += 1 }.boxed_local()
    });
    let feature = "Feature: Story\nScenario: One\nthe pantry holds 1\nScenario: Two\nthe pantry holds 2\n";
    run(suite, feature, &[]).await.has(&["passed", "passed"]);
}

#[tokio::test]
async fn keywords_choose_between_definitions() {
    let feature = r#"Feature: F
      Scenario: By type
        Given a label
        Then the note reads "Given"
        When there are 1 jar
      Scenario: A conjunction takes the type before it
        When 1 by 1 more come
        And a label
        Then the note reads "When"
      Scenario: Without a type, one definition
        * the pantry holds 0
      Scenario: Without a type, two
        * a label
    "#;
    run(Pantry::haibun(), feature, &[]).await.has(&["undefined", "passed", "passed", "failed"]).says("world.rs");
}

#[tokio::test]
async fn a_panic_is_false_but_an_unreadable_argument_is_no_answer_at_all() {
    let feature = "Feature: F
      Scenario: A\nThen the pantry holds 7
      Scenario: B\nThen not the pantry holds seven
      Scenario: C\nThen not 1 and two more come
    ";
    let report = run(Pantry::haibun(), feature, &[]).await;
    report.has(&["failed"; 3]).says("it holds 0").says("world.rs").says("can not be parsed");
}

#[derive(Debug, World)]
#[world(init = Self::refuse)]
struct Unmakeable;

impl Unmakeable {
    fn refuse() -> Result<Self, std::io::Error> {
        Err(std::io::Error::other("no database"))
    }
}

#[given("anything")]
fn anything(_: &mut Unmakeable) {}

#[tokio::test]
async fn a_world_that_cannot_be_made_fails_even_under_not() {
    let report = run(Unmakeable::haibun(), "Feature: F\nScenario: S\nGiven not anything\n", &[]).await;
    report.has(&["failed"]).says("cannot make the World: no database");
}

#[tokio::test]
async fn the_after_hook_sees_rivals_and_can_fail_a_test() {
    let rivals = Rc::new(Cell::new(0));
    let seen = rivals.clone();
    let suite = Pantry::haibun().after(move |_, _, scenario, ending, pantry| {
        if let ScenarioFinished::StepFailed(.., StepError::AmbiguousMatch(error)) = ending {
            assert!(pantry.is_none());
            seen.set(error.possible_matches.len());
        }
        assert_ne!(scenario.name, "Messy", "cannot tidy");
        async {}.boxed_local()
    });
    let feature = "Feature: F\nScenario: A\nThen it is twofold\nScenario: Messy\nGiven a label\n";
    run(suite, feature, &[]).await.has(&["failed", "failed"]).says("cannot tidy");
    assert_eq!(rivals.get(), 2);
}

#[tokio::test]
async fn builder_methods_reach_the_runner() {
    let suite = Pantry::haibun()
        .given(Regex::new("^a second try$").unwrap(), |pantry, _| async { assert!(pantry.jars > 1) }.boxed_local())
        .before({
            let tries = Cell::new(0);
            move |_, _, scenario, pantry| {
                tries.set(tries.get() + u32::from(scenario.name == "A"));
                pantry.jars = if scenario.name == "A" { tries.get() } else { 0 };
                async {}.boxed_local()
            }
        })
        .filter(|_, _, scenario| scenario.name != "Left out")
        .max_concurrent_scenarios(None)
        .retries(1)
        .retry_after(std::time::Duration::from_millis(1))
        .retry_filter("@shaky and not @firm".parse::<cucumber::gherkin::tagexpr::TagOperation>().unwrap());
    let feature = "Feature: F
      @shaky\nScenario: A\nGiven a second try
      @shaky @firm\nScenario: B\nGiven a second try
      Scenario: Left out\nGiven nothing known
    ";
    let report = run(suite, feature, &["--order=defined"]).await;
    report.has(&["flaky", "failed"]);
    let attempts =
        report.json["tests"].as_array().unwrap().iter().flat_map(|test| test["attempts"].as_array().unwrap());
    assert_eq!(attempts.count(), 3);
}

#[tokio::test]
#[should_panic = "the run failed with exit code 1"]
async fn a_failure_that_nobody_reads_is_not_lost() {
    let base = Base::new("Feature: F\nScenario: S\nThen the pantry holds 1\n");
    Pantry::haibun().with_args(base.args(&[])).run(base.features()).await;
}
