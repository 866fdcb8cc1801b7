//! `ensure` and `finalizer`. Waypoints themselves are part of the language, and so of the core.

use haibun_core::{Context, Result, Statement, Steps};

#[derive(Default)]
pub(crate) struct ActivitiesStepper {
    /// The last `ensure` of each outcome.
    ensured: Vec<Statement>,
}
crate::stepper!(ActivitiesStepper, activities);

#[derive(Default)]
pub(crate) struct FinalizerStepper;
crate::stepper!(FinalizerStepper, finalizers);

#[rustfmt::skip]
fn activities(steps: &mut Steps<ActivitiesStepper>) {
    steps.compound("ensure {outcome}", ensure).about("Makes a waypoint hold: its body runs unless its proof passes, and then the proof must pass.");
    steps.step("show waypoints", show_waypoints).action("showWaypoints").about("Tries the proofs that were ensured so far, and logs which hold.");
}

#[rustfmt::skip]
fn finalizers(steps: &mut Steps<FinalizerStepper>) {
    steps.compound("finalizer {statement}", |statement: Statement| statement.defer())
        .action("registerFinalizer").about("Runs the statement at the end of the scenario or narrative, whatever the result.");
}

async fn ensure(cx: Context, outcome: Statement) -> Result {
    outcome.ensure().await?;
    let ensured = &mut cx.stepper::<ActivitiesStepper>().await?.ensured;
    match ensured.iter_mut().rev().take(64).find(|known| known.text() == outcome.text()) {
        Some(known) => *known = outcome,
        None => ensured.push(outcome),
    }
    Ok(())
}

async fn show_waypoints(cx: Context) -> Result {
    let ensured = cx.stepper::<ActivitiesStepper>().await?.ensured.clone();
    for outcome in ensured {
        let state = match outcome.under(&cx).prove().await {
            Ok(()) => "holds",
            Err(failure) if failure.is_recoverable() => "no longer holds",
            Err(error) => return Err(error),
        };
        cx.info(format!("{} {state}", outcome.text()));
    }
    Ok(())
}
