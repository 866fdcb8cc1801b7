//! What only a step written in Rust can bring about.

use std::time::Duration;

use haibun::prelude::*;

use crate::assert_verdicts;
use crate::processes::{assert_family_ends, project};
use crate::support::Project;

struct Own;

#[async_trait(?Send)]
impl Stepper for Own {
    const NAME: &str = "Own";

    fn steps(steps: &mut Steps<Self>) {
        steps.step("block", || std::thread::sleep(Duration::from_secs(600)));
        steps.step("pass on this step's context", |cx: Context| drop(cx.trace_headers()));
    }

    async fn start(_: &Context) -> Result<Self> {
        Ok(Self)
    }
}

#[track_caller]
fn assert_fails(project: &Project, args: &[&str], text: &str) {
    let (base, report) = (project.root().to_str().unwrap(), format!("json:{}", project.path("run.json").display()));
    let console = format!("summary:{}", project.path("console.txt").display());
    let common = [base, "--with-steppers", "process,traces", "--format", &report, "--format", &console];
    assert_eq!(Runner::new().stepper::<Own>().run(common.iter().chain(args)), 1);
    assert_verdicts(&project.json("run.json"), &[text]);
}

#[test]
fn no_child_outlives_an_abandoned_test() {
    let project = project(&[]);
    let folder = format!(r#"commands run in "{}""#, project.root().display());
    let steps = [&folder, r#"start command "sh family.sh stubborn""#, r#"wait for output "ready""#, "block"];
    project.write("features/main.feature", crate::scenarios(&[&steps]));
    assert_fails(&project, &["--step-timeout", "2s"], "abandoned");
    assert_family_ends(&project);
}

#[test]
fn a_context_that_tests_share_cannot_be_checked() {
    let project = project(&[&["pass on this step's context", "trace has no failed spans"]]);
    let spans = format!("otlp:{}", project.path("spans.jsonl").display());
    assert_fails(&project, &["--otel-traces", "feature", "--format", &spans], "a context that other tests share");
}
