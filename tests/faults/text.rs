//! Control characters, terminal escapes and markup, wherever a user's text can stand.

use haibun::prelude::*;

use crate::outputs::{FORMATS, assert_valid, stored};
use crate::runner_with;
use crate::support::{Project, Ran};

/// It has no space, `/` or `"`, so that it can be a tag, a file's name and a quoted text.
const HOSTILE: &str = "x\x1b]0;title\x07\x1b[2J\u{9b}1m\x08\x7f\u{202e}\u{ffff}]]><!--<script>&amp;'z";
/// What can stand only in a value.
const WORSE: &str = "\0\r</script><img src=x>\"\\\n::error::\u{2028}";

#[track_caller]
fn assert_harmless(name: &str, text: &str) {
    // The runner's own styles set colours, and nothing else.
    let unstyled = regex::Regex::new(r"\x1b\[[0-9;]*m").unwrap().replace_all(text, "");
    let is_harmful = |c: char| c.is_control() && !"\n\t".contains(c) || c == '\u{202e}';
    assert_eq!(unstyled.lines().find(|line| line.contains(is_harmful)), None, "in {name}");
    assert!(!unstyled.contains('\r'), "in {name}");
}

fn spread(cx: Context, _: Word, _: Table) -> Result {
    let text = format!("{HOSTILE}{WORSE}");
    cx.info(text.clone());
    cx.note(format_args!("{text}"));
    cx.attach_text(text.clone(), HOSTILE, text.clone());
    cx.attach(text.clone(), HOSTILE, text.clone());
    cx.attribute(text.clone(), text.clone());
    cx.span(text.clone()).fail(text.clone());
    Err(Failure::new(text.clone()).comparing(format!("a{text}"), format!("b{text}")).help(text))
}

fn project() -> Project {
    let feature = "@X\nFeature: X\nX\nRule: X\n@X\nScenario: Spread X\nGiven set X to \"X\"\nAnd checkpoint \"X\"\n\
        And spread \"X\"\n| X |\nScenario: Undefined X\nGiven X\n\"\"\"X\nX\n\"\"\"\nScenario: Panic X\nGiven panic\n\
        Scenario: Empty X\nScenario Outline: Row X\nGiven Done with \"<X>\"\nExamples: X\n| X |\n| X |\n\
        Activity: X\nset a to {b}\nwaypoint Done with {b}\nwaypoint Unused X\n";
    let config = serde_json::json!({ "name": HOSTILE, "profiles": { HOSTILE: {} }, "history": true });
    Project::new()
        .file(&format!("features/{HOSTILE}.feature"), feature.replace("Done with", "Done by").replace('X', HOSTILE))
        .file(&format!("features/{HOSTILE}.feature.ts"), "")
        .file("config.json", config.to_string())
}

#[test]
fn hostile_text_leaves_every_report_valid_and_the_terminal_unharmed() {
    let runner = runner_with(|steps| {
        steps.step("spread {text}", spread).step("panic", || -> Result { panic!("{HOSTILE}{WORSE}") });
    });
    let project = project();
    let run = |args: &[&str], exit_code| {
        let mut command = runner.command(&project, &[args, &["--profile", HOSTILE]].concat());
        let ran = Ran::of(command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"));
        assert_harmless(args[0], &ran.exits(exit_code).says("]]><!--<script>").output());
    };
    run(&[&["run", "--rerun", "--format=pretty", "--save-baseline=baseline.json"], &FORMATS[..]].concat(), 1);
    assert_valid(&project);
    assert_harmless("a replay", &project.run(&["report", "out/json"]).output());
    for (name, text) in stored(&project).iter().filter(|(name, _)| name.starts_with("out/")) {
        assert!(text.contains("2J"), "{name} lacks the text");
        if ["out/pretty", "out/summary", "out/junit"].contains(&name.as_str()) {
            assert_harmless(name, text);
        }
    }
    assert_eq!(project.json("out/json")["run"]["name"], HOSTILE);

    run(&["check"], 1);
    run(&["--dry-run"], 1);
    run(&["--list"], 0);
    run(&["history"], 0);
    run(&["tickets", "--dry-run", "--after-runs=1"], 0);
    run(&["quarantine", "add", &format!("Panic {HOSTILE}"), "--reason", HOSTILE], 0);
    run(&["quarantine", "list"], 0);
}

#[test]
fn hostile_text_in_an_error_leaves_the_terminal_unharmed() {
    let project = Project::with_feature("set a to 1\n")
        .file("broken/a.feature", format!("Feature: F\nScenario: S\n  Given a\n  {HOSTILE}\n"))
        .file("broken.json", serde_json::json!({ HOSTILE: 1 }).to_string());
    let format = format!("--format={HOSTILE}");
    for args in
        [&["broken"][..], &["--config=broken.json"], &[HOSTILE], &[&format], &["--tags", HOSTILE], &["report", HOSTILE]]
    {
        let ran = Ran::of(project.command(args).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"));
        assert_harmless(args[0], &ran.exits(2).says("]]>").output());
    }
}
