//! The positional arguments: paths, lines and Haibun's filters.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use haibun_core::plan::{Input, Library, Plan};
use haibun_core::stepper::Registry;
use haibun_core::{Diagnostic, Masked};
use regex::Regex;

use super::Errors;
use super::base::Base;
use super::policy::Policy;

pub(super) struct Targets {
    paths: Vec<Target>,
    filters: Vec<Regex>,
}

struct Target {
    path: PathBuf,
    lines: Vec<u32>,
    base: Base,
    /// The argument that it comes from. The bases of one, as in `BASE,BASE`, share their backgrounds.
    argument: usize,
}

/// The files to plan.
pub(super) struct Found {
    pub(super) inputs: Vec<Input>,
    /// For each path as it was written, the keys of its files and its lines.
    wanted: Vec<(String, Vec<String>, Vec<u32>)>,
}

/// An existing path, and the lines after it: `cart.feature:3:9`.
fn existing(argument: &str) -> Option<(PathBuf, Vec<u32>)> {
    let (mut path, mut lines) = (argument, Vec::new());
    while !Path::new(path).exists() {
        let (rest, line) = path.rsplit_once(':')?;
        lines.push(line.parse().ok()?);
        path = rest;
    }
    Some((Path::new(path).components().collect(), lines))
}

impl Targets {
    pub(super) fn parse(arguments: &[String]) -> Result<Self, Diagnostic> {
        let mut targets = Self { paths: Vec::new(), filters: Vec::new() };
        for (argument, text) in arguments.iter().enumerate() {
            match existing(text).map(|path| vec![path]).or_else(|| text.split(',').map(existing).collect()) {
                Some(paths) => targets.paths.extend(paths.into_iter().map(|(path, lines)| Target {
                    base: Base::of(&path),
                    path,
                    lines,
                    argument,
                })),
                None if argument == 0 && text.contains('*') => {
                    return Err(Diagnostic::new(format!("there is no file or folder {text}"))
                        .help("`*` is left to the shell; name a folder, and every feature under it runs"));
                }
                None if argument == 0 => {
                    let commands =
                        ["run", "check", "steps", "init", "report", "merge", "pool", "history", "traceparent", "send"];
                    return Err(Diagnostic::new(format!("there is no file or folder {text}")).suggest(text, commands));
                }
                None => {
                    for filter in text.split(',') {
                        let invalid = |error| {
                            Diagnostic::new(format!("`{filter}` is neither a path nor a regular expression: {error}"))
                        };
                        targets.filters.push(Regex::new(filter).map_err(invalid)?);
                    }
                }
            }
        }
        let tests = || Some(Path::new("tests")).filter(|tests| tests.is_dir());
        if let Some(path) =
            arguments.is_empty().then(|| Base::around(Path::new(".")).map(|_| Path::new(".")).or_else(tests)).flatten()
        {
            targets.paths.push(Target { path: path.into(), lines: Vec::new(), base: Base::of(path), argument: 0 });
        }
        Ok(targets)
    }

    pub(super) fn first_base(&self) -> PathBuf {
        self.paths.first().map_or_else(PathBuf::new, |target| plain(&target.base.root))
    }

    pub(super) fn bases(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().filter(|target| !target.base.is_incidental).map(|target| &*target.base.root)
    }

    pub(super) fn find(
        &self,
        registry: &Registry,
        policy: Option<&Policy>,
        notes: &mut Vec<Masked>,
    ) -> Result<Found, Errors> {
        if self.paths.is_empty() {
            let error = Diagnostic::new("there is no features/ or tests/ folder here");
            return Err(error.help("name a file or folder, or start a project with `haibun init`").into());
        }
        let mut bases = Vec::<(&Base, Vec<PathBuf>, Arc<Library>)>::new();
        let (mut inputs, mut wanted) = (BTreeMap::new(), Vec::new());
        let (mut filtered, mut denied) = (vec![false; self.filters.len()], Vec::new());
        let has_many_bases = self.paths.iter().any(|target| plain(&target.base.root) != self.first_base());
        for target in &self.paths {
            let known = bases.iter().position(|(base, ..)| {
                (plain(&base.root), base.is_incidental) == (plain(&target.base.root), target.base.is_incidental)
            });
            if known.is_none() {
                let (files, scripts) = target.base.files()?;
                notes.extend(left_out("in TypeScript, which is not run", &scripts));
                bases.push((&target.base, files, Arc::new(self.library(target, registry)?)));
            }
            let (base, files, library) = &bases[known.unwrap_or(bases.len() - 1)];
            let mut keys = Vec::new();
            for (number, path) in target.files(files) {
                let inside = plain(&path).strip_prefix(plain(&base.root)).map_or_else(|_| plain(&path), Path::to_owned);
                let key = slashed(&if has_many_bases { plain(&path) } else { inside.clone() });
                let hits =
                    self.filters.iter().map(|filter| filter.is_match(&format!("/{key}")) || filter.is_match(&key));
                if filtered
                    .iter_mut()
                    .zip(hits)
                    .fold(!self.filters.is_empty(), |out, (used, hit)| (*used |= hit, out && !hit).1)
                {
                    continue;
                }
                if policy.is_some_and(|policy| !policy.allows(&inside)) {
                    denied.push(path);
                    continue;
                }
                keys.push(key.clone());
                // A file is one input, however many paths reach it.
                inputs.insert(
                    (known.unwrap_or(bases.len() - 1), number, key.clone()),
                    Input { path, key, number, library: library.clone() },
                );
            }
            let shares_backgrounds = self.paths.iter().filter(|other| other.argument == target.argument).count() > 1;
            let may_be_empty = shares_backgrounds || !self.filters.is_empty() || !denied.is_empty();
            if !(keys.is_empty() && may_be_empty) {
                wanted.push((target.path.display().to_string(), keys, target.lines.clone()));
            }
        }
        notes.extend(left_out("by the run policy", &denied));
        if let Some((filter, _)) = self.filters.iter().zip(filtered).find(|(_, used)| !used) {
            return Err(
                Diagnostic::new(format!("`{filter}` is no path, and as a filter it matches no feature file")).into()
            );
        }
        if inputs.is_empty() && !denied.is_empty() {
            return Err(
                Diagnostic::new(format!("the run policy allows none of the {} feature file(s)", denied.len())).into()
            );
        }
        Ok(Found { inputs: inputs.into_values().collect(), wanted })
    }

