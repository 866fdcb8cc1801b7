//! Recognises secrets by the names they go under.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use percent_encoding::percent_decode_str;

use super::forms::{cookie_value, curl_password, typed_before, url_password, value_after};
use super::{learn, learn_unless_trivial};

/// The start of each name that [`is_secret_name`] knows, and what else leads to a secret.
const CUES: [&str; 10] =
    ["passw", "passphrase", "pwd", "secret", "token", "key", "auth", "://", "curl ", "use cookie "];

/// Whether a variable, placeholder, column, option, header or field with this name holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    // Every name of a secret has one of these pairs of letters; most other names leave here.
    let has = |letter: u8| name.bytes().any(|byte| byte | 0x20 == letter);
    if ![b"ke", b"wp", b"hp", b"hu", b"cs"].iter().any(|[one, other]| has(*one) && has(*other)) {
        return false;
    }
    let letters: String = name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect();
    let endings = ["token", "apikey", "accesskey", "privatekey", "subscriptionkey", "authorization"];
    ["password", "passwd", "passphrase", "secret"].iter().any(|word| letters.contains(word))
        || endings.iter().any(|word| letters.ends_with(word))
        || matches!(&*letters, "cookie" | "setcookie" | "xauth")
        // In capitals it is the working directory.
        || name == "pwd"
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
            // Other fields under a secret's name only describe it, as those of a schema do.
            Object(fields) => {
                fields.iter().for_each(|(key, value)| walk(if key == "value" { name } else { key }, value))
            }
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
        let line = text[text.floor_char_boundary(cue.start().saturating_sub(200))..cue.start()].rsplit('\n').next();
        let before = line.unwrap_or_default();
        let (name, value) = match &text[cue.range()] {
            "://" => ("password", url_password(near)),
            "curl " => ("password", curl_password(near)),
            "use cookie " => ("cookie", cookie_value(near)),
            _ => {
                let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
                let after = near.trim_start_matches(is_in_name);
                done = cue.end() + near.len() - after.len();
                let word = &text[cue.start() - (before.len() - before.trim_end_matches(is_in_name).len())..done];
                let with_api = &text[text.floor_char_boundary(cue.start().saturating_sub("api ".len()))..done];
                let Some(name) = [word, with_api].into_iter().find(|name| is_secret_name(name)) else { continue };
                // In `save the token to "token"`, what follows is a variable's name.
                let is_saved = after.contains(" to ") && before.split_whitespace().take(3).any(|word| word == "save");
                let value = value_after(after).filter(|value| !(is_saved && is_secret_name(value)));
                (name, value.or_else(|| typed_before(before, after)))
            }
        };
        value.into_iter().filter(|value| !is_reference(value)).for_each(|value| learn_spelt(name, value));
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
        for name in
            ["DB_PASSWORD", "client secret id", "accessToken", "X-Api-Key", "api key", "Set-Cookie", "pwd", "X-Auth"]
        {
            assert!(is_secret_name(name), "{name}");
        }
        for name in ["token count", "key", "tokens", "cookie jar", "user", "PWD", "author"] {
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
            ("my password is scan6bare\n", "my password is [masked]\n"),
            ("  passwd: scan7yaml\n  password: required", "  passwd: [masked]\n  password: required"),
            (r#"I enter "scan-8" into the password field"#, r#"I enter "[masked]" into the password field"#),
            (r#"I see "open-4" in the password field"#, r#"I see "open-4" in the password field"#),
            ("<Password>scan-9</Password> <password>open-5<b>", "<Password>[masked]</Password> <password>open-5<b>"),
            (r#"run "curl -s -u ada:scan-10 /open-6""#, r#"run "curl -s -u ada:[masked] /open-6""#),
            (r#"use cookie sid with "scan-11""#, r#"use cookie sid with "[masked]""#),
            (r#"{"ssh_private_key": "scan-12"}"#, r#"{"ssh_private_key": "[masked]"}"#),
            (r#"the sort key is "open-3""#, r#"the sort key is "open-3""#),
            (r#"my password is "<column>""#, r#"my password is "<column>""#),
        ] {
            learn_from(text);
            assert_eq!(mask(text), expected);
        }
    }

    #[test]
    fn of_an_object_under_a_secrets_name_only_the_value_is_secret() {
        learn_from_json(&serde_json::json!({ "client_secret": { "value": "scan-13", "type": "open-7" } }));
        assert_eq!(mask("scan-13 open-7"), "[masked] open-7");
    }
}
