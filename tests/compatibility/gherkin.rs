//! Gherkin's own files, through the binary.

use std::path::{Path, PathBuf};

use crate::stream::Stream;
use crate::{Project, conformance, entries, read, tally};

fn features(folder: &str, extension: &str) -> impl Iterator<Item = PathBuf> {
    entries(&conformance(folder)).into_iter().filter(move |path| path.extension().is_some_and(|end| end == extension))
}

fn official(feature: &Path, kind: &str) -> Option<Stream> {
    Some(format!("{}.{kind}.ndjson", feature.display())).filter(|path| Path::new(path).exists()).map(Stream::read)
}

fn dry_run(feature: &Path) -> (i32, Stream) {
    let name = feature.file_name().unwrap().to_str().unwrap();
    let project = Project::new(&[(name, &read(feature))]);
    let exit_code = project.run(&format!("{name} --dry-run --dialect gherkin --format message:out.ndjson"));
    (exit_code, Stream::of_ours(project.path("out.ndjson")))
}

fn check_good(feature: PathBuf) -> Result<(), String> {
    let check = || {
        let (exit_code, ours) = dry_run(&feature);
        if exit_code > 1 {
            return Err(format!("exit {exit_code}"));
        }
        ours.validate()?;
        if ours.texts("source", "/data") != [read(&feature)] {
            return Err("its source is missing or changed".into());
        }
        let (tree, pickles) = (official(&feature, "ast"), official(&feature, "pickles").unwrap());
        let kinds: &[_] = if tree.is_some() { &["gherkinDocument", "pickle"] } else { &["pickle"] };
        let mut theirs: Vec<_> = tree.into_iter().flat_map(|tree| tree.0).chain(pickles.0).collect();
        for document in theirs.iter_mut().filter_map(|envelope| envelope.get_mut("gherkinDocument")) {
            document["uri"] = feature.to_str().into();
        }
        ours.only(kinds).compare(Stream(theirs))
    };
    check().map_err(|fault| format!("{}: {fault}", feature.display()))
}

#[test]
#[ignore = "needs Cucumber's test data in $SHARED_DIR"]
fn good_files_give_the_official_trees_and_pickles() {
    tally("Gherkin, good files", features("gherkin/good", "feature").map(check_good), 50);
    tally("Markdown with Gherkin", features("gherkin/good", "md").map(check_good), 5);
}

#[test]
#[ignore = "needs Cucumber's test data in $SHARED_DIR"]
fn bad_files_give_errors_on_the_official_lines() {
    let lines = |stream: &Stream| -> Vec<_> {
        stream.all("parseError").iter().map(|error| error["source"]["location"]["line"].as_u64()).collect()
    };
    let check = |feature: PathBuf| {
        let (exit_code, ours) = dry_run(&feature);
        ours.validate()?;
        let agrees = exit_code == 2 && lines(&ours) == lines(&official(&feature, "errors").unwrap());
        agrees.then_some(()).ok_or(format!("{}: exit {exit_code}, lines {:?}", feature.display(), lines(&ours)))
    };
    tally("Gherkin, bad files", features("gherkin/bad", "feature").map(check), 12);
}
