Feature: Visitors
  These scenarios change nothing, so they share one shop, and each still sees only its own spans.

  Background:
    Given once per run, a shared shop is open
    And I use base URL shop

  Scenario: The catalogue takes one query
    When I make an HTTP GET to "/api/products"
    Then JSON at $[0].name is "Tea"
    And trace has 1 span named "SELECT *"
    And span "GET /api/products" took less than 5000ms
    And every s observed in spans is variable {s}/service is "shop"

  Scenario: A stranger's request never reaches the orders
    When I make an HTTP GET to "/api/orders"
    Then HTTP status is 401
    And trace has span "SELECT sessions"
    And not trace has span "* orders"

  Scenario: The checkout page asks a stranger to log in
    When I make an HTTP GET to "/checkout"
    Then HTTP response body contains "Log in"
    And trace has span "GET /login"
