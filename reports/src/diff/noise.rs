//! Tells what always differs between two runs from what matters: ids, times and random values.

use serde_json::Value;

use crate::record::AttemptRecord;

/// What stands for a part that varies.
const ANY: &str = "*";

/// A step with one of these words gives its variable another value in each run.
const CHANCE: [&str; 3] = ["random", "free port", "temporary"];

/// The random values of one attempt.
pub(super) struct Noise(Vec<String>);

impl Noise {
    /// Knows the variables that a step of [`CHANCE`] names, since their values may look like any other.
    pub(super) fn of(attempt: &AttemptRecord) -> Self {
        let steps = attempt.nodes().map(|node| &node.name).filter(|name| CHANCE.iter().any(|it| name.contains(it)));
        let names: std::collections::BTreeSet<_> = steps.flat_map(|name| name.split([' ', '"'])).collect();
        let snapshots = attempt.all_evidence().flat_map(|evidence| &evidence.snapshots);
        let variables =
            snapshots.filter(|snapshot| snapshot.source == "variables").filter_map(|it| it.state.as_object());
        let values = variables.flat_map(|all| names.iter().filter_map(|&name| all.get(name))).map(text);
        let mut values: Vec<_> = values.filter(|value| value.len() > 2).collect();
        values.sort();
        values.dedup();
        Self(values)
    }

    /// `text` with each id, time, port and random value replaced by one sign.
    pub(super) fn steady(&self, text: &str) -> String {
        let text = self.0.iter().fold(text.to_owned(), |text, value| text.replace(value, ANY));
        if !text.contains(|c: char| c.is_ascii_digit()) {
            return text;
        }
        let in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | ':' | '.' | '+');
        let mut steady = String::with_capacity(text.len());
        for piece in text.split_inclusive(|c| !in_word(c)) {
            let word = piece.trim_end_matches(|c| !in_word(c)).trim_end_matches(['.', ':']);
            steady += if varies(word) { ANY } else { word };
            steady += &piece[word.len()..];
        }
        steady
    }

    /// The same for a span's name or an error, in which any number may be a row's id or a measured time.
    pub(super) fn shape(&self, text: &str) -> String {
        let mut shape = String::new();
        for c in self.steady(text).chars() {
            match c.is_ascii_digit() || c == '*' {
                true if shape.ends_with(ANY) => {}
                true => shape += ANY,
                false => shape.push(c),
            }
        }
        shape
    }

    pub(super) fn value(&self, value: &Value) -> String {
        self.steady(&text(value))
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn varies(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_time = digits >= 6 && word.matches(':').count() >= 2;
    let has_port = word
        .rsplit_once(':')
        .is_some_and(|(host, port)| !host.is_empty() && port.len() == 5 && port.parse::<u16>().is_ok());
    digits > 0 && (is_time || has_port || word.split(['-', '.', ':']).any(is_generated) || is_uuid(word))
}

fn is_uuid(word: &str) -> bool {
    let lengths: Vec<_> = word.split('-').map(str::len).collect();
    lengths.windows(5).any(|groups| groups == [8, 4, 4, 4, 12])
}

/// A long number, such as a Unix time, or a jumble of letters and digits.
fn is_generated(part: &str) -> bool {
    let bytes = part.as_bytes();
    let changes = bytes.windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    match changes {
        // Ten digits may as well be a size or an amount, so only the seconds of these years are taken for a time.
        0 if bytes.len() < 13 => {
            part.parse().is_ok_and(|seconds: u64| (1_700_000_000..2_100_000_000).contains(&seconds))
        }
        0 => bytes[0].is_ascii_digit(),
        1 | 2 if !bytes.iter().all(u8::is_ascii_hexdigit) => bytes.len() >= 20,
        _ => bytes.len() >= 8,
    }
}

/// Whether a field of this name holds an id or a time.
pub(super) fn is_volatile_name(name: &str) -> bool {
    const NAMES: [&str; 12] =
        ["id", "uuid", "guid", "nonce", "etag", "at", "time", "timestamp", "duration", "elapsed", "traceparent", "ms"];
    let is_camel_case = name.contains(char::is_lowercase);
    let last = name
        .rfind(|c: char| !c.is_alphanumeric() || (is_camel_case && c.is_uppercase()))
        .map_or(name, |at| &name[at..]);
    let last = last.trim_start_matches(|c: char| !c.is_alphanumeric());
    (is_camel_case && name.ends_with("ID")) || NAMES.iter().any(|known| known.eq_ignore_ascii_case(last))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_times_and_ports_are_noise() {
        let noise = Noise(vec!["qwertz".into()]);
        for (text, steady) in [
            ("order 6f1c2a9e-1111-4222-8333-abcdefabcdef is late.", "order * is late."),
            ("at 2027-01-05T17:48:04.123Z: gone", "at *: gone"),
            ("http://127.0.0.1:43121/cart", "http://*/cart"),
            ("user-qwertz since 1799171284", "user-* since *"),
            ("session a8Kd02jX", "session *"),
        ] {
            assert_eq!(noise.steady(text), steady);
        }
    }

    #[test]
    fn amounts_dates_and_words_are_not() {
        for text in [
            "total is 1250.50",
            "2147483648 bytes",
            "1500000000.50",
            "due 2027-01-05",
            "sha256 of customer12",
            "3 of größe 42",
        ] {
            assert_eq!(Noise(Vec::new()).steady(text), text);
        }
    }

    #[test]
    fn a_name_is_volatile_by_its_last_word() {
        assert!(["id", "orderId", "created_at", "REQUEST_ID", "userID"].into_iter().all(is_volatile_name));
        assert!(!["paid", "format", "total", "VALID"].into_iter().any(is_volatile_name));
    }
}
