use std::sync::Arc;

use haibun_core::syntax::{ActivityLine, KeywordType, Position, parse_gherkin};
use haibun_core::{Source, limits};

use crate::{assert_error, document, lines, parse, pickles};

#[test]
fn pickles_inherit_backgrounds_tags_and_keyword_types() {
    let document = document(
        "@f\nFeature: F\n Background:\n  Given a\n Scenario: S\n  And b\n @r\n Rule: R\n  Background:\n   When c\n  \
         @o @p #remark\n  Scenario Outline: O <x>\n   But d <x> <y>\n  @e\n  Examples:\n   | x |\n   | 1 |\n   | 2 |\n",
    );
    assert_eq!(pickles(&document), ["S: a; b", "O 1: a; c; d 1 <y>", "O 2: a; c; d 2 <y>"]);
    let last = document.pickles().last().unwrap();
    assert_eq!(last.tags.iter().map(|tag| tag.text.as_str()).collect::<Vec<_>>(), ["@f", "@r", "@o", "@p", "@e"]);
    assert_eq!(last.steps[2].keyword_type, KeywordType::Action);
    assert_eq!(last.example.unwrap().1.at, Position { line: 18, column: 4 });
}

#[test]
fn columns_count_characters_and_cells_are_unescaped() {
    let document = document("Feature: F\nScenario: S\n\tGiven a\n | é | a\\|b\\n\\\\ \\d |  | rest\n");
    let pickle = document.pickles().next().unwrap();
    let row = &pickle.steps[0].argument.as_ref().unwrap().table.as_ref().unwrap()[0];
    let cells: Vec<_> = row.cells.iter().map(|cell| (cell.at.column, cell.text.as_str())).collect();
    assert_eq!(cells, [(4, "é"), (8, "a|b\n\\ \\d"), (23, "")]);
}

#[test]
fn a_doc_string_loses_only_its_delimiters_indentation() {
    let document =
        document("Feature: F\nScenario: S\n Given a\n  \"\"\"json\n    x\n\n y \\\"\\\"\\\"\n  # z\n  \"\"\"\n");
    let pickle = document.pickles().next().unwrap();
    let block = pickle.steps[0].argument.as_ref().unwrap().doc_string.as_ref().unwrap();
    assert_eq!((block.media_type.as_deref(), block.content.as_str()), (Some("json"), "  x\n\ny \"\"\"\n# z"));
}

#[test]
fn a_value_may_use_the_columns_to_its_right_and_a_name_may_have_brackets() {
    let text = "Feature: F\nScenario: S\n Given <<a>> <b> <c>d>\nExamples:\n|a|b|c>d|\n|<b>!|<a>|3|\n";
    assert_eq!(pickles(&document(text)), ["S: <<a>!> <a> 3"]);
}

#[test]
fn rows_share_an_argument_without_placeholders() {
    let document = document("Feature: F\nScenario: S\n* a\n|<i>|\n* b\n|<x>|\nExamples:\n|x|\n|1|\n|2|\n");
    let all: Vec<_> = document.pickles().collect();
    let argument = |row: usize, step: usize| all[row].steps[step].argument.clone().unwrap();
    assert!(Arc::ptr_eq(&argument(0, 0), &argument(1, 0)));
    assert_eq!(argument(1, 1).table.as_ref().unwrap()[0].cells[0].text, "2");
}

#[test]
fn every_keyword_of_every_language_is_read() {
    let table = include_str!("../../src/syntax/languages.tsv");
    let rows: Vec<Vec<_>> =
        table.lines().filter(|row| !row.starts_with('#')).map(|row| row.split('\t').collect()).collect();
    assert_eq!(rows.len(), 80);
    for row in rows {
        let words = |field: usize| row[field].split_terminator('|');
        let steps: Vec<_> = (7..12).flat_map(words).collect();
        let body: String = steps.iter().map(|keyword| format!("{keyword}1\n")).collect();
        for (feature, scenario) in words(1).flat_map(|feature| words(4).chain(words(5)).map(move |it| (feature, it))) {
            let document = document(&format!("# language: {}\n{feature}: F\n{scenario}: S\n{body}", row[0]));
            assert_eq!(pickles(&document), [format!("S: {}", vec!["1"; steps.len()].join("; "))], "{}", row[0]);
        }
    }
}

