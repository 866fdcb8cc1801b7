//! Cucumber's formats, and Cucumber's own test data. The tests that need that data print their counts.

mod cucumber_json;
mod expressions;
mod gherkin;
mod kit;
mod kit_steps;
mod messages;
mod stream;

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A folder or file of Cucumber's test data.
fn conformance(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("SHARED_DIR").expect("SHARED_DIR is not set")).join("conformance").join(path)
}

/// What is in `folder`, in name order.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

/// Prints how many cases pass, and fails if any does not.
fn tally(what: &str, results: impl IntoIterator<Item = Result<(), String>>, expected: usize) {
    let results: Vec<_> = results.into_iter().collect();
    let faults: Vec<_> = results.iter().filter_map(|result| result.clone().err()).collect();
    println!("{what}: {} of {}", results.len() - faults.len(), results.len());
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert_eq!(results.len(), expected);
}

/// A folder with files in it, in which the binary runs.
struct Project(TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        for (name, text) in files {
            let path = project.path(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs `haibun` with arguments that have no spaces in them, and gives its exit code.
    fn run(&self, arguments: &str) -> i32 {
        let mut command = Command::new(env!("CARGO_BIN_EXE_haibun"));
        command.args(arguments.split(' ')).current_dir(&self.0).output().unwrap().status.code().unwrap()
    }
}
