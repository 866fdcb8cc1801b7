//! The web server.

use crate::service::Service;
use crate::support::Ran;
use crate::{all_fail, narrative, project};

const START: &str = "webserver is listening on a free port\nuse base URL {WebServerStepper.url}";

#[test]
fn mounts_serve_their_files_and_indexes() {
    let project = narrative(&format!(
        r#"index files from "site"
        {START}
        serve files at /static from "assets"
        matches WebServerStepper.url with "http://127.0.0.1:*"
        http GET from /static/app.js webpage returns content "run()"
        http GET from /static webpage returns content "home"
        HTTP response URL matches regex "/static/$"
        HTTP response header Content-Type is "text/html; charset=utf-8"
        http GET from /staticapp.js webpage returns status 404
        http GET from /static/img/ webpage returns status 404
        http POST to /static/app.js webpage returns status 405
        http GET from / webpage contains ">a &amp; b.txt</a>"
        HTTP response body does not contain ".env"
        save match of "href=.([^>]+).>a" in HTTP response body to link
        compose target with "/{{link}}"
        http GET from target webpage returns content "both"
        show mounts
        show routes
        show ports"#
    ));
    let project = project.file("files/site/a & b.txt", "both").file("files/site/.env", "hidden");
    let project = project.file("files/assets/app.js", "run()").file("files/assets/index.html", "home");
    project.file("files/assets/img/a.png", "").run(&[]).exits(0).says("/static/ from").says("GET /static/*");
}

#[test]
#[cfg(unix)]
fn nothing_outside_the_folder_is_served() {
    let paths = [
        "/..%2Fprivate.txt",
        "/%2E%2E%2Fprivate.txt",
        "/..%5Cprivate.txt",
        "/out.txt",
        "/up/private.txt",
        "/.env",
        "/a%00",
    ];
    let checks: String = paths.map(|path| format!("http GET from {path} webpage returns status 404\n")).concat();
    let project = narrative(&format!(
        r#"index files from "site"
        {START}
        {checks}
        http GET from /in.txt webpage returns content "public"
        http GET from / webpage contains "in.txt"
        HTTP response body does not contain "out.txt""#
    ));
    let project =
        project.file("files/private.txt", "private").file("files/site/.env", "").file("files/site/a.txt", "public");
    for (link, target) in [("out.txt", "../private.txt"), ("up", ".."), ("in.txt", "a.txt")] {
        std::os::unix::fs::symlink(target, project.path("files/site").join(link)).unwrap();
    }
    project.run(&[]).exits(0);
}

#[test]
fn a_mount_that_cannot_work_fails() {
    let cases = [
        (r#"serve files from "../features""#, "is outside files"),
        (r#"serve files from "none""#, "there is no folder files/none"),
        ("serve files from \"a\"\nserve files at / from \"b\"", "already"),
        ("once per run, webserver is listening on a free port", "cannot start once per run"),
    ];
    all_fail("", &cases, |project| project.file("files/a/x", "").file("files/b/x", ""));
}

#[test]
fn tests_take_turns_at_a_fixed_port_and_fail_if_another_program_has_it() {
    let taken = Service::start();
    let (port, url) = (taken.address.port().to_string(), taken.url.clone());
    let rows: String = (0..12).map(|n| format!("| {n} |\n")).collect();
    let project = project(&format!(
        r#"Feature: Turns
        Scenario Outline: Site <n>
          Given serve files from "<n>"
          And the webserver is listening for "turns"
          And pause for 0.02s
          Then http GET from {url}/n.txt webpage returns content "<n>"
          Examples:
          | n |
          {rows}"#
    ));
    (0..12).for_each(|n| project.write(&format!("files/{n}/n.txt"), n.to_string()));
    let run = || Ran::of(project.command(&[]).env("HAIBUN_O_WEBSERVERSTEPPER_PORT", &port));
    run().exits(1).says("cannot listen on 127.0.0.1");
    drop(taken);
    run().exits(0);
}
