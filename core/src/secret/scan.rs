//! Recognises secrets by the names they go under.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use percent_encoding::percent_decode_str;

use super::{learn, learn_unless_trivial};

const CUES: [&str; 6] = ["password", "secret", "token", "key", "authorization", "://"];
const JOINERS: [&str; 7] = ["to", "is", "of", "with", "as", "be", "equals"];

/// Whether a variable, placeholder, column, option, header or field with this name holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    // Every name of a secret has a `k`, a `w`, a `z` or an `s` and a `c`; most other names leave here.
    let has = |letter: u8| name.bytes().any(|byte| byte | 0x20 == letter);
    if !(has(b'k') && has(b'e') || has(b'w') && has(b'p') || has(b'z') || has(b's') && has(b'c')) {
        return false;
    }
    let letters: String = name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect();
    ["password", "secret"].iter().any(|word| letters.contains(word))
        || ["token", "apikey", "authorization"].iter().any(|word| letters.ends_with(word))
        || matches!(&*letters, "cookie" | "setcookie")
}

/// Learns `value` if `name` says that it is a secret, and else any secrets that it spells out.
pub fn learn_named(name: &str, value: &str) {
    if !is_secret_name(name) {
        return learn_from(value);
    }
    let name = name.to_ascii_lowercase();
    match name.as_str() {
        "cookie" | "set-cookie" => {
            let pairs = value.split(';').take(if name == "cookie" { usize::MAX } else { 1 });
            for (name, value) in pairs.map(|pair| pair.split_once('=').unwrap_or(("", pair))) {
                let learn = if is_secret_name(name) { learn } else { learn_unless_trivial };
                learn(value.trim_matches('"'));
            }
        }
        _ if name.ends_with("authorization") => learn(value.trim().split_once(' ').map_or(value, |(_, rest)| rest)),
        _ => learn(value),
    }
}

/// Learns the values of fields with secret names, at any depth.
pub fn learn_from_json(json: &serde_json::Value) {
    fn walk(name: &str, json: &serde_json::Value) {
        use serde_json::Value::{Array, Number, Object, String};
        match json {
            String(text) if text.starts_with('#') && is_reference(text) => {}
            String(text) => learn_named(name, text),
            Number(number) => learn_named(name, &number.to_string()),
            Array(items) => items.iter().for_each(|item| walk(name, item)),
            Object(fields) => fields.iter().for_each(|(key, value)| walk(key, value)),
            _ => {}
        }
    }
    walk("", json);
}

/// Learns what `text` itself shows to be secret: `password "x"`, `"token": "x"`, `api_key=x`,
/// `Authorization: Bearer x`, `https://user:x@host`.
pub fn learn_from(text: &str) {
    static SEARCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).build(CUES).expect("the cues are few")
    });
    if text.len() < "token=x".len() {
        return;
    }
    let mut done = 0;
    for cue in SEARCHER.find_iter(text) {
        if cue.start() < done {
            continue;
        }
        // Looking no further keeps the scan linear on one huge line.
        let near = &text[cue.end()..text.floor_char_boundary(cue.end() + 8192)];
        if &text[cue.range()] == "://" {
            learn_url_password(near);
            continue;
        }
        let after = near.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-');
        done = cue.end() + near.len() - after.len();
        let name = &text[text.floor_char_boundary(cue.start().saturating_sub("api ".len()))..done];
        // In `save the token to "token"`, what follows is a variable's name.
        let line = text[text.floor_char_boundary(cue.start().saturating_sub(200))..cue.start()].rsplit('\n').next();
        let is_saved = || {
            after.contains(" to ")
                && line.is_some_and(|line| line.split_whitespace().take(3).any(|word| word == "save"))
        };
        let is_a_name = |value: &str| is_secret_name(value) && is_saved();
        if let Some(value) =
            value_after(after).filter(|value| is_secret_name(name) && !is_reference(value) && !is_a_name(value))
        {
            learn_spelt(name, value);
        }
    }
}

/// Learns the cells of a file's tables that stand under a secret's name, or beside one in a row of two.
pub(crate) fn learn_from_tables(text: &str) {
    if memchr::memchr(b'|', text.as_bytes()).is_none() {
        return;
    }
    let (mut header, mut is_examples) = (None::<Vec<&str>>, false);
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let Some(row) = line.strip_prefix('|') else {
            // A step may end in a colon too, but has more words than any language's `Examples:`.
            let keyword = line.split_once(':').map(|(keyword, _)| keyword);
            (header, is_examples) = (None, keyword.is_some_and(|keyword| !keyword.contains(' ')));
            continue;
        };
        let mut escaped = false;
        let is_border = |c| {
            let is_border = c == '|' && !escaped;
            escaped = c == '\\' && !escaped;
            is_border
        };
        let cells: Vec<_> = row.split_terminator(is_border).map(str::trim).collect();
        let names_a_secret = |name: &str| is_secret_name(name) && name.split_whitespace().count() < 4;
        let pair = if let ([name, value], false) = (&cells[..], is_examples) { Some((name, value)) } else { None };
        for (name, value) in header.iter().flatten().zip(&cells).chain(pair) {
            if names_a_secret(name) && !is_reference(value) {
                learn_named(name, value);
                learn_named(name, &value.replace("\\|", "|").replace("\\n", "\n").replace("\\\\", "\\"));
            }
        }
        header.get_or_insert(cells);
    }
}

