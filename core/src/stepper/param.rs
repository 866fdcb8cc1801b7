//! What a step's function can ask for by the types of its parameters.

use std::fmt::Display;
use std::ops::Deref;
use std::str::FromStr;

use super::{DocString, Table};
use crate::{Arg, Context, Failure, Outcome, Result, Statement, Text, Value};

/// A type that a step or hook can take. `M` tells the ways of making one apart, and is inferred.
///
/// | Type | Gives |
/// |---|---|
/// | any `FromStr` type | the next placeholder's value, parsed |
/// | [`Value`], [`Word`], [`Name`], [`Arg`] | the next placeholder, read in another way |
/// | [`Statement`], `Vec<Statement>` | the next placeholder as a step to run; as several, split at commas |
/// | [`Table`], [`DocString`] | what stands under the step |
/// | `Option<T>` | a table, a doc string or a regular expression's group that may be absent |
/// | [`Context`] | variables, settings, logs, attachments and spans |
/// | [`Outcome`] | in an after-hook, how things went |
pub trait Param<M = ()>: Sized + 'static {
    /// What it is made from.
    const KIND: ParamKind;

    /// Makes it, when the step is about to run.
    fn take(arguments: &mut Arguments<'_>) -> Result<Self>;
}

/// What a parameter is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    /// A placeholder that stands for a value.
    Value,
    /// A placeholder that names something. If the name is a secret's, so is the value that ends the step.
    Name,
    /// A placeholder that is a step.
    Statement,
    /// A placeholder that is steps, with commas between.
    Statements,
    /// A placeholder that names backgrounds, with commas between.
    Backgrounds,
    /// All placeholders, and whatever stands under the step.
    Everything,
    /// The table under the step.
    Table,
    /// The doc string under the step.
    DocString,
    /// Nothing in the step.
    Context,
}

impl ParamKind {
    pub(crate) fn is_slot(self) -> bool {
        matches!(self, Self::Value | Self::Name) || self.holds_statements()
    }

    pub(crate) fn holds_statements(self) -> bool {
        matches!(self, Self::Statement | Self::Statements | Self::Backgrounds)
    }
}

/// The placeholders of a running step, in turn.
pub struct Arguments<'a> {
    cx: &'a Context,
    next: usize,
}

impl<'a> Arguments<'a> {
    pub(super) fn new(cx: &'a Context) -> Self {
        Self { cx, next: 0 }
    }

    /// The running step.
    pub fn context(&self) -> &'a Context {
        self.cx
    }

    /// The next placeholder.
    pub fn arg(&mut self) -> Result<Arg> {
        self.next += 1;
        self.cx.arg(self.next - 1).ok_or_else(|| {
            Failure::error(format!("group {} took no part in the match", self.next)).help("take it as an `Option`")
        })
    }

    fn statements(&mut self) -> impl Iterator<Item = Statement> {
        self.next += 1;
        self.cx.statements(self.next - 1)
    }
}

/// A placeholder's value, where a bare word that names no variable stands for itself: `GET` in `send a {method}`.
#[derive(Clone, Debug)]
pub struct Word(pub Text);

/// A placeholder that names something, such as a variable or a header. Quotes are dropped and `{name}` is filled in.
#[derive(Clone, Debug)]
pub struct Name(pub Text);

macro_rules! text_like {
    ($($type:ty),*) => {$(
        impl Deref for $type {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}
text_like!(Word, Name);

/// The lines of the backgrounds that a placeholder names.
pub struct Backgrounds(pub Vec<Statement>);

/// Every placeholder or group of a step, for definitions that are made at run time. An absent group is `None`.
#[derive(Clone, Debug)]
pub struct Captures(pub Vec<Option<Text>>);

pub struct Parsed;

impl<T: FromStr<Err: Display> + 'static> Param<Parsed> for T {
    const KIND: ParamKind = ParamKind::Value;

    /// A bare `true` or `north` is no slip for a variable if the type itself accepts it; any text would suit a string.
    fn take(arguments: &mut Arguments<'_>) -> Result<Self> {
        let arg = arguments.arg()?;
        let value = match arg.value() {
            Err(unset) if "\0".parse::<T>().is_ok() => return Err(unset),
            Err(unset) => return arg.as_written().parse().map_err(|_| unset),
            Ok(value) => value,
        };
        value.parse().map_err(|error| {
            let name = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
            Failure::error(format!("cannot read \"{}\" as {name}: {error}", value.text()))
        })
    }
}

pub struct Optional<M>(M);

impl<T: Param<M>, M> Param<Optional<M>> for Option<T> {
    const KIND: ParamKind = T::KIND;

    fn take(arguments: &mut Arguments<'_>) -> Result<Self> {
        let under = arguments.cx.step_argument();
        let present = match T::KIND {
            ParamKind::Table => under.is_some_and(|under| under.table.is_some()),
            ParamKind::DocString => under.is_some_and(|under| under.doc_string.is_some()),
            kind => !kind.is_slot() || arguments.cx.arg(arguments.next).is_some(),
        };
        arguments.next += usize::from(!present && T::KIND.is_slot());
        present.then(|| T::take(arguments)).transpose()
    }
}

macro_rules! params {
    ($($type:ty: $kind:ident = |$arguments:ident| $take:expr;)*) => {$(
        impl Param for $type {
            const KIND: ParamKind = ParamKind::$kind;

            fn take($arguments: &mut Arguments<'_>) -> Result<Self> {
                $take
            }
        }
    )*};
}

params! {
    Arg: Value = |arguments| arguments.arg();
    Value: Value = |arguments| arguments.arg()?.value();
    Word: Value = |arguments| Ok(Word(arguments.arg()?.value_or_text()?.text().clone()));
    Name: Name = |arguments| arguments.arg()?.name().map(Name);
    Statement: Statement = |arguments| arguments.statements().next().ok_or_else(|| Failure::error("no statement"));
    Vec<Statement>: Statements = |arguments| Ok(arguments.statements().collect());
    Backgrounds: Backgrounds = |arguments| Ok(Backgrounds(arguments.statements().collect()));
    Table: Table = |arguments| Table::under(arguments.cx);
    DocString: DocString = |arguments| DocString::under(arguments.cx);
    Context: Context = |arguments| Ok(arguments.cx.clone());
    Outcome: Context = |arguments| {
        arguments.cx.outcome().ok_or_else(|| Failure::error("only an after-hook can take an `Outcome`"))
    };
    Captures: Everything = |arguments| {
        let text = |index| arguments.cx.arg(index).map(|arg| Ok(arg.value()?.text().clone())).transpose();
        (0..arguments.cx.arg_count()).map(text).collect::<Result<_>>().map(Captures)
    };
}
