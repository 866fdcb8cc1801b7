//! `quarantine.json`: flaky tests whose failures are forgiven for a while.

mod entry;
mod warden;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use haibun_core::Diagnostic;
use haibun_core::event::TestStatus;
use haibun_core::plan::Plan;
use haibun_core::secret::mask;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::History;
use crate::file::{self, StateFolder, Version};
use crate::sighting::{Run, day, digest, today};
use crate::site::Site;
use crate::table::{line, table};
use entry::Entry;
pub use warden::Warden;

/// A test that passes on a retry or a rerun enters quarantine.json, and its failures are forgiven for a while.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct QuarantineConfig {
    /// Whether runs read and update quarantine.json.
    pub enabled: bool,
    /// The first-attempt passes in a row that release a test [default: 5].
    release_after: NonZeroU32,
    /// The days after which an entry forgives nothing [default: 30].
    expire_days: u32,
}

impl Default for QuarantineConfig {
    fn default() -> Self {
        Self { enabled: false, release_after: const { NonZeroU32::new(5).unwrap() }, expire_days: 30 }
    }
}

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Document {
    version: Version,
    tests: Vec<Entry>,
}

/// By profile, and then by test.
type Entries = BTreeMap<(Option<String>, String), Entry>;

/// The quarantine of a base.
#[derive(Clone)]
pub struct Quarantine {
    path: PathBuf,
    folder: StateFolder,
    config: QuarantineConfig,
}

impl Quarantine {
    /// Nothing is opened yet.
    pub fn new(base: &Path, folder: StateFolder, config: QuarantineConfig) -> Self {
        Self { path: base.join("quarantine.json"), folder, config }
    }

    /// The entries of `profile` as a table. `plan` has all the tests that exist, if they could be read.
    pub fn list(&self, profile: Option<&str>, plan: Option<&Plan>) -> Result<String, Diagnostic> {
        let entries = self.read()?;
        let (own, others): (Vec<_>, Vec<_>) = entries.values().partition(|entry| entry.profile.as_deref() == profile);
        let ids: Option<std::collections::HashSet<_>> = plan.map(|plan| plan.tests().map(|test| &test.id).collect());
        let rows = own.iter().flat_map(|entry| {
            let is_gone = ids.as_ref().is_some_and(|ids| !ids.contains(&entry.test));
            let (state, remark) = match entry.lapse(&self.config, today()) {
                _ if is_gone => ("gone", Some("there is no such test any more; release it".into())),
                Some(why) => ("lapsed", Some(format!("forgives nothing, since {why}"))),
                None => ("active", None),
            };
            let passes = format!("{} of {}", entry.passes, self.config.release_after);
            let details = [Some(entry.reason.clone()), entry.step.as_ref().map(|step| format!("at {step}")), remark];
            let under = |text| [String::new(), String::new(), String::new(), format!("  {text}")];
            std::iter::once([state.into(), entry.since.to_string(), passes, entry.test.clone()])
                .chain(details.into_iter().flatten().map(under))
        });
        let mut text = if own.is_empty() {
            "No test is in quarantine.\n".into()
        } else {
            table(["state", "since", "passes", "test"], rows)
        };
        if !others.is_empty() {
            text += &format!("Other profiles have {} more; `--profile` shows them.\n", others.len());
        }
        Ok(text + self.reminder())
    }

