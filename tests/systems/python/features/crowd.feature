Feature: 64 scenarios at once, against one service and in one trace

  Scenario Outline: Each sees only its own spans
    Given once per run, the service is running
    When I make an HTTP GET to "{service}/orders?queries=<queries>&label=<label>"
    Then trace has <queries> spans named "SELECT orders"
    And trace has 1 span named "GET /orders"
    And every s observed in spans is variable {s}/label is "<label>"

    Examples:
      | label | queries |
      | a1    | 1       |
      | a2    | 2       |
      | a3    | 3       |
      | a4    | 4       |
      | a5    | 5       |
      | a6    | 6       |
      | a7    | 7       |
      | a8    | 8       |
      | b1    | 1       |
      | b2    | 2       |
      | b3    | 3       |
      | b4    | 4       |
      | b5    | 5       |
      | b6    | 6       |
      | b7    | 7       |
      | b8    | 8       |
      | c1    | 1       |
      | c2    | 2       |
      | c3    | 3       |
      | c4    | 4       |
      | c5    | 5       |
      | c6    | 6       |
      | c7    | 7       |
      | c8    | 8       |
      | d1    | 1       |
      | d2    | 2       |
      | d3    | 3       |
      | d4    | 4       |
      | d5    | 5       |
      | d6    | 6       |
      | d7    | 7       |
      | d8    | 8       |
      | e1    | 1       |
      | e2    | 2       |
      | e3    | 3       |
      | e4    | 4       |
      | e5    | 5       |
      | e6    | 6       |
      | e7    | 7       |
      | e8    | 8       |
      | f1    | 1       |
      | f2    | 2       |
      | f3    | 3       |
      | f4    | 4       |
      | f5    | 5       |
      | f6    | 6       |
      | f7    | 7       |
      | f8    | 8       |
      | g1    | 1       |
      | g2    | 2       |
      | g3    | 3       |
      | g4    | 4       |
      | g5    | 5       |
      | g6    | 6       |
      | g7    | 7       |
      | g8    | 8       |
      | h1    | 1       |
      | h2    | 2       |
      | h3    | 3       |
      | h4    | 4       |
      | h5    | 5       |
      | h6    | 6       |
      | h7    | 7       |
      | h8    | 8       |