    fn library(&self, target: &Target, registry: &Registry) -> Result<Library, Errors> {
        let mut paths = Vec::new();
        for sharer in self.paths.iter().filter(|other| other.argument == target.argument) {
            paths.extend(
                sharer
                    .base
                    .backgrounds()?
                    .iter()
                    .map(|path| plain(path))
                    .filter(|path| !paths.contains(path))
                    .collect::<Vec<_>>(),
            );
        }
        Ok(Library::load(&paths, registry)?)
    }
}

impl Target {
    /// Those of its base's `files` that it names, each with its number in the base.
    fn files(&self, files: &[PathBuf]) -> Vec<(u32, PathBuf)> {
        let own = self.path.canonicalize().unwrap_or_default();
        let features = self.base.features.canonicalize().unwrap_or_default();
        let part = plain(&self.path).strip_prefix(plain(&self.base.features)).map(Path::to_owned).ok();
        let part = part.or_else(|| Some(own.strip_prefix(&features).ok()?.to_owned())).unwrap_or_default();
        let prefix = plain(&self.base.features.join(part));
        let named: Vec<_> = (1..)
            .zip(files)
            .filter(|(_, file)| plain(file).starts_with(&prefix))
            .map(|(n, file)| (n, file.clone()))
            .collect();
        if self.path.is_dir() || (named.len() == 1 && !self.base.is_incidental) {
            named
        } else {
            vec![(1, self.path.clone())]
        }
    }
}

impl Found {
    /// Applies `PATH:LINE`. Each path and each line must select something.
    pub(super) fn narrow(&self, plan: &mut Plan, may_be_empty: bool) -> Result<(), Errors> {
        let mut tests = HashMap::<&str, Vec<_>>::new();
        plan.tests().for_each(|test| tests.entry(&test.file.key).or_default().push(test));
        let (mut errors, mut lines_of) = (Vec::new(), HashMap::<&str, Option<Vec<u32>>>::new());
        for (path, keys, lines) in &self.wanted {
            let own = || keys.iter().filter_map(|key| tests.get(key.as_str())).flatten();
            if keys.is_empty() || own().next().is_none() && !may_be_empty {
                let what = if keys.is_empty() { ".feature file" } else { "scenario" };
                errors.push(Diagnostic::new(format!("there is no {what} in {path}, so nothing would be checked")));
                continue;
            }
            for line in lines
                .iter()
                .filter(|&&line| !own().any(|test| test.covers_line(line) || test.file.title.place.line == line))
            {
                errors.push(
                    Diagnostic::new(format!("{path}:{line} is in no scenario"))
                        .help("give the line of a scenario or of a row of examples"),
                );
            }
            for key in keys {
                let known = lines_of.entry(key).or_insert(Some(Vec::new()));
                *known = known.take().filter(|_| !lines.is_empty()).map(|known| [known, lines.clone()].concat());
            }
        }
        if lines_of.values().any(Option::is_some) {
            plan.select(|test| {
                let covers = |line: &u32| test.covers_line(*line) || test.file.title.place.line == *line;
                lines_of
                    .get(test.file.key.as_str())
                    .and_then(Option::as_ref)
                    .is_none_or(|lines| lines.iter().any(covers))
            });
        }
        if errors.is_empty() { Ok(()) } else { Err(errors.into()) }
    }
}

/// `path` without a leading `./`.
fn plain(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn left_out(why: &str, paths: &[PathBuf]) -> Option<Masked> {
    let names: Vec<_> = paths.iter().take(10).map(|path| slashed(&plain(path))).collect();
    let more = if paths.len() > names.len() { ", ..." } else { "" };
    (!paths.is_empty()).then(|| format!("{} file(s) left out, {why}: {}{more}", paths.len(), names.join(", ")).into())
}
