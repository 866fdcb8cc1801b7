//! Collectors that are slow, busy, wrong or gone: the receipt agrees with what they kept.

use std::time::Duration;

use crate::project::{FAILING, PASSING, Project, Run};
use crate::receiver::{Receiver, Reply};
use crate::telemetry::Telemetry;

const SPANS: usize = 222;

/// Several requests' worth of spans.
fn project(endpoint: String) -> Project {
    Project::large(2)
        .endpoint(endpoint)
        .env("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "37")
        .env("OTEL_BSP_SCHEDULE_DELAY", "600000")
}

/// Answers the first so many requests of traces with `reply`.
fn at_first(mut count: usize, reply: Reply) -> Receiver {
    Receiver::answering(move |signal| match count.checked_sub(1).filter(|_| signal == "traces") {
        Some(left) => {
            count = left;
            reply
        }
        None => Reply::Accept,
    })
}

fn on_both_transports(test: impl Fn(fn(&Receiver) -> String) + Sync) {
    std::thread::scope(|scope| {
        scope.spawn(|| test(Receiver::http));
        scope.spawn(|| test(Receiver::grpc));
    });
}

#[track_caller]
fn send_completes(project: &Project, run: &Run, receiver: &Receiver, spans: usize) {
    let saved = run.saved().unwrap();
    receiver.answer(|_| Reply::Accept);
    project.run(&["send", saved]).exits(0);
    assert_eq!((receiver.kept().spans.len(), receiver.kept().distinct_spans()), (spans, spans));
    assert!(!project.path(saved).exists());
}

#[test]
fn a_slow_collector_gets_every_span_in_requests_under_a_megabyte() {
    let receiver = Receiver::answering(|_| Reply::Slow(Duration::from_millis(20)));
    let run = Project::large(100).endpoint(receiver.http()).run(&["--format", "summary"]).exits(0);
    assert_eq!((run.span_counts(), receiver.kept().distinct_spans()), ([11_100, 0, 0, 0], 11_100));
    assert!(receiver.requests().iter().all(|request| request.bytes < 1_000_000));
}

/// More spans, by their size, than may wait in memory.
fn heavy(endpoint: String) -> Project {
    let rows = "      | 1 |\n".repeat(600);
    let name = "x".repeat(12_000);
    Project::new(&format!("Feature: {name}\n  Scenario Outline: Row\n    Given set a to \"<a> {name}\"\n    Examples:\n      | a |\n{rows}")).endpoint(endpoint)
}

#[test]
fn a_full_queue_holds_the_run_up_and_loses_nothing() {
    let receiver = at_first(4, Reply::Slow(Duration::from_secs(2)));
    let run = heavy(receiver.http()).run(&["--format", "summary"]).exits(0);
    assert_eq!((run.span_counts(), receiver.kept().distinct_spans()), ([1201, 0, 0, 0], 1201));
    assert!(receiver.requests().iter().map(|request| request.bytes).sum::<usize>() > 14_000_000);
}

#[test]
fn a_full_queue_for_a_closed_port_goes_to_the_saved_file() {
    let mut receiver = Receiver::stopped();
    let project = heavy(receiver.http());
    let run = project.run(&["--format", "summary"]).exits(0);
    assert_eq!(run.span_counts(), [0, 0, 1201, 0]);
    receiver.start();
    send_completes(&project, &run, &receiver, 1201);
}

#[test]
fn a_busy_collector_is_tried_again() {
    on_both_transports(|endpoint| {
        for reply in [Reply::Fail(503, 14), Reply::Throttle] {
            let receiver = at_first(3, reply);
            assert_eq!(project(endpoint(&receiver)).run(&["--otel-required"]).exits(0).span_counts(), [SPANS, 0, 0, 0]);
            assert_eq!(receiver.kept().spans.len(), SPANS);
        }
    });
}

#[test]
fn what_a_collector_stays_too_busy_for_is_saved() {
    on_both_transports(|endpoint| {
        let receiver = Receiver::answering(|_| Reply::Throttle);
        let project = project(endpoint(&receiver));
        let run = project.run(&[]).exits(0).says("HTTP 429");
        assert_eq!(run.span_counts(), [0, 0, SPANS, 0]);
        // Four requests at a time and one of metrics, each tried once a second.
        assert!(receiver.requests().len() <= 5 * 10, "Retry-After was ignored");
        send_completes(&project, &run, &receiver, SPANS);
    });
}

#[test]
fn rejected_data_is_counted_and_not_sent_again() {
    on_both_transports(|endpoint| {
        for (reply, rejected, cause) in [(Reply::Fail(400, 3), 74, "not today"), (Reply::Partial(5), 10, "too old")] {
            let receiver = at_first(2, reply);
            let run = project(endpoint(&receiver)).run(&["--otel-required"]).exits(2).says(cause);
            assert_eq!((run.span_counts(), run.saved()), ([SPANS - rejected, rejected, 0, 0], None));
            assert_eq!(receiver.kept().spans.len(), SPANS - rejected);
        }
    });
}

#[test]
fn whatever_a_collector_answers_the_receipt_agrees_with_it() {
    let replies = [
        Reply::Accept,
        Reply::Partial(3),
        Reply::Fail(400, 3),
        Reply::Fail(401, 16),
        Reply::Fail(503, 14),
        Reply::Page,
    ];
    on_both_transports(|endpoint| {
        for seed in 0..8 {
            let mut random = fastrand::Rng::with_seed(seed);
            let receiver = Receiver::answering(move |signal| {
                random.choice(replies).filter(|_| signal == "traces").unwrap_or(Reply::Accept)
            });
            let project = project(endpoint(&receiver));
            let run = project.run(&[]).exits(0);
            let counts @ [accepted, rejected, ..] = run.span_counts();
            assert_eq!((counts.iter().sum(), accepted), (SPANS, receiver.kept().spans.len()), "seed {seed}");
            if accepted + rejected < SPANS {
                send_completes(&project, &run, &receiver, SPANS - rejected);
            }
        }
    });
}

#[test]
fn a_wrong_key_is_named_and_loses_nothing() {
    on_both_transports(|endpoint| {
        let receiver = Receiver::answering(|_| Reply::Fail(401, 16));
        let project = project(endpoint(&receiver));
        let cause =
            if endpoint(&receiver).starts_with("http") { "HTTP 401" } else { "gRPC UNAUTHENTICATED: not today" };
        let run = project.run(&[]).exits(0).says(cause);
        assert_eq!(run.span_counts(), [0, 0, SPANS, 0]);
        project.run(&["send", run.saved().unwrap()]).exits(1).says(cause).says(run.saved().unwrap());
        send_completes(&project, &run, &receiver, SPANS);
    });
}

#[test]
fn a_collector_that_hangs_is_given_up_on_whatever_the_timeout() {
    on_both_transports(|endpoint| {
        let receiver = Receiver::answering(|_| Reply::Hang);
        let project = project(endpoint(&receiver)).env("OTEL_EXPORTER_OTLP_TIMEOUT", "0");
        let run = project.run(&[]).exits(0).says("no answer");
        assert_eq!(run.span_counts(), [0, 0, 2 * 37, 4 * 37]);
        send_completes(&project, &run, &receiver, SPANS);
    });
}

#[test]
fn a_request_that_never_got_through_the_handshake_is_unsent() {
    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let run = project(format!("https://{}", mute.local_addr().unwrap())).run(&[]).exits(0);
    assert_eq!(run.span_counts(), [0, 0, SPANS, 0]);
}

#[test]
fn a_web_page_confirms_nothing() {
    let receiver = Receiver::answering(|_| Reply::Page);
    assert_eq!(project(receiver.http()).run(&[]).exits(0).says("not OTLP").span_counts(), [0, 0, 0, SPANS]);
}

#[test]
fn a_closed_port_changes_no_verdict_unless_telemetry_is_required() {
    let mut receiver = Receiver::stopped();
    let failing = Project::new(FAILING).endpoint(receiver.http());
    let run = failing.run(&["--otel-required"]).exits(1).says("connection refused");
    let passing = Project::new(PASSING).endpoint(receiver.grpc());
    assert_eq!(passing.run(&[]).exits(0).says("connection refused").span_counts(), [0, 0, 4, 0]);
    passing.run(&["--otel-required"]).exits(2).says("not delivered");
    receiver.start();
    let saved = Telemetry::of_file(&failing.path(run.saved().unwrap()));
    send_completes(&failing, &run, &receiver, 5);
    assert_eq!((receiver.kept().logs, receiver.kept().metrics.len()), (saved.logs, 5));
}

/// A run whose first spans arrive, and whose collector then goes away.
fn interrupted(endpoint: fn(&Receiver) -> String) -> (Project, Receiver, std::process::Child) {
    let feature = format!("Feature: Long\n  Scenario: Long\n{}", "    Given pause for 0.1s\n".repeat(20));
    let mut receiver = Receiver::accepting();
    let project = Project::new(&feature).endpoint(endpoint(&receiver));
    let child = project.spawn(&[]);
    receiver.wait_for_a_span();
    receiver.stop();
    (project, receiver, child)
}

#[test]
fn sending_resumes_when_the_collector_does() {
    on_both_transports(|endpoint| {
        let (_project, mut receiver, child) = interrupted(endpoint);
        std::thread::sleep(Duration::from_millis(600));
        receiver.start();
        assert_eq!(Run::of(child).exits(0).span_counts(), [22, 0, 0, 0]);
        assert_eq!(receiver.kept().distinct_spans(), 22);
    });
}

#[test]
fn what_a_vanished_collector_missed_is_sent_later() {
    on_both_transports(|endpoint| {
        let (project, mut receiver, child) = interrupted(endpoint);
        let run = Run::of(child).exits(0).says("connection refused");
        let ([accepted, rejected, unsent, unconfirmed], kept) = (run.span_counts(), receiver.kept().spans.len());
        assert!(rejected == 0 && unsent > 0 && (accepted..=accepted + unconfirmed).contains(&kept), "{}", run.output);
        receiver.start();
        project.run(&["send", run.saved().unwrap()]).exits(0);
        assert_eq!(receiver.kept().distinct_spans(), 22);
    });
}

#[test]
fn a_backend_for_traces_alone_is_no_error_unless_it_was_named_for_logs() {
    on_both_transports(|endpoint| {
        let receiver =
            Receiver::answering(|signal| if signal == "traces" { Reply::Accept } else { Reply::Fail(404, 12) });
        let project = Project::new(PASSING).endpoint(endpoint(&receiver));
        assert_eq!(project.run(&["--otel-required"]).exits(0).says("takes no metrics").saved(), None);
        project
            .env("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT", receiver.http() + "/metrics")
            .run(&["--otel-required"])
            .exits(2);
    });
}

#[test]
fn saved_files_stay_within_their_cap() {
    let closed = Receiver::stopped();
    let project = Project::new(PASSING).endpoint(closed.http()).file(".haibun/otel/unsent-old.jsonl", "");
    std::fs::File::create(project.path(".haibun/otel/unsent-old.jsonl")).unwrap().set_len(256 << 20).unwrap();
    assert_eq!(project.run(&[]).exits(0).says("could not be saved").says("cap of 256 MiB").saved(), None);
}

#[test]
fn send_leaves_a_users_file_alone_and_keeps_what_is_refused_beside_it() {
    let project = Project::new(PASSING);
    project.run(&["--format", "otlp:run.jsonl"]).exits(0);
    let written = Telemetry::of_file(&project.path("run.jsonl"));
    let receiver = Receiver::answering(|signal| if signal == "traces" { Reply::Fail(400, 3) } else { Reply::Accept });
    let run = project.run(&["send", "run.jsonl", "--otel-endpoint", &receiver.http()]).exits(1);
    assert_eq!(Telemetry::of_file(&project.path("run.jsonl")), written);
    let rest = Telemetry::of_file(&project.path(run.saved().unwrap()));
    assert_eq!((rest.spans, rest.metrics), (written.spans, Vec::new()));
}

#[test]
fn send_names_a_broken_line_keeps_it_and_sends_the_others() {
    let receiver = Receiver::accepting();
    let project = Project::new(PASSING);
    project.run(&["--format", "otlp:run.jsonl"]).exits(0);
    let lines = format!("{{\"resourceSp\n{}", std::fs::read_to_string(project.path("run.jsonl")).unwrap());
    let project = project.file("unsent-1.jsonl", &lines).endpoint(receiver.http());
    project.run(&["send", "unsent-1.jsonl"]).exits(2).says("unsent-1.jsonl:1: not OTLP JSON");
    assert_eq!(std::fs::read_to_string(project.path("unsent-1.jsonl")).unwrap(), "{\"resourceSp\n");
    assert_eq!(receiver.kept().spans.len(), 4);
    project.run(&["send", "missing.jsonl"]).exits(2).says("cannot read missing.jsonl");
}

#[test]
fn the_receipts_command_can_be_pasted() {
    let receiver = Receiver::answering(|_| Reply::Fail(401, 16));
    let config = format!(r#"{{"otel": {{"endpoint": "{}"}}}}"#, receiver.http());
    let endpoint = receiver.http();
    for (config, args) in [("{}", &["--otel-endpoint", &endpoint][..]), (&config, &[])] {
        receiver.answer(|_| Reply::Fail(401, 16));
        let project = Project::new(PASSING).file("config.json", config);
        let run = project.run(args).exits(0);
        let command = run.output.split_once("run: haibun ").unwrap().1.lines().next().unwrap();
        assert!(command.ends_with(&format!(" --otel-endpoint {endpoint}")), "{command}");
        receiver.answer(|_| Reply::Accept);
        project.run(&command.split(' ').collect::<Vec<_>>()).exits(0).says(&format!("accepted by {endpoint}"));
    }
    let with_key = receiver.http().replace("//", "//key-7781@");
    receiver.answer(|_| Reply::Fail(401, 16));
    let run = Project::new(PASSING).run(&["--otel-endpoint", &with_key]).says("--otel-endpoint ENDPOINT");
    assert!(!run.output.contains("key-7781"), "{}", run.output);
}

#[test]
fn a_doubled_path_is_pointed_out() {
    let receiver = Receiver::answering(|_| Reply::Fail(404, 12));
    let run = Project::new(PASSING).run(&["--otel-endpoint", &format!("{}/v1/traces", receiver.http())]);
    run.says("the path became /v1/traces/v1/traces, so leave /v1/traces out");
}
