//! Plants secrets by every route, and looks for them in every output and stored file.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use haibun::prelude::*;
use proptest::prelude::{ProptestConfig, prop};
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::json;

use crate::outputs::{FORMATS, assert_valid, stored};
use crate::service::Service;
use crate::support::{Project, Ran};
use crate::{OwnRunner, runner_with};

/// In a file, `%ROUTE%` stands for that route's secret, and `%%ROUTE%` for it URL-encoded.
const ROUTES: &str = "variable placeholder waypoint column cell undefined unreached json-variable doc-string url \
    header bearer basic query form request-json cookie set-cookie response-json option command-env \
    config-variable config-list haibun-env setting marked-setting otlp-header marked attribute snapshot system-span";
/// Goes wherever the secrets go, and is none. An output that lacks it could not have leaked.
const CONTROL: &str = "Not-hidden-7";

const NARRATIVE: &str = r#"
Activity: Signing in
set user to {name}
waypoint Signed in as {name} by {password}

Scenario: Planting
set db password to "%variable%"
unlock by "%placeholder%"
Signed in as ada by "%waypoint%"
set body as json to {"api_key": "%json-variable%"}
set link to "https://ada:%%url%@example.test/"
use base URL SITE
use header X-Api-Key with "%header%"
use Authorization Bearer header with "%bearer%"
use cookie visit with "%cookie%"
make an HTTP POST to "/login?access_token=%%query%" with {"client_secret": "%request-json%"}
use Authorization Basic header with "ada", "%basic%"
add form field password with "%form%"
make an HTTP POST to "/login"
make an HTTP POST to "/login" with body:
  """
  {"refreshToken": "%doc-string%"}
  """
run command "API_TOKEN='%command-env%' true --password '%option%'"
find secrets
save trace endpoint to receiver
make an HTTP POST to "{receiver}/v1/traces" with export
trace has span "system *"
checkpoint "found"
spread everything
show vars
show env
checkpoint "spread"

Scenario: Failing
fail with everything
set unreached token to "%unreached%"
"#;

const GHERKIN: &str = r#"
Feature: Rows
  Scenario Outline: With <password>
    Given ends with "<password>"
    Examples:
      | password |
      | %column% |
  Scenario: Undefined
    Given I sign in with password "%undefined%"
      | api key | %cell% |
  Scenario: Flaky
    Given fail once with "%column% Not-hidden-7"
"#;

const CONFIG: &str = r#"{
  "steppers": ["http", "process", "traces"],
  "secrets": ["LISTED"],
  "env": ["SITE"],
  "variables": { "clientSecret": "%config-variable%" },
  "settings": { "Leaky": { "PIN": "%marked-setting%" }, "TraceStepper": { "BATCH_DELAY": "10ms" } },
  "history": true,
  "quarantine": { "enabled": true }
}"#;

type Secrets = BTreeMap<String, String>;

fn url_encoded(text: &str) -> String {
    text.bytes().map(|b| if b.is_ascii_alphanumeric() { char::from(b).into() } else { format!("%{b:02X}") }).collect()
}

fn spellings(secret: &str) -> Vec<String> {
    let hex: String = secret.bytes().map(|byte| format!("{byte:02x}")).collect();
    let (url, json) = (url_encoded(secret), [secret.replace('/', "\\/"), secret.replace('é', "\\u00e9")]);
    let base64 = [STANDARD_NO_PAD.encode(secret), URL_SAFE_NO_PAD.encode(secret)];
    let others = [secret.into(), hex.to_uppercase(), hex, url.replace("%20", "+"), url, secret.replace('&', "&amp;")];
    others.into_iter().chain(json).chain(base64).collect()
}

/// Spreads every secret as a careless step would. It has them from a variable that the runner does not read.
struct Leaky {
    secrets: Secrets,
    everything: String,
}

#[async_trait(?Send)]
impl Stepper for Leaky {
    const NAME: &str = "Leaky";

    fn steps(steps: &mut Steps<Self>) {
        steps.setting(Setting::<String>::new("PASSWORD", "", "Secret by its name"));
        steps.setting(Setting::<String>::new("PIN", "", "Marked as secret").secret());
        steps.step("unlock by {password}", |_: String| ()).step("find secrets", Self::find);
        steps.step("spread everything", Self::spread).step("fail with everything", Self::fail);
        steps.step("fail once with {text}", |cx: Context, text: String| {
            check!(cx.is_diagnostic(), "{text}");
            Ok(())
        });
    }

