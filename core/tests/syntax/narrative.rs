use haibun_core::syntax::{ActivityLine, Item, Narrative, parse_narrative};
use haibun_core::{Diagnostic, Source};

use crate::assert_error;

fn narrative(text: &str) -> Result<Narrative, Vec<Diagnostic>> {
    parse_narrative(&Source::new("a.feature", text))
}

fn items(text: &str) -> Vec<String> {
    let describe = |item: &Item| match item {
        Item::Feature(heading) | Item::Scenario(heading) => {
            let tags: String = heading.tags.iter().map(|tag| tag.text.as_str()).collect();
            format!("{tags}[{}]{}", heading.keyword, heading.name)
        }
        Item::Include(names) => format!("[include]{}", names.text),
        Item::Line(step) => {
            let argument = step.argument.as_deref().cloned().unwrap_or_default();
            let rows = argument.table.map(|rows| format!("+{} rows", rows.len())).unwrap_or_default();
            let block = argument.doc_string.map(|block| format!("+{}", block.content)).unwrap_or_default();
            format!("{}{}{rows}{block}", step.keyword, step.text)
        }
    };
    narrative(text).unwrap().items.iter().map(describe).collect()
}

#[test]
fn comments_start_only_outside_quotes() {
    let text =
        ";; gone\nset a to \"x;;y\";; gone\nset b to 5\" nail ;; gone\nBackgrounds: a, b ;; gone\nscenario: S ;; gone";
    assert_eq!(items(text), ["set a to \"x;;y\"", "set b to 5\" nail", "[include]a, b", "[Scenario]S"]);
}

#[test]
fn tags_select_only_above_a_heading() {
    let text = "@alone\nset a to 1\n@ada wrote this\n@a @b\n# remark\n\n@c\nScenario: S\n";
    assert_eq!(items(text), ["@alone", "set a to 1", "@ada wrote this", "# remark", "@a@b@c[Scenario]S"]);
}

#[test]
fn only_what_is_directly_under_a_line_is_its_argument() {
    let text =
        "Given a\n|1|\n# remark\n|2|\n\"\"\"\nx ;; y\n\"\"\"\nb\n\n|1|\n|2|\n\n```\nc\n```\nProse:\n|1|\n|1|2|\n";
    assert_eq!(items(text), ["Given a+2 rows+x ;; y", "b", "|1|", "|2|", "Prose:+2 rows"]);
}

#[test]
fn an_activity_ends_at_its_last_waypoint() {
    let text = "Activity: A\none\n\n```\nwaypoint Fenced\n```\nwaypoint X\nA waypoint is a goal.\nAnd the waypoint Y with z\n\
                after\n@t\nScenario: S\n";
    assert_eq!(items(text), ["after", "@t[Scenario]S"]);
    let describe = |line: &ActivityLine| match line {
        ActivityLine::Body(step) => format!("{} {}", step.at.line, step.text),
        ActivityLine::Waypoint(step) => format!("{} >{}", step.at.line, step.text),
    };
    let lines: Vec<_> = narrative(text).unwrap().activities[0].lines.iter().map(describe).collect();
    assert_eq!(lines, ["2 one", "7 >X", "8 A waypoint is a goal.", "9 >Y with z"]);
}

#[test]
fn what_would_swallow_steps_is_an_error() {
    assert_error(narrative("a\n\n```\nb\n"), 3, "never closed");
    assert_error(narrative("a\n\"\"\"\nb\n"), 2, "never closed");
    assert_error(narrative("Activity: A\nb\nScenario: S\nc\n"), 1, "no waypoint");
    assert_error(narrative("a\nGiven waypoint X\n"), 2, "outside any activity");
    assert_error(narrative("a\nRule: R\n"), 2, "# dialect: gherkin");
    assert_error(narrative("Scenario Outline: O\n"), 1, "# dialect: gherkin");
    assert_error(narrative("Backgrounds:\n"), 1, "names no background");
    assert_error(narrative("add these\n|1|2|\n|3|\n"), 3, "inconsistent cell count");
}
