//! The page's script and style sheet, joined from their sources in `page/`.

use base64::Engine;
use sha2::{Digest, Sha256};

macro_rules! sources {
    ($folder:literal, $extension:literal: $($name:literal)*) => {
        &[$(include_str!(concat!("../../page/", $folder, "/", $name, $extension))),*]
    };
}

/// Each module comes after those that it imports.
const MODULES: &[&str] = sources!("src", ".js":
    "dom" "icons" "words" "lazy" "status" "report" "route" "spans" "evidence" "failure" "detail" "zoom" "row"
    "waterfall" "syntax" "story" "diagnostics" "history" "test-view" "feature-view" "slowest" "overview" "search"
    "sidebar" "top-bar" "main"
);
const STYLES: &[&str] = sources!("style", ".css": "base" "frame" "views" "story");

/// The modules as one. They share its scope, so their imports are dropped.
pub(super) fn script() -> String {
    let mut is_import = false;
    join(MODULES, |line| {
        let is_dropped = is_import || line.starts_with("import ");
        is_import = is_dropped && !line.ends_with(';');
        !is_dropped
    })
}

pub(super) fn style() -> String {
    join(STYLES, |_| true)
}

/// How a content security policy names `text`.
pub(super) fn digest(text: &str) -> String {
    format!("'sha256-{}'", base64::engine::general_purpose::STANDARD.encode(Sha256::digest(text)))
}

/// Lines end in `\n` however they were checked out, as they do when a browser takes their digest.
fn join(sources: &[&str], mut keep: impl FnMut(&str) -> bool) -> String {
    sources.iter().flat_map(|source| source.lines()).filter(|line| keep(line)).flat_map(|line| [line, "\n"]).collect()
}
