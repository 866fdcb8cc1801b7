//! A project whose steps a test can break, or make fail once.

use serde_json::Value;

use crate::support::{Project, Ran};

pub const PAY: &str = "features/till.feature::Pay";
pub const HISTORY: &str = r#""history": true"#;
pub const QUARANTINE: &str = r#""quarantine": { "enabled": true }"#;
pub const BOTH: &str = r#""history": true, "quarantine": { "enabled": true }"#;

const FEATURE: &str = r#"Feature: Till
  Scenario: Pay
    Given I run command "sh step scan"
    When I run command "sh step charge"

  Scenario: Refund
    When I run command "sh step refund"
"#;

/// `settings` are members of config.json.
pub fn till(settings: &str) -> Project {
    Project::new()
        .file("config.json", format!(r#"{{ "steppers": ["process", "http"], {settings} }}"#))
        .file("step", r#"! rm "once-$1" 2>/dev/null && [ ! -e "broken-$1" ]"#)
        .file("features/till.feature", FEATURE)
}

impl Project {
    /// A run in which these steps fail at every attempt.
    pub fn run_broken(&self, steps: &[&str], args: &[&str]) -> Ran {
        steps.iter().for_each(|step| self.write(&format!("broken-{step}"), ""));
        let ran = self.run(args);
        steps.iter().for_each(|step| std::fs::remove_file(self.path(&format!("broken-{step}"))).unwrap());
        ran
    }

    /// A run in which this step fails the first time.
    pub fn run_flaky(&self, step: &str, args: &[&str]) -> Ran {
        self.write(&format!("once-{step}"), "");
        self.run(args)
    }

    pub fn edit(&self, path: &str, from: &str, to: &str) {
        assert!(self.read(path).contains(from), "`{from}` is not in {}", self.read(path));
        self.write(path, self.read(path).replace(from, to));
    }

    /// What `haibun history --json` says.
    pub fn history(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[&["history", "--json"], args].concat()).exits(0).stdout).unwrap()
    }

    /// The entries of quarantine.json.
    pub fn entries(&self) -> Vec<Value> {
        self.json("quarantine.json")["tests"].as_array().unwrap().clone()
    }
}
