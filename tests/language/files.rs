//! Files as people save them, and files past the limits.

use crate::support::Project;

const NARRATIVE: &str = "Feature: F\nScenario: S\n  set a to \"1\"\n  variable a is \"1\"\n  not variable a is \"2\"\n";
const GHERKIN: &str = "Feature: F\n  Scenario: S\n    Given set a to \"1\"\n    Then variable a is \"1\"\n    But not variable a is \"2\"\n";
const CONFIG: &str = "{\n  \"concurrency\": 2\n}\n";

#[test]
fn ways_of_saving_change_nothing() {
    let ways: [fn(&str) -> String; 6] = [
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', "\r\n"),
        |text| text.replace(' ', "\t"),
        |text| text.replace(' ', "\u{a0}"),
        |text| text.replace("  ", " \u{200b}"),
        |text| format!("\n\n{}", text.trim_end()),
    ];
    for (way, text) in ways.iter().flat_map(|way| [(way, NARRATIVE), (way, GHERKIN)]) {
        let project = Project::new()
            .file("features/été à l'eau.FEATURE", way(text))
            .file("config.json", way(CONFIG).replace('\u{200b}', ""));
        project.run(&[]).exits(0).says("3 steps passed");
    }
}

#[test]
fn curly_quotes_and_utf16_are_named() {
    Project::with_feature("set a to \"1\"\nnot variable a is “1”\n").run(&[]).exits(1).says("curly quotes");
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    Project::new().file("features/a.feature", utf16(GHERKIN)).run(&[]).exits(2).says("UTF-16");
    Project::new().file("features/a.feature", &utf16(GHERKIN)[2..]).run(&[]).exits(2).says("UTF-16");
    Project::with_feature(GHERKIN).file("config.json", utf16(CONFIG)).run(&[]).exits(2).says("UTF-16");
}

#[test]
fn values_that_only_look_alike_are_spelt_out() {
    let run = |a: &str, b: &str| Project::with_feature(&format!("set a to \"{a}\"\nvariable a is \"{b}\"\n")).run(&[]);
    run("Zu\u{308}rich", "Zürich").exits(1).says(r"at character 2, `\u{fc}r` was expected, and it is `u\u{308}`");
    run("1\u{a0}kg", "1 kg").exits(1).says(r"it is `\u{a0}k`");
    run("Bern", "Zürich").exits(1).never_says("at character");
}

#[test]
fn a_first_step_with_two_slips_is_not_description() {
    let run = |line: &str| {
        Project::with_feature(&GHERKIN.replace("Given set a to \"1\"", &format!("{line}\n    Given set a to \"1\"")))
            .run(&[])
    };
    for line in [
        "Gvn set b to 1",
        "Gvein set b to 1",
        "Givn varable b is \"1\"",
        "Thn varable b is \"1\".",
        "Whn the usr logs in",
        "Adn varable b is 1",
        "Ad varable b is 1",
        "varable b is \"1\"",
        "Varable b is \"1\"",
    ] {
        run(line).exits(2).says("main.feature:3").says("would not run it");
    }
    for line in ["The limit is 10", "They pay by card", "Give it 5", "This covers ticket 12", "Theo asked for \"it\""] {
        run(line).exits(0);
    }
}

#[test]
fn a_value_that_keeps_doubling_is_refused() {
    let text = "set a to \"xxxxxxxxxxxxxxxx\"\nwhenever variable a exists, compose a with {a}{a}{a}{a}{a}{a}{a}{a}\n";
    Project::with_feature(text).run(&["--format", "summary"]).exits(1).says("limit of 32 MiB");
}

#[test]
#[cfg(unix)]
fn a_symlink_loop_is_named() {
    let project = Project::with_feature(GHERKIN);
    std::os::unix::fs::symlink(project.path("features"), project.path("features/again")).unwrap();
    project.run(&[]).exits(2).says("loop").says("again");
}

#[test]
fn typescript_features_are_named_as_left_out() {
    Project::with_feature(GHERKIN).file("features/more.feature.ts", "").run(&[]).exits(0).says("more.feature.ts");
}
