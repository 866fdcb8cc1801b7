//! A file's `source`, `gherkinDocument` and `pickle` messages. Ids are made from the file's number and a place in it.

use haibun_core::syntax::{
    Background, DocStringBlock, Examples, Heading, KeywordType, Located, Pickle, Position, Row, Scenario, Step,
    StepArgument,
};

use super::feature::Feature;
use super::object::{Json, list, object};

impl Feature<'_> {
    pub fn source_message(&self) -> Json {
        let notation = if self.file.path.ends_with(".md") { "markdown" } else { "plain" };
        let media_type = format!("text/x.cucumber.gherkin+{notation}");
        object! { "uri": self.uri(), "data": self.source.expose().as_str(), "mediaType": media_type }
    }

    pub fn document_message(&self) -> Json {
        let feature = self.document.feature.as_ref().map(|feature| {
            let rules = feature.rules.iter().map(|rule| {
                let children = self.children(&rule.background, &rule.scenarios).collect::<Json>();
                object! { "rule": self.section(&rule.heading, object! { "children": children }) }
            });
            let children = self.children(&feature.background, &feature.scenarios).chain(rules).collect::<Json>();
            let tags = self.tags(&feature.heading);
            titled(&feature.heading, object! { "tags": tags, "language": feature.language, "children": children })
        });
        let comment = |it: &Located| object! { "location": location(it.at), "text": it.text.as_str() };
        object! { "uri": self.uri(), "feature": feature, "comments": list(&self.document.comments, comment) }
    }

    pub fn pickle_id(&self, index: usize) -> String {
        format!("{}p{index}", self.number)
    }

    pub fn pickle_message(&self, index: usize, pickle: &Pickle) -> Json {
        let (id, feature, scenario) = (self.pickle_id(index), self.document.feature.as_ref(), pickle.scenario);
        let row = pickle.example.map(|(examples, row)| row_id(&self.heading_id(&examples.heading), row));
        let backgrounds = [feature.map(|it| &it.background), pickle.rule.map(|it| &it.background)];
        let backgrounds = backgrounds.into_iter().flatten().flatten().map(|it| (&it.heading, it.steps.len(), None));
        let origins = backgrounds.chain([(&scenario.heading, scenario.steps.len(), row.as_deref())]);
        let origins = origins.flat_map(|(heading, count, row)| (0..count).map(move |step| (heading, step, row)));
        let steps = list(pickle.steps.iter().zip(origins).enumerate(), |(turn, (step, (heading, index, row)))| {
            object! {
                "id": format!("{id}.{turn}"),
                "text": step.text.as_str(),
                "type": type_name(step.keyword_type),
                "argument": step.argument.as_deref().map(pickle_argument),
                "astNodeIds": [self.step_id(heading, index).as_str()].into_iter().chain(row).collect::<Json>(),
            }
        });
        object! {
            "id": id,
            "uri": self.uri(),
            "location": location(pickle.example.map_or(scenario.heading.at, |(_, row)| row.at)),
            "astNodeIds": [&self.heading_id(&scenario.heading)].into_iter().chain(&row).collect::<Json>(),
            "tags": list(&pickle.tags, |tag| object! { "name": tag.text.as_str(), "astNodeId": self.tag_id(tag) }),
            "name": pickle.name.as_str(),
            "language": feature.map(|feature| feature.language),
            "steps": steps,
        }
    }

    fn heading_id(&self, heading: &Heading) -> String {
        format!("{}h{}", self.number, heading.at.line)
    }

    fn step_id(&self, heading: &Heading, index: usize) -> String {
        format!("{}.{index}", self.heading_id(heading))
    }

    fn tag_id(&self, tag: &Located) -> String {
        format!("{}t{}.{}", self.number, tag.at.line, tag.at.column)
    }

    fn tags(&self, heading: &Heading) -> Json {
        list(
            &heading.tags,
            |tag| object! { "location": location(tag.at), "name": tag.text.as_str(), "id": self.tag_id(tag) },
        )
    }

    /// A rule, a scenario or examples.
    fn section(&self, heading: &Heading, rest: Json) -> Json {
        titled(heading, rest.with("id", &self.heading_id(heading)).with("tags", &self.tags(heading)))
    }

    fn children(&self, background: &Option<Background>, scenarios: &[Scenario]) -> impl Iterator<Item = Json> {
        let background = background.iter().map(|Background { heading, steps }| {
            let rest = object! { "id": self.heading_id(heading), "steps": self.steps(heading, steps) };
            object! { "background": titled(heading, rest) }
        });
        background.chain(scenarios.iter().map(|Scenario { heading, steps, examples }| {
            let rest =
                object! { "steps": self.steps(heading, steps), "examples": list(examples, |it| self.examples(it)) };
            object! { "scenario": self.section(heading, rest) }
        }))
    }

    fn examples(&self, Examples { heading, rows }: &Examples) -> Json {
        let id = self.heading_id(heading);
        let mut rows = rows.iter().map(|row| table_row(&id, row));
        self.section(heading, object! { "tableHeader": rows.next(), "tableBody": rows.collect::<Json>() })
    }

    fn steps(&self, heading: &Heading, steps: &[Step]) -> Json {
        list(steps.iter().enumerate(), |(index, step)| {
            let (id, argument) = (self.step_id(heading, index), step.argument.as_deref());
            let table = argument.and_then(|it| it.table.as_ref()).map(|rows| {
                let at = rows.first().map_or(step.at, |row| row.at);
                object! { "location": location(at), "rows": list(rows, |row| table_row(&id, row)) }
            });
            let doc_string = argument.and_then(|it| it.doc_string.as_ref()).map(|block| {
                let (content, media_type) = (block.content.as_str(), block.media_type.as_deref());
                object! { "location": location(block.at), "content": content, "delimiter": block.delimiter, "mediaType": media_type }
            });
            object! {
                "id": id,
                "location": location(step.at),
                "keyword": step.keyword,
                "keywordType": type_name(step.keyword_type),
                "text": step.text.as_str(),
                "dataTable": table,
                "docString": doc_string,
            }
        })
    }
}

