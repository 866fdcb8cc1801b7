//! The steps and hooks of the compatibility kit's samples, in the order in which the kit defines them.

use std::sync::atomic::{AtomicU32, Ordering};

use haibun::{Context, DocString, Failure, Result, Stepper, Steps, Table, async_trait, check, check_eq};

use crate::conformance;

/// The state of any sample's scenario.
#[derive(Default)]
pub struct Sample {
    cucumbers: i64,
    friends: i64,
    cents: u32,
    bars: u32,
    has_sold: bool,
    table: Option<Table>,
}

#[async_trait(?Send)]
impl Stepper for Sample {
    const NAME: &str = "Sample";

    fn steps(_: &mut Steps<Self>) {}

    async fn start(_: &Context) -> Result<Self> {
        Ok(Self::default())
    }
}

fn passes() {}

fn takes(_: String) {}

fn fails(message: &'static str) -> impl Fn() -> Result {
    move || Err(Failure::error(message))
}

fn pending(message: &'static str) -> impl Fn() -> Result {
    move || Err(Failure::pending(message))
}

fn skips(message: &'static str) -> impl Fn() -> Result {
    move || Err(Failure::skip(message))
}

fn fails_at_first(times: u32) -> impl Fn() -> Result {
    let calls = AtomicU32::new(0);
    move || if calls.fetch_add(1, Ordering::Relaxed) < times { fails("Exception in step")() } else { Ok(()) }
}

fn attaches(file: &'static str, name: &'static str, media_type: &'static str) -> impl Fn(Context) -> Result {
    move |cx| {
        cx.attach(name, media_type, std::fs::read(conformance("compatibility-kit").join(file))?);
        Ok(())
    }
}

fn equal(actual: i64, expected: i64) -> Result {
    check!(actual == expected, "Expected values to be strictly equal:\n\n{actual} !== {expected}\n");
    Ok(())
}

pub fn register(sample: &str, steps: &mut Steps<Sample>) {
    match sample {
        "attachments" => attachments(steps),
        name if name.contains("hooks") => hooks(name, steps),
        name => plain(name, steps),
    };
}

type Added<'s> = &'s mut Steps<Sample>;

fn ambiguous(steps: Added) -> Added {
    steps.regex("^an ambiguous (.*?)$", takes).regex("^(.*?) ambiguous step$", takes)
}

