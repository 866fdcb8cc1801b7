Feature: Cart
  These steps are defined in src/main.rs. Run `cargo run` to see them pass.

  Scenario: Filling the cart
    When add 2 of "tea"
    And add 3 of "coffee"
    Then the cart has 5 items

  Scenario: The cart has a limit
    Then not add 11 of "tea"
