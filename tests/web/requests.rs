//! What reaches the server.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::service::Service;
use crate::{all_fail, narrative, project};

#[test]
fn use_lasts_for_the_test_and_add_for_one_request() {
    let service = Service::start();
    let lines = r#"
        set who to "Ada"
        use header X-Team with "red {who}"
        add request header X-Once with "1"
        add query parameter q with "a&b c"
        add query parameters:
          | q    | {who} |
          | page | 2     |
        make an HTTP GET to "/a?x=1"
        add request headers:
          | X-Team | blue |
        make an HTTP purge to /b
        make an HTTP POST to /c
        stop using header X-Team
        make an HTTP DELETE to /d"#;
    service.narrative(lines).run(&[]).exits(0);
    assert_eq!(service.requests(), ["GET /a?x=1&q=a%26b+c&q=Ada&page=2", "PURGE /b", "POST /c", "DELETE /d"]);
    let received = service.received();
    let headers: Vec<_> = received.iter().map(|request| (request.header("x-team"), request.header("x-once"))).collect();
    assert_eq!(headers, [(Some("red Ada"), Some("1")), (Some("blue"), None), (Some("red Ada"), None), (None, None)]);
    assert_eq!(received[2].header("content-length"), Some("0"));
}

#[test]
fn the_base_url_keeps_its_path_and_can_be_a_setting() {
    let service = Service::start();
    let project = narrative(&format!(
        r#"make an HTTP GET to /a
        set origin to "{}"
        set host to "{}"
        set path to "/b/c"
        make an HTTP GET to {{origin}}{{path}}
        make an HTTP GET to "http://{{host}}/d{{path}}""#,
        service.url, service.address
    ));
    let mut command = project.command(&[]);
    crate::support::Ran::of(command.env("HAIBUN_O_HTTP_BASE_URL", format!("{}/v1/?k=1", service.url))).exits(0);
    assert_eq!(service.requests(), ["GET /v1/a?k=1", "GET /b/c", "GET /d%2Fb%2Fc"]);
}

