//! The bridge's side of `bench/run.py`. Its first argument is `run` or `run_in_parallel`.

#[path = "../../bench/cucumber-rs/steps.rs"]
mod steps;

use cucumber::codegen::Regex;
use haibun_cucumber::{Verdict, WorldExt};

#[tokio::main]
async fn main() -> Verdict {
    let mut suite = steps::Variables::haibun().with_args(std::env::args().skip(2));
    // These bring it to the peer's 50 definitions, and are what cucumber-rs makes of that one's expressions.
    for number in 4..50 {
        let text = r#"(?:"(?P<__1_0>[^"\\]*(?:\\.[^"\\]*)*)"|'(?P<__1_1>[^'\\]*(?:\\.[^'\\]*)*)')"#;
        let regex = Regex::new(&format!(r"^shelf {number} holds ((?:-?\d+)|(?:\d+)) of {text}$"));
        suite = suite.given(regex.expect("it is valid"), |_, _| Box::pin(async {}));
    }
    match std::env::args().nth(1).as_deref() {
        Some("run_in_parallel") => suite.run_in_parallel("features").await,
        _ => suite.run("features").await,
    }
}
