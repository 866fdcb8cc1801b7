//! Finds known secrets in text, in the encodings in which they usually travel.

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::MASK;

/// A shorter secret is masked only as a whole word, or `pin` would garble `shipping`.
const SHORT: usize = 6;
/// A longer secret is searched for in pieces, so that one cut off by a cap on output is still found.
const PIECE: usize = 48;
const URL_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Default)]
pub(super) struct Masker {
    known: foldhash::HashSet<String>,
    /// Searchers of falling size, merged like the digits of a binary counter. A run may learn a token in every test,
    /// and rebuilding one searcher each time would be quadratic.
    searchers: Vec<(Vec<Vec<u8>>, AhoCorasick)>,
}

impl Masker {
    pub(super) fn knows(&self, secret: &str) -> bool {
        self.known.contains(secret)
    }

    pub(super) fn add(&mut self, secret: &str) {
        if !self.known.insert(secret.to_owned()) {
            return;
        }
        let mut needles: Vec<Vec<u8>> = spellings(secret).iter().flat_map(|spelling| pieces(spelling)).collect();
        needles.sort();
        needles.dedup();
        while let Some((smaller, _)) = self.searchers.pop_if(|(last, _)| last.len() <= needles.len()) {
            needles.extend(smaller);
        }
        let searcher = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(&needles);
        let searcher = searcher.or_else(|_| AhoCorasick::new(&needles)).expect("secrets fit in a searcher");
        self.searchers.push((needles, searcher));
    }

    pub(super) fn mask<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        let mut found: Vec<Range<usize>> = (self.searchers.iter())
            .flat_map(|(_, searcher)| searcher.find_overlapping_iter(text))
            .map(|found| found.range())
            .filter(|range| range.len() >= SHORT || is_whole_word(text, range))
            .collect();
        if found.is_empty() {
            return text.into();
        }
        // Masks take part in the merge, so that masking twice changes nothing even if a secret is a word of the mask.
        found.extend(memchr::memmem::find_iter(text, MASK).map(|at| at..at + MASK.len()));
        found.sort_by_key(|range| range.start);
        let (mut masked, mut done) = (Vec::with_capacity(text.len()), 0);
        for range in found {
            if range.start > done || masked.is_empty() {
                masked.extend_from_slice(&text[done..range.start]);
                masked.extend_from_slice(MASK.as_bytes());
            }
            done = done.max(range.end);
        }
        masked.extend_from_slice(&text[done..]);
        masked.into()
    }
}

fn is_whole_word(text: &[u8], range: &Range<usize>) -> bool {
    let in_word = |at: usize| text.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    !(range.start > 0 && in_word(range.start - 1)) && !in_word(range.end)
}

/// Each line is a needle of its own, so that masking keeps line numbers and finds a key however it is indented.
fn spellings(secret: &str) -> Vec<String> {
    let lines = secret.lines().map(str::trim);
    let mut all: Vec<String> = lines.filter(|line| line.len() >= SHORT || *line == secret).map(str::to_owned).collect();
    let json = serde_json::Value::from(secret).to_string();
    let json = &json[1..json.len() - 1];
    let ascii_json: String = (json.encode_utf16())
        .map(|unit| if unit < 0x80 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") })
        .collect();
    let debug = format!("{secret:?}");
    let url = utf8_percent_encode(secret, URL_COMPONENT).to_string();
    let script_url =
        "!*'()".chars().fold(url.clone(), |url, c| url.replace(&format!("%{:X}", c as u8), &c.to_string()));
    let html = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    all.extend([json.to_owned(), json.replace('/', "\\/"), ascii_json, debug[1..debug.len() - 1].to_owned()]);
    all.extend([url.replace("%20", "+"), url.replace("%20", "+").replace("%2A", "*").replace('~', "%7E")]);
    all.extend([url.replace("%2F", "/"), url, script_url, html]);
    if secret.len() >= 4 {
        let hex: String = secret.bytes().map(|byte| format!("{byte:02x}")).collect();
        all.extend([hex.to_uppercase(), hex]);
        for engine in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
            all.push(engine.encode(secret));
            // Inside longer base64 the secret has one of three alignments; its edges mix with its neighbours.
            for shift in 0..3 {
                let shifted = engine.encode([&[0; 2][..shift], secret.as_bytes()].concat());
                let inner = &shifted[(shift * 4).div_ceil(3)..(shift + secret.len()) * 4 / 3];
                all.extend((inner.len() >= SHORT).then(|| inner.to_owned()));
            }
        }
    }
    all.retain(|spelling| !spelling.contains('\n'));
    all
}

/// The last piece overlaps the one before, so that none is short.
fn pieces(spelling: &str) -> Vec<Vec<u8>> {
    let starts = (0..spelling.len()).step_by(PIECE).map(|start| start.min(spelling.len().saturating_sub(PIECE)));
    let piece = |start| &spelling[spelling.floor_char_boundary(start)..spelling.ceil_char_boundary(start + PIECE)];
    starts.map(|start| piece(start).as_bytes().to_vec()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(secrets: &[&str], text: &str) -> String {
        let mut masker = Masker::default();
        secrets.iter().for_each(|secret| masker.add(secret));
        String::from_utf8(masker.mask(text.as_bytes()).into_owned()).unwrap()
    }

    #[test]
    fn a_short_secret_is_masked_only_as_a_word() {
        assert_eq!(masked(&["pin"], "shipping pin=pin."), "shipping [masked]=[masked].");
    }

    #[test]
    fn overlapping_secrets_leave_nothing_behind() {
        assert_eq!(masked(&["abcdefgh", "efghijkl"], "<abcdefghijkl>"), "<[masked]>");
    }

    #[test]
    fn masking_twice_changes_nothing() {
        assert_eq!(masked(&["masked"], "a [masked] b"), "a [masked] b");
    }

    #[test]
    fn a_secret_of_several_lines_keeps_the_line_count() {
        assert_eq!(
            masked(&["first line\nsecond line"], "a\n  first line\n  second line\nb"),
            "a\n  [masked]\n  [masked]\nb"
        );
    }

    #[test]
    fn encodings_are_masked() {
        let secret = "p@ss wörd/\"1\"";
        for spelling in ["p%40ss%20w%C3%B6rd%2F%221%22", "p%40ss+w%C3%B6rd%2F%221%22", r#"p@ss w\u00f6rd/\"1\""#] {
            assert_eq!(masked(&[secret], spelling), MASK);
        }
        for user in ["a:", "ab:", "abc:"] {
            let credentials = STANDARD_NO_PAD.encode(format!("{user}{secret}"));
            assert!(masked(&[secret], &credentials).len() <= MASK.len() + 7, "{user}");
        }
    }
}