fn row_id(owner: &str, row: &Row) -> String {
    format!("{owner}r{}", row.at.line)
}

fn table_row(owner: &str, row: &Row) -> Json {
    let cells = list(&row.cells, |cell| object! { "location": location(cell.at), "value": cell.text.as_str() });
    object! { "id": row_id(owner, row), "location": location(row.at), "cells": cells }
}

fn titled(heading: &Heading, rest: Json) -> Json {
    rest.with("location", &location(heading.at))
        .with("keyword", &heading.keyword)
        .with("name", &heading.name.as_str())
        .with("description", &heading.description.as_str())
}

fn location(at: Position) -> Json {
    object! { "line": at.line, "column": at.column }
}

fn type_name(keyword_type: KeywordType) -> &'static str {
    match keyword_type {
        KeywordType::Context => "Context",
        KeywordType::Action => "Action",
        KeywordType::Outcome => "Outcome",
        KeywordType::Conjunction => "Conjunction",
        KeywordType::Unknown => "Unknown",
    }
}

fn pickle_argument(StepArgument { table, doc_string }: &StepArgument) -> Json {
    let first_row = table.as_ref().and_then(|rows| rows.first());
    let table_is_first = first_row.zip(doc_string.as_ref()).map(|(row, block)| row.at.line <= block.at.line);
    let turn = |is_table: bool| table_is_first.map(|table_is_first| if table_is_first == is_table { 1 } else { 2 });
    let row = |row: &Row| object! { "cells": list(&row.cells, |cell| object! { "value": cell.text.as_str() }) };
    let block = |DocStringBlock { content, media_type, .. }: &DocStringBlock| {
        object! { "argumentIndex": turn(false), "content": content.as_str(), "mediaType": media_type.as_deref() }
    };
    object! {
        "dataTable": table.as_ref().map(|rows| object! { "argumentIndex": turn(true), "rows": list(rows, row) }),
        "docString": doc_string.as_ref().map(block),
    }
}
