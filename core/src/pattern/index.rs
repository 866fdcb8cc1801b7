//! Finds the few patterns that might match a line, so that the cost of a line does not grow with the definitions.

use foldhash::HashMap;
use smallvec::SmallVec;

/// Each pattern is filed under the rarest of the words that it needs.
#[derive(Debug, Default)]
pub(crate) struct Index {
    by_word: HashMap<u64, Vec<u32>>,
    wordless: Vec<u32>,
}

impl Index {
    /// Takes the words that each pattern needs.
    pub(crate) fn new<'a>(patterns: impl Iterator<Item = &'a [String]> + Clone) -> Self {
        let mut uses = HashMap::<u64, u32>::default();
        patterns.clone().flatten().for_each(|word| *uses.entry(key(word)).or_default() += 1);
        let mut index = Self::default();
        for (number, words) in (0..).zip(patterns) {
            match words.iter().map(|word| key(word)).min_by_key(|key| uses[key]) {
                Some(key) => index.by_word.entry(key).or_default().push(number),
                None => index.wordless.push(number),
            }
        }
        index
    }

    pub(crate) fn candidates(&self, text: &str) -> SmallVec<[u32; 16]> {
        let mut found = SmallVec::from_slice(&self.wordless);
        if self.by_word.is_empty() {
            return found;
        }
        for filed in text.split_whitespace().filter_map(|word| self.by_word.get(&key(word))) {
            found.extend_from_slice(filed);
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// Ignores case, and with it all that is not ASCII. Words that share a key only share candidates.
fn key(word: &str) -> u64 {
    let letters = word.bytes().filter(u8::is_ascii);
    letters.fold(0, |key: u64, byte| key.rotate_left(7) ^ u64::from(byte.to_ascii_lowercase()))
}
