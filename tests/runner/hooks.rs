use haibun::prelude::*;

use crate::{Probe, gherkin, run};

fn fail() -> Result {
    Err(Failure::new("on purpose"))
}

#[test]
fn hooks_wrap_each_level_and_after_hooks_run_last_first_and_see_the_result() {
    let steps = |steps: &mut Steps<Probe>| {
        steps.before_run(|| ()).after_run(|| ()).before_feature(|| ()).after_feature(|| ());
        steps.before_scenario(|| ()).named("tagged").tagged("@db").before_scenario(|| ()).tagged("not @db");
        steps.after_scenario(|cx: Context, outcome: Outcome| cx.info(format!("saw {}", outcome.status.as_str())));
        steps.named("first").after_scenario(fail).before_step(|| ()).after_step(|| ());
    };
    let seen = run(steps, &gherkin(&["@db A: ends with \"no\"; set a to 1"]), &[]);
    let expected = [
        "hook: before run (Probe) = passed",
        "hook: before feature (Probe) = passed",
        "hook: before scenario (tagged) = passed",
        "hook: before step (Probe) = passed",
        "hook: after step (Probe) = passed",
        "step: ends with \"no\" = failed",
        "step: set a to 1 = not_run",
        "hook: after scenario (fail) = failed",
        "hook: after scenario (first) = passed",
        "hook: after feature (Probe) = passed",
        "hook: after run (Probe) = passed",
    ];
    assert_eq!(seen.is(1, &["A = failed"]).says("saw failed").ended, expected);
}

#[test]
fn any_hook_that_fails_fails_the_run() {
    type Add = fn(&mut Steps<Probe>) -> &mut Steps<Probe>;
    let cases: [(Add, &str); 8] = [
        (|steps| steps.before_run(fail), "A = skipped"),
        (|steps| steps.after_run(fail), "A = passed"),
        (|steps| steps.before_feature(fail), "A = skipped"),
        (|steps| steps.after_feature(fail), "A = passed"),
        (|steps| steps.before_scenario(fail), "A = failed"),
        (|steps| steps.after_scenario(fail), "A = failed"),
        (|steps| steps.before_step(fail), "A = failed"),
        (|steps| steps.after_step(fail), "A = failed"),
    ];
    for (add, verdict) in cases {
        run(|steps| _ = add(steps), &gherkin(&["A: set a to 1"]), &[]).is(1, &[verdict]).says("on purpose");
    }
}

#[test]
fn what_a_run_hook_sets_up_is_shared() {
    type Address = std::sync::OnceLock<String>;
    let steps = |steps: &mut Steps<Probe>| {
        steps.before_run(|cx: Context| _ = cx.shared::<Address>().set("here".into()));
        steps.step("connect", |cx: Context| {
            cx.set("address", cx.shared::<Address>().get().ok_or("not set up")?.clone())
        });
    };
    run(steps, &gherkin(&["A: connect; variable address is \"here\""]), &[]).is(0, &["A = passed"]);
}
