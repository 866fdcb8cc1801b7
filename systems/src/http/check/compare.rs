//! Compares JSON, whole or in part.

use serde_json::{Map, Value as Json};

use super::quote;

/// For how many of an array's missing items a diff shows the nearest that is there.
const NEAR_MISSES: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Equal,
    /// At any depth an object may have more fields, and an array more items, in any order.
    Contain,
}

pub(super) struct Comparison {
    pub(super) differences: Vec<String>,
    /// The actual value, made to look like the expected one wherever it fits, so that a diff shows only faults.
    pub(super) shown: Json,
}

impl Mode {
    /// How `actual`, which is at `path`, fails to fit.
    pub(super) fn compare(self, path: &str, expected: &Json, actual: &Json) -> Option<Comparison> {
        let mut differences = Vec::new();
        let shown = self.explain(path, expected, actual, &mut differences);
        (!differences.is_empty()).then_some(Comparison { differences, shown })
    }

    fn fits(self, expected: &Json, actual: &Json) -> bool {
        if let Some(fits) = marker(expected, Some(actual)) {
            return fits;
        }
        match (expected, actual) {
            (Json::Object(wanted), Json::Object(fields)) => {
                wanted.iter().all(|(key, wanted)| self.field_fits(wanted, fields.get(key)))
                    && self.extra_fields(wanted, fields).next().is_none()
            }
            (Json::Array(wanted), Json::Array(items)) if self == Self::Contain => {
                Pairing::new(wanted, items).unpaired().next().is_none()
            }
            (Json::Array(wanted), Json::Array(items)) => {
                wanted.len() == items.len() && wanted.iter().zip(items).all(|(wanted, item)| self.fits(wanted, item))
            }
            (Json::Number(a), Json::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
            _ => expected == actual,
        }
    }

    pub(super) fn field_fits(self, wanted: &Json, field: Option<&Json>) -> bool {
        field.map_or_else(|| marker(wanted, None) == Some(true), |field| self.fits(wanted, field))
    }

    fn extra_fields<'j>(
        self,
        wanted: &Map<String, Json>,
        fields: &'j Map<String, Json>,
    ) -> impl Iterator<Item = (&'j String, &'j Json)> {
        fields.iter().take_while(move |_| self == Self::Equal).filter(|(key, _)| !wanted.contains_key(*key))
    }

    fn explain(self, path: &str, expected: &Json, actual: &Json, differences: &mut Vec<String>) -> Json {
        match (expected, actual) {
            _ if self.fits(expected, actual) => expected.clone(),
            (Json::Object(wanted), Json::Object(fields)) => {
                let mut shown = Map::new();
                for (key, wanted) in wanted {
                    match fields.get(key) {
                        Some(field) => {
                            _ = shown.insert(key.clone(), self.explain(&member(path, key), wanted, field, differences))
                        }
                        None if self.field_fits(wanted, None) => _ = shown.insert(key.clone(), wanted.clone()),
                        None => differences.push(format!("{} is missing", member(path, key))),
                    }
                }
                for (key, extra) in self.extra_fields(wanted, fields) {
                    differences.push(format!("{} is not expected", member(path, key)));
                    shown.insert(key.clone(), extra.clone());
                }
                shown.into()
            }
            (Json::Array(wanted), Json::Array(items)) if self == Self::Contain => {
                let mut pairing = Pairing::new(wanted, items);
                let unpaired: Vec<_> = pairing.unpaired().collect();
                let mut shown: Vec<_> = wanted.iter().cloned().map(Some).collect();
                for (rank, index) in unpaired.into_iter().enumerate() {
                    differences.push(format!("{path} has no item like {}", quote(&wanted[index])));
                    shown[index] = (rank < NEAR_MISSES).then(|| pairing.nearest_free(&wanted[index])).flatten();
                }
                shown.into_iter().flatten().collect()
            }
            (Json::Array(wanted), Json::Array(items)) => {
                if wanted.len() != items.len() {
                    differences.push(format!("{path} has {} item(s), not {}", items.len(), wanted.len()));
                }
                let show = |(index, item): (usize, &Json)| match wanted.get(index) {
                    Some(wanted) => self.explain(&format!("{path}[{index}]"), wanted, item, differences),
                    None => item.clone(),
                };
                items.iter().enumerate().map(show).collect()
            }
            _ => {
                differences.push(format!("{path} is {}, not {}", quote(actual), quote(expected)));
                actual.clone()
            }
        }
    }
}

fn member(path: &str, key: &str) -> String {
    let is_word = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_word { format!("{path}.{key}") } else { format!("{path}[{}]", Json::from(key)) }
}

/// If `expected` stands for a kind of value, as `"#number"` does, whether `actual` is of that kind.
fn marker(expected: &Json, actual: Option<&Json>) -> Option<bool> {
    let test: fn(&Json) -> bool = match expected.as_str()? {
        "#ignore" => return Some(true),
        "#notpresent" => return Some(actual.is_none()),
        "#present" => |_| true,
        "#notnull" => |value| !value.is_null(),
        "#null" => Json::is_null,
        "#string" => Json::is_string,
        "#number" => Json::is_number,
        "#boolean" => Json::is_boolean,
        "#array" => Json::is_array,
        "#object" => Json::is_object,
        "#uuid" => |value| value.as_str().is_some_and(is_uuid),
        _ => return None,
    };
    Some(actual.is_some_and(test))
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.chars().all(|c| c == '-' || c.is_ascii_hexdigit())
}

