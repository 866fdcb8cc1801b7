//! The formats, and how the command line names them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use haibun_core::Diagnostic;

use crate::console::{Console, Screen};
use crate::output::Destination;
use crate::remask::Layout;
use crate::writer::Writer;
use crate::{cucumber, html, json, junit};

/// A report to write: `NAME`, which goes to standard output, or `NAME:PATH`.
#[derive(Clone, Debug)]
pub struct Format {
    pub(crate) kind: &'static FormatKind,
    path: Option<PathBuf>,
}

#[derive(Debug)]
pub(crate) struct FormatKind {
    pub(crate) name: &'static str,
    /// Whether people read it as it is written.
    pub(crate) is_console: bool,
    /// Whether its file may grow in place, since without its last line it claims no verdict.
    pub(crate) is_log: bool,
    pub(crate) layout: Layout,
    pub(crate) needs: Needs,
    pub(crate) writer: fn(Screen) -> Box<dyn Writer>,
}

/// How much of a run has to be recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Needs {
    /// The tests that did not pass.
    #[default]
    Failures,
    /// Every test, but of a very long one not every nested step that passed.
    Outlines,
    /// Every test, whole.
    Tests,
    /// Also the sources and the definitions.
    Everything,
}

const fn document(name: &'static str, needs: Needs, writer: fn(Screen) -> Box<dyn Writer>) -> FormatKind {
    FormatKind { name, is_console: false, is_log: false, layout: Layout::Json, needs, writer }
}

const fn console(name: &'static str, needs: Needs, writer: fn(Screen) -> Box<dyn Writer>) -> FormatKind {
    FormatKind { is_console: true, is_log: true, layout: Layout::Plain, ..document(name, needs, writer) }
}

static KINDS: [FormatKind; 7] = [
    console("pretty", Needs::Outlines, |screen| Box::new(Console::pretty(screen))),
    console("summary", Needs::Failures, |screen| Box::new(Console::summary(screen))),
    FormatKind { layout: Layout::Held, ..document("junit", Needs::Outlines, |_| Box::<junit::JUnit>::default()) },
    document("json", Needs::Everything, |_| Box::<json::Json>::default()),
    FormatKind { is_log: true, ..document("message", Needs::Everything, |_| cucumber::message()) },
    document("cucumber-json", Needs::Everything, |_| cucumber::json()),
    document("html", Needs::Everything, |_| html::writer()),
];

impl Format {
    pub(crate) fn pretty() -> Self {
        Self { kind: &KINDS[0], path: None }
    }

    /// The format's name, such as `junit`.
    pub fn name(&self) -> &'static str {
        self.kind.name
    }

    /// Where it goes, unless that is standard output.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Whether it would replace `file`, however the two are spelt.
    pub fn goes_to(&self, file: &Path) -> bool {
        let resolved = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        self.path().and_then(resolved).is_some_and(|own| Some(own) == resolved(file))
    }

    /// Removes the file that an earlier run left, so that it cannot stand for a run that dies before its reports open.
    /// A fault is left for the opening to tell.
    pub fn remove_stale(&self) {
        if let Ok(Destination::File(path)) = Destination::of(self.path()) {
            _ = std::fs::remove_file(&path)
                .or_else(|_| std::fs::File::options().write(true).truncate(true).open(path).map(drop));
        }
    }

    /// The same format, written to `path`.
    pub fn to(&self, path: impl Into<PathBuf>) -> Self {
        Self { kind: self.kind, path: Some(path.into()) }
    }
}

impl FromStr for Format {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let (name, path) = text.split_once(':').map_or((text, None), |(name, path)| (name, Some(path)));
        let Some(kind) = KINDS.iter().find(|kind| kind.name == name) else {
            let names: Vec<_> = KINDS.iter().map(|kind| kind.name).chain(["otlp"]).collect();
            return Err(Diagnostic::new(format!("`{name}` is not a format"))
                .suggest(name, names.iter().copied())
                .help(format!("write NAME or NAME:PATH, where NAME is one of {}", names.join(", "))));
        };
        if path == Some("") {
            return Err(Diagnostic::new(format!("`{text}` has no path after its colon"))
                .help(format!("write `{name}:PATH`, or `{name}` for standard output")));
        }
        Ok(Self { kind, path: path.filter(|&path| path != "-").map(PathBuf::from) })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind.name)?;
        self.path.iter().try_for_each(|path| write!(f, ":{}", path.display()))
    }
}
