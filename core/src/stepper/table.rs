//! The table or doc string under a step.

use std::collections::BTreeMap;
use std::ops::Deref;

use serde::de::value::{Error, MapDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};

use crate::{Context, Failure, Result};

/// The doc string under a step. In a waypoint's body, the waypoint's `{name}` is filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DocString {
    /// Its text.
    pub content: String,
    /// The word after its opening delimiter.
    pub media_type: Option<String>,
}

impl DocString {
    pub(super) fn under(cx: &Context) -> Result<Self> {
        let block = cx.step_argument().and_then(|under| under.doc_string.as_ref());
        let block =
            block.ok_or_else(|| Failure::error("this step needs a doc string under it, between `\"\"\"` lines"))?;
        let media_type = block.media_type.as_ref().map(|name| name.to_string());
        Ok(Self { content: cx.fill_slots(&block.content).to_string(), media_type })
    }
}

impl Deref for DocString {
    type Target = str;

    fn deref(&self) -> &str {
        &self.content
    }
}

/// The table under a step. In a waypoint's body, the waypoint's `{name}` is filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    pub(super) fn under(cx: &Context) -> Result<Self> {
        let rows = cx.step_argument().and_then(|under| under.table.as_ref());
        let rows = rows.ok_or_else(|| Failure::error("this step needs a table under it, with `|` around each cell"))?;
        let cells = |row: &crate::syntax::Row| row.cells.iter().map(|c| cx.fill_slots(&c.text).to_string()).collect();
        Ok(Self { rows: rows.iter().map(cells).collect() })
    }

    /// Every row, the first included.
    pub fn rows(&self) -> &[Vec<String>] {
        &self.rows
    }

    /// The table with rows and columns exchanged.
    pub fn transposed(&self) -> Self {
        let width = self.rows.first().map_or(0, Vec::len);
        let column = |index| self.rows.iter().filter_map(|row: &Vec<String>| row.get(index).cloned()).collect();
        Self { rows: (0..width).map(column).collect() }
    }

    /// Each row below the first, by the names in the first.
    pub fn maps(&self) -> Vec<BTreeMap<String, String>> {
        self.records().map(|record| record.map(|(name, cell)| (name.clone(), cell.clone())).collect()).collect()
    }

    /// The rows of a table of two columns, as names and values.
    pub fn pairs(&self) -> Result<Vec<(String, String)>> {
        let pair = |row: &Vec<String>| match &row[..] {
            [name, value] => Ok((name.clone(), value.clone())),
            _ => Err(Failure::error(format!("this table must have two columns, and has {}", row.len()))),
        };
        self.rows.iter().map(pair).collect()
    }

    /// Each row below the first as a `T`, whose fields the first row names. An empty cell is `None` in an `Option`.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let rows = self.records().enumerate().map(|(index, record)| {
            T::deserialize(MapDeserializer::new(record.map(|(column, text)| (column.as_str(), Cell { column, text }))))
                .map_err(|error: Error| Failure::error(format!("row {} of the table: {error}", index + 2)))
        });
        rows.collect()
    }

    fn records(&self) -> impl Iterator<Item = impl Iterator<Item = (&String, &String)>> {
        self.rows.iter().skip(1).map(|row| self.rows[0].iter().zip(row))
    }
}

/// A cell is text until a field's type says what else it is.
#[derive(Clone, Copy)]
struct Cell<'a> {
    column: &'a str,
    text: &'a str,
}

impl<'a> IntoDeserializer<'a> for Cell<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! parse_cell {
    ($($method:ident => $visit:ident),*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
            let Self { column, text } = self;
            visitor.$visit(text.parse().map_err(|e| Error::custom(format!("\"{text}\" under `{column}`: {e}")))?)
        }
    )*};
}

impl<'a> Deserializer<'a> for Cell<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_str(self.text)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.text.is_empty() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        visitor.visit_enum(self.text.into_deserializer())
    }

    parse_cell! {
        deserialize_bool => visit_bool, deserialize_f32 => visit_f32, deserialize_f64 => visit_f64,
        deserialize_i8 => visit_i8, deserialize_i16 => visit_i16, deserialize_i32 => visit_i32,
        deserialize_i64 => visit_i64, deserialize_i128 => visit_i128, deserialize_u8 => visit_u8,
        deserialize_u16 => visit_u16, deserialize_u32 => visit_u32, deserialize_u64 => visit_u64,
        deserialize_u128 => visit_u128
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>> char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct identifier
        ignored_any
    }
}
