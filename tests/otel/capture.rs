//! What steppers and the code under test add: custom spans, `tracing` spans, and logs.

use std::sync::atomic::{AtomicBool, Ordering};

use haibun::{CaptureLayer, Context, OtelLevel, Result, Runner, Stepper, Steps, async_trait, check};
use tracing::Instrument;
use tracing_subscriber::layer::{Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

use crate::project::Project;
use crate::telemetry::Attributes;

struct Shop;

#[async_trait(?Send)]
impl Stepper for Shop {
    const NAME: &str = "Shop";

    fn steps(steps: &mut Steps<Self>) {
        steps.step("serve {customer}", Self::serve).step("charge the card", Self::charge);
        steps.step("sign in", Self::sign_in).step("it works the second time", Self::second_time);
    }

    async fn start(_: &Context) -> Result<Self> {
        Ok(Self)
    }
}

impl Shop {
    async fn serve(&mut self, customer: String) -> Result {
        handle(&customer).instrument(tracing::info_span!("handle", customer, rows = tracing::field::Empty)).await;
        Ok(())
    }

    async fn charge(&mut self, cx: Context) -> Result {
        let mut span = cx.span("gateway");
        span.attribute("amount", 12.5);
        span.warn("slow gateway");
        span.fail("declined");
        Ok(())
    }

    async fn sign_in(&mut self, cx: Context) -> Result {
        tracing::info!("the server said found-later");
        tracing::info!(api_key = "in-a-field", "calling with in-a-field");
        // Long enough for a batch to go out.
        tokio::time::sleep(std::time::Duration::from_millis(400)).await;
        cx.mark_secret("found-later");
        Ok(())
    }

    async fn second_time(&mut self) -> Result {
        static TRIED: AtomicBool = AtomicBool::new(false);
        tracing::debug!("a detail");
        check!(TRIED.swap(true, Ordering::Relaxed), "not yet");
        Ok(())
    }
}

async fn handle(customer: &str) {
    tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    let (customer, query) =
        (customer.to_owned(), tracing::info_span!("query", otel.name = "SELECT", otel.kind = "client"));
    let spawned = async move {
        tracing::info_span!("decode").in_scope(|| tracing::error!(column = 3, "bad row of {customer}"));
        log::warn!("retrying for {customer}");
    };
    tokio::spawn(spawned.instrument(query)).await.unwrap();
    tracing::Span::current().record("rows", 2);
}

fn shop() -> Runner {
    Runner::new().stepper::<Shop>()
}

fn scenario(step: &str) -> String {
    format!("Feature: Shop\n  Scenario: One\n    When {step}\n")
}

#[test]
fn tracing_spans_nest_under_their_own_step_with_64_scenarios_at_once() {
    let scenarios: String = (0..64).map(|n| format!("  Scenario: Case {n}\n    When serve \"c{n}.\"\n")).collect();
    let telemetry = Project::with_runner(&format!("Feature: Shop\n{scenarios}"), shop).export(0, &["--jobs", "64"]);
    let tree = telemetry.tree();
    for n in 0..64 {
        let branch = format!(
            "  scenario: Case {n}\n    step: serve \"c{n}.\"\n      handle\n        SELECT\n          decode !\n"
        );
        assert!(tree.contains(&branch), "{tree}");
        let child = |of: &[u8]| telemetry.spans.iter().find(|span| span.parent_span_id == of).unwrap();
        let handle = child(&telemetry.span(&format!("step: serve \"c{n}.\"")).span_id);
        handle.attributes.assert_has(&[&format!("customer=c{n}."), "rows=2"]);
        let query = child(&handle.span_id);
        let warning = telemetry.log(&format!("retrying for c{n}."));
        assert_eq!((query.kind, &warning.span_id, &*warning.severity_text), (3, &query.span_id, "WARN"));
        warning.attributes.assert_has(&["haibun.log.target=otel::capture"]);
        assert_eq!(telemetry.log(&format!("bad row of c{n}. column=3")).span_id, child(&query.span_id).span_id);
    }
    assert_eq!((telemetry.spans.len(), telemetry.logs.len()), (1 + 64 * 5, 64 * 2));
}

#[test]
fn a_steppers_span_goes_under_the_nearest_exported_span() {
    let project = Project::with_runner(&scenario("charge the card"), || shop().otel_traces(OtelLevel::Feature));
    let telemetry = project.export(0, &[]);
    assert!(telemetry.tree().ends_with("\n  feature: Shop\n    gateway !\n"), "{}", telemetry.tree());
    let span = telemetry.span("gateway");
    span.attributes.assert_has(&["amount=12.5"]);
    assert_eq!((&*span.status.as_ref().unwrap().message, &*span.events[0].name), ("declined", "slow gateway"));
    assert_eq!(telemetry.log("slow gateway").span_id, span.span_id);
}

#[test]
fn a_secret_found_during_a_step_is_masked_in_its_earlier_logs() {
    let telemetry = Project::with_runner(&scenario("sign in"), shop).export(0, &[]);
    telemetry.log("the server said [masked]");
    telemetry.log("calling with [masked] api_key=[masked]");
    assert!(["found-later", "in-a-field"].iter().all(|secret| !format!("{telemetry:?}").contains(secret)));
}

#[test]
fn only_a_diagnostic_rerun_has_debug_records_and_it_shows_the_test_as_flaky() {
    let telemetry = Project::with_runner(&scenario("it works the second time"), shop).export(1, &["--rerun"]);
    assert_eq!(telemetry.logs.iter().filter(|log| log.severity_text == "DEBUG").count(), 1);
    telemetry.log("a detail").attributes.assert_has(&["haibun.attempt=2"]);
    telemetry.spans_named("scenario: One")[1].attributes.assert_has(&["haibun.test.status=flaky"]);
}

#[test]
fn a_forgiven_attempt_is_red_and_its_feature_is_not() {
    let telemetry = Project::with_runner(&scenario("it works the second time"), shop).export(0, &["--retry", "1"]);
    let step = "step: it works the second time";
    assert_eq!(
        telemetry.tree(),
        format!("feature: Shop\n  scenario: One !\n    {step} !\n  scenario: One\n    {step}\n")
    );
    for attempt in telemetry.spans_named("scenario: One") {
        attempt.attributes.assert_has(&["haibun.test.status=flaky"]);
    }
    telemetry.log("One is flaky");
}

#[test]
fn a_users_subscriber_stays_and_can_take_the_layer() {
    struct Echo;
    impl<S: tracing::Subscriber> Layer<S> for Echo {
        fn on_event(&self, event: &tracing::Event, _: tracing_subscriber::layer::Context<S>) {
            println!("their layer saw {}", event.metadata().level());
        }
    }
    let project = Project::with_runner(&scenario("it works the second time"), || {
        tracing_subscriber::registry().with(CaptureLayer).with(Echo).init();
        shop()
    });
    project.run(&[]).exits(1).says("their layer saw DEBUG");
    project.export(1, &["--rerun"]).log("a detail");
}
