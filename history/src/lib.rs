//! Run history, quarantine, baselines and tickets for the haibun test runner.
//!
//! ```text
//! a run, a merge or a saved report -> Recorder -> History -> Overview, Tickets
//!                                        '------> Quarantine -> Warden -> the next run
//! a run or a merge -> BaselineSaver -> a file -> BaselineComparer -> a later run
//! ```

mod baseline;
mod file;
mod history;
mod quarantine;
mod recorder;
mod sighting;
mod site;
mod table;
mod tickets;

pub use baseline::{BaselineComparer, BaselineSaver, Tolerance};
pub use file::StateFolder;
pub use history::{History, Overview};
pub use quarantine::{Quarantine, QuarantineConfig, Warden};
pub use recorder::Recorder;
pub use tickets::{GitHub, Tickets, TicketsConfig};
