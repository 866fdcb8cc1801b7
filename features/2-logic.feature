Feature: Logic
Some steps take other steps. Each shows in the trace with those steps under it.

set weather to "frost"

Scenario: Asking questions
  A step that is only asked about may be false without failing the test.
  not variable weather is "sun"
  maybe variable weather is "sun"
  any of variable weather is "hail", variable weather is "frost"

Scenario: Conditions and loops
  where variable weather is "frost", set heaters to "on"
  where variable weather is "sun", set heaters to "off"
  variable heaters is "on"

  set degrees as number to -2
  whenever variable degrees is less than 1, increment degrees
  variable degrees is 1

Scenario: Quantifiers
  set of trees is ["bramley apple", "conference pear"]
  set of kinds is ["*plum", "*apple", "*pear"]
  every tree in trees is some kind in kinds is matches {tree} with {kind}
  not every kind in kinds is some tree in trees is matches {tree} with {kind}

  The members of an open domain are the values of the variables that are declared in it.
  set of weights as [number]
  set first crate as weights to 18
  set second crate as weights to 21
  some weight in weights is matches weight with "2*"

Scenario: Observations
  Steppers can offer what they have seen, with facts about each item.
  some used observed in stepper usage is variable {used}/count is more than 10

Scenario: After every step of a stepper
  set questions as number to 0
  after every LogicStepper, increment questions
  not variable rain exists
  maybe variable rain exists
  variable questions is 2
