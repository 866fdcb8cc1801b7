//! From files to tests: each file is parsed, each of its lines is matched once, and its scenarios become units of work.

mod controls;
mod foreign;
mod gherkin;
mod hints;
mod library;
mod likeness;
mod matcher;
mod model;
mod narrative;
mod outcomes;
mod prose;
mod resolver;
mod statement;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::stepper::Registry;
use crate::syntax::{self, Dialect, DialectChoice, Heading, Parsed};
use crate::{Diagnostic, Masked, Source};
pub use controls::parse_duration;
pub use foreign::ForeignFile;
pub use library::Library;
pub use model::{Controls, FeatureFile, Line, Plan, Test, Title, Unit};
pub use statement::{Captures, Statement};

pub(crate) use statement::{ABSENT, Target, Waypoint};

/// A feature file to plan.
pub struct Input {
    /// Where it is.
    pub path: PathBuf,
    /// See [`FeatureFile::key`].
    pub key: String,
    /// See [`FeatureFile::number`].
    pub number: u32,
    /// The backgrounds of its base.
    pub library: Arc<Library>,
}

/// The tests of one file, and what the summary should say of it.
type Planned = Result<(Arc<FeatureFile>, Vec<Unit>, Vec<Masked>), Vec<Diagnostic>>;

impl Plan {
    /// Plans every file that it can, and gives the syntax errors of the others. A step that does not match is no such
    /// error: it makes its test undefined.
    pub fn load(inputs: &[Input], registry: Arc<Registry>, dialect: DialectChoice) -> (Self, Vec<Diagnostic>) {
        let next = AtomicUsize::new(0);
        let work = || -> Vec<(usize, Planned)> {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            indices.map_while(|index| Some((index, plan_file(inputs.get(index)?, &registry, dialect)))).collect()
        };
        let threads = if inputs.len() < 8 { 1 } else { crate::run::cores().min(inputs.len() / 4) };
        let mut planned = std::thread::scope(|scope| {
            let others: Vec<_> =
                (1..threads).filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
            let mut planned = work();
            for other in others {
                planned.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            planned
        });
        planned.sort_unstable_by_key(|(index, _)| *index);

        let (mut plan, mut errors) = (Self { registry, ..Self::default() }, Vec::new());
        for (_, planned) in planned {
            match planned {
                Ok((file, units, notes)) => {
                    plan.notes.extend(notes);
                    plan.files.push(file);
                    plan.units.extend(units);
                }
                Err(found) => errors.extend(found),
            }
        }
        // A fault in a background is found once for each file that reaches it.
        let mut seen = foldhash::HashSet::default();
        errors.retain(|error| seen.insert(error.to_string()));
        plan.notes.retain(|note| seen.insert(note.expose().to_string()));
        for (name, expression) in &plan.registry.unknown_parameter_types {
            plan.notes
                .push(format!("`{expression}` matches nothing, since there is no parameter type {{{name}}}").into());
        }
        plan.mask_ids();
        (plan, errors)
    }

    /// Files are planned side by side, so only now is it settled which secrets are known.
    fn mask_ids(&mut self) {
        let mut ids = Ids::default();
        for test in self.units.iter_mut().flat_map(|unit| &mut unit.members).filter_map(|(test, _)| Arc::get_mut(test))
        {
            if let Cow::Owned(names) = crate::secret::mask(&test.id[test.file.key.len()..]) {
                test.id = ids.unique(format!("{}{names}", test.file.key));
            }
        }
    }
}

fn plan_file(input: &Input, registry: &Registry, dialect: DialectChoice) -> Planned {
    let source = Source::read(&input.path).map_err(|error| vec![error])?;
    let vocabulary = outcomes::FileVocabulary::new(registry, &input.library, &source);
    match syntax::parse(&source, dialect, &vocabulary)? {
        Parsed::Gherkin(document) => gherkin::plan(input, registry, &source, &document),
        Parsed::Narrative(narrative) => narrative::plan(input, registry, &source, &narrative),
    }
}

impl Title {
    fn of(source: &Arc<Source>, heading: &Heading) -> Self {
        Self { name: heading.name.clone().into(), place: source.place(heading.at.line, heading.at.column) }
    }
}

impl FeatureFile {
    fn new(
        input: &Input,
        source: &Arc<Source>,
        heading: Option<&Heading>,
        dialect: Dialect,
        waypoints: Vec<Waypoint>,
    ) -> Self {
        let mut title =
            heading.map_or_else(|| Title { name: "".into(), place: source.place(1, 1) }, |h| Title::of(source, h));
        if title.name.is_empty() {
            title.name = input.key.as_str().into();
        }
        let tags = heading.iter().flat_map(|heading| &heading.tags).map(|tag| tag.text.clone()).collect();
        Self {
            title,
            key: input.key.clone(),
            number: input.number,
            dialect,
            tags,
            backgrounds: input.library.paths.clone(),
            waypoints,
            problem: None,
        }
    }
}

/// Makes the ids of one file's tests.
#[derive(Default)]
struct Ids(foldhash::HashMap<String, u32>);

impl Ids {
    /// The file's key and the test's names, with a count if an earlier test has the same.
    fn next<'n>(&mut self, key: &str, names: impl Iterator<Item = &'n str>) -> String {
        let mut id = String::from(key);
        names.for_each(|name| id.extend(["::", name]));
        self.unique(id)
    }

    fn unique(&mut self, id: String) -> String {
        let mut unique = id.clone();
        while let Some(count) = self.0.contains_key(&unique).then(|| self.0.get_mut(&id)).flatten() {
            *count += 1;
            unique = format!("{id} #{count}");
        }
        self.0.insert(unique.clone(), 1);
        unique
    }
}