    /// Adds the test that `name` stands for, or renews its entry. Without `step`, the entry is for the step at which
    /// the test last failed, or else next fails.
    pub fn add(
        &self,
        profile: Option<&str>,
        plan: &Plan,
        name: &str,
        reason: &str,
        step: Option<&str>,
        history: &History,
    ) -> Result<String, Diagnostic> {
        let is_at = |test: &haibun_core::plan::Test| {
            let place = name.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse().ok()?)));
            place.is_some_and(|(path, line)| {
                Path::new(test.title.place.path()).ends_with(path) && test.covers_line(line)
            })
        };
        let named = plan.tests().filter(|test| is_at(test) || test.title.name.get() == name);
        let id = choose(name, plan.tests().map(|test| &*test.id), named.map(|test| &*test.id), "the project")?;
        let site = match step {
            Some(text) => {
                let lines = plan.tests().filter(|test| test.id == id).flat_map(|test| &test.steps);
                let texts: Vec<_> = lines.map(|line| line.statement.text.to_string()).collect();
                if !texts.iter().any(|known| *known == mask(text)) {
                    let error = Diagnostic::new(format!("`{id}` has no step `{text}`"));
                    return Err(error.suggest(text, texts.iter().map(String::as_str)).help("leave out its keyword"));
                }
                Some(Site { text: mask(text).into(), repeat: 0, inner: None })
            }
            None => history.last_failure(profile, id)?.map(|failure| failure.site),
        };
        let at = site.as_ref().map_or("the step at which it next fails".into(), Site::to_string);
        let entry = Entry::new(id.into(), profile.map(Into::into), mask(reason).into(), today(), site);
        self.change(|entries| entries.insert((entry.profile.clone(), id.into()), entry.clone()))?;
        Ok(line(&format!("{id} is in quarantine, for failures at {at}.")) + "\n" + self.reminder())
    }

    /// Removes the entry that `name` stands for.
    pub fn release(&self, profile: Option<&str>, name: &str) -> Result<String, Diagnostic> {
        let entries = self.read()?;
        let ids = || entries.values().filter(|entry| entry.profile.as_deref() == profile).map(|entry| &*entry.test);
        let named = ids().filter(|id| id.strip_suffix(name).is_some_and(|start| start.ends_with("::")));
        let id = choose(name, ids(), named, "quarantine")?;
        self.change(|entries| entries.remove(&(profile.map(Into::into), id.into())))?;
        Ok(format!("{} is released.\n", line(id)))
    }

    fn reminder(&self) -> &'static str {
        if self.config.enabled {
            ""
        } else {
            "Runs ignore the quarantine until config.json has \"quarantine\": { \"enabled\": true }.\n"
        }
    }

    /// Counts a run, and says which tests entered and which were released.
    pub(crate) fn update(&self, run: &Run) -> Result<Vec<String>, Diagnostic> {
        let (short_id, date) = (&digest(&run.group)[..8], day(run.start_us));
        self.change(|entries| {
            let mut news = Vec::new();
            for test in &run.tests {
                let (key, site) = ((run.profile.clone(), test.id.clone()), test.failure.as_ref().map(|it| &it.site));
                if let Some(failure) = test.failure.as_ref().filter(|_| test.status == TestStatus::Flaky) {
                    entries.entry(key.clone()).or_insert_with(|| {
                        news.push(format!("{} is flaky, and has entered {}", test.id, self.path.display()));
                        let reason = format!("passed at another attempt after: {}", failure.message);
                        Entry::new(test.id.clone(), run.profile.clone(), reason, date, site.cloned())
                    });
                }
                let Some(entry) = entries.get_mut(&key).filter(|entry| entry.since <= date) else { continue };
                entry.count(short_id, test.status, site);
                if entry.passes >= self.config.release_after.get() {
                    news.push(format!(
                        "{} is released from quarantine: its passes in a row reached {}",
                        test.id, entry.passes
                    ));
                    entries.remove(&key);
                }
            }
            news
        })
    }

    fn read(&self) -> Result<Entries, Diagnostic> {
        let mut entries = Entries::new();
        for entry in file::read::<Document>(&self.path)?.unwrap_or_default().tests {
            if let Some(twin) = entries.insert((entry.profile.clone(), entry.test.clone()), entry) {
                return Err(file::damaged(&self.path, format!("`{}` has two entries", twin.test)));
            }
        }
        Ok(entries)
    }

    /// Fails if the file is newer or damaged.
    pub(crate) fn check(&self) -> Result<(), Diagnostic> {
        self.read().map(drop)
    }

    /// `edit` is tried first without the lock, so that a run with nothing to count writes nothing.
    fn change<T>(&self, edit: impl Fn(&mut Entries) -> T) -> Result<T, Diagnostic> {
        let before = self.read()?;
        let mut entries = before.clone();
        let result = edit(&mut entries);
        if entries == before {
            return Ok(result);
        }
        let _lock = self.folder.lock()?;
        let mut entries = self.read()?;
        let result = edit(&mut entries);
        file::write(&self.path, &Document { version: Version::default(), tests: entries.into_values().collect() })?;
        Ok(result)
    }
}

/// The id that is `name`, or else the only one of those that are `named` by it.
fn choose<'i>(
    name: &str,
    ids: impl Iterator<Item = &'i str>,
    named: impl Iterator<Item = &'i str>,
    place: &str,
) -> Result<&'i str, Diagnostic> {
    let ids: Vec<_> = ids.collect();
    match (ids.iter().find(|id| **id == name), &named.collect::<Vec<_>>()[..]) {
        (Some(id), _) | (None, [id]) => Ok(id),
        (None, []) => Err(Diagnostic::new(format!("there is no test `{name}` in {place}"))
            .suggest(name, ids)
            .help("give a test's name, or its id, such as `features/cart.feature::Pay`")),
        (None, several) => Err(Diagnostic::new(format!("`{name}` stands for {} tests", several.len()))
            .help(format!("give one test's id, such as `{}`", several[0]))),
    }
}
