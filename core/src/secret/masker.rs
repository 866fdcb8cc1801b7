//! Finds known secrets in text, in the encodings in which they usually travel.

use std::borrow::Cow;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::MASK;
use super::needles::{Needles, SHORT};

/// A longer secret is searched for in pieces, so that one cut off by a cap on output is still found.
const PIECE: usize = 48;
/// Pieces and encodings take many times the memory of the secret, so only this much of it has them.
const SPELT_BYTES: usize = 1 << 20;
/// The punctuation that various URL encoders do not encode.
const URL_KEPT: [&[u8]; 6] = [b"", b"-._", b"-._~", b"-._*", b"-._~/", b"-._~!*'()"];

#[derive(Default)]
pub(super) struct Masker {
    /// In the order in which they were learned.
    known: indexmap::IndexSet<Box<str>, foldhash::fast::RandomState>,
    needles: Needles,
    /// The indices of the secrets that are longer than [`SPELT_BYTES`].
    huge: Vec<usize>,
}

impl Masker {
    pub(super) fn knows(&self, secret: &str) -> bool {
        self.known.contains(secret)
    }

    pub(super) fn known(&self) -> impl ExactSizeIterator<Item = &str> {
        self.known.iter().map(|secret| &**secret)
    }

    pub(super) fn add(&mut self, secret: &str) {
        let (index, true) = self.known.insert_full(secret.into()) else { return };
        self.huge.extend((secret.len() > SPELT_BYTES).then_some(index));
        let spellings = spellings(&secret[..secret.floor_char_boundary(SPELT_BYTES)]);
        spellings.iter().flat_map(|spelling| pieces(spelling)).for_each(|piece| self.needles.add(piece.as_bytes()));
    }

    pub(super) fn mask_text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        match self.mask(text.as_bytes()) {
            Cow::Borrowed(_) => text.into(),
            Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
        }
    }

    pub(super) fn mask<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        let mut found = self.needles.find(text);
        for secret in self.huge.iter().map(|&index| &*self.known[index]).filter(|secret| secret.len() <= text.len()) {
            found.extend(places(secret, text));
        }
        if found.is_empty() {
            return text.into();
        }
        // Masks take part in the merge, so that masking twice changes nothing even if a secret is a word of the mask.
        found.extend(places(MASK, text));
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

fn places(wanted: &str, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    memchr::memmem::find_iter(text, wanted).map(|at| at..at + wanted.len())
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
    let html_safe_json = "&<>".chars().fold(json.to_owned(), |json, c| json.replace(c, &format!("\\u{:04x}", c as u8)));
    let html = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    all.extend([json.to_owned(), json.replace('/', "\\/"), ascii_json, debug[1..debug.len() - 1].to_owned()]);
    all.extend([html, html_safe_json]);
    all.extend(url_spellings(secret));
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
    all.sort_unstable();
    all.dedup();
    all
}

/// Encoders differ in what they leave alone, in how they write a space, and in the case of their hex digits.
fn url_spellings(secret: &str) -> Vec<String> {
    let mut all = Vec::new();
    for kept in URL_KEPT.iter().filter(|_| !secret.bytes().all(|byte| byte.is_ascii_alphanumeric())) {
        for digits in [b"0123456789ABCDEF", b"0123456789abcdef"] {
            let mut url = String::new();
            for byte in secret.bytes() {
                if byte.is_ascii_alphanumeric() || kept.contains(&byte) {
                    url.push(byte.into());
                } else {
                    url.extend([b'%', digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]].map(char::from));
                }
            }
            all.extend([url.replace("%20", "+"), url]);
        }
    }
    all
}

/// The last piece overlaps the one before, so that none is short.
fn pieces(spelling: &str) -> impl Iterator<Item = &str> {
    let starts = (0..spelling.len()).step_by(PIECE).map(|start| start.min(spelling.len().saturating_sub(PIECE)));
    starts.map(|start| &spelling[spelling.floor_char_boundary(start)..spelling.ceil_char_boundary(start + PIECE)])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(secrets: &[&str], text: &str) -> String {
        let mut masker = Masker::default();
        secrets.iter().for_each(|secret| masker.add(secret));
        masker.mask_text(text).into()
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
    fn a_secret_that_starts_another_leaves_nothing_behind() {
        assert_eq!(masked(&["abcdefgh", "abcdefgh-ijk"], "abcdefgh-ijk abcdefgh-x"), "[masked] [masked]-x");
    }

    #[test]
    fn a_huge_secret_is_masked_whole() {
        let secret = "x".repeat(SPELT_BYTES) + " and its end";
        assert_eq!(masked(&[&secret], &format!("<{secret}>")), "<[masked]>");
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
        for spelling in ["a%7eb%2d%c3%a9%26", "a%7Eb-%C3%A9%26", r"a~b-é\u0026"] {
            assert_eq!(masked(&["a~b-é&"], spelling), MASK);
        }
        for user in ["a:", "ab:", "abc:"] {
            let credentials = STANDARD_NO_PAD.encode(format!("{user}{secret}"));
            assert!(masked(&[secret], &credentials).len() <= MASK.len() + 7, "{user}");
        }
    }
}
