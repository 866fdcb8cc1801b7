//! What a command has printed.

use std::borrow::Cow;

use haibun_core::secret;

/// The most bytes of one stream that are kept. Past it, the older half is dropped.
pub(super) const KEPT_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Output {
    pub(super) stdout: Stream,
    pub(super) stderr: Stream,
}

#[derive(Default)]
pub(super) struct Stream {
    bytes: Vec<u8>,
    dropped: usize,
}

impl Stream {
    pub(super) fn push(&mut self, more: &[u8]) {
        self.bytes.extend_from_slice(more);
        if self.bytes.len() > KEPT_BYTES {
            let half = self.bytes.len() / 2;
            let cut = half + self.bytes[half..].iter().position(|byte| *byte == b'\n').map_or(0, |end| end + 1);
            self.bytes.drain(..cut);
            self.dropped += cut;
        }
    }

    pub(super) fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }

    pub(super) fn is_utf8(&self) -> bool {
        str::from_utf8(&self.bytes).is_ok()
    }

    pub(super) fn is_whole(&self) -> bool {
        self.dropped == 0
    }

    /// The text from the offset `read` on, which then moves to the start of the unfinished line.
    pub(super) fn unread(&self, read: &mut usize) -> Cow<'_, str> {
        *read = self.dropped.max(*read);
        let unread = &self.bytes[*read - self.dropped..];
        *read += unread.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        String::from_utf8_lossy(unread)
    }

    /// Its end, in about `limit` bytes. It is masked before it is cut, so that no half of a secret shows.
    fn tail(&self, limit: usize) -> String {
        const LONGEST_SECRET: usize = 64 << 10;
        let text = String::from_utf8_lossy(&self.bytes[self.bytes.len().saturating_sub(limit + LONGEST_SECRET)..]);
        secret::learn_from(&text);
        let text = secret::mask(text.trim_end());
        if text.len() <= limit && self.bytes.len() <= limit + LONGEST_SECRET {
            return text.into();
        }
        let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(limit))..];
        let tail = tail.split_once('\n').map_or(tail, |(_, lines)| lines);
        format!("[the end of {} bytes]\n{tail}", self.dropped + self.bytes.len())
    }
}

impl Output {
    pub(super) fn streams(&self) -> [&Stream; 2] {
        [&self.stdout, &self.stderr]
    }

    /// The end of each stream, in about `limit` bytes.
    pub(super) fn tail(&self, limit: usize) -> String {
        match self.streams().map(|stream| stream.tail(limit)) {
            [stdout, stderr] if stderr.is_empty() => stdout,
            [stdout, stderr] => format!("{stdout}\n[standard error]\n{stderr}").trim_start_matches('\n').into(),
        }
    }

    /// The last lines, to follow a failure's message.
    pub(super) fn last_words(&self) -> String {
        match self.tail(600) {
            tail if tail.is_empty() => "; it printed nothing".into(),
            tail => format!("\nit printed:\n  {}", tail.replace('\n', "\n  ")),
        }
    }
}
