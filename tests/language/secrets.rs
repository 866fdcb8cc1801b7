//! Masking as a feature's author sees it. `tests/faults` has the test of every route and output.

use crate::support::{Project, Ran};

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

#[test]
#[cfg(all(unix, feature = "systems"))]
fn a_variable_that_a_command_inherits_is_masked_by_its_name() {
    let project =
        Project::with_feature("run command \"printenv API_TOKEN DB_URL SECRET_DIR\"\noutput contains \"?\"\n");
    let mut command = project.command(&["--with-steppers", "process"]);
    command.env("API_TOKEN", "otter-5522").env("DB_URL", "pg://ada:heron-77@db").env("SECRET_DIR", "/run/open");
    Ran::of(&mut command).exits(1).never_says("otter-5522").never_says("heron-77").says("/run/open");
}
