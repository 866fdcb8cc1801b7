//! JSON Schema. A `$ref` may name another file, and nothing on the network.

use std::error::Error;
use std::path::Path;

use haibun_core::{Arg, DocString, Failure, Result};
use jsonschema::{Retrieve, Uri};
use reqwest::Url;
use serde_json::Value as Json;

use super::expected::listed;
use super::part::{Found, Part};
use super::quote;
use crate::files;
use crate::http::{Http, template};

pub(super) fn in_file<P: Part>(http: &mut Http, part: P, file: Arg) -> Result {
    let file = template::text(&file)?;
    let path = Path::new(file.as_str());
    validate(&files::read(path).map_err(template::as_error)?, path, &part.find(http.response()?)?)
}

pub(super) fn in_block<P: Part>(http: &mut Http, part: P, doc: DocString) -> Result {
    validate(doc.as_bytes(), Path::new("doc-string"), &part.find(http.response()?)?)
}

fn validate(schema: &[u8], path: &Path, found: &Found<'_>) -> Result {
    let unusable = |why: &dyn Error| Failure::error(format!("the schema cannot be used: {why}"));
    let schema: Json = serde_json::from_slice(schema).map_err(|error| unusable(&error))?;
    let mut options = jsonschema::options().should_validate_formats(true).with_retriever(Files);
    if let Ok(base) = Url::from_file_path(std::path::absolute(path)?) {
        options = options.with_base_uri(base);
    }
    let (validator, value) = (options.build(&schema).map_err(|error| unusable(&error))?, found.whole()?);
    let faults = validator.iter_errors(&value).map(|fault| {
        format!("at {}{}: {}", found.name, fault.instance_path(), fault.masked_with(quote(fault.instance())))
    });
    match listed(faults) {
        faults if faults.is_empty() => Ok(()),
        faults => Err(Failure::new(format!("the JSON does not match the schema: {faults}"))),
    }
}

struct Files;

impl Retrieve for Files {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Json, Box<dyn Error + Send + Sync>> {
        let url = Some(Url::parse(uri.as_str())?).filter(|url| url.scheme() == "file");
        let path =
            url.and_then(|url| url.to_file_path().ok()).ok_or("only files are read; save it beside the schema")?;
        Ok(serde_json::from_slice(&files::read(&path).map_err(|failure| failure.to_string())?)?)
    }
}
