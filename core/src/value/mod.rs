//! Variables, the domains that their values belong to, and how a step's arguments are read.

mod argument;
mod domain;
mod template;
mod variables;

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::Text;
pub use argument::Arg;
pub use domain::Domain;
pub(crate) use template::{Binding, Scope};
pub use variables::Variables;

/// Text, and the domain that says what it means. It displays unmasked.
#[derive(Clone, Debug)]
pub struct Value {
    text: Text,
    /// Most values are strings, and for them nothing is counted.
    domain: Option<Arc<Domain>>,
}

impl Value {
    /// Its text. A number, a date or JSON is in its usual form.
    pub fn text(&self) -> &Text {
        &self.text
    }

    /// Its domain.
    pub fn domain(&self) -> &Arc<Domain> {
        self.domain.as_ref().unwrap_or_else(|| Domain::string())
    }
}

/// A string.
impl<T: Into<Text>> From<T> for Value {
    fn from(text: T) -> Self {
        Self { text: text.into(), domain: None }
    }
}

impl Deref for Value {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}
