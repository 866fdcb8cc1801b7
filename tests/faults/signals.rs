//! What is left after a signal.

use std::fs::File;
use std::process::{Child, Command, Stdio};

use crate::outputs::{FORMATS, assert_valid};
use crate::service::Service;
use crate::support::{Project, Ran};

fn make_pipe(project: &Project, name: &str) {
    assert!(Command::new("mkfifo").arg(project.path(name)).status().unwrap().success());
}

fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}

#[test]
fn a_signal_ends_children_sends_open_spans_and_leaves_every_report_whole() {
    let feature = "Feature: Long\nScenario: Running\n  Given run command \"sh -c 'exec sleep 600 > alive'\"\n\
        And set unreached to 1\nScenario: Waiting\n  Given set a to 1\n";
    for (name, exit_code) in [("INT", 130), ("TERM", 143)] {
        let (service, project) = (Service::start("a=b", ""), Project::with_feature(feature));
        make_pipe(&project, "alive");
        let mut command = project.command(&[&FORMATS[..], &["--with-steppers=process", "--jobs=1"]].concat());
        let child = command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &service.url).stderr(Stdio::piped()).spawn().unwrap();
        // The pipe opens once the command runs, and ends once it has gone.
        let alive = File::open(project.path("alive")).unwrap();
        signal(&child, name);
        Ran::from(child.wait_with_output().unwrap()).exits(exit_code).says("1 test(s) did not run");
        let (ended, has_ended) = std::sync::mpsc::channel();
        std::thread::spawn(move || ended.send(std::io::read_to_string(alive)));
        has_ended.recv_timeout(std::time::Duration::from_secs(60)).expect("the command outlived the run").unwrap();

        let exports = service.exports();
        for span in ["feature: Long", "scenario: Running", "step: run command", "command: sh", "was interrupted"] {
            assert!(exports.contains(span), "{span} was not sent");
        }
        assert_valid(&project);
        let tests = &project.json("out/json")["tests"];
        assert_eq!([&tests[0]["attempts"][0]["steps"][1]["status"], &tests[1]["status"]], ["not_run", "skipped"]);
        assert!(project.read("out/junit").contains("<error"));
        assert!(project.read("out/message").lines().last().unwrap().contains(r#""success":false"#));
    }
}

#[test]
fn a_run_that_is_killed_while_it_loads_leaves_no_stale_report() {
    let project = Project::with_feature("set a to 1\n");
    project.run(&["--format=junit:junit.xml"]).exits(0);
    make_pipe(&project, "slow.json");
    let mut child = project.command(&["--config=slow.json", "--format=junit:junit.xml"]).spawn().unwrap();
    let _being_read = File::create(project.path("slow.json")).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!project.path("junit.xml").exists());
}
