//! Files, and places in them.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use crate::{Diagnostic, Text, limits, secret};

/// The text of one file.
#[derive(Debug)]
pub struct Source {
    path: String,
    text: Text,
}

impl Source {
    /// A source held in memory. `path` is how messages name it.
    pub fn new(path: impl Into<String>, text: &str) -> Arc<Self> {
        Arc::new(Self { path: path.into(), text: text.strip_prefix('\u{feff}').unwrap_or(text).into() })
    }

    /// Reads a UTF-8 file, and learns the secrets that are written in it.
    pub fn read(path: &Path) -> Result<Arc<Self>, Diagnostic> {
        let name = path.strip_prefix(".").unwrap_or(path).display().to_string();
        let mut text = String::new();
        let read = std::fs::File::open(path).and_then(|file| {
            text.reserve(file.metadata()?.len().min(limits::FILE_BYTES) as usize + 1);
            file.take(limits::FILE_BYTES + 1).read_to_string(&mut text)
        });
        match read {
            Ok(length) if length as u64 > limits::FILE_BYTES => {
                Err(Diagnostic::new(format!("{name} is larger than the limit of {} MiB", limits::FILE_BYTES >> 20))
                    .help("split it into several files"))
            }
            // Without a byte order mark, plain English in UTF-16 is valid UTF-8.
            Ok(_) if text.bytes().take(2).any(|byte| byte == 0) => Err(not_utf8(&name)),
            Ok(_) if memchr::memchr_iter(b'\n', text.as_bytes()).count() > limits::FILE_LINES => {
                Err(Diagnostic::new(format!("{name} is longer than the limit of {} lines", limits::FILE_LINES))
                    .help("split it into several files"))
            }
            Ok(_) => {
                secret::learn_from(&text);
                secret::learn_from_tables(&text);
                Ok(Self::new(name, &text))
            }
            Err(error) if error.kind() == std::io::ErrorKind::InvalidData => Err(not_utf8(&name)),
            Err(error) => Err(Diagnostic::new(format!("cannot read {name}: {error}"))),
        }
    }

    /// The path as messages show it: as the user named it, so usually relative to the working directory.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The text as written, for parsing. Output must use [`Source::masked`].
    pub fn expose(&self) -> &Text {
        &self.text
    }

    /// The text with secrets masked. Line numbers stay the same.
    pub fn masked(&self) -> Cow<'_, str> {
        secret::mask(&self.text)
    }

    /// A place in this source. Lines and columns count from 1; columns count characters.
    pub fn place(self: &Arc<Self>, line: u32, column: u32) -> Place {
        Place { source: self.clone(), line, column }
    }
}

fn not_utf8(name: &str) -> Diagnostic {
    Diagnostic::new(format!("{name} is not UTF-8 text"))
        .help("save it as UTF-8; UTF-16 (\"Unicode\" on Windows) and Latin-1 are not read")
}

/// A position in a file. It displays as `path:line`.
#[derive(Clone)]
pub struct Place {
    /// The file.
    pub source: Arc<Source>,
    /// The line, from 1.
    pub line: u32,
    /// The character in the line, from 1.
    pub column: u32,
}

impl Place {
    /// The file's path.
    pub fn path(&self) -> &str {
        self.source.path()
    }

    /// The whole line, with secrets masked.
    pub fn excerpt(&self) -> Cow<'_, str> {
        secret::mask(self.source.text.lines().nth(self.line.saturating_sub(1) as usize).unwrap_or_default())
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path(), self.line)
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}:{}", self.column)
    }
}
