//! Reads a saved run back.

use std::cell::Cell;
use std::path::Path;

use haibun_core::Diagnostic;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{NodeRecord, RunRecord, VERSION};

/// The deepest that nodes nest in a record. Steps stop well short of it; spans below it are moved up.
pub(crate) const MAX_DEPTH: usize = 160;

impl RunRecord {
    /// Reads a `json` report. One that is newer, damaged or cut off is an error.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Diagnostic> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }

        let name = path.as_ref().display();
        let text = std::fs::read(&path).map_err(|error| Diagnostic::new(format!("cannot read {name}: {error}")))?;
        let parsed = serde_json::from_slice::<Self>(&text);
        let version = match &parsed {
            Ok(record) => Ok(record.version.into()),
            Err(_) => serde_json::from_slice::<Versioned>(&text).map(|document| document.version),
        };
        let damaged = |why: String| {
            Diagnostic::new(format!("{name} is damaged, or is not a haibun report: {why}"))
                .help("a run saves its report with `--format json:PATH`")
        };
        match (parsed, version) {
            (_, Ok(version)) if version > VERSION.into() => Err(Diagnostic::new(format!(
                "{name} is a report of version {version}, and this haibun reads up to version {VERSION}"
            ))
            .help("use the haibun that wrote it, or a newer one")),
            (Err(error), _) if error.is_eof() => Err(Diagnostic::new(format!("{name} is cut off"))
                .help("the run that wrote it did not finish; run it again")),
            (Err(error), _) => Err(damaged(error.to_string())),
            (Ok(record), _) => record.inconsistency().map_or(Ok(record), |why| Err(damaged(why))),
        }
    }

    /// Writers may rely on what this checks.
    fn inconsistency(&self) -> Option<String> {
        let counted = haibun_core::event::TestStatus::ALL.into_iter().find_map(|status| {
            let (listed, said) =
                (self.tests.iter().filter(|test| test.status == status).count(), self.ending.summary.of(status));
            (listed as u64 != said)
                .then(|| format!("it lists {listed} {} tests, and its summary says {said}", status.as_str()))
        });
        counted.or_else(|| {
            self.tests.iter().find_map(|test| match test.deciding_attempt() {
                None => Some(format!("`{}` has no attempt", test.id)),
                Some(_) if test.fails_run && self.ending.exit_code == 0 => {
                    Some(format!("`{}` fails the run, and the exit code is 0", test.id))
                }
                Some(_) => None,
            })
        })
    }
}

/// The nodes under a node. `serde_json` stops at 128 levels of JSON, which is too few, so every so often its count
/// starts anew; [`MAX_DEPTH`] guards the stack instead.
pub(super) fn nested<'de, D: Deserializer<'de>>(json: D) -> Result<Vec<NodeRecord>, D::Error> {
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    let depth = DEPTH.get() + 1;
    if depth > MAX_DEPTH {
        return Err(D::Error::custom(format!("steps nest deeper than {MAX_DEPTH} levels")));
    }
    DEPTH.set(depth);
    let nodes = if depth.is_multiple_of(40) { afresh(json) } else { Vec::deserialize(json) };
    DEPTH.set(depth - 1);
    nodes
}

fn afresh<'de, D: Deserializer<'de>, T: DeserializeOwned>(json: D) -> Result<T, D::Error> {
    serde_json::from_str(Box::<RawValue>::deserialize(json)?.get()).map_err(D::Error::custom)
}
