Feature: Checking out in a browser
  Each scenario has a shop and a browser profile of its own.

  Background:
    Given I start command "{SHOP}"
    And I wait for output matching "listening on (\S+)" as shop
    And compose checkout with "{shop}/checkout"
    And I go to the checkout webpage

  Scenario: A wrong password is refused
    When I log in using the password "not-lovelace"
    Then I should see "Log in"
    And not see "Welcome"
    And the page is accessible accepting serious 0 and moderate 0

  Scenario: Placing an order
    Given I log in using the password "lovelace-1815"
    Then I should be on the checkout webpage
    And I should see "Welcome, ada"
    When I input 2 for "Coffee"
    And I click "Place order"
    Then I should see "Order 4 comes to 12"
    And span "INSERT orders" is under "POST /checkout"

  Activity: Logging in
    input "ada" for "User name"
    input password for "Password"
    click "Log in"
    waypoint log in using the password {password}
