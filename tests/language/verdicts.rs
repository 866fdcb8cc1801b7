//! What passes, what fails, and what no compound step may swallow.

use crate::support::{Project, Ran};

const LAMP: &str = "Activity: Light\nset lamp to \"lit\"\nwaypoint Lamp burns with variable lamp is \"lit\"\n";

fn run(text: &str) -> Ran {
    Project::with_feature(text).run(&["--until-timeout", "300ms"])
}

#[track_caller]
fn fails(text: &str, exit_code: i32, line: u32, message: &str) {
    run(text).exits(exit_code).says(&format!("main.feature:{line}")).says(message);
}

#[test]
fn the_tour_passes() {
    Project::new().run(&[env!("CARGO_MANIFEST_DIR"), "--state-dir", "state"]).exits(0).never_says("skipped");
}

#[test]
fn a_failure_shows_both_values_and_every_level() {
    let text =
        "Activity: A\nvariable {name} is \"b\"\nwaypoint Check {name}\nset x to \"a\"\nevery n in [x] is Check {n}\n";
    let ran = run(text);
    ran.exits(1).says("main.feature:2").says("main.feature:5").says("(n=x)").says("expected").says("actual");
}

#[test]
fn an_unmatched_statement_is_never_swallowed() {
    for line in [
        "not varable a is \"1\"",
        "maybe varable a is \"1\"",
        "not not every x in [a] is varable a is \"1\"",
        "any of set b to 1, varable a is \"1\"",
        "where variable none exists, varable a is \"1\"",
        "until varable a is \"1\"",
        "finalizer varable a is \"1\"",
    ] {
        fails(&format!("set a to 1\n{line}\n"), 1, 2, "did you mean `variable {what} is {value}`?");
    }
}

#[test]
fn an_error_is_never_swallowed() {
    for around in ["not ", "maybe ", "until ", "any of ", "some y in [a] is "] {
        fails(&format!("set a to 1\n{around}every x in nowhere is set b to 1\n"), 1, 2, "no domain `nowhere`");
        fails(
            &format!("set a to 1\n{around}every x observed in nothing is set b to 1\n"),
            1,
            2,
            "no observation source",
        );
    }
}

#[test]
fn no_answer_fails_a_negation_and_a_condition_but_not_a_maybe() {
    let unordered = "variable a is less than 2";
    fails(&format!("set a to 1\nnot {unordered}\n"), 1, 2, "has no order");
    fails(&format!("set a to 1\nwhere {unordered}, set b to 1\n"), 1, 2, "has no order");
    fails(&format!("set a to 1\nnot any of variable a is 2, {unordered}\n"), 1, 2, "has no order");
    run(&format!("set a to 1\nmaybe {unordered}\nany of {unordered}, variable a is 1\n")).exits(0);
}

#[test]
fn loops_end() {
    fails("set a to 1\nuntil variable a is 2\n", 1, 2, "gave up after 300ms");
    fails("set a to 1\nwhenever variable a is 1, set b to 1\n", 1, 2, "1001 rounds");
    fails("Activity: A\nmaybe Again\nwaypoint Again\nAgain\n", 1, 4, "limit of 100 levels");
    fails(&format!("set a to 1\n{}set a to 1\n", "not ".repeat(5000)), 1, 2, "limit of 100 levels");
    let in_vain = "Activity: A\nset a to 1\nwaypoint Done with variable a is 2\nwhenever not ensure Done, set b to 1\n";
    fails(in_vain, 1, 4, "has run 10 times");
}

#[test]
fn only_ensure_and_until_check_a_proof_again() {
    let activity = "Activity: A\nset a to 1\nwaypoint Done with variable a is 2\n";
    run(&format!("{activity}Done\n")).exits(0);
    fails(&format!("{activity}ensure Done\n"), 1, 4, "has another value");
    fails(&format!("{activity}until Done\n"), 1, 4, "gave up");
}

#[test]
fn ensure_needs_a_waypoint_with_a_proof() {
    fails("set a to 1\nnot ensure variable a is 1\n", 1, 2, "is not a waypoint");
    fails("Activity: A\nset a to 1\nwaypoint Done\nensure Done\n", 1, 4, "has no proof");
    fails(&format!("ensure Lamp burns\n{LAMP}"), 1, 1, "defined further down");
}

#[test]
fn a_proof_on_its_own_argument_can_fail() {
    let text = "Activity: A\nset user to {user}\nwaypoint {user} is here with variable user is {user}\n";
    run(&format!("{text}ensure ada is here\nvariable user is \"ada\"\nnot not ada is here\n")).exits(0);
}

