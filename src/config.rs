//! `config.json`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use haibun_core::syntax::{self, TagExpression};
use haibun_core::{Diagnostic, Level, Source, secret};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) type Entries = BTreeMap<String, serde_json::Value>;

/// The configuration of a haibun project. Every key is optional.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = "haibun configuration")]
pub(crate) struct Config {
    /// The schema that an editor checks this file against.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    /// The run's name in reports and traces.
    pub(crate) name: Option<String>,
    /// Built-in steppers to turn on: http, files, server, process, traces, browser, otel, or Haibun's module names.
    pub(crate) steppers: Vec<String>,
    /// The dialect of files that have no `# dialect:` line.
    pub(crate) dialect: Option<Dialect>,
    /// Values that steps read by name, and cannot set.
    pub(crate) variables: Entries,
    /// Process variables that steps read by name. A missing or empty one stops the run.
    pub(crate) env: Vec<String>,
    /// Like `env`, and masked in all output.
    pub(crate) secrets: Vec<String>,
    /// Steppers' settings, by stepper and then by setting.
    pub(crate) settings: BTreeMap<String, Entries>,
    /// What `--profile NAME` adds.
    pub(crate) profiles: BTreeMap<String, Profile>,
    /// How many tests run at once.
    #[serde(alias = "jobs")]
    pub(crate) concurrency: Option<NonZeroUsize>,
    /// Start no test after one has failed.
    pub(crate) fail_fast: bool,
    /// The time allowed to one step or hook, such as "30s".
    pub(crate) step_timeout: Option<Time>,
    /// The time after which `until` gives up, such as "2m".
    pub(crate) until_timeout: Option<Time>,
    /// The least level of log that is kept: trace, debug, info, warn or error.
    #[schemars(with = "Option<String>")]
    pub(crate) log_level: Option<Parsed<Level>>,
    /// How many times a failed test is tried again. A pass forgives it.
    pub(crate) retry: Option<u32>,
    /// The wait before each retry.
    pub(crate) retry_after: Option<Time>,
    /// A tag expression for the tests that are retried.
    #[schemars(with = "Option<String>")]
    pub(crate) retry_tag_filter: Option<Parsed<TagExpression>>,
    /// Fail the run if a test passed only on a retry.
    pub(crate) fail_on_flaky: bool,
    /// Diagnostic reruns of failed tests.
    pub(crate) rerun: RerunConfig,
    /// The link to a trace, with {traceId} and perhaps {spanId} in it.
    pub(crate) trace_url: Option<String>,
    /// OpenTelemetry export.
    #[cfg(feature = "otel")]
    pub(crate) otel: haibun_monitor_otel::OtelConfig,
    /// How `haibun pool` reaches and sets up its workers.
    pub(crate) pool: crate::distribute::PoolConfig,
    /// Record every run in the history, as `--history` does.
    #[cfg(feature = "history")]
    pub(crate) history: bool,
    /// How many runs of each profile the history keeps [default: 1000].
    #[cfg(feature = "history")]
    pub(crate) history_runs: Option<std::num::NonZeroU32>,
    /// The quarantine of flaky tests.
    #[cfg(feature = "history")]
    pub(crate) quarantine: haibun_history::QuarantineConfig,
    /// What `--baseline` lets pass.
    #[cfg(feature = "history")]
    pub(crate) baseline: crate::memory::BaselineConfig,
    /// When state is recorded for baselines: at `checkpoint` steps, or with "debug" after every step.
    #[cfg(feature = "history")]
    pub(crate) checkpoint_mode: crate::memory::CheckpointMode,
    /// How `haibun tickets` files persistent failures.
    #[cfg(feature = "history")]
    pub(crate) tickets: haibun_history::TicketsConfig,
    /// Where runs are remembered, from this file's folder.
    pub(crate) state_dir: Option<PathBuf>,
    /// A JSON Schema that `--run-policy` must satisfy, from this file's folder or else the working directory.
    pub(crate) run_policy: Option<PathBuf>,
    /// Values that steps read by name, for each place of `--run-policy`.
    pub(crate) app_parameters: BTreeMap<String, Entries>,
    #[serde(rename = "unused")]
    _unused: Ignored,
    #[serde(rename = "options")]
    _options: Ignored,
    #[serde(rename = "mode")]
    _mode: Ignored,
}

/// Haibun's projects have this key. It changes nothing.
#[derive(Default, Deserialize, JsonSchema)]
struct Ignored(#[schemars(with = "serde_json::Value")] serde::de::IgnoredAny);

/// What a profile adds to the top level, or overrides in it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Profile {
    /// Values that steps read by name, and cannot set.
    variables: Entries,
    /// Process variables that steps read by name.
    env: Vec<String>,
    /// Like `env`, and masked in all output.
    secrets: Vec<String>,
    /// Steppers' settings, by stepper and then by setting.
    settings: BTreeMap<String, Entries>,
}

