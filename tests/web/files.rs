//! The storage phrases.

use std::time::{Duration, SystemTime};

use crate::{all_fail, narrative};

#[test]
fn files_are_made_read_and_compared() {
    let project = narrative(
        r#"set name to "note"
        create directory at "out/deep/er"
        create file at "out/{name}.txt" with "hello there"
        create file at "out/copy.txt" with:
          """
          hello there
          """
        create 1.5MB file at "out/big" with "abc"
        directory "out" has 4 files
        list files from "out"
        storage entry "out/deep" exists
        not storage entry "out/none" exists
        text at "out/note.txt" is "hello there"
        text at "out/note.txt" contains "lo th"
        text at "out/note.txt" does not contain "bye"
        Then "out/note.txt" is the same as "out/copy.txt"
        read file "out/note.txt" into text
        variable text is "hello there"
        file "out/big" is recent within 60 minutes
        remove file "out/copy.txt"
        create temporary directory as scratch
        create file at "{scratch}/a" with "a"
        create file at "scratch" with scratch"#,
    );
    project.run(&[]).exits(0).says("copy.txt");
    assert!(project.read("out/big") == "abc".repeat(1 << 19));
    assert!(!project.path("out/copy.txt").exists() && !std::path::Path::new(&project.read("scratch")).exists());
}

#[test]
fn checks_fail_and_a_missing_file_is_no_answer() {
    let cases = [
        (r#"text at "d/a" is "one""#, "differs in white space at its end"),
        (r#"text at "d/a" contains "two""#, "lacks \"two\""),
        (r#"text at "d/a" does not contain "one""#, "contains \"one\""),
        (r#"text at "none" does not contain "one""#, "cannot read none"),
        (r#"not text at "none" contains "one""#, "cannot read none"),
        (r#""d/a" is the same as "d/b""#, "differ"),
        (r#"not "d/a" is the same as "none""#, "cannot read none"),
        (r#"directory "d" has 3 files"#, "has 2 entries, not 3: a, b"),
        (r#"storage entry "none" exists"#, "does not exist"),
        ("not storage entry typo exists", "`typo` is not set"),
        (r#"file "d/a" is recent within 30 minutes"#, "minutes ago"),
        (r#"create 2000MB file at "big" with "x""#, "from 0 to 1024MB"),
        (r#"remove file "d""#, "cannot remove d"),
    ];
    all_fail("", &cases, |project| {
        let project = project.file("d/a", "one\n").file("d/b", "one\nand more");
        let file = std::fs::File::options().write(true).open(project.path("d/a")).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
        project
    });
}

#[test]
fn haibuns_storage_in_memory_leaves_the_project_alone() {
    let project = narrative(
        r#"not storage entry "config.json" exists
        create file at "../a/b.txt" with "kept apart"
        text at "/a/b.txt" is "kept apart""#,
    );
    let project = project.file("config.json", r#"{"steppers": ["@haibun/storage-mem/build/storage-mem"]}"#);
    project.run(&[]).exits(0);
    assert!(!project.path("a").exists());
}

#[test]
fn names_that_are_set_are_filled_in_and_other_braces_stay() {
    let project = narrative(
        r#"set w to "bed"
        create file at "a" with "go to {w} p{color} { w }"
        create file at "b" with:
          """
          {"to": "{w}", "route": "/{id}"}
          """
        read file "raw" into raw
        create file at "c" with "<{raw}>"
        text at "a" is "go to {w} p{color} { w }""#,
    );
    let project = project.file("raw", "{w}");
    project.run(&[]).exits(0);
    let written = ["a", "b", "c"].map(|name| project.read(name));
    assert_eq!(written, ["go to bed p{color} { w }", r#"{"to": "bed", "route": "/{id}"}"#, "<{w}>"]);
    let cases = [(r#"text at "f" does not contain "go to {w}""#, r#"contains "go to bed""#)];
    all_fail(r#"set w to "bed""#, &cases, |project| project.file("f", "go to bed"));
}
