//! Cucumber's own formats: Messages, and the older JSON.

mod arguments;
mod case;
mod definitions;
mod feature;
mod gherkin;
mod json;
mod message;
mod object;

use crate::writer::Writer;

/// The writer of Cucumber Messages.
pub(crate) fn message() -> Box<dyn Writer> {
    Box::<message::Messages>::default()
}

/// The writer of Cucumber's older JSON.
pub(crate) fn json() -> Box<dyn Writer> {
    Box::<json::CucumberJson>::default()
}
