Feature: Pages

  Scenario: Logging in and checking out, without a browser
    Given the shop is open
    When I add form field "user" with "ada"
    And I add form field "password" with "lovelace-1815"
    And I make an HTTP POST to "/login"
    Then HTTP response body contains "Welcome, ada"
    When I add form field "Coffee" with "2"
    And I make an HTTP POST to "/checkout"
    Then HTTP response body contains "Order 4 comes to 12"
    And span "INSERT orders" is under "POST /checkout"
