use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{Project, Ran};
use crate::{assert_verdicts, nodes, scenarios};

const ARGS: [&str; 6] = ["--with-steppers", "process", "--format", "json:run.json", "--format", "pretty"];

/// Starts a grandchild, and says when it is there. `stubborn` makes both ignore `SIGTERM`.
const FAMILY: &str = r#"[ "$1" = stubborn ] && trap '' TERM
sleep 600 &
echo "$$ $!" > pids.part && mv pids.part pids
echo ready
wait"#;

pub fn project(steps: &[&[&str]]) -> Project {
    Project::with_feature(&scenarios(steps)).file("family.sh", FAMILY)
}

/// Runs each list of steps as a scenario, and checks its verdict.
#[track_caller]
fn verdicts(cases: &[(&[&str], &str)]) -> (Ran, Value) {
    let (steps, expected): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
    let project = project(&steps).file("sub/note.txt", "in the folder");
    let ran = project.run(&ARGS);
    assert_verdicts(&project.json("run.json"), &expected);
    (ran, project.json("run.json"))
}

#[track_caller]
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "never: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_family_ends(project: &Project) {
    for pid in project.read("pids").split_whitespace() {
        // A zombie is dead, and only waits for a container's first process to reap it.
        let is_dead = || match std::fs::read_to_string(format!("/proc/{pid}/stat")) {
            Ok(stat) => stat.contains(") Z"),
            Err(_) => !signal("0", pid),
        };
        eventually(&format!("process {pid} ends"), is_dead);
    }
}

fn signal(name: &str, pid: &str) -> bool {
    Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, pid]).output().unwrap().status.success()
}