fn plain<'s>(sample: &str, steps: Added<'s>) -> Added<'s> {
    match sample {
        "all-statuses" => {
            steps.regex("^a step$", passes).regex("^a failing step$", fails("whoops"));
            ambiguous(steps.regex("^a pending step$", pending("")).regex("^a skipped step$", skips("")))
        }
        "failedish-combinations" => {
            steps.regex("^a step$", passes).regex("^a skipped step$", skips("")).regex("^a pending step$", pending(""));
            ambiguous(steps).regex("^a failing step$", fails("whoops"))
        }
        "ambiguous" => {
            steps.regex("^a (.*?) with (.*?)$", |_: String, _: String| {}).regex("^a step with (.*?)$", takes)
        }
        "backgrounds" | "rules-backgrounds" => steps
            .expression("an order for {string}", takes)
            .expression("an action", passes)
            .expression("an outcome", passes),
        "multiple-features" | "multiple-features-reversed" => steps.expression("an order for {string}", takes),
        "cdata" => steps.expression("I have {int} <![CDATA[cukes]]> in my belly", |_: u32| {}),
        "minimal" => steps.expression("I have {int} cukes in my belly", |_: u32| {}),
        "data-tables" => steps
            .expression("the following table is transposed:", |it: &mut Sample, table: Table| {
                it.table = Some(table.transposed());
            })
            .expression("it should be:", |it: &mut Sample, table: Table| {
                check_eq!(it.table, Some(table));
                Ok(())
            }),
        "doc-strings" => steps.expression("a doc string:", |_: DocString| {}),
        "examples-tables-attachment" => steps
            .expression(
                "a JPEG image is attached",
                attaches("examples-tables-attachment/cucumber.jpeg", "", "image/jpeg"),
            )
            .expression(
                "a PNG image is attached",
                attaches("examples-tables-attachment/cucumber.png", "", "image/png"),
            ),
        "examples-tables" | "examples-tables-undefined" | "examples-tables-undefined-multiple" => {
            cucumbers(sample == "examples-tables", steps)
        }
        "markdown" => steps
            .expression("some TypeScript code:", |_: DocString| {})
            .expression("some classic Gherkin:", |_: DocString| {})
            .expression(
                "we use a data table and attach something and then {word}",
                |word: String, _: Table, cx: Context| {
                    cx.info(format!("We are logging some plain text ({word})"));
                    if word == "fail" { fails("You asked me to fail")() } else { Ok(()) }
                },
            )
            .expression("this might or might not run", passes),
        "parameter-types" => steps.parameter_type("flight", "([A-Z]{3})-([A-Z]{3})").expression(
            "{flight} has been delayed",
            |flight: String| {
                check_eq!(flight, "LHR-CDG");
                Ok(())
            },
        ),
        "unknown-parameter-type" => steps.expression("{airport} is closed because of a strike", takes),
        "pending" => steps
            .expression("an implemented non-pending step", passes)
            .expression("an implemented step that is skipped", passes)
            .expression("an unimplemented pending step", pending("")),
        "pending-exception" => steps.expression("an unimplemented pending step", pending("TODO")),
        "regular-expression" => steps
            .regex("^a (.*?)(?: and a (.*?))?(?: and a (.*?))?$", |_: String, _: Option<String>, _: Option<String>| {}),
        "retry" => steps
            .expression("a step that always passes", passes)
            .expression("a step that passes the second time", fails_at_first(1))
            .expression("a step that passes the third time", fails_at_first(2))
            .expression("a step that always fails", fails("Exception in step")),
        "retry-ambiguous" => steps.expression("an ambiguous step", passes).expression("an ambiguous step", passes),
        "retry-pending" => steps.expression("a pending step", pending("")),
        "rules" => chocolate(steps),
        "skipped" => steps
            .expression("a step that does not skip", passes)
            .expression("a step that is skipped", passes)
            .expression("I skip a step", skips("")),
        "skipped-exception" => steps.expression("I skip a step", skips("skipping")),
        "skipped-failing-hook" => steps.expression("a step that skips", skips("")).after_scenario(fails("whoops")),
        "stack-traces" => steps.expression("a step throws an exception", fails("BOOM")),
        "undefined" | "undefined-multiple" => {
            steps.expression("an implemented step", passes).expression("a step that will be skipped", passes)
        }
        "unused-steps" => steps.expression("a step that is used", passes).expression("a step that is not used", passes),
        "empty" | "retry-undefined" => steps,
        unknown => panic!("the sample {unknown} has no steps yet"),
    }
}

fn cucumbers(with_friends: bool, steps: Added) -> Added {
    steps.expression("there are {int} cucumbers", |it: &mut Sample, count: i64| it.cucumbers = count);
    if with_friends {
        steps.expression("there are {int} friends", |it: &mut Sample, count: i64| it.friends = count);
    }
    steps.expression("I eat {int} cucumbers", |it: &mut Sample, count: i64| it.cucumbers -= count);
    steps.expression("I should have {int} cucumbers", |it: &mut Sample, count: i64| equal(it.cucumbers, count));
    if with_friends {
        let share = |it: &mut Sample, count: i64| equal(it.cucumbers / (it.friends + 1), count);
        steps.expression("each person can eat {int} cucumbers", share);
    }
    steps
}

fn chocolate(steps: Added) -> Added {
    steps
        .expression("the customer has {int} cents", |it: &mut Sample, cents: u32| it.cents = cents)
        .expression("there are chocolate bars in stock", |it: &mut Sample| it.bars = 1)
        .expression("there are no chocolate bars in stock", |it: &mut Sample| it.bars = 0)
        .expression("the customer tries to buy a {int} cent chocolate bar", |it: &mut Sample, price: u32| {
            it.has_sold = it.bars > 0 && it.cents >= price;
        })
        .expression("the sale should not happen", |it: &mut Sample| equal(it.has_sold.into(), 0))
        .expression("the sale should happen", |it: &mut Sample| equal(it.has_sold.into(), 1))
}

