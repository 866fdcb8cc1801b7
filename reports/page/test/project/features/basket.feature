Feature: Basket
  A basket holds tea until it is paid for.

  Activity: Fill the basket
    set basket to "full"
    set tea to "Assam"
    waypoint Basket is full with variable basket exists

  Activity: Check the order
    variable tea is "Sencha"
    waypoint Order is right

  @smoke
  Scenario: Filling the basket
    Given ensure Basket is full
    When pause for 0.2s
    Then variable tea is "Assam"

  Scenario: Ordering the wrong tea
    Given ensure Basket is full
    When Order is right
    Then set paid to "yes"

  Scenario: Wrapping a gift
    Given the parcel is wrapped in silk

  Scenario: Paying by card
    Given set card to "valid"
    Then variable card is "expired"
