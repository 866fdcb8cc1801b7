use crate::samples::{MIXED, NESTED, PASSING, in_order};
use crate::support::{Project, Ran};

#[test]
fn pretty_lists_the_steps_then_the_failures_then_the_totals() {
    let run = Project::with_feature(MIXED).ends("", 1);
    in_order(
        &run.stdout,
        &[
            "Feature: Sky",
            "Scenario: Blue",
            "✓ Then variable sky is \"blue\"",
            "Scenario: Grey  failed",
            "✗ Then variable sky is \"grey\"",
            "- And set rain to \"yes\"",
            "? Given a comet passes",
            "FAILED Grey  features/main.feature:6",
            "--> features/main.feature:8",
            "8 |     Then variable sky is \"grey\"",
            "expected: ",
            "grey",
            "actual: ",
            "blue",
            "UNDEFINED Unknown",
            "`--rerun`",
            "✗ Failed. 3 tests: 1 passed, 1 failed, 1 undefined",
        ],
    );
}

#[test]
fn summary_of_a_passing_run_is_one_line() {
    let run = Project::with_feature(PASSING).ends("--format summary", 0);
    assert!(run.stdout.starts_with("✓ Passed. 1 test: 1 passed (2 steps passed, "), "{}", run.stdout);
    assert_eq!((run.stdout.lines().count(), run.stderr.as_str()), (1, ""));
}

#[test]
fn a_nested_failure_names_each_level_with_its_bindings() {
    let run = Project::with_feature(NESTED).ends("", 1);
    in_order(&run.stdout, &["The kilns must all be hot.", "Scenario: Firing", "(k=east)", "(no)", "FAILED Firing"]);
    let failure = run.stdout.split_once("reached through:").unwrap().1;
    in_order(
        failure,
        &["main.feature:12", "every k in kilns", "main.feature:12", "(k=west)", "main.feature:7", "state is"],
    );
}

#[test]
fn an_error_under_a_question_is_no_answer() {
    let run = Project::with_feature("not variable a exists\nmaybe not set a as nowhere to 1\n").ends("", 1);
    run.says("· variable a exists  (no)").says("✗ not set a as").says("    ✗ set a as nowhere to 1\n");
}

#[test]
fn tests_that_end_out_of_order_are_listed_whole_and_in_order() {
    let scenario = |n: usize| format!("Scenario: S{n}\n  Given pause for 0.0{}s\n  And set n to {n}\n", 9 - n);
    let feature = |range: std::ops::Range<usize>| {
        format!("Feature: F{}\n{}", range.start, range.clone().map(scenario).collect::<String>())
    };
    let run = Project::with_feature(&feature(0..4)).file("features/next.feature", feature(4..8)).ends("", 0);
    let mut rest = run.stdout.as_str();
    for n in 0..8 {
        let (own, others) = rest.split_once(&format!("set n to {n}")).unwrap();
        assert_eq!(own.matches("Scenario: ").count(), 1, "{}", run.stdout);
        assert!(own.contains(&format!("Scenario: S{n}")), "{}", run.stdout);
        rest = others;
    }
    assert_eq!(run.stdout.matches("Feature: ").count(), 2);
}

#[test]
fn a_snippet_is_given_once_and_each_place_is_named() {
    let feature =
        "Feature: F\nScenario: A\n  Given a comet passes\nScenario: B\n  Given a comet passes\n  And it returns\n";
    let run = Project::with_feature(feature).ends("--format summary", 1);
    assert_eq!(run.stdout.matches("to define it").count(), 2, "{}", run.stdout);
    for line in [3, 5, 6] {
        assert!(run.stdout.contains(&format!("main.feature:{line}:")), "{}", run.stdout);
    }
}

#[test]
fn long_values_show_where_they_differ() {
    let filler = "x".repeat(300);
    let feature = format!(
        "Feature: F\nScenario: S\n  Given set a to \"{filler}left{filler}\"\n  Then variable a is \"{filler}right{filler}\"\n"
    );
    let run = Project::with_feature(&feature).ends("--format summary", 1);
    in_order(&run.stdout, &["expected: …", "xright", "actual: …", "xleft", "^ they differ from character 30"]);
}

#[test]
fn a_long_loop_is_shortened_but_shows_the_round_that_failed() {
    let members: Vec<_> = (0..50).map(|n| format!("m{n}")).collect();
    let feature = format!("set of all is [{}]\nevery x in all is not variable x is \"m40\"\n", members.join(" "));
    let run = Project::with_feature(&feature).ends("", 1);
    in_order(&run.stdout, &["(x=m3)", "… 36 more steps", "(x=m40)"]);
    assert!(!run.stdout.contains("(x=m20)"));
}

