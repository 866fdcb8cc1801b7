//! Steps about the run itself: includes, waiting, hooks and listings.

use std::collections::BTreeMap;
use std::time::Duration;

use haibun_core::{Backgrounds, Context, Failure, Name, Observation, Result, Statement, Steps, Value, Word};

#[derive(Default)]
pub(crate) struct Haibun;
crate::stepper!(Haibun, steps);

const POLL_INTERVAL: Duration = Duration::from_millis(200);

#[rustfmt::skip]
fn steps(steps: &mut Steps<Haibun>) {
    steps.compound("Backgrounds: {names}", backgrounds).about("Runs the lines of files in `backgrounds/`.");
    steps.compound("until {statement}", until).about("Tries the statement every 200 ms until it passes, for 30 s by default.");
    steps.compound("after every {stepperName}, {statement}", |stepper: Name, statement: Statement| statement.run_after_steps_of(&stepper))
        .action("afterEveryStepper").about("Runs the statement after each later step of a stepper.");
    steps.compound("once per run, {statement}", crate::once::once_per_run)
        .action("oncePerRun").about("Runs the statement for the first test that asks. The others wait, and get the variables that it set, or its failure.");
    steps.step("pause for {seconds}s", pause).action("pauseSeconds").about("Sleeps.");
    steps.step("step delay of {ms}ms", step_delay).action("startStepDelay").about("Sleeps after each later top-level step.");
    steps.step("ends with {result}", ends_with).action("endsWith").about("Passes if the value is `ok`.");
    steps.step("checkpoint {name}", async |cx: Context, name: Word| cx.checkpoint(name.0).await)
        .action("checkpoint").about("Records the variables and the steppers' state, for a baseline to compare.");
    steps.step("show steppers", |cx: Context| show(&cx, cx.registry().steppers.iter().map(|stepper| stepper.name)))
        .action("showSteppers").about("Logs the steppers.");
    steps.step("show step results", |cx: Context| show(&cx, step_usage(&cx).iter().map(counted)))
        .action("showSteps").about("Logs the actions that have run.");
    steps.step("show features", |cx: Context| show(&cx, cx.plan().files.iter().map(|file| &file.key)))
        .action("showFeatures").about("Logs the feature files.");
    steps.step("show backgrounds", |cx: Context| show(&cx, cx.file().iter().flat_map(|file| file.backgrounds.iter())))
        .action("showBackgrounds").about("Logs the backgrounds.");
    steps.step("show quadstore", |cx: Context| show(&cx, cx.variables().iter().map(|(name, value)| format!("{name} ({}) = {value}", value.domain().name()))))
        .action("showQuadStore").about("Logs every variable with its domain.");
    steps.step("show observations", show_observations).action("showObservations").about("Logs what each observation source has seen.");
    steps.step("show shows", show_shows).action("showShows").about("Logs the steps that start with `show`.");
    steps.observation_source("step usage", async |_, cx| Ok(step_usage(&cx)));
    steps.observation_source("stepper usage", async |_, cx| Ok(usage(&cx, |stepper, _| stepper.into())));
}

async fn backgrounds(Backgrounds(lines): Backgrounds) -> Result {
    for line in lines {
        line.run().await?;
    }
    Ok(())
}

async fn until(cx: Context, statement: Statement) -> Result {
    let (began, limit) = (cx.clock(), cx.until_timeout());
    loop {
        let failure = match statement.poll().await {
            Err(failure) if failure.is_recoverable() => failure,
            other => return other,
        };
        let left = limit.saturating_sub(cx.clock().saturating_sub(began));
        if left.is_zero() {
            let help = "to wait longer, use `--until-timeout 2m`, or the tag `@until(2m)`";
            return Err(failure.restated().context(format_args!("gave up after {limit:?}")).help(help));
        }
        cx.untimed(tokio::time::sleep(left.min(POLL_INTERVAL))).await;
    }
}

fn duration(seconds: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(seconds).map_err(|_| Failure::error("a time must be a number that is not negative"))
}

async fn pause(seconds: f64) -> Result {
    tokio::time::sleep(duration(seconds)?).await;
    Ok(())
}

fn step_delay(cx: Context, milliseconds: f64) -> Result {
    duration(milliseconds / 1000.0).map(|delay| cx.set_step_delay(delay))
}

fn ends_with(result: Value) -> Result {
    if result.eq_ignore_ascii_case("ok") {
        return Ok(());
    }
    Err(Failure::new("the result is not OK").comparing("OK", result.text().clone()))
}

fn step_usage(cx: &Context) -> Vec<Observation> {
    usage(cx, |stepper, action| format!("{stepper}_{action}"))
}

fn usage(cx: &Context, item: impl Fn(&str, &str) -> String) -> Vec<Observation> {
    let mut counts = BTreeMap::<String, u32>::new();
    for (stepper, action, count) in cx.step_usage() {
        *counts.entry(item(stepper, &action)).or_default() += count;
    }
    counts.into_iter().map(|(item, count)| Observation::new(item).with("count", count)).collect()
}

fn counted(Observation { item, facts }: &Observation) -> String {
    facts.iter().fold(item.to_string(), |text, (name, value)| format!("{text}, {name} {value}"))
}

fn show(cx: &Context, lines: impl Iterator<Item: std::fmt::Display>) {
    lines.for_each(|line| cx.info(line.to_string()));
}

async fn show_observations(cx: Context) {
    for source in cx.registry().source_names().collect::<std::collections::BTreeSet<_>>() {
        let seen = cx.observe(source).await.unwrap_or_default();
        show(&cx, seen.iter().map(|observation| format!("{source}: {}", counted(observation))));
    }
}

fn show_shows(cx: Context) {
    let phrases = cx.registry().definitions.iter().map(|definition| &definition.pattern.text);
    show(&cx, phrases.filter(|phrase| phrase.starts_with("show ")));
}
