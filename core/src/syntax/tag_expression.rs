//! Cucumber's tag expressions.

use std::fmt;
use std::str::FromStr;

use crate::{Diagnostic, Text, limits};

/// A condition on tags, such as `@smoke and not (@slow or @wip)`. An empty one holds for every test.
#[derive(Clone, Debug)]
pub struct TagExpression(Option<Condition>);

#[derive(Clone, Debug)]
enum Condition {
    Tag(String),
    Not(Box<Condition>),
    /// Two or more, which must all hold.
    And(Vec<Condition>),
    /// Two or more, of which one must hold.
    Or(Vec<Condition>),
}

impl TagExpression {
    /// Whether a test with these tags, each with its `@`, meets the condition.
    pub fn matches(&self, tags: &[Text]) -> bool {
        self.0.as_ref().is_none_or(|condition| condition.holds(tags))
    }
}

impl Condition {
    fn holds(&self, tags: &[Text]) -> bool {
        match self {
            Self::Tag(name) => tags.iter().any(|tag| tag.as_str() == name),
            Self::Not(condition) => !condition.holds(tags),
            Self::And(all) => all.iter().all(|condition| condition.holds(tags)),
            Self::Or(any) => any.iter().any(|condition| condition.holds(tags)),
        }
    }
}

impl fmt::Display for TagExpression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|condition| condition.fmt(f))
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (operator, operands) = match self {
            Self::Tag(name) => {
                return name.chars().try_for_each(|c| write!(f, "{}{c}", if needs_escape(c) { "\\" } else { "" }));
            }
            Self::Not(inner) if matches!(**inner, Self::And(_) | Self::Or(_)) => return write!(f, "not {inner}"),
            Self::Not(inner) => return write!(f, "not ( {inner} )"),
            Self::And(operands) => ("and", operands),
            Self::Or(operands) => ("or", operands),
        };
        write!(f, "{}{}", "( ".repeat(operands.len() - 1), operands[0])?;
        operands[1..].iter().try_for_each(|operand| write!(f, " {operator} {operand} )"))
    }
}

impl FromStr for TagExpression {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        tokens(text).and_then(whole).map(Self).map_err(|fault| {
            Diagnostic::new(format!("Tag expression \"{text}\" could not be parsed because of syntax error: {fault}."))
                .help("join tags with `and`, `or`, `not` and parentheses, as in `@smoke and not (@slow or @wip)`")
        })
    }
}

#[derive(PartialEq)]
enum Token {
    Open,
    Close,
    Word(String),
}

type Tokens = std::iter::Peekable<std::vec::IntoIter<Token>>;

fn needs_escape(c: char) -> bool {
    matches!(c, '(' | ')' | '\\') || c.is_whitespace()
}

fn tokens(text: &str) -> Result<Tokens, String> {
    let (mut tokens, mut word, mut chars) = (Vec::new(), String::new(), text.chars());
    loop {
        match chars.next() {
            Some('\\') => match chars.next() {
                Some(c) if needs_escape(c) => word.push(c),
                Some(c) => return Err(format!("Illegal escape before \"{c}\"")),
                None => return Err("Illegal escape at the end".into()),
            },
            Some(c) if !needs_escape(c) => word.push(c),
            boundary => {
                tokens.extend((!word.is_empty()).then(|| Token::Word(std::mem::take(&mut word))));
                match boundary {
                    Some('(') => tokens.push(Token::Open),
                    Some(')') => tokens.push(Token::Close),
                    Some(_) => {}
                    None => return Ok(tokens.into_iter().peekable()),
                }
            }
        }
    }
}

fn whole(mut tokens: Tokens) -> Result<Option<Condition>, String> {
    let condition = tokens.peek().is_some().then(|| any_of(&mut tokens, 0)).transpose()?;
    match tokens.next() {
        None => Ok(condition),
        Some(Token::Close) => Err("Unmatched )".into()),
        Some(_) => Err("Expected operator".into()),
    }
}

fn any_of(tokens: &mut Tokens, depth: u32) -> Result<Condition, String> {
    joined(tokens, "or", Condition::Or, |tokens| joined(tokens, "and", Condition::And, |tokens| operand(tokens, depth)))
}

fn joined(
    tokens: &mut Tokens,
    operator: &str,
    join: fn(Vec<Condition>) -> Condition,
    part: impl Fn(&mut Tokens) -> Result<Condition, String>,
) -> Result<Condition, String> {
    let mut parts = vec![part(tokens)?];
    while tokens.next_if(|token| matches!(token, Token::Word(word) if word == operator)).is_some() {
        parts.push(part(tokens)?);
    }
    Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
}

fn operand(tokens: &mut Tokens, depth: u32) -> Result<Condition, String> {
    if depth > limits::DEPTH {
        return Err(format!("Nested more than {} deep", limits::DEPTH));
    }
    match tokens.next() {
        Some(Token::Word(word)) if word == "not" => Ok(Condition::Not(operand(tokens, depth + 1)?.into())),
        Some(Token::Word(word)) if word != "and" && word != "or" => Ok(Condition::Tag(word)),
        Some(Token::Open) => match (any_of(tokens, depth + 1)?, tokens.next()) {
            (inner, Some(Token::Close)) => Ok(inner),
            (_, Some(_)) => Err("Expected operator".into()),
            (_, None) => Err("Unmatched (".into()),
        },
        _ => Err("Expected operand".into()),
    }
}
