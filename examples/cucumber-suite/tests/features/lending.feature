Feature: Lending

  Background:
    Given these books:
      | title       | copies |
      | Middlemarch | 2      |
      | Kokoro      | 1      |

  Scenario: A loan takes a copy from the shelf
    When Ada borrows "Middlemarch"
    Then the shelf has 1 of "Middlemarch"
    And the shelf has 1 of "Kokoro"

  Rule: A copy is lent to one reader at a time

    Scenario: The last copy
      When Ada borrows "Kokoro"
      And Ben borrows "Kokoro"
      Then Ben is turned away

    @wip
    Scenario: A waiting list
      When Ben joins the waiting list for "Kokoro"
