Feature: Evening at the harbour

Activity: Open up
  open the gate
  waypoint Boats can enter with the gate is open

Scenario: The fleet comes home
  ensure Boats can enter
  set of fleet is [Petrel, Skua]
  every boat in fleet is moor {boat}
  some boat in [Tern, Skua] is the harbour has {boat}
