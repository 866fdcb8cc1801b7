//! The browser steps, in a real Chromium, against local pages.

mod evidence;
mod lifetime;
mod phrases;
mod remote;
mod site;
#[path = "../support/mod.rs"]
mod support;
mod traces;

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use site::Site;
use support::{Project, Ran};

/// The binary with the browser steps on, a name for each of the site's pages, and a JSON report.
fn command(project: &Project, site: &Site, more: &[&str]) -> Command {
    let mut command =
        project.command(&["--with-steppers", "browser", "--format", "pretty", "--format", "json:run.json"]);
    command.args(more).env("HAIBUN_ENV", site.environment());
    command
}

/// Browsers side by side only slow each other down.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn run(project: &Project, site: &Site, more: &[&str]) -> Ran {
    let _turn = turn();
    Ran::of(&mut command(project, site, more))
}

fn items<'a>(node: &'a Value, field: &str) -> &'a [Value] {
    node[field].as_array().map_or(&[], Vec::as_slice)
}

/// Everything under an attempt or a step, at any depth.
fn nodes(parent: &Value) -> Vec<&Value> {
    items(parent, "steps").iter().flat_map(|node| [vec![node], nodes(node)].concat()).collect()
}

#[track_caller]
fn step<'a>(attempt: &'a Value, name: &str) -> &'a Value {
    let found = nodes(attempt).into_iter().find(|node| node["name"].as_str().unwrap().contains(name));
    found.unwrap_or_else(|| panic!("no step `{name}` in {attempt:#}"))
}

/// An attachment's content, as text.
#[track_caller]
fn attachment(node: &Value, name: &str) -> String {
    let found = items(node, "attachments").iter().find(|attachment| attachment["name"] == name);
    let found = found.unwrap_or_else(|| panic!("no attachment `{name}` on {}", node["name"]));
    match found["body"].as_str().unwrap() {
        body if found["base64"] == true => String::from_utf8_lossy(&BASE64_STANDARD.decode(body).unwrap()).into(),
        body => body.into(),
    }
}

/// How a PNG starts, as text.
const PNG: &str = "\u{FFFD}PNG";