#[test]
fn a_failure_after_very_many_steps_is_still_explained() {
    let feature = format!("Feature: F\nScenario: S\n{}  Then variable a is 2\n", "  Given set a to 1\n".repeat(10_100));
    let run = Project::with_feature(&feature).ends("--format summary", 1);
    in_order(&run.stdout, &["FAILED S", "main.feature:10103", "expected: ", "10100 steps passed"]);
}

#[test]
fn colour_follows_the_environment() {
    let project = Project::with_feature(MIXED);
    let has_colour = |variables: &[(&str, &str)]| {
        Ran::of(project.command(&[]).env_clear().envs(variables.iter().copied())).stdout.contains('\x1b')
    };
    assert!(!has_colour(&[]));
    assert!(has_colour(&[("CLICOLOR_FORCE", "1")]));
    assert!(!has_colour(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn terminal_codes_in_a_feature_stay_text() {
    let feature =
        "Feature: \x1b[2J\nScenario: \x1b]0;x\x07\n  Given set a to \"\x1b[31m\"\n  Then variable a is \"\u{9b}1m\"\n";
    let run = Project::with_feature(feature).ends("", 1);
    assert!(!run.stdout.contains(|c: char| c.is_control() && c != '\n'), "{:?}", run.stdout);
    assert!(run.stdout.contains("Feature: ␛[2J"));
}

#[test]
fn a_syntax_error_is_told_once_on_standard_error() {
    let run = Project::with_feature("Feature: F\nScenario: S\n  Given set a to 1\n  | a |\n  | b | c |\n").ends("", 2);
    assert_eq!((run.stdout.as_str(), run.stderr.matches("main.feature:5").count()), ("", 1), "{}", run.stderr);
}

#[test]
fn a_failure_links_to_its_trace_in_every_report() {
    let config = r#"{ "traceUrl": "https://traces.example/{traceId}?span={spanId}&from={startSeconds}&to={endMs}" }"#;
    let project = Project::with_feature(MIXED).file("config.json", config);
    let run = project.ends("--format json:run.json --format junit:junit.xml", 1);
    let report = project.json("run.json");
    let attempt = &crate::samples::test(&report, "Grey")["attempts"][0];
    let link = attempt["trace_url"].as_str().unwrap();
    let [trace, span] = [&attempt["trace_id"], &attempt["steps"][1]["span_id"]].map(|id| id.as_str().unwrap());
    let from = attempt["start_us"].as_u64().unwrap() / 1_000_000 - 600;
    assert!(link.starts_with(&format!("https://traces.example/{trace}?span={span}&from={from}&to=")), "{link}");
    assert!(run.stdout.contains(link));
    assert!(project.read("junit.xml").contains(&link.replace('&', "&amp;")));
}

#[test]
fn a_mistaken_format_or_link_gets_a_hint() {
    assert!(Project::with_feature(PASSING).ends("--format junti", 2).stderr.contains("did you mean `junit`?"));
    let project = Project::with_feature(PASSING).file("config.json", r#"{ "traceUrl": "http://localhost/{traceID}" }"#);
    assert!(project.ends("", 2).stderr.contains("did you mean `traceId`?"));
}

#[test]
fn the_rounds_of_a_very_long_loop_are_counted_though_they_are_not_kept() {
    let members: Vec<_> = (0..6_000).map(|n| format!("m{n}")).collect();
    let loops = "every x in all is variable x exists\nevery x in all is not variable x is \"m5990\"";
    let run = Project::with_feature(&format!("set of all is [{}]\n{loops}\n", members.join(" "))).ends("", 1);
    in_order(&run.stdout, &["… 5995 more steps", "(x=m5999)", "(x=m3)", "… 5986 more steps", "(x=m5990)", "FAILED"]);
}

#[test]
fn long_json_is_compared_line_by_line_around_what_differs() {
    let list = |odd: u32| (0..40).map(|n| if n == 20 { odd } else { n }.to_string()).collect::<Vec<_>>().join(", ");
    let feature = format!("set list as json to [{}]\nvariable list is [{}]\n", list(777), list(888));
    let run = Project::with_feature(&feature).ends("", 1);
    in_order(&run.stdout, &["- expected  + actual", "…", "17,", "19,", "-   888,", "+   777,", "21,", "23,\n"]);
    assert!(!run.stdout.lines().any(|line| ["16,", "24,"].contains(&line.trim())), "{}", run.stdout);
}
