//! The telemetry of the system under test, on its way through us.

use haibun::{Context, Result, Runner, Stepper, Steps, async_trait};
use haibun_monitor_otel::Forwarder;
use serde_json::{Value, from_value, json};

use crate::project::Project;
use crate::receiver::Receiver;

struct System;

#[async_trait(?Send)]
impl Stepper for System {
    const NAME: &str = "System";

    fn steps(steps: &mut Steps<Self>) {
        steps.step("the system sees {password}", Self::report);
    }

    async fn start(_: &Context) -> Result<Self> {
        Ok(Self)
    }
}

impl System {
    async fn report(&mut self, cx: Context, password: String) -> Result {
        let text = |key: &str, value: &str| json!({ "key": key, "value": { "stringValue": value } });
        let attributes = json!([
            text("echo", &password),
            text("http.request.header.authorization", "by-its-name"),
            text("url.full", "https://me:in-a-url@shop.example/"),
        ]);
        let request = |[resources, scopes, items]: [&str; 3], item: Value| json!({ resources: [{ "resource": { "attributes": attributes }, scopes: [{ items: [item] }] }] });
        let parent = cx.node().context;
        let span = json!({
            "traceId": parent.trace_id.to_string(), "parentSpanId": parent.span_id.to_string(), "spanId": "0102030405060708",
            "name": format!("GET /{password}"), "attributes": attributes, "status": { "message": password },
        });
        let record = json!({ "body": { "stringValue": format!("saw {password}") }, "attributes": attributes });
        let metric = json!({ "name": "hits", "sum": { "dataPoints": [{ "asInt": "1", "attributes": attributes }] } });
        let forwarder = cx.shared::<Forwarder>();
        forwarder.forward(from_value(request(["resourceSpans", "scopeSpans", "spans"], span))?);
        forwarder.forward_logs(from_value(request(["resourceLogs", "scopeLogs", "logRecords"], record))?);
        forwarder.forward_metrics(from_value(request(["resourceMetrics", "scopeMetrics", "metrics"], metric))?);
        Ok(())
    }
}

#[test]
fn forwarded_telemetry_is_masked_counted_and_sampled_with_its_trace() {
    let feature = "Feature: Shop\n  Scenario: One\n    When the system sees \"hunter-two\"\n";
    let project = Project::with_runner(feature, || Runner::new().stepper::<System>());
    let receiver = Receiver::accepting();
    let project = project.endpoint(receiver.http());
    project.run(&[]).exits(0).says("4 spans, 1 log record, ");
    let kept = receiver.kept();
    assert!(kept.tree().ends_with("    step: the system sees \"[masked]\"\n      GET /[masked]\n"), "{}", kept.tree());
    kept.log("saw [masked]");
    assert!(kept.metrics.iter().any(|metric| metric.name == "hits" && metric.data.is_some()));
    assert!(["hunter-two", "by-its-name", "in-a-url"].iter().all(|secret| !format!("{kept:?}").contains(secret)));
    project.env("OTEL_TRACES_SAMPLER", "always_off").run(&[]).exits(0).says("4 sampled out");
}
