Feature: Each way to fail

  Scenario: A failed assertion
    Given 1 copy of "Kokoro"
    Then the shelf has 2 of "Kokoro"

  @flooded
  Scenario: A hook that panics
    Given 1 copy of "Kokoro"

  Scenario: A step that returns an error
    Given these books:
      | title  | copies |
      | Kokoro | some   |

  Scenario: A step under the wrong keyword
    Given the shelf has 0 of "Kokoro"

  Scenario: An undefined step
    When Ada renews "Kokoro"

  Scenario: Nothing wrong
    Then the shelf has 0 of "Kokoro"
