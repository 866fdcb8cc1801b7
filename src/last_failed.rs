//! Remembers which tests failed, for `--failed`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use haibun_core::event::{Event, EventKind, RunStart, Summary};
use haibun_core::{Diagnostic, Monitor};
use haibun_reports::Reviewer;
use haibun_reports::record::{RunInfo, TestRecord};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
struct Stored {
    version: u32,
    #[serde(default)]
    tests: BTreeSet<String>,
}

/// A test stays on the list until it runs and does not fail, so a narrower run forgets nothing.
pub(crate) struct LastFailed {
    path: PathBuf,
    before: BTreeSet<String>,
    now: BTreeSet<String>,
    is_readable: bool,
}

impl LastFailed {
    pub(crate) fn new(state_dir: &Path, profile: Option<&str>) -> Self {
        let profile =
            profile.map_or(String::new(), |name| format!("-{}", name.replace(|c: char| !c.is_alphanumeric(), "-")));
        Self {
            path: state_dir.join(format!("failed{profile}.json")),
            before: BTreeSet::new(),
            now: BTreeSet::new(),
            is_readable: true,
        }
    }

    pub(crate) fn read(&self) -> Result<BTreeSet<String>, Diagnostic> {
        let unreadable = |why: String| {
            Diagnostic::new(format!("cannot read {}: {why}", self.path.display())).help("remove it to start afresh")
        };
        let text = match std::fs::read_to_string(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(BTreeSet::new()),
            other => other.map_err(|error| unreadable(error.to_string()))?,
        };
        match serde_json::from_str(&text).map_err(|error| unreadable(error.to_string()))? {
            Stored { version: VERSION, tests } => Ok(tests),
            Stored { version, .. } => {
                Err(unreadable(format!("its version is {version}, and this haibun reads {VERSION}")))
            }
        }
    }

    fn write(&mut self) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        if !folder.exists() {
            std::fs::create_dir_all(folder)?;
            std::fs::write(folder.join(".gitignore"), "*\n")?;
        }
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        let tests = self.now.iter().filter(|id| haibun_core::secret::mask(id) == id.as_str()).cloned().collect();
        file.write_all(&serde_json::to_vec_pretty(&Stored { version: VERSION, tests })?)?;
        file.persist(&self.path).map(drop).map_err(Into::into)
    }

    fn load(&mut self) {
        let stored = self.read();
        self.is_readable = stored.is_ok();
        self.before = stored.unwrap_or_default();
        self.now = self.before.clone();
    }

    fn note(&mut self, test: &str, has_failed: bool) {
        if has_failed {
            self.now.insert(test.into());
        } else {
            self.now.remove(test);
        }
    }
}

/// For a run that was merged from others, or has other reviewers.
impl Reviewer for LastFailed {
    fn start(&mut self, _: &RunInfo) -> Result<(), Diagnostic> {
        self.load();
        Ok(())
    }

    fn review(&mut self, _: &RunInfo, test: &mut TestRecord) {
        self.note(&test.id, test.fails_run || test.unchecked);
    }

    fn conclude(&mut self, _: &RunInfo, summary: &mut Summary) {
        Monitor::conclude(self, summary);
    }
}

/// For a live run, where a reviewer would have a record built for every test.
impl Monitor for LastFailed {
    fn start(&mut self, _: &RunStart) -> Result<(), Diagnostic> {
        self.load();
        Ok(())
    }

    fn event(&mut self, event: &Event) {
        let EventKind::Concluded(verdict) = &event.kind else { return };
        if let Some(attempt) = event.node.attempt() {
            self.note(&attempt.test.id, verdict.fails_run || verdict.unchecked);
        }
    }

    fn conclude(&mut self, summary: &mut Summary) {
        if let Some(Err(error)) = (self.is_readable && self.now != self.before).then(|| self.write()) {
            summary.notes.push(
                format!("`--failed` will not know of this run: cannot write {}: {error}", self.path.display()).into(),
            );
        }
    }
}
