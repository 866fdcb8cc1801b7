//! Masks, in a finished file, the secrets that were learned only after its first tests had been written.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};

use haibun_core::secret::LateSecrets;

/// Where users' text stands in a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Anywhere.
    Plain,
    /// In strings of JSON.
    Json,
    /// Its writer holds it all until the end, and masks it again then.
    Held,
}

impl Layout {
    /// Rewrites `file` if it holds any of the `secrets`.
    pub(crate) fn remask(self, mut file: &File, secrets: &LateSecrets) -> io::Result<()> {
        if !self.copy(file, secrets, io::sink())? {
            return Ok(());
        }
        let mut masked = tempfile::tempfile()?;
        self.copy(file, secrets, BufWriter::new(&masked))?;
        file.set_len(0)?;
        file.rewind()?;
        masked.rewind()?;
        io::copy(&mut masked, &mut file).map(drop)
    }

    /// Gives whether anything was masked.
    fn copy(self, mut file: &File, secrets: &LateSecrets, mut to: impl Write) -> io::Result<bool> {
        file.rewind()?;
        let (mut lines, mut line, mut has_changed) = (BufReader::new(file), String::new(), false);
        while lines.read_line(&mut line)? > 0 {
            let masked = if self == Self::Json { in_strings(&line, secrets) } else { secrets.mask(&line) };
            has_changed |= masked != line;
            to.write_all(masked.as_bytes())?;
            line.clear();
        }
        to.flush().map(|()| has_changed)
    }
}

fn in_strings<'l>(line: &'l str, secrets: &LateSecrets) -> Cow<'l, str> {
    let (mut masked, mut copied, mut read) = (String::new(), 0, 0);
    while let Some(start) = line[read..].find('"').map(|at| read + at) {
        let mut strings = serde_json::Deserializer::from_str(&line[start..]).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else { break };
        read = start + strings.byte_offset();
        if let Cow::Owned(text) = secrets.mask(&text) {
            masked += &line[copied..start];
            // In the HTML report, a `<` could end the block that holds the string.
            masked += &serde_json::Value::from(text).to_string().replace('<', r"\u003c");
            copied = read;
        }
    }
    if copied == 0 { line.into() } else { (masked + &line[copied..]).into() }
}
