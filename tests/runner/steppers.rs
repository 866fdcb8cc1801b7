use std::net::Ipv4Addr;

use haibun::prelude::*;
use haibun::{Domain, Value};

use crate::{Probe, gherkin, run, run_with};

const LIMIT: Setting<u32> = Setting::new("LIMIT", "10", "Most items allowed");

struct Cart {
    limit: u32,
    items: Vec<String>,
}

#[async_trait(?Send)]
impl Stepper for Cart {
    const NAME: &str = "Cart";

    fn steps(steps: &mut Steps<Self>) {
        steps.setting(LIMIT).step("add {count} of {item}", Self::add);
        steps.compound("twice, {statement}", async |s: Statement| {
            s.run().await?;
            s.run().await
        });
        steps.observation_source("cart", async |cart, _| {
            Ok(cart.items.iter().map(|item| Observation::new(item).with("letters", item.len())).collect())
        });
    }

    async fn start(cx: &Context) -> Result<Self> {
        Ok(Self { limit: cx.setting(LIMIT)?, items: Vec::new() })
    }

    async fn end(&mut self, _: &Context) -> Result {
        check!(!self.items.iter().any(|item| item == "ice"), "the ice has melted");
        Ok(())
    }
}

impl Cart {
    async fn add(&mut self, count: usize, item: String) -> Result {
        self.items.extend(vec![item.clone(); count]);
        check!(self.items.len() as u32 <= self.limit, "no room for {item}");
        Ok(())
    }
}

fn cart() -> Runner {
    Runner::new().stepper::<Cart>()
}

#[test]
fn each_scenario_has_its_own_state() {
    let feature = gherkin(&["A: I add 6 of \"tea\"", "B: add 6 of \"tea\"", "C: twice, add 6 of \"jam\""]);
    run_with(cart(), &feature, &[]).is(1, &["A = passed", "B = passed", "C = failed"]).says("no room for jam");
}

