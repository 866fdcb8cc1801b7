//! A run as plain data: the `json` report, and what every other report is made from.
//!
//! All text in it is masked, but none is escaped. Times are microseconds since the Unix epoch. A field that holds its
//! default is left out of the JSON, unless the manual promises it.

mod load;
mod names;
mod node;
mod run;
mod test;

pub(crate) use load::MAX_DEPTH;
pub use node::*;
pub use run::*;
pub use test::*;

/// The version of the format that this build writes, and the newest that it reads.
pub const VERSION: u32 = 1;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_published_schema_is_that_of_the_types() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/report.schema.json");
        let schema = format!("{:#}\n", schemars::schema_for!(super::RunRecord).to_value());
        if std::env::var_os("UPDATE_SCHEMA").is_some() {
            std::fs::write(path, &schema).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == schema, "run this test with UPDATE_SCHEMA=1");
    }
}
