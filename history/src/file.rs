//! Versioned JSON files that several processes may change, and that a crash leaves whole.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use haibun_core::Diagnostic;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The version of every format that this crate stores.
pub(crate) const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

/// The format's version, as a field of a document.
#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
pub(crate) struct Version(u32);

impl Default for Version {
    fn default() -> Self {
        Self(VERSION)
    }
}

pub(crate) fn check_version(path: &Path, version: u64) -> Result<(), Diagnostic> {
    if version > VERSION.into() {
        let message = format!("{} is of version {version}, and this haibun reads version {VERSION}", path.display());
        return Err(Diagnostic::new(message).help("use the haibun that wrote it, or a newer one"));
    }
    if version == 0 { Err(damaged(path, "it has no version")) } else { Ok(()) }
}

pub(crate) fn damaged(path: &Path, why: impl Display) -> Diagnostic {
    Diagnostic::new(format!("{} is damaged, or is another kind of file: {why}", path.display()))
        .help("it was left as it is; mend or restore it, or remove it to start afresh")
}

pub(crate) fn cannot(verb: &str, path: &Path, why: impl Display) -> Diagnostic {
    Diagnostic::new(format!("cannot {verb} {}: {why}", path.display()))
}

/// `None` if there is no such file.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Diagnostic> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes.map_err(|error| cannot("read", path, error))?,
    };
    let Versioned { version } = serde_json::from_slice(&bytes).map_err(|error| damaged(path, error))?;
    check_version(path, version)?;
    serde_json::from_slice(&bytes).map_err(|error| damaged(path, error))
}

/// Replaces the file in one step.
pub(crate) fn write(path: &Path, document: &impl Serialize) -> Result<(), Diagnostic> {
    let replace = || -> io::Result<()> {
        // A link is followed, not replaced.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
        fs::create_dir_all(folder)?;
        // Not `NamedTempFile::new_in`, whose files only their owner can read.
        let mut staged = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        staged.write_all((serde_json::to_string_pretty(document)? + "\n").as_bytes())?;
        staged.as_file().sync_all()?;
        staged.persist(&path)?;
        Ok(())
    };
    replace().map_err(|error| cannot("write", path, error))
}

/// The folder where runs are remembered. It is made only when something is written there.
#[derive(Clone)]
pub struct StateFolder(pub PathBuf);

impl StateFolder {
    pub(crate) fn create(&self) -> Result<(), Diagnostic> {
        if self.0.is_dir() {
            return Ok(());
        }
        let made = fs::create_dir_all(&self.0).and_then(|()| fs::write(self.0.join(".gitignore"), "*\n"));
        made.map_err(|error| cannot("make", &self.0, error).help("choose another folder with `--state-dir`"))
    }

    /// Keeps other processes from changing files, until the result is dropped or this process ends.
    pub(crate) fn lock(&self) -> Result<File, Diagnostic> {
        self.create()?;
        let path = self.0.join("lock");
        let locked = File::create(&path).and_then(|file| file.lock().map(|()| file));
        locked.map_err(|error| cannot("lock", &path, error))
    }
}