/// After the main run, failed tests run again with everything recorded. The verdict stays.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct RerunConfig {
    /// Off by default, since a rerun repeats side effects.
    pub(crate) enabled: bool,
    /// How many times a test that keeps failing is rerun [default: 1].
    pub(crate) max_retries: Option<u32>,
    /// The least level of log that a rerun keeps [default: debug].
    #[schemars(with = "Option<String>")]
    pub(crate) log_level: Option<Parsed<Level>>,
    /// Export every span of a rerun, whatever the trace level [default: true].
    pub(crate) collect_traces: Option<bool>,
    /// Attach whole bodies and command output [default: true].
    pub(crate) collect_payloads: Option<bool>,
    /// The most tests that are rerun [default: 20].
    pub(crate) max_tests: Option<usize>,
    /// The time after which no rerun starts [default: half the main run's, and at least a minute].
    pub(crate) max_time: Option<Time>,
}

/// The language of a feature file.
#[derive(Clone, Copy, clap::ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Dialect {
    /// Standard Gherkin
    #[serde(alias = "Gherkin")]
    Gherkin,
    /// Haibun's narrative language
    #[serde(alias = "Narrative")]
    Narrative,
}

impl From<Dialect> for syntax::Dialect {
    fn from(dialect: Dialect) -> Self {
        match dialect {
            Dialect::Gherkin => Self::Gherkin,
            Dialect::Narrative => Self::Narrative,
        }
    }
}

/// A duration such as "500ms", "2s" or "5m".
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(crate) struct Time(pub(crate) Duration);

impl TryFrom<String> for Time {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        haibun_core::plan::parse_duration(&text).map(Self)
    }
}

/// A value that is written as it is on the command line.
#[derive(Clone)]
pub(crate) struct Parsed<T>(pub(crate) T);

impl<'de, T: FromStr<Err: std::fmt::Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(serde::de::Error::custom)
    }
}

impl Config {
    /// Reads a file that may have comments and trailing commas.
    pub(crate) fn load(path: &Path) -> Result<Self, Diagnostic> {
        let source = Source::read(path)?;
        let options = jsonc_parser::ParseOptions { allow_missing_commas: false, ..Default::default() };
        let config = jsonc_parser::parse_to_serde_value::<Option<Self>>(source.expose(), &options).map_err(|error| {
            let place = source.place(error.line_display() as u32, error.column_display() as u32);
            explain(&error.kind().to_string(), &place.excerpt()).at(place)
        });
        let mut config = config?.unwrap_or_default();
        let folder = path.parent().unwrap_or(Path::new(""));
        config.state_dir = config.state_dir.map(|path| folder.join(path));
        // Haibun looks in the working directory.
        config.run_policy =
            config.run_policy.map(|path| Some(folder.join(&path)).filter(|it| it.exists()).unwrap_or(path));
        let profiles =
            config.profiles.values().flat_map(|profile| profile.settings.values().chain([&profile.variables]));
        let entries =
            profiles.chain(config.settings.values()).chain(config.app_parameters.values()).chain([&config.variables]);
        entries.flatten().for_each(|(name, value)| secret::learn_named(name, &text_of(value)));
        Ok(config)
    }

    /// Lays the profile `name` over the top level.
    pub(crate) fn use_profile(&mut self, name: &str) -> Result<(), Diagnostic> {
        let Some(Profile { variables, env, secrets, settings }) = self.profiles.remove(name) else {
            let names: Vec<_> = self.profiles.keys().map(String::as_str).collect();
            let error =
                Diagnostic::new(format!("config.json has no profile `{name}`")).suggest(name, names.iter().copied());
            return Err(error.help(format!("its `profiles` are: [{}]", names.join(", "))));
        };
        self.variables.extend(variables);
        self.env.extend(env);
        self.secrets.extend(secrets);
        for (stepper, values) in settings {
            let known = self.settings.keys().find(|known| known.eq_ignore_ascii_case(&stepper)).cloned();
            let own = self.settings.entry(known.unwrap_or(stepper)).or_default();
            own.retain(|setting, _| !values.keys().any(|name| name.eq_ignore_ascii_case(setting)));
            own.extend(values);
        }
        Ok(())
    }
}

/// A JSON value as a step or a setting reads it.
pub(crate) fn text_of(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Turns serde's "unknown field `x`, expected one of `a`, `b`" into a message and a hint.
fn explain(message: &str, line: &str) -> Diagnostic {
    let Some((unknown, expected)) = message.split_once(", expected ").filter(|_| message.starts_with("unknown "))
    else {
        let error = Diagnostic::new(format!("the configuration is not valid: {message}"));
        return if line.contains(['“', '”']) {
            error.help("the line has curly quotes; write straight ones: \"")
        } else {
            error
        };
    };
    let quoted = |text| str::split(text, '`').skip(1).step_by(2);
    let error = Diagnostic::new(unknown.replace("field", "key").replace("variant", "value"));
    error.suggest(quoted(unknown).next().unwrap_or_default(), quoted(expected)).help(format!("expected {expected}"))
}