#[test]
fn a_command_passes_by_its_status() {
    verdicts(&[
        (&[r#"run command "true""#], ""),
        (&["run command true"], ""),
        (
            &[r#"run command "sh -c 'echo broken >&2; exit 3'""#],
            "exited with status 3\nit printed:\n  [standard error]\n  broken",
        ),
        (&[r#"run command "sh -c 'exit 3'" expecting status 3"#], ""),
        (&[r#"run command "true" expecting status 3"#], "exited with status 0, where status 3 was expected"),
        (&[r#"run command "sh -c 'kill -9 $$'""#], "was ended by SIGKILL"),
        (&[r#"not run command "false""#], ""),
        (&[r#"not run command "no-such-program""#], "cannot start `no-such-program`"),
        (&[r#"not run command "echo {slip}""#], "`slip` is not set"),
        (&[r#"run command "echo 'open""#], "never closed"),
        (&[r#"run command """#], "names no program"),
    ]);
}

#[test]
fn variables_go_in_after_the_words_are_split() {
    let (ran, _) = verdicts(&[
        (
            &[
                r#"set odd text to "a  b; $(exit) 'c {d}""#,
                r#"run command "printf [%s] {odd text} x{odd text}""#,
                r#"save output to got"#,
                r#"variable got is "[a  b; $(exit) 'c {d}][xa  b; $(exit) 'c {d}]""#,
            ],
            "",
        ),
        (&[r#"set program to "echo hi""#, r#"run command "{program}""#], "cannot start `echo hi`"),
        (&[r#"set line to "echo 'a  b'""#, "run command line", r#"output equals "a  b""#], ""),
        (&[r#"set word to "A=1""#, r#"run command "{word} true""#], "cannot start `A=1`"),
        (&[r#"run command "echo $HOME * | cat""#, r#"output equals "$HOME * | cat""#], ""),
    ]);
    ran.says("there is no shell, so `|` is passed on as an argument");
}

#[test]
fn a_command_has_input_an_environment_and_a_folder() {
    verdicts(&[
        (&[r#"run command "cat" with input "piped""#, r#"output equals "piped""#], ""),
        (&[r#"run command "wc -l""#, r#" """"#, " one", " two", r#" """"#, r#"output contains "2""#], ""),
        (&[r#"run command "cat""#, r#"output equals """#], ""),
        (
            &[
                r#"commands run with A set to "1 2""#,
                r#"run command "B=3 sh -c 'echo ${A} $B'""#,
                r#"output equals "1 2 3""#,
            ],
            "",
        ),
        (&[r#"commands run in "sub""#, r#"run command "cat note.txt""#, r#"output contains "the folder""#], ""),
        (&[r#"commands run in "nowhere""#], "there is no folder nowhere"),
    ]);
}

#[test]
fn output_is_checked_only_when_it_is_there_and_whole() {
    let both = r#"run command "sh -c 'echo out; echo err >&2'""#;
    verdicts(&[
        (&[both, r#"output contains "out""#, r#"output contains "err""#, r#"error output contains "err""#], ""),
        (&[both, r#"error output contains "out""#], r#"does not contain "out""#),
        (&[both, r#"output equals "err""#], "is not as expected"),
        (&[both, r#"run command "true""#, r#"output contains "out""#], "it printed nothing"),
        (&[r#"not output contains "x""#], "there is no command"),
        (&[r#"run command "head -c 17000000 /dev/zero""#, r#"not output contains "x""#], "passed the limit of 16 MiB"),
    ]);
}

#[test]
fn a_background_command_is_waited_for_and_its_crash_fails_the_test() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let open = format!("wait for port {}", listener.local_addr().unwrap().port());
    verdicts(&[
        (
            &[
                r#"start command "sh -c 'printf port=80; sleep 0.1; echo 80; sleep 600'""#,
                r#"wait for output matching "port=(\d+)" as port"#,
                r#"variable port is "8080""#,
                &open,
            ],
            "",
        ),
        (
            &[r#"start command "sh -c 'echo bad flag; exit 4'""#, r#"wait for output "ready""#],
            "exited with status 4\nit printed:\n  bad flag",
        ),
        (
            &[r#"start command "false""#, "save a free port to port", "not wait for port port"],
            "`false` exited with status 1",
        ),
        (&[r#"start command "true""#, r#"wait for output "ready""#], "exited with status 0 without printing"),
        (
            &[r#"start command "sh -c 'echo ready; exit 5'""#, r#"wait for output "ready""#, "pause for 1s"],
            "exited with status 5",
        ),
        (
            &[
                r#"start command "sh -c 'bye() { echo bye; exit 1; }; trap bye TERM; echo ready; sleep 600 & wait'""#,
                r#"wait for output "ready""#,
                r#"stop command "sh""#,
                r#"output contains "bye""#,
            ],
            "",
        ),
        (&[r#"stop command "sleep 1""#], "no background command"),
        (&["wait for port 70000"], "is not a port"),
    ]);
}

#[test]
fn waiting_gives_up() {
    let steps = scenarios(&[
        &["save a free port to port", "wait for port port"],
        &[r#"start command "sleep 600""#, r#"wait for output "x""#],
    ]);
    let project = Project::with_feature(&format!("@until(100ms)\n{steps}"));
    project.run(&ARGS).exits(1);
    assert_verdicts(&project.json("run.json"), &["nothing listened on port", r#"did not print "x" within 100ms"#]);
}

#[test]
fn a_command_is_a_span_whose_context_it_gets() {
    let (_, report) = verdicts(&[(&[r#"run command "printenv TRACEPARENT""#], "")]);
    let attempt = &report["tests"][0]["attempts"][0];
    let span = &attempt["steps"][0]["steps"][0];
    assert_eq!(span["name"], "command: printenv");
    assert_eq!(span["attributes"]["process.exit.code"], 0);
    let context = format!("00-{}-{}-01", attempt["trace_id"].as_str().unwrap(), span["span_id"].as_str().unwrap());
    assert_eq!(span["attachments"][0]["body"], context);
}

#[test]
fn secrets_in_a_command_and_its_output_are_masked() {
    let (ran, report) = verdicts(&[(
        &[
            r#"run command "printf %s%s marma lade-77""#,
            "save output to a",
            r#"run command "printf %s%s quin ce-1234""#,
            "save output to b",
            r#"run command "API_TOKEN={a} sh -c 'echo $API_TOKEN $1; false' --password {b}""#,
        ],
        "exited with status 1",
    )]);
    ran.never_says("marmalade-77").never_says("quince-1234").says("[masked] [masked]");
    assert!(!report.to_string().contains("marmalade-77") && !report.to_string().contains("quince-1234"));
}

#[test]
fn one_command_serves_the_whole_run() {
    let steps: &[&str] = &[
        r#"once per run, start command "sh family.sh""#,
        r#"wait for output "ready""#,
        r#"run command "sh -c 'kill -0 $(cat pids)'""#,
    ];
    for jobs in ["1", "4"] {
        let project = project(&[steps; 4]);
        project.run(&[&ARGS[..], &["--jobs", jobs]].concat()).exits(0);
        let report = project.json("run.json");
        let spans = report["tests"].as_array().unwrap().iter().flat_map(|test| nodes(&test["attempts"][0]));
        assert_eq!(spans.filter(|span| span["attributes"]["process.command_line"] == "sh family.sh").count(), 1);
        assert_family_ends(&project);
    }
}

#[test]
fn the_crash_of_a_shared_command_fails_later_tests() {
    let start = r#"once per run, start command "sh family.sh""#;
    let project = project(&[
        &[start, r#"wait for output "ready""#],
        &[start, r#"run command "sh -c 'kill -9 $(cat pids)'""#, r#"wait for output "never""#],
        &[start],
    ]);
    project.run(&[&ARGS[..], &["--jobs", "1"]].concat()).exits(1);
    assert_verdicts(&project.json("run.json"), &["", "was ended by SIGKILL", "was ended by SIGKILL"]);
}

#[test]
fn no_child_outlives_its_test() {
    let cases: [(&[&str], i32); 4] = [
        (&[r#"start command "sh family.sh""#, r#"wait for output "ready""#], 0),
        (&[r#"start command "sh family.sh stubborn""#, r#"wait for output "ready""#], 0),
        (&[r#"run command "sh -c 'sleep 600 & echo $! > pids'""#], 0),
        (&[r#"run command "sh family.sh stubborn""#], 1),
    ];
    for (steps, code) in cases {
        let project = project(&[steps]);
        let mut command = project.command(&[&ARGS[..], &["--step-timeout", "2s"]].concat());
        Ran::of(command.env("HAIBUN_O_PROCESSSTEPPER_STOP_TIMEOUT", "100ms")).exits(code);
        assert_family_ends(&project);
    }
}

#[test]
fn no_child_outlives_a_signal() {
    let start = |step: &str| -> (Project, Child) {
        let project = project(&[&[step, "pause for 600s"]]);
        let mut command = project.command(&ARGS);
        let runner = command
            .env("HAIBUN_O_PROCESSSTEPPER_STOP_TIMEOUT", "100ms")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        eventually("the command starts", || project.path("pids").exists());
        (project, runner)
    };
    for (name, code) in [("INT", Some(130)), ("TERM", Some(143)), ("KILL", None)] {
        for step in ["run command", "start command", "once per run, start command"] {
            let (project, mut runner) = start(&format!(r#"{step} "sh family.sh stubborn""#));
            assert!(signal(name, &runner.id().to_string()));
            assert_eq!(runner.wait().unwrap().code(), code, "{step}, {name}");
            assert_family_ends(&project);
        }
    }
}

#[test]
fn a_crash_is_not_hidden_by_an_early_end_or_anothers_port() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = format!("wait for port {}", listener.local_addr().unwrap().port());
    let crashing = r#"start command "sh -c 'sleep 0.3; exit 6'""#;
    let (ran, _) = verdicts(&[
        (&[crashing], "exited with status 6"),
        (&[crashing, &taken], "exited with status 6"),
        (&[r#"start command "sleep 600""#, &taken], ""),
    ]);
    if cfg!(target_os = "linux") {
        ran.says("`save a free port to port` finds another").says("so another program answers there");
    }
}

#[test]
fn output_can_lack_a_text() {
    let both = r#"run command "sh -c 'echo out; echo err >&2'""#;
    verdicts(&[
        (&[both, r#"output does not contain "x""#, r#"error output does not contain "out""#], ""),
        (&[both, r#"output does not contain "err""#], r#"contains "err""#),
        (&[both, "output does not contain slip"], "`slip` is not set"),
        (&[r#"output does not contain "x""#], "there is no command"),
        (&[r#"run command "printf 'caf\351'""#, r#"output does not contain "café""#], "is not UTF-8"),
    ]);
}
