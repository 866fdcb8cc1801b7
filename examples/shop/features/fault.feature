Feature: The planted fault

  Scenario: An N+1 query shows in the trace and not in the response
    Given commands run with SHOP_FAULT set to "n+1"
    And the shop is open
    And Ada is logged in
    When I make an HTTP GET to "/api/orders"
    Then JSON response length is 3
    And JSON at $[1].total is 10
    But trace has 3 spans named "SELECT order_lines"
