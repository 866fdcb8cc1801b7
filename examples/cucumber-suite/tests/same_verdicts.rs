//! Runs the suite on both runners, and compares what its after hook is told of each scenario.

mod steps;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use cucumber::event::ScenarioFinished;
use cucumber::{StatsWriter, World};
use futures::FutureExt;
use haibun_cucumber::WorldExt;
use lending::Catalogue;
use steps::Branch;

type Endings = BTreeMap<String, String>;

fn describe(ending: &ScenarioFinished) -> String {
    match ending {
        ScenarioFinished::StepPassed => "passed".into(),
        ScenarioFinished::StepSkipped => "undefined".into(),
        ScenarioFinished::BeforeHookFailed(_) => "hook failed".into(),
        ScenarioFinished::StepFailed(_, location, error) => format!("failed at {location:?}: {error}"),
    }
}

/// The same calls and closures on either builder. It gives the builder's result and the endings.
macro_rules! run {
    ($builder:expr, $path:expr) => {{
        let folder = tempfile::tempdir().unwrap();
        let catalogue = Rc::new(Catalogue::open(&folder.path().join("lending.db")).unwrap());
        let endings = Rc::new(RefCell::new(Endings::new()));
        let (shared, seen) = (catalogue.clone(), endings.clone());
        let result = $builder
            .before(move |_, _, scenario, branch| branch.open(shared.clone(), scenario).boxed_local())
            .after(move |_, _, scenario, ending, branch| {
                seen.borrow_mut().insert(scenario.name.clone(), describe(ending));
                Branch::close(branch).boxed_local()
            })
            .fail_on_skipped()
            .with_default_cli()
            .filter_run($path, |_, _, scenario| !scenario.tags.contains(&"wip".into()))
            .await;
        assert_eq!(catalogue.branches().unwrap(), 0, "an after hook did not run");
        (result, endings.take())
    }};
}

/// Whether each runner's run failed, and the endings, which are the same on both.
async fn on_both(path: &'static str) -> ([bool; 2], Endings) {
    let (theirs, expected) = run!(Branch::cucumber(), path);
    let (ours, endings) = run!(Branch::haibun(), path);
    let failed = [theirs.execution_has_failed(), ours.exit_code() != 0];
    assert_eq!(endings, expected);
    (failed, endings)
}

/// One test, since cucumber-rs swaps the process's panic hook while it runs.
#[tokio::test]
async fn both_runners_give_each_scenario_the_same_verdict() {
    let (failed, endings) = on_both("tests/features").await;
    assert_eq!(failed, [false; 2]);
    assert_eq!(Vec::from_iter(endings.values()), ["passed"; 7]);

    let (failed, endings) = on_both("tests/faulty").await;
    assert_eq!(failed, [true; 2]);
    let kinds: Vec<_> = endings.values().filter_map(|ending| ending.split(' ').next()).collect();
    assert_eq!(kinds, ["failed", "hook", "failed", "undefined", "undefined", "passed"], "{endings:#?}");
}
