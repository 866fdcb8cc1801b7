//! The SQLite file.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use haibun_core::Diagnostic;
use haibun_core::event::TestStatus::{self, Failed, Flaky, Passed, Quarantined, Skipped, Undefined};
use rusqlite::{Connection, Error, ErrorCode, OptionalExtension, Transaction, TransactionBehavior, params};

use super::timeline::{Cause, Point, Stamp, Timeline, Timelines};
use crate::file::{self, StateFolder};
use crate::sighting::{Incident, Run};

/// "hbun", in the header of the file.
const APPLICATION: u32 = 0x6862_756e;
/// Each is stored as its index.
const STATUSES: [TestStatus; 6] = [Passed, Failed, Flaky, Quarantined, Skipped, Undefined];
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// The results of earlier runs.
#[derive(Clone)]
pub struct History {
    folder: StateFolder,
    path: PathBuf,
    kept_runs: u32,
}

impl History {
    /// The history in `folder`, which keeps the latest `kept_runs` of each profile. Nothing is opened yet.
    pub fn new(folder: StateFolder, kept_runs: u32) -> Self {
        Self { path: folder.0.join("history.db"), folder, kept_runs }
    }

    /// Stores a run, unless it is already known or is older than all that are kept.
    pub(crate) fn record(&self, run: &Run) -> Result<bool, Diagnostic> {
        self.folder.create()?;
        self.transact(TransactionBehavior::Immediate, |db, is_new| {
            if is_new {
                db.execute_batch(include_str!("schema.sql"))?;
                db.pragma_update(None, "application_id", APPLICATION)?;
                db.pragma_update(None, "user_version", file::VERSION)?;
            }
            let mut known = db.prepare("SELECT 1 FROM sources WHERE id = ?")?;
            for id in &run.ids {
                if known.exists([id])? {
                    return Ok(false);
                }
            }
            insert(db, run)?;
            prune(db, run.profile.as_deref().unwrap_or_default(), self.kept_runs)?;
            known.exists([&run.ids[0]])
        })
    }

    /// The results of each test in the `latest` runs of a profile.
    pub(crate) fn timelines(&self, profile: Option<&str>, latest: u32) -> Result<Timelines, Diagnostic> {
        self.read(|db| timelines(db, profile.unwrap_or_default(), latest))
    }

    pub(crate) fn last_failure(&self, profile: Option<&str>, test: &str) -> Result<Option<Incident>, Diagnostic> {
        let query = "SELECT json FROM incidents JOIN tests ON id = test WHERE profile = ? AND name = ?";
        let json: Option<String> =
            self.read(|db| db.query_row(query, [profile.unwrap_or_default(), test], |row| row.get(0)).optional())?;
        json.map(|json| serde_json::from_str(&json).map_err(|error| file::damaged(&self.path, error))).transpose()
    }

    fn read<T: Default>(&self, query: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T, Diagnostic> {
        if !self.path.exists() {
            return Ok(T::default());
        }
        self.transact(TransactionBehavior::Deferred, |db, is_new| if is_new { Ok(T::default()) } else { query(db) })
    }

    /// `work` is told whether the file is still empty.
    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Transaction, bool) -> rusqlite::Result<T>,
    ) -> Result<T, Diagnostic> {
        let attempt = || {
            let mut connection = Connection::open(&self.path)?;
            connection.busy_timeout(LONGEST_WAIT)?;
            connection.pragma_update(None, "foreign_keys", true)?;
            let db = connection.transaction_with_behavior(behavior)?;
            let pragma = |name| db.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
            let is_new = !db.prepare("SELECT 1 FROM sqlite_schema")?.exists([])? && pragma("user_version")? == 0;
            if !is_new && pragma("application_id")? != i64::from(APPLICATION) {
                return Ok(Err(file::damaged(&self.path, "it is another program's database")));
            }
            if let (false, Err(error)) = (is_new, file::check_version(&self.path, pragma("user_version")? as u64)) {
                return Ok(Err(error));
            }
            let result = work(&db, is_new)?;
            db.commit().map(|()| Ok(result))
        };
        attempt().map_err(|error: Error| match error.sqlite_error_code() {
            None | Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) => {
                file::damaged(&self.path, error)
            }
            Some(_) => file::cannot("use", &self.path, error).help("choose another folder with `--state-dir`"),
        })?
    }
}

fn signed(microseconds: u64) -> i64 {
    microseconds.try_into().unwrap_or(i64::MAX)
}

