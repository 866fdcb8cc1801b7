//! Plants secrets by every route, and looks for them in every output and stored file.

use base64::Engine;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{Project, Ran};

const FORMATS: [&str; 8] = ["pretty", "summary", "junit", "json", "message", "cucumber-json", "html", "otlp"];

fn spellings(secret: &str) -> Vec<String> {
    let hex: String = secret.bytes().map(|byte| format!("{byte:02x}")).collect();
    let url =
        secret.bytes().map(|b| if b.is_ascii_alphanumeric() { char::from(b).into() } else { format!("%{b:02X}") });
    let base64 = base64::engine::general_purpose::STANDARD_NO_PAD.encode(secret);
    vec![secret.into(), hex, url.collect(), base64, secret.replace('/', "\\/"), secret.replace('&', "&amp;")]
}

fn project(s: &[String]) -> Project {
    let encoded = spellings(&s[0]).join(" ");
    let narrative = format!(
        "Activity: Log in\ncompose session with {{user}}{{password}}\nwaypoint Logged in as {{user}} by {{password}}\n\
         set db password to \"{}\"\nset echo to \"{encoded}\"\nLogged in as ada by \"{}\"\n\
         set link to \"https://ada:{}@example.test/\"\nset body as json to {{\"api_key\": \"{}\"}}\n\
         compose all with {{echo}} {{session}} {{FROM_LIST}} {{access_token}} {{clientSecret}}\n\
         show vars\nshow env\ncheckpoint \"end\"\nvariable all is \"other\"\nset unreached token to \"{}\"\n",
        s[0],
        s[1],
        spellings(&s[2])[2],
        s[3],
        s[4],
    );
    let gherkin = format!(
        "Feature: F\n  Scenario Outline: With <password>\n    Given ends with \"<password>\"\n    Examples:\n      | password |\n      | {} |\n\
         Scenario: Undefined\n    Given I sign in with password \"{}\"\n      | api key | {} |\n",
        s[5], s[6], s[7],
    );
    let config = format!(r#"{{"secrets": ["FROM_LIST"], "variables": {{"clientSecret": "{}"}}}}"#, s[8]);
    Project::with_feature(&narrative).file("features/rows.feature", gherkin).file("config.json", config)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_output_holds_a_secret(secrets in prop::collection::vec("[a-z]{3}[A-Za-z0-9&/+é ]{4,20}[0-9]", 11)) {
        let project = project(&secrets);
        let formats: Vec<_> = FORMATS.iter().map(|name| format!("--format={name}:out/{name}")).collect();
        let mut command = project.command(&["--rerun", "--state-dir", "out/state"]);
        command.args(formats).env("FROM_LIST", &secrets[9]).env("HAIBUN_ENV", format!("access_token={}", secrets[10]));
        let mut outputs = vec![("the console".to_owned(), Ran::of(&mut command).exits(1).output())];
        outputs.push(("check".into(), project.run(&["check"]).exits(1).output()));
        for entry in walkdir::WalkDir::new(project.path("out")).into_iter().flatten().filter(|entry| entry.path().is_file()) {
            outputs.push((entry.path().display().to_string(), String::from_utf8_lossy(&std::fs::read(entry.path()).unwrap()).into()));
        }
        prop_assert!(outputs.len() > FORMATS.len() + 2);
        prop_assert!(project.read("out/pretty").contains("db password = [masked]"));
        for (route, secret) in secrets.iter().enumerate() {
            for ((name, output), spelling) in outputs.iter().flat_map(|output| spellings(secret).into_iter().map(move |s| (output, s))) {
                prop_assert!(!output.contains(&spelling), "secret {route} is in {name} as {spelling}");
            }
        }
    }
}

#[test]
fn a_short_secret_garbles_nothing_else() {
    let ran = Project::with_feature("set pin password to \"ar\"\nset car to \"parked\"\nshow vars\n").run(&[]);
    ran.exits(0).says("pin password = [masked]").says("car = parked");
}

#[test]
fn a_syntax_error_does_not_quote_a_secret() {
    let project =
        Project::with_feature("Feature: F\n  Scenario: S\n    Given set a to 1\n    Gvien password \"damson-gin\"\n");
    project.run(&[]).exits(2).says("main.feature:4").never_says("damson-gin");
}
