//! cucumber-rs suites on our runner, and our monitor on theirs.

mod language;
mod threads;
mod tree;
mod world;
#[cfg(feature = "otel")]
mod writer;

use cucumber::World;
use haibun_cucumber::{AfterHook, BeforeHook, Suite};
use serde_json::Value;

/// cucumber-rs's runner swaps the process's panic hook, so no other test may run meanwhile.
static PANIC_HOOK: std::sync::RwLock<()> = std::sync::RwLock::new(());

/// A base with one feature file, and a hold on the panic hook.
struct Base(tempfile::TempDir, #[expect(dead_code, reason = "it is only held")] Box<dyn std::any::Any>);

impl Base {
    fn new(feature: &str) -> Self {
        Self::holding(feature, PANIC_HOOK.read())
    }

    fn holding(feature: &str, hold: impl std::any::Any) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("features")).unwrap();
        std::fs::write(folder.path().join("features/main.feature"), feature).unwrap();
        Self(folder, Box::new(hold))
    }

    fn features(&self) -> std::path::PathBuf {
        self.0.path().join("features")
    }

    /// Arguments for a quiet run that [`Base::report`] can read.
    fn args(&self, more: &[&str]) -> Vec<String> {
        let report = |format| format!("--format={format}:{}", self.0.path().join(format).display());
        ["json", "summary"].map(report).into_iter().chain(more.iter().map(|arg| arg.to_string())).collect()
    }

    fn report(&self) -> Report {
        let read = |format| std::fs::read_to_string(self.0.path().join(format)).unwrap();
        Report { json: serde_json::from_str(&read("json")).unwrap(), summary: read("summary") }
    }
}

struct Report {
    json: Value,
    summary: String,
}

impl Report {
    #[track_caller]
    fn has(&self, expected: &[&str]) -> &Self {
        let mut tests: Vec<_> = self.json["tests"].as_array().unwrap().iter().collect();
        tests.sort_by_key(|test| test["line"].as_u64());
        let statuses: Vec<_> = tests.iter().map(|test| test["status"].as_str().unwrap()).collect();
        assert_eq!(statuses, expected, "{}\n{}", self.summary, self.json["errors"]);
        self
    }

    #[track_caller]
    fn says(&self, text: &str) -> &Self {
        assert!(self.summary.contains(text), "`{text}` is not in:\n{}", self.summary);
        self
    }
}

async fn run<W: World>(suite: Suite<W, impl BeforeHook<W>, impl AfterHook<W>>, feature: &str, args: &[&str]) -> Report {
    let base = Base::new(feature);
    let exit_code = suite.with_args(base.args(args)).run(base.features()).await.exit_code();
    let report = base.report();
    assert_eq!(report.json["exit_code"], exit_code);
    report
}
