//! Building JSON as text, which takes a fraction of the time that a tree of values does. A field that is `None` is left out.

macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::cucumber::object::Json::object()$(.with($key, &$value))*
    };
}
pub(super) use object;

/// The text of an object or an array.
pub(super) struct Json(Vec<u8>);

impl Json {
    pub(super) fn object() -> Self {
        Self::empty(b"{}")
    }

    fn empty(brackets: &[u8; 2]) -> Self {
        let mut text = Vec::with_capacity(128);
        text.extend_from_slice(brackets);
        Self(text)
    }

    /// This object with one more field. `key` needs no escaping.
    pub(super) fn with(mut self, key: &'static str, value: &impl Value) -> Self {
        if !value.is_absent() {
            self.append(|text| {
                ["\"", key, "\":"].iter().for_each(|part| text.extend_from_slice(part.as_bytes()));
                value.write(text);
            });
        }
        self
    }

    fn append(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let bracket = self.0.pop();
        self.0.extend((self.0.len() > 1).then_some(b','));
        write(&mut self.0);
        self.0.extend(bracket);
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

pub(super) fn list<T, V: Value>(items: impl IntoIterator<Item = T>, each: impl FnMut(T) -> V) -> Json {
    items.into_iter().map(each).collect()
}

/// A list that is left out when it is empty.
pub(super) fn any<T, V: Value>(items: impl IntoIterator<Item = T>, each: impl FnMut(T) -> V) -> Option<Json> {
    let mut items = items.into_iter().peekable();
    items.peek().is_some().then(|| list(items, each))
}

impl<V: Value> FromIterator<V> for Json {
    fn from_iter<I: IntoIterator<Item = V>>(items: I) -> Self {
        let mut array = Self::empty(b"[]");
        items.into_iter().for_each(|item| array.append(|text| item.write(text)));
        array
    }
}

/// What can stand in a field or a list.
pub(super) trait Value {
    fn write(&self, text: &mut Vec<u8>);

    fn is_absent(&self) -> bool {
        false
    }
}

macro_rules! scalars {
    ($($scalar:ty),*) => {$(
        impl Value for $scalar {
            fn write(&self, text: &mut Vec<u8>) {
                serde_json::to_writer(text, self).expect("a scalar is valid JSON, and memory takes every write");
            }
        }
    )*};
}
scalars!(str, String, bool, i32, u32, u64, usize);

impl Value for Json {
    fn write(&self, text: &mut Vec<u8>) {
        text.extend_from_slice(&self.0);
    }
}

impl<V: Value + ?Sized> Value for &V {
    fn write(&self, text: &mut Vec<u8>) {
        (**self).write(text);
    }
}

impl<V: Value> Value for Option<V> {
    fn write(&self, text: &mut Vec<u8>) {
        match self {
            Some(value) => value.write(text),
            None => text.extend_from_slice(b"null"),
        }
    }

    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

impl<V: Value> Value for Vec<V> {
    fn write(&self, text: &mut Vec<u8>) {
        self.iter().collect::<Json>().write(text);
    }
}