#[test]
fn every_error_of_a_file_is_reported() {
    let text = "stray\nFeature: F\nScenario: S\n Given a\n |1|\n |1|2|\n stray\n @a b\n Scenario: T\n Given a\n ```\n";
    assert_eq!(lines(&parse_gherkin(&Source::new("a.feature", text)).unwrap_err()), [1, 6, 7, 8, 12]);
}

#[test]
fn activities_stand_anywhere_and_take_the_files_keywords() {
    let document = document(
        "Activity: A\n waypoint One\nFeature: F\nActivity: B\n But set a to 1 ;; why\n Then waypoint Two with x\n\
         Background:\n Given a\nScenario: S\n Given b\nActivity: C\n waypoint Three\n\n@t\nExample: T\n Given c\n",
    );
    assert_eq!(pickles(&document), ["S: a; b", "T: a; c"]);
    assert_eq!(document.pickles().last().unwrap().tags.len(), 1);
    assert_eq!(document.activities.len(), 3);
    let [ActivityLine::Body(body), ActivityLine::Waypoint(waypoint)] = &document.activities[1].lines[..] else {
        panic!("{document:?}")
    };
    assert_eq!((body.keyword, body.text.as_str(), waypoint.text.as_str()), ("But ", "set a to 1", "Two with x"));
}

#[test]
fn a_step_after_an_activitys_last_waypoint_is_an_error() {
    assert_error(parse("Feature: F\nScenario: S\n Given a\nActivity: A\n waypoint W\n Then b\n"), 6, "last waypoint");
}

#[test]
fn markdown_has_headings_bullets_and_indented_tables() {
    let text = "# Tea\n\nProse.\n\n## Activity: Boil\n* set a to 1\n* waypoint Hot\n\n`@hot`\n## Scenario Outline: Cup\n\
                Some words.\n- Given <n> bags\n  ````md\n  ```\n  ````\n\nMore words.\n\n* Then done\n### Examples:\n\n  \
                | n |\n  | --- |\n  | 2 |\n\n| n |\n| 3 |\n";
    let document = parse_gherkin(&Source::new("a.feature.md", text)).unwrap();
    assert_eq!(pickles(&document), ["Cup: 2 bags; done"]);
    assert_eq!(document.activities[0].lines.len(), 2);
    let pickle = document.pickles().next().unwrap();
    assert_eq!(pickle.tags[0].text, "@hot");
    assert_eq!(pickle.steps[0].argument.as_ref().unwrap().doc_string.as_ref().unwrap().content, "```");
}

#[test]
fn markdown_keeps_a_first_scenario_and_a_row_with_a_dash() {
    let text = "## Scenario: S\n* Given <a>\n### Examples:\n  | a | b |\n  |---|---|\n  | 1 | - |\n";
    assert_eq!(pickles(&parse_gherkin(&Source::new("a.feature.md", text)).unwrap()), ["S: 1"]);
}

#[test]
fn files_past_a_limit_are_refused() {
    let outline = |steps: &str, rows: &str| parse(&format!("Feature: F\nScenario: S\n{steps}Examples:\n{rows}"));
    let long = "x".repeat(limits::STEP_BYTES);
    assert!(outline(&format!("* {long}\n"), "").is_ok());
    assert_error(outline(&format!("* {long}x\n"), ""), 3, "64 KiB");
    assert_error(outline("* <a>x\n", &format!("|a|\n|{long}|\n")), 6, "64 KiB");
    assert_error(outline("* a\n", &"||\n".repeat(limits::OUTLINE_ROWS + 2)), 200_006, "200000 rows");
    assert_error(outline(&"* a\n".repeat(1001), &"||\n".repeat(1001)), 2005, "1000000 steps");
    let columns: String = (0..99).map(|column| format!("|{column}")).collect();
    let doubling: String = (1..100).map(|next| format!("|<{next}><{next}>")).collect();
    assert_error(outline("* a\n", &format!("{columns}|\n{doubling}|\n")), 6, "256 MiB");
}
