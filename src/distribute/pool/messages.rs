//! What a worker says about a piece: lines of JSON on its standard output.

use std::io::{self, Write};

use haibun_reports::RunRecord;
use haibun_reports::record::TestRecord;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize)]
pub(super) enum Message {
    /// The piece was handed to the worker. The pool's own side says so, since a dead worker cannot.
    Handed,
    /// The worker has it.
    Started,
    /// A test's verdict, at once, so that a failure outlives the host.
    Test(Box<TestRecord>),
    /// What `--format otlp:PATH` asks for.
    Telemetry(String),
    /// A file of telemetry that was not delivered.
    Undelivered { name: String, text: String },
    /// The rest of the report, without its tests.
    Finished(Box<RunRecord>),
    /// The process ended by its own fault and without a report, in this way.
    Crashed(String),
}

impl Message {
    /// It starts a line of its own, whatever a login script has printed.
    pub(super) fn line(&self) -> String {
        format!("\n{}\n", serde_json::to_string(self).expect("records are plain data"))
    }

    pub(super) fn send(&self, mut to: impl Write) -> io::Result<()> {
        to.write_all(self.line().as_bytes())
    }
}
