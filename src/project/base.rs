//! Bases: the folders that hold `features/`, `backgrounds/` and `config.json`.

use std::path::{Path, PathBuf};

use haibun_core::Diagnostic;
use walkdir::WalkDir;

/// Folders that hold what tools have built or fetched.
const NEVER_SEARCHED: [&str; 2] = ["node_modules", "target"];

#[derive(Clone, PartialEq)]
pub(super) struct Base {
    /// As the user would write it.
    pub(super) root: PathBuf,
    /// Its `features/`; or the root itself, for loose files.
    pub(super) features: PathBuf,
    /// Whether it is only the folder of a loose file, whose neighbours are none of our business.
    pub(super) is_incidental: bool,
}

impl Base {
    /// The base that `path` is, or is inside the `features/` of.
    pub(super) fn around(path: &Path) -> Option<Self> {
        let of = |root: PathBuf| Self { features: root.join("features"), root, is_incidental: false };
        if path.join("features").is_dir() {
            return Some(of(path.into()));
        }
        let is_features = |folder: &Path| folder.file_name().is_some_and(|name| name == "features");
        if let Some(features) = path.ancestors().find(|folder| is_features(folder)) {
            return Some(of(features.parent()?.into()));
        }
        let working = std::env::current_dir().ok().filter(|_| path.is_relative() && !path.starts_with(".."))?;
        let depth = working.ancestors().position(is_features)?;
        Some(of(std::iter::repeat_n("..", depth + 1).collect()))
    }

    /// The base of `path`. A folder that is in no base is its own, and so is the folder of such a file.
    pub(super) fn of(path: &Path) -> Self {
        Self::around(path).unwrap_or_else(|| {
            let is_incidental = !path.is_dir();
            let root: PathBuf = path.parent().filter(|_| is_incidental).unwrap_or(path).into();
            Self { features: root.clone(), root, is_incidental }
        })
    }

    pub(super) fn backgrounds(&self) -> Result<Vec<PathBuf>, Diagnostic> {
        let folder = self.root.join("backgrounds");
        Ok(if folder.is_dir() { walk(&folder, None)?.0 } else { Vec::new() })
    }

    /// Its feature files in name order, and those written in TypeScript.
    pub(super) fn files(&self) -> Result<(Vec<PathBuf>, Vec<PathBuf>), Diagnostic> {
        if self.is_incidental {
            Ok(Default::default())
        } else {
            walk(&self.features, Some(&self.root.join("backgrounds")))
        }
    }
}

fn walk(folder: &Path, left_out: Option<&Path>) -> Result<(Vec<PathBuf>, Vec<PathBuf>), Diagnostic> {
    let is_searched = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_foreign =
            || NEVER_SEARCHED.contains(&&*name) && !folder.ends_with("features") || Some(entry.path()) == left_out;
        entry.depth() == 0 || !(name.starts_with('.') || entry.file_type().is_dir() && is_foreign())
    };
    let (mut features, mut scripts) = (Vec::new(), Vec::new());
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_searched) {
        let entry = entry.map_err(|error| Diagnostic::new(format!("cannot search {}: {error}", folder.display())))?;
        let name = entry.file_name().to_string_lossy().to_ascii_lowercase();
        if entry.file_type().is_file() && (name.ends_with(".feature") || name.ends_with(".feature.md")) {
            features.push(entry.into_path());
        } else if name.ends_with(".feature.ts") {
            scripts.push(entry.into_path());
        }
    }
    Ok((features, scripts))
}
