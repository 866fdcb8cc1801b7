//! The manual says what the binary does.

use std::path::{Path, PathBuf};

use crate::support::Project;

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths = std::fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([root.join("README.md")]);
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn the_step_reference_is_current() {
    let written = Project::new().run(&["steps", "--markdown"]).stdout;
    assert!(written == include_str!("../../docs/steps.md"), "run `haibun steps --markdown > docs/steps.md`");
}

#[test]
fn every_feature_in_the_manual_parses_and_its_steps_exist() {
    let project = Project::new();
    for (path, page) in pages() {
        for (number, block) in page.split("```gherkin\n").skip(1).enumerate() {
            let name = path.file_stem().unwrap().display();
            project.write(&format!("features/{name}-{number}.feature"), block.split("\n```\n").next().unwrap());
        }
    }
    project.run(&["check", "--with-steppers", "http,files,server,process,traces,browser"]).exits(0);
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(path.with_file_name(target).exists() || target.is_empty(), "{}: {target}", path.display());
        }
    }
}