    async fn start(_: &Context) -> Result<Self> {
        let secrets: Secrets = serde_json::from_str(&std::env::var("PLANTED")?)?;
        let lines = secrets.values().map(|secret| spellings(secret).join(" "));
        Ok(Self { everything: format!("{CONTROL} {}", lines.collect::<Vec<_>>().join("\n")), secrets })
    }

    async fn snapshot(&mut self, _: &Context) -> Result<Option<serde_json::Value>> {
        Ok(Some(json!({ "session": { "token": self.secrets["snapshot"] } })))
    }
}

impl Leaky {
    /// It also plays the system under test, which sends a span of its own.
    async fn find(&mut self, cx: Context) -> Result {
        cx.mark_secret(&self.secrets["marked"]);
        cx.attribute("db.password", self.secrets["attribute"].clone());
        let call = cx.span("call");
        let parent = call.trace_headers().swap_remove(0).1;
        let ids: Vec<_> = parent.split('-').collect();
        let attributes = json!([{ "key": "app.token", "value": { "stringValue": self.secrets["system-span"] } }]);
        let name = format!("system {}", self.secrets["variable"]);
        let span = json!({
            "traceId": ids[1], "spanId": "0123456789abcdef", "parentSpanId": ids[2], "name": name, "attributes": attributes
        });
        let export = json!({ "resourceSpans": [{ "scopeSpans": [{ "spans": [span] }] }] });
        cx.set("export", export.to_string())
    }

    fn spread(&mut self, cx: Context) -> Result {
        let text = || self.everything.clone();
        text().lines().for_each(|line| cx.info(line.to_owned()));
        cx.note(format_args!("{}", text()));
        cx.attach_text(text(), "text/plain", text());
        cx.attach("bytes", "application/octet-stream", text());
        cx.span(text()).attribute(text(), text());
        cx.set("everything", text())
    }

    fn fail(&mut self, cx: Context) -> Result {
        self.spread(cx)?;
        let text = || self.everything.clone();
        Err(Failure::new(text()).comparing(text(), text().replace(' ', "\n")).help(text()))
    }
}

