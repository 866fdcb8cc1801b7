//! The files of a base's `backgrounds/` folder.

use std::path::PathBuf;
use std::sync::Arc;

use super::outcomes::Outcomes;
use crate::stepper::Registry;
use crate::syntax::{self, Narrative};
use crate::{Diagnostic, Source, closest};

/// The backgrounds that feature files can include, and whose waypoints they can all use.
#[derive(Default)]
pub struct Library {
    pub(super) files: Vec<Background>,
    pub(super) paths: Arc<[String]>,
    pub(super) outcomes: Outcomes,
}

pub(super) struct Background {
    /// Its path without the extension, with `/` before each part.
    stem: String,
    pub(super) source: Arc<Source>,
    pub(super) narrative: Narrative,
}

impl Library {
    /// Parses the files. Their lines are matched only when a feature reaches them.
    pub fn load(paths: &[PathBuf], registry: &Registry) -> Result<Self, Vec<Diagnostic>> {
        let (mut files, mut errors) = (Vec::new(), Vec::new());
        for path in paths {
            let stem = path.with_extension("").iter().flat_map(|part| ["/".into(), part.to_string_lossy()]).collect();
            let source = Source::read(path).map_err(|error| vec![error]);
            match source.and_then(|source| Ok((syntax::parse_narrative(&source)?, source))) {
                Ok((narrative, source)) => files.push(Background { stem, source, narrative }),
                Err(found) => errors.extend(found),
            }
        }
        let activities = files.iter().flat_map(|file| file.narrative.activities.iter().map(|a| (&file.source, a)));
        let outcomes = Outcomes::declare(activities, registry, &Outcomes::default(), &mut errors);
        let paths = files.iter().map(|file| file.source.path().into()).collect();
        if errors.is_empty() { Ok(Self { files, paths, outcomes }) } else { Err(errors) }
    }

    /// The index of the one background whose path ends in `name`.
    pub(super) fn find(&self, name: &str) -> Result<usize, Diagnostic> {
        let ending = format!("/{}", name.trim_matches('"'));
        let found: Vec<_> = (0..self.files.len()).filter(|&index| self.files[index].stem.ends_with(&ending)).collect();
        match found[..] {
            [index] => Ok(index),
            [] => {
                let names = self.files.iter().filter_map(|file| file.stem.rsplit('/').next());
                let help = match closest(name, names) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => format!("it would be the file backgrounds/{name}.feature, beside the features folder"),
                };
                Err(Diagnostic::new(format!("there is no background `{name}`")).help(help))
            }
            _ => {
                let paths: Vec<_> = found.iter().map(|&index| self.files[index].source.path()).collect();
                Err(Diagnostic::new(format!("`{name}` could be any of {}", paths.join(", ")))
                    .help("name its folder too"))
            }
        }
    }
}
