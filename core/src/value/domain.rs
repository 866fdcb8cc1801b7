//! Which values a variable may hold, and how they compare.

use std::cmp::Ordering;
use std::sync::{Arc, LazyLock};

use indexmap::IndexSet;

use super::Value;
use crate::{Failure, Result, Text};

/// A named set of values.
#[derive(Debug)]
pub struct Domain {
    name: Text,
    shape: Shape,
}

#[derive(Debug)]
enum Shape {
    Text,
    Number,
    Date,
    Json,
    Checked(fn(&str) -> Result<String, String>),
    Closed {
        members: IndexSet<Text>,
        ordered: bool,
    },
    /// What any of its parents accepts. Its members are the values of the variables declared in it.
    Open(Vec<Arc<Domain>>),
}

static BUILT_IN: LazyLock<[Arc<Domain>; 5]> = LazyLock::new(|| {
    [
        ("string", Shape::Text),
        ("number", Shape::Number),
        ("link", Shape::Text),
        ("date", Shape::Date),
        ("json", Shape::Json),
    ]
    .map(|(name, shape)| Arc::new(Domain { name: name.into(), shape }))
});

impl Domain {
    /// The default domain.
    pub fn string() -> &'static Arc<Self> {
        &BUILT_IN[0]
    }

    /// The domain of numbers.
    pub fn number() -> &'static Arc<Self> {
        &BUILT_IN[1]
    }

    /// The domain of JSON values.
    pub fn json() -> &'static Arc<Self> {
        &BUILT_IN[4]
    }

    pub(crate) fn built_in() -> &'static [Arc<Self>] {
        &*BUILT_IN
    }

    /// A domain that takes any text, and only says what the text is for.
    pub fn text(name: impl Into<Text>) -> Self {
        Self { name: name.into(), shape: Shape::Text }
    }

    /// A domain whose `check` gives a value's usual form, or says why it is refused.
    pub fn checked(name: impl Into<Text>, check: fn(&str) -> Result<String, String>) -> Self {
        Self { name: name.into(), shape: Shape::Checked(check) }
    }

    /// A domain of just these members.
    pub fn closed(name: impl Into<Text>, members: impl IntoIterator<Item: Into<Text>>) -> Self {
        let members = members.into_iter().map(Into::into).collect();
        Self { name: name.into(), shape: Shape::Closed { members, ordered: false } }
    }

    /// A domain of just these members, least first.
    pub fn ordered(name: impl Into<Text>, members: impl IntoIterator<Item: Into<Text>>) -> Self {
        let members = members.into_iter().map(Into::into).collect();
        Self { name: name.into(), shape: Shape::Closed { members, ordered: true } }
    }

    /// All that `parents` hold. It is closed only if they all are.
    pub fn union(name: impl Into<Text>, parents: Vec<Arc<Self>>) -> Self {
        if parents.iter().all(|parent| parent.listed().is_some()) {
            return Self::closed(name, parents.iter().filter_map(|parent| parent.listed()).flatten().cloned());
        }
        // Unions of unions are laid flat, or a search through them could go without end, or too deep for the stack.
        let mut flat: Vec<_> = (parents.iter())
            .flat_map(
                |parent| if let Shape::Open(inner) = &parent.shape { inner } else { std::slice::from_ref(parent) },
            )
            .cloned()
            .collect();
        let mut seen = foldhash::HashSet::default();
        flat.retain(|parent| seen.insert(Arc::as_ptr(parent)));
        Self { name: name.into(), shape: Shape::Open(flat) }
    }

    /// Its name.
    pub fn name(&self) -> &Text {
        &self.name
    }

    /// Its members, if it is closed.
    pub fn listed(&self) -> Option<impl Iterator<Item = &Text>> {
        if let Shape::Closed { members, .. } = &self.shape { Some(members.iter()) } else { None }
    }

    /// `text` as a value of this domain. A refusal is false, not an error.
    pub fn value(self: &Arc<Self>, text: Text) -> Result<Value> {
        if Arc::ptr_eq(self, Self::string()) {
            return Ok(text.into());
        }
        match self.usual_form(&text) {
            Ok(text) => Ok(Value { text, domain: Some(self.clone()) }),
            Err(why) => Err(Failure::new(format!("\"{text}\" is not in the domain {}: {why}", self.name))),
        }
    }

    fn usual_form(&self, text: &Text) -> Result<Text, String> {
        Ok(match &self.shape {
            Shape::Text => text.clone(),
            Shape::Number => number(text).ok_or("it is not a number")?.to_string().into(),
            Shape::Date => date(text)?.to_string().into(),
            Shape::Json => json(text)?.to_string().into(),
            Shape::Checked(check) => check(text)?.into(),
            Shape::Closed { members, .. } if members.contains(text) => text.clone(),
            Shape::Closed { members, .. } => {
                let shown: Vec<_> = members.iter().take(20).map(Text::as_str).collect();
                return Err(format!(
                    "its members are {}{}",
                    shown.join(", "),
                    if members.len() > 20 { ", ..." } else { "" }
                ));
            }
            Shape::Open(parents) => {
                let mut forms = parents.iter().map(|parent| parent.usual_form(text));
                return forms.clone().find(Result::is_ok).or_else(|| forms.next()).unwrap_or(Err("it is empty".into()));
            }
        })
    }

    /// The domain that gives `value` its meaning: itself, or in an open domain the first parent that holds it.
    fn meaning(&self, value: &Text) -> &Self {
        let Shape::Open(parents) = &self.shape else { return self };
        parents.iter().find(|parent| parent.usual_form(value).is_ok()).map_or(self, |parent| parent.meaning(value))
    }
}

