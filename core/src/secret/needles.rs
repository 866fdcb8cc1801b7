//! A set of short texts to search for. A run may learn a token in every test, so adding one rebuilds nothing.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

/// A shorter needle is found only as a whole word, or `pin` would garble `shipping`.
pub(super) const SHORT: usize = 6;
const PAIRS: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Needles {
    all: HashSet<Box<[u8]>>,
    /// The lengths of the needles that have this start, as a set of bits.
    lengths: HashMap<[u8; SHORT], u64>,
    /// Whether any of those starts with a pair of bytes. Most of a text gets no further than this.
    pairs: Vec<bool>,
    /// The lengths of the short needles, as a set of bits.
    short_lengths: u64,
}

impl Needles {
    /// Adds a needle of 1 to 63 bytes.
    pub(super) fn add(&mut self, needle: &[u8]) {
        match needle.first_chunk() {
            Some(start) => {
                *self.lengths.entry(*start).or_default() |= 1 << needle.len();
                self.pairs.resize(PAIRS, false);
                self.pairs[pair(start)] = true;
            }
            None => self.short_lengths |= 1 << needle.len(),
        }
        self.all.insert(needle.into());
    }

    /// Where needles stand in `text`. They may overlap.
    pub(super) fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        let is_needle = |range: &Range<usize>| text.get(range.clone()).is_some_and(|part| self.all.contains(part));
        let mut found = Vec::new();
        for (at, start) in text.array_windows().enumerate() {
            if self.pairs.get(pair(start)) == Some(&true)
                && let Some(&lengths) = self.lengths.get(start)
            {
                found.extend(ranges(at, lengths).find(is_needle));
            }
        }
        if self.short_lengths != 0 {
            let in_word = |at: usize| text.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
            for at in (0..text.len()).filter(|&at| at == 0 || !in_word(at - 1)) {
                found.extend(ranges(at, self.short_lengths).filter(|range| !in_word(range.end)).find(is_needle));
            }
        }
        found
    }
}

fn pair(start: &[u8; SHORT]) -> usize {
    u16::from_le_bytes([start[0], start[1]]).into()
}

/// The ranges from `at` that have these lengths, longest first.
fn ranges(at: usize, mut lengths: u64) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let length = lengths.checked_ilog2()?;
        lengths ^= 1 << length;
        Some(at..at + length as usize)
    })
}
