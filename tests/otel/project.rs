//! A project with variables of its own, and the receipt of its run.

use std::path::PathBuf;
use std::process::{Child, Stdio};

use haibun::Runner;

use crate::receiver::Receiver;
use crate::support;
use crate::telemetry::Telemetry;

/// Holds the arguments of a test binary that is to act as a user's.
const USER_ARGS: &str = "USER_BINARY_ARGS";

pub const PASSING: &str = r#"Feature: Cart
  Scenario: Pay
    Given set total to "12"
    Then variable total is "12"
"#;

pub const FAILING: &str = r#"Feature: Cart
  Rule: Totals
    @money
    Scenario: Pay
      Given set total to "12"
      Then variable total is "13"
      And set never to "run"
"#;

pub struct Project {
    folder: support::Project,
    variables: Vec<(String, String)>,
    /// Whether to run the current test again, in place of `haibun`.
    is_users_binary: bool,
}

pub struct Run {
    ran: support::Ran,
    /// Both streams.
    pub output: String,
}

impl Project {
    pub fn new(feature: &str) -> Self {
        let folder = support::Project::new().file("features/cart.feature", feature);
        Self { folder, variables: Vec::new(), is_users_binary: false }
    }

    /// A project that a user's own binary runs. That binary is the calling test in a process of its own, so this must
    /// be the first thing that the test does.
    pub fn with_runner(feature: &str, runner: impl FnOnce() -> Runner) -> Self {
        if let Ok(args) = std::env::var(USER_ARGS) {
            std::process::exit(runner().run(args.split_whitespace()).into());
        }
        Self { is_users_binary: true, ..Self::new(feature) }
    }

    /// One of so many features, each of ten scenarios of ten steps: 111 spans a feature.
    pub fn large(features: usize) -> Self {
        let steps = "    Given set a to \"1\"\n    Then variable a is \"1\"\n".repeat(5);
        let scenarios: String = (0..10).map(|number| format!("  Scenario: Case {number}\n{steps}")).collect();
        let feature = format!("Feature: Many\n{scenarios}");
        (1..features).fold(Self::new(&feature), |project, n| project.file(&format!("features/{n}.feature"), &feature))
    }

    pub fn file(self, name: &str, content: &str) -> Self {
        self.folder.write(name, content);
        self
    }

    pub fn env(mut self, name: &str, value: impl Into<String>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn endpoint(self, endpoint: impl Into<String>) -> Self {
        self.env("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path(name)
    }

    pub fn spawn(&self, args: &[&str]) -> Child {
        let mut command = self.folder.command(args);
        if self.is_users_binary {
            let test = std::thread::current().name().unwrap().to_owned();
            command = self.folder.command_for(std::env::current_exe().unwrap(), &[&test, "--exact", "--nocapture"]);
            command.env(USER_ARGS, args.join(" "));
        }
        command.envs(self.variables.iter().cloned());
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(self.spawn(args))
    }

    /// What a run sends to a receiver that takes everything.
    #[track_caller]
    pub fn export(self, code: i32, args: &[&str]) -> Telemetry {
        let receiver = Receiver::accepting();
        self.endpoint(receiver.http()).run(args).exits(code);
        receiver.kept()
    }
}

impl Run {
    pub fn of(child: Child) -> Self {
        let ran = support::Ran::from(child.wait_with_output().unwrap());
        Self { output: ran.output(), ran }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        self.ran.exits(code);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        self.ran.says(text);
        self
    }

    pub fn stdout(self) -> String {
        self.ran.stdout
    }

    /// The file that the receipt names.
    pub fn saved(&self) -> Option<&str> {
        self.output.split_once("haibun send ")?.1.split_whitespace().next()
    }

    /// The spans that the receipt counts as accepted, rejected, unsent and unconfirmed. They must add up.
    #[track_caller]
    pub fn span_counts(&self) -> [usize; 4] {
        let line = self.output.lines().find(|line| line.contains("otel: ") && line.contains(" span"));
        let line = line.unwrap_or_else(|| panic!("no receipt in:\n{}", self.output));
        let before =
            |word| line.split_once(word).map_or(0, |(head, _)| head.rsplit(' ').next().unwrap().parse().unwrap());
        if line.contains(" accepted by ") {
            return [before(" span"), 0, 0, 0];
        }
        let counts = [" accepted", " rejected", " unsent", " unconfirmed"].map(before);
        assert_eq!(counts.iter().sum::<usize>() + before(" sampled out"), before(" span"), "{line}");
        counts
    }
}
