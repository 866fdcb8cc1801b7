@gherkin
Feature: Standard Gherkin
  Each scenario starts afresh, and they run side by side.
  All the steps of the narratives work here too.

  Background:
    Given set bottles as number to 0

  Scenario: One scenario changes a variable
    When increment bottles
    Then variable bottles is 1

  Scenario: Another does not see that
    Then variable bottles is 0

  Scenario: Shared set-up runs once
    Given once per run, set batch to 8 random characters
    Then variable batch exists

  Rule: A crate holds twelve bottles

    Scenario Outline: Packing <count> bottles
      When whenever variable bottles is less than <count>, increment bottles
      Then variable bottles is less than 13

      Examples:
        | count |
        | 1     |
        | 12    |

  Rule: Timelines can be annotated

    Scenario: A span of your own
      Given start otel span "bottling"
      And set otel attribute "bottling.line" to 2
      When pause for 0.01s
      Then end otel span "bottling"
