These lines run where a feature includes this background.
set pressings as number to 0
set washes as number to 0

Its waypoints need no include.
Activity: Wash the press
  increment washes
  set press to "clean"
  waypoint The press is clean with variable press is "clean"
