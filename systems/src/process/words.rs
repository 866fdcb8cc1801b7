//! Splits a command line into words, before any variable is put in.

/// One word of a command line.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Word<'l> {
    pub(super) pieces: Vec<Piece<'l>>,
    /// The word as it stands in the line, with its quotes.
    pub(super) written: &'l str,
}

#[derive(Debug, PartialEq)]
pub(super) enum Piece<'l> {
    Text(String),
    /// `{name}` or `$NAME$`, with its marks.
    Reference(&'l str),
}

impl Word<'_> {
    /// The `NAME` of a word that is written `NAME=value`.
    pub(super) fn assigns(&self) -> Option<&str> {
        self.written.split_once('=').map(|(name, _)| name).filter(|name| is_identifier(name))
    }

    /// Whether a shell would take it for a pipe, a redirection or the end of a command.
    pub(super) fn is_operator(&self) -> bool {
        matches!(self.written, "|" | "||" | "&" | "&&" | ";" | "<" | ">" | ">>" | "2>" | "2>&1")
    }

    fn push(&mut self, c: char) {
        match self.pieces.last_mut() {
            Some(Piece::Text(text)) => text.push(c),
            _ => self.pieces.push(Piece::Text(c.into())),
        }
    }
}

/// Quotes and backslashes work as in a POSIX shell. With `references`, a `{name}` stays whole, also inside quotes.
pub(super) fn split(line: &str, references: bool) -> Result<Vec<Word<'_>>, String> {
    let (mut words, mut rest) = (Vec::new(), line.trim_start());
    while !rest.is_empty() {
        let word = first_word(rest, references)?;
        rest = rest[word.written.len()..].trim_start();
        words.push(word);
    }
    Ok(words)
}

fn first_word(line: &str, references: bool) -> Result<Word<'_>, String> {
    let bare = line.split(char::is_whitespace).next().unwrap_or_default();
    if references && bare.strip_prefix('$').and_then(|name| name.strip_suffix('$')).is_some_and(is_identifier) {
        return Ok(Word { pieces: vec![Piece::Reference(bare)], written: bare });
    }
    let reference = |text| braced_name(text).filter(|_| references);
    let (mut word, mut quote, mut rest) = (Word::default(), None, line);
    while let Some(c) = rest.chars().next().filter(|c| quote.is_some() || !c.is_whitespace()) {
        if let Some(name) = reference(rest) {
            word.pieces.push(Piece::Reference(name));
            rest = &rest[name.len()..];
            continue;
        }
        rest = &rest[c.len_utf8()..];
        let next = rest.chars().next();
        let is_escape = c == '\\' && (quote.is_none() || quote == Some('"') && matches!(next, Some('"' | '\\')));
        match (c, next) {
            // `${HOME}` is for a shell that the command starts.
            ('\\' | '$', _) if let Some(name) = reference(rest) => {
                (c == '$').then_some(c).into_iter().chain(name.chars()).for_each(|c| word.push(c));
                rest = &rest[name.len()..];
            }
            (_, Some(escaped)) if is_escape => {
                word.push(escaped);
                rest = &rest[escaped.len_utf8()..];
            }
            ('\'' | '"', _) if quote.is_none() => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => word.push(c),
        }
    }
    match quote {
        Some(quote) => Err(format!("a {quote} in the command is never closed")),
        None => Ok(Word { written: &line[..line.len() - rest.len()], ..word }),
    }
}

/// The `{name}` with which `text` starts. Braces that belong to the program, as in `{}`, `{2}`, `{print $1}` or
/// `{{.Id}}`, hold no name.
fn braced_name(text: &str) -> Option<&str> {
    const LONGEST: usize = 256;
    let mut depth = 0;
    let first = text.strip_prefix('{')?.chars().take(LONGEST).find(|c| *c != '{')?;
    let plain =
        text.char_indices().take_while(|(at, c)| *at < LONGEST && (c.is_alphanumeric() || "{}_-./ ".contains(*c)));
    let mut depths = plain.map(|(at, c)| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        (at, depth)
    });
    let (end, _) = depths.find(|(_, depth)| *depth == 0)?;
    (first.is_alphabetic() || first == '_').then(|| &text[..=end])
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// `word` as it would be written in a command line.
pub(super) fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || "'\"\\".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// References are shown between `<` and `>`.
    fn words(line: &str, references: bool) -> Vec<String> {
        let show = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Reference(name) => format!("<{name}>"),
        };
        split(line, references).unwrap().iter().map(|word| word.pieces.iter().map(show).collect()).collect()
    }

    #[test]
    fn quotes_and_backslashes_group_words() {
        assert_eq!(words(r#" a  'b c'd "e \" \n" f\ g '' #h "#, true), ["a", "b cd", r#"e " \n"#, "f g", "", "#h"]);
        assert!(split("echo 'open", true).is_err());
    }

    #[test]
    fn a_name_stays_whole() {
        let found = words("--to={full name} 'hi {a}' {{s}/duration} $HOME$", true);
        assert_eq!(found, ["--to=<{full name}>", "hi <{a}>", "<{{s}/duration}>", "<$HOME$>"]);
    }

    #[test]
    fn a_programs_own_braces_are_text() {
        let found = words(r#"{} 'a\{2\}' '{print $1}' {{.Id}} '{"a":1}' '${HOME}' '\{print}'"#, true);
        assert_eq!(found, ["{}", r"a\{2\}", "{print $1}", "{{.Id}}", r#"{"a":1}"#, "${HOME}", "{print}"]);
    }

    #[test]
    fn every_short_word_survives_quoting() {
        let letters = ['a', ' ', '\'', '"', '\\', '{', '}', '$', 'é'];
        for number in 0..letters.len().pow(5) {
            let word: String = (0..5).map(|place| letters[number / letters.len().pow(place) % letters.len()]).collect();
            assert_eq!(words(&format!("{0} {0}", quote(&word)), false), [word.clone(), word.clone()]);
            let _does_not_panic = split(&word, true);
        }
    }
}
