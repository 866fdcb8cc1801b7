Feature: Tea depot
  Four faults are planted in the depot. Each makes one of these scenarios fail.

  Scenario: One tin costs 4
    When make an HTTP GET to "{depot}/price/1"
    Then HTTP response property "total" is 4

  Scenario: Ten tins cost 3 each
    When make an HTTP GET to "{depot}/price/10"
    Then HTTP response property "total" is 30

  Scenario: Tea is in stock
    When make an HTTP GET to "{depot}/stock"
    Then HTTP response property "tins" is 120

  Scenario: Postage is the carrier's
    When make an HTTP GET to "{depot}/quote"
    Then HTTP response property "postage" is 5

  Scenario: Ada orders Assam
    Given make an HTTP PUT to "{depot}/basket" with {"tea": "Assam"}
    When make an HTTP POST to "{depot}/parcels"
    Then HTTP response property "tea" is "Assam"

  Scenario: Sam orders Sencha
    Given make an HTTP PUT to "{depot}/basket" with {"tea": "Sencha"}
    When make an HTTP POST to "{depot}/parcels"
    Then HTTP response property "tea" is "Sencha"
