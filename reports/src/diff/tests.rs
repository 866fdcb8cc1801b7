use haibun_core::event::{FailureKind, Level, Status};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Options, Topic, compare};
use crate::record::{AttemptRecord, FailureRecord, Kind, LogRecord, NodeRecord, SnapshotRecord};

fn attempt(steps: Vec<NodeRecord>) -> AttemptRecord {
    let status = steps.iter().map(|step| step.status).max().unwrap_or(Status::Passed);
    let bare = json!({
        "number": 1, "status": "passed", "diagnostic": false, "trace_id": "", "span_id": "",
        "start_us": 0, "duration_us": 0, "steps": [],
    });
    AttemptRecord { status, steps, ..serde_json::from_value(bare).unwrap() }
}

fn step(name: &str, steps: Vec<NodeRecord>) -> NodeRecord {
    NodeRecord {
        duration_us: steps.iter().map(|step| step.duration_us).sum(),
        steps,
        ..NodeRecord::new(Kind::Step, name)
    }
}

fn span(name: &str, milliseconds: u64) -> NodeRecord {
    NodeRecord { duration_us: milliseconds * 1000, ..NodeRecord::new(Kind::Span, name) }
}

fn get(url: &str, status: u16) -> NodeRecord {
    let mut span = span("GET", 1);
    let attributes = json!({ "http.request.method": "GET", "url.full": url, "http.response.status_code": status });
    span.evidence.attributes = serde_json::from_value(attributes).unwrap();
    span
}

fn failed(node: NodeRecord, message: &str) -> NodeRecord {
    let failure: FailureRecord =
        serde_json::from_value(json!({ "kind": FailureKind::False.as_str(), "message": message })).unwrap();
    NodeRecord { status: Status::Failed, failure: Some(failure.into()), ..node }
}

fn holding(mut node: NodeRecord, state: Value) -> NodeRecord {
    node.evidence.snapshots.push(SnapshotRecord { source: "variables".into(), checkpoint: None, state });
    node
}

fn sentences(before: Vec<NodeRecord>, after: Vec<NodeRecord>) -> Vec<String> {
    let options = Options { labels: ["A".into(), "B".into()], ..Options::default() };
    compare(&attempt(before), &attempt(after), &options).into_iter().map(|difference| difference.sentence).collect()
}

#[test]
fn an_outage_comes_before_the_step_that_it_failed_and_later_steps_are_no_difference() {
    let unreached = NodeRecord { status: Status::NotRun, ..step("pay", vec![]) };
    let before = vec![
        step("ask", vec![get("http://shop:40001/stock/7?x=1", 503)]),
        failed(step("see", vec![]), "no stock"),
        unreached,
    ];
    let after = vec![
        step("ask", vec![get("http://shop:40002/stock/8", 200)]),
        step("see", vec![]),
        step("pay", vec![span("card", 900)]),
    ];
    let expected = [
        "`GET /stock/7` answered 503 in A, and 200 in B.",
        "They parted at `see`, which failed with \"no stock\" in A, and passed in B.",
    ];
    assert_eq!(sentences(before, after), expected);
}

#[test]
fn a_spike_is_blamed_on_the_deepest_span_that_has_it() {
    let tree =
        |milliseconds| vec![step("order", vec![step("price", vec![span("cache", 2), span("quote", milliseconds)])])];
    assert_eq!(sentences(tree(1200), tree(3)), ["`quote` took 1.20 s in A, and 3 ms in B."]);
    assert_eq!(sentences(tree(150), tree(3)), [""; 0], "too little time");
    assert_eq!(sentences(tree(2000), tree(1000)), [""; 0], "too small a factor");
}

#[test]
fn spans_are_counted_whatever_their_order() {
    let queries = |n| (0..n).map(|id| span(&format!("SELECT item {id}"), 0));
    let before = vec![step("list", [span("audit", 0), span("auth", 0)].into_iter().chain(queries(1)).collect())];
    let after = vec![step("list", queries(21).chain([span("auth", 0), span("mail", 0)]).collect())];
    let expected = [
        "`audit` ran under `list` in A, and not in B.",
        "`SELECT item 0` ran 1 time under `list` in A, and 21 times in B.",
        "`mail` ran under `list` in B, and not in A.",
    ];
    assert_eq!(sentences(before, after), expected);
}

#[test]
fn the_number_of_polls_is_no_difference() {
    let poll = |node| NodeRecord { speculative: true, ..node };
    let until = |misses| {
        let polls = std::iter::repeat_n(poll(failed(step("ready", vec![get("/ready", 503)]), "no")), misses);
        vec![step("until ready", polls.chain([poll(step("ready", vec![get("/ready", 200)]))]).collect())]
    };
    assert_eq!(sentences(until(5), until(0)), [""; 0]);
}

#[test]
fn a_changed_value_is_told_once_and_random_ones_never() {
    let tree = |total: u32, nick: &str, id: u32| {
        let body = json!({ "orderId": id, "lines": [{ "total": total }] }).to_string();
        let state = json!({ "nick": nick, "mail": format!("{nick}@example.org"), "body": body });
        vec![
            holding(step("set nick to 6 random characters", vec![]), state.clone()),
            holding(step("pay", vec![]), state),
        ]
    };
    let expected = "At `set nick to 6 random characters`, variable `body.lines[0].total` was 4 in A, and 5 in B.";
    assert_eq!(sentences(tree(4, "qwerty", 1), tree(5, "asdfgh", 2)), [expected]);
}

#[test]
fn a_warning_on_one_side_is_told_and_a_debug_message_is_not() {
    let logging = |messages: &[(Level, &str)]| {
        let mut node = step("pay", vec![]);
        let log =
            |&(level, message): &(Level, &str)| LogRecord { time_us: 0, level, message: message.into(), target: None };
        node.evidence.logs = messages.iter().map(log).collect();
        vec![node]
    };
    let before = logging(&[(Level::Warn, "cache is cold"), (Level::Warn, "took 12 ms")]);
    let after = logging(&[(Level::Debug, "connecting"), (Level::Warn, "took 7 ms")]);
    assert_eq!(sentences(before, after), ["Only A logged the warning \"cache is cold\"."]);
}

fn trees() -> impl Strategy<Value = NodeRecord> {
    let leaf = ("[ab]{1,2}", 0..2000_u64).prop_map(|(name, milliseconds)| span(&name, milliseconds));
    leaf.prop_recursive(4, 40, 5, |under| {
        ("[cd]", prop::collection::vec(under, 0..5)).prop_map(|(name, steps)| step(&name, steps))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_tree_differs_from_its_copy_by_exactly_what_is_added(tree in trees()) {
        let mut grown = tree.clone();
        grown.steps.insert(0, span("new", 0));
        let [tree, grown] = [tree, grown].map(|root| attempt(vec![root]));
        let topics = |before, after| compare(before, after, &Options::default()).iter().map(|it| it.topic).collect::<Vec<_>>();
        prop_assert_eq!(topics(&tree, &tree), []);
        prop_assert_eq!(topics(&tree, &grown), [Topic::Extra]);
        prop_assert_eq!(topics(&grown, &tree), [Topic::Missing]);
    }
}
