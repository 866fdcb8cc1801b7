//! The files that a worker gets. Each keeps its whole path there, so that relative paths lead where they do here.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use haibun_core::Diagnostic;
use haibun_core::plan::Plan;

use super::lease::{MIRROR, PROGRAM};
use crate::cli::RunArgs;
use crate::project::Project;

#[derive(Default)]
pub(super) struct Shipment {
    /// Absolute paths of files and folders.
    paths: BTreeSet<PathBuf>,
    /// This program.
    pub(super) own_program: PathBuf,
    /// The program that the workers have, if the configuration names one.
    pub(super) installed_program: Option<String>,
}

impl Shipment {
    /// `is_needed` unless all workers are on this machine.
    pub(super) fn of(args: &RunArgs, project: &Project, plan: &Plan, is_needed: bool) -> Result<Self, Diagnostic> {
        let own_program =
            std::env::current_exe().map_err(|error| Diagnostic::new(format!("cannot find this program: {error}")))?;
        let config = &project.config.pool;
        let mut shipment = Self { own_program, installed_program: config.program.clone(), ..Self::default() };
        if !is_needed {
            return Ok(shipment);
        }
        if let Some(absent) = config.include.iter().find(|path| !path.exists()) {
            return Err(Diagnostic::new(format!("`pool.include` names {}, which does not exist", absent.display())));
        }
        // From anywhere else, a pool that is given a path must not send a home folder along.
        let here = absolute(Path::new(""));
        let is_in_project = args.paths.is_empty()
            || here.join("config.json").exists()
            || here.ancestors().any(|folder| folder.join(".git").exists());
        let roots = project.bases().map(absolute).chain(is_in_project.then_some(here));
        // What the plan is made of goes along even if Git ignores it, as it may generated features.
        let sources = plan.files.iter().flat_map(|file| {
            file.backgrounds
                .iter()
                .map(|path| absolute(path.as_ref()))
                .chain([absolute(file.title.place.path().as_ref())])
        });
        let named = project.config_file.iter().chain(&project.config.run_policy).map(|path| absolute(path));
        shipment.paths.extend(sources.chain(named).filter(|path| path.is_file()));
        let excluded: Vec<_> = config.exclude.iter().map(|path| absolute(path)).collect();
        for root in roots.collect::<BTreeSet<_>>() {
            shipment.add(&root, true, &excluded)?;
        }
        config.include.iter().try_for_each(|path| shipment.add(&absolute(path), false, &excluded))?;
        Ok(shipment)
    }

    /// Adds all under `root`; if `is_filtered`, but for what is hidden, ignored by Git, or marked as a cache, as Cargo
    /// marks `target`.
    fn add(&mut self, root: &Path, is_filtered: bool, excluded: &[PathBuf]) -> Result<(), Diagnostic> {
        let excluded = excluded.to_vec();
        let mut walk = ignore::WalkBuilder::new(root);
        walk.standard_filters(is_filtered).require_git(false).follow_links(true).filter_entry(move |entry| {
            let is_cache = is_filtered && entry.path().join("CACHEDIR.TAG").exists();
            !is_cache && !excluded.iter().any(|path| path == entry.path())
        });
        for entry in walk.build() {
            match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file() || kind.is_dir()) => {
                    self.paths.insert(entry.into_path());
                }
                // A link that leads nowhere or in a circle is of no use to a test.
                Err(error) if error.io_error().is_some_and(|error| error.kind() != io::ErrorKind::NotFound) => {
                    return Err(Diagnostic::new(format!("cannot ship the project: {error}"))
                        .help("`pool.exclude` in config.json leaves a path out"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Writes a tar archive.
    pub(super) fn write(&self, to: impl Write, with_program: bool) -> io::Result<()> {
        let mut archive = tar::Builder::new(BufWriter::with_capacity(1 << 16, to));
        // Files become the worker's own, and folders writable, so that it can remove them.
        archive.mode(tar::HeaderMode::Deterministic);
        archive.sparse(false);
        // A stale report is gone by now.
        let mirrored = self
            .paths
            .iter()
            .filter(|path| path.exists())
            .map(|path| (path, Path::new(MIRROR).join(path.iter().skip(1).collect::<PathBuf>())));
        for (path, name) in mirrored.chain(with_program.then(|| (&self.own_program, PROGRAM.into()))) {
            archive
                .append_path_with_name(path, name)
                .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))?;
        }
        archive.into_inner()?.flush()
    }
}

/// `path` from the root, without `.` and `..`.
fn absolute(path: &Path) -> PathBuf {
    let whole = std::env::current_dir().unwrap_or_default().join(path);
    whole.components().fold(PathBuf::new(), |mut plain, part| {
        match part {
            Component::ParentDir => _ = plain.pop(),
            other => plain.push(other),
        }
        plain
    })
}
