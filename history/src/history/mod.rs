//! The results of earlier runs, and what they show.

mod overview;
mod store;
mod timeline;

pub use overview::Overview;
pub use store::History;
pub(crate) use timeline::{Cause, Point, Timeline, Timelines};
