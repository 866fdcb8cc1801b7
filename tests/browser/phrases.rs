use std::fmt::Write;

use super::*;

#[test]
#[ignore = "needs Chromium"]
fn every_phrase_passes() {
    let project = Project::with_feature(include_str!("features/passing.feature"));
    let project = project.file("first.txt", "one").file("second.txt", "two");
    run(&project, &Site::start(), &[]).exits(0);
    assert_eq!([project.read("out/received.txt"), project.read("out/saved.txt")], ["Milk first.\n"; 2]);
    let picture = std::fs::read(project.path("out/button.png")).unwrap();
    let width = u32::from_be_bytes(picture[16..20].try_into().unwrap());
    assert!((30..120).contains(&width), "a picture of one button is not {width} wide");
    let report = project.json("run.json");
    let files = &items(&report, "tests").iter().find(|test| test["name"] == "Files").unwrap()["attempts"][0];
    assert!(attachment(step(files, "take a screenshot"), "screenshot.png").starts_with(PNG));
    assert!(attachment(step(files, "accessibility snapshot"), "accessibility snapshot").contains("- button Send\n"));
    assert!(attachment(step(files, "get page contents"), "page.html").contains("second.txt text/plain two"));
}

/// A step, the kind of its failure, and part of what that says.
const FAILURES: &[(&str, &str, &str)] = &[
    (r#"click "Onwards""#, "false", r#"nothing matches text "Onwards" near matches: "Onward""#),
    (r##"click "#tea""##, "false", "`set NAME as page-locator to ...`"),
    (r#"click "Add""#, "error", "is ambiguous: it matches 2 elements: <button>Add, <button>Add"),
    (r#"not click "Add""#, "error", "is ambiguous"),
    (r#"click "Concealed""#, "false", "is there, but hidden"),
    (r#"click "Locked""#, "false", "<button>Locked is disabled"),
    (r#"click "Veiled""#, "false", r#"is covered by <div class="veil">"#),
    (r#"click "Restless""#, "false", "<button>Restless is moving"),
    (r#"click "Nothing" with force"#, "false", "nothing matches"),
    (r#"click "helps" by test id"#, "false", r#"near matches: "help""#),
    (r#"click "x" by colour"#, "error", "the ways are: alt text"),
    (r##"in "#tee", click "Add""##, "false", "nothing matches `#tee` near matches: \"#tea\""),
    (r#"in "li[", click "Add""#, "error", "`li[` is not a selector"),
    (r#"input "x" for "Nome""#, "false", r#"near matches: "Name""#),
    (r#"input "x" for "Serial""#, "false", "is read-only"),
    (r#"input "many" for "Count""#, "false", r#"does not accept "many""#),
    (r#"input "x" for "Onward""#, "error", "is not a field that takes text"),
    (r#"select "Medium" for "Size""#, "false", r#"its options are: "Small", "Large", "Huge""#),
    (r#"select "Huge" for "Size""#, "false", "is disabled"),
    (r#"press Entr"#, "error", "did you mean `Enter`?"),
    (r#"type unknown"#, "false", "unknown"),
    (r#"blur "Nothing""#, "false", "nothing matches"),
    (r#"see "Order farm""#, "false", r#"does not show "Order farm" near matches: "Order FORM""#),
    (r#"see "Concealed""#, "false", "but hidden"),
    (r#"see "textContent""#, "false", "does not show"),
    (r#"see """#, "error", "every page would pass"),
    (r#"wait for "Concealed""#, "false", "but hidden"),
    (r#"has test id "absent""#, "false", r#"nothing matches test id "absent""#),
    (r#"save text from "li" to x"#, "error", "is ambiguous"),
    (r#"cookie "theme" is "dark""#, "false", "there is no cookie theme"),
    (r#"canvas "h1" is empty"#, "error", "is not a <canvas>"),
    (r##"not canvas "#absent" is empty"##, "false", ""),
    (r#"canvas "li[" is empty"#, "error", "is not a selector"),
    (r#"dialog asked message says "Sure?""#, "false", "no dialog has been accepted"),
    (r#"dialog asked mesage not set"#, "error", "a dialog has no mesage"),
    (r#"be on the done webpage"#, "false", "the tab is on another page"),
    (r#"URI query parameter "a" is "b""#, "false", "has no query parameter a"),
    (r#"save URI query parameter "a" to b"#, "false", "has no query parameter a"),
    (r#"go back"#, "false", "no page to go back to"),
    (r#"on tab 1"#, "false", "there is no tab 1"),
    (r#"current tab is 2"#, "false", "the current tab is 0, not 2"),
    (r#"current tab is 1"#, "false", "the current tab is 0, not 1"),
    (r#"upload file "absent.txt" using "Photo""#, "no_answer", "cannot read absent.txt"),
    (r#"upload file "run.txt" using "Name""#, "error", "is not a file input"),
    (r#"upload file "run.txt" with "Measure""#, "false", "no file chooser opened"),
    (r#"receive download as "x""#, "false", "no download has begun"),
    (r#"save download to "x""#, "false", "no download has begun"),
    (r#"take a screenshot of "Nothing" to "x.png""#, "false", "nothing matches"),
    (r#"resize window to 0x10"#, "error", "cannot read \"0\""),
    (r#"using webkit browser"#, "error", "is not supported"),
    (r#"open extension popup for tab 1"#, "error", "not supported"),
    (r#"go to the "localhost:80" webpage"#, "error", "is not a URL"),
    (r#"go to the never webpage"#, "no_answer", "did not load within 100ms"),
];

/// Steps that need time to fail in their own way.
const SLOWER_FAILURES: &[(&str, &str, &str)] = &[
    ("go to the missing webpage", "false", "answered with status 404"),
    ("page is accessible accepting serious 0 and moderate 9", "false", "critical: Images must have"),
];

/// One file and one page serve them all, since finalizers go on after a failure.
#[test]
#[ignore = "needs Chromium"]
fn every_phrase_fails_and_says_why() {
    let mut feature = "go to the form webpage\nusing timeout of 100ms\n".to_owned();
    FAILURES.iter().for_each(|(step, ..)| writeln!(feature, "finalizer {step}").unwrap());
    feature += "finalizer using timeout of 30000ms\nfinalizer go to the inaccessible webpage\n";
    SLOWER_FAILURES.iter().rev().for_each(|(step, ..)| writeln!(feature, "finalizer {step}").unwrap());
    let project = Project::with_feature(&feature).file("run.txt", "");
    run(&project, &Site::start(), &[]).exits(1);
    let report = project.json("run.json");
    let nodes = nodes(&report["tests"][0]["attempts"][0]);
    let mut wrong = String::new();
    for (step, kind, says) in FAILURES.iter().chain(SLOWER_FAILURES) {
        let node = nodes.iter().find(|node| node["name"] == *step && node["speculative"] != true).unwrap();
        let failure = &node["failure"];
        let parts = [&failure["message"]].into_iter().chain(items(failure, "help")).filter_map(Value::as_str);
        if failure["kind"] != *kind || !parts.collect::<Vec<_>>().join(" ").contains(says) {
            writeln!(wrong, "{step}: {failure}").unwrap();
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
    let audit = nodes.iter().find(|node| node["name"] == SLOWER_FAILURES[1].0).unwrap();
    assert!(attachment(audit, "accessibility violations").contains("(image-alt)\n  at #nameless"));
}

#[test]
#[ignore = "needs Chromium"]
fn violations_in_frames_count() {
    let site = Site::start();
    let project = Project::with_feature(&format!(
        "go to the {}/framed.html webpage\npage is accessible accepting serious 2 and moderate 0\n",
        site.url
    ));
    run(&project, &site, &[]).exits(1).says("breaks 3 serious rules (3 of them critical) and 0 moderate");
    let report = project.json("run.json");
    let listed = attachment(step(&report["tests"][0]["attempts"][0], "is accessible"), "accessibility violations");
    for element in ["#ours", "#sandboxed", "#nameless"] {
        assert!(listed.contains(&format!("at {element} in the frame ")), "{listed}");
    }
    assert!(!listed.contains("#unseen"), "{listed}");
}

#[test]
#[ignore = "needs Chromium"]
fn unruly_elements_need_no_pause() {
    let rounds: usize = std::env::var("UNRULY_ROUNDS").map_or(4, |rounds| rounds.parse().unwrap());
    let mut feature = "Feature: Unruly\nScenario Outline: Round <n>\nGiven go to the unruly webpage\n".to_owned();
    for button in ["Late", "Moving", "Covered", "Disabled", "Crossed", "Replaced"] {
        writeln!(feature, "When I click \"{button}\"").unwrap();
    }
    feature += "And I input \"typed\" for \"Word\"\nAnd I save text from \"#log\" to log\n";
    feature += "Then variable log is \"Late;Moving;Covered;Disabled;Crossed;Replaced;typed;\"\nExamples:\n| n |\n";
    (1..=rounds).for_each(|n| writeln!(feature, "| {n} |").unwrap());
    let project = Project::with_feature(&feature);
    run(&project, &Site::start(), &[]).exits(0);
    assert_eq!(project.json("run.json")["summary"]["passed"], rounds);
}

#[test]
#[ignore = "needs Chromium"]
fn names_are_filled_in_and_transparent_text_is_not_seen() {
    let site = Site::start();
    let project = Project::with_feature(&format!(
        r#"set site to "{}"
set n to 3
go to the "{{site}}/done.html" webpage
use base URL site
go to the "/menu.html" webpage
be on the "/menu.html" webpage
page title is "Menu of the day"
page title contains "the day"
not page title is "Menu"
not page title contains "night"
see "Total: {{n}}"
not see "Ghost"
not see "GHOST"
hover over "Dish {{n}}"
see "GHOST"
"#,
        site.url
    ));
    run(&project, &site, &[]).exits(0);
    assert_eq!(project.json("run.json")["summary"]["passed"], 1);
}