fn attachments(steps: Added) -> Added {
    let attach = |text: String, media_type: String, cx: Context| cx.attach_text("", &media_type, text);
    let colour = |(letter, code): (char, u8)| format!("\u{1b}[{code}m{letter}\u{1b}[0m");
    let rainbow: String = "rainbow".chars().zip([31, 91, 33, 32, 34, 95, 35]).map(colour).collect();
    steps
        .expression("the string {string} is attached as {string}", attach)
        .expression("the string {string} is logged", |text: String, cx: Context| cx.info(text))
        .expression("text with ANSI escapes is logged", move |cx: Context| {
            cx.info(format!("This displays a {rainbow}"))
        })
        .expression(
            "the following string is attached as {string}:",
            move |kind: String, text: DocString, cx: Context| {
                attach(text.content, kind, cx);
            },
        )
        .expression("an array with {int} bytes is attached as {string}", |length: u8, kind: String, cx: Context| {
            cx.attach("", &kind, (0..length).collect::<Vec<_>>());
        })
        .expression(
            "a PDF document is attached and renamed",
            attaches("attachments/document.pdf", "renamed.pdf", "application/pdf"),
        )
        .expression("a link to {string} is attached", |url: String, cx: Context| {
            cx.attach_text("", "text/uri-list", url)
        })
        .expression(
            "the string {string} is attached as {string} before a failure",
            move |text: String, kind: String, cx: Context| {
                attach(text, kind, cx);
                fails("whoops")()
            },
        )
}

fn step_passes(steps: Added) -> Added {
    steps.expression("a step passes", passes)
}

fn step_passes_or_fails(steps: Added) -> Added {
    step_passes(steps).expression("a step fails", fails("Exception in step"))
}

fn hooks<'s>(sample: &str, steps: Added<'s>) -> Added<'s> {
    let says = |text: &'static str| move |cx: Context| cx.attach_text("", "text/plain", text);
    let logo = || attaches("hooks-attachment/cucumber.svg", "", "image/svg+xml");
    match sample {
        "hooks" => step_passes_or_fails(steps.before_scenario(passes)).after_scenario(passes),
        "hooks-attachment" => step_passes(steps.before_scenario(logo())).after_scenario(logo()),
        "hooks-conditional" => {
            let failure = || fails("Exception in conditional hook");
            steps.before_scenario(passes).tagged("@passing-hook").before_scenario(failure()).tagged("@fail-before");
            step_passes(steps)
                .after_scenario(failure())
                .tagged("@fail-after")
                .after_scenario(passes)
                .tagged("@passing-hook")
        }
        "hooks-named" => {
            steps.before_scenario(passes).named("A named before hook");
            step_passes(steps).after_scenario(passes).named("A named after hook")
        }
        "hooks-skipped" => {
            steps.before_scenario(passes).before_scenario(skips("")).tagged("@skip-before").before_scenario(passes);
            steps.expression("a normal step", passes).expression("a step that skips", skips(""));
            steps.after_scenario(passes).after_scenario(skips("")).tagged("@skip-after").after_scenario(passes)
        }
        "hooks-undefined" => steps.before_scenario(passes).after_scenario(passes),
        "global-hooks" => {
            step_passes_or_fails(steps.before_run(passes).before_run(passes)).after_run(passes).after_run(passes)
        }
        "global-hooks-afterall-error" => {
            step_passes(steps.before_run(passes).before_run(passes));
            steps.after_run(passes).after_run(fails("AfterAll hook went wrong")).after_run(passes)
        }
        "global-hooks-beforeall-error" => {
            steps.before_run(passes).before_run(fails("BeforeAll hook went wrong")).before_run(passes);
            step_passes(steps).after_run(passes).after_run(passes)
        }
        "global-hooks-attachments" => step_passes(steps.before_run(says("Attachment from BeforeAll hook")))
            .after_run(says("Attachment from AfterAll hook")),
        unknown => panic!("the sample {unknown} has no hooks yet"),
    }
}
