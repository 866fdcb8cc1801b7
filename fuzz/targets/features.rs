//! A whole file, through planning: in the dialect that it seems to be in, in each dialect by force, and as Markdown.
#![no_main]

use haibun_core::syntax::Dialect;
use haibun_fuzz::{plan, show, start_afresh};

libfuzzer_sys::fuzz_target!(|text: &str| {
    start_afresh();
    let (name, dialect) = match text.len() % 4 {
        0 => ("input.feature", None),
        1 => ("input.feature", Some(Dialect::Gherkin)),
        2 => ("input.feature", Some(Dialect::Narrative)),
        _ => ("input.feature.md", None),
    };
    let plan = plan(name, text, dialect);
    let mut ids = std::collections::HashSet::new();
    assert!(plan.tests().all(|test| ids.insert(&test.id)), "two tests have one id");
    let lines = plan.tests().flat_map(|test| &test.steps);
    lines.filter_map(|line| line.statement.unmatched()).take(3).for_each(|failure| show(&failure.diagnostic()));
});
