//! How the engine's enums are spelt in JSON.

use haibun_core::{event, syntax};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! spell {
    ($(#[doc = $doc:literal] $name:ident for $remote:literal { $($variant:ident),* })*) => {$(
        #[doc = $doc]
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[serde(remote = $remote, rename_all = "snake_case")]
        pub(super) enum $name { $($variant),* }
    )*};
}

spell! {
    /// How a step or an attempt ended.
    Status for "event::Status" { NotRun, Skipped, Passed, Pending, Undefined, Ambiguous, Failed }
    /// How a test ended, all its attempts taken together.
    TestStatus for "event::TestStatus" { Passed, Failed, Flaky, Quarantined, Skipped, Undefined }
    /// The way in which a step did not pass.
    FailureKind for "event::FailureKind" {
        False, NoAnswer, Error, Panic, Timeout, Cancelled, Undefined, Ambiguous, Pending, Skip
    }
    /// How much a logged message matters.
    Level for "event::Level" { Trace, Debug, Info, Warn, Error }
    /// A span's role, as OpenTelemetry has it.
    SpanKind for "event::SpanKind" { Internal, Client, Server }
    /// The language of a feature file.
    Dialect for "syntax::Dialect" { Gherkin, Narrative }
}
