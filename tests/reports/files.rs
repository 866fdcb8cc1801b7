//! Where reports go, also when things go wrong.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{FileTypeExt, symlink};
use std::process::{Command, Stdio};

use crate::samples::{MIXED, PASSING};
use crate::support::{Project, Ran};

const STALE: &str = r#"{"exit_code":0}"#;

#[test]
fn a_path_that_cannot_be_written_stops_the_run_and_leaves_nothing_stale() {
    for bad in ["features", "features/main.feature/junit.xml", "new/"] {
        let project = Project::with_feature(PASSING).file("run.json", STALE);
        let run = project.ends(&format!("--format junit:{bad} --format json:run.json"), 2);
        assert!(run.stderr.contains(&format!("cannot write the junit report to {bad}")), "{}", run.stderr);
        assert_eq!(run.stdout, "");
        assert!(!project.path("run.json").exists());
    }
}

#[test]
fn two_reports_cannot_share_a_place() {
    let project = Project::with_feature(PASSING);
    for formats in ["--format json --format junit:/dev/stdout", "--format json:a --format junit:features/../a"] {
        assert!(project.ends(formats, 2).stderr.contains("the same place"));
    }
}

#[test]
fn a_killed_run_leaves_no_report() {
    let project = Project::with_feature(&format!("{PASSING}  Scenario: Slow\n    Given pause for 60s\n"))
        .file("out/run.json", STALE);
    let command = &mut project.command_line("--format json:out/run.json --format junit:out/junit.xml");
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("Scenario: Blue")), "a test is listed while the run goes on");
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(fs::read_dir(project.path("out")).unwrap().count(), 0);
}

#[test]
fn a_full_disk_fails_the_run_and_the_console_says_so() {
    let run = Project::with_feature(PASSING).ends("--format junit:/dev/full", 2);
    assert!(run.stderr.contains("cannot write the junit report"), "{}", run.stderr);
    assert!(run.stdout.contains("✗ Failed."), "{}", run.stdout);
}

#[test]
fn a_file_that_cannot_grow_is_removed() {
    let project = Project::with_feature(&format!("Feature: F\nScenario: S\n{}", "  Given set a to 1\n".repeat(2_000)));
    let script = r#"trap '' XFSZ; ulimit -f 8; exec "$0" --format json:out/run.json --format pretty:out/log.txt"#;
    let mut limited = Command::new("sh");
    limited.args(["-c", script, env!("CARGO_BIN_EXE_haibun")]).current_dir(project.path("")).env_clear();
    Ran::of(&mut limited).exits(2);
    assert_eq!(fs::read_dir(project.path("out")).unwrap().count(), 0);
}

#[test]
fn a_pipe_is_written_to_and_stays_a_pipe() {
    let project = Project::with_feature(PASSING);
    let pipe = project.path("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut child = project.command_line("--format junit:pipe").stdout(Stdio::null()).spawn().unwrap();
    assert!(project.read("pipe").trim_end().ends_with("</testsuites>"));
    assert!(child.wait().unwrap().success());
    assert!(fs::metadata(pipe).unwrap().file_type().is_fifo());
}

#[test]
fn standard_output_that_is_a_file_is_added_to() {
    let project = Project::with_feature(PASSING).file("log", "earlier\n");
    symlink("/dev/stdout", project.path("link")).unwrap();
    let log = File::options().append(true).open(project.path("log")).unwrap();
    Ran::of(project.command_line("--format json:link").stdout(log)).exits(0);
    let log = project.read("log");
    let report: serde_json::Value = serde_json::from_str(log.strip_prefix("earlier\n").unwrap()).unwrap();
    assert_eq!(report["exit_code"], 0);
}

#[test]
fn telemetry_on_standard_output_is_added_too() {
    let project = Project::with_feature(PASSING).file("log", "earlier\n");
    let log = File::options().append(true).open(project.path("log")).unwrap();
    Ran::of(project.command_line("--format otlp:/dev/stdout --format summary:/dev/null").stdout(log)).exits(0);
    assert!(project.read("log").starts_with("earlier\n{\"resource"));
}

#[test]
fn a_link_is_followed_and_kept() {
    let project = Project::with_feature(MIXED).file("kept/run.json", STALE);
    symlink("kept/run.json", project.path("latest.json")).unwrap();
    project.ends("--format json:latest.json", 1);
    assert!(project.path("latest.json").is_symlink());
    assert_eq!(project.json("kept/run.json")["exit_code"], 1);
    let permissions = |name| fs::metadata(project.path(name)).unwrap().permissions();
    assert_eq!(permissions("kept/run.json"), permissions("features/main.feature"));
}

#[test]
fn a_closed_standard_output_changes_no_verdict() {
    for (feature, code) in [(PASSING, 0), (MIXED, 1)] {
        let project = Project::with_feature(feature);
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Ran::of(project.command_line("--format json:run.json").stdout(writer));
        run.exits(code);
        assert_eq!((run.stderr.as_str(), &project.json("run.json")["exit_code"]), ("", &code.into()));
    }
}

#[test]
fn no_report_replaces_what_it_is_made_from() {
    let project = Project::with_feature(PASSING).file("config.json", "{}");
    project.ends("--format json:run.json", 0);
    let saved = project.read("run.json");
    for args in ["-f json:features/main.feature", "-f html:config.json", "report run.json -f html:./run.json"] {
        project.ends(args, 2).says("would replace");
    }
    let kept = ["features/main.feature", "config.json", "run.json"].map(|file| project.read(file));
    assert_eq!(kept, [PASSING, "{}", &saved]);
}

#[test]
fn a_report_can_give_its_successor_the_timings() {
    let project = Project::with_feature(PASSING);
    project.ends("--format json:run.json", 0);
    project.ends("--timings run.json --format json:./run.json", 0).never_says("none of these tests");
}
