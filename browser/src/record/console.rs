//! Turns what a page's console shows into logs.

use haibun_core::{Level, Reporter};
use serde_json::Value;

use crate::devtools::{Event, Fields};

pub(super) fn log(Event { method, params, .. }: &Event, cause: &Reporter) {
    let (severity, message) = match method.as_str() {
        "Runtime.consoleAPICalled" => {
            (params.text("/type"), params.items("/args").iter().map(describe).collect::<Vec<_>>().join(" "))
        }
        "Runtime.exceptionThrown" => {
            let details = &params["exceptionDetails"];
            ("error", format!("{} {}", details.text("/text"), describe(&details["exception"])))
        }
        // A request that failed has its span.
        "Log.entryAdded" if params["entry"]["source"] != "network" => {
            (params.text("/entry/level"), params.text("/entry/text").into())
        }
        _ => return,
    };
    let level = match severity {
        "error" | "assert" => Level::Error,
        "warning" => Level::Warn,
        _ => Level::Debug,
    };
    cause.log_from(Some("browser.console"), level, message);
}

/// A JavaScript value as a console would show it.
fn describe(value: &Value) -> String {
    let fields = value.items("/preview/properties");
    match (&value["value"], value.text("/description")) {
        (Value::String(text), _) => text.clone(),
        (_, "Object") if !fields.is_empty() => {
            let fields = fields.iter().map(|field| (field.text("/name").to_owned(), field["value"].clone()));
            fields.collect::<Value>().to_string()
        }
        (_, "") if value["type"] == "undefined" => "undefined".into(),
        (plain, "") => plain.to_string(),
        (_, description) => description.into(),
    }
}
