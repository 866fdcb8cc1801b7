use std::process::Stdio;

use crate::support::{Project, Ran};

#[test]
fn locks_hold_between_the_processes_of_nextest() {
    // Taken in the order written, these would deadlock. Neither name would do as that of a file.
    let (long, odd) = (format!("@lock({})", "é".repeat(100)), "@lock(../a)");
    let scenario = |n: usize| {
        let tags = if n.is_multiple_of(2) { [&long, odd] } else { [odd, &long] }.join(" ");
        format!("{tags}\nScenario: S{n}\n  When I run command \"sh -c 'mkdir held && sleep 0.5 && rmdir held'\"\n")
    };
    let project = Project::with_feature(&format!("Feature: F\n{}", (0..4).map(scenario).collect::<String>()));
    let start = |n| {
        let name = format!("features/main.feature::S{n}");
        let mut command = project.command(&["--exact", &name, "--with-steppers", "process", "--format", "json"]);
        command.env("NEXTEST", "1").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let runs = [0, 1, 2, 3].map(start).map(|child| Ran::from(child.wait_with_output().unwrap()));
    runs.iter().for_each(|run| _ = run.exits(0));
    assert!(runs.iter().any(|run| run.stdout.contains("waiting for another process's lock")));
}