/// The name and the text of every output of every command.
fn outputs(runner: &OwnRunner, secrets: &Secrets) -> Vec<(String, String)> {
    let fill = |text: &str| {
        secrets.iter().fold(text.to_owned(), |text, (route, secret)| {
            text.replace(&format!("%%{route}%"), &url_encoded(secret)).replace(&format!("%{route}%"), secret)
        })
    };
    let service = Service::start(&fill("sid=%set-cookie%; Path=/"), &fill(r#"{"access_token": "%response-json%"}"#));
    let project = Project::with_feature(&fill(NARRATIVE)).file("features/rows.feature", fill(GHERKIN));
    project.write("config.json", fill(CONFIG));
    let mut outputs = Vec::new();
    let mut run = |args: &[&str], backend: &str, exit_code| {
        let mut command = runner.command(&project, args);
        command.envs([
            ("PLANTED", json!(secrets).to_string()),
            ("SITE", service.url.clone()),
            ("LISTED", fill("%config-list%")),
            ("HAIBUN_ENV", fill("access_token=%haibun-env%")),
            ("HAIBUN_O_LEAKY_PASSWORD", fill("%setting%")),
            ("OTEL_EXPORTER_OTLP_HEADERS", fill("x-team=%%otlp-header%")),
            ("OTEL_EXPORTER_OTLP_ENDPOINT", format!("{}{backend}", service.url)),
        ]);
        outputs.push((format!("`haibun {}`", args[0]), Ran::of(&mut command).exits(exit_code).output()));
    };
    run(&[&["run", "--rerun", "--format=pretty", "--save-baseline=baseline.json"], &FORMATS[..]].concat(), "", 1);
    run(&["run", "--format=summary", "--baseline=baseline.json"], "/refusing", 1);
    run(&["check"], "", 1);
    for args in [&["steps"][..], &["--list"], &["history"], &["quarantine", "list"]] {
        run(args, "", 0);
    }
    run(&["tickets", "--after-runs=1", "--out=tickets"], "", 0);
    assert_valid(&project);
    outputs.into_iter().chain(stored(&project)).chain([("OTLP".into(), service.exports())]).collect()
}

#[test]
fn no_output_holds_a_secret() {
    let runner = OwnRunner::new(|| Runner::new().stepper::<Leaky>());
    let config = ProptestConfig {
        cases: 2,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let routes = || ROUTES.split(' ').map(String::from);
    let values = prop::collection::vec("[a-z]{3}[A-Za-z0-9&/+é ~?]{4,60}[0-9]", routes().count());
    let result = TestRunner::new(config).run(&values, |values| {
        let mut secrets: Secrets = routes().zip(values).collect();
        for route in ["header", "bearer", "cookie", "set-cookie", "otlp-header"] {
            secrets.get_mut(route).unwrap().retain(|c| c.is_ascii_graphic());
        }
        let outputs = outputs(&runner, &secrets);
        let reports = FORMATS.map(|format| format.split_once(':').unwrap().1);
        let others = ["`haibun run`", "OTLP", "unsent-", "history.db", "quarantine.json", "baseline.json", "tickets/"];
        for wanted in reports.iter().chain(&others) {
            let has_control = |(name, text): &(String, String)| name.contains(wanted) && text.contains(CONTROL);
            assert!(outputs.iter().any(has_control), "{wanted} was not searched");
        }
        let mut leaks = Vec::new();
        for (route, secret) in &secrets {
            // What stands in a longer run of base64 has one of three alignments.
            let inner = (0..3).map(|skip| STANDARD_NO_PAD.encode(&secret.as_bytes()[skip..][..6]));
            for spelling in spellings(secret).into_iter().chain(inner) {
                let holders = outputs.iter().filter(|(_, text)| text.contains(&spelling));
                leaks.extend(holders.map(|(name, _)| format!("{name} holds the secret of `{route}` as {spelling}")));
            }
        }
        assert!(leaks.is_empty(), "{}", leaks.join("\n"));
        Ok(())
    });
    result.unwrap();
}

#[test]
fn a_secret_that_a_later_test_finds_is_masked_in_files_and_in_the_list_of_failures() {
    const LATE: &str = "found<late>\"7'";
    let runner = runner_with(|steps| {
        steps.step("show it", || -> Result { Err(Failure::new(format!("saw {LATE} </script>"))) });
        // The report's own words and numbers must outlast such secrets.
        steps
            .step("mark it", |cx: Context| [LATE, "failed", "undefined", "1"].iter().for_each(|it| cx.mark_secret(it)));
        steps.step("wait for the first test's report", async || {
            while !std::fs::read_to_string("out/summary").is_ok_and(|summary| summary.contains("saw")) {
                tokio::time::sleep(std::time::Duration::from_millis(10)).await;
            }
        });
    });
    let project = Project::with_feature("wait for the first test's report\nmark it\n")
        .file("features/a.feature", "show it\n")
        .file("features/b.feature", "no such step\n");
    let ran = Ran::of(&mut runner.command(&project, &[&FORMATS[..], &["--format=pretty", "--history"]].concat()));
    let failures = ran.exits(1).stdout.split_once("FAILED").unwrap().1;
    assert!(failures.contains("saw [masked]") && !failures.contains("found"), "{failures}");
    assert_valid(&project);
    for (name, text) in stored(&project).iter().filter(|(name, _)| name != "out/otlp") {
        assert!(!text.contains("saw found"), "{name}");
        assert!(text.contains("saw [masked]") || !name.starts_with("out/"), "{name}");
    }
}

#[test]
fn a_flag_in_a_header_or_a_cookie_masks_nothing() {
    let service = Service::start("consent=1", "");
    let feature = format!(
        "use base URL \"{}\"\nuse cookie lang with \"en\"\nuse cookie token with \"q7\"\nmake an HTTP GET to \"/login\"\n\
         set all to \"1 true en q7 z9 team-key\"\nshow var all\n",
        service.url
    );
    let project = Project::with_feature(&feature);
    let mut command = project.command(&["--with-steppers=http"]);
    command.env("OTEL_EXPORTER_OTLP_HEADERS", "x-org=1,x-debug=true,api-key=z9,x-team=team-key");
    Ran::of(&mut command).exits(0).says("all = 1 true en [masked] [masked] [masked]");
}
