//! Feature files in; structure or errors out.

mod conformance;
mod dialect;
mod gherkin;
mod guard;
mod narrative;
mod properties;
mod tag_expression;

use haibun_core::syntax::{self, Activity, DialectChoice, Document, Parsed, Vocabulary, strip_stop_word};
use haibun_core::{Diagnostic, Source};

/// Knows `set ... to ...` and `variable ... is ...`.
struct TwoSteps;

impl Vocabulary for TwoSteps {
    fn resolves(&self, text: &str, _: &[Activity]) -> bool {
        std::iter::successors(Some(text), |text| strip_stop_word(text)).any(|text| {
            text.starts_with("set ") && text.contains(" to ") || text.starts_with("variable ") && text.contains(" is ")
        })
    }
}

fn parse(text: &str) -> Result<Parsed, Vec<Diagnostic>> {
    syntax::parse(&Source::new("a.feature", text), DialectChoice::default(), &TwoSteps)
}

fn document(text: &str) -> Document {
    syntax::parse_gherkin(&Source::new("a.feature", text)).unwrap()
}

/// Each pickle as `name: step; step`.
fn pickles(document: &Document) -> Vec<String> {
    let steps = |steps: &[syntax::Step]| steps.iter().map(|step| step.text.as_str()).collect::<Vec<_>>().join("; ");
    document.pickles().map(|pickle| format!("{}: {}", pickle.name, steps(&pickle.steps))).collect()
}

fn lines(errors: &[Diagnostic]) -> Vec<u32> {
    errors.iter().map(|error| error.place.as_ref().unwrap().line).collect()
}

/// Asserts that the first error is on `line` and that it, or its remedy, says `words`.
#[track_caller]
fn assert_error<T: std::fmt::Debug>(result: Result<T, Vec<Diagnostic>>, line: u32, words: &str) {
    let errors = result.unwrap_err();
    let first = errors[0].to_string();
    assert!(lines(&errors)[0] == line && first.contains(words), "wanted line {line} and {words:?}, got {first}");
}
