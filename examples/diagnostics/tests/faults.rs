//! For each planted fault, the first sentence of the diagnostics points at the cause.

use std::process::Command;

use serde_json::Value;

#[test]
fn the_first_sentence_points_at_each_fault() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_haibun-example-diagnostics"));
    let output =
        command.args(["--format", "json"]).current_dir(env!("CARGO_MANIFEST_DIR")).env_clear().output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{}", String::from_utf8_lossy(&output.stderr));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let test = |name: &str| report["tests"].as_array().unwrap().iter().find(|test| test["name"] == name).unwrap();
    let begins = |name: &str, status: &str, parts: &[&str]| {
        let sentence = test(name)["diagnostics"]["sentences"][0].as_str().unwrap();
        assert!(sentence.starts_with(parts[0]) && parts.iter().all(|part| sentence.contains(part)), "{sentence}");
        assert_eq!(test(name)["status"], status);
    };

    assert!(test("One tin costs 4").get("diagnostics").is_none());
    begins("Ten tins cost 3 each", "failed", &["It failed the same way both times", "depot.feature:10", "30", "40"]);
    begins("Tea is in stock", "flaky", &["`GET /stock` answered 503 in the first attempt, and 200 in the rerun."]);
    begins("Postage is the carrier's", "flaky", &["`GET /quote` took "]);

    // Whoever fills the basket first finds the other's tea in it.
    let mut orders = ["Ada orders Assam", "Sam orders Sencha"];
    orders.sort_by_key(|name| test(name)["status"] == "passed");
    let [victim, culprit] = orders;
    assert_eq!(test(culprit)["status"], "passed");
    begins(victim, "flaky", &[&format!("It passed alone, so it may collide with \"{culprit}\""), "the wrong value"]);
}
