//! History, quarantine, baselines and tickets, as users get them from the `haibun` binary.
#![cfg(all(unix, feature = "history", feature = "systems"))]

mod baselines;
mod github;
mod quarantine;
mod runs;
mod storage;
#[path = "../support/mod.rs"]
mod support;
mod tickets;
mod till;