#[test]
fn bodies_are_filled_in_for_their_type() {
    let service = Service::start();
    let lines = r#"
        set count to 3
        set name to "a<b&c"
        make an HTTP POST to /json with {"n": {count}, "text": "{count}", "name": {name}}
        make an HTTP PUT to /xml with body:
          """xml
          <a>{name}</a>
          """
        make an HTTP POST to /text
          """
          {name}!
          """
        make an HTTP POST to /graphql with literal body:
          """
          {"query": "{ hero }"}
          """
        make an HTTP POST to /file with body from "a.png"
        use header Content-Type with "application/json"
        add form field name with name
        make an HTTP POST to /form
        add request header Content-Type with "application/x-www-form-urlencoded"
        make an HTTP POST to /typed with "v={name}""#;
    service.narrative(lines).file("a.png", b"\0{name}").run(&[]).exits(0);
    let received = service.received();
    let bodies: Vec<_> = received
        .iter()
        .map(|sent| (sent.header("content-type").unwrap(), str::from_utf8(&sent.body).unwrap()))
        .collect();
    let expected = [
        ("application/json", r#"{"n": 3, "text": "3", "name": "a<b&c"}"#),
        ("application/xml", "<a>a&lt;b&amp;c</a>"),
        ("text/plain; charset=utf-8", "a<b&c!"),
        ("application/json", r#"{"query": "{ hero }"}"#),
        ("image/png", "\0{name}"),
        ("application/x-www-form-urlencoded", "name=a%3Cb%26c"),
        ("application/x-www-form-urlencoded", "v=a%3Cb%26c"),
    ];
    assert_eq!(bodies, expected);
}

#[test]
fn any_value_arrives_as_it_was_also_through_a_waypoint() {
    let (service, mut runner) = (Service::start(), TestRunner::deterministic());
    let texts = r#"x[a-c"'\\/?#&=%+{}<> é😀\n\t.]{0,12}x"#;
    let values: Vec<String> =
        (0..40).map(|_| any_with::<String>(texts.into()).new_tree(&mut runner).unwrap().current()).collect();
    let calls: String = (0..values.len()).map(|n| format!("read file \"v/{n}\" into value\nposted value\n")).collect();
    let project = service.narrative(&format!(
        r#"Activity: Post
        make an HTTP POST to "/echo/{{v}}?q={{v}}" with body:
          """
          {{"quoted": "<{{v}}>", "bare": {{v}}}}
          """
        waypoint posted {{v}}

        {calls}"#
    ));
    values.iter().enumerate().for_each(|(n, value)| project.write(&format!("v/{n}"), value));
    project.run(&[]).exits(0);
    assert_eq!(service.received().len(), values.len());
    for (request, value) in service.received().iter().zip(&values) {
        assert_eq!(request.json(), json!({"quoted": format!("<{value}>"), "bare": value}));
        let (segment, query) = request.target.strip_prefix("/echo/").unwrap().split_once("?q=").unwrap();
        let url = reqwest::Url::parse(&format!("x:?{query}")).unwrap();
        assert_eq!(url.query_pairs().collect::<Vec<_>>(), [(value.into(), "".into())]);
        assert!(segment == query && !segment.contains('/'), "{segment}");
    }
}

#[test]
fn a_file_makes_a_form_multipart() {
    let service = Service::start();
    let lines = r#"
        add form field title with "Plan"
        add multipart file upload from "docs/plan.txt"
        make an HTTP POST to /upload"#;
    service.narrative(lines).file("docs/plan.txt", "step one").run(&[]).exits(0);
    let request = &service.received()[0];
    let boundary = request.header("content-type").unwrap().strip_prefix("multipart/form-data; boundary=").unwrap();
    assert_eq!(
        str::from_utf8(&request.body).unwrap().replace(boundary, "B").replace("\r\n", "|"),
        "--B|Content-Disposition: form-data; name=\"title\"||Plan|\
         --B|Content-Disposition: form-data; name=\"upload\"; filename=\"plan.txt\"|Content-Type: text/plain||step one|--B--|"
    );
}

#[test]
fn each_scenario_has_its_own_cookies() {
    let service = Service::start();
    let feature = format!(
        r#"Feature: Cookies
        Background:
          Given {}
        Scenario: In
          When I make an HTTP GET to "/in?status=302&location=/home&set-cookie=sid%3Dfirst-81"
          And I use cookie theme with "dark-17"
          And I make an HTTP GET to "/out?set-cookie=sid%3D;Max-Age%3D0"
          And I make an HTTP GET to /after
          And I clear HTTP cookies
          And I make an HTTP GET to /cleared
          And I make an HTTP GET to "/again?set-cookie=sid%3Dsecond-82"
        Scenario: Stranger
          When I make an HTTP GET to /stranger"#,
        service.as_base()
    );
    project(&feature).run(&["--jobs", "1"]).exits(0);
    let received = service.received();
    let cookies: Vec<_> = received.iter().map(|request| request.header("cookie").unwrap_or_default()).collect();
    assert_eq!(cookies, ["", "sid=first-81", "sid=first-81; theme=dark-17", "theme=dark-17", "", "", ""]);
}

#[test]
fn a_request_that_cannot_be_made_is_an_error_even_under_not() {
    let service = Service::start();
    let cases = [
        ("not make an HTTP GET to /a/{typo}", "`typo` is not set"),
        (r#"maybe make an HTTP POST to /a with {"a": "{typo}"}"#, "`typo` is not set"),
        (r#"not use header X-A with "a {typo}""#, "`typo` is not set"),
        ("set id to \"..\"\nnot make an HTTP DELETE to /items/{id}", "cannot be a segment"),
        ("read file \"two.txt\" into lines\nnot use header X-A with lines", "cannot hold a line break"),
        (r#"not use header "a b" with "c""#, "cannot be the name of a header"),
        (r#"not make an HTTP "G T" to /a"#, "is not an HTTP method"),
        ("not make an HTTP GET to file:///a", "does not start with http://"),
        ("add form field a with 1\nnot make an HTTP POST to /a with [1]", "both form fields and a body"),
        ("stop using header Autorization", "is not in use"),
        (r#"use cookie a with "b; Domain=c""#, "cannot hold `;`"),
        ("not HTTP status is 200", "no HTTP request has been made"),
    ];
    all_fail(&service.as_base(), &cases, |project| project.file("two.txt", "a\r\nX-B: b"));
    assert_eq!(service.requests(), [""; 0]);
    narrative("make an HTTP GET to /a").run(&[]).exits(1).says("there is no base URL");
}

#[test]
fn a_request_is_resent_until_its_check_holds_or_is_hopeless_or_late() {
    let service = Service::start();
    let lines = r#"
        add request header X-Job with "j1"
        make an HTTP GET to /job?then=done
        resend the HTTP request until JSON at $.state is "done", giving up if JSON at $.state is "failed"
        resend the HTTP request until HTTP status is 200"#;
    service.narrative(lines).run(&[]).exits(0);
    assert_eq!(service.received().iter().map(|request| request.header("x-job")).collect::<Vec<_>>(), [Some("j1"); 3]);
    let cases = [
        (
            r#"make an HTTP GET to /job?then=failed
            resend the HTTP request every 1ms for 1m until JSON at $.state is "done", giving up if JSON at $.state is "failed""#,
            "gave up after 3 request(s), as `JSON at $.state is \"failed\"`",
        ),
        (
            "make an HTTP GET to /page\nresend the HTTP request every 10ms for 30ms until HTTP status is 201",
            "gave up after 30ms",
        ),
        ("make an HTTP GET to /order\nresend the HTTP request until JSON at $.id is typo", "`typo` is not set"),
    ];
    all_fail(&service.as_base(), &cases, |project| project);
}

#[test]
fn until_sends_the_added_parts_with_every_try() {
    let service = Service::start();
    let lines = r#"
        use HTTP timeout of 200ms
        add query parameter q with "kept"
        until make an HTTP GET to /never-at-first
        use HTTP timeout of 1m
        make an HTTP GET to /next"#;
    service.narrative(lines).run(&[]).exits(0);
    let mut requests = service.requests();
    assert!(requests.len() > 2);
    requests.dedup();
    assert_eq!(requests, ["GET /never-at-first?q=kept", "GET /next"]);
}
