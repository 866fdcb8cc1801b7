//! Each check passes when it should, and fails when it should.

use crate::all_fail;
use crate::service::Service;
use crate::support::Project;

fn with_schemas(project: Project) -> Project {
    project
        .file(
            "schemas/order.json",
            r#"{"required": ["id"], "properties": {"lines": {"items": {"$ref": "line.json"}}}}"#,
        )
        .file("schemas/line.json", r#"{"required": ["item"], "properties": {"count": {"type": "integer"}}}"#)
        .file("schemas/strict.json", r#"{"properties": {"id": {"type": "string"}, "code": {"format": "email"}}}"#)
        .file("schemas/broken.json", r#"{"type": 3}"#)
}

#[test]
fn checks_that_hold() {
    let lines = r##"
        make an HTTP GET to "/order?status=201&set-cookie=sid%3Dabc-123;HttpOnly"
        HTTP status is 201
        HTTP status is 2xx
        HTTP response took less than 600000ms
        HTTP response header Content-Type is "application/json"
        HTTP response header content-type contains "json"
        HTTP response header Date matches regex "\d{4} \d\d:"
        HTTP response header ETag does not exist
        HTTP response cookie sid is "abc-123"
        HTTP response URL contains "/order?"
        HTTP response body does not contain "error"
        JSON at $.id is 7
        JSON at $.id is 7.0
        JSON at $.id is not "7"
        JSON at code is "7"
        JSON at $.paid is true
        JSON at $.note is null
        JSON at $.note exists
        JSON at $.gone does not exist
        JSON at $.gone is "#notpresent"
        JSON at $.total is more than 12
        JSON at $.total is less than 12.6
        JSON at $.key is "#uuid"
        JSON at $.lines has 2 items
        JSON at $.lines[?@.count > 1] has 1 item
        JSON at $.lines[?@.count > 5] has 0 items
        JSON at $.lines[*].item is ["tea", "cocoa"]
        JSON at "$.lines[?@.item == 'tea'].count" is 2
        JSON at $.lines contains {"item": "cocoa"}
        JSON at $.tags contains 3
        JSON at $.tags does not contain "ne"
        JSON at $.buyer.city contains "ond"
        set seven to 7
        JSON at $.id is seven
        JSON at $.code is seven
        save JSON at $.buyer.name to name
        JSON at $[?@.name == '{name}'].city is "London"
        JSON at $.buyer is {"city": "#string", "name": "{name}"}
        JSON response contains:
          """
          {"id": {seven}, "lines": [{"count": 1}, {"item": "tea"}], "buyer": {"city": "London"}, "x": "#notpresent"}
          """
        JSON response matches schema "schemas/order.json"
        JSON at $.lines matches schema:
          """
          {"items": {"$ref": "schemas/line.json"}, "minItems": 2}
          """
        save JSON at $.total to total
        variable total is more than 12
        save JSON at $.lines to lines
        save JSON at $.big to big
        JSON at $.lines is lines
        make an HTTP POST to /copy with {"lines": {lines}, "big": {big}}
        make an HTTP GET to /page
        save match of "value=.([^>]+).>" in HTTP response body to form
        variable form is "f-42"
        save HTTP response header Content-Length to length
        HTTP response header Content-Length is length
        write HTTP response body to "out/page.html"
        text at "out/page.html" contains "Hello""##;
    let service = Service::start();
    with_schemas(service.narrative(lines)).run(&[]).exits(0);
    let copy = r#"{"lines": [{"item":"tea","count":2},{"item":"cocoa","count":1}], "big": 9007199254740993}"#;
    assert_eq!(service.received()[1].body, copy);
}

#[test]
fn checks_that_fail_say_why() {
    let cases = [
        ("HTTP status is 404", "gave 200 OK, not 404"),
        ("HTTP status is 4xx", "gave 200 OK, not 4xx"),
        ("HTTP status is 20", "a class such as 2xx"),
        ("HTTP response took less than 0ms", "the response took"),
        (r#"HTTP response header Content-Type is "json""#, "the header content-type is not as expected"),
        (r#"HTTP response header ETag is not "a""#, "the header etag is not in the response"),
        ("HTTP response header Date does not exist", "the header date is there"),
        ("HTTP response cookie sid exists", "the cookie sid is not in the response"),
        (r#"HTTP response body contains "coffee""#, r#"which lacks "coffee""#),
        (r#"HTTP response body does not contain "tea""#, r#"the body contains "tea""#),
        (r#"HTTP response URL matches regex "^/order""#, "does not match ^/order"),
        (r#"JSON at $.id is "7""#, r#"$.id is 7, not "7""#),
        ("JSON at $.code is 7", r#"$.code is "7", not 7"#),
        ("JSON at $.id is not 7", "$.id is 7"),
        ("JSON at $.gone is null", "$.gone is not in the response"),
        ("JSON at $.gone does not contain 1", "$.gone is not in the response"),
        ("JSON at $.lines[?@.count > 5] exists", "is not in the response"),
        ("JSON at $.total is more than 12.5", "not more than 12.5"),
        ("not JSON at $.code is less than 9", "not a number"),
        (r#"JSON at $.buyer does not contain "city""#, r#"which cannot contain "city""#),
        (r##"JSON at $.id is "#notpresent""##, "$.id is 7"),
        ("JSON at $.lines has 3 items", "$.lines has 2 item(s), not 3"),
        (r#"JSON at $.tags is [3, "new"]"#, r#"$.tags[0] is "new", not 3"#),
        (r#"JSON at $.tags contains [3, 3]"#, "$.tags has no item like 3"),
        (r#"JSON at $.buyer is {"city": "London"}"#, "$.buyer.name is not expected"),
        (
            r##"JSON response contains {"note": "#notnull", "x": 1}"##,
            r##"$.note is null, not "#notnull"; $.x is missing"##,
        ),
        (r#"JSON response matches schema "schemas/strict.json""#, r#"at $/id: 7 is not of type "string"; at $/code"#),
        (r#"not JSON response matches schema "schemas/broken.json""#, "the schema cannot be used"),
        (r#"not JSON response matches schema "schemas/none.json""#, "cannot read schemas/none.json"),
        ("not JSON at $.lines[ exists", "is not a JSONPath"),
        ("not JSON at $[?((((((((@.a))))))))] exists", "past the limit of 8 brackets"),
        (r#"not JSON response is {"a": }"#, "is not JSON"),
        (r#"not HTTP response body matches regex "(""#, "unclosed group"),
        ("save JSON at $.gone to x", "$.gone is not in the response"),
        ("make an HTTP GET to /page\nnot JSON at $.error exists", "is not JSON"),
    ];
    let service = Service::start();
    all_fail(&format!("{}\nmake an HTTP GET to /order", service.as_base()), &cases, with_schemas);
}

#[test]
fn a_partial_match_shows_a_diff_of_only_what_was_asked() {
    let service = Service::start();
    let project = service.narrative(
        r#"make an HTTP GET to /order
        JSON response contains {"id": 7, "buyer": {"city": "Paris"}}"#,
    );
    let ran = project.run(&[]);
    ran.exits(1).says(r#"$.buyer.city is "London", not "Paris""#);
    let output = ran.output();
    let changed = output.lines().map(str::trim).filter(|line| line.starts_with(['-', '+']) && line.contains("\": "));
    let changed: Vec<_> = changed.map(|line| line.replace(' ', "")).collect();
    assert_eq!(changed, [r#"-"city":"Paris""#, r#"+"city":"London""#], "{output}");
}

#[test]
fn a_list_is_checked_item_by_item() {
    let service = Service::start();
    let holding = r#"make an HTTP GET to /states
        JSON at $.items[?@.id==1].tags has 2 items
        JSON at $.items[?@.id==2].tags has 0 items
        JSON at $.items[*].tags[*] has 2 items
        JSON at $.items[?@.id==1].tags contains "x"
        JSON at $.items[*].st does not contain "lost"
        JSON at $.items[*].st is not "lost"
        JSON at $.items[*].st matches regex "^(ok|bad)$"
        not JSON at $.items[*].st matches regex "lost""#;
    service.narrative(holding).run(&[]).exits(0);
    let cases = [
        ("JSON at $.items[?@.id==1].tags has 1 item", "has 2 item(s), not 1"),
        ("JSON at $.items[*].tags has 2 items", "selects several arrays"),
        ("JSON at $.itemz[*] has 0 items", "is not in the response"),
        (r#"JSON at $.itemz[*].st does not contain "bad""#, "is not in the response"),
        (r#"JSON at $.items[*].sd does not contain "bad""#, "is not in the response"),
        (r#"JSON at $.items[*].tags does not contain "x""#, r#"contains "x""#),
        (r#"JSON at $.items[?@.id==2].st does not contain "ba""#, r#"contains "ba""#),
        (r#"JSON at $.items[*].st is not "bad""#, r#"an item of $.items[*].st is "bad""#),
        (r#"not JSON at $.items[*].st is "bad""#, "selects several values"),
        (r#"JSON at $.items[*].st matches regex "ok""#, r#"is "bad", which does not match"#),
        (r#"not JSON at $.items[*].st matches regex "ok""#, r#"is "bad", which does not match"#),
        (r#"JSON at $.items matches regex "ok""#, "which is not text"),
    ];
    all_fail(&format!("{}\nmake an HTTP GET to /states", service.as_base()), &cases, |project| project);
}

#[test]
fn text_in_another_encoding_gives_no_answer() {
    let service = Service::start();
    let cases = [
        (r#"HTTP response body does not contain "café""#, "charset=iso-8859-1) is not UTF-8"),
        (r#"not HTTP response body contains "café""#, "is not UTF-8"),
        (r#"text at "latin.txt" does not contain "café""#, "is not UTF-8"),
    ];
    let setup = format!("{}\nmake an HTTP GET to /latin", service.as_base());
    all_fail(&setup, &cases, |project| project.file("latin.txt", b"caf\xe9"));
}

#[test]
fn phrases_that_users_guess() {
    let service = Service::start();
    let holding = r#"When I send a POST request to "/a" with {"n": 1}
        When I send a GET request to "/order"
        Then the response status is 200
        HTTP status is not 5xx
        JSON at $.id is greater than 6"#;
    service.narrative(holding).run(&[]).exits(0);
    assert_eq!(service.requests(), ["POST /a", "GET /order"]);
    let cases = [
        ("the response status is 404", "gave 200 OK, not 404"),
        ("HTTP status is not 2xx", "gave 200 OK"),
        ("JSON at $.id is greater than 7", "not more than 7"),
    ];
    all_fail(&format!("{}\nI send a GET request to /order", service.as_base()), &cases, |project| project);
}