impl Value {
    /// Whether `other`, read in this value's domain, is the same.
    pub fn equals(&self, other: &Text) -> bool {
        let Some(domain) = self.domain.as_ref().map(|domain| domain.meaning(&self.text)) else {
            return self.text == *other;
        };
        match domain.shape {
            Shape::Json => json(self).is_ok_and(|own| json(other).is_ok_and(|other| same_json(&own, &other))),
            _ => domain.usual_form(other).is_ok_and(|other| other == self.text),
        }
    }

    /// How it compares with `other`, read in this value's domain. Values without an order give no answer.
    pub fn compare(&self, other: &Text) -> Result<Ordering> {
        let domain = self.domain().meaning(&self.text);
        let order = match &domain.shape {
            Shape::Number => number(self).zip(number(other)).and_then(|(own, other)| own.partial_cmp(&other)),
            Shape::Date => date(self).ok().zip(date(other).ok()).map(|(own, other)| own.cmp(&other)),
            Shape::Closed { members, ordered: true } => {
                members.get_index_of(&self.text).zip(members.get_index_of(other)).map(|(own, other)| own.cmp(&other))
            }
            _ => {
                return Err(Failure::no_answer(format!(
                    "\"{self}\" is in the domain {}, which has no order",
                    domain.name
                ))
                .help("declare the variable `as number` or `as date`, or in an `ordered set`"));
            }
        };
        order.ok_or_else(|| Failure::no_answer(format!("\"{other}\" is not in the domain {}", domain.name)))
    }

    /// The next number, or the next member of an ordered domain; after the last comes the last again.
    pub fn successor(&self) -> Result<Self> {
        let next = match &self.domain().meaning(&self.text).shape {
            Shape::Closed { members, ordered: true } => {
                members.get_index_of(&self.text).and_then(|at| members.get_index(at + 1)).unwrap_or(&self.text).clone()
            }
            _ => match number(self) {
                Some(Number::Whole(whole)) => whole.saturating_add(1).to_string().into(),
                Some(Number::Real(real)) => (real + 1.0).to_string().into(),
                None => return Err(Failure::new(format!("\"{self}\" is neither a number nor in an ordered set"))),
            },
        };
        self.domain().value(next)
    }
}

/// Whole numbers stay exact, or two long ids would be equal.
#[derive(Clone, Copy, PartialEq)]
enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Whole(own), Self::Whole(other)) => own.partial_cmp(other),
            _ => self.real().partial_cmp(&other.real()),
        }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Whole(whole) => whole.fmt(f),
            Self::Real(real) => real.fmt(f),
        }
    }
}

/// Reads numbers as JavaScript does, since Haibun's suites rely on `3.` being 3.
fn number(text: &str) -> Option<Number> {
    let text = text.trim();
    let radix =
        [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(|(p, radix)| Some((text.strip_prefix(p)?, radix)));
    let (digits, radix) = radix.unwrap_or((text, 10));
    i128::from_str_radix(digits, radix).map(Number::Whole).ok().or_else(|| {
        let real = text.parse::<f64>().ok().filter(|real| real.is_finite())?;
        Some(if real.fract() == 0.0 && real.abs() < 1e30 { Number::Whole(real as i128) } else { Number::Real(real) })
    })
}

/// A date or time without an offset is in UTC.
fn date(text: &str) -> Result<jiff::Timestamp, String> {
    let without_offset = || jiff::tz::Offset::UTC.to_timestamp(text.parse::<jiff::civil::DateTime>()?);
    match text.parse().or_else(|_| without_offset()) {
        Ok(time) if text.contains('-') => Ok(time),
        _ => Err("it is not a real date written like 2031-03-04 or 2031-03-04T06:30:00Z".into()),
    }
}

fn json(text: &str) -> Result<serde_json::Value, String> {
    serde_json::from_str(text).map_err(|error| error.to_string())
}

fn same_json(a: &serde_json::Value, b: &serde_json::Value) -> bool {
    use serde_json::Value::{Array, Number, Object};
    match (a, b) {
        (Number(a), Number(b)) => number(&a.to_string()) == number(&b.to_string()),
        (Array(a), Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_json(a, b)),
        (Object(a), Object(b)) => {
            a.len() == b.len() && a.iter().all(|(k, a)| b.get(k).is_some_and(|b| same_json(a, b)))
        }
        _ => a == b,
    }
}
