Feature: Regatta
This run fails on purpose: there are three berths.

Activity: Open up
  open the gate
  waypoint Boats can enter with the gate is open

Scenario: Too many visitors
  ensure Boats can enter
  set of visitors is [Petrel, Skua, Tern, Auk]
  some boat in visitors is not the harbour has {boat}
  every boat in visitors is moor {boat}
  the harbour has "Auk"
