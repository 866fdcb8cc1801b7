//! What must hold of the file itself. `page/test` has the tests that need a browser.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::{RECORDS_IN_BLOCK, assets};
use crate::record::{RunRecord, TestRecord};
use crate::{ReportOptions, Reports};

fn page(names: &[String]) -> String {
    let test = |name: &String| {
        let attempt = json!({ "number": 1, "status": "passed", "diagnostic": false, "trace_id": "", "span_id": "",
            "start_us": 0, "duration_us": 0, "attributes": { name: name }, "steps": [] });
        let test = json!({ "id": name, "name": name, "path": name, "line": 1, "file": name, "index": 0,
            "status": "passed", "attempts": [attempt] });
        serde_json::from_value(test).unwrap()
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.html");
    let format = format!("html:{}", path.display()).parse().unwrap();
    let reports = Reports::open(vec![format], ReportOptions { no_console: true, ..ReportOptions::default() }).unwrap();
    reports.replay(RunRecord { tests: names.iter().map(test).collect(), ..RunRecord::default() }).unwrap();
    std::fs::read_to_string(path).unwrap()
}

/// The content of each element that opens with `tag`, up to the first thing that could end it.
fn contents<'p>(page: &'p str, tag: &'p str) -> impl Iterator<Item = &'p str> {
    page.split(tag).skip(1).map(|rest| rest.split("</s").next().unwrap())
}

#[test]
fn the_policy_names_the_script_and_the_style_that_are_there() {
    let page = page(&[]);
    for (directive, tag) in [("script-src", r#"<script type="module">"#), ("style-src", "<style>")] {
        let content = contents(&page, tag).next().unwrap();
        assert!(page.contains(&format!("{directive} {};", assets::digest(content))));
        assert!(!content.contains("<!--") && !content.contains("\nimport "));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_stays_data(
        names in prop::collection::vec(r#"(</script>|<!--|<|"|\\|\r|\x00|\PC){0,6}"#, 0..RECORDS_IN_BLOCK * 3),
    ) {
        let page = page(&names);
        let mut read = Vec::new();
        for block in contents(&page, r#"data-holds="test">"#) {
            prop_assert!(!block.contains('<'));
            read.extend(serde_json::from_str::<Vec<TestRecord>>(block).unwrap().into_iter().map(|test| test.name));
        }
        prop_assert_eq!(read, names);
    }
}
