//! Building JSON. Unlike `json!`, this moves its values and leaves out those that are `None`.

use serde_json::Value;

macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::cucumber::object::of([$(($key, serde_json::Value::from($value))),*])
    };
}
pub(super) use object;

pub(super) fn of<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Object(fields.into_iter().filter(|(_, value)| !value.is_null()).map(|(k, v)| (k.to_owned(), v)).collect())
}

pub(super) fn list<T>(items: impl IntoIterator<Item = T>, each: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(each).collect()
}

/// A list that is left out when it is empty.
pub(super) fn any<T>(items: impl IntoIterator<Item = T>, each: impl FnMut(T) -> Value) -> Option<Vec<Value>> {
    Some(items.into_iter().map(each).collect::<Vec<_>>()).filter(|items| !items.is_empty())
}
