use super::*;

#[test]
#[ignore = "needs Chromium"]
fn a_failure_leaves_evidence_and_its_rerun_more_but_no_password() {
    let site = Site::start();
    let project = Project::with_feature(&format!(
        r#"Feature: Evidence
        Scenario: Fails
          Given go to the form webpage
          And I input "open-sesame" for "Door code"
          And I type "-and-barley"
          And go to the "{}/calls.html" webpage
          When I click "Post"
          And I should see "posted"
          And using timeout of 100ms
          Then I should see "Goodbye"
        "#,
        site.url
    ));
    let ran = run(&project, &site, &["--rerun", "--format", "html:run.html", "--format", "junit:run.xml"]);
    ran.exits(1).says("/calls.html");
    for output in [ran.output(), project.read("run.json"), project.read("run.html"), project.read("run.xml")] {
        assert!(!output.contains("open-sesame") && !output.contains("-and-barley"));
    }
    let report = project.json("run.json");
    let [first, rerun] = items(&report["tests"][0], "attempts") else { panic!("{report:#}") };
    assert!(attachment(step(first, "Goodbye"), "screenshot.png").starts_with(PNG));
    assert_eq!(attachment(step(first, "Goodbye"), "page URL"), format!("{}/calls.html", site.url));
    assert_eq!(nodes(first).iter().filter(|node| !items(node, "attachments").is_empty()).count(), 1);

    for step in items(rerun, "steps") {
        assert!(attachment(step, "screenshot.png").starts_with(PNG));
    }
    assert!(attachment(step(rerun, "Goodbye"), "page.html").contains(">posted</p>"));
    let post = step(step(rerun, "Post"), "POST");
    assert_eq!([attachment(post, "request body"), attachment(post, "response body")], ["two lumps", "own"]);
}
