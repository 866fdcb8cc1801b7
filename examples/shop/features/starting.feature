Feature: Starting

  Scenario: The shop takes the port that it is given
    Given I save a free port to port
    When I start command "PORT={port} {SHOP}"
    And I wait for port port
    Then http "http://127.0.0.1:{port}/login" is listening

  Scenario: An unknown fault stops it
    When I run command "SHOP_FAULT=gremlins {SHOP}" expecting status 1
    Then error output contains "the faults are `n+1` and `stock`"
