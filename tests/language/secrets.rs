//! Masking as a feature's author sees it. `tests/faults` has the test of every route and output.

use crate::support::Project;

#[test]
fn a_short_secret_garbles_nothing_else() {
    let ran = Project::with_feature("set pin password to \"ar\"\nset car to \"parked\"\nshow vars\n").run(&[]);
    ran.exits(0).says("pin password = [masked]").says("car = parked");
}

#[test]
fn a_syntax_error_does_not_quote_a_secret() {
    let project =
        Project::with_feature("Feature: F\n  Scenario: S\n    Given set a to 1\n    Gvien password \"damson-gin\"\n");
    project.run(&[]).exits(2).says("main.feature:4").never_says("damson-gin");
}
