//! Haibun's own HTTP phrases.

use crate::all_fail;
use crate::service::{Service, closed_port};

#[test]
fn one_line_checks_send_their_own_plain_requests() {
    let (service, (_socket, closed)) = (Service::start(), closed_port());
    let project = service.narrative(&format!(
        r#"use Authorization Bearer header with "not-sent-here"
        set site to "{}"
        http site is listening
        http /a?status=500 is listening
        not http {closed} is listening
        http /realm/ webpage has an oidc endpoint
        http GET from /a?status=404 webpage returns status 404
        http "delete" to /a webpage returns status 200
        http PUT to /put webpage with "text/csv" body "a,b" returns status 200
        http GET from /order webpage returns content-type "application/json"
        http GET from /a?location=/b webpage returns header "Location" with "/b"
        http GET from /page webpage contains "Hello"
        http GET from /bytes?count=1 webpage returns content "xEND"
        http GET from /empty webpage returns no content"#,
        service.url
    ));
    project.run(&[]).exits(0);
    let received = service.received();
    assert!(received.iter().all(|request| request.header("authorization").is_none()));
    let put = received.iter().find(|request| request.method == "PUT").unwrap();
    assert_eq!((put.header("content-type"), &put.body[..]), (Some("text/csv"), &b"a,b"[..]));

    let (not_listening, no_answer) =
        (format!("http {closed} is listening"), format!("not http GET from {closed} webpage returns status 200"));
    let cases = [
        (not_listening.as_str(), "nothing is listening"),
        (&no_answer, "refused"),
        ("http /other webpage has an oidc endpoint", "names no `authorization_endpoint`"),
        ("http GET from /a webpage returns status 404", "not 404"),
        (r#"http GET from /page webpage returns content-type "text/html""#, "is not as expected"),
        (r#"http GET from /page webpage returns header "X-A" with "b""#, "is not in the response"),
        (r#"http GET from /page webpage contains "Bye""#, "lacks"),
        (r#"http GET from /page webpage returns content "Hello""#, "is not as expected"),
        ("http GET from /page webpage returns no content", "the body has 38 bytes"),
    ];
    all_fail(&service.as_base(), &cases, |project| project);
}

#[test]
fn rest_phrases_log_in_filter_and_log_out() {
    let service = Service::start();
    let lines = r#"
        set OK to 200
        set Item List to "/items"
        API user agent is "probe/1"
        use Authorization Basic header with "ada", "pass-word-1"
        request OAuth 2.0 access token from /token
        HTTP response property "access_token" is "issued-5f1c9"
        accept application/json using HTTP GET to Item List
        HTTP status is OK
        JSON response length is 3
        show JSON response count
        extract property "name" from 3rd item in JSON response into last
        extract property "id" from 0 item in JSON response into first
        variable last is "cocoa"
        variable first is "1"
        filter JSON response by "name" matching "tea$"
        filtered response length is 2
        show filtered response count
        for each filtered "id", make REST DELETE to Item List yielding status 200
        perform OAuth 2.0 logout from /bytes?count=0
        HTTP text response is "END"
        every request observed in http-trace is variable {request}/status is less than 400
        some request observed in http-trace is matches {request}/url with "*/items/1"
        some request observed in http-trace is variable {request}/method is "DELETE"
        every request observed in http-trace is variable {request}/time is less than 600000
        some host observed in http-trace hosts is variable {host}/count is 5"#;
    service.narrative(lines).run(&[]).exits(0).says("3 item(s)").says("2 item(s)");
    assert_eq!(
        service.requests(),
        ["GET /token", "GET /items", "DELETE /items/1", "DELETE /items/a%2Fb", "GET /bytes?count=0"]
    );
    let received = service.received();
    let sent = |name| received.iter().map(|request| request.header(name).unwrap_or_default()).collect::<Vec<_>>();
    let bearer = "Bearer issued-5f1c9";
    assert_eq!(sent("authorization"), ["Basic YWRhOnBhc3Mtd29yZC0x", bearer, bearer, bearer, ""]);
    assert_eq!(sent("accept"), ["*/*", "application/json", "*/*", "*/*", "*/*"]);
    assert_eq!(sent("user-agent"), ["probe/1"; 5]);

    let cases = [
        ("JSON response length is 2", "has 3 item(s), not 2"),
        ("filtered response length is 0", "no response has been filtered"),
        (r#"extract property "id" from 4th item in JSON response into x"#, "none at 4th"),
        (r#"extract property "id" from 0th item in JSON response into x"#, "is not a place"),
        (r#"extract property "size" from 1st item in JSON response into x"#, "no property \"size\""),
        ("request OAuth 2.0 access token from /order", "has no `access_token`"),
        ("make an HTTP GET to /order\nHTTP response property \"id\" is \"7\"", "$.id is 7"),
        (
            "filter JSON response by \"id\" matching \"3\"\nfor each filtered \"id\", make REST GET to /items yielding status 204",
            "/items/3 gave 200 OK, not 204",
        ),
    ];
    all_fail(&format!("{}\nmake an HTTP GET to /items", service.as_base()), &cases, |project| project);
}
