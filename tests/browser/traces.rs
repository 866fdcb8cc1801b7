use super::*;

#[test]
#[ignore = "needs Chromium"]
fn requests_are_spans_and_only_visited_origins_get_their_context() {
    let (site, other) = (Site::start(), Site::start());
    // Another host name makes it another site, whose frames get a process of their own.
    let (ours, theirs) = (&site.url, other.url.replace("127.0.0.1", "localhost"));
    let project = Project::with_feature(&format!(
        r#"go to the "{ours}/calls.html?other={theirs}" webpage
        click "Own"
        see "own;"
        click "Other"
        see "own;other;"
        click "Away"
        see "own;other;redirected;"
        click "Worker"
        see "worked"
        click "Frame"
        click "Slow"
        page has settled
        not not see "slow answer"
        some host observed in http-trace hosts is matches host with "localhost*"
        go to the "{theirs}/form.html" webpage
        click "Break"
        go to the "{ours}/calls.html?other={theirs}" webpage
        click "Other"
        see "other;"
        "#
    ));
    run(&project, &site, &[]).exits(0);
    let report = project.json("run.json");
    let attempt = &report["tests"][0]["attempts"][0];
    let requests = |name| {
        let spans = items(step(attempt, name), "steps").iter().filter(|span| span["name"] == "GET");
        let attributes = spans.map(|span| (&span["attributes"], span["span_id"].as_str().unwrap()));
        attributes
            .map(|(of, id)| (format!("{} {}", of["url.full"].as_str().unwrap(), of["http.response.status_code"]), id))
            .collect::<Vec<_>>()
    };
    let urls = |name| requests(name).into_iter().map(|(url, _)| url).collect::<Vec<_>>();
    assert_eq!(urls(r#"click "Own""#), [format!("{ours}/api/own 200")]);
    assert_eq!(
        urls("Away"),
        [format!("{ours}/api/away?to={theirs}/api/redirected 303"), format!("{theirs}/api/redirected 200")]
    );
    assert_eq!(urls("Worker"), [format!("{theirs}/api/worker 200")]);
    assert_eq!(step(step(attempt, "calls.html"), "page load")["kind"], "span");
    assert!(nodes(attempt).iter().any(|span| span["attributes"]["url.full"] == format!("{theirs}/done.html")));

    for (path, name) in [("/calls.html", "calls.html"), ("/api/own", r#"click "Own""#)] {
        let (.., sent) = site.visits().into_iter().find(|(_, visited, _)| visited == path).unwrap();
        assert_eq!(sent.unwrap(), format!("00-{}-{}-01", attempt["trace_id"].as_str().unwrap(), requests(name)[0].1));
    }
    let traced: Vec<_> =
        other.visits().into_iter().filter(|(method, _, sent)| sent.is_some() || method != "GET").collect();
    assert!(matches!(&traced[..], [(_, path, _)] if path == "/form.html"), "{traced:?}");

    let logs: Vec<_> = items(step(attempt, "Break"), "logs").iter().filter(|log| log["level"] == "error").collect();
    assert_eq!(logs[0]["message"], r#"out of tea {"cups":"0"}"#);
    assert!(logs[1]["message"].as_str().unwrap().starts_with("Uncaught TypeError"));
}
