//! Console, JUnit, JSON, Cucumber and HTML reports for the haibun test runner.
//!
//! ```text
//! events -> fold -> record -> reviewers -> writers -> outputs
//!                     ^
//!           a saved run, or merged shards
//! ```

mod cucumber;
mod html;
pub mod record;
mod reviewer;
mod writer;

pub use record::RunRecord;
pub use reviewer::Reviewer;
