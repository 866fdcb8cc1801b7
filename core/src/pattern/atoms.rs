//! Quoted text, lists and JSON are atoms: no phrase splits inside one.

/// The offsets in a text that are inside no atom, each on a character boundary.
pub(super) struct Boundaries<'t> {
    text: &'t str,
    at: usize,
    /// After one bracket that never closes the rest are taken as plain, which keeps the scan linear.
    brackets_close: bool,
}

impl<'t> Boundaries<'t> {
    /// Those after `start`.
    pub(super) fn after(text: &'t str, start: usize) -> Self {
        Self { text, at: start, brackets_close: true }
    }
}

impl Iterator for Boundaries<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let rest = &self.text[self.at..];
        self.at += match *rest.as_bytes().first()? {
            b'"' | b'`' => closing(rest).unwrap_or(0) + 1,
            b'{' | b'[' if self.brackets_close => {
                let end = closing(rest);
                self.brackets_close = end.is_some();
                end.unwrap_or(0) + 1
            }
            _ => rest.ceil_char_boundary(1),
        };
        Some(self.at)
    }
}

/// The offset of the quote or bracket that closes the one with which `text` starts.
pub(crate) fn closing(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    if let quote @ (b'"' | b'`') = *bytes.first()? {
        return memchr::memchr(quote, &bytes[1..]).map(|at| at + 1);
    }
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    bytes.iter().position(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if quoted => escaped = true,
            b'"' => quoted = !quoted,
            b'{' | b'[' if !quoted => depth += 1,
            b'}' | b']' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0
    })
}

/// Every offset in `text` that is inside no atom.
pub(crate) fn boundaries(text: &str) -> impl Iterator<Item = usize> {
    std::iter::once(0).chain(Boundaries::after(text, 0))
}

/// The trimmed parts of `text` between the separators that are inside no atom.
pub(crate) fn split_outside_atoms(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for at in boundaries(text) {
        if let Some(separator) = text[at..].chars().next().filter(|c| is_separator(*c)) {
            parts.push(text[start..at].trim());
            start = at + separator.len_utf8();
        }
    }
    parts.push(text[start..].trim());
    parts
}
