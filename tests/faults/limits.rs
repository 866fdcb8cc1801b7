//! Each limit of `docs/limits.md`, just past it, with 1 GiB of address space.

use std::process::Command;

use haibun::prelude::*;

use crate::runner_with;
use crate::service::Service;
use crate::support::{Project, Ran};

/// A minute of processor time turns what would never end into a failure.
fn run_capped(project: &Project, command: &Command) -> Ran {
    let mut capped = project.command_for("sh", &["-c", r#"ulimit -v 1048576 && ulimit -t 60 && exec "$@""#, "sh"]);
    capped.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Ran::of(capped.arg(command.get_program()).args(command.get_args()))
}

fn run_with(project: Project, args: &[&str]) -> Ran {
    run_capped(&project, &project.command(&[args, &["--format=summary"]].concat()))
}

fn run(feature: &str) -> Ran {
    run_with(Project::with_feature(feature), &[])
}

fn outline(steps: &str, rows: usize) -> String {
    format!("Feature: F\nScenario Outline: S\n{steps}Examples:\n|n|\n{}", "|1|\n".repeat(rows))
}

/// A file that includes `b0`, and `count` backgrounds that each have `line`, in which `NEXT` is the next one.
fn includes(feature: &str, count: usize, line: &str) -> Ran {
    let project = Project::with_feature(feature).file(&format!("backgrounds/b{count}.feature"), "set a to 1\n");
    for at in 0..count {
        project.write(&format!("backgrounds/b{at}.feature"), line.replace("NEXT", &format!("b{}", at + 1)));
    }
    run_with(project, &[])
}

#[test]
fn many_waiting_scenarios_leave_room_for_the_steps() {
    let runner = runner_with(|steps| {
        steps.step("take half the memory", || drop(std::hint::black_box(Vec::<u8>::with_capacity(400 << 20))));
    });
    let waiting = "Scenario: S\n  Given pause for 0.3s\n".repeat(200);
    let project = Project::with_feature(&format!("Feature: F\n{waiting}Scenario: T\n  Given take half the memory\n"));
    run_capped(&project, &runner.command(&project, &["--jobs=500"])).exits(0).says("201 passed");
}

#[test]
fn a_file() {
    run(&"#".repeat((16 << 20) + 1)).exits(2).says("main.feature is larger than the limit of 16 MiB");
    run(&"a\n".repeat(2_000_001)).exits(2).says("main.feature is longer than the limit of 2000000 lines");
    run_with(Project::with_feature("set a to 1\n"), &["--config=/dev/zero"]).exits(2).says("limit of 16 MiB");
}

#[test]
fn the_text_of_a_step() {
    let step = |length: usize| format!("set a to \"{}\"\n", "x".repeat(length - "set a to \"\"".len()));
    run(&step(64 << 10)).exits(0);
    run(&step((64 << 10) + 1)).exits(2).says("limit of 64 KiB").says("main.feature:1");
}

#[test]
fn the_scenarios_of_a_file() {
    for dialect in ["--dialect=gherkin", "--dialect=narrative"] {
        let project = Project::with_feature(&format!("Feature: F\n{}", "Scenario:\n".repeat(500_001)));
        run_with(project, &[dialect]).exits(2).says("limit of 500000 scenarios").says("main.feature:500002");
    }
}

#[test]
fn an_outline() {
    run(&outline("* set a to <n>\n", 200_001)).exits(2).says("limit of 200000 rows");
    run(&outline(&"* set a to <n>\n".repeat(9_901), 101)).exits(2).says("limit of 1000000 steps");
    run(&outline(&format!("* set a to \"<n>{}\"\n", "x".repeat(60_000)), 4_500)).exits(2).says("limit of 256 MiB");
}

#[test]
fn the_steps_of_a_narrative() {
    let many = Project::with_feature(&"Backgrounds: b\n".repeat(9_901));
    let many = many.file("backgrounds/b.feature", "set a to 1\n".repeat(101));
    run_with(many, &[]).exits(2).says("limit of 1000000 steps");
    includes("Backgrounds: b0\n", 60, "Backgrounds: NEXT, NEXT\n").exits(2).says("limit of 1000000 steps");
}

#[test]
fn includes_inside_includes() {
    includes("Backgrounds: b0\n", 99, "Backgrounds: NEXT\n").exits(0);
    includes("Backgrounds: b0\n", 101, "Backgrounds: NEXT\n").exits(2).says("limit of 100 levels");
    let under_not = format!("{}Backgrounds: NEXT\n", "not ".repeat(98));
    let innermost_first: String = (0..99).rev().map(|at| format!("Backgrounds: b{at}\n")).collect();
    for feature in ["Backgrounds: b0\n", &innermost_first] {
        includes(feature, 99, &under_not).exits(2).says("limit of 100 levels");
    }
    let cycle = "backgrounds/b0.feature -> backgrounds/b0.feature";
    includes("Backgrounds: b0\n", 1, "maybe Backgrounds: b0\n").exits(2).says(cycle);
}

#[test]
fn steps_inside_steps() {
    run(&format!("{}set a to 1\n", "maybe ".repeat(99))).exits(0);
    for (word, count) in [("maybe ", 100), ("not ", 16_000), ("any of ", 2_000)] {
        run(&format!("{}set a to 1\n", word.repeat(count))).exits(1).says("limit of 100 levels");
    }
    for (body, proof) in [("Again\nAgain", ""), ("maybe not not Again", " with Again")] {
        let feature = format!("Activity: A\n{body}\nwaypoint Again{proof}\nScenario: S\nAgain\n");
        run(&feature).exits(1).says("limit of 100 levels").says("call itself");
    }
}

#[test]
fn stop_words() {
    run(&format!("{}set a to 1\n", "the ".repeat(12))).exits(0);
    for count in [13, 16_000] {
        run(&format!("{}set a to 1\n", "the ".repeat(count))).exits(1).says("no step matches");
    }
}

#[test]
fn a_tag_expression() {
    let run = |tags: String| run_with(Project::with_feature("@a\nScenario: S\nset a to 1\n"), &["--tags", &tags]);
    let nested = |levels| format!("{}@a{}", "(".repeat(levels), ")".repeat(levels));
    run(nested(100)).exits(0);
    run("@a and ".repeat(15_000) + "@a").exits(0);
    for tags in [nested(101), nested(50_000), "not ".repeat(25_000) + "@a"] {
        run(tags).exits(2).says("Nested more than 100 deep");
    }
}

#[test]
fn deep_json() {
    let deep = |levels| "[".repeat(levels) + &"]".repeat(levels);
    run(&format!("set a as json to {}\n", deep(127))).exits(0);
    for levels in [128, 30_000] {
        run(&format!("set a as json to {}\n", deep(levels))).exits(1).says("main.feature:1");
    }

    let config = format!(r#"{{"variables": {{"b": {}}}}}"#, deep(100_000));
    run_with(Project::with_feature("set a to 1\n").file("config.json", config), &[]).exits(2).says("nesting depth");

    let steps = r#"{"steps":["#.repeat(50_000) + &"]}".repeat(50_000);
    let saved = Project::new().file("run.json", format!(r#"{{"version":1,"hooks":[{{"node":{steps}}}]}}"#));
    run_with(saved, &["report", "run.json"]).exits(2).says("nest deeper than");

    for (answer, check) in [("[]", "JSON response is:"), (&deep(100_000), "JSON response contains:")] {
        let (service, body) = (Service::start("a=b", answer), format!("\"\"\"json\n{}\n\"\"\"", deep(100_000)));
        let request = format!("make an HTTP POST to \"{}/login\" with literal body:", service.url);
        let project = Project::with_feature(&format!("{request}\n{body}\n{check}\n{body}\n"));
        run_with(project, &["--with-steppers=http"]).exits(1).says("main.feature:5");
    }
}

#[test]
fn unions_of_unions() {
    let level = |at| format!("set of d{0} as [d{at}, e{at}]\nset of e{0} as [d{at}, e{at}]\n", at + 1);
    let levels: String = (0..60).map(level).collect();
    let feature = format!("set of d0 as number\nset of e0 as date\n{levels}set a as d60 to 1\nset b as d60 to \"x\"\n");
    run(&feature).exits(1).says("\"x\" is not in the domain d60");
}

#[test]
fn loops() {
    let count_to = |last| format!("set n as number to 0\nwhenever variable n is less than {last}, increment n\n");
    run(&count_to(1_001)).exits(0);
    run(&count_to(1_002)).exits(1).says("after 1001 rounds");
    let in_vain = "Activity: A\nset a to 1\nwaypoint Done with variable b exists\nScenario: S\n";
    run(&format!("{in_vain}{}", "maybe ensure Done\n".repeat(10))).exits(0);
    run(&format!("{in_vain}{}", "maybe ensure Done\n".repeat(11))).exits(1).says("has run 10 times");
    for body in ["finalizer Again", "finalizer Again\nfinalizer Again"] {
        let feature = format!("Activity: A\n{body}\nwaypoint Again\nScenario: S\nAgain\n");
        run(&feature).exits(1).says("finalizers keep adding finalizers");
    }
}

#[test]
fn variables_and_attachments() {
    let runner = runner_with(|steps| {
        steps.step("fill {name} with {bytes} bytes", |cx: Context, name: Word, bytes: usize| {
            cx.set(name.0, "x".repeat(bytes))
        });
        steps.step("attach {bytes} bytes", |cx: Context, bytes: usize| cx.attach("film", "video/mp4", vec![0; bytes]));
    });
    let run = |feature: &str| {
        let project = Project::with_feature(feature);
        run_capped(&project, &runner.command(&project, &["run"]))
    };
    run("fill a with 33554433 bytes\n").exits(1).says("`a` would pass the limit of 32 MiB");
    run("attach 33554433 bytes\n").exits(0).says("film").says("32 MiB");
    let full = "fill a with 33554432 bytes\nset b to a\nset c to a\nset d to a\nset d to a\nunset c\nset c to a\n";
    run(&format!("{full}set e to 1\n")).exits(1).says("with `e`, the variables would pass the limit of 128 MiB");
}
