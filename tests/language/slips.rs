//! Slips that must not pass in silence, the honest text that resembles them, and the help that they get.

use crate::support::{Project, Ran};

const NARRATIVE: &str = "Activity: Open\nset door to \"open\"\nwaypoint Door is open with variable door is \"open\"\n\
                         waypoint {user} is logged in\nset a to \"1\"\n";

/// Its line is line 6.
fn narrative(line: &str) -> Project {
    Project::with_feature(&format!("{NARRATIVE}{line}\n"))
}

/// Its step is on line 4.
fn gherkin(step: &str) -> Ran {
    Project::with_feature(&format!("Feature: F\nScenario: S\nGiven set a to \"1\"\nThen {step}\n")).run(&[])
}

#[test]
fn a_keyword_before_a_whole_step_is_no_prose() {
    for (line, meant) in [
        (r#"But variable a is "2"."#, r#"variable a is "2""#),
        (r#"But varable a is "2"."#, r#"variable a is "2""#),
        ("Then the variable b exists.", "variable b exists"),
        ("But not variable a exists.", "not variable a exists"),
        ("Ensure Door is open.", "ensure Door is open"),
        ("Then Door is open.", "Door is open"),
    ] {
        narrative(line).run(&[]).exits(2).says("main.feature:6").says(&format!("did you mean `{meant}`?"));
    }
    narrative(r#"But variable a is "2""#).run(&[]).exits(1).says("cannot start with `But`");
}

#[test]
fn what_may_be_prose_gets_a_note() {
    for line in [
        r#""green" is in c."#,
        "Variable b exists.",
        "Then varable b exists.",
        "Then the door is open.",
        "Then the user is logged in.",
        "But set the oven to hot.",
    ] {
        let project = narrative(line);
        for args in [&[][..], &["check"]] {
            project.run(args).exits(0).says("main.feature:6: this line is prose and checks nothing");
        }
    }
}

#[test]
fn other_prose_gets_no_word() {
    let prose = "But not always.\nEnsure that nobody is left inside.\nWhen it rains, the door stays shut.\n\
                 The answer is in section 3.\nSet the table to please the guests.\n- Then Door is open.";
    narrative(prose).run(&[]).exits(0).never_says("checks nothing");
}

#[test]
fn an_argument_ends_at_its_closing_quote() {
    for (step, remedy) in [
        (r#"not variable a is "1"."#, "remove the `.`"),
        (r#"not variable a is "1" and variable a is "1""#, "one step on each line"),
        (r#"not variable a is "1" # why"#, "a line of its own"),
        (r#"maybe set b to "1" or so"#, "around the whole"),
    ] {
        narrative(step).run(&[]).exits(1).says("main.feature:6").says("after its closing quote").says(remedy);
        gherkin(step).exits(1).says("main.feature:4").says(remedy);
    }
    let inner_quotes = r#"set b to "say "hi" and "bye""
        set c as json to "{"a": "b", "c": "d"}"
        compose d with "{a}" it is
        matches d with "*1* it is""#;
    narrative(inner_quotes).run(&[]).exits(0);
}

#[test]
fn is_not_gets_the_way_to_negate() {
    gherkin(r#"variable a is not "2""#).exits(1).says(r#"write `not variable a is "2"`"#);
    gherkin("variable a is not 2").exits(1).says("write `not variable a is 2`");
}

#[test]
fn an_unset_bare_word_that_decides_a_negation_gets_a_note() {
    for step in ["not variable a is error", "where variable a is error, set b to 1"] {
        gherkin(step).exits(0).says("main.feature:4: `error` is not set").says(r#"write "error""#);
    }
    gherkin("not variable b exists").exits(0).never_says("nothing was compared");
}

#[test]
fn a_scenario_of_misspelt_keywords_is_an_error() {
    let run = |lines: &str| {
        Project::with_feature(&format!("Feature: F\nScenario: A\n{lines}\nScenario: B\nGiven set a to 1\n")).run(&[])
    };
    run("Wen I pay\nThan the total is 5").exits(2).says("main.feature:3").says("main.feature:4").says("`When`?");
    run("Adn I pay.").exits(2).says("did you mean `And`?");
    run("The clerk will be asked\nwhen there is time.\nThey pay later").exits(0).says("has no steps");
}

#[test]
fn a_placeholder_that_is_nearly_a_column_gets_a_note() {
    let text = "Feature: F\nScenario Outline: O\nGiven set a to \"<inn>\"\nAnd set b to \"<p><in><b></b></p>\"\n\
                Examples:\n| in | b |\n| 1 | 2 |\n";
    let ran = Project::with_feature(text).run(&[]);
    ran.exits(0).says("main.feature:3: `<inn>` is no column").says("`<in>`?").never_says("main.feature:4: `<");
}

#[test]
fn help_names_the_stop_word_to_drop() {
    gherkin(r#"I set a to "1""#).exits(1).says("drop `I`");
    gherkin("not the variable a exists").exits(1).says("drop `the`");
}

#[test]
fn help_suggests_neither_an_opposite_nor_a_stranger() {
    for step in [r#"I send a GET request to "/x""#, "the user is logged in", "decrement a", "variable a does not exist"]
    {
        gherkin(step).exits(1).never_says("did you mean");
    }
    gherkin("variable a does not exist").says("`not variable {what} exists`");
    gherkin("stop otel span a").says("did you mean `end otel span {name}`?");
    gherkin("ste a to 1").says("did you mean `set {what} to {value}`?");
}

#[test]
fn a_later_attempt_runs_again_what_failed_once_per_run() {
    let scenario = |name| format!("Scenario: {name}\nGiven once per run, run command \"sh flaky.sh\"\n");
    let project = Project::with_feature(&format!("Feature: F\n{}", ["A", "B", "C"].map(scenario).concat()))
        .file("flaky.sh", "echo ran >> runs\ntest \"$(wc -l < runs)\" -gt 1\n");
    for (again, exit_code) in [(&["--retry", "1"][..], 0), (&["--rerun"], 1)] {
        project.write("runs", "");
        let ran = project.run(&[&["--with-steppers", "process"], again].concat());
        ran.exits(exit_code).says("flaky").never_says("failed the same way");
        assert_eq!(project.read("runs"), "ran\nran\n");
    }
}
