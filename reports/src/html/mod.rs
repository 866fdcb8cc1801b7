//! The report as one page that works offline.

use crate::writer::Writer;

/// The writer of the page.
pub(crate) fn writer() -> Box<dyn Writer> {
    unimplemented!()
}
