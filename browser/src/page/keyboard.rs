//! The events of a US keyboard.

use haibun_core::{Failure, Result, closest};
use serde_json::{Value, json};

const SHIFT: u8 = 8;
/// Each with its key code and its bit in an event's `modifiers`.
const MODIFIERS: [(&str, u8, u8); 4] = [("Alt", 18, 1), ("Control", 17, 2), ("Meta", 91, 4), ("Shift", 16, SHIFT)];
const NAMED: [(&str, u8); 14] = [
    ("ArrowDown", 40),
    ("ArrowLeft", 37),
    ("ArrowRight", 39),
    ("ArrowUp", 38),
    ("Backspace", 8),
    ("Delete", 46),
    ("End", 35),
    ("Enter", 13),
    ("Escape", 27),
    ("Home", 36),
    ("Insert", 45),
    ("PageDown", 34),
    ("PageUp", 33),
    ("Tab", 9),
];
/// Each with its key code, and what it types without and with Shift.
const PUNCTUATION: [(&str, u8, &str); 12] = [
    ("Backquote", 192, "`~"),
    ("Backslash", 220, "\\|"),
    ("BracketLeft", 219, "[{"),
    ("BracketRight", 221, "]}"),
    ("Comma", 188, ",<"),
    ("Equal", 187, "=+"),
    ("Minus", 189, "-_"),
    ("Period", 190, ".>"),
    ("Quote", 222, "'\""),
    ("Semicolon", 186, ";:"),
    ("Slash", 191, "/?"),
    ("Space", 32, "  "),
];

struct Key {
    /// `key`, `code` and `keyCode` of a page's `KeyboardEvent`.
    value: String,
    code: String,
    number: u8,
    modifier: u8,
}

impl Key {
    fn typing(character: char) -> Self {
        let upper = character.to_ascii_uppercase();
        let digit = ")!@#$%^&*(".find(character).or("0123456789".find(character));
        let (code, number) = match (PUNCTUATION.iter().find(|(.., typed)| typed.contains(character)), digit) {
            (Some((code, number, _)), _) => (code.to_string(), *number),
            (_, Some(digit)) => (format!("Digit{digit}"), b'0' + digit as u8),
            _ if upper.is_ascii_uppercase() => (format!("Key{upper}"), upper as u8),
            _ => (String::new(), 0),
        };
        Self { value: character.into(), code, number, modifier: 0 }
    }

    fn named(name: &str) -> Option<Self> {
        let name = match name {
            "ControlOrMeta" if cfg!(target_os = "macos") => "Meta",
            "ControlOrMeta" => "Control",
            _ => name,
        };
        let typed = PUNCTUATION.iter().find(|(code, ..)| *code == name).map(|(.., typed)| typed[..1].to_owned());
        let typed = typed.or(name.strip_prefix("Key").or(name.strip_prefix("Digit")).map(str::to_lowercase));
        if let Ok(character) = typed.as_deref().unwrap_or(name).parse() {
            return Some(Self::typing(character));
        }
        if let Some((_, number, modifier)) = MODIFIERS.into_iter().find(|(known, ..)| *known == name) {
            return Some(Self { value: name.into(), code: format!("{name}Left"), number, modifier });
        }
        let function = (1..=12).find(|n| name == format!("F{n}")).map(|n| 111 + n);
        let number = function.or(NAMED.iter().find(|(known, _)| *known == name).map(|(_, number)| *number))?;
        Some(Self { value: name.into(), code: name.into(), number, modifier: 0 })
    }

    fn event(&self, is_down: bool, modifiers: u8) -> Value {
        let value = if modifiers & SHIFT == 0 { self.value.clone() } else { self.shifted() };
        let text = match value.as_str() {
            _ if !is_down || modifiers & !SHIFT != 0 => "",
            "Enter" => "\r",
            value if value.chars().count() == 1 => value,
            _ => "",
        };
        let kind = if !is_down {
            "keyUp"
        } else if text.is_empty() {
            "rawKeyDown"
        } else {
            "keyDown"
        };
        json!({
            "type": kind,
            "key": value,
            "code": self.code,
            "windowsVirtualKeyCode": self.number,
            "modifiers": modifiers,
            "text": text,
        })
    }

