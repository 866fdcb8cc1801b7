//! The ways in which text sets a secret beside its name.

const JOINERS: [&str; 7] = ["to", "is", "of", "with", "as", "be", "equals"];

/// The value that follows a name, if the text goes on like an assignment.
pub(super) fn value_after(after_name: &str) -> Option<&str> {
    if let Some(rest) = after_name.strip_prefix('=').filter(|rest| !rest.starts_with(['"', '\''])) {
        return rest.split(|c: char| c.is_whitespace() || "&\"',;|".contains(c)).next();
    }
    let line = after_name.lines().next()?;
    if let Some(element) = line.strip_prefix('>') {
        return element.split_once('<').filter(|(_, tag)| tag.starts_with('/')).map(|(content, _)| content);
    }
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
    quoted(rest).or_else(|| Some(rest.trim_end()).filter(|word| rest.len() < line.len() && looks_made_up(word)))
}

/// Whether a bare word is unlike `required` or a variable's name.
fn looks_made_up(word: &str) -> bool {
    let has = |kind: fn(char) -> bool| word.contains(kind);
    word.len() >= 8 && has(char::is_alphabetic) && has(char::is_numeric) && !word.contains([' ', '\t', '{', '[', '$'])
}

/// The quoted text with which `text` starts.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    let mut escaped = false;
    let end = text[1..].find(|c| {
        let closes = c == quote && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    });
    Some(&text[1..1 + end.or_else(|| text[1..].rfind(quote))?])
}

/// The value in `I enter "x" into the password field`, from the line before and after the name.
pub(super) fn typed_before<'t>(before: &'t str, after: &str) -> Option<&'t str> {
    let mut parts = before.rsplitn(3, '"');
    let (between, value, verb) = (parts.next()?, parts.next()?, parts.next()?.split_whitespace().next_back()?);
    let is_typed = ["enter", "type", "input", "fill"].iter().any(|typing| verb.to_lowercase().starts_with(typing));
    let leads_to_name = matches!(between.split_whitespace().next(), Some("in" | "into" | "as" | "for"));
    (is_typed && leads_to_name && !after.lines().next().unwrap_or_default().contains('"')).then_some(value)
}

pub(super) fn url_password(after_scheme: &str) -> Option<&str> {
    let authority = after_scheme.split(|c: char| c.is_whitespace() || "/?#\"".contains(c)).next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

/// The password of `-u USER:PASSWORD`.
pub(super) fn curl_password(arguments: &str) -> Option<&str> {
    let user =
        arguments.lines().next()?.split_whitespace().skip_while(|word| !["-u", "--user"].contains(word)).nth(1)?;
    Some(user.split_once(':')?.1.trim_end_matches(['"', '\'']))
}

/// The value in `NAME with "x"`.
pub(super) fn cookie_value(after_cookie: &str) -> Option<&str> {
    quoted(after_cookie.lines().next()?.split_once(" with ")?.1)
}