#[test]
fn an_argument_stays_a_value_whatever_it_spells() {
    let text = "Activity: A\nset copy to {text}\ncompose shown with <{text}>\nwaypoint Copy {text}\n\
                Copy \"a to {b}, c\"\nvariable copy is \"a to {b}, c\"\nvariable shown is \"<a to {b}, c>\"\n";
    run(text).exits(0);
}

#[test]
fn a_line_that_is_nearly_a_step_is_no_prose() {
    for line in ["Variable a is 2.", "Then varable a is \"2\".", "* variable a is \"2\""] {
        fails(&format!("# dialect: narrative\nset a to 1\n{line}\n"), 2, 3, "did you mean `variable a is");
    }
    run("set a to 1\nThe answer is in section 3.\n# variable a is 2\n- variable a is 2\n").exits(0);
}

#[test]
fn nothing_checked_is_not_green() {
    fails("Only prose here.\n", 2, 1, "has no step");
    run("Feature: F\n  Scenario: Empty\n").exits(2).says("nothing was checked");
    let with_one_step = "Feature: F\n  Scenario: Empty\n  Scenario: Full\n    Given set a to 1\n";
    run(with_one_step).exits(0).says("has no steps: Empty");
    let rowless = "  Scenario Outline: O\n    Given set a to <a>\n    Examples:\n      | a |\n";
    run(&format!("{with_one_step}{rowless}")).exits(0).says("main.feature:5: this outline has no rows");
    run("set of none as [string]\nevery x in none is variable x is 1\n").exits(0).says("had no items");
}

#[test]
fn a_table_that_no_step_takes_fails_in_gherkin() {
    fails("Feature: F\n  Scenario: S\n    Given set a to 1\n      | b |\n", 1, 3, "takes none");
}

#[test]
fn long_numbers_stay_exact() {
    run("set id as number to 9007199254740993\nnot variable id is 9007199254740992\n").exits(0);
}

#[test]
fn a_narrative_stops_at_its_failure_but_runs_its_finalizers_and_later_files() {
    let text =
        "Scenario: A\nfinalizer show var first\nfinalizer show var second\nends with \"no\"\nScenario: B\nset b to 1\n";
    let project = Project::with_feature(text).file("features/z.feature", "set z to 1\n");
    let ran = project.run(&[]);
    ran.exits(1).says("1 passed, 1 failed, 1 skipped");
    assert!(ran.stdout.find("first is not set").unwrap() < ran.stdout.find("second is not set").unwrap());
    Ran::of(project.command(&[]).env("HAIBUN_CONTINUE_AFTER_ERROR", "false")).exits(1).says("1 failed, 2 skipped");
}

#[test]
fn gherkin_runs_finalizers_last_first_and_each_keeps_its_item() {
    let text = "Feature: F\n  Scenario: S\n    Given set log to \"\"\n    And finalizer variable log is \"ba\"\n\
                And every x in [a, b] is finalizer compose log with {log}{x}\n";
    run(text).exits(0);
}

#[test]
fn a_variable_of_an_earlier_scenario_gets_the_dialect_line() {
    let text = "Feature: F\n  Scenario: A\n    Given set total to 1\n  Scenario: B\n    Then variable total is 1\n";
    fails(text, 1, 5, "# dialect: narrative");
}

#[test]
fn step_ids_follow_the_file() {
    let project = Project::with_feature(&format!("Feature: F\nProse counts.\n{LAMP}Scenario: S\nensure Lamp burns\n"));
    project.run(&["--format", "json:out.json"]).exits(0);
    for id in ["[1.2.4]", "[1.2.4.1]", "[1.2.4.1.1]", "[1.2.4.1.2]", "[1.2.4.1.3]"] {
        assert!(project.read("out.json").contains(id), "{id}");
    }
}

#[test]
fn backgrounds_must_exist_and_not_include_each_other() {
    let project = Project::with_feature("Backgrounds: a\n").file("backgrounds/a.feature", "Backgrounds: b\n");
    project.run(&[]).exits(2).says("there is no background `b`").says("a.feature:1");
    project.write("backgrounds/b.feature", "Backgrounds: a\n");
    project.run(&[]).exits(2).says("backgrounds/a.feature -> backgrounds/b.feature -> backgrounds/a.feature");
    project.write("backgrounds/b.feature", "ends with \"no\"\n");
    project.run(&[]).exits(1).says("b.feature:1").says("a.feature:1");
}