/// Gives each wanted item an item of its own. The first that fits will not do: a later one may fit nothing else.
struct Pairing<'j> {
    wanted: &'j [Json],
    items: &'j [Json],
    /// For each item, the wanted one that has it.
    owners: Vec<Option<usize>>,
}

impl<'j> Pairing<'j> {
    fn new(wanted: &'j [Json], items: &'j [Json]) -> Self {
        Self { wanted, items, owners: vec![None; items.len()] }
    }

    /// The indexes of the wanted items that get none.
    fn unpaired(&mut self) -> impl Iterator<Item = usize> {
        (0..self.wanted.len()).filter(|index| !self.place(*index))
    }

    /// The item without an owner that differs least from `wanted`, as a diff should show it.
    fn nearest_free(&self, wanted: &Json) -> Option<Json> {
        let free = self.items.iter().zip(&self.owners).filter(|(_, owner)| owner.is_none());
        let comparisons = free.filter_map(|(item, _)| Mode::Contain.compare("", wanted, item));
        comparisons.min_by_key(|comparison| comparison.differences.len()).map(|comparison| comparison.shown)
    }

    /// Searches, breadth first, for a chain of owners that can each move on and so free an item.
    fn place(&mut self, newcomer: usize) -> bool {
        let count = self.items.len();
        // Each link is a wanted item, the item that it would give up, and the link that would take that.
        let (mut links, mut seen) = (vec![(newcomer, None::<(usize, usize)>)], std::collections::HashSet::new());
        let mut next = 0;
        while let Some(&(seeker, _)) = links.get(next) {
            // Starting at its own index makes arrays in the same order linear.
            for item in (0..count).map(|offset| (seeker + offset) % count) {
                if seen.contains(&item) || !Mode::Contain.fits(&self.wanted[seeker], &self.items[item]) {
                    continue;
                }
                seen.insert(item);
                let Some(owner) = self.owners[item] else {
                    for (item, link) in std::iter::successors(Some((item, next)), |(_, link)| links[*link].1) {
                        self.owners[item] = Some(links[link].0);
                    }
                    return true;
                };
                links.push((owner, Some((item, next))));
            }
            next += 1;
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn differences(mode: Mode, expected: Json, actual: Json) -> Vec<String> {
        mode.compare("$", &expected, &actual).map(|comparison| comparison.differences).unwrap_or_default()
    }

    #[test]
    fn each_difference_has_its_path() {
        let expected = json!({"a": {"b-c": [1, 2]}, "gone": "#string", "n": 1.0, "maybe": "#ignore"});
        let actual = json!({"a": {"b-c": [1, "2", 3]}, "n": 1, "more": null});
        assert_eq!(
            differences(Mode::Equal, expected, actual),
            [
                r#"$.a["b-c"] has 3 item(s), not 2"#,
                r#"$.a["b-c"][1] is "2", not 2"#,
                "$.gone is missing",
                "$.more is not expected"
            ]
        );
    }

    #[test]
    fn a_missing_item_is_shown_beside_the_nearest() {
        let expected = json!([{"item": "tea"}, {"item": "cocoa", "count": 2}]);
        let actual = json!([{"item": "mate", "count": 5}, {"item": "cocoa", "count": 1, "id": 9}, {"item": "tea"}]);
        let shown = Mode::Contain.compare("$", &expected, &actual).unwrap().shown;
        assert_eq!(shown, json!([{"item": "tea"}, {"item": "cocoa", "count": 1}]));
    }

    #[test]
    fn large_whole_numbers_are_compared_exactly() {
        assert_eq!(differences(Mode::Equal, json!(9007199254740993_u64), json!(9007199254740992_u64)).len(), 1);
    }

    /// Items are sets of three fields, so that one wanted item may fit several.
    #[test]
    fn an_array_is_contained_exactly_when_some_choice_of_distinct_items_fits() {
        fn can_choose(wanted: &[u32], items: &[u32]) -> bool {
            let Some((first, rest)) = wanted.split_first() else { return true };
            let others = |at: usize| [&items[..at], &items[at + 1..]].concat();
            (0..items.len()).any(|at| items[at] & first == *first && can_choose(rest, &others(at)))
        }
        let object =
            |set: &u32| (0..3).filter(|bit| set >> bit & 1 == 1).map(|bit| (bit.to_string(), 1)).collect::<Json>();
        for seed in (0..1 << 21).step_by(101) {
            let sets: Vec<u32> = (0..7).map(|place| seed >> (3 * place) & 7).collect();
            let (wanted, items) = sets.split_at(3);
            let found =
                differences(Mode::Contain, wanted.iter().map(object).collect(), items.iter().map(object).collect());
            assert_eq!(found.is_empty(), can_choose(wanted, items), "{wanted:?} in {items:?}");
        }
    }
}
