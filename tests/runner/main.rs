//! The library: steppers and monitors of a user's own, and how the executor treats them.

mod attempts;
mod faults;
mod hooks;
#[path = "../support/own_runner.rs"]
mod own_runner;
mod scheduling;
mod steppers;
#[path = "../support/mod.rs"]
mod support;

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use haibun::event::{NodeKind, Summary};
use haibun::prelude::*;
use haibun::{Event, EventKind, Monitor};

/// A stepper to which each test adds its own closures.
struct Probe;

#[async_trait(?Send)]
impl Stepper for Probe {
    const NAME: &str = "Probe";

    fn steps(_: &mut Steps<Self>) {}

    async fn start(_: &Context) -> Result<Self> {
        Ok(Self)
    }
}

/// What a monitor saw.
#[derive(Default)]
struct Seen {
    exit_code: u8,
    /// `label: name = status`, as each step or hook ends.
    ended: Vec<String>,
    /// `name = status`, sorted.
    verdicts: Vec<String>,
    /// Failures' messages and remedies, logs and run-level errors.
    text: String,
    open: HashSet<haibun::event::SpanId>,
}

struct Watcher(Rc<RefCell<Seen>>);

impl Monitor for Watcher {
    fn event(&mut self, Event { node, kind, .. }: &Event) {
        let seen = &mut *self.0.borrow_mut();
        match kind {
            EventKind::Started => assert!(seen.open.insert(node.id), "{node:?} started twice"),
            EventKind::Finished(outcome) => {
                assert!(seen.open.remove(&node.id), "{node:?} ended twice");
                if matches!(node.kind, NodeKind::Step(_) | NodeKind::Hook(_) | NodeKind::Span(_)) {
                    let label = node.label().unwrap_or("span");
                    seen.ended.push(format!("{label}: {} = {}", node.name(), outcome.status.as_str()));
                }
                seen.text.extend(outcome.failure.iter().map(|failure| format!("{}\n", failure.diagnostic())));
            }
            EventKind::Log(log) => seen.text += &format!("{}\n", log.message),
            EventKind::Concluded(verdict) => {
                seen.verdicts.push(format!("{} = {}", node.name(), verdict.status.as_str()))
            }
            _ => {}
        }
    }

    fn conclude(&mut self, summary: &mut Summary) {
        self.0.borrow_mut().text.extend(summary.errors.iter().map(|error| format!("{error}\n")));
    }
}

impl Seen {
    #[track_caller]
    fn says(&self, text: &str) -> &Self {
        assert!(self.text.contains(text), "`{text}` is not in:\n{}", self.text);
        self
    }

    #[track_caller]
    fn is(&self, exit_code: u8, verdicts: &[&str]) -> &Self {
        assert_eq!(
            (self.exit_code, &self.verdicts),
            (exit_code, &verdicts.iter().map(|v| v.to_string()).collect()),
            "{}",
            self.text
        );
        self
    }
}

/// Runs one feature file with `runner`, and checks that every node which started has ended.
fn run_with(runner: Runner, feature: &str, flags: &[&str]) -> Seen {
    let (project, seen) = (support::Project::with_feature(feature), Rc::new(RefCell::new(Seen::default())));
    let quiet = format!("--format=summary:{}", project.path("summary").display());
    let args = [project.root().to_str().unwrap(), &quiet].into_iter().chain(flags.iter().copied());
    let exit_code = runner.monitor(Watcher(seen.clone())).run(args);
    let mut seen = seen.take();
    assert!(seen.open.is_empty());
    seen.verdicts.sort();
    Seen { exit_code, ..seen }
}

fn run(steps: impl FnOnce(&mut Steps<Probe>), feature: &str, flags: &[&str]) -> Seen {
    run_with(Runner::new().stepper_with(steps), feature, flags)
}

/// A Gherkin file of scenarios, each given as its tags and name and then its steps: `@serial A: one; two`.
fn gherkin(scenarios: &[&str]) -> String {
    let scenario = |text: &&str| {
        let (heading, steps) = text.split_once(": ").unwrap();
        let (tags, name) = heading.rsplit_once(' ').unwrap_or(("", heading));
        format!("{tags}\nScenario: {name}\nGiven {}\n", steps.replace("; ", "\nAnd "))
    };
    format!("# dialect: gherkin\nFeature: F\n{}", scenarios.iter().map(scenario).collect::<String>())
}
