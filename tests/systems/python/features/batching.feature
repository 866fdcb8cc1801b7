Feature: A service whose SDK holds spans back for 5 seconds
  A scenario whose name starts with "Fails" must fail, and with the words that follow the colon.

  Background:
    Given once per run, the service holds spans back

  Scenario: Every check holds
    When I make an HTTP GET to "{service}/orders?queries=3&label=tea"
    Then trace has span "GET /orders"
    And span "SELECT *" is under "GET /orders"
    And span "SELECT orders" has attribute "label" of "tea"
    And trace has 3 spans named "SELECT *"
    And span "GET *" took less than 60000ms
    And trace has no failed spans
    And not trace has span "DELETE *"
    And every s observed in spans is variable {s}/service is "orders"

  Scenario: A count waits for the second batch
    When I make an HTTP GET to "{service}/orders"
    Then trace has span "SELECT orders"
    When I make an HTTP GET to "{service}/orders"
    Then trace has 2 spans named "SELECT orders"

  Scenario Outline: Fails: <words>
    When I make an HTTP GET to "{service}/orders?queries=3&label=tea&fail=1"
    Then <check>

    Examples:
      | check                                               | words                  |
      | trace has span "DELETE *"                           | no span is named       |
      | trace has 1 spans named "SELECT *"                  | the trace has 3 span   |
      | span "GET *" is under "SELECT *"                    | is under               |
      | span "SELECT *" has attribute "label" of "jam"      | has label of           |
      | span "GET *" took less than 0.001ms                 | is not less than       |
      | trace has no failed spans                           | the database is locked |
      | not trace has span "SELECT *"                       | SELECT                 |
      | every s observed in spans is matches s with "GET *" | does not match         |
