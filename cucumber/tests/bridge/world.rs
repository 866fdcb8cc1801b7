//! A suite that uses each form of step that cucumber-rs has.

use std::str::FromStr;

use cucumber::gherkin::Step;
use cucumber::{Parameter, World, given, then, when};

#[derive(Debug, Default, World)]
pub struct Pantry {
    pub jars: u32,
    note: String,
}

#[derive(Debug, Parameter)]
#[param(name = "size", regex = "(small)|(large)")]
struct Size(u32);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self(if text == "large" { 10 } else { 1 }))
    }
}

#[given(expr = "there are {int} jar(s)")]
fn jars(pantry: &mut Pantry, count: u32) {
    pantry.jars = count;
}

#[when(expr = "a {size} crate of {string} comes")]
async fn crate_comes(pantry: &mut Pantry, size: Size, label: String) {
    tokio::task::yield_now().await;
    tracing::info!("unpacking {label}");
    (pantry.jars, pantry.note) = (pantry.jars + size.0, label);
}

#[when(regex = r"^((\d+) by (\d+)) more come$")]
fn rows_come(pantry: &mut Pantry, _both: String, rows: u32, columns: u32) {
    pantry.jars += rows * columns;
}

#[when(regex = r"^(\S+) and (\S+) more come$")]
fn sum_comes(pantry: &mut Pantry, counts: &[u32]) {
    pantry.jars += counts.iter().sum::<u32>();
}

#[given("a label")]
#[when("a label")]
fn label(pantry: &mut Pantry, step: &Step) {
    pantry.note = format!("{:?}", step.ty);
}

#[given("this list:")]
fn list(pantry: &mut Pantry, step: &Step) {
    pantry.note = step.table().unwrap().rows.concat().join("+");
}

#[then(regex = r"^the pantry holds (\S+)$")]
fn holds(pantry: &mut Pantry, count: u32) -> Result<(), String> {
    if pantry.jars == count { Ok(()) } else { Err(format!("it holds {}", pantry.jars)) }
}

#[then(expr = "the note reads {string}")]
fn note_reads(pantry: &mut Pantry, note: String) {
    assert_eq!(pantry.note, note);
}

#[then(expr = "it is {word}")]
#[then(regex = "^it is twofold$")]
fn twofold(_: &mut Pantry) {}
