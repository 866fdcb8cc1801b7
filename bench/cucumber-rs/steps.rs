//! The steps that the suites use. The benchmark of the bridge runs these too.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use cucumber::{World, given, then, when};

#[derive(Debug, Default, World)]
pub struct Variables(pub HashMap<String, String>);

#[given(expr = "set {word} to {string}")]
fn set(world: &mut Variables, name: String, value: String) {
    world.0.insert(name, value);
}

#[then(expr = "variable {word} is {string}")]
fn is(world: &mut Variables, name: String, value: String) {
    assert_eq!(world.0.get(&name), Some(&value));
}

#[when(expr = "pause for {float}s")]
async fn pause(_: &mut Variables, seconds: f64) {
    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
}

#[when(expr = "spin for {int} ms")]
fn spin(_: &mut Variables, milliseconds: u64) {
    let start = Instant::now();
    while start.elapsed() < Duration::from_millis(milliseconds) {}
}