fn learn_url_password(after_scheme: &str) {
    let authority = after_scheme.split(|c: char| c.is_whitespace() || "/?#\"".contains(c)).next().unwrap_or_default();
    let password = authority.rsplit_once('@').and_then(|(user, _)| user.split_once(':'));
    if let Some((_, password)) = password.filter(|(_, password)| !is_reference(password)) {
        learn_spelt("password", password);
    }
}

/// Learns a value as it is written, and as it reads once its escapes are undone.
fn learn_spelt(name: &str, value: &str) {
    learn_named(name, value);
    if value.contains('%') {
        learn_named(name, &percent_decode_str(value).decode_utf8_lossy());
    }
    if let Some(Ok(plain)) = value.contains('\\').then(|| serde_json::from_str::<String>(&format!("\"{value}\""))) {
        learn_named(name, &plain);
    }
}

/// The value that follows a name, if the text goes on like an assignment.
fn value_after(after_name: &str) -> Option<&str> {
    if let Some(rest) = after_name.strip_prefix('=').filter(|rest| !rest.starts_with(['"', '\''])) {
        return rest.split(|c: char| c.is_whitespace() || "&\"',;|".contains(c)).next();
    }
    let line = after_name.lines().next()?;
    let line = line.strip_prefix(['"', '\'']).unwrap_or(line).trim_start();
    let mut rest = line.trim_start_matches([':', '=']).trim_start();
    if ["Bearer ", "Basic "].iter().any(|scheme| rest.starts_with(scheme)) && line.starts_with(':') {
        return rest.split(['"', '\'']).next();
    }
    // `set password as string to "x"` has the longest run of joining words.
    for _ in 0..3 {
        match rest.split_once(char::is_whitespace) {
            Some((word, more)) if JOINERS.contains(&word) || word == "string" => rest = more.trim_start(),
            _ => break,
        }
    }
    let quote = rest.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    let mut escaped = false;
    let end = rest[1..].find(|c| {
        let closes = c == quote && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    });
    Some(&rest[1..1 + end.or_else(|| rest[1..].rfind(quote))?])
}

/// `{name}`, `<column>` and `$NAME$` only point to a secret, and `#string` only describes one.
fn is_reference(value: &str) -> bool {
    const MARKERS: [&str; 11] = [
        "string",
        "number",
        "boolean",
        "array",
        "object",
        "uuid",
        "null",
        "notnull",
        "present",
        "notpresent",
        "ignore",
    ];
    if value.strip_prefix('#').is_some_and(|marker| MARKERS.contains(&marker)) {
        return true;
    }
    let value = value.trim_start_matches("Bearer ").trim_start_matches("Basic ");
    [('{', '}'), ('<', '>'), ('$', '$'), ('`', '`')].iter().any(|&(a, z)| value.starts_with(a) && value.ends_with(z))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secret::mask;

    #[test]
    fn names_of_secrets() {
        for name in ["DB_PASSWORD", "client secret id", "accessToken", "X-Api-Key", "api key", "Set-Cookie"] {
            assert!(is_secret_name(name), "{name}");
        }
        for name in ["token count", "key", "tokens", "cookie jar", "user"] {
            assert!(!is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn text_gives_its_secrets_away() {
        for (text, expected) in [
            (r#"set db password to "scan-1""#, r#"set db password to "[masked]""#),
            (r#"{"api_key": "scan-2", "id": "open-1"}"#, r#"{"api_key": "[masked]", "id": "open-1"}"#),
            ("/in?access_token=scan-3&page=open-2", "/in?access_token=[masked]&page=open-2"),
            ("postgres://ada:scan%404@db/x scan@4", "postgres://ada:[masked]@db/x [masked]"),
            ("Authorization: Bearer scan-5", "Authorization: Bearer [masked]"),
            (r#"the sort key is "open-3""#, r#"the sort key is "open-3""#),
            (r#"my password is "<column>""#, r#"my password is "<column>""#),
        ] {
            learn_from(text);
            assert_eq!(mask(text), expected);
        }
    }
}
