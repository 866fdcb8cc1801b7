//! Console, JUnit, JSON, Cucumber and HTML reports for the haibun test runner.
//!
//! ```text
//! events -> fold -> record -> reviewers -> writers -> outputs
//!                     ^
//!           a saved run, or merged shards
//! ```

mod console;
mod cucumber;
pub mod diff;
mod fold;
mod format;
mod html;
mod json;
mod junit;
mod link;
mod merge;
mod output;
pub mod record;
mod remask;
mod reports;
mod reviewer;
pub mod words;
mod writer;

pub use format::Format;
pub use merge::merge;
pub use record::RunRecord;
pub use reports::{ReportOptions, Reports};
pub use reviewer::Reviewer;
