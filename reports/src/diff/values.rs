//! Finds where two snapshots differ.

use serde_json::Value;

use super::noise::{Noise, is_volatile_name};
use crate::words::{clip, count};

const SHOWN: usize = 80;

/// A path into a snapshot, such as `orders[0].total`, and what stands there on each side.
pub(super) type Change = (String, [String; 2]);

pub(super) fn changes(path: &str, sides: [Option<&Value>; 2], noise: &[Noise; 2], found: &mut Vec<Change>) {
    match sides {
        [before, after] if before == after => {}
        [Some(Value::Object(before)), Some(Value::Object(after))] => {
            let fields = before.keys().chain(after.keys().filter(|field| !before.contains_key(*field)));
            // A field that is itself an id has no counterpart.
            for field in fields.filter(|field| noise.iter().all(|noise| noise.steady(field) == **field)) {
                let sides = [before.get(field), after.get(field)];
                if !is_volatile_name(field) || sides.iter().any(|side| side.is_none_or(Value::is_null)) {
                    changes(
                        &if path.is_empty() { field.clone() } else { format!("{path}.{field}") },
                        sides,
                        noise,
                        found,
                    );
                }
            }
        }
        [Some(Value::Array(before)), Some(Value::Array(after))] if before.len() != after.len() => {
            found.push((path.into(), [before, after].map(|items| format!("a list of {}", count(items.len(), "item")))));
        }
        [Some(Value::Array(before)), Some(Value::Array(after))] => {
            for (index, (before, after)) in before.iter().zip(after).enumerate() {
                changes(&format!("{path}[{index}]"), [Some(before), Some(after)], noise, found);
            }
        }
        [Some(before), Some(after)] => match [before, after].map(embedded) {
            [Some(before), Some(after)] => changes(path, [Some(&before), Some(&after)], noise, found),
            _ if noise[0].value(before) == noise[1].value(after) => {}
            _ => found.push((path.into(), sides.map(shown))),
        },
        _ => found.push((path.into(), sides.map(shown))),
    }
}

/// The JSON in a text, as a variable that holds a response has.
fn embedded(value: &Value) -> Option<Value> {
    serde_json::from_str(value.as_str().filter(|text| text.starts_with(['{', '[']))?).ok()
}

fn shown(value: Option<&Value>) -> String {
    value.map_or("not set".into(), |value| clip(&value.to_string(), SHOWN).into())
}
