//! Haibun's phrases: literal words, in any case and with any spacing, around `{placeholders}`.

use smallvec::SmallVec;

use super::atoms::{Boundaries, closing};
use super::{HOLE, whole_words};
use crate::plan::Captures;

#[derive(Debug, Default)]
pub(crate) struct Phrase {
    text: String,
    /// What precedes the first slot. Literals are in lower case, with one space for any white space.
    opening: String,
    slots: Vec<Slot>,
    pub(super) words: Vec<String>,
}

#[derive(Debug)]
struct Slot {
    name: String,
    /// Whether it takes the shortest text that works, and not the longest.
    lazy: bool,
    /// Whether it was written `"{name}"`, and so takes exactly one quoted text.
    quoted: bool,
    /// What follows it. Empty only at the end.
    then: String,
}

impl Phrase {
    /// With `lazy`, every slot takes the shortest text: a statement may repeat any word of the phrase around it.
    pub(crate) fn parse(text: &str, lazy: bool) -> Result<Self, String> {
        let (mut opening, mut slots) = (String::new(), Vec::<Slot>::new());
        let mut rest = text.trim();
        while let Some(c) = rest.chars().next() {
            let quoted =
                rest.strip_prefix('"').and_then(placeholder).and_then(|(n, r)| Some((n, r.strip_prefix('"')?)));
            let is_first = slots.is_empty();
            let literal = slots.last_mut().map_or(&mut opening, |slot| &mut slot.then);
            if let Some((name, after)) = quoted.or_else(|| placeholder(rest)) {
                if literal.is_empty() && !is_first {
                    return Err("two placeholders need some text between them".into());
                }
                let lazy = lazy || [" is ", ",", ":"].iter().any(|next| after.starts_with(next));
                slots.push(Slot { name: name.into(), lazy, quoted: quoted.is_some(), then: String::new() });
                rest = after;
                continue;
            }
            match c {
                _ if !c.is_whitespace() => literal.extend(c.to_lowercase().next()),
                _ if !literal.ends_with(' ') => literal.push(' '),
                _ => {}
            }
            rest = &rest[if rest.starts_with("{{") || rest.starts_with("}}") { 2 } else { c.len_utf8() }..];
        }
        let outline = slots.iter().fold(opening.clone(), |outline, slot| format!("{outline}{HOLE}{}", slot.then));
        if outline.chars().all(|c| c == HOLE || c == ' ') {
            return Err("a phrase needs some text of its own, or it would match every line".into());
        }
        Ok(Self { text: text.trim().into(), opening, slots, words: whole_words(&outline) })
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn words(&self) -> &[String] {
        &self.words
    }

    pub(crate) fn slot_names(&self) -> impl Iterator<Item = &str> {
        self.slots.iter().map(|slot| slot.name.as_str())
    }

    pub(crate) fn starts_with_slot(&self) -> bool {
        self.opening.is_empty()
    }

    /// What two phrases that match the same texts have in common.
    pub(crate) fn shape(&self) -> Vec<&str> {
        std::iter::once(&self.opening).chain(self.slots.iter().map(|slot| &slot.then)).map(String::as_str).collect()
    }

    pub(crate) fn find(&self, text: &str) -> Option<Captures> {
        let mut search = Search { slots: &self.slots, text, captures: Captures::new(), dead_ends: Default::default() };
        search.from(0, literal(text, 0, &self.opening)?).then_some(search.captures)
    }
}

/// The name of the placeholder with which `text` starts, and what follows it.
fn placeholder(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.strip_prefix('{')?.split_once('}')?;
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "_- /.".contains(c)) && !name.trim().is_empty();
    is_name.then_some((name.trim(), rest))
}

/// Where `wanted` ends, if it stands at `start`.
fn literal(text: &str, start: usize, wanted: &str) -> Option<usize> {
    let mut rest = &text[start..];
    for wanted in wanted.chars() {
        let c = rest.chars().next()?;
        rest = match wanted {
            ' ' if c.is_whitespace() => rest.trim_start(),
            _ if c.to_ascii_lowercase() == wanted => &rest[c.len_utf8()..],
            _ if !c.is_ascii() && c.to_lowercase().next() == Some(wanted) => &rest[c.len_utf8()..],
            _ => return None,
        };
    }
    Some(text.len() - rest.len())
}

struct Search<'a> {
    slots: &'a [Slot],
    text: &'a str,
    captures: Captures,
    /// Slots and offsets that are known to lead nowhere. Without them the search is exponential in the slots.
    dead_ends: Option<foldhash::HashSet<(usize, usize)>>,
}

impl Search<'_> {
    fn from(&mut self, index: usize, start: usize) -> bool {
        let (text, Some(slot)) = (self.text, self.slots.get(index)) else {
            return start == self.text.len();
        };
        if index > 1 && !self.dead_ends.get_or_insert_default().insert((index, start)) {
            return false;
        }
        let mut attempt = |(end, next): (usize, usize)| {
            self.captures.truncate(index);
            self.captures.push(start as u32..end as u32);
            self.from(index + 1, next)
        };
        let with_next = |end: usize| Some((end, literal(text, end, &slot.then)?));
        if slot.quoted {
            let end = text[start..].starts_with('"').then(|| closing(&text[start..])).flatten();
            return end.and_then(|end| with_next(start + end + 1)).is_some_and(attempt);
        }
        if slot.then.is_empty() {
            return start < text.len() && attempt((text.len(), text.len()));
        }
        let ends = Boundaries::after(text, start).filter_map(with_next);
        let mut ends = ends.filter(|(end, _)| !text[..*end].ends_with(char::is_whitespace));
        if slot.lazy { ends.any(attempt) } else { ends.collect::<SmallVec<[_; 4]>>().into_iter().rev().any(attempt) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn captures<'t>(phrase: &str, text: &'t str) -> Option<Vec<&'t str>> {
        let found = Phrase::parse(phrase, false).unwrap().find(text)?;
        Some(found.iter().map(|range| &text[range.start as usize..range.end as usize]).collect())
    }

    #[test]
    fn a_placeholder_takes_the_longest_text_unless_is_or_a_comma_follows() {
        assert_eq!(captures("set {a} to {b}", "set way to go to 1").unwrap(), ["way to go", "1"]);
        assert_eq!(captures("{a} is {b}", "it is what it is not").unwrap(), ["it", "what it is not"]);
    }

    #[test]
    fn atoms_are_not_split() {
        assert_eq!(captures("set {a} to {b}", r#"set sign to "way to go""#).unwrap(), ["sign", r#""way to go""#]);
        assert_eq!(captures("{a}, {b}", r#"{"x": "\", ", "y": [1, 2]}, z"#).unwrap()[1], "z");
    }

    #[test]
    fn case_and_spacing_do_not_matter() {
        assert_eq!(captures("Été {a} fini", "éTÉ\u{a0} x \tFINI").unwrap(), ["x"]);
    }

    #[test]
    fn a_quoted_placeholder_takes_one_quoted_text() {
        assert_eq!(captures(r#"say "{a}""#, r#"say "hi""#).unwrap(), [r#""hi""#]);
        assert_eq!(captures(r#"say "{a}""#, r#"say "hi" and "bye""#), None);
    }

    #[test]
    fn many_slots_do_not_blow_up() {
        assert_eq!(captures("{a} {b} {c} {d} {e} {f} {g} {h} end", &"x ".repeat(200)), None);
    }
}
