//! What users choose on the command line and in `config.json`.

use std::str::FromStr;

use clap::ValueEnum;
use haibun_core::event::{TraceLevel, TraceParent, TraceRoot};
use schemars::JsonSchema;
use serde::Deserialize;

// Any of these flags turns the monitor on. A doc comment would become the description of each command that takes them.
#[expect(missing_docs)]
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "OpenTelemetry")]
pub struct OtelArgs {
    /// Export the run as one trace, with spans down to this level. Requests, commands and custom spans are exported at
    /// every level
    #[arg(long, value_name = "LEVEL", ignore_case = true)]
    pub otel_traces: Option<OtelLevel>,
    /// What starts a trace [default: feature, or run with a level or a parent]
    #[arg(long, value_name = "NODE", ignore_case = true)]
    pub otel_root: Option<OtelRoot>,
    /// Put the run under this W3C trace context [default: $TRACEPARENT]
    #[arg(long, value_name = "CONTEXT")]
    pub otel_traceparent: Option<TraceParent>,
    /// The collector: a base URL for OTLP/HTTP, or HOST:PORT for gRPC
    #[arg(long, value_name = "ENDPOINT")]
    pub otel_endpoint: Option<String>,
    /// Exit with 2, not 0, if any telemetry is not delivered
    #[arg(long)]
    pub otel_required: bool,
}

/// OpenTelemetry export. Setting any of these turns it on.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct OtelConfig {
    /// Export the run as one trace, with spans down to this level.
    pub traces: Option<OtelLevel>,
    /// What starts a trace.
    pub root: Option<OtelRoot>,
    /// The collector: a base URL for OTLP/HTTP, or `host:port` for gRPC.
    pub endpoint: Option<String>,
    /// The `service.name` of all telemetry.
    pub service_name: Option<String>,
    /// Exit with 2, not 0, if any telemetry is not delivered.
    pub required: bool,
}

/// The deepest spans that are exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(!try_from, rename_all = "lowercase")]
pub enum OtelLevel {
    /// The run, without its features
    Plan,
    /// Down to features
    #[value(alias = "test")]
    Feature,
    /// Down to rules
    #[value(alias = "testsuite")]
    Rule,
    /// Down to scenarios
    Scenario,
    /// Everything
    #[value(alias = "testcase")]
    Step,
}

/// What starts a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(!try_from, rename_all = "lowercase")]
pub enum OtelRoot {
    /// The whole run is one trace
    Run,
    /// Each feature is a trace
    Feature,
    /// Each attempt at a scenario is a trace
    Scenario,
}

/// Files and code take the same names as flags, in any letter case.
macro_rules! parse_like_a_flag {
    ($($choice:ty),*) => {$(
        impl FromStr for $choice {
            type Err = String;

            fn from_str(name: &str) -> Result<Self, String> {
                ValueEnum::from_str(name, true).map_err(|_| {
                    let values = Self::value_variants().iter().filter_map(ValueEnum::to_possible_value);
                    let names: Vec<_> = values.map(|value| value.get_name().to_owned()).collect();
                    format!("`{name}` is not one of {}", names.join(", "))
                })
            }
        }

        impl TryFrom<String> for $choice {
            type Error = String;

            fn try_from(name: String) -> Result<Self, String> {
                name.parse()
            }
        }
    )*};
}
parse_like_a_flag!(OtelLevel, OtelRoot);

impl From<OtelLevel> for TraceLevel {
    fn from(level: OtelLevel) -> Self {
        match level {
            OtelLevel::Plan => Self::Plan,
            OtelLevel::Feature => Self::Feature,
            OtelLevel::Rule => Self::Rule,
            OtelLevel::Scenario => Self::Scenario,
            OtelLevel::Step => Self::Step,
        }
    }
}

impl From<OtelRoot> for TraceRoot {
    fn from(root: OtelRoot) -> Self {
        match root {
            OtelRoot::Run => Self::Run,
            OtelRoot::Feature => Self::Feature,
            OtelRoot::Scenario => Self::Scenario,
        }
    }
}
