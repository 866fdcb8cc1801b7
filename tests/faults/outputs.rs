//! Every format at once, and all that a run leaves on disk.

use crate::support::Project;

/// Each format, written to `out/NAME`.
pub const FORMATS: [&str; 8] = [
    "--format=pretty:out/pretty",
    "--format=summary:out/summary",
    "--format=junit:out/junit",
    "--format=json:out/json",
    "--format=message:out/message",
    "--format=cucumber-json:out/cucumber-json",
    "--format=html:out/html",
    "--format=otlp:out/otlp",
];

/// The name and the content of each file that the test did not write itself.
pub fn stored(project: &Project) -> Vec<(String, String)> {
    let files = walkdir::WalkDir::new(project.root()).into_iter().flatten().filter(|entry| entry.path().is_file());
    let names = files.map(|entry| entry.path().strip_prefix(project.root()).unwrap().display().to_string());
    let content = |name: &str| String::from_utf8_lossy(&std::fs::read(project.path(name)).unwrap()).into_owned();
    let names = names.filter(|name| !name.starts_with("features/") && name != "config.json");
    names.map(|name| (name.clone(), content(&name))).collect()
}

/// Asserts that each of [`FORMATS`] that programs read can be parsed.
pub fn assert_valid(project: &Project) {
    let assert_json = |name: &str, text: &str| {
        serde_json::from_str::<serde_json::Value>(text).unwrap_or_else(|error| panic!("{name}: {error}: {text}"));
    };
    roxmltree::Document::parse(&project.read("out/junit")).unwrap();
    for name in ["out/json", "out/cucumber-json"] {
        assert_json(name, &project.read(name));
    }
    for name in ["out/message", "out/otlp"] {
        project.read(name).lines().for_each(|line| assert_json(name, line));
    }
    let page = project.read("out/html");
    let blocks: Vec<_> = page.split(r#"<script type="application/json""#).skip(1).collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        let (data, after) = block.split_once('>').unwrap().1.split_once('<').unwrap();
        assert!(after.starts_with("/script>\n"), "markup in the page's data: {after:.80}");
        assert_json("out/html", data);
    }
    assert_eq!(
        project.run(&["report", "out/json"]).code,
        project.json("out/json")["exit_code"].as_i64().map(|code| code as i32)
    );
}
