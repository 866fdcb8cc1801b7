//! The tree of spans, at each level and root, alone and under a parent.

use crate::project::{FAILING, PASSING, Project, Run};
use crate::receiver::Receiver;
use crate::telemetry::{Attributes, hex};

const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
const PARENT: &str = "00f067aa0ba902b7";

/// The run is named after its folder, which is random.
fn below_run(tree: &str) -> String {
    assert!(tree.starts_with("run: "), "{tree}");
    tree.lines().skip(1).map(|line| format!("{}\n", &line[2..])).collect()
}

#[test]
fn a_failure_is_red_up_to_the_root_and_steps_that_never_ran_are_no_spans() {
    let telemetry = Project::new(FAILING).export(1, &[]);
    let tree = r#"feature: Cart !
  rule: Totals !
    scenario: Pay !
      step: set total to "12"
      step: variable total is "13" !
"#;
    assert_eq!(telemetry.tree(), tree);
    let step = telemetry.span(r#"step: variable total is "13""#);
    step.attributes.assert_has(&[
        "haibun.stepper=VariablesStepper",
        "haibun.action=is",
        "haibun.event.id=[1.2.4]",
        "haibun.intent.mode=authoritative",
        "code.file.path=features/cart.feature",
        "code.line.number=6",
        "error.type=false",
    ]);
    assert_eq!(step.attributes.get_text("haibun.error").as_ref(), Some(&step.status.as_ref().unwrap().message));
    let with_exception =
        telemetry.spans.iter().filter(|span| span.events.iter().any(|event| event.name == "exception"));
    assert_eq!(with_exception.collect::<Vec<_>>(), [step]);
    telemetry.span("scenario: Pay").attributes.assert_has(&[
        "test.case.result.status=fail",
        "haibun.test.status=failed",
        "haibun.attempt=1",
        "haibun.tags=@money",
    ]);
    telemetry.span("feature: Cart").attributes.assert_has(&["test.suite.name=Cart", "test.suite.run.status=failure"]);
    telemetry.resources["traces"].assert_has(&["service.name=haibun"]);
}

#[test]
fn waypoints_and_quantifiers_unfold_and_speculation_is_not_red() {
    let feature = r#"Feature: Checkout

Activity: Log in
set user to "ada"
waypoint User is authenticated with variable user exists

Scenario: Pay
ensure User is authenticated
set of cart is ["Widget" "Gadget"]
every item in cart is variable item exists
"#;
    let tree = r#"feature: Checkout
  scenario: Pay
    step: ensure User is authenticated
      step: User is authenticated
        step: variable user exists ?
        step: set user to "ada"
        step: variable user exists
    step: set of cart is ["Widget" "Gadget"]
    step: every item in cart is variable item exists
      step: variable item exists (item=Widget)
      step: variable item exists (item=Gadget)
"#;
    let telemetry = Project::new(feature).export(0, &[]);
    assert_eq!(telemetry.tree(), tree);
    telemetry.span("step: variable item exists (item=Gadget)").attributes.assert_has(&["haibun.binding.item=Gadget"]);
    assert!(telemetry.logs.iter().all(|log| log.severity_text != "ERROR"));
}

#[test]
fn each_level_leaves_deeper_spans_out_and_keeps_the_failure() {
    let lines = ["feature: Cart !\n", "  rule: Totals !\n", "    scenario: Pay !\n"];
    for (level, depth) in [("Plan", 0), ("feature", 1), ("Test", 1), ("RULE", 2), ("TestSuite", 2), ("scenario", 3)] {
        let telemetry = Project::new(FAILING).export(1, &["--otel-traces", level]);
        assert_eq!(below_run(&telemetry.tree()), lines[..depth].concat(), "{level}");
        let deepest = telemetry.spans.iter().max_by_key(|span| span.start_time_unix_nano).unwrap();
        assert_eq!(deepest.status.as_ref().unwrap().code, 2, "{level}");
        assert_eq!(deepest.events.last().unwrap().name, "exception", "{level}");
        assert_eq!(telemetry.log("total").span_id, deepest.span_id, "{level}");
    }
    let configured = Project::new(FAILING).file("config.json", r#"{ "otel": { "traces": "TestCase" } }"#);
    assert_eq!(configured.export(1, &[]).spans.len(), 6);
}

#[test]
fn the_root_decides_how_many_traces_there_are() {
    for (root, traces) in [("run", 1), ("feature", 2), ("scenario", 22)] {
        assert_eq!(Project::large(2).export(0, &["--otel-root", root]).traces(), traces, "{root}");
    }
    let telemetry = Project::new(PASSING).export(0, &["--otel-root", "scenario"]);
    assert_eq!(telemetry.span("scenario: Pay").links[0].span_id, telemetry.span("feature: Cart").span_id);
}

#[test]
fn a_run_joins_its_parent_even_if_that_is_not_sampled() {
    let project = Project::new(PASSING).env("TRACEPARENT", format!("00-{TRACE}-{PARENT}-00")).env("TRACESTATE", "a=1");
    let telemetry = project.export(0, &[]);
    assert_eq!(telemetry.spans.len(), 5);
    assert!(telemetry.spans.iter().all(|span| hex(&span.trace_id) == TRACE && span.trace_state == "a=1"));
    let run = telemetry.spans.iter().find(|span| span.name.starts_with("run: ")).unwrap();
    assert_eq!(hex(&run.parent_span_id), PARENT);
}

#[test]
fn the_flag_beats_the_variable_and_a_zero_parent_sets_only_the_trace() {
    let project = Project::new(PASSING).env("TRACEPARENT", format!("00-{}-{PARENT}-01", "1".repeat(32)));
    let telemetry = project.export(0, &["--otel-traceparent", &format!("00-{TRACE}-0000000000000000-01")]);
    assert!(telemetry.spans.iter().all(|span| hex(&span.trace_id) == TRACE));
    assert_eq!(telemetry.spans.iter().filter(|span| span.parent_span_id.is_empty()).count(), 1);
}

#[test]
fn a_malformed_parent_is_an_error_as_a_flag_and_a_warning_as_a_variable() {
    let receiver = Receiver::accepting();
    let project = Project::new(PASSING).endpoint(receiver.http()).env("TRACEPARENT", "00-4bf9-00f0-01");
    project.run(&["--otel-traceparent", "00-4bf9-00f0-01"]).exits(2).says("not a traceparent");
    project.run(&[]).exits(0).says("TRACEPARENT=00-4bf9-00f0-01 is ignored");
    assert!(receiver.kept().tree().starts_with("feature: Cart\n"));
}

#[test]
fn samplers_leave_whole_traces_out_and_the_receipt_counts_them() {
    let receiver = Receiver::accepting();
    let project = Project::large(40).env("OTEL_TRACES_SAMPLER", "traceidratio").env("OTEL_TRACES_SAMPLER_ARG", "0.5");
    let run = project.endpoint(receiver.http()).run(&["--otel-required"]).exits(0).says("sampled out");
    let kept = receiver.kept();
    assert!((1..40).contains(&kept.traces()));
    assert_eq!(run.span_counts(), [kept.traces() * 111, 0, 0, 0]);
    assert_eq!(kept.spans.len(), kept.traces() * 111);
    for (sampler, flags, spans) in [("parentbased_always_on", "00", 0), ("parentbased_always_off", "01", 5)] {
        let project = Project::new(PASSING).env("TRACEPARENT", format!("00-{TRACE}-{PARENT}-{flags}"));
        assert_eq!(project.env("OTEL_TRACES_SAMPLER", sampler).export(0, &[]).spans.len(), spans, "{sampler}");
    }
}

#[test]
fn a_retry_is_its_own_scenario_span_linked_to_the_first() {
    let telemetry = Project::new(FAILING).export(1, &["--retry", "1"]);
    let [first, second] = telemetry.spans_named("scenario: Pay")[..] else { panic!("{}", telemetry.tree()) };
    first.attributes.assert_has(&["haibun.attempt=1"]);
    second.attributes.assert_has(&["haibun.attempt=2"]);
    assert!(first.links.is_empty());
    assert_eq!((&second.links[0].trace_id, &second.links[0].span_id), (&first.trace_id, &first.span_id));
}

#[test]
fn a_diagnostic_rerun_is_a_linked_trace_with_every_span() {
    let telemetry = Project::new(FAILING).export(1, &["--rerun", "--otel-traces", "scenario"]);
    let [first, rerun] = telemetry.spans_named("scenario: Pay")[..] else { panic!("{}", telemetry.tree()) };
    assert_ne!(first.trace_id, rerun.trace_id);
    assert_eq!(rerun.links[0].span_id, first.span_id);
    assert_eq!(telemetry.spans_named("feature: Cart")[1].links[0].span_id, first.span_id);
    rerun.attributes.assert_has(&["haibun.test.status=failed"]);
    telemetry.span(r#"step: set total to "12""#).attributes.assert_has(&["haibun.attempt=2", "haibun.diagnostic=true"]);

    let unsampled = Project::new(FAILING).env("OTEL_TRACES_SAMPLER", "always_off").export(1, &["--rerun"]);
    assert_eq!((unsampled.traces(), unsampled.spans.len()), (1, 5));
}

#[test]
fn a_feature_opens_spans_of_its_own() {
    let feature = r#"Feature: Cart
  Scenario: Pay
    Given start otel span "payment"
    And set otel attribute "card" to "visa"
    And end otel span "payment"
    And start otel span "left open"
"#;
    let telemetry = Project::new(feature).export(0, &["--otel-traces", "scenario"]);
    assert_eq!(below_run(&telemetry.tree()), "feature: Cart\n  scenario: Pay\n    payment\n    left open\n");
    telemetry.span("payment").attributes.assert_has(&["card=visa"]);
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_a_whole_tree() {
    let receiver = Receiver::accepting();
    let project = Project::new(&format!("{PASSING}    And pause for 200s\n")).endpoint(receiver.http());
    let child = project.spawn(&[]);
    receiver.wait_for_a_span();
    assert!(std::process::Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap().success());
    assert_eq!(Run::of(child).exits(143).span_counts(), [5, 0, 0, 0]);
    receiver.kept().span("feature: Cart").attributes.assert_has(&["test.suite.run.status=aborted"]);
}

#[test]
fn a_profile_is_named_on_features_and_scenarios() {
    let project = Project::new(PASSING).file("config.json", r#"{ "profiles": { "nightly": {} } }"#);
    let telemetry = project.export(0, &["--profile", "nightly"]);
    for name in ["feature: Cart", "scenario: Pay"] {
        telemetry.span(name).attributes.assert_has(&["haibun.profile=nightly"]);
    }
}

#[test]
fn limits_cut_values_and_count_what_they_drop() {
    let project = Project::new(FAILING).env("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", "4");
    let project = project.env("OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT", "2").env("OTEL_SPAN_EVENT_COUNT_LIMIT", "0");
    let telemetry = project.export(1, &[]);
    let step = telemetry.span(r#"step: variable total is "13""#);
    step.attributes.assert_has(&["haibun.stepper=Vari"]);
    assert_eq!((step.attributes.len(), step.dropped_attributes_count), (2, 7));
    assert_eq!((step.events.len(), step.dropped_events_count), (0, 1));
}

#[test]
fn secrets_reach_no_signal_and_no_saved_file() {
    let feature = FAILING.replace("total", "password").replace("12", "hunter-two").replace("13", "key-of-the-team");
    let (receiver, closed) = (Receiver::accepting(), Receiver::stopped());
    let project = Project::new(&feature.replace("Cart", "Cart header-value"))
        .env("OTEL_EXPORTER_OTLP_HEADERS", "x-team=header-value")
        .env("OTEL_RESOURCE_ATTRIBUTES", "db.password=in-the-resource");
    let sent = project.run(&["--otel-endpoint", &receiver.http().replace("//", "//me:in-the-url@")]).exits(1);
    let unsent = project.run(&["--otel-endpoint", &closed.http()]).exits(1);
    let saved = std::fs::read_to_string(project.path(unsent.saved().unwrap())).unwrap();
    assert!(saved.contains("set password to \\\"[masked]"), "{saved}");
    for output in [format!("{:?}", receiver.kept()), saved, sent.output] {
        for secret in ["hunter-two", "key-of-the-team", "header-value", "in-the-resource", "in-the-url"] {
            assert!(!output.contains(secret), "{secret} in {output}");
        }
    }
}
