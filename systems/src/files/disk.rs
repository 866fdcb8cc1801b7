//! File operations whose failures name the file.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use haibun_core::{Failure, Result, limits};

/// A file that cannot be reached gives no answer.
pub(super) fn at<T>(path: &Path, verb: &str, operation: impl FnOnce(&Path) -> io::Result<T>) -> Result<T> {
    operation(path).map_err(|error| Failure::no_answer(format!("cannot {verb} {}: {error}", path.display())))
}

/// The bytes of a file that is within the limit on values.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    at(path, "read", |path| File::open(path)?.take(limits::VALUE_BYTES as u64 + 1).read_to_end(&mut bytes))?;
    if bytes.len() > limits::VALUE_BYTES {
        return Err(Failure::error(format!(
            "{} is past the limit of {} MiB",
            path.display(),
            limits::VALUE_BYTES >> 20
        )));
    }
    Ok(bytes)
}

/// Writes a file, and makes the folders above it.
pub(crate) fn write(path: &Path, mut content: impl Read) -> Result {
    at(path, "write", |path| {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        io::copy(&mut content, &mut File::create(path)?).map(drop)
    })
}

/// Reads a piece at a time, so files of any size can be compared.
pub(super) fn same_content(one: &Path, other: &Path) -> Result<bool> {
    let open = |path| at(path, "read", |path| Ok(BufReader::with_capacity(64 << 10, File::open(path)?)));
    let (mut left, mut right) = (open(one)?, open(other)?);
    loop {
        let (a, b) = (at(one, "read", |_| left.fill_buf())?, at(other, "read", |_| right.fill_buf())?);
        let length = a.len().min(b.len());
        if length == 0 || a[..length] != b[..length] {
            return Ok(a.is_empty() && b.is_empty());
        }
        left.consume(length);
        right.consume(length);
    }
}

/// Reads a text again and again.
pub(super) struct Cycle(Cursor<String>);

impl Cycle {
    pub(super) fn new(text: String) -> Self {
        Self(Cursor::new(text))
    }
}

impl Read for Cycle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.fill_buf()?.is_empty() {
            self.0.set_position(0);
        }
        self.0.read(buffer)
    }
}
