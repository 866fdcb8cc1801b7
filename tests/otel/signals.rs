//! Logs, metrics, and the resource that all signals carry.

use opentelemetry_proto::tonic::metrics::v1::{metric::Data, number_data_point::Value};

use crate::project::{FAILING, PASSING, Project};
use crate::telemetry::{Attributes, Telemetry};

fn data<'a>(telemetry: &'a Telemetry, name: &'a str) -> impl Iterator<Item = &'a Data> {
    telemetry.metrics.iter().filter(move |metric| metric.name == name).map(|metric| metric.data.as_ref().unwrap())
}

/// The sum of a counter's points with this status, over all exports.
fn count(telemetry: &Telemetry, name: &str, status: &str) -> i64 {
    let points =
        data(telemetry, name).flat_map(|data| if let Data::Sum(sum) = data { &sum.data_points[..] } else { &[] });
    let points = points.filter(|point| point.attributes.get_text("haibun.status").unwrap() == status);
    points.map(|point| if let Some(Value::AsInt(count)) = point.value { count } else { 0 }).sum()
}

#[test]
fn a_failure_is_logged_once_with_the_ids_of_its_span() {
    let telemetry = Project::new(FAILING).export(1, &[]);
    let ([log], step) = (&telemetry.logs[..], telemetry.span(r#"step: variable total is "13""#)) else {
        panic!("{:#?}", telemetry.logs)
    };
    assert_eq!((&log.trace_id, &log.span_id), (&step.trace_id, &step.span_id));
    assert_eq!((log.severity_number, &*log.severity_text, log.time_unix_nano), (17, "ERROR", step.end_time_unix_nano));
    log.attributes.assert_has(&["code.line.number=6", "exception.type=false"]);
}

#[test]
fn metrics_count_tests_and_steps_and_leave_reruns_out() {
    let telemetry = Project::new(FAILING).file("features/more.feature", PASSING).export(1, &["--rerun"]);
    assert_eq!(["passed", "failed", "flaky"].map(|status| count(&telemetry, "haibun.tests", status)), [1, 1, 0]);
    assert_eq!(["passed", "failed", "not_run"].map(|status| count(&telemetry, "haibun.steps", status)), [3, 1, 1]);
}

#[test]
fn durations_are_in_seconds() {
    let telemetry = Project::new("Feature: Wait\n  Scenario: Wait\n    Given pause for 0.06s\n").export(0, &[]);
    for name in ["haibun.step.duration", "haibun.test.duration", "haibun.run.duration"] {
        let Some(Data::Histogram(histogram)) = data(&telemetry, name).next() else { panic!("no {name}") };
        let point = &histogram.data_points[0];
        let (seconds, bucket) = (point.sum.unwrap(), point.bucket_counts.iter().position(|count| *count == 1).unwrap());
        let step = telemetry.span("step: pause for 0.06s");
        let step_seconds = (step.end_time_unix_nano - step.start_time_unix_nano) as f64 / 1e9;
        assert!(name != "haibun.step.duration" || (seconds - step_seconds).abs() < 1e-6, "{seconds}");
        assert!(point.explicit_bounds[bucket - 1] < seconds && seconds <= point.explicit_bounds[bucket], "{name}");
    }
}

#[test]
fn deltas_add_up_over_several_exports() {
    let feature = format!("Feature: Wait\n  Scenario: Wait\n{}", "    Given pause for 0.15s\n".repeat(3));
    let project = Project::new(&feature).env("OTEL_METRIC_EXPORT_INTERVAL", "1");
    let telemetry = project.env("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE", "Delta").export(0, &[]);
    assert!(data(&telemetry, "haibun.tests").count() > 1);
    assert_eq!(count(&telemetry, "haibun.steps", "passed"), 3);
}

#[test]
fn each_ci_system_is_described_and_metrics_get_no_run_ids() {
    let github = "GITHUB_ACTIONS=true GITHUB_WORKFLOW=nightly GITHUB_RUN_ID=77 GITHUB_SHA=abc123 GITHUB_HEAD_REF=fix \
        GITHUB_REF=refs/pull/5/merge GITHUB_SERVER_URL=https://git.example GITHUB_REPOSITORY=acme/shop";
    let gitlab = "GITLAB_CI=true CI_PIPELINE_NAME=nightly CI_PIPELINE_ID=77 CI_COMMIT_SHA=abc123 CI_COMMIT_REF_NAME=fix \
        CI_MERGE_REQUEST_IID=5 CI_PROJECT_URL=https://git.example/acme/shop";
    let jenkins = "JENKINS_URL=https://ci.example JOB_NAME=nightly BUILD_NUMBER=77 GIT_COMMIT=abc123 CHANGE_ID=5 \
        GIT_BRANCH=origin/fix GIT_URL=https://bot:key@git.example/acme/shop.git";
    let over_ssh = format!("{jenkins} GIT_URL=git@git.example:acme/shop.git");
    for variables in [github, gitlab, jenkins, &over_ssh] {
        let pairs = variables.split(' ').map(|pair| pair.split_once('=').unwrap());
        let telemetry =
            pairs.fold(Project::new(FAILING), |project, (name, value)| project.env(name, value)).export(1, &[]);
        telemetry.resources["traces"].assert_has(&[
            "cicd.pipeline.name=nightly",
            "cicd.pipeline.run.id=77",
            "vcs.ref.head.revision=abc123",
            "vcs.ref.head.name=fix",
            "vcs.ref.head.type=branch",
            "vcs.change.id=5",
            "vcs.repository.name=shop",
            "vcs.repository.url.full=https://git.example/acme/shop",
        ]);
        assert_eq!(telemetry.resources["logs"], telemetry.resources["traces"]);
        telemetry.resources["metrics"].assert_has(&["cicd.pipeline.name=nightly"]);
        assert_eq!(telemetry.resources["metrics"].get_text("cicd.pipeline.run.id"), None);
    }
}

#[test]
fn the_service_name_comes_from_the_strongest_setting() {
    let settings = [
        ("UNRELATED", "", "from-file"),
        ("OTEL_RESOURCE_ATTRIBUTES", "team=a%20b, service.name=from-attributes", "from-attributes"),
        ("OTEL_SERVICE_NAME", "from-otel", "from-otel"),
        ("HAIBUN_O_MONITOROTELSTEPPER_SERVICE_NAME", "from-haibun", "from-haibun"),
    ];
    for (last, (.., expected)) in settings.iter().enumerate() {
        let project = Project::new(PASSING).file("config.json", r#"{ "otel": { "serviceName": "from-file" } }"#);
        let project = settings[..=last].iter().fold(project, |project, (name, value, _)| project.env(name, *value));
        let resource = &project.export(0, &[]).resources["traces"];
        resource.assert_has(&[&format!("service.name={expected}")]);
        assert_eq!(resource.get_text("team"), (last > 0).then(|| "a b".into()));
    }
}
