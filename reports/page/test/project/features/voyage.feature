Feature: Voyage

The tea leaves the hills before dawn.

Scenario: Loading
set password to "darjeeling-1848"
set of crates as [string]
set first as crates to "oolong"
every crate in crates is variable crate exists
not variable storm exists
