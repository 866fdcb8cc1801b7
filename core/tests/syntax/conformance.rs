//! Cucumber's own Gherkin files. `tests/compatibility` of the root package compares whole syntax trees and pickles.

use std::path::{Path, PathBuf};

use haibun_core::Source;
use haibun_core::syntax::{self, Dialect, DialectChoice, Parsed};
use serde_json::{Value, json};

use crate::{TwoSteps, lines};

fn features(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(&std::env::var("SHARED_DIR").unwrap()).join("conformance/gherkin").join(folder);
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|end| end != "ndjson")).collect()
}

fn official(feature: &Path, kind: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(format!("{}.{kind}.ndjson", feature.display())).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
#[ignore = "needs Cucumber's test data in $SHARED_DIR"]
fn good_files_give_the_official_scenarios() {
    let (files, choice) = (features("good"), DialectChoice { forced: Some(Dialect::Gherkin), haibun_project: false });
    for path in &files {
        let parsed = syntax::parse(&Source::read(path).unwrap(), choice, &TwoSteps);
        let Ok(Parsed::Gherkin(document)) = parsed else { panic!("{parsed:?}") };
        let ours = document.pickles().map(|pickle| {
            let steps = pickle.steps.iter().map(|step| json!([step.text.as_str(), format!("{:?}", step.keyword_type)]));
            let tags: Vec<_> = pickle.tags.iter().map(|tag| tag.text.as_str()).collect();
            json!([pickle.name.as_str(), tags, steps.collect::<Vec<_>>()])
        });
        let theirs = official(path, "pickles").into_iter().map(|envelope| {
            let list = |key: &str| envelope["pickle"][key].as_array().unwrap().iter();
            let steps: Vec<_> = list("steps").map(|step| [&step["text"], &step["type"]]).collect();
            json!([envelope["pickle"]["name"], list("tags").map(|tag| &tag["name"]).collect::<Vec<_>>(), steps])
        });
        assert_eq!(ours.collect::<Vec<_>>(), theirs.collect::<Vec<_>>(), "{}", path.display());
    }
    assert_eq!(files.len(), 55);
}

#[test]
#[ignore = "needs Cucumber's test data in $SHARED_DIR"]
fn bad_files_fail_on_the_official_lines() {
    let files = features("bad");
    for path in &files {
        let errors = syntax::parse_gherkin(&Source::read(path).unwrap()).unwrap_err();
        let line = |error: Value| error["parseError"]["source"]["location"]["line"].as_u64().unwrap() as u32;
        let theirs: Vec<_> = official(path, "errors").into_iter().map(line).collect();
        assert_eq!(lines(&errors), theirs, "{}", path.display());
    }
    println!("Gherkin: {0} of {0} bad files fail on the official lines", files.len());
    assert_eq!(files.len(), 12);
}
