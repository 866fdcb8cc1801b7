//! Reports, as users get them from the `haibun` binary and from a `Runner`.

mod console;
mod files;
mod json;
mod junit;
mod merge;
mod reruns;
mod samples;
#[path = "../support/mod.rs"]
mod support;
