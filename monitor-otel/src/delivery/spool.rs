//! The file in which undelivered requests wait for `haibun send`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use haibun_core::event::SpanId;

use crate::signal::Batch;

/// The most that the saved files of all runs may take together.
const FOLDER_BYTES: u64 = 256 << 20;
const PREFIX: &str = "unsent-";

pub(crate) struct Spool {
    folder: PathBuf,
    /// Whether saved data is being sent again. Then all that is refused is kept, and it needs no new room.
    is_resending: bool,
    open: Option<Open>,
    saved: Saved,
}

struct Open {
    file: File,
    length: u64,
    room: u64,
}

/// What the receipt says of the file.
#[derive(Default)]
pub(crate) struct Saved {
    pub(super) path: Option<PathBuf>,
    /// How many items could not be saved, and why.
    pub(super) lost: Option<(u64, String)>,
}

impl Spool {
    pub(crate) fn capped(folder: &Path) -> Self {
        Self { folder: folder.into(), is_resending: false, open: None, saved: Saved::default() }
    }

    /// For what is left of `source` after it was sent again.
    pub(crate) fn beside(source: &Path) -> Self {
        Self { is_resending: true, ..Self::capped(source.parent().unwrap_or(source)) }
    }

    /// Whether a spool wrote `path`, as opposed to a user who wants to keep it.
    pub(super) fn owns(path: &Path) -> bool {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(PREFIX))
    }

    pub(super) fn keep(&mut self, batch: &Batch) {
        match &mut self.saved.lost {
            Some((lost, _)) => *lost += batch.items,
            None => self.keep_line(&batch.to_json_line(), batch.items),
        }
    }

    pub(super) fn keep_refused(&mut self, batch: &Batch) {
        if self.is_resending {
            self.keep(batch);
        }
    }

    pub(super) fn keep_line(&mut self, line: &[u8], items: u64) {
        if let Err(error) = self.append(line) {
            self.saved.lost.get_or_insert((0, error.to_string())).0 += items;
        }
    }

    pub(super) fn into_saved(self) -> Saved {
        self.saved
    }

    fn append(&mut self, line: &[u8]) -> io::Result<()> {
        let room = self.open.as_ref().map_or_else(|| self.room(), |open| open.room - open.length);
        if line.len() as u64 > room {
            let (folder, cap) = (self.folder.display(), FOLDER_BYTES >> 20);
            return Err(io::Error::other(format!("{folder} is at its cap of {cap} MiB; send or delete its files")));
        }
        let open = match self.open.take() {
            Some(open) => open,
            None => Open { file: self.create()?, length: 0, room },
        };
        let open = self.open.insert(open);
        match open.file.write_all(line) {
            Ok(()) => open.length += line.len() as u64,
            // Half a line would be an error at every `haibun send`.
            Err(error) => return open.file.set_len(open.length).and(Err(error)),
        }
        Ok(())
    }

    fn create(&mut self) -> io::Result<File> {
        let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S");
        let path = self.folder.join(format!("{PREFIX}{time}-{:.6}.jsonl", SpanId::random().to_string()));
        let created = fs::create_dir_all(&self.folder).and_then(|()| File::create_new(&path));
        let file = created.map_err(|error| io::Error::other(format!("cannot write {}: {error}", path.display())))?;
        self.saved.path = Some(path);
        Ok(file)
    }

    fn room(&self) -> u64 {
        if self.is_resending {
            return u64::MAX;
        }
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let used = files.filter(|file| Self::owns(&file.path())).filter_map(|file| Some(file.metadata().ok()?.len()));
        FOLDER_BYTES.saturating_sub(used.sum())
    }
}
