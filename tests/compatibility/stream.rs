//! Reading, checking and comparing streams of Cucumber Messages.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;

use crate::{conformance, read};

pub struct Stream(pub Vec<Value>);

impl Stream {
    pub fn read(path: impl AsRef<Path>) -> Self {
        Self(read(path).lines().map(|line| serde_json::from_str(line).unwrap()).collect())
    }

    /// Reads a report of ours, in which each id must be unique and must come before any use of it.
    pub fn of_ours(path: impl AsRef<Path>) -> Self {
        let (mut stream, mut known) = (Self::read(path), HashSet::new());
        for envelope in &mut stream.0 {
            each_field(envelope, &mut |key, value| {
                for id in ids(key, value) {
                    assert!(if key == "id" { known.insert(id.clone()) } else { known.contains(id) }, "{key}: {id}");
                }
            });
        }
        stream
    }

    /// The messages of one kind.
    pub fn all(&self, kind: &str) -> Vec<&Value> {
        self.0.iter().filter_map(|envelope| envelope.get(kind)).collect()
    }

    /// One field, given as a JSON pointer, of the messages of one kind.
    pub fn texts(&self, kind: &str, field: &str) -> Vec<&str> {
        self.all(kind).into_iter().filter_map(|message| message.pointer(field)?.as_str()).collect()
    }

    pub fn only(self, kinds: &[&str]) -> Self {
        Self(self.0.into_iter().filter(|envelope| kinds.contains(&kind(envelope))).collect())
    }

    pub fn validate(&self) -> Result<(), String> {
        static SCHEMA: LazyLock<jsonschema::Validator> = LazyLock::new(|| {
            let schema = serde_json::from_str(&read(conformance("messages/messages.schema.json"))).unwrap();
            jsonschema::validator_for(&schema).unwrap()
        });
        self.0
            .iter()
            .try_for_each(|envelope| SCHEMA.validate(envelope).map_err(|error| format!("{error} in {envelope}")))
    }

    /// The first difference from the `official` stream.
    pub fn compare(self, official: Self) -> Result<(), String> {
        let (ours, theirs) = (self.normalized(), official.normalized());
        let show = |message: Option<&Value>| message.map_or("nothing".into(), |it| format!("{:.1500}", it.to_string()));
        match (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at)) {
            Some(at) => {
                Err(format!("message {at}\n    ours: {}\nofficial: {}", show(ours.get(at)), show(theirs.get(at))))
            }
            None => Ok(()),
        }
    }

    /// The stream without what depends on the machine or on the steps' programming language. Ids become numbers in
    /// order of first use, so what refers to what is still compared. We write a file's sources and test cases just
    /// before its results, so those move to the front; all else keeps its order.
    fn normalized(mut self) -> Vec<Value> {
        self.0.retain(|envelope| kind(envelope) != "meta");
        self.0.sort_by_key(|envelope| match kind(envelope) {
            name @ ("source" | "gherkinDocument" | "pickle") => (0, envelope[name]["uri"].as_str().map(file_name)),
            "testCase" => (1, None),
            _ => (2, None),
        });
        let mut numbers = HashMap::new();
        for envelope in &mut self.0 {
            envelope.sort_all_objects();
            each_field(envelope, &mut |key, value| match key {
                "timestamp" | "duration" | "stackTrace" | "sourceReference" | "snippets" => *value = Value::Null,
                "uri" => *value = file_name(value.as_str().unwrap()).into(),
                _ => ids(key, value).for_each(|id| {
                    let next = numbers.len();
                    *id = numbers.entry(id.clone()).or_insert(next).to_string();
                }),
            });
        }
        self.0
    }
}

fn kind(envelope: &Value) -> &str {
    envelope.as_object().unwrap().keys().next().unwrap()
}

fn file_name(uri: &str) -> String {
    uri.rsplit('/').next().unwrap().into()
}

fn each_field(value: &mut Value, visit: &mut impl FnMut(&str, &mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_field(item, visit)),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, value)| {
            visit(key, value);
            each_field(value, visit);
        }),
        _ => {}
    }
}

fn ids<'v>(key: &str, value: &'v mut Value) -> impl Iterator<Item = &'v mut String> + use<'v> {
    let values = if key.ends_with("Ids") {
        value.as_array_mut().unwrap().as_mut_slice()
    } else if key == "id" || key.ends_with("Id") {
        std::slice::from_mut(value)
    } else {
        &mut []
    };
    values.iter_mut().filter_map(|value| if let Value::String(id) = value { Some(id) } else { None })
}
