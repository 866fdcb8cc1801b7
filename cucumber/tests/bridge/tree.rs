//! Closures get the tree that cucumber-rs's own parser would give them.

use std::cell::RefCell;
use std::rc::Rc;

use cucumber::feature::Ext;
use cucumber::gherkin::{Feature, GherkinEnv};
use haibun_cucumber::WorldExt;

use crate::Base;
use crate::world::Pantry;

const FEATURE: &str = r#"@outer
Feature: Trees
  Some words
    and some more

  Background: First
    Given a label
    And this list:
      | a | b\|c |
      | 1 |      |

  @own @twice
  Scenario: Texts
    About them
    When plain:
      """
      one

        two
      """
    But typed:
      ```json
      {}
      ```
    Then empty:
      """
      """
    * indented:
      """
          deep
      """

  Rule: Empty

    Scenario: Nothing more
      Given a label

  @ruled
  Rule: Rows
    Background:
      When a label

    Scenario Outline: Row <n>
      Given there are <n> jars
        | <n> |

      @first
      Examples: Small
        | n |
        | 1 |
        | 2 |

      Examples:
        | n |
        | 3 |
"#;

/// Byte offsets are the one thing that our tree lacks.
fn without_spans(tree: &impl std::fmt::Debug) -> Vec<String> {
    let is_kept = |line: &&str| !line.starts_with("start: ") && !line.starts_with("end: ");
    format!("{tree:#?}").lines().map(str::trim).filter(is_kept).map(Into::into).collect()
}

#[tokio::test]
async fn a_filter_sees_the_same_tree_on_both_runners() {
    let base = Base::new(FEATURE);
    let path = base.features().join("main.feature").canonicalize().unwrap();
    let theirs = Feature::parse_path(path, GherkinEnv::default()).unwrap().expand_examples().unwrap();
    let names = Rc::new(RefCell::new(Vec::new()));
    let seen = names.clone();
    let suite = Pantry::haibun().with_args(base.args(&[])).filter(move |feature, rule, scenario| {
        let (ours, theirs) = (without_spans(feature), without_spans(&theirs));
        ours.windows(4).zip(theirs.windows(4)).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
        assert_eq!(ours.len(), theirs.len());
        seen.borrow_mut().push(format!("{}/{}", rule.map_or("", |rule| &rule.name), scenario.name));
        scenario.tags.contains(&"first".into())
    });
    assert_eq!(suite.run(base.features()).await.exit_code(), 0);
    assert_eq!(*names.borrow(), ["/Texts", "Empty/Nothing more", "Rows/Row 1", "Rows/Row 2", "Rows/Row 3"]);
    base.report().has(&["passed"; 2]);
}
