Feature: Orders
  Each scenario has a shop and a database of its own. Ada has placed three orders before.

  Background:
    Given the shop is open
    And Ada is logged in
    And trace starts here

  Scenario: Listing orders takes one query for all their lines
    With SHOP_FAULT=n+1 the response is the same, and only the count of queries tells.

    When I make an HTTP GET to "/api/orders"
    Then JSON response length is 3
    And JSON at $[1].total is 10
    And span "SELECT order_lines" is under "GET /api/orders"
    And trace has 1 span named "SELECT order_lines"

  Scenario: Listing orders
    No step here looks at the queries. They are in the report all the same, so a baseline notices more of them.

    When I make an HTTP GET to "/api/orders"
    Then JSON at $[0].items is {"Tea": 2}

  Scenario: An order is stored and priced
    When I make an HTTP POST to "/api/orders" with {"Tea": 2, "Cocoa": 1}
    Then HTTP status is 201
    And JSON response contains {"id": 4, "total": 13}
    And checkpoint "after the order"
    And trace has 2 spans named "INSERT order_lines"
    And span "INSERT orders" has attribute "db.system.name" of "sqlite"
    And trace has no failed spans

  Scenario: The database refuses an order for more than is in stock
    When I make an HTTP POST to "/api/orders" with {"Cocoa": 21}
    Then HTTP status is 409
    And some s observed in spans is variable {s}/status is "error"
    And trace has no spans named "INSERT order_lines"
    When I make an HTTP GET to "/api/orders"
    Then JSON response length is 3
