Feature: Variables
This is a narrative: it runs from top to bottom with one state.
A sentence like this one is prose, and a line that starts in lower case is a step.

Scenario: Values are quoted, and bare words are names
  set orchard to "Long Acre"
  set favourite to orchard
  variable favourite is "Long Acre"

  Text that could not be a name needs no quotes.
  set gate to /north/2
  variable gate is "/north/2"

  Quoted text is never split, whatever is in it.
  set sign to "way to go, as is ;; promised"
  variable sign is "way to go, as is ;; promised" ;; a comment

Scenario: Variables last from one scenario to the next
  set empty orchard to "Short Acre"
  variable orchard is "Long Acre"
  unset orchard
  not variable orchard exists

Scenario: Templates
  set row to "12"
  compose label with row-{row}/{favourite}
  variable label is "row-12/Long Acre"
  matches label with "row-{row}/*"

  A name can be filled in too.
  set {row} crop to "quince"
  variable 12 crop is "quince"

Scenario: A domain says what a value means
  set crates as number to 9.50
  variable crates is 9.5
  increment crates
  variable crates is more than 10
  not set crates to "plenty"

  set harvest as date to "2031-09-20"
  variable harvest is "2031-09-20T02:00:00+02:00"
  variable harvest is less than "2031-10-01"

  set order as json to {"fruit": "pear", "crates": 2}
  variable order is {"crates": 2, "fruit": "pear"}

  set owner as read-only string to "Ines"
  not set owner to "Piet"

Scenario: Domains of your own
  set of pomes is [apple, pear, "wild quince"]
  set of drupes is [plum cherry]
  set of fruit as [pomes, drupes]
  set pick as fruit to "plum"
  pick is in drupes
  not pick is in pomes

  ordered set of ripeness is [green, ripe, fallen]
  set state as ripeness to "green"
  increment state
  variable state is "ripe"
  variable state is less than "fallen"

Scenario: Secrets work, and are never shown
  set shed password to 16 random characters
  compose login with ines:{shed password}
  matches login with "ines:*"
  show var login
