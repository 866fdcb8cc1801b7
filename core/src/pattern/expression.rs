//! Cucumber Expressions, as regular expressions with one outermost group for each parameter.

use cucumber_expressions::{Alternative, Expression, SingleExpression};

use super::regular::Regular;
use super::{HOLE, PatternError};
use crate::stepper::ParameterType;

fn built_in(name: &str) -> Option<&'static str> {
    Some(match name {
        "int" | "byte" | "short" | "long" | "biginteger" => "-?[0-9]+",
        "float" | "double" | "bigdecimal" => r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?",
        "word" => r"\S+",
        "string" => r#""([^"\\]*(\\.[^"\\]*)*)"|'([^'\\]*(\\.[^'\\]*)*)'"#,
        "" => ".*",
        _ => return None,
    })
}

pub(crate) fn check_parameter_type(name: &str, regex: &str, all: &[ParameterType]) -> Result<(), String> {
    if built_in(name).is_some() || all.iter().any(|other| other.name == name && other.regex != regex) {
        return Err(format!("there is already a parameter type named {{{name}}}"));
    }
    regex_syntax::parse(regex).map(drop).map_err(|error| error.to_string())
}

pub(super) fn compile(text: &str, custom: &[ParameterType]) -> Result<Regular, PatternError> {
    let expression = Expression::parse(text).map_err(|error| error.to_string())?;
    let (mut regex, mut outline, mut types) = (String::from("^"), String::new(), Vec::new());
    for part in expression.iter() {
        match part {
            SingleExpression::Text(text) | SingleExpression::Whitespaces(text) => {
                let text = unescape(text);
                regex_syntax::escape_into(&text, &mut regex);
                outline.push_str(&text);
                continue;
            }
            SingleExpression::Optional(text) => regex.push_str(&optional(text)),
            SingleExpression::Alternation(choices) => {
                let piece = |piece: &Alternative<_>| match piece {
                    Alternative::Text(text) => {
                        regex_syntax::escape(&unescape(cucumber_expressions::Spanned::fragment(text)))
                    }
                    Alternative::Optional(text) => optional(text),
                };
                let choices: Vec<String> = choices.iter().map(|choice| choice.iter().map(piece).collect()).collect();
                regex.extend(["(?:", &choices.join("|"), ")"]);
            }
            SingleExpression::Parameter(parameter) => {
                let name = *parameter.fragment();
                let own = || custom.iter().find(|custom| custom.name == name).map(|custom| custom.regex.as_str());
                let matches = built_in(name).or_else(own).ok_or_else(|| PatternError::UnknownType(name.into()))?;
                regex.extend(["(", matches, ")"]);
                types.push(Some(name.into()));
            }
        }
        outline.push(HOLE);
    }
    Ok(Regular::new(regex + "$", types, &outline))
}

fn optional(text: &str) -> String {
    format!("(?:{})?", regex_syntax::escape(&unescape(text)))
}

fn unescape(text: &str) -> String {
    let mut chars = text.chars();
    std::iter::from_fn(|| chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) })).collect()
}
