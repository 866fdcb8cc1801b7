//! The parser of Haibun's narrative language.

use std::sync::Arc;

use super::activity::waypoint;
use super::dialect::ADD_GHERKIN_LINE;
use super::language::{Language, Section};
use super::line::Line;
use super::scanner::{Scanner, too_many_scenarios};
use super::{Item, Located, Narrative};
use crate::{Diagnostic, Source, limits};

pub(super) const INCLUDE: &str = "Backgrounds:";

/// All of a narrative that can be read, and its errors.
pub(super) fn read(source: &Arc<Source>) -> (Narrative, Vec<Diagnostic>) {
    let language = &Language::NARRATIVE;
    let mut scanner = Scanner::new(source, false);
    let Narrative { mut items, mut activities } = Narrative::default();
    let mut scenarios = 0;
    while let Some(line) = scanner.narrative_line() {
        match language.heading_in_any_case(line.text) {
            Some((keyword, section @ (Section::Feature | Section::Scenario | Section::Activity))) => {
                let heading = scanner.heading(line, keyword, take_tags(&scanner, &mut items));
                match section {
                    Section::Feature => items.push(Item::Feature(heading)),
                    Section::Scenario if scenarios == limits::FILE_SCENARIOS => {
                        scanner.errors.push(too_many_scenarios(source, line.at));
                        break;
                    }
                    Section::Scenario => {
                        scenarios += 1;
                        items.push(Item::Scenario(heading));
                    }
                    _ => activities.extend(scanner.activity(heading, language)),
                }
            }
            Some((keyword, Section::Rule | Section::Outline)) => {
                scanner.fail(line.at, format!("a narrative cannot have `{keyword}:`"), ADD_GHERKIN_LINE);
            }
            _ if line.text.starts_with(INCLUDE) => {
                let names = line.after(INCLUDE.len());
                if names.text.is_empty() {
                    scanner.fail(line.at, "`Backgrounds:` names no background", "write `Backgrounds: NAME, NAME`");
                }
                items.push(Item::Include(scanner.located(names)));
            }
            _ => {
                let step = scanner.narrative_step(line, language);
                if waypoint(&step).is_some() {
                    let help =
                        "put `Activity: NAME` above it and the steps that reach it, with no other heading between";
                    scanner.fail(line.at, "this waypoint is outside any activity", help);
                }
                items.push(Item::Line(step));
            }
        }
    }
    (Narrative { items, activities }, scanner.errors)
}

/// Removes the lines of tags at the end of `items`, which have turned out to stand above a heading.
fn take_tags(scanner: &Scanner, items: &mut Vec<Item>) -> Vec<Located> {
    let above =
        |item: &&Item| matches!(item, Item::Line(step) if step.keyword.is_empty() && step.text.starts_with(['@', '#']));
    let start = items.len() - items.iter().rev().take_while(above).count();
    let mut tags = Vec::new();
    let is_tags = |item: &mut Item| match item {
        Item::Line(step) if step.text.starts_with('@') => {
            let line = Line { at: step.at, raw: &step.text, text: &step.text };
            scanner.tags(line).map(|found| tags.extend(found)).is_ok()
        }
        _ => false,
    };
    items.extract_if(start.., is_tags).for_each(drop);
    tags
}