#[test]
fn a_setting_is_read_and_checked_before_the_run() {
    let project = crate::support::Project::new().file("two.json", r#"{"settings": {"cart": {"limit": 2}}}"#);
    project.write("bad.json", r#"{"settings": {"Cart": {"LIMIT": "many"}}}"#);
    let with =
        |name| run_with(cart(), &gherkin(&["A: add 3 of \"tea\""]), &["-c", project.path(name).to_str().unwrap()]);
    with("two.json").is(1, &["A = failed"]);
    with("bad.json").is(2, &[]).says("HAIBUN_O_CART_LIMIT=many is not valid");
}

#[test]
fn a_failing_end_fails_the_test() {
    let seen = run_with(cart(), &gherkin(&["A: add 1 of \"ice\""]), &[]);
    assert_eq!(seen.is(1, &["A = failed"]).ended.last().unwrap(), "hook: end (Cart) = failed");
}

#[test]
fn a_stepper_reaches_another_and_its_observations_have_facts() {
    let runner = cart().stepper_with::<Probe>(|steps| {
        steps.step("slip in a toy", async |cx: Context| {
            cx.stepper::<Cart>().await?.items.push("toy".into());
            Ok(())
        });
    });
    let feature = gherkin(&["A: slip in a toy; some x observed in cart is variable {x}/letters is less than 4"]);
    run_with(runner, &feature, &[]).is(0, &["A = passed"]);
}

#[test]
fn arguments_are_typed_and_a_bare_word_is_a_name_only_where_any_text_would_do() {
    let steps = |steps: &mut Steps<Probe>| {
        steps.step("ping {host} {loudly}", |host: Ipv4Addr, loudly: bool| -> Result {
            check!(host.is_loopback() && loudly);
            Ok(())
        });
        steps.step("greet {name}", |_: String| ());
        steps.step("send a {method}", |cx: Context, method: Word| cx.info(format!("sent {method}")));
    };
    let feature = gherkin(&["A: ping 127.0.0.1 true; send a GET", "B: not ping \"here\" true", "C: greet ada"]);
    let seen = run(steps, &feature, &[]);
    seen.is(1, &["A = passed", "B = failed", "C = failed"]).says("sent GET").says("as Ipv4Addr").says("write \"ada\"");
}

#[test]
fn expressions_and_regular_expressions_take_text_as_it_is_and_fill_slots() {
    let steps = |steps: &mut Steps<Probe>| {
        steps.expression(
            "I eat {int} {colour} apple(s) at {string}",
            |cx: Context, n: i32, colour: String, at: String| {
                cx.info(format!("{n} {colour} {at}"));
            },
        );
        steps.parameter_type("colour", "(r)ed|green");
        steps.regex(r"^I nap( twice)?$", |cx: Context, twice: Option<String>| cx.info(format!("{twice:?}")));
    };
    let feature = gherkin(&[
        r#"A: I eat -1 red apple at "the \"inn\""; I nap; every n in [7] is I eat {n} green apples at 'home'"#,
    ]);
    run(steps, &feature, &[]).is(0, &["A = passed"]).says("-1 red the \"inn\"\nNone\n7 green home");
}

#[test]
fn tables_become_rows_maps_and_structs() {
    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Line {
        item: String,
        count: u32,
        note: Option<String>,
    }
    let steps = |steps: &mut Steps<Probe>| {
        steps.step("the order", |table: Table, doc: DocString| -> Result {
            check_eq!(table.deserialize::<Line>()?, [Line { item: "007".into(), count: 2, note: None }]);
            check_eq!(table.maps()[0]["count"], "2");
            check_eq!(table.transposed().pairs()?[0], ("item".to_owned(), "007".to_owned()));
            check_eq!((&*doc, doc.media_type.as_deref()), ("Ring twice", Some("text")));
            Ok(())
        });
    };
    let order =
        |count| format!("the order\n| item | count | note |\n| 007 | {count} | |\n\"\"\"text\nRing twice\n\"\"\"");
    let feature = gherkin(&[&format!("A: {}", order("2")), &format!("B: {}", order("two")), "C: the order"]);
    let seen = run(steps, &feature, &[]);
    seen.is(1, &["A = passed", "B = failed", "C = failed"])
        .says("row 2 of the table: \"two\" under `count`")
        .says("needs a table");
}

#[test]
fn a_users_step_beats_a_built_in_one_but_swallows_no_not() {
    let steps = |steps: &mut Steps<Probe>| {
        steps.step("increment {what}", |_: Word| ());
        steps.step("{who} is ready", |_: Word| ());
        steps.step("wave {how}", |_: Word| ()).regex("^wave (.*)$", |_: String| ());
    };
    let feature = gherkin(&["A: increment nothing", "B: not ada is ready", "C: wave back"]);
    run(steps, &feature, &[]).is(1, &["A = passed", "B = failed", "C = failed"]).says("2 definitions match");
}

#[test]
fn a_question_mark_is_no_answer_and_pending_and_skip_pass_through() {
    let steps = |steps: &mut Steps<Probe>| {
        steps.step("read it", || -> Result { Ok(std::fs::read("/no/such/file").map(drop)?) });
        steps.step("later", || -> Result { Err(Failure::pending("not yet")) });
        steps.step("elsewhere", || -> Result { Err(Failure::skip("not here")) });
    };
    let feature =
        gherkin(&["A: not read it", "B: maybe read it", "C: maybe later", "D: not elsewhere; ends with \"no\""]);
    run(steps, &feature, &[]).is(1, &["A = failed", "B = passed", "C = failed", "D = skipped"]);
}

#[test]
fn a_run_in_which_every_test_skips_itself_is_not_green() {
    let steps = |steps: &mut Steps<Probe>| _ = steps.step("elsewhere", || -> Result { Err(Failure::skip("not here")) });
    run(steps, &gherkin(&["A: elsewhere"]), &[]).is(2, &["A = skipped"]);
}

#[test]
fn a_stepper_adds_domains() {
    let steps = |steps: &mut Steps<Probe>| {
        let upper =
            |text: &str| if text.len() == 3 { Ok(text.to_uppercase()) } else { Err("it needs three letters".into()) };
        steps.domain(Domain::checked("currency", upper));
        steps
            .step("pay in {unit}", |cx: Context, unit: Value| cx.info(format!("{unit} is a {}", unit.domain().name())));
    };
    let feature = gherkin(&["A: set unit as currency to \"eur\"; pay in unit; not set unit to \"euro\""]);
    run(steps, &feature, &[]).is(0, &["A = passed"]).says("EUR is a currency");
}

#[test]
fn a_definition_that_cannot_work_is_refused_with_its_place() {
    let steps = |steps: &mut Steps<Probe>| {
        steps.step("take {one} and {two}", |_: String| ());
        steps.step("hold {statement}", |_: &mut Probe, _: Statement| ());
        steps.regex("(", || ()).before_scenario(|| ()).tagged("@a and");
    };
    let seen = run(steps, &gherkin(&["A: set a to 1"]), &[]);
    seen.is(2, &[])
        .says("tests/runner/steppers.rs:")
        .says("2 placeholder(s)")
        .says("cannot take `&mut self`")
        .says("unclosed group");
}

#[test]
fn custom_spans_nest_fail_and_end_with_their_test() {
    let steps = |steps: &mut Steps<Probe>| {
        steps.step("work", async |cx: Context| {
            let failed = cx.in_span("outer", async |outer| -> Result {
                outer.span("inner").end();
                Err(Failure::new("broke"))
            });
            check!(failed.await.is_err());
            Ok(())
        });
    };
    let seen = run(
        steps,
        "Scenario: A\nwork\nstart otel span \"left open\"\nScenario: B\nnot end otel span \"left open\"\n",
        &[],
    );
    let expected = ["span: inner = passed", "span: outer = failed", "step: work = passed"];
    assert_eq!(seen.is(1, &["A = passed", "B = failed"]).ended[..3], expected);
    assert_eq!(seen.ended[4], "span: left open = passed");
}

#[test]
#[allow(unused_variables)]
fn the_snippet_for_an_undefined_step_compiles_and_matches_it() {
    macro_rules! pasted {
        ($steps:ident; $($code:tt)*) => {{
            struct Pasted;
            #[async_trait(?Send)]
            impl Stepper for Pasted {
                const NAME: &str = "Pasted";
                fn steps($steps: &mut Steps<Self>) { $($code)* }
                async fn start(_: &Context) -> Result<Self> { Ok(Self) }
            }
            (Runner::new().stepper::<Pasted>(), stringify!($($code)*))
        }};
    }
    let (runner, code) = pasted! { steps;
        steps.step("I pay {number} for {text}, {number2} times", async |_: &mut Self, number: f64, text: String, number2: i64, table: haibun::Table| -> haibun::Result {
            Err(haibun::Failure::pending("not written yet"))
        });
    };
    let feature = gherkin(&["A: I pay 2.50 for \"tea\", 3 times\n| a |"]);
    let squeeze = |text: &str| text.split_whitespace().collect::<String>();
    let printed = crate::support::Project::with_feature(&feature).run(&[]).exits(1).output();
    assert!(squeeze(&printed).contains(&squeeze(code)), "{printed}");
    run_with(runner, &feature, &[]).is(1, &["A = failed"]).says("not written yet");
}