fn insert(db: &Transaction, run: &Run) -> rusqlite::Result<()> {
    let (profile, start) = (run.profile.as_deref().unwrap_or_default(), signed(run.start_us));
    let id = |row: &rusqlite::Row| row.get::<_, i64>(0);
    let (own, began): (i64, i64) = db.query_row(
        "INSERT INTO runs (key, profile, start_us, git_commit) VALUES (?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET key = key RETURNING id, start_us",
        params![format!("{} {profile}", run.group), profile, start, run.commit],
        |row| row.try_into(),
    )?;
    for source in &run.ids {
        db.execute("INSERT OR IGNORE INTO sources VALUES (?, ?)", params![source, own])?;
    }
    // Without RETURNING, for which SQLite would make and drop a temporary table for each test.
    let mut tests = db.prepare(
        "INSERT INTO tests (profile, name, last_us) VALUES (?, ?, ?)
         ON CONFLICT DO UPDATE SET last_us = max(last_us, excluded.last_us)",
    )?;
    let mut test_ids = db.prepare("SELECT id FROM tests WHERE profile = ? AND name = ?")?;
    let mut causes = db.prepare(
        "INSERT INTO causes (profile, key, step, message, last_us) VALUES (?, ?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET last_us = max(last_us, excluded.last_us) RETURNING id",
    )?;
    let mut incidents = db.prepare(
        "INSERT INTO incidents VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET start_us = ?2, json = ?3 WHERE start_us <= ?2",
    )?;
    let mut results = db.prepare("INSERT OR IGNORE INTO results VALUES (?, ?, ?, ?, ?, ?)")?;
    for sighting in &run.tests {
        tests.execute(params![profile, sighting.id, began])?;
        let test = test_ids.query_row([profile, &sighting.id], id)?;
        let mut cause = None;
        if let Some(failure) = &sighting.failure {
            let described = params![profile, failure.cause, failure.site.innermost(), failure.message, began];
            cause = Some(causes.query_row(described, id)?);
            incidents.execute(params![test, began, serde_json::json!(failure).to_string()])?;
        }
        let status = STATUSES.iter().position(|status| *status == sighting.status).map(|index| index as u8);
        let repeated = sighting.failure.as_ref().is_some_and(|failure| failure.repeated);
        results.execute(params![own, test, status, signed(sighting.duration_us), cause, repeated])?;
    }
    Ok(())
}

fn prune(db: &Transaction, profile: &str, kept_runs: u32) -> rusqlite::Result<()> {
    let old = "SELECT id FROM runs WHERE profile = ? ORDER BY start_us DESC, id DESC LIMIT -1 OFFSET ?";
    if db.execute(&format!("DELETE FROM runs WHERE id IN ({old})"), params![profile, kept_runs])? > 0 {
        for table in ["tests", "causes"] {
            let oldest = "SELECT min(start_us) FROM runs WHERE profile = ?1";
            db.execute(&format!("DELETE FROM {table} WHERE profile = ?1 AND last_us < ({oldest})"), [profile])?;
        }
    }
    Ok(())
}

fn timelines(db: &Transaction, profile: &str, latest: u32) -> rusqlite::Result<Timelines> {
    let unsigned = |row: &rusqlite::Row, column: usize| row.get(column).map(i64::unsigned_abs);
    let mut tests: HashMap<i64, Timeline> = db
        .prepare("SELECT id, name FROM tests WHERE profile = ?")?
        .query_map([profile], |row| Ok((row.get(0)?, Timeline { id: row.get(1)?, points: Vec::new() })))?
        .collect::<Result<_, _>>()?;
    let causes = db
        .prepare("SELECT id, key, step, message FROM causes WHERE profile = ?")?
        .query_map([profile], |row| {
            Ok((row.get(0)?, Cause { key: row.get(1)?, step: row.get(2)?, message: row.get(3)? }))
        })?
        .collect::<Result<_, _>>()?;
    let newest: Vec<(i64, Stamp)> = db
        .prepare("SELECT id, start_us, git_commit FROM runs WHERE profile = ? ORDER BY start_us DESC, id DESC LIMIT ?")?
        .query_map(params![profile, latest], |row| {
            Ok((row.get(0)?, Stamp { start_us: unsigned(row, 1)?, commit: row.get(2)? }))
        })?
        .collect::<Result<_, _>>()?;

    let mut results = db.prepare("SELECT test, status, duration_us, cause, repeated FROM results WHERE run = ?")?;
    let mut runs = Vec::new();
    for (id, stamp) in newest.into_iter().rev() {
        let mut rows = results.query([id])?;
        while let Some(row) = rows.next()? {
            let status = *STATUSES.get(usize::from(row.get::<_, u8>(1)?)).ok_or(Error::InvalidColumnIndex(1))?;
            let (duration_us, cause, repeated) = (unsigned(row, 2)?, row.get(3)?, row.get(4)?);
            let test = tests.get_mut(&row.get(0)?).ok_or(Error::QueryReturnedNoRows)?;
            test.points.push(Point { run: runs.len(), status, duration_us, cause, repeated });
        }
        runs.push(stamp);
    }
    let mut tests: Vec<_> = tests.into_values().filter(|test| !test.points.is_empty()).collect();
    tests.sort_unstable_by(|one, other| one.id.cmp(&other.id));
    Ok(Timelines { runs, tests, causes })
}
