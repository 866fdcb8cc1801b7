//! Numbers and long texts, as sentences need them.

use std::borrow::Cow;

/// A duration to about three digits: `0.4 ms`, `120 ms`, `1.25 s`, `3 min 20 s`.
pub fn duration(microseconds: u64) -> String {
    let seconds = microseconds / 1_000_000;
    match microseconds {
        ..1_000 => format!("0.{} ms", microseconds / 100),
        1_000..1_000_000 => format!("{} ms", microseconds / 1_000),
        1_000_000..60_000_000 => format!("{seconds}.{:02} s", microseconds / 10_000 % 100),
        _ => format!("{} min {} s", seconds / 60, seconds % 60),
    }
}

/// `1 test`, `2 tests`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`, and past `most` of them `a, b, c and 4 more`.
pub fn list(items: impl IntoIterator<Item = String>, total: usize, most: usize) -> String {
    let mut items: Vec<_> = items.into_iter().take(most).collect();
    items.extend((total > most).then(|| format!("{} more", total - most)));
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// `text`, cut to `most` characters and an ellipsis.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    match (text.len() > most).then(|| text.char_indices().nth(most)).flatten() {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// As much of a message as fits in a heading.
pub fn first_line(text: &str) -> String {
    clip(text.trim_start().lines().next().unwrap_or_default(), 200).into_owned()
}
