use proptest::prelude::*;
use roxmltree::{Document, Node};

use crate::samples::MIXED;
use crate::support::Project;

fn cases<'d>(xml: &'d Document) -> Vec<(&'d str, Vec<&'d str>)> {
    let children =
        |case: Node<'d, '_>| case.children().filter(Node::is_element).map(|it| it.tag_name().name()).collect();
    let cases = xml.descendants().filter(|node| node.has_tag_name("testcase"));
    cases.map(|case| (case.attribute("name").unwrap(), children(case))).collect()
}

#[test]
fn each_test_is_one_case_however_often_it_ran() {
    let project = Project::with_feature(MIXED);
    project.ends("--retry 1 --rerun --format junit:out/junit.xml", 1);
    let text = project.read("out/junit.xml");
    let xml = Document::parse(&text).unwrap();
    let expected = [
        ("features/main.feature::Blue", vec![]),
        ("features/main.feature::Grey", vec!["failure", "rerunFailure", "rerunFailure"]),
        ("features/main.feature::Unknown", vec!["failure"]),
    ];
    assert_eq!(cases(&xml), expected);
    let counts = ["tests", "failures", "errors", "skipped"].map(|name| xml.root_element().attribute(name).unwrap());
    assert_eq!(counts, ["3", "2", "0", "0"]);
    assert!(text.contains("features/main.feature:8"));
}

#[test]
fn tests_of_one_name_are_told_apart() {
    let project =
        Project::with_feature("Feature: F\nScenario: S\n  Given set a to 1\nScenario: S\n  Given set a to 2\n");
    let text = project.ends("--format junit", 0).stdout;
    let xml = Document::parse(&text).unwrap();
    let [(first, _), (second, _)] = &cases(&xml)[..] else { panic!("{text}") };
    assert_ne!(first, second);
}

#[test]
fn an_error_that_no_test_carries_is_a_case() {
    let project = Project::with_feature("Feature: F\nScenario: S\n  Given set a to 1\n  | a |\n  | b | c |\n");
    project.ends("--format junit:junit.xml", 2);
    let text = project.read("junit.xml");
    let xml = Document::parse(&text).unwrap();
    assert!(matches!(&cases(&xml)[..], [(_, children)] if *children == ["error"]), "{text}");
    assert!(text.contains("main.feature:5"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_leaves_the_reports_valid(text in r"(\]\]>|<a>|&amp;|'|\\|[\x01-\x08\x0b\x1b\x7f\u{9b}\u{202e}\u{ffff}é😀]){1,12}") {
        let project = Project::with_feature(&format!("Feature: {text}\nScenario: s{text}s\n  Given set a to \"{text}\"\n  Then variable a is \"b\"\n"));
        let run = project.ends("--format junit:junit.xml --format json:run.json", 1);
        prop_assert!(!run.stdout.contains(|c: char| c.is_control() && c != '\n'));
        let xml = project.read("junit.xml");
        let xml = Document::parse(&xml).unwrap();
        let name = format!("s{text}s");
        prop_assert!(cases(&xml)[0].0.ends_with(&*haibun_core::printable(&name)));
        let report = project.json("run.json");
        prop_assert_eq!(&report["tests"][0]["name"], &name);
    }
}
