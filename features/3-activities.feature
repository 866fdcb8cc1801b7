Feature: Activities and waypoints
An activity says how to reach a waypoint, and the waypoint's proof says how to tell that it is reached.

Backgrounds: press

Activity: Fill a vat
  ensure The press is clean
  increment pressings
  set {vat} level to "full"
  waypoint Vat {vat} is full with variable {vat} level is "full"

Scenario: Ensure does only the work that is needed
  ensure Vat "north" is full
  ensure Vat "north" is full
  variable pressings is 1

Scenario: Waypoints under a quantifier
  set of vats is [north, south, east]
  every vat in vats is ensure Vat {vat} is full
  variable pressings is 3
  variable washes is 1

Activity: Ferment for a day
  increment days
  waypoint The cider is ready with variable days is more than 1

Scenario: Waiting
  set days as number to 0
  until ensure The cider is ready
  variable days is 2

Scenario: Cleaning up
  Finalizers run at the end of the file, whatever has happened.
  set lights to "on"
  finalizer set lights to "off"
  finalizer variable lights is "off"
  variable lights is "on"
