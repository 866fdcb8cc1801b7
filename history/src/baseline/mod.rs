//! Baselines: how tests ran when all was well, and how a later run differs.

mod comparer;
mod load;
mod sample;
mod saver;

use std::collections::BTreeMap;
use std::time::Duration;

use haibun_reports::record::AttemptRecord;
use serde::{Deserialize, Serialize};

use crate::file::Version;
pub use comparer::BaselineComparer;
pub use saver::BaselineSaver;

/// What a run may differ in without being a regression.
#[derive(Clone)]
pub struct Tolerance {
    /// How many times as long a test, step or span must take to be slower.
    pub slower_factor: f64,
    /// How much longer it must take, too.
    pub slower_by: Duration,
    /// The names of values and spans that are not compared. `*` stands for any text.
    pub varying: Vec<String>,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self { slower_factor: 2.0, slower_by: Duration::from_millis(150), varying: Vec::new() }
    }
}

/// Each test's runs, oldest first.
type Samples = BTreeMap<String, Vec<AttemptRecord>>;

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Document {
    version: Version,
    /// By profile, which is "" where there is none.
    profiles: BTreeMap<String, Samples>,
}
