//! The body of a request.

use std::path::Path;

use bytes::Bytes;
use futures_util::TryStreamExt;
use haibun_core::{Arg, Context, DocString, Failure, Result, Text, limits};
use reqwest::multipart::{Form, Part};

use super::template::{self, Language};
use crate::files;

pub(super) const FORM: &str = "application/x-www-form-urlencoded";
pub(super) const JSON: &str = "application/json";

pub(super) struct Body {
    pub(super) content_type: String,
    pub(super) bytes: Bytes,
}

/// A field of a form.
#[derive(Clone)]
pub(super) enum Field {
    Plain(Text),
    /// A text that makes the form multipart.
    Part(Text),
    File(Text),
}

impl Body {
    fn new(content_type: &str, text: &str) -> Self {
        Self { content_type: content_type.into(), bytes: Bytes::copy_from_slice(text.as_bytes()) }
    }

    pub(super) fn inline(content_type: &str, arg: &Arg) -> Result<Self> {
        Ok(Self::new(content_type, &Language::of(content_type).read(arg)?))
    }

    /// Its type is the one that a header has `declared`, else the doc string's, else the one that it looks like.
    pub(super) fn block(cx: &Context, doc: &DocString, declared: Option<&str>, is_literal: bool) -> Result<Self> {
        let text = template::as_written(cx, doc);
        let content_type = declared.unwrap_or_else(|| match doc.media_type.as_deref() {
            Some(full) if full.contains('/') => full,
            Some("json") => JSON,
            Some("xml") => "application/xml",
            Some(short) => mime_guess::from_ext(short).first_raw().unwrap_or("text/plain; charset=utf-8"),
            None if template::looks_like_json(&text) => JSON,
            None => "text/plain; charset=utf-8",
        });
        let advise = |unset: Failure| unset.help("to send braces as they are, end the step `with literal body:`");
        let text = if is_literal { text } else { Language::of(content_type).fill(cx, &text).map_err(advise)? };
        Ok(Self::new(content_type, &text))
    }

    pub(super) fn file(path: &str) -> Result<Self> {
        let content_type = mime_guess::from_path(path).first_or_octet_stream().to_string();
        Ok(Self { content_type, bytes: files::read(path.as_ref())?.into() })
    }

    pub(super) async fn form(fields: &[(Text, Field)]) -> Result<Self> {
        let plain = fields.iter().map(|(name, field)| match field {
            Field::Plain(value) => Some((name.as_str(), value.as_str())),
            _ => None,
        });
        match plain.collect::<Option<Vec<_>>>() {
            Some(pairs) => {
                Ok(Self::new(FORM, &form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()))
            }
            None => Self::multipart(fields).await,
        }
    }

    async fn multipart(fields: &[(Text, Field)]) -> Result<Self> {
        let (mut form, mut size) = (Form::new(), 0);
        for (name, field) in fields {
            let part = match field {
                Field::Plain(value) | Field::Part(value) => Part::text(value.to_string()),
                Field::File(path) => {
                    let (file, name) = (Self::file(path)?, Path::new(path.as_str()).file_name().unwrap_or_default());
                    size += file.bytes.len();
                    Part::stream(file.bytes).file_name(name.display().to_string()).mime_str(&file.content_type)?
                }
            };
            if size > limits::VALUE_BYTES {
                return Err(Failure::error(format!("the files pass the limit of {} MiB", limits::VALUE_BYTES >> 20)));
            }
            form = form.part(name.to_string(), part);
        }
        let content_type = format!("multipart/form-data; boundary={}", form.boundary());
        Ok(Self { content_type, bytes: form.into_stream().try_collect::<Vec<_>>().await?.concat().into() })
    }
}
