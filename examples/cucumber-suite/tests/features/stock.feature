Feature: Stock

  Scenario: A donation
    Given a donation of:
      """
      Beloved
      Beloved
      Ficciones
      """
    Then the shelf has 2 of "Beloved"

  Scenario Outline: One loan from a stock of <stock>
    Given <stock> copies of "Ficciones"
    When Ada borrows "Ficciones"
    Then the shelf has <left> of "Ficciones"

    Examples:
      | stock | left |
      | 0     | 0    |
      | 1     | 0    |
      | 5     | 4    |

  @serial
  Scenario: The stocktake has the database to itself
    Then no other branch opens for a while