    fn shifted(&self) -> String {
        match (PUNCTUATION.iter().find(|(code, ..)| *code == self.code), self.number) {
            (Some((.., typed)), _) => typed[1..].into(),
            (_, digit @ b'0'..=b'9') => ")!@#$%^&*("[usize::from(digit - b'0')..][..1].into(),
            (_, b'A'..=b'Z') if self.modifier == 0 => self.value.to_uppercase(),
            _ => self.value.clone(),
        }
    }
}

/// Holds down each key of a chord such as `Control+Shift+k`, then lets go of them, last first.
pub(super) fn press(chord: &str) -> Result<Vec<Value>> {
    let names: Vec<_> = match chord.strip_suffix('+').filter(|held| held.is_empty() || held.ends_with('+')) {
        Some(held) => held.split_terminator('+').chain(["+"]).collect(),
        None => chord.split('+').collect(),
    };
    let keys: Vec<_> =
        names.into_iter().map(|name| Key::named(name).ok_or_else(|| unknown(name))).collect::<Result<_>>()?;
    Ok(events(&keys))
}

pub(super) fn type_character(character: char) -> Vec<Value> {
    let name = match character {
        '\n' | '\r' => "Enter",
        '\t' => "Tab",
        _ => "",
    };
    events(&[Key::named(name).unwrap_or_else(|| Key::typing(character))])
}

fn events(keys: &[Key]) -> Vec<Value> {
    let held = |count: usize| keys[..count].iter().fold(0, |bits, key| bits | key.modifier);
    let down = keys.iter().enumerate().map(|(at, key)| key.event(true, held(at + 1)));
    down.chain(keys.iter().enumerate().rev().map(|(at, key)| key.event(false, held(at)))).collect()
}

fn unknown(name: &str) -> Failure {
    let known = NAMED.iter().map(|(name, _)| *name).chain(MODIFIERS.iter().map(|(name, ..)| *name)).chain(["Space"]);
    let help = closest(name, known)
        .map_or("write it like a, Enter or Control+a".into(), |near| format!("did you mean `{near}`?"));
    Failure::error(format!("there is no key \"{name}\"")).help(help)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devtools::Fields;

    fn typed(events: &[Value]) -> String {
        events.iter().map(|event| event.text("/text")).collect()
    }

    #[test]
    fn every_printable_character_types_itself_when_typed_or_pressed() {
        for character in (' '..='~').chain(['é', '漢']) {
            assert_eq!(typed(&type_character(character)), character.to_string());
            assert_eq!(typed(&press(&character.to_string()).unwrap()), character.to_string());
        }
    }

    #[test]
    fn shift_changes_what_is_typed_and_control_types_nothing() {
        for (chord, text) in
            [("Shift+KeyA", "A"), ("Shift+1", "!"), ("Shift+Slash", "?"), ("Control++", ""), ("F5", "")]
        {
            assert_eq!(typed(&press(chord).unwrap()), text, "{chord}");
        }
    }

    #[test]
    fn a_chord_is_released_last_first() {
        let events = press("Control+a").unwrap();
        let summary: Vec<_> =
            events.iter().map(|event| (event.text("/key"), event["modifiers"].as_u64().unwrap())).collect();
        assert_eq!(summary, [("Control", 2), ("a", 2), ("a", 2), ("Control", 0)]);
    }

    #[test]
    fn an_unknown_key_is_an_error_with_a_hint() {
        assert_eq!(press("Entr").unwrap_err().remedies()[0].to_string(), "did you mean `Enter`?");
        assert!(["", "Control+", "F13", "Keys+a+"].iter().all(|chord| press(chord).is_err()));
    }
}
