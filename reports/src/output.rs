//! Takes a report's bytes to their destination, so that a file there is either whole and new, or absent.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

use haibun_core::secret::Moment;

use crate::format::FormatKind;
use crate::remask::Layout;
use crate::writer::Out;

const BUFFER_BYTES: usize = 64 << 10;
const MAX_LINKS: usize = 40;

/// What a report's path leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Destination {
    Stdout,
    Stderr,
    /// A pipe, a device or an inherited descriptor: written to, never replaced.
    Stream(PathBuf),
    File(PathBuf),
}

impl Destination {
    /// Follows links by hand, since `/dev/stdout` may lead on to a plain file that is not ours to replace.
    pub(crate) fn of(path: Option<&Path>) -> io::Result<Self> {
        let Some(path) = path else { return Ok(Self::Stdout) };
        let mut path = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            match path.to_str() {
                Some("/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1") => return Ok(Self::Stdout),
                Some("/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2") => return Ok(Self::Stderr),
                _ if path.starts_with("/dev/fd") || path.starts_with("/proc") => return Ok(Self::Stream(path)),
                _ => {}
            }
            match fs::symlink_metadata(&path) {
                Ok(found) if found.is_symlink() => path = folder(&path).join(fs::read_link(&path)?),
                Ok(found) if !found.is_file() => return Ok(Self::Stream(path)),
                _ if path.to_string_lossy().ends_with(std::path::is_separator) => {
                    return Err(ErrorKind::IsADirectory.into());
                }
                _ => {
                    fs::create_dir_all(folder(&path))?;
                    let name = path.file_name().ok_or(ErrorKind::IsADirectory)?;
                    return Ok(Self::File(folder(&path).canonicalize()?.join(name)));
                }
            }
        }
        Err(io::Error::other("its links form a loop"))
    }
}

fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// An open report.
pub(crate) struct Output {
    pub(crate) out: Out,
    /// A file without a name, which holds the report until it is whole and leaves nothing behind if we are killed.
    staged: Option<File>,
    /// The plain file that the report is to be.
    file: Option<PathBuf>,
    layout: Layout,
    opened: Moment,
}

impl Output {
    /// Removes an older report. `wrap` may put something between the buffer and the destination.
    pub(crate) fn open(
        destination: &Destination,
        kind: &FormatKind,
        wrap: impl FnOnce(Box<dyn Write>) -> Box<dyn Write>,
    ) -> io::Result<Self> {
        let (mut staged, mut file) = (None, None);
        let sink: Box<dyn Write> = match destination {
            Destination::Stdout => Box::new(Unheeded(io::stdout())),
            Destination::Stderr => Box::new(Unheeded(io::stderr())),
            Destination::Stream(path) => Box::new(File::options().append(true).open(path)?),
            Destination::File(path) => {
                file = Some(path.clone());
                let created = File::create(path)?;
                // A file that cannot be removed, such as one mounted into a container, can still be written.
                if kind.is_log || fs::remove_file(path).is_err() {
                    Box::new(created)
                } else {
                    Box::new(staged.insert(tempfile::tempfile_in(folder(path))?).try_clone()?)
                }
            }
        };
        Ok(Self {
            out: BufWriter::with_capacity(BUFFER_BYTES, wrap(sink)),
            staged,
            file,
            layout: kind.layout,
            opened: Moment::now(),
        })
    }

    /// Lets a reader who follows the report see what has been written.
    pub(crate) fn show(&mut self) -> io::Result<()> {
        if self.staged.is_some() || self.out.buffer().is_empty() { Ok(()) } else { self.out.flush() }
    }

    /// Puts the whole report in its place.
    pub(crate) fn commit(&mut self) -> io::Result<()> {
        self.out.flush()?;
        self.remask()?;
        let (Some(staged), Some(path)) = (&mut self.staged, &self.file) else { return Ok(()) };
        // Not `NamedTempFile::new_in`, whose files only their owner can read.
        let mut named = tempfile::Builder::new().make_in(folder(path), |path| File::create_new(path))?;
        staged.rewind()?;
        io::copy(staged, named.as_file_mut())?;
        named.persist(path)?;
        Ok(())
    }

    fn remask(&self) -> io::Result<()> {
        let Some(path) = self.file.as_ref().filter(|_| self.layout != Layout::Held) else { return Ok(()) };
        let Some(secrets) = self.opened.secrets_since() else { return Ok(()) };
        match &self.staged {
            Some(staged) => self.layout.remask(staged, &secrets),
            None => self.layout.remask(&File::options().read(true).write(true).open(path)?, &secrets),
        }
    }

    /// Leaves nothing of a report that could not be finished.
    pub(crate) fn discard(self) {
        drop(self.out.into_parts());
        if let Some(path) = self.file.filter(|path| fs::remove_file(path).is_err() && path.exists()) {
            let _ = File::create(path);
        }
    }
}

/// A standard stream whose reader may leave, as `head` does, without harm to the run.
struct Unheeded<W>(W);

impl<W: Write> Write for Unheeded<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        forgive(self.0.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        forgive(self.0.flush())
    }
}

fn forgive(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
