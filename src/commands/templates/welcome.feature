Feature: Welcome
  Run `haibun` to see this pass, and `haibun steps` for all that you can write.

  Scenario: Greeting a guest
    Given set guest to "Ada"
    When compose greeting with Hello, {guest}!
    Then variable greeting is "Hello, Ada!"
