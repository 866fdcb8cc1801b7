//! Cucumber's own formats.

use crate::writer::Writer;

/// The writer of Cucumber Messages.
pub(crate) fn message() -> Box<dyn Writer> {
    unimplemented!()
}

/// The writer of Cucumber's older JSON.
pub(crate) fn json() -> Box<dyn Writer> {
    unimplemented!()
}
